//! Lazy abstraction over a reachability graph (Henzinger, Jhala, Majumdar and Sutre).
//!
//! Program counters are tracked exactly, and each of their values has a precision of its own. The
//! graph grows breadth first. A false counterexample adds to the precisions along its path, and
//! only the part of the graph below the first outdated node is built again.

use super::Domain;
use super::refine::{Refinement, refine};
use super::steps::Steps;
use quod_base::{Map, OrderedMap, OrderedSet, Stopped};
use quod_model::{Context, Engine, Invariant, Outcome, Safety};
use quod_term::{Term, Terms};
use quod_transform::{control_variables, pinned};
use std::collections::VecDeque;

/// The `cegar` engines.
#[derive(Clone, Copy, Debug)]
pub struct Cegar(pub Domain);

/// The value of each program counter, where it is known.
type Location = Vec<Option<Term>>;
/// A node and an action from it.
type Edge = (usize, usize);

#[derive(Default)]
struct Place {
    precision: OrderedSet<Term>,
    nodes: Vec<usize>,
}

struct Node {
    place: usize,
    /// Sorted. The root has the initial condition here, and covers no other node.
    cube: Vec<Term>,
    /// The size of the precision that the cube was computed with.
    precision: usize,
    parent: Option<Edge>,
    children: Vec<usize>,
    /// The edges with a successor that this node stands for.
    covers: Vec<Edge>,
    pruned: bool,
}

struct Graph<'a> {
    domain: Domain,
    steps: Steps<'a>,
    counters: Vec<Term>,
    /// For each action, the location that it needs and the one that it sets.
    moves: Vec<(Location, Location)>,
    places: OrderedMap<Location, Place>,
    nodes: Vec<Node>,
    pending: VecDeque<Edge>,
}

impl Engine<Safety> for Cegar {
    fn run(&mut self, model: &Safety, context: &mut Context) -> Result<Outcome<Safety>, Stopped> {
        let (mut graph, mut refinements) = (Graph::new(self.0, model, &mut context.terms), 0);
        while let Some((node, action)) = graph.pending.pop_front() {
            if graph.nodes[node].pruned {
                continue;
            }
            if action != graph.steps.failure() {
                graph.expand((node, action), context)?;
            } else if graph.can_be_bad(node, context)? {
                if let Some(outcome) = graph.examine(node, context)? {
                    return Ok(outcome);
                }
                refinements += 1;
            }
            let nodes = graph.nodes.len();
            context.progress(format_args!("{nodes} nodes, {refinements} refinements"));
        }
        let terms = &mut context.terms;
        let live = (0..graph.nodes.len()).filter(|&node| !graph.nodes[node].pruned);
        let states: Vec<Vec<Term>> = live.map(|node| graph.state(node, terms)).collect();
        let states: Vec<Term> = states.into_iter().map(|state| terms.and(state)).collect();
        Ok(Outcome::Holds(Invariant { conjuncts: vec![terms.or(states)], depth: 1 }))
    }
}

impl<'a> Graph<'a> {
    fn new(domain: Domain, model: &'a Safety, terms: &mut Terms) -> Self {
        let (steps, counters) = (Steps::new(model, terms), control_variables(&model.system, terms));
        let locate = |values: Map<Term, Term>| -> Location {
            let value = |counter| values.get(counter).copied().filter(|value| value != counter);
            counters.iter().map(value).collect()
        };
        let actions = model.system.actions.iter().map(|action| (action.guard, &action.updates[..]));
        let moves = actions.chain([(model.bad, &[][..])]).map(|(guard, updates)| {
            (locate(pinned(terms, guard)), locate(updates.iter().copied().collect()))
        });
        let (moves, start) = (moves.collect(), locate(pinned(terms, steps.initial)));
        let (cube, places) =
            (vec![steps.initial], OrderedMap::from_iter([(start, Place::default())]));
        let (nodes, pending) = Default::default();
        let mut graph = Self { domain, steps, counters, moves, places, nodes, pending };
        graph.add(0, cube, None);
        graph
    }

    fn location(&self, node: usize) -> &Location {
        self.places.get_index(self.nodes[node].place).expect("a known place").0
    }

    /// The conjuncts of the formula that `node` stands for.
    fn state(&self, node: usize, terms: &mut Terms) -> Vec<Term> {
        let location = self.counters.iter().zip(self.location(node));
        let here = location.filter_map(|(&counter, &value)| Some(terms.equal(counter, value?)));
        here.chain(self.nodes[node].cube.iter().copied()).collect()
    }

