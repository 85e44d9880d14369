//! Findings about several claims. Each kind of evidence is checked as it is on its own.

use crate::{Accepted, Checkable, NotAccepted, check_violation};
use quod_model::{Claim, Claims, Context, Evidence, Finding, Findings, Liveness, Safety, Trace};

impl Checkable for Claims {
    fn check_proof(
        &self,
        found: &Findings,
        context: &mut Context,
    ) -> Result<Accepted, NotAccepted> {
        let mut accepted = Accepted::default();
        for Finding { claims, evidence, .. } in &found.settled {
            match evidence {
                Evidence::Invariant(invariant) => {
                    let safety = self.safety(claims, &mut context.terms).ok_or_else(|| {
                        NotAccepted::Rejected("an invariant cannot prove this claim".into())
                    })?;
                    let whole = Safety { system: self.system.clone(), ..safety };
                    accepted.notes.extend(whole.check_proof(invariant, context)?.notes);
                }
                Evidence::NoFairRun(proof) => {
                    let lacking = || NotAccepted::Rejected("the proof has no invariant".into());
                    let (product, invariant) = proof.certificate.as_ref().ok_or_else(lacking)?;
                    product.check_proof(invariant, context)?;
                }
                Evidence::FixedPoint => {}
                Evidence::Refutation(run) => {
                    claims.iter().try_for_each(|&claim| check_run(self, claim, run, context))?
                }
                Evidence::Explanation(run) => run
                    .replay(&self.system, &context.terms, &[], |_| {})
                    .map_err(NotAccepted::Rejected)?,
            }
        }
        Ok(accepted)
    }

    fn check_refutation(
        &self,
        found: &Findings,
        context: &mut Context,
    ) -> Result<Accepted, NotAccepted> {
        self.check_proof(found, context)
    }
}

/// Checks that `run` alone refutes the claim at `position`.
fn check_run(
    model: &Claims,
    position: usize,
    run: &Trace,
    context: &mut Context,
) -> Result<(), NotAccepted> {
    let (system, claim) = (model.system.clone(), &model.claims[position]);
    match (claim, claim.linear(), claim.bad(), run.loop_start) {
        (Claim::Justice(justice), ..) => {
            Liveness { system, justice: justice.clone() }.check_refutation(run, context)
        }
        (_, Some(formula), _, Some(_)) => check_violation(&system, &formula, run, &context.terms),
        (.., Some(bad), None) if model.finite_runs_refute(position, context)? => {
            Safety { system, bad }.check_refutation(run, context)
        }
        _ => Err(NotAccepted::Rejected("this run alone cannot refute the claim".into())),
    }
    .map(drop)
}
