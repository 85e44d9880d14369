//! Floating-point values, and the rounding of exact numbers to them.

use super::{FloatSort, Rounding};
use crate::{BitVector, IBig, RBig, UBig};
use dashu_base::{BitTest, DivRem, UnsignedAbs};
use serde::{Deserialize, Serialize};
use std::cmp::Ordering;
use std::fmt;

/// A float, held as its encoding. All NaNs of a format are one value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FloatValue {
    sort: FloatSort,
    negative: bool,
    /// The biased exponent and the fraction. Floats of one sign are ordered as these are.
    magnitude: UBig,
}

fn infinite_magnitude(sort: FloatSort) -> UBig {
    UBig::ones(sort.exponent() as usize) << (sort.significand() as usize - 1)
}

/// `number` times two to the `power`.
pub(super) fn scale(number: RBig, power: i64) -> RBig {
    let factor = RBig::from(UBig::ONE << power.unsigned_abs() as usize);
    if power < 0 { number / factor } else { number * factor }
}

impl Rounding {
    /// The integer that `number` rounds to.
    pub(super) fn to_integer(self, number: &RBig) -> IBig {
        let negative = *number < RBig::ZERO;
        let (whole, rest) = number.numerator().unsigned_abs().div_rem(number.denominator());
        let half = (&rest << 1).cmp(number.denominator());
        let away = match self {
            Self::NearestEven => half.is_gt() || half.is_eq() && whole.bit(0),
            Self::NearestAway => half.is_ge(),
            Self::Up | Self::Down => !rest.is_zero() && negative == (self == Self::Down),
            Self::TowardZero => false,
        };
        let size = IBig::from(whole + u8::from(away));
        if negative { -size } else { size }
    }
}

impl FloatValue {
    /// The float whose encoding is the low bits of `bits`.
    pub fn from_bits(sort: FloatSort, bits: &UBig) -> Self {
        let sign = sort.width() as usize - 1;
        let magnitude = bits & UBig::ones(sign);
        if magnitude > infinite_magnitude(sort) {
            return Self::nan(sort);
        }
        Self { sort, negative: bits.bit(sign), magnitude }
    }

    /// Not a number.
    pub fn nan(sort: FloatSort) -> Self {
        let quiet = UBig::ONE << (sort.significand() as usize - 2);
        Self { sort, negative: false, magnitude: infinite_magnitude(sort) | quiet }
    }

    /// One of the two infinities.
    pub fn infinity(sort: FloatSort, negative: bool) -> Self {
        Self { sort, negative, magnitude: infinite_magnitude(sort) }
    }

    /// One of the two zeros.
    pub fn zero(sort: FloatSort, negative: bool) -> Self {
        Self { sort, negative, magnitude: UBig::ZERO }
    }

    /// The float that `number` rounds to. Zero gives +0.
    pub fn round(sort: FloatSort, rounding: Rounding, number: &RBig) -> Self {
        if number.is_zero() {
            return Self::zero(sort, false);
        }
        let (negative, fraction) = (*number < RBig::ZERO, i64::from(sort.significand()) - 1);
        let top = number.numerator().unsigned_abs();
        let estimate = top.bit_len() as i64 - number.denominator().bit_len() as i64;
        let size = RBig::from_parts(top.into(), number.denominator().clone());
        let exponent = estimate - i64::from(scale(size, -estimate) < RBig::ONE);
        let exponent = exponent.max(1 - sort.bias());
        let significand = rounding.to_integer(&scale(number.clone(), fraction - exponent));
        // The hidden bit, and a carry out of the significand, add to the exponent's field.
        let field = UBig::from((exponent + sort.bias() - 1) as u64) << fraction as usize;
        let stays_finite = match rounding {
            Rounding::NearestEven | Rounding::NearestAway => false,
            Rounding::Up | Rounding::Down => negative == (rounding == Rounding::Up),
            Rounding::TowardZero => true,
        };
        let greatest = infinite_magnitude(sort) - u8::from(stays_finite);
        Self { sort, negative, magnitude: (field + significand.unsigned_abs()).min(greatest) }
    }

    /// The format.
    pub fn sort(&self) -> FloatSort {
        self.sort
    }

    /// The encoding: sign, exponent and fraction, from high to low.
    pub fn to_bits(&self) -> BitVector {
        let sign = UBig::from(self.negative) << (self.sort.width() as usize - 1);
        BitVector::new(self.sort.width(), sign | &self.magnitude)
    }

    /// The exact value, unless this is infinite or NaN.
    pub fn to_rational(&self) -> Option<RBig> {
        if self.magnitude >= infinite_magnitude(self.sort) {
            return None;
        }
        let fraction = self.sort.significand() as usize - 1;
        let field = u32::try_from(&self.magnitude >> fraction).expect("a short exponent").max(1);
        let significand = RBig::from(&self.magnitude - (UBig::from(field - 1) << fraction));
        let size = scale(significand, i64::from(field) - self.sort.bias() - fraction as i64);
        Some(if self.negative { -size } else { size })
    }

    /// Whether the sign bit is set. It is not for NaN.
    pub fn is_negative(&self) -> bool {
        self.negative
    }

    /// Whether this is NaN.
    pub fn is_nan(&self) -> bool {
        self.magnitude > infinite_magnitude(self.sort)
    }

    /// Whether this is an infinity.
    pub fn is_infinite(&self) -> bool {
        self.magnitude == infinite_magnitude(self.sort)
    }

    /// Whether this is a zero.
    pub fn is_zero(&self) -> bool {
        self.magnitude.is_zero()
    }

    /// Whether this is not zero and below the least normal number.
    pub fn is_subnormal(&self) -> bool {
        (1..self.sort.significand() as usize).contains(&self.magnitude.bit_len())
    }

    /// This float with another sign. NaN stays as it is.
    pub(super) fn with_sign(&self, negative: bool) -> Self {
        Self { negative: negative && !self.is_nan(), ..self.clone() }
    }

    /// IEEE's order, in which the zeros are equal and NaN has no place.
    pub(super) fn compare(&self, other: &Self) -> Option<Ordering> {
        let key = |float: &Self| {
            let size = IBig::from(float.magnitude.clone());
            (!float.is_nan()).then(|| if float.negative { -size } else { size })
        };
        Some(key(self)?.cmp(&key(other)?))
    }
}

/// The shortest decimal that tells the float from the others, for formats that fit a double;
/// otherwise the exact fraction.
impl fmt::Display for FloatValue {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.negative { "-" } else { "" };
        match self.with_sign(false).to_rational() {
            None if self.is_nan() => out.write_str("NaN"),
            None => write!(out, "{sign}inf"),
            Some(size) if self.sort == FloatSort::SINGLE => {
                write!(out, "{sign}{:?}", size.to_f32().value())
            }
            Some(size) if self.sort.exponent() <= 11 && self.sort.significand() <= 53 => {
                write!(out, "{sign}{:?}", size.to_f64().value())
            }
            Some(size) => write!(out, "{sign}{size}"),
        }
    }
}
