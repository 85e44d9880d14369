//! Arithmetic as occam defines it. An integer is held as its value and a real as its encoding.

use crate::code::{Cell, Fault, UNKNOWN};
use crate::syntax::Rounding;
use quod_term::{self as term, FloatOp, FloatSort, FloatValue, Op, UBig, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scalar {
    Bool,
    Byte,
    Int16,
    Int32,
    Int64,
    Real32,
    Real64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Plus,
    Minus,
    Times,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Equal,
    Unequal,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    After,
    /// The square root of the left operand.
    Root,
}

impl Scalar {
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::Byte => 1,
            Self::Int16 => 2,
            Self::Int32 | Self::Real32 => 4,
            Self::Int64 | Self::Real64 => 8,
        }
    }

    pub fn is_real(self) -> bool {
        matches!(self, Self::Real32 | Self::Real64)
    }

    pub fn is_integer(self) -> bool {
        !self.is_real() && self != Self::Bool
    }

    /// The least and the greatest value, or encoding.
    pub fn range(self) -> (i64, i64) {
        match self {
            Self::Bool => (0, 1),
            Self::Byte => (0, 255),
            Self::Int16 => (i16::MIN.into(), i16::MAX.into()),
            Self::Int32 | Self::Real32 => (i32::MIN.into(), i32::MAX.into()),
            Self::Int64 | Self::Real64 => (i64::MIN, i64::MAX),
        }
    }

    /// The value that the low bits of `bits` encode.
    pub fn wrap(self, bits: i64) -> i64 {
        let spare = 64 - 8 * self.size();
        match self {
            Self::Bool => bits & 1,
            Self::Byte => bits & 255,
            _ => bits << spare >> spare,
        }
    }

    /// The bytes of a value, or of one that is not known.
    pub fn cells(self, value: Option<i64>) -> impl Iterator<Item = Cell> {
        (0..self.size())
            .map(move |byte| value.map_or(UNKNOWN, |value| (value >> (8 * byte) & 255) as Cell))
    }

    /// The value that `cells` start with, if it is known.
    pub fn read(self, cells: &[Cell]) -> Option<i64> {
        let mut bytes = cells.get(..self.size())?.iter().rev();
        let bits = bytes.try_fold(0, |bits: i64, &cell| {
            (cell < UNKNOWN).then(|| bits << 8 | i64::from(cell))
        })?;
        Some(self.wrap(bits))
    }

    pub fn fit(self, number: i128) -> Result<i64, Fault> {
        let (least, greatest) = self.range();
        let fits = |number: &i64| (least..=greatest).contains(number);
        i64::try_from(number).ok().filter(fits).ok_or(Fault::Overflow)
    }

    pub fn decode(self, bits: i64) -> f64 {
        match self {
            Self::Real32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits as u64),
        }
    }

    /// The nearest real of this type. An infinity or a NaN is an error.
    pub fn encode(self, number: f64) -> Result<i64, Fault> {
        let bits = match self {
            Self::Real32 => ((number as f32).to_bits() as i32).into(),
            _ => number.to_bits() as i64,
        };
        self.decode(bits).is_finite().then_some(bits).ok_or(Fault::InvalidReal)
    }

    /// The nearest real of this type to a decimal number.
    pub fn parse(self, text: &str) -> Option<i64> {
        let number = match self {
            Self::Real32 => text.parse::<f32>().ok()?.into(),
            _ => text.parse().ok()?,
        };
        self.encode(number).ok()
    }

    pub fn show(self, value: i64) -> String {
        match (self, u8::try_from(value)) {
            (Self::Bool, _) => if value == 0 { "FALSE" } else { "TRUE" }.into(),
            (Self::Byte, Ok(b'\n')) => "'*n'".into(),
            (Self::Byte, Ok(byte @ (b'\'' | b'"' | b'*'))) => format!("'*{}'", char::from(byte)),
            (Self::Byte, Ok(byte @ b' '..=b'~')) => format!("'{}'", char::from(byte)),
            (Self::Real32, _) => format!("{:?}", self.decode(value) as f32),
            (Self::Real64, _) => format!("{:?}", self.decode(value)),
            _ => value.to_string(),
        }
    }

    /// Whether no conversion from the one type to the other fails.
    pub fn always_fits(from: Self, to: Self) -> bool {
        !from.is_real()
            && (to.is_real() || to.range().0 <= from.range().0 && from.range().1 <= to.range().1)
    }

    /// `value` of this type as a value of `target`.
    pub fn convert(self, target: Self, rounding: Rounding, value: i64) -> Result<i64, Fault> {
        if !self.is_real() && !target.is_real() {
            return target.fit(value.into());
        }
        let mode = match rounding {
            Rounding::Round => term::Rounding::NearestEven,
            Rounding::Truncate => term::Rounding::TowardZero,
        };
        let sort = if target == Self::Real32 { FloatSort::SINGLE } else { FloatSort::DOUBLE };
        if !self.is_real() {
            return target
                .encode(exactly(FloatOp::FromSigned(sort, mode), &[Value::bits(64, value)]));
        }
        let number = self.decode(value);
        Self::Real64.encode(number)?;
        match (target.is_real(), rounding) {
            (_, Rounding::Round) if target.is_real() => target.encode(number),
            (true, _) => target.encode(number).and_then(|_| {
                target.encode(exactly(FloatOp::Convert(sort, mode), &[float(number)]))
            }),
            (false, Rounding::Round) => target.fit(number.round_ties_even() as i128),
            (false, Rounding::Truncate) => target.fit(number as i128),
        }
    }
}

