//! All that a running chart holds, as terms, and the variables that keep it between steps.
//!
//! The language is not typed, so the values that each cell can take are found by lowering again
//! until no step stores a new kind.

use super::value::{Algebra, Value};
use super::{Capacity, Limit};
use crate::chart::{Chart, Constant, Field};
use quod_base::{OrderedMap, OrderedSet};
use quod_term::{Sort, Term};

/// The fields of an event that the chart reads, in the order of [`Shapes::fields`].
pub type Event = Vec<Value>;

#[derive(Clone)]
pub struct Entry {
    pub is_used: Term,
    pub event: Event,
    /// In the external queue: the id to cancel it by, its delay, and the ticks until it is due.
    pub id: Value,
    pub delay: Value,
    pub remaining: Term,
}

/// The used entries come first.
pub type Queue = Vec<Entry>;

#[derive(Clone)]
pub struct Store {
    pub active: Vec<Term>,
    /// For each history state, whether it has recorded each of [`Chart::recorded`].
    pub histories: Vec<Vec<Term>>,
    /// For a state with data of its own, whether that has been given its values.
    pub is_bound: Vec<Term>,
    pub data: Vec<Value>,
    pub event: Event,
    pub internal: Queue,
    pub external: Queue,
    /// For each [`Limit`], whether it has been passed.
    pub exceeded: [Term; Limit::ALL.len()],
}

/// The values of a cell.
#[derive(Clone, Default, PartialEq)]
pub struct Shape {
    pub constants: OrderedSet<Constant>,
    pub has_numbers: bool,
}

#[derive(Clone, PartialEq)]
pub struct Shapes {
    /// The name comes first.
    pub fields: OrderedSet<Field>,
    pub keeps_event: bool,
    /// By the names of the cells. The entries of a queue share theirs.
    pub cells: OrderedMap<String, Shape>,
    /// The delays that are used, in milliseconds.
    pub delays: OrderedSet<i64>,
}

impl Shapes {
    /// The milliseconds of one tick, which divides all delays.
    pub fn tick(&self) -> i64 {
        let divisor = |mut one: i64, &(mut other): &i64| {
            while other != 0 {
                (one, other) = (other, one % other);
            }
            one
        };
        self.delays.iter().fold(0, divisor).max(1)
    }

    /// The bits of a number of ticks.
    pub fn clock_width(&self) -> u32 {
        (self.delays.iter().max().unwrap_or(&1) / self.tick()).max(1).ilog2() + 1
    }
}

/// Walks the cells of a store in one order: to make variables for them, or to give the terms that
/// those variables get.
pub struct Cells<'a, 'b> {
    pub algebra: &'a mut Algebra<'b>,
    pub shapes: &'a Shapes,
    /// What the values that are written need.
    pub needed: &'a mut Shapes,
    pub is_reading: bool,
    pub terms: Vec<Term>,
}

impl Store {
    /// A chart that has not started.
    pub fn new(
        chart: &Chart,
        shapes: &Shapes,
        capacity: Capacity,
        algebra: &mut Algebra<'_>,
    ) -> Self {
        let (states, empty) = (0..chart.states.len(), Entry::unused(shapes, algebra));
        let history = |state| {
            if chart.is_history(state) {
                vec![Term::FALSE; chart.recorded(state).len()]
            } else {
                Vec::new()
            }
        };
        Self {
            active: states.clone().map(|state| (state == 0).into()).collect(),
            histories: states.map(history).collect(),
            is_bound: vec![Term::FALSE; chart.states.len()],
            data: vec![Constant::Undefined.into(); chart.variables.len()],
            event: vec![Constant::Undefined.into(); shapes.fields.len()],
            internal: vec![empty.clone(); capacity.internal],
            external: vec![empty; capacity.external],
            exceeded: [Term::FALSE; Limit::ALL.len()],
        }
    }
}

impl Entry {
    pub fn unused(shapes: &Shapes, algebra: &mut Algebra<'_>) -> Self {
        let (event, remaining) = (
            vec![Value::default(); shapes.fields.len()],
            algebra.terms.bits(shapes.clock_width(), 0),
        );
        Self {
            is_used: Term::FALSE,
            event,
            id: Value::default(),
            delay: Value::default(),
            remaining,
        }
    }

    pub fn choose(
        condition: Term,
        then: &Self,
        otherwise: &Self,
        algebra: &mut Algebra<'_>,
    ) -> Self {
        Self {
            is_used: algebra.pick(condition, then.is_used, otherwise.is_used),
            event: then
                .event
                .iter()
                .zip(&otherwise.event)
                .map(|(one, other)| algebra.choose(condition, one, other))
                .collect(),
            id: algebra.choose(condition, &then.id, &otherwise.id),
            delay: algebra.choose(condition, &then.delay, &otherwise.delay),
            remaining: algebra.terms.ite(condition, then.remaining, otherwise.remaining),
        }
    }
}

/// Adds `entry` at the end if `when` holds. Gives the condition that there is no room for it.
pub fn push(queue: &mut Queue, entry: &Entry, when: Term, algebra: &mut Algebra<'_>) -> Term {
    let mut is_waiting = when;
    for slot in queue {
        let is_here = algebra.without(is_waiting, slot.is_used);
        is_waiting = algebra.and(when, slot.is_used);
        let is_used = algebra.or(slot.is_used, is_here);
        *slot = Entry { is_used, ..Entry::choose(is_here, entry, slot, algebra) };
    }
    is_waiting
}

