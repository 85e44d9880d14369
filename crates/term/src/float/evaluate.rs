//! The meaning of floating-point operations: the exact result, rounded once.

use super::value::scale;
use super::{FloatOp, FloatSort, FloatValue, Rounding};
use crate::{IBig, RBig, Value};
use dashu_base::{BitTest, SquareRootRem, UnsignedAbs};
use std::cmp::Ordering;

/// A result before it is rounded. The flag is the sign, which a rational zero lacks.
enum Exact {
    Nan,
    Infinite(bool),
    Finite(bool, RBig),
}

use Exact::{Finite, Infinite, Nan};

impl Exact {
    fn of(float: &FloatValue) -> Self {
        match float.to_rational() {
            Some(number) => Finite(float.is_negative(), number),
            None if float.is_nan() => Nan,
            None => Infinite(float.is_negative()),
        }
    }

    fn round(self, sort: FloatSort, rounding: Rounding) -> Value {
        Value::Float(match self {
            Nan => FloatValue::nan(sort),
            Infinite(negative) => FloatValue::infinity(sort, negative),
            Finite(negative, number) if number.is_zero() => FloatValue::zero(sort, negative),
            Finite(_, number) => FloatValue::round(sort, rounding, &number),
        })
    }

    fn add(self, other: Self, rounding: Rounding) -> Self {
        match (self, other) {
            (Nan, _) | (_, Nan) => Nan,
            (Infinite(left), Infinite(right)) if left != right => Nan,
            (Infinite(negative), _) | (_, Infinite(negative)) => Infinite(negative),
            (Finite(left, a), Finite(right, b)) => {
                Finite(if left == right { left } else { rounding == Rounding::Down }, a + b)
            }
        }
    }

    fn multiply(self, other: Self) -> Self {
        match (self, other) {
            (Nan, _) | (_, Nan) => Nan,
            (Finite(left, a), Finite(right, b)) => Finite(left != right, a * b),
            (Finite(_, number), _) | (_, Finite(_, number)) if number.is_zero() => Nan,
            (Infinite(left) | Finite(left, _), Infinite(right) | Finite(right, _)) => {
                Infinite(left != right)
            }
        }
    }

    fn inverse(self) -> Self {
        match self {
            Nan => Nan,
            Infinite(negative) => Finite(negative, RBig::ZERO),
            Finite(negative, number) if number.is_zero() => Infinite(negative),
            Finite(negative, number) => Finite(negative, RBig::ONE / number),
        }
    }

    /// Not exact, but so near that it rounds as the root does.
    fn square_root(self, sort: FloatSort) -> Self {
        match self {
            Finite(_, ref number) if number.is_zero() => self,
            Finite(false, number) => {
                let places = number.denominator().bit_len() as i64 + i64::from(sort.significand());
                let (root, rest) = scale(number, 2 * places).floor().unsigned_abs().sqrt_rem();
                Finite(false, scale(((root << 1) + u8::from(!rest.is_zero())).into(), -places - 1))
            }
            Infinite(false) => self,
            Nan | Infinite(true) | Finite(true, _) => Nan,
        }
    }

    fn remainder(self, divisor: Self) -> Self {
        match (self, divisor) {
            (dividend @ Finite(..), Infinite(_)) => dividend,
            (Finite(negative, a), Finite(_, b)) if !b.is_zero() => {
                let quotient = Rounding::NearestEven.to_integer(&(&a / &b));
                Finite(negative, a - b * quotient)
            }
            _ => Nan,
        }
    }
}

