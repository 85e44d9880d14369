//! Folds of the same operands in different orders: sums, products, bitwise operations, minima and
//! maxima. A SAT solver takes exponential time to see that two such folds are equal.

use quod_base::Map;
use quod_term::{BitsOp, Op, Term, Terms};

/// All comparisons together may visit this many terms for each that exists.
const VISITS: usize = 4;

/// An operation that is associative and commutative.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fold {
    Plain(BitsOp),
    /// The greater of two by this order, or the smaller.
    Extreme(BitsOp, bool),
}

#[derive(Default)]
pub(super) struct Folds {
    visited: usize,
}

/// The operation at the root of `term` and its operands, if it is a fold.
fn split(terms: &Terms, term: Term) -> Option<(Fold, [Term; 2])> {
    use BitsOp::{Add, And, Multiply, Or, SignedLess, UnsignedLess, Xor};
    match (terms.op(term), terms.arguments(term)) {
        (Op::Bits(op @ (Add | Multiply | And | Or | Xor)), &[left, right]) => {
            Some((Fold::Plain(op), [left, right]))
        }
        (Op::Ite, &[condition, then, otherwise]) => {
            let Op::Bits(less @ (SignedLess | UnsignedLess)) = terms.op(condition) else {
                return None;
            };
            let sides = terms.arguments(condition);
            let is_greater = sides == [otherwise, then];
            (is_greater || sides == [then, otherwise])
                .then_some((Fold::Extreme(less, is_greater), [then, otherwise]))
        }
        _ => None,
    }
}

impl Folds {
    /// Whether two terms are seen to be the same function of one fold.
    pub fn are_equal(&mut self, terms: &Terms, mut left: Term, mut right: Term) -> bool {
        while terms.op(left) == terms.op(right) && self.visited < VISITS * terms.count() {
            self.visited += 1;
            let (own, theirs) = (terms.arguments(left), terms.arguments(right));
            let mut differing = own.iter().zip(theirs).filter(|(one, other)| one != other);
            match (differing.next(), differing.next(), split(terms, left)) {
                (Some((&one, &other)), None, _) if own.len() == theirs.len() => {
                    (left, right) = (one, other)
                }
                (Some(_), _, Some((fold, _))) => {
                    let [own, theirs] = [left, right].map(|side| self.operands(terms, side, fold));
                    return own.is_some() && own == theirs;
                }
                _ => break,
            }
        }
        false
    }

    /// The operands of `root` as a `fold`, each with how often it counts.
    fn operands(&mut self, terms: &Terms, root: Term, fold: Fold) -> Option<Map<Term, u64>> {
        let parts = |term: Term| split(terms, term).filter(|own| own.0 == fold).map(|own| own.1);
        let mut pending = std::collections::BTreeMap::from([(root, 1u64)]);
        let mut operands = Map::default();
        // A term is greater than its arguments, so it is counted in full before it is taken apart.
        while let Some((term, count)) = pending.pop_last() {
            self.visited += 1;
            let count = match fold {
                Fold::Plain(BitsOp::Add | BitsOp::Multiply) => count,
                Fold::Plain(BitsOp::Xor) if count % 2 == 0 => continue,
                _ => 1,
            };
            let Some(parts) = parts(term) else {
                operands.insert(term, count);
                continue;
            };
            for part in parts {
                let total = pending.entry(part).or_default();
                *total = total.checked_add(count)?;
            }
        }
        Some(operands)
    }
}
