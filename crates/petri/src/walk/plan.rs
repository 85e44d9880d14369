//! Plans for a net in which firing uses nothing up, as planners make them (Bonet and Geffner, 2001).
//! They lead over the plains where no single firing brings a goal nearer.

use super::walker::Walker;
use crate::indexed::Indexed;
use crate::monitor::Shape;
use fastrand::Rng;
use quod_model::net::{Firing, Tokens};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

type Cost = u64;
const NEVER: Cost = Cost::MAX;
const DEAREST: Cost = 1 << 40;
/// The price of making a true comparison of the goal false.
const SPOILING: Cost = 64;

#[derive(Default)]
pub struct Planner {
    /// What each transition costs by itself; drawn anew for each walk.
    prices: Vec<Cost>,
    /// The order in which the parts of a conjunction are seen to; likewise.
    ranks: Vec<u32>,
    costs: Vec<Cost>,
    obstacles: Vec<u32>,
    /// For each place, the cheapest transition that raises it and that lowers it, with its change.
    movers: Vec<[Option<(usize, Tokens)>; 2]>,
    /// For each part of the goal, its cost and the transition or operand to start with.
    parts: Vec<(Cost, usize)>,
    queue: BinaryHeap<Reverse<(Cost, usize)>>,
}

fn times_for(lack: i128, change: i128) -> Tokens {
    ((lack + change - 1) / change).clamp(1, Tokens::MAX.into()) as Tokens
}

impl Planner {
    pub fn shuffle(&mut self, net: &Indexed, walker: &Walker, random: &mut Rng) {
        let spread = 1 << random.u32(..8);
        self.prices = (0..net.effects.len()).map(|_| 1 + random.u64(..=spread)).collect();
        self.ranks = walker.monitor.shapes.iter().map(|_| random.u32(..)).collect();
    }

    /// Puts firings that lead toward the part `goal` on `plan`, the first on top. It stays empty if
    /// the goal is out of reach.
    pub fn plan(
        &mut self,
        net: &Indexed,
        walker: &Walker,
        goal: usize,
        random: &mut Rng,
        plan: &mut Vec<Firing>,
    ) {
        self.price_transitions(net, walker);
        self.price_parts(walker, goal);
        if self.parts[goal].0 == NEVER {
            return;
        }
        let (monitor, marking, mut part) = (&walker.monitor, &walker.at.marking, goal);
        let mut next = loop {
            let first = self.parts[part].1;
            let Shape::AtMost(.., helpers) = &monitor.shapes[part] else {
                part = first;
                continue;
            };
            let (transition, change) = helpers[first];
            break Firing { transition, times: times_for(-monitor.slacks[part], change) };
        };
        loop {
            plan.push(next);
            // What is used again and again should not crowd out the other ways.
            self.prices[next.transition] += random.u64(..3);
            let own = &net.net.transitions[next.transition];
            let lacking =
                own.takes.iter().map(|&(place, needed)| (place, 0, needed - marking[place]));
            let excess =
                own.inhibitors.iter().map(|&(place, limit)| (place, 1, marking[place] - limit + 1));
            let unmet = lacking.chain(excess).filter(|unmet| unmet.2 > 0);
            let Some((place, way, lack)) = unmet.max_by_key(|_| random.u32(..)) else { return };
            let (transition, change) = self.movers[place][way].expect("a finite cost has a cause");
            let lack = i128::from(lack) * i128::from(next.times);
            next = Firing { transition, times: times_for(lack, change.abs().into()) };
        }
    }

    fn price_transitions(&mut self, net: &Indexed, walker: &Walker) {
        let (marking, monitor) = (&walker.at.marking, &walker.monitor);
        let spoils = |&(part, change): &(usize, i128)| (0..-change).contains(&monitor.slacks[part]);
        let own = |prices: &[Cost], one: usize| {
            prices[one] + if monitor.changes[one].iter().any(spoils) { SPOILING } else { 0 }
        };
        self.costs.clear();
        self.costs.resize(net.effects.len(), 0);
        self.obstacles.clone_from(&walker.at.obstacles);
        self.movers.clear();
        self.movers.resize(marking.len(), [None; 2]);
        self.queue
            .extend(walker.at.enabled.iter().map(|&one| Reverse((own(&self.prices, one), one))));
        while let Some(Reverse((cost, transition))) = self.queue.pop() {
            self.costs[transition] = cost;
            for &(place, change) in &net.effects[transition] {
                let (mover, links) =
                    (&mut self.movers[place][usize::from(change < 0)], &net.places[place]);
                if mover.is_some() {
                    continue;
                }
                *mover = Some((transition, change));
                for &(other, tokens) in if change > 0 { &links.takers } else { &links.inhibited } {
                    if (marking[place] < tokens) == (change > 0) {
                        self.costs[other] = (self.costs[other] + cost).min(DEAREST);
                        self.obstacles[other] -= 1;
                        if self.obstacles[other] == 0 {
                            self.queue.push(Reverse((
                                self.costs[other] + own(&self.prices, other),
                                other,
                            )));
                        }
                    }
                }
            }
        }
    }

    fn price_parts(&mut self, walker: &Walker, goal: usize) {
        let monitor = &walker.monitor;
        self.parts.clear();
        for (part, shape) in monitor.shapes[..=goal].iter().enumerate() {
            let priced = match shape {
                _ if monitor.holds(part) => Some((0, 0)),
                Shape::AtMost(.., helpers) => {
                    let possible =
                        helpers.iter().enumerate().filter(|(_, one)| self.obstacles[one.0] == 0);
                    let cheapest =
                        possible.map(|(position, one)| (self.costs[one.0], position)).min();
                    let lack = (-monitor.slacks[part]).min(1 << 16) as Cost;
                    cheapest.map(|(cost, position)| (cost * lack, position))
                }
                Shape::Any(operands) => operands.iter().map(|&one| (self.parts[one].0, one)).min(),
                Shape::All(operands) => {
                    let total =
                        operands.iter().map(|&one| self.parts[one].0).fold(0, Cost::saturating_add);
                    let unmet = operands.iter().filter(|&&one| !monitor.holds(one));
                    unmet.min_by_key(|&&one| self.ranks[one]).map(|&first| (total, first))
                }
            };
            self.parts.push(priced.unwrap_or((NEVER, 0)));
        }
    }
}
