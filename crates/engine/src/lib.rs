//! The model-checking algorithms. None knows a language, and none is trusted.

mod bounded;

pub use bounded::{Bmc, Induction};
