//! Which solver to start.

use crate::{BitSolver, Solver};
use quod_base::Stopped;
use quod_term::{Term, Terms};
use std::str::FromStr;

/// The value of `--solver`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum SolverChoice {
    /// The built-in solver that suits the formulas.
    #[default]
    Automatic,
    /// Our bit-blaster on CaDiCaL.
    Cadical,
}

impl SolverChoice {
    /// A new solver for formulas that use the sorts and operators of `sample`.
    pub fn start(&self, _terms: &Terms, _sample: &[Term]) -> Result<Box<dyn Solver>, Stopped> {
        match self {
            Self::Automatic | Self::Cadical => Ok(Box::new(BitSolver::default())),
        }
    }
}

impl FromStr for SolverChoice {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "auto" => Ok(Self::Automatic),
            "cadical" => Ok(Self::Cadical),
            _ => Err(format!("unknown solver `{name}`; the solvers are auto and cadical")),
        }
    }
}
