//! Interpolation-based model checking (McMillan, "Interpolation and SAT-Based Model Checking").
//!
//! If no bad moment is within `k` steps of the frontier's successors, an interpolant widens those
//! successors. The widened sets add up to an invariant, or grow too wide and `k` is raised.

use crate::bounded::{Unrollable, Unrolling};
use quod_base::Stopped;
use quod_model::{Context, Engine, Invariant, Links, Outcome, Safety, Start, Unroller};
use quod_smt::Interpolator;
use quod_term::{Term, Terms};

/// The engine `imc`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Imc {
    /// The greatest number of steps to unroll.
    pub bound: Option<usize>,
}

impl Engine<Safety> for Imc {
    fn run(&mut self, model: &Safety, context: &mut Context) -> Result<Outcome<Safety>, Stopped> {
        let (mut base, mut good_moments) = (model.unroll(Start::Initial, context)?, 0);
        let [mut step, mut future] = [(); 2].map(|()| {
            Unroller::new(&model.system, &mut context.terms, Start::Anywhere, Links::Substitute)
        });
        let initial = model.system.initial_condition(&mut context.terms);
        let constraints = context.terms.and(model.system.constraints.iter().copied());
        let mut depth = 1;
        while depth <= self.bound.unwrap_or(usize::MAX) {
            while good_moments <= depth {
                if base.can_be_bad(context)? {
                    return Ok(Outcome::Violated(base.refutation(context)?));
                }
                base.extend(context)?;
                good_moments += 1;
            }
            context.progress(format_args!("k = {depth}"));
            let (terms, budget) = (&mut context.terms, &context.budget);
            let failure = bad_within(&mut future, terms, model.bad, depth - 1);
            let (failure, read) = future.leaving_state(terms, failure);
            let stepped =
                [step.reaches(terms, 0), step.reaches(terms, 1), step.arrives(terms, &read, 1)];
            let mut interpolator = Interpolator::new(&context.solver, terms, &model.roots())?;
            let mut outside = context.solver.start(terms, &model.roots())?;
            outside.assert(terms, constraints)?;
            let mut rings = vec![initial];
            loop {
                let frontier = rings[rings.len() - 1];
                let beyond = terms.not(frontier);
                outside.assert(terms, beyond)?;
                let frontier = step.at(terms, frontier, 0);
                let successors = terms.and(stepped.into_iter().chain([frontier]));
                let Some(ring) = interpolator.interpolate(terms, successors, failure, budget)?
                else {
                    break;
                };
                if !outside.check(terms, &[ring], budget)? {
                    let conjuncts = vec![terms.or(rings)];
                    return Ok(Outcome::Holds(Invariant { conjuncts, depth: 1 }));
                }
                rings.push(ring);
            }
            // Each ring has shown one more step to be safe.
            depth += (rings.len() - 1).max(1);
        }
        let bound = self.bound.unwrap_or_default();
        Ok(Outcome::Unknown(format!("no invariant from interpolants within {bound} steps")))
    }
}

/// That a run is bad within `steps` steps. It need not go on after that.
fn bad_within(unroller: &mut Unroller, terms: &mut Terms, bad: Term, steps: usize) -> Term {
    (0..=steps).rev().fold(Term::FALSE, |later, moment| {
        let now = unroller.at(terms, bad, moment);
        let parts = [unroller.reaches(terms, moment), terms.or([now, later])];
        terms.and(parts)
    })
}
