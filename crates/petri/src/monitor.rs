//! Goals, kept up to date as transitions fire.
//!
//! Every part of a goal has a *slack*, which is negative exactly while the part is false: the room
//! under a comparison's bound, or the number of true operands beyond those that are needed.

use crate::indexed::Indexed;
use quod_base::{Map, OrderedMap};
use quod_model::net::{Condition, Sum, Tokens};

pub enum Shape {
    /// With the transitions that bring it nearer to being true.
    AtMost(Sum, i128, Vec<(usize, i128)>),
    All(Vec<usize>),
    Any(Vec<usize>),
}

pub struct Monitor {
    /// Operands come before their users. The last part says that some goal is met.
    pub shapes: Vec<Shape>,
    pub slacks: Vec<i128>,
    users: Vec<Vec<usize>>,
    /// The part that each goal is.
    pub goals: Vec<usize>,
    /// For each transition, what it adds to the slacks of comparisons.
    pub changes: Vec<Vec<(usize, i128)>>,
    distances: Vec<u64>,
}

impl Monitor {
    pub fn new<'a>(net: &Indexed, goals: impl IntoIterator<Item = &'a Condition>) -> Self {
        let (mut shapes, mut known) = (Vec::new(), Map::default());
        let goals: Vec<usize> =
            goals.into_iter().map(|goal| add(goal, &mut shapes, &mut known)).collect();
        shapes.push(Shape::Any(goals.clone()));
        let (mut users, mut readers) =
            (vec![Vec::new(); shapes.len()], vec![vec![]; net.places.len()]);
        for (part, shape) in shapes.iter().enumerate() {
            match shape {
                Shape::AtMost(sum, ..) => {
                    sum.0.iter().for_each(|&(place, factor)| readers[place].push((part, factor)))
                }
                Shape::All(operands) | Shape::Any(operands) => {
                    operands.iter().for_each(|&operand| users[operand].push(part))
                }
            }
        }
        let (mut changes, mut own) = (Vec::new(), OrderedMap::<usize, i128>::default());
        for (transition, effect) in net.effects.iter().enumerate() {
            for &(place, change) in effect {
                for &(part, factor) in &readers[place] {
                    *own.entry(part).or_default() -= i128::from(factor) * i128::from(change);
                }
            }
            for (&part, &change) in own.iter().filter(|(_, change)| **change > 0) {
                let Shape::AtMost(.., helpers) = &mut shapes[part] else { unreachable!() };
                helpers.push((transition, change));
            }
            changes.push(own.drain(..).filter(|&(_, change)| change != 0).collect());
        }
        let (slacks, distances) = (vec![0; shapes.len()], vec![0; shapes.len()]);
        let mut monitor = Self { shapes, slacks, users, goals, changes, distances };
        monitor.load(&net.net.initial);
        monitor
    }

    pub fn load(&mut self, marking: &[Tokens]) {
        for (part, shape) in self.shapes.iter().enumerate() {
            let met = |operands: &[usize]| operands.iter().filter(|&&one| self.holds(one)).count();
            self.slacks[part] = match shape {
                Shape::AtMost(sum, bound, _) => bound - sum.value(marking),
                Shape::All(operands) => met(operands) as i128 - operands.len() as i128,
                Shape::Any(operands) => met(operands) as i128 - 1,
            };
        }
    }

    #[inline]
    pub fn holds(&self, part: usize) -> bool {
        self.slacks[part] >= 0
    }

    /// Whether one of the goals that have not been retired is met.
    #[inline]
    pub fn is_met(&self) -> bool {
        self.holds(self.slacks.len() - 1)
    }

    /// Stops looking for the goal at this position.
    pub fn retire(&mut self, position: usize) {
        let (part, top) = (self.goals[position], self.shapes.len() - 1);
        let Shape::Any(wanted) = &mut self.shapes[top] else { unreachable!() };
        wanted.swap_remove(wanted.iter().position(|&one| one == part).expect("retired once"));
        self.users[part].pop();
        self.slacks[top] -= i128::from(self.holds(part));
    }

    /// Follows `times` firings, or takes them back if that is negative.
    #[inline]
    pub fn fire(&mut self, transition: usize, times: Tokens) {
        for &(part, change) in &self.changes[transition] {
            shift(&mut self.slacks, &self.users, part, change * i128::from(times));
        }
    }

    /// How many tokens are in the wrong place for `goal`, roughly.
    pub fn distance(&mut self, goal: usize) -> u64 {
        for part in 0..=goal {
            let of = |&operand: &usize| self.distances[operand];
            self.distances[part] = match &self.shapes[part] {
                _ if self.holds(part) => 0,
                Shape::AtMost(..) => (-self.slacks[part]).try_into().unwrap_or(u64::MAX),
                Shape::All(operands) => operands.iter().map(of).fold(0, u64::saturating_add),
                Shape::Any(operands) => operands.iter().map(of).min().unwrap_or(u64::MAX),
            };
        }
        self.distances[goal]
    }
}

fn add<'a>(
    condition: &'a Condition,
    shapes: &mut Vec<Shape>,
    known: &mut Map<&'a Condition, usize>,
) -> usize {
    if let Some(&part) = known.get(condition) {
        return part;
    }
    let operands = condition.parts().iter().map(|part| add(part, shapes, known)).collect();
    shapes.push(match condition {
        Condition::AtMost(sum, bound) => Shape::AtMost(sum.clone(), *bound, Vec::new()),
        Condition::All(_) => Shape::All(operands),
        Condition::Any(_) => Shape::Any(operands),
    });
    known.insert(condition, shapes.len() - 1);
    shapes.len() - 1
}

#[inline]
fn shift(slacks: &mut [i128], users: &[Vec<usize>], part: usize, change: i128) {
    let before = slacks[part] >= 0;
    slacks[part] += change;
    if before != (slacks[part] >= 0) {
        users[part]
            .iter()
            .for_each(|&user| shift(slacks, users, user, if before { -1 } else { 1 }));
    }
}
