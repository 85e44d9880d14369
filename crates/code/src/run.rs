//! A run, held as its choices.

use crate::{End, Kind, Machine, Oracle, Origin, Question, Site};
use quod_base::{Budget, Stopped};
use quod_term::{HasTerms, RBig, Term};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// What an object holds before it is written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Garbage {
    /// Single bytes, by offset.
    pub bytes: BTreeMap<u64, u8>,
    /// Repeated for all other bytes. If it is empty, they are zero.
    pub pattern: Vec<u8>,
}

/// A thread runs until it has executed this many instructions that [`Question::is_tick`] and is in no
/// atomic section, or until it waits, ends, or is about to end the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Turn {
    pub thread: u32,
    pub ticks: u64,
}

/// The choices that make one run. What is not listed is zero.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    /// The value of each needed [`crate::Instruction::Havoc`], in the order of execution.
    pub choices: Vec<u128>,
    /// The reals among them. The choice of a real is a position here.
    pub reals: Vec<RBig>,
    /// The position from which the choices repeat for ever.
    pub cycle: Option<usize>,
    /// By the object's number.
    pub garbage: BTreeMap<u32, Garbage>,
    /// For code with threads.
    #[serde(default)]
    pub schedule: Vec<Turn>,
    /// For a run that neither ends nor returns to a state: the proof that it does not end.
    pub recurrence: Option<crate::Proof>,
}

impl HasTerms for Run {
    fn visit_terms(&mut self, visit: &mut dyn FnMut(&mut Term)) {
        self.recurrence.iter_mut().for_each(|proof| proof.visit_terms(visit));
    }
}

/// The oracle that makes the choices of a run.
pub struct Replay<'a> {
    run: &'a Run,
    next: usize,
    turns: std::slice::Iter<'a, Turn>,
}

impl Run {
    /// The oracle for this run.
    pub fn oracle(&self) -> Replay<'_> {
        Replay { run: self, next: 0, turns: self.schedule.iter() }
    }

    /// How the run ends.
    pub fn replay(&self, question: &Question, budget: &Budget) -> Result<End, Stopped> {
        Machine::new(question).finish(&mut self.oracle(), budget)
    }
}

impl Oracle for Replay<'_> {
    fn choose(&mut self, _: Site, kind: Kind, _: Origin) -> u128 {
        if self.next == self.run.choices.len() {
            self.next = self.run.cycle.unwrap_or(self.next);
        }
        self.next += 1;
        let chosen = self.run.choices.get(self.next - 1).copied();
        match kind {
            Kind::Real(_) => chosen
                .and_then(|position| self.run.reals.get(position as usize))
                .cloned()
                .map_or(0, crate::real_bits),
            _ => chosen.unwrap_or(0),
        }
    }

    fn turn(&mut self, _: &[u32]) -> Option<Turn> {
        self.turns.next().copied()
    }

    fn garbage(&mut self, object: u32, offset: u64) -> u8 {
        let Some(Garbage { bytes, pattern }) = self.run.garbage.get(&object) else { return 0 };
        let repeated = || pattern.get(offset.checked_rem(pattern.len() as u64)? as usize);
        bytes.get(&offset).or_else(repeated).copied().unwrap_or(0)
    }
}
