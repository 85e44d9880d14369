//! The choices behind a state, from which a model of its guard makes a run.

use super::Executor;
use crate::algebra::{Algebra, Value};
use quod_base::Map;
use quod_code::{Code, Kind, Run, Turn};
use quod_smt::Valuation;
use quod_term::{Sort, Term, Terms};

/// The newest event, in the executor's tree of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct History(u32);

impl History {
    pub const EMPTY: Self = Self(0);
}

#[derive(Clone, Copy)]
pub(crate) enum Event {
    Start,
    Choice(Value, Kind),
    Allocation(u32),
    /// A thread has executed this many instructions that count in a turn.
    Ticks(u32, u64),
    /// Memory that has not been written is read: the object, the offset unless the term is an array,
    /// the kind and the term.
    Garbage(u32, Option<u64>, Kind, Term),
    /// Where the condition is false, the run has this other history.
    Join(Term, History),
}

/// Makes a run from histories, each of which goes on from the one before.
pub(crate) struct Recorder {
    pub run: Run,
    /// The interpreter's number for each of the executor's.
    objects: Map<u32, u32>,
    newest: u32,
}

impl Recorder {
    pub fn new(code: &Code) -> Self {
        Self { run: Run::default(), objects: Map::default(), newest: code.statics.len() as u32 }
    }

    pub fn add(
        &mut self,
        events: &[(History, Event)],
        mut history: History,
        terms: &Terms,
        model: &mut Valuation,
    ) {
        let mut past = Vec::new();
        while history != History::EMPTY {
            let (before, event) = events[history.0 as usize];
            history = match event {
                Event::Join(condition, other) if !model.holds(terms, condition) => other,
                _ => before,
            };
            past.push(event);
        }
        for event in past.into_iter().rev() {
            match event {
                Event::Choice(Value::Open(term), Kind::Real(_)) => {
                    self.run.choices.push(self.run.reals.len() as u128);
                    self.run.reals.push(model.value(terms, term).to_rational());
                }
                Event::Choice(Value::Open(term), kind) => {
                    self.run.choices.push(Algebra::bits_of(model.value(terms, term), kind))
                }
                Event::Choice(..) => self.run.choices.push(0),
                Event::Allocation(object) => {
                    self.newest += 1;
                    self.objects.insert(object, self.newest);
                }
                Event::Garbage(object, offset, kind, term) => {
                    let garbage = self
                        .run
                        .garbage
                        .entry(self.objects.get(&object).copied().unwrap_or(object))
                        .or_default();
                    let (value, size) =
                        (model.value(terms, term), kind.bits().div_ceil(8) as usize);
                    let bytes =
                        |value| Algebra::bits_of(value, kind).to_le_bytes().into_iter().take(size);
                    let mut cells = Vec::from_iter(offset.map(|offset| (offset, value)));
                    if let Sort::Array(_) = value.sort() {
                        let start = |index| {
                            (Algebra::bits_of(index, Kind::SIZE) as u64).wrapping_mul(size as u64)
                        };
                        cells.extend(
                            value
                                .as_array()
                                .entries()
                                .map(|(index, element)| (start(index), element)),
                        );
                        garbage.pattern = bytes(value.as_array().default()).collect();
                    }
                    for (start, element) in cells {
                        bytes(element).zip(0..).for_each(|(byte, distance)| {
                            _ = garbage.bytes.entry(start.wrapping_add(distance)).or_insert(byte)
                        });
                    }
                }
                Event::Ticks(thread, ticks) => match self.run.schedule.last_mut() {
                    Some(last) if last.thread == thread => last.ticks += ticks,
                    _ => self.run.schedule.push(Turn { thread, ticks }),
                },
                Event::Start | Event::Join(..) => {}
            }
        }
    }
}

impl Executor<'_> {
    pub fn record(&mut self, history: &mut History, event: Event) {
        self.events.push((*history, event));
        *history = History(self.events.len() as u32 - 1);
    }

    /// The run with this history in `model`.
    pub fn recorded(&self, history: History, model: &mut Valuation) -> Run {
        let mut recorder = Recorder::new(self.code);
        recorder.add(&self.events, history, self.algebra.terms, model);
        recorder.run
    }

    /// All events, for a [`Recorder`].
    pub fn events(&self) -> &[(History, Event)] {
        &self.events
    }

    /// The same, to keep.
    pub fn into_events(self) -> Vec<(History, Event)> {
        self.events
    }
}
