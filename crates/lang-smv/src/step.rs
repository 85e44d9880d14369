//! From assignments and `TRANS` to actions. Each process is an action, and so is each alternative of
//! a `TRANS` that is a list of moves. What has no update takes its next value from an input.

use quod_base::{Map, Set};
use quod_model::Action;
use quod_term::{Op, Sort, Substitution, Term, Terms};

/// How many terms a relation may have once what its alternatives share is copied to each.
const MAX_COPIES: usize = 1 << 20;

/// A state variable.
pub(crate) struct Slot {
    pub term: Term,
    /// Stands for its next value.
    pub next: Term,
    /// That [`Self::next`] has a value of the variable's type.
    pub fits: Term,
    /// The processes that assign to it, with their values.
    pub values: Vec<(usize, Term)>,
}

pub(crate) struct Steps<'a> {
    pub terms: &'a mut Terms,
    pub slots: Vec<Slot>,
    /// The slot that each [`Slot::next`] belongs to.
    places: Map<Term, usize>,
}

/// An action, and what it replaces each [`Slot::next`] with.
pub(crate) struct Step {
    pub action: Action,
    pub next: Substitution,
}

impl<'a> Steps<'a> {
    pub fn new(terms: &'a mut Terms, slots: Vec<Slot>) -> Self {
        let places = slots.iter().enumerate().map(|(place, slot)| (slot.next, place)).collect();
        Self { terms, slots, places }
    }

    /// The slot and the value, if `part` gives a next value in terms of the present alone.
    fn update(&self, part: Term) -> Option<(usize, Term)> {
        let terms = &*self.terms;
        let fixes = |next: Term, value: Term| {
            let place = *self.places.get(&next)?;
            let is_present = |read: &Term| !self.places.contains_key(read);
            let is_present = match terms.arguments(value) {
                [] => is_present(&value),
                _ => terms.variables([value]).iter().all(is_present),
            };
            is_present.then_some((place, value))
        };
        match (terms.op(part), terms.arguments(part)) {
            (Op::Equal, &[left, right]) => fixes(left, right).or_else(|| fixes(right, left)),
            (Op::Not, &[next]) => fixes(next, Term::FALSE),
            _ if terms.sort(part) == Sort::Bool => fixes(part, Term::TRUE),
            _ => None,
        }
    }

    /// Relations whose union is `relation`. It is split if most alternatives leave a variable alone.
    pub fn alternatives(&mut self, relation: Term) -> Vec<Term> {
        let mut parts = self.terms.conjuncts(relation);
        let widest = (0..parts.len()).max_by_key(|&part| self.terms.disjuncts(parts[part]).len());
        let moves = widest.map(|part| self.terms.disjuncts(parts.remove(part))).unwrap_or_default();
        let keeps = |part: Term| {
            self.update(part).is_some_and(|(place, value)| self.slots[place].term == value)
        };
        let local =
            moves.iter().filter(|&&one| self.terms.conjuncts(one).into_iter().any(keeps)).count();
        let assigned = self.slots.iter().flat_map(|slot| &slot.values).map(|&(_, value)| value);
        let shared = self.terms.subterms(parts.iter().copied().chain(assigned)).len();
        if 2 * local <= moves.len() || shared * moves.len() > MAX_COPIES {
            return vec![relation];
        }
        let rest = self.terms.and(parts);
        moves.into_iter().map(|one| self.terms.and([rest, one])).collect()
    }

    /// The step of `process` under `relation`. Fails with a slot whose next value depends on itself.
    pub fn step(&mut self, process: usize, label: String, relation: Term) -> Result<Step, usize> {
        let assigned = |slot: &Slot| {
            let own = slot.values.iter().find(|&&(by, _)| by == process).map(|&(_, value)| value);
            own.or((!slot.values.is_empty()).then_some(slot.term))
        };
        let mut values: Vec<Option<Term>> = self.slots.iter().map(assigned).collect();
        let mut guard = self.terms.conjuncts(relation);
        guard.retain(|&part| match self.update(part) {
            Some((place, value)) if values[place].is_none() => {
                values[place].replace(value).is_some()
            }
            _ => true,
        });
        let unchecked = |&(slot, value): &(&Slot, &Option<Term>)| {
            slot.values.is_empty() && *value != Some(slot.term)
        };
        guard.extend(self.slots.iter().zip(&values).filter(unchecked).map(|(slot, _)| slot.fits));
        let mut next = self.resolve(&values)?;
        let guard = self.terms.and(guard);
        let guard = next.apply(self.terms, guard);
        let updates =
            self.slots.iter().map(|slot| (slot.term, next.get(slot.next).unwrap_or(slot.next)));
        let updates = updates.filter(|(variable, value)| variable != value).collect();
        Ok(Step { action: Action { label, guard, updates }, next })
    }

    /// Replaces next values inside `values`, which may read one another.
    fn resolve(&mut self, values: &[Option<Term>]) -> Result<Substitution, usize> {
        let (mut next, mut open) = (Substitution::default(), Set::default());
        let mut pending: Vec<Term> = self.slots.iter().rev().map(|slot| slot.next).collect();
        while let Some(&term) = pending.last() {
            let value = self.places.get(&term).and_then(|&place| values[place]);
            if next.get(term).is_none() {
                let below = value.iter().chain(self.terms.arguments(term)).copied();
                let missing: Vec<Term> = below.filter(|&below| next.get(below).is_none()).collect();
                if !missing.is_empty() && open.insert(term) {
                    pending.extend(missing);
                    continue;
                } else if !missing.is_empty() {
                    let cycle = pending.iter().rev().filter(|term| open.contains(term));
                    return Err(cycle
                        .filter_map(|term| self.places.get(term))
                        .next()
                        .copied()
                        .expect("a cycle has one"));
                }
                let known = |below: Term| next.get(below).expect("just resolved");
                let image = value.map_or_else(|| self.terms.map_arguments(term, known), known);
                next.insert(term, image);
            }
            pending.pop();
        }
        Ok(next)
    }
}