fn float(number: f64) -> Value {
    Value::Float(FloatValue::from_bits(FloatSort::DOUBLE, &UBig::from(number.to_bits())))
}

/// The result of an operation that the processor lacks.
fn exactly(op: FloatOp, arguments: &[Value]) -> f64 {
    let result = Op::Float(op).evaluate(arguments.len(), |position| &arguments[position]);
    let bits = result.as_float().to_bits();
    let scalar = if bits.width() == 32 { Scalar::Real32 } else { Scalar::Real64 };
    scalar.decode(u64::try_from(bits.unsigned()).expect("at most 64 bits") as i64)
}

impl Operator {
    pub fn named(mark: &str) -> Option<Self> {
        Some(match mark {
            "+" => Self::Add,
            "-" => Self::Subtract,
            "*" => Self::Multiply,
            "/" => Self::Divide,
            "\\" | "REM" => Self::Remainder,
            "PLUS" => Self::Plus,
            "MINUS" => Self::Minus,
            "TIMES" => Self::Times,
            "/\\" | "BITAND" => Self::And,
            "\\/" | "BITOR" => Self::Or,
            "><" => Self::Xor,
            "<<" => Self::ShiftLeft,
            ">>" => Self::ShiftRight,
            "=" => Self::Equal,
            "<>" => Self::Unequal,
            "<" => Self::Less,
            "<=" => Self::LessEqual,
            ">" => Self::Greater,
            ">=" => Self::GreaterEqual,
            "AFTER" => Self::After,
            _ => return None,
        })
    }

    pub fn is_comparison(self) -> bool {
        use Operator::*;
        matches!(self, Equal | Unequal | Less | LessEqual | Greater | GreaterEqual | After)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::ShiftLeft | Self::ShiftRight)
    }

    fn is_arithmetic(self) -> bool {
        use Operator::*;
        matches!(self, Add | Subtract | Multiply | Divide | Remainder | Root)
    }

    pub fn takes(self, scalar: Scalar) -> bool {
        match self {
            Self::Equal | Self::Unequal => true,
            Self::After => scalar.is_integer(),
            _ if self.is_arithmetic() || self.is_comparison() => scalar != Scalar::Bool,
            _ => scalar.is_integer(),
        }
    }

    /// Whether some left operand makes it fail, given what is known of the right one.
    pub fn can_fail(self, scalar: Scalar, right: Option<i64>) -> bool {
        match (self, right) {
            (_, Some(right)) if self.is_shift() => self.apply(scalar, 0, right).is_err(),
            (Self::Divide | Self::Remainder, Some(1..)) => scalar.is_real(),
            _ => self.is_shift() || self.is_arithmetic(),
        }
    }

    pub fn apply(self, scalar: Scalar, left: i64, right: i64) -> Result<i64, Fault> {
        if scalar.is_real() {
            return self.apply_to_reals(scalar, scalar.decode(left), scalar.decode(right));
        }
        let (wide, other, width) = (i128::from(left), i128::from(right), 8 * scalar.size() as i64);
        let bits = match self {
            Self::Divide | Self::Remainder if right == 0 => return Err(Fault::DivisionByZero),
            Self::Add => return scalar.fit(wide + other),
            Self::Subtract => return scalar.fit(wide - other),
            Self::Multiply => return scalar.fit(wide * other),
            Self::Divide => return scalar.fit(wide / other),
            Self::Remainder => wide % other,
            Self::Plus => wide + other,
            Self::Minus => wide - other,
            Self::Times => wide * other,
            Self::And => wide & other,
            Self::Or => wide | other,
            Self::Xor => wide ^ other,
            _ if self.is_shift() && !(0..=width).contains(&right) => return Err(Fault::Shift),
            Self::ShiftLeft => wide << right,
            Self::ShiftRight => (wide & ((1 << width) - 1)) >> right,
            Self::After => return Ok((left.wrapping_sub(right) << (64 - width) > 0).into()),
            _ => return Ok(self.compare(left, right).into()),
        };
        Ok(scalar.wrap(bits as i64))
    }

    fn compare<T: PartialOrd>(self, left: T, right: T) -> bool {
        match self {
            Self::Equal => left == right,
            Self::Unequal => left != right,
            Self::Less => left < right,
            Self::LessEqual => left <= right,
            Self::Greater => left > right,
            Self::GreaterEqual => left >= right,
            _ => unreachable!("{self:?} is no comparison"),
        }
    }

    /// A double has over twice the digits of a single, so rounding through it changes nothing.
    fn apply_to_reals(self, scalar: Scalar, left: f64, right: f64) -> Result<i64, Fault> {
        if self.is_comparison() {
            return Ok(self.compare(left, right).into());
        }
        Scalar::Real64.encode(right)?;
        scalar.encode(match self {
            Self::Divide | Self::Remainder if right == 0.0 => return Err(Fault::DivisionByZero),
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
            Self::Remainder => exactly(FloatOp::Remainder, &[float(left), float(right)]),
            Self::Root => left.sqrt(),
            _ => unreachable!("{self:?} takes no reals"),
        })
    }
}
