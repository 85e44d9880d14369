//! The nodes, and a table for each variable that keeps them unique.

/// Twice the number of a node, plus one if the function is its negation.
pub(super) type Edge = u32;

pub(super) const TRUE: Edge = 0;
pub(super) const FALSE: Edge = 1;
const SMALLEST_TABLE: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub variable: u32,
    pub low: Edge,
    /// Never negated.
    pub high: Edge,
    /// The next node of the same bucket, or of the free list. 0 ends both.
    pub next: u32,
}

#[derive(Clone)]
pub(super) struct Table {
    pub buckets: Vec<u32>,
    pub count: usize,
}

impl Table {
    fn for_count(count: usize) -> Self {
        Self { buckets: vec![0; count.next_power_of_two().max(SMALLEST_TABLE)], count: 0 }
    }

    #[inline]
    fn bucket(&self, low: Edge, high: Edge) -> usize {
        let key = u64::from(low) << 32 | u64::from(high);
        (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - self.buckets.len().trailing_zeros()))
            as usize
    }
}

pub(super) struct Store {
    /// Node 0 is the constant true, with a variable of its own below all others.
    pub nodes: Vec<Node>,
    pub tables: Vec<Table>,
    /// Each variable's place in the order.
    pub levels: Vec<u32>,
    /// The nodes in all tables, garbage included.
    pub count: usize,
    free: u32,
}

impl Store {
    pub fn new(variables: usize) -> Self {
        Self {
            nodes: vec![Node { variable: variables as u32, low: TRUE, high: TRUE, next: 0 }],
            tables: vec![Table::for_count(0); variables],
            levels: (0..=variables as u32).collect(),
            count: 0,
            free: 0,
        }
    }

    #[inline]
    pub fn variable(&self, edge: Edge) -> u32 {
        self.nodes[edge as usize >> 1].variable
    }

    #[inline]
    pub fn level(&self, edge: Edge) -> u32 {
        self.levels[self.variable(edge) as usize]
    }

    /// The function for `variable` false and true. No variable above that may be read.
    #[inline]
    pub fn cofactors(&self, edge: Edge, variable: u32) -> (Edge, Edge) {
        let node = &self.nodes[edge as usize >> 1];
        if node.variable == variable {
            (node.low ^ (edge & 1), node.high ^ (edge & 1))
        } else {
            (edge, edge)
        }
    }

    /// The one edge for `if variable then high else low`.
    #[inline]
    pub fn make(&mut self, variable: u32, low: Edge, high: Edge) -> Edge {
        if low == high {
            return low;
        }
        let negated = high & 1;
        let (low, high) = (low ^ negated, high ^ negated);
        let table = &self.tables[variable as usize];
        let mut index = table.buckets[table.bucket(low, high)];
        while index != 0 {
            let node = &self.nodes[index as usize];
            if node.low == low && node.high == high {
                return index << 1 | negated;
            }
            index = node.next;
        }
        let node = Node { variable, low, high, next: 0 };
        if self.free == 0 {
            index = self.nodes.len() as u32;
            self.nodes.push(node);
        } else {
            index = self.free;
            self.free = std::mem::replace(&mut self.nodes[index as usize], node).next;
        }
        self.count += 1;
        self.link(index);
        index << 1 | negated
    }

    /// Puts a node into the table of its variable.
    #[inline]
    pub fn link(&mut self, index: u32) {
        let Node { variable, low, high, .. } = self.nodes[index as usize];
        let table = &mut self.tables[variable as usize];
        let bucket = table.bucket(low, high);
        self.nodes[index as usize].next = std::mem::replace(&mut table.buckets[bucket], index);
        table.count += 1;
        if table.count > table.buckets.len() {
            self.resize(variable);
        }
    }

    /// Fits the table of `variable` to its nodes.
    #[cold]
    pub fn resize(&mut self, variable: u32) {
        let table = &mut self.tables[variable as usize];
        for mut index in std::mem::replace(table, Table::for_count(table.count)).buckets {
            while index != 0 {
                let next = self.nodes[index as usize].next;
                self.link(index);
                index = next;
            }
        }
    }

    /// Takes a node out of its table and frees it.
    pub fn remove(&mut self, index: u32) {
        let Node { variable, low, high, next } = self.nodes[index as usize];
        let table = &mut self.tables[variable as usize];
        let bucket = table.bucket(low, high);
        let mut before = table.buckets[bucket];
        if before == index {
            table.buckets[bucket] = next;
        } else {
            while self.nodes[before as usize].next != index {
                before = self.nodes[before as usize].next;
            }
            self.nodes[before as usize].next = next;
        }
        table.count -= 1;
        self.count -= 1;
        self.nodes[index as usize].next = std::mem::replace(&mut self.free, index);
    }

    /// Frees all that `roots` do not reach, and tells which nodes stay.
    pub fn collect(&mut self, roots: impl Iterator<Item = Edge>) -> Vec<bool> {
        let (mut alive, mut counts) = (vec![false; self.nodes.len()], vec![0; self.tables.len()]);
        alive[0] = true;
        let mut pending = Vec::from_iter(roots);
        while let Some(edge) = pending.pop() {
            if !std::mem::replace(&mut alive[edge as usize >> 1], true) {
                let node = self.nodes[edge as usize >> 1];
                counts[node.variable as usize] += 1;
                pending.extend([node.low, node.high]);
            }
        }
        for (table, &count) in self.tables.iter_mut().zip(&counts) {
            *table = Table::for_count((2 * count).max(table.count / 2));
        }
        (self.count, self.free) = (counts.iter().sum(), 0);
        for index in (1..self.nodes.len() as u32).rev() {
            if alive[index as usize] {
                self.link(index);
            } else {
                self.nodes[index as usize].next = std::mem::replace(&mut self.free, index);
            }
        }
        alive
    }
}
