//! The store that owns every term.

use crate::{Op, Sort, Value};
use hashbrown::HashTable;
use quod_base::{Hasher, OrderedSet};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::fmt;
use std::hash::BuildHasher;

/// A term in a [`Terms`] store. Equal structure means an equal handle, and a term is always
/// greater than its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Term(pub(crate) u32);

impl Term {
    /// The constant false.
    pub const FALSE: Self = Self(0);
    /// The constant true.
    pub const TRUE: Self = Self(1);

    /// A dense number, for side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl From<bool> for Term {
    fn from(truth: bool) -> Self {
        Self(truth.into())
    }
}

/// An operator was applied to arguments of the wrong sorts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SortError(pub Vec<Sort>);

impl fmt::Display for SortError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sorts: Vec<String> = self.0.iter().map(Sort::to_string).collect();
        write!(out, "does not apply to ({})", sorts.join(", "))
    }
}

impl std::error::Error for SortError {}

#[derive(Clone, Copy)]
struct Node {
    op: Op,
    sort: u32,
    start: u32,
    end: u32,
}

/// Interned, sort-checked terms. The store only grows.
#[derive(Clone)]
pub struct Terms {
    nodes: Vec<Node>,
    arguments: Vec<Term>,
    table: HashTable<Term>,
    sorts: OrderedSet<Sort>,
    values: OrderedSet<Value>,
    names: Vec<Box<str>>,
}

impl Default for Terms {
    fn default() -> Self {
        Self::new()
    }
}

impl Terms {
    /// A store that holds only false and true.
    pub fn new() -> Self {
        let mut terms = Self {
            nodes: Vec::new(),
            arguments: Vec::new(),
            table: HashTable::new(),
            sorts: OrderedSet::from_iter([Sort::Bool]),
            values: OrderedSet::default(),
            names: Vec::new(),
        };
        terms.constant(Value::Bool(false));
        terms.constant(Value::Bool(true));
        terms
    }

    /// How many terms exist; every [`Term::index`] is below it.
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// A new variable, different from all others whatever its name.
    pub fn variable(&mut self, name: impl Into<Box<str>>, sort: Sort) -> Term {
        self.names.push(name.into());
        self.push(Op::Variable(self.names.len() as u32 - 1), sort, &[])
    }

    /// A new variable with the sort of `variable`, and its name followed by `suffix`.
    pub fn copy(&mut self, variable: Term, suffix: impl fmt::Display) -> Term {
        self.variable(format!("{}{suffix}", self.name(variable)), self.sort(variable))
    }

    /// Gives a variable the name that users see.
    pub fn rename(&mut self, variable: Term, name: impl Into<Box<str>>) {
        let Op::Variable(number) = self.op(variable) else { panic!("only variables have names") };
        self.names[number as usize] = name.into();
    }

    /// The term that stands for `value`.
    pub fn constant(&mut self, value: Value) -> Term {
        let sort = value.sort();
        let (number, _) = self.values.insert_full(value);
        self.intern(Op::Constant(number as u32), sort, &[])
    }

    /// `op` applied to `arguments`, or the reason why their sorts do not fit. Constants are
    /// folded and the plainest Boolean identities applied; nothing else is rewritten.
    pub fn try_apply(&mut self, op: impl Into<Op>, arguments: &[Term]) -> Result<Term, SortError> {
        let op = op.into();
        let sorts: SmallVec<[Sort; 4]> = arguments.iter().map(|&term| self.sort(term)).collect();
        let sort = op.result(&sorts).ok_or_else(|| SortError(sorts.to_vec()))?;
        if arguments.iter().all(|&term| self.value(term).is_some()) {
            let value = op.evaluate(arguments.len(), |position| {
                self.value(arguments[position]).expect("a constant")
            });
            return Ok(self.constant(value));
        }
        Ok(match (op, arguments) {
            (Op::Not, &[inner]) if self.op(inner) == Op::Not => self.arguments(inner)[0],
            (Op::And | Op::Or, _) => self.junction(op, arguments),
            (Op::Equal, &[left, right]) if left == right => Term::TRUE,
            (Op::Equal, &[left, right]) => match (left.min(right), left.max(right)) {
                (Term::TRUE, other) => other,
                (Term::FALSE, other) => self.not(other),
                (first, second) => self.intern(op, sort, &[first, second]),
            },
            (Op::Ite, &[Term::TRUE, chosen, _] | &[Term::FALSE, _, chosen]) => chosen,
            (Op::Ite, &[_, then, otherwise]) if then == otherwise => then,
            (Op::Ite, &[condition, Term::TRUE, Term::FALSE]) => condition,
            _ => self.intern(op, sort, arguments),
        })
    }

