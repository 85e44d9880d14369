//! AIGER 1.9, binary and ASCII, with reset functions, and the witnesses of the Hardware Model
//! Checking Competition.

mod certificate;
mod export;
mod file;
mod lower;
mod parse;
mod trace;
mod write;

pub use certificate::{read_certificate, write_certificate};
pub use export::export;
pub use lower::read;
pub use trace::{read_traces, write_trace};
