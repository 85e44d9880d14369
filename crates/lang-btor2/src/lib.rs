//! BTOR2 (Niemetz, Preiner, Wolf and Biere, CAV 2018) and its witnesses.
//!
//! A vector of one bit becomes a truth value, also as an array's index or element.

mod export;
mod line;
mod operator;
mod read;
mod witness;

pub use export::export;
pub use read::{Btor2, read};
