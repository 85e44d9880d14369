//! The SMV language, as NuSMV reads it.

mod evaluate;
mod lexicon;
mod number;
mod operator;
mod parse;
mod reader;
mod scope;
mod specification;
mod step;
mod syntax;
mod system;
mod value;
mod write;

pub use reader::{Fault, Smv, read};
pub use write::export;
