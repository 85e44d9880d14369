//! Lowerings and reductions. Each lifts witnesses back, and none is trusted.

mod blast;
mod liveness;
mod reduce;
mod sweep;

pub use blast::Blast;
pub use liveness::{LivenessToSafety, Stabilize, count_fair_rounds, tableau};
pub use reduce::{Cone, Reduction};
pub use sweep::Sweep;
