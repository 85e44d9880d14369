//! And-inverter graphs and the SAT solvers that reason about them. This crate knows no model.

mod aig;
mod cadical;
mod cone;
mod definitions;
mod gate;
mod interpolate;
mod literal;
mod solver;

pub use aig::Aig;
pub use cadical::Cadical;
pub use cone::{ConeSolver, Query};
pub use definitions::Definitions;
pub use gate::Gate;
pub use interpolate::interpolate;
pub use literal::Lit;
pub use solver::AigSolver;
