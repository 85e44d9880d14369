//! A specification in normal form, made on demand: each node is the set of states that it can be in
//! after some observation.

use quod_base::{Budget, Map, OrderedSet, Set, Stopped};
use quod_model::store::Store;
use quod_model::{Breach, Move, StateSpace, StepKind, Successors};
use std::rc::Rc;

/// The number of an event among those of both sides. Sets of them are sorted lists.
pub(super) type Symbol = u32;
pub(super) const TAU: Symbol = 0;
pub(super) const TICK: Symbol = 1;

/// Numbers for events, and for each side the numbers of its labels.
pub(super) struct Symbols {
    pub names: OrderedSet<String>,
    labels: [Vec<Symbol>; 2],
}

impl Symbols {
    pub fn new() -> Self {
        Self {
            names: ["", Breach::TICK].map(String::from).into_iter().collect(),
            labels: Default::default(),
        }
    }

    #[inline]
    pub fn of(&mut self, side: usize, space: &mut dyn StateSpace, step: Move) -> Symbol {
        let (labels, label) = (&mut self.labels[side], step.label as usize);
        match step.kind {
            StepKind::Internal | StepKind::Guess => TAU,
            StepKind::Termination => TICK,
            StepKind::Visible => {
                if labels.get(label).is_none_or(|&known| known == TAU) {
                    labels.resize(labels.len().max(label + 1), TAU);
                    labels[label] =
                        self.names.insert_full(space.event(step.label).to_string()).0 as Symbol;
                }
                labels[label]
            }
        }
    }

    pub fn spell(&self, symbols: &[Symbol]) -> Vec<String> {
        symbols.iter().map(|&symbol| self.names[symbol as usize].clone()).collect()
    }
}

/// What a state with the sorted events `offers` cannot refuse, unless it is about to leave by itself.
pub(super) fn acceptance(offers: &[Symbol]) -> Option<&[Symbol]> {
    match offers {
        [TICK, ..] | [TAU, TICK, ..] => Some(&[TICK]),
        [TAU, ..] => None,
        _ => Some(offers),
    }
}

pub(super) fn is_stable(offers: &[Symbol]) -> bool {
    offers.first().is_none_or(|&first| first > TICK)
}

pub(super) fn is_subset(part: &[Symbol], whole: &[Symbol]) -> bool {
    let mut rest = whole.iter();
    part.len() <= whole.len()
        && part.iter().all(|wanted| rest.find(|&found| found >= wanted) == Some(wanted))
}

struct Row {
    /// In order.
    edges: Box<[(Symbol, u32)]>,
    /// A position in [`Normal::offers`].
    offers: u32,
}

pub(super) struct Node {
    pub diverges: bool,
    /// Its visible events, and for each the next node once that is known.
    pub events: Box<[Symbol]>,
    next: Box<[Option<u32>]>,
    /// The different offers of its states, as positions in [`Normal::offers`], the shortest first.
    offers: Box<[u32]>,
}

pub(super) struct Normal {
    states: Store,
    rows: Vec<Option<Row>>,
    offers: OrderedSet<Box<[Symbol]>>,
    members: OrderedSet<Rc<[u32]>>,
    pub nodes: Vec<Node>,
    /// The nodes of sets of states that are not yet closed under internal steps.
    kernels: Map<Vec<u32>, u32>,
    budget: Budget,
}

/// The specification, with the numbers of its events.
pub(super) struct Source<'a> {
    pub space: &'a mut dyn StateSpace,
    pub symbols: &'a mut Symbols,
    pub side: usize,
}

impl Normal {
    /// The normal form, whose first node is initial.
    pub fn new(source: &mut Source<'_>, budget: Budget) -> Result<Self, Stopped> {
        let (states, rows, offers, members, nodes, kernels) = Default::default();
        let (mut normal, mut steps) =
            (Self { states, rows, offers, members, nodes, kernels, budget }, Successors::default());
        source.space.initial(&mut steps)?;
        let kernel = steps.iter().map(|(_, state)| normal.states.number(state)).collect();
        normal.close(kernel, source)?;
        Ok(normal)
    }

    fn row(&self, state: u32) -> &Row {
        self.rows[state as usize].as_ref().expect("the state is in a node")
    }

