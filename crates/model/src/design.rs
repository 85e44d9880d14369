//! What a front end makes of a file: a system, and the claims about it.

use crate::{Ctl, Formula, System};
use quod_base::Map;
use quod_term::{IBig, Sort, Term, Value};
use std::sync::Arc;

/// What a property says.
#[derive(Clone, Debug)]
pub enum Claim {
    /// No run reaches a moment at which this formula holds.
    Never(Term),
    /// No fair infinite run makes each of these formulas true infinitely often.
    Justice(Vec<Term>),
    /// Every fair infinite run satisfies this formula.
    Temporal(Formula),
    /// Every initial state satisfies this formula, whose atoms read no input.
    Branching(Ctl),
    /// It cannot be checked, for this reason.
    Unsupported(String),
    /// These clauses, which stand apart from the system, have a model.
    Satisfiable(Arc<crate::Horn>),
}

/// A named claim.
#[derive(Clone, Debug)]
pub struct Property {
    /// The name that results show and `--property` takes.
    pub name: String,
    /// The name that the source gives it, if that is another; `--property` takes it too.
    pub label: Option<String>,
    /// What it says.
    pub claim: Claim,
}

/// A system with its properties, in source order.
#[derive(Clone, Debug, Default)]
pub struct Design {
    /// The system.
    pub system: Arc<System>,
    /// The properties.
    pub properties: Vec<Property>,
    /// What a trace shows, by the user's names: inputs, variables and named expressions.
    pub signals: Vec<(String, Term)>,
    /// How the source writes the values of those variables that are not plain.
    pub notations: Map<Term, Notation>,
    /// For each action of a lowered program, the statements that it may run, in order.
    pub passages: Vec<Vec<Passage>>,
}

/// A statement inside a large step.
#[derive(Clone, Debug)]
pub struct Passage {
    /// Whether the step that leaves a moment runs the statement.
    pub taken: Term,
    /// Its line.
    pub line: usize,
    /// The name of the location before it, if that has one.
    pub place: Option<String>,
}

/// A type whose values are names. Each is held as a bit-vector: its position in the list.
#[derive(Debug, PartialEq, Eq)]
pub struct Enumeration {
    /// The type's name.
    pub name: String,
    /// Its values.
    pub literals: Vec<String>,
}

impl Enumeration {
    fn width(&self) -> u32 {
        self.literals.len().next_power_of_two().ilog2().max(1)
    }

    /// The sort that holds the values.
    pub fn sort(&self) -> Sort {
        Sort::Bits(self.width())
    }

    /// The value of the literal at `position`.
    pub fn value(&self, position: usize) -> Value {
        Value::bits(self.width(), position)
    }

    /// Whether every value of the sort is a literal.
    pub fn fills_its_sort(&self) -> bool {
        self.literals.len() == 1 << self.width()
    }
}

/// What a type has beyond its sort.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Notation {
    /// Nothing.
    #[default]
    Plain,
    /// Names for its values.
    Literals(Arc<Enumeration>),
    /// A bit-vector holds an integer as its distance from this one.
    Offset(i128),
    /// A bit-vector holds an integer in two's complement.
    Signed,
    /// The notations of an array's indices and elements, of which one is not plain.
    Array(Arc<(Notation, Notation)>),
}

impl Notation {
    /// The notation of an array.
    pub fn array(index: Self, element: Self) -> Self {
        match (index, element) {
            (Self::Plain, Self::Plain) => Self::Plain,
            parts => Self::Array(Arc::new(parts)),
        }
    }

    /// The notations of an array's indices and elements.
    pub fn parts(&self) -> (&Self, &Self) {
        match self {
            Self::Array(parts) => (&parts.0, &parts.1),
            _ => (&Self::Plain, &Self::Plain),
        }
    }

    /// `value` as the source would write it.
    pub fn show(&self, value: &Value) -> String {
        match (self, value) {
            (Self::Literals(enumeration), Value::Bits(vector)) => {
                usize::try_from(vector.unsigned())
                    .ok()
                    .and_then(|position| enumeration.literals.get(position).cloned())
                    .unwrap_or_else(|| value.to_string())
            }
            (Self::Offset(first), Value::Bits(vector)) => {
                (IBig::from(*first) + vector.unsigned()).to_string()
            }
            (Self::Signed, Value::Bits(vector)) => vector.signed().to_string(),
            (Self::Array(parts), Value::Array(array)) => {
                let entry = |(index, element)| {
                    format!("{}: {}, ", parts.0.show(index), parts.1.show(element))
                };
                let entries: String = array.entries().map(entry).collect();
                format!("[{entries}else {}]", parts.1.show(array.default()))
            }
            _ => value.to_string(),
        }
    }
}

impl Design {
    /// How the source writes the values of `term`.
    pub fn notation(&self, term: Term) -> &Notation {
        self.notations.get(&term).unwrap_or(&Notation::Plain)
    }
}
