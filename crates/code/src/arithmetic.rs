//! Machine numbers and the operations on them. A value is held as its bits, with zeros above.

use crate::Fault;
use quod_term::{FloatOp, FloatSort, FloatValue, Op, Rounding, UBig, Value};

/// What a register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// An integer of at most 128 bits.
    Int {
        /// Its width.
        bits: u8,
        /// Whether it is in two's complement.
        signed: bool,
    },
    /// The encoding of an IEEE float. Operations that give NaN give the positive quiet one.
    Float(FloatSort),
    /// An exact real that takes the place of a float of this format; see [`crate::real_bits`].
    Real(FloatSort),
    /// See [`pointer`].
    Pointer,
}

/// The bits of the pointer to byte `offset` of `object`.
#[inline]
pub fn pointer(object: u32, offset: u64) -> u128 {
    u128::from(object) << 64 | u128::from(offset)
}

/// The inverse of [`pointer`].
#[inline]
pub fn split_pointer(bits: u128) -> (u32, u64) {
    ((bits >> 64) as u32, bits as u64)
}

impl Kind {
    /// A truth value.
    pub const BOOL: Self = Self::unsigned(1);
    /// A byte.
    pub const BYTE: Self = Self::unsigned(8);
    /// A number of bytes.
    pub const SIZE: Self = Self::unsigned(64);
    /// A distance in bytes.
    pub const OFFSET: Self = Self::signed(64);

    /// Unsigned integers of this width.
    pub const fn unsigned(bits: u32) -> Self {
        Self::Int { bits: bits as u8, signed: false }
    }

    /// Signed integers of this width.
    pub const fn signed(bits: u32) -> Self {
        Self::Int { bits: bits as u8, signed: true }
    }

    /// The width; for a pointer, that of its offset.
    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Self::Int { bits, .. } => bits.into(),
            Self::Float(format) | Self::Real(format) => format.width(),
            Self::Pointer => 64,
        }
    }

    /// Whether the bits are read in two's complement.
    #[inline]
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Int { signed: true, .. } | Self::Pointer)
    }

    /// All bits set.
    #[inline]
    pub fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits())
    }

    /// `bits` extended to 128 bits.
    #[inline]
    pub fn extend(self, bits: u128) -> i128 {
        let spare = 128 - self.bits();
        if self.is_signed() { (bits << spare) as i128 >> spare } else { bits as i128 }
    }

    /// The least and greatest integer, for a width below 128.
    pub fn range(self) -> (i128, i128) {
        let top = (self.mask() >> u32::from(self.is_signed())) as i128;
        (if self.is_signed() { -top - 1 } else { 0 }, top)
    }
}

/// What an instruction computes. Operands have one kind, unless said otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Operation {
    Copy,
    Add,
    Subtract,
    Multiply,
    /// Of integers, towards zero.
    Divide,
    /// Of integers, with the sign of the dividend; of floats, IEEE's.
    Remainder,
    And,
    Or,
    /// Also of the bits of floats, which is how their signs change.
    Xor,
    /// A distance from the width upwards is undefined.
    ShiftLeft,
    ShiftRight,
    /// Whether the sum of two integers wraps around.
    AddOverflows,
    SubtractOverflows,
    MultiplyOverflows,
    Equal,
    NotEqual,
    /// Pointers are ordered by object, then by offset.
    Less,
    LessEqual,
    /// Integers wrap around. A float becomes an integer by truncation, which must fit.
    Convert(Kind),
    /// The same bits as another kind of that width.
    Reinterpret(Kind),
    SquareRoot,
    Round(Rounding),
    /// The product of the first two plus the third, rounded once.
    MultiplyAdd,
    /// The first if the third, a truth value, is true, and else the second.
    Select,
    /// A pointer moved by the product of two [`Kind::OFFSET`]s.
    Advance,
    /// The [`Kind::OFFSET`] between two pointers into one object.
    Difference,
    /// The address of a pointer; see [`crate::Addresses`].
    Expose,
    /// The pointer for an address.
    Locate,
    /// True, except that symbolic execution may answer false for a value that it does not know. So
    /// both answers must lead to the same behaviour.
    IsKnown,
}