    fn expand(&mut self, state: u32, source: &mut Source<'_>) -> Result<(), Stopped> {
        if self.rows.get(state as usize).is_some_and(Option::is_some) {
            return Ok(());
        } else if state.is_multiple_of(256) {
            self.budget.poll()?;
        }
        let (mut words, mut steps) = (Vec::new(), Successors::default());
        self.states.read(state, &mut words);
        source.space.successors(&words, &mut steps)?;
        let edge = |(step, next)| {
            (source.symbols.of(source.side, source.space, step), self.states.number(next))
        };
        let mut edges: Vec<(Symbol, u32)> = steps.iter().map(edge).collect();
        edges.sort_unstable();
        let offers =
            edges.chunk_by(|left, right| left.0 == right.0).map(|same| same[0].0).collect();
        self.rows.resize_with(self.states.len(), || None);
        self.rows[state as usize] =
            Some(Row { edges: edges.into(), offers: self.offers.insert_full(offers).0 as u32 });
        Ok(())
    }

    /// The node of all that internal steps lead to from `kernel`.
    fn close(&mut self, mut kernel: Vec<u32>, source: &mut Source<'_>) -> Result<u32, Stopped> {
        kernel.sort_unstable();
        kernel.dedup();
        if let Some(&known) = self.kernels.get(&kernel) {
            return Ok(known);
        }
        self.budget.poll()?;
        // Whether each state that has been seen is still on the path of the search.
        let (mut seen, mut diverges) = (Map::<u32, bool>::default(), false);
        let mut pending: Vec<(u32, bool)> = kernel.iter().map(|&state| (state, false)).collect();
        while let Some((state, is_leaving)) = pending.pop() {
            if is_leaving {
                seen.insert(state, false);
            } else if let Some(&is_on_path) = seen.get(&state) {
                diverges |= is_on_path;
            } else {
                seen.insert(state, true);
                self.expand(state, source)?;
                pending.push((state, true));
                pending.extend(
                    self.row(state)
                        .edges
                        .iter()
                        .take_while(|edge| edge.0 == TAU)
                        .map(|edge| (edge.1, false)),
                );
            }
        }
        // A state that has only internal steps adds nothing, and would keep equal nodes apart.
        let matters = |&state: &u32| self.row(state).edges.last().is_none_or(|edge| edge.0 != TAU);
        let mut members: Vec<u32> = seen.into_keys().filter(matters).collect();
        members.sort_unstable();
        members.extend(diverges.then_some(u32::MAX));
        let (node, is_new) = self.members.insert_full(members.into());
        if is_new {
            let offers: Set<u32> =
                self.states_of(node as u32).map(|state| self.row(state).offers).collect();
            let mut offers = Vec::from_iter(offers);
            offers.sort_unstable_by_key(|&offer| (self.offers[offer as usize].len(), offer));
            let mut events: Vec<Symbol> = offers
                .iter()
                .flat_map(|&offer| &self.offers[offer as usize])
                .copied()
                .filter(|&event| event != TAU)
                .collect();
            events.sort_unstable();
            events.dedup();
            self.nodes.push(Node {
                diverges,
                next: vec![None; events.len()].into(),
                events: events.into(),
                offers: offers.into(),
            });
        }
        self.kernels.insert(kernel, node as u32);
        Ok(node as u32)
    }

    fn states_of(&self, node: u32) -> impl Iterator<Item = u32> {
        self.members[node as usize].iter().copied().filter(|&state| state != u32::MAX)
    }

    /// What the states of `node` offer.
    pub fn offers(&self, node: u32) -> impl Iterator<Item = &[Symbol]> {
        self.nodes[node as usize].offers.iter().map(|&offer| &self.offers[offer as usize][..])
    }

    /// The node after `event`, if that is possible. With `accepted`, it must be performed by a stable
    /// state that offers no more than that.
    pub fn after(
        &mut self,
        node: u32,
        event: Symbol,
        accepted: Option<&[Symbol]>,
        source: &mut Source<'_>,
    ) -> Result<Option<u32>, Stopped> {
        let own = &self.nodes[node as usize];
        let Ok(position) = own.events.binary_search(&event) else { return Ok(None) };
        if let (Some(known), None) = (own.next[position], accepted) {
            return Ok(Some(known));
        }
        let mut kernel = Vec::new();
        for row in self.states_of(node).map(|state| self.row(state)) {
            let offers = &self.offers[row.offers as usize];
            if accepted.is_none_or(|accepted| is_stable(offers) && is_subset(offers, accepted)) {
                let edges = &row.edges[row.edges.partition_point(|edge| edge.0 < event)..];
                kernel.extend(edges.iter().take_while(|edge| edge.0 == event).map(|edge| edge.1));
            }
        }
        let next = (!kernel.is_empty()).then(|| self.close(kernel, source)).transpose()?;
        if accepted.is_none() {
            self.nodes[node as usize].next[position] = next;
        }
        Ok(next)
    }
}