    /// Like [`Self::try_apply`], for callers that know the sorts fit. Panics if they do not.
    pub fn apply(&mut self, op: impl Into<Op>, arguments: &[Term]) -> Term {
        let op = op.into();
        self.try_apply(op, arguments).unwrap_or_else(|error| panic!("{op:?} {error}"))
    }

    /// The term's operator.
    #[inline]
    pub fn op(&self, term: Term) -> Op {
        self.nodes[term.index()].op
    }

    /// The term's arguments.
    #[inline]
    pub fn arguments(&self, term: Term) -> &[Term] {
        let node = &self.nodes[term.index()];
        &self.arguments[node.start as usize..node.end as usize]
    }

    /// The term's sort.
    #[inline]
    pub fn sort(&self, term: Term) -> Sort {
        self.sorts[self.nodes[term.index()].sort as usize]
    }

    /// Whether every sort that any term in the store has passes `test`.
    pub fn all_sorts(&self, test: impl Fn(Sort) -> bool) -> bool {
        self.sorts.iter().copied().all(test)
    }

    /// The value of a constant.
    #[inline]
    pub fn value(&self, term: Term) -> Option<&Value> {
        let Op::Constant(number) = self.op(term) else { return None };
        Some(&self.values[number as usize])
    }

    /// Whether the term is a variable.
    #[inline]
    pub fn is_variable(&self, term: Term) -> bool {
        matches!(self.op(term), Op::Variable(_))
    }

    /// The name of a variable, which need not be unique. Other terms have the empty name.
    pub fn name(&self, term: Term) -> &str {
        let Op::Variable(number) = self.op(term) else { return "" };
        &self.names[number as usize]
    }

    fn junction(&mut self, op: Op, arguments: &[Term]) -> Term {
        let neutral = Term::from(op == Op::And);
        let absorbing = Term::from(op == Op::Or);
        let mut kept: SmallVec<[Term; 4]> =
            arguments.iter().copied().filter(|&term| term != neutral).collect();
        kept.sort_unstable();
        kept.dedup();
        match kept[..] {
            [only] => only,
            [first, ..] if first == absorbing => absorbing,
            _ => self.intern(op, Sort::Bool, &kept),
        }
    }

    fn intern(&mut self, op: Op, sort: Sort, arguments: &[Term]) -> Term {
        let hash = Hasher.hash_one((op, arguments));
        let same = |&term: &Term| self.op(term) == op && self.arguments(term) == arguments;
        if let Some(&term) = self.table.find(hash, same) {
            return term;
        }
        let term = self.push(op, sort, arguments);
        self.table.insert_unique(hash, term, |known| {
            let node = &self.nodes[known.index()];
            Hasher.hash_one((node.op, &self.arguments[node.start as usize..node.end as usize]))
        });
        term
    }

    fn push(&mut self, op: Op, sort: Sort, arguments: &[Term]) -> Term {
        let sort = if sort == Sort::Bool { 0 } else { self.sorts.insert_full(sort).0 as u32 };
        let start = self.arguments.len() as u32;
        self.arguments.extend_from_slice(arguments);
        let end = u32::try_from(self.arguments.len()).expect("fewer than 2^32 arguments");
        self.nodes.push(Node { op, sort, start, end });
        Term(self.nodes.len() as u32 - 1)
    }
}
