//! Requirements that are given apart from the program. They speak of the ends of cycles.

use crate::literal;
use crate::parse::Parser;
use crate::run::{Machine, Ran};
use crate::syntax::{Form, Id, Read};
use quod_base::{Grammar, TokenKind, deeper};
use quod_model::Node;
use quod_term::Term;

pub(crate) enum Requirement {
    /// A formula of LTL.
    Formula(Id),
    /// The second follows the first within this many milliseconds.
    Deadline(Id, Id, i128),
}

impl Parser<'_> {
    pub(crate) fn requirement(&mut self) -> Read<Requirement> {
        let token = self.tokens.peek();
        let always = |parser: &mut Self, trigger: Id, response: Id| {
            let implication = parser.add(token, Form::Binary, "->", vec![trigger, response]);
            Requirement::Formula(parser.add(token, Form::Unary, "G", vec![implication]))
        };
        self.is_temporal = true;
        let requirement = if self.accept("if") {
            let (trigger, response) = (self.until("then")?, self.expression()?);
            if self.accept("in") {
                ["the", "same", "cycle"].iter().try_for_each(|word| self.expect(word))?;
            }
            always(self, trigger, response)
        } else {
            let first = self.expression()?;
            if self.accept("is") {
                ["eventually", "followed", "by"].iter().try_for_each(|word| self.expect(word))?;
                let response = self.expression()?;
                let later = self.add(token, Form::Unary, "F", vec![response]);
                always(self, first, later)
            } else if self.accept("within") {
                let (start, mut text) = (self.tokens.peek(), String::new());
                while self.tokens.peek().kind != TokenKind::End && !self.accept("of") {
                    text += self.tokens.take().text;
                }
                let limit = literal::milliseconds(&text).ok_or_else(|| {
                    self.tokens
                        .error(start, "expected a time such as `2 s` or `T#1m30s`, and then `of`")
                })?;
                Requirement::Deadline(self.expression()?, first, limit)
            } else {
                Requirement::Formula(first)
            }
        };
        self.tokens.expect_kind(TokenKind::End, "the end of the requirement").map(|_| requirement)
    }
}

impl Machine<'_> {
    /// Whether a temporal operator is in `formula`.
    pub fn is_temporal(&self, formula: Id) -> bool {
        let mut pending = vec![formula];
        while let Some(own) = pending.pop().map(|own| &self.unit.expressions[own]) {
            if matches!(
                (own.form, &*own.text),
                (Form::Unary, "G" | "F" | "X") | (Form::Binary, "U")
            ) {
                return true;
            }
            pending.extend(&own.operands);
        }
        false
    }

    /// Adds the nodes of `formula`, and gives the position of the last.
    pub fn formula(&mut self, formula: Id, nodes: &mut Vec<Node>) -> Ran<usize> {
        let written = &self.unit.expressions[formula];
        let is_connective = matches!(written.form, Form::Unary | Form::Binary)
            && ["G", "F", "X", "U", "NOT", "AND", "OR", "->"].contains(&&*written.text);
        if !is_connective || !self.is_temporal(formula) {
            nodes.push(Node::Atom(self.condition(formula)?));
            return Ok(nodes.len() - 1);
        }
        let operand = |&operand: &Id| deeper(|| self.formula(operand, nodes));
        let operands = written.operands.iter().map(operand).collect::<Ran<Vec<_>>>()?;
        let (left, right, next) = (operands[0], operands[operands.len() - 1], nodes.len());
        nodes.extend(match &*written.text {
            "NOT" => vec![Node::Not(left)],
            "X" => vec![Node::Next(left)],
            "U" => vec![Node::Until(left, right)],
            "AND" => vec![Node::And(left, right)],
            "F" => vec![Node::Atom(Term::TRUE), Node::Until(next, left)],
            "G" => vec![
                Node::Atom(Term::TRUE),
                Node::Not(left),
                Node::Until(next, next + 1),
                Node::Not(next + 2),
            ],
            "OR" => vec![
                Node::Not(left),
                Node::Not(right),
                Node::And(next, next + 1),
                Node::Not(next + 2),
            ],
            _ => vec![Node::Not(right), Node::And(left, next), Node::Not(next + 1)],
        });
        Ok(nodes.len() - 1)
    }
}
