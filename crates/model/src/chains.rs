//! The question whether the steps that Horn clauses describe can go on for ever.

use crate::{Horn, Interpretation, Model};
use quod_base::components;
use quod_term::{NumberOp, Term, Terms};

/// A clause with premises and a head is a *step* from its first premise to its head, which can be
/// taken if all premises can be derived. Is every chain of steps finite, and no query derivable?
pub struct Chains(pub Horn);

/// A proof that every chain is finite.
pub struct Ranking {
    /// A model of the clauses, with a formula for each predicate.
    pub invariants: Interpretation,
    /// For each predicate, integers over its parameters. In each step within a cycle of predicates, one
    /// that is not negative falls, and none before it rises.
    pub ranks: Vec<Vec<Term>>,
}

impl Model for Chains {
    type Proof = Ranking;
    type Refutation = crate::Derivation;
}

/// A step within a cycle.
pub struct ChainStep {
    /// The predicates that it leads from and to, each with its arguments.
    pub ends: [(usize, Vec<Term>); 2],
    /// When it can be taken, as far as the invariants say.
    pub condition: Term,
}

impl Chains {
    /// The steps of each group of predicates that lead to each other.
    pub fn cycles(&self, invariants: &Interpretation, terms: &mut Terms) -> Vec<Vec<ChainStep>> {
        let Self(horn) = self;
        let mut later = vec![Vec::new(); horn.predicates.len()];
        let steps = || {
            horn.clauses.iter().filter_map(|clause| {
                Some((clause, clause.premises.first()?, clause.head.as_ref()?))
            })
        };
        steps().for_each(|(_, from, to)| later[from.predicate].push(to.predicate));
        let groups = components(later.len(), |predicate| later[predicate].clone());
        let mut group_of = vec![0; later.len()];
        groups
            .iter()
            .enumerate()
            .for_each(|(number, group)| group.iter().for_each(|&member| group_of[member] = number));
        let mut cycles: Vec<Vec<ChainStep>> = groups.iter().map(|_| Vec::new()).collect();
        for (clause, from, to) in
            steps().filter(|step| group_of[step.1.predicate] == group_of[step.2.predicate])
        {
            let known = clause.premises.iter().map(|premise| {
                let formula = invariants.definitions[premise.predicate].unwrap_or(Term::TRUE);
                horn.predicates[premise.predicate].instance(terms, formula, &premise.arguments)
            });
            let known: Vec<Term> = known.chain([clause.constraint]).collect();
            let ends = [from, to].map(|end| (end.predicate, end.arguments.clone()));
            cycles[group_of[from.predicate]].push(ChainStep { ends, condition: terms.and(known) });
        }
        cycles.retain(|links| !links.is_empty());
        cycles
    }

    /// The formula that `link` makes `ranks` fall.
    pub fn falls(&self, link: &ChainStep, ranks: &[Vec<Term>], terms: &mut Terms) -> Term {
        let [before, after] = link.ends.each_ref().map(|(predicate, arguments)| {
            ranks[*predicate]
                .iter()
                .map(|&rank| self.0.predicates[*predicate].instance(terms, rank, arguments))
                .collect::<Vec<_>>()
        });
        let zero = terms.int(0);
        before.into_iter().zip(after).rfold(Term::FALSE, |later, (before, after)| {
            let here = [
                terms.apply(NumberOp::Less, &[after, before]),
                terms.apply(NumberOp::LessEqual, &[zero, before]),
            ];
            let level = terms.apply(NumberOp::LessEqual, &[after, before]);
            let ways = [terms.and(here), terms.and([level, later])];
            terms.or(ways)
        })
    }
}
