//! Time reversed: runs start at a bad moment and step backwards, and an initial moment is bad.
//!
//! The reversed system keeps the variables and the actions' numbers. Each action guesses the
//! earlier values of what it changed. An input that ties one moment's conditions to its step
//! becomes state.

use crate::{one_step_invariant, pinned};
use quod_base::{OrderedMap, Set, Stopped};
use quod_model::{
    Action, Context, Invariant, Lift, Safety, Step, System, Trace, Transform, Variable,
};
use quod_term::{Substitution, Term, Terms};
use std::sync::Arc;

/// Reverses a safety question.
pub struct Reverse;

impl Transform<Safety> for Reverse {
    type Target = Safety;
    type Lift = Self;

    fn apply(&self, model: &Safety, context: &mut Context) -> Result<(Safety, Self), Stopped> {
        let (system, terms) = (&model.system, &mut context.terms);
        let initial = system.initial_condition(terms);
        let conditions = system.constraints.iter().copied().chain([initial, model.bad]);
        let read: Set<Term> = terms.variables(conditions).into_iter().collect();
        let (kept, mut inputs): (Vec<Term>, Vec<Term>) =
            system.inputs.iter().partition(|input| read.contains(input));
        let (mut guesses, mut actions) = (OrderedMap::default(), Vec::new());
        for action in &system.actions {
            context.budget.poll()?;
            actions.push(undo(terms, action, &kept, &mut guesses));
        }
        inputs.extend(guesses.into_values());
        let state = system.variables.iter().map(|variable| variable.term).chain(kept);
        let reversed = System {
            variables: state.map(|term| Variable { term, initial: None }).collect(),
            inputs,
            init: vec![model.bad],
            constraints: system.constraints.clone(),
            fairness: Vec::new(),
            actions,
        };
        Ok((Safety { system: Arc::new(reversed), bad: initial }, Self))
    }
}

/// The step back over `action`. `guesses` holds the input for each variable's earlier value.
fn undo(
    terms: &mut Terms,
    action: &Action,
    kept: &[Term],
    guesses: &mut OrderedMap<Term, Term>,
) -> Action {
    // What the guard pins needs no guess, so a program counter stays one.
    let known = pinned(terms, action.guard);
    let changes = action.updates.iter().filter(|(variable, value)| variable != value);
    let mut earlier = |variable: Term| match known.get(&variable) {
        Some(&constant) => constant,
        None => *guesses.entry(variable).or_insert_with(|| terms.copy(variable, ".before")),
    };
    let changed = changes.clone().map(|&(variable, _)| variable).chain(kept.iter().copied());
    let updates: Vec<(Term, Term)> =
        changed.map(|variable| (variable, earlier(variable))).collect();
    let mut before = Substitution::new(updates.iter().copied());
    let mut guard = vec![before.apply(terms, action.guard)];
    for &(variable, value) in changes {
        let value = before.apply(terms, value);
        guard.push(terms.equal(variable, value));
    }
    Action { label: action.label.clone(), guard: terms.and(guard), updates }
}

impl Lift<Safety, Safety> for Reverse {
    fn refutation(
        &self,
        source: &Safety,
        reversed: &Safety,
        trace: Trace,
        context: &mut Context,
    ) -> Result<Trace, Stopped> {
        let variables = source.system.variables.iter().map(|variable| variable.term);
        let observed: Vec<Term> = source.system.inputs.iter().copied().chain(variables).collect();
        let state: Set<Term> = reversed.system.variables.iter().map(|one| one.term).collect();
        let (count, mut steps, mut initial) = (source.system.inputs.len(), Vec::new(), Vec::new());
        // The inputs of a step back belong to the moment that it arrives at.
        let mut stepped = Vec::new();
        let replayed = trace.replay(&reversed.system, &context.terms, &observed, |moment| {
            let mut values = observed.iter().copied().zip(moment.values.into_iter().cloned());
            let (mut inputs, leaving): (Vec<_>, Vec<_>) =
                values.by_ref().take(count).partition(|(input, _)| state.contains(input));
            inputs.extend(std::mem::replace(&mut stepped, leaving));
            let action = moment.number.checked_sub(1).map_or(0, |last| trace.steps[last].action);
            steps.push(Step { inputs, action });
            initial = values.collect();
        });
        replayed.map_err(|why| Stopped::Failed(format!("a reversed trace is no run: {why}")))?;
        steps.reverse();
        Ok(Trace { initial, steps, loop_start: None })
    }

    /// The good moments of the reversed system are closed under predecessors, so the others are
    /// closed under successors. That needs an ordinary invariant over the state alone.
    fn proof(
        &self,
        _: &Safety,
        reversed: &Safety,
        proof: Invariant,
        context: &mut Context,
    ) -> Result<Invariant, Stopped> {
        let doomed = one_step_invariant(reversed, proof, context)?;
        Ok(Invariant { conjuncts: vec![context.terms.not(doomed)], depth: 1 })
    }
}
