//! Powers, logarithms and trigonometry.

use super::{Machine, Ran, error, unsupported};
use crate::types::{Type, Value};
use quod_term::{BitsOp, FloatOp, FloatSort, Rounding, Term};

/// The function that `name` stands for, if it has no exact result.
pub(super) fn transcendental(name: &str) -> Option<fn(f64) -> f64> {
    Some(match name {
        "LN" => f64::ln,
        "LOG" => f64::log10,
        "EXP" => f64::exp,
        "SIN" => f64::sin,
        "COS" => f64::cos,
        "TAN" => f64::tan,
        "ASIN" => f64::asin,
        "ACOS" => f64::acos,
        "ATAN" => f64::atan,
        _ => return None,
    })
}

impl Machine<'_> {
    /// The value of a number that is constant.
    pub(super) fn known_real(&mut self, value: &Value) -> Ran<Option<f64>> {
        let double = self.converted(value.clone(), &Type::Real(FloatSort::DOUBLE), false)?[0];
        let bits =
            self.terms.value(double).map(|own| own.as_float().to_bits().unsigned().try_into());
        Ok(bits.map(|bits| f64::from_bits(bits.expect("a double"))))
    }

    /// `number` in the type of `like`, if that is a real.
    pub(super) fn real_like(&mut self, number: f64, like: &Value) -> Ran<Value> {
        match like {
            Value::Typed(of @ Type::Real(_), _) => {
                Ok(Value::Typed(of.clone(), self.converted(Value::Real(number), of, false)?))
            }
            _ => Ok(Value::Real(number)),
        }
    }

    /// A whole exponent gives a product, by squaring. An integer base counts as an `LREAL`.
    pub(super) fn power(&mut self, base: Value, exponent: Value) -> Ran<Value> {
        if let (&Value::Integer(base), &Value::Integer(exponent @ 0..=64)) = (&base, &exponent)
            && let Some(exact) =
                base.checked_pow(exponent as u32).filter(|own| own.abs() <= u64::MAX.into())
        {
            return Ok(Value::Integer(exact));
        }
        let exponent = match (self.known_real(&base)?, self.known_real(&exponent)?) {
            (_, Some(whole)) if whole.fract() == 0.0 && whole.abs() < 1e9 => {
                Value::Integer(whole as i128)
            }
            (Some(own), Some(other)) => return self.real_like(own.powf(other), &base),
            _ => exponent,
        };
        let (counted, count) = match self.typed(exponent)? {
            (Type::Integer(counted), count) => (counted, count),
            (Type::Real(_), _) => return unsupported("a power with a real exponent"),
            (other, _) => return error(format!("expected a number, found {}", other.describe())),
        };
        let of = match &base {
            Value::Typed(of @ Type::Real(_), _) => of.clone(),
            _ => Type::Real(FloatSort::DOUBLE),
        };
        let (mut square, one) = (
            self.converted(base, &of, false)?[0],
            self.converted(Value::Real(1.0), &of, false)?[0],
        );
        let (terms, multiply) = (&mut *self.terms, FloatOp::Multiply(Rounding::NearestEven));
        let is_negative =
            if counted.is_signed { terms.bit(count, counted.bits - 1) } else { Term::FALSE };
        let zero = terms.bits(counted.bits, 0);
        let negated = terms.apply(BitsOp::Subtract, &[zero, count]);
        let (size, mut product) = (terms.ite(is_negative, negated, count), one);
        for position in 0..counted.bits {
            let larger =
                if product == one { square } else { terms.apply(multiply, &[product, square]) };
            let is_set = terms.bit(size, position);
            (product, square) =
                (terms.ite(is_set, larger, product), terms.apply(multiply, &[square, square]));
        }
        let inverse = terms.apply(FloatOp::Divide(Rounding::NearestEven), &[one, product]);
        Ok(Value::one(of, terms.ite(is_negative, inverse, product)))
    }
}
