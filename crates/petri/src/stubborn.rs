//! A search of the markings that fires only a stubborn set in each (Valmari, 1991; Schmidt, 1999).
//!
//! The set holds transitions of which one must fire before the goal is met. With a disabled member
//! it holds all that could remove one of its obstacles, and with an enabled member all that it
//! could disable. Any run to the goal can then be reordered to start with a member.

use crate::agenda::Item;
use crate::indexed::Indexed;
use crate::markings::{Markings, State};
use crate::monitor::{Monitor, Shape};
use crate::reduce::Reduced;
use crate::turn::{Job, Turn};
use quod_base::{Budget, Stopped};
use quod_model::net::{Condition, Firing, Tokens};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

/// A larger goal is measured once for each marking, not for each of its successors.
const SMALL_GOAL: usize = 200;

/// The lists of a place's transitions that a set may take in.
#[derive(Clone, Copy)]
enum List {
    Raisers,
    Lowerers,
    Takers,
    Inhibited,
}

#[derive(Default)]
struct Stubborn {
    /// Entries that equal `round` are in the present set.
    round: u64,
    transitions: Vec<u64>,
    lists: Vec<[u64; 4]>,
    parts: Vec<u64>,
    pending: Vec<usize>,
    enabled: Vec<usize>,
}

impl Stubborn {
    fn compute(&mut self, net: &Indexed, monitor: &Monitor, marking: &[Tokens]) {
        self.round += 1;
        self.transitions.resize(net.effects.len(), 0);
        self.lists.resize(marking.len(), [0; 4]);
        self.parts.resize(monitor.shapes.len(), 0);
        self.enabled.clear();
        self.add_helpers(monitor, monitor.goals[0]);
        while let Some(transition) = self.pending.pop() {
            let own = &net.net.transitions[transition];
            let lacking = own.takes.iter().filter(|arc| marking[arc.0] < arc.1);
            let excess = own.inhibitors.iter().filter(|arc| marking[arc.0] >= arc.1);
            let obstacles = (lacking.map(|arc| (arc.0, List::Raisers, &net.places[arc.0].raisers)))
                .chain(excess.map(|arc| (arc.0, List::Lowerers, &net.places[arc.0].lowerers)));
            let scapegoat = obstacles.min_by_key(|&(place, list, members)| {
                if self.lists[place][list as usize] == self.round { 0 } else { members.len() }
            });
            if let Some((place, list, members)) = scapegoat {
                self.add_list(place, list, members.iter().copied());
                continue;
            }
            self.enabled.push(transition);
            for &(place, change) in &net.effects[transition] {
                let links = &net.places[place];
                let (list, members) = match change < 0 {
                    true => (List::Takers, &links.takers),
                    false => (List::Inhibited, &links.inhibited),
                };
                self.add_list(place, list, members.iter().map(|member| member.0));
            }
        }
    }

    fn add_list(&mut self, place: usize, list: List, members: impl Iterator<Item = usize>) {
        if std::mem::replace(&mut self.lists[place][list as usize], self.round) != self.round {
            members.for_each(|member| self.add(member));
        }
    }

    #[inline]
    fn add(&mut self, transition: usize) {
        if std::mem::replace(&mut self.transitions[transition], self.round) != self.round {
            self.pending.push(transition);
        }
    }

    /// Adds transitions without which the false `part` stays false.
    fn add_helpers(&mut self, monitor: &Monitor, part: usize) {
        if std::mem::replace(&mut self.parts[part], self.round) == self.round {
            return;
        }
        match &monitor.shapes[part] {
            Shape::AtMost(.., helpers) => helpers.iter().for_each(|helper| self.add(helper.0)),
            Shape::Any(operands) => operands.iter().for_each(|&one| self.add_helpers(monitor, one)),
            Shape::All(operands) => {
                let price = |&&one: &&usize| match &monitor.shapes[one] {
                    _ if self.parts[one] == self.round => 0,
                    Shape::AtMost(.., helpers) => helpers.len(),
                    Shape::All(inner) | Shape::Any(inner) => 8 * inner.len(),
                };
                let cheapest =
                    operands.iter().filter(|&&one| !monitor.holds(one)).min_by_key(price);
                self.add_helpers(monitor, *cheapest.expect("a false operand"));
            }
        }
    }
}

