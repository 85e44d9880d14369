//! Engines for Horn clauses.

mod invariants;
mod pdr;
mod rank;
mod simulate;

pub use invariants::Strengthen;
pub use pdr::Pdr;
pub use rank::Rank;
pub use simulate::Simulate;
