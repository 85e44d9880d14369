//! Decision diagrams. This crate knows no model.

pub mod bdd;
pub mod mdd;
