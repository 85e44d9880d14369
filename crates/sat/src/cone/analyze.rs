//! Learning from conflicts, and finding the assumptions to blame for one.

use super::ConeSolver;
use super::clauses::NO_REASON;
use crate::Lit;

const SEEN: u8 = 1;
const IRREMOVABLE: u8 = 2;
/// Bounds the recursion that shortens a learnt clause.
const MAX_DEPTH: usize = 30;

/// The mark of an assumption in the core.
#[inline]
pub fn core_mark(literal: Lit) -> u8 {
    4 << u8::from(literal.is_negated())
}

impl ConeSolver {
    #[inline]
    fn level(&self, literal: Lit) -> usize {
        self.assignments[literal.variable()].level as usize
    }

    #[inline]
    fn mark(&mut self, variable: usize, mark: u8) {
        self.marks[variable] = mark;
        self.marked.push(variable as u32);
    }

    fn clear_marks(&mut self) {
        self.marked.drain(..).for_each(|variable| self.marks[variable as usize] = 0);
    }

    /// Fills `learnt` with the first-UIP clause, asserting literal first, and gives the level at
    /// which it asserts.
    pub(super) fn analyze(&mut self, mut clause: u32, learnt: &mut Vec<Lit>) -> usize {
        learnt.clear();
        learnt.push(Lit::FALSE);
        let (mut open, mut position) = (0, self.trail.len());
        loop {
            self.clauses.touch(clause);
            for &literal in self.clauses.literals(clause) {
                let (variable, level) = (literal.variable(), self.level(literal));
                if self.marks[variable] == 0 && level > 0 {
                    self.marks[variable] = SEEN;
                    self.marked.push(variable as u32);
                    self.queue.bump(variable);
                    if level == self.level_starts.len() { open += 1 } else { learnt.push(literal) }
                }
            }
            let seen = self.trail[..position]
                .iter()
                .rposition(|literal| self.marks[literal.variable()] == SEEN);
            position = seen.expect("the conflict has a literal of this level");
            open -= 1;
            if open == 0 {
                break;
            }
            clause = self.assignments[self.trail[position].variable()].reason;
        }
        let asserted = !self.trail[position];
        learnt.retain(|&literal| literal == Lit::FALSE || !self.is_implied(literal.variable(), 0));
        learnt[0] = asserted;
        self.clear_marks();
        self.queue.decay();
        let Some(highest) = (1..learnt.len()).max_by_key(|&position| self.level(learnt[position]))
        else {
            return 0;
        };
        learnt.swap(1, highest);
        self.level(learnt[1])
    }

    /// Whether the other literals of the learnt clause imply the value of `variable`.
    fn is_implied(&mut self, variable: usize, depth: usize) -> bool {
        let reason = self.assignments[variable].reason;
        if reason == NO_REASON || depth > MAX_DEPTH {
            return false;
        }
        for position in 0..self.clauses.literals(reason).len() {
            let literal = self.clauses.literals(reason)[position];
            let other = literal.variable();
            if other == variable || self.marks[other] == SEEN || self.level(literal) == 0 {
                continue;
            }
            if self.marks[other] == IRREMOVABLE {
                return false;
            }
            let implied = self.is_implied(other, depth + 1);
            self.mark(other, if implied { SEEN } else { IRREMOVABLE });
            if !implied {
                return false;
            }
        }
        true
    }

    /// Records `assumption`, which is false, and the assumptions that made it so.
    pub(super) fn blame(&mut self, assumption: Lit) {
        self.core.push(assumption);
        if self.level(assumption) > 0 {
            self.mark(assumption.variable(), SEEN);
        }
        let mut next = 0;
        while let Some(&variable) = self.marked.get(next) {
            next += 1;
            let (positive, reason) =
                (Lit::of(variable as usize), self.assignments[variable as usize].reason);
            if reason == NO_REASON {
                self.core.push(positive ^ (self.values[positive.code()] < 0));
                continue;
            }
            for &literal in self.clauses.literals(reason) {
                if self.marks[literal.variable()] == 0 && self.level(literal) > 0 {
                    self.marks[literal.variable()] = SEEN;
                    self.marked.push(literal.variable() as u32);
                }
            }
        }
        self.clear_marks();
        self.core.iter().for_each(|&literal| self.marks[literal.variable()] |= core_mark(literal));
    }
}
