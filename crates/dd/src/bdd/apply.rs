//! The recursive operations. Each gives `None` when it has to be given up.

use super::Manager;
use super::store::{Edge, FALSE, TRUE};

/// The bits of a key's last word that hold an edge. The others name the operation.
const EDGE_BITS: u32 = (1 << 30) - 1;
const PRODUCT: u32 = 0;
const CONJOIN: u32 = 1 << 30;
const EQUATE: u32 = 2 << 30;
const SIMPLIFY: u32 = 3 << 30;
const FORWARD: u32 = SIMPLIFY | 1;
const BACKWARD: u32 = EQUATE | 1;

const CACHE_SIZES: std::ops::RangeInclusive<usize> = 1 << 12..=1 << 22;
/// How many steps an operation takes between looks at its limits.
const POLL_INTERVAL: u64 = 1 << 12;

type Key = [u32; 3];

/// Recent results. No key has the constant true first, so zeros mark an empty entry.
pub(super) struct Cache {
    entries: Vec<[u32; 4]>,
}

impl Cache {
    pub fn new(size: usize) -> Self {
        let size = size.next_power_of_two().clamp(*CACHE_SIZES.start(), *CACHE_SIZES.end());
        Self { entries: vec![[0; 4]; size] }
    }

    #[inline]
    fn slot(&self, [first, second, third]: Key) -> usize {
        let pair = (u64::from(first) << 32 | u64::from(second)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = pair.wrapping_add(u64::from(third).wrapping_mul(0xc2b2_ae3d_27d4_eb4f));
        (hash >> (64 - self.entries.len().trailing_zeros())) as usize
    }

    #[inline]
    fn get(&self, key: Key) -> Option<Edge> {
        let [first, second, third, result] = self.entries[self.slot(key)];
        ([first, second, third] == key).then_some(result)
    }

    #[inline]
    fn put(&mut self, key: Key, result: Edge) -> Edge {
        let slot = self.slot(key);
        self.entries[slot] = [key[0], key[1], key[2], result];
        result
    }

    fn grow(&mut self, size: usize) {
        if size > self.entries.len() && self.entries.len() < *CACHE_SIZES.end() {
            for [first, second, third, result] in std::mem::replace(self, Self::new(size)).entries {
                if first != TRUE {
                    self.put([first, second, third], result);
                }
            }
        }
    }

    /// Forgets the results that mention a node that is not `alive`.
    pub fn retain(&mut self, alive: &[bool]) {
        for entry in &mut self.entries {
            if !entry.iter().all(|word| alive[(word & EDGE_BITS) as usize >> 1]) {
                *entry = [0; 4];
            }
        }
    }

    pub fn clear(&mut self) {
        self.entries.fill([0; 4]);
    }
}

impl Manager {
    #[inline]
    fn step(&mut self) -> Option<()> {
        self.work += 1;
        if self.work.is_multiple_of(POLL_INTERVAL) { self.within_limits() } else { Some(()) }
    }

    #[cold]
    fn within_limits(&mut self) -> Option<()> {
        // Much work on few nodes means that the cache forgets too soon.
        self.cache.grow(self.store.count.max(self.work as usize / 128));
        (self.store.count < self.ceiling && self.budget.poll().is_ok()).then_some(())
    }

    /// The first variable of two functions, and its level.
    #[inline]
    fn top(&self, left: Edge, right: Edge) -> (u32, u32) {
        let [left, right] = [left, right]
            .map(|edge| self.store.variable(edge))
            .map(|variable| (variable, self.store.levels[variable as usize]));
        if left.1 <= right.1 { left } else { right }
    }

    /// The set `variables` without those above `level`.
    #[inline]
    fn not_above(&self, mut variables: Edge, level: u32) -> Edge {
        while self.store.level(variables) < level {
            variables = self.store.nodes[variables as usize >> 1].high;
        }
        variables
    }

    pub(super) fn conjoin(&mut self, left: Edge, right: Edge) -> Option<Edge> {
        let (left, right) = (left.min(right), left.max(right));
        if left == TRUE || left == right {
            return Some(right);
        } else if left == FALSE || left == right ^ 1 {
            return Some(FALSE);
        }
        let key = [left, right, CONJOIN];
        if let Some(known) = self.cache.get(key) {
            return Some(known);
        }
        self.step()?;
        let (variable, _) = self.top(left, right);
        let [left, right] = [left, right].map(|edge| self.store.cofactors(edge, variable));
        let (low, high) = (self.conjoin(left.0, right.0)?, self.conjoin(left.1, right.1)?);
        Some(self.cache.put(key, self.store.make(variable, low, high)))
    }

