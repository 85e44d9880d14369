//! The values that terms take.

use crate::{ArrayValue, BitVector, FloatValue, IBig, RBig, Sort};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;

/// A value of some [`Sort`]. Values are equal exactly when SMT-LIB's `=` says so.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Value {
    /// A truth value.
    Bool(bool),
    /// An integer.
    Int(IBig),
    /// A rational number.
    Real(Arc<RBig>),
    /// A bit-vector.
    Bits(BitVector),
    /// A float.
    Float(FloatValue),
    /// An array.
    Array(Arc<ArrayValue>),
}

impl Value {
    /// An integer.
    pub fn int(number: impl Into<IBig>) -> Self {
        Self::Int(number.into())
    }

    /// A real number.
    pub fn real(number: impl Into<RBig>) -> Self {
        Self::Real(Arc::new(number.into()))
    }

    /// The low `width` bits of `number`.
    pub fn bits(width: u32, number: impl Into<IBig>) -> Self {
        Self::Bits(BitVector::new(width, number))
    }

    /// False, zero, or an array of those: the value of whatever a witness leaves open.
    pub fn zero(sort: Sort) -> Self {
        match sort {
            Sort::Bool => Self::Bool(false),
            Sort::Int => Self::int(0),
            Sort::Real => Self::real(0),
            Sort::Bits(width) => Self::bits(width, 0),
            Sort::Float(format) => Self::Float(FloatValue::zero(format, false)),
            Sort::Array(array) => ArrayValue::new(array, Self::zero(array.element()), []).into(),
        }
    }

    /// The value of a finite `sort` with these bits, least significant first. An array lists its
    /// elements in the order of [`Self::all`].
    pub fn from_bits(sort: Sort, bits: &[bool]) -> Self {
        match sort {
            Sort::Bool => Self::Bool(bits[0]),
            Sort::Bits(_) => Self::Bits(BitVector::from_bits(bits.iter().copied())),
            Sort::Float(format) => {
                let encoding = BitVector::from_bits(bits.iter().copied());
                Self::Float(FloatValue::from_bits(format, encoding.unsigned()))
            }
            Sort::Array(array) => {
                let width = array.element().bit_count().expect("a finite sort") as usize;
                let elements =
                    bits.chunks(width).map(|bits| Self::from_bits(array.element(), bits));
                let entries = Self::all(array.index()).zip(elements);
                ArrayValue::new(array, Self::zero(array.element()), entries).into()
            }
            Sort::Int | Sort::Real => panic!("{sort} has no bits"),
        }
    }

    /// The inverse of [`Self::from_bits`].
    pub fn to_bits(&self) -> Vec<bool> {
        match self {
            Self::Bool(truth) => vec![*truth],
            Self::Bits(vector) => vector.bits().collect(),
            Self::Float(float) => float.to_bits().bits().collect(),
            Self::Array(array) => Self::all(array.sort().index())
                .flat_map(|index| array.get(&index).to_bits())
                .collect(),
            Self::Int(_) | Self::Real(_) => panic!("{self} has no bits"),
        }
    }

    /// Every value of a small finite `sort`, counting up from zero.
    pub fn all(sort: Sort) -> impl Iterator<Item = Self> {
        let width = sort.bit_count().filter(|&width| width < 64).expect("a small finite sort");
        (0..1u64 << width).filter_map(move |number| {
            let bits: Vec<bool> = (0..width).map(|bit| number >> bit & 1 == 1).collect();
            let value = Self::from_bits(sort, &bits);
            (!sort.has_floats() || value.to_bits() == bits).then_some(value)
        })
    }

    /// The value's sort.
    pub fn sort(&self) -> Sort {
        match self {
            Self::Bool(_) => Sort::Bool,
            Self::Int(_) => Sort::Int,
            Self::Real(_) => Sort::Real,
            Self::Bits(vector) => Sort::Bits(vector.width()),
            Self::Float(float) => Sort::Float(float.sort()),
            Self::Array(array) => Sort::Array(array.sort()),
        }
    }

    /// Whether this is the truth value true.
    #[inline]
    pub fn is_true(&self) -> bool {
        matches!(self, Self::Bool(true))
    }

    /// The integer. Panics on any other sort.
    pub fn as_int(&self) -> &IBig {
        let Self::Int(number) = self else { panic!("{self} is not an integer") };
        number
    }

    /// The integer or real as a fraction. Panics on any other sort.
    pub fn to_rational(&self) -> RBig {
        match self {
            Self::Real(number) => RBig::clone(number),
            other => other.as_int().clone().into(),
        }
    }

    /// The bit-vector. Panics on any other sort.
    pub fn as_bits(&self) -> &BitVector {
        let Self::Bits(vector) = self else { panic!("{self} is not a bit-vector") };
        vector
    }

    /// The float. Panics on any other sort.
    pub fn as_float(&self) -> &FloatValue {
        let Self::Float(float) = self else { panic!("{self} is not a float") };
        float
    }

    /// The array. Panics on any other sort.
    pub fn as_array(&self) -> &ArrayValue {
        let Self::Array(array) = self else { panic!("{self} is not an array") };
        array
    }
}

impl From<ArrayValue> for Value {
    fn from(array: ArrayValue) -> Self {
        Self::Array(Arc::new(array))
    }
}

/// Values are shown for people: bit-vectors in decimal up to 16 bits and in hexadecimal above.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(truth) => truth.fmt(out),
            Self::Int(number) => number.fmt(out),
            Self::Real(number) => number.fmt(out),
            Self::Bits(vector) if vector.width() <= 16 => vector.unsigned().fmt(out),
            Self::Bits(vector) => write!(out, "{:#x}", vector.unsigned()),
            Self::Float(float) => float.fmt(out),
            Self::Array(array) => {
                out.write_str("[")?;
                for (index, element) in array.entries() {
                    write!(out, "{index}: {element}, ")?;
                }
                write!(out, "else {}]", array.default())
            }
        }
    }
}
