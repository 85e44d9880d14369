//! Equal operands give equal results. A solver that sees two multipliers as gates cannot find that
//! out, so two programs that compute alike are first compared with such operations left open.
//! This is Ackermann's reduction, with its lemmas added as models break them.

use quod_base::{Budget, Map, Set, Stopped};
use quod_smt::{SolverChoice, Valuation};
use quod_term::{BitsOp, FloatOp, Op, Substitution, Term, Terms, Value};

/// Up to this many operations, the exact query gets the lemmas for all their pairs.
const FEW: usize = 32;

/// Whether it is worth leaving open and, if so, whether its two operands may change places.
fn costly(terms: &Terms, term: Term) -> Option<bool> {
    use BitsOp::{SignedDivide, SignedRemainder, UnsignedDivide, UnsignedRemainder};
    use FloatOp::{Add, Divide, Multiply, MultiplyAdd, Remainder, SquareRoot, Subtract};
    let is_linear = terms.arguments(term).iter().any(|&own| terms.value(own).is_some());
    match terms.op(term) {
        Op::Float(Add(_) | Multiply(_)) => Some(true),
        Op::Float(Subtract(_) | Divide(_) | MultiplyAdd(_) | SquareRoot(_) | Remainder) => {
            Some(false)
        }
        _ if is_linear => None,
        Op::Bits(BitsOp::Multiply) => Some(true),
        Op::Bits(UnsignedDivide | UnsignedRemainder | SignedDivide | SignedRemainder) => {
            Some(false)
        }
        _ => None,
    }
}

fn lemma(terms: &mut Terms, [one, other]: [Term; 2]) -> Term {
    let (own, mut others) = (terms.arguments(one).to_vec(), terms.arguments(other).to_vec());
    let mut ways = vec![terms.all_equal(&own, &others)];
    if costly(terms, one) == Some(true) {
        others.reverse();
        ways.push(terms.all_equal(&own, &others));
    }
    let (premise, conclusion) = (terms.or(ways), terms.equal(one, other));
    terms.implies(premise, conclusion)
}

/// A formula with the models of `query`: false if congruence shows that there are none, and else
/// `query` with the lemmas that may help to show it.
pub(crate) fn strengthen(
    terms: &mut Terms,
    query: Term,
    choice: &SolverChoice,
    budget: &Budget,
) -> Result<Term, Stopped> {
    let open: Vec<Term> =
        terms.subterms([query]).into_iter().filter(|&own| costly(terms, own).is_some()).collect();
    if open.len() < 2 {
        return Ok(query);
    }
    let mut image =
        Substitution::new(open.iter().map(|&own| (own, terms.variable("open", terms.sort(own)))));
    let (mut solver, mut lemmas, mut known) =
        (choice.start(terms, &[])?, Vec::new(), Set::default());
    let mut formulas = vec![image.apply(terms, query)];
    // Each operation as its operands and then its result.
    let mut rows: Vec<Vec<Term>> = Vec::new();
    for &own in &open {
        let parts = [terms.arguments(own), &[own]].concat();
        rows.push(parts.into_iter().map(|part| image.apply(terms, part)).collect());
    }
    loop {
        if !solver.check(terms, &formulas, budget)? {
            return Ok(Term::FALSE);
        }
        let (mut model, mut firsts) =
            (Valuation::read(&mut *solver, terms, &formulas)?, Map::default());
        let count = lemmas.len();
        for (&own, row) in open.iter().zip(&rows) {
            let mut operands: Vec<Value> =
                row.iter().map(|&part| model.value(terms, part).clone()).collect();
            let (result, op) = (operands.pop().expect("a result"), terms.op(own));
            let mut keys = vec![operands.clone()];
            operands.reverse();
            keys.extend((costly(terms, own) == Some(true)).then_some(operands));
            for key in keys {
                let (first, expected) = firsts.entry((op, key)).or_insert((own, result.clone()));
                if *expected != result && known.insert([*first, own]) {
                    lemmas.push(lemma(terms, [*first, own]));
                }
            }
        }
        if lemmas.len() == count {
            break;
        }
        formulas.extend(lemmas[count..].iter().map(|&own| image.apply(terms, own)));
    }
    for (position, &own) in open.iter().enumerate().filter(|_| open.len() <= FEW) {
        for &earlier in &open[..position] {
            let shape = |term| (terms.op(term), terms.sort(term), terms.arguments(term).len());
            if shape(earlier) == shape(own) && known.insert([earlier, own]) {
                lemmas.push(lemma(terms, [earlier, own]));
            }
        }
    }
    Ok(terms.and(lemmas.into_iter().chain([query])))
}
