//! How clauses came about, which is enough to lift a derivation by evaluation alone.

use super::tidy::Definitions;
use quod_base::{Budget, Map, Set, Stopped};
use quod_model::{Derivation, Horn};
use quod_term::{Evaluator, Term, Terms, Value};

/// The last step in the making of a clause. Its numbers are positions of earlier steps.
pub(super) enum Origin {
    /// The clause at this position in the source.
    Given(usize),
    /// Variables were replaced.
    Solved(usize, Definitions),
    /// The premise of `outer` at `position` gave way to the `count` premises of a copy of `inner`.
    Resolved {
        outer: usize,
        position: usize,
        inner: usize,
        count: usize,
        renaming: Vec<(Term, Term)>,
    },
}

/// A use of a clause that is still to be expanded.
struct Use {
    origin: usize,
    premises: Vec<usize>,
    values: Vec<(Term, Value)>,
}

/// `derivation` over the clauses of `source`. `current` gives the origin of each clause that it uses.
pub(super) fn expand(
    origins: &[Origin],
    current: &[usize],
    source: &Horn,
    derivation: Derivation,
    terms: &Terms,
    budget: &Budget,
) -> Result<Derivation, Stopped> {
    let (mut lifted, mut places) = (Derivation::default(), Vec::new());
    let (mut evaluators, mut variables) = (Map::default(), Map::<usize, Set<Term>>::default());
    for inference in derivation.0 {
        budget.poll()?;
        let premises = inference.premises.iter().map(|&premise| places[premise]).collect();
        let mut next =
            Use { origin: current[inference.clause], premises, values: inference.values };
        // Uses that wait for the premise at a position.
        let mut waiting: Vec<(Use, usize)> = Vec::new();
        loop {
            match &origins[next.origin] {
                Origin::Solved(earlier, definitions) => {
                    let compile =
                        || Evaluator::new(terms, definitions.iter().map(|&(_, term)| term));
                    let evaluator = evaluators.entry(next.origin).or_insert_with(compile);
                    evaluator.assign(terms, &next.values);
                    next.values.extend(
                        definitions
                            .iter()
                            .map(|&(variable, term)| (variable, evaluator.get(term).clone())),
                    );
                    next.origin = *earlier;
                }
                &Origin::Resolved { outer, position, inner, count, ref renaming } => {
                    let known: Map<Term, &Value> =
                        next.values.iter().map(|(variable, value)| (*variable, value)).collect();
                    let values = renaming
                        .iter()
                        .filter_map(|(old, new)| Some((*old, (*known.get(new)?).clone())))
                        .collect();
                    let premises = next.premises.drain(position..position + count).collect();
                    waiting.push((Use { origin: outer, ..next }, position));
                    next = Use { origin: inner, premises, values };
                }
                &Origin::Given(clause) => {
                    let own = variables.entry(clause).or_insert_with(|| {
                        terms.variables(source.clauses[clause].roots()).into_iter().collect()
                    });
                    next.values.retain(|(variable, _)| own.contains(variable));
                    let place = lifted.infer(clause, next.premises, next.values);
                    let Some((outer, position)) = waiting.pop() else {
                        places.push(place);
                        break;
                    };
                    next = outer;
                    next.premises.insert(position, place);
                }
            }
        }
    }
    Ok(lifted)
}
