//! Stabilizing constraints (Claessen and Sörensson, 2012): facts that hold from some moment on in
//! every fair run. A condition that can change in only one direction ends up constant, and if one
//! of its values rules out a fairness condition, it ends up with the other. Each fact found helps
//! to find more. The new system guesses the moment, and only what comes after it counts as fair.

use super::Monitor;
use crate::Blast;
use quod_base::{Budget, OrderedMap, Set, Stopped};
use quod_model::{Context, Lift, Liveness, Reduced, Relation, System, Trace, Transform};
use quod_smt::Solver;
use quod_term::{Evaluator, Sort, Substitution, Term, Terms};
use std::time::Duration;

/// The search is only an aid, so it ends with what it has after this long.
const SEARCH_TIME: Duration = Duration::from_secs(5);
/// Beyond the truth variables, at most this many conditions are tried.
const MAX_CONDITIONS: usize = 1000;

/// Restricts the search for a fair run by what every such run ends up satisfying.
#[derive(Clone, Copy, Debug)]
pub struct Stabilize;

/// Conditions that end up constant, each with its last value if that is known.
pub(super) type Facts = OrderedMap<Term, Option<bool>>;

impl Transform<Liveness> for Stabilize {
    type Target = Liveness;
    type Lift = Self;

    fn apply(&self, model: &Liveness, context: &mut Context) -> Result<(Liveness, Self), Stopped> {
        let mut facts = Facts::default();
        let search = if Blast::handles(&model.sample(&context.terms), &context.terms) {
            super::settle::search
        } else {
            search
        };
        context.within(SEARCH_TIME, |context| search(model, &mut facts, context))?;
        if facts.is_empty() {
            return Ok((model.clone(), Self));
        }
        let (terms, mut monitor) = (&mut context.terms, Monitor::new(&model.system));
        let settles = monitor.guess(terms, "stable.begins");
        let (settled, _) = monitor.latch(terms, "stable.begun", settles);
        // Each fact is a constraint of its own where it can be, so that an engine may leave it out.
        let System { actions, constraints, .. } = &mut monitor.system;
        for (&condition, last) in &facts {
            let known = last.map(|last| terms.signed(condition, last));
            constraints.extend(known.map(|known| terms.implies(settled, known)));
        }
        let is_only_action = actions.len() == 1;
        for action in actions {
            let mut after = Substitution::new(action.updates.iter().copied());
            let mut stays = Vec::new();
            for (&condition, _) in facts.iter().filter(|(_, last)| last.is_none()) {
                let next = after.apply(terms, condition);
                let unchanged = terms.equal(condition, next);
                stays.push(terms.implies(settled, unchanged));
            }
            if is_only_action {
                constraints.extend(stays);
            } else {
                action.guard = terms.and(stays.into_iter().chain([action.guard]));
            }
        }
        let conditions =
            Some(model.conditions()).filter(|all| !all.is_empty()).unwrap_or(vec![Term::TRUE]);
        let justice =
            conditions.into_iter().map(|condition| terms.and([settled, condition])).collect();
        monitor.system.fairness.clear();
        Ok((Liveness { system: monitor.finish().into(), justice }, Self))
    }
}

/// The formulas of the model that read no input: variables, then the simplest others.
fn candidates(model: &Liveness, terms: &Terms) -> Vec<Term> {
    let mut reads_input: Set<Term> = model.system.inputs.iter().copied().collect();
    let mut found = Vec::new();
    for term in terms.subterms([model.system.roots(), model.conditions()].concat()) {
        if terms.arguments(term).iter().any(|argument| reads_input.contains(argument)) {
            reads_input.insert(term);
        }
        let is_plain = terms.value(term).is_none() && terms.op(term) != quod_term::Op::Not;
        if terms.sort(term) == Sort::Bool && is_plain && !reads_input.contains(&term) {
            found.push(term);
        }
    }
    let (variables, others): (Vec<Term>, Vec<Term>) =
        found.into_iter().partition(|&term| terms.is_variable(term));
    variables.into_iter().chain(others.into_iter().take(MAX_CONDITIONS)).collect()
}

