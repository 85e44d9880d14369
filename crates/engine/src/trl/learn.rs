//! Transitive projection: from one pass through a loop to a transitive relation that includes it.

use quod_base::{Map, Set};
use quod_smt::{Valuation, project};
use quod_term::{Comparison, Linear, NumberOp, Op, RBig, Sign, Sort, Term, Terms};

/// The number of passes through a loop, once for integers and once for reals.
#[derive(Clone, Copy)]
pub(super) struct Passes(pub [Term; 2]);

impl Passes {
    pub fn new(terms: &mut Terms) -> Self {
        Self([Sort::Int, Sort::Real].map(|sort| terms.variable("passes", sort)))
    }
}

/// A transitive relation between `before` and `after` that holds in `model` for one pass. `body`
/// is true in `model`, and leads from the one to the other.
///
/// The relation says what holds before, what holds after, and how the numbers change. Changes add
/// up, so the constants that bound them are multiplied by the number of passes.
pub(super) fn transitive(
    terms: &mut Terms,
    model: &mut Valuation,
    body: &[Term],
    [before, after]: [&[Term]; 2],
    passes: Passes,
) -> Term {
    let mut parts = Vec::new();
    for side in [before, after] {
        let side: Set<Term> = side.iter().copied().collect();
        parts.extend(project(terms, model, body, &|variable| side.contains(&variable)));
    }
    let (mut changes, mut body) = (Map::default(), body.to_vec());
    for (&old, &new) in before.iter().zip(after) {
        if terms.sort(old).is_number() {
            let (change, difference) = (terms.copy(old, ".change"), terms.subtract(new, old));
            let value = model.value(terms, difference).clone();
            model.insert(change, value);
            body.push(terms.equal(change, difference));
            changes.insert(change, Linear::difference(terms, new, old));
        } else {
            let same = terms.equal(old, new);
            parts.extend(model.holds(terms, same).then_some(same));
        }
    }
    for literal in project(terms, model, &body, &|variable| changes.contains_key(&variable)) {
        parts.extend(repeated(terms, literal, &changes, passes));
    }
    let read = terms.variables(parts.iter().copied());
    for count in passes.0.into_iter().filter(|count| read.contains(count)) {
        let one = terms.number(terms.sort(count), 1);
        parts.push(terms.apply(NumberOp::LessEqual, &[one, count]));
    }
    terms.and(parts)
}

/// What `literal`, about the changes in one pass, says about those in many.
fn repeated(
    terms: &mut Terms,
    literal: Term,
    changes: &Map<Term, Linear>,
    passes: Passes,
) -> Option<Term> {
    let total = |terms: &Terms, sum: &Linear| {
        let count = passes.0[usize::from(terms.sort(sum.parts.first()?.0) == Sort::Real)];
        sum.parts
            .iter()
            .try_fold(Linear::atom(count).times(&sum.constant), |all, (atom, factor)| {
                Some(all.plus(factor, changes.get(atom)?))
            })
    };
    let Comparison { sum, sign } = Comparison::of(terms, literal)?;
    if let Some(total) = total(terms, &sum) {
        return Some(Comparison::literal(terms, total, sign));
    }
    let (Sign::Zero, [(atom, factor)]) = (sign, &sum.parts[..]) else { return None };
    let (Op::Number(NumberOp::Modulo), &[dividend, divisor]) =
        (terms.op(*atom), terms.arguments(*atom))
    else {
        return None;
    };
    if *factor != RBig::ONE || terms.value(divisor).is_none() {
        return None;
    }
    let mut multiple = Linear::of(terms, dividend);
    multiple.constant += &sum.constant;
    let multiple = total(terms, &multiple)?.term(terms, Sort::Int);
    let (rest, zero) = (terms.apply(NumberOp::Modulo, &[multiple, divisor]), terms.int(0));
    Some(terms.equal(rest, zero))
}
