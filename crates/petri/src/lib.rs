//! The algorithms for Petri nets. This crate knows no language.
//!
//! Questions about one net share much: one walk may settle most of them, and one diagram all. So
//! the methods here do not answer one model each, as engines do. They take turns on an agenda.

mod agenda;
mod branching;
mod diagram;
mod equation;
mod indexed;
mod linear;
mod markings;
mod monitor;
mod reduce;
mod runs;
mod schedule;
mod stubborn;
mod turn;
mod walk;

pub use schedule::solve;

use quod_model::net::Run;
use quod_smt::SolverChoice;
use std::time::Duration;

/// A way to answer questions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Random and guided runs. They only reach goals.
    Walk,
    /// The state equation with traps and siphons.
    Equation,
    /// A search of the markings: with stubborn sets for a goal, on demand for CTL and LTL.
    Search,
    /// Saturation on a decision diagram.
    Saturation,
    /// The same, with an order of places that is tuned by trials with fewer tokens.
    TunedSaturation,
}

/// A method and its share of the time.
#[derive(Clone, Debug)]
pub struct Stage {
    /// What findings call it.
    pub name: String,
    /// What it does.
    pub method: Method,
    /// The seed of its random choices. For saturation, the rank of the order of places.
    pub seed: u64,
    /// Its share.
    pub weight: f64,
    /// Until then it runs only when nothing else can.
    pub after: Duration,
    /// How long it may work on one question.
    pub limit: Duration,
    /// The solver for the state equation, and its name.
    pub solver: (SolverChoice, String),
}

impl Stage {
    /// A stage without limits.
    pub fn new(name: &str, method: Method) -> Self {
        let (after, limit, solver) =
            (Duration::ZERO, Duration::MAX, (SolverChoice::Z3, "z3".into()));
        Self { name: name.into(), method, seed: 0, weight: 1.0, after, limit, solver }
    }
}

/// How questions are answered.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The methods.
    pub stages: Vec<Stage>,
    /// Whether nets are reduced first.
    pub reduces: bool,
    /// How many jobs run at once.
    pub threads: usize,
}

/// The answer to a question.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// Yes or no.
    Truth(bool),
    /// A number, in decimal.
    Number(String),
    /// There is none, for this reason.
    Unknown(String),
}

/// An answer with its grounds.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The answer.
    pub value: Value,
    /// A run of the net that shows or illustrates it. It has yet to be checked.
    pub run: Option<Run>,
    /// The stage that found it.
    pub engine: String,
    /// The steps that it rests on, unless the run settles it.
    pub trusted: Vec<String>,
}

impl Finding {
    fn new(value: Value, engine: &str) -> Self {
        Self { value, run: None, engine: engine.into(), trusted: Vec::new() }
    }
}

/// What happens during [`solve`].
pub enum Event {
    /// The question at this position has its answer.
    Answer(usize, Finding),
    /// A stage has failed. The others go on.
    Warning(String),
    /// Some time has passed.
    Tick,
}
