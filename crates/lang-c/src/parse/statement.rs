//! Statements.

use super::specifier::Attributes;
use super::{Parsed, Parser};
use crate::lexer::Class;
use crate::syntax::{Expression, Form, LabelId, Statement};
use crate::types::Type;
use quod_code::Kind;
use quod_lower::Nesting;

/// The labels of a `switch` so far.
pub(super) struct Cases {
    kind: Kind,
    ranges: Vec<(u128, u128, LabelId)>,
    default: Option<LabelId>,
}

type Statements = Vec<Statement>;

impl Parser<'_> {
    /// What follows the `{` of a block, in the current scope.
    pub(super) fn block_items(&mut self, statements: &mut Statements) -> Parsed<()> {
        while !self.eat("}") {
            self.labels(statements)?;
            if self.eat("__label__") {
                while !self.eat(";") {
                    let (name, label) = (self.word()?, self.new_label());
                    self.innermost().labels.insert(name, label);
                    self.eat(",");
                }
            } else if self.starts_type(self.position) || self.sees("_Static_assert") {
                self.declaration(statements)?;
            } else if self.peek().class == Class::End {
                return self.expected("`}`");
            } else if !self.sees("}") {
                self.nested(|parser| parser.statement(statements))?;
            }
        }
        Ok(())
    }

    pub(super) fn place_label(&mut self, label: LabelId, at: u32) -> Statement {
        self.unit.labels[label.0] = self.inside.scope;
        Statement::Label(label, at)
    }

    /// Reads the name of a label.
    fn named_label(&mut self) -> Parsed<LabelId> {
        let (at, name) = (self.position, self.word()?);
        let local = self.names.iter().rev().find_map(|names| names.labels.get(name).copied());
        Ok(local.or_else(|| Some(self.inside.labels.get(name)?.0)).unwrap_or_else(|| {
            let label = self.new_label();
            self.inside.labels.insert(name, (label, at));
            label
        }))
    }

    fn labels(&mut self, statements: &mut Statements) -> Parsed<()> {
        loop {
            let at = self.position;
            let label = if self.sees("case") || self.sees("default") {
                self.case()?
            } else if self.peek().class == Class::Word && self.second() == ":" {
                self.named_label()?
            } else {
                return Ok(());
            };
            if self.unit.labels[label.0].is_some() {
                return self.fail(at, "this label is already defined");
            }
            self.expect(":")?;
            self.attributes(&mut Attributes::default())?;
            statements.push(self.place_label(label, at));
        }
    }

    fn case(&mut self) -> Parsed<LabelId> {
        let (at, label) = (self.position, self.new_label());
        let low = (self.advance().text == "case").then(|| self.integer_constant()).transpose()?;
        let high = if self.eat("...") { Some(self.integer_constant()?) } else { low };
        let Some(cases) = self.inside.switches.last_mut() else {
            return self.fail(at, "this is outside any `switch`");
        };
        match low.zip(high) {
            Some((low, high)) => cases.ranges.push((
                low as u128 & cases.kind.mask(),
                high as u128 & cases.kind.mask(),
                label,
            )),
            None => cases.default = Some(label),
        }
        Ok(label)
    }

    /// The statement that an `if`, a loop or a `switch` governs.
    fn substatement(&mut self) -> Parsed<Statements> {
        let mut statements = Vec::new();
        self.labels(&mut statements)?;
        self.nested(|parser| parser.statement(&mut statements))?;
        Ok(statements)
    }

    fn test(&mut self) -> Parsed<Expression> {
        self.expect("(")?;
        let test = self.expression()?;
        self.expect(")")?;
        self.condition(test)
    }

    fn statement(&mut self, statements: &mut Statements) -> Parsed<()> {
        let (at, first) = (self.position, self.advance().text);
        let statement = match first {
            ";" => return Ok(()),
            "{" | "for" => {
                let mut inner = Vec::new();
                let (scope, ()) = self.scoped(|parser| {
                    if first == "{" {
                        parser.block_items(&mut inner)
                    } else {
                        parser.for_loop(&mut inner, at)
                    }
                })?;
                statements.push(Statement::Block(scope, inner));
                return Ok(());
            }
            "if" => {
                let (test, then) = (self.test()?, self.substatement()?);
                statements.push(Statement::If(
                    test,
                    then,
                    if self.eat("else") { self.substatement()? } else { Vec::new() },
                ));
                return Ok(());
            }
            "while" => {
                let test = self.test()?;
                return self.repeat(statements, at, Some(test), |_, _| Ok(None));
            }
            "do" => {
                return self.repeat(statements, at, None, |parser, end| {
                    parser.expect("while")?;
                    let test = parser.test()?;
                    parser
                        .expect(";")
                        .map(|()| Some(Statement::If(test, Vec::new(), vec![Statement::Goto(end)])))
                });
            }
            "switch" => return self.switch(statements, at),
            "goto" if self.eat("*") => {
                self.expression()?;
                Statement::Expression(self.make(
                    Form::Unmodelled("a computed `goto`".into()),
                    Type::VOID,
                    at,
                ))
            }
            "goto" => {
                self.inside.has_jumped = true;
                Statement::Goto(self.named_label()?)
            }
            "break" | "continue" => {
                match if first == "break" { self.inside.break_to } else { self.inside.continue_to }
                {
                    Some(label) => Statement::Goto(label),
                    None => return self.fail(at, format!("this `{first}` is outside any loop")),
                }
            }
            "return" if self.sees(";") => Statement::Return(None, at),
            "return" => {
                let (value, result) = (self.expression()?, self.inside.result.expect("a function"));
                Statement::Return(
                    Some(if result == Type::VOID { value } else { self.convert(value, result)? }),
                    at,
                )
            }
            "__asm__" | "asm" => {
                while !self.sees("(") {
                    self.word()?;
                }
                let start = self.position;
                self.skip_group()?;
                // With no instruction and no output, it only holds the optimiser back.
                let texts = self.tokens.list[start as usize + 1..self.position as usize - 1]
                    .iter()
                    .map(|token| token.text);
                if texts.into_iter().all(|text| matches!(text, "\"\"" | ":" | "\"memory\"")) {
                    return self.expect(";");
                }
                Statement::Expression(self.make(
                    Form::Unmodelled("inline assembly".into()),
                    Type::VOID,
                    at,
                ))
            }
            _ => {
                self.position = at;
                Statement::Expression(self.expression()?)
            }
        };
        statements.push(statement);
        self.expect(";")
    }

    fn for_loop(&mut self, statements: &mut Statements, at: u32) -> Parsed<()> {
        self.expect("(")?;
        if self.starts_type(self.position) {
            self.declaration(statements)?;
        } else {
            statements.extend(self.optional_expression(";")?.map(Statement::Expression));
        }
        let test = self.optional_expression(";")?.map(|test| self.condition(test)).transpose()?;
        let step = self.optional_expression(")")?;
        self.repeat(statements, at, test, |_, _| Ok(step.map(Statement::Expression)))
    }

    fn optional_expression(&mut self, end: &str) -> Parsed<Option<Expression>> {
        let expression = (!self.sees(end)).then(|| self.expression()).transpose()?;
        self.expect(end).map(|()| expression)
    }

    /// Reads the body of a loop. `last`, given the label after the loop, makes what ends each round.
    fn repeat(
        &mut self,
        statements: &mut Statements,
        at: u32,
        test: Option<Expression>,
        last: impl FnOnce(&mut Self, LabelId) -> Parsed<Option<Statement>>,
    ) -> Parsed<()> {
        let [head, next, end] = [(); 3].map(|()| self.new_label());
        let outer = (self.inside.break_to.replace(end), self.inside.continue_to.replace(next));
        statements.push(self.place_label(head, at));
        statements
            .extend(test.map(|test| Statement::If(test, Vec::new(), vec![Statement::Goto(end)])));
        statements.extend(self.substatement()?);
        (self.inside.break_to, self.inside.continue_to) = outer;
        statements.push(self.place_label(next, at));
        statements.extend(last(self, end)?);
        statements.extend([Statement::Goto(head), self.place_label(end, at)]);
        Ok(())
    }

    fn switch(&mut self, statements: &mut Statements, at: u32) -> Parsed<()> {
        self.expect("(")?;
        let (control, end) = (self.expression()?, self.new_label());
        let control = self.promote(control);
        let Some(kind @ Kind::Int { .. }) = self.types().kind(control.of_type) else {
            return self.fail(control.at, "expected an integer");
        };
        self.expect(")")?;
        self.inside.switches.push(Cases { kind, ranges: Vec::new(), default: None });
        self.inside.has_jumped = true;
        let outer = self.inside.break_to.replace(end);
        let body = self.substatement()?;
        self.inside.break_to = outer;
        let cases = self.inside.switches.pop().expect("just pushed");
        statements.push(Statement::Switch(control, cases.ranges, cases.default.unwrap_or(end)));
        statements.extend(body);
        statements.push(self.place_label(end, at));
        Ok(())
    }
}
