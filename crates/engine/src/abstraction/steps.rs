//! A system's actions, each as a formula in a solver, for queries about one step at a time.

use quod_base::{Map, Stopped};
use quod_model::{Context, Safety};
use quod_smt::Solver;
use quod_term::{Sort, Substitution, Term, Terms};

/// The actions are spread over at most this many solvers, which keeps each query small.
const SOLVERS: usize = 12;

/// An action, over the variables and the primed copies of those that it changes.
pub struct Transition {
    pub formula: Term,
    prime: Substitution,
    /// The variable that turns the formula on, once its solver has it.
    switch: Option<Term>,
}

impl Transition {
    /// `term`, which is over the variables, after the step.
    pub fn after(&mut self, terms: &mut Terms, term: Term) -> Term {
        self.prime.apply(terms, term)
    }
}

pub struct Steps<'a> {
    pub model: &'a Safety,
    /// The condition on the first moment.
    pub initial: Term,
    /// Replaces primed copies by their variables.
    pub unprime: Substitution,
    transitions: Vec<Transition>,
    solvers: Map<usize, Box<dyn Solver>>,
}

impl<'a> Steps<'a> {
    pub fn new(model: &'a Safety, terms: &mut Terms) -> Self {
        let system = &model.system;
        let primed: Map<Term, Term> =
            system.variables.iter().map(|one| (one.term, terms.copy(one.term, "'"))).collect();
        let actions = system.actions.iter().map(|action| (action.guard, &action.updates[..]));
        let transitions = actions.chain([(model.bad, &[][..])]).map(|(guard, updates)| {
            let mut parts = [&system.constraints[..], &[guard]].concat();
            let changes = updates.iter().filter(|(variable, value)| variable != value);
            parts.extend(changes.clone().map(|(one, value)| terms.equal(primed[one], *value)));
            let prime = Substitution::new(changes.map(|&(one, _)| (one, primed[&one])));
            Transition { formula: terms.and(parts), prime, switch: None }
        });
        Self {
            model,
            transitions: transitions.collect(),
            initial: system.initial_condition(terms),
            unprime: Substitution::new(primed.iter().map(|(&one, &copy)| (copy, one))),
            solvers: Map::default(),
        }
    }

    /// The number of an extra action, which changes nothing and is enabled at the bad moments.
    pub fn failure(&self) -> usize {
        self.transitions.len() - 1
    }

    /// Runs `query` on a solver that holds `action`, taken from a moment that satisfies `before`.
    pub fn take<T>(
        &mut self,
        action: usize,
        before: &[Term],
        context: &mut Context,
        query: impl FnOnce(&mut dyn Solver, &mut Transition, &mut Context) -> Result<T, Stopped>,
    ) -> Result<T, Stopped> {
        let (terms, transition) = (&mut context.terms, &mut self.transitions[action]);
        let solver = match self.solvers.entry(action % SOLVERS) {
            std::collections::hash_map::Entry::Occupied(known) => known.into_mut(),
            std::collections::hash_map::Entry::Vacant(place) => {
                place.insert(context.solver.start(terms, &self.model.roots())?)
            }
        };
        if transition.switch.is_none() {
            let switch = *transition.switch.insert(terms.variable("taken", Sort::Bool));
            let meaning = terms.implies(switch, transition.formula);
            solver.assert(terms, meaning)?;
        }
        solver.push()?;
        let taken = terms.and(before.iter().copied().chain(transition.switch));
        solver.assert(terms, taken)?;
        let result = query(&mut **solver, transition, context)?;
        solver.pop()?;
        Ok(result)
    }
}
