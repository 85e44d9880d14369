//! A CFA or XSTS that has been read. How far its steps may merge depends on the properties, so it
//! becomes a system only when those are known.

use quod_base::Set;
use quod_model::program::{Location, Lowered, Procedure, Program};
use quod_model::{Claim, CtlNode, Design, Node, Notation, Property};
use quod_term::{Substitution, Term, Terms};
use std::sync::Arc;

/// A program, with the names and properties of its source.
pub struct Automaton {
    /// The signals and properties. The system is empty until [`Self::lower`] has run.
    pub design: Design,
    pub(crate) program: Program,
    /// The locations between the steps of the source language, apart from the entry.
    pub(crate) rests: Vec<Rest>,
    /// For a CFA, what properties read in place of the program counter.
    pub(crate) counter: Option<Counter>,
}

pub(crate) struct Rest {
    pub location: Location,
    /// The variables that the steps to this location write, or `None` if anything may change.
    pub written: Option<Set<Term>>,
}

pub(crate) struct Counter {
    /// A variable whose values are the positions of the rests, with the code of the entry.
    pub variable: Term,
    pub codes: Vec<Term>,
    pub entry: Term,
    /// The variable that stands for having reached the error location.
    pub error: Term,
}

impl Automaton {
    /// Builds the system for `properties`, which it rewrites to speak of that system.
    pub fn lower(&mut self, properties: &mut [Property], terms: &mut Terms) {
        let entry = self.program.procedures[0].entry;
        let rests: Vec<Location> = self
            .rests
            .iter()
            .filter(|rest| self.is_seen(rest, properties, terms))
            .map(|rest| rest.location)
            .collect();
        let mut observed = rests.clone();
        observed.extend(self.can_start_bad(properties, terms).then_some(entry));
        let mut lowered =
            self.program.lower(terms, &observed).expect("these languages have no calls");
        let (at_rest, anywhere) =
            (terms.or(lowered.at[..rests.len()].to_vec()), terms.or(lowered.at.clone()));
        let mut actual = self.counter_terms(&lowered, rests.len(), terms);
        for property in properties {
            let is_error = self.is_error(&property.claim);
            match &mut property.claim {
                Claim::Never(bad) => {
                    let seen = if is_error { Term::TRUE } else { anywhere };
                    let parts = [seen, actual.apply(terms, *bad)];
                    *bad = terms.and(parts);
                }
                Claim::Temporal(formula) => {
                    formula.observed = at_rest;
                    for node in &mut formula.nodes {
                        if let Node::Atom(atom) = node {
                            *atom = actual.apply(terms, *atom);
                        }
                    }
                }
                Claim::Branching(formula) => {
                    for node in &mut formula.nodes {
                        if let CtlNode::Atom(atom) = node {
                            *atom = actual.apply(terms, *atom);
                        }
                    }
                    *formula = formula.skipping(at_rest, terms);
                    lowered.system.fairness = vec![at_rest];
                }
                _ => unreachable!("these languages cannot state one"),
            }
        }
        let (counter, names) = lowered.counter;
        let stand_in = self.counter.as_ref().map(|counter| counter.variable);
        self.design
            .signals
            .iter_mut()
            .filter(|signal| Some(signal.1) == stand_in)
            .for_each(|signal| signal.1 = counter);
        self.design.notations.insert(counter, Notation::Literals(Arc::new(names)));
        self.design.system = Arc::new(lowered.system);
        self.design.passages = lowered.passages;
    }

    /// The control flow, before any steps are merged.
    pub fn body(&self) -> &Procedure {
        &self.program.procedures[0]
    }

    fn is_error(&self, claim: &Claim) -> bool {
        matches!((claim, &self.counter), (Claim::Never(bad), Some(counter)) if *bad == counter.error)
    }

    /// Whether a property can tell if the run stops at `rest`.
    fn is_seen(&self, rest: &Rest, properties: &[Property], terms: &Terms) -> bool {
        properties.iter().any(|property| match (&property.claim, &rest.written) {
            (claim, _) if self.is_error(claim) => false,
            (Claim::Never(bad), Some(written)) => {
                terms.variables([*bad]).iter().any(|read| written.contains(read))
            }
            _ => true,
        })
    }

    /// Whether the declared initial values leave room for an invariant to fail before any step.
    fn can_start_bad(&self, properties: &[Property], terms: &mut Terms) -> bool {
        let initial =
            self.program.globals.iter().filter_map(|global| Some((global.term, global.initial?)));
        let mut initial = Substitution::new(initial);
        properties.iter().any(|property| match property.claim {
            Claim::Never(bad) => {
                !self.is_error(&property.claim) && initial.apply(terms, bad) != Term::FALSE
            }
            _ => false,
        })
    }

    /// The replacement of the stand-ins of [`Counter`].
    fn counter_terms(&self, lowered: &Lowered, rests: usize, terms: &mut Terms) -> Substitution {
        let Some(counter) = &self.counter else { return Substitution::default() };
        let mut actual = Substitution::new([(counter.error, terms.or(lowered.failed.clone()))]);
        let at_entry = terms.or(lowered.at[rests..].to_vec());
        let mut value = counter.entry;
        for (&code, &here) in counter.codes.iter().zip(&lowered.at[..rests]) {
            value = terms.ite(here, code, value);
            let here = if code == counter.entry { terms.or([here, at_entry]) } else { here };
            actual.insert(terms.equal(counter.variable, code), here);
        }
        actual.insert(counter.variable, value);
        actual
    }
}
