//! IEEE 754 floating point, as in SMT-LIB: any format, five roundings, and one NaN.

mod evaluate;
mod value;

pub use value::FloatValue;

use crate::{MAX_WIDTH, Sort, Term, Terms};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// A floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FloatSort {
    exponent: u16,
    significand: u16,
}

impl FloatSort {
    /// The widths that an exponent may have.
    pub const EXPONENTS: RangeInclusive<u32> = 2..=16;
    /// The widths that a significand may have.
    pub const SIGNIFICANDS: RangeInclusive<u32> = 2..=256;
    /// `binary32`.
    pub const SINGLE: Self = Self { exponent: 8, significand: 24 };
    /// `binary64`.
    pub const DOUBLE: Self = Self { exponent: 11, significand: 53 };

    /// The format with these widths, if they are in range. `significand` counts the hidden bit.
    pub fn new(exponent: u32, significand: u32) -> Option<Self> {
        (Self::EXPONENTS.contains(&exponent) && Self::SIGNIFICANDS.contains(&significand))
            .then_some(Self { exponent: exponent as u16, significand: significand as u16 })
    }

    /// The width of the exponent.
    pub fn exponent(self) -> u32 {
        self.exponent.into()
    }

    /// The width of the significand, with the hidden bit.
    pub fn significand(self) -> u32 {
        self.significand.into()
    }

    /// The width of the whole encoding.
    pub fn width(self) -> u32 {
        self.exponent() + self.significand()
    }

    /// What the encoding adds to an exponent, which is also the greatest exponent.
    pub fn bias(self) -> i64 {
        (1 << (self.exponent - 1)) - 1
    }
}

/// Where a result goes that lies between two floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Rounding {
    /// `RNE`, the default of every machine.
    NearestEven,
    /// `RNA`.
    NearestAway,
    /// `RTP`.
    Up,
    /// `RTN`.
    Down,
    /// `RTZ`.
    TowardZero,
}

impl Rounding {
    /// All five.
    pub const ALL: [Self; 5] =
        [Self::NearestEven, Self::NearestAway, Self::Up, Self::Down, Self::TowardZero];

    /// SMT-LIB's short name.
    pub fn name(self) -> &'static str {
        ["RNE", "RNA", "RTP", "RTN", "RTZ"][self as usize]
    }
}

/// Floating-point operations. All float arguments have one format.
///
/// What SMT-LIB leaves open is fixed here: a conversion to a number that has no result gives zero,
/// and NaN has the encoding of a positive quiet NaN. [`crate::Op::Equal`] is identity, under which
/// NaN equals itself and the two zeros differ; a language's `==` is [`Self::Equal`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum FloatOp {
    /// `fp.neg`.
    Negate,
    /// `fp.abs`.
    Absolute,
    /// `fp.add`.
    Add(Rounding),
    /// `fp.sub`.
    Subtract(Rounding),
    /// `fp.mul`.
    Multiply(Rounding),
    /// `fp.div`.
    Divide(Rounding),
    /// `fp.fma`: the product of the first two arguments plus the third, rounded once.
    MultiplyAdd(Rounding),
    /// `fp.sqrt`.
    SquareRoot(Rounding),
    /// `fp.rem`: IEEE's remainder, whose quotient is rounded to the nearest. Not C's `fmod`.
    Remainder,
    /// `fp.roundToIntegral`.
    RoundToIntegral(Rounding),
    /// `fp.eq`.
    Equal,
    /// `fp.lt`.
    Less,
    /// `fp.leq`.
    LessEqual,
    /// `fp.isNaN`.
    IsNan,
    /// `fp.isInfinite`.
    IsInfinite,
    /// `fp.isZero`.
    IsZero,
    /// `fp.isNormal`.
    IsNormal,
    /// `fp.isSubnormal`.
    IsSubnormal,
    /// `fp.isNegative`; false for NaN.
    IsNegative,
    /// `fp.isPositive`; false for NaN.
    IsPositive,
    /// The float that a bit-vector encodes.
    FromBits(FloatSort),
    /// The encoding of a float.
    ToBits,
    /// A float of any format, or a real, in this format.
    Convert(FloatSort, Rounding),
    /// A bit-vector in two's complement as a float.
    FromSigned(FloatSort, Rounding),
    /// An unsigned bit-vector as a float.
    FromUnsigned(FloatSort, Rounding),
    /// `fp.to_sbv` with this width.
    ToSigned(u32, Rounding),
    /// `fp.to_ubv` with this width.
    ToUnsigned(u32, Rounding),
    /// `fp.to_real`.
    ToReal,
}

