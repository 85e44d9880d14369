//! A system as a state space. Formulas are evaluated lazily, and an input is tried with each of its
//! values only where one is needed. So is a variable that has not had a value yet: until then it is
//! open, and the state stands for all its values. A dead variable is opened again.

use super::domains::{Domains, OPEN};
use super::rules::Rules;
use crate::explicit::explore::Graph;
use crate::gsat::formula_of;
use quod_base::{Budget, Map, Stopped};
use quod_dd::mdd::{Forest, Vectors};
use quod_model::{Context, Event, Invariant, Move, Route, StateSpace, Step, StepKind};
use quod_model::{Successors, System, Trace};
use quod_term::{Op, Term, Value};
use std::ops::Range;
use std::sync::Arc;

/// The most combinations of inputs that are tried in one state.
const MOST_COMBINATIONS: u64 = 1 << 17;

type Assignment = Vec<(u32, Value)>;

/// When open variables get their values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Choosing {
    /// When they are read, which keeps the states that can be reached.
    Late,
    /// In the initial states, which also keeps what can be reached from each state.
    AtOnce,
}

/// What an action can do in a state.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ability {
    None,
    Steps,
    /// It steps for some values of an open variable, and perhaps not for others.
    Depends,
}

/// Each action is a process, and the conditions are those that it was made with.
#[derive(Clone)]
pub(super) struct Space {
    rules: Arc<Rules>,
    domains: Domains,
    /// For each node its value, and the evaluation for which that is right.
    values: Vec<(Value, u64)>,
    stamp: u64,
    pending: Vec<(u32, usize)>,
    /// Of each action, in the state whose steps were last listed. Reduction asks about no other.
    abilities: Vec<Ability>,
    /// If a run is being written down, what was chosen for each step that was last listed.
    choices: Option<Vec<Assignment>>,
    budget: Budget,
}

impl Space {
    pub fn new(
        system: &System,
        conditions: &[Term],
        choosing: Choosing,
        context: &mut Context,
    ) -> Result<Self, Stopped> {
        let mut domains = Domains::new(system.variables.len());
        let mut rules = Rules::new(system, conditions, &mut domains, context)?;
        if choosing == Choosing::AtOnce {
            rules.settle_first_values();
        }
        let values = (rules.nodes.iter())
            .map(|node| {
                node.constant.clone().map_or((Value::Bool(false), 0), |own| (own, u64::MAX))
            })
            .collect();
        Ok(Self {
            abilities: vec![Ability::None; rules.actions],
            rules: rules.into(),
            domains,
            values,
            stamp: 0,
            pending: Vec::new(),
            choices: None,
            budget: context.budget.clone(),
        })
    }

    /// Whether any two actions may be independent.
    pub fn is_concurrent(&self) -> bool {
        self.rules.writers.iter().all(|writers| writers.len() < self.rules.actions)
    }

    /// Computes `root`, or gives the unknown that must have a value first.
    fn evaluate(&mut self, root: u32, state: &[u32]) -> Result<(), u32> {
        self.pending.clear();
        self.pending.push((root, 0));
        while let Some(&(number, done)) = self.pending.last() {
            let (node, value) =
                (&self.rules.nodes[number as usize], |own: u32| &self.values[own as usize].0);
            let last = done.checked_sub(1).map(|last| value(node.arguments[last]));
            let (next, result) = match (node.op, last) {
                _ if self.values[number as usize].1 >= self.stamp => (None, None),
                (Op::Variable(_), _) => match state.get(number as usize) {
                    None | Some(&OPEN) => return Err(number),
                    Some(&word) => (None, Some(self.domains.value(number as usize, word).clone())),
                },
                (Op::And, Some(last @ Value::Bool(false)))
                | (Op::Or, Some(last @ Value::Bool(true))) => (None, Some(last.clone())),
                (Op::Ite, Some(condition)) if done == 1 => {
                    (Some(if condition.is_true() { 1 } else { 2 }), None)
                }
                (Op::Ite, Some(chosen)) => (None, Some(chosen.clone())),
                _ if done < node.arguments.len() => (Some(done), None),
                (op, _) => {
                    (None, Some(op.evaluate(done, |position| value(node.arguments[position]))))
                }
            };
            self.pending.pop();
            if let Some(position) = next {
                self.pending.extend([(number, position + 1), (node.arguments[position], 0)]);
            } else if let Some(result) = result {
                self.set(number, result);
            }
        }
        Ok(())
    }

    fn set(&mut self, number: u32, value: Value) {
        self.values[number as usize] = (value, self.stamp);
    }

