//! Decision diagrams. This crate knows no model.

pub mod mdd;
