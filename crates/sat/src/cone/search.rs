//! The conflict-driven search of one query.

use super::clauses::{Kind, NO_REASON};
use super::{ACTIVATION, ConeSolver, FALSE, OPEN};
use crate::Lit;
use quod_base::{Budget, Stopped};

const RESTART_UNIT: u64 = 100;

impl ConeSolver {
    pub(super) fn search(&mut self, limit: u64, budget: &Budget) -> Result<Option<bool>, Stopped> {
        // Knuth's reluctant doubling gives the Luby sequence.
        let (mut conflicts, mut next_restart, mut luby) = (0, RESTART_UNIT, (1u64, 1u64));
        while !self.contradictory {
            if let Some(conflict) = self.propagate::<false>() {
                conflicts += 1;
                if !self.learn(conflict) {
                    break;
                }
            } else if conflicts >= limit {
                return Ok(None);
            } else if conflicts >= next_restart {
                budget.poll()?;
                luby = if luby.0 & luby.0.wrapping_neg() == luby.1 {
                    (luby.0 + 1, 1)
                } else {
                    (luby.0, 2 * luby.1)
                };
                next_restart = conflicts + RESTART_UNIT * luby.1;
                self.queue.close();
                self.backtrack(0);
                if self.clauses.is_untidy() {
                    self.collect(false);
                }
            } else if let Some(&assumption) = self.assumptions.get(self.level_starts.len()) {
                match self.values[assumption.code()] {
                    FALSE => {
                        self.blame(assumption);
                        break;
                    }
                    OPEN => self.decide(assumption),
                    _ => self.level_starts.push(self.trail.len() as u32),
                }
            } else {
                let Some(variable) = self.next_decision() else { return Ok(Some(true)) };
                self.decide(Lit::of(variable) ^ !self.phases[variable]);
            }
        }
        Ok(Some(false))
    }

    #[inline]
    fn decide(&mut self, literal: Lit) {
        self.level_starts.push(self.trail.len() as u32);
        self.assign(literal, NO_REASON);
    }

    #[inline]
    fn next_decision(&mut self) -> Option<usize> {
        if !self.queue.is_open() {
            self.queue.open();
            for &variable in self.permanent.iter().chain(&self.domain) {
                if self.values[2 * variable as usize] == OPEN {
                    self.queue.push(variable as usize);
                }
            }
        }
        std::iter::from_fn(|| self.queue.pop()).find(|&variable| self.values[2 * variable] == OPEN)
    }

    /// Learns a clause and backjumps. Returns false if the query's own clause cannot be true.
    fn learn(&mut self, conflict: u32) -> bool {
        let mut learnt = std::mem::take(&mut self.scratch);
        let level = self.analyze(conflict, &mut learnt);
        self.backtrack(level);
        let refuted = learnt == [!ACTIVATION];
        if learnt.len() > 1 {
            let clause = self.clauses.add(
                &learnt,
                if learnt.contains(&!ACTIVATION) { Kind::Temporary } else { Kind::Learnt },
            );
            self.assign(learnt[0], clause);
        } else if !refuted {
            self.assign(learnt[0], NO_REASON);
            self.propagate_at_root();
        }
        self.scratch = learnt;
        !refuted && self.keep_activation_open()
    }

    /// The root may have falsified all the rest of a temporary clause. That refutes this query, and
    /// must not bind the next. Returns false if so.
    fn keep_activation_open(&mut self) -> bool {
        let refuted = self.values[ACTIVATION.code()] == FALSE && self.level_starts.is_empty();
        if refuted {
            // No clause has the activation unnegated, so nothing has followed from it.
            self.trail.retain(|&literal| literal != !ACTIVATION);
            self.propagated = self.trail.len();
            self.values[ACTIVATION.code()..][..2].fill(OPEN);
        }
        !refuted
    }
}
