//! The statements that are executed.

use super::{Parsed, Parser};
use crate::syntax::{Argument, Branches, Role, Sentence, Term, Unit, Verb};
use quod_lower::Nesting;

const CLOSERS: [&str; 8] =
    ["end", "else", "case", "contains", "typeis(", "classis(", "classdefault", "rank"];
const TRANSFERS: [&str; 11] = [
    "read",
    "write",
    "print",
    "open",
    "close",
    "inquire",
    "rewind",
    "backspace",
    "endfile",
    "flush",
    "wait",
];
const UNMODELLED: [(&str, &str); 5] = [
    ("assign", "an ASSIGN statement"),
    ("sync", "a coarray"),
    ("lock(", "a coarray"),
    ("unlock(", "a coarray"),
    ("event", "a coarray"),
];

impl Parser<'_> {
    /// The statements before one that ends a construct or a branch, or up to the one with `last` as
    /// its label.
    pub(super) fn block(&mut self, last: Option<u32>) -> Parsed<Vec<Sentence>> {
        self.nested(|this| {
            let mut sentences = Vec::new();
            loop {
                let Some(&line) = this.lines.get(this.line) else {
                    return this.fail("the file ends here, and an `END` is missing");
                };
                let sentence =
                    |name, verb| Sentence { label: line.label, name, span: line.span, verb };
                let has_keyword = this.has_keyword();
                if has_keyword && CLOSERS.iter().any(|own| this.sees(own)) && !this.sees("endfile")
                {
                    sentences.extend(line.label.map(|_| sentence(None, Verb::Continue)));
                    match last {
                        Some(last) if line.label != Some(last) => {
                            return this.fail(format!("the loop has not reached its label {last}"));
                        }
                        Some(_) => this.close("do")?,
                        None => {}
                    }
                    return Ok(sentences);
                } else if !(has_keyword && this.specification()?) {
                    sentences.push(sentence(this.construct_name(), this.statement()?));
                }
                if last.is_some() && this.lines[this.line - 1].label == last {
                    return Ok(sentences);
                }
            }
        })
    }

    fn close(&mut self, construct: &str) -> Parsed<()> {
        if !self.eat(&format!("end{construct}")) {
            return self.fail(format!("expected `END {}`", construct.to_uppercase()));
        }
        self.word();
        self.finish()
    }

    /// Ends the first statement of a construct, and reads the rest of that.
    fn body(&mut self, construct: &str) -> Parsed<Vec<Sentence>> {
        self.finish()?;
        let body = self.block(None)?;
        self.close(construct).map(|()| body)
    }

    /// The statement that follows a condition on its line.
    fn tail(&mut self) -> Parsed<Vec<Sentence>> {
        let span = crate::script::Span { start: self.at as u32, end: self.end as u32 };
        Ok(vec![Sentence { label: None, name: None, span, verb: self.nested(Self::statement)? }])
    }

    /// The branches after `first`, each of which starts with what `start` takes.
    fn branches<T>(
        &mut self,
        construct: &str,
        first: Option<T>,
        start: impl Fn(&mut Self) -> Parsed<Option<Option<T>>>,
    ) -> Parsed<Branches<T>> {
        self.nested(|this| {
            this.finish()?;
            let leading = this.block(None)?;
            let mut branches = Vec::from_iter(first.map(|first| (Some(first), leading)));
            while let Some(selector) = start(this)? {
                this.word();
                this.finish()?;
                this.deepen()?;
                branches.push((selector, this.block(None)?));
            }
            this.close(construct).map(|()| branches)
        })
    }

    fn statement(&mut self) -> Parsed<Verb> {
        let verb = if self.is_assignment() {
            let target = self.primary()?;
            match self.eat("=>") {
                true => Verb::Point(target, self.expression()?),
                false => Verb::Assign(target, self.expect("=").and_then(|()| self.expression())?),
            }
        } else if let Some(construct) = self.construct()? {
            return Ok(construct);
        } else {
            self.action()?
        };
        self.finish().map(|()| verb)
    }

    fn construct(&mut self) -> Parsed<Option<Verb>> {
        Ok(Some(if self.eat_before_list("if") {
            self.conditional()?
        } else if self.eat("do") {
            self.repetition()?
        } else if self.eat_before_list("selectcase") {
            let (selector, start) = (self.condition()?, |this: &mut Self| {
                Ok(match this.eat_before_list("case") {
                    true => Some(Some(this.arguments()?)),
                    false => this.eat("casedefault").then_some(None),
                })
            });
            Verb::Select(selector, self.branches("select", None, start)?)
        } else if self.eat("selecttype(") || self.eat("selectrank(") {
            self.skip_statement();
            self.branches::<()>("select", None, |this| {
                let goes_on = !this.sees("end");
                Ok(goes_on.then(|| this.skip_statement()).map(|()| None))
            })?;
            Verb::Unmodelled("SELECT TYPE or SELECT RANK")
        } else if self.eat_before_list("where") {
            let mask = Some(self.condition()?);
            Verb::Where(match self.is_done() {
                true => self.branches("where", mask, |this| match this.eat("elsewhere") {
                    true => this.sees("(").then(|| this.condition()).transpose().map(Some),
                    false => Ok(None),
                })?,
                false => vec![(mask, self.tail()?)],
            })
        } else if self.eat("forall") {
            let ranges = self.ranges()?;
            Verb::Forall(ranges, if self.is_done() { self.body("forall")? } else { self.tail()? })
        } else if self.eat("associate") {
            Verb::Associate(self.arguments()?, self.body("associate")?)
        } else if self.rest() == b"block" {
            self.skip_statement();
            self.finish()?;
            let unit = Unit { role: Role::Construct, ..Unit::default() };
            Verb::Block(self.within(unit, |this| this.close("block"))?.into())
        } else {
            return Ok(None);
        }))
    }

    fn conditional(&mut self) -> Parsed<Verb> {
        let condition = self.condition()?;
        if self.sees_digit() {
            let labels = self.list(Self::label)?;
            if labels.len() != 3 {
                return self.fail("an arithmetic IF has three labels");
            }
            return self.finish().map(|()| Verb::BySign(condition, labels));
        } else if self.rest() != b"then" {
            return Ok(Verb::If(vec![(Some(condition), self.tail()?)]));
        }
        self.skip_statement();
        let start = |this: &mut Self| match this.eat_before_list("elseif") {
            true => {
                let condition = this.condition()?;
                this.expect("then").map(|()| Some(Some(condition)))
            }
            false => Ok(this.eat("else").then_some(None)),
        };
        self.branches("if", Some(condition), start).map(Verb::If)
    }

    fn ranges(&mut self) -> Parsed<Vec<Argument>> {
        self.enclosed(|this| this.leading_type().and_then(|_| this.argument()))
    }

    fn repetition(&mut self) -> Parsed<Verb> {
        let last = self.sees_digit().then(|| self.label()).transpose()?;
        let body = |this: &mut Self| match last {
            Some(_) => this.finish().and_then(|()| this.block(last)),
            None => this.body("do"),
        };
        self.eat(",");
        Ok(if self.is_done() {
            Verb::While(None, body(self)?)
        } else if self.eat_before_list("while") {
            Verb::While(Some(self.condition()?), body(self)?)
        } else if self.eat_before_list("concurrent") {
            let ranges = self.ranges()?;
            while ["shared(", "reduce(", "default("].iter().any(|own| self.sees(own)) {
                self.word();
                self.skip();
            }
            if self.eat("local") {
                self.skip_statement();
                return body(self).map(|_| Verb::Unmodelled("DO CONCURRENT with LOCAL"));
            }
            Verb::Concurrent(ranges, body(self)?)
        } else {
            Verb::Do(self.control()?, body(self)?)
        })
    }

    fn action(&mut self) -> Parsed<Verb> {
        Ok(if self.eat("call") {
            let callee = self.primary()?;
            if let Term::Name(name) = &callee.term {
                self.unit.applied.insert(name.clone());
            }
            Verb::Call(callee)
        } else if self.eat("continue") {
            Verb::Continue
        } else if self.eat_before_list("goto") {
            let labels = self.enclosed(Self::label)?;
            self.eat(",");
            Verb::Computed(labels, self.expression()?)
        } else if self.eat("goto") {
            match self.sees_digit() {
                true => Verb::Goto(self.label()?),
                false => self.whole(Verb::Unmodelled("an assigned GO TO")),
            }
        } else if self.eat("exit") {
            Verb::Exit(self.word().map(String::from))
        } else if self.eat("cycle") {
            Verb::Cycle(self.word().map(String::from))
        } else if self.eat("return") {
            let is_plain = self.is_done();
            self.whole(if is_plain {
                Verb::Return
            } else {
                Verb::Unmodelled("an alternate return")
            })
        } else if self.eat("stop") {
            let code =
                (!self.is_done() && !self.sees(",")).then(|| self.expression()).transpose()?;
            self.whole(Verb::Stop(code))
        } else if self.eat("errorstop") {
            self.whole(Verb::ErrorStop)
        } else if self.eat("pause") {
            self.whole(Verb::Continue)
        } else if self.eat("entry") {
            // The results of a function's entries share their storage.
            self.whole(match self.unit.role {
                Role::Function => Verb::Unmodelled("an ENTRY in a function"),
                _ => Verb::Continue,
            })
        } else if self.eat("allocate(") {
            let verb = Verb::Allocate(self.leading_type()?, self.list(Self::argument)?);
            self.expect(")").map(|()| verb)?
        } else if self.eat("deallocate") {
            Verb::Deallocate(self.arguments()?)
        } else if self.eat("nullify") {
            Verb::Nullify(self.arguments()?)
        } else if let Some(keyword) = TRANSFERS.into_iter().find(|own| self.eat(own)) {
            self.transfer(keyword)?
        } else if let Some((_, what)) = UNMODELLED.into_iter().find(|own| self.eat(own.0)) {
            self.whole(Verb::Unmodelled(what))
        } else {
            return self.fail("this is no statement of Fortran");
        })
    }

    /// `verb`, whatever else the statement says.
    fn whole(&mut self, verb: Verb) -> Verb {
        self.skip_statement();
        verb
    }

    fn transfer(&mut self, keyword: &'static str) -> Parsed<Verb> {
        let specifiers = if keyword != "print" && self.sees("(") {
            self.arguments()?
        } else {
            let name = if matches!(keyword, "print" | "read") { "fmt" } else { "unit" };
            vec![Argument { keyword: Some(name.into()), value: self.subscript()? }]
        };
        self.eat(",");
        let items = if self.is_done() { Vec::new() } else { self.list(Self::expression)? };
        Ok(Verb::Transfer(keyword, specifiers, items))
    }
}