fn search(model: &Liveness, facts: &mut Facts, context: &mut Context) -> Result<(), Stopped> {
    let (terms, budget) = (&mut context.terms, context.budget.clone());
    let (relation, conditions) = (Relation::new(&model.system, terms), model.conditions());
    let mut solver =
        context.solver.start(terms, &[&model.system.roots(), &conditions[..]].concat())?;
    for &condition in model.system.constraints.iter().chain([&relation.enabled]) {
        solver.assert(terms, condition)?;
    }
    let mut after = Substitution::new(relation.next);
    let mut open: Vec<[Term; 2]> =
        candidates(model, terms).into_iter().map(|now| [now, after.apply(terms, now)]).collect();
    // Each new fact starts another pass, so the many other conditions wait until the variables are done.
    let mut all = false;
    loop {
        let before = facts.clone();
        let tried: Vec<[Term; 2]> =
            open.iter().copied().filter(|&[now, _]| all || terms.is_variable(now)).collect();
        find_monotone(&tried, facts, &mut *solver, terms, &budget)?;
        for &[now, next] in &open {
            if facts.get(&now) != Some(&None) {
                continue;
            }
            'values: for last in [false, true] {
                let [kept, rival] = [last, !last].map(|value| terms.signed(now, value));
                for &condition in &conditions {
                    if !solver.check(terms, &[rival, condition], &budget)? {
                        facts.insert(now, Some(last));
                        let next = terms.signed(next, last);
                        [kept, next].into_iter().try_for_each(|fact| solver.assert(terms, fact))?;
                        break 'values;
                    }
                }
            }
        }
        open.retain(|[now, _]| !matches!(facts.get(now), Some(Some(_))));
        if *facts == before && all {
            return Ok(());
        }
        all = *facts == before;
    }
}

/// Adds each candidate, given with its next value, that cannot both rise and fall.
fn find_monotone(
    candidates: &[[Term; 2]],
    facts: &mut Facts,
    solver: &mut dyn Solver,
    terms: &mut Terms,
    budget: &Budget,
) -> Result<(), Stopped> {
    let open: Vec<[Term; 2]> =
        candidates.iter().copied().filter(|[now, _]| !facts.contains_key(now)).collect();
    let mut evaluator = Evaluator::new(terms, open.iter().flatten().copied());
    let mut can_become = vec![[false; 2]; open.len()];
    for (position, &[now, next]) in open.iter().enumerate() {
        for value in [false, true] {
            if can_become[position][usize::from(value)] {
                continue;
            }
            let change = [terms.signed(now, !value), terms.signed(next, value)];
            if !solver.check(terms, &change, budget)? {
                facts.insert(now, None);
                let unchanged = terms.equal(now, next);
                solver.assert(terms, unchanged)?;
                break;
            }
            // One model shows changes of many other candidates too.
            for unknown in evaluator.variables().to_vec() {
                evaluator.set(unknown, solver.value(terms, unknown)?);
            }
            evaluator.run();
            for (pair, can_become) in open.iter().zip(&mut can_become) {
                let [was, is] = pair.map(|condition| evaluator.get(condition).is_true());
                can_become[usize::from(is)] |= was != is;
            }
        }
    }
    Ok(())
}

impl Lift<Liveness, Liveness> for Stabilize {
    fn refutation(
        &self,
        model: &Liveness,
        _: &Liveness,
        lasso: Trace,
        _: &mut Context,
    ) -> Result<Trace, Stopped> {
        Ok(lasso.restricted_to(&model.system))
    }

    fn proof(
        &self,
        _: &Liveness,
        _: &Liveness,
        mut proof: Reduced,
        _: &mut Context,
    ) -> Result<Reduced, Stopped> {
        proof.steps.insert(0, "stabilize".into());
        Ok(proof)
    }
}
