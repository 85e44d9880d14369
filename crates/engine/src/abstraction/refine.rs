//! Decides whether a sequence of actions can reach a bad moment, and if not, explains why.
//!
//! The explanation is a sequence of interpolants. It is found as PDR finds lemmas, by blocking
//! projected predecessors one step at a time, so no query spans the whole path.

use super::steps::Steps;
use quod_base::{Map, Set, Stopped};
use quod_model::{Context, Safety, Step, Trace};
use quod_smt::{project_model, separate};
use quod_term::{Substitution, Term};

/// After this many queries a step, one query about the whole path is the cheaper way to a run.
const QUERIES_A_STEP: usize = 4;

pub enum Refinement {
    /// The path is a real counterexample.
    Run(Trace),
    /// For each moment, formulas over the variables that hold there. With what was known, each
    /// moment's imply the next one's, and the last exclude the bad moments.
    Lemmas(Vec<Vec<Term>>),
}

enum Query {
    Predecessor(Vec<Term>),
    Blocked(Term),
}

/// `known` has, for each moment after the first, formulas that every run along `path` meets there.
pub fn refine(
    steps: &mut Steps<'_>,
    path: &[usize],
    known: Vec<Vec<Term>>,
    context: &mut Context,
) -> Result<Refinement, Stopped> {
    let mut frames = [vec![vec![steps.initial]], known].concat();
    let mut lemmas = vec![Vec::new(); frames.len()];
    let state: Set<Term> = steps.model.system.variables.iter().map(|one| one.term).collect();
    // The cubes that lead to the failure, latest first.
    let mut cubes: Vec<Vec<Term>> = vec![Vec::new()];
    for queries in 0.. {
        let moment = frames.len() - cubes.len();
        let action = path.get(moment).copied().unwrap_or(steps.failure());
        let query =
            steps.take(action, &frames[moment], context, |solver, transition, context| {
                let (terms, budget) = (&mut context.terms, &context.budget);
                let target = cubes[cubes.len() - 1].iter().map(|&one| transition.after(terms, one));
                let mut target: Vec<Term> = target.collect();
                let source = terms.and(frames[moment].iter().copied().chain([transition.formula]));
                if let Some(lemma) = separate(solver, terms, source, &target, budget)? {
                    return Ok(Query::Blocked(lemma));
                }
                if moment == 0 {
                    return Ok(Query::Predecessor(Vec::new()));
                }
                target.push(transition.formula);
                let step = terms.and(target);
                project_model(solver, terms, step, &state).map(Query::Predecessor)
            })?;
        let arrived = moment == 0 && matches!(query, Query::Predecessor(_));
        if (arrived || queries == QUERIES_A_STEP * frames.len())
            && let Some(trace) = follow(steps.model, path, context)?
        {
            return Ok(Refinement::Run(trace));
        }
        match query {
            _ if arrived => return Err(Stopped::Failed("a projection was too wide".into())),
            Query::Predecessor(cube) => cubes.push(cube),
            Query::Blocked(_) if cubes.len() == 1 => break,
            Query::Blocked(lemma) => {
                let lemma = steps.unprime.apply(&mut context.terms, lemma);
                frames[moment + 1].push(lemma);
                lemmas[moment + 1].push(lemma);
                cubes.pop();
            }
        }
    }
    Ok(Refinement::Lemmas(lemmas))
}

/// A run that takes the actions of `path` and ends at a bad moment.
fn follow(model: &Safety, path: &[usize], context: &mut Context) -> Result<Option<Trace>, Stopped> {
    let (system, terms) = (&model.system, &mut context.terms);
    let (mut state, mut choices) = (Map::default(), Vec::new());
    let mut solver = context.solver.start(terms, &model.roots())?;
    for moment in 0..=path.len() {
        let inputs = system.inputs.iter().map(|&input| (input, terms.copy(input, "")));
        choices.push(inputs.collect::<Vec<_>>());
        let mut now = Substitution::new(state.clone().into_iter().chain(choices[moment].clone()));
        let action = path.get(moment).map(|&number| &system.actions[number]);
        let mut demands = system.constraints.clone();
        demands.push(action.map_or(model.bad, |action| action.guard));
        demands.extend((moment == 0).then(|| system.initial_condition(terms)));
        let demands = terms.and(demands);
        let demands = now.apply(terms, demands);
        solver.assert(terms, demands)?;
        for &(variable, value) in action.iter().flat_map(|action| &action.updates) {
            state.insert(variable, now.apply(terms, value));
        }
    }
    if !solver.check(terms, &[], &context.budget)? {
        return Ok(None);
    }
    let mut values = |pairs: Vec<(Term, Term)>| -> Result<Vec<_>, Stopped> {
        pairs.into_iter().map(|(name, copy)| Ok((name, solver.value(terms, copy)?))).collect()
    };
    let free = system.variables.iter().filter(|variable| variable.initial.is_none());
    let mut trace = Trace {
        initial: values(free.map(|one| (one.term, one.term)).collect())?,
        ..Trace::default()
    };
    for (inputs, &action) in choices.into_iter().zip(path.iter().chain([&0])) {
        trace.steps.push(Step { inputs: values(inputs)?, action });
    }
    Ok(Some(trace))
}
