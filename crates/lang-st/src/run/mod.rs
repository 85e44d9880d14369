//! Executing one cycle on terms. Both sides of a branch are run and then merged, calls are run in
//! place, and loops are unrolled.

mod call;
mod declare;
mod expression;
mod function;
mod operator;
mod power;
mod spelling;
mod statement;
mod text;
mod time;

use crate::syntax::{Declaration, Id, Place, Section, Unit};
use crate::types::{Integer, Record, Type, Value};
use quod_base::{Diagnostic, Map, deeper};
use quod_term::{Sort, Term, Terms};
use std::rc::Rc;

/// How deep calls may nest, and types or constants depend on one another.
const MAX_NESTING: usize = 256;

/// Why a statement has no result.
pub(crate) enum Halt {
    /// The program is wrong, at this place if that is known yet.
    Error(Option<Place>, String),
    /// quod cannot follow a run that gets here.
    Unsupported(String),
}

pub(crate) type Ran<T> = Result<T, Halt>;

pub(crate) fn error<T>(message: impl Into<String>) -> Ran<T> {
    Err(Halt::Error(None, message.into()))
}

pub(crate) fn unsupported<T>(what: impl Into<String>) -> Ran<T> {
    Err(Halt::Unsupported(what.into()))
}

/// What can happen on the way through a cycle.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Incident {
    Assertion(usize),
    Overflow,
    DivisionByZero,
    OutOfBounds,
    Endless,
    /// A loop goes on beyond its unrolling.
    LongLoop,
    Unsupported(String),
}

/// The runs that get to one point: when they do, and what the cells hold there.
#[derive(Clone)]
pub(crate) struct Flow {
    pub condition: Term,
    pub cells: Vec<Term>,
}

/// A variable or a part of one.
#[derive(Clone)]
pub(crate) struct Location {
    pub of: Type,
    /// Its first cell, under each of these conditions.
    pub starts: Vec<(Term, usize)>,
    /// For some bits of an integer: the lowest, and the type of the whole.
    pub slice: Option<(u32, Integer)>,
}

pub(crate) type Variables = Map<String, Location>;

/// The routine that is running.
#[derive(Default)]
pub(crate) struct Frame {
    pub routine: Option<usize>,
    pub variables: Variables,
    /// In a method or an action, the variables of its block.
    block: Option<Rc<Variables>>,
    returns: Vec<Flow>,
    /// For each open loop, the flows that leave it, and those that go on to its next round.
    loops: Vec<[Vec<Flow>; 2]>,
}

/// A declaration, and its value once that is known.
type Constant<'a> = (&'a Declaration, Option<Value>);

pub(crate) struct Machine<'a> {
    pub unit: &'a Unit,
    pub terms: &'a mut Terms,
    pub flow: Flow,
    pub frame: Frame,
    pub globals: Variables,
    pub inputs: Vec<Term>,
    pub incidents: Vec<(Incident, Place, Term)>,
    /// The statements of the user's files, each with the condition on which it runs.
    pub passed: Vec<(Place, Term)>,
    /// How often a loop is unrolled when its condition is not constant.
    rounds: usize,
    /// Types by name, with their initial cells. `None` marks one that is being made.
    named: Map<String, Option<(Type, Vec<Term>)>>,
    /// The names of all enumerations that have been met.
    members: Map<String, Vec<(Integer, i128)>>,
    /// The routines that are running, and the constants that are being evaluated.
    calls: Vec<usize>,
    open_constants: Vec<Id>,
    /// How many types are being made.
    open_types: usize,
    /// By routine, or none for the globals, and key.
    constants: Map<(Option<usize>, String), Constant<'a>>,
    /// The statement that is running.
    pub place: Place,
    /// Whether faults go unrecorded, as they do in the standard blocks and in requirements.
    pub is_quiet: bool,
    work: usize,
}

impl Location {
    pub fn at(of: Type, start: usize) -> Self {
        Self { of, starts: vec![(Term::TRUE, start)], slice: None }
    }

    /// The part of this type that starts `offset` cells in.
    fn part(&self, of: &Type, offset: usize) -> Self {
        Self {
            of: of.clone(),
            starts: self.starts.iter().map(|&(when, start)| (when, start + offset)).collect(),
            slice: None,
        }
    }

    pub fn fields(&self, record: &Rc<Record>) -> Variables {
        record
            .fields
            .iter()
            .map(|(key, field)| (key.clone(), self.part(&field.of, field.offset)))
            .collect()
    }
}

impl<'a> Machine<'a> {
    pub fn new(unit: &'a Unit, rounds: usize, terms: &'a mut Terms) -> Self {
        let (frame, globals, inputs, incidents, named, members, calls, open_constants, place) =
            Default::default();
        let own = unit
            .routines
            .values()
            .enumerate()
            .map(|(number, own)| (Some(number), &own.declarations));
        let mut constants = Map::default();
        for (scope, declarations) in own.chain([(None, &unit.globals)]) {
            for declaration in
                declarations.iter().rev().filter(|own| own.section == Section::Constant)
            {
                let names = declaration.names.iter();
                constants.extend(names.map(|&name| ((scope, unit.key(name)), (declaration, None))));
            }
        }
        let flow = Flow { condition: Term::TRUE, cells: Vec::new() };
        Self {
            unit,
            terms,
            flow,
            frame,
            globals,
            inputs,
            incidents,
            rounds,
            named,
            members,
            calls,
            open_constants,
            open_types: 0,
            constants,
            place,
            passed: Vec::new(),
            is_quiet: false,
            work: 0,
        }
    }

    /// `halt` as a refusal of the program.
    pub fn refusal(&self, halt: Halt) -> Diagnostic {
        match halt {
            Halt::Error(place, message) => self.unit.error(place.unwrap_or(self.place), message),
            Halt::Unsupported(what) => {
                self.unit.error(self.place, format!("quod cannot compute with {what}"))
            }
        }
    }

    /// Runs `work` with enough stack, and blames `expression` for an error that has no place yet.
    fn within<T>(&mut self, expression: Id, work: impl FnOnce(&mut Self) -> Ran<T>) -> Ran<T> {
        deeper(|| work(self)).map_err(|halt| match halt {
            Halt::Error(None, message) => {
                Halt::Error(Some(self.unit.expressions[expression].place), message)
            }
            other => other,
        })
    }

    fn record(&mut self, incident: Incident, when: Term) {
        let when = self.terms.and([self.flow.condition, when]);
        if when != Term::FALSE
            && !(self.is_quiet && matches!(incident, Incident::Overflow | Incident::DivisionByZero))
        {
            self.incidents.push((incident, self.place, when));
        }
    }

    /// Records an incident that no run gets past.
    fn stop(&mut self, incident: Incident, when: Term) {
        if self.is_quiet && incident == Incident::OutOfBounds {
            return;
        }
        self.record(incident, when);
        let goes_on = self.terms.not(when);
        self.flow.condition = self.terms.and([self.flow.condition, goes_on]);
    }

    pub fn input(&mut self, name: &str, sort: Sort) -> Term {
        let input = self.terms.variable(name, sort);
        self.inputs.push(input);
        input
    }
}
