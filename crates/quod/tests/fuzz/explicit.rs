//! The reference answer: every state, one by one, with nothing but the evaluator.

use quod::model::Safety;
use quod::term::{Evaluator, Sort, Term, Terms, Value};
use std::collections::BTreeSet;

/// The integers that are searched. A system's constraints must keep it within them.
pub const INTEGERS: std::ops::RangeInclusive<i8> = -1..=4;

fn values(sort: Sort) -> Vec<Value> {
    if sort == Sort::Int { INTEGERS.map(Value::int).collect() } else { Value::all(sort).collect() }
}

/// Every combination of values of `variables`.
pub fn assignments(terms: &Terms, variables: &[Term]) -> Vec<Vec<Value>> {
    variables.iter().fold(vec![Vec::new()], |partial, &variable| {
        let extend = |start: Vec<Value>| {
            values(terms.sort(variable))
                .into_iter()
                .map(move |value| [start.clone(), vec![value]].concat())
        };
        partial.into_iter().flat_map(extend).collect()
    })
}

/// Whether a run reaches a bad moment.
pub fn is_violated(model: &Safety, terms: &mut Terms) -> bool {
    let system = &model.system;
    let initial = system.initial_condition(terms);
    let variables: Vec<Term> = system.variables.iter().map(|variable| variable.term).collect();
    let mut evaluator = Evaluator::new(terms, model.roots().into_iter().chain([initial]));
    let choices = assignments(terms, &system.inputs);
    let mut pending: Vec<(Vec<Value>, bool)> =
        assignments(terms, &variables).into_iter().map(|state| (state, true)).collect();
    let mut seen = BTreeSet::new();
    while let Some((state, is_first)) = pending.pop() {
        for inputs in &choices {
            for (&leaf, value) in
                variables.iter().zip(&state).chain(system.inputs.iter().zip(inputs))
            {
                evaluator.set(leaf, value.clone());
            }
            evaluator.run();
            let holds = |term: Term| evaluator.get(term).is_true();
            if is_first && !holds(initial)
                || !system.constraints.iter().all(|&constraint| holds(constraint))
            {
                continue;
            }
            if holds(model.bad) {
                return true;
            }
            for action in system.actions.iter().filter(|action| holds(action.guard)) {
                let update = |variable: Term| {
                    action
                        .updates
                        .iter()
                        .find(|update| update.0 == variable)
                        .map_or(variable, |update| update.1)
                };
                let next: Vec<Value> = variables
                    .iter()
                    .map(|&variable| evaluator.get(update(variable)).clone())
                    .collect();
                if seen.insert(next.clone()) {
                    pending.push((next, false));
                }
            }
        }
    }
    false
}