impl Operation {
    /// How many operands it takes.
    #[inline]
    pub fn arity(self) -> usize {
        match self {
            Self::Copy
            | Self::Convert(_)
            | Self::Reinterpret(_)
            | Self::SquareRoot
            | Self::Round(_)
            | Self::Expose
            | Self::Locate
            | Self::IsKnown => 1,
            Self::MultiplyAdd | Self::Select | Self::Advance => 3,
            _ => 2,
        }
    }

    /// The kind of the result, if the first operand is a `kind` and addresses are an `address`.
    pub fn result(self, kind: Kind, address: Kind) -> Kind {
        match self {
            Self::Equal | Self::NotEqual | Self::Less | Self::LessEqual | Self::IsKnown => {
                Kind::BOOL
            }
            _ if self.tested().is_some() => Kind::BOOL,
            Self::Convert(to) | Self::Reinterpret(to) => to,
            Self::Difference => Kind::OFFSET,
            Self::Expose => address,
            Self::Locate => Kind::Pointer,
            _ => kind,
        }
    }

    /// The operation whose overflow this one tests for.
    #[inline]
    pub fn tested(self) -> Option<Self> {
        match self {
            Self::AddOverflows => Some(Self::Add),
            Self::SubtractOverflows => Some(Self::Subtract),
            Self::MultiplyOverflows => Some(Self::Multiply),
            _ => None,
        }
    }

    /// The operator of terms that this is, if it reads or makes floats.
    pub fn on_floats(self, kind: Kind) -> Option<FloatOp> {
        let nearest = Rounding::NearestEven;
        Some(match (self, kind) {
            (Self::Convert(Kind::Float(to)), Kind::Float(_)) => FloatOp::Convert(to, nearest),
            (Self::Convert(Kind::Float(to)), _) if kind.is_signed() => {
                FloatOp::FromSigned(to, nearest)
            }
            (Self::Convert(Kind::Float(to)), _) => FloatOp::FromUnsigned(to, nearest),
            (_, Kind::Int { .. } | Kind::Pointer | Kind::Real(_)) => return None,
            (Self::Convert(to), _) if to.is_signed() => {
                FloatOp::ToSigned(to.bits(), Rounding::TowardZero)
            }
            (Self::Convert(to), _) => FloatOp::ToUnsigned(to.bits(), Rounding::TowardZero),
            (Self::Add, _) => FloatOp::Add(nearest),
            (Self::Subtract, _) => FloatOp::Subtract(nearest),
            (Self::Multiply, _) => FloatOp::Multiply(nearest),
            (Self::Divide, _) => FloatOp::Divide(nearest),
            (Self::Remainder, _) => FloatOp::Remainder,
            (Self::Equal | Self::NotEqual, _) => FloatOp::Equal,
            (Self::Less, _) => FloatOp::Less,
            (Self::LessEqual, _) => FloatOp::LessEqual,
            (Self::SquareRoot, _) => FloatOp::SquareRoot(nearest),
            (Self::Round(rounding), _) => FloatOp::RoundToIntegral(rounding),
            (Self::MultiplyAdd, _) => FloatOp::MultiplyAdd(nearest),
            _ => return None,
        })
    }

    /// The result, and what is wrong with it. Any wrap-around of arithmetic is reported as an
    /// overflow. [`Self::Expose`] and [`Self::Locate`] need a memory and are not handled here.
    #[inline(always)]
    pub fn apply(self, kind: Kind, [a, b, c]: [u128; 3]) -> (u128, Option<Fault>) {
        match (self, kind) {
            (Self::Copy | Self::Reinterpret(_), _) => (a, None),
            (Self::Select, _) => (if c != 0 { a } else { b }, None),
            (Self::IsKnown, _) => (1, None),
            (Self::Xor, _) => (a ^ b, None),
            (_, Kind::Real(_)) | (Self::Convert(Kind::Real(_)), _) => {
                crate::real::apply(self, kind, [a, b, c])
            }
            (_, Kind::Float(_)) | (Self::Convert(Kind::Float(_)), _) => self.float(kind, [a, b, c]),
            (Self::Equal, _) => ((a == b).into(), None),
            (Self::NotEqual, _) => ((a != b).into(), None),
            (_, Kind::Pointer) => self.on_pointers(a, b, c as u64),
            (_, Kind::Int { .. }) => {
                let (bits, fault) = self.tested().unwrap_or(self).on_integers(kind, a, b);
                if self.tested().is_some() { (fault.is_some().into(), None) } else { (bits, fault) }
            }
        }
    }

