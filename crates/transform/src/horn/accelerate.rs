//! Shortcuts through loops. A case of a loop that adds constants under a convex guard can be taken
//! any number of times at once, so a solver finds in a few steps what takes a run thousands.

use quod_base::{Map, Stopped};
use quod_model::{Application, Clause, Context, Derivation, Horn, Lift, Solution, Transform};
use quod_smt::{Valuation, implicant};
use quod_term::{
    Comparison, IBig, Linear, NumberOp, RBig, Rewriter, Sign, Sort, Term, Terms, Value,
};

/// How many cases of one loop are looked at.
const MOST_CASES: usize = 16;
/// The most values that a derivation may hold once its shortcuts are spelled out.
const MOST_VALUES: usize = 1 << 24;

/// Adds clauses that take a loop many times at once.
#[derive(Clone, Copy, Debug, Default)]
pub struct Accelerate;

/// The clauses that [`Accelerate`] added, in order.
pub struct Shortcuts(Vec<Shortcut>);

struct Shortcut {
    clause: usize,
    count: Term,
    /// The loop's variables, each with its name in the shortcut and what one round adds to it.
    variables: Vec<(Term, Term, Option<IBig>)>,
}

impl Transform<Horn> for Accelerate {
    type Target = Horn;
    type Lift = Shortcuts;

    fn apply(&self, source: &Horn, context: &mut Context) -> Result<(Horn, Shortcuts), Stopped> {
        let (terms, mut horn, mut shortcuts) = (&mut context.terms, source.clone(), Vec::new());
        for (position, given) in source.clauses.iter().enumerate() {
            let ([premise], Some(target)) = (&given.premises[..], given.target()) else { continue };
            if premise.predicate != target {
                continue;
            }
            let state: Vec<Term> = source.predicates[target]
                .parameters
                .iter()
                .map(|&parameter| terms.copy(parameter, ""))
                .collect();
            let (clause, renamed) = given.with_premise_variables(terms, &state);
            let next = &clause.head.as_ref().expect("a loop").arguments;
            let mut solver = context.solver.start_incremental(terms, &clause.roots())?;
            solver.assert(terms, clause.constraint)?;
            for (&old, &new) in state.iter().zip(next) {
                let same =
                    if terms.sort(old) == Sort::Int { Term::TRUE } else { terms.equal(old, new) };
                solver.assert(terms, same)?;
            }
            for _ in 0..MOST_CASES {
                if !solver.check(terms, &[], &context.budget)? {
                    break;
                }
                let mut model = Valuation::read(&mut *solver, terms, &clause.roots())?;
                let integers =
                    state.iter().zip(next).filter(|pair| terms.sort(*pair.0) == Sort::Int);
                let steps = integers.map(|(&old, &new)| {
                    (old, model.sum(terms, &Linear::difference(terms, new, old)).floor())
                });
                let steps: Map<Term, IBig> = steps.filter(|(_, step)| !step.is_zero()).collect();
                let one = terms.int(1);
                let moved: Vec<Term> =
                    state.iter().map(|&old| advance(terms, &steps, old, one)).collect();
                let formulas = [clause.constraint, terms.all_equal(next, &moved)];
                let literals = implicant(terms, &mut model, &formulas);
                let guard = terms.and(literals.iter().copied());
                let elsewhere = terms.not(guard);
                solver.assert(terms, elsewhere)?;
                if steps.is_empty()
                    || !literals.iter().all(|&literal| is_convex(terms, &steps, literal))
                {
                    continue;
                }
                let count = terms.variable("rounds", Sort::Int);
                let earlier = terms.subtract(count, one);
                let parts = [
                    guard,
                    advance(terms, &steps, guard, earlier),
                    terms.apply(NumberOp::Less, &[one, count]),
                ];
                let head = Application {
                    predicate: target,
                    arguments: state
                        .iter()
                        .map(|&old| advance(terms, &steps, old, count))
                        .collect(),
                };
                horn.clauses.push(Clause {
                    premises: clause.premises.clone(),
                    constraint: terms.and(parts),
                    head: Some(head),
                });
                let names = terms
                    .variables(given.roots())
                    .into_iter()
                    .map(|old| (old, *renamed.get(&old).unwrap_or(&old)));
                let variables =
                    names.map(|(old, new)| (old, new, steps.get(&new).cloned())).collect();
                shortcuts.push(Shortcut { clause: position, count, variables });
            }
        }
        if shortcuts.is_empty() {
            return Err(Stopped::Declined("no loop counts".into()));
        }
        Ok((horn, Shortcuts(shortcuts)))
    }
}

