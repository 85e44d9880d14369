//! AIGER 1.9, binary and ASCII, with reset functions, and the witnesses of the Hardware Model
//! Checking Competition.

mod file;
mod lower;
mod parse;

pub use lower::read;
