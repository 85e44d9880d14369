//! Bounded model checking over the orders of events (Alglave, Kroening and Tautschnig, 2013).
//!
//! Each thread is executed once, alone. A read of shared memory gives a new unknown, and each use of
//! such memory gets a clock; constraints then say that a read sees the latest write. An atomic section
//! has one clock, and ties go to the thread that was executed first. Which bytes are shared, and what
//! the pointers there point to, is learnt by doing all that again until nothing is added.

mod constraints;
mod instruction;

use super::NUMBER;
use crate::algebra::{Algebra, OBJECT, Value};
use crate::sweep::{Policy, sweep};
use crate::symbolic::{Event, Executor, Halt, History, Object, State, Stepped, declined};
use quod_base::{Map, OrderedMap, Set, Stopped};
use quod_code::{Access, Fault, Footprint, Instruction, Kind, Operation, Site};
use quod_term::Term;
use std::collections::BTreeSet;
use std::rc::Rc;

/// What earlier passes have shown.
#[derive(Default)]
pub(crate) struct Sharing {
    bytes: Footprint,
    /// By object: those that the pointers written to it point into.
    pointees: Map<u32, BTreeSet<u32>>,
    /// By shared object: the threads that write it.
    writers: Map<u32, Set<u32>>,
    /// How many steps there are.
    steps: usize,
}

/// How a thread starts.
struct Start {
    /// Until the thread has been executed.
    state: Option<State>,
    parent: u32,
    /// The parent's step, and how many accesses there had been by then.
    step: usize,
    accesses: usize,
}

/// Something that a thread does at a clock.
struct Step {
    thread: u32,
    guard: Term,
    clock: Value,
    /// What the thread has done since its last step.
    history: History,
    is_atomic: bool,
    spawns: Option<u32>,
    /// A bit for each of the first threads that has surely been joined by then.
    joined: u128,
}

/// A use of one object by a step.
#[derive(Clone, Copy)]
struct Use {
    step: usize,
    /// That the step is taken, and that it is this object.
    when: Term,
    access: Access,
    /// The offset, kind and value; none for the end of the object's life.
    cell: Option<(Value, Kind, Value)>,
}

pub(crate) struct Orders<'s, P> {
    bounds: &'s mut P,
    sharing: &'s mut Sharing,
    is_stale: bool,
    clock: Kind,
    /// Where a state keeps its clock, how many atomic sections it is in, the threads that it has joined, and the
    /// number of its last step that has changed anything for others.
    slot: usize,
    thread: u32,
    threads: Vec<Start>,
    /// By thread and access: how many accesses had gone before its last.
    touched: OrderedMap<(u32, Access), usize>,
    accesses: usize,
    /// Each new object as it was at first, with its thread.
    made: Map<u32, (u32, Object)>,
    released: Map<u32, Set<u32>>,
    steps: Vec<Step>,
    uses: OrderedMap<u32, Vec<Use>>,
    /// The reads, each with what it gives if no write is before it.
    reads: Vec<(Vec<Use>, Value)>,
    /// The steps that join a thread, each with its number, and those that end one.
    joins: Vec<(usize, Value)>,
    ends: Vec<usize>,
    constraints: Vec<Term>,
    /// That the clocks of each thread advance.
    advances: Vec<Term>,
    /// By the depth and head of each loop that the thread is in: its state at the start of this round.
    heads: Map<(usize, Site), State>,
    /// For each of the executor's failures: its thread, and the step that races if that is what it is.
    culprits: Vec<(u32, Option<usize>)>,
}

impl<'s, P: Policy> Orders<'s, P> {
    /// Executes all threads within `bounds`. Gives nothing if that has added to `sharing`.
    pub fn new(
        executor: &mut Executor<'_>,
        bounds: &'s mut P,
        sharing: &'s mut Sharing,
    ) -> Result<Option<Self>, Stopped> {
        let question = executor.question;
        if [Fault::Deadlock, Fault::Leak, Fault::Unreleased]
            .into_iter()
            .any(|own| question.wanted.contains(own))
            || question.flow.effects.iter().any(|own| own.frame_objects)
        {
            return Err(Stopped::Declined(
                "orders of events say nothing of deadlock, leaks or `alloca`".into(),
            ));
        }
        let (clock, slot) =
            (Kind::unsigned((sharing.steps + 4).ilog2() + 1), executor.global_kinds.len());
        executor.global_kinds.extend([clock, NUMBER, Kind::unsigned(64), clock]);
        executor.pauses = true;
        let (touched, made, released, steps, uses, reads, joins, ends, constraints, culprits) =
            Default::default();
        let threads =
            vec![Start { state: Some(executor.start()), parent: 0, step: 0, accesses: 0 }];
        let mut this = Self {
            bounds,
            sharing,
            is_stale: false,
            clock,
            slot,
            thread: 0,
            threads,
            touched,
            accesses: 0,
            made,
            released,
            steps,
            uses,
            reads,
            joins,
            ends,
            constraints,
            advances: Vec::new(),
            heads: Map::default(),
            culprits,
        };
        while let Some(start) =
            this.threads.get_mut(this.thread as usize).and_then(|own| own.state.take())
        {
            sweep(executor, start, &mut this)?;
            this.culprits.resize(executor.failures.len(), (this.thread, None));
            this.thread += 1;
            this.heads.clear();
        }
        this.learn();
        this.is_stale |= this.steps.len() + 2 > clock.mask() as usize;
        this.sharing.steps = this.steps.len();
        Ok((!this.is_stale).then_some(this))
    }

