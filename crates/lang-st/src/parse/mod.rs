//! Files and declarations.

mod expression;
mod lexicon;
mod statement;

use crate::syntax::{
    Declaration, Expression, Form, Id, Kind, Place, Read, Routine, Section, Unit, Written, key,
};
use quod_base::{Grammar, Source, Token, TokenKind, Tokens};

/// SCL's remarks on a block. Those with a value have a colon before it.
const ATTRIBUTES: &[&str] =
    &["VERSION", "AUTHOR", "FAMILY", "NAME", "KNOW_HOW_PROTECT", "NON_RETAIN"];
const QUALIFIERS: &[&str] =
    &["RETAIN", "NON_RETAIN", "PERSISTENT", "DB_SPECIFIC", "PUBLIC", "PRIVATE"];
const ACCESS: &[&str] = &["PUBLIC", "PRIVATE", "PROTECTED", "INTERNAL", "FINAL"];

pub(crate) struct Parser<'a> {
    pub tokens: Tokens<'a>,
    unit: &'a mut Unit,
    file: usize,
    /// The line that an assertion must not go beyond.
    last_line: usize,
    /// Whether the temporal operators are known.
    pub is_temporal: bool,
    /// Whether double quotes are for names, or for wide strings.
    quotes_names: bool,
    /// The last block or program, to which the methods and actions after it belong.
    block: Option<usize>,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a Source, unit: &'a mut Unit) -> Read<Self> {
        unit.sources.push(source.clone());
        let (tokens, file) = (lexicon::tokens(source)?, unit.sources.len() - 1);
        let mut all = (0..)
            .map(|distance| tokens.ahead(distance))
            .take_while(|own| own.kind != TokenKind::End);
        let quotes_names = key(source.name()).ends_with(".SCL")
            || all.any(|own| own.text.eq_ignore_ascii_case("BEGIN"));
        unit.has_siemens |= quotes_names;
        Ok(Self {
            tokens,
            unit,
            file,
            last_line: usize::MAX,
            is_temporal: false,
            quotes_names,
            block: None,
        })
    }

    fn place(&self, token: Token<'_>) -> Place {
        Place { file: self.file, offset: token.span.offset, line: token.span.line }
    }

    pub fn add(&mut self, token: Token<'_>, form: Form, text: &str, operands: Vec<Id>) -> Id {
        self.unit.expressions.push(Expression {
            form,
            text: text.into(),
            operands,
            place: self.place(token),
        });
        self.unit.expressions.len() - 1
    }

    /// The next token in capitals.
    fn next(&self) -> String {
        key(self.tokens.peek().text)
    }

    pub fn accept(&mut self, word: &str) -> bool {
        let found = self.tokens.peek().text.eq_ignore_ascii_case(word);
        self.tokens.position += usize::from(found);
        found
    }

    pub fn expect(&mut self, word: &str) -> Read<()> {
        if self.accept(word) { Ok(()) } else { Err(self.tokens.expected(&format!("`{word}`"))) }
    }

    pub fn until(&mut self, end: &str) -> Read<Id> {
        let expression = self.expression()?;
        self.expect(end).map(|()| expression)
    }

    fn at_name(&self) -> bool {
        let token = self.tokens.peek();
        token.text.starts_with('"')
            || token.kind == TokenKind::Word && !statement::is_keyword(&self.next())
    }

    fn name(&mut self) -> Read<Id> {
        if !self.at_name() {
            return Err(self.tokens.expected("a name"));
        }
        let token = self.tokens.take();
        Ok(self.add(token, Form::Name, token.text.trim_matches('"'), Vec::new()))
    }

    /// One item or more, with commas between them.
    fn list<T>(&mut self, item: fn(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.accept(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn file(&mut self) -> Read<()> {
        while self.tokens.peek().kind != TokenKind::End {
            if let (Some(block), true) = (self.block, self.at_method()) {
                self.methods(block)?;
                continue;
            }
            let (word, token) = (self.next(), self.tokens.take());
            match word.as_str() {
                "PROGRAM" | "ORGANIZATION_BLOCK" => self.routine(Kind::Program, &word)?,
                "FUNCTION_BLOCK" => self.routine(Kind::Block, &word)?,
                "FUNCTION" => self.routine(Kind::Function, &word)?,
                "TYPE" => self.types()?,
                "DATA_BLOCK" => self.data_block()?,
                "CONFIGURATION" => self.configuration()?,
                "VAR_GLOBAL" => self.globals()?,
                ";" => {}
                _ => {
                    return Err(self.tokens.error(
                        token,
                        "expected `PROGRAM`, `FUNCTION_BLOCK`, `FUNCTION`, `TYPE` or `VAR_GLOBAL`",
                    ));
                }
            }
        }
        Ok(())
    }

    fn globals(&mut self) -> Read<()> {
        self.tokens.position -= 1;
        let declarations = self.sections()?;
        self.unit.globals.extend(declarations);
        Ok(())
    }

    /// Only its variables matter: one program is checked, alone.
    fn configuration(&mut self) -> Read<()> {
        while !self.accept("END_CONFIGURATION") {
            if self.tokens.peek().kind == TokenKind::End {
                return self.expect("END_CONFIGURATION");
            } else if self.tokens.take().text.eq_ignore_ascii_case("VAR_GLOBAL") {
                self.globals()?;
            }
        }
        Ok(())
    }

    fn attributes(&mut self) {
        while ATTRIBUTES.contains(&self.next().as_str()) && self.tokens.ahead(1).text != ":=" {
            let line = self.tokens.take().span.line;
            while self.tokens.peek().span.line == line
                && self.tokens.peek().kind != TokenKind::End
                && !self.next().starts_with("VAR")
            {
                self.tokens.take();
            }
        }
    }

    fn refuse_twice(&self, name: Id, earlier: Option<Id>) -> Read<()> {
        let Expression { text, place, .. } = &self.unit.expressions[name];
        match earlier {
            // A program's own block replaces the standard one.
            Some(earlier) if self.unit.expressions[earlier].place.file > 0 => {
                Err(self.unit.error(*place, format!("`{text}` is defined twice")))
            }
            _ => Ok(()),
        }
    }

    fn types(&mut self) -> Read<()> {
        while !self.accept("END_TYPE") {
            let name = self.name()?;
            self.attributes();
            self.accept(":");
            let declaration = self.typed(vec![name], Section::Static)?;
            let earlier = self.unit.types.insert(self.unit.key(name), declaration);
            self.refuse_twice(name, earlier.map(|earlier| earlier.names[0]))?;
        }
        Ok(())
    }

    fn data_block(&mut self) -> Read<()> {
        let name = self.name()?;
        self.attributes();
        let mut written = if self.next().starts_with("VAR") {
            Written::Structure(self.sections()?)
        } else {
            self.written()?
        };
        self.accept(";");
        self.accept("BEGIN");
        if !self.statements()?.is_empty() {
            written = Written::Opaque("a data block with start values");
        }
        self.unit.globals.push(Declaration {
            names: vec![name],
            section: Section::Static,
            written,
            initial: None,
        });
        self.expect("END_DATA_BLOCK")
    }

    fn routine(&mut self, kind: Kind, keyword: &str) -> Read<()> {
        let (name, mut declarations) = (self.name()?, Vec::new());
        let mut whole = self.unit.key(name);
        if let Kind::Method(block) = kind {
            self.unit.methods.insert(whole.clone());
            whole = format!("{}.{whole}", self.unit.routines.get_index(block).expect("a block").0);
        }
        let is_block = matches!(kind, Kind::Program | Kind::Block);
        if !is_block && self.accept(":") && keyword != "ACTION" && !self.accept("VOID") {
            declarations.push(Declaration {
                names: vec![name],
                section: Section::Output,
                written: self.written()?,
                initial: None,
            });
            self.accept(";");
        }
        self.attributes();
        declarations.extend(self.sections()?);
        let routine = Routine { name, kind, declarations, body: Vec::new() };
        let (own, earlier) = self.unit.routines.insert_full(whole, routine);
        self.refuse_twice(name, earlier.map(|earlier| earlier.name))?;
        if is_block {
            self.block = Some(own);
            self.methods(own)?;
        }
        self.accept("BEGIN");
        self.unit.routines[own].body = self.statements()?;
        if is_block {
            self.methods(own)?;
        }
        if self.tokens.peek().kind != TokenKind::End {
            self.expect(&format!("END_{keyword}"))?;
        }
        Ok(())
    }

    /// These words are also good names for variables.
    fn at_method(&self) -> bool {
        matches!(&*self.next(), "METHOD" | "ACTION") && self.tokens.ahead(1).kind == TokenKind::Word
    }

    fn methods(&mut self, block: usize) -> Read<()> {
        while self.at_method() {
            let keyword = key(self.tokens.take().text);
            while ACCESS.contains(&&*self.next()) && self.tokens.ahead(1).kind == TokenKind::Word {
                self.tokens.take();
            }
            self.routine(Kind::Method(block), &keyword)?;
        }
        Ok(())
    }

    fn sections(&mut self) -> Read<Vec<Declaration>> {
        let mut declarations = Vec::new();
        loop {
            let mut section = match self.next().as_str() {
                "VAR_INPUT" => Section::Input,
                "VAR_OUTPUT" => Section::Output,
                "VAR_IN_OUT" => Section::InOut,
                "VAR" | "VAR_GLOBAL" => Section::Static,
                "VAR_TEMP" => Section::Temporary,
                "VAR_CONSTANT" => Section::Constant,
                "VAR_EXTERNAL" => Section::External,
                _ => return Ok(declarations),
            };
            self.tokens.take();
            while self.tokens.ahead(1).text != ":"
                && (self.next() == "CONSTANT" || QUALIFIERS.contains(&self.next().as_str()))
            {
                if self.tokens.take().text.eq_ignore_ascii_case("CONSTANT")
                    && section == Section::Static
                {
                    section = Section::Constant;
                }
            }
            declarations.extend(self.declarations(section, "END_VAR")?);
            self.accept(";");
        }
    }

    /// `end` may go on with the name of what it ends.
    fn declarations(&mut self, section: Section, end: &str) -> Read<Vec<Declaration>> {
        let mut declarations = Vec::new();
        while !self.next().starts_with(end) {
            let names = self.list(Self::name)?;
            let address = self
                .accept("AT")
                .then(|| self.name())
                .transpose()?
                .map(|address| self.unit.key(address));
            self.expect(":")?;
            let mut declaration = self.typed(names, section)?;
            match address {
                Some(address) if address.starts_with("%I") => declaration.section = Section::Input,
                Some(address) if !address.starts_with('%') => {
                    declaration.written = Written::Opaque("a view of another variable")
                }
                _ => {}
            }
            declarations.push(declaration);
        }
        self.tokens.take();
        Ok(declarations)
    }

    fn typed(&mut self, names: Vec<Id>, section: Section) -> Read<Declaration> {
        let (written, token) = (self.written()?, self.tokens.peek());
        let initial = match self.accept(":=").then(|| self.list(Self::expression)).transpose()? {
            Some(several) if several.len() > 1 => Some(self.add(token, Form::List, "[", several)),
            one => one.map(|one| one[0]),
        };
        if !self.accept(";")
            && !matches!(written, Written::Structure(_))
            && !self.next().starts_with("END_")
        {
            return Err(self.tokens.expected("`;`"));
        }
        Ok(Declaration { names, section, written, initial })
    }

    fn written(&mut self) -> Read<Written> {
        self.tokens.descend()?;
        let written = if self.accept("ARRAY") {
            self.expect("[")?;
            let bounds =
                self.list(|parser| (!parser.accept("*")).then(|| parser.expression()).transpose())?;
            self.expect("]")?;
            self.expect("OF")?;
            if bounds.len() > 16 {
                return Err(self.tokens.expected("at most 16 dimensions"));
            }
            bounds
                .into_iter()
                .rfold(self.written()?, |element, bounds| Written::Array(bounds, element.into()))
        } else if self.accept("STRUCT") {
            Written::Structure(self.declarations(Section::Static, "END_STRUCT")?)
        } else if self.accept("UNION") {
            self.declarations(Section::Static, "END_UNION").map(|_| Written::Opaque("a union"))?
        } else if self.accept("REF_TO")
            || self.accept("^")
            || self.tokens.ahead(1).text.eq_ignore_ascii_case("TO")
                && (self.accept("POINTER") || self.accept("REFERENCE"))
        {
            self.accept("TO");
            self.written().map(|_| Written::Opaque("a pointer"))?
        } else if self.accept("(") {
            let members = self.list(Self::argument)?;
            self.expect(")")?;
            Written::Enumeration(
                members,
                (self.at_name() && self.tokens.ahead(1).text != ":")
                    .then(|| self.name())
                    .transpose()?,
            )
        } else {
            let mut name = self.name()?;
            // A library's name comes first.
            while self.accept(".") {
                name = self.name()?;
            }
            let is_text = self.unit.key(name).ends_with("STRING");
            match self.tokens.peek().text {
                "[" if is_text && self.accept("[") => Written::Named(name, Some(self.until("]")?)),
                "(" if is_text && self.accept("(") => Written::Named(name, Some(self.until(")")?)),
                "(" if self.accept("(") => Written::Subrange(name, self.until(")")?),
                _ => Written::Named(name, None),
            }
        };
        self.tokens.ascend();
        Ok(written)
    }
}