/// Removes the entry at `position` if `when` holds.
pub fn remove(
    queue: &mut Queue,
    position: usize,
    when: Term,
    unused: &Entry,
    algebra: &mut Algebra<'_>,
) {
    for slot in position..queue.len() {
        queue[slot] =
            Entry::choose(when, queue.get(slot + 1).unwrap_or(unused), &queue[slot], algebra);
    }
}

impl Cells<'_, '_> {
    pub fn walk(&mut self, chart: &Chart, store: &mut Store) {
        for (number, state) in chart.states.iter().enumerate() {
            let mut children: Vec<Term> =
                state.children.iter().map(|&child| store.active[child]).collect();
            if chart.is_compound(number) {
                self.choice(&format!("state({})", state.name), &mut children);
            } else {
                children.fill(Term::TRUE);
            }
            for (&child, is_chosen) in
                state.children.iter().zip(children).filter(|_| self.is_reading)
            {
                store.active[child] = self.algebra.and(store.active[number], is_chosen);
            }
            for (position, bit) in store.histories[number].iter_mut().enumerate() {
                self.plain(&format!("history({}).{position}", state.name), bit);
            }
            if number != 0 && chart.variables.iter().any(|variable| variable.owner == number) {
                self.plain(&format!("bound({})", state.name), &mut store.is_bound[number]);
            }
        }
        for (variable, value) in chart.variables.iter().zip(&mut store.data) {
            self.value(&variable.name, &variable.name, value);
        }
        if self.shapes.keeps_event {
            self.event("_event", "_event", &mut store.event);
        }
        for (name, queue) in
            [("_internal", &mut store.internal), ("_external", &mut store.external)]
        {
            for (position, entry) in queue.iter_mut().enumerate() {
                let own = format!("{name}{position}");
                self.plain(&own, &mut entry.is_used);
                self.event(&own, name, &mut entry.event);
                if name == "_external" {
                    self.value(&format!("{own}.id"), "_external.id", &mut entry.id);
                    self.value(&format!("{own}.delay"), "_external.delay", &mut entry.delay);
                    self.plain(&format!("{own}.remaining"), &mut entry.remaining);
                }
            }
        }
        for (limit, flag) in Limit::ALL.iter().zip(&mut store.exceeded) {
            self.plain(&format!("_exceeded.{limit:?}"), flag);
        }
    }

    fn plain(&mut self, name: &str, term: &mut Term) {
        if self.is_reading {
            *term = self.algebra.terms.variable(name, self.algebra.terms.sort(*term));
        }
        self.terms.push(*term);
    }

    /// One of `cases` holds. If none does, the first is stored.
    fn choice(&mut self, name: &str, cases: &mut [Term]) {
        if cases.len() < 2 {
            return cases.fill(Term::TRUE);
        }
        let (terms, width) = (&mut *self.algebra.terms, (cases.len() - 1).ilog2() + 1);
        let codes: Vec<Term> =
            (0..cases.len()).map(|position| terms.bits(width, position)).collect();
        if self.is_reading {
            let code = terms.variable(name, Sort::Bits(width));
            cases.iter_mut().zip(codes).for_each(|(case, own)| *case = terms.equal(code, own));
            self.terms.push(code);
        } else {
            self.terms.push(
                (1..cases.len())
                    .fold(codes[0], |others, one| terms.ite(cases[one], codes[one], others)),
            );
        }
    }

    fn event(&mut self, name: &str, shape: &str, event: &mut Event) {
        for (field, value) in self.shapes.fields.iter().zip(event) {
            let field = if let Field::Member(member) = field {
                format!("data.{member}")
            } else {
                format!("{field:?}")
            };
            self.value(&format!("{name}.{field}"), &format!("{shape}.{field}"), value);
        }
    }

    fn value(&mut self, name: &str, shape_name: &str, value: &mut Value) {
        let shape = self.shapes.cells.get(shape_name).cloned().unwrap_or_default();
        let written = if shape.has_numbers { self.algebra.gathered(value) } else { value.clone() };
        if !self.is_reading {
            let needed = self.needed.cells.entry(shape_name.into()).or_default();
            needed.constants.extend(written.constants.iter().map(|case| case.0.clone()));
            needed.has_numbers |= written.number.is_some();
            if needed.has_numbers {
                needed.constants.retain(|constant| !matches!(constant, Constant::Number(_)));
            }
        }
        let mut cases: Vec<Term> = shape
            .constants
            .iter()
            .map(|own| self.algebra.is(&written, |constant| constant == own))
            .collect();
        let zero = self.algebra.integer(0);
        let (is_number, number) = written.number.unwrap_or((Term::FALSE, zero));
        cases.extend(shape.has_numbers.then_some(is_number));
        self.choice(
            &if shape.has_numbers { format!("{name}.kind") } else { name.into() },
            &mut cases,
        );
        let mut number = self.algebra.terms.ite(is_number, number, zero);
        if shape.has_numbers {
            self.plain(name, &mut number);
        }
        if self.is_reading {
            let number = shape.has_numbers.then(|| (cases[cases.len() - 1], number));
            *value = Value { constants: shape.constants.into_iter().zip(cases).collect(), number };
        }
    }
}
