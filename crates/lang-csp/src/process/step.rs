//! The transitions of terms.

use super::{Engine, Process, Relabelling, Term, Transitions};
use crate::evaluate::{Evaluated, Evaluator, Halt, Value};
use quod_base::{Set, deeper};
use std::ops::Range;

const TAU: Value = Value::TAU;
const TICK: Value = Value::TICK;

/// Where the transitions with `event` are, among sorted ones.
#[inline]
pub(super) fn run_of<T>(transitions: &[(Value, T)], event: Value) -> Range<usize> {
    let start = transitions.partition_point(|&(own, _)| own < event);
    start..start + transitions[start..].iter().take_while(|&&(own, _)| own == event).count()
}

impl Evaluator {
    /// Whether `event` is in `set`. Tau and tick are in none.
    fn has(&mut self, set: Value, event: Value) -> Evaluated<bool> {
        Ok(event > TICK && self.contains(set, event)?)
    }

    /// The position of `event` among the `levels` of a priority order. Tau and tick are most urgent.
    pub fn level(&mut self, levels: Value, event: Value) -> Evaluated<Option<usize>> {
        for (level, &set) in self.sequence(levels)?.iter().enumerate() {
            if event <= TICK || self.contains(set, event)? {
                return Ok(Some(level));
            }
        }
        Ok(None)
    }
}

impl Engine {
    pub fn transitions(&mut self, process: Process) -> Evaluated<Transitions> {
        let index = process.0 as usize;
        if let Some(Some(known)) = self.transitions.get(index) {
            return Ok(known.clone());
        }
        self.evaluator.poll()?;
        let mut transitions = deeper(|| self.derive(process))?;
        transitions.sort_unstable();
        transitions.dedup();
        self.work += 1 + transitions.len();
        self.transitions.resize(self.terms.len(), None);
        Ok(self.transitions[index].insert(transitions.into()).clone())
    }

    /// The events that `event` becomes. A hidden one becomes tau.
    pub(super) fn images(
        &mut self,
        relabelling: Relabelling,
        event: Value,
    ) -> Evaluated<Vec<Value>> {
        Ok(match relabelling {
            _ if event <= TICK => vec![event],
            Relabelling::Hide(set) => {
                vec![if self.evaluator.contains(set, event)? { TAU } else { event }]
            }
            Relabelling::Only(set) => {
                Vec::from_iter(self.evaluator.contains(set, event)?.then_some(event))
            }
            Relabelling::Rename(renaming) => {
                self.renamings[renaming].get(&event).cloned().unwrap_or_else(|| vec![event])
            }
        })
    }

    /// `process` after as many internal steps as it can take, always the first that it has.
    pub(super) fn chase(&mut self, mut process: Process) -> Evaluated<Process> {
        let mut seen = Set::default();
        while let Some(&(TAU, next)) = self.transitions(process)?.first() {
            self.evaluator.poll()?;
            if !seen.insert(process) {
                return Ok(Process::DIVERGE);
            }
            process = next;
        }
        Ok(if process == Process::ENDED { process } else { self.make(Term::Chase(process)) })
    }

    /// The transitions of `inner`, each with the process that `wrap` makes of its target, unless it
    /// terminates.
    fn wrapped(
        &mut self,
        inner: Process,
        mut wrap: impl FnMut(&mut Self, Value, Process) -> Evaluated<Option<Process>>,
    ) -> Evaluated<Vec<(Value, Process)>> {
        let mut all = Vec::new();
        for &(event, next) in self.transitions(inner)?.iter() {
            let next = if event == TICK { Some(next) } else { wrap(self, event, next)? };
            all.extend(next.map(|next| (event, next)));
        }
        Ok(all)
    }

    /// The transitions of two processes that take the events of `shared` together. `join` makes the
    /// target of a step that leaves both running, and `resolves` tells which side can end that.
    fn together(
        &mut self,
        shared: Value,
        sides: [Process; 2],
        resolves: [bool; 2],
        join: impl Fn(Process, Process) -> Term,
    ) -> Evaluated<Vec<(Value, Process)>> {
        let (left, right, mut all) =
            (self.transitions(sides[0])?, self.transitions(sides[1])?, Vec::new());
        for (side, transitions) in [&left, &right].into_iter().enumerate() {
            for &(event, next) in transitions.iter() {
                if !self.evaluator.has(shared, event)? {
                    let mut after = sides;
                    after[side] = next;
                    all.push(match event {
                        TICK if resolves == [false; 2] => {
                            (TAU, self.make(join(after[0], after[1])))
                        }
                        _ if event == TICK || event != TAU && resolves[side] => (event, next),
                        _ => (event, self.make(join(after[0], after[1]))),
                    });
                } else if side == 0 {
                    all.extend(
                        right[run_of(&right, event)]
                            .iter()
                            .map(|&(_, other)| (event, self.make(join(next, other)))),
                    );
                }
            }
        }
        Ok(all)
    }

