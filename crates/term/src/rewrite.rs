//! Simplification. Every rule keeps a term's value under all assignments.

use crate::{BitsOp, Comparison, IBig, Linear, NumberOp, Op, RBig, Sort, Term, Terms, Value};
use dashu_base::RemEuclid;
use quod_base::Map;

/// Larger conjunctions and disjunctions are not merged into their users, which would copy them.
const LARGEST_MERGED: usize = 64;

/// Simplifies terms, and remembers its results from one use to the next.
#[derive(Default)]
pub struct Rewriter(Map<Term, Term>);

impl Rewriter {
    /// Also replaces `from` by `to`. No earlier [`Self::apply`] may have met `from`.
    pub fn replace(&mut self, from: Term, to: Term) {
        self.0.insert(from, to);
    }

    /// `term`, simplified. Arithmetic comes out in the normal form of [`Linear`] and [`Comparison`].
    pub fn apply(&mut self, terms: &mut Terms, term: Term) -> Term {
        for below in terms.subterms_until([term], |below| self.0.contains_key(&below)) {
            let image = terms.map_arguments(below, |argument| self.0[&argument]);
            self.0.insert(below, terms.simplify_root(image));
        }
        self.0[&term]
    }
}

impl Terms {
    /// `term` with the rules applied at its root only.
    pub fn simplify_root(&mut self, term: Term) -> Term {
        let sort = self.sort(term);
        let rewritten = match (self.op(term), self.arguments(term)) {
            (op @ (Op::And | Op::Or), _) => Some(self.flatten(op, term)),
            (Op::Equal, &[left, right]) => self.equation(term, left, right),
            (Op::Number(NumberOp::Less | NumberOp::LessEqual), _) => {
                Comparison::of(self, term).map(|normal| normal.term(self))
            }
            (Op::Number(NumberOp::Modulo), &[dividend, divisor]) => {
                self.remainder(dividend, divisor)
            }
            (Op::Number(NumberOp::Divide), &[dividend, divisor])
                if self.value(divisor) == Some(&Value::int(1)) =>
            {
                Some(dividend)
            }
            (Op::Number(_), _) => Some(Linear::of(self, term).term(self, sort)),
            (Op::Ite, &[condition, then, otherwise]) => self.choice(condition, then, otherwise),
            (Op::Select, &[array, index]) => Some(self.read(array, index)),
            (Op::Bits(op), &[left, right]) => self.vector(op, left, right).or_else(|| {
                let commutes = matches!(
                    op,
                    BitsOp::Add | BitsOp::Multiply | BitsOp::And | BitsOp::Or | BitsOp::Xor
                );
                commutes.then(|| self.vector(op, right, left))?
            }),
            (
                Op::Bits(BitsOp::Extract { .. } | BitsOp::ZeroExtend(_) | BitsOp::SignExtend(_)),
                &[whole],
            ) => (self.sort(whole) == sort).then_some(whole),
            _ => None,
        };
        rewritten.unwrap_or(term)
    }

    fn flatten(&mut self, op: Op, term: Term) -> Term {
        let mut parts = Vec::new();
        for &part in self.arguments(term) {
            let inner = self.arguments(part);
            parts.extend(if self.op(part) == op && inner.len() <= LARGEST_MERGED {
                inner
            } else {
                std::slice::from_ref(&part)
            });
        }
        parts.sort_unstable();
        let opposed = |&part: &Term| {
            self.op(part) == Op::Not && parts.binary_search(&self.arguments(part)[0]).is_ok()
        };
        if parts.iter().any(opposed) { Term::from(op == Op::Or) } else { self.apply(op, &parts) }
    }

    fn equation(&mut self, term: Term, left: Term, right: Term) -> Option<Term> {
        for (constant, other) in [(left, right), (right, left)] {
            match (self.op(other), self.arguments(other)) {
                (Op::Ite, &[condition, then, otherwise])
                    if [constant, then, otherwise]
                        .iter()
                        .all(|&term| self.value(term).is_some()) =>
                {
                    let either = then == constant || otherwise == constant;
                    return Some(if either {
                        self.signed(condition, then == constant)
                    } else {
                        Term::FALSE
                    });
                }
                (Op::Not, &[inner]) if inner == constant => return Some(Term::FALSE),
                _ => {}
            }
        }
        Comparison::of(self, term).map(|normal| normal.term(self))
    }

