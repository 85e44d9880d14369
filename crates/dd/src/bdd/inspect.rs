//! Reading a diagram.

use super::store::{Edge, FALSE, TRUE};
use super::{Bdd, Manager};
use quod_base::{Map, Set};

impl Manager {
    /// The inner nodes under `root`, as edges without negation.
    pub(super) fn nodes(&self, root: Edge) -> Vec<Edge> {
        let (mut seen, mut found, mut pending) = (Set::from_iter([TRUE]), Vec::new(), vec![root]);
        while let Some(edge) = pending.pop() {
            if seen.insert(edge & !1) {
                let node = &self.store.nodes[edge as usize >> 1];
                found.push(edge & !1);
                pending.extend([node.low, node.high]);
            }
        }
        found
    }

    /// How many nodes `function` has.
    pub fn size(&self, function: &Bdd) -> usize {
        self.nodes(function.edge()).len()
    }

    /// The variables that `function` reads, by number.
    pub fn support(&self, function: &Bdd) -> Vec<u32> {
        let nodes = self.nodes(function.edge()).into_iter();
        let variables: Set<u32> = nodes.map(|node| self.store.variable(node)).collect();
        let mut variables = Vec::from_iter(variables);
        variables.sort_unstable();
        variables
    }

    /// Values of all variables that make `function` true, false where there is a choice.
    pub fn example(&self, function: &Bdd) -> Option<Vec<bool>> {
        let (mut values, mut edge) = (vec![false; self.store.tables.len()], function.edge());
        while edge > FALSE {
            let variable = self.store.variable(edge);
            let (low, high) = self.store.cofactors(edge, variable);
            values[variable as usize] = low == FALSE;
            edge = if low == FALSE { high } else { low };
        }
        (edge == TRUE).then_some(values)
    }

    /// Translates `function` from the bottom up. `constants` stand for false and true, and `branch`
    /// gets a variable with the translations for its being false and true.
    pub fn fold<T: Copy>(
        &self,
        function: &Bdd,
        constants: [T; 2],
        mut branch: impl FnMut(u32, T, T) -> T,
    ) -> T {
        let mut known = Map::from_iter([(FALSE, constants[0]), (TRUE, constants[1])]);
        let mut pending = vec![function.edge()];
        while let Some(edge) = pending.pop() {
            if known.contains_key(&edge) {
                continue;
            }
            let variable = self.store.variable(edge);
            let (low, high) = self.store.cofactors(edge, variable);
            match (known.get(&low), known.get(&high)) {
                (Some(&low), Some(&high)) => drop(known.insert(edge, branch(variable, low, high))),
                _ => pending.extend([edge, low, high]),
            }
        }
        known[&function.edge()]
    }
}