impl FloatOp {
    pub(crate) fn result(self, sorts: &[Sort]) -> Option<Sort> {
        let first = *sorts.first()?;
        let format = if let Sort::Float(format) = first { Some(format) } else { None };
        let takes = |count: usize| {
            format.filter(|_| sorts.len() == count && sorts.iter().all(|&sort| sort == first))
        };
        match self {
            Self::Negate | Self::Absolute | Self::SquareRoot(_) | Self::RoundToIntegral(_) => {
                takes(1).map(Sort::Float)
            }
            Self::Add(_)
            | Self::Subtract(_)
            | Self::Multiply(_)
            | Self::Divide(_)
            | Self::Remainder => takes(2).map(Sort::Float),
            Self::MultiplyAdd(_) => takes(3).map(Sort::Float),
            Self::Equal | Self::Less | Self::LessEqual => takes(2).map(|_| Sort::Bool),
            Self::IsNan
            | Self::IsInfinite
            | Self::IsZero
            | Self::IsNormal
            | Self::IsSubnormal
            | Self::IsNegative
            | Self::IsPositive => takes(1).map(|_| Sort::Bool),
            Self::FromBits(to) => (sorts == [Sort::Bits(to.width())]).then_some(Sort::Float(to)),
            Self::ToBits => takes(1).map(|format| Sort::Bits(format.width())),
            Self::Convert(to, _) => {
                matches!(sorts, [Sort::Float(_) | Sort::Real]).then_some(Sort::Float(to))
            }
            Self::FromSigned(to, _) | Self::FromUnsigned(to, _) => {
                matches!(sorts, [Sort::Bits(_)]).then_some(Sort::Float(to))
            }
            Self::ToSigned(width, _) | Self::ToUnsigned(width, _) => {
                takes(1).filter(|_| (1..=MAX_WIDTH).contains(&width)).map(|_| Sort::Bits(width))
            }
            Self::ToReal => takes(1).map(|_| Sort::Real),
        }
    }

    /// The rounding that the operation takes, if any.
    pub fn rounding(self) -> Option<Rounding> {
        match self {
            Self::Add(rounding)
            | Self::Subtract(rounding)
            | Self::Multiply(rounding)
            | Self::Divide(rounding)
            | Self::MultiplyAdd(rounding)
            | Self::SquareRoot(rounding)
            | Self::RoundToIntegral(rounding)
            | Self::Convert(_, rounding)
            | Self::FromSigned(_, rounding)
            | Self::FromUnsigned(_, rounding)
            | Self::ToSigned(_, rounding)
            | Self::ToUnsigned(_, rounding) => Some(rounding),
            _ => None,
        }
    }
}

impl Terms {
    /// `fp.min` of two floats of one format: a NaN loses, and -0 is below +0.
    pub fn float_minimum(&mut self, left: Term, right: Term) -> Term {
        let left_wins = self.float_wins(left, right, right);
        self.ite(left_wins, left, right)
    }

    /// `fp.max` of two floats of one format: a NaN loses, and +0 is above -0.
    pub fn float_maximum(&mut self, left: Term, right: Term) -> Term {
        let left_wins = self.float_wins(right, left, right);
        self.ite(left_wins, left, right)
    }

    fn float_wins(&mut self, low: Term, high: Term, rival: Term) -> Term {
        let signs =
            [self.apply(FloatOp::IsNegative, &[low]), self.apply(FloatOp::IsPositive, &[high])];
        let reasons = [
            self.apply(FloatOp::Less, &[low, high]),
            self.and(signs),
            self.apply(FloatOp::IsNan, &[rival]),
        ];
        self.or(reasons)
    }
}
