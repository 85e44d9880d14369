//! k-liveness on circuits, with one IC3 for all `k`.
//!
//! The counter always ends at its last flag, and a greater `k` only lets one more flag start unset.
//! So the lemmas speak of how many rounds are left, and none has to be learnt again.

use crate::Ic3;
use quod_base::Stopped;
use quod_model::{Context, Engine, Lift, Liveness, Outcome, Reduced, Safety, Transform};
use quod_term::Term;
use quod_transform::{Blast, Cone, count_rounds};

use std::sync::Arc;

/// How many flags the counter has at first.
const FIRST_LENGTH: usize = 64;

/// k-liveness with bit-level IC3, whose lemmas must mention only latches.
pub struct Countdown(pub Ic3);

impl Engine<Liveness> for Countdown {
    fn run(
        &mut self,
        model: &Liveness,
        context: &mut Context,
    ) -> Result<Outcome<Liveness>, Stopped> {
        let mut length = FIRST_LENGTH;
        loop {
            if let Some(outcome) = self.count(model, length, context)? {
                return Ok(outcome);
            }
            length *= 4;
        }
    }
}

impl Countdown {
    /// The answer, unless a run without a fair loop ends more than `length` rounds.
    fn count(
        &self,
        model: &Liveness,
        length: usize,
        context: &mut Context,
    ) -> Result<Option<Outcome<Liveness>>, Stopped> {
        let (mut product, flags) = count_rounds(model, length, &mut context.terms);
        flags.iter().for_each(|&flag| start_as(&mut product, flag, true));
        let (large, bits) = Blast::watching(&product, &flags, context)?;
        let (circuit, cone) = Cone.apply(&large, context)?;
        let mut search = self.0.start(&circuit, context)?;
        let mut set = length;

        loop {
            let outcome = search.run()?;
            let outcome = cone.outcome(&large, &circuit, outcome, search.context)?;
            match bits.outcome(&product, &large, outcome, search.context)? {
                Outcome::Holds(invariant) => {
                    let certificate = Some((product, invariant));
                    return Ok(Some(Outcome::Holds(Reduced {
                        certificate,
                        steps: vec!["k-liveness".into()],
                    })));
                }
                Outcome::Violated(run) => {
                    let lasso = model.lasso_in(&run, &search.context.terms);
                    if let Some(lasso) = lasso.map_err(Stopped::Failed)? {
                        return Ok(Some(Outcome::Violated(lasso)));
                    }
                }
                Outcome::Unknown(reason) => return Ok(Some(Outcome::Unknown(reason))),
            }
            if set == 0 {
                return Ok(None);
            }
            set -= 1;
            search.lower(set);
            start_as(&mut product, flags[set], false);
        }
    }
}

fn start_as(product: &mut Safety, flag: Term, value: bool) {
    let mut variables = Arc::make_mut(&mut product.system).variables.iter_mut().rev();
    variables.find(|own| own.term == flag).expect("a flag of the product").initial =
        Some(value.into());
}
