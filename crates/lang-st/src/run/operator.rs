//! Conversions and operators. Integers wrap at the width of their type.

use super::{Incident, Machine, Ran, error, unsupported};
use crate::types::{DINT, Family, Integer, Measure, Type, Value};
use quod_term::{BitsOp, FloatOp, FloatSort, FloatValue, Op, Rounding, Sort, Term};

const NEAREST: Rounding = Rounding::NearestEven;

impl Machine<'_> {
    /// The value of an integer that is constant.
    pub fn known(&self, value: &Value) -> Option<i128> {
        match value {
            Value::Integer(number) => Some(*number),
            Value::Member(meanings) => {
                meanings.iter().all(|own| own.1 == meanings[0].1).then(|| meanings[0].1)
            }
            Value::Typed(Type::Integer(of), cells) => {
                let bits = self.terms.value(cells[0])?.as_bits();
                if of.is_signed {
                    bits.signed().try_into().ok()
                } else {
                    bits.unsigned().try_into().ok()
                }
            }
            _ => None,
        }
    }

    /// `value` with a type of its own.
    pub fn typed(&mut self, value: Value) -> Ran<(Type, Term)> {
        let of = match &value {
            Value::Integer(number) => Type::Integer(Integer::holding(
                DINT.range().0.min(*number),
                *number,
                Family::Number,
            )),
            Value::Real(_) => Type::Real(FloatSort::DOUBLE),
            Value::Member(meanings) => Type::Integer(meanings[0].0.clone()),
            Value::Typed(of, _) if of.sort().is_some() => of.clone(),
            Value::Typed(of, _) => {
                return error(format!("expected a single value, found {}", of.describe()));
            }
        };
        Ok((of.clone(), self.converted(value, &of, false)?[0]))
    }

    /// The cells of `value` as a value of `wanted`. A conversion function `is_explicit`.
    pub fn converted(&mut self, value: Value, wanted: &Type, is_explicit: bool) -> Ran<Vec<Term>> {
        let (own, term) = match (value, wanted) {
            (_, Type::Opaque(what)) => return unsupported(&**what),
            (Value::Typed(own, cells), _) if own == *wanted => return Ok(cells),
            (
                Value::Typed(Type::Array(_, length, element), cells),
                Type::Array(_, other, theirs),
            ) if length == *other && element == *theirs => return Ok(cells),
            (Value::Integer(number @ (0 | 1)), Type::Bool) => {
                return Ok(vec![(number == 1).into()]);
            }
            (Value::Integer(number), Type::Integer(of)) => {
                return Ok(vec![self.terms.bits(of.bits, number)]);
            }
            (Value::Member(meanings), Type::Integer(of)) => {
                let own = meanings
                    .iter()
                    .find(|own| own.0 == *of)
                    .map(|own| own.1)
                    .or_else(|| self.known(&Value::Member(meanings.clone())));
                return own.map_or_else(
                    || error("several enumerations have this name; write `Type#Name`"),
                    |own| Ok(vec![self.terms.bits(of.bits, own)]),
                );
            }
            (Value::Real(number), _) => {
                let double = FloatValue::from_bits(FloatSort::DOUBLE, &number.to_bits().into());
                (
                    Type::Real(FloatSort::DOUBLE),
                    self.terms.constant(quod_term::Value::Float(double)),
                )
            }
            (value, _) => self.typed(value)?,
        };
        let clash = || error(format!("expected {}, found {}", wanted.describe(), own.describe()));
        Ok(vec![match (&own, wanted) {
            (Type::Integer(from), Type::Integer(to)) if from.clock().and(to.clock()).is_some() => {
                self.time_as(term, from, to)?
            }
            (Type::Integer(one), Type::Integer(other))
                if is_explicit
                    && [one, other]
                        .iter()
                        .any(|own| own.clock().is_some_and(|own| own.measure == Measure::S5)) =>
            {
                return unsupported("the bits of an `S5TIME`");
            }
            (Type::Integer(from), Type::Integer(to)) => {
                self.terms.resize(term, to.bits, from.is_signed)
            }
            (&Type::Text(own, unit), &Type::Text(length, other)) => {
                self.text_as(term, (own, unit), (length, other))
            }
            (Type::Text(1, _), Type::Integer(to))
                if matches!(to.family, Family::Bits | Family::Character) && !is_explicit =>
            {
                self.terms.resize(term, to.bits, false)
            }
            (Type::Integer(from), &Type::Text(length, unit))
                if from.family == Family::Character =>
            {
                self.text_as(term, (1, from.bits), (length, unit))
            }
            (&Type::Text(length, unit), _) if is_explicit => {
                self.parsed(term, (length, unit), wanted)?
            }
            (_, &Type::Text(length, unit)) if is_explicit => {
                let (text, most) = self.spelled(term, &own)?;
                self.text_as(text, (most, 8), (length, unit))
            }
            (Type::Real(_), Type::Real(sort)) => {
                self.terms.apply(FloatOp::Convert(*sort, NEAREST), &[term])
            }
            (Type::Integer(from), Type::Real(_)) | (Type::Real(_), Type::Integer(from))
                if from.family == Family::Bits && from.bits >= 32 && is_explicit =>
            {
                return unsupported(
                    "a conversion between a real and a bit string, on which makers disagree",
                );
            }
            (Type::Integer(from), Type::Real(sort)) if from.is_signed => {
                self.terms.apply(FloatOp::FromSigned(*sort, NEAREST), &[term])
            }
            (Type::Integer(_), Type::Real(sort)) => {
                self.terms.apply(FloatOp::FromUnsigned(*sort, NEAREST), &[term])
            }
            (Type::Real(_), Type::Integer(to)) => self.rounded(term, to, NEAREST),
            (Type::Bool, Type::Integer(_) | Type::Real(_)) if is_explicit => {
                let [one, zero] = [
                    self.converted(Value::Integer(1), wanted, true)?[0],
                    self.converted(Value::Integer(0), wanted, true)?[0],
                ];
                self.terms.ite(term, one, zero)
            }
            (Type::Integer(_) | Type::Real(_), Type::Bool) if is_explicit => {
                self.compare("<>", Value::one(own.clone(), term), Value::Integer(0))?
            }
            _ => return clash(),
        }])
    }

    /// A real as an integer. One that does not fit overflows, and gives any value.
    pub fn rounded(&mut self, real: Term, to: &Integer, rounding: Rounding) -> Term {
        let whole = self.terms.apply(FloatOp::RoundToIntegral(rounding), &[real]);
        let Sort::Float(sort) = self.terms.sort(real) else { unreachable!("a real") };
        let [least, beyond] = [to.range().0, to.range().1 + 1].map(|bound| {
            self.terms.constant(quod_term::Value::Float(FloatValue::round(
                sort,
                NEAREST,
                &bound.into(),
            )))
        });
        let fits = [
            self.terms.apply(FloatOp::LessEqual, &[least, whole]),
            self.terms.apply(FloatOp::Less, &[whole, beyond]),
        ];
        let fits = self.terms.and(fits);
        let op = if to.is_signed {
            FloatOp::ToSigned(to.bits, rounding)
        } else {
            FloatOp::ToUnsigned(to.bits, rounding)
        };
        let (result, fails) = (self.terms.apply(op, &[real]), self.terms.not(fits));
        self.record(Incident::Overflow, fails);
        self.undefined_if(fails, result)
    }

    pub(super) fn undefined_if(&mut self, condition: Term, otherwise: Term) -> Term {
        if condition == Term::FALSE {
            return otherwise;
        }
        let any = self.input(&format!("undefined@{}", self.place.line), self.terms.sort(otherwise));
        self.terms.ite(condition, any, otherwise)
    }

    /// Two values in the type that holds both.
    pub fn unified(&mut self, left: Value, right: Value) -> Ran<(Type, [Term; 2])> {
        let of =
            |value: &Value| if let Value::Typed(of, _) = value { Some(of.clone()) } else { None };
        let common = match (of(&left), of(&right), &left, &right) {
            (Some(Type::Integer(own)), None, _, Value::Integer(number))
            | (None, Some(Type::Integer(own)), Value::Integer(number), _) => {
                let (low, high) = own.range();
                Type::Integer(if (low..=high).contains(number) {
                    own
                } else {
                    Integer::holding(low.min(*number), high.max(*number), own.family)
                })
            }
            (Some(Type::Integer(_)), None, _, Value::Real(_))
            | (None, Some(Type::Integer(_)), Value::Real(_), _) => Type::Real(FloatSort::SINGLE),
            (Some(one), None, ..) | (None, Some(one), ..) => one,
            (None, None, Value::Real(_), _) | (None, None, _, Value::Real(_)) => {
                Type::Real(FloatSort::DOUBLE)
            }
            (None, None, ..) => {
                let (of, term) = self.typed(left)?;
                return self.unified(Value::one(of, term), right);
            }
            (Some(one), Some(other), ..) => match (one, other) {
                (Type::Integer(one), Type::Integer(other))
                    if let Some((own, theirs)) = one.clock().zip(other.clock()) =>
                {
                    let measure = own.measure.max(theirs.measure).max(Measure::Duration);
                    Type::Integer(Integer::time(measure, one.is_long() || other.is_long()))
                }
                (Type::Integer(one), Type::Integer(other)) if one != other => {
                    let family = one.family.max(other.family);
                    if one.is_date() != other.is_date() {
                        return unsupported("a date together with another type");
                    }
                    Type::Integer(Integer::holding(
                        one.range().0.min(other.range().0),
                        one.range().1.max(other.range().1),
                        family,
                    ))
                }
                (Type::Real(one), Type::Real(other)) => Type::Real(one.max(other)),
                (Type::Text(one, own), Type::Text(other, theirs)) => {
                    Type::Text(one.max(other), own.max(theirs))
                }
                (Type::Integer(one), text @ Type::Text(2.., _))
                    if one.family == Family::Character =>
                {
                    text
                }
                (Type::Integer(_), wider @ Type::Real(_))
                | (Type::Text(1, _), wider @ Type::Integer(_)) => wider,
                (one, _) => one,
            },
        };
        if common.sort().is_none() {
            return unsupported(format!("an operator on {}", common.describe()));
        }
        Ok((
            common.clone(),
            [self.converted(left, &common, false)?[0], self.converted(right, &common, false)?[0]],
        ))
    }

    pub fn compare(&mut self, operator: &str, left: Value, right: Value) -> Ran<Term> {
        let (of, [mut left, mut right]) = self.unified(left, right)?;
        if operator.starts_with('>') {
            (left, right) = (right, left);
        }
        let terms = &mut *self.terms;
        let less = match &of {
            Type::Real(_) => {
                let op = if matches!(operator, "=" | "<>") {
                    FloatOp::Equal
                } else if operator.len() == 1 {
                    FloatOp::Less
                } else {
                    FloatOp::LessEqual
                };
                let truth = terms.apply(op, &[left, right]);
                return Ok(terms.signed(truth, operator != "<>"));
            }
            _ if operator == "=" => return Ok(terms.equal(left, right)),
            _ if operator == "<>" => return Ok(terms.different(left, right)),
            Type::Integer(of) if of.is_signed => BitsOp::SignedLess,
            &Type::Text(length, unit) => {
                [left, right] = [left, right].map(|text| self.reversed(text, length, unit));
                BitsOp::UnsignedLess
            }
            Type::Bool => {
                [left, right] = [left, right].map(|truth| terms.truth_as_bit(truth));
                BitsOp::UnsignedLess
            }
            _ => BitsOp::UnsignedLess,
        };
        let is_strict = operator.len() == 1;
        let truth = self.terms.apply(less, &if is_strict { [left, right] } else { [right, left] });
        Ok(self.terms.signed(truth, is_strict))
    }

    pub fn unary(&mut self, operator: &str, operand: Value) -> Ran<Value> {
        match (operator, operand) {
            ("+", operand) => Ok(operand),
            ("-", Value::Real(number)) => Ok(Value::Real(-number)),
            ("-", Value::Typed(of @ Type::Real(_), cells)) => {
                Ok(Value::one(of, self.terms.apply(FloatOp::Negate, &cells)))
            }
            ("-", operand) => self.binary("-", Value::Integer(0), operand),
            ("NOT", Value::Typed(Type::Bool, cells)) => Ok(Value::truth(self.terms.not(cells[0]))),
            ("NOT", Value::Typed(of @ Type::Integer(_), cells)) => {
                Ok(Value::one(of, self.terms.apply(BitsOp::Not, &cells)))
            }
            ("NOT", Value::Integer(_)) => unsupported("`NOT` of a number that has no type"),
            _ => error(format!("`{operator}` does not apply to this")),
        }
    }

    pub fn binary(&mut self, operator: &str, left: Value, right: Value) -> Ran<Value> {
        match (operator, &left, &right) {
            ("=" | "<>" | "<" | "<=" | ">" | ">=", ..) => {
                return self.compare(operator, left, right).map(Value::truth);
            }
            ("**", ..) => return self.power(left, right),
            _ if let Some(time) = self.on_times(operator, &left, &right)? => return Ok(time),
            (_, &Value::Integer(left), &Value::Integer(right))
                if let Some(number) = folded(operator, left, right) =>
            {
                return Ok(Value::Integer(number));
            }
            _ => {}
        }
        let is_literal = |value: &Value| matches!(value, Value::Real(_) | Value::Integer(_));
        let stays_literal = is_literal(&left) && is_literal(&right);
        let (of, sides) = self.unified(left, right)?;
        let op: Op = match (&of, operator) {
            (Type::Bool, "AND") => Op::And,
            (Type::Bool, "OR") => Op::Or,
            (Type::Bool, "XOR") => {
                return Ok(Value::truth(self.terms.different(sides[0], sides[1])));
            }
            (Type::Bool, "->") => return Ok(Value::truth(self.terms.implies(sides[0], sides[1]))),
            (Type::Integer(_), "AND") => BitsOp::And.into(),
            (Type::Integer(_), "OR") => BitsOp::Or.into(),
            (Type::Integer(_), "XOR") => BitsOp::Xor.into(),
            (Type::Integer(of), "+" | "-" | "*" | "/" | "MOD") => {
                return self.arithmetic(operator, of, sides);
            }
            (Type::Real(_), "+") => FloatOp::Add(NEAREST).into(),
            (Type::Real(_), "-") => FloatOp::Subtract(NEAREST).into(),
            (Type::Real(_), "*") => FloatOp::Multiply(NEAREST).into(),
            (Type::Real(_), "/") => {
                let is_zero = self.terms.apply(FloatOp::IsZero, &sides[1..]);
                self.record(Incident::DivisionByZero, is_zero);
                FloatOp::Divide(NEAREST).into()
            }
            _ => return error(format!("`{operator}` does not apply to {}", of.describe())),
        };
        let result = self.terms.apply(op, &sides);
        Ok(match self.terms.value(result) {
            Some(quod_term::Value::Float(real)) if stays_literal => {
                Value::Real(f64::from_bits(real.to_bits().unsigned().try_into().expect("a double")))
            }
            _ => Value::one(of, result),
        })
    }

    fn arithmetic(&mut self, operator: &str, of: &Integer, sides: [Term; 2]) -> Ran<Value> {
        if of.is_date() {
            return unsupported("arithmetic on a date and a number");
        }
        let (op, exact_bits) = match (operator, of.is_signed) {
            ("+", _) => (BitsOp::Add, of.bits + 1),
            ("-", _) => (BitsOp::Subtract, of.bits + 1),
            ("*", _) => (BitsOp::Multiply, 2 * of.bits),
            ("/", true) => (BitsOp::SignedDivide, of.bits + 1),
            ("/", false) => (BitsOp::UnsignedDivide, of.bits),
            (_, true) => (BitsOp::SignedRemainder, of.bits),
            (_, false) => (BitsOp::UnsignedRemainder, of.bits),
        };
        let mut result = self.terms.apply(op, &sides);
        if of.family == Family::Number {
            let [left, right, kept] = [sides[0], sides[1], result]
                .map(|word| self.terms.resize(word, exact_bits, of.is_signed));
            let exact = self.terms.apply(op, &[left, right]);
            let wraps = self.terms.different(exact, kept);
            self.record(Incident::Overflow, wraps);
        }
        if matches!(operator, "/" | "MOD") {
            let zero = self.terms.bits(of.bits, 0);
            let is_zero = self.terms.equal(sides[1], zero);
            self.record(Incident::DivisionByZero, is_zero);
            result = self.undefined_if(is_zero, result);
        }
        Ok(Value::one(Type::Integer(Integer { members: None, ..of.clone() }), result))
    }
}

fn folded(operator: &str, left: i128, right: i128) -> Option<i128> {
    let number = match operator {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" => left.checked_div(right),
        "MOD" => left.checked_rem(right),
        "AND" => Some(left & right),
        "OR" => Some(left | right),
        "XOR" => Some(left ^ right),
        _ => None,
    };
    number.filter(|number| number.unsigned_abs() <= u64::MAX.into())
}
