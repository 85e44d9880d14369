//! Expressions, initial values and temporal formulas.

use super::Parser;
use crate::syntax::{Form, Id, Read};
use quod_base::{Grammar, Grouping, Token, TokenKind, Tokens};

impl<'a> Grammar<'a> for Parser<'a> {
    type Value = Id;
    type Operator = Token<'a>;

    fn tokens(&mut self) -> &mut Tokens<'a> {
        &mut self.tokens
    }

    fn prefix(&mut self) -> Read<Option<(Token<'a>, u8)>> {
        let after = self.tokens.ahead(1).text;
        let level = match self.next().as_str() {
            "NOT" | "-" | "+" => 11,
            "G" | "F" | "X" if self.is_temporal && ["(", "G", "F", "X", "NOT"].contains(&after) => {
                11
            }
            _ => return Ok(None),
        };
        Ok(Some((self.tokens.take(), level)))
    }

    fn groups_with_parentheses(&self) -> bool {
        false
    }

    fn atom(&mut self) -> Read<Id> {
        let token = self.tokens.peek();
        if self.accept("(") {
            let parts = self.arguments()?;
            let is_plain = parts.len() == 1
                && !matches!(self.unit.expressions[parts[0]].form, Form::Named { .. });
            Ok(if is_plain { parts[0] } else { self.add(token, Form::Structure, "(", parts) })
        } else if self.accept("[") {
            let parts = self.list(Self::expression)?;
            self.expect("]").map(|()| self.add(token, Form::List, "[", parts))
        } else if matches!(self.next().as_str(), "TRUE" | "FALSE")
            || self.at_wide_string()
            || !self.at_name() && matches!(token.kind, TokenKind::Number | TokenKind::Quoted)
        {
            self.tokens.take();
            Ok(self.add(token, Form::Literal, token.text, Vec::new()))
        } else if self.at_name() {
            self.name()
        } else {
            Err(self.tokens.expected("an expression"))
        }
    }

    fn postfix(&mut self, mut operand: Id) -> Read<Id> {
        loop {
            let token = self.tokens.peek();
            operand = if token.span.line > self.last_line {
                return Ok(operand);
            } else if self.accept(".") {
                let field = self.tokens.take();
                if matches!(field.kind, TokenKind::Symbol | TokenKind::End) {
                    return Err(self.tokens.error(field, "expected a name or the number of a bit"));
                }
                self.add(field, Form::Field, field.text.trim_matches('"'), vec![operand])
            } else if self.accept("[") {
                let indices = self.list(Self::expression)?;
                self.expect("]")?;
                indices.into_iter().fold(operand, |array, index| {
                    self.add(token, Form::Index, "[", vec![array, index])
                })
            } else if self.accept("^") {
                self.add(token, Form::Dereference, "^", vec![operand])
            } else if self.accept("(") {
                let arguments = self.arguments()?;
                self.add(token, Form::Call, "(", [vec![operand], arguments].concat())
            } else {
                return Ok(operand);
            };
        }
    }

    fn infix(&mut self) -> Read<Option<(Token<'a>, u8, Grouping)>> {
        let (level, grouping) = match self.next().as_str() {
            _ if self.tokens.peek().span.line > self.last_line => return Ok(None),
            ".." => (0, Grouping::None),
            "->" => (1, Grouping::Right),
            "U" if self.is_temporal => (2, Grouping::None),
            "OR" | "OR_ELSE" => (3, Grouping::Left),
            "XOR" => (4, Grouping::Left),
            "AND" | "&" | "AND_THEN" => (5, Grouping::Left),
            "=" | "<>" => (6, Grouping::Left),
            "<" | "<=" | ">" | ">=" => (7, Grouping::Left),
            "+" | "-" => (8, Grouping::Left),
            "*" | "/" | "MOD" => (9, Grouping::Left),
            "**" => (10, Grouping::Left),
            _ => return Ok(None),
        };
        Ok(Some((self.tokens.take(), level, grouping)))
    }

    fn unary(&mut self, token: Token<'a>, operand: Id) -> Read<Id> {
        Ok(self.add(token, Form::Unary, &token.text.to_ascii_uppercase(), vec![operand]))
    }

    fn binary(&mut self, token: Token<'a>, left: Id, right: Id) -> Read<Id> {
        let text = if token.text == "&" { "AND".into() } else { token.text.to_ascii_uppercase() };
        Ok(self.add(token, Form::Binary, &text, vec![left, right]))
    }
}

impl Parser<'_> {
    fn at_wide_string(&self) -> bool {
        let is_name = self.quotes_names
            || self.is_temporal && self.unit.has_siemens
            || [".", "(", "[", ":="].contains(&self.tokens.ahead(1).text);
        self.tokens.peek().text.starts_with('"') && !is_name
    }

    /// What follows `(`, with the `)`.
    fn arguments(&mut self) -> Read<Vec<Id>> {
        let arguments =
            if self.tokens.peek().text == ")" { Vec::new() } else { self.list(Self::argument)? };
        self.expect(")").map(|()| arguments)
    }

    pub(super) fn argument(&mut self) -> Read<Id> {
        let (name, arrow) = (self.tokens.peek(), self.tokens.ahead(1).text);
        if !matches!(arrow, ":=" | "=>") {
            return self.expression();
        }
        self.tokens.position += 2;
        // Some editors list an output without a variable for it.
        let value = (arrow == ":=" || ![",", ")"].contains(&self.tokens.peek().text))
            .then(|| self.expression())
            .transpose()?;
        Ok(self.add(
            name,
            Form::Named { is_output: arrow == "=>" },
            name.text.trim_matches('"'),
            Vec::from_iter(value),
        ))
    }
}
