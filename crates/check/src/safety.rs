//! Traces and invariants of safety properties.

use crate::{Accepted, Checkable, NotAccepted};
use quod_base::{Set, Stopped};
use quod_model::{Context, Invariant, Links, Safety, Start, Trace, Unroller};
use quod_smt::Solver;
use quod_term::Term;

impl Checkable for Safety {
    fn check_refutation(
        &self,
        trace: &Trace,
        context: &mut Context,
    ) -> Result<Accepted, NotAccepted> {
        let mut reached = false;
        trace
            .replay(&self.system, &context.terms, &[self.bad], |moment| {
                reached = moment.values[0].is_true()
            })
            .map_err(NotAccepted::Rejected)?;
        if !reached {
            return Err(NotAccepted::Rejected("the trace does not end in a bad state".into()));
        }
        Ok(Accepted::default())
    }

    fn check_proof(
        &self,
        invariant: &Invariant,
        context: &mut Context,
    ) -> Result<Accepted, NotAccepted> {
        let system = &self.system;
        let own: Set<Term> = system
            .variables
            .iter()
            .map(|variable| variable.term)
            .chain(system.inputs.clone())
            .collect();
        let mentioned = context.terms.variables(invariant.conjuncts.iter().copied());
        if let Some(&stranger) = mentioned.iter().find(|variable| !own.contains(variable)) {
            let name = context.terms.name(stranger);
            return Err(NotAccepted::Rejected(format!(
                "the invariant mentions `{name}`, which the model lacks"
            )));
        }
        let mut good = invariant.conjuncts.clone();
        good.push(context.terms.not(self.bad));

        let mut accepted = Accepted::default();
        let mut base = Run::new(self, &good, Start::Initial, context)?;
        for moment in 0..invariant.depth {
            base.reach(moment, context)?;
            if moment == 0 && !base.solver.check(&mut context.terms, &[], &context.budget)? {
                accepted
                    .notes
                    .push("this holds vacuously: the model has no legal initial state".into());
                return Ok(accepted);
            }
            if !base.prove(&good, moment, context)? {
                return Err(NotAccepted::Rejected(format!(
                    "the invariant can fail at step {moment}"
                )));
            }
        }

        let mut step = Run::new(self, &good, Start::Anywhere, context)?;
        for moment in 0..invariant.depth {
            step.reach(moment, context)?;
            for &conjunct in &good {
                let assumed = step.unroller.at(&mut context.terms, conjunct, moment);
                step.solver.assert(&mut context.terms, assumed)?;
            }
        }
        step.reach(invariant.depth, context)?;
        if !step.prove(&good, invariant.depth, context)? {
            return Err(NotAccepted::Rejected("the invariant is not inductive".into()));
        }
        Ok(accepted)
    }
}

/// A fresh solver that holds a growing run.
struct Run {
    unroller: Unroller,
    solver: Box<dyn Solver>,
}

impl Run {
    fn new(
        model: &Safety,
        good: &[Term],
        start: Start,
        context: &mut Context,
    ) -> Result<Self, Stopped> {
        let solver = context.solver.start(&context.terms, &[&model.roots(), good].concat())?;
        Ok(Self {
            unroller: Unroller::new(&model.system, &mut context.terms, start, Links::Substitute),
            solver,
        })
    }

    fn reach(&mut self, moment: usize, context: &mut Context) -> Result<(), Stopped> {
        let reaches = self.unroller.reaches(&mut context.terms, moment);
        self.solver.assert(&mut context.terms, reaches)
    }

    /// Whether all `claims` hold at `moment`. Many small queries are far cheaper than one large
    /// one, and each claim that is proved helps with the next.
    fn prove(
        &mut self,
        claims: &[Term],
        moment: usize,
        context: &mut Context,
    ) -> Result<bool, Stopped> {
        let terms = &mut context.terms;
        for &claim in claims {
            let claim = self.unroller.at(terms, claim, moment);
            let negation = terms.not(claim);
            if claim != Term::TRUE && self.solver.check(terms, &[negation], &context.budget)? {
                return Ok(false);
            }
            self.solver.assert(terms, claim)?;
        }
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use quod_model::{Action, Step, System, Variable};
    use quod_term::{BitsOp, Sort, Terms, Value};
    use std::sync::Arc;

    /// A three-bit counter that adds 2 when `go` is set, and the question whether it reaches `target`.
    fn counter(target: i32) -> (Safety, Context) {
        let mut terms = Terms::new();
        let (count, go) =
            (terms.variable("count", Sort::Bits(3)), terms.variable("go", Sort::Bool));
        let [zero, two, target] = [0, 2, target].map(|number| terms.bits(3, number));
        let next = terms.apply(BitsOp::Add, &[count, two]);
        let system = System {
            variables: vec![Variable { term: count, initial: Some(zero) }],
            inputs: vec![go],
            actions: vec![Action { label: "add".into(), guard: go, updates: vec![(count, next)] }],
            ..System::default()
        };
        (Safety { system: Arc::new(system), bad: terms.equal(count, target) }, Context::new(terms))
    }

    fn rejection(result: Result<Accepted, NotAccepted>) -> String {
        let Err(NotAccepted::Rejected(reason)) = result else { panic!("not rejected: {result:?}") };
        reason
    }

    #[test]
    fn only_a_real_run_to_a_bad_state_is_accepted() {
        let (model, context) = &mut counter(4);
        let (count, go) = (model.system.variables[0].term, model.system.inputs[0]);
        let trace = |choices: &[bool]| Trace {
            steps: choices
                .iter()
                .map(|&set| Step { inputs: vec![(go, Value::Bool(set))], action: 0 })
                .collect(),
            ..Trace::default()
        };
        assert!(model.check_refutation(&trace(&[true, true, false]), context).is_ok());
        assert!(
            rejection(model.check_refutation(&trace(&[true, false, true]), context))
                .contains("not enabled")
        );
        assert!(
            rejection(model.check_refutation(&trace(&[true, true]), context))
                .contains("does not end")
        );
        assert!(rejection(model.check_refutation(&trace(&[]), context)).contains("no steps"));
        let cheat = Trace { initial: vec![(count, Value::bits(3, 4))], ..trace(&[false]) };
        assert!(rejection(model.check_refutation(&cheat, context)).contains("initial value"));
    }

    #[test]
    fn only_an_inductive_invariant_is_accepted() {
        let (model, context) = &mut counter(5);
        let odd = context.terms.bit(model.system.variables[0].term, 0);
        let (even, stranger) =
            (context.terms.not(odd), context.terms.variable("stranger", Sort::Bool));
        let mut check = |conjuncts: &[Term], depth| {
            model.check_proof(&Invariant { conjuncts: conjuncts.into(), depth }, context)
        };
        assert_eq!(check(&[even], 1), Ok(Accepted::default()));
        assert_eq!(check(&[], 4), Ok(Accepted::default()));
        assert!(rejection(check(&[], 3)).contains("not inductive"));
        assert!(rejection(check(&[even], 0)).contains("not inductive"));
        assert!(rejection(check(&[odd], 1)).contains("step 0"));
        assert!(rejection(check(&[even, stranger], 1)).contains("stranger"));
    }

    #[test]
    fn induction_cannot_hide_a_failure_in_its_base() {
        let (model, context) = &mut counter(4);
        let result = model.check_proof(&Invariant { conjuncts: Vec::new(), depth: 4 }, context);
        assert!(rejection(result).contains("step 2"));
    }
}
