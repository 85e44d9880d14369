//! The models that quod checks, their witnesses and reference interpreters, and the interfaces of
//! engines and transformations.

mod chains;
mod circuit;
mod claims;
mod ctl;
mod derive;
mod design;
mod formula;
mod horn;
mod liveness;
mod logic;
mod method;
pub mod net;
pub mod program;
mod refinement;
mod relation;
mod search;
mod simulator;
mod slice;
mod space;
pub mod store;
mod system;
mod total;
mod trace;
mod unroll;

pub use chains::{ChainStep, Chains, Ranking};
pub use circuit::{Circuit, CircuitInvariant, CircuitTrace, CircuitUnroller, Latch};
pub use claims::{Claims, Evidence, Finding, Findings, Survey};
pub use ctl::{Ctl, CtlNode, Paths};
pub use derive::Facts;
pub use design::{Claim, Design, Enumeration, Notation, Passage, Property};
pub use formula::{Formula, Node};
pub use horn::{
    Application, Clause, Derivation, Horn, Inference, Interpretation, Predicate, Solution,
    array_indices,
};
pub use liveness::{Liveness, Reduced};
pub use logic::{Classified, Logic, TEMPORAL_PREFIXES};
pub use method::{Context, Engine, Lift, Listener, Model, Outcome, Shared, Through, Transform};
pub use refinement::{Breach, Demand, Flaw, Happening, Observation, Refinement, SpaceMaker};
pub use relation::Relation;
pub use search::{Exhausted, Question, Route, Search};
pub use simulator::Simulator;
pub use space::{Cast, Event, Link, Move, Network, Path, StateSpace, StepKind, Successors};
pub use system::{Action, Invariant, Safety, System, Variable};
pub use trace::{Counterexample, Moment, Step, Trace};
pub use unroll::{Links, Start, Unroller};
