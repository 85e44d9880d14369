//! Integers as bit-vectors that are as wide as their bounds ask, so that nothing overflows.

use quod_term::{BitsOp, IBig, Sort, Term, Terms};

/// Bounds stay below this, which leaves room for one more sum.
const LIMIT: u128 = 1 << 120;
const MAX_WIDTH: u32 = 1 << 16;

/// The integer `low + term`, which is at most `high`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Number {
    pub term: Term,
    pub low: i128,
    pub high: i128,
}

/// The bits that hold each of `0..=greatest`.
pub(crate) fn width_for(greatest: i128) -> u32 {
    greatest.max(1).ilog2() + 1
}

/// `bits` as the width of a word, or why it is none.
pub(crate) fn word_width(bits: i128) -> Result<u32, String> {
    let bits = u32::try_from(bits).ok().filter(|bits| (1..=MAX_WIDTH).contains(bits));
    bits.ok_or_else(|| format!("a word has from 1 to {MAX_WIDTH} bits"))
}

pub(crate) fn width(terms: &Terms, word: Term) -> u32 {
    let Sort::Bits(width) = terms.sort(word) else { unreachable!("not a word") };
    width
}

impl Number {
    pub fn constant(terms: &mut Terms, value: i128) -> Self {
        Self { term: terms.bits(1, 0), low: value, high: value }
    }

    /// The integer within these bounds that equals `base + word` modulo the word's range.
    pub fn within(terms: &mut Terms, word: Term, base: i128, [low, high]: [i128; 2]) -> Self {
        let term = Self { term: word, low: base, high }.distance(terms, low, width_for(high - low));
        match terms.value(term).and_then(|value| i128::try_from(value.as_bits().unsigned()).ok()) {
            Some(distance) => Self::constant(terms, low + distance),
            None if low == high => Self::constant(terms, low),
            None => Self { term, low, high },
        }
    }

    pub fn of_truth(terms: &mut Terms, truth: Term) -> Self {
        let bit = terms.truth_as_bit(truth);
        Self::within(terms, bit, 0, [0, 1])
    }

    pub fn value(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    /// The low `width` bits of this integer's distance from `base`.
    pub fn distance(self, terms: &mut Terms, base: i128, width: u32) -> Term {
        let (own, shift) =
            (terms.resize(self.term, width, false), terms.bits(width, IBig::from(self.low - base)));
        if self.low == base { own } else { terms.apply(BitsOp::Add, &[own, shift]) }
    }

    /// Both as distances from the least value of either, and the bounds of both.
    fn aligned(self, terms: &mut Terms, other: Self) -> ([Term; 2], [i128; 2]) {
        let (low, high) = (self.low.min(other.low), self.high.max(other.high));
        (
            [self, other].map(|number| number.distance(terms, low, width_for(high - low))),
            [low, high],
        )
    }

    pub fn equal(self, terms: &mut Terms, other: Self) -> Term {
        if self.high < other.low || other.high < self.low {
            return Term::FALSE;
        }
        let ([left, right], _) = self.aligned(terms, other);
        terms.equal(left, right)
    }

    pub fn less(self, terms: &mut Terms, other: Self) -> Term {
        if self.high < other.low || other.high <= self.low {
            return (self.high < other.low).into();
        }
        let (sides, _) = self.aligned(terms, other);
        terms.apply(BitsOp::UnsignedLess, &sides)
    }

    pub fn between(self, terms: &mut Terms, low: Self, high: Self) -> Term {
        let outside = [self.less(terms, low), high.less(terms, self)];
        let outside = terms.or(outside);
        terms.not(outside)
    }

    pub fn choose(terms: &mut Terms, condition: Term, then: Self, otherwise: Self) -> Self {
        let ([then, otherwise], bounds) = then.aligned(terms, otherwise);
        let word = terms.ite(condition, then, otherwise);
        Self::within(terms, word, bounds[0], bounds)
    }

    pub fn negate(self, terms: &mut Terms) -> Self {
        let span = terms.bits(width(terms, self.term), self.high - self.low);
        Self {
            term: terms.apply(BitsOp::Subtract, &[span, self.term]),
            low: -self.high,
            high: -self.low,
        }
    }

    /// `None` stands for a result that is too large, here and below.
    pub fn add(self, terms: &mut Terms, other: Self) -> Option<Self> {
        let [low, high] = checked([self.low + other.low, self.high + other.high])?;
        let term = match (self.value(), other.value()) {
            (_, Some(_)) => self.term,
            (Some(_), _) => other.term,
            _ => {
                let sides =
                    [self, other].map(|side| terms.resize(side.term, width_for(high - low), false));
                terms.apply(BitsOp::Add, &sides)
            }
        };
        Some(Self { term, low, high })
    }

    pub fn multiply(self, terms: &mut Terms, other: Self) -> Option<Self> {
        let corners = [self.low, self.high]
            .map(|left| [other.low, other.high].map(|right| left.saturating_mul(right)));
        let corners = corners.as_flattened().iter().copied();
        let [low, high] = checked([corners.clone().min()?, corners.max()?])?;
        let sides = [self, other].map(|side| side.distance(terms, 0, width_for(high - low)));
        let product = terms.apply(BitsOp::Multiply, &sides);
        Some(Self::within(terms, product, 0, [low, high]))
    }

    /// The quotient, rounded towards zero, or the remainder.
    pub fn divide(self, terms: &mut Terms, divisor: Self, wants_remainder: bool) -> Self {
        let size = |number: Self| number.high.max(-number.low);
        let is_signed = self.low < 0 || divisor.low < 0;
        let width = width_for(size(self).max(size(divisor))) + 2 * u32::from(is_signed);
        let sides = [self, divisor].map(|side| side.distance(terms, 0, width));
        let rest = (size(divisor) - 1).max(0);
        let (op, bounds) = match (wants_remainder, is_signed) {
            (true, false) => (BitsOp::UnsignedRemainder, [0, rest.min(self.high)]),
            (true, true) => {
                (BitsOp::SignedRemainder, [self.low.clamp(-rest, 0), self.high.clamp(0, rest)])
            }
            (false, false) => (BitsOp::UnsignedDivide, [0, self.high / divisor.low.max(1)]),
            (false, true) => (BitsOp::SignedDivide, [-size(self), size(self)]),
        };
        let result = terms.apply(op, &sides);
        Self::within(terms, result, 0, bounds)
    }
}

fn checked(bounds: [i128; 2]) -> Option<[i128; 2]> {
    bounds.iter().all(|bound| bound.unsigned_abs() < LIMIT).then_some(bounds)
}
