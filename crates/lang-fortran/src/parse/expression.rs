//! Expressions, and the lists that hold them.

use super::{Parsed, Parser};
use crate::script::Span;
use crate::syntax::{Argument, Control, Phrase, Term};
use quod_lower::Nesting;

/// Each operator with its old spelling and its level. Those that start with another come first.
const OPERATORS: [(&str, &str, u8); 16] = [
    ("**", "**", 10),
    ("//", "//", 7),
    ("==", ".eq.", 6),
    ("/=", ".ne.", 6),
    ("<=", ".le.", 6),
    (">=", ".ge.", 6),
    ("<", ".lt.", 6),
    (">", ".gt.", 6),
    ("*", "*", 9),
    ("/", "/", 9),
    ("+", "+", 8),
    ("-", "-", 8),
    (".and.", ".and.", 4),
    (".or.", ".or.", 3),
    (".eqv.", ".eqv.", 2),
    (".neqv.", ".xor.", 2),
];
const NOT: u8 = 5;
const PRODUCT: u8 = 9;
const POWER: u8 = 10;

pub(super) fn integer(number: u128, span: Span) -> Phrase {
    Phrase { term: Term::Integer(number, None), span }
}

impl<'a> Parser<'a> {
    fn phrase(&self, term: Term, start: usize) -> Phrase {
        Phrase { term, span: self.since(start) }
    }

    pub(super) fn expression(&mut self) -> Parsed<Phrase> {
        self.operand(0)
    }

    /// `( expression )`.
    pub(super) fn condition(&mut self) -> Parsed<Phrase> {
        self.expect("(")?;
        let inner = self.expression()?;
        self.expect(")").map(|()| inner)
    }

