//! Expressions, with FDR's precedence.

use super::Parser;
use super::lexicon::KEYWORDS;
use crate::evaluate::Builtin;
use crate::syntax::{Body, Clause, Collection, Combinator, Form, Group, Id, Operator, Read};
use quod_base::{Grammar, Grouping, Token, TokenKind, Tokens};

/// The level of `if`, `let`, functions and replicated operators, which reach as far as they can.
const WIDEST: u8 = 2;

/// An operator with the operands that stand inside it: those before the others, and those after.
pub(crate) struct Pending<'a> {
    token: Token<'a>,
    form: Form,
    before: Vec<Id>,
    after: Vec<Id>,
}

impl<'a> Grammar<'a> for Parser<'a> {
    type Value = Id;
    type Operator = Pending<'a>;

    fn tokens(&mut self) -> &mut Tokens<'a> {
        &mut self.tokens
    }

    fn prefix(&mut self) -> Read<Option<(Pending<'a>, u8)>> {
        let (token, mut before, mut after) = (self.tokens.take(), Vec::new(), Vec::new());
        let (form, level) = match token.text {
            "not" => (Form::Operator(Operator::Not), 16),
            "-" => (Form::Operator(Operator::Negate), 21),
            "#" => (Form::Operator(Operator::Length), 22),
            "if" => {
                before = vec![self.until("then")?, self.until("else")?];
                (Form::If, WIDEST)
            }
            "let" => {
                let (outer, mut group) = (std::mem::take(&mut self.in_sequence), Group::default());
                while !self.tokens.accept("within") {
                    self.definition(&mut group)?;
                }
                self.in_sequence = outer;
                (Form::Let(group.members), WIDEST)
            }
            "\\" => {
                before = self.list("@")?;
                (Form::Lambda(0), WIDEST)
            }
            _ => {
                let Some(combinator) = self.replicated(token, &mut before)? else {
                    self.tokens.position -= 1;
                    return Ok(None);
                };
                after = self.list("@")?;
                if combinator == Combinator::Alphabetised {
                    self.tokens.expect("[")?;
                    before.push(self.until("]")?);
                }
                (Form::Replicated(combinator), WIDEST)
            }
        };
        Ok(Some((Pending { token, form, before, after }, level)))
    }

    fn atom(&mut self) -> Read<Id> {
        let token = self.tokens.take();
        let (form, operands) = match (token.kind, token.text) {
            (_, "true" | "True" | "false" | "False") => {
                (Form::Truth(token.text.len() == 4), Vec::new())
            }
            (TokenKind::Word, name) if !KEYWORDS.contains(&name) => {
                (Form::Name(self.qualified(token)), Vec::new())
            }
            (TokenKind::Number, digits) => {
                let number = digits.parse().map_err(|_| {
                    self.tokens.error(token, "expected an integer of at most 63 bits")
                })?;
                (Form::Integer(number), Vec::new())
            }
            (TokenKind::Quoted, quoted) => {
                let letters = quoted[1..quoted.len() - 1].chars();
                let letters: Vec<Id> = letters
                    .map(|letter| self.add(token, Form::Character(letter), Vec::new()))
                    .collect();
                if quoted.starts_with('\'') {
                    return Ok(letters[0]);
                }
                (Form::Collect(Collection::Sequence, letters.len()), letters)
            }
            (_, "(")
                if self.tokens.peek().text == "|"
                    || self.tokens.peek().text == "||" && self.tokens.ahead(1).text == ")" =>
            {
                (Form::Apply, self.map(token)?)
            }
            (_, "(") => match self.list(")")? {
                one if one.len() == 1 => return Ok(one[0]),
                several => (Form::Tuple, several),
            },
            (_, "{") => self.collection(Collection::Set, "}")?,
            (_, "{|") => self.collection(Collection::Events, "|}")?,
            (_, "<") => self.collection(Collection::Sequence, ">")?,
            _ => {
                self.tokens.position -= 1;
                return Err(self.tokens.expected("an expression"));
            }
        };
        Ok(self.add(token, form, operands))
    }

    fn groups_with_parentheses(&self) -> bool {
        false
    }

    fn postfix(&mut self, mut operand: Id) -> Read<Id> {
        loop {
            let token = self.tokens.peek();
            operand = if token.text == "(" && !self.starts_definition() {
                self.tokens.take();
                let arguments = if self.tokens.accept(")") { Vec::new() } else { self.list(")")? };
                self.add(token, Form::Apply, [vec![operand], arguments].concat())
            } else if self.tokens.accept("[[") {
                let pairs = self.pairs(token, "]]")?;
                self.add(token, Form::Process(Combinator::Rename), vec![pairs, operand])
            } else {
                return Ok(operand);
            };
        }
    }

    fn infix(&mut self) -> Read<Option<(Pending<'a>, u8, Grouping)>> {
        use {Combinator::*, Operator::*};
        let token = self.tokens.peek();
        let (mut form, level) = match token.text {
            "<-" | "<->" | "=>" => (Form::Arrow, 1),
            "\\" => (Form::Process(Hide), 3),
            "|||" => (Form::Process(Interleave), 4),
            "[|" => (Form::Process(Shared), 5),
            "[" => (Form::Process(Alphabetised), 5),
            "|~|" => (Form::Process(Internal), 6),
            "[]" => (Form::Process(External), 7),
            "[+" => (Form::Process(SharedChoice), 7),
            "/\\" => (Form::Process(Interrupt), 8),
            "/+" => (Form::Process(SharedInterrupt), 8),
            "[>" => (Form::Process(Timeout), 9),
            ";" => (Form::Process(Sequence), 10),
            "->" => (Form::Process(Prefix), 11),
            "&" => (Form::Process(Guard), 11),
            "?" | "$" => (Form::Input { chooses: token.text == "$" }, 12),
            "!" => (Form::Output, 12),
            ":" => (Form::Colon, 13),
            "@@" => (Form::Both, 14),
            "or" => (Form::Operator(Or), 14),
            "and" => (Form::Operator(And), 15),
            "==" => (Form::Operator(Equal), 17),
            "!=" => (Form::Operator(Unequal), 17),
            "<" => (Form::Operator(Less), 17),
            "<=" => (Form::Operator(AtMost), 17),
            ">" if !self.closes_sequence() => (Form::Operator(Greater), 17),
            ">=" => (Form::Operator(AtLeast), 17),
            "." => (Form::Operator(Dot), 18),
            "+" => (Form::Operator(Add), 19),
            "-" => (Form::Operator(Subtract), 19),
            "*" => (Form::Operator(Multiply), 20),
            "/" => (Form::Operator(Divide), 20),
            "%" => (Form::Operator(Modulo), 20),
            "^" => (Form::Operator(Concatenate), 23),
            _ => return Ok(None),
        };
        self.tokens.take();
        let mut before = Vec::new();
        match token.text {
            "[+" => before.push(self.until("+]")?),
            "/+" => before.push(self.until("+\\")?),
            "[|" => {
                before.push(self.inside()?);
                if self.tokens.accept("|>") {
                    form = Form::Process(Exception);
                } else {
                    self.tokens.expect("|]")?;
                }
            }
            "[" => {
                let (start, first) = (self.tokens.position, self.inside()?);
                if self.tokens.accept("||") {
                    before = vec![first, self.until("]")?];
                } else {
                    self.tokens.position = start;
                    (form, before) = (Form::Process(Linked), vec![self.pairs(token, "]")?]);
                }
            }
            _ => {}
        }
        let grouping =
            if matches!(token.text, "->" | "&" | ";") { Grouping::Right } else { Grouping::Left };
        Ok(Some((Pending { token, form, before, after: Vec::new() }, level, grouping)))
    }

    fn unary(
        &mut self,
        Pending { token, form, before, after }: Pending<'a>,
        operand: Id,
    ) -> Read<Id> {
        if let Form::Lambda(_) = form {
            let body = Body::Clauses(vec![Clause { groups: vec![before], body: operand }]);
            let function = self.define("a function", self.place(token), body);
            return Ok(self.add(token, Form::Lambda(function), Vec::new()));
        }
        Ok(self.add(token, form, [before, vec![operand], after].concat()))
    }

    fn binary(
        &mut self,
        Pending { token, form, before, .. }: Pending<'a>,
        left: Id,
        right: Id,
    ) -> Read<Id> {
        let sides =
            if form == Form::Process(Combinator::Hide) { [right, left] } else { [left, right] };
        Ok(self.add(token, form, [&before[..], &sides].concat()))
    }
}

