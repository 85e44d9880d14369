//! Which places share a level of a diagram, and the order of the levels.

use crate::indexed::Indexed;
use quod_base::Budget;
use quod_dd::mdd::Hypergraph;

/// A larger unit is not put into one level: it might hold very many markings.
const LARGEST_LEVEL: usize = 256;

/// The places of each level, from level 1 up.
#[derive(Clone)]
pub struct Layout(pub Vec<Vec<usize>>);

impl Layout {
    /// For each place, its level and its position there.
    pub fn positions(&self) -> Vec<(u32, usize)> {
        let mut positions = vec![(0, 0); self.0.iter().map(Vec::len).sum()];
        for (level, places) in (1..).zip(&self.0) {
            places.iter().enumerate().for_each(|(slot, &place)| positions[place] = (level, slot));
        }
        positions
    }
}

/// Different layouts, the most promising first.
pub fn layouts(net: &Indexed, budget: &Budget) -> Vec<Layout> {
    let mut is_grouped = vec![false; net.places.len()];
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for unit in net.net.units.iter().filter(|unit| unit.len() <= LARGEST_LEVEL) {
        let free =
            unit.iter().copied().filter(|&one| !std::mem::replace(&mut is_grouped[one], true));
        groups.push(free.collect());
    }
    groups.retain(|group| !group.is_empty());
    groups.extend((0..is_grouped.len()).filter(|&one| !is_grouped[one]).map(|one| vec![one]));
    if groups.is_empty() {
        return vec![Layout(vec![Vec::new()])];
    }
    let positions = Layout(groups.clone()).positions();
    let touched = net.net.transitions.iter().map(|one| {
        let arcs = one.takes.iter().chain(&one.gives).chain(&one.inhibitors);
        (arcs.map(|arc| positions[arc.0].0 as usize - 1).collect(), 1.0)
    });
    let orders = Hypergraph::new(groups.len(), touched).orders(Vec::new(), budget);
    let layout =
        |order: Vec<usize>| Layout(order.into_iter().map(|one| groups[one].clone()).collect());
    orders.into_iter().map(layout).collect()
}
