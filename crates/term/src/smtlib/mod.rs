//! SMT-LIB 2 text: s-expressions, and terms read from and printed as them.

mod expression;
mod float;
mod operator;
mod print;
mod read;
#[cfg(test)]
mod tests;

pub use expression::{Expression, Expressions, TextError};
pub use print::{Printer, quote, value_text};
pub use read::{Opaque, Reader};
