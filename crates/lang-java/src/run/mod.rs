//! A program as a state space. A step is one thing that another thread can notice, with all that
//! follows until the next: objects that no other thread can reach, and fields that only constructors
//! set, need no steps of their own, and neither does what no other thread is going to touch.

mod arithmetic;
mod machine;
mod native;
mod state;
mod view;

pub(crate) use arithmetic::decimal;
pub(crate) use state::State;
pub(crate) use view::{OBJECT, Pending, View};

use crate::code::{Constants, FAILURE, Program};
use machine::Machine;
use quod_base::{Budget, Stopped};
use quod_model::{Event, Move, StateSpace, StepKind, Successors};
use state::{Record, Records};
use std::rc::Rc;

/// What a space that trusts constructors says when it should not have.
pub const ESCAPED: &str = "a constructor sets a field of an object that it has given away";

/// What the one condition of a space is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Watch {
    /// It never holds.
    Nothing,
    /// An `assert` has failed, or an exception has gone uncaught.
    Failures,
    /// Two threads are about to use one plain field or element, and one is about to change it. Under
    /// sequential consistency, that can happen just if two such accesses are not ordered.
    Races,
}

/// All that decides what a space is like.
#[derive(Clone)]
pub struct Setting {
    pub(crate) program: Rc<Program>,
    pub(crate) watch: Watch,
    trusts_constructors: bool,
    /// Whether the program ever interrupts a thread.
    interrupts: bool,
    /// The slots of `Gate.level`, `Gate.owner`, `Thread.isInterrupted` and `Thread.isDaemon`.
    level: usize,
    pub(crate) owner: usize,
    interrupted: usize,
    daemon: usize,
}

impl Setting {
    /// If it `trusts_constructors`, a space assumes that no constructor sets a field once another
    /// thread can reach the object, and declines with [`ESCAPED`] if one does.
    pub fn new(program: Rc<Program>, watch: Watch, trusts_constructors: bool) -> Self {
        let [interrupted, daemon] =
            ["isInterrupted", "isDaemon"].map(|name| program.slot("java/Thread", name));
        Self {
            level: program.slot("java/Gate", "level"),
            owner: program.slot("java/Gate", "owner"),
            interrupts: program.mentioned.contains("interrupt"),
            program,
            watch,
            trusts_constructors,
            interrupted,
            daemon,
        }
    }
}

/// The width of this kind of array element.
fn element_width(kind: u8) -> usize {
    1 + usize::from(matches!(kind, 1 | 3))
}

/// A Java program as a [`StateSpace`]. A step's label is a hash of the calls that its thread is in.
pub struct Space {
    setting: Setting,
    budget: Budget,
    constants: Constants,
    records: Records,
}

impl Space {
    /// A space that stops when `budget` does.
    pub fn new(setting: &Setting, budget: &Budget) -> Self {
        let constants = setting.program.constants.clone();
        Self {
            setting: setting.clone(),
            budget: budget.clone(),
            constants,
            records: Records::default(),
        }
    }

    pub(crate) fn decode(&self, words: &[u32]) -> State {
        self.records.decode(words)
    }

    pub(crate) fn view<'a>(&'a self, state: &'a State) -> View<'a> {
        View {
            program: &self.setting.program,
            setting: &self.setting,
            constants: &self.constants,
            state,
        }
    }

    /// Whether only daemons are left.
    fn is_over(&self, state: &State) -> bool {
        let view = self.view(state);
        view.threads().all(|(_, stack)| view.object(stack[OBJECT])[self.setting.daemon] != 0)
    }

    fn list(&self, state: &State, out: &mut Vec<Move>) {
        if self.is_over(state) || state.globals.slots()[FAILURE] != 0 {
            return;
        }
        let view = self.view(state);
        for (thread, stack) in view.threads() {
            let calls = view::frames(stack)
                .flat_map(|frame| [stack[frame + view::METHOD], stack[frame + view::NEXT]]);
            let label = calls
                .fold(0u32, |hash, own| hash.wrapping_mul(0x9e37_79b1).wrapping_add(own as u32));
            let actors = [thread as u32; 2];
            out.extend((0..view.pending_of(thread).outcomes()).map(|choice| Move {
                kind: StepKind::Internal,
                label,
                choice,
                actors,
            }));
        }
    }