    #[inline(always)]
    fn on_integers(self, kind: Kind, a: u128, b: u128) -> (u128, Option<Fault>) {
        let (x, y, signed) = (kind.extend(a), kind.extend(b), kind.is_signed());
        let fit = |(wide, wrapped): (i128, bool), carried: bool| {
            let bits = wide as u128 & kind.mask();
            let lost = kind.extend(bits) != wide || if signed { wrapped } else { carried };
            (bits, lost.then_some(Fault::Overflow))
        };
        let bits = match self {
            Self::Add => return fit(x.overflowing_add(y), a.overflowing_add(b).1),
            Self::Subtract => return fit(x.overflowing_sub(y), a < b),
            Self::Multiply if kind.bits() <= 64 => return fit((x.wrapping_mul(y), false), false),
            Self::Multiply => return fit(x.overflowing_mul(y), a.overflowing_mul(b).1),
            Self::Divide | Self::Remainder if b == 0 => return (0, Some(Fault::DivisionByZero)),
            Self::Divide if signed => return fit(x.overflowing_div(y), false),
            Self::Remainder if y == -1 && signed => return (0, fit(x.overflowing_neg(), false).1),
            Self::Remainder if signed => (x % y) as u128 & kind.mask(),
            Self::Divide => a / b,
            Self::Remainder => a % b,
            Self::And => a & b,
            Self::Or => a | b,
            Self::ShiftLeft | Self::ShiftRight if b >= kind.bits().into() => {
                return (0, Some(Fault::Undefined));
            }
            Self::ShiftLeft => return fit((x << b, x << b >> b != x), a << b >> b != a),
            Self::ShiftRight if signed => (x >> b) as u128 & kind.mask(),
            Self::ShiftRight => a >> b,
            Self::Less => if signed { x < y } else { a < b }.into(),
            Self::LessEqual => if signed { x <= y } else { a <= b }.into(),
            Self::Convert(to) => x as u128 & to.mask(),
            _ => unreachable!("{self:?} does not apply to integers"),
        };
        (bits, None)
    }

    fn on_pointers(self, a: u128, b: u128, scale: u64) -> (u128, Option<Fault>) {
        let ((object, offset), (other, distance)) = (split_pointer(a), split_pointer(b));
        // An offset just before an object is less than its start; plain addresses have no sign.
        let rank = |bits: u128| if object == 0 { bits } else { bits ^ 1 << 63 };
        match self {
            Self::Advance => {
                (pointer(object, offset.wrapping_add(distance.wrapping_mul(scale))), None)
            }
            Self::Difference => (
                offset.wrapping_sub(distance).into(),
                (object != other).then_some(Fault::Undefined),
            ),
            Self::Less => ((rank(a) < rank(b)).into(), None),
            Self::LessEqual => ((rank(a) <= rank(b)).into(), None),
            _ => unreachable!("{self:?} does not apply to pointers"),
        }
    }

    #[inline(never)]
    fn float(self, kind: Kind, operands: [u128; 3]) -> (u128, Option<Fault>) {
        self.in_hardware(kind, operands)
            .map_or_else(|| self.exactly(kind, operands), |bits| (bits, None))
    }

