//! Counterexample-guided abstraction refinement: over a reachability graph, and implicitly around
//! any engine. Both refine by the same interpolants along a path.

mod domain;
mod graph;
mod implicit;
mod refine;
mod steps;

pub use domain::Domain;
pub use graph::Cegar;
pub use implicit::Abstract;
