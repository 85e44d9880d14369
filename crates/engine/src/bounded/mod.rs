//! Bounded model checking and k-induction, written once for circuits and for systems of words.

mod bits;
mod words;

pub(crate) use bits::solver_for;

use quod_base::Stopped;
use quod_model::{Context, Engine, Model, Outcome, Start};

/// A model whose runs can be laid out in a solver.
pub trait Unrollable: Model + Sized {
    /// The solver, with what it holds.
    type Run<'a>: Unrolling<Self>
    where
        Self: 'a;

    /// A solver that holds the first moment of a run.
    fn unroll(&self, start: Start, context: &mut Context) -> Result<Self::Run<'_>, Stopped>;

    /// The proof that the property itself is inductive at this depth.
    fn inductive_at(depth: usize) -> Self::Proof;
}

/// A solver that holds a run whose moments, all but the last, are not bad.
pub trait Unrolling<M: Model> {
    /// Whether the last moment can be bad.
    fn can_be_bad(&mut self, context: &mut Context) -> Result<bool, Stopped>;

    /// Demands that the last moment is not bad, and adds another.
    fn extend(&mut self, context: &mut Context) -> Result<(), Stopped>;

    /// The run that [`Self::can_be_bad`] has just found.
    fn refutation(&mut self, context: &mut Context) -> Result<M::Refutation, Stopped>;
}

/// Looks for ever longer runs to a bad state. It finds a shortest one, and proves nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bmc {
    /// The greatest number of steps to try.
    pub bound: Option<usize>,
}

impl<M: Unrollable> Engine<M> for Bmc {
    fn run(&mut self, model: &M, context: &mut Context) -> Result<Outcome<M>, Stopped> {
        let mut run = model.unroll(Start::Initial, context)?;
        for depth in 0.. {
            if run.can_be_bad(context)? {
                return Ok(Outcome::Violated(run.refutation(context)?));
            }
            if self.bound == Some(depth) {
                return Ok(Outcome::Unknown(format!("no counterexample within {depth} steps")));
            }
            context.progress(format_args!("depth {depth}"));
            run.extend(context)?;
        }
        unreachable!("the budget ends first")
    }
}

/// k-induction (Sheeran, Singh and Stålmarck): if no `k` good moments lead to a bad one, and the
/// first `k` moments are good, then all are.
#[derive(Clone, Copy, Debug, Default)]
pub struct Induction {
    /// The greatest `k` to try.
    pub bound: Option<usize>,
    /// Leaves the base case until the step case holds. That suits a portfolio which also runs BMC.
    pub step_first: bool,
}

impl<M: Unrollable> Engine<M> for Induction {
    fn run(&mut self, model: &M, context: &mut Context) -> Result<Outcome<M>, Stopped> {
        let (mut base, mut step) =
            (model.unroll(Start::Initial, context)?, model.unroll(Start::Anywhere, context)?);
        let mut good_moments = 0;
        for depth in 1..=self.bound.unwrap_or(usize::MAX) {
            step.extend(context)?;
            let mut inductive = self.step_first && !step.can_be_bad(context)?;
            while good_moments < depth && (inductive || !self.step_first) {
                if base.can_be_bad(context)? {
                    return Ok(Outcome::Violated(base.refutation(context)?));
                }
                base.extend(context)?;
                good_moments += 1;
            }
            inductive |= !self.step_first && !step.can_be_bad(context)?;
            if inductive {
                return Ok(Outcome::Holds(M::inductive_at(depth)));
            }
            context.progress(format_args!("k = {depth}"));
        }
        Ok(Outcome::Unknown(format!(
            "not inductive within {} steps",
            self.bound.unwrap_or_default()
        )))
    }
}
