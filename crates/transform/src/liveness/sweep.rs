//! Sweeping before a reduction to safety, so that its monitor watches only the latches that remain.

use crate::blast::Bits;
use crate::{Blast, Reduction, Sweep};
use quod_base::{Map, Stopped};
use quod_model::{
    Action, Circuit, CircuitTrace, Context, Lift, Liveness, Reduced, Safety, System, Trace,
    Transform, Variable,
};
use quod_sat::Lit;
use quod_term::{Sort, Term, Value};
use std::time::Duration;

const SWEEPING_TIME: Duration = Duration::from_secs(3);

/// Turns a system into a swept circuit, and that into a system of truth variables.
pub struct SweepFair;

/// The way back through each of these steps.
pub struct Swept {
    question: Safety,
    bits: Bits,
    large: Circuit,
    reduction: Reduction,
    small: Circuit,
}

/// The circuit that watches the conditions of `model`, and the question that it was made for.
pub(super) fn blasted(
    model: &Liveness,
    context: &mut Context,
) -> Result<(Safety, Circuit, Bits), Stopped> {
    let question = Safety { system: model.system.clone(), bad: Term::FALSE };
    let (circuit, bits) = Blast::watching(&question, &model.conditions(), context)?;
    Ok((question, circuit, bits))
}

impl Transform<Liveness> for SweepFair {
    type Target = Liveness;
    type Lift = Swept;

    fn apply(&self, model: &Liveness, context: &mut Context) -> Result<(Liveness, Swept), Stopped> {
        let (question, large, bits) = blasted(model, context)?;
        let (cone, reduction) = Reduction::cone(&large);
        let (small, merges) = Sweep::within(SWEEPING_TIME, &cone, context)?;

        let terms = &mut context.terms;
        let states = small.latches.iter().map(|latch| &latch.state);
        let leaves: Vec<(Term, &[Lit])> = (small.inputs.iter().chain(states))
            .map(|leaf| (format!("swept.{}", leaf.variable()), std::slice::from_ref(leaf)))
            .map(|(name, leaf)| (terms.variable(name, Sort::Bool), leaf))
            .collect();
        let signals =
            quod_smt::signals(&small.aig, (0..small.aig.count()).map(Lit::of), leaves, terms);
        let mut formula =
            |&signal: &Lit| terms.signed(signals[signal.variable()], !signal.is_negated());
        let mut system = System {
            inputs: small.inputs.iter().map(&mut formula).collect(),
            constraints: small.constraints.iter().map(&mut formula).collect(),
            ..System::default()
        };
        let mut updates = Vec::new();
        for latch in &small.latches {
            let term = formula(&latch.state);
            system.variables.push(Variable { term, initial: latch.reset.map(Term::from) });
            updates.push((term, formula(&latch.next)));
        }
        system.actions.push(Action { label: "step".into(), guard: Term::TRUE, updates });
        let justice = small.watched.iter().map(formula).collect();
        let lift = Swept { question, bits, large, reduction: reduction.then(merges), small };
        Ok((Liveness { system: system.into(), justice }, lift))
    }
}

impl Lift<Liveness, Liveness> for Swept {
    fn refutation(
        &self,
        model: &Liveness,
        swept: &Liveness,
        lasso: Trace,
        context: &mut Context,
    ) -> Result<Trace, Stopped> {
        let read = |choices: &[(Term, Value)], leaves: &mut dyn Iterator<Item = Term>| {
            let choices: Map<Term, bool> =
                choices.iter().map(|(leaf, value)| (*leaf, value.is_true())).collect();
            leaves.map(|leaf| choices.get(&leaf) == Some(&true)).collect()
        };
        let System { variables, inputs, .. } = &*swept.system;
        let run = CircuitTrace {
            initial: read(&lasso.initial, &mut variables.iter().map(|variable| variable.term)),
            inputs: (lasso.steps.iter())
                .map(|step| read(&step.inputs, &mut inputs.iter().copied()))
                .collect(),
        };
        let run = self.reduction.refutation(&self.large, &self.small, run, context)?;
        let run = self.bits.refutation(&self.question, &self.large, run, context)?;
        let closed =
            Trace { loop_start: lasso.loop_start, ..run }.closed_on(&model.system, &context.terms);
        closed.map_err(Stopped::Failed)?.ok_or_else(|| {
            Stopped::Declined("the latches that were swept away do not repeat with the loop".into())
        })
    }

    fn proof(
        &self,
        _: &Liveness,
        _: &Liveness,
        mut proof: Reduced,
        _: &mut Context,
    ) -> Result<Reduced, Stopped> {
        proof.steps.insert(0, "sweep".into());
        Ok(proof)
    }
}
