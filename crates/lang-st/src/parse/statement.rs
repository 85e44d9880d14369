//! Statements.

use super::Parser;
use super::lexicon::ASSERT;
use crate::syntax::{Action, Form, Id, Read, Statement};
use quod_base::{Grammar, TokenKind};

const LABEL_LENGTH: usize = 80;

const KEYWORDS: &[&str] = &[
    "IF",
    "THEN",
    "ELSIF",
    "ELSE",
    "CASE",
    "OF",
    "FOR",
    "TO",
    "BY",
    "DO",
    "WHILE",
    "REPEAT",
    "UNTIL",
    "BEGIN",
    "VAR",
    "VAR_INPUT",
    "VAR_OUTPUT",
    "VAR_IN_OUT",
    "VAR_TEMP",
    "FUNCTION",
    "FUNCTION_BLOCK",
    "PROGRAM",
    "END_IF",
    "END_CASE",
    "END_FOR",
    "END_WHILE",
    "END_REPEAT",
    "END_VAR",
    "END_STRUCT",
    "END_TYPE",
    "END_FUNCTION",
    "END_FUNCTION_BLOCK",
    "END_PROGRAM",
    "END_METHOD",
    "END_ACTION",
    "END_DATA_BLOCK",
    "END_ORGANIZATION_BLOCK",
];

pub(super) fn is_keyword(word: &str) -> bool {
    KEYWORDS.contains(&word)
}

impl Parser<'_> {
    pub(super) fn statements(&mut self) -> Read<Vec<Statement>> {
        self.block(false)
    }

    /// Whether the labels of a `CASE` come next.
    fn at_labels(&self) -> bool {
        let is_part = |distance: &usize| {
            let token = self.tokens.ahead(*distance);
            let is_name =
                token.kind == TokenKind::Word && !is_keyword(&token.text.to_ascii_uppercase());
            is_name
                || matches!(token.kind, TokenKind::Number | TokenKind::Quoted)
                || [",", "..", "-", "+", "."].contains(&token.text)
        };
        let length = (0..).take_while(is_part).count();
        length > 0 && self.tokens.ahead(length).text == ":"
    }

    fn block(&mut self, ends_at_labels: bool) -> Read<Vec<Statement>> {
        self.tokens.descend()?;
        let mut statements = Vec::new();
        loop {
            let (token, word) = (self.tokens.peek(), self.next());
            let ends = token.kind == TokenKind::End
                || self.at_method()
                || is_keyword(&word) && !["IF", "CASE", "FOR", "WHILE", "REPEAT"].contains(&&*word);
            if ends || ends_at_labels && self.at_labels() {
                self.tokens.ascend();
                return Ok(statements);
            } else if self.at_name() && self.tokens.ahead(1).text == ":" {
                // A label matters only to a jump, and no run gets past one of those.
                self.tokens.position += 2;
            } else if !self.accept(";") {
                self.tokens.take();
                statements
                    .push(Statement { place: self.place(token), action: self.action(&word)? });
            }
        }
    }

    fn body(&mut self, end: &str) -> Read<Vec<Statement>> {
        let body = self.statements()?;
        self.expect(end).map(|()| body)
    }

    /// The `ELSE` part, if there is one, and `end`.
    fn otherwise(&mut self, end: &str) -> Read<Vec<Statement>> {
        if self.accept("ELSE") {
            self.accept(":");
            return self.body(end);
        }
        self.expect(end).map(|()| Vec::new())
    }

    /// The statement whose first token, `word`, has been taken.
    fn action(&mut self, word: &str) -> Read<Action> {
        Ok(match word {
            "IF" => {
                let mut branches = Vec::new();
                while branches.is_empty() || self.accept("ELSIF") {
                    branches.push((self.until("THEN")?, self.statements()?));
                }
                Action::If(branches, self.otherwise("END_IF")?)
            }
            "CASE" => {
                let (selector, mut branches) = (self.until("OF")?, Vec::new());
                while self.at_labels() {
                    let labels = self.list(Self::expression)?;
                    self.expect(":")?;
                    branches.push((labels, self.block(true)?));
                }
                Action::Case(selector, branches, self.otherwise("END_CASE")?)
            }
            "FOR" => {
                let (variable, bounds) =
                    (self.until(":=")?, [self.until("TO")?, self.expression()?]);
                let step = self.accept("BY").then(|| self.expression()).transpose()?;
                self.expect("DO")?;
                Action::For(variable, bounds, step, self.body("END_FOR")?)
            }
            "WHILE" => Action::While(self.until("DO")?, self.body("END_WHILE")?),
            "REPEAT" => {
                let (body, condition) = (self.body("UNTIL")?, self.expression()?);
                self.accept(";");
                self.expect("END_REPEAT").map(|()| Action::Repeat(body, condition))?
            }
            "EXIT" => Action::Exit,
            "CONTINUE" if self.tokens.peek().text != ":=" => Action::Continue,
            "RETURN" => self.expect(";").map(|()| Action::Return)?,
            "GOTO" | "JMP" if self.at_name() => {
                self.name().map(|_| Action::Unsupported("a jump"))?
            }
            ASSERT => self.assertion()?,
            _ => {
                self.tokens.position -= 1;
                self.assignment()?
            }
        })
    }

    /// A condition on one line, perhaps with `: name` after it.
    fn assertion(&mut self) -> Read<Action> {
        let (start, line) = (self.tokens.position, self.tokens.previous().span.line);
        self.last_line = line;
        let condition = self.expression()?;
        self.last_line = usize::MAX;
        let mut label = self.tokens.text_since(start, LABEL_LENGTH);
        if self.accept(":") {
            label = self.tokens.take().text.into();
        }
        if self.tokens.previous().span.line != line {
            return Err(self
                .tokens
                .error(self.tokens.previous(), "an assertion must end on its own line"));
        }
        self.unit.assertions.push((condition, label));
        Ok(Action::Assert(self.unit.assertions.len() - 1))
    }

    fn assignment(&mut self) -> Read<Action> {
        let (target, operator) = (self.expression()?, self.tokens.take());
        let action = match operator.text {
            ":=" => Action::Assign(target, self.value()?),
            "+=" | "-=" | "*=" | "/=" => {
                let operands = vec![target, self.expression()?];
                Action::Assign(
                    target,
                    self.add(operator, Form::Binary, &operator.text[..1], operands),
                )
            }
            "?=" => self.expression().map(|_| Action::Unsupported("a reference"))?,
            word if ["ACCESS", "REF"].iter().any(|known| word.eq_ignore_ascii_case(known)) => {
                self.accept("=");
                self.expression().map(|_| Action::Unsupported("a reference"))?
            }
            _ if self.unit.expressions[target].form == Form::Call => {
                self.tokens.position -= 1;
                Action::Evaluate(target)
            }
            _ => {
                self.tokens.position -= 1;
                return Err(self.tokens.expected("`:=`"));
            }
        };
        if !is_keyword(&self.next()) || self.next() == "IF" {
            self.expect(";")?;
        }
        Ok(action)
    }

    /// The right side of an assignment, which may assign too.
    fn value(&mut self) -> Read<Id> {
        let (left, token) = (self.expression()?, self.tokens.peek());
        if !self.accept(":=") {
            return Ok(left);
        }
        self.tokens.descend()?;
        let right = self.value()?;
        self.tokens.ascend();
        Ok(self.add(token, Form::Binary, ":=", vec![left, right]))
    }
}