/// A search that takes, by turns, the marking nearest to the goal and the oldest one.
pub struct Search {
    monitor: Monitor,
    stubborn: Stubborn,
    markings: Markings,
    /// For each state, the one that it was found from and the transition.
    origins: Vec<(State, u32)>,
    is_expanded: Vec<bool>,
    nearest: BinaryHeap<(Reverse<u32>, State)>,
    oldest: usize,
    expansions: u64,
}

impl Search {
    pub fn new(net: &Indexed, goal: &Condition) -> Self {
        Self {
            monitor: Monitor::new(net, [goal]),
            stubborn: Stubborn::default(),
            markings: Markings::new(&net.net.initial),
            origins: vec![(0, 0)],
            is_expanded: vec![false],
            nearest: BinaryHeap::from([(Reverse(0), 0)]),
            oldest: 0,
            expansions: 0,
        }
    }

    fn next(&mut self) -> Option<State> {
        self.expansions += 1;
        loop {
            let state = if self.expansions.is_multiple_of(4) && self.oldest < self.origins.len() {
                self.oldest += 1;
                self.oldest as State - 1
            } else {
                self.nearest.pop()?.1
            };
            if !std::mem::replace(&mut self.is_expanded[state as usize], true) {
                return Some(state);
            }
        }
    }

    /// Firings that reach the goal, or `None` if there are none.
    pub fn run(&mut self, net: &Indexed, budget: &Budget) -> Result<Option<Vec<Firing>>, Stopped> {
        let (mut marking, goal) = (net.net.initial.clone(), self.monitor.goals[0]);
        loop {
            if self.expansions.is_multiple_of(16) {
                budget.poll()?;
            }
            let Some(state) = self.next() else { return Ok(None) };
            self.markings.load(state, &mut marking);
            self.monitor.load(&marking);
            if self.monitor.is_met() {
                return Ok(Some(self.path(state)));
            }
            self.stubborn.compute(net, &self.monitor, &marking);
            let here = self.monitor.distance(goal);
            for &transition in &self.stubborn.enabled {
                net.fire(transition, &mut marking)?;
                let (next, is_new) =
                    self.markings.insert(state, &net.effects[transition], &marking)?;
                net.undo(transition, &mut marking);
                if !is_new {
                    continue;
                }
                let mut distance = here;
                if goal < SMALL_GOAL && !self.monitor.changes[transition].is_empty() {
                    self.monitor.fire(transition, 1);
                    distance = self.monitor.distance(goal);
                    self.monitor.fire(transition, -1);
                }
                self.origins.push((state, transition as u32));
                self.is_expanded.push(false);
                self.nearest.push((Reverse(distance.try_into().unwrap_or(u32::MAX)), next));
            }
        }
    }

    fn path(&self, mut state: State) -> Vec<Firing> {
        let mut firings = Vec::new();
        while state != 0 {
            let (earlier, transition) = self.origins[state as usize];
            firings.push(Firing::once(transition as usize));
            state = earlier;
        }
        firings.reverse();
        firings
    }
}

/// The search for one goal.
pub struct Searching(pub Arc<Item>, pub Option<(Arc<Reduced>, Search)>);

impl Job for Searching {
    fn run(&mut self, turn: &Turn<'_>) -> Result<(), Stopped> {
        let (net, search) = self.1.get_or_insert_with(|| {
            let net = turn.own_net(&self.0);
            let search = Search::new(&net.indexed, &self.0.goal(&net));
            (net, search)
        });
        match search.run(&net.indexed, &turn.budget)? {
            Some(firings) => turn.reached(&self.0, net, &firings),
            None => turn.unreachable(&self.0, net, &["stubborn search"]),
        }
        Ok(())
    }

    fn bytes(&self) -> usize {
        self.1.as_ref().map_or(0, |(_, search)| search.markings.bytes() + 17 * search.origins.len())
    }
}
