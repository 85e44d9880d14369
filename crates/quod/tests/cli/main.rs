//! The command line, as users run it.

#[path = "../common/mod.rs"]
mod common;

mod circuits;
mod horn;
mod layers;
mod solvers;
