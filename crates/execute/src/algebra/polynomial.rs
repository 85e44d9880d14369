//! Bit-vector terms as polynomials. An identity such as `(a + b) * c == a * c + b * c` defeats a SAT
//! solver, and is plain in this form. Where paths have been joined, it is shown for each side of the
//! newest join; a loop that keeps the identity then leads both sides to that of the round before.

use quod_base::Map;
use quod_term::{BitsOp, Op, Sort, Term, Terms};
use std::collections::BTreeMap;

/// A term with more monomials or a higher degree than this is not multiplied out.
const LARGEST: usize = 256;
const HIGHEST_DEGREE: usize = 16;
/// How many joins deep an identity is followed.
const DEEPEST: usize = 400;
/// All the splitting of joins may make one monomial for each term, and this many more.
const FREE_MONOMIALS: usize = 50_000;

/// Sorted factors with their coefficient, modulo a power of two.
type Polynomial = BTreeMap<Vec<Term>, u128>;

#[derive(Default)]
pub(super) struct Polynomials {
    expanded: Map<Term, Polynomial>,
    vanishing: Map<Polynomial, bool>,
    spent: usize,
}

fn is_ring_operation(op: Op) -> bool {
    matches!(op, Op::Bits(BitsOp::Add | BitsOp::Subtract | BitsOp::Multiply | BitsOp::Negate))
}

/// Adds `scale` times `monomials` to `sum`.
fn add(
    sum: &mut Polynomial,
    monomials: impl IntoIterator<Item = (Vec<Term>, u128)>,
    scale: u128,
    mask: u128,
) {
    for (factors, coefficient) in monomials {
        let old = sum.remove(&factors).unwrap_or(0);
        match old.wrapping_add(coefficient.wrapping_mul(scale)) & mask {
            0 => {}
            total => drop(sum.insert(factors, total)),
        }
    }
}

fn product(left: &Polynomial, right: &Polynomial, mask: u128) -> Option<Polynomial> {
    (left.len() * right.len() <= 16 * LARGEST).then_some(())?;
    let mut result = Polynomial::new();
    for (own, &scale) in left {
        let times = |(other, &coefficient): (&Vec<Term>, &u128)| {
            let mut factors = [&own[..], other].concat();
            factors.sort_unstable();
            (factors, coefficient)
        };
        add(&mut result, right.iter().map(times), scale, mask);
    }
    Some(result)
}

impl Polynomials {
    /// Whether two terms are equal, if their difference is seen to be a constant.
    pub fn compare(&mut self, terms: &Terms, left: Term, right: Term) -> Option<bool> {
        let Sort::Bits(width @ ..=128) = terms.sort(left) else { return None };
        let mask = u128::MAX >> (128 - width);
        if !is_ring_operation(terms.op(left)) && !is_ring_operation(terms.op(right)) {
            return None;
        }
        let mut difference = self.expand(terms, left, mask);
        add(&mut difference, self.expand(terms, right, mask), u128::MAX, mask);
        if difference.keys().all(Vec::is_empty) {
            return Some(difference.is_empty());
        }
        self.vanishes(terms, difference, mask, DEEPEST).then_some(true)
    }

    fn expand(&mut self, terms: &Terms, root: Term, mask: u128) -> Polynomial {
        let is_done =
            |term| self.expanded.contains_key(&term) || !is_ring_operation(terms.op(term));
        for term in terms.subterms_until([root], is_done) {
            let arguments = terms.arguments(term);
            let [first, last] =
                [0, arguments.len() - 1].map(|side| self.get(terms, arguments[side]));
            let result = match terms.op(term) {
                Op::Bits(BitsOp::Multiply) => product(&first, &last, mask),
                op => {
                    let mut sum =
                        if op == BitsOp::Negate.into() { Polynomial::new() } else { first };
                    add(&mut sum, last, if op == BitsOp::Add.into() { 1 } else { u128::MAX }, mask);
                    Some(sum)
                }
            };
            let is_small = |result: &Polynomial| {
                result.len() <= LARGEST
                    && result.keys().all(|factors| factors.len() <= HIGHEST_DEGREE)
            };
            self.expanded
                .insert(term, result.filter(is_small).unwrap_or_else(|| [(vec![term], 1)].into()));
        }
        self.get(terms, root)
    }

    fn get(&self, terms: &Terms, term: Term) -> Polynomial {
        match terms
            .value(term)
            .map(|constant| u128::try_from(constant.as_bits().unsigned()).expect("128 bits"))
        {
            Some(0) => Polynomial::new(),
            Some(bits) => [(Vec::new(), bits)].into(),
            None => self.expanded.get(&term).cloned().unwrap_or_else(|| [(vec![term], 1)].into()),
        }
    }

    /// Whether `polynomial` is seen to be zero, whichever way its choices go.
    fn vanishes(
        &mut self,
        terms: &Terms,
        polynomial: Polynomial,
        mask: u128,
        depth: usize,
    ) -> bool {
        let choices = polynomial.keys().flatten().filter(|&&factor| terms.op(factor) == Op::Ite);
        let Some(&newest) = choices.max() else { return polynomial.is_empty() };
        if let Some(&known) = self.vanishing.get(&polynomial) {
            return known;
        }
        let condition = terms.arguments(newest)[0];
        let vanishes = depth > 0
            && [1, 2].into_iter().all(|branch| {
                self.case(terms, &polynomial, (condition, branch), mask)
                    .is_some_and(|case| self.vanishes(terms, case, mask, depth - 1))
            });
        self.vanishing.insert(polynomial, vanishes);
        vanishes
    }

    /// `polynomial` where each choice on `condition` is its argument at the position `branch`.
    fn case(
        &mut self,
        terms: &Terms,
        polynomial: &Polynomial,
        (condition, branch): (Term, usize),
        mask: u128,
    ) -> Option<Polynomial> {
        let mut sum = Polynomial::new();
        for (factors, &coefficient) in polynomial {
            let mut monomial = Polynomial::from([(Vec::new(), 1)]);
            for &factor in factors {
                let is_chosen =
                    terms.op(factor) == Op::Ite && terms.arguments(factor)[0] == condition;
                let factor = if is_chosen { terms.arguments(factor)[branch] } else { factor };
                monomial = product(&monomial, &self.expand(terms, factor, mask), mask)?;
                self.spent += monomial.len();
            }
            (self.spent <= FREE_MONOMIALS + terms.count()).then_some(())?;
            add(&mut sum, monomial, coefficient, mask);
        }
        Some(sum).filter(|sum| sum.len() <= LARGEST)
    }
}
