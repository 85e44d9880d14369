//! A system as a state space. Formulas are evaluated lazily, and an input is tried with each of its
//! values only where one is needed. So is a variable that has not had a value yet: until then it is
//! open, and the state stands for all its values.

use super::explore::{Means, Plan, Reduction, explore};
use crate::gsat::{FlagFirstMoment, formula_of};
use quod_base::{Budget, Map, OrderedSet, Stopped};
use quod_dd::mdd::{Forest, Vectors};
use quod_model::{Context, Engine, Event, Invariant, Move, Outcome, Route, Safety, StateSpace};
use quod_model::{Step, StepKind, Successors, Through, Trace};
use quod_term::{Op, Sort, Term, Terms, Value};

/// The most combinations of inputs that are tried in one state.
const MOST_COMBINATIONS: u64 = 1 << 17;
const OPEN: u32 = 0;

struct Node {
    op: Op,
    arguments: Vec<u32>,
    value: Value,
    /// The evaluation for which the value is right.
    stamp: u64,
}

/// An action as nodes. The last two stand for the bad formula and the initial condition.
struct Rule {
    guard: u32,
    /// Positions of variables, with the nodes of their next values.
    updates: Vec<(usize, u32)>,
}

type Assignment = Vec<(u32, Value)>;

struct Evaluated {
    /// The variables come first, then the inputs.
    unknowns: Vec<(Term, Sort, String)>,
    nodes: Vec<Node>,
    rules: Vec<Rule>,
    /// For each variable, the values that it has had. A state lists their positions, plus one.
    domains: Vec<OrderedSet<Value>>,
    first: Vec<u32>,
    stamp: u64,
    pending: Vec<(u32, usize)>,
    /// If a run is being written down, what was chosen for each step that was last listed.
    choices: Option<Vec<Assignment>>,
    budget: Budget,
}

impl Evaluated {
    fn new(model: &Safety, context: &mut Context) -> Self {
        let (system, terms) = (&model.system, &mut context.terms);
        let legal = |terms: &mut Terms, formula| {
            terms.and(system.constraints.iter().copied().chain([formula]))
        };
        let mut guards: Vec<Term> =
            system.actions.iter().map(|action| legal(terms, action.guard)).collect();
        let initial = system.initial_condition(terms);
        guards.extend([legal(terms, model.bad), initial]);
        let variables = system.variables.iter().map(|variable| variable.term);
        let mut order: OrderedSet<Term> = variables.chain(system.inputs.iter().copied()).collect();
        let unknowns =
            order.iter().map(|&term| (term, terms.sort(term), terms.name(term).into())).collect();
        order.extend(terms.subterms(model.roots().into_iter().chain(guards.clone())));
        let position = |term: &Term| order.get_index_of(term).expect("a subterm") as u32;
        let node = |&term: &Term| Node {
            op: terms.op(term),
            arguments: terms.arguments(term).iter().map(position).collect(),
            value: terms.value(term).cloned().unwrap_or(Value::Bool(false)),
            stamp: if terms.value(term).is_some() { u64::MAX } else { 0 },
        };
        let rule = |(number, guard): (usize, &Term)| {
            let updates = system.actions.get(number).into_iter().flat_map(|action| &action.updates);
            let updates =
                updates.map(|(variable, value)| (position(variable) as usize, position(value)));
            Rule { guard: position(guard), updates: updates.collect() }
        };
        let count = system.variables.len();
        let (mut domains, mut first) = (vec![OrderedSet::default(); count], vec![OPEN; count]);
        for conjunct in terms.conjuncts(initial) {
            if let (Op::Equal, &[left, right]) = (terms.op(conjunct), terms.arguments(conjunct)) {
                for (variable, value) in [(left, right), (right, left)] {
                    if let (Some(value), true) =
                        (terms.value(value), (position(&variable) as usize) < count)
                    {
                        first[position(&variable) as usize] = domains[position(&variable) as usize]
                            .insert_full(value.clone())
                            .0 as u32
                            + 1;
                    }
                }
            }
        }
        let (nodes, rules) =
            (order.iter().map(node).collect(), guards.iter().enumerate().map(rule).collect());
        let budget = context.budget.clone();
        Self {
            unknowns,
            nodes,
            rules,
            domains,
            first,
            stamp: 0,
            pending: Vec::new(),
            choices: None,
            budget,
        }
    }

