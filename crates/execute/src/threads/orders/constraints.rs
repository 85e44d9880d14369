//! What the order of the steps must obey, and the run that a model of that stands for.

use super::{NUMBER, Orders, Step, Use};
use crate::algebra::{Algebra, Value};
use crate::sweep::Policy;
use crate::symbolic::{Executor, Failure, History, Recorder};
use quod_base::Stopped;
use quod_code::{Fault, Kind, Operation, Run, Turn};
use quod_smt::Valuation;
use quod_term::Term;

impl<P: Policy> Orders<'_, P> {
    fn is_before(&self, executor: &mut Executor<'_>, one: usize, other: usize) -> Term {
        let (first, second) = (&self.steps[one], &self.steps[other]);
        let is_sure = |early: usize, late: &Step| {
            let own = self.steps[early].thread;
            late.joined.checked_shr(own).is_some_and(|bits| bits & 1 == 1)
                || self.origin(own, late.thread).is_some_and(|start| early <= start.step)
        };
        match () {
            () if first.thread == second.thread => (one < other).into(),
            () if is_sure(one, second) => Term::TRUE,
            () if is_sure(other, first) => Term::FALSE,
            () => {
                let test = if one < other { Operation::LessEqual } else { Operation::Less };
                executor.algebra.test(test, self.clock, first.clock, second.clock)
            }
        }
    }

    /// That two uses are both made, and of the same value. If they can share just some bytes, or differ
    /// in their types, there is no proof.
    fn meet(executor: &mut Executor<'_>, one: &Use, other: &Use) -> Term {
        let same = match one.cell.zip(other.cell) {
            _ if !one.access.conflicts(other.access) => return Term::FALSE,
            None => Term::TRUE,
            Some(((offset, kind, _), (theirs, other_kind, _))) => {
                let [own, others] = [kind, other_kind].map(|kind| {
                    if let Kind::Int { bits, .. } = kind {
                        Kind::unsigned(bits.into())
                    } else {
                        kind
                    }
                });
                let is_odd = |offset: Value| {
                    offset
                        .known()
                        .is_some_and(|known| known % u128::from(executor.code.size_of(kind)) != 0)
                };
                if own != others || offset != theirs && (is_odd(offset) || is_odd(theirs)) {
                    let overlaps = [(offset, theirs, other_kind), (theirs, offset, kind)].map(
                        |(start, other, kind)| {
                            let end = executor.algebra.displaced(
                                other,
                                Value::Known(executor.code.size_of(kind).into()),
                                Value::Known(1),
                            );
                            executor.algebra.test(Operation::Less, Kind::OFFSET, start, end)
                        },
                    );
                    let condition = executor.algebra.terms.and([
                        one.when,
                        other.when,
                        overlaps[0],
                        overlaps[1],
                    ]);
                    executor.failures.push(Failure {
                        condition,
                        history: History::EMPTY,
                        refutes: false,
                    });
                    return Term::FALSE;
                }
                executor.algebra.test(Operation::Equal, Kind::OFFSET, offset, theirs)
            }
        };
        executor.algebra.terms.and([one.when, other.when, same])
    }

    /// What every order of the steps obeys, with the advance of clocks apart: many proofs do without.
    /// Adds races and uses of dead objects to the failures.
    pub fn constrain(&mut self, executor: &mut Executor<'_>) -> Result<[Term; 2], Stopped> {
        for (uses, first) in std::mem::take(&mut self.reads) {
            executor.budget.poll()?;
            let Some((step, (_, kind, value))) =
                uses.first().and_then(|own| Some((own.step, own.cell?)))
            else {
                continue;
            };
            let mut seen: Vec<(Term, Use)> = Vec::new();
            for (read, &write) in uses
                .iter()
                .flat_map(|read| {
                    self.uses[&read.access.object].iter().map(move |write| (read, write))
                })
                .filter(|own| own.1.cell.is_some())
            {
                let parts = [
                    Self::meet(executor, read, &write),
                    self.is_before(executor, write.step, step),
                ];
                seen.extend(
                    Some((executor.algebra.terms.and(parts), write))
                        .filter(|own| own.0 != Term::FALSE),
                );
            }
            // The last of each thread's writes that are seen, and then the latest of those.
            seen.sort_by_key(|own| own.1.step);
            let (mut latest, mut time) = (first, Value::ZERO);
            for writes in seen.chunk_by(|one, other| {
                self.steps[one.1.step].thread == self.steps[other.1.step].thread
            }) {
                let (algebra, mut own, mut own_time) = (&mut executor.algebra, latest, Value::ZERO);
                for &(is_seen, write) in writes {
                    own = algebra.select(is_seen, kind, write.cell.expect("a write").2, own);
                    own_time =
                        algebra.select(is_seen, self.clock, self.steps[write.step].clock, own_time);
                }
                let is_later = algebra.test(Operation::LessEqual, self.clock, time, own_time);
                latest = algebra.select(is_later, kind, own, latest);
                time = algebra.select(is_later, self.clock, own_time, time);
            }
            let bits = if let Kind::Float(_) = kind { Kind::unsigned(kind.bits()) } else { kind };
            let [value, latest] = [value, latest].map(|own| {
                if bits == kind {
                    own
                } else {
                    executor.algebra.compute(Operation::Reinterpret(bits), kind, false, [own; 3])
                }
            });
            let is_read = executor.algebra.test(Operation::Equal, bits, value, latest);
            self.constraints.push(executor.algebra.terms.implies(self.steps[step].guard, is_read));
        }
        for (step, joined) in std::mem::take(&mut self.joins) {
            for thread in 0..self.threads.len() as u32 {
                let ends = self.ends.iter().filter(|&&end| self.steps[end].thread == thread);
                let ends: Vec<Term> = ends
                    .map(|&end| [self.steps[end].guard, self.is_before(executor, end, step)])
                    .collect::<Vec<_>>()
                    .into_iter()
                    .map(|own| executor.algebra.terms.and(own))
                    .collect();
                let started = (thread > 0).then(|| self.threads[thread as usize].step);
                let started = started.map_or([Term::TRUE; 2], |own| {
                    [self.steps[own].guard, self.is_before(executor, own, step)]
                });
                let is_meant = executor.algebra.test(
                    Operation::Equal,
                    NUMBER,
                    joined,
                    Value::Known(thread.into()),
                );
                let (waits, has_ended) = (
                    executor.algebra.terms.and([
                        self.steps[step].guard,
                        is_meant,
                        started[0],
                        started[1],
                    ]),
                    executor.algebra.terms.or(ends),
                );
                self.constraints.push(executor.algebra.terms.implies(waits, has_ended));
            }
        }
        let wanted = executor.question.wanted;
        for uses in self.uses.values() {
            executor.budget.poll()?;
            for (one, other) in
                uses.iter().flat_map(|one| uses.iter().map(move |other| (one, other)))
            {
                let (first, second) = (&self.steps[one.step], &self.steps[other.step]);
                let ends = one.cell.is_none()
                    && wanted.contains(if other.cell.is_none() {
                        Fault::InvalidFree
                    } else {
                        Fault::InvalidAccess
                    });
                let races = wanted.contains(Fault::Race)
                    && !first.is_atomic
                    && (second.is_atomic || one.step < other.step);
                for racer in [ends.then_some(None), races.then_some(Some(one.step))]
                    .into_iter()
                    .flatten()
                    .filter(|_| first.thread != second.thread)
                {
                    let when = match racer {
                        Some(_) => executor.algebra.test(
                            Operation::Equal,
                            self.clock,
                            first.clock,
                            second.clock,
                        ),
                        None => self.is_before(executor, one.step, other.step),
                    };
                    let meet = Self::meet(executor, one, other);
                    if meet != Term::FALSE {
                        let condition = executor.algebra.terms.and([meet, when]);
                        self.culprits.resize(executor.failures.len(), (0, None));
                        executor.failures.push(Failure {
                            condition,
                            history: History::EMPTY,
                            refutes: true,
                        });
                        self.culprits.push((second.thread, racer));
                    }
                }
            }
        }
        Ok([&mut self.constraints, &mut self.advances]
            .map(|all| executor.algebra.terms.and(std::mem::take(all))))
    }

    /// The run in `model` that leads to the executor's failure at `position`.
    pub fn run(&self, executor: &mut Executor<'_>, position: usize, model: &mut Valuation) -> Run {
        let (thread, racer) = self.culprits[position];
        let mut taken = Vec::new();
        for (number, step) in self.steps.iter().enumerate() {
            let clock = executor.algebra.term(step.clock, self.clock);
            if model.holds(executor.algebra.terms, step.guard) {
                let time = Algebra::bits_of(model.value(executor.algebra.terms, clock), self.clock);
                taken.push((time, racer != Some(number), number));
            }
        }
        taken.sort_unstable();
        let is_own = |own: &(u128, bool, usize)| {
            self.steps[own.2].thread == thread || self.steps[own.2].spawns == Some(thread)
        };
        taken.truncate(taken.iter().rposition(is_own).map_or(0, |last| last + 1));
        let (mut recorder, mut numbers) = (Recorder::new(executor.code), vec![0]);
        for history in taken
            .iter()
            .map(|own| self.steps[own.2].history)
            .chain([executor.failures[position].history])
        {
            recorder.add(executor.events(), history, executor.algebra.terms, model);
        }
        numbers.extend(taken.iter().filter_map(|own| self.steps[own.2].spawns));
        let mut run = recorder.run;
        run.schedule.push(Turn { thread, ticks: u64::MAX });
        for turn in &mut run.schedule {
            turn.thread = numbers.iter().position(|&own| own == turn.thread).unwrap_or(0) as u32;
        }
        run
    }
}
