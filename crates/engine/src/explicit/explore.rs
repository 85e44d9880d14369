//! Breadth-first search. Threads expand parts of the queue and look the successors up; one thread
//! then adds the new ones in order. So no lock is needed, and every run gives the same result.

use super::stubborn::Stubborn;
use quod_base::{Budget, Stopped};
use quod_model::store::{Store, fingerprint, pack};
use quod_model::{Context, Route, StateSpace, StepKind, Successors};
use std::ops::Range;

/// How many states a thread expands at a time, and the fewest that are worth starting one for.
const BATCH: usize = 4096;
const SMALL_BATCH: usize = 256;
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reduction {
    None,
    /// Keeps the states without steps.
    KeepingEnds,
    /// Also puts off no process for ever: a state must lead to one that is still to be expanded
    /// (Bošnački and Holzmann, 2005).
    KeepingProgress,
    /// Also leaves out nothing for the sake of a step that a condition may notice.
    KeepingViews,
}

/// What a search does at each state.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub reduction: Reduction,
    pub stops_at_deadlock: bool,
    pub stops_at: Option<usize>,
    pub keeps_edges: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub target: u32,
    /// Its position among all steps of its state.
    pub choice: u32,
    pub actors: [u32; 2],
    pub kind: StepKind,
}

/// The states that have been found.
#[derive(Default)]
pub(super) struct Graph {
    pub store: Store,
    /// For each state, the one that it was first reached from, and by which choice.
    origins: Vec<(u32, u32)>,
    edges: Vec<Edge>,
    edge_ends: Vec<usize>,
    /// Whether reduction has left out a step.
    pub is_reduced: bool,
}

impl Graph {
    pub fn edges(&self, state: u32) -> &[Edge] {
        let start = if state == 0 { 0 } else { self.edge_ends[state as usize - 1] };
        &self.edges[start..self.edge_ends[state as usize]]
    }

    pub fn states(&self) -> Range<u32> {
        0..self.store.len() as u32
    }

    pub fn is_initial(&self, state: u32) -> bool {
        self.origins[state as usize].0 == NONE
    }

    /// A shortest run to `state`.
    pub fn run_to(&self, mut state: u32) -> Route {
        let mut choices = Vec::new();
        while state != NONE {
            choices.push(self.origins[state as usize].1);
            state = self.origins[state as usize].0;
        }
        choices.reverse();
        Route::finite(choices)
    }

    fn add(&mut self, packed: &[u8], fingerprint: u32, origin: (u32, u32)) -> u32 {
        let number = self.store.insert(packed, fingerprint);
        if number as usize == self.origins.len() {
            self.origins.push(origin);
        }
        number
    }

    fn absorb(&mut self, work: &Work, keeps_edges: bool) {
        self.is_reduced |= work.is_reduced;
        let mut found = work.found.iter().peekable();
        for source in work.expanded.clone() {
            while let Some(own) = found.next_if(|found| found.source == source) {
                let mut edge = own.edge;
                if edge.target == NONE {
                    let packed = &work.bytes[own.bytes.clone()];
                    edge.target = self.add(packed, own.fingerprint, (source, edge.choice));
                }
                self.edges.extend(keeps_edges.then_some(edge));
            }
            self.edge_ends.extend(keeps_edges.then_some(self.edges.len()));
        }
    }
}

/// A step whose target may be new.
struct Found {
    source: u32,
    edge: Edge,
    bytes: Range<usize>,
    fingerprint: u32,
}

/// The buffers of one thread.
#[derive(Default)]
struct Work {
    state: Vec<u32>,
    steps: Successors,
    chosen: Vec<u32>,
    stubborn: Stubborn,
    expanded: Range<u32>,
    found: Vec<Found>,
    bytes: Vec<u8>,
    is_reduced: bool,
}

