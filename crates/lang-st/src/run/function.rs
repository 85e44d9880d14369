//! The standard functions.

use super::power::transcendental;
use super::{Incident, Machine, Ran, error, unsupported};
use crate::syntax::{Form, Id, key};
use crate::types::{DINT, Members, Type, Value};
use quod_term::{BitsOp, FloatOp, Rounding, Term};

/// The standard's names of parameters, in the order in which each function that has them takes them.
const PARAMETERS: &[&str] = &[
    "G", "K", "MN", "ARR", "IN", "IN0", "IN1", "IN2", "IN3", "IN4", "IN5", "IN6", "IN7", "MX", "N",
    "L", "P", "DIM",
];

impl Machine<'_> {
    /// Any value of a type that has one cell.
    pub fn arbitrary(&mut self, name: &str, of: &Type) -> Ran<Term> {
        let Some(sort) = of.sort() else {
            return unsupported(format!("any value of {}", of.describe()));
        };
        let input = self.input(name, sort);
        let (members, value) = match of {
            &Type::Text(length, unit) => return Ok(self.terminated(input, length, unit)),
            Type::Integer(of) if let Some(clock) = of.clock() => {
                return Ok(self.valid_time(input, of, clock));
            }
            Type::Integer(integer) if let Some(members) = &integer.members => {
                (members, Value::one(of.clone(), input))
            }
            _ => return Ok(input),
        };
        let ranges = match &**members {
            Members::Named(names) => names.iter().map(|own| (own.1, own.1)).collect(),
            Members::Range(low, high) => vec![(*low, *high)],
        };
        let fits = ranges
            .iter()
            .map(|&(low, high)| self.between(&value, Value::Integer(low), Value::Integer(high)))
            .collect::<Ran<Vec<_>>>()?;
        let (fits, first) =
            (self.terms.or(fits), self.converted(Value::Integer(ranges[0].0), of, false)?[0]);
        Ok(self.terms.ite(fits, input, first))
    }

    pub fn between(&mut self, value: &Value, low: Value, high: Value) -> Ran<Term> {
        let sides =
            [self.compare(">=", value.clone(), low)?, self.compare("<=", value.clone(), high)?];
        Ok(self.terms.and(sides))
    }

    fn choose(&mut self, condition: Term, then: Value, otherwise: Value) -> Ran<Value> {
        let (of, [then, otherwise]) = self.unified(then, otherwise)?;
        Ok(Value::one(of, self.terms.ite(condition, then, otherwise)))
    }

    fn extreme(&mut self, is_greatest: bool, one: Value, other: Value) -> Ran<Value> {
        let takes_other =
            self.compare(if is_greatest { ">" } else { "<" }, other.clone(), one.clone())?;
        self.choose(takes_other, other, one)
    }

    pub(super) fn standard(&mut self, written: &str, arguments: &[Id]) -> Ran<Value> {
        let (name, mut ordered) = (key(written), Vec::new());
        for (position, &argument) in arguments.iter().enumerate() {
            let own = &self.unit.expressions[argument];
            ordered.push(
                match (
                    own.form,
                    PARAMETERS.iter().position(|known| known.eq_ignore_ascii_case(&own.text)),
                ) {
                    (Form::Named { is_output: false }, Some(rank)) => (rank, own.operands[0]),
                    (Form::Named { .. }, _) => {
                        return unsupported(format!(
                            "`{written}` with the parameter `{}`",
                            own.text
                        ));
                    }
                    _ => (position, argument),
                },
            );
        }
        ordered.sort_by_key(|&(rank, _)| rank);
        if let ("LOWER_BOUND" | "UPPER_BOUND", &[(_, array), (_, dimension)]) =
            (&*name, &ordered[..])
        {
            let mut of = self.location(array)?.of;
            for _ in 1..self.constant(dimension)?.min(99) {
                of = if let Type::Array(_, _, element) = of { (*element).clone() } else { of };
            }
            let Type::Array(first, length, _) = of else {
                return unsupported(format!("the bounds of {}", of.describe()));
            };
            return Ok(Value::Integer(if name == "LOWER_BOUND" {
                first
            } else {
                first + length as i128 - 1
            }));
        }
        let values =
            ordered.iter().map(|&(_, argument)| self.value(argument)).collect::<Ran<Vec<_>>>()?;
        let operator = [
            ("ADD", "+"),
            ("SUB", "-"),
            ("MUL", "*"),
            ("DIV", "/"),
            ("MOD", "MOD"),
            ("AND", "AND"),
            ("OR", "OR"),
            ("XOR", "XOR"),
            ("EXPT", "**"),
            ("MULTIME", "*"),
            ("DIVTIME", "/"),
            ("T_ADD", "+"),
            ("T_SUB", "-"),
            ("T_DIFF", "-"),
            ("CONCAT_DATE_TOD", "+"),
            ("CONCAT_DATE_LTOD", "+"),
        ];
        let comparison =
            [("GT", ">"), ("GE", ">="), ("EQ", "="), ("NE", "<>"), ("LE", "<="), ("LT", "<")];
        // The names of types may follow, as in `ADD_DT_TIME`.
        let typed = name
            .split_once('_')
            .filter(|own| own.1.split('_').all(|of| Type::elementary(of).is_some()));
        let symbol = |table: &[(&str, &'static str)]| {
            table
                .iter()
                .find(|own| own.0 == name || typed.is_some_and(|typed| own.0 == typed.0))
                .map(|own| own.1)
        };
        match (&*name, &values[..]) {
            (_, [first, rest @ ..]) if let Some(symbol) = symbol(&operator) => rest
                .iter()
                .try_fold(first.clone(), |left, right| self.binary(symbol, left, right.clone())),
            (_, [left, right]) if let Some(symbol) = symbol(&comparison) => {
                self.binary(symbol, left.clone(), right.clone())
            }
            ("MOVE", [only]) => Ok(only.clone()),
            ("MIN" | "MAX", [first, rest @ ..]) => {
                rest.iter().try_fold(first.clone(), |best, other| {
                    self.extreme(name == "MAX", best, other.clone())
                })
            }
            ("LIMIT", [least, value, most]) => self
                .extreme(true, value.clone(), least.clone())
                .and_then(|value| self.extreme(false, value, most.clone())),
            ("SEL", [gate, zero, one]) => self
                .converted(gate.clone(), &Type::Bool, false)
                .and_then(|gate| self.choose(gate[0], one.clone(), zero.clone())),
            ("MUX", [index, options @ .., last]) => {
                let fits =
                    self.between(index, Value::Integer(0), Value::Integer(options.len() as i128))?;
                let outside = self.terms.not(fits);
                self.stop(Incident::OutOfBounds, outside);
                options.iter().enumerate().try_rfold(
                    last.clone(),
                    |otherwise, (position, option)| {
                        let is_it =
                            self.compare("=", index.clone(), Value::Integer(position as i128))?;
                        self.choose(is_it, option.clone(), otherwise)
                    },
                )
            }
            ("SHL" | "SHR" | "ROL" | "ROR", [word, count]) => {
                self.shift(&name, word.clone(), count.clone())
            }
            (
                "LEN" | "LEFT" | "RIGHT" | "MID" | "CONCAT" | "INSERT" | "DELETE" | "REPLACE"
                | "FIND",
                _,
            ) => self.on_strings(&name, values),
            (_, [])
                if let Some(of) =
                    name.strip_prefix("NONDETERMINISTIC_").and_then(Type::elementary) =>
            {
                Ok(Value::one(
                    of.clone(),
                    self.arbitrary(&format!("choice@{}", self.place.line), &of)?,
                ))
            }
            (_, [only]) => self.on_one(&name, written, only.clone()),
            _ => unsupported(format!("the function `{written}`")),
        }
    }

    fn on_one(&mut self, name: &str, written: &str, value: Value) -> Ran<Value> {
        if let Some((from, to)) =
            name.split_once("_TO_").or_else(|| Some(("", name.strip_prefix("TO_")?)))
            && let (true, Some(target)) =
                (from.is_empty() || Type::elementary(from).is_some(), Type::elementary(to))
        {
            let value = match Type::elementary(from) {
                Some(Type::Text(..)) | None => value,
                Some(source) => {
                    Value::Typed(source.clone(), self.converted(value, &source, false)?)
                }
            };
            return Ok(Value::Typed(target.clone(), self.converted(value, &target, true)?));
        }
        if let Some(function) = transcendental(name) {
            return match self.known_real(&value)? {
                Some(number) => self.real_like(function(number), &value),
                None => unsupported(format!("`{written}` of a number that is not constant")),
            };
        }
        let (of, term) = self.typed(value.clone())?;
        Ok(match (name, &of) {
            ("ABS", Type::Integer(_)) => {
                let (is_negative, negated) =
                    (self.compare("<", value.clone(), Value::Integer(0))?, &mut value.clone());
                self.branch(
                    is_negative,
                    |this| this.unary("-", value.clone()).map(|result| *negated = result),
                    |_| Ok(()),
                )?;
                return self.choose(is_negative, negated.clone(), value);
            }
            ("ABS", Type::Real(_)) => Value::one(of, self.terms.apply(FloatOp::Absolute, &[term])),
            ("SQRT", Type::Real(_)) => Value::one(
                of,
                self.terms.apply(FloatOp::SquareRoot(Rounding::NearestEven), &[term]),
            ),
            ("TRUNC" | "ROUND" | "FLOOR" | "CEIL", Type::Real(_)) => {
                let roundings = [
                    ("TRUNC", Rounding::TowardZero),
                    ("FLOOR", Rounding::Down),
                    ("CEIL", Rounding::Up),
                ];
                let rounding = roundings
                    .iter()
                    .find(|own| own.0 == name)
                    .map_or(Rounding::NearestEven, |own| own.1);
                Value::one(Type::Integer(DINT), self.rounded(term, &DINT, rounding))
            }
            _ => return unsupported(format!("the function `{written}`")),
        })
    }

    /// `SHR` of a signed integer keeps its sign.
    fn shift(&mut self, name: &str, word: Value, count: Value) -> Ran<Value> {
        let ((Type::Integer(of), word), (Type::Integer(counted), count)) =
            (self.typed(word)?, self.typed(count)?)
        else {
            return error(format!("`{name}` takes integers"));
        };
        let width = self.terms.bits(counted.bits, of.bits);
        let count = if name.starts_with("RO") {
            self.terms.apply(BitsOp::UnsignedRemainder, &[count, width])
        } else {
            let is_short = self.terms.apply(BitsOp::UnsignedLess, &[count, width]);
            self.terms.ite(is_short, count, width)
        };
        let (count, width) =
            (self.terms.resize(count, of.bits, false), self.terms.bits(of.bits, of.bits));
        let (there, back) = if name.ends_with('L') {
            (BitsOp::ShiftLeft, BitsOp::ShiftRight)
        } else {
            (BitsOp::ShiftRight, BitsOp::ShiftLeft)
        };
        let mut result = self.terms.apply(
            if name == "SHR" && of.is_signed { BitsOp::SignedShiftRight } else { there },
            &[word, count],
        );
        if name.starts_with("RO") {
            let rest = self.terms.apply(BitsOp::Subtract, &[width, count]);
            let around = self.terms.apply(back, &[word, rest]);
            result = self.terms.apply(BitsOp::Or, &[result, around]);
        }
        Ok(Value::one(Type::Integer(of), result))
    }
}
