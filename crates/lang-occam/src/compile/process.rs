//! Sequences, conditionals, loops and parallels.

use super::{Binding, Compiled, Compiler, MAX_PROCESSES, Object};
use crate::code::{self, Address, Datum, FEW, Fault, Formula, Node, Op};
use crate::scalar::{Operator, Scalar};
use crate::syntax::{Action, CaseOption, Choice, Expression, Group, Process, Replicator, Scoped};
use crate::types::Type;
use quod_base::Set;

/// What is known of an `IF` from the choices so far.
#[derive(Default)]
struct Choices {
    exits: Vec<Address>,
    /// The conditions that have been false, outside replicators.
    failed: Vec<Formula>,
    /// Whether one was the constant `TRUE`.
    is_settled: bool,
}

/// The pair that an integer comparison orders, and for which of `<`, `=` and `>` it holds.
fn comparison(formula: &Formula) -> ([&Formula; 2], [bool; 3]) {
    match formula {
        Formula::Node(node)
            if let Node::Dyadic(operator, scalar, [left, right]) = &**node
                && operator.is_comparison()
                && *operator != Operator::After
                && !scalar.is_real() =>
        {
            ([left, right], [0, 1, 2].map(|left| operator.apply(*scalar, left, 1) == Ok(1)))
        }
        _ => ([formula, &Formula::ZERO], [true, false, true]),
    }
}

impl Choices {
    /// Whether `condition` must be true after the failed ones, whatever the data. Without this,
    /// `x < y` and then `x >= y` could both seem false for unknown values.
    fn leave_only(&self, condition: &Formula) -> bool {
        let ([left, right], mut covered) = comparison(condition);
        for (pair, mut holds) in self.failed.iter().rev().take(8).map(comparison) {
            if pair == [right, left] {
                holds.reverse();
            } else if pair != [left, right] {
                continue;
            }
            covered = std::array::from_fn(|case| covered[case] || holds[case]);
        }
        covered == [true; 3]
    }
}

impl<'a> Compiler<'a> {
    pub(super) fn process(&mut self, process: &'a Process) -> Compiled {
        self.scoped(process, Self::action)
    }

    pub(super) fn impure(&self, what: &str) -> Compiled {
        match self.pure_from {
            Some(_) => Err(self.at.refuse(format!("a function may not {what}"))),
            None => Ok(()),
        }
    }

    fn action(&mut self, action: &'a Action) -> Compiled {
        match action {
            Action::Skip => Ok(()),
            Action::Stop => {
                self.check(Formula::ZERO, Fault::Stop);
                Ok(())
            }
            Action::Assign(targets, values) => self.assign(targets, values),
            Action::Input(input) => self.input(input),
            Action::Output(channel, items) => self.output(channel, items),
            Action::Call(name, actuals) => self.call(name, actuals),
            Action::Sequence(group) => self.each(group, |compiler, part| compiler.process(part)),
            Action::Parallel(group) => self.parallel(group),
            Action::If(group) => {
                let (at, mut choices) = (self.at, Choices::default());
                self.choices(group, &mut choices, false)?;
                self.at = at;
                self.close(choices.exits, Fault::NoChoice);
                Ok(())
            }
            Action::Case(selector, options) => self.case(selector, options),
            Action::While(condition, body) => {
                let (start, at) = (self.here(), self.at);
                let condition = self.condition(condition)?;
                self.code.loops_by_design |= condition.constant() == Some(1) && !self.is_trial;
                let exit = self.emit(Op::Branch(condition, 0));
                self.process(body)?;
                self.at = at;
                self.emit(Op::Jump(start));
                self.land(exit);
                Ok(())
            }
            Action::Alt(alternation) => self.alt(alternation),
        }
    }

    /// Ends a construct that fails unless one of its parts jumps to its end.
    pub(super) fn close(&mut self, exits: Vec<Address>, fault: Fault) {
        self.check(Formula::ZERO, fault);
        exits.into_iter().for_each(|exit| self.land(exit));
    }

    /// The base, the count and the step.
    fn bounds(&mut self, replicator: &'a Replicator) -> Compiled<[Formula; 3]> {
        let step =
            replicator.step.as_ref().map(|step| self.scalar(step, &Type::INT)).transpose()?;
        let [base, count] =
            [&replicator.base, &replicator.count].map(|own| self.scalar(own, &Type::INT));
        Ok([base?, count?, step.unwrap_or(Formula::Constant(1))])
    }

