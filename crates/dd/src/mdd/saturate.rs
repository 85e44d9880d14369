//! Saturation (Ciardo, Lüttgen and Siminiceanu, 2001): every node is closed, bottom up, under the
//! events that touch no higher level. The relation is asked for one level at a time, so it can be
//! made on demand. Staying inside a given set is constrained saturation (Zhao and Ciardo, 2009).

use super::cache::Cache;
use super::{Edge, Forest, Vectors, deep_at};
use quod_base::{Budget, Stopped};
use std::collections::VecDeque;

/// What is left of an event from some level down. A [`Relation`] gives the numbers their meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Step(pub u32);

impl Step {
    /// Changes nothing and demands nothing.
    pub const KEEP: Self = Self(0);
    /// Like [`Self::KEEP`], on a set that has yet to be saturated.
    pub(super) const START: Self = Self(u32::MAX);
}

/// A transition relation on vectors.
pub trait Relation {
    /// The events whose highest level is `level`.
    fn events(&self, level: u32) -> &[Step];

    /// The highest level that `step` reads or writes. It is never asked of [`Step::KEEP`].
    fn level(&self, step: Step) -> u32;

    /// Adds to `out` each value that may replace that of `edge` at the level of `step`, with what
    /// the step then does below. Those that no vector of the edge can take may be left out.
    fn successors(
        &mut self,
        step: Step,
        edge: Edge,
        forest: &Forest,
        out: &mut Vec<(u32, Step)>,
    ) -> Result<(), Stopped>;
}

/// What follows the step that [`Saturation::apply`] is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Any number of events.
    Closure,
    /// Nothing.
    Image,
}

/// A relation, with the results that are known for it in one forest. Work that a budget ends is
/// mostly kept, so asking again goes on from there.
pub struct Saturation<R> {
    /// The relation. It must keep its meaning.
    pub relation: R,
    mode: Mode,
    cache: Cache,
    spare: Vec<Draft>,
}

/// How the vectors `added` came to follow `value` in a node.
#[derive(Clone, Copy)]
pub(super) struct Growth {
    pub value: u32,
    pub added: Vectors,
    pub source: Edge,
    pub step: Step,
    /// The event that started at this level, if one did.
    pub event: Option<Step>,
}

/// A node that is being built.
#[derive(Default)]
pub(super) struct Draft {
    edges: Vec<Edge>,
    /// The values whose children have grown since events were last fired from them, and for each
    /// edge whether it is among those.
    pending: VecDeque<u32>,
    is_pending: Vec<bool>,
    moves: Vec<(u32, Step)>,
    pub log: Option<Vec<Growth>>,
}

/// What one application works with.
pub(super) struct Job<'a> {
    pub forest: &'a mut Forest,
    pub budget: &'a Budget,
}

/// In place of a set to stay inside.
pub(super) const ANYWHERE: Vectors = Vectors(u32::MAX);

impl<R: Relation> Saturation<R> {
    /// Nothing is known yet.
    pub fn new(relation: R, mode: Mode) -> Self {
        Self { relation, mode, cache: Cache::default(), spare: Vec::new() }
    }

    /// Drops all results: the relation has changed, or the forest.
    pub fn forget(&mut self) {
        self.cache = Cache::default();
    }

    /// Where `step`, and then what the [`Mode`] says, lead from `set` without leaving `within`.
    pub fn apply(
        &mut self,
        forest: &mut Forest,
        (set, step): (Vectors, Step),
        within: Option<Vectors>,
        budget: &Budget,
    ) -> Result<Vectors, Stopped> {
        debug_assert!(self.mode == Mode::Image || step == Step::KEEP);
        let step = if step == Step::KEEP && within.is_none() { Step::START } else { step };
        self.fire(&mut Job { forest, budget }, set, step, within.unwrap_or(ANYWHERE))
    }

