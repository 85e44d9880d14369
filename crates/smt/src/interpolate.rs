//! Interpolants, from any solver that has models and cores.
//!
//! Formulas of bits get theirs from a SAT proof. For all others, each model of the second formula
//! is projected to a cube over the shared variables, and a lemma of the first formula excludes it.

use crate::{Blaster, Solver, SolverChoice, Valuation, farkas, has_only, implicant, project};
use quod_base::{Budget, Set, Stopped};
use quod_sat::Lit;
use quod_term::{Comparison, Term, Terms};

/// Computes interpolants. It is quickest for many pairs that have their second formula in common.
pub struct Interpolator {
    /// A solver for each side, unless the formulas are blasted.
    solvers: Option<[Box<dyn Solver>; 2]>,
    blaster: Blaster,
}

impl Interpolator {
    /// An interpolator for formulas like `sample`; see [`SolverChoice::start`].
    pub fn new(choice: &SolverChoice, terms: &Terms, sample: &[Term]) -> Result<Self, Stopped> {
        let solvers = match choice.blasts() && has_only(terms, sample, Blaster::handles) {
            true => None,
            false => Some([choice.start(terms, sample)?, choice.start(terms, sample)?]),
        };
        Ok(Self { solvers, blaster: Blaster::default() })
    }

    /// A formula over the variables that `first` and `second` share, which `first` implies and
    /// which contradicts `second`. `None` if both can be true at once.
    pub fn interpolate(
        &mut self,
        terms: &mut Terms,
        first: Term,
        second: Term,
        budget: &Budget,
    ) -> Result<Option<Term>, Stopped> {
        let mut shared = Set::from_iter(terms.variables([first]));
        let others = Set::from_iter(terms.variables([second]));
        shared.retain(|variable| others.contains(variable));
        let Some([source, target]) = &mut self.solvers else {
            return self.interpolate_bits(terms, [first, second], &shared, budget);
        };
        source.push()?;
        source.assert(terms, first)?;
        let mut goal = vec![second];
        let separated = loop {
            if !target.check(terms, &goal, budget)? {
                break true;
            }
            let cube = project_model(&mut **target, terms, second, &shared)?;
            match separate(&mut **source, terms, first, &cube, budget)? {
                Some(lemma) => goal.push(lemma),
                None => break false,
            }
        };
        source.pop()?;
        if !separated {
            return Ok(None);
        }
        let needed = target.core()?.into_iter().filter(|&lemma| lemma != second);
        let needed: Vec<Term> =
            needed.chain(goal[1..].contains(&second).then_some(second)).collect();
        Ok(Some(terms.and(needed)))
    }

    fn interpolate_bits(
        &mut self,
        terms: &mut Terms,
        sides: [Term; 2],
        shared: &Set<Term>,
        budget: &Budget,
    ) -> Result<Option<Term>, Stopped> {
        let mut roots = [Lit::TRUE; 2];
        for (root, side) in roots.iter_mut().zip(sides) {
            let mut parts = vec![self.blaster.literal(terms, side)?];
            for variable in terms.variables([side]) {
                let bits = self.blaster.known(variable).expect("just blasted").to_vec();
                let sort = terms.sort(variable);
                parts.extend(crate::float::conditions(&mut self.blaster.aig, sort, &bits));
            }
            *root = self.blaster.aig.all(&parts);
        }
        let aig = &mut self.blaster.aig;
        let Some(root) = quod_sat::interpolate(aig, roots[0], roots[1], budget)? else {
            return Ok(None);
        };
        let mut shared = Vec::from_iter(shared.iter().copied());
        shared.sort_unstable();
        let words = shared.into_iter().filter_map(|word| Some((word, self.blaster.known(word)?)));
        let signals = crate::signals(&self.blaster.aig, [root], words, terms);
        Ok(Some(terms.signed(signals[root.variable()], !root.is_negated())))
    }
}

/// A cube over `kept` that holds in the model that `solver` has just found, and in every state of
/// which `formula` can be true.
pub fn project_model(
    solver: &mut dyn Solver,
    terms: &mut Terms,
    formula: Term,
    kept: &Set<Term>,
) -> Result<Vec<Term>, Stopped> {
    let mut model = Valuation::read(solver, terms, &[formula])?;
    Ok(project(terms, &mut model, &[formula], &|variable| kept.contains(&variable)))
}

/// A lemma over the variables of `cube` that contradicts it and follows from `source`, which is
/// what `solver` holds. `None` if there is none; the solver then has a model of both.
pub fn separate(
    solver: &mut dyn Solver,
    terms: &mut Terms,
    source: Term,
    cube: &[Term],
    budget: &Budget,
) -> Result<Option<Term>, Stopped> {
    // Half of an equation is often enough, and then makes a far more general lemma.
    let mut literals = Vec::new();
    for &literal in cube {
        match Comparison::of(terms, literal).map(Comparison::inequalities) {
            Some(halves) => literals.extend(halves.iter().map(|half| half.term(terms))),
            None => literals.push(literal),
        }
    }
    if solver.check(terms, &literals, budget)? {
        return Ok(None);
    }
    let core = solver.core()?;
    let core = minimise(solver, terms, core, budget)?;
    let core = combine(solver, terms, source, &core, budget)?.unwrap_or(core);
    let core = terms.and(core);
    Ok(Some(terms.not(core)))
}

/// A part of `core` that is unsatisfiable too, and from which no literal can be left out.
fn minimise(
    solver: &mut dyn Solver,
    terms: &mut Terms,
    mut core: Vec<Term>,
    budget: &Budget,
) -> Result<Vec<Term>, Stopped> {
    let mut needed = 0;
    while needed < core.len() && core.len() > 1 {
        let others = [&core[..needed], &core[needed + 1..]].concat();
        if solver.check(terms, &others, budget)? {
            needed += 1;
        } else {
            core = solver.core()?;
        }
    }
    Ok(core)
}

/// `core` with its inequalities replaced by fewer weighted sums of them that still contradict
/// `source`. Such sums find relations between variables, where bounds would count without end.
fn combine(
    solver: &mut dyn Solver,
    terms: &mut Terms,
    source: Term,
    core: &[Term],
    budget: &Budget,
) -> Result<Option<Vec<Term>>, Stopped> {
    let (bounds, mut combined): (Vec<Term>, Vec<Term>) =
        core.iter().partition(|&&literal| Comparison::of(terms, literal).is_some());
    if bounds.len() < 2 {
        return Ok(None);
    }
    while solver.check(terms, &combined, budget)? {
        let mut model = Valuation::read(solver, terms, &[source])?;
        let case = implicant(terms, &mut model, &[source]);
        match farkas(terms, &bounds, &case, budget)? {
            Some(sum) if combined.len() < core.len() => combined.push(sum),
            _ => return Ok(None),
        }
    }
    solver.core().map(Some)
}