    /// Runs a thread, and then those that it starts, as far as each can go unnoticed.
    fn run(
        &mut self,
        mut state: State,
        thread: usize,
        outcome: Option<u32>,
        words: &mut Vec<u32>,
    ) -> Result<(), Stopped> {
        let (mut pending, Self { setting, budget, constants, records }) =
            (vec![(thread, outcome)], self);
        while let Some((thread, outcome)) = pending.pop() {
            budget.poll()?;
            let stack = std::mem::take(state.threads[thread].change());
            let is_alone = state.threads.iter().all(|other| other.slots().is_empty());
            let (program, state) = (&*setting.program, &mut state);
            let mut machine = Machine {
                program,
                setting,
                constants,
                state,
                budget,
                thread,
                stack,
                is_alone,
                started: Vec::new(),
            };
            machine.run(outcome)?;
            // A new thread that starts another at once is not followed, so that every step ends.
            let started = machine.started.iter().rev().filter(|_| outcome.is_some() || thread == 0);
            pending.extend(started.map(|&thread| (thread, None)));
            if machine.stack[view::TOP] != 0 {
                machine.state.threads[thread] = Record::new(machine.stack);
            }
        }
        records.encode(state, words);
        Ok(())
    }

    /// Two threads that race.
    pub(crate) fn race(&self, state: &State) -> Option<[usize; 2]> {
        let view = self.view(state);
        let pending = view.threads().map(|(thread, _)| (thread, view.pending_of(thread)));
        let accesses = Vec::from_iter(
            pending.filter(|own| matches!(own.1, Pending::Access { is_plain: true, .. })),
        );
        let rival = |(position, &(first, access)): (usize, &(usize, Pending))| {
            accesses[position + 1..]
                .iter()
                .find(|other| access.races_with(other.1))
                .map(|other| [first, other.0])
        };
        accesses.iter().enumerate().find_map(rival)
    }
}

impl StateSpace for Space {
    fn initial(&mut self, out: &mut Successors) -> Result<(), Stopped> {
        let (program, mut stack, mut words) =
            (&self.setting.program, vec![0; view::FIRST_FRAME], Vec::new());
        machine::enter(program, &mut stack, program.known.start);
        let [globals, locks, main] = [vec![0; program.globals], Vec::new(), stack].map(Record::new);
        self.run(
            State { globals, locks, threads: vec![main], heap: Vec::new() },
            0,
            None,
            &mut words,
        )?;
        out.push(Move::new(StepKind::Internal, u32::MAX), &words);
        Ok(())
    }

    fn successors(&mut self, words: &[u32], out: &mut Successors) -> Result<(), Stopped> {
        let (state, mut moves, mut next) = (self.decode(words), Vec::new(), Vec::new());
        self.list(&state, &mut moves);
        for step in moves {
            self.run(state.clone(), step.actors[0] as usize, Some(step.choice), &mut next)?;
            out.push(step, &next);
        }
        Ok(())
    }

    fn moves(&mut self, words: &[u32]) -> Result<Vec<Move>, Stopped> {
        let mut moves = Vec::new();
        self.list(&self.decode(words), &mut moves);
        Ok(moves)
    }

    fn successor(&mut self, words: &[u32], _: usize, step: Move) -> Result<Vec<u32>, Stopped> {
        let mut next = Vec::new();
        self.run(self.decode(words), step.actors[0] as usize, Some(step.choice), &mut next)
            .map(|()| next)
    }

    fn has_ended(&mut self, words: &[u32]) -> bool {
        self.is_over(&self.decode(words))
    }

    fn event(&mut self, label: u32) -> Event {
        Event { name: label.to_string(), values: Vec::new() }
    }

    fn satisfies(&mut self, words: &[u32], _: usize) -> Result<bool, Stopped> {
        let state = self.decode(words);
        Ok(match self.setting.watch {
            Watch::Nothing => false,
            Watch::Failures => state.globals.slots()[FAILURE] != 0,
            Watch::Races => !self.is_over(&state) && self.race(&state).is_some(),
        })
    }

    /// What a thread will touch later is not known, so each depends on all.
    fn dependencies(&mut self, words: &[u32], _: u32, out: &mut Vec<u32>) {
        out.extend(0..words[0]);
    }
}
