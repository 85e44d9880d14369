//! From a proof by k-induction to an ordinary inductive invariant, one interpolant for each step.

use quod_base::{Set, Stopped};
use quod_model::{Context, Invariant, Links, Safety, Start, Unroller};
use quod_smt::Interpolator;
use quod_term::Term;

/// A formula over the variables alone that holds at first, is kept by every step and excludes
/// every bad moment.
pub fn one_step_invariant(
    model: &Safety,
    proof: Invariant,
    context: &mut Context,
) -> Result<Term, Stopped> {
    let safe = context.terms.not(model.bad);
    let mut good = context.terms.and(proof.conjuncts.into_iter().chain([safe]));
    let inputs: Set<Term> = model.system.inputs.iter().copied().collect();
    if context.terms.variables([good]).iter().any(|variable| inputs.contains(variable)) {
        good = separate(model, good, proof.depth, 0, context)?;
    }
    for depth in (1..proof.depth).rev() {
        let more = separate(model, good, depth, 1, context)?;
        good = context.terms.and([good, more]);
    }
    Ok(good)
}

/// A set of states from which `good` cannot first fail after exactly `ahead` steps. It holds all
/// that follow `depth` good moments, and all that a run reaches sooner.
fn separate(
    model: &Safety,
    good: Term,
    depth: usize,
    ahead: usize,
    context: &mut Context,
) -> Result<Term, Stopped> {
    let terms = &mut context.terms;
    let [mut leaving, mut early, mut late] = [Start::Anywhere, Start::Initial, Start::Anywhere]
        .map(|start| Unroller::new(&model.system, terms, start, Links::Substitute));
    let mut failure = Vec::new();
    for moment in 0..=ahead {
        let holds = leaving.at(terms, good, moment);
        failure.extend([leaving.reaches(terms, moment), terms.signed(holds, moment < ahead)]);
    }
    let failure = terms.and(failure);
    let (failure, read) = leaving.leaving_state(terms, failure);

    let (mut run, mut good_run, mut arrivals) = (Vec::new(), Vec::new(), Vec::new());
    for moment in 0..depth {
        run.push(early.reaches(terms, moment));
        let arrived = early.arrives(terms, &read, moment);
        arrivals.push(terms.and(run.iter().copied().chain([arrived])));
        good_run.extend([late.reaches(terms, moment), late.at(terms, good, moment)]);
    }
    good_run.extend([late.reaches(terms, depth), late.arrives(terms, &read, depth)]);
    arrivals.push(terms.and(good_run));
    let arrivals = terms.or(arrivals);
    Interpolator::new(&context.solver, terms, &[arrivals, failure])?
        .interpolate(terms, arrivals, failure, &context.budget)?
        .ok_or_else(|| Stopped::Failed("an engine's invariant is not inductive".into()))
}
