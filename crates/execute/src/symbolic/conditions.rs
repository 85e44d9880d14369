//! Guards: adding a literal, deciding one from the facts, and joining two guards.

use super::{Executor, Guard};
use crate::ranges::{Ranges, greatest};
use quod_base::{Hasher, Stopped};
use quod_term::{Op, Term};
use std::hash::BuildHasher;

const PRIME: u64 = (1 << 61) - 1;

/// A literal after those of `parent`.
#[derive(Clone, Copy)]
pub(super) struct Link {
    parent: usize,
    literal: Term,
    depth: usize,
    /// The conjunction of all literals up to here.
    pub whole: Term,
    /// The probability of getting here, if each branch were taken with a random probability modulo
    /// [`PRIME`]. When joined guards have the weight of an ancestor, they are that ancestor again.
    weight: u64,
}

impl Link {
    pub const ROOT: Self =
        Self { parent: 0, literal: Term::TRUE, depth: 0, whole: Term::TRUE, weight: 1 };
}

impl Executor<'_> {
    pub fn formula(&self, guard: &Guard) -> Term {
        self.links[guard.link].whole
    }

    /// The values that `term` may have.
    pub fn values(&self, guard: &Guard, term: Term) -> Option<Ranges> {
        let all = || Some(Ranges::between(0, greatest(self.algebra.terms.sort(term))?));
        guard.facts.get(term.index() as u64).cloned().or_else(all)
    }

    /// The truth of `condition`, if the facts give it.
    pub(super) fn glance(&self, guard: &Guard, condition: Term, depth: u32) -> Option<bool> {
        let terms = &*self.algebra.terms;
        if let Some(constant) = terms.value(condition) {
            return Some(constant.is_true());
        }
        let (term, wanted) = Ranges::of_literal(terms, condition);
        let possible = self.values(guard, term).expect("a narrow term");
        match possible.intersection(&wanted) {
            both if both == possible => return Some(true),
            both if both.count() == 0 => return Some(false),
            _ => {}
        }
        let mut parts =
            terms.arguments(condition).iter().map(|&part| self.glance(guard, part, depth - 1));
        match terms.op(condition) {
            _ if depth == 0 || parts.len() > 8 => None,
            Op::Not if matches!(terms.op(term), Op::And | Op::Or) => Some(!parts.next()??),
            op @ (Op::And | Op::Or) => {
                let known: Vec<Option<bool>> = parts.collect();
                let decisive = op == Op::Or;
                if known.contains(&Some(decisive)) {
                    Some(decisive)
                } else {
                    known.iter().all(Option::is_some).then_some(!decisive)
                }
            }
            _ => None,
        }
    }

    /// The truth of `condition`, if it is the same in all runs that satisfy `guard`.
    pub fn decide(&mut self, guard: &mut Guard, condition: Term) -> Result<Option<bool>, Stopped> {
        let seen = self.glance(guard, condition, 3);
        if seen.is_some() || self.knowledge.is_none() {
            return Ok(seen);
        }
        if let Some(truth) = self.compare(guard, condition, &mut 100) {
            return Ok(Some(truth));
        }
        for truth in [true, false] {
            let literal = self.algebra.terms.signed(condition, truth);
            if !self.is_possible(guard, literal)? {
                let implied = self.algebra.terms.not(literal);
                self.note(guard, implied);
                return Ok(Some(!truth));
            }
        }
        Ok(None)
    }

    /// The parts of a conjunction, or of a negated disjunction.
    pub(super) fn literals(&mut self, formula: Term) -> Vec<Term> {
        let terms = &mut *self.algebra.terms;
        match (terms.op(formula), terms.arguments(formula)) {
            (Op::And, parts) if parts.len() <= 8 => parts.to_vec(),
            (Op::Not, &[inner])
                if terms.op(inner) == Op::Or && terms.arguments(inner).len() <= 8 =>
            {
                let mut parts = terms.arguments(inner).to_vec();
                parts.iter_mut().for_each(|part| *part = terms.not(*part));
                parts
            }
            _ => vec![formula],
        }
    }

    /// Adds to the facts a literal that the guard implies. Gives the term that it speaks of.
    fn note(&mut self, guard: &mut Guard, literal: Term) -> Term {
        let (term, wanted) = Ranges::of_literal(self.algebra.terms, literal);
        let values = self.values(guard, term).expect("a narrow term").intersection(&wanted);
        guard.has_pins |= self.knowledge.is_some()
            && values.single().is_some()
            && self.algebra.terms.is_variable(term);
        guard.facts.insert(term.index() as u64, values);
        term
    }

    pub fn assume(&mut self, guard: &mut Guard, formula: Term) {
        for literal in self.literals(formula) {
            let term = self.note(guard, literal);
            if !self.algebra.terms.is_variable(term) && self.knowledge.is_some() {
                self.relate(guard, literal);
            }
        }
        let terms = &*self.algebra.terms;
        let (atom, positive) = if terms.op(formula) == Op::Not {
            (terms.arguments(formula)[0], false)
        } else {
            (formula, true)
        };
        let chance = fastrand::Rng::with_seed(Hasher.hash_one(atom)).u64(2..PRIME);
        let chance = u128::from(if positive { chance } else { PRIME + 1 - chance });
        guard.link = self.link(
            guard.link,
            formula,
            (chance * u128::from(self.links[guard.link].weight) % u128::from(PRIME)) as u64,
        );
    }

    fn link(&mut self, parent: usize, literal: Term, weight: u64) -> usize {
        let (before, terms) = (self.links[parent], &mut *self.algebra.terms);
        self.links.push(Link {
            parent,
            literal,
            depth: before.depth + 1,
            whole: terms.and([before.whole, literal]),
            weight,
        });
        self.links.len() - 1
    }

    /// The last link that two guards share, and its depth.
    pub fn shared(&self, one: &Guard, other: &Guard) -> (usize, usize) {
        let (mut one, mut other) = (one.link, other.link);
        while one != other {
            let deeper =
                if self.links[one].depth > self.links[other].depth { &mut one } else { &mut other };
            *deeper = self.links[*deeper].parent;
        }
        (one, self.links[one].depth)
    }

    /// Makes `guard` the disjunction of two guards that exclude each other. Gives a formula that tells
    /// them apart, true for the first.
    pub(super) fn unite(&mut self, guard: &mut Guard, other: &Guard) -> Term {
        let (ancestor, _) = self.shared(guard, other);
        let [(own, own_length), (theirs, their_length)] = [guard.link, other.link].map(|link| {
            let path = std::iter::successors(Some(link), |&link| Some(self.links[link].parent))
                .take_while(|&link| link != ancestor);
            let literals: Vec<Term> = path.map(|link| self.links[link].literal).collect();
            // Built from the oldest, so that long guards share their beginnings.
            (
                literals
                    .iter()
                    .rev()
                    .fold(Term::TRUE, |before, &literal| self.algebra.terms.and([before, literal])),
                literals.len(),
            )
        });
        let weight = (self.links[guard.link].weight + self.links[other.link].weight) % PRIME;
        guard.link = if weight == self.links[ancestor].weight {
            ancestor
        } else {
            let either = self.algebra.terms.or([own, theirs]);
            self.link(ancestor, either, weight)
        };
        for key in guard.facts.differences(&other.facts) {
            match guard
                .facts
                .get(key)
                .zip(other.facts.get(key))
                .map(|(own, theirs)| own.union(theirs))
            {
                Some(values) => guard.facts.insert(key, values),
                None => guard.facts.remove(key),
            }
        }
        if own_length <= their_length { own } else { self.algebra.terms.not(theirs) }
    }
}