    /// Computes `root`. The unknowns that it needs are added to `chosen`, with their first values.
    fn compute(
        &mut self,
        root: u32,
        state: &[u32],
        chosen: &mut Vec<(u32, u64)>,
    ) -> Result<(), Stopped> {
        while let Err(unknown) = self.evaluate(root, state) {
            self.count(unknown)?;
            chosen.push((unknown, 0));
            self.set(unknown, self.decode(unknown, 0));
        }
        Ok(())
    }

    /// Adds a step for each way in which one of these rules applies.
    fn apply_all(
        &mut self,
        numbers: Range<usize>,
        state: &[u32],
        out: &mut Successors,
    ) -> Result<(), Stopped> {
        let rules = self.rules.clone();
        self.abilities[numbers.start.min(rules.actions)..].fill(Ability::None);
        let mut possible = numbers.filter(|&number| rules.all[number].obstacle(state).is_none());
        possible.try_for_each(|number| self.apply(&rules, number, state, out))
    }

    fn apply(
        &mut self,
        rules: &Rules,
        number: usize,
        state: &[u32],
        out: &mut Successors,
    ) -> Result<(), Stopped> {
        // Unknowns, each with the number of its present value.
        let (rule, mut chosen) = (&rules.all[number], Vec::<(u32, u64)>::new());
        for tried in 1..=MOST_COMBINATIONS {
            if tried % 1024 == 0 {
                self.budget.poll()?;
            }
            self.stamp += 1;
            chosen
                .iter()
                .for_each(|&(unknown, code)| self.set(unknown, self.decode(unknown, code)));
            self.compute(rule.guard, state, &mut chosen)?;
            if self.values[rule.guard as usize].0.is_true() {
                rule.updates.iter().try_for_each(|own| self.compute(own.1, state, &mut chosen))?;
                let actors = [number as u32; 2];
                let next =
                    out.push(Move { actors, ..Move::new(StepKind::Visible, number as u32) }, state);
                let fixed = chosen
                    .iter()
                    .map(|&(unknown, _)| (unknown as usize, unknown))
                    .filter(|own| own.0 < state.len());
                if let Some(ability @ (Ability::None | Ability::Steps)) =
                    self.abilities.get_mut(number)
                {
                    *ability =
                        if fixed.clone().count() > 0 { Ability::Depends } else { Ability::Steps };
                }
                for (variable, node) in fixed.chain(rule.updates.iter().copied()) {
                    next[variable] = self.domains.word(variable, &self.values[node as usize].0);
                }
                rules.reset(next);
                let values = chosen
                    .iter()
                    .map(|&(unknown, _)| (unknown, self.values[unknown as usize].0.clone()));
                self.choices.iter_mut().for_each(|choices| choices.push(values.clone().collect()));
            }
            loop {
                let Some((unknown, code)) = chosen.pop() else { return Ok(()) };
                if code + 1 < self.count(unknown)? {
                    chosen.push((unknown, code + 1));
                    break;
                }
            }
        }
        Err(Stopped::Declined(format!(
            "a step has over {MOST_COMBINATIONS} combinations of inputs"
        )))
    }

    /// How many encodings the values of an unknown have.
    fn count(&self, unknown: u32) -> Result<u64, Stopped> {
        let (_, sort, name) = &self.rules.unknowns[unknown as usize];
        let bits = sort.bit_count().filter(|&bits| bits < MOST_COMBINATIONS.ilog2().into());
        bits.map(|bits| 1 << bits)
            .ok_or_else(|| Stopped::Declined(format!("`{name}` has too many values to try each")))
    }

    fn decode(&self, unknown: u32, code: u64) -> Value {
        let sort = self.rules.unknowns[unknown as usize].1;
        let bits = (0..sort.bit_count().expect("a finite sort")).map(|bit| code >> bit & 1 == 1);
        Value::from_bits(sort, &bits.collect::<Vec<_>>())
    }

