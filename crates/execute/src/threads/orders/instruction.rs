//! The steps and uses of memory that each instruction adds.

use super::{Orders, Start};
use crate::algebra::Value;
use crate::sweep::Policy;
use crate::symbolic::{Event, Executor, Halt, Object, State, Stepped, declined};
use quod_code::{Access, Instruction, Kind, LOCK_WORD, Operation, Region};
use quod_term::Term;
use std::rc::Rc;

const MOST_THREADS: usize = 200;

impl<P: Policy> Orders<'_, P> {
    /// Executes an instruction that other threads can notice.
    pub(super) fn execute(
        &mut self,
        executor: &mut Executor<'_>,
        state: &mut State,
    ) -> Stepped<()> {
        let (code, instruction) = (executor.code, executor.code.instruction(state.frame.site));
        let accesses: Vec<Access> =
            instruction.touches(code).flat_map(|own| executor.accesses(state, own)).collect();
        let (is_shared, depth) = (self.is_shared(&accesses), self.depth(state)?);
        // What no other thread writes, this one keeps in its own memory, and reads from there.
        let writers = accesses.iter().filter_map(|access| self.sharing.writers.get(&access.object));
        let is_own = writers.flatten().all(|&writer| writer == self.thread);
        let address =
            instruction.touches(code).next().map_or(Value::ZERO, |own| executor.get(state, own.0));
        if let (true, Instruction::Load { kind, .. } | Instruction::Store { kind, .. }) =
            (is_shared, instruction)
        {
            let (offset, size) = (executor.algebra.parts(address).1, code.size_of(*kind));
            let rest = executor.algebra.binary(
                Operation::Remainder,
                Kind::SIZE,
                offset,
                Value::Known(size.into()),
            );
            let is_aligned = executor.algebra.test(Operation::Equal, Kind::SIZE, rest, Value::ZERO);
            executor.demand(
                state,
                if offset.known().is_some() { Term::TRUE } else { is_aligned },
                None,
            )?;
        }
        match *instruction {
            Instruction::Load { target, kind, .. } if is_shared && !is_own => {
                let first = executor.load(state, address, kind)?;
                let (value, step) = (
                    self.unknown(executor, state, kind, first, &accesses)?,
                    self.add_step(executor, state, false)?,
                );
                let uses =
                    self.add_uses(executor, state, step, address, &accesses, Some((kind, value)));
                self.reads.push((uses, first));
                state.set(target, value);
            }
            Instruction::Store { kind, value, .. } if is_shared => {
                executor.access(state, address, code.size_of(kind), true)?;
                let (value, step) =
                    (executor.get(state, value), self.add_step(executor, state, false)?);
                let mut changes = Term::TRUE;
                if matches!(kind, Kind::Int { .. }) && !self.heads.is_empty() {
                    let mut old = executor.load(state, address, kind)?;
                    if !is_own {
                        let first = std::mem::replace(&mut old, executor.arbitrary(kind));
                        let reads: Vec<Access> =
                            accesses.iter().map(|&own| Access { writes: false, ..own }).collect();
                        let uses = self.add_uses(
                            executor,
                            state,
                            step,
                            address,
                            &reads,
                            Some((kind, old)),
                        );
                        self.reads.push((uses, first));
                    }
                    changes = executor.algebra.test(Operation::NotEqual, kind, old, value);
                }
                self.note_change(executor, state, changes);
                if is_own {
                    executor.store(state, address, kind, value)?;
                }
                for own in self
                    .add_uses(executor, state, step, address, &accesses, Some((kind, value)))
                    .into_iter()
                    .filter(|_| kind == Kind::Pointer)
                {
                    let (object, known) = (
                        executor.algebra.parts(value).0,
                        self.sharing.pointees.entry(own.access.object).or_default(),
                    );
                    executor
                        .targets(state, object)
                        .into_iter()
                        .for_each(|target| self.is_stale |= known.insert(target.0));
                }
            }
            Instruction::Move { .. } | Instruction::Fill { .. } if is_shared => {
                return declined("a block of shared memory is copied or set");
            }
            Instruction::Release { .. } => {
                accesses.iter().for_each(|own| {
                    _ = self.released.entry(own.object).or_default().insert(self.thread)
                });
                let before = state.clone();
                executor.advance(state)?;
                if is_shared {
                    let step = self.add_step(executor, state, false)?;
                    self.add_uses(executor, &before, step, address, &accesses, None);
                    self.note_change(executor, state, Term::TRUE);
                } else {
                    executor.record(&mut state.history, Event::Ticks(self.thread, 1));
                }
                return Ok(());
            }
            Instruction::Atomic(wait) => {
                let first = wait.map(|_| executor.load(state, address, LOCK_WORD)).transpose()?;
                let word = first
                    .map(|first| if is_shared { executor.arbitrary(LOCK_WORD) } else { first });
                let is_met = word
                    .zip(wait)
                    .map_or(Term::TRUE, |(word, wait)| executor.has_truth(word, wait.1));
                // A section that cannot end must not begin.
                let begins =
                    if depth == 0 { executor.algebra.variable("", Kind::BOOL) } else { Term::TRUE };
                let guard = executor.formula(&state.guard);
                self.constraints
                    .extend((depth > 0).then(|| executor.algebra.terms.implies(guard, is_met)));
                [begins, is_met].into_iter().try_for_each(|own| executor.restrict(state, own))?;
                let step = self.add_step(executor, state, true)?;
                if let Some((word, first)) = word.zip(first).filter(|_| is_shared) {
                    let uses = self.add_uses(
                        executor,
                        state,
                        step,
                        address,
                        &accesses,
                        Some((LOCK_WORD, word)),
                    );
                    self.reads.push((uses, first));
                }
                Rc::make_mut(&mut state.globals)[self.slot + 1] = Value::Known(depth + 1);
            }
            Instruction::EndAtomic => {
                self.add_step(executor, state, true)?;
                Rc::make_mut(&mut state.globals)[self.slot + 1] =
                    Value::Known(depth.saturating_sub(1));
            }
            Instruction::Spawn { .. } if self.threads.len() >= MOST_THREADS => {
                return declined("there are too many threads for orders of events");
            }
            Instruction::Spawn { target, callee, ref arguments } => {
                let (step, number) =
                    (self.add_step(executor, state, true)?, self.threads.len() as u32);
                let mut first = State {
                    frame: executor.first_frame(state, callee, arguments),
                    globals: executor.blank(callee).globals,
                    ..state.clone()
                };
                Rc::make_mut(&mut first.globals)[self.slot] = self.steps[step].clock;
                Rc::make_mut(&mut first.globals)[self.slot + 2] = state.globals[self.slot + 2];
                self.accesses += 1;
                self.threads.push(Start {
                    state: Some(first),
                    parent: self.thread,
                    step,
                    accesses: self.accesses,
                });
                self.steps[step].spawns = Some(number);
                self.note_change(executor, state, Term::TRUE);
                state.set(target, Value::Known(number.into()));
            }
            Instruction::Join(thread) => {
                let returns = executor.algebra.variable("", Kind::BOOL);
                executor.restrict(state, returns)?;
                let step = self.add_step(executor, state, true)?;
                let joined = executor.get(state, thread);
                self.joins.push((step, joined));
                if let Some(number) =
                    joined.known().filter(|&number| number < self.threads.len().min(64) as u128)
                {
                    Rc::make_mut(&mut state.globals)[self.slot + 2] =
                        Value::Known(self.steps[step].joined | 1 << number);
                }
            }
            Instruction::Finish => {
                let step = self.add_step(executor, state, true)?;
                self.ends.push(step);
                let is_own = |own: &(u64, &Object)| {
                    own.1.region == Region::Scope
                        && self.made.get(&(own.0 as u32)).is_some_and(|made| made.0 == self.thread)
                };
                for object in state
                    .objects
                    .entries()
                    .into_iter()
                    .filter(is_own)
                    .map(|own| own.0 as u32)
                    .collect::<Vec<_>>()
                {
                    let accesses = [Access { object, start: 0, end: u64::MAX, writes: true }];
                    if self.is_shared(&accesses) {
                        self.add_uses(
                            executor,
                            state,
                            step,
                            Value::Known(quod_code::pointer(object, 0)),
                            &accesses,
                            None,
                        );
                    }
                }
                return Err(Halt::Over);
            }
            Instruction::Identify(target) => {
                executor.record(&mut state.history, Event::Ticks(self.thread, 1));
                state.set(target, Value::Known(self.thread.into()));
            }
            _ => {
                executor.advance(state)?;
                executor.record(&mut state.history, Event::Ticks(self.thread, 1));
                if let &Instruction::Allocate { target, .. } = instruction {
                    let number =
                        quod_code::split_pointer(state.peek(target).known().expect("a new object"))
                            .0;
                    self.made.insert(
                        number,
                        (
                            self.thread,
                            state.objects.get(number.into()).expect("a new object").clone(),
                        ),
                    );
                }
                return Ok(());
            }
        }
        state.frame.site.position += 1;
        Ok(())
    }
}
