//! Statements.

use super::{Flow, Halt, Incident, Machine, Ran, error, unsupported};
use crate::syntax::{Action, Form, Id, Statement};
use crate::types::{Type, Value};
use quod_base::deeper;
use quod_term::Term;

/// The most statements and array elements that one cycle may run through.
const MAX_WORK: usize = 1 << 20;

impl Machine<'_> {
    /// Runs one of two things, by `condition`.
    pub(super) fn branch(
        &mut self,
        condition: Term,
        then: impl FnOnce(&mut Self) -> Ran<()>,
        otherwise: impl FnOnce(&mut Self) -> Ran<()>,
    ) -> Ran<()> {
        match condition {
            Term::TRUE => return then(self),
            Term::FALSE => return otherwise(self),
            _ => {}
        }
        let (before, opposite) = (self.flow.clone(), self.terms.not(condition));
        let entries = [condition, opposite].map(|side| self.terms.and([before.condition, side]));
        self.flow.condition = entries[0];
        self.surviving(then)?;
        let taken = std::mem::replace(&mut self.flow, Flow { condition: entries[1], ..before });
        self.surviving(otherwise)?;
        let is_whole = [taken.condition, self.flow.condition] == entries;
        self.merge(taken, condition);
        if is_whole {
            self.flow.condition = before.condition;
        }
        Ok(())
    }

    /// Runs `work`. If that meets what quod cannot follow, only the present flow ends.
    fn surviving(&mut self, work: impl FnOnce(&mut Self) -> Ran<()>) -> Ran<()> {
        match deeper(|| work(self)) {
            Err(Halt::Unsupported(what)) => self.stop(Incident::Unsupported(what), Term::TRUE),
            Err(Halt::Error(None, message)) => return Err(Halt::Error(Some(self.place), message)),
            other => return other,
        }
        Ok(())
    }

    /// Adds the runs of `other`, which `selects` tells from the present ones.
    fn merge(&mut self, other: Flow, selects: Term) {
        if self.flow.condition == Term::FALSE {
            self.flow = other;
        } else if other.condition != Term::FALSE {
            self.work += other.cells.len() / 256;
            for (own, theirs) in
                self.flow.cells.iter_mut().zip(other.cells).filter(|(own, theirs)| **own != *theirs)
            {
                *own = self.terms.ite(selects, theirs, *own);
            }
            self.flow.condition = self.terms.or([self.flow.condition, other.condition]);
        }
    }

    pub(super) fn join(&mut self, flows: Vec<Flow>) {
        for flow in flows.into_iter().rev() {
            let selects = flow.condition;
            self.merge(flow, selects);
        }
    }

    /// Takes away the runs for which `condition` holds.
    fn leave(&mut self, condition: Term) -> Option<Flow> {
        let (leaves, stays) =
            (self.terms.and([self.flow.condition, condition]), self.terms.not(condition));
        self.flow.condition = self.terms.and([self.flow.condition, stays]);
        (leaves != Term::FALSE).then(|| Flow { condition: leaves, cells: self.flow.cells.clone() })
    }

    pub(super) fn statements(&mut self, statements: &[Statement]) -> Ran<()> {
        for statement in statements {
            if self.flow.condition != Term::FALSE {
                self.place = statement.place;
                self.passed.extend((!self.is_quiet).then_some((self.place, self.flow.condition)));
                self.surviving(|this| this.statement(&statement.action))?;
            }
        }
        Ok(())
    }

    fn spend(&mut self) -> Ran<()> {
        self.work += 1;
        if self.work > MAX_WORK {
            unsupported(format!("a cycle of more than {MAX_WORK} steps"))
        } else {
            Ok(())
        }
    }

    fn statement(&mut self, action: &Action) -> Ran<()> {
        self.spend()?;
        match action {
            Action::Assign(target, value) => {
                let (value, location) = (self.value(*value)?, self.location(*target)?);
                self.store(&location, value)?;
            }
            Action::Evaluate(call) => {
                let operands = &self.unit.expressions[*call].operands;
                self.within(*call, |this| this.call(operands[0], &operands[1..]))?;
            }
            Action::If(branches, otherwise) => {
                self.first_of(branches, otherwise, &|this, &condition| {
                    this.place = this.unit.expressions[condition].place;
                    this.condition(condition)
                })?
            }
            Action::Case(selector, branches, otherwise) => {
                let value = self.value(*selector)?;
                self.first_of(branches, otherwise, &|this, labels| {
                    let fits = labels
                        .iter()
                        .map(|&label| this.fits(&value, label))
                        .collect::<Ran<Vec<_>>>()?;
                    Ok(this.terms.or(fits))
                })?;
            }
            Action::While(condition, body) => {
                self.repeat(&|this| this.condition(*condition), body, &|_| Ok(Term::FALSE))?
            }
            Action::Repeat(body, condition) => {
                self.repeat(&|_| Ok(Term::TRUE), body, &|this| this.condition(*condition))?
            }
            Action::For(variable, bounds, step, body) => {
                self.count(*variable, *bounds, *step, body)?
            }
            Action::Exit | Action::Continue => {
                let flow = self.leave(Term::TRUE);
                let Some(open) = self.frame.loops.last_mut() else {
                    return error("this is outside every loop");
                };
                open[usize::from(matches!(action, Action::Continue))].extend(flow);
            }
            Action::Return => {
                let flow = self.leave(Term::TRUE);
                self.frame.returns.extend(flow);
            }
            Action::Assert(number) => {
                let (was_quiet, cells) =
                    (std::mem::replace(&mut self.is_quiet, true), self.flow.cells.clone());
                let holds = self.condition(self.unit.assertions[*number].0);
                (self.is_quiet, self.flow.cells) = (was_quiet, cells);
                let fails = self.terms.not(holds?);
                self.record(Incident::Assertion(*number), fails);
            }
            Action::Unsupported(what) => return unsupported(*what),
        }
        Ok(())
    }

    fn fits(&mut self, value: &Value, label: Id) -> Ran<Term> {
        let written = &self.unit.expressions[label];
        self.within(label, |this| match written.operands[..] {
            [low, high] if written.form == Form::Binary && &*written.text == ".." => {
                let (low, high) = (this.value(low)?, this.value(high)?);
                this.between(value, low, high)
            }
            _ => this.value(label).and_then(|label| this.compare("=", value.clone(), label)),
        })
    }

    fn first_of<T>(
        &mut self,
        branches: &[(T, Vec<Statement>)],
        otherwise: &[Statement],
        test: &dyn Fn(&mut Self, &T) -> Ran<Term>,
    ) -> Ran<()> {
        let Some(((guard, body), rest)) = branches.split_first() else {
            return self.statements(otherwise);
        };
        let condition = test(self, guard)?;
        deeper(|| {
            self.branch(
                condition,
                |this| this.statements(body),
                |this| this.first_of(rest, otherwise, test),
            )
        })
    }

    /// The last value and the step are evaluated once.
    fn count(
        &mut self,
        variable: Id,
        [first, last]: [Id; 2],
        step: Option<Id>,
        body: &[Statement],
    ) -> Ran<()> {
        let (counter, first, last) =
            (self.location(variable)?, self.value(first)?, self.value(last)?);
        let step = step.map_or(Ok(Value::Integer(1)), |step| self.value(step))?;
        self.store(&counter, first)?;
        if !matches!(counter.of, Type::Integer(_)) {
            return error("a loop counts with an integer");
        }
        let falls = self.compare("<", step.clone(), Value::Integer(0))?;
        let goes_on = |this: &mut Self| {
            let value = this.load(&counter)?;
            let [down, up] = [
                this.compare(">=", value.clone(), last.clone())?,
                this.compare("<=", value, last.clone())?,
            ];
            Ok(this.terms.ite(falls, down, up))
        };
        self.repeat(&goes_on, body, &|this| {
            let next =
                this.load(&counter).and_then(|value| this.binary("+", value, step.clone()))?;
            this.store(&counter, next).map(|()| Term::FALSE)
        })
    }

    /// Runs `body` while `starts` holds before it and `ends` does not hold after it. A loop that gets
    /// back to earlier cells never ends (Brent's test), unless it has made a choice since.
    fn repeat(
        &mut self,
        starts: &dyn Fn(&mut Self) -> Ran<Term>,
        body: &[Statement],
        ends: &dyn Fn(&mut Self) -> Ran<Term>,
    ) -> Ran<()> {
        let (place, before, mut open_rounds) =
            (self.place, (self.flow.condition, self.incidents.len(), self.frame.returns.len()), 0);
        let mut earlier = (self.flow.cells.clone(), self.inputs.len());
        self.frame.loops.push(Default::default());
        let ran = self.surviving(|this| {
            for round in 1usize.. {
                this.spend()?;
                let goes_on = starts(this)?;
                let stops = this.terms.not(goes_on);
                let mut left = Vec::from_iter(this.leave(stops));
                if open_rounds >= this.rounds {
                    this.stop(Incident::LongLoop, Term::TRUE);
                }
                let entered = this.flow.condition;
                this.statements(body)?;
                let continued =
                    std::mem::take(&mut this.frame.loops.last_mut().expect("this loop")[1]);
                this.join(continued);
                this.place = place;
                this.frame.loops.last_mut().expect("this loop")[0].append(&mut left);
                if this.flow.condition == Term::FALSE {
                    break;
                }
                let is_over = ends(this)?;
                let over = this.leave(is_over);
                this.frame.loops.last_mut().expect("this loop")[0].extend(over);
                let is_counted =
                    this.terms.value(goes_on).is_some() && this.terms.value(is_over).is_some();
                let is_back = if earlier.1 == this.inputs.len() {
                    this.terms.all_equal(&earlier.0, &this.flow.cells)
                } else {
                    Term::FALSE
                };
                this.work += earlier.0.len() / 64;
                // Constants that differ from round to round will end the loop, or show that it is endless.
                open_rounds +=
                    usize::from(!is_counted || is_back != Term::FALSE && entered != Term::FALSE);
                this.stop(Incident::Endless, is_back);
                if round.is_power_of_two() {
                    earlier = (this.flow.cells.clone(), this.inputs.len());
                }
            }
            Ok(())
        });
        let [left, _] = self.frame.loops.pop().expect("this loop");
        self.join(left);
        // Unless a run has been stopped or has returned, all that came in go on.
        let is_stop = |(incident, ..): &(Incident, _, _)| {
            !matches!(
                incident,
                Incident::Assertion(_) | Incident::Overflow | Incident::DivisionByZero
            )
        };
        if self.frame.returns.len() == before.2 && !self.incidents[before.1..].iter().any(is_stop) {
            self.flow.condition = before.0;
        }
        ran
    }
}
