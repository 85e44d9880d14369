//! Which solver to start.

use crate::backend::Driver;
use crate::process::{Process, SolverCommand};
use crate::z3::Z3;
use crate::{BitSolver, Solver};
use quod_base::Stopped;
use quod_term::{NumberOp, Op, Sort, Term, Terms};
use std::str::FromStr;

/// The value of `--solver`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum SolverChoice {
    /// The bit-blaster for formulas that it handles, and Z3 for all others.
    #[default]
    Automatic,
    /// Our bit-blaster on CaDiCaL.
    Cadical,
    /// The embedded Z3.
    Z3,
    /// A program that speaks SMT-LIB 2.
    Process(SolverCommand),
}

impl SolverChoice {
    /// A new solver for formulas that use the sorts and operators of `sample`. With an empty
    /// sample, they may use every sort in the store.
    pub fn start(&self, terms: &Terms, sample: &[Term]) -> Result<Box<dyn Solver>, Stopped> {
        Ok(match self {
            Self::Cadical => Box::new(BitSolver::default()),
            Self::Automatic if has_only(terms, sample, BitSolver::handles) => {
                Box::new(BitSolver::default())
            }
            Self::Process(command) => Box::new(Driver::new(Process::new(command)?)),
            Self::Automatic | Self::Z3 => Box::new(Driver::new(Z3::new(&[])?)),
        })
    }

    /// Like [`Self::start`], tuned for very many small queries.
    pub fn start_incremental(
        &self,
        terms: &Terms,
        sample: &[Term],
    ) -> Result<Box<dyn Solver>, Stopped> {
        if !matches!(self, Self::Automatic | Self::Z3)
            || has_only(terms, sample, BitSolver::handles)
        {
            return self.start(terms, sample);
        }
        let is_unknown = |term: &&Term| terms.value(**term).is_none();
        let is_linear = |&term: &Term| match (terms.op(term), terms.arguments(term)) {
            (Op::Number(NumberOp::Multiply), factors) => {
                factors.iter().filter(is_unknown).count() < 2
            }
            (Op::Number(NumberOp::Divide | NumberOp::Modulo), [_, divisor]) => {
                !is_unknown(&divisor)
            }
            _ => true,
        };
        // Z3's older simplex starts faster, and only arrays need it to track which atoms matter.
        let mut parameters = Vec::new();
        if terms.subterms(sample.iter().copied()).iter().all(is_linear) {
            parameters.push((c"arith.solver", 2));
            if has_only(terms, sample, |sort| sort == Sort::Bool || sort.is_number()) {
                parameters.push((c"relevancy", 0));
            }
        }
        Ok(Box::new(Driver::new(Z3::new(&parameters)?)))
    }

    /// Does the part of [`Self::start`] that forked workers can inherit: loading Z3.
    pub fn prepare(&self, terms: &Terms, sample: &[Term]) -> Result<(), Stopped> {
        match self {
            Self::Automatic if !has_only(terms, sample, BitSolver::handles) => Z3::load(),
            Self::Z3 => Z3::load(),
            _ => Ok(()),
        }
    }

    /// Whether this choice leaves formulas of finite sorts to the bit-blaster.
    pub fn blasts(&self) -> bool {
        matches!(self, Self::Automatic | Self::Cadical)
    }
}

/// Whether the sorts in `sample`, or in the store if it is empty, all pass `test`.
pub fn has_only(terms: &Terms, sample: &[Term], test: fn(Sort) -> bool) -> bool {
    let handles = |term: &Term| test(terms.sort(*term));
    terms.all_sorts(test)
        || !sample.is_empty()
            && sample.iter().all(handles)
            && terms.subterms(sample.iter().copied()).iter().all(handles)
}

impl FromStr for SolverChoice {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "auto" => Ok(Self::Automatic),
            "cadical" => Ok(Self::Cadical),
            "z3" => Ok(Self::Z3),
            _ => name.parse().map(Self::Process),
        }
    }
}
