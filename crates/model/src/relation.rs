//! A system's actions as one step function.

use crate::System;
use quod_base::Map;
use quod_term::{Sort, Term, Terms};

/// The step of a [`System`], with the choice of action made by extra Boolean inputs.
#[derive(Clone, Debug)]
pub struct Relation {
    /// The number of the chosen action, least significant bit first. Empty for a single action.
    pub selectors: Vec<Term>,
    /// Whether the chosen action exists and its guard holds.
    pub enabled: Term,
    /// Every variable's next value.
    pub next: Map<Term, Term>,
}

impl Relation {
    /// Merges the actions of `system`.
    pub fn new(system: &System, terms: &mut Terms) -> Self {
        let bits = system.actions.len().next_power_of_two().ilog2();
        let selectors: Vec<Term> =
            (0..bits).map(|bit| terms.variable(format!("action.{bit}"), Sort::Bool)).collect();
        let mut next: Map<Term, Term> =
            system.variables.iter().map(|variable| (variable.term, variable.term)).collect();
        let mut choices = Vec::new();
        for (number, action) in system.actions.iter().enumerate() {
            let code: Vec<Term> = selectors
                .iter()
                .zip(0..)
                .map(|(&selector, bit)| terms.signed(selector, number >> bit & 1 == 1))
                .collect();
            let chosen = terms.and(code);
            choices.push(terms.and([chosen, action.guard]));
            for &(variable, value) in &action.updates {
                next.insert(variable, terms.ite(chosen, value, next[&variable]));
            }
        }
        Self { selectors, enabled: terms.or(choices), next }
    }

    /// The action that is chosen when `is_set` tells the selectors' values.
    pub fn action(&self, mut is_set: impl FnMut(Term) -> bool) -> usize {
        self.selectors
            .iter()
            .rev()
            .fold(0, |number, &selector| number << 1 | usize::from(is_set(selector)))
    }
}