    /// Compiles the parts of `group` one after the other, in a loop if it has a replicator.
    pub(super) fn each<T>(
        &mut self,
        group: &'a Group<T>,
        mut part: impl FnMut(&mut Self, &'a Scoped<T>) -> Compiled,
    ) -> Compiled {
        let Some(replicator) = &group.replicator else {
            return group.parts.iter().try_for_each(|own| part(self, own));
        };
        let (at, [base, count, step]) = (self.at, self.bounds(replicator)?);
        let values = self.indices(&base, &count, &step);
        let step = self.fix(None, &Type::INT, step)?;
        let int = |operator, left, right| Formula::dyadic(operator, Scalar::Int32, left, right);
        self.check(int(Operator::GreaterEqual, count.clone(), Formula::ZERO), Fault::NegativeCount);
        let left = self.copy(None, &Type::INT, Datum::Scalar(Scalar::Int32, count))?;
        let index =
            self.copy(Some(replicator.index), &Type::INT, Datum::Scalar(Scalar::Int32, base))?;
        let variable = self.code.variables.last_mut().expect("it was just made");
        (variable.is_fixed, variable.values) = (true, values.map(Into::into));
        let [now_left, now] = [&left, &index].map(|location| self.load(Scalar::Int32, location));
        self.bind(replicator.index, Binding::Object(Object::value(Type::INT, now.clone())));
        let start =
            self.emit(Op::Branch(int(Operator::Greater, now_left.clone(), Formula::ZERO), 0));
        part(self, &group.parts[0])?;
        self.at = at;
        let next = [
            (left, int(Operator::Minus, now_left, Formula::Constant(1))),
            (index, int(Operator::Plus, now, step)),
        ];
        self.emit(Op::Assign(
            next.map(|(place, value)| (place, Datum::Scalar(Scalar::Int32, value))).into(),
        ));
        self.emit(Op::Jump(start));
        self.land(start);
        Ok(())
    }

    /// The values that a replicator's index can have, if they are few.
    fn indices(&self, base: &Formula, count: &Formula, step: &Formula) -> Option<Vec<i64>> {
        let (bases, count, step) =
            (self.code.values(base)?, *self.code.values(count)?.last()?, step.constant()?);
        let turns = |base: i64| (0..count).map(move |turn| Scalar::Int32.wrap(base + turn * step));
        (bases.len() as i64 * count <= FEW as i64)
            .then(|| bases.into_iter().flat_map(turns).collect())
    }

    /// Applies `turn` for each value of the index, of which there must be a constant number.
    pub(super) fn unroll(
        &mut self,
        replicator: &'a Replicator,
        most: usize,
        mut turn: impl FnMut(&mut Self, i64) -> Compiled,
    ) -> Compiled {
        let ([base, count, step], at) = (self.bounds(replicator)?, replicator.count.at);
        let count = match count.constant() {
            Some(count) if (0..=most as i64).contains(&count) => count,
            Some(_) => return Err(at.refuse(format!("this count must be from 0 to {most}"))),
            None if self.is_trial => 1,
            None => return Err(at.refuse("this count must be constant")),
        };
        let (base, step) = (self.fix(None, &Type::INT, base)?, self.fix(None, &Type::INT, step)?);
        for position in 0..count {
            let distance = Formula::dyadic(
                Operator::Times,
                Scalar::Int32,
                step.clone(),
                Formula::Constant(position),
            );
            let index = Formula::dyadic(Operator::Plus, Scalar::Int32, base.clone(), distance);
            let shown = index.constant().unwrap_or(position);
            self.bind(replicator.index, Binding::Object(Object::value(Type::INT, index)));
            turn(self, shown)?;
        }
        Ok(())
    }

    fn choices(
        &mut self,
        group: &'a Group<Choice>,
        choices: &mut Choices,
        is_replicated: bool,
    ) -> Compiled {
        let is_replicated = is_replicated || group.replicator.is_some();
        self.each(group, |compiler, choice| {
            compiler.scoped(choice, |compiler, choice| match choice {
                Choice::Nested(group) => compiler.choices(group, choices, is_replicated),
                Choice::Guarded(condition, body) => {
                    let start = compiler.here();
                    let mut condition = compiler.condition(condition)?;
                    if choices.is_settled || condition.constant() == Some(0) {
                        return compiler.trial(|compiler| compiler.process(body));
                    }
                    if choices.leave_only(&condition) {
                        condition = Formula::Constant(1);
                    }
                    if !is_replicated && start == compiler.here() {
                        choices.is_settled = condition.constant() == Some(1);
                        choices.failed.push(condition.clone());
                    }
                    compiler
                        .guarded(condition, &mut choices.exits, |compiler| compiler.process(body))
                }
            })
        })
    }

    /// Code that runs `body` and leaves the construct if `condition` is true.
    pub(super) fn guarded(
        &mut self,
        condition: Formula,
        exits: &mut Vec<Address>,
        body: impl FnOnce(&mut Self) -> Compiled,
    ) -> Compiled {
        let test = self.emit(Op::Branch(condition, 0));
        body(self)?;
        exits.push(self.emit(Op::Jump(0)));
        self.land(test);
        Ok(())
    }

    fn case(&mut self, selector: &'a Expression, options: &'a [Scoped<CaseOption>]) -> Compiled {
        let (at, object) = (self.at, self.expression(selector, None)?);
        let (scalar, value) = self.formula(&object, selector.at)?;
        if scalar.is_real() {
            return Err(selector.at.refuse("`CASE` does not take a real number"));
        }
        let (value, mut exits, mut seen) =
            (self.fix(None, &object.of, value)?, Vec::new(), Set::default());
        let (others, listed): (Vec<_>, Vec<_>) =
            options.iter().partition(|option| option.item.values.is_empty());
        if let [_, second, ..] = others[..] {
            return Err(second.at.refuse("a `CASE` has at most one `ELSE`"));
        }
        for option in listed.into_iter().chain(others) {
            self.scoped(option, |compiler, option| {
                let mut tests = Vec::new();
                for expression in &option.values {
                    let own = compiler.scalar(expression, &object.of)?;
                    if !own.constant().map_or(compiler.is_trial, |own| seen.insert(own)) {
                        return Err(expression
                            .at
                            .refuse("the options of a `CASE` must be different constants"));
                    }
                    tests.push(Formula::dyadic(Operator::Equal, scalar, value.clone(), own));
                }
                let condition = Formula::junction(tests.is_empty(), tests);
                compiler.guarded(condition, &mut exits, |compiler| compiler.process(&option.body))
            })?;
        }
        self.at = at;
        self.close(exits, Fault::NoOption);
        Ok(())
    }

    fn parallel(&mut self, group: &'a Group<Action>) -> Compiled {
        self.impure("run processes in parallel")?;
        let (at, mut children, mut start) = (self.at, Vec::new(), None);
        let mut branch = |compiler: &mut Self, part: &'a Process| {
            start.get_or_insert_with(|| compiler.emit(Op::Nothing));
            children.push(compiler.code.processes.len() as u32);
            compiler.branch(part)
        };
        match &group.replicator {
            None => group.parts.iter().try_for_each(|part| branch(self, part))?,
            Some(replicator) => self.unroll(replicator, MAX_PROCESSES, |compiler, index| {
                compiler.indices.push(index);
                branch(compiler, &group.parts[0])?;
                compiler.indices.pop();
                Ok(())
            })?,
        }
        if let Some(start) = start {
            self.code.instructions[start as usize] =
                code::Instruction { op: Op::Par(children, self.here()), at };
        }
        Ok(())
    }

    fn branch(&mut self, part: &'a Process) -> Compiled {
        let (parent, own, start) = (self.process, self.code.processes.len(), self.here());
        if own >= MAX_PROCESSES {
            return Err(part.at.refuse(format!("the program has over {MAX_PROCESSES} processes")));
        }
        self.blame(part.at);
        let indices: String = self.indices.iter().map(|index| format!("[{index}]")).collect();
        let name = match &part.item {
            Action::Call(name, _) => format!("{}{indices}", name.text),
            _ => format!("branch{indices} at {}", self.files.place(self.at)),
        };
        self.code.processes.push(code::Process {
            name,
            parent: Some(parent),
            memory: self.top,
            ..Default::default()
        });
        self.process = own as u32;
        self.process(part)?;
        self.blame(part.at);
        self.emit(Op::End);
        self.code.processes[own].code = start..self.here();
        self.process = parent;
        Ok(())
    }
}