    /// The common cases. Doubles hold every single exactly, and are wide enough that rounding twice
    /// does no harm to these operations.
    fn in_hardware(self, kind: Kind, [a, b, _]: [u128; 3]) -> Option<u128> {
        let read = |bits: u128| match kind {
            Kind::Float(FloatSort::SINGLE) => Some(f32::from_bits(bits as u32).into()),
            Kind::Float(FloatSort::DOUBLE) => Some(f64::from_bits(bits as u64)),
            Kind::Int { bits: ..=53, .. } => Some(kind.extend(bits) as i64 as f64),
            _ => None,
        };
        let (x, y) = (read(a)?, read(b)?);
        let number = match self {
            Self::Add => x + y,
            Self::Subtract => x - y,
            Self::Multiply => x * y,
            Self::Divide => x / y,
            Self::SquareRoot => x.sqrt(),
            Self::Convert(_) => x,
            Self::Equal => return Some((x == y).into()),
            Self::NotEqual => return Some((x != y).into()),
            Self::Less => return Some((x < y).into()),
            Self::LessEqual => return Some((x <= y).into()),
            _ => return None,
        };
        match self.result(kind, kind) {
            Kind::Float(FloatSort::SINGLE) if number.is_nan() => Some(0x7fc0_0000),
            Kind::Float(FloatSort::DOUBLE) if number.is_nan() => Some(0x7ff8 << 48),
            Kind::Float(FloatSort::SINGLE) => Some((number as f32).to_bits().into()),
            Kind::Float(FloatSort::DOUBLE) => Some(number.to_bits().into()),
            to @ Kind::Int { bits: ..=64, .. } if number.is_finite() => {
                let (whole, (least, greatest)) = (number as i128, to.range());
                (least..=greatest).contains(&whole).then_some(whole as u128 & to.mask())
            }
            _ => None,
        }
    }

    fn exactly(self, kind: Kind, operands: [u128; 3]) -> (u128, Option<Fault>) {
        let values = operands.map(|bits| match kind {
            Kind::Float(format) => Value::Float(FloatValue::from_bits(format, &UBig::from(bits))),
            _ => Value::bits(kind.bits(), bits),
        });
        let operator = Op::Float(self.on_floats(kind).expect("an operation on floats"));
        let bits =
            |vector: &quod_term::BitVector| u128::try_from(vector.unsigned()).expect("128 bits");
        match operator.evaluate(self.arity(), |position| &values[position]) {
            Value::Bool(truth) => ((truth != (self == Self::NotEqual)).into(), None),
            Value::Float(float) => (bits(&float.to_bits()), None),
            whole => {
                let exact = values[0].as_float().to_rational().map(|number| number.trunc());
                let vector = whole.as_bits();
                let signed = self.result(kind, kind).is_signed();
                let got = if signed { vector.signed() } else { vector.unsigned().clone().into() };
                (bits(vector), (exact != Some(got)).then_some(Fault::Undefined))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overflow_is_that_of_the_machine() {
        for (a, b) in (0..=255u8).flat_map(|a| (0..=255u8).map(move |b| (a, b))) {
            let (x, y) = (a as i8, b as i8);
            for (operation, signed, unsigned) in [
                (Operation::Add, x.overflowing_add(y), a.overflowing_add(b)),
                (Operation::Subtract, x.overflowing_sub(y), a.overflowing_sub(b)),
                (Operation::Multiply, x.overflowing_mul(y), a.overflowing_mul(b)),
            ] {
                let got = |kind| {
                    let (bits, fault) = operation.apply(kind, [a.into(), b.into(), 0]);
                    (bits as u8, fault.is_some())
                };
                assert_eq!(got(Kind::signed(8)), (signed.0 as u8, signed.1));
                assert_eq!(got(Kind::BYTE), unsigned);
            }
        }
    }

    #[test]
    fn hardware_floats_agree_with_exact_ones() {
        let samples =
            [0.0, -0.0, 0.1, -2.5, 3e9, 1e-42, 3e38, f32::INFINITY, f32::NAN, 16_777_217.0];
        let (single, double) = (Kind::Float(FloatSort::SINGLE), Kind::Float(FloatSort::DOUBLE));
        use Operation::*;
        for operation in [Add, Multiply, Divide, SquareRoot, NotEqual, Less]
            .into_iter()
            .chain([double, Kind::signed(32), Kind::BYTE].map(Convert))
        {
            for (x, y) in samples.iter().flat_map(|x| samples.iter().map(move |y| (x, y))) {
                let operands = [x.to_bits().into(), y.to_bits().into(), 0];
                assert_eq!(operation.apply(single, operands), operation.exactly(single, operands));
            }
        }
    }
}
