//! Modules and their sections.

mod expression;

use crate::lexicon::{SECTIONS, scan};
use crate::syntax::{Class, Expression, Form, Id, Item, Logic, Module, Read, Specification};
use crate::syntax::{Syntax, Type, When};
use quod_base::{Grammar, Source, Token, TokenKind, Tokens};

/// A specification without a name is shown by this many characters of its text.
const LABEL_LENGTH: usize = 70;

pub(crate) struct Parser<'a, 's> {
    tokens: Tokens<'a>,
    syntax: &'s mut Syntax<'a>,
    /// Whether temporal operators are known. Elsewhere their letters are names.
    is_temporal: bool,
    /// Whether `U` belongs to the brackets of a path quantifier.
    is_quantified: bool,
}

impl<'a, 's> Parser<'a, 's> {
    pub fn new(source: &'a Source, syntax: &'s mut Syntax<'a>) -> Read<Self> {
        let tokens = Tokens::scanned(source, scan)?;
        Ok(Self { tokens, syntax, is_temporal: false, is_quantified: false })
    }

    pub fn file(&mut self) -> Read<()> {
        loop {
            self.tokens.expect("MODULE")?;
            let name = self.name()?;
            let parameters =
                if self.tokens.accept("(") { self.list(")", Self::name)? } else { Vec::new() };
            let mut items = Vec::new();
            while self.tokens.peek().kind != TokenKind::End && self.tokens.peek().text != "MODULE" {
                self.section(&mut items)?;
            }
            if self.syntax.modules.insert(name.text, Module { parameters, items }).is_some() {
                return Err(self
                    .tokens
                    .error(name, format!("there are two modules `{}`", name.text)));
            }
            if self.tokens.peek().kind == TokenKind::End {
                return Ok(());
            }
        }
    }

