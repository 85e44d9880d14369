//! The questions that IC3 puts to its solvers.

use super::Search;
use super::frames::Cube;
use super::transition::Role;
use quod_base::Stopped;
use quod_sat::{Lit, Query};

const LIFTING_ROUNDS: usize = 2;

/// How to ask whether a cube is blocked.
#[derive(Clone, Copy, Default)]
pub struct Ask {
    /// Assumes that the step starts outside the cube: relative induction.
    pub inductive: bool,
    /// The last query to the same solver was about nearly the same cube.
    pub same_domain: bool,
}

impl Search<'_> {
    /// Puts the literals that lemmas have used most first.
    pub(super) fn sort_by_activity(&self, cube: &mut [Lit]) {
        cube.sort_by(|left, right| {
            self.activity[right.variable()].total_cmp(&self.activity[left.variable()])
        });
    }

    /// Whether no state of the frame below `level` has a successor in `cube`.
    pub(super) fn is_blocked(
        &mut self,
        cube: &[Lit],
        level: usize,
        ask: Ask,
    ) -> Result<bool, Stopped> {
        self.context.budget.poll()?;
        let mut assumptions = cube.to_vec();
        self.sort_by_activity(&mut assumptions);
        assumptions.iter_mut().for_each(|literal| *literal = self.transition.next(*literal));
        let clause: Vec<Lit> =
            cube.iter().filter(|_| ask.inductive).map(|&literal| !literal).collect();
        let query = Query { clause: &clause, same_domain: ask.same_domain, conflicts: None };
        Ok(self.frames.solver(level - 1, &self.transition).solve(
            &assumptions,
            query,
            &self.context.budget,
        )? == Some(false))
    }

    /// The part of `cube` that the last [`Self::is_blocked`] needed, kept apart from the initial states.
    pub(super) fn core(&self, cube: &[Lit], level: usize) -> Vec<Lit> {
        let solver = self.frames.last_answer(level - 1);
        let is_needed = |literal: Lit| solver.failed(self.transition.next(literal));
        let core: Vec<Lit> = cube.iter().copied().filter(|&literal| is_needed(literal)).collect();
        if !self.transition.meets_initial(&core) {
            return core;
        }
        let excluding =
            cube.iter().copied().filter(|&literal| self.transition.is_never_initial(literal));
        let extra = excluding.max_by(|left, right| {
            self.activity[left.variable()].total_cmp(&self.activity[right.variable()])
        });
        cube.iter()
            .copied()
            .filter(|&literal| is_needed(literal) || Some(literal) == extra)
            .collect()
    }

    /// The predecessor of `cube` that the last [`Self::is_blocked`] found; see [`Self::lift`].
    pub(super) fn predecessor(
        &mut self,
        cube: &[Lit],
        level: usize,
    ) -> Result<(Cube, Vec<Lit>), Stopped> {
        let targets: Vec<Lit> = cube.iter().map(|&literal| self.transition.next(literal)).collect();
        self.lift(&targets, level - 1)
    }

    /// Widens the state in the last model at `level` to a cube, all of whose states keep the
    /// constraints and make `targets` true under the model's inputs. Gives those inputs too.
    pub(super) fn lift(
        &mut self,
        targets: &[Lit],
        level: usize,
    ) -> Result<(Cube, Vec<Lit>), Stopped> {
        let (mut inputs, mut state) = (Vec::new(), Vec::new());
        for literal in self.frames.last_answer(level).model() {
            match self.transition.roles[literal.variable()] {
                Role::Input(_) | Role::Hidden(_) => inputs.push(literal),
                Role::Latch(_) | Role::Signal => state.push(literal),
                Role::Gate => {}
            }
        }
        if self.options.signals {
            // Gates come after their inputs, so this prefers the signals that say most.
            state.sort_unstable_by(|left, right| right.cmp(left));
        } else {
            state.sort_unstable();
            self.sort_by_activity(&mut state);
        }
        let clause: Vec<Lit> =
            targets.iter().chain(&self.transition.constraints).map(|&literal| !literal).collect();
        for round in 0..LIFTING_ROUNDS {
            let query = Query { clause: &clause, same_domain: round > 0, conflicts: None };
            if self.lifter.solve(&[&inputs[..], &state].concat(), query, &self.context.budget)?
                != Some(false)
            {
                return Err(Stopped::Failed(
                    "a state and its inputs did not fix the next state; this is a bug in quod"
                        .into(),
                ));
            }
            let before = state.len();
            state.retain(|&literal| self.lifter.failed(literal));
            if state.len() == before {
                break;
            }
            // In the opposite order, other literals turn out to be implied.
            state.reverse();
        }
        // An unset flag never helps towards a bad state.
        state.retain(|&literal| !self.transition.flags.contains(&!literal));
        state.sort_unstable();
        Ok((state.into(), inputs))
    }
}
