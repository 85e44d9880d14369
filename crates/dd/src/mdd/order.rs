//! Variable orders that keep related variables close. An order lists the variables from the bottom
//! level up. Amparore, Donatelli, Beccuti, Garbi and Miner (2018) found no heuristic that is best
//! on all models, so there are several, and a measure to choose among them.

use quod_base::{Budget, Map, OrderedMap};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

/// A group of more variables than this makes only neighbours in its list adjacent.
const LARGEST_CLIQUE: usize = 48;
/// How far sifting moves a variable at once.
const SIFTING_REACH: usize = 128;

/// Variables, and weighted groups of them that belong together.
#[derive(Clone)]
pub struct Hypergraph {
    groups: Vec<(Vec<usize>, f64)>,
    /// For each variable, the groups that hold it.
    memberships: Vec<Vec<usize>>,
}

fn positions(order: &[usize]) -> Vec<usize> {
    let mut positions = vec![0; order.len()];
    order.iter().enumerate().for_each(|(position, &variable)| positions[variable] = position);
    positions
}

impl Hypergraph {
    /// The variables are numbered from 0.
    pub fn new(variables: usize, groups: impl IntoIterator<Item = (Vec<usize>, f64)>) -> Self {
        let mut merged: OrderedMap<Vec<usize>, f64> = OrderedMap::default();
        for (mut members, weight) in groups {
            members.sort_unstable();
            members.dedup();
            if members.len() > 1 {
                let known = merged.entry(members).or_default();
                *known = known.max(weight);
            }
        }
        let mut memberships = vec![Vec::new(); variables];
        for (group, members) in merged.keys().enumerate() {
            members.iter().for_each(|&member| memberships[member].push(group));
        }
        Self { groups: merged.into_iter().collect(), memberships }
    }

    /// The lowest and the highest position of each group, with its weight.
    fn spans<'a>(&'a self, at: &'a [usize]) -> impl Iterator<Item = (usize, usize, f64)> + 'a {
        self.groups.iter().map(|(members, weight)| {
            let places = members.iter().map(|&member| at[member]);
            (places.clone().min().unwrap_or(0), places.max().unwrap_or(0), *weight)
        })
    }

    /// The weighted sum of the groups' spans. Less is better.
    pub fn cost(&self, order: &[usize]) -> f64 {
        self.spans(&positions(order)).map(|(low, high, weight)| (high - low) as f64 * weight).sum()
    }

    /// Turns `order` over if the groups then end lower, where saturation deals with them sooner.
    pub fn orient(&self, order: &mut [usize]) {
        let middles = order.len() as f64 - 1.0;
        let excess =
            |(low, high, weight): (usize, usize, f64)| ((low + high) as f64 - middles) * weight;
        if self.spans(&positions(order)).map(excess).sum::<f64>() > 0.0 {
            order.reverse();
        }
    }

    /// FORCE (Aloul, Markov and Sakallah, 2003): each variable moves to the centre of its groups.
    pub fn force(&self, mut order: Vec<usize>, budget: &Budget) -> Vec<usize> {
        let (mut best, mut stale) = ((self.cost(&order), order.clone()), 0);
        while stale < 8 && budget.poll().is_ok() {
            let at = positions(&order);
            let mut pulls: Vec<(f64, f64)> =
                at.iter().map(|&own| (own as f64 * 1e-6, 1e-6)).collect();
            for (members, weight) in &self.groups {
                let sum: usize = members.iter().map(|&member| at[member]).sum();
                for &member in members {
                    pulls[member].0 += weight * sum as f64 / members.len() as f64;
                    pulls[member].1 += weight;
                }
            }
            let target = |variable: usize| pulls[variable].0 / pulls[variable].1;
            order.sort_by(|&left, &right| target(left).total_cmp(&target(right)));
            let cost = self.cost(&order);
            stale = if cost < 0.999 * best.0 { 0 } else { stale + 1 };
            if cost < best.0 {
                best = (cost, order.clone());
            }
        }
        best.1
    }

