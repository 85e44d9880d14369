//! Unit propagation, where a cone solver spends most of its time.

use super::clauses::{BINARY, HEADER, Watch, length};
use super::{Assignment, ConeSolver, FALSE, OPEN, TRUE};
use crate::Lit;

impl ConeSolver {
    #[inline(always)]
    pub(super) fn assign(&mut self, literal: Lit, reason: u32) {
        debug_assert!(literal.code() < self.values.len());
        // SAFETY: every literal in the solver is of a variable that `new_variable` made room for.
        unsafe {
            *self.values.get_unchecked_mut(literal.code()) = TRUE;
            *self.values.get_unchecked_mut((!literal).code()) = FALSE;
            *self.assignments.get_unchecked_mut(literal.variable()) =
                Assignment { level: self.level_starts.len() as u32, reason };
        }
        self.trail.push(literal);
    }

    pub(super) fn backtrack(&mut self, level: usize) {
        let Some(&start) = self.level_starts.get(level) else { return };
        for &literal in &self.trail[start as usize..] {
            let variable = literal.variable();
            self.values[2 * variable..2 * variable + 2].fill(OPEN);
            self.phases[variable] = !literal.is_negated();
        }
        if self.queue.is_open() {
            self.trail[start as usize..]
                .iter()
                .for_each(|literal| self.queue.push(literal.variable()));
        }
        self.trail.truncate(start as usize);
        self.level_starts.truncate(level);
        self.propagated = self.trail.len();
    }

    /// What the root implies is kept for all later queries, so it must ignore the domain.
    pub(super) fn propagate_at_root(&mut self) {
        self.contradictory = self.contradictory || self.propagate::<true>().is_some();
    }

    /// Assigns what the clauses imply, and gives a clause that has become false, if one has. Away
    /// from the `ROOT`, a clause with a literal outside the domain counts as true.
    pub(super) fn propagate<const ROOT: bool>(&mut self) -> Option<u32> {
        let is_settled = |value: i8| if ROOT { value == TRUE } else { value > OPEN };
        let mut conflict = None;
        while let (Some(&literal), None) = (self.trail.get(self.propagated), conflict) {
            self.propagated += 1;
            let falsified = !literal;
            // SAFETY: watches hold the starts of whole clauses in the arena, which does not move
            // here, and all literals index `values` and `watches`. A watch only ever moves to the
            // list of another literal, so the list that `cursor` walks does not move either.
            unsafe {
                let list: *mut Vec<Watch> = self.clauses.watches.as_mut_ptr().add(falsified.code());
                let start = (*list).as_mut_ptr();
                let (mut cursor, mut end) = (start, start.add((*list).len()));
                'watches: while cursor < end {
                    let watch = *cursor;
                    let mut value = *self.values.get_unchecked(watch.blocker.code());
                    if is_settled(value) {
                        cursor = cursor.add(1);
                        continue;
                    }
                    let mut other = watch.blocker;
                    if watch.clause & BINARY == 0 {
                        let header = self.clauses.arena.as_mut_ptr().add(watch.clause as usize);
                        let literals = header.add(HEADER);
                        other = Lit::from_code(
                            ((*literals).code() ^ (*literals.add(1)).code() ^ falsified.code())
                                as u32,
                        );
                        value = *self.values.get_unchecked(other.code());
                        (*cursor).blocker = other;
                        if is_settled(value) {
                            cursor = cursor.add(1);
                            continue;
                        }
                        // Going round from the last find keeps a long clause from being read again and again.
                        let last_find = (*header.add(2)).code();
                        for position in (last_find..length(*header)).chain(2..last_find) {
                            let candidate = *literals.add(position);
                            if *self.values.get_unchecked(candidate.code()) != FALSE {
                                *header.add(2) = Lit::from_code(position as u32);
                                (*literals, *literals.add(1), *literals.add(position)) =
                                    (other, candidate, falsified);
                                (*self.clauses.watches.as_mut_ptr().add(candidate.code()))
                                    .push(*cursor);
                                end = end.sub(1);
                                *cursor = *end;
                                continue 'watches;
                            }
                        }
                    }
                    if value == FALSE {
                        conflict = Some(watch.clause & !BINARY);
                        break;
                    }
                    self.assign(other, watch.clause & !BINARY);
                    cursor = cursor.add(1);
                }
                (*list).set_len(end.offset_from_unsigned(start));
            }
        }
        conflict
    }
}