    /// A formula that stands alone, with or without its keyword. Without one, its operators tell
    /// its logic.
    pub fn lone_specification(&mut self) -> Read<Specification<'a>> {
        let keyword = self.tokens.peek();
        let logic = logic_of(keyword.text).inspect(|_| self.tokens.position += 1);
        let first = self.syntax.expressions.len();
        let mut specification =
            self.specification(keyword, Some(logic.unwrap_or(Logic::Invariant)))?;
        self.tokens.expect_kind(TokenKind::End, "the end of the formula")?;
        if let (None, Some((guessed, _))) = (logic, &mut specification.formula) {
            for expression in &self.syntax.expressions[first..] {
                if let Form::Temporal(logic, _) = expression.form {
                    *guessed = logic;
                }
            }
        }
        Ok(specification)
    }

    fn add(&mut self, token: Token<'a>, form: Form<'a>, operands: Vec<Id>) -> Id {
        self.syntax.expressions.push(Expression { token, form, operands });
        self.syntax.expressions.len() - 1
    }

    fn at_section(&self) -> bool {
        let next = self.tokens.peek();
        next.kind == TokenKind::End || SECTIONS.contains(&next.text)
    }

    fn name(&mut self) -> Read<Token<'a>> {
        if self.at_section() {
            return Err(self.tokens.expected("a name"));
        }
        self.tokens.expect_kind(TokenKind::Word, "a name")
    }

    /// Items with commas between them, and then `end`.
    fn list<T>(&mut self, end: &str, item: fn(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        let mut items = Vec::new();
        while !self.tokens.accept(end) {
            if !items.is_empty() && !self.tokens.accept(",") {
                return Err(self.tokens.expected(&format!("`,` or `{end}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// An expression, and then `end`.
    fn until(&mut self, end: &str) -> Read<Id> {
        let expression = self.expression()?;
        self.tokens.expect(end).map(|_| expression)
    }

    /// A name with its fields and subscripts.
    fn reference(&mut self) -> Read<Id> {
        let name = self.name()?;
        let name = self.add(name, Form::Name, Vec::new());
        self.postfix(name)
    }

    fn section(&mut self, items: &mut Vec<Item<'a>>) -> Read<()> {
        if !self.at_section() {
            return Err(self.tokens.expected("a section such as `VAR`, `ASSIGN` or `SPEC`"));
        }
        let keyword = self.tokens.take();
        let item = match keyword.text {
            "VAR" | "IVAR" | "FROZENVAR" | "DEFINE" | "MDEFINE" | "ASSIGN" => {
                while !self.at_section() {
                    items.push(self.entry(keyword.text)?);
                    self.tokens.expect(";")?;
                }
                return Ok(());
            }
            "CONSTANTS" => {
                items.extend(self.list(";", Self::name)?.into_iter().map(Item::Constant));
                return Ok(());
            }
            "ISA" => Item::Include(self.name()?),
            "INIT" => Item::Constraint(When::First, self.expression()?),
            "TRANS" => Item::Constraint(When::Next, self.expression()?),
            "INVAR" => Item::Constraint(When::Always, self.expression()?),
            "FAIRNESS" | "JUSTICE" => Item::Justice(self.expression()?),
            "COMPASSION" => {
                self.tokens.expect("(")?;
                Item::Compassion(self.until(",")?, self.until(")")?)
            }
            kind => {
                let specification = self.specification(keyword, logic_of(kind))?;
                self.syntax.specifications.push(specification);
                Item::Specification(self.syntax.specifications.len() - 1)
            }
        };
        items.push(item);
        self.tokens.accept(";");
        Ok(())
    }

    fn entry(&mut self, section: &str) -> Read<Item<'a>> {
        let when = match (section, self.tokens.peek().text) {
            ("ASSIGN", "init") => When::First,
            ("ASSIGN", "next") => When::Next,
            _ => When::Always,
        };
        let target = if when == When::Always {
            self.reference()?
        } else {
            self.tokens.take();
            self.tokens.expect("(")?;
            self.until(")")?
        };
        self.tokens.expect(if section.ends_with("VAR") { ":" } else { ":=" })?;
        Ok(match section {
            "VAR" => Item::Variable(Class::State, target, self.kind()?),
            "IVAR" => Item::Variable(Class::Input, target, self.kind()?),
            "FROZENVAR" => Item::Variable(Class::Frozen, target, self.kind()?),
            "ASSIGN" => Item::Assign(when, target, self.expression()?),
            _ => Item::Define(target, self.expression()?),
        })
    }

    fn specification(
        &mut self,
        keyword: Token<'a>,
        logic: Option<Logic>,
    ) -> Read<Specification<'a>> {
        let mut name = None;
        if self.tokens.accept("NAME") {
            let start = self.tokens.position;
            self.reference()?;
            name = Some(self.tokens.text_since(start, usize::MAX));
            self.tokens.expect(":=")?;
        }
        let start = self.tokens.position;
        self.is_temporal = true;
        let formula =
            logic.map(|logic| self.expression().map(|formula| (logic, formula))).transpose()?;
        self.is_temporal = false;
        while formula.is_none() && !self.at_section() {
            self.tokens.take();
        }
        let context = self.tokens.accept("IN").then(|| self.reference()).transpose()?;
        let label = name.unwrap_or_else(|| self.tokens.text_since(start, LABEL_LENGTH));
        self.tokens.accept(";");
        Ok(Specification { keyword, label, formula, context })
    }

    fn kind(&mut self) -> Read<Type<'a>> {
        self.tokens.descend()?;
        let (first, second) = (self.tokens.take(), self.tokens.peek().text);
        let kind = match (first.text, second) {
            ("boolean", _) => Type::Boolean,
            ("word", _) | ("signed" | "unsigned", "word") => {
                self.tokens.accept("word");
                self.tokens.expect("[")?;
                Type::Word(self.until("]")?, first.text == "signed")
            }
            ("{", _) => Type::Enumeration(self.list("}", Self::expression)?),
            ("array", "word") => {
                self.tokens.take();
                self.tokens.expect("[")?;
                let width = self.until("]")?;
                self.tokens.expect("of")?;
                Type::Memory(width, self.kind()?.into())
            }
            ("array", _) => {
                let (low, high) = self.bounds()?;
                self.tokens.expect("of")?;
                Type::Array(low, high, self.kind()?.into())
            }
            ("integer" | "real" | "clock", _) if second == ";" => {
                let message =
                    format!("`{}` is not a finite type; give a range such as 0..255", first.text);
                return Err(self.tokens.error(first, message));
            }
            ("process", _) => {
                let module = self.name()?;
                self.instance(module, true)?
            }
            (name, ";" | "(")
                if first.kind == TokenKind::Word && !expression::is_function(name) =>
            {
                self.instance(first, false)?
            }
            _ => {
                self.tokens.position -= 1;
                let (low, high) = self.bounds()?;
                Type::Range(low, high)
            }
        };
        self.tokens.ascend();
        Ok(kind)
    }

    fn instance(&mut self, module: Token<'a>, is_process: bool) -> Read<Type<'a>> {
        let arguments =
            if self.tokens.accept("(") { self.list(")", Self::expression)? } else { Vec::new() };
        Ok(Type::Instance { module, arguments, is_process })
    }

    fn bounds(&mut self) -> Read<(Id, Id)> {
        let (start, range) = (self.tokens.peek(), self.expression()?);
        match &self.syntax.expressions[range] {
            Expression { token, operands, .. } if token.text == ".." => {
                Ok((operands[0], operands[1]))
            }
            _ => Err(self.tokens.error(start, "expected a type, or a range such as 0..7")),
        }
    }
}

fn logic_of(keyword: &str) -> Option<Logic> {
    match keyword {
        "SPEC" | "CTLSPEC" => Some(Logic::Ctl),
        "LTLSPEC" => Some(Logic::Ltl),
        "INVARSPEC" => Some(Logic::Invariant),
        _ => None,
    }
}