    /// For each variable, those that share a group with it and how strongly.
    fn neighbours(&self) -> Vec<Vec<(usize, f64)>> {
        let mut ties = vec![OrderedMap::<usize, f64>::default(); self.memberships.len()];
        for (members, weight) in &self.groups {
            let reach = if members.len() > LARGEST_CLIQUE { 1 } else { members.len() };
            let strength = weight / (members.len() - 1) as f64;
            for (position, &one) in members.iter().enumerate() {
                for &other in members[position + 1..].iter().take(reach) {
                    *ties[one].entry(other).or_default() += strength;
                    *ties[other].entry(one).or_default() += strength;
                }
            }
        }
        ties.into_iter().map(Vec::from_iter).collect()
    }

    /// Sloan's algorithm (1986) sweeps from one end of the graph to the other with a small front.
    /// `thrift` is the weight of the front's growth against that of the distance to go.
    pub fn sloan(&self, thrift: i64) -> Vec<usize> {
        let neighbours = self.neighbours();
        let count = neighbours.len();
        let (mut order, mut numbered) = (Vec::new(), vec![false; count]);
        let (mut in_front, mut priority) = (vec![false; count], vec![0; count]);
        for seed in 0..count {
            if numbered[seed] {
                continue;
            }
            let farthest = |from: usize| {
                let found = distances(&neighbours, from).into_iter();
                let best = found.max_by_key(|&(one, far)| (far, Reverse(neighbours[one].len())));
                best.map_or(from, |(variable, _)| variable)
            };
            let start = farthest(farthest(seed));
            for (variable, distance) in distances(&neighbours, farthest(start)) {
                priority[variable] = distance - thrift * (neighbours[variable].len() as i64 + 1);
            }
            let mut queue = BinaryHeap::from([(priority[start], Reverse(start))]);
            while let Some((known, Reverse(next))) = queue.pop() {
                if known != priority[next] || std::mem::replace(&mut numbered[next], true) {
                    continue;
                }
                order.push(next);
                for joining in neighbours[next].iter().map(|tie| tie.0).chain([next]) {
                    if !std::mem::replace(&mut in_front[joining], true) {
                        for near in neighbours[joining].iter().map(|tie| tie.0).chain([joining]) {
                            priority[near] += thrift;
                            queue.push((priority[near], Reverse(near)));
                        }
                    }
                }
            }
        }
        order
    }

    /// Joins the most closely tied runs of variables end to end, until one is left. That finds the
    /// components of a system that is built from them.
    pub fn cluster(&self) -> Vec<usize> {
        let neighbours = self.neighbours();
        let mut runs: Vec<Vec<usize>> = (0..neighbours.len()).map(|one| vec![one]).collect();
        let mut ties: Vec<OrderedMap<usize, f64>> =
            neighbours.iter().map(|own| own.iter().copied().collect()).collect();
        let mut volumes: Vec<f64> = ties.iter().map(|own| own.values().sum()).collect();
        let closeness = |tie: f64, one: f64, other: f64| (tie / one + tie / other).to_bits();
        let closeness = |tie, one: f64, other: f64| closeness(tie, one.max(other), one + other);
        let mut queue = BinaryHeap::new();
        for (one, own) in ties.iter().enumerate() {
            for (&other, &tie) in own.iter().filter(|&(&other, _)| other < one) {
                queue.push((closeness(tie, volumes[one], volumes[other]), Reverse((one, other))));
            }
        }
        while let Some((_, Reverse((one, other)))) = queue.pop() {
            if runs[one].is_empty() || runs[other].is_empty() {
                continue;
            }
            let [mut first, mut second] = [one, other].map(|run| std::mem::take(&mut runs[run]));
            face(&neighbours, &mut first, &second);
            face(&neighbours, &mut second, &first);
            first.extend(second.into_iter().rev());
            let (joined, mut own) = (runs.len(), OrderedMap::<usize, f64>::default());
            for (run, tie) in
                [one, other].into_iter().flat_map(|run| std::mem::take(&mut ties[run]))
            {
                if !runs[run].is_empty() {
                    *own.entry(run).or_default() += tie;
                }
            }
            volumes.push(volumes[one] + volumes[other]);
            for (&run, &tie) in &own {
                ties[run].swap_remove(&one);
                ties[run].swap_remove(&other);
                ties[run].insert(joined, tie);
                queue.push((closeness(tie, volumes[joined], volumes[run]), Reverse((joined, run))));
            }
            runs.push(first);
            ties.push(own);
        }
        runs.concat()
    }