    pub(super) fn equate(&mut self, left: Edge, right: Edge) -> Option<Edge> {
        let negated = (left ^ right) & 1;
        let (left, right) = (left.min(right) & !1, left.max(right) & !1);
        if left == right {
            return Some(TRUE ^ negated);
        } else if left == TRUE {
            return Some(right ^ negated);
        }
        let key = [left, right, EQUATE];
        if let Some(known) = self.cache.get(key) {
            return Some(known ^ negated);
        }
        self.step()?;
        let (variable, _) = self.top(left, right);
        let [left, right] = [left, right].map(|edge| self.store.cofactors(edge, variable));
        let (low, high) = (self.equate(left.0, right.0)?, self.equate(left.1, right.1)?);
        Some(self.cache.put(key, self.store.make(variable, low, high)) ^ negated)
    }

    pub(super) fn product(&mut self, left: Edge, right: Edge, variables: Edge) -> Option<Edge> {
        let (left, right) = (left.max(right), if left == right { TRUE } else { left.min(right) });
        if right == FALSE || left == right ^ 1 {
            return Some(FALSE);
        } else if left == TRUE {
            return Some(TRUE);
        }
        let (variable, level) = self.top(left, right);
        let variables = self.not_above(variables, level);
        if variables == TRUE {
            return self.conjoin(left, right);
        }
        let key = [left, right, PRODUCT | variables];
        if let Some(known) = self.cache.get(key) {
            return Some(known);
        }
        self.step()?;
        let [left, right] = [left, right].map(|edge| self.store.cofactors(edge, variable));
        let low = self.product(left.0, right.0, variables)?;
        let result = if self.store.variable(variables) != variable {
            let high = self.product(left.1, right.1, variables)?;
            self.store.make(variable, low, high)
        } else if low == TRUE {
            TRUE
        } else {
            let high = self.product(left.1, right.1, variables)?;
            self.conjoin(low ^ 1, high ^ 1)? ^ 1
        };
        Some(self.cache.put(key, result))
    }

    /// Coudert and Madre's restrict.
    pub(super) fn simplify(&mut self, function: Edge, care: Edge) -> Option<Edge> {
        if care <= FALSE || function <= FALSE {
            return Some(function);
        } else if function >> 1 == care >> 1 {
            return Some(function ^ care);
        }
        let (negated, function) = (function & 1, function & !1);
        let key = [function, care, SIMPLIFY];
        if let Some(known) = self.cache.get(key) {
            return Some(known ^ negated);
        }
        self.step()?;
        let (variable, _) = self.top(function, care);
        let (low, high) = self.store.cofactors(function, variable);
        let result = match self.store.cofactors(care, variable) {
            (FALSE, care) => self.simplify(high, care)?,
            (care, FALSE) => self.simplify(low, care)?,
            (care_low, care_high) if low == high => {
                let either = self.conjoin(care_low ^ 1, care_high ^ 1)? ^ 1;
                self.simplify(function, either)?
            }
            (care_low, care_high) => {
                let (low, high) = (self.simplify(low, care_low)?, self.simplify(high, care_high)?);
                self.store.make(variable, low, high)
            }
        };
        Some(self.cache.put(key, result) ^ negated)
    }

    pub(super) fn rename(
        &mut self,
        function: Edge,
        variables: Edge,
        forward: bool,
    ) -> Option<Edge> {
        let variables = self.not_above(variables, self.store.level(function));
        if variables == TRUE {
            return Some(function);
        }
        let (negated, function) = (function & 1, function & !1);
        let key = [function, variables, if forward { FORWARD } else { BACKWARD }];
        if let Some(known) = self.cache.get(key) {
            return Some(known ^ negated);
        }
        self.step()?;
        let node = self.store.nodes[function as usize >> 1];
        let low = self.rename(node.low, variables, forward)?;
        let high = self.rename(node.high, variables, forward)?;
        let variable = match (self.store.variable(variables) == node.variable, forward) {
            (false, _) => node.variable,
            (true, true) => node.variable + 1,
            (true, false) => node.variable - 1,
        };
        Some(self.cache.put(key, self.store.make(variable, low, high)) ^ negated)
    }
}
