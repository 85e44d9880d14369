//! Exact reasoning about one path. What a guard says of a single variable is in its facts; only
//! literals that relate variables, and only those connected with a question, go to the solver.

use super::{Executor, Guard, Next, State, Stepped};
use crate::algebra::{OBJECT, Value};
use crate::ranges::Ranges;
use quod_base::{Map, Set, Stopped};
use quod_code::Kind;
use quod_smt::{BitSolver, Solver, Valuation};
use quod_term::{Op, Sort, Term};
use std::rc::Rc;

/// Variables are tried value by value if they have at most this many combinations.
const MOST_COMBINATIONS: u64 = 1 << 12;
/// A solver decides all that it has ever been given, so it is replaced after this many queries.
const SOLVER_LIFE: usize = 48;
/// A term with more variables than this is not looked at for known values.
const MOST_SUPPORT: usize = 6;

#[derive(Default)]
pub(crate) struct Knowledge {
    solver: BitSolver,
    answers: Map<Term, bool>,
    /// Lists of literals: each with the position of the one before, counted from 1.
    relations: Vec<(usize, Term)>,
    /// The variables of each term, unless they are many.
    supports: Map<Term, Option<Rc<[Term]>>>,
    /// All the variables of each literal.
    variables: Map<Term, Rc<[Term]>>,
    /// The variables that are in some relation of some state.
    related: Set<Term>,
}

