//! Functions on numbers that several languages have, made of the basic operations.

use crate::Builder;
use quod_code::{Kind, Operand, Operation};
use quod_term::Rounding;

/// The powers of two below the width of `kind`.
fn spans(kind: Kind) -> impl Iterator<Item = u32> {
    (0..7).map(|level| 1 << level).filter(move |&span| span < kind.bits())
}

impl Builder {
    /// `then` if `condition` is true, and else `otherwise`.
    pub fn select(&mut self, condition: Operand, then: Operand, otherwise: Operand) -> Operand {
        self.compute(Operation::Select, &[then, otherwise, condition])
    }

    /// The negation of a truth value.
    pub fn not(&mut self, truth: Operand) -> Operand {
        self.with_constant(Operation::Xor, truth, 1)
    }

    /// The integer `number` as a value of any numeric `kind`.
    pub fn number(&mut self, kind: Kind, number: i128) -> Operand {
        let exact = self.constant(Kind::signed(128), number as u128);
        self.compute(Operation::Convert(kind), &[exact])
    }

    /// The bits of a float that `mask`, given its sign bit, keeps.
    fn float_bits(&mut self, float: Operand, mask: fn(u128) -> u128) -> Operand {
        let width = self.kind(float).bits();
        let bits = self.compute(Operation::Reinterpret(Kind::unsigned(width)), &[float]);
        self.with_constant(Operation::And, bits, mask(1 << (width - 1)))
    }

    /// Whether a number is below zero or, if it is a float, has its sign bit set.
    pub fn is_negative(&mut self, value: Operand) -> Operand {
        let Kind::Float(_) = self.kind(value) else {
            return self.with_constant(Operation::Less, value, 0);
        };
        let sign = self.float_bits(value, |sign| sign);
        self.convert(sign, Kind::BOOL)
    }

    /// The negative of a number. An integer wraps around.
    pub fn negate(&mut self, value: Operand) -> Operand {
        let kind = self.kind(value);
        let zero = self.constant(kind, 0);
        match kind {
            Kind::Float(_) => self.with_constant(Operation::Xor, value, 1 << (kind.bits() - 1)),
            _ => self.compute(Operation::Subtract, &[zero, value]),
        }
    }

    /// The magnitude of a number. An integer wraps around.
    pub fn absolute(&mut self, value: Operand) -> Operand {
        if let kind @ Kind::Float(_) = self.kind(value) {
            let rest = self.float_bits(value, |sign| !sign);
            return self.compute(Operation::Reinterpret(kind), &[rest]);
        }
        let (negative, negated) = (self.is_negative(value), self.negate(value));
        self.select(negative, negated, value)
    }

    /// The magnitude of `size` with the sign of `source`.
    pub fn copy_sign(&mut self, size: Operand, source: Operand) -> Operand {
        let (negative, magnitude) = (self.is_negative(source), self.absolute(size));
        let negated = self.negate(magnitude);
        self.select(negative, negated, magnitude)
    }

    /// The greater of two numbers, or the less. A NaN loses.
    pub fn extreme(&mut self, greater: bool, left: Operand, right: Operand) -> Operand {
        let mut left_wins =
            self.compute(Operation::Less, &if greater { [right, left] } else { [left, right] });
        if let Kind::Float(_) = self.kind(left) {
            let is_nan = self.compute(Operation::NotEqual, &[right, right]);
            left_wins = self.compute(Operation::Or, &[left_wins, is_nan]);
        }
        self.select(left_wins, left, right)
    }

    /// The remainder of floats whose quotient is truncated, as C's `fmod`.
    pub fn truncating_remainder(&mut self, dividend: Operand, divisor: Operand) -> Operand {
        let (result, slow, end) = (self.temporary(self.kind(dividend)), self.label(), self.label());
        let (size, modulus) = (self.absolute(dividend), self.absolute(divisor));
        self.copy(result, dividend);
        let is_small = self.compute(Operation::Less, &[size, modulus]);
        self.branch(is_small, end, slow, None);
        self.bind(slow);
        // IEEE's remainder rounds the quotient. The correction is exact.
        let rest = self.compute(Operation::Remainder, &[size, modulus]);
        let (negative, raised) = (
            self.with_constant(Operation::Less, rest, 0),
            self.compute(Operation::Add, &[rest, modulus]),
        );
        let rest = self.select(negative, raised, rest);
        let signed = self.copy_sign(rest, dividend);
        self.copy(result, signed);
        self.bind(end);
        result
    }

    /// A float or real as the nearest integer of `kind` towards zero; NaN gives 0.
    pub fn saturate(&mut self, value: Operand, kind: Kind) -> Operand {
        let (from, top) = (self.kind(value), kind.mask() >> u32::from(kind.is_signed()));
        let [least, greatest] =
            [if kind.is_signed() { !top } else { 0 }, top].map(|bits| self.constant(kind, bits));
        let (half, zero) =
            (self.constant(Kind::unsigned(128), top / 2 + 1), self.constant(from, 0));
        let (low, half) = (self.convert(least, from), self.convert(half, from));
        let beyond = self.compute(Operation::Add, &[half, half]);
        let [above, below, too_low, too_high] = [
            (Operation::Less, low, value),
            (Operation::Less, value, beyond),
            (Operation::LessEqual, value, low),
            (Operation::LessEqual, beyond, value),
        ]
        .map(|(operation, left, right)| self.compute(operation, &[left, right]));
        let fits = self.compute(Operation::And, &[above, below]);
        let safe = self.select(fits, value, zero);
        let whole = self.compute(Operation::Convert(kind), &[safe]);
        let whole = self.select(too_low, least, whole);
        self.select(too_high, greatest, whole)
    }

    /// A float or real rounded to a whole number.
    pub fn round(&mut self, value: Operand, rounding: Rounding) -> Operand {
        self.compute(Operation::Round(rounding), &[value])
    }

    /// How many bits of an unsigned integer are set.
    pub fn count_ones(&mut self, mut value: Operand) -> Operand {
        for span in spans(self.kind(value)) {
            let mask = u128::MAX / ((1 << span) + 1);
            let shifted = self.with_constant(Operation::ShiftRight, value, span.into());
            let halves =
                [value, shifted].map(|half| self.with_constant(Operation::And, half, mask));
            value = self.compute(Operation::Add, &halves);
        }
        value
    }

    /// How many zeros an unsigned integer has above its highest one, or else below its lowest.
    pub fn count_zeros(&mut self, mut value: Operand, leading: bool) -> Operand {
        for span in spans(self.kind(value)) {
            let shifted = self.with_constant(
                if leading { Operation::ShiftRight } else { Operation::ShiftLeft },
                value,
                span.into(),
            );
            value = self.compute(Operation::Or, &[value, shifted]);
        }
        let zeros = self.with_constant(Operation::Xor, value, u128::MAX);
        self.count_ones(zeros)
    }

    /// An unsigned integer with its groups of `span` bits in the opposite order.
    pub fn reverse(&mut self, value: Operand, span: u32) -> Operand {
        let kind = self.kind(value);
        (0..kind.bits()).step_by(span as usize).fold(self.constant(kind, 0), |done, start| {
            let group = self.with_constant(Operation::ShiftRight, value, start.into());
            let group = self.with_constant(Operation::And, group, Kind::unsigned(span).mask());
            let moved = self.with_constant(
                Operation::ShiftLeft,
                group,
                (kind.bits() - span - start).into(),
            );
            self.compute(Operation::Or, &[done, moved])
        })
    }
}
