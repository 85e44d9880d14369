//! Visiting and replacing subterms, without recursion.

use crate::{Term, Terms};
use quod_base::{Map, Set};
use smallvec::SmallVec;

impl Terms {
    /// `roots` and everything below them, each once, arguments before their users.
    pub fn subterms(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        self.subterms_until(roots, |_| false)
    }

    /// Like [`Self::subterms`], leaving out each term that is `done` and what only it reaches.
    /// A cache that is filled in the returned order visits each term once in its life.
    pub fn subterms_until(
        &self,
        roots: impl IntoIterator<Item = Term>,
        done: impl Fn(Term) -> bool,
    ) -> Vec<Term> {
        let mut seen = Set::default();
        let mut found: Vec<Term> =
            roots.into_iter().filter(|&root| !done(root) && seen.insert(root)).collect();
        let mut visited = 0;
        while let Some(&term) = found.get(visited) {
            visited += 1;
            found.extend(
                self.arguments(term).iter().filter(|&&below| !done(below) && seen.insert(below)),
            );
        }
        found.sort_unstable();
        found
    }

    /// Like [`Self::subterms`], going on from each variable to the terms that `behind` gives for it.
    /// With next-state terms, that is the cone of influence.
    pub fn subterms_through<I: IntoIterator<Item = Term>>(
        &self,
        roots: Vec<Term>,
        behind: impl Fn(Term) -> I,
    ) -> Vec<Term> {
        let (mut seen, mut pending) = (vec![false; self.count()], roots);
        while let Some(term) = pending.pop() {
            if !std::mem::replace(&mut seen[term.index()], true) {
                pending.extend(self.arguments(term));
                if self.is_variable(term) {
                    pending.extend(behind(term));
                }
            }
        }
        (0..).map(Term).zip(seen).filter_map(|(term, seen)| seen.then_some(term)).collect()
    }

    /// The variables in `roots`, oldest first.
    pub fn variables(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let mut found = self.subterms(roots);
        found.retain(|&term| self.is_variable(term));
        found
    }

    /// The parts of `term` if nested conjunctions are opened.
    pub fn conjuncts(&self, term: Term) -> Vec<Term> {
        self.operands(crate::Op::And, Term::TRUE, term)
    }

    /// The same for a disjunction.
    pub fn disjuncts(&self, term: Term) -> Vec<Term> {
        self.operands(crate::Op::Or, Term::FALSE, term)
    }

    fn operands(&self, op: crate::Op, neutral: Term, term: Term) -> Vec<Term> {
        let mut seen = Set::default();
        let (mut pending, mut parts) = (vec![term], Vec::new());
        while let Some(term) = pending.pop() {
            if term == neutral || !seen.insert(term) {
                continue;
            }
            match self.op(term) {
                own if own == op => pending.extend(self.arguments(term).iter().rev()),
                _ => parts.push(term),
            }
        }
        parts
    }

    /// The formulas that `roots` combine with connectives, oldest first.
    pub fn atoms(&self, roots: impl IntoIterator<Item = Term>) -> Vec<Term> {
        let (mut seen, mut atoms) = (Set::default(), Vec::new());
        let mut pending = Vec::from_iter(roots);
        while let Some(term) = pending.pop() {
            let parts = self.arguments(term);
            if self.value(term).is_some() || !seen.insert(term) {
                continue;
            } else if parts.is_empty()
                || parts.iter().any(|&part| self.sort(part) != crate::Sort::Bool)
            {
                atoms.push(term);
            } else {
                pending.extend(parts);
            }
        }
        atoms.sort_unstable();
        atoms
    }

    /// `term` with its operator kept and each argument replaced by its image.
    pub fn map_arguments(&mut self, term: Term, image: impl FnMut(Term) -> Term) -> Term {
        let arguments: SmallVec<[Term; 4]> =
            self.arguments(term).iter().copied().map(image).collect();
        if arguments[..] == *self.arguments(term) {
            term
        } else {
            self.apply(self.op(term), &arguments)
        }
    }
}

/// A simultaneous replacement of terms, which remembers its results from one use to the next.
#[derive(Clone, Debug, Default)]
pub struct Substitution(Map<Term, Term>);

impl Substitution {
    /// Replaces the first term of each pair by the second.
    pub fn new(pairs: impl IntoIterator<Item = (Term, Term)>) -> Self {
        Self(pairs.into_iter().collect())
    }

    /// Adds a pair. No earlier [`Self::apply`] may have met `from`.
    pub fn insert(&mut self, from: Term, to: Term) {
        self.0.insert(from, to);
    }

    /// The image of `term`, if it was given or has been computed.
    pub fn get(&self, term: Term) -> Option<Term> {
        self.0.get(&term).copied()
    }

    /// `term` after the replacement.
    pub fn apply(&mut self, terms: &mut Terms, term: Term) -> Term {
        for below in terms.subterms_until([term], |below| self.0.contains_key(&below)) {
            let image = terms.map_arguments(below, |argument| self.0[&argument]);
            self.0.insert(below, image);
        }
        self.0[&term]
    }
}
