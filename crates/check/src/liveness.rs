//! Lassos, and proofs that there is no fair run.

use crate::{Accepted, Checkable, NotAccepted};
use quod_model::{Context, Formula, Liveness, Reduced, System, Trace};
use quod_term::{Term, Terms};

impl Checkable for Liveness {
    fn check_refutation(
        &self,
        lasso: &Trace,
        context: &mut Context,
    ) -> Result<Accepted, NotAccepted> {
        fair_word(&self.system, &self.justice, &[], lasso, &context.terms)
            .map(|_| Accepted::default())
    }

    fn check_proof(&self, proof: &Reduced, context: &mut Context) -> Result<Accepted, NotAccepted> {
        let mut trusted = proof.steps.clone();
        if let Some((product, invariant)) = &proof.certificate {
            trusted.extend(product.check_proof(invariant, context)?.trusted);
        }
        // The notes speak of the product, whose monitor may rule out runs that the model has.
        Ok(Accepted { trusted, unchecked: proof.certificate.is_none(), ..Accepted::default() })
    }
}

/// Checks that `lasso` is a fair run of `system` on which `formula` is false. The formula is
/// evaluated directly, so its translation is not trusted.
pub fn check_violation(
    system: &System,
    formula: &Formula,
    lasso: &Trace,
    terms: &Terms,
) -> Result<Accepted, NotAccepted> {
    let observed = [&[formula.observed][..], &formula.atoms()].concat();
    let (moments, start) = fair_word(system, &[formula.observed], &observed, lasso, terms)?;
    let seen = |moments: &[Vec<bool>]| -> Vec<Vec<bool>> {
        moments.iter().filter(|moment| moment[0]).map(|moment| moment[1..].to_vec()).collect()
    };
    if formula.holds_on(&seen(&moments), seen(&moments[..start]).len()) {
        return Err(NotAccepted::Rejected("the formula holds on the lasso".into()));
    }
    Ok(Accepted::default())
}

/// The truth of `observed` at each moment of `lasso`, and the start of its loop, if that is fair.
fn fair_word(
    system: &System,
    justice: &[Term],
    observed: &[Term],
    lasso: &Trace,
    terms: &Terms,
) -> Result<(Vec<Vec<bool>>, usize), NotAccepted> {
    let start =
        lasso.loop_start.ok_or_else(|| NotAccepted::Rejected("the trace has no loop".into()))?;
    let (all, mut moments) = ([observed, justice, &system.fairness].concat(), Vec::new());
    let record = |moment: quod_model::Moment<'_>| {
        moments.push(moment.values.iter().map(|value| value.is_true()).collect::<Vec<_>>())
    };
    lasso.replay(system, terms, &all, record).map_err(NotAccepted::Rejected)?;
    if !(observed.len()..all.len())
        .all(|condition| moments[start..].iter().any(|moment| moment[condition]))
    {
        return Err(NotAccepted::Rejected(
            "the loop misses a justice or fairness condition".into(),
        ));
    }
    moments.iter_mut().for_each(|moment| moment.truncate(observed.len()));
    Ok((moments, start))
}
