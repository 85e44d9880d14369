//! Copies of a system's formulas for successive moments, made only as far as they are asked for.

use crate::{Relation, Step, System, Trace};
use quod_base::{Map, Stopped};
use quod_smt::{Solver, is_wide_array};
use quod_term::{Substitution, Term, Terms};
use std::sync::Arc;

/// Where an unrolled run begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// In an initial state.
    Initial,
    /// In any state.
    Anywhere,
}

/// How a variable is tied to the moment before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Links {
    /// It is replaced by its next-state term, so constants propagate and equal terms merge.
    Substitute,
    /// It is a new variable, with an equation that [`Unroller::take_links`] hands out.
    Equate,
}

/// An unrolling of a [`System`].
pub struct Unroller {
    system: Arc<System>,
    relation: Relation,
    start: Start,
    links: Links,
    moments: Vec<Map<Term, Term>>,
    equations: Vec<Term>,
}

impl Unroller {
    /// An unrolling with no moments yet.
    pub fn new(system: &Arc<System>, terms: &mut Terms, start: Start, links: Links) -> Self {
        let known = |initial: &Term| start == Start::Initial && terms.value(*initial).is_some();
        let first = system
            .variables
            .iter()
            .filter_map(|variable| Some((variable.term, variable.initial.filter(known)?)));
        let moments = vec![first.collect()];
        Self {
            system: system.clone(),
            relation: Relation::new(system, terms),
            start,
            links,
            moments,
            equations: Vec::new(),
        }
    }

    /// The step function that is being unrolled.
    pub fn relation(&self) -> &Relation {
        &self.relation
    }

    /// `term`, over variables and inputs, at `moment`.
    pub fn at(&mut self, terms: &mut Terms, term: Term, moment: usize) -> Term {
        if self.moments.len() <= moment {
            self.moments.resize_with(moment + 1, Map::default);
        }
        let (mut wanted, mut layers) = (vec![term], Vec::new());
        for (number, copies) in self.moments[..=moment].iter().enumerate().rev() {
            let new = terms.subterms_until(wanted, |term| copies.contains_key(&term));
            wanted = new.iter().filter_map(|term| self.relation.next.get(term).copied()).collect();
            layers.push((number, new));
            if wanted.is_empty() {
                break;
            }
        }
        for (number, new) in layers.into_iter().rev() {
            for term in new {
                let copy = self.copy(terms, term, number);
                self.moments[number].insert(term, copy);
            }
        }
        self.moments[moment][&term]
    }

    fn copy(&mut self, terms: &mut Terms, term: Term, moment: usize) -> Term {
        if !terms.is_variable(term) {
            return terms.map_arguments(term, |argument| self.moments[moment][&argument]);
        }
        let value = self
            .relation
            .next
            .get(&term)
            .filter(|_| moment > 0)
            .map(|next| self.moments[moment - 1][next]);
        // An equation between wide arrays costs far more than the reads through it.
        let substitute = self.links == Links::Substitute || is_wide_array(terms.sort(term));
        if let Some(value) = value.filter(|&value| substitute || terms.arguments(value).is_empty())
        {
            return value;
        }
        let copy = terms.copy(term, format_args!("@{moment}"));
        self.equations.extend(value.map(|value| terms.equal(copy, value)));
        copy
    }

    /// What a run must satisfy to have `moment`, given that it has the moments before: the start
    /// condition or an enabled action, and the constraints.
    pub fn reaches(&mut self, terms: &mut Terms, moment: usize) -> Term {
        let arrival = match (moment, self.start) {
            (0, Start::Anywhere) => Term::TRUE,
            (0, Start::Initial) => {
                let initial = self.system.initial_condition(terms);
                self.at(terms, initial, 0)
            }
            _ => self.at(terms, self.relation.enabled, moment - 1),
        };
        let constraints = terms.and(self.system.constraints.iter().copied());
        let constraints = self.at(terms, constraints, moment);
        terms.and([arrival, constraints])
    }

    /// That `variables` themselves have the values of their copies at `moment`.
    pub fn arrives(&mut self, terms: &mut Terms, variables: &[Term], moment: usize) -> Term {
        let tie = |&variable: &Term| {
            let copy = self.at(terms, variable, moment);
            terms.equal(variable, copy)
        };
        let ties: Vec<Term> = variables.iter().map(tie).collect();
        terms.and(ties)
    }

    /// `formula`, about a run that starts anywhere, with the variables themselves as the first
    /// state; and those of them that it may read. It is the other side of [`Self::arrives`].
    pub fn leaving_state(&self, terms: &mut Terms, formula: Term) -> (Term, Vec<Term>) {
        let variables = self.system.variables.iter().map(|variable| variable.term);
        let read: Vec<Term> = variables.filter(|one| self.moments[0].contains_key(one)).collect();
        let mut originals = Substitution::new(read.iter().map(|one| (self.moments[0][one], *one)));
        (originals.apply(terms, formula), read)
    }

    /// The equations that [`Links::Equate`] has made since the last call. They only define new
    /// variables, so they can always be asserted, and must be before a check.
    pub fn take_links(&mut self, terms: &mut Terms) -> Term {
        terms.and(self.equations.drain(..))
    }

    /// The first `length` moments of the run in the model that `solver` has just found.
    pub fn trace(
        &self,
        terms: &mut Terms,
        solver: &mut dyn Solver,
        length: usize,
    ) -> Result<Trace, Stopped> {
        let mut values = |variables: &mut dyn Iterator<Item = Term>, moment: usize| {
            let copies = variables.filter_map(|variable| {
                Some((variable, *self.moments.get(moment)?.get(&variable)?))
            });
            copies
                .map(|(variable, copy)| Ok((variable, solver.value(terms, copy)?)))
                .collect::<Result<Vec<_>, Stopped>>()
        };
        let free = self.system.variables.iter().filter(|variable| variable.initial.is_none());
        let initial = values(&mut free.map(|variable| variable.term), 0)?;
        let mut steps = Vec::new();
        for moment in 0..length {
            let selectors = values(&mut self.relation.selectors.iter().copied(), moment)?;
            let action = self
                .relation
                .action(|bit| selectors.iter().any(|(set, value)| *set == bit && value.is_true()));
            steps.push(Step {
                inputs: values(&mut self.system.inputs.iter().copied(), moment)?,
                action,
            });
        }
        Ok(Trace { initial, steps, loop_start: None })
    }
}
