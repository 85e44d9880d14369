//! States. The globals, the locks, each thread and each object are records of slots. A state lists
//! the numbers of its records, with the objects in the order in which the collector finds them, so
//! that neither garbage nor the order of allocation tells two states apart.

use crate::code::{HEAP, Slot};
use quod_base::OrderedMap;
use std::rc::Rc;

/// In place of the number of a record that has been changed, or of an object that is not yet found.
const OPEN: u32 = u32::MAX;
const GLOBALS: usize = 0;
const LOCKS: usize = 1;
const THREADS: usize = 2;

#[derive(Clone)]
pub(crate) struct Record {
    slots: Rc<Vec<Slot>>,
    number: u32,
    has_references: bool,
}

impl Record {
    pub fn new(slots: Vec<Slot>) -> Self {
        Self { slots: slots.into(), number: OPEN, has_references: true }
    }

    #[inline]
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    #[inline]
    pub fn change(&mut self) -> &mut Vec<Slot> {
        (self.number, self.has_references) = (OPEN, true);
        Rc::make_mut(&mut self.slots)
    }
}

#[derive(Clone)]
pub(crate) struct State {
    pub globals: Record,
    /// For each lock that is held: the object, the thread, and how often. They are in the order of
    /// the threads.
    pub locks: Record,
    /// The record of a thread that has ended is empty.
    pub threads: Vec<Record>,
    pub heap: Vec<Record>,
}

/// All records that have been part of a state, each with whether it refers to objects.
#[derive(Default)]
pub(crate) struct Records(OrderedMap<Rc<Vec<Slot>>, bool>);

impl Records {
    pub fn decode(&self, words: &[u32]) -> State {
        let record = |&number: &u32| {
            let (slots, &has_references) =
                self.0.get_index(number as usize).expect("a known record");
            Record { slots: slots.clone(), number, has_references }
        };
        let (roots, heap) = words[1..].split_at(THREADS + words[0] as usize);
        let (threads, heap) =
            (roots[THREADS..].iter().map(record).collect(), heap.iter().map(record).collect());
        State { globals: record(&roots[GLOBALS]), locks: record(&roots[LOCKS]), threads, heap }
    }

    pub fn encode(&mut self, mut state: State, words: &mut Vec<u32>) {
        while state.threads.pop_if(|last| last.slots.is_empty()).is_some() {}
        words.clear();
        words.resize(1 + THREADS + state.threads.len(), state.threads.len() as u32);
        let (mut positions, mut found) = (vec![OPEN; state.heap.len()], Vec::new());
        // The locks come last and each root's objects stay together, so that a step renumbers few.
        let threads = state.threads.iter_mut().zip(THREADS..);
        for (root, word) in [(&mut state.globals, GLOBALS)]
            .into_iter()
            .chain(threads)
            .chain([(&mut state.locks, LOCKS)])
        {
            let mut next = found.len();
            words[1 + word] = self.number(root, &mut positions, &mut found);
            while let Some(&object) = found.get(next) {
                words.push(self.number(&mut state.heap[object], &mut positions, &mut found));
                next += 1;
            }
        }
    }

    /// Points the references of `record` at the new positions of their objects, and interns it.
    fn number(
        &mut self,
        record: &mut Record,
        positions: &mut [u32],
        found: &mut Vec<usize>,
    ) -> u32 {
        let mut has_references = false;
        for position in 0..if record.has_references { record.slots.len() } else { 0 } {
            let slot = record.slots[position];
            if slot & HEAP != 0 {
                let new = &mut positions[(slot ^ HEAP) as usize];
                if *new == OPEN {
                    *new = found.len() as u32;
                    found.push((slot ^ HEAP) as usize);
                }
                if slot != HEAP | Slot::from(*new) {
                    record.change()[position] = HEAP | Slot::from(*new);
                }
                has_references = true;
            }
        }
        if record.number != OPEN {
            return record.number;
        }
        self.0.insert_full(record.slots.clone(), has_references).0 as u32
    }
}
