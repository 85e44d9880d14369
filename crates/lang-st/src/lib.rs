//! Structured Text and SCL. One scan cycle is executed on terms, and becomes one step of a system.

mod cycle;
mod literal;
mod parse;
mod program;
mod requirement;
mod run;
mod syntax;
mod types;

pub use cycle::{Column, Model, Site};
pub use program::{Options, Program};
