//! Lowerings and reductions. Each lifts witnesses back, and none is trusted.

mod blast;
mod reduce;

pub use blast::Blast;
pub use reduce::{Cone, Reduction};
