//! The model-checking algorithms. None knows a language, and none is trusted.

mod bounded;
mod liveness;

pub use bounded::{Bmc, Induction};
pub use liveness::{InCone, KLiveness};
