//! Engines for Horn clauses.

mod invariants;
mod pdr;
mod simulate;

pub use invariants::Strengthen;
pub use pdr::Pdr;
pub use simulate::Simulate;
