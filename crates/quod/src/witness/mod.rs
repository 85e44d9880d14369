//! Witness files: writing ours, and checking anyone's.

mod json;
mod validate;
mod write;

pub use validate::Validation;