    /// The run that takes `route`, and then makes `condition` true.
    pub fn trace(&mut self, route: &Route, condition: usize) -> Result<Trace, Stopped> {
        let (mut trace, mut state, mut steps) =
            (Trace::default(), self.rules.first.clone(), Successors::default());
        for (variable, &word) in state.iter().enumerate().filter(|own| *own.1 != OPEN) {
            let value = self.domains.value(variable, word).clone();
            trace.initial.push((self.rules.unknowns[variable].0, value));
        }
        for (position, &choice) in route.choices.iter().chain(&[0]).enumerate() {
            self.choices = Some(Vec::new());
            steps.clear();
            match position {
                0 => self.initial(&mut steps)?,
                _ if position == route.choices.len() => {
                    self.apply_all(self.rules.conditions[condition].clone(), &state, &mut steps)?
                }
                _ => self.successors(&state, &mut steps)?,
            }
            let chosen = self.choices.take().expect("it was set").swap_remove(choice as usize);
            let (open, inputs): (Vec<_>, Vec<_>) =
                chosen.into_iter().partition(|own| (own.0 as usize) < state.len());
            let named =
                |(unknown, value): (u32, Value)| (self.rules.unknowns[unknown as usize].0, value);
            trace.initial.extend(open.into_iter().map(named));
            let step = Step {
                inputs: inputs.into_iter().map(named).collect(),
                action: steps.moves()[choice as usize].label as usize,
            };
            trace.steps.extend((position > 0).then_some(step));
            state = steps.state(choice as usize).to_vec();
        }
        trace.steps.last_mut().expect("the last moment").action = 0;
        Ok(trace)
    }

    /// The formula that the state is one of `graph`.
    pub fn invariant(
        &mut self,
        graph: &Graph,
        context: &mut Context,
    ) -> Result<Invariant, Stopped> {
        // Sets of equal size are joined, as in a merge sort.
        let (mut forest, mut sets, mut state) = (Forest::default(), Vec::new(), Vec::new());
        for number in graph.states() {
            forest.poll(&context.budget)?;
            graph.store.read(number, &mut state);
            let mut set = forest.singleton(&state);
            (0..number.trailing_ones())
                .for_each(|_| set = forest.union(set, sets.pop().expect("a set for each bit")));
            sets.push(set);
        }
        let all = sets.into_iter().fold(Vectors::EMPTY, |all, set| forest.union(all, set));
        let mut constants = Map::default();
        for variable in 0..self.rules.first.len() {
            constants.insert((variable, OPEN), self.rules.unknowns[variable].0);
            for (word, value) in (1..).zip(self.domains.values(variable)) {
                constants.insert((variable, word), context.terms.constant(value.clone()));
            }
        }
        let formula =
            formula_of(&forest, all, context, |variable, word| constants[&(variable, word)])?;
        Ok(Invariant { conjuncts: vec![formula], depth: 1 })
    }
}

impl StateSpace for Space {
    fn initial(&mut self, out: &mut Successors) -> Result<(), Stopped> {
        let rules = self.rules.clone();
        self.apply(&rules, rules.all.len() - 1, &rules.first, out)
    }

    fn successors(&mut self, state: &[u32], out: &mut Successors) -> Result<(), Stopped> {
        self.apply_all(0..self.rules.actions, state, out)
    }

    fn has_ended(&mut self, _: &[u32]) -> bool {
        true
    }

    fn event(&mut self, label: u32) -> Event {
        Event { name: label.to_string(), values: Vec::new() }
    }

    fn satisfies(&mut self, state: &[u32], condition: usize) -> Result<bool, Stopped> {
        let mut ways = Successors::default();
        self.apply_all(self.rules.conditions[condition].clone(), state, &mut ways)?;
        Ok(!ways.moves().is_empty())
    }

    /// After the actions, each variable has two processes without steps, which stand for all its
    /// writers and all its readers. That keeps the lists short.
    fn dependencies(&mut self, state: &[u32], process: u32, out: &mut Vec<u32>) {
        let rules = &*self.rules;
        let writers = |variable: usize| (rules.actions + 2 * variable) as u32;
        let Some(&ability) = self.abilities.get(process as usize) else {
            let group = process as usize - rules.actions;
            return out.extend(&[&rules.writers, &rules.readers][group % 2][group / 2]);
        };
        let rule = &rules.all[process as usize];
        match rule.obstacle(state) {
            Some(variable) => out.push(writers(variable)),
            None => out.extend(rule.reads.iter().map(|&variable| writers(variable))),
        }
        if ability != Ability::None {
            out.extend(rule.updates.iter().flat_map(|own| [writers(own.0), writers(own.0) + 1]));
        }
    }

    fn may_be_noticed(&mut self, state: &[u32], step: Move, next: &[u32]) -> bool {
        let shows = |&(variable, _): &(usize, u32)| {
            let words = [state[variable], next[variable]];
            self.rules.observed.get(&variable).is_some_and(|tested| {
                let matters = |word: &u32| tested.as_ref().is_none_or(|own| own.contains(word));
                words.contains(&OPEN) || words[0] != words[1] && words.iter().any(matters)
            })
        };
        self.abilities[step.label as usize] == Ability::Depends
            || self.rules.all[step.label as usize].updates.iter().any(shows)
    }

    fn share(&self) -> Option<Box<dyn StateSpace + Send>> {
        Some(Box::new(self.clone()))
    }
}
