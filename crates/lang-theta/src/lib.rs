//! The STS, CFA and XSTS languages of the Theta model checker, and properties written in their
//! expressions, which any design can be given.

mod automaton;
mod branching;
mod cfa;
mod expression;
mod float;
mod literal;
mod names;
mod operator;
mod property;
mod reader;
mod statement;
mod sts;
mod temporal;
mod xsts;

pub use automaton::Automaton;
pub use cfa::read as read_cfa;
pub use property::read as read_property;
pub use sts::read as read_sts;
pub use xsts::read as read_xsts;
