//! Liveness to safety (Biere, Artho and Schuppan, 2002): a monitor saves the state at a moment of
//! its choice, and it is bad to meet that state again after all fairness conditions.

use super::Monitor;
use quod_base::Stopped;
use quod_model::{Context, Invariant, Lift, Liveness, Reduced, Safety, Trace, Transform, Variable};
use quod_term::Value;

/// Looks for a fair lasso with a safety engine.
#[derive(Clone, Copy, Debug)]
pub struct LivenessToSafety;

impl Transform<Liveness> for LivenessToSafety {
    type Target = Safety;
    type Lift = Self;

    fn apply(&self, model: &Liveness, context: &mut Context) -> Result<(Safety, Self), Stopped> {
        let (terms, mut monitor) = (&mut context.terms, Monitor::new(&model.system));
        let save = monitor.guess(terms, "l2s.save");
        let (saved, in_loop) = monitor.latch(terms, "l2s.saved", save);
        let waiting = terms.not(saved);
        let (saves_now, mut closed) = (terms.and([save, waiting]), vec![saved]);
        for &Variable { term, .. } in &model.system.variables {
            let (copy, zero) =
                (terms.copy(term, ".saved"), terms.constant(Value::zero(terms.sort(term))));
            monitor.system.variables.push(Variable { term: copy, initial: Some(zero) });
            monitor.updates.push((copy, terms.ite(saves_now, term, copy)));
            closed.push(terms.equal(term, copy));
        }
        for (number, condition) in model.conditions().into_iter().enumerate() {
            let met = terms.and([in_loop, condition]);
            closed.push(monitor.latch(terms, format!("l2s.met{number}"), met).0);
        }
        monitor.system.fairness.clear();
        Ok((Safety { system: monitor.finish().into(), bad: terms.and(closed) }, Self))
    }
}

impl Lift<Liveness, Safety> for LivenessToSafety {
    fn refutation(
        &self,
        model: &Liveness,
        _: &Safety,
        run: Trace,
        context: &mut Context,
    ) -> Result<Trace, Stopped> {
        let lasso = model.lasso_in(&run, &context.terms).map_err(Stopped::Failed)?;
        lasso.ok_or_else(|| {
            Stopped::Failed("the trace holds no fair loop; this is a bug in quod".into())
        })
    }

    fn proof(
        &self,
        model: &Liveness,
        product: &Safety,
        invariant: Invariant,
        context: &mut Context,
    ) -> Result<Reduced, Stopped> {
        if !model
            .system
            .variables
            .iter()
            .all(|variable| context.terms.sort(variable.term).is_finite())
        {
            let reason =
                "there is no fair lasso, but with infinitely many states a run need not be one";
            return Err(Stopped::Declined(reason.into()));
        }
        Ok(Reduced { certificate: Some((product.clone(), invariant)), steps: vec!["l2s".into()] })
    }
}