    #[inline]
    fn fire(
        &mut self,
        job: &mut Job<'_>,
        set: Vectors,
        step: Step,
        within: Vectors,
    ) -> Result<Vectors, Stopped> {
        if within == Vectors::EMPTY {
            return Ok(within);
        } else if set <= Vectors::UNIT
            || step == Step::KEEP && (within == ANYWHERE || within == set)
        {
            return Ok(set);
        } else if step == Step::KEEP && self.mode == Mode::Image {
            return Ok(job.forest.intersection(set, within));
        }
        let key = [set.0, step.0, within.0];
        if let Some(known) = self.cache.get(key) {
            return Ok(known);
        }
        let (level, mut draft) = (job.forest.level(set), self.spare.pop().unwrap_or_default());
        deep_at(level, || self.build(job, &mut draft, set, step, within))?;
        let result = job.forest.node(level, &draft.edges);
        draft.edges.clear();
        draft.is_pending.clear();
        draft.pending.clear();
        self.spare.push(draft);
        self.cache.insert(key, result);
        Ok(result)
    }

    pub(super) fn build(
        &mut self,
        job: &mut Job<'_>,
        draft: &mut Draft,
        set: Vectors,
        step: Step,
        within: Vectors,
    ) -> Result<(), Stopped> {
        let level = job.forest.level(set);
        let passes = matches!(step, Step::KEEP | Step::START) || self.relation.level(step) < level;
        for position in 0..job.forest.edges(set).len() {
            let edge = job.forest.edges(set)[position];
            if passes {
                draft.moves.push((edge.value, step));
            } else {
                self.relation.successors(step, edge, job.forest, &mut draft.moves)?;
            }
            self.follow(job, draft, edge, None, within)?;
        }
        let events = self.relation.events(level).len();
        if self.mode == Mode::Image || events == 0 {
            return Ok(());
        }
        while let Some(value) = draft.pending.pop_front() {
            let position = draft.find(value).expect("a pending value has an edge");
            draft.is_pending[position] = false;
            let edge = draft.edges[position];
            for number in 0..events {
                let event = self.relation.events(level)[number];
                self.relation.successors(event, edge, job.forest, &mut draft.moves)?;
                self.follow(job, draft, edge, Some(event), within)?;
            }
        }
        Ok(())
    }

    /// Makes the draft's moves from `source`.
    #[inline]
    fn follow(
        &mut self,
        job: &mut Job<'_>,
        draft: &mut Draft,
        source: Edge,
        event: Option<Step>,
        within: Vectors,
    ) -> Result<(), Stopped> {
        while let Some((value, step)) = draft.moves.pop() {
            job.forest.poll(job.budget)?;
            let inside = if within == ANYWHERE { within } else { job.forest.child(within, value) };
            let added = self.fire(job, source.child, step, inside)?;
            if added != Vectors::EMPTY
                && draft.add(job.forest, Edge { value, child: added })
                && let Some(log) = &mut draft.log
            {
                log.push(Growth { value, added, source, step, event });
            }
        }
        Ok(())
    }
}

impl Draft {
    pub fn with_log() -> Self {
        Self { log: Some(Vec::new()), ..Self::default() }
    }

    #[inline]
    fn find(&self, value: u32) -> Result<usize, usize> {
        match self.edges.last() {
            Some(last) if last.value >= value => {
                self.edges.binary_search_by_key(&value, |edge| edge.value)
            }
            _ => Err(self.edges.len()),
        }
    }

    /// Whether `edge` brought anything new.
    #[inline]
    fn add(&mut self, forest: &mut Forest, edge: Edge) -> bool {
        match self.find(edge.value) {
            Ok(position) => {
                let old = self.edges[position].child;
                self.edges[position].child = forest.union(old, edge.child);
                if self.edges[position].child == old {
                    return false;
                } else if std::mem::replace(&mut self.is_pending[position], true) {
                    return true;
                }
            }
            Err(position) => {
                self.edges.insert(position, edge);
                self.is_pending.insert(position, true);
            }
        }
        self.pending.push_back(edge.value);
        true
    }
}
