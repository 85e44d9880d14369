//! Reordering by sifting (Rudell, 1993): each block in turn visits the places around it and stays
//! where there were fewest nodes. Nodes keep their numbers and their functions.

use super::Manager;
use super::store::{Edge, Node, Store};
use quod_base::Stopped;

/// A block turns round when it has made the diagrams this much larger than the best so far.
const MAX_GROWTH: f64 = 1.05;

struct Sifter<'a> {
    store: &'a mut Store,
    blocks: &'a [Vec<u32>],
    /// Numbers of blocks, from the top down.
    order: Vec<usize>,
    /// For each block, a bit for each block that shares a function with it.
    meets: Vec<Vec<u64>>,
    references: Vec<u32>,
    moving: Vec<u32>,
    work: u64,
}

impl Manager {
    /// Sifts the largest blocks first, for about `allowance` steps. There must be no garbage.
    pub(super) fn sift(&mut self, allowance: u64) -> Result<(), Stopped> {
        let (meets, references) = (self.meetings(), self.references());
        let order = Vec::from_iter(0..self.blocks.len());
        let (store, blocks) = (&mut self.store, &self.blocks[..]);
        (0..store.tables.len() as u32).for_each(|variable| store.resize(variable));
        let mut turns = order.clone();
        let mut sifter =
            Sifter { store, blocks, order, meets, references, moving: Vec::new(), work: 0 };
        turns.sort_by_cached_key(|&block| std::cmp::Reverse(sifter.weight(block)));
        for block in turns {
            if sifter.work > allowance || sifter.weight(block) == 0 || self.budget.poll().is_err() {
                break;
            }
            sifter.settle(block, &|| self.budget.poll().is_ok());
        }
        self.sifting_work += sifter.work;
        self.blocks = sifter.order.iter().map(|&block| blocks[block].clone()).collect();
        self.cache.clear();
        self.budget.poll()
    }

    fn references(&self) -> Vec<u32> {
        let mut references = vec![0; self.store.nodes.len()];
        let mut pending: Vec<Edge> = self.handles.iter().map(|node| **node).collect();
        references[0] = 1;
        while let Some(edge) = pending.pop() {
            let index = edge as usize >> 1;
            references[index] += 1;
            if references[index] == 1 {
                pending.extend([self.store.nodes[index].low, self.store.nodes[index].high]);
            }
        }
        references
    }

    fn meetings(&self) -> Vec<Vec<u64>> {
        let mut block_of = vec![0; self.store.tables.len()];
        for (number, block) in self.blocks.iter().enumerate() {
            block.iter().for_each(|&variable| block_of[variable as usize] = number);
        }
        let empty = vec![0u64; self.blocks.len().div_ceil(64)];
        let mut meets = vec![empty.clone(); self.blocks.len()];
        // For each node, the last root that reached it. A root under another adds nothing.
        let mut visitor = vec![0; self.store.nodes.len()];
        for (number, root) in (1u32..).zip(self.handles.iter().rev()) {
            let (mut read, mut pending) = (empty.clone(), vec![**root]);
            pending.retain(|&root| visitor[root as usize >> 1] == 0);
            let mut members = Vec::new();
            while let Some(index) = pending.pop().map(|edge| edge as usize >> 1) {
                if index != 0 && std::mem::replace(&mut visitor[index], number) != number {
                    let node = &self.store.nodes[index];
                    let block = block_of[node.variable as usize];
                    members.extend((read[block / 64] >> (block % 64) & 1 == 0).then_some(block));
                    read[block / 64] |= 1 << (block % 64);
                    pending.extend([node.low, node.high]);
                }
            }
            for block in members {
                meets[block].iter_mut().zip(&read).for_each(|(word, more)| *word |= more);
            }
        }
        meets
    }
}

impl Sifter<'_> {
    fn weight(&self, block: usize) -> usize {
        self.blocks[block].iter().map(|&variable| self.store.tables[variable as usize].count).sum()
    }

    fn settle(&mut self, block: usize, has_time: &dyn Fn() -> bool) {
        let start = self.order.iter().position(|&other| other == block).expect("in the order");
        let (last, mut place) = (self.order.len() - 1, start);
        let mut best = (self.store.count, start);
        for end in if start < last / 2 { [0, last] } else { [last, 0] } {
            while place != end && has_time() {
                place = self.step(place, end);
                if self.store.count < best.0 {
                    best = (self.store.count, place);
                }
                let returning = (place < start) == (start < end);
                if !returning && self.store.count as f64 > MAX_GROWTH * best.0 as f64 {
                    break;
                }
            }
        }
        while place != best.1 && has_time() {
            place = self.step(place, best.1);
        }
    }

    /// Moves the block at `place` one place towards `goal`, and gives the new place.
    fn step(&mut self, place: usize, goal: usize) -> usize {
        let next = if goal < place { place - 1 } else { place + 1 };
        let (upper, lower) = (self.order[place.min(next)], self.order[place.max(next)]);
        let meet = self.meets[upper][lower / 64] >> (lower % 64) & 1 == 1;
        let blocks = self.blocks;
        for &sinking in blocks[upper].iter().rev() {
            for &rising in &blocks[lower] {
                self.store.levels.swap(sinking as usize, rising as usize);
                if meet && self.store.tables[rising as usize].count > 0 {
                    self.swap(sinking, rising);
                }
            }
        }
        self.work += 1;
        self.order.swap(place, next);
        next
    }

    /// Turns the nodes of `sinking` that read `rising` into nodes of `rising`.
    fn swap(&mut self, sinking: u32, rising: u32) {
        let table = &self.store.tables[sinking as usize];
        if table.buckets.len() > 4 * table.count.max(1) {
            self.store.resize(sinking);
        }
        let (table, nodes) = (&mut self.store.tables[sinking as usize], &mut self.store.nodes);
        for bucket in &mut table.buckets {
            let mut index = std::mem::take(bucket);
            while index != 0 {
                let Node { low, high, next, .. } = nodes[index as usize];
                if [low, high].iter().any(|&edge| nodes[edge as usize >> 1].variable == rising) {
                    self.moving.push(index);
                } else {
                    nodes[index as usize].next = std::mem::replace(bucket, index);
                }
                index = next;
            }
        }
        self.work += (2 + table.count / 4 + 2 * self.moving.len()) as u64;
        table.count -= self.moving.len();
        while let Some(index) = self.moving.pop() {
            let old = self.store.nodes[index as usize];
            let [low, high] = [old.low, old.high].map(|edge| self.store.cofactors(edge, rising));
            let (low, high) =
                (self.make(sinking, low.0, high.0), self.make(sinking, low.1, high.1));
            self.store.nodes[index as usize] = Node { variable: rising, low, high, next: 0 };
            self.store.link(index);
            self.release(old.low);
            self.release(old.high);
        }
    }

    fn make(&mut self, variable: u32, low: Edge, high: Edge) -> Edge {
        let count = self.store.count;
        let edge = self.store.make(variable, low, high);
        if self.store.count > count {
            self.references.resize(self.store.nodes.len(), 0);
            self.references[low as usize >> 1] += 1;
            self.references[high as usize >> 1] += 1;
        }
        self.references[edge as usize >> 1] += 1;
        edge
    }

    /// The children of a node that dies in a swap have new parents, so they never die with it.
    fn release(&mut self, edge: Edge) {
        let index = edge as usize >> 1;
        self.references[index] -= 1;
        if self.references[index] == 0 {
            let node = self.store.nodes[index];
            self.references[node.low as usize >> 1] -= 1;
            self.references[node.high as usize >> 1] -= 1;
            self.store.remove(index as u32);
        }
    }
}
