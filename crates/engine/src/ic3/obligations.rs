//! Cubes that lead to a bad state, and the order in which they are blocked.

use super::frames::Cube;
use quod_sat::Lit;
use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

/// How much of its difficulty an obligation keeps for each level that it rises.
const DECAY: f32 = 0.6;

/// States that reach a bad one.
pub struct Obligation {
    pub cube: Cube,
    /// The inputs that lead from the cube into that of `successor`, or that make it bad. Those that
    /// are not listed are false.
    pub inputs: Box<[Lit]>,
    pub successor: Option<Rc<Obligation>>,
    depth: usize,
    /// How often it has lately been looked at.
    pub visits: Cell<f32>,
}

impl Obligation {
    pub fn new((cube, mut inputs): (Cube, Vec<Lit>), successor: Option<Rc<Self>>) -> Rc<Self> {
        inputs.retain(|input| !input.is_negated());
        let depth = successor.as_ref().map_or(0, |successor| successor.depth + 1);
        Rc::new(Self { cube, inputs: inputs.into(), successor, depth, visits: Cell::new(0.0) })
    }

    /// This obligation and its successors, up to the bad one.
    pub fn path(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |obligation| obligation.successor.as_deref())
    }

    /// How hard the nearest successors have been to block.
    pub fn difficulty(&self) -> f32 {
        self.path().skip(1).take(3).map(|successor| successor.visits.get()).fold(0.0, f32::max)
    }
}

/// A path may be very long, so it is freed by a loop.
impl Drop for Obligation {
    fn drop(&mut self) {
        let mut next = self.successor.take();
        while let Some(mut obligation) = next.and_then(Rc::into_inner) {
            next = obligation.successor.take();
        }
    }
}

/// Obligations by level, then the furthest from a bad state, then the largest.
#[derive(Default)]
pub struct Obligations(BTreeMap<(usize, Reverse<usize>, usize, Cube), Rc<Obligation>>);

impl Obligations {
    pub fn push(&mut self, level: usize, obligation: Rc<Obligation>) {
        self.0.insert(
            (level, Reverse(obligation.depth), obligation.cube.len(), obligation.cube.clone()),
            obligation,
        );
    }

    /// Queues an obligation again above the level at which it is now blocked. That is how IC3 finds
    /// runs that are longer than its frames.
    pub fn raise(&mut self, from: usize, blocked_at: usize, obligation: Rc<Obligation>) {
        obligation.visits.update(|visits| visits * DECAY.powi((blocked_at + 1 - from) as i32));
        self.push(blocked_at + 1, obligation);
    }

    /// The most urgent obligation at or below `top`, with its level.
    pub fn pop(&mut self, top: usize) -> Option<(usize, Rc<Obligation>)> {
        let (key, obligation) =
            self.0.first_entry().filter(|entry| entry.key().0 <= top)?.remove_entry();
        Some((key.0, obligation))
    }
}
