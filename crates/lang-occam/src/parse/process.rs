//! Processes and constructs.

use super::{Parsed, Parser, STEP};
use crate::syntax::{Action, Alternation, Alternative, CaseOption, Choice, Expression, Form};
use crate::syntax::{Group, Guard, Input, InputForm, Item, Process, Replicator, Role};
use crate::syntax::{Scoped, Specified, Variant};

impl Parser<'_> {
    pub(super) fn process(&mut self, column: u32) -> Parsed<Process> {
        self.in_scope(|parser| {
            let specifications = parser.specifications(column)?;
            // Annotations are comments to a compiler, so they need no process after them.
            let is_annotation = |what: &Specified| {
                matches!(what, Specified::Assert(_) | Specified::Label(_) | Specified::Claim(..))
            };
            if let Some(last) = specifications.last().filter(|_| !parser.has_line(column))
                && specifications.iter().all(|specification| is_annotation(&specification.what))
            {
                return Ok(Scoped { at: last.at, specifications, item: Action::Skip });
            }
            parser.line(column)?;
            let (at, item) = (parser.at(), parser.action(column)?);
            parser.end_of_line().map(|()| Scoped { specifications, at, item })
        })
    }

    /// The one process of a construct, with the annotations that follow it.
    pub(super) fn body(&mut self, column: u32) -> Parsed<Process> {
        let process = self.process(column)?;
        let (at, mut specifications) = (process.at, Vec::new());
        while self.has_line(column) && self.is_before_annotation() {
            specifications.push(self.specification(column)?);
        }
        let Some(last) = specifications.last() else { return Ok(process) };
        let parts = vec![process, Scoped { at: last.at, specifications, item: Action::Skip }];
        let item = Action::Sequence(Group { replicator: None, parts });
        Ok(Scoped { specifications: Vec::new(), at, item })
    }

    fn action(&mut self, column: u32) -> Parsed<Action> {
        let inner = column + STEP;
        if let Some(alternation) = self.alternation(inner)? {
            return Ok(Action::Alt(alternation));
        }
        if self.ahead(1).is("PAR") && !self.eat("PRI") {
            self.eat("PLACED");
        }
        Ok(if self.eat("SKIP") {
            Action::Skip
        } else if self.eat("STOP") {
            Action::Stop
        } else if self.eat("SEQ") {
            Action::Sequence(self.processes(inner)?)
        } else if self.eat("PAR") {
            Action::Parallel(self.processes(inner)?)
        } else if self.eat("PROCESSOR") {
            // The number and the kind of a processor do not change what runs on it.
            self.expression()?;
            if !self.is_at_end_of_line() {
                self.name()?;
            }
            Action::Sequence(Group { replicator: None, parts: vec![self.body(inner)?] })
        } else if self.eat("IF") {
            Action::If(self.choices(inner)?)
        } else if self.eat("WHILE") {
            Action::While(self.expression()?.into(), self.body(inner)?.into())
        } else if self.eat("CASE") {
            let selector = self.expression()?.into();
            Action::Case(selector, self.block(inner, |parser| parser.case_option(inner))?)
        } else {
            self.primitive(inner)?
        })
    }

    /// An assignment, a communication or a call.
    fn primitive(&mut self, inner: u32) -> Parsed<Action> {
        if self.is_at_type(0) {
            self.type_syntax()?;
            self.list(",", Self::name)?;
            return Err(self.unexpected("`:`"));
        }
        if !matches!(self.mark(), "" | "[" | "(") {
            return Err(self.unexpected("a process"));
        }
        let first = self.operand()?;
        if self.eat("!") {
            return Ok(Action::Output(first.into(), self.list(";", Self::item)?));
        }
        if self.mark() == "?" {
            return Ok(Action::Input(self.input(first, inner)?.0.into()));
        }
        if let Form::Call(name, actuals) = first.form {
            return Ok(Action::Call(name, actuals));
        }
        let mut targets = vec![first];
        while self.eat(",") {
            targets.push(self.operand()?);
        }
        if !self.eat(":=") {
            return Err(self.unexpected("`:=`, `!` or `?`"));
        }
        Ok(Action::Assign(targets, self.list(",", Self::expression)?))
    }

    fn item(&mut self) -> Parsed<Item> {
        let first = self.expression()?;
        Ok(match self.eat("::") {
            true => Item { count: Some(first), data: self.expression()? },
            false => Item { count: None, data: first },
        })
    }

    /// An input from its `?` on, and whether it has processes of its own.
    fn input(&mut self, channel: Expression, inner: u32) -> Parsed<(Input, bool)> {
        self.expect("?")?;
        let has_block = self.mark() == "CASE" && self.ahead(1).kind == crate::read::Kind::Line;
        let form = if self.eat("AFTER") {
            InputForm::After(self.expression()?)
        } else if !self.eat("CASE") {
            InputForm::Items(self.list(";", Self::item)?)
        } else if has_block {
            InputForm::Variants(self.block(inner, |parser| {
                parser.scoped(inner, |parser| {
                    let variant = parser.variant()?;
                    Ok(Variant { body: Some(parser.body(inner + STEP)?), ..variant })
                })
            })?)
        } else {
            let (at, item) = (self.at(), self.variant()?);
            InputForm::Variants(vec![Scoped { specifications: Vec::new(), at, item }])
        };
        Ok((Input { channel, form }, has_block))
    }

    fn variant(&mut self) -> Parsed<Variant> {
        let tag = self.name()?;
        let items = self.eat(";").then(|| self.list(";", Self::item)).transpose()?;
        Ok(Variant { tag, items: items.unwrap_or_default(), body: None })
    }

    /// Reads a replicator, and declares its index.
    pub(super) fn replicator(&mut self) -> Parsed<Replicator> {
        let name = self.name()?;
        self.expect("=")?;
        let base = self.expression()?;
        self.expect("FOR")?;
        let count = self.expression()?;
        let step = self.eat("STEP").then(|| self.expression()).transpose()?;
        Ok(Replicator { index: self.declare(&name, Role::Object), base, count, step })
    }

    fn group<T>(
        &mut self,
        column: u32,
        part: impl Fn(&mut Self, bool) -> Parsed<Scoped<T>>,
    ) -> Parsed<Group<T>> {
        if self.is_at_end_of_line() {
            let parts = self.block(column, |parser| part(parser, false))?;
            return Ok(Group { replicator: None, parts });
        }
        self.in_scope(|parser| {
            let replicator = Some(parser.replicator()?.into());
            Ok(Group { replicator, parts: vec![part(parser, true)?] })
        })
    }

    fn processes(&mut self, column: u32) -> Parsed<Group<Action>> {
        self.group(column, |parser, is_alone| match is_alone {
            true => parser.body(column),
            false => parser.process(column),
        })
    }

    fn choices(&mut self, column: u32) -> Parsed<Group<Choice>> {
        self.group(column, |parser, _| {
            parser.scoped(column, |parser| match parser.eat("IF") {
                true => parser.choices(column + STEP).map(Choice::Nested),
                false => {
                    Ok(Choice::Guarded(parser.expression()?, parser.body(column + STEP)?.into()))
                }
            })
        })
    }

    fn case_option(&mut self, column: u32) -> Parsed<Scoped<CaseOption>> {
        self.scoped(column, |parser| {
            let values =
                if parser.eat("ELSE") { Vec::new() } else { parser.list(",", Self::expression)? };
            Ok(CaseOption { values, body: parser.body(column + STEP)? })
        })
    }

    /// An `ALT` whose alternatives are at `column`, if one starts here.
    fn alternation(&mut self, column: u32) -> Parsed<Option<Alternation>> {
        let has_priority = self.ahead(1).is("ALT") && self.eat("PRI");
        if !self.eat("ALT") {
            return Ok(None);
        }
        let group = self.group(column, |parser, _| {
            parser.scoped(column, |parser| match parser.alternation(column + STEP)? {
                Some(nested) => Ok(Alternative::Nested(nested)),
                None => Ok(Alternative::Guarded(parser.guard(column + STEP)?.into())),
            })
        })?;
        Ok(Some(Alternation { has_priority, group }))
    }

    fn guard(&mut self, inner: u32) -> Parsed<Guard> {
        let next =
            |parser: &mut Self| (!parser.eat("SKIP")).then(|| parser.expression()).transpose();
        let (mut condition, mut channel) = (None, next(self)?);
        if channel.is_some() && self.eat("&") {
            (condition, channel) = (channel, next(self)?);
        }
        let input = channel.map(|channel| self.input(channel, inner)).transpose()?;
        let has_block = input.as_ref().is_some_and(|&(_, has_block)| has_block);
        let body = (!has_block).then(|| self.body(inner)).transpose()?;
        Ok(Guard { condition, input: input.map(|(input, _)| input), body })
    }
}
