//! occam 2.5. A program becomes a network of processes whose local states are computed on demand.

mod code;
mod compile;
mod flow;
mod model;
mod parse;
mod program;
mod read;
mod run;
mod scalar;
mod story;
mod syntax;
mod types;

pub use model::Model;
pub use program::{Options, Program, Property};
pub use run::{Inputs, Precision, Space};
