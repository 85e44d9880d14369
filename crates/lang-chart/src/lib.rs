//! Statecharts in W3C SCXML and in SysML v2's textual notation.
//!
//! Both are read into a [`Chart`], which is lowered to a transition system by running the SCXML
//! standard's algorithm for one microstep on symbolic values.

mod chart;
mod expression;
mod lower;
mod property;
mod scxml;
mod story;
mod sysml;
#[cfg(test)]
mod tests;

pub use chart::Chart;
pub use expression::Condition;
pub use lower::{Capacity, Limit, Lowered, Refusal};
pub use property::read_formula;
pub use scxml::read_scxml;
pub use sysml::read_sysml;