    fn remainder(&mut self, dividend: Term, divisor: Term) -> Option<Term> {
        let modulus: IBig =
            Some(self.value(divisor)?.as_int().clone()).filter(|modulus| !modulus.is_zero())?;
        let mut sum = Linear::of(self, dividend);
        for number in sum.parts.iter_mut().map(|part| &mut part.1).chain([&mut sum.constant]) {
            // Small negative coefficients are kept, since solvers do better with small numbers.
            let reduced = RBig::from(number.numerator().rem_euclid(&modulus));
            if reduced <= -number.clone() || *number > RBig::ZERO {
                *number = reduced;
            }
        }
        sum.parts.retain(|part| !part.1.is_zero());
        let dividend = sum.term(self, Sort::Int);
        Some(self.apply(NumberOp::Modulo, &[dividend, divisor]))
    }

    fn choice(&mut self, condition: Term, then: Term, otherwise: Term) -> Option<Term> {
        if self.op(condition) == Op::Not {
            return Some(self.ite(self.arguments(condition)[0], otherwise, then));
        }
        let (op, positive, other) = match (then, otherwise) {
            (Term::TRUE, other) => (Op::Or, true, other),
            (Term::FALSE, other) => (Op::And, false, other),
            (other, Term::TRUE) => (Op::Or, false, other),
            (other, Term::FALSE) => (Op::And, true, other),
            _ => return None,
        };
        let condition = self.signed(condition, positive);
        Some(self.apply(op, &[condition, other]))
    }

    fn read(&mut self, mut array: Term, index: Term) -> Term {
        loop {
            match (self.op(array), self.arguments(array)) {
                (Op::Fill, &[_, element]) => return element,
                (Op::Store, &[_, written, element]) if written == index => return element,
                (Op::Store, &[inner, written, _]) if self.always_differ(written, index) => {
                    array = inner
                }
                _ => return self.apply(Op::Select, &[array, index]),
            }
        }
    }

    fn always_differ(&self, left: Term, right: Term) -> bool {
        if self.sort(left).is_number() {
            let difference = Linear::difference(self, left, right);
            difference.parts.is_empty() && !difference.constant.is_zero()
        } else {
            self.value(left).zip(self.value(right)).is_some_and(|(left, right)| left != right)
        }
    }

    fn vector(&mut self, op: BitsOp, left: Term, right: Term) -> Option<Term> {
        if left == right {
            return match op {
                BitsOp::And | BitsOp::Or => Some(left),
                BitsOp::Xor | BitsOp::Subtract => Some(self.constant(Value::zero(self.sort(left)))),
                BitsOp::UnsignedLess | BitsOp::SignedLess => Some(Term::FALSE),
                _ => None,
            };
        }
        if op == BitsOp::Add && self.op(right) == BitsOp::Negate.into() {
            return Some(self.apply(BitsOp::Subtract, &[left, self.arguments(right)[0]]));
        }
        match (op, i8::try_from(self.value(right)?.as_bits().signed()).ok()?) {
            (BitsOp::Add | BitsOp::Subtract | BitsOp::Or | BitsOp::Xor, 0)
            | (BitsOp::ShiftLeft | BitsOp::ShiftRight | BitsOp::SignedShiftRight, 0)
            | (BitsOp::Multiply | BitsOp::UnsignedDivide, 1)
            | (BitsOp::And, -1) => Some(left),
            (BitsOp::And | BitsOp::Multiply, 0) | (BitsOp::Or, -1) => Some(right),
            (BitsOp::Multiply, -1) => Some(self.apply(BitsOp::Negate, &[left])),
            (BitsOp::UnsignedLess, 0) => Some(Term::FALSE),
            _ => None,
        }
    }
}