    /// Moves one variable at a time to where the cost is least, until that gains little.
    pub fn sift(&self, mut order: Vec<usize>, budget: &Budget) -> Vec<usize> {
        let mut at = positions(&order);
        loop {
            let (before, mut gained) = (self.cost(&order), 0.0);
            for variable in 0..order.len() {
                if budget.poll().is_err() {
                    return order;
                }
                let from = at[variable];
                let (up, down) = (
                    self.best_move(&order, &at, from, true),
                    self.best_move(&order, &at, from, false),
                );
                let (gain, to) = if up.0 > down.0 { up } else { down };
                let range = from.min(to)..=from.max(to);
                if to > from {
                    order[range.clone()].rotate_left(1);
                } else {
                    order[range.clone()].rotate_right(1);
                }
                range.for_each(|position| at[order[position]] = position);
                gained += gain;
            }
            if gained <= 0.002 * before {
                return order;
            }
        }
    }

    /// The greatest gain from moving the variable at `from` in one direction, and where it ends.
    fn best_move(&self, order: &[usize], at: &[usize], from: usize, up: bool) -> (f64, usize) {
        let moved = order[from];
        let rank =
            |variable: usize| if up { at[variable] as isize } else { -(at[variable] as isize) };
        let (mut gain, mut best) = (0.0, (0.0, from));
        for distance in 1..=SIFTING_REACH {
            let position = if up { from + distance } else { from.wrapping_sub(distance) };
            let Some(&passed) = order.get(position) else { break };
            // Swapping the two changes only the groups that hold one of them and end there.
            for (own, sign) in [(moved, 1.0), (passed, -1.0)] {
                for (members, weight) in
                    self.memberships[own].iter().map(|&group| &self.groups[group])
                {
                    let (mut ahead, mut behind) = (false, false);
                    for &member in members.iter().filter(|&&member| member != own) {
                        let both = member == moved || member == passed;
                        ahead |= both || rank(member) > rank(passed);
                        behind |= both || rank(member) < rank(passed);
                        if ahead && behind {
                            break;
                        }
                    }
                    gain += sign * weight * (f64::from(ahead) - f64::from(behind));
                }
            }
            if gain > best.0 + 1e-9 {
                best = (gain, position);
            }
        }
        best
    }

    /// Different orders, the most promising first. `hints` are further orders to start from. When
    /// the budget ends they are less polished.
    pub fn orders(&self, hints: Vec<Vec<usize>>, budget: &Budget) -> Vec<Vec<usize>> {
        let given: Vec<usize> = (0..self.memberships.len()).collect();
        let mut orders = vec![self.sloan(2)];
        if budget.poll().is_ok() {
            orders.extend([self.cluster(), self.sloan(16)]);
        }
        orders.extend(hints);
        orders.extend([self.force(given.clone(), budget), given]);
        orders.push(self.force(orders[0].clone(), budget));
        let sort = |orders: &mut Vec<Vec<usize>>| {
            orders.sort_by_cached_key(|order| self.cost(order).to_bits());
            orders.dedup_by(|one, other| self.cost(one) == self.cost(other));
        };
        sort(&mut orders);
        orders = orders.into_iter().map(|order| self.sift(order, budget)).collect();
        sort(&mut orders);
        orders.iter_mut().for_each(|order| self.orient(order));
        orders
    }
}

/// The variables that `from` is connected to, with their distances.
fn distances(neighbours: &[Vec<(usize, f64)>], from: usize) -> OrderedMap<usize, i64> {
    let (mut found, mut pending) = (OrderedMap::from_iter([(from, 0)]), VecDeque::from([from]));
    while let Some(next) = pending.pop_front() {
        let distance = found[&next] + 1;
        for &(near, _) in &neighbours[next] {
            found.entry(near).or_insert_with(|| {
                pending.push_back(near);
                distance
            });
        }
    }
    found
}

/// Turns `run` so that its end is the side that is more closely tied to `other`.
fn face(neighbours: &[Vec<(usize, f64)>], run: &mut [usize], other: &[usize]) {
    let at: Map<usize, usize> = run.iter().copied().zip(0..).collect();
    let ties = other.iter().flat_map(|&variable| &neighbours[variable]);
    let lean = |(near, tie): &(usize, f64)| {
        Some(tie * (2.0 * *at.get(near)? as f64 - (run.len() - 1) as f64))
    };
    if ties.filter_map(lean).sum::<f64>() < 0.0 {
        run.reverse();
    }
}
