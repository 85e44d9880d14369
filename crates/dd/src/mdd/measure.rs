//! Counting the vectors of a set, and questions about sums over their values.

use super::{Edge, Forest, Vectors, deep_at};
use dashu_int::UBig;
use quod_base::{Budget, Map, Stopped};

/// A sum with one summand for each level, which depends on the value there.
struct Sum<'a, F> {
    summand: F,
    /// No level below this one adds anything.
    lowest: u32,
    ranges: Map<Vectors, (i128, i128)>,
    cuts: Map<(Vectors, i128), Vectors>,
    budget: &'a Budget,
}

impl Forest {
    /// The number of vectors. Each counts as the product of the `weight`s of its levels and values,
    /// where `None` is 1.
    pub fn count(
        &self,
        set: Vectors,
        mut weight: impl FnMut(u32, u32) -> Option<UBig>,
        budget: &Budget,
    ) -> Result<UBig, Stopped> {
        let mut counts = Map::from_iter([(Vectors::EMPTY, UBig::ZERO), (Vectors::UNIT, UBig::ONE)]);
        for node in self.nodes_of(&[set]) {
            budget.poll()?;
            let mut count = UBig::ZERO;
            for edge in self.edges(node) {
                match weight(self.level(node), edge.value) {
                    Some(weight) => count += weight * &counts[&edge.child],
                    None => count += &counts[&edge.child],
                }
            }
            counts.insert(node, count);
        }
        Ok(counts[&set].clone())
    }

    /// The vectors whose `summand`s, by level and value, add up to at most `bound`. The summands
    /// below the level `lowest` are 0.
    pub fn at_most(
        &mut self,
        set: Vectors,
        (summand, lowest): (impl Fn(u32, u32) -> i128, u32),
        bound: i128,
        budget: &Budget,
    ) -> Result<Vectors, Stopped> {
        Sum::new(summand, lowest, budget).cut(self, set, bound)
    }

    /// The greatest such sum in a set that is not empty.
    pub fn maximum(
        &mut self,
        set: Vectors,
        (summand, lowest): (impl Fn(u32, u32) -> i128, u32),
        budget: &Budget,
    ) -> Result<i128, Stopped> {
        Ok(Sum::new(summand, lowest, budget).range(self, set)?.1)
    }
}

impl<'a, F: Fn(u32, u32) -> i128> Sum<'a, F> {
    fn new(summand: F, lowest: u32, budget: &'a Budget) -> Self {
        Self {
            summand,
            lowest: lowest.max(1),
            ranges: Map::default(),
            cuts: Map::default(),
            budget,
        }
    }

    fn range(&mut self, forest: &mut Forest, set: Vectors) -> Result<(i128, i128), Stopped> {
        let level = forest.level(set);
        if level < self.lowest {
            return Ok((0, 0));
        } else if let Some(&known) = self.ranges.get(&set) {
            return Ok(known);
        }
        forest.poll(self.budget)?;
        let (mut least, mut most) = (i128::MAX, i128::MIN);
        for position in 0..forest.edges(set).len() {
            let edge = forest.edges(set)[position];
            let (low, high) = deep_at(level, || self.range(forest, edge.child))?;
            let own = (self.summand)(level, edge.value);
            (least, most) = (least.min(low + own), most.max(high + own));
        }
        self.ranges.insert(set, (least, most));
        Ok((least, most))
    }

    fn cut(&mut self, forest: &mut Forest, set: Vectors, bound: i128) -> Result<Vectors, Stopped> {
        let (least, most) = self.range(forest, set)?;
        if most <= bound || least > bound {
            return Ok(if most <= bound { set } else { Vectors::EMPTY });
        } else if let Some(&known) = self.cuts.get(&(set, bound)) {
            return Ok(known);
        }
        forest.poll(self.budget)?;
        let (level, mut kept) = (forest.level(set), Vec::new());
        for position in 0..forest.edges(set).len() {
            let edge = forest.edges(set)[position];
            let rest = bound - (self.summand)(level, edge.value);
            let child = deep_at(level, || self.cut(forest, edge.child, rest))?;
            kept.extend((child != Vectors::EMPTY).then_some(Edge { child, ..edge }));
        }
        let result = forest.node(level, &kept);
        self.cuts.insert((set, bound), result);
        Ok(result)
    }
}