impl<'a> Parser<'a> {
    /// An expression in brackets other than those of a sequence.
    fn inside(&mut self) -> Read<Id> {
        let outer = std::mem::replace(&mut self.in_sequence, false);
        let expression = self.expression();
        self.in_sequence = outer;
        expression
    }

    pub(super) fn until(&mut self, end: &str) -> Read<Id> {
        let expression = self.inside()?;
        self.tokens.expect(end).map(|_| expression)
    }

    pub(super) fn list(&mut self, end: &str) -> Read<Vec<Id>> {
        let items = self.separated(",", Self::inside)?;
        self.tokens.expect(end).map(|_| items)
    }

    /// Whether the `>` that comes next is a bracket. It compares if an operand follows on its line.
    fn closes_sequence(&self) -> bool {
        let (own, next) = (self.tokens.peek(), self.tokens.ahead(1));
        let is_operand = match next.kind {
            TokenKind::Word => !KEYWORDS.contains(&next.text),
            TokenKind::Symbol => matches!(next.text, "(" | "#" | "{"),
            kind => kind != TokenKind::End,
        };
        self.in_sequence && !(is_operand && next.span.line == own.span.line)
    }

    /// Whether the `(` that comes next starts a line such as `(x, y) = e`.
    pub(super) fn starts_definition(&self) -> bool {
        if self.tokens.peek().span.line == self.tokens.previous().span.line {
            return false;
        }
        let (mut depth, mut length) = (1, 1);
        while depth > 0 && self.tokens.ahead(length).kind != TokenKind::End {
            let text = self.tokens.ahead(length).text;
            (depth, length) =
                (depth + usize::from(text == "(") - usize::from(text == ")"), length + 1);
        }
        self.tokens.ahead(length).text == "="
    }

