//! Claims about infinite runs: justice, and LTL through its tableau.

use crate::portfolio::{Solved, solve};
use crate::{Observer, Options};
use quod_base::Stopped;
use quod_check::{NotAccepted, check_violation};
use quod_model::{Context, Formula, Liveness, Node, Outcome, System};
use std::sync::Arc;
use std::time::Duration;

/// How long the search for a vacuous proof may add to an answer.
const VACUITY_TIME: Duration = Duration::from_secs(1);

/// Like [`solve`], for the claim that every fair run of `system` satisfies `formula`. A lasso is
/// one of `system` itself.
pub(crate) fn solve_formula(
    system: &Arc<System>,
    formula: &Formula,
    context: &mut Context,
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<Result<Solved<Liveness>, Stopped>, String> {
    let product = quod_transform::tableau(system, formula, &mut context.terms);
    let mut solved = match solve(&product, context, options, observer)? {
        Ok(solved) => solved,
        stopped => return Ok(stopped),
    };
    if let Outcome::Violated(lasso) = &mut solved.outcome {
        *lasso = lasso.restricted_to(system);
        if let Err(NotAccepted::Rejected(why)) =
            check_violation(system, formula, lasso, &context.terms)
        {
            let message =
                format!("a lasso was rejected and dropped ({why}); this is a bug in quod");
            observer.warning(&message);
            return Ok(Err(Stopped::Failed(message)));
        }
        return Ok(Ok(solved));
    }
    solved.accepted.trusted.insert(0, "ltl".into());
    if let [Node::Atom(_)] = formula.nodes[..] {
        let note =
            "without a temporal operator this speaks only of the first state; G(...) means always";
        solved.accepted.notes.push(note.into());
    }
    let any_run = Liveness { system: system.clone(), justice: vec![formula.observed] };
    let plain = Options {
        isolation: options.isolation,
        jobs: options.jobs,
        memory: options.memory,
        ..Options::default()
    };
    let budget = context.budget.part(2, VACUITY_TIME);
    if let Ok(Ok(Solved { outcome: Outcome::Holds(_), .. })) =
        context.on_budget(budget, |context| solve(&any_run, context, &plain, &mut ()))
    {
        let note = "this holds vacuously: the model has no fair infinite run";
        solved.accepted.notes.push(note.into());
    }

    Ok(Ok(solved))
}
