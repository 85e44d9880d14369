//! Making a blocked cube as large as possible, by dropping literals.
//!
//! A drop fails when some state leads into the larger cube. That state, a *counterexample to
//! generalisation* (Hassan, Bradley and Somenzi, "Better Generalization in IC3"), may itself be
//! blocked, and so may its predecessors (Su, Yang and Ci, "Extended CTG Generalization and Dynamic
//! Adjustment of Generalization Strategies in IC3"). That is costly, so the effort follows how hard
//! the present obligation has been.

use super::Search;
use super::queries::Ask;
use quod_base::Stopped;
use quod_sat::Lit;

/// How hard to work on counterexamples to generalisation.
#[derive(Clone, Copy, Default)]
pub struct Effort {
    /// How many in a row to block for one drop.
    counterexamples: usize,
    /// How many states, itself and predecessors, to block for each.
    states: usize,
}

const PLAIN_BELOW: f32 = 10.0;
const EXTENDED_FROM: f32 = 40.0;
const ACTIVITY_GROWTH: f64 = 1.0 / 0.99;

impl Effort {
    /// The effort for a cube whose successors have been looked at this often without being blocked.
    /// An `eager` search never makes do with plain dropping.
    pub fn for_difficulty(difficulty: f32, eager: bool) -> Self {
        let difficulty = if eager { difficulty + PLAIN_BELOW } else { difficulty };
        match difficulty {
            ..PLAIN_BELOW => Self::default(),
            PLAIN_BELOW..EXTENDED_FROM => {
                Self { counterexamples: (difficulty / PLAIN_BELOW) as usize + 1, states: 1 }
            }
            _ => Self {
                counterexamples: 5,
                states: 5 + (2.0 * (difficulty - EXTENDED_FROM).powf(0.45)) as usize,
            },
        }
    }
}

impl Search<'_> {
    /// Turns `cube`, which the last query found blocked at `level`, into a lemma at the highest
    /// level that it can have. Gives that level.
    pub(super) fn learn(
        &mut self,
        cube: &[Lit],
        mut level: usize,
        effort: Effort,
    ) -> Result<usize, Stopped> {
        let mut cube = self.generalize(self.core(cube, level), level, effort)?;
        while level < self.frames.top()
            && self.is_blocked(&cube, level + 1, Ask { inductive: true, same_domain: false })?
        {
            level += 1;
            cube = self.core(&cube, level);
        }
        cube.sort_unstable();
        self.frames.add(cube.into(), level);
        Ok(level)
    }

    fn generalize(
        &mut self,
        mut cube: Vec<Lit>,
        level: usize,
        effort: Effort,
    ) -> Result<Vec<Lit>, Stopped> {
        self.sort_by_activity(&mut cube);
        cube.reverse();
        // A lemma of the level below is a good guess at the result, so its literals go last.
        if let Some((_, parent)) = self.frames.subsuming(&cube, level - 1..=level - 1) {
            cube.sort_by_key(|literal| parent.contains(literal));
        }
        // The literals before `kept` could not be dropped.
        let (mut kept, mut same_domain) = (0, false);
        while kept < cube.len() {
            let mut smaller = cube.clone();
            smaller.remove(kept);
            match self.shrink_until_blocked(smaller, kept, level, effort, &mut same_domain)? {
                Some(smaller) => {
                    kept =
                        smaller.iter().take_while(|literal| cube[..kept].contains(literal)).count();
                    (cube, same_domain) = (smaller, false);
                }
                None => kept += 1,
            }
        }
        cube.iter().for_each(|literal| self.activity[literal.variable()] += self.increment);
        self.increment *= ACTIVITY_GROWTH;
        if self.increment > 1e100 {
            self.activity.iter_mut().for_each(|activity| *activity /= self.increment);
            self.increment = 1.0;
        }
        Ok(cube)
    }

    /// A blocked part of `cube` that has its first `kept` literals or a core of them, if one is found.
    fn shrink_until_blocked(
        &mut self,
        mut cube: Vec<Lit>,
        kept: usize,
        level: usize,
        effort: Effort,
        same_domain: &mut bool,
    ) -> Result<Option<Vec<Lit>>, Stopped> {
        let mut blocked_in_a_row = 0;
        while !self.transition.meets_initial(&cube) {
            if self.is_blocked(
                &cube,
                level,
                Ask { inductive: true, same_domain: std::mem::replace(same_domain, true) },
            )? {
                return Ok(Some(self.core(&cube, level)));
            }
            // An inductive part of the cube must have the state that was found in it.
            let solver = self.frames.last_answer(level - 1);
            let lifts = effort.counterexamples > 0;
            let stays = |&literal: &Lit| {
                solver.value(literal) == Some(true) && (lifts || !solver.seems_irrelevant(literal))
            };
            let mut joined: Vec<Lit> = cube.iter().copied().filter(stays).collect();
            if lifts && joined.starts_with(&cube[..kept]) {
                let (state, _) = self.predecessor(&cube, level)?;
                let mut states = effort.states;
                if blocked_in_a_row < effort.counterexamples
                    && self.block_quickly(&state, level - 1, &mut states)?
                {
                    (blocked_in_a_row, *same_domain) = (blocked_in_a_row + 1, false);
                    continue;
                }
                joined.retain(|literal| state.binary_search(literal).is_ok());
            }
            if !joined.starts_with(&cube[..kept]) {
                break;
            }
            (cube, blocked_in_a_row) = (joined, 0);
        }
        Ok(None)
    }

    /// Tries to block `cube` at `level`, looking at no more than `states` cubes.
    fn block_quickly(
        &mut self,
        cube: &[Lit],
        level: usize,
        states: &mut usize,
    ) -> Result<bool, Stopped> {
        if level == 0 || self.transition.meets_initial(cube) {
            return Ok(false);
        }
        *states -= 1;
        while !self.is_blocked(cube, level, Ask { inductive: true, same_domain: false })? {
            if *states == 0 {
                return Ok(false);
            }
            let (predecessor, _) = self.predecessor(cube, level)?;
            if !self.block_quickly(&predecessor, level - 1, states)? {
                return Ok(false);
            }
        }
        self.learn(cube, level, Effort::default()).and(Ok(true))
    }
}