    /// Takes `.NAME.`.
    fn dotted(&mut self) -> Option<&'a str> {
        self.attempt(|this| {
            this.eat(".").then_some(())?;
            let word = this.run(|byte| byte.is_ascii_alphabetic());
            (!word.is_empty() && this.eat(".")).then_some(word)
        })
    }

    /// Takes an operator that has two operands, and gives its modern spelling and its level.
    pub(super) fn operator(&mut self) -> Option<(String, u8)> {
        match OPERATORS.iter().find(|own| self.eat(own.0) || self.eat(own.1)) {
            Some(own) => Some((own.0.into(), own.2)),
            None => self.dotted().map(|word| (format!(".{word}."), 1)),
        }
    }

    /// An expression whose operators have at least this level.
    fn operand(&mut self, least: u8) -> Parsed<Phrase> {
        self.nested(|this| {
            let start = this.at;
            let is_prefix = |word: &&str| !matches!(*word, "true" | "false");
            let prefix = match ["+", "-"].into_iter().find(|sign| this.eat(sign)) {
                Some(sign) => Some((sign.to_owned(), least.max(PRODUCT))),
                None => this
                    .attempt(|this| this.dotted().filter(is_prefix))
                    .map(|word| (format!(".{word}."), if word == "not" { NOT } else { POWER + 1 })),
            };
            let mut left = match prefix {
                Some((operator, level)) => {
                    let operand = this.operand(level)?;
                    this.phrase(Term::Operator(operator, vec![operand]), start)
                }
                None => this.primary()?,
            };
            while !this.sees("/)")
                && let Some((operator, level)) =
                    this.attempt(|this| this.operator().filter(|found| found.1 >= least))
            {
                this.deepen()?;
                let right = this.operand(if level == POWER { level } else { level + 1 })?;
                left = this.phrase(Term::Operator(operator, vec![left, right]), start);
            }
            Ok(left)
        })
    }

    /// An operand without operators.
    pub(super) fn primary(&mut self) -> Parsed<Phrase> {
        let start = self.at;
        let term = match self.rest() {
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number()?,
            [b'b' | b'o' | b'z' | b'x', b'\'' | b'"', ..] => self.bits()?,
            [b'\'' | b'"', ..] => Term::Text(self.quotation()?),
            _ if self.eat(".true.") => Term::Logical(true, self.kind_suffix()?),
            _ if self.eat(".false.") => Term::Logical(false, self.kind_suffix()?),
            _ if self.eat("(/") => self.constructor("/)")?,
            _ if self.eat("[") => self.constructor("]")?,
            _ if self.eat("(") => self.parentheses()?,
            _ => match self.word() {
                // A variable of any kind of characters but the usual one has no model.
                Some(kind) if kind.ends_with('_') && (self.sees("'") || self.sees("\"")) => {
                    Term::Text(self.quotation()?)
                }
                Some(word) => Term::Name(word.into()),
                None => return self.fail("expected an expression"),
            },
        };
        let (mut whole, depth) = (self.phrase(term, start), self.depth);
        while !matches!(whole.term, Term::Parentheses(_) | Term::Integer(..) | Term::Real(..)) {
            let term = if self.sees("(") {
                let arguments = self.arguments()?;
                if let Term::Name(name) = &whole.term
                    && !arguments.iter().any(|own| matches!(own.value.term, Term::Range(_)))
                {
                    self.unit.applied.insert(name.clone());
                }
                Term::Apply(whole.into(), arguments)
            } else if self.eat("%") {
                Term::Member(whole.into(), self.name()?)
            } else if self.sees("[") {
                self.skip();
                Term::Unmodelled("a coarray")
            } else {
                break;
            };
            self.deepen()?;
            whole = self.phrase(term, start);
        }
        self.depth = depth;
        Ok(whole)
    }

    fn kind_suffix(&mut self) -> Parsed<Option<Box<Phrase>>> {
        if !self.eat("_") {
            return Ok(None);
        }
        let start = self.at;
        let term = match self.sees_digit() {
            true => Term::Integer(self.label()?.into(), None),
            false => Term::Name(self.name()?),
        };
        Ok(Some(self.phrase(term, start).into()))
    }

    fn number(&mut self) -> Parsed<Term> {
        let (start, mut text) = (self.at, self.digits().to_owned());
        if self.sees("h") {
            self.at = self.end.min(self.at + 1 + text.parse::<u16>().map_or(0, usize::from));
            return Ok(Term::Unmodelled("a Hollerith constant"));
        }
        let has_point = self.ahead(Self::dotted).is_none() && self.eat(".");
        if has_point {
            text = format!("0{text}.{}0", self.digits());
        }
        let exponent = self.attempt(|this| {
            let kind = [("e", 4), ("d", 8), ("q", 16)].into_iter().find(|own| this.eat(own.0))?.1;
            let sign = ["+", "-"].into_iter().find(|sign| this.eat(sign)).unwrap_or("");
            this.sees_digit().then(|| (kind, format!("e{sign}{}", this.digits())))
        });
        Ok(match exponent {
            Some((4, exponent)) => Term::Real(text + &exponent, self.kind_suffix()?),
            Some((kind, exponent)) => {
                Term::Real(text + &exponent, Some(integer(kind, self.since(start)).into()))
            }
            None if has_point => Term::Real(text, self.kind_suffix()?),
            None => match text.parse() {
                Ok(number) => Term::Integer(number, self.kind_suffix()?),
                Err(_) => return self.fail("this integer is too large"),
            },
        })
    }

    fn bits(&mut self) -> Parsed<Term> {
        let radix = match self.rest()[0] {
            b'b' => 2,
            b'o' => 8,
            _ => 16,
        };
        self.at += 1;
        let digits = String::from_utf8_lossy(&self.quotation()?).into_owned();
        u128::from_str_radix(&digits, radix)
            .map(Term::Bits)
            .or_else(|_| self.fail(format!("this is no number of base {radix} and 128 bits")))
    }

    pub(super) fn quotation(&mut self) -> Parsed<Vec<u8>> {
        let (quote, mut text) = (self.rest()[0], Vec::new());
        loop {
            let rest = &self.rest()[1..];
            let Some(length) = rest.iter().position(|&byte| byte == quote) else {
                return self.fail("this quote is never closed");
            };
            text.extend(&rest[..length]);
            self.at += length + 2;
            if self.rest().first() != Some(&quote) {
                return Ok(text);
            }
            text.push(quote);
        }
    }

    /// Takes `NAME =`.
    fn keyword(&mut self) -> Option<String> {
        let is_set = |this: &mut Self| !this.sees("==") && (this.eat("=>") || this.eat("="));
        self.attempt(|this| this.word().filter(|_| is_set(this))).map(String::from)
    }

    pub(super) fn control(&mut self) -> Parsed<Box<Control>> {
        let (start, name) = (self.at, self.name()?);
        let variable = self.phrase(Term::Name(name), start);
        self.expect("=")?;
        let first = self.expression()?;
        self.expect(",")?;
        let last = self.expression()?;
        let step = self.eat(",").then(|| self.expression()).transpose()?;
        Ok(Box::new(Control { variable, first, last, step }))
    }

    fn parentheses(&mut self) -> Parsed<Term> {
        let mut items = vec![self.expression()?];
        while self.eat(",") {
            if self.ahead(Self::keyword).is_some() {
                let control = self.control()?;
                return self.expect(")").map(|()| Term::Loop(items, control));
            }
            items.push(self.expression()?);
        }
        self.expect(")").map(|()| Term::Parentheses(items))
    }

    fn constructor(&mut self, close: &str) -> Parsed<Term> {
        let of_type = self.leading_type()?;
        let items = if self.sees(close) { Vec::new() } else { self.list(Self::expression)? };
        self.expect(close).map(|()| Term::Constructor(of_type, items))
    }

    pub(super) fn arguments(&mut self) -> Parsed<Vec<Argument>> {
        self.enclosed(Self::argument)
    }

    pub(super) fn argument(&mut self) -> Parsed<Argument> {
        Ok(Argument { keyword: self.keyword(), value: self.subscript()? })
    }

    /// An expression, a range or a star.
    pub(super) fn subscript(&mut self) -> Parsed<Phrase> {
        let (start, mut parts) = (self.at, [None, None, None]);
        if self.eat("..") {
            return Ok(self.phrase(Term::Unmodelled("an array of assumed rank"), start));
        } else if self.eat("%") {
            self.primary()?;
            return Ok(self.phrase(Term::Unmodelled("`%VAL` or `%REF`"), start));
        }
        for (position, part) in parts.iter_mut().enumerate() {
            let own = self.at;
            *part = match self.rest() {
                [b':', ..] => None,
                [b',' | b')', ..] if position > 0 => None,
                [b'*' | b'&', b'0'..=b'9', ..] => {
                    self.at += 1;
                    self.digits();
                    Some(self.phrase(Term::Unmodelled("an alternate return"), own))
                }
                _ if self.eat("*") => Some(self.phrase(Term::Star, own)),
                _ => Some(self.expression()?),
            };
            if position == 2 || !self.eat(":") {
                if position == 0 {
                    return Ok(part.take().expect("no colon"));
                }
                break;
            }
        }
        Ok(self.phrase(Term::Range(parts.into()), start))
    }
}
