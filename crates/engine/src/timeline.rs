//! A system as formulas that can be moved back and forth in time.

use quod_base::{Map, Set};
use quod_model::{Relation, Safety};
use quod_term::{Substitution, Term, Terms};

/// Copies of unknowns for each moment. The unknowns themselves stand for moment 0.
pub(crate) struct Timeline {
    /// What the future of a moment depends on: the variables, and the inputs that tie the initial
    /// condition to the rest of the system.
    pub state: Vec<Term>,
    /// The condition on the first moment.
    pub initial: Term,
    /// The condition on every moment.
    pub legal: Term,
    /// That moment 0 is legal and leads to moment 1, which is legal too.
    pub step: Term,
    copies: Map<(Term, usize), Term>,
    origins: Map<Term, (Term, usize)>,
}

impl Timeline {
    pub fn new(model: &Safety, terms: &mut Terms) -> Self {
        let system = &model.system;
        let relation = Relation::new(system, terms);
        let mut line = Self {
            state: system.variables.iter().map(|variable| variable.term).collect(),
            initial: system.initial_condition(terms),
            legal: terms.and(system.constraints.iter().copied()),
            step: Term::TRUE,
            copies: Map::default(),
            origins: Map::default(),
        };
        let mut parts = vec![line.legal, relation.enabled, line.later(terms, line.legal, 1)];
        for variable in &system.variables {
            let next = line.copy(terms, variable.term, 1);
            parts.push(terms.equal(next, relation.next[&variable.term]));
        }
        line.step = terms.and(parts);
        let [first, later] = [&[line.initial][..], &[line.step, model.bad]]
            .map(|roots| Set::from_iter(terms.variables(roots.iter().copied())));
        let ties = |input: &&Term| first.contains(*input) && later.contains(*input);
        line.state.extend(system.inputs.iter().filter(ties));
        line
    }

    /// `unknown`, which belongs to moment 0, at `moment`.
    pub fn copy(&mut self, terms: &mut Terms, unknown: Term, moment: usize) -> Term {
        if moment == 0 {
            return unknown;
        }
        *self.copies.entry((unknown, moment)).or_insert_with(|| {
            let copy = terms.copy(unknown, format_args!("@{moment}"));
            self.origins.insert(copy, (unknown, moment));
            copy
        })
    }

    /// The state at `moment`.
    pub fn state_at(&mut self, terms: &mut Terms, moment: usize) -> Vec<Term> {
        self.state.clone().into_iter().map(|one| self.copy(terms, one, moment)).collect()
    }

    /// `term` with each moment that it speaks of replaced by its image.
    pub fn moved(&mut self, terms: &mut Terms, term: Term, image: impl Fn(usize) -> usize) -> Term {
        let mut renaming = Substitution::new([]);
        for variable in terms.variables([term]) {
            let (unknown, moment) = self.origins.get(&variable).copied().unwrap_or((variable, 0));
            renaming.insert(variable, self.copy(terms, unknown, image(moment)));
        }
        renaming.apply(terms, term)
    }

    /// `term`, said `steps` moments later.
    pub fn later(&mut self, terms: &mut Terms, term: Term, steps: usize) -> Term {
        self.moved(terms, term, |moment| moment + steps)
    }
}
