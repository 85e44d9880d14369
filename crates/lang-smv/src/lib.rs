//! The SMV language, as NuSMV reads it.

mod lexicon;
mod write;

pub use write::export;
