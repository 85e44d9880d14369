//! Removing from a system what cannot matter.

use crate::System;
use quod_base::{Map, Set};
use quod_term::{Substitution, Term, Terms};

impl System {
    /// The system without the variables and inputs that can influence neither `roots` nor which
    /// runs exist. Its finite traces and its invariants are those of this system too.
    #[must_use]
    pub fn cone(&self, terms: &Terms, roots: &[Term]) -> Self {
        let mut behind: Map<Term, Vec<Term>> = Map::default();
        let initial = self.variables.iter().filter_map(|known| Some((known.term, known.initial?)));
        let updates = self.actions.iter().flat_map(|action| action.updates.iter().copied());
        for (variable, value) in initial.chain(updates) {
            behind.entry(variable).or_default().push(value);
        }
        let mut roots = [roots, &self.init, &self.constraints, &self.fairness].concat();
        roots.extend(self.actions.iter().map(|action| action.guard));
        let cone =
            terms.subterms_through(roots, |term| behind.get(&term).into_iter().flatten().copied());
        let kept: Set<Term> = cone.into_iter().filter(|&term| terms.is_variable(term)).collect();
        let mut system = self.clone();
        system.variables.retain(|variable| kept.contains(&variable.term));
        system.inputs.retain(|input| kept.contains(input));
        for action in &mut system.actions {
            action.updates.retain(|(variable, _)| kept.contains(variable));
        }
        system
    }

    /// Replaces each variable that plainly never leaves its initial constant by that constant, in
    /// all actions. The variable itself stays, so that formulas over it keep their meaning.
    pub(crate) fn propagate_constants(&mut self, terms: &mut Terms) {
        let initial = self.variables.iter().filter_map(|known| Some((known.term, known.initial?)));
        let mut constants: Map<Term, Term> =
            initial.filter(|&(_, value)| terms.value(value).is_some()).collect();
        let mut known = loop {
            let mut known = Substitution::new(constants.clone());
            let count = constants.len();
            for action in &self.actions {
                if known.apply(terms, action.guard) == Term::FALSE {
                    continue;
                }
                for &(variable, value) in &action.updates {
                    if constants.get(&variable).is_some_and(|&old| known.apply(terms, value) != old)
                    {
                        constants.remove(&variable);
                    }
                }
            }
            if constants.len() == count {
                break known;
            }
        };
        for action in &mut self.actions {
            action.guard = known.apply(terms, action.guard);
            action.updates.retain_mut(|(variable, value)| {
                *value = known.apply(terms, *value);
                !constants.contains_key(variable) && value != variable
            });
        }
    }
}
