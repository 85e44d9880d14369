//! Binary decision diagrams with complement edges, whose variable order improves as they grow.
//!
//! The operations recurse over variables, of which there are at most [`MAX_VARIABLES`].

mod apply;
mod inspect;
mod sift;
mod store;
#[cfg(test)]
mod tests;

use apply::Cache;
use quod_base::{Budget, Stopped};
use std::rc::Rc;
use store::{Edge, FALSE, Store, TRUE};

/// The most variables that a manager may have.
pub const MAX_VARIABLES: usize = 1 << 14;
/// Edges must leave room for the tags of the cache.
const MAX_NODES: usize = 1 << 28;
/// With fewer nodes than this, tidying costs more than it gains.
const FIRST_COLLECTION: usize = 1 << 14;
const FIRST_REORDERING: usize = 1 << 11;
/// Reordering may take this many steps beyond those of the operations.
const FREE_SIFTING: u64 = 2_000_000;

/// A Boolean function. Equal functions of one manager compare equal. Its nodes are kept for as
/// long as it lives.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bdd {
    node: Rc<Edge>,
    negated: bool,
}

impl Bdd {
    fn edge(&self) -> Edge {
        *self.node ^ Edge::from(self.negated)
    }

    /// Whether this is the constant false.
    pub fn is_false(&self) -> bool {
        self.edge() == FALSE
    }

    /// Whether this is the constant true.
    pub fn is_true(&self) -> bool {
        self.edge() == TRUE
    }

    /// Negation.
    #[must_use]
    pub fn not(&self) -> Self {
        Self { node: self.node.clone(), negated: !self.negated }
    }
}

impl From<bool> for Bdd {
    fn from(truth: bool) -> Self {
        Self { node: Rc::new(TRUE), negated: !truth }
    }
}

/// Owns diagrams over the variables `0..count`, which start in that order.
pub struct Manager {
    store: Store,
    cache: Cache,
    budget: Budget,
    /// Every node that a [`Bdd`] has been made for. One that is held only here is garbage.
    handles: Vec<Rc<Edge>>,
    /// Runs of variables that reordering keeps together, from the top down.
    blocks: Vec<Vec<u32>>,
    /// The steps of all operations so far, and those of all reorderings.
    work: u64,
    sifting_work: u64,
    collect_at: usize,
    reorder_at: usize,
    /// An operation is given up when there are this many nodes.
    ceiling: usize,
}

impl Manager {
    /// A manager whose variables come in blocks of these sizes. Reordering moves whole blocks.
    pub fn new(blocks: &[usize], budget: Budget) -> Result<Self, Stopped> {
        let count: usize = blocks.iter().sum();
        if count > MAX_VARIABLES {
            let reason = format!("decision diagrams take at most {MAX_VARIABLES} variables");
            return Err(Stopped::Declined(reason));
        }
        let mut numbers = 0..;
        Ok(Self {
            store: Store::new(count),
            cache: Cache::new(0),
            budget,
            handles: Vec::new(),
            blocks: blocks.iter().map(|&size| numbers.by_ref().take(size).collect()).collect(),
            work: 0,
            sifting_work: 0,
            collect_at: FIRST_COLLECTION,
            reorder_at: FIRST_REORDERING,
            ceiling: MAX_NODES,
        })
    }

    /// Replaces the budget that operations poll.
    pub fn set_budget(&mut self, budget: Budget) {
        self.budget = budget;
    }

    /// The place of `variable` in the present order.
    pub fn level(&self, variable: u32) -> u32 {
        self.store.levels[variable as usize]
    }

    /// The conjunction of variables with these values. Each may be listed once.
    pub fn cube(&mut self, literals: impl IntoIterator<Item = (u32, bool)>) -> Bdd {
        let mut literals = Vec::from_iter(literals);
        literals.sort_unstable_by_key(|&(variable, _)| self.store.levels[variable as usize]);
        let edge = literals.into_iter().rfold(TRUE, |below, (variable, value)| {
            let (low, high) = if value { (FALSE, below) } else { (below, FALSE) };
            self.store.make(variable, low, high)
        });
        self.handle(edge)
    }

    /// A set of variables, as the operations that take one want it.
    pub fn set(&mut self, variables: impl IntoIterator<Item = u32>) -> Bdd {
        self.cube(variables.into_iter().map(|variable| (variable, true)))
    }

