//! The questions that CSP asks of a [`StateSpace`], and the evidence against it.

use crate::{Exhausted, Model, StateSpace, StepKind};
use quod_base::{Budget, Stopped};
use quod_term::{HasTerms, Term};
use serde::{Deserialize, Serialize};

/// What an observer can tell of a process. A state is *stable* if it can neither take an internal
/// step nor terminate. One that can terminate may refuse all else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Observation {
    /// The visible events of its runs.
    Traces,
    /// Those, and what is refused at the end.
    Failures,
    /// Those, and one event that is possible in the stable state at the end.
    Revivals,
    /// Failures, and what is refused before each event.
    RefusalTests,
}

/// What a process must be like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// All that is observed of it can be observed of the specification.
    Refines(Observation),
    /// It never refuses everything, unless it has terminated.
    DeadlockFree,
    /// After no trace can it both perform and refuse an event.
    Deterministic,
    /// Anything, but for [`Refinement::sees_divergence`].
    Nothing,
}

/// Makes a state space, whose methods stop when the budget does.
pub type SpaceMaker = Box<dyn Fn(&Budget) -> Result<Box<dyn StateSpace>, Stopped>>;

/// Does a process meet a demand? The two sides agree on an event if they spell it alike.
pub struct Refinement {
    /// The process.
    pub implementation: SpaceMaker,
    /// What [`Demand::Refines`] compares it with.
    pub specification: Option<SpaceMaker>,
    /// The demand.
    pub demand: Demand,
    /// Whether endless internal steps are a fault. After the specification can take them, anything
    /// is allowed.
    pub sees_divergence: bool,
}

impl Model for Refinement {
    type Proof = Exhausted;
    type Refutation = Breach;
}

/// What is wrong at the end of a [`Breach`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Flaw {
    /// The specification cannot take the last step.
    Event,
    /// It cannot refuse as much as the last state does.
    Refusal,
    /// It cannot refuse as much and then perform this event, as the last state can.
    Revival(String),
    /// Nothing more can happen.
    Deadlock,
    /// The last state is the one that this many steps lead to, and all steps since are internal.
    Divergence(usize),
    /// The last state refuses this event, which is possible after the same trace.
    Nondeterminism(String),
}

/// A step, in terms that mean the same to every copy of a space.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Happening {
    /// Who can see it.
    pub kind: StepKind,
    /// Its event, whether hidden or not.
    pub event: String,
    /// The processes that take part.
    pub actors: [u32; 2],
    /// Which of the steps that fit this description to try first.
    pub hint: usize,
}

/// A run that fails a [`Demand`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Breach {
    /// Its steps.
    pub steps: Vec<Happening>,
    /// What is wrong.
    pub flaw: Flaw,
    /// For the reader: what the last state accepts.
    pub accepted: Vec<String>,
    /// For the reader: the events that the specification has instead of the last, or else the least
    /// sets that it can accept at the end.
    pub expected: Vec<Vec<String>>,
    /// For the reader: [`StateSpace::shares`].
    pub shares: Vec<String>,
}

impl Breach {
    /// How termination is spelled among events.
    pub const TICK: &str = "✓";
}

impl HasTerms for Breach {
    fn visit_terms(&mut self, _: &mut dyn FnMut(&mut Term)) {}
}