/// `term` after `count` rounds.
fn advance(terms: &mut Terms, steps: &Map<Term, IBig>, term: Term, count: Term) -> Term {
    let mut rewriter = Rewriter::default();
    for variable in terms.variables([term]) {
        if let Some(step) = steps.get(&variable) {
            let sum = Linear::atom(variable).plus(&step.clone().into(), &Linear::of(terms, count));
            rewriter.replace(variable, sum.term(terms, Sort::Int));
        }
    }
    rewriter.apply(terms, term)
}

/// Whether `literal` can hold in two rounds, and then holds in all between them.
fn is_convex(terms: &mut Terms, steps: &Map<Term, IBig>, literal: Term) -> bool {
    let (zero, one) = (terms.int(0), terms.int(1));
    let mut is_still =
        |term: Term| advance(terms, steps, term, one) == advance(terms, steps, term, zero);
    if is_still(literal) {
        return true;
    }
    let Some(Comparison { sum, sign: Sign::NotPositive | Sign::Negative }) =
        Comparison::of(terms, literal)
    else {
        return false;
    };
    let is_linear = |(atom, _): &(Term, RBig)| {
        terms.is_variable(*atom)
            || advance(terms, steps, *atom, one) == advance(terms, steps, *atom, zero)
    };
    sum.parts.iter().all(is_linear)
}

impl Lift<Horn, Horn> for Shortcuts {
    fn refutation(
        &self,
        source: &Horn,
        _: &Horn,
        derivation: Derivation,
        context: &mut Context,
    ) -> Result<Derivation, Stopped> {
        let (mut lifted, mut places, mut size) = (Derivation::default(), Vec::new(), 0);
        for inference in derivation.0 {
            let premises: Vec<usize> =
                inference.premises.iter().map(|&premise| places[premise]).collect();
            let Some(shortcut) =
                inference.clause.checked_sub(source.clauses.len()).map(|number| &self.0[number])
            else {
                places.push(lifted.infer(inference.clause, premises, inference.values));
                continue;
            };
            let (mut model, mut last) = (Valuation::new(inference.values), premises[0]);
            let count = usize::try_from(model.value(&context.terms, shortcut.count).as_int())
                .unwrap_or(usize::MAX);
            size = count.saturating_mul(shortcut.variables.len() + 2).saturating_add(size);
            if size > MOST_VALUES {
                return Err(Stopped::Declined(
                    "there seems to be a derivation, but it is too long to check".into(),
                ));
            }
            for round in 0..count {
                context.budget.poll()?;
                let values = shortcut.variables.iter().map(|(old, new, step)| {
                    let first = model.value(&context.terms, *new);
                    (
                        *old,
                        step.as_ref().map_or_else(
                            || first.clone(),
                            |step| Value::Int(first.as_int() + step * IBig::from(round)),
                        ),
                    )
                });
                last = lifted.infer(shortcut.clause, vec![last], values.collect());
            }
            places.push(last);
        }
        Ok(lifted)
    }

    fn proof(
        &self,
        _: &Horn,
        _: &Horn,
        solution: Solution,
        _: &mut Context,
    ) -> Result<Solution, Stopped> {
        Ok(solution)
    }
}