    /// How `thread` has started `other` or one of its ancestors, if it has.
    fn origin(&self, thread: u32, other: u32) -> Option<&Start> {
        let line =
            std::iter::successors(Some(other), |&own| Some(self.threads[own as usize].parent));
        let mut starts =
            line.take_while(|&own| own > thread).map(|own| &self.threads[own as usize]);
        starts.find(|start| start.parent == thread)
    }

    /// Whether an access of `thread` at this time comes before all that `other` does.
    fn precedes(&self, thread: u32, time: usize, other: u32) -> bool {
        self.origin(thread, other).is_some_and(|start| time < start.accesses)
    }

    fn share(&mut self, access: Access) {
        let access = Access { writes: true, ..access };
        if !self
            .sharing
            .bytes
            .conflicts(access)
            .any(|own| own.0.start <= access.start && access.end <= own.0.end)
        {
            self.sharing.bytes.add(access, Site::default());
            self.is_stale = true;
        }
    }

    fn learn(&mut self) {
        let mut all: Vec<(Access, u32, usize)> =
            self.touched.iter().map(|(key, &time)| (key.1, key.0, time)).collect();
        all.sort_unstable();
        for (position, &(access, thread, time)) in all.iter().enumerate() {
            let near = all[position..]
                .iter()
                .take_while(|other| other.0.object == access.object && other.0.start < access.end);
            for &(theirs, other, when) in
                near.filter(|other| other.1 != thread && other.0.conflicts(access))
            {
                if !self.precedes(thread, time, other) && !self.precedes(other, when, thread) {
                    [access, theirs].into_iter().for_each(|own| self.share(own));
                }
            }
        }
    }

    /// Notes the accesses of an instruction, and tells whether they are of shared memory.
    fn is_shared(&mut self, accesses: &[Access]) -> bool {
        if self.threads.len() == 1 {
            return false;
        }
        self.accesses += 1;
        self.touched.extend(accesses.iter().map(|&access| ((self.thread, access), self.accesses)));
        let is_shared =
            accesses.iter().any(|&access| self.sharing.bytes.conflicts(access).next().is_some());
        for &access in accesses.iter().filter(|_| is_shared) {
            self.share(access);
            self.is_stale |= access.writes
                && self.sharing.writers.entry(access.object).or_default().insert(self.thread);
        }
        is_shared
    }

    fn depth(&self, state: &State) -> Stepped<u128> {
        state.globals[self.slot + 1]
            .known()
            .map_or_else(|| declined("paths meet inside and outside an atomic section"), Ok)
    }

    fn add_step(
        &mut self,
        executor: &mut Executor<'_>,
        state: &mut State,
        is_atomic: bool,
    ) -> Stepped<usize> {
        let (guard, before) = (executor.formula(&state.guard), state.globals[self.slot]);
        if self.depth(state)? == 0 {
            let clock = executor.arbitrary(self.clock);
            let is_later = executor.algebra.test(Operation::Less, self.clock, before, clock);
            self.advances.push(executor.algebra.terms.implies(guard, is_later));
            Rc::make_mut(&mut state.globals)[self.slot] = clock;
        }
        executor.record(&mut state.history, Event::Ticks(self.thread, 1));
        let (history, is_atomic) = (
            std::mem::replace(&mut state.history, History::EMPTY),
            is_atomic || self.depth(state)? > 0,
        );
        self.steps.push(Step {
            thread: self.thread,
            guard,
            clock: state.globals[self.slot],
            history,
            is_atomic,
            spawns: None,
            joined: state.globals[self.slot + 2].known().unwrap_or(0),
        });
        Ok(self.steps.len() - 1)
    }

    /// Notes that the step which the state has just taken makes a difference, if `changes` is true.
    fn note_change(&self, executor: &mut Executor<'_>, state: &mut State, changes: Term) {
        let (now, last) = (
            Value::Known(self.steps.len() as u128 & self.clock.mask()),
            state.globals[self.slot + 3],
        );
        Rc::make_mut(&mut state.globals)[self.slot + 3] =
            executor.algebra.select(changes, self.clock, now, last);
    }

