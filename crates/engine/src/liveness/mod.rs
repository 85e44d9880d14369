//! Engines that look for fair runs by asking other engines.

mod countdown;
mod rlive;

pub use countdown::Countdown;
pub use rlive::Rlive;

use quod_base::Stopped;
use quod_model::{Context, Engine, Liveness, Outcome, Reduced, Safety};
use quod_transform::count_rounds;

/// k-liveness (Claessen and Sörensson, 2012): asks a safety engine, for ever greater `k`, whether a
/// run can meet the fairness conditions more than `k` times. Its proofs hold for infinite state too.
/// The engine is run on a new model each time.
pub struct KLiveness<E>(pub E);

impl<E: Engine<Safety>> Engine<Liveness> for KLiveness<E> {
    fn run(
        &mut self,
        model: &Liveness,
        context: &mut Context,
    ) -> Result<Outcome<Liveness>, Stopped> {
        let mut limit = 0;
        loop {
            context.budget.poll()?;
            let (product, _) = count_rounds(model, limit, &mut context.terms);
            match self.0.run(&product, context)? {
                Outcome::Holds(invariant) => {
                    return Ok(Outcome::Holds(Reduced {
                        certificate: Some((product, invariant)),
                        steps: vec!["k-liveness".into()],
                    }));
                }
                Outcome::Violated(run) => {
                    if let Some(lasso) =
                        model.lasso_in(&run, &context.terms).map_err(Stopped::Failed)?
                    {
                        return Ok(Outcome::Violated(lasso));
                    }
                }
                Outcome::Unknown(reason) => return Ok(Outcome::Unknown(reason)),
            }
            limit = (2 * limit).max(1);
        }
    }
}

/// Runs an engine on the cone of influence of the fairness conditions. A lasso of the cone is
/// repeated until the whole state recurs; if that takes too long, the engine gets the whole system.
pub struct InCone<E>(pub E);

impl<E: Engine<Liveness>> Engine<Liveness> for InCone<E> {
    fn run(
        &mut self,
        model: &Liveness,
        context: &mut Context,
    ) -> Result<Outcome<Liveness>, Stopped> {
        let system = model.system.cone(&context.terms, &model.justice);
        if system.variables.len() < model.system.variables.len() {
            let cone = Liveness { system: system.into(), justice: model.justice.clone() };
            let outcome = self.0.run(&cone, context)?;
            let Outcome::Violated(lasso) = outcome else { return Ok(outcome) };
            if let Some(lasso) =
                lasso.closed_on(&model.system, &context.terms).map_err(Stopped::Failed)?
            {
                return Ok(Outcome::Violated(lasso));
            }
        }
        self.0.run(model, context)
    }
}
