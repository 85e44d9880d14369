//! Generalised saturation: the reachable states of any system as a multi-valued decision diagram.
//! The relation is never built; it is unfolded from the formulas as saturation asks for it.
//!
//! A variable may have infinitely many values, so each round admits a limited number. A round that
//! stays within its limits has found all states.

mod choices;
mod first;
mod formulas;
mod unfold;
mod witness;

pub(crate) use first::FlagFirstMoment;
pub(crate) use witness::formula_of;

use quod_base::{Map, Set, Stopped};
use quod_dd::mdd::{Edge, Forest, Hypergraph, Mode, Relation, Saturation, Step, Vectors};
use quod_model::{Context, Engine, Invariant, Outcome, Safety, Through};
use quod_term::{Rewriter, Term};
use quod_transform::control_variables;
use std::time::Duration;
use unfold::{Limits, Residual, Unfolding};

const FIRST_LIMITS: Limits = Limits { values: 16, choices: 2 };
/// An update with more values than this is beyond a solver that lists them one by one.
const MOST_CHOICES: usize = 1 << 12;
const ORDERING_TIME: Duration = Duration::from_millis(500);

/// Saturation on a system. The context's seed picks the variable order.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gsat {
    /// The most values of one variable that are explored.
    pub bound: Option<usize>,
}

impl Engine<Safety> for Gsat {
    fn run(&mut self, model: &Safety, context: &mut Context) -> Result<Outcome<Safety>, Stopped> {
        Through(FlagFirstMoment, Rounds(self.bound.unwrap_or(usize::MAX))).run(model, context)
    }
}

/// With the bound. The model's constraints must imply what its initial condition says of inputs.
struct Rounds(usize);

impl Engine<Safety> for Rounds {
    fn run(&mut self, model: &Safety, context: &mut Context) -> Result<Outcome<Safety>, Stopped> {
        let mut unfolding = Unfolding::new(order(model, context), model.roots(), context);
        let actions = unfolding.add_actions(model)?;
        let (forest, budget) = (&mut Forest::default(), &unfolding.context.budget.clone());
        let (unrestricted, restriction) = unfolding.initial(model, forest)?;
        let constraints = model.system.constraints.iter().copied();
        let bad = unfolding.context.terms.and(constraints.chain([model.bad]));
        let (mut limits, mut safe) = (FIRST_LIMITS, Set::default());
        loop {
            unfolding.set_limits(limits);
            let mut image = Saturation::new(unfolding, Mode::Image);
            let start = match restriction {
                Some(step) => image.apply(forest, (unrestricted, step), None, budget)?,
                None => Vectors::EMPTY,
            };
            let mut closure = Saturation::new(image.relation, Mode::Closure);
            let reached = closure.apply(forest, (start, Step::KEEP), None, budget)?;
            if let Some(last) = closure.relation.find(forest, reached, bad, &mut safe)? {
                let mut path = Vec::new();
                closure.trace_back(forest, start, &mut last.clone(), budget, |event, vector| {
                    path.push((actions[&event], vector.to_vec()))
                })?;
                return closure.relation.run(model, last, path).map(Outcome::Violated);
            }
            unfolding = closure.relation;
            if !unfolding.cut_values && !unfolding.cut_choices {
                let conjuncts = vec![unfolding.formula(forest, reached)?];
                return Ok(Outcome::Holds(Invariant { conjuncts, depth: 1 }));
            }
            let (explored, most) = match unfolding.cut_values {
                true => (limits.values, self.0),
                false => (limits.choices, self.0.min(MOST_CHOICES)),
            };
            if explored >= most {
                return Ok(Outcome::Unknown(format!(
                    "a variable takes more than {explored} values"
                )));
            }
            unfolding.context.progress(format_args!("{explored} values"));
            limits.values *= if unfolding.cut_values { 4 } else { 1 };
            limits.choices =
                (limits.choices * if unfolding.cut_choices { 4 } else { 1 }).min(MOST_CHOICES);
        }
    }
}

impl Unfolding<'_> {
    /// Makes the actions events, and tells which action each event is.
    fn add_actions(&mut self, model: &Safety) -> Result<Map<Step, usize>, Stopped> {
        let (mut actions, mut rewriter) = (Map::default(), Rewriter::default());
        for (number, action) in model.system.actions.iter().enumerate() {
            self.context.budget.poll()?;
            let mut updates = Vec::new();
            for &(variable, value) in &action.updates {
                let value = rewriter.apply(&mut self.context.terms, value);
                updates.push((self.reads(variable).level, value));
            }
            updates.sort_unstable();
            let terms = &mut self.context.terms;
            let guard = terms.and(model.system.constraints.iter().copied().chain([action.guard]));
            let guard = rewriter.apply(terms, guard);
            if let Some(step) = self.step(Residual { guard, updates })?
                && step != Step::KEEP
                && actions.insert(step, number).is_none()
            {
                let level = self.level(step);
                self.events[level as usize].push(step);
            }
        }
        Ok(actions)
    }

    /// The states that agree with the initial values that are constants, and the step that keeps
    /// the initial ones among them.
    fn initial(
        &mut self,
        model: &Safety,
        forest: &mut Forest,
    ) -> Result<(Vectors, Option<Step>), Stopped> {
        let mut demands = [&model.system.init[..], &model.system.constraints].concat();
        let (terms, mut constants) = (&mut self.context.terms, Map::default());
        for variable in &model.system.variables {
            match variable.initial {
                Some(value) if terms.value(value).is_some() => {
                    constants.insert(variable.term, value);
                }
                other => demands.extend(other.map(|value| terms.equal(variable.term, value))),
            }
        }
        let guard = terms.and(demands);
        let mut child = Vectors::UNIT;
        for level in 1..=self.variables.len() as u32 {
            let mut values = match constants.get(&self.variables[level as usize - 1]) {
                Some(&constant) => vec![self.number(level, constant)],
                None => self.all_values(level),
            };
            values.sort_unstable();
            let edges: Vec<Edge> = values.into_iter().map(|value| Edge { value, child }).collect();
            child = forest.node(level, &edges);
        }
        Ok((child, self.step(Residual { guard, updates: Vec::new() })?))
    }
}

/// The variables from level 1 up. Program counters are on top, since they decide the most.
fn order(model: &Safety, context: &Context) -> Vec<Term> {
    let (system, terms) = (&model.system, &context.terms);
    let counters = control_variables(system, terms);
    let mut variables: Vec<Term> = system.variables.iter().rev().map(|one| one.term).collect();
    variables.retain(|variable| !counters.contains(variable));
    let numbers: Map<Term, usize> = variables.iter().copied().zip(0..).collect();
    let group = |roots: Vec<Term>| -> Vec<usize> {
        terms.variables(roots).iter().filter_map(|one| numbers.get(one).copied()).collect()
    };
    let budget = context.budget.within(ORDERING_TIME);
    let mut groups: Vec<_> =
        system.constraints.iter().map(|&one| (group(vec![one]), 1.0)).collect();
    for action in &system.actions {
        let updates = action.updates.iter().map(|&(variable, value)| vec![variable, value]);
        groups.push((group(updates.clone().flatten().chain([action.guard]).collect()), 1.0));
        let in_time = updates.take_while(|_| budget.poll().is_ok());
        groups.extend(in_time.map(|roots| (group(roots), 0.5)));
    }
    let orders = Hypergraph::new(variables.len(), groups).orders(Vec::new(), &budget);
    let chosen = &orders[context.seed as usize % orders.len()];
    chosen.iter().map(|&number| variables[number]).chain(counters.into_iter().rev()).collect()
}
