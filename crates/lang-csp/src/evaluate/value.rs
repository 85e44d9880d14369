//! Values. Each is stored once, so equal values have equal handles.

use super::lazy::Suspension;
use super::{Builtin, Evaluator};
use crate::process::Process;
use crate::syntax::Id;
use quod_base::deeper;
use quod_model::Event;
use std::cmp::Ordering;
use std::rc::Rc;

/// How many members of a collection, and how many levels of them, a text shows.
const SHOWN: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Value(pub u32);

impl Value {
    pub const TAU: Self = Self(0);
    pub const TICK: Self = Self(1);
    pub const FALSE: Self = Self(2);
    pub const TRUE: Self = Self(3);
    pub const NOTHING: Self = Self(4);
}

pub(crate) type Values = Rc<[Value]>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Data {
    Tau,
    Tick,
    Truth(bool),
    Integer(i64),
    Character(char),
    Tag(usize),
    /// Two parts or more, none of which is dotted.
    Dotted(Values),
    Tuple(Values),
    Sequence(Values),
    /// A tuple with a part that is not known yet.
    LazyTuple(Values),
    /// A sequence with such a part: its first members, and the sequence of the others.
    Stream(Values, Option<Value>),
    Suspended(Rc<Suspension>),
    Map(Rc<[(Value, Value)]>),
    /// In the order of the handles.
    Set(Values),
    /// A set that is too large to list.
    Huge(Huge),
    /// A definition with what it captures, then the arguments so far, and how many groups those are.
    Function(usize, Values, usize),
    Builtin(Builtin),
    /// A process operator in the text, with the values of its free variables.
    Closure(Id, Values),
    /// A built-in function on processes, with its arguments.
    Applied(Builtin, Values),
    Process(Process),
    /// The result of a call that was under way when it was mentioned.
    Later(Value),
    /// An argument that has no value, which is no fault until it is needed.
    Failure(Id, Rc<str>),
    /// The hidden event of a link between two events.
    Link(Value, Value),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Huge {
    /// The integers from the first to the last.
    Integers(i64, i64),
    /// All processes, or all characters.
    Anything,
    Events,
    Datatype(usize),
    Dotted(Values),
    Tuples(Values),
    Sequences(Value),
    Subsets(Value),
    /// With their keys and their values.
    Maps(Value, Value),
}

impl Data {
    /// What the constants of [`Value`] stand for, in their order.
    pub fn first() -> [Self; 5] {
        [Self::Tau, Self::Tick, Self::Truth(false), Self::Truth(true), Self::Set([].into())]
    }
}

impl Evaluator {
    #[inline]
    pub fn data(&self, value: Value) -> &Data {
        &self.values[value.0 as usize]
    }

    pub fn make(&mut self, data: Data) -> Value {
        Value(self.values.insert_full(data).0 as u32)
    }

    pub fn set(&mut self, mut members: Vec<Value>) -> Value {
        members.sort_unstable();
        members.dedup();
        self.make(Data::Set(members.into()))
    }

    /// The parts between the dots.
    pub fn atoms(&self, value: Value) -> Values {
        if let Data::Dotted(atoms) = self.data(value) { atoms.clone() } else { [value].into() }
    }

    /// `atoms`, which are not dotted and not none, with dots between them.
    pub fn dotted(&mut self, atoms: &[Value]) -> Value {
        if let [only] = atoms { *only } else { self.make(Data::Dotted(atoms.into())) }
    }

    pub fn dot(&mut self, left: Value, right: Value) -> Value {
        if let Some(&known) = self.dots.get(&(left, right)) {
            return known;
        }
        let joined = self.dotted(&[self.atoms(left), self.atoms(right)].concat());
        self.dots.insert((left, right), joined);
        joined
    }

    /// The order in which people expect values: by size and by declaration, from the left.
    pub fn compare(&self, left: Value, right: Value) -> Ordering {
        let lexically = |left: &[Value], right: &[Value]| {
            let differs = left.iter().zip(right).find(|(left, right)| left != right);
            differs.map_or(left.len().cmp(&right.len()), |(&left, &right)| {
                deeper(|| self.compare(left, right))
            })
        };
        let rank = |data: &Data| match *data {
            Data::Integer(number) => (0, number),
            Data::Character(letter) => (1, letter as i64),
            Data::Tag(tag) => (2, tag as i64),
            Data::Tuple(_) => (3, 0),
            Data::Sequence(_) => (4, 0),
            Data::Set(_) => (5, 0),
            Data::Map(_) => (6, 0),
            _ => (7, 0),
        };
        match (self.data(left), self.data(right)) {
            (Data::Dotted(_), _) | (_, Data::Dotted(_)) => {
                lexically(&self.atoms(left), &self.atoms(right))
            }
            (Data::Tuple(left), Data::Tuple(right))
            | (Data::Sequence(left), Data::Sequence(right)) => lexically(left, right),
            (Data::Set(left), Data::Set(right)) => {
                lexically(&self.sorted(left), &self.sorted(right))
            }
            (Data::Map(left), Data::Map(right)) => {
                let flat =
                    |own| Vec::from_iter(self.by_key(own).into_iter().flat_map(<[Value; 2]>::from));
                lexically(&flat(left), &flat(right))
            }
            (one, other) => rank(one).cmp(&rank(other)).then(left.cmp(&right)),
        }
    }

    pub fn sorted(&self, values: &[Value]) -> Vec<Value> {
        let mut values = values.to_vec();
        values.sort_by(|&left, &right| self.compare(left, right));
        values
    }

    /// `value` in full, so that different data have different texts.
    pub fn show(&self, value: Value) -> String {
        self.text(value, usize::MAX)
    }

    pub fn spelled(&self, event: Value) -> Event {
        let atoms = self.atoms(event);
        Event {
            name: self.show(atoms[0]),
            values: atoms[1..].iter().map(|&atom| self.show(atom)).collect(),
        }
    }

    /// `value` for a message.
    pub fn sketch(&self, value: Value) -> String {
        self.text(value, SHOWN)
    }

    fn text(&self, value: Value, room: usize) -> String {
        let list = |values: &[Value], separator: &str| {
            let shown = values.iter().take(room).map(|&value| {
                deeper(|| self.text(value, if room > SHOWN { room } else { room / 2 }))
            });
            shown
                .chain((values.len() > room).then(|| "...".into()))
                .collect::<Vec<_>>()
                .join(separator)
        };
        match self.data(value) {
            Data::Tau => "tau".into(),
            Data::Tick => "tick".into(),
            Data::Truth(truth) => truth.to_string(),
            Data::Integer(number) => number.to_string(),
            Data::Character(letter) => format!("{letter:?}"),
            Data::Tag(tag) => self.script.tags[*tag].name.to_string(),
            Data::Dotted(atoms) => {
                atoms.iter().map(|&atom| self.text(atom, room)).collect::<Vec<_>>().join(".")
            }
            Data::Tuple(parts) | Data::LazyTuple(parts) => format!("({})", list(parts, ", ")),
            Data::Sequence(members) | Data::Stream(members, None) => {
                format!("<{}>", list(members, ", "))
            }
            Data::Stream(members, _) => format!("<{}, ...>", list(members, ", ")),
            Data::Map(entries) => {
                let shown = self.by_key(entries).into_iter().take(room);
                let shown = shown.map(|(key, value)| list(&[key, value], " => "));
                let more = (entries.len() > room).then(|| "...".into());
                format!("(| {} |)", Vec::from_iter(shown.chain(more)).join(", "))
            }
            Data::Set(members) => format!("{{{}}}", list(&self.sorted(members), ", ")),
            Data::Link(left, right) => list(&[*left, *right], " <-> "),
            Data::Function(definition, values, groups) => {
                let definition = &self.script.definitions[*definition];
                match groups {
                    0 => definition.name.to_string(),
                    _ => format!(
                        "{}({})",
                        definition.name,
                        list(&values[definition.captured.len()..], ", ")
                    ),
                }
            }
            Data::Later(call) => self.text(*call, room),
            // Two of these could look alike, and events are told apart by their texts.
            Data::Closure(..) | Data::Applied(..) | Data::Process(_) | Data::Huge(_)
                if room > SHOWN =>
            {
                format!("#{}", value.0)
            }
            _ if let Some(&call) = self.names.get(&value) => self.text(call, room.min(SHOWN) / 2),
            Data::Closure(..) | Data::Applied(..) | Data::Process(_) => "a process".into(),
            Data::Huge(_) => "a set that is too large to list".into(),
            Data::Builtin(_) => "a built-in function".into(),
            Data::Failure(..) | Data::Suspended(_) => "?".into(),
        }
    }
}
