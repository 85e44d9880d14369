//! Bit-vector terms as polynomials. An identity such as `(a + b) * c == a * c + b * c` defeats a SAT
//! solver, and is plain in this form.

use quod_base::Map;
use quod_term::{BitsOp, Op, Sort, Term, Terms};
use std::collections::BTreeMap;

/// A term with more monomials than this is not multiplied out.
const LARGEST: usize = 256;

/// Sorted factors with their coefficient, modulo 2^128 and so modulo any smaller power of two.
type Polynomial = BTreeMap<Vec<Term>, u128>;

#[derive(Default)]
pub(super) struct Polynomials(Map<Term, Polynomial>);

fn is_ring_operation(op: Op) -> bool {
    matches!(op, Op::Bits(BitsOp::Add | BitsOp::Subtract | BitsOp::Multiply | BitsOp::Negate))
}

fn add(sum: &mut Polynomial, factors: Vec<Term>, coefficient: u128, mask: u128) {
    match sum.remove(&factors).unwrap_or(0).wrapping_add(coefficient) & mask {
        0 => {}
        total => drop(sum.insert(factors, total)),
    }
}

impl Polynomials {
    /// Whether two terms are equal, if their difference is a constant.
    pub fn compare(&mut self, terms: &Terms, left: Term, right: Term) -> Option<bool> {
        let Sort::Bits(width @ ..=128) = terms.sort(left) else { return None };
        let mask = u128::MAX >> (128 - width);
        if !is_ring_operation(terms.op(left)) && !is_ring_operation(terms.op(right)) {
            return None;
        }
        for term in terms.subterms_until([left, right], |term| {
            self.0.contains_key(&term) || !is_ring_operation(terms.op(term))
        }) {
            let arguments = terms.arguments(term);
            let (first, last) =
                (self.get(terms, arguments[0]), self.get(terms, arguments[arguments.len() - 1]));
            let mut result = Polynomial::new();
            match terms.op(term) {
                Op::Bits(BitsOp::Multiply) if first.len() * last.len() > 16 * LARGEST => {
                    result = [(vec![term], 1)].into()
                }
                Op::Bits(BitsOp::Multiply) => {
                    for (one, other) in
                        first.iter().flat_map(|one| last.iter().map(move |other| (one, other)))
                    {
                        let mut factors = [&one.0[..], other.0].concat();
                        factors.sort_unstable();
                        add(&mut result, factors, one.1.wrapping_mul(*other.1), mask);
                    }
                }
                op => {
                    result = if op == BitsOp::Negate.into() { result } else { first };
                    let sign = if op == BitsOp::Add.into() { 1 } else { u128::MAX };
                    last.into_iter().for_each(|(factors, coefficient)| {
                        add(&mut result, factors, coefficient.wrapping_mul(sign), mask)
                    });
                }
            }
            let is_large =
                result.len() > LARGEST || result.keys().any(|factors| factors.len() > 16);
            self.0.insert(term, if is_large { [(vec![term], 1)].into() } else { result });
        }
        let mut difference = self.get(terms, left);
        self.get(terms, right).into_iter().for_each(|(factors, coefficient)| {
            add(&mut difference, factors, coefficient.wrapping_neg(), mask)
        });
        difference.keys().all(Vec::is_empty).then_some(difference.is_empty())
    }

    fn get(&self, terms: &Terms, term: Term) -> Polynomial {
        match terms
            .value(term)
            .map(|constant| u128::try_from(constant.as_bits().unsigned()).expect("128 bits"))
        {
            Some(0) => Polynomial::new(),
            Some(bits) => [(Vec::new(), bits)].into(),
            None => self.0.get(&term).cloned().unwrap_or_else(|| [(vec![term], 1)].into()),
        }
    }
}
