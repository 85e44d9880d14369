//! Transition systems, and the question whether one can reach a bad state.

use crate::{Model, Trace};
use quod_base::Map;
use quod_term::{HasTerms, Term, Terms};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A state variable.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    /// The variable itself.
    pub term: Term,
    /// Its first value, which may read inputs and, without cycles, other variables. Without one
    /// it starts free.
    pub initial: Option<Term>,
}

/// One way to take a step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Action {
    /// What a trace calls it.
    pub label: String,
    /// When it may be taken.
    pub guard: Term,
    /// Variables, each at most once, with their next values. All others keep theirs.
    pub updates: Vec<(Term, Term)>,
}

/// A transition system. Every formula in it may read both variables and inputs.
///
/// A run is a sequence of *moments*. Each has a state and freely chosen inputs, and satisfies the
/// constraints. The first also satisfies `init` and the variables' initial values. One action whose
/// guard holds leads from a moment to the next. A run may end anywhere: its last moment needs no
/// enabled action.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct System {
    /// The state.
    pub variables: Vec<Variable>,
    /// Unknowns that are chosen anew at every moment.
    pub inputs: Vec<Term>,
    /// Conditions on the first moment.
    pub init: Vec<Term>,
    /// Conditions on every moment.
    pub constraints: Vec<Term>,
    /// Conditions that an infinite run must meet infinitely often to count.
    pub fairness: Vec<Term>,
    /// The ways to step.
    pub actions: Vec<Action>,
}

impl System {
    /// The whole condition on the first moment, apart from the constraints.
    pub fn initial_condition(&self, terms: &mut Terms) -> Term {
        let mut parts = self.init.clone();
        parts.extend(
            self.variables
                .iter()
                .filter_map(|variable| Some(terms.equal(variable.term, variable.initial?))),
        );
        terms.and(parts)
    }

    /// The position of a variable whose initial value depends on that variable, if there is one.
    /// Front ends refuse such a system.
    pub fn cyclic_initial_value(&self, terms: &Terms) -> Option<usize> {
        let defined = self.variables.iter().enumerate();
        let defined: Map<Term, (usize, Term)> = defined
            .filter_map(|(position, variable)| Some((variable.term, (position, variable.initial?))))
            .collect();
        let mut finished: Map<Term, bool> = Map::default();
        let mut pending: Vec<(Term, bool)> =
            self.variables.iter().map(|variable| (variable.term, false)).collect();
        while let Some((term, leaving)) = pending.pop() {
            match finished.get(&term) {
                _ if leaving => drop(finished.insert(term, true)),
                Some(true) => {}
                Some(false) => {
                    let path = pending.iter().rev().filter(|&&(_, leaving)| leaving);
                    return path
                        .filter_map(|(term, _)| defined.get(term))
                        .map(|&(position, _)| position)
                        .next();
                }
                None => {
                    finished.insert(term, false);
                    pending.push((term, true));
                    let below = terms
                        .arguments(term)
                        .iter()
                        .chain(defined.get(&term).map(|(_, initial)| initial));
                    pending.extend(below.map(|&below| (below, false)));
                }
            }
        }
        None
    }

    /// Every term that the system holds.
    pub fn roots(&self) -> Vec<Term> {
        let mut roots = [&self.inputs[..], &self.init, &self.constraints, &self.fairness].concat();
        roots.extend(
            self.variables
                .iter()
                .flat_map(|variable| variable.initial.into_iter().chain([variable.term])),
        );
        for action in &self.actions {
            roots.extend(action.updates.iter().map(|&(_, value)| value).chain([action.guard]));
        }
        roots
    }
}

/// Can a run of `system` reach a moment at which `bad` holds?
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Safety {
    /// The system.
    pub system: Arc<System>,
    /// A formula over its variables and inputs.
    pub bad: Term,
}

impl Safety {
    /// The question whether `system` reaches one of `bads`, asked of their cone of influence.
    pub fn any_of(system: &System, bads: &[Term], terms: &mut Terms) -> Self {
        let bad = terms.or(bads.iter().copied());
        Self { system: system.cone(terms, &[bad]).into(), bad }
    }

    /// Every term that the question holds.
    pub fn roots(&self) -> Vec<Term> {
        let mut roots = self.system.roots();
        roots.push(self.bad);
        roots
    }
}

impl Model for Safety {
    type Proof = Invariant;
    type Refutation = Trace;
}

/// A proof by induction. Call a moment *good* if it satisfies all the conjuncts and is not bad.
/// The claim is that the first `depth` moments of every run are good, and that `depth` good moments
/// in a row, from any state, are followed only by good ones.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Invariant {
    /// Formulas over variables and inputs. They are checked in order, each with the help of those
    /// before it, so simple facts should come first.
    pub conjuncts: Vec<Term>,
    /// The `k` of k-induction; 1 for an ordinary inductive invariant.
    pub depth: usize,
}

impl HasTerms for Invariant {
    fn visit_terms(&mut self, visit: &mut dyn FnMut(&mut Term)) {
        self.conjuncts.visit_terms(visit);
    }
}
