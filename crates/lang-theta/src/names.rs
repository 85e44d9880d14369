//! Types, and what names stand for.

use quod_base::Map;
use quod_model::{Enumeration, Notation};
use quod_term::{BitsOp, Sort, Term, Terms};
use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Type {
    pub sort: Sort,
    pub notation: Notation,
}

#[derive(Clone, Debug)]
pub(crate) struct Typed {
    pub term: Term,
    pub notation: Notation,
}

impl From<Sort> for Type {
    fn from(sort: Sort) -> Self {
        Self { sort, notation: Notation::Plain }
    }
}

impl From<Term> for Typed {
    fn from(term: Term) -> Self {
        Self { term, notation: Notation::Plain }
    }
}

impl Type {
    pub fn array(index: Self, element: Self) -> Self {
        Self {
            sort: Sort::array(index.sort, element.sort),
            notation: Notation::array(index.notation, element.notation),
        }
    }

    /// The index and element types of an array.
    pub fn parts(&self) -> Option<(Self, Self)> {
        let Sort::Array(array) = self.sort else { return None };
        let (index, element) = self.notation.parts();
        Some((
            Self { sort: array.index(), notation: index.clone() },
            Self { sort: array.element(), notation: element.clone() },
        ))
    }

    /// Whether the sort has values that the type lacks.
    pub fn has_gaps(&self) -> bool {
        match &self.notation {
            Notation::Literals(enumeration) => !enumeration.fills_its_sort(),
            _ => {
                self.parts().is_some_and(|(index, element)| index.has_gaps() || element.has_gaps())
            }
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.notation, self.sort, self.parts()) {
            (Notation::Literals(enumeration), ..) => out.write_str(&enumeration.name),
            (.., Some((index, element))) => write!(out, "[{index}] -> {element}"),
            (_, Sort::Bool, _) => out.write_str("boolean"),
            (_, Sort::Int, _) => out.write_str("integer"),
            (_, Sort::Real, _) => out.write_str("rational"),
            (_, Sort::Bits(width), _) => write!(out, "bv[{width}]"),
            (_, Sort::Float(format), _) => {
                write!(out, "fp[{},{}]", format.exponent(), format.significand())
            }
            (_, Sort::Array(_), None) => unreachable!("an array has parts"),
        }
    }
}

impl Typed {
    pub fn type_in(&self, terms: &Terms) -> Type {
        Type { sort: terms.sort(self.term), notation: self.notation.clone() }
    }

    /// The formula that a value of an enumeration's sort is one of its literals.
    pub fn is_legal(&self, terms: &mut Terms) -> Term {
        match &self.notation {
            Notation::Literals(enumeration) if !enumeration.fills_its_sort() => {
                let count = terms.constant(enumeration.value(enumeration.literals.len()));
                terms.apply(BitsOp::UnsignedLess, &[self.term, count])
            }
            _ => Term::TRUE,
        }
    }
}

/// Nested scopes of variables and constants, and the enumerations.
#[derive(Clone, Default)]
pub(crate) struct Names {
    /// Each name's meaning, and its position in `declared`.
    values: Map<String, (Typed, usize)>,
    /// The declarations in force, each with what it hides.
    declared: Vec<(String, Option<(Typed, usize)>)>,
    scope_starts: Vec<usize>,
    enumerations: Map<String, Arc<Enumeration>>,
    /// Each literal, bare and qualified, with the enumerations that have it.
    literals: Map<String, Vec<(Arc<Enumeration>, usize)>>,
}

impl Names {
    pub fn get(&self, name: &str) -> Option<&Typed> {
        self.values.get(name).map(|(value, _)| value)
    }

    /// Fails if the innermost scope has the name already.
    pub fn declare(&mut self, name: &str, value: Typed) -> bool {
        let start = self.scope_starts.last().copied().unwrap_or_default();
        if self.values.get(name).is_some_and(|&(_, position)| position >= start) {
            return false;
        }
        let hidden = self.values.insert(name.into(), (value, self.declared.len()));
        self.declared.push((name.into(), hidden));
        true
    }

    pub fn open_scope(&mut self) {
        self.scope_starts.push(self.declared.len());
    }

    pub fn close_scope(&mut self) {
        let start = self.scope_starts.pop().expect("a scope is open");
        for (name, hidden) in self.declared.drain(start..).rev() {
            match hidden {
                Some(hidden) => self.values.insert(name, hidden),
                None => self.values.remove(&name),
            };
        }
    }

    pub fn enumeration(&self, name: &str) -> Option<&Arc<Enumeration>> {
        self.enumerations.get(name)
    }

    /// Makes the literals of every enumeration in `notation` known.
    pub fn learn(&mut self, notation: &Notation) {
        match notation {
            Notation::Literals(new) if !self.enumerations.contains_key(&new.name) => {
                self.enumerations.insert(new.name.clone(), new.clone());
                for (position, literal) in new.literals.iter().enumerate() {
                    for name in [literal.clone(), format!("{}.{literal}", new.name)] {
                        self.literals.entry(name).or_default().push((new.clone(), position));
                    }
                }
            }
            Notation::Array(parts) => {
                [&parts.0, &parts.1].into_iter().for_each(|part| self.learn(part))
            }
            _ => {}
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.values.contains_key(name) || self.literals.contains_key(name)
    }

    /// Everything that `name` can mean, a variable first.
    pub fn readings(&self, name: &str, terms: &mut Terms) -> Vec<Typed> {
        let literal = |(enumeration, position): &(Arc<Enumeration>, usize)| Typed {
            term: terms.constant(enumeration.value(*position)),
            notation: Notation::Literals(enumeration.clone()),
        };
        let literals = self.literals.get(name).into_iter().flatten().map(literal);
        self.get(name).cloned().into_iter().chain(literals).collect()
    }
}
