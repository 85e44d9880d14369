//! The types of terms.

use crate::FloatSort;
use quod_base::Set;
use serde::{Deserialize, Deserializer, Serialize};
use std::fmt;
use std::sync::{LazyLock, Mutex, PoisonError};

/// The widest bit-vector that a term may have.
pub const MAX_WIDTH: u32 = 1 << 24;

/// The type of a term.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Sort {
    /// True or false.
    Bool,
    /// An unbounded integer.
    Int,
    /// A real number.
    Real,
    /// A bit-vector of this width, at least 1.
    Bits(u32),
    /// An IEEE 754 float.
    Float(FloatSort),
    /// A total map.
    Array(ArraySort),
}

/// The index and element sorts of an array, interned for the life of the process so that
/// [`Sort`] is `Copy`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct ArraySort(&'static (Sort, Sort));

impl ArraySort {
    /// The sort of arrays from `index` to `element`.
    pub fn new(index: Sort, element: Sort) -> Self {
        static KNOWN: LazyLock<Mutex<Set<&'static (Sort, Sort)>>> = LazyLock::new(Mutex::default);
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        let pair = known.get(&(index, element)).copied();
        let pair = pair.unwrap_or_else(|| Box::leak(Box::new((index, element))));
        known.insert(pair);
        Self(pair)
    }

    /// The sort of the indices.
    pub fn index(self) -> Sort {
        self.0.0
    }

    /// The sort of the elements.
    pub fn element(self) -> Sort {
        self.0.1
    }
}

impl<'de> Deserialize<'de> for ArraySort {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Deserialize::deserialize(input).map(|(index, element)| Self::new(index, element))
    }
}

impl Sort {
    /// The sort of arrays from `index` to `element`.
    pub fn array(index: Sort, element: Sort) -> Self {
        Self::Array(ArraySort::new(index, element))
    }

    /// Whether this is `Int` or `Real`.
    pub fn is_number(self) -> bool {
        matches!(self, Self::Int | Self::Real)
    }

    /// How many bits hold one value, if the sort is finite and the number fits.
    pub fn bit_count(self) -> Option<u64> {
        match self {
            Self::Bool => Some(1),
            Self::Int | Self::Real => None,
            Self::Bits(width) => Some(width.into()),
            Self::Float(format) => Some(format.width().into()),
            // NaN has many encodings, so floats do not number the elements.
            Self::Array(array) if array.index().has_floats() => None,
            Self::Array(array) => {
                array.index().value_count()?.checked_mul(array.element().bit_count()?)
            }
        }
    }

    /// How many values the sort has, if it is finite and the number fits.
    pub fn value_count(self) -> Option<u64> {
        let encodings = 1u64.checked_shl(self.bit_count()?.try_into().ok()?)?;
        match self {
            Self::Float(format) => Some(encodings - (1 << format.significand()) + 3),
            Self::Array(array) => {
                let indices = array.index().value_count()?.try_into().ok()?;
                array.element().value_count()?.checked_pow(indices)
            }
            _ => Some(encodings),
        }
    }

    /// Whether this is a float, or an array with floats in it.
    pub fn has_floats(self) -> bool {
        match self {
            Self::Array(array) => array.index().has_floats() || array.element().has_floats(),
            _ => matches!(self, Self::Float(_)),
        }
    }

    /// Whether the sort has finitely many values.
    pub fn is_finite(self) -> bool {
        match self {
            Self::Bool | Self::Bits(_) | Self::Float(_) => true,
            Self::Int | Self::Real => false,
            Self::Array(array) => array.index().is_finite() && array.element().is_finite(),
        }
    }
}

/// Sorts are shown as SMT-LIB writes them.
impl fmt::Display for Sort {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => out.write_str("Bool"),
            Self::Int => out.write_str("Int"),
            Self::Real => out.write_str("Real"),
            Self::Bits(width) => write!(out, "(_ BitVec {width})"),
            Self::Float(format) => {
                write!(out, "(_ FloatingPoint {} {})", format.exponent(), format.significand())
            }
            Self::Array(array) => write!(out, "(Array {} {})", array.index(), array.element()),
        }
    }
}