impl FloatOp {
    pub(crate) fn evaluate<'a>(self, argument: &dyn Fn(usize) -> &'a Value) -> Value {
        let float = |position| argument(position).as_float();
        let exact = |position| Exact::of(float(position));
        let rounding = self.rounding().unwrap_or(Rounding::NearestEven);
        let rounded = |result: Exact| result.round(float(0).sort(), rounding);
        let convert = |sort, number: RBig| Finite(false, number).round(sort, rounding);
        let negated = |position| float(position).with_sign(!float(position).is_negative());
        let order = || float(0).compare(float(1));
        match self {
            Self::Negate => Value::Float(negated(0)),
            Self::Absolute => Value::Float(float(0).with_sign(false)),
            Self::Add(_) => rounded(exact(0).add(exact(1), rounding)),
            Self::Subtract(_) => rounded(exact(0).add(Exact::of(&negated(1)), rounding)),
            Self::Multiply(_) => rounded(exact(0).multiply(exact(1))),
            Self::Divide(_) => rounded(exact(0).multiply(exact(1).inverse())),
            Self::MultiplyAdd(_) => rounded(exact(0).multiply(exact(1)).add(exact(2), rounding)),
            Self::SquareRoot(_) => rounded(exact(0).square_root(float(0).sort())),
            Self::Remainder => rounded(exact(0).remainder(exact(1))),
            Self::RoundToIntegral(_) => rounded(match exact(0) {
                Finite(negative, number) => Finite(negative, rounding.to_integer(&number).into()),
                other => other,
            }),
            Self::Equal => Value::Bool(order().is_some_and(Ordering::is_eq)),
            Self::Less => Value::Bool(order().is_some_and(Ordering::is_lt)),
            Self::LessEqual => Value::Bool(order().is_some_and(Ordering::is_le)),
            Self::IsNan => Value::Bool(float(0).is_nan()),
            Self::IsInfinite => Value::Bool(float(0).is_infinite()),
            Self::IsZero => Value::Bool(float(0).is_zero()),
            Self::IsNormal => {
                let tiny = float(0).is_zero() || float(0).is_subnormal();
                Value::Bool(!tiny && matches!(exact(0), Finite(..)))
            }
            Self::IsSubnormal => Value::Bool(float(0).is_subnormal()),
            Self::IsNegative => Value::Bool(float(0).is_negative()),
            Self::IsPositive => Value::Bool(negated(0).is_negative()),
            Self::FromBits(sort) => {
                Value::Float(FloatValue::from_bits(sort, argument(0).as_bits().unsigned()))
            }
            Self::ToBits => Value::Bits(float(0).to_bits()),
            Self::Convert(sort, _) => match argument(0) {
                Value::Float(_) => exact(0).round(sort, rounding),
                real => convert(sort, real.to_rational()),
            },
            Self::FromSigned(sort, _) => convert(sort, argument(0).as_bits().signed().into()),
            Self::FromUnsigned(sort, _) => {
                convert(sort, argument(0).as_bits().unsigned().clone().into())
            }
            Self::ToSigned(width, _) | Self::ToUnsigned(width, _) => {
                let size = IBig::ONE << width as usize;
                let least = if matches!(self, Self::ToSigned(..)) { -&size >> 1 } else { 0.into() };
                let integer = float(0).to_rational().map(|number| rounding.to_integer(&number));
                let fits = |integer: &IBig| *integer >= least && *integer < &least + &size;
                Value::bits(width, integer.filter(fits).unwrap_or_default())
            }
            Self::ToReal => Value::real(float(0).to_rational().unwrap_or_default()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Rounding::*;

    fn single(float: f32) -> Value {
        Value::Float(FloatValue::from_bits(FloatSort::SINGLE, &float.to_bits().into()))
    }

    fn double(float: f64) -> Value {
        Value::Float(FloatValue::from_bits(FloatSort::DOUBLE, &float.to_bits().into()))
    }

    fn apply(op: FloatOp, arguments: &[Value]) -> Value {
        op.evaluate(&|position| &arguments[position])
    }

    fn sample(random: &mut fastrand::Rng) -> f32 {
        let special = [0.0, 0.5, 2.5, f32::INFINITY, f32::NAN, f32::MAX, f32::MIN_POSITIVE, 1e-45];
        let size = match random.u8(..4) {
            0 => special[random.usize(..special.len())],
            1 => f32::from_bits(random.u32(..1 << 24)),
            2 => random.f32() * 100.0,
            _ => f32::from_bits(random.u32(..)),
        };
        if random.bool() { size } else { -size }
    }

    #[test]
    fn operations_agree_with_the_machine() {
        let random = &mut fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let [a, b, c] = [(); 3].map(|()| sample(random));
            let (wide, integer) =
                (f64::from(a) * f64::from(b) / 3.0, random.i64(..) >> random.u8(..64));
            let arguments = [a, b, c].map(single);
            for (op, expected) in [
                (FloatOp::Negate, single(-a)),
                (FloatOp::Absolute, single(a.abs())),
                (FloatOp::Add(NearestEven), single(a + b)),
                (FloatOp::Subtract(NearestEven), single(a - b)),
                (FloatOp::Multiply(NearestEven), single(a * b)),
                (FloatOp::Divide(NearestEven), single(a / b)),
                (FloatOp::MultiplyAdd(NearestEven), single(a.mul_add(b, c))),
                (FloatOp::SquareRoot(NearestEven), single(a.sqrt())),
                (FloatOp::RoundToIntegral(NearestEven), single(a.round_ties_even())),
                (FloatOp::RoundToIntegral(NearestAway), single(a.round())),
                (FloatOp::RoundToIntegral(Up), single(a.ceil())),
                (FloatOp::RoundToIntegral(Down), single(a.floor())),
                (FloatOp::RoundToIntegral(TowardZero), single(a.trunc())),
                (FloatOp::Equal, Value::Bool(a == b)),
                (FloatOp::Less, Value::Bool(a < b)),
                (FloatOp::LessEqual, Value::Bool(a <= b)),
                (FloatOp::IsNormal, Value::Bool(a.is_normal())),
                (FloatOp::IsSubnormal, Value::Bool(a.is_subnormal())),
                (FloatOp::Convert(FloatSort::DOUBLE, Up), double(a.into())),
                (
                    FloatOp::ToSigned(32, TowardZero),
                    Value::bits(32, i32::try_from(a as i64).unwrap_or(0)),
                ),
            ] {
                assert_eq!(apply(op, &arguments), expected, "{op:?} {a:?} {b:?} {c:?}");
            }
            let narrow = FloatOp::Convert(FloatSort::SINGLE, NearestEven);
            assert_eq!(apply(narrow, &[double(wide)]), single(wide as f32));
            let from_integer = FloatOp::FromSigned(FloatSort::SINGLE, NearestEven);
            assert_eq!(apply(from_integer, &[Value::bits(64, integer)]), single(integer as f32));
            assert_eq!(single(a).to_string(), format!("{a:?}"));
        }
    }

    #[test]
    fn directed_roundings_and_remainders() {
        let sum = |rounding, a, b| apply(FloatOp::Add(rounding), &[single(a), single(b)]);
        assert_eq!(sum(Up, 1.0, 1e-30), single(1f32.next_up()));
        assert_eq!(sum(Down, 1.0, -1.0), single(-0.0));
        assert_eq!(sum(Down, f32::MAX, f32::MAX), single(f32::MAX));
        assert_eq!(sum(Down, f32::MIN, f32::MIN), single(f32::NEG_INFINITY));
        for (a, b, expected) in [(5.0, 2.0, 1.0), (7.0, 2.0, -1.0), (-4.0, 2.0, -0.0)] {
            assert_eq!(apply(FloatOp::Remainder, &[single(a), single(b)]), single(expected));
        }
    }
}
