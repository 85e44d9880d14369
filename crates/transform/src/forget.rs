//! Wide arrays forgotten: each read of one, and each comparison of two, becomes an input.
//!
//! What is left can be turned into bits. It has more runs than the model, so its proofs carry over,
//! and a trace only if it happens to replay.

use quod_base::{Map, Stopped};
use quod_model::{Context, Invariant, Lift, Safety, System, Trace, Transform};
use quod_smt::is_wide_array;
use quod_term::{HasTerms, Substitution, Term};
use std::sync::Arc;

/// Forgets what wide arrays hold.
pub struct ForgetArrays;

/// Each new input, with the term that it stands for.
pub struct Guesses(Map<Term, Term>);

impl Transform<Safety> for ForgetArrays {
    type Target = Safety;
    type Lift = Guesses;

    fn apply(&self, model: &Safety, context: &mut Context) -> Result<(Safety, Guesses), Stopped> {
        let (terms, mut system) = (&mut context.terms, System::clone(&model.system));
        let wide = |term: &Term| is_wide_array(terms.sort(*term));
        system.variables.retain(|variable| !wide(&variable.term));
        system.inputs.retain(|input| !wide(input));
        system.actions.iter_mut().for_each(|one| one.updates.retain(|(target, _)| !wide(target)));
        let mut reads = terms.subterms(model.roots());
        reads.retain(|term| !wide(term) && terms.arguments(*term).iter().any(wide));
        let guesses = reads.iter().map(|&read| terms.variable("read", terms.sort(read)));
        let guesses: Vec<Term> = guesses.collect();
        system.inputs.extend(&guesses);

        let mut guessing = Substitution::new(reads.iter().copied().zip(guesses.iter().copied()));
        let guess = &mut |term: &mut Term| *term = guessing.apply(terms, *term);
        system.variables.iter_mut().flat_map(|one| &mut one.initial).for_each(&mut *guess);
        for action in &mut system.actions {
            guess(&mut action.guard);
            action.updates.iter_mut().for_each(|(_, value)| guess(value));
        }
        let mut bad = model.bad;
        guess(&mut bad);
        for conditions in [&mut system.init, &mut system.constraints, &mut system.fairness] {
            conditions.visit_terms(guess);
        }
        let guesses = Guesses(guesses.into_iter().zip(reads).collect());
        Ok((Safety { system: Arc::new(system), bad }, guesses))
    }
}

impl Lift<Safety, Safety> for Guesses {
    fn refutation(
        &self,
        model: &Safety,
        _: &Safety,
        mut trace: Trace,
        context: &mut Context,
    ) -> Result<Trace, Stopped> {
        for step in &mut trace.steps {
            step.inputs.retain(|(input, _)| !self.0.contains_key(input));
        }
        let mut ends_bad = false;
        let replayed = trace.replay(&model.system, &context.terms, &[model.bad], |moment| {
            ends_bad = moment.values[0].is_true();
        });
        if replayed.is_err() || !ends_bad {
            return Err(Stopped::Declined("the answer depends on what the arrays hold".into()));
        }
        Ok(trace)
    }

    fn proof(
        &self,
        _: &Safety,
        _: &Safety,
        mut proof: Invariant,
        context: &mut Context,
    ) -> Result<Invariant, Stopped> {
        let mut meaning = Substitution::new(self.0.clone());
        proof.visit_terms(&mut |term| *term = meaning.apply(&mut context.terms, *term));
        Ok(proof)
    }
}