    /// That the round which has just ended has made a difference. A run is as good without any that has
    /// not, so a loop that spins needs no bound.
    fn has_progressed(&mut self, executor: &mut Executor<'_>, state: &State) -> Term {
        let earlier = self.heads.insert((state.frame.depth, state.frame.site), state.clone());
        let Some(mut earlier) = earlier.filter(|_| state.globals[self.slot + 1] == Value::ZERO)
        else {
            return Term::TRUE;
        };
        Rc::make_mut(&mut earlier.globals)[self.slot] = state.globals[self.slot];
        let (failures, mut differences) = (executor.failures.len(), Vec::new());
        let joined = executor.join(
            &mut earlier,
            &mut state.clone(),
            &mut |algebra: &mut Algebra<'_>, _, one, other| {
                let same = algebra.terms.equal(one, other);
                differences.push(algebra.terms.not(same));
                one
            },
        );
        let is_clean = joined.is_ok() && executor.failures.len() == failures;
        executor.failures.truncate(failures);
        if is_clean { executor.algebra.terms.or(differences) } else { Term::TRUE }
    }

    fn add_uses(
        &mut self,
        executor: &mut Executor<'_>,
        state: &State,
        step: usize,
        address: Value,
        accesses: &[Access],
        cell: Option<(Kind, Value)>,
    ) -> Vec<Use> {
        let (object, offset) = executor.algebra.parts(address);
        let mut added = Vec::new();
        for (number, when) in executor.targets(state, object) {
            let Some(&access) = accesses.iter().find(|own| own.object == number) else { continue };
            let when = executor.algebra.terms.and([self.steps[step].guard, when]);
            added.push(Use {
                step,
                when,
                access,
                cell: cell.map(|(kind, value)| (offset, kind, value)),
            });
            self.uses.entry(number).or_default().extend(added.last());
        }
        added
    }

    /// An unknown for what a read gives. A pointer may be to an object that another thread has made.
    fn unknown(
        &mut self,
        executor: &mut Executor<'_>,
        state: &mut State,
        kind: Kind,
        first: Value,
        accesses: &[Access],
    ) -> Stepped<Value> {
        if kind != Kind::Pointer {
            return Ok(executor.arbitrary(kind));
        }
        let written = accesses
            .iter()
            .filter_map(|own| self.sharing.pointees.get(&own.object))
            .flatten()
            .copied();
        let first = executor.algebra.parts(first).0;
        let all: BTreeSet<u32> =
            executor.targets(state, first).into_iter().map(|own| own.0).chain(written).collect();
        for &number in all.iter().filter(|&&number| number != 0) {
            match (self.made.get(&number), self.released.get(&number)) {
                _ if state.objects.get(number.into()).is_some() => {}
                (_, Some(by)) if by.contains(&self.thread) => {}
                (Some((maker, object)), None) if *maker != self.thread => {
                    state.objects.insert(number.into(), object.clone())
                }
                _ => return declined("a thread gets an object that a later one makes"),
            }
        }
        let object = executor.algebra.variable("", OBJECT);
        executor.aliases.insert(object, all.into_iter().collect());
        let offset = executor.arbitrary(Kind::OFFSET);
        Ok(executor.algebra.pointer(Value::Open(object), offset))
    }
}

impl<P: Policy> Policy for Orders<'_, P> {
    fn enters_loop(
        &mut self,
        _: &mut Executor<'_>,
        state: State,
    ) -> Result<Option<State>, Stopped> {
        self.heads.insert((state.frame.depth, state.frame.site), state.clone());
        Ok(Some(state))
    }

    fn repeats(
        &mut self,
        executor: &mut Executor<'_>,
        mut state: State,
        counted: bool,
        rounds: &mut u64,
    ) -> Result<Option<State>, Stopped> {
        let has_progressed = self.has_progressed(executor, &state);
        match executor.restrict(&mut state, has_progressed) {
            Ok(()) => self.bounds.repeats(executor, state, counted, rounds),
            Err(Halt::Over) => Ok(None),
            Err(Halt::Stopped(stopped)) => Err(stopped),
        }
    }

    fn recurses(
        &mut self,
        executor: &mut Executor<'_>,
        state: State,
    ) -> Result<Option<State>, Stopped> {
        self.bounds.recurses(executor, state)
    }

    fn shares(
        &mut self,
        executor: &mut Executor<'_>,
        mut state: State,
    ) -> Result<Option<State>, Stopped> {
        executor.budget.poll()?;
        match self.execute(executor, &mut state) {
            Ok(()) => Ok(Some(state)),
            Err(Halt::Over) => Ok(None),
            Err(Halt::Stopped(stopped)) => Err(stopped),
        }
    }

    fn ends(&mut self, executor: &mut Executor<'_>, state: State) {
        let is_inside = state.globals[self.slot + 1].known().is_some_and(|depth| depth > 0);
        if is_inside
            && matches!(
                executor.code.instruction(state.frame.site),
                Instruction::Stop(quod_code::Ending::Abort | quod_code::Ending::Discard)
            )
        {
            let guard = executor.formula(&state.guard);
            self.constraints.push(executor.algebra.terms.not(guard));
        }
    }
}
