//! The question whether a system has a fair infinite run.

use crate::{Invariant, Model, Safety, Step, System, Trace};
use quod_base::{Map, Set};
use quod_term::{HasTerms, Term, Terms, Value};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Does an infinite run of `system` make each of `justice`, and each of the system's fairness
/// conditions, true infinitely often? Such a run is the fault.
#[derive(Clone, Debug)]
pub struct Liveness {
    /// The system.
    pub system: Arc<System>,
    /// Formulas over its variables and inputs.
    pub justice: Vec<Term>,
}

impl Model for Liveness {
    type Proof = Reduced;
    type Refutation = Trace;
}

/// A proof that there is no fair run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reduced {
    /// A safety question that such a run would violate, which is the system with a monitor, and an
    /// invariant for it. A fixed point over all states leaves none.
    pub certificate: Option<(Safety, Invariant)>,
    /// What the proof relies on: the transformations that made the question, or the method.
    pub steps: Vec<String>,
}

impl HasTerms for Reduced {
    fn visit_terms(&mut self, visit: &mut dyn FnMut(&mut Term)) {
        let Some((product, invariant)) = &mut self.certificate else { return };
        let System { variables, inputs, init, constraints, fairness, actions } =
            Arc::make_mut(&mut product.system);
        for variable in variables {
            variable.initial.iter_mut().chain([&mut variable.term]).for_each(&mut *visit);
        }
        [inputs, init, constraints, fairness].into_iter().flatten().for_each(&mut *visit);
        for action in actions {
            let updates = action.updates.iter_mut().flat_map(|(variable, value)| [variable, value]);
            updates.chain([&mut action.guard]).for_each(&mut *visit);
        }
        visit(&mut product.bad);
        invariant.visit_terms(visit);
    }
}

impl Liveness {
    /// All that a fair run makes true infinitely often.
    pub fn conditions(&self) -> Vec<Term> {
        [&self.justice[..], &self.system.fairness].concat()
    }

    /// A safety question with the sorts and operators that the products will have.
    pub fn sample(&self, terms: &Terms) -> Safety {
        let mut system = self.system.cone(terms, &self.justice);
        system.constraints.extend(&self.justice);
        Safety { system: system.into(), bad: true.into() }
    }

    /// The first fair lasso inside `run`, a finite run of this system or of one with more state.
    pub fn lasso_in(&self, run: &Trace, terms: &Terms) -> Result<Option<Trace>, String> {
        let (run, conditions) = (run.restricted_to(&self.system), self.conditions());
        let state = self.system.variables.iter().map(|variable| variable.term);
        let observed: Vec<Term> = conditions.iter().copied().chain(state).collect();
        let mut first_visits: Map<Vec<Value>, usize> = Map::default();
        let (mut last_met, mut found) = (vec![None; conditions.len()], None);
        run.replay(&self.system, terms, &observed, |moment| {
            let (met, state) = moment.values.split_at(conditions.len());
            let start = *first_visits
                .entry(state.iter().copied().cloned().collect())
                .or_insert(moment.number);
            if start < moment.number && last_met.iter().all(|&last| last >= Some(start)) {
                found.get_or_insert((start, moment.number));
            }
            last_met
                .iter_mut()
                .zip(met)
                .filter(|(_, met)| met.is_true())
                .for_each(|(last, _)| *last = Some(moment.number));
        })?;
        Ok(found.map(|(start, end)| Trace {
            steps: run.steps[..end].to_vec(),
            loop_start: Some(start),
            ..run
        }))
    }
}

impl Trace {
    /// This run of a system with a monitor, as a run of `system` alone.
    #[must_use]
    pub fn restricted_to(&self, system: &System) -> Self {
        let state = system.variables.iter().map(|variable| variable.term);
        let own: Set<Term> = state.chain(system.inputs.iter().copied()).collect();
        let kept = |choices: &[(Term, Value)]| {
            choices.iter().filter(|(unknown, _)| own.contains(unknown)).cloned().collect()
        };
        let steps = self.steps.iter().map(|step| Step { inputs: kept(&step.inputs), ..*step });
        Self { initial: kept(&self.initial), steps: steps.collect(), ..*self }
    }
}
