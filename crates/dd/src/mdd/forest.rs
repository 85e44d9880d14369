//! The store of nodes, and the operations of set algebra.

use super::cache::Cache;
use super::deep_at;
use hashbrown::HashTable;
use quod_base::{Budget, Hasher, Stopped};
use std::cmp::Ordering;
use std::hash::BuildHasher;

/// Edges are numbered with 32 bits. The rest is room for the operation that is under way.
const MOST_EDGES: usize = 3 << 30;

/// A set of vectors in a [`Forest`]. Equal sets have equal handles, and a node is greater than its
/// children.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Vectors(pub(super) u32);

impl Vectors {
    /// The empty set, at any level.
    pub const EMPTY: Self = Self(0);
    /// The set that holds the vector of no values.
    pub const UNIT: Self = Self(1);
}

/// The vectors that start with `value` and go on as in `child`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    /// The value at the node's level.
    pub value: u32,
    /// Never empty.
    pub child: Vectors,
}

#[derive(Clone, Copy)]
struct Node {
    start: u32,
    end: u32,
    level: u32,
    hash: u32,
}

const UNION: u32 = 0;
const INTERSECTION: u32 = 1;
const DIFFERENCE: u32 = 2;

/// Shared nodes. The store only grows; [`Forest::collect`] makes a smaller one.
///
/// A vector is given as a slice whose element `n - 1` is the value at level `n`.
pub struct Forest {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    table: HashTable<Vectors>,
    cache: Cache,
    /// The edges of the nodes that are being built, innermost last.
    building: Vec<Edge>,
    /// Edges merged so far, and the number at which to look at the clock again.
    work: u64,
    next_poll: u64,
    most_work: u64,
}

impl Default for Forest {
    fn default() -> Self {
        Self {
            nodes: vec![Node { start: 0, end: 0, level: 0, hash: 0 }; 2],
            edges: Vec::new(),
            table: HashTable::new(),
            cache: Cache::default(),
            building: Vec::new(),
            work: 0,
            next_poll: 0,
            most_work: u64::MAX,
        }
    }
}

fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Forest {
    /// How many edges all nodes have together.
    pub fn size(&self) -> usize {
        self.edges.len()
    }

    /// The work so far, in a measure that is the same in every run.
    pub fn work(&self) -> u64 {
        self.work
    }

    /// Makes all that polls time out when the work has passed `most`.
    pub fn limit_work(&mut self, most: u64) {
        self.most_work = most;
    }

    /// Counts a unit of work, and now and then fails if the budget or the room is spent.
    #[inline]
    pub fn poll(&mut self, budget: &Budget) -> Result<(), Stopped> {
        self.work += 1;
        if self.work < self.next_poll {
            return Ok(());
        }
        if self.work > self.most_work {
            return Err(Stopped::Timeout);
        }
        self.next_poll = (self.work + 2048).min(self.most_work.saturating_add(1));
        if self.edges.len() > MOST_EDGES { Err(Stopped::Memory) } else { budget.poll() }
    }

    /// The length of the vectors of a set that is not empty.
    #[inline]
    pub fn level(&self, set: Vectors) -> u32 {
        self.nodes[set.0 as usize].level
    }

    /// The edges of a set's top node, by rising value.
    #[inline]
    pub fn edges(&self, set: Vectors) -> &[Edge] {
        let node = self.nodes[set.0 as usize];
        &self.edges[node.start as usize..node.end as usize]
    }

    /// What follows `value` in `set`.
    #[inline]
    pub fn child(&self, set: Vectors, value: u32) -> Vectors {
        let edges = self.edges(set);
        let found = edges.binary_search_by_key(&value, |edge| edge.value);
        found.map_or(Vectors::EMPTY, |position| edges[position].child)
    }

    /// The set with these edges, which must rise in value.
    pub fn node(&mut self, level: u32, edges: &[Edge]) -> Vectors {
        if edges.is_empty() {
            return Vectors::EMPTY;
        }
        let hash = Hasher.hash_one(edges) as u32;
        if let Some(&known) = self.table.find(spread(hash), |&known| self.edges(known) == edges) {
            return known;
        }
        let (set, start) = (Vectors(self.nodes.len() as u32), self.edges.len() as u32);
        self.edges.extend_from_slice(edges);
        let end = u32::try_from(self.edges.len()).expect("fewer than 2^32 edges");
        self.nodes.push(Node { start, end, level, hash });
        self.table
            .insert_unique(spread(hash), set, |known| spread(self.nodes[known.0 as usize].hash));
        set
    }

    /// The set that holds just `vector`.
    pub fn singleton(&mut self, vector: &[u32]) -> Vectors {
        (1..).zip(vector).fold(Vectors::UNIT, |child, (level, &value)| {
            self.node(level, &[Edge { value, child }])
        })
    }

    /// Whether `set` holds the first elements of `vector`, as many as it has levels.
    pub fn contains(&self, mut set: Vectors, vector: &[u32]) -> bool {
        while set > Vectors::UNIT {
            set = self.child(set, vector[self.level(set) as usize - 1]);
        }
        set == Vectors::UNIT
    }

    /// One vector of a set that is not empty.
    pub fn member(&self, mut set: Vectors) -> Vec<u32> {
        let mut vector = Vec::new();
        while let Some(edge) = self.edges(set).first() {
            vector.push(edge.value);
            set = edge.child;
        }
        vector.reverse();
        vector
    }

    /// The vectors of either set.
    #[inline]
    pub fn union(&mut self, left: Vectors, right: Vectors) -> Vectors {
        self.combine::<UNION>(left, right)
    }

    /// The vectors of both sets.
    pub fn intersection(&mut self, left: Vectors, right: Vectors) -> Vectors {
        self.combine::<INTERSECTION>(left, right)
    }

    /// The vectors of `left` that `right` lacks.
    pub fn difference(&mut self, left: Vectors, right: Vectors) -> Vectors {
        self.combine::<DIFFERENCE>(left, right)
    }

    #[inline]
    fn combine<const OPERATION: u32>(&mut self, left: Vectors, right: Vectors) -> Vectors {
        let (left, right) = if OPERATION == DIFFERENCE {
            (left, right)
        } else {
            (left.max(right), left.min(right))
        };
        if left == right || left == Vectors::EMPTY {
            return if OPERATION == DIFFERENCE { Vectors::EMPTY } else { left };
        } else if right == Vectors::EMPTY {
            return if OPERATION == INTERSECTION { right } else { left };
        }
        let key = [left.0, right.0, OPERATION];
        self.cache.get(key).unwrap_or_else(|| {
            let result = deep_at(self.level(left), || self.merge::<OPERATION>(left, right));
            self.cache.insert(key, result);
            result
        })
    }

    fn merge<const OPERATION: u32>(&mut self, left: Vectors, right: Vectors) -> Vectors {
        let (first, second) = (self.nodes[left.0 as usize], self.nodes[right.0 as usize]);
        let mut ours = first.start as usize..first.end as usize;
        let mut theirs = second.start as usize..second.end as usize;
        self.work += ours.len() as u64;
        let base = self.building.len();
        while !ours.is_empty() && !theirs.is_empty() {
            let (one, other) = (self.edges[ours.start], self.edges[theirs.start]);
            let order = one.value.cmp(&other.value);
            ours.start += usize::from(order.is_le());
            theirs.start += usize::from(order.is_ge());
            match order {
                Ordering::Less if OPERATION != INTERSECTION => self.building.push(one),
                Ordering::Greater if OPERATION == UNION => self.building.push(other),
                Ordering::Equal => {
                    let child = self.combine::<OPERATION>(one.child, other.child);
                    if child != Vectors::EMPTY {
                        self.building.push(Edge { child, ..one });
                    }
                }
                Ordering::Less | Ordering::Greater => {}
            }
        }
        if OPERATION != INTERSECTION {
            self.building.extend_from_slice(&self.edges[ours]);
        }
        if OPERATION == UNION {
            self.building.extend_from_slice(&self.edges[theirs]);
        }
        let building = std::mem::take(&mut self.building);
        let same = [left, right].into_iter().find(|&set| self.edges(set) == &building[base..]);
        let result = same.unwrap_or_else(|| self.node(first.level, &building[base..]));
        self.building = building;
        self.building.truncate(base);
        result
    }

    /// The nodes of `sets`, each after its children, without the two terminals.
    pub fn nodes_of(&self, sets: &[Vectors]) -> Vec<Vectors> {
        let mut seen = vec![false; self.nodes.len()];
        sets.iter().for_each(|set| seen[set.0 as usize] = true);
        let mut found = Vec::new();
        for set in (2..self.nodes.len() as u32).rev().map(Vectors) {
            if seen[set.0 as usize] {
                found.push(set);
                self.edges(set).iter().for_each(|edge| seen[edge.child.0 as usize] = true);
            }
        }
        found.reverse();
        found
    }

    /// Frees all but `kept`, which get new handles. Every other handle, and every
    /// [`super::Saturation`] that has worked on this forest, is then void.
    pub fn collect(&mut self, kept: &mut [Vectors]) {
        let (mut smaller, mut images) = (Self::default(), vec![Vectors::EMPTY; self.nodes.len()]);
        images[1] = Vectors::UNIT;
        for set in self.nodes_of(kept) {
            let image = |&edge: &Edge| Edge { child: images[edge.child.0 as usize], ..edge };
            let edges: Vec<Edge> = self.edges(set).iter().map(image).collect();
            images[set.0 as usize] = smaller.node(self.level(set), &edges);
        }
        kept.iter_mut().for_each(|set| *set = images[set.0 as usize]);
        *self = smaller;
    }
}
