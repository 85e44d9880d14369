//! Shorthands for building terms. Each panics on arguments of the wrong sort, so a front end
//! checks types first or calls [`Terms::try_apply`].

use crate::{ArraySort, BitsOp, IBig, NumberOp, Op, Sort, Term, Terms, Value};
use smallvec::SmallVec;

impl Terms {
    /// An integer constant.
    pub fn int(&mut self, number: impl Into<IBig>) -> Term {
        self.constant(Value::int(number))
    }

    /// A bit-vector constant: the low `width` bits of `number`.
    pub fn bits(&mut self, width: u32, number: impl Into<IBig>) -> Term {
        self.constant(Value::bits(width, number))
    }

    /// `number` as a constant of `sort`, which is `Int` or `Real`.
    pub fn number(&mut self, sort: Sort, number: impl Into<IBig>) -> Term {
        self.constant(if sort == Sort::Real {
            Value::real(number.into())
        } else {
            Value::int(number)
        })
    }

    /// Negation.
    pub fn not(&mut self, term: Term) -> Term {
        self.apply(Op::Not, &[term])
    }

    /// `term` if `positive`, else its negation.
    pub fn signed(&mut self, term: Term, positive: bool) -> Term {
        if positive { term } else { self.not(term) }
    }

    /// Conjunction; true for no terms.
    pub fn and(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        self.apply(Op::And, &terms.into_iter().collect::<SmallVec<[Term; 4]>>())
    }

    /// Disjunction; false for no terms.
    pub fn or(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        self.apply(Op::Or, &terms.into_iter().collect::<SmallVec<[Term; 4]>>())
    }

    /// Implication.
    pub fn implies(&mut self, premise: Term, conclusion: Term) -> Term {
        let negated = self.not(premise);
        self.or([negated, conclusion])
    }

    /// Equality.
    pub fn equal(&mut self, left: Term, right: Term) -> Term {
        self.apply(Op::Equal, &[left, right])
    }

    /// Whether each of `left` equals the term at its position in `right`.
    pub fn all_equal(&mut self, left: &[Term], right: &[Term]) -> Term {
        let pairs: Vec<Term> =
            left.iter().zip(right).map(|(&left, &right)| self.equal(left, right)).collect();
        self.and(pairs)
    }

    /// Inequality; on truth values, exclusive or.
    pub fn different(&mut self, left: Term, right: Term) -> Term {
        let equal = self.equal(left, right);
        self.not(equal)
    }

    /// If-then-else.
    pub fn ite(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        self.apply(Op::Ite, &[condition, then, otherwise])
    }

    /// The negative of an integer or real.
    pub fn negate(&mut self, term: Term) -> Term {
        let minus_one = self.number(self.sort(term), -1);
        self.apply(NumberOp::Multiply, &[minus_one, term])
    }

    /// The difference of two integers or reals.
    pub fn subtract(&mut self, left: Term, right: Term) -> Term {
        let negated = self.negate(right);
        self.apply(NumberOp::Add, &[left, negated])
    }

    /// Bits `high` down to `low` of a bit-vector.
    pub fn extract(&mut self, vector: Term, high: u32, low: u32) -> Term {
        self.apply(BitsOp::Extract { high, low }, &[vector])
    }

    /// `vector` cut or extended to `width` bits.
    pub fn resize(&mut self, vector: Term, width: u32, is_signed: bool) -> Term {
        let own = self.sort(vector).bit_count().expect("a bit-vector") as u32;
        match width.checked_sub(own) {
            None => self.extract(vector, width - 1, 0),
            Some(0) => vector,
            Some(more) if is_signed => self.apply(BitsOp::SignExtend(more), &[vector]),
            Some(more) => self.apply(BitsOp::ZeroExtend(more), &[vector]),
        }
    }

    /// Whether the bit of `vector` at `position` is set.
    pub fn bit(&mut self, vector: Term, position: u32) -> Term {
        let bit = if self.sort(vector) == Sort::Bits(1) {
            vector
        } else {
            self.extract(vector, position, position)
        };
        let one = self.bits(1, 1);
        self.equal(bit, one)
    }

    /// A truth value as a vector of one bit.
    pub fn truth_as_bit(&mut self, truth: Term) -> Term {
        let (one, zero) = (self.bits(1, 1), self.bits(1, 0));
        self.ite(truth, one, zero)
    }

    /// The array of `sort` that holds `element` everywhere.
    pub fn fill(&mut self, sort: ArraySort, element: Term) -> Term {
        let pattern = self.constant(Value::zero(Sort::Array(sort)));
        self.apply(Op::Fill, &[pattern, element])
    }
}
