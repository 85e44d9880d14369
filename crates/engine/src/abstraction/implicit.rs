//! Implicit predicate abstraction (Tonetta, "Abstract Model Checking without Computing the
//! Abstraction") with refinement, around any engine.
//!
//! The abstract system remembers only program counters and the truth of the predicates. The other
//! variables become inputs, chosen anew at each moment among the values that fit that truth.

use super::refine::{Refinement, refine};
use super::steps::Steps;
use quod_base::{OrderedMap, Set, Stopped};
use quod_model::{Action, Context, Engine, Outcome, Safety, System, Variable};
use quod_term::{Sort, Substitution, Term, Terms};
use quod_transform::control_variables;
use std::sync::Arc;

/// Runs the engine on ever finer abstractions.
pub struct Abstract<E>(pub E);

/// Each predicate, with the variable that holds its truth.
type Predicates = OrderedMap<Term, Term>;

impl<E: Engine<Safety>> Engine<Safety> for Abstract<E> {
    fn run(&mut self, model: &Safety, context: &mut Context) -> Result<Outcome<Safety>, Stopped> {
        let mut steps = Steps::new(model, &mut context.terms);
        let counters = Set::from_iter(control_variables(&model.system, &context.terms));
        let mut predicates = Predicates::default();
        loop {
            let abstraction = abstraction(model, &counters, &predicates, &mut context.terms);
            let trace = match self.0.run(&abstraction, context)? {
                Outcome::Violated(trace) => trace,
                // Every run is a run of the abstraction once each flag has its predicate's truth.
                Outcome::Holds(mut proof) => {
                    let mut meaning = Substitution::new(predicates.iter().map(|(&a, &b)| (b, a)));
                    for conjunct in &mut proof.conjuncts {
                        *conjunct = meaning.apply(&mut context.terms, *conjunct);
                    }
                    return Ok(Outcome::Holds(proof));
                }
                unknown @ Outcome::Unknown(_) => return Ok(unknown),
            };
            let mut path: Vec<usize> = trace.steps.iter().map(|step| step.action).collect();
            path.pop();
            let lemmas = match refine(&mut steps, &path, vec![Vec::new(); path.len()], context)? {
                Refinement::Run(trace) => return Ok(Outcome::Violated(trace)),
                Refinement::Lemmas(lemmas) => lemmas.concat(),
            };
            let (terms, before) = (&mut context.terms, predicates.len());
            for atom in terms.atoms(lemmas) {
                predicates.entry(atom).or_insert_with(|| terms.variable("predicate", Sort::Bool));
            }
            if predicates.len() == before {
                return Err(Stopped::Failed("refinement found no new predicate".into()));
            }
            context.progress(format_args!("{} predicates", predicates.len()));
        }
    }
}

fn abstraction(
    model: &Safety,
    counters: &Set<Term>,
    predicates: &Predicates,
    terms: &mut Terms,
) -> Safety {
    let mut system = System { actions: Vec::new(), ..System::clone(&model.system) };
    for variable in system.variables.extract_if(.., |one| !counters.contains(&one.term)) {
        system.inputs.push(variable.term);
        system.init.extend(variable.initial.map(|initial| terms.equal(variable.term, initial)));
    }
    for (&predicate, &flag) in predicates {
        system.variables.push(Variable { term: flag, initial: None });
        system.constraints.push(terms.equal(flag, predicate));
    }
    for action in &model.system.actions {
        let mut after = Substitution::new(action.updates.iter().copied());
        let mut updates = action.updates.clone();
        updates.retain(|(variable, _)| counters.contains(variable));
        for (&predicate, &flag) in predicates {
            let next = after.apply(terms, predicate);
            updates.extend((next != predicate).then_some((flag, next)));
        }
        system.actions.push(Action { label: action.label.clone(), guard: action.guard, updates });
    }
    Safety { system: Arc::new(system), bad: model.bad }
}