    fn collection(&mut self, kind: Collection, end: &str) -> Read<(Form, Vec<Id>)> {
        if self.tokens.accept(end) {
            return Ok((Form::Collect(kind, 0), Vec::new()));
        }
        let outer = std::mem::replace(&mut self.in_sequence, kind == Collection::Sequence);
        let mut operands = self.separated(",", Self::expression)?;
        let mut form = Form::Collect(kind, operands.len());
        if operands.len() == 1 && kind != Collection::Events && self.tokens.accept("..") {
            form = Form::Range(kind);
            operands
                .extend((self.tokens.peek().text != end).then(|| self.expression()).transpose()?);
        } else if self.tokens.accept("|") {
            operands.extend(self.separated(",", Self::expression)?);
        }
        self.in_sequence = outer;
        self.tokens.expect(end).map(|_| (form, operands))
    }

    /// `(| key => value, ... |)`, as a function with its argument.
    fn map(&mut self, token: Token<'a>) -> Read<Vec<Id>> {
        let mut entries = Vec::new();
        if self.tokens.take().text == "|" && !self.tokens.accept("|") {
            entries = self.list("|")?;
        }
        self.tokens.expect(")")?;
        self.as_pairs(&entries, "`key => value`")?;
        let function = Form::Builtin(Builtin::named("mapFromList").expect("a built-in name"));
        let list = Form::Collect(Collection::Sequence, entries.len());
        Ok(vec![self.add(token, function, Vec::new()), self.add(token, list, entries)])
    }

    fn as_pairs(&mut self, arrows: &[Id], example: &str) -> Read<()> {
        for &arrow in arrows {
            if self.script.nodes[arrow].form != Form::Arrow {
                return Err(self
                    .script
                    .error(self.script.nodes[arrow].place, format!("expected {example}")));
            }
            self.script.nodes[arrow].form = Form::Tuple;
        }
        Ok(())
    }

    /// The arrows of a renaming or of links, as a set of pairs.
    fn pairs(&mut self, token: Token<'a>, end: &str) -> Read<Id> {
        let (form, operands) = self.collection(Collection::Set, end)?;
        let Form::Collect(_, count) = form else {
            return Err(self.tokens.error(token, "expected pairs of events"));
        };
        let example = if end == "]" { "`a <-> b`, or `A || B`" } else { "`a <- b`" };
        self.as_pairs(&operands[..count], example)?;
        Ok(self.add(token, form, operands))
    }

    /// The replicated operator that `token` starts. What it needs is added to `before`.
    fn replicated(&mut self, token: Token<'a>, before: &mut Vec<Id>) -> Read<Option<Combinator>> {
        let (combinator, needed) = match token.text {
            ";" => (Combinator::Sequence, None),
            "[]" => (Combinator::External, None),
            "|~|" => (Combinator::Internal, None),
            "|||" => (Combinator::Interleave, None),
            "||" => (Combinator::Alphabetised, None),
            "[|" => (Combinator::Shared, Some(self.until("|]")?)),
            "[+" => (Combinator::SharedChoice, Some(self.until("+]")?)),
            "[" => (Combinator::Linked, Some(self.pairs(token, "]")?)),
            _ => return Ok(None),
        };
        before.extend(needed);
        Ok(Some(combinator))
    }
}
