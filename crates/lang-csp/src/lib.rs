//! Machine-readable CSP, as FDR reads it. Processes are compiled on demand, so a script may define
//! infinite ones, and ones with faults, that no assertion reaches.

mod evaluate;
mod parse;
mod process;
mod program;
mod resolve;
mod space;
mod syntax;

pub use program::{Program, Question, Statement};
