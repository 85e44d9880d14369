//! Program counters: the variables that say where in its program a system is.

use quod_base::{Map, OrderedSet, Stopped};
use quod_model::{Action, Context, Invariant, Lift, Safety, System, Trace, Transform};
use quod_term::{Op, Sort, Term, Terms};
use std::sync::Arc;

/// The variables that a conjunct of `formula` gives a constant value, with those constants.
pub fn pinned(terms: &Terms, formula: Term) -> Map<Term, Term> {
    let pin = |conjunct| {
        let pair = match (terms.op(conjunct), terms.arguments(conjunct)) {
            (Op::Not, &[inner]) => (inner, Term::FALSE),
            (Op::Equal, &[left, right]) if terms.sort(left) != Sort::Bool => {
                if terms.is_variable(left) { (left, right) } else { (right, left) }
            }
            _ => (conjunct, Term::TRUE),
        };
        (terms.is_variable(pair.0) && terms.value(pair.1).is_some()).then_some(pair)
    };
    terms.conjuncts(formula).into_iter().filter_map(pin).collect()
}

/// The variables that are only ever set to constants, and that most guards test for a constant.
/// Tracking them exactly is cheap, and no proof would do without them.
pub fn control_variables(system: &System, terms: &Terms) -> Vec<Term> {
    often_tested(system, terms, |value| terms.value(value).is_some())
}

/// The variables that most guards pin, the most tested first, if all their new values are `simple`.
fn often_tested(system: &System, terms: &Terms, simple: impl Fn(Term) -> bool) -> Vec<Term> {
    let mut tests: Map<Term, usize> = Map::default();
    for variable in system.actions.iter().flat_map(|one| pinned(terms, one.guard).into_keys()) {
        *tests.entry(variable).or_default() += 1;
    }
    tests.retain(|_, count| 2 * *count > system.actions.len());
    for &(variable, value) in system.actions.iter().flat_map(|action| &action.updates) {
        if value != variable && tests.contains_key(&variable) && !simple(value) {
            tests.remove(&variable);
        }
    }
    let variables = system.variables.iter().map(|variable| variable.term);
    let mut found: Vec<Term> = variables.filter(|term| tests.contains_key(term)).collect();
    found.sort_by_key(|variable| std::cmp::Reverse(tests[variable]));
    found
}

/// `value` and the branches of its nested if-then-elses, each before its users.
pub fn branches(terms: &Terms, value: Term) -> Vec<Term> {
    let (mut found, mut visited) = (OrderedSet::from_iter([value]), 0);
    while let Some(&term) = found.get_index(visited) {
        found.extend(terms.arguments(term).iter().skip(1).filter(|_| terms.op(term) == Op::Ite));
        visited += 1;
    }
    found.sort_unstable();
    found.into_iter().collect()
}

/// Splits each action that chooses among constants for the program counter into one action for
/// each constant. That makes the counter one of the [`control_variables`].
pub struct SplitJumps;

/// For each action of the split system, the one that it is a part of.
pub struct Origins(Vec<usize>);

impl Transform<Safety> for SplitJumps {
    type Target = Safety;
    type Lift = Origins;

    fn apply(&self, model: &Safety, context: &mut Context) -> Result<(Safety, Origins), Stopped> {
        let terms = &mut context.terms;
        let is_branch = |term| matches!(terms.op(term), Op::Ite | Op::Constant(_));
        let is_jump = |value| branches(terms, value).into_iter().all(is_branch);
        let counter = often_tested(&model.system, terms, is_jump).first().copied();
        let (mut actions, mut origins) = (Vec::new(), Vec::new());
        for (number, action) in model.system.actions.iter().enumerate() {
            context.budget.poll()?;
            let jumps = |&(variable, value): &_| Some(variable) == counter && value != variable;
            match action.updates.iter().position(jumps) {
                Some(position) => actions.extend(split(terms, action, position)),
                None => actions.push(action.clone()),
            }
            origins.resize(actions.len(), number);
        }
        let system = Arc::new(System { actions, ..System::clone(&model.system) });
        Ok((Safety { system, bad: model.bad }, Origins(origins)))
    }
}

/// One action for each constant that the update at `position` may give.
fn split(terms: &mut Terms, action: &Action, position: usize) -> Vec<Action> {
    let value = action.updates[position].1;
    let (choices, targets): (Vec<Term>, Vec<Term>) =
        branches(terms, value).into_iter().partition(|&term| terms.op(term) == Op::Ite);
    let part = |target: Term| {
        let mut leads_there = Map::from_iter([(target, Term::TRUE)]);
        for &choice in &choices {
            let branch = |position: usize| {
                leads_there.get(&terms.arguments(choice)[position]).copied().unwrap_or(Term::FALSE)
            };
            let (condition, then, otherwise) = (terms.arguments(choice)[0], branch(1), branch(2));
            let negated = terms.not(condition);
            let ways = [terms.and([condition, then]), terms.and([negated, otherwise])];
            leads_there.insert(choice, terms.or(ways));
        }
        let mut part = action.clone();
        part.guard = terms.and([action.guard, leads_there[&value]]);
        part.updates[position].1 = target;
        part
    };
    targets.into_iter().map(part).collect()
}

impl Lift<Safety, Safety> for Origins {
    fn refutation(
        &self,
        _: &Safety,
        _: &Safety,
        mut trace: Trace,
        _: &mut Context,
    ) -> Result<Trace, Stopped> {
        for step in &mut trace.steps {
            step.action = self.0.get(step.action).copied().unwrap_or_default();
        }
        Ok(trace)
    }

    fn proof(
        &self,
        _: &Safety,
        _: &Safety,
        proof: Invariant,
        _: &mut Context,
    ) -> Result<Invariant, Stopped> {
        Ok(proof)
    }
}