impl Work {
    /// Expands `states`, up to the first at which the plan stops.
    fn expand(
        &mut self,
        space: &mut dyn StateSpace,
        states: Range<u32>,
        (store, plan, budget): (&Store, Plan, &Budget),
    ) -> Result<Option<u32>, Stopped> {
        self.found.clear();
        self.bytes.clear();
        self.expanded = states.clone();
        for source in states {
            if source % 64 == 0 {
                budget.poll()?;
            }
            store.read(source, &mut self.state);
            if let Some(condition) = plan.stops_at
                && space.satisfies(&self.state, condition)?
            {
                return Ok(Some(source));
            }
            self.steps.clear();
            space.successors(&self.state, &mut self.steps)?;
            let count = self.steps.moves().len();
            if count == 0 && plan.stops_at_deadlock && !space.has_ended(&self.state) {
                return Ok(Some(source));
            }
            self.chosen.clear();
            self.chosen.extend(0..count as u32);
            if plan.reduction != Reduction::None && count > 1 {
                let minds_views = plan.reduction == Reduction::KeepingViews;
                self.stubborn.choose(
                    space,
                    &self.state,
                    &self.steps,
                    minds_views,
                    &mut self.chosen,
                );
            }
            let goes_on = self.look_up(source, store, plan);
            if self.chosen.len() == count {
                continue;
            }
            if goes_on || plan.reduction == Reduction::KeepingEnds {
                self.is_reduced = true;
            } else {
                let taken = std::mem::take(&mut self.chosen);
                self.chosen.extend((0..count as u32).filter(|choice| !taken.contains(choice)));
                self.look_up(source, store, plan);
            }
        }
        Ok(None)
    }

    /// Notes the chosen steps, and tells whether one leads to a state that is expanded later.
    fn look_up(&mut self, source: u32, store: &Store, plan: Plan) -> bool {
        let mut goes_on = false;
        for &choice in &self.chosen {
            let start = self.bytes.len();
            pack(self.steps.state(choice as usize), &mut self.bytes);
            let fingerprint = fingerprint(&self.bytes[start..]);
            let target = store.find(&self.bytes[start..], fingerprint).unwrap_or(NONE);
            goes_on |= target > source;
            if target != NONE {
                self.bytes.truncate(start);
            }
            if target == NONE || plan.keeps_edges {
                let step = self.steps.moves()[choice as usize];
                let edge = Edge { target, choice, actors: step.actors, kind: step.kind };
                self.found.push(Found {
                    source,
                    edge,
                    bytes: start..self.bytes.len(),
                    fingerprint,
                });
            }
        }
        goes_on
    }
}

/// The limits of a search.
#[derive(Clone, Copy)]
pub(super) struct Means {
    pub threads: usize,
    pub most_states: usize,
}

/// Searches `space`, and gives what it found, with the first state at which the plan stops.
pub(super) fn explore(
    space: &mut dyn StateSpace,
    plan: Plan,
    means: Means,
    context: &mut Context,
) -> Result<(Graph, Option<u32>), Stopped> {
    let (mut graph, mut own) = (Graph::default(), Work::default());
    space.initial(&mut own.steps)?;
    for ((_, state), choice) in own.steps.iter().zip(0..) {
        own.bytes.clear();
        pack(state, &mut own.bytes);
        graph.add(&own.bytes, fingerprint(&own.bytes), (NONE, choice));
    }
    let shared = (1..means.threads).map_while(|_| space.share());
    let mut helpers: Vec<_> = shared.map(|space| (space, Work::default())).collect();
    let (mut next, most_states) = (0, means.most_states.min(NONE as usize / 2));
    while next < graph.store.len() {
        if graph.store.len() > most_states {
            return Err(Stopped::Declined(format!("there are more than {most_states} states")));
        }
        context.progress(format_args!("{} states", graph.store.len()));
        let waiting = graph.store.len() - next;
        let helping = helpers.len().min((waiting / SMALL_BATCH).saturating_sub(1));
        let size = (waiting / (helping + 1)).min(if helping == 0 { SMALL_BATCH } else { BATCH });
        let part = |index: usize| (next + index * size) as u32..(next + (index + 1) * size) as u32;
        let given = (&graph.store, plan, &context.budget);
        let stop = match &mut helpers[..helping] {
            [] => own.expand(space, part(0), given)?,
            helpers => std::thread::scope(|scope| {
                let running: Vec<_> = (helpers.iter_mut().zip((1..).map(part)))
                    .map(|((space, work), part)| {
                        scope.spawn(move || work.expand(&mut **space, part, given))
                    })
                    .collect();
                let first = own.expand(space, part(0), given);
                let others = running.into_iter().map(|thread| {
                    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                });
                [first].into_iter().chain(others).find_map(Result::transpose).transpose()
            })?,
        };
        if stop.is_some() {
            return Ok((graph, stop));
        }
        graph.absorb(&own, plan.keeps_edges);
        helpers[..helping].iter().for_each(|(_, work)| graph.absorb(work, plan.keeps_edges));
        next += (helping + 1) * size;
    }
    Ok((graph, None))
}