    /// Conjunction.
    pub fn and(&mut self, left: &Bdd, right: &Bdd) -> Result<Bdd, Stopped> {
        self.run(|manager| manager.conjoin(left.edge(), right.edge()))
    }

    /// Disjunction.
    pub fn or(&mut self, left: &Bdd, right: &Bdd) -> Result<Bdd, Stopped> {
        Ok(self.and(&left.not(), &right.not())?.not())
    }

    /// Equivalence.
    pub fn equal(&mut self, left: &Bdd, right: &Bdd) -> Result<Bdd, Stopped> {
        self.run(|manager| manager.equate(left.edge(), right.edge()))
    }

    /// The conjunction of `parts`, as a balanced tree.
    pub fn all(&mut self, parts: impl IntoIterator<Item = Bdd>) -> Result<Bdd, Stopped> {
        let mut parts = Vec::from_iter(parts);
        while parts.len() > 1 {
            let pairs = parts.chunks(2).map(|pair| self.and(&pair[0], &pair[pair.len() - 1]));
            parts = pairs.collect::<Result<_, _>>()?;
        }
        Ok(parts.pop().unwrap_or_else(|| true.into()))
    }

    /// Whether some values of `variables` make both functions true.
    pub fn and_exists(&mut self, left: &Bdd, right: &Bdd, variables: &Bdd) -> Result<Bdd, Stopped> {
        self.run(|manager| manager.product(left.edge(), right.edge(), variables.edge()))
    }

    /// Whether some values of `variables` make `function` true.
    pub fn exists(&mut self, function: &Bdd, variables: &Bdd) -> Result<Bdd, Stopped> {
        self.and_exists(function, function, variables)
    }

    /// A function that equals `function` wherever `care` holds, and is mostly smaller.
    pub fn restrict(&mut self, function: &Bdd, care: &Bdd) -> Result<Bdd, Stopped> {
        self.run(|manager| manager.simplify(function.edge(), care.edge()))
    }

    /// `function` with each of `variables` replaced by the one after it (`forward`) or before it.
    /// That one must be in the same block, and `function` must not read it.
    pub fn shift(
        &mut self,
        function: &Bdd,
        variables: &Bdd,
        forward: bool,
    ) -> Result<Bdd, Stopped> {
        self.run(|manager| manager.rename(function.edge(), variables.edge(), forward))
    }

    fn handle(&mut self, edge: Edge) -> Bdd {
        if self.handles.len() == self.handles.capacity() {
            self.handles.retain(|node| Rc::strong_count(node) > 1);
            self.handles.reserve(self.handles.len() + 64);
        }
        let node = Rc::new(edge & !1);
        self.handles.push(node.clone());
        Bdd { node, negated: edge & 1 == 1 }
    }

    /// Nodes move or go only between operations, so one that blows up is tried again after that.
    fn run(&mut self, operation: impl Fn(&mut Self) -> Option<Edge>) -> Result<Bdd, Stopped> {
        if self.store.count >= self.collect_at {
            self.tidy(false)?;
        }
        self.ceiling = (3 * self.collect_at).min(MAX_NODES);
        loop {
            if let Some(edge) = operation(self) {
                return Ok(self.handle(edge));
            }
            self.budget.poll()?;
            if self.ceiling == MAX_NODES {
                return Err(Stopped::Memory);
            }
            self.ceiling = (4 * self.ceiling).min(MAX_NODES);
            self.tidy(true)?;
        }
    }

    /// Collects garbage, and reorders if the diagrams have grown.
    fn tidy(&mut self, urgent: bool) -> Result<(), Stopped> {
        self.collect();
        let allowance = (self.work + FREE_SIFTING).saturating_sub(self.sifting_work);
        if (urgent || self.store.count >= self.reorder_at)
            && allowance > 10 * self.store.count as u64
        {
            self.sift(allowance)?;
            self.reorder_at = FIRST_REORDERING.max(2 * self.store.count);
        }
        self.collect_at =
            FIRST_COLLECTION.max(3 * self.store.count).max((self.work / 64).min(1 << 20) as usize);
        Ok(())
    }

    fn collect(&mut self) {
        self.handles.retain(|node| Rc::strong_count(node) > 1);
        let alive = self.store.collect(self.handles.iter().map(|node| **node));
        self.cache.retain(&alive);
    }
}
