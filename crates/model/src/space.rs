//! Models that are given by their successor function, for searches that visit states one by one.

use quod_base::Stopped;
use serde::{Deserialize, Serialize};
use std::fmt;

/// Who can see a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum StepKind {
    /// The environment takes part in it.
    Visible,
    /// The model takes it alone: CSP's tau.
    Internal,
    /// An internal step that settles a question about data that the state does not hold exactly.
    /// A real run takes one of a state's guesses, but it cannot choose which.
    Guess,
    /// Successful termination: CSP's tick. It leads to a state that [`StateSpace::has_ended`].
    Termination,
}

/// One step, apart from the states at its ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Move {
    /// Who can see it.
    pub kind: StepKind,
    /// What happens, as [`StateSpace::event`] spells out. Equal events have equal labels.
    pub label: u32,
    /// Whatever else the space needs to tell this step from the others of its state.
    pub choice: u32,
    /// The processes that take part: the two sides of a rendezvous, or one process twice.
    pub actors: [u32; 2],
}

impl Move {
    /// A step of a space that is not divided into processes.
    pub fn new(kind: StepKind, label: u32) -> Self {
        Self { kind, label, choice: 0, actors: [0; 2] }
    }
}

/// What a label stands for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Event {
    /// The channel or action.
    pub name: String,
    /// The channel's subscripts, then the tag and the values that it carries.
    pub values: Vec<String>,
}

/// An event is shown as CSP writes it, such as `left.2.true`.
impl fmt::Display for Event {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)?;
        self.values.iter().try_for_each(|value| write!(out, ".{value}"))
    }
}

/// Steps with the states that they lead to, in one buffer that is used again and again.
#[derive(Clone, Debug, Default)]
pub struct Successors {
    moves: Vec<Move>,
    starts: Vec<usize>,
    words: Vec<u32>,
}

impl Successors {
    /// Forgets all steps.
    pub fn clear(&mut self) {
        self.moves.clear();
        self.starts.clear();
        self.words.clear();
    }

    /// Adds a step to a copy of `state`, and gives the copy for the caller to change.
    #[inline]
    pub fn push(&mut self, step: Move, state: &[u32]) -> &mut [u32] {
        let start = self.words.len();
        self.moves.push(step);
        self.starts.push(start);
        self.words.extend_from_slice(state);
        &mut self.words[start..]
    }

    /// The steps, in the order in which they were added.
    pub fn moves(&self) -> &[Move] {
        &self.moves
    }

    /// The state that the step at `position` leads to.
    #[inline]
    pub fn state(&self, position: usize) -> &[u32] {
        let end = self.starts.get(position + 1).copied().unwrap_or(self.words.len());
        &self.words[self.starts[position]..end]
    }

    /// Each step with its state.
    pub fn iter(&self) -> impl Iterator<Item = (Move, &[u32])> {
        self.moves.iter().enumerate().map(|(position, &step)| (step, self.state(position)))
    }
}

/// A labelled transition system that is computed on demand.
///
/// A state is a list of words, of any length. Searches pack small numbers tightly, so a space does
/// best to intern its large parts (a process's variables, a heap object) and list their numbers.
/// Methods take `&mut self` for the sake of such tables; their results depend on the arguments alone.
pub trait StateSpace {
    /// Adds the initial states to `out`. Their moves mean what the space wants them to.
    fn initial(&mut self, out: &mut Successors) -> Result<(), Stopped>;

    /// Adds every step of `state` to `out`, in the same order each time.
    fn successors(&mut self, state: &[u32], out: &mut Successors) -> Result<(), Stopped>;

    /// The steps of `state` without their states, for a run that takes just one.
    fn moves(&mut self, state: &[u32]) -> Result<Vec<Move>, Stopped> {
        let mut steps = Successors::default();
        self.successors(state, &mut steps).map(|()| steps.moves)
    }