impl Executor<'_> {
    fn known(&mut self) -> &mut Knowledge {
        self.knowledge.as_mut().expect("exact reasoning")
    }

    fn support(&mut self, term: Term) -> Option<Rc<[Term]>> {
        let (terms, supports) = (&*self.algebra.terms, &mut self.knowledge.as_mut()?.supports);
        if !supports.contains_key(&term) {
            for below in terms.subterms_until([term], |below| supports.contains_key(&below)) {
                let own: Rc<[Term]> =
                    terms.is_variable(below).then_some(below).into_iter().collect();
                let united = terms.arguments(below).iter().try_fold(own, |own, argument| {
                    match supports[argument].clone()? {
                        theirs if own.iter().all(|variable| theirs.contains(variable)) => {
                            Some(theirs)
                        }
                        theirs => Some(
                            own.iter()
                                .chain(theirs.iter().filter(|variable| !own.contains(variable)))
                                .copied()
                                .collect(),
                        ),
                    }
                });
                supports.insert(below, united.filter(|all| all.len() <= MOST_SUPPORT));
            }
        }
        supports[&term].clone()
    }

    pub fn variables(&mut self, literal: Term) -> Rc<[Term]> {
        self.support(literal).unwrap_or_else(|| {
            let (terms, variables) = (
                &*self.algebra.terms,
                &mut self.knowledge.as_mut().expect("exact reasoning").variables,
            );
            variables.entry(literal).or_insert_with(|| terms.variables([literal]).into()).clone()
        })
    }

    fn pin(guard: &Guard, variable: Term) -> Option<u64> {
        guard.facts.get(variable.index() as u64)?.single()
    }

    /// `value`, made known if all its variables are.
    pub fn settle(&mut self, guard: &Guard, value: Value, kind: Kind) -> Value {
        let term = match value {
            Value::Open(term) if guard.has_pins => term,
            Value::Pointer(..) if guard.has_pins => {
                let (object, offset) = self.algebra.parts(value);
                let (object, offset) =
                    (self.settle(guard, object, OBJECT), self.settle(guard, offset, Kind::OFFSET));
                return self.algebra.pointer(object, offset);
            }
            _ => return value,
        };
        if let Some(bits) = Self::pin(guard, term) {
            return Value::Known(bits.into());
        } else if !self
            .support(term)
            .is_some_and(|all| all.iter().all(|&variable| Self::pin(guard, variable).is_some()))
        {
            return value;
        }
        let terms = &*self.algebra.terms;
        let constant = terms.evaluate(term, |variable| {
            match (terms.sort(variable), Self::pin(guard, variable).expect("a pin")) {
                (Sort::Bits(width), bits) => quod_term::Value::bits(width, bits),
                (_, bits) => quod_term::Value::Bool(bits != 0),
            }
        });
        Value::Known(crate::algebra::Algebra::bits_of(&constant, kind))
    }

    pub(super) fn relate(&mut self, guard: &mut Guard, literal: Term) {
        let variables = self.variables(literal);
        let known = self.known();
        known.related.extend(variables.iter());
        known.relations.push((guard.relations, literal));
        guard.relations = known.relations.len();
    }

    /// The relations that bear on `variables`, oldest first. Adds their other variables to those.
    pub fn connected(&mut self, guard: &Guard, variables: &mut Set<Term>) -> Vec<Term> {
        let known = self.known();
        if variables.is_disjoint(&known.related) {
            return Vec::new();
        }
        let list = std::iter::successors(guard.relations.checked_sub(1), |&position| {
            known.relations[position].0.checked_sub(1)
        });
        let literals: Vec<Term> = list.map(|position| known.relations[position].1).collect();
        let mut rest: Vec<(Term, Rc<[Term]>)> =
            literals.into_iter().map(|literal| (literal, self.variables(literal))).collect();
        self.steps += rest.len() as u64;
        let mut found = Vec::new();
        loop {
            let before = found.len();
            rest.retain(|(literal, own)| {
                let touches = own.iter().any(|variable| {
                    variables.contains(variable) && Self::pin(guard, *variable).is_none()
                });
                if touches {
                    found.push(*literal);
                    variables.extend(own.iter());
                }
                !touches
            });
            if found.len() == before {
                found.sort_unstable();
                return found;
            }
        }
    }

    /// Forgets all relations but these. The others are satisfiable and can matter no more.
    pub fn keep_relations(&mut self, guard: &mut Guard, relations: &[Term]) {
        guard.relations = 0;
        relations.iter().for_each(|&literal| self.relate(guard, literal));
    }

    /// Whether `literal` is true in some run that satisfies `guard`. The facts leave that open.
    pub(super) fn is_possible(&mut self, guard: &Guard, literal: Term) -> Result<bool, Stopped> {
        let mut variables: Set<Term> = self.variables(literal).iter().copied().collect();
        let mut parts = self.connected(guard, &mut variables);
        let terms = &*self.algebra.terms;
        let atom = if terms.op(literal) == Op::Not { terms.arguments(literal)[0] } else { literal };
        let is_free = |&side: &Term| {
            terms.is_variable(side) && guard.facts.get(side.index() as u64).is_none()
        };
        let sides = terms.arguments(atom);
        let is_plain = terms.is_variable(Ranges::of_literal(terms, literal).0)
            || terms.op(atom) == Op::Equal
                && sides.iter().all(|&side| terms.is_variable(side))
                && sides.iter().any(is_free);
        if parts.is_empty() && is_plain {
            return Ok(true);
        }
        for variable in variables {
            parts.extend(
                guard
                    .facts
                    .get(variable.index() as u64)
                    .map(|values| values.formula(self.algebra.terms, variable)),
            );
        }
        parts.push(literal);
        let (query, known) = (
            self.algebra.terms.and(parts.iter().copied()),
            self.knowledge.as_mut().expect("exact reasoning"),
        );
        if let Some(&answer) = known.answers.get(&query) {
            return Ok(answer);
        }
        if known.answers.len().is_multiple_of(SOLVER_LIFE) {
            known.solver = BitSolver::default();
        }
        let answer = known.solver.check(self.algebra.terms, &parts, &self.budget)?;
        known.answers.insert(query, answer);
        Ok(answer)
    }

    /// Values that make `condition` true.
    pub fn model(&mut self, condition: Term) -> Result<Option<Valuation>, Stopped> {
        let (terms, mut solver) = (&mut *self.algebra.terms, BitSolver::default());
        solver.assert(terms, condition)?;
        let is_possible = solver.check(terms, &[], &self.budget)?;
        is_possible.then(|| Valuation::read(&mut solver, terms, &[condition])).transpose()
    }

    /// If `values` turn on variables with few values: splits the state on one of those, so that the
    /// instruction is tried again.
    pub fn enumerate(&mut self, state: &mut State, values: &[Value]) -> Stepped<Option<Next>> {
        let mut open = Vec::new();
        for value in values {
            let terms = match *value {
                Value::Known(_) => continue,
                Value::Open(term) => [term; 2],
                Value::Pointer(object, offset) => [object, offset],
            };
            for term in terms {
                let Some(support) = self.support(term) else { return Ok(None) };
                open.extend(
                    support
                        .iter()
                        .copied()
                        .filter(|&variable| Self::pin(&state.guard, variable).is_none()),
                );
            }
        }
        open.sort_unstable();
        open.dedup();
        let Some(choices) = open
            .iter()
            .map(|&variable| self.values(&state.guard, variable))
            .collect::<Option<Vec<_>>>()
        else {
            return Ok(None);
        };
        if open.is_empty()
            || choices.iter().fold(1, |count: u64, values| count.saturating_mul(values.count()))
                > if self.enumerates { MOST_COMBINATIONS } else { 16 }
        {
            return Ok(None);
        }
        let least = choices[0].intervals()[0].0;
        let is_least = Ranges::between(least, least).formula(self.algebra.terms, open[0]);
        self.fork(state, is_least, [state.frame.site.position; 2]).map(Some)
    }
}
