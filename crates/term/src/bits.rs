//! Bit-vector values.

use dashu_base::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};
use serde::{Deserialize, Serialize};

/// A fixed number of bits, held as an unsigned number below two to the width.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BitVector {
    width: u32,
    unsigned: UBig,
}

impl BitVector {
    /// The low `width` bits of `number`, in two's complement.
    pub fn new(width: u32, number: impl Into<IBig>) -> Self {
        let number: IBig = number.into();
        let negative = number < IBig::ZERO;
        let mut unsigned = if negative { !number } else { number }.unsigned_abs();
        unsigned.clear_high_bits(width as usize);
        if negative {
            unsigned ^= UBig::ones(width as usize);
        }
        Self { width, unsigned }
    }

    /// The vector with these bits, least significant first.
    pub fn from_bits(bits: impl IntoIterator<Item = bool>) -> Self {
        let mut vector = Self { width: 0, unsigned: UBig::ZERO };
        for bit in bits {
            if bit {
                vector.unsigned.set_bit(vector.width as usize);
            }
            vector.width += 1;
        }
        vector
    }

    /// The number of bits.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The bit at `position`, where 0 is the least significant.
    pub fn bit(&self, position: u32) -> bool {
        self.unsigned.bit(position as usize)
    }

    /// All bits, least significant first.
    pub fn bits(&self) -> impl DoubleEndedIterator<Item = bool> + '_ {
        (0..self.width).map(|position| self.bit(position))
    }

    /// The value as an unsigned number.
    pub fn unsigned(&self) -> &UBig {
        &self.unsigned
    }

    /// The value in two's complement.
    pub fn signed(&self) -> IBig {
        let unsigned = IBig::from(self.unsigned.clone());
        if self.bit(self.width - 1) {
            unsigned - (IBig::ONE << self.width as usize)
        } else {
            unsigned
        }
    }
}
