//! Lowerings and reductions. Each lifts witnesses back, and none is trusted.

mod blast;
mod control;
mod forget;
mod horn;
mod liveness;
mod one_step;
mod reduce;
mod reverse;
mod sweep;

pub use blast::Blast;
pub use control::{SplitJumps, branches, control_variables, pinned};
pub use forget::ForgetArrays;
pub use horn::{Accelerate, Inline, Locate, Merge, Quantify, Slice, ToHorn, ToSystem};
pub use liveness::{LivenessToSafety, Stabilize, SweepFair, count_rounds, in_rounds, tableau};
pub use one_step::one_step_invariant;
pub use reduce::{Cone, Reduction};
pub use reverse::Reverse;
pub use sweep::Sweep;