    fn derive(&mut self, process: Process) -> Evaluated<Vec<(Value, Process)>> {
        Ok(match self.term(process).clone() {
            Term::Stop | Term::Ended => Vec::new(),
            Term::Skip | Term::Parallel(_, Process::ENDED, Process::ENDED) => {
                vec![(TICK, Process::ENDED)]
            }
            Term::Diverge => vec![(TAU, process)],
            Term::Failure(blamed, why) => return Err(Halt::Failure(blamed, why)),
            Term::Prefix(closure) => self.prefix(closure)?,
            Term::Offers(offers) => offers.into(),
            Term::Run(set) => {
                self.evaluator.members(set)?.iter().map(|&event| (event, process)).collect()
            }
            Term::Chaos(set) => {
                let events = self.evaluator.members(set)?;
                events.iter().map(|&event| (event, process)).chain([(TAU, Process::STOP)]).collect()
            }
            Term::Either(choices) => choices
                .iter()
                .map(|&choice| Ok((TAU, self.process(choice)?)))
                .collect::<Evaluated<_>>()?,
            Term::External(choices) => {
                let mut all = Vec::new();
                for (position, &choice) in choices.iter().enumerate() {
                    all.extend(self.wrapped(choice, |this, event, next| {
                        let others =
                            choices[..position].iter().chain(&choices[position + 1..]).copied();
                        Ok(Some(if event == TAU {
                            this.external(others.chain([next]))
                        } else {
                            next
                        }))
                    })?);
                }
                all
            }
            Term::Sequence(first, rest) => {
                let mut all =
                    self.wrapped(first, |this, _, next| Ok(Some(this.sequence(next, &rest))))?;
                for transition in all.iter_mut().filter(|(event, _)| *event == TICK) {
                    let second = self.process(rest[0])?;
                    *transition = (TAU, self.sequence(second, &rest[1..]));
                }
                all
            }
            Term::Timeout(first, second) => {
                let waiting = |this: &mut Self, event, next| {
                    Ok(Some(if event == TAU {
                        this.make(Term::Timeout(next, second))
                    } else {
                        next
                    }))
                };
                [self.wrapped(first, waiting)?, vec![(TAU, self.process(second)?)]].concat()
            }
            Term::Exception(set, first, handler) => self.wrapped(first, |this, event, next| {
                let is_thrown = this.evaluator.has(set, event)?;
                Ok(Some(if is_thrown {
                    this.process(handler)?
                } else {
                    this.make(Term::Exception(set, next, handler))
                }))
            })?,
            Term::Parallel(set, left, right) => {
                self.together(set, [left, right], [false; 2], |left, right| {
                    Term::Parallel(set, left, right)
                })?
            }
            Term::SharedChoice(set, left, right) => {
                self.together(set, [left, right], [true; 2], |left, right| {
                    Term::SharedChoice(set, left, right)
                })?
            }
            Term::Interrupt(set, left, right) => {
                self.together(set, [left, right], [false, true], |left, right| {
                    Term::Interrupt(set, left, right)
                })?
            }
            Term::Relabel(relabelling, inner) => {
                let mut all = Vec::new();
                for &(event, next) in self.transitions(inner)?.iter() {
                    for image in self.images(relabelling, event)? {
                        all.push((image, self.relabel(relabelling, next)));
                    }
                }
                all
            }
            Term::Chase(inner) => {
                self.wrapped(inner, |this, _, next| this.chase(next).map(Some))?
            }
            Term::Prioritise(levels, inner) => {
                let mut urgent = usize::MAX;
                for &(event, _) in self.transitions(inner)?.iter() {
                    urgent = urgent.min(self.evaluator.level(levels, event)?.unwrap_or(usize::MAX));
                }
                self.wrapped(inner, |this, event, next| {
                    let may_happen =
                        this.evaluator.level(levels, event)?.is_none_or(|level| level == urgent);
                    Ok(may_happen.then(|| this.make(Term::Prioritise(levels, next))))
                })?
            }
            Term::Machine(machine, state) => {
                let edges = self.machines[machine as usize].edges(state).to_vec();
                let target = |(event, next)| {
                    (
                        event,
                        if event == TICK {
                            Process::ENDED
                        } else {
                            self.make(Term::Machine(machine, next))
                        },
                    )
                };
                edges.into_iter().map(target).collect()
            }
        })
    }
}