    /// Computes `root`, or gives the unknown that must have a value first.
    fn evaluate(&mut self, root: u32, state: &[u32]) -> Result<(), u32> {
        self.pending.clear();
        self.pending.push((root, 0));
        while let Some(&(number, done)) = self.pending.last() {
            let (node, value) =
                (&self.nodes[number as usize], |own: u32| &self.nodes[own as usize].value);
            let last = done.checked_sub(1).map(|last| value(node.arguments[last]));
            let (next, result) = match (node.op, last) {
                _ if node.stamp >= self.stamp => (None, None),
                (Op::Variable(_), _) => match state.get(number as usize) {
                    None | Some(&OPEN) => return Err(number),
                    Some(&word) => {
                        (None, Some(self.domains[number as usize][word as usize - 1].clone()))
                    }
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
        let node = &mut self.nodes[number as usize];
        (node.value, node.stamp) = (value, self.stamp);
    }

    /// Adds a step for each way in which `rule` applies.
    fn apply(&mut self, rule: usize, state: &[u32], out: &mut Successors) -> Result<(), Stopped> {
        // Unknowns, each with the number of its present value.
        let mut chosen: Vec<(u32, u64)> = Vec::new();
        for tried in 1..=MOST_COMBINATIONS {
            if tried % 1024 == 0 {
                self.budget.poll()?;
            }
            self.stamp += 1;
            chosen
                .iter()
                .for_each(|&(unknown, code)| self.set(unknown, self.decode(unknown, code)));
            let guard = self.rules[rule].guard;
            let mut roots = vec![guard];
            while let Some(&root) = roots.last() {
                if let Err(unknown) = self.evaluate(root, state) {
                    self.count(unknown)?;
                    chosen.push((unknown, 0));
                    self.set(unknown, self.decode(unknown, 0));
                } else if roots.pop().is_some()
                    && roots.is_empty()
                    && self.nodes[guard as usize].value.is_true()
                {
                    let is_missing = |&root: &u32| self.nodes[root as usize].stamp < self.stamp;
                    roots.extend(
                        self.rules[rule].updates.iter().map(|update| update.1).filter(is_missing),
                    );
                }
            }
            if self.nodes[guard as usize].value.is_true() {
                let next = out.push(Move::new(StepKind::Visible, rule as u32), state);
                let fixed = chosen
                    .iter()
                    .map(|&(unknown, _)| (unknown as usize, unknown))
                    .filter(|own| own.0 < state.len());
                for (variable, node) in fixed.chain(self.rules[rule].updates.iter().copied()) {
                    next[variable] = self.domains[variable]
                        .insert_full(self.nodes[node as usize].value.clone())
                        .0 as u32
                        + 1;
                }
                let values = chosen
                    .iter()
                    .map(|&(unknown, _)| (unknown, self.nodes[unknown as usize].value.clone()));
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
        let (_, sort, name) = &self.unknowns[unknown as usize];
        let bits = sort.bit_count().filter(|&bits| bits < MOST_COMBINATIONS.ilog2().into());
        bits.map(|bits| 1 << bits)
            .ok_or_else(|| Stopped::Declined(format!("`{name}` has too many values to try each")))
    }

    fn decode(&self, unknown: u32, code: u64) -> Value {
        let sort = self.unknowns[unknown as usize].1;
        let bits = (0..sort.bit_count().expect("a finite sort")).map(|bit| code >> bit & 1 == 1);
        Value::from_bits(sort, &bits.collect::<Vec<_>>())
    }

    /// The run that takes `route`, and then makes the bad formula true.
    fn trace(&mut self, route: &Route) -> Result<Trace, Stopped> {
        let (mut trace, mut state, mut steps) =
            (Trace::default(), self.first.clone(), Successors::default());
        for (word, (domain, unknown)) in state.iter().zip(self.domains.iter().zip(&self.unknowns)) {
            trace.initial.extend(
                word.checked_sub(1).map(|position| (unknown.0, domain[position as usize].clone())),
            );
        }
        for (position, &choice) in route.choices.iter().chain(&[0]).enumerate() {
            self.choices = Some(Vec::new());
            steps.clear();
            match position {
                0 => self.initial(&mut steps)?,
                _ if position == route.choices.len() => {
                    self.apply(self.rules.len() - 2, &state, &mut steps)?
                }
                _ => self.successors(&state, &mut steps)?,
            }
            let chosen = self.choices.take().expect("it was set").swap_remove(choice as usize);
            let (open, inputs): (Vec<_>, Vec<_>) =
                chosen.into_iter().partition(|own| (own.0 as usize) < state.len());
            let named = |(unknown, value): (u32, Value)| (self.unknowns[unknown as usize].0, value);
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
}

impl StateSpace for Evaluated {
    fn initial(&mut self, out: &mut Successors) -> Result<(), Stopped> {
        self.apply(self.rules.len() - 1, &self.first.clone(), out)
    }

    fn successors(&mut self, state: &[u32], out: &mut Successors) -> Result<(), Stopped> {
        (0..self.rules.len() - 2).try_for_each(|rule| self.apply(rule, state, out))
    }

    fn has_ended(&mut self, _: &[u32]) -> bool {
        true
    }

    fn event(&mut self, label: u32) -> Event {
        Event { name: label.to_string(), values: Vec::new() }
    }

    fn satisfies(&mut self, state: &[u32], _: usize) -> Result<bool, Stopped> {
        let mut ways = Successors::default();
        self.apply(self.rules.len() - 2, state, &mut ways).map(|()| !ways.moves().is_empty())
    }
}

impl Engine<Safety> for super::Explicit {
    fn run(&mut self, model: &Safety, context: &mut Context) -> Result<Outcome<Safety>, Stopped> {
        Through(FlagFirstMoment, Enumerate(self.bound.unwrap_or(usize::MAX))).run(model, context)
    }
}

/// With the most states. The model's constraints must imply what its initial condition says of inputs.
struct Enumerate(usize);

impl Engine<Safety> for Enumerate {
    fn run(&mut self, model: &Safety, context: &mut Context) -> Result<Outcome<Safety>, Stopped> {
        let mut space = Evaluated::new(model, context);
        let plan = Plan {
            reduction: Reduction::None,
            stops_at_deadlock: false,
            stops_at: Some(0),
            keeps_edges: false,
        };
        let (graph, stop) =
            match explore(&mut space, plan, Means { threads: 1, most_states: self.0 }, context) {
                Err(Stopped::Declined(reason)) => return Ok(Outcome::Unknown(reason)),
                found => found?,
            };
        if let Some(state) = stop {
            return space.trace(&graph.run_to(state)).map(Outcome::Violated);
        }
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
        for (position, domain) in space.domains.into_iter().enumerate() {
            constants.insert((position, OPEN), space.unknowns[position].0);
            constants.extend(
                (1..)
                    .zip(domain)
                    .map(|(word, value)| ((position, word), context.terms.constant(value))),
            );
        }
        let invariant =
            formula_of(&forest, all, context, |position, word| constants[&(position, word)])?;
        Ok(Outcome::Holds(Invariant { conjuncts: vec![invariant], depth: 1 }))
    }
}
