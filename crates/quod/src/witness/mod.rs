//! Witness files: writing ours, and checking anyone's.

pub(crate) mod file;
mod json;
mod validate;
mod write;

pub use validate::Validation;
