//! The model-checking algorithms. None knows a language, and none is trusted.

mod bounded;
mod liveness;

pub use liveness::{InCone, KLiveness};
mod ic3;
mod simulation;

pub use bounded::{Bmc, Induction};
pub use ic3::Ic3;
pub use simulation::Simulation;
