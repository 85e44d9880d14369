//! The clauses of a cone solver, in one array, and their watch lists.

use super::{FALSE, TRUE};
use crate::Lit;

pub const NO_REASON: u32 = u32::MAX;
/// The words before a clause's literals: its length and kind, when it was last used, and where the
/// last search for a new watch ended.
pub const HEADER: usize = 3;
/// Set in a watch whose clause has no literal but the watched one and the blocker.
pub const BINARY: u32 = 1 << 31;
const FIRST_LEARNT_LIMIT: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Definition,
    Added,
    Learnt,
    /// A query's own clause, or one learnt from it.
    Temporary,
}

const DROPPED: u32 = 4;
const KIND_BITS: u32 = 3;

#[derive(Clone, Copy)]
pub struct Watch {
    /// Another literal of the clause. While it is true, the clause need not be read.
    pub blocker: Lit,
    pub clause: u32,
}

#[derive(Default)]
pub struct Clauses {
    /// Header words are stored as literals too.
    pub arena: Vec<Lit>,
    /// For each literal, the clauses to visit when it becomes false. The first two literals of a
    /// clause watch it.
    pub watches: Vec<Vec<Watch>>,
    temporary: Vec<u32>,
    learnt: usize,
    extra_learnt: usize,
    wasted: usize,
    clock: u32,
}

#[inline]
pub fn length(header: Lit) -> usize {
    header.code() >> KIND_BITS
}

impl Clauses {
    pub fn grow(&mut self) {
        self.watches.extend([Vec::new(), Vec::new()]);
    }

    #[inline]
    pub fn literals(&self, clause: u32) -> &[Lit] {
        let start = clause as usize + HEADER;
        &self.arena[start..start + length(self.arena[clause as usize])]
    }

    /// Notes that a conflict needed the clause.
    #[inline]
    pub fn touch(&mut self, clause: u32) {
        self.arena[clause as usize + 1] = Lit::from_code(self.clock);
    }

    pub fn add(&mut self, literals: &[Lit], kind: Kind) -> u32 {
        let clause = self.arena.len() as u32;
        assert!(self.arena.len() + literals.len() < BINARY as usize, "too many clauses");
        self.clock = self.clock.wrapping_add(1);
        self.arena.extend(
            [(literals.len() as u32) << KIND_BITS | kind as u32, self.clock, 2].map(Lit::from_code),
        );
        self.arena.extend_from_slice(literals);
        self.watch(clause);
        self.learnt += usize::from(kind == Kind::Learnt);
        self.temporary.extend((kind == Kind::Temporary).then_some(clause));
        clause
    }

    fn watch(&mut self, clause: u32) {
        let &[first, second, ref rest @ ..] = self.literals(clause) else {
            unreachable!("units are assigned")
        };
        let clause = if rest.is_empty() { clause | BINARY } else { clause };
        self.watches[first.code()].push(Watch { blocker: second, clause });
        self.watches[second.code()].push(Watch { blocker: first, clause });
    }

    pub fn drop_temporary(&mut self) {
        while let Some(clause) = self.temporary.pop() {
            let start = clause as usize;
            for watched in &self.arena[start + HEADER..start + HEADER + 2] {
                let watches = &mut self.watches[watched.code()];
                let position = watches.iter().rposition(|watch| watch.clause & !BINARY == clause);
                watches.swap_remove(position.expect("a clause is watched by its first literals"));
            }
            let size = HEADER + length(self.arena[start]);
            if start + size == self.arena.len() {
                self.arena.truncate(start);
            } else {
                self.arena[start] = Lit::from_code(self.arena[start].code() as u32 | DROPPED);
                self.wasted += size;
            }
        }
    }

    /// Whether it is time for [`Self::collect`].
    pub fn is_untidy(&self) -> bool {
        self.has_too_many_learnt() || self.wasted > 4096 + self.arena.len() / 2
    }

    fn has_too_many_learnt(&self) -> bool {
        // Larger circuits have harder queries, whose lessons are worth keeping.
        self.learnt + self.temporary.len()
            > FIRST_LEARNT_LIMIT + self.extra_learnt + self.watches.len() / 2
    }

    fn starts(&self) -> impl Iterator<Item = usize> + '_ {
        let next = |&start: &usize| Some(start + HEADER + length(*self.arena.get(start)?));
        std::iter::successors(Some(0), next).take_while(|&start| start < self.arena.len())
    }

    /// Compacts the clauses under the fully propagated `values` of the root. If there are too many
    /// learnt clauses, the half that has gone unused for longest is dropped.
    pub fn collect(&mut self, values: &[i8], forget_added: bool) {
        let kind = |header: Lit| header.code() as u32 & ((1 << KIND_BITS) - 1);
        let age = |start: usize| self.clock.wrapping_sub(self.arena[start + 1].code() as u32);
        // The first temporary clause is the query itself.
        let query = self.temporary.first().map(|&clause| clause as usize);
        let is_learnt = |start: usize| {
            [Kind::Learnt as u32, Kind::Temporary as u32].contains(&kind(self.arena[start]))
                && Some(start) != query
        };
        let mut oldest = u32::MAX;
        if self.has_too_many_learnt() {
            let mut ages: Vec<u32> =
                self.starts().filter(|&start| is_learnt(start)).map(age).collect();
            let middle = ages.len() / 2;
            oldest = *ages.select_nth_unstable(middle).1;
            self.extra_learnt += FIRST_LEARNT_LIMIT / 8;
        }
        let mut arena = Vec::with_capacity(self.arena.len() - self.wasted);
        for start in self.starts() {
            let (kind, literals) = (kind(self.arena[start]), self.literals(start as u32));
            let unwanted = kind & DROPPED != 0
                || forget_added && kind == Kind::Added as u32
                || is_learnt(start) && literals.len() > 2 && age(start) > oldest;
            if !unwanted && literals.iter().all(|literal| values[literal.code()] != TRUE) {
                let header = arena.len();
                arena.extend_from_slice(&self.arena[start..start + HEADER]);
                arena[header + 2] = Lit::from_code(2);
                arena.extend(literals.iter().filter(|literal| values[literal.code()] != FALSE));
                arena[header] =
                    Lit::from_code(((arena.len() - header - HEADER) as u32) << KIND_BITS | kind);
            }
        }
        (self.arena, self.learnt, self.wasted) = (arena, 0, 0);
        self.temporary.clear();
        self.watches.iter_mut().for_each(Vec::clear);
        for start in self.starts().collect::<Vec<_>>() {
            self.watch(start as u32);
            self.learnt += usize::from(kind(self.arena[start]) == Kind::Learnt as u32);
            self.temporary.extend(
                (kind(self.arena[start]) == Kind::Temporary as u32).then_some(start as u32),
            );
        }
    }
}
