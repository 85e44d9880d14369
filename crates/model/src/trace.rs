//! Runs of a system, held as choices, and the interpreter that replays them.

use crate::System;
use quod_base::Map;
use quod_term::{Evaluator, HasTerms, Term, Terms, Value};
use serde::{Deserialize, Serialize};

/// The choices at one moment.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Step {
    /// The inputs' values. One that is not listed is [`Value::zero`].
    pub inputs: Vec<(Term, Value)>,
    /// The index of the action that leads on. The last step of a finite run takes none.
    pub action: usize,
}

/// A run. It holds only choices; the states follow from them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trace {
    /// First values of variables. One that is not listed has its initial value, or else zero.
    pub initial: Vec<(Term, Value)>,
    /// One step for each moment.
    pub steps: Vec<Step>,
    /// For an infinite run: the moment whose state the last step's action leads back to.
    pub loop_start: Option<usize>,
}

impl HasTerms for Trace {
    fn visit_terms(&mut self, visit: &mut dyn FnMut(&mut Term)) {
        self.initial.visit_terms(visit);
        self.steps.iter_mut().for_each(|step| step.inputs.visit_terms(visit));
    }
}

/// One moment of a replayed run.
pub struct Moment<'a> {
    /// Its position, from 0.
    pub number: usize,
    /// The values of the observed terms, in their order.
    pub values: Vec<&'a Value>,
}

type Assignment = Map<Term, Value>;

fn evaluate(terms: &Terms, evaluator: &mut Evaluator, state: &Assignment, inputs: &Assignment) {
    for variable in evaluator.variables().to_vec() {
        let value = state.get(&variable).or_else(|| inputs.get(&variable)).cloned();
        evaluator.set(variable, value.unwrap_or_else(|| Value::zero(terms.sort(variable))));
    }
    evaluator.run();
}

fn assignment(terms: &Terms, pairs: &[(Term, Value)]) -> Result<Assignment, String> {
    match pairs.iter().find(|(variable, value)| terms.sort(*variable) != value.sort()) {
        Some((variable, value)) => {
            Err(format!("`{}` cannot have the value {value}", terms.name(*variable)))
        }
        None => Ok(pairs.iter().cloned().collect()),
    }
}

impl Trace {
    /// Runs the trace on `system` and shows `visit` each moment. Fails, with the cause, if the
    /// choices do not make a run.
    pub fn replay(
        &self,
        system: &System,
        terms: &Terms,
        observed: &[Term],
        mut visit: impl FnMut(Moment<'_>),
    ) -> Result<(), String> {
        let first = self.steps.first().ok_or("the trace has no steps")?;
        let mut state = self.first_state(system, terms, &assignment(terms, &first.inputs)?)?;
        let mut observer =
            Evaluator::new(terms, observed.iter().chain(&system.constraints).copied());
        let mut actions: Map<usize, Evaluator> = Map::default();
        let mut loop_state = None;
        for (number, step) in self.steps.iter().enumerate() {
            let inputs = assignment(terms, &step.inputs)?;
            evaluate(terms, &mut observer, &state, &inputs);
            if let Some(broken) = system
                .constraints
                .iter()
                .position(|&constraint| !observer.get(constraint).is_true())
            {
                return Err(format!("constraint {broken} fails at step {number}"));
            }
            visit(Moment {
                number,
                values: observed.iter().map(|&term| observer.get(term)).collect(),
            });
            match self.loop_start {
                None if number + 1 == self.steps.len() => return Ok(()),
                Some(start) if start == number => loop_state = Some(state.clone()),
                _ => {}
            }
            let action = system
                .actions
                .get(step.action)
                .ok_or_else(|| format!("no such action at step {number}"))?;
            let roots = action.updates.iter().map(|&(_, value)| value).chain([action.guard]);
            let evaluator =
                actions.entry(step.action).or_insert_with(|| Evaluator::new(terms, roots));
            evaluate(terms, evaluator, &state, &inputs);
            if !evaluator.get(action.guard).is_true() {
                return Err(format!("`{}` is not enabled at step {number}", action.label));
            }
            state.extend(
                action
                    .updates
                    .iter()
                    .map(|&(variable, value)| (variable, evaluator.get(value).clone())),
            );
        }
        if loop_state == Some(state) {
            Ok(())
        } else {
            Err("the loop does not return to its first state".into())
        }
    }

    fn first_state(
        &self,
        system: &System,
        terms: &Terms,
        inputs: &Assignment,
    ) -> Result<Assignment, String> {
        let given = assignment(terms, &self.initial)?;
        let value =
            |term: Term| given.get(&term).cloned().unwrap_or_else(|| Value::zero(terms.sort(term)));
        let mut state: Assignment =
            system.variables.iter().map(|variable| (variable.term, value(variable.term))).collect();
        let defined: Vec<(Term, Term)> = system
            .variables
            .iter()
            .filter_map(|variable| Some((variable.term, variable.initial?)))
            .collect();
        let mut evaluator = Evaluator::new(
            terms,
            defined.iter().map(|&(_, initial)| initial).chain(system.init.clone()),
        );
        // Initial values may read one another, so each round settles at least one more.
        for _ in 0..=defined.len() {
            evaluate(terms, &mut evaluator, &state, inputs);
            let mut settled = true;
            for (variable, initial) in
                defined.iter().filter(|(variable, _)| !given.contains_key(variable))
            {
                let value = evaluator.get(*initial);
                settled &= state.insert(*variable, value.clone()).as_ref() == Some(value);
            }
            if settled {
                break;
            }
        }
        evaluate(terms, &mut evaluator, &state, inputs);
        if let Some((variable, _)) =
            defined.iter().find(|(variable, initial)| state[variable] != *evaluator.get(*initial))
        {
            return Err(format!("`{}` does not start at its initial value", terms.name(*variable)));
        }
        if !system.init.iter().all(|&condition| evaluator.get(condition).is_true()) {
            return Err("the first state is not initial".into());
        }
        Ok(state)
    }
}

/// A trace from a witness file, with the names of the properties that it is said to violate.
#[derive(Clone, Debug)]
pub struct Counterexample {
    /// The names.
    pub properties: Vec<String>,
    /// The run, not yet checked.
    pub trace: Trace,
}