    fn add(&mut self, place: usize, cube: Vec<Term>, parent: Option<Edge>) {
        let (node, precision) = (self.nodes.len(), self.places[place].precision.len());
        let (children, covers) = Default::default();
        self.nodes.push(Node { place, cube, precision, parent, children, covers, pruned: false });
        if let Some((parent, _)) = parent {
            self.nodes[parent].children.push(node);
            self.places[place].nodes.push(node);
        }
        for action in 0..self.moves.len() {
            let mut pairs = self.moves[action].0.iter().zip(self.location(node));
            if pairs.any(|(needed, value)| needed.is_some() && value.is_some() && needed != value) {
                continue;
            }
            if action == self.steps.failure() {
                self.pending.push_front((node, action));
            } else {
                self.pending.push_back((node, action));
            }
        }
    }

    fn expand(
        &mut self,
        edge @ (node, action): Edge,
        context: &mut Context,
    ) -> Result<(), Stopped> {
        let ((needed, set), old) = (&self.moves[action], self.location(node));
        let location = (0..old.len()).map(|one| set[one].or(needed[one]).or(old[one])).collect();
        let entry = self.places.entry(location);
        let place = entry.index();
        entry.or_default();
        let (before, precision) =
            (self.state(node, &mut context.terms), &self.places[place].precision);
        let cubes = self.steps.take(action, &before, context, |solver, transition, context| {
            self.domain.successors(solver, transition, precision, context)
        })?;
        for mut cube in cubes {
            cube.sort_unstable();
            let covers = |&&other: &&usize| {
                self.nodes[other].cube.iter().all(|one| cube.binary_search(one).is_ok())
            };
            match self.places[place].nodes.iter().find(covers) {
                Some(&other) => self.nodes[other].covers.push(edge),
                None => self.add(place, cube, Some(edge)),
            }
        }
        Ok(())
    }

    fn can_be_bad(&mut self, node: usize, context: &mut Context) -> Result<bool, Stopped> {
        let state = self.state(node, &mut context.terms);
        self.steps.take(self.steps.failure(), &state, context, |solver, _, context| {
            solver.check(&mut context.terms, &[], &context.budget)
        })
    }

    /// Gives the verdict that the path to `last` shows, or else refines the path away.
    fn examine(
        &mut self,
        last: usize,
        context: &mut Context,
    ) -> Result<Option<Outcome<Safety>>, Stopped> {
        let ancestors = std::iter::successors(Some(last), |&node| Some(self.nodes[node].parent?.0));
        let mut nodes: Vec<usize> = ancestors.filter(|&node| node != 0).collect();
        nodes.reverse();
        let path: Vec<usize> =
            nodes.iter().filter_map(|&node| Some(self.nodes[node].parent?.1)).collect();
        let known = nodes.iter().map(|&node| self.state(node, &mut context.terms)).collect();
        let lemmas = match refine(&mut self.steps, &path, known, context)? {
            Refinement::Run(trace) => return Ok(Some(Outcome::Violated(trace))),
            Refinement::Lemmas(lemmas) => lemmas,
        };
        let mut outdated = None;
        for (&node, lemmas) in nodes.iter().zip(&lemmas[1..]) {
            let precision = &mut self.places[self.nodes[node].place].precision;
            for term in lemmas.iter().flat_map(|&one| self.domain.tracked(&context.terms, one)) {
                let is_new = precision.insert_full(term).0 >= self.nodes[node].precision;
                outdated = outdated.or(is_new.then_some(node));
            }
        }
        let Some(outdated) = outdated else {
            let reason = "no precision in this domain rules out a false counterexample";
            return Ok(Some(Outcome::Unknown(reason.into())));
        };
        self.prune(outdated);
        Ok(None)
    }

    /// Removes `top` and all below it, and queues again the edges that led there.
    fn prune(&mut self, top: usize) {
        let (mut doomed, mut edges) = (vec![top], OrderedSet::from_iter(self.nodes[top].parent));
        while let Some(node) = doomed.pop() {
            let node = &mut self.nodes[node];
            node.pruned = true;
            doomed.append(&mut node.children);
            edges.extend(node.covers.drain(..));
        }
        for place in self.places.values_mut() {
            place.nodes.retain(|&node| !self.nodes[node].pruned);
        }
        edges.into_iter().rev().for_each(|edge| self.pending.push_front(edge));
    }
}