    /// The state that `step`, which is at `position` among those, leads to.
    fn successor(
        &mut self,
        state: &[u32],
        position: usize,
        _step: Move,
    ) -> Result<Vec<u32>, Stopped> {
        let mut steps = Successors::default();
        self.successors(state, &mut steps).map(|()| steps.state(position).to_vec())
    }

    /// Whether `state`, which has no steps, is a proper end rather than a deadlock.
    fn has_ended(&mut self, state: &[u32]) -> bool;

    /// What the label of a step stands for.
    fn event(&mut self, label: u32) -> Event;

    /// Whether the space's condition number `condition` holds in `state`.
    fn satisfies(&mut self, state: &[u32], condition: usize) -> Result<bool, Stopped>;

    /// Independence, for partial-order reduction: adds to `out` the processes that `process` must
    /// be explored together with. While neither it nor any of those moves, no step of the others
    /// may enable or disable a step of `process`, or fail to commute with one. The other side of
    /// each rendezvous that it offers is therefore among them.
    ///
    /// The default suits a space whose steps all belong to one process.
    fn dependencies(&mut self, _state: &[u32], _process: u32, _out: &mut Vec<u32>) {}

    /// Whether `step`, from `state` to `next`, may change the truth of a condition, there or after
    /// any steps that are independent of it.
    fn may_be_noticed(&mut self, _state: &[u32], _step: Move, _next: &[u32]) -> bool {
        true
    }

    /// For the reader of `path`: a line on what each process has done there, and what it waits for.
    fn shares(&mut self, _path: &Path) -> Vec<String> {
        Vec::new()
    }

    /// For the reader of `path`: who takes part in its steps.
    fn cast(&mut self, _path: &Path) -> Cast {
        Cast::default()
    }

    /// A handle on the same states and labels for another thread, if the space can give one.
    fn share(&self) -> Option<Box<dyn StateSpace + Send>> {
        None
    }

    /// The same space as a network, if it is one. Word `n` of a state then belongs to process `n`.
    fn network(&mut self) -> Option<&mut dyn Network> {
        None
    }
}

/// The processes of a run.
#[derive(Clone, Debug, Default)]
pub struct Cast {
    /// The name of each.
    pub names: Vec<String>,
    /// For each step, those that take part.
    pub parts: Vec<Vec<usize>>,
}

/// A way for two processes to step together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    /// What it is called in the network. Links may share a port.
    pub port: u32,
    /// The process that chooses the message.
    pub sender: u32,
    /// The other process.
    pub receiver: u32,
    /// Whether it is used so seldom that a variable order need not keep its ends close.
    pub is_rare: bool,
}

/// Processes with numbered local states, which step alone or in pairs.
pub trait Network {
    /// Every pair that may ever step together.
    fn links(&self) -> Vec<Link>;

    /// Adds the states that `process` can reach from `local` in a step of its own, and tells whether
    /// those steps are guesses.
    fn alone(&mut self, process: u32, local: u32, out: &mut Vec<u32>) -> Result<bool, Stopped>;

    /// The message that the sender offers in the state `local`, and its state afterwards.
    fn sends(&mut self, link: Link, local: u32) -> Result<Option<(u32, u32)>, Stopped>;

    /// Whether the receiver takes messages in the state `local`. It cannot refuse just some.
    fn listens(&mut self, link: Link, local: u32) -> bool;

    /// Adds the states that the receiver may have after it has taken `message`.
    fn receives(
        &mut self,
        link: Link,
        local: u32,
        message: u32,
        out: &mut Vec<u32>,
    ) -> Result<(), Stopped>;

    /// Whether this local state is enough for `condition` to hold, or for the network to have ended
    /// if there is no condition. Neither is so without such a local state.
    fn shows(&mut self, process: u32, local: u32, condition: Option<usize>) -> bool;
}

/// A run of a [`StateSpace`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Path {
    /// The states, from an initial one on.
    pub states: Vec<Vec<u32>>,
    /// The step that leads to each state. The first is the one that [`StateSpace::initial`] gave.
    pub moves: Vec<Move>,
    /// For an infinite run: the position of the earlier state that equals the last.
    pub loop_start: Option<usize>,
}
