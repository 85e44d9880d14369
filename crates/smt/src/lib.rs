//! Solvers over terms, behind one interface. This crate knows no model.

mod arithmetic;
mod backend;
mod bit_solver;
mod blast;
mod choice;
mod farkas;
mod float;
mod interpolate;
mod process;
mod project;
mod total;
mod unblast;
mod valuation;
mod wide_arrays;
mod z3;

pub use bit_solver::BitSolver;
pub use blast::Blaster;
pub use choice::{SolverChoice, has_only};
pub use farkas::farkas;
pub use interpolate::{Interpolator, project_model, separate};
pub use process::SolverCommand;
pub use project::{implicant, project, solve_for};
pub use unblast::signals;
pub use valuation::Valuation;
pub use wide_arrays::is_wide_array;

use quod_base::{Budget, Stopped};
use quod_term::{Term, Terms, Value};

/// An incremental solver. All calls on one solver must be given the same store.
///
/// A solver that lacks a theory answers [`Stopped::Declined`]; it never guesses.
pub trait Solver {
    /// Adds `formula` until the scope that is open now closes.
    fn assert(&mut self, terms: &mut Terms, formula: Term) -> Result<(), Stopped>;

    /// Whether the assertions and `assumptions`, which may be any formulas, can all be true.
    fn check(
        &mut self,
        terms: &mut Terms,
        assumptions: &[Term],
        budget: &Budget,
    ) -> Result<bool, Stopped>;

    /// The value of any term in the model that the last check found. Nothing may have been
    /// asserted since.
    fn value(&mut self, terms: &mut Terms, term: Term) -> Result<Value, Stopped>;

    /// Those assumptions, in their order, that made the last check unsatisfiable.
    fn core(&mut self) -> Result<Vec<Term>, Stopped>;

    /// Opens a scope.
    fn push(&mut self) -> Result<(), Stopped>;

    /// Closes the newest scope and forgets its assertions.
    fn pop(&mut self) -> Result<(), Stopped>;
}
