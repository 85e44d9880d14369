//! The model-checking algorithms. None knows a language, and none is trusted.

mod abstraction;
mod bounded;
mod horn;
mod imc;
mod liveness;

pub use liveness::{InCone, KLiveness, Rlive};
mod ic3;
mod simulation;

pub use abstraction::{Abstract, Cegar, Domain};
pub use bounded::{Bmc, Induction};
pub use horn::{Pdr, Simulate, Strengthen};
pub use ic3::Ic3;
pub use imc::Imc;
pub use simulation::Simulation;
