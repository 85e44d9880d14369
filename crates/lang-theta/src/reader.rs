//! What the readers of all the languages share: their state, types and declarations.

use crate::names::{Names, Type, Typed};
use quod_base::{Diagnostic, Lexicon, Map, OrderedMap, Source, Token, TokenKind, Tokens};
use quod_model::{Design, Node, Notation};
use quod_term::{MAX_WIDTH, Sort, Term, Terms};

pub(crate) type Read<T> = Result<T, Diagnostic>;

const SYMBOLS: &[&str] = &[
    "(", ")", "[", "]", "{", "}", ",", ":", ";", ".", "'", ":=", "<-", "->", "<->", "=>", "=",
    "==", "/=", "!=", "<", "<=", ">", ">=", "+", "++", "-", "*", "/", "%", "!", "&&", "||", "&",
    "|",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Sts,
    Cfa,
    Xsts,
    /// An invariant on any design, which takes every spelling of an operator.
    Invariant,
    /// The same with the temporal operators.
    Temporal,
}

impl Dialect {
    pub fn is_property(self) -> bool {
        matches!(self, Self::Invariant | Self::Temporal)
    }
}

pub(crate) struct Reader<'a> {
    pub tokens: Tokens<'a>,
    pub terms: &'a mut Terms,
    pub dialect: Dialect,
    pub names: Names,
    /// Where primes are allowed: each variable with the unknown for its next value.
    pub primed: Option<OrderedMap<Term, Term>>,
    /// The temporal formula so far.
    pub nodes: Vec<Node>,
    /// The nodes that have a path quantifier, and whether it is `A`.
    pub quantifiers: Map<usize, bool>,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Source, terms: &'a mut Terms, dialect: Dialect) -> Read<Self> {
        let word_characters =
            if matches!(dialect, Dialect::Sts | Dialect::Cfa) { "" } else { "$." };
        let tokens = Tokens::new(source, &Lexicon { symbols: SYMBOLS, word_characters })?;
        Ok(Self {
            tokens,
            terms,
            dialect,
            names: Names::default(),
            primed: None,
            nodes: Vec::new(),
            quantifiers: Map::default(),
        })
    }

    pub fn fail<T>(&self, token: Token<'_>, message: impl Into<String>) -> Read<T> {
        Err(self.tokens.error(token, message))
    }

    pub fn name(&mut self) -> Read<Token<'a>> {
        self.tokens.expect_kind(TokenKind::Word, "a name")
    }

    pub fn end(&mut self) -> Read<()> {
        self.tokens.expect_kind(TokenKind::End, "the end of the input").map(drop)
    }

    /// A number of bits, at least `least`.
    pub fn size(&mut self, least: u32) -> Read<u32> {
        let token = self.tokens.expect_kind(TokenKind::Number, "a number")?;
        match token.text.parse() {
            Ok(size) if (least..=MAX_WIDTH).contains(&size) => Ok(size),
            _ => self.fail(token, format!("expected a number from {least} to {MAX_WIDTH}")),
        }
    }

    /// Items separated by commas, up to and including `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Read<T>,
    ) -> Read<Vec<T>> {
        let mut items = Vec::new();
        while !self.tokens.accept(close) {
            if !items.is_empty() && !self.tokens.accept(",") {
                return Err(self.tokens.expected(&format!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn read_type(&mut self) -> Read<Type> {
        let token = self.tokens.peek();
        if self.tokens.accept("[") {
            self.tokens.descend()?;
            let index = self.read_type()?;
            self.tokens.expect("]")?;
            self.tokens.expect("->")?;
            let element = self.read_type()?;
            self.tokens.ascend();
            return Ok(Type::array(index, element));
        }
        if token.text == "(" {
            return self.fail(token, "function types are not supported; use an array");
        }
        self.tokens.expect_kind(TokenKind::Word, "a type")?;
        if let Some(enumeration) = self.names.enumeration(token.text) {
            return Ok(Type {
                sort: enumeration.sort(),
                notation: Notation::Literals(enumeration.clone()),
            });
        }
        Ok(Type::from(match token.text {
            "bool" | "boolean" => Sort::Bool,
            "int" | "integer" => Sort::Int,
            "rat" => Sort::Real,
            "fp" => Sort::Float(self.float_format()?),
            "bv" => {
                self.tokens.expect("[")?;
                let width = self.size(1)?;
                self.tokens.expect("]")?;
                Sort::Bits(width)
            }
            name => return self.fail(token, format!("there is no type `{name}`")),
        }))
    }

    /// `name : type`, as a new variable that is not in scope yet.
    pub fn declaration(&mut self) -> Read<(Token<'a>, Typed)> {
        let name = self.name()?;
        self.tokens.expect(":")?;
        let Type { sort, notation } = self.read_type()?;
        Ok((name, Typed { term: self.terms.variable(name.text, sort), notation }))
    }

    pub fn declare(&mut self, name: Token<'_>, value: Typed) -> Read<()> {
        if matches!(name.text, "true" | "false" | "if") {
            return self.fail(name, format!("`{}` is a keyword", name.text));
        }
        if !self.names.declare(name.text, value) {
            return self.fail(name, format!("`{}` is declared twice", name.text));
        }
        Ok(())
    }

    /// The name of a variable that is in scope.
    pub fn variable(&mut self) -> Read<Typed> {
        let name = self.name()?;
        let found = self.names.get(name.text).cloned();
        found
            .ok_or_else(|| self.tokens.error(name, format!("there is no variable `{}`", name.text)))
    }

    /// Declarations may come after their uses. This calls `read` at each of `keywords` that stands
    /// directly in the block which starts here, and then comes back.
    pub fn read_ahead(
        &mut self,
        keywords: &[&str],
        mut read: impl FnMut(&mut Self) -> Read<()>,
    ) -> Read<OrderedMap<usize, usize>> {
        let (start, mut depth, mut extents) = (self.tokens.position, 0usize, OrderedMap::default());
        loop {
            let (position, token) = (self.tokens.position, self.tokens.peek());
            match token.text {
                "" => break,
                "}" if depth == 0 => break,
                "{" => depth += 1,
                "}" => depth -= 1,
                word if depth == 0 && keywords.contains(&word) => {
                    read(self)?;
                    extents.insert(position, self.tokens.position);
                    continue;
                }
                _ => {}
            }
            self.tokens.take();
        }
        self.tokens.position = start;
        Ok(extents)
    }

    /// Passes over the declarations that [`Self::read_ahead`] has dealt with.
    pub fn skip(&mut self, extents: &OrderedMap<usize, usize>) {
        while let Some(&end) = extents.get(&self.tokens.position) {
            self.tokens.position = end;
        }
    }
}

/// Lets traces and properties name `variable`.
pub(crate) fn show(design: &mut Design, name: &str, variable: &Typed) {
    design.signals.push((name.into(), variable.term));
    if variable.notation != Notation::Plain {
        design.notations.insert(variable.term, variable.notation.clone());
    }
}
