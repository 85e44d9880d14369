//! AIGER 1.9, binary and ASCII, with reset functions, and the witnesses of the Hardware Model
//! Checking Competition.

mod certificate;
mod file;
mod lower;
mod parse;
mod trace;
mod write;

pub use certificate::{read_certificate, write_certificate};
pub use lower::read;
pub use trace::{read_traces, write_trace};
pub use write::{Content, write};
