//! The model-checking algorithms. None knows a language, and none is trusted.

mod abstraction;
mod bounded;
mod claims;
mod explicit;
mod gsat;
mod harvest;
mod horn;
mod ic3;
mod imc;
mod liveness;
mod pdkind;
mod refinement;
mod simulation;
mod symbolic;
mod timeline;
mod trl;

pub use abstraction::{Abstract, Cegar, Domain};
pub use bounded::{Bmc, Induction};
pub use claims::{AsLiveness, AsSafety};
pub use explicit::{Enumerated, Explicit, Machines, RandomRuns, Saturate};
pub use gsat::Gsat;
pub use harvest::harvest;
pub use horn::{Pdr, Rank, Simulate, Strengthen};
pub use ic3::Ic3;
pub use imc::Imc;
pub use liveness::{Countdown, InCone, KLiveness, Rlive};
pub use pdkind::Pdkind;
pub use refinement::Refine;
pub use simulation::Simulation;
pub use symbolic::Symbolic;
pub use trl::Trl;
