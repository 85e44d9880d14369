//! Numbers that stand for whole states.

use std::hash::Hasher;

/// Two independent 64-bit hashes.
#[derive(Clone, Copy)]
pub struct Digest(u64, u64);

impl Default for Digest {
    fn default() -> Self {
        Self(1, 2)
    }
}

impl Digest {
    /// Both together.
    pub fn value(self) -> u128 {
        u128::from(self.0) << 64 | u128::from(self.1)
    }
}

impl Hasher for Digest {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            let word = chunk.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
            self.write_u64(word);
        }
    }

    fn write_u64(&mut self, word: u64) {
        let fold = |state: u64, factor: u64| {
            let product = u128::from(state ^ word) * u128::from(factor);
            (product as u64 ^ (product >> 64) as u64).wrapping_add(state.rotate_left(23))
        };
        *self = Self(fold(self.0, 0x9e37_79b9_7f4a_7c15), fold(self.1, 0xd1b5_4a32_d192_ed03));
    }
}
