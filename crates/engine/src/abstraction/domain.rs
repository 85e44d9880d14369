//! Abstract domains. In each, a precision is a list of terms, and an abstract state is a cube that
//! gives some of them their values.

use super::steps::Transition;
use quod_base::{OrderedSet, Set, Stopped};
use quod_model::Context;
use quod_smt::Solver;
use quod_term::{Term, Terms};

/// A variable that can take more values than this in one step is left unknown.
const MAX_VALUES: usize = 32;

/// What the states of an abstraction know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// The values of some variables.
    Explicit,
    /// The truth of some predicates, with a state for each combination.
    BooleanPredicates,
    /// Those predicates, or their negations, that hold in all successors.
    CartesianPredicates,
}

impl Domain {
    /// The terms that a precision needs in order to express `lemma`.
    pub(super) fn tracked(self, terms: &Terms, lemma: Term) -> Vec<Term> {
        match self {
            Self::Explicit => terms.variables([lemma]),
            Self::BooleanPredicates => terms.atoms([lemma]),
            Self::CartesianPredicates => {
                let mut tracked = terms.atoms([lemma]);
                tracked.extend(Some(lemma).filter(|&lemma| terms.value(lemma).is_none()));
                tracked
            }
        }
    }

    /// Cubes that cover the successors under the transition that `solver` holds.
    pub(super) fn successors(
        self,
        solver: &mut dyn Solver,
        transition: &mut Transition,
        precision: &OrderedSet<Term>,
        context: &mut Context,
    ) -> Result<Vec<Vec<Term>>, Stopped> {
        let (terms, budget) = (&mut context.terms, &context.budget);
        let mut tracked: Vec<(Term, Set<Term>)> =
            precision.iter().map(|&term| (term, Set::default())).collect();
        let mut cubes: Vec<Vec<Term>> = Vec::new();
        while solver.check(terms, &[], budget)? {
            let mut cube = Vec::new();
            for (term, seen) in &mut tracked {
                let after = transition.after(terms, *term);
                let value = solver.value(terms, after)?;
                let value = terms.constant(value);
                cube.push(terms.equal(*term, value));
                seen.extend(cube.last());
            }
            cubes.push(cube);
            // A cartesian state keeps only the terms that have one value.
            let most = if self == Self::CartesianPredicates { 1 } else { MAX_VALUES };
            let open = tracked.extract_if(.., |(_, seen)| seen.len() > most);
            let dropped: Set<Term> = open.flat_map(|(_, seen)| seen).collect();
            let mut changed = cubes.len() - 1;
            if !dropped.is_empty() {
                cubes.iter_mut().for_each(|cube| cube.retain(|one| !dropped.contains(one)));
                (cubes, changed) = (OrderedSet::from_iter(cubes).into_iter().collect(), 0);
            }
            if tracked.is_empty() {
                break;
            }
            for cube in &cubes[changed..] {
                let found = terms.and(cube.iter().copied());
                let found = transition.after(terms, found);
                let other = terms.not(found);
                solver.assert(terms, other)?;
            }
        }
        Ok(cubes)
    }
}
