//! And-inverter graphs with structural hashing.

use crate::Lit;
use hashbrown::HashTable;
use quod_base::Hasher;
use std::hash::BuildHasher;

const LEAF: [Lit; 2] = [Lit::FALSE; 2];

/// A graph of two-input and-gates over free inputs. A gate's variable is greater than its inputs'.
#[derive(Clone)]
pub struct Aig {
    nodes: Vec<[Lit; 2]>,
    table: HashTable<u32>,
}

impl Default for Aig {
    fn default() -> Self {
        Self { nodes: vec![LEAF], table: HashTable::new() }
    }
}

impl Aig {
    /// How many variables exist, the constant included.
    #[inline]
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// A new free input.
    pub fn input(&mut self) -> Lit {
        self.nodes.push(LEAF);
        Lit::of(self.nodes.len() - 1)
    }

    /// The two inputs of `variable`, if it is a gate.
    #[inline]
    pub fn fanins(&self, variable: usize) -> Option<[Lit; 2]> {
        Some(self.nodes[variable]).filter(|node| node[0] != Lit::FALSE)
    }

    /// Conjunction.
    pub fn and(&mut self, left: Lit, right: Lit) -> Lit {
        let node = [left.min(right), left.max(right)];
        match node {
            [Lit::FALSE, _] => return Lit::FALSE,
            [Lit::TRUE, other] => return other,
            _ if left == right => return left,
            _ if left == !right => return Lit::FALSE,
            _ => {}
        }
        if let Some(known) = self.absorb(node[1], node[0]) {
            return known;
        }
        let entry = self.table.entry(
            Hasher.hash_one(node),
            |&known| self.nodes[known as usize] == node,
            |&known| Hasher.hash_one(self.nodes[known as usize]),
        );
        let variable = *entry.or_insert(self.nodes.len() as u32).get() as usize;
        if variable == self.nodes.len() {
            self.nodes.push(node);
        }
        Lit::of(variable)
    }

    /// The conjunction of `gate` and `other`, if looking at the inputs of `gate` settles it
    /// (Brummayer and Biere, "Local Two-Level And-Inverter Graph Minimization without Blowup").
    fn absorb(&self, gate: Lit, other: Lit) -> Option<Lit> {
        let inner = self.fanins(gate.variable())?;
        match (gate.is_negated(), inner.contains(&other), inner.contains(&!other)) {
            (false, true, _) => Some(gate),
            (false, _, true) => Some(Lit::FALSE),
            (true, _, true) => Some(other),
            _ => None,
        }
    }

    /// Disjunction.
    pub fn or(&mut self, left: Lit, right: Lit) -> Lit {
        !self.and(!left, !right)
    }

    /// Exclusive or.
    pub fn xor(&mut self, left: Lit, right: Lit) -> Lit {
        let negate = left.is_negated() != right.is_negated();
        let (left, right) = (left.positive(), right.positive());
        let (both, neither) = (self.and(left, right), self.and(!left, !right));
        self.and(!both, !neither) ^ negate
    }

    /// If-then-else.
    pub fn ite(&mut self, condition: Lit, then: Lit, otherwise: Lit) -> Lit {
        match (then, otherwise) {
            _ if then == otherwise => then,
            _ if then == !otherwise => self.xor(condition, otherwise),
            (Lit::TRUE, _) => self.or(condition, otherwise),
            (_, Lit::TRUE) => self.or(!condition, then),
            _ => {
                let (chosen, other) = (self.and(condition, then), self.and(!condition, otherwise));
                self.or(chosen, other)
            }
        }
    }

    /// The conjunction of any number of literals, as a balanced tree.
    pub fn all(&mut self, literals: &[Lit]) -> Lit {
        match *literals {
            [] => Lit::TRUE,
            [only] => only,
            _ => {
                let (low, high) = literals.split_at(literals.len() / 2);
                let (low, high) = (self.all(low), self.all(high));
                self.and(low, high)
            }
        }
    }

    /// The disjunction of any number of literals.
    pub fn any(&mut self, literals: &[Lit]) -> Lit {
        !self.all(&literals.iter().map(|&literal| !literal).collect::<Vec<_>>())
    }

    /// For each variable, whether one of `roots` reads it, directly or through gates.
    pub fn cone(&self, roots: impl IntoIterator<Item = Lit>) -> Vec<bool> {
        let mut inside = vec![false; self.count()];
        roots.into_iter().for_each(|root| inside[root.variable()] = true);
        for variable in (0..inside.len()).rev() {
            if inside[variable] {
                self.fanins(variable)
                    .into_iter()
                    .flatten()
                    .for_each(|fanin| inside[fanin.variable()] = true);
            }
        }
        inside
    }

    /// Computes every gate in `words`, 64 patterns at a time, from the inputs' entries.
    pub fn simulate(&self, words: &mut [u64]) {
        for (variable, &[left, right]) in self.nodes.iter().enumerate() {
            if left != Lit::FALSE {
                words[variable] = Self::word(words, left) & Self::word(words, right);
            }
        }
    }

    /// The patterns of `literal`, given those of each variable.
    #[inline]
    pub fn word(words: &[u64], literal: Lit) -> u64 {
        words[literal.variable()] ^ u64::from(literal.is_negated()).wrapping_neg()
    }
}
