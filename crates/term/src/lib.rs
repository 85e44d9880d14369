//! Sorts, values and interned terms. Terms have SMT-LIB's meaning, except that division of numbers
//! by zero is total here: see [`NumberOp`]. This crate knows no solver.
//!
//! Nothing here recurses over a term, so depth is no danger.

mod array;
mod bits;
mod build;
mod decimal;
mod evaluate;
mod float;
mod linear;
mod op;
mod pack;
mod rewrite;
pub mod smtlib;
mod sort;
mod store;
mod value;
mod walk;

pub use array::ArrayValue;
pub use bits::BitVector;
pub use dashu_int::{IBig, UBig};
pub use dashu_ratio::RBig;
pub use decimal::decimal;
pub use evaluate::Evaluator;
pub use float::{FloatOp, FloatSort, FloatValue, Rounding};
pub use linear::{Comparison, Linear, Sign};
pub use op::{BitsOp, NumberOp, Op};
pub use pack::{HasTerms, Pack};
pub use rewrite::Rewriter;
pub use sort::{ArraySort, MAX_WIDTH, Sort};
pub use store::{SortError, Term, Terms};
pub use value::Value;
pub use walk::Substitution;
