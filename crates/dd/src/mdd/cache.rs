//! A table of results that forgets on collision, and grows with its use.

use super::Vectors;

const FIRST_SIZE: usize = 1 << 8;
const LARGEST_SIZE: usize = 1 << 27;

/// The first word of a key is never 0, which marks a free entry.
pub type Key = [u32; 3];

pub struct Cache {
    entries: Vec<(Key, Vectors)>,
    /// Entries written since the table last grew.
    written: usize,
}

impl Default for Cache {
    fn default() -> Self {
        Self { entries: vec![([0; 3], Vectors::EMPTY); FIRST_SIZE], written: 0 }
    }
}

impl Cache {
    #[inline]
    fn position(&self, [first, second, third]: Key) -> usize {
        let mixed = (u64::from(first) << 32 | u64::from(second))
            .wrapping_add(u64::from(third).wrapping_mul(0xc2b2_ae3d_27d4_eb4f))
            .wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as usize
            & (self.entries.len() - 1)
    }

    #[inline]
    pub fn get(&self, key: Key) -> Option<Vectors> {
        let (known, result) = self.entries[self.position(key)];
        (known == key).then_some(result)
    }

    #[inline]
    pub fn insert(&mut self, key: Key, result: Vectors) {
        self.written += 1;
        if self.written > self.entries.len() / 2 && self.entries.len() < LARGEST_SIZE {
            self.grow();
        }
        let position = self.position(key);
        self.entries[position] = (key, result);
    }

    #[cold]
    fn grow(&mut self) {
        let size = self.entries.len();
        self.entries.resize(2 * size, ([0; 3], Vectors::EMPTY));
        self.written = 0;
        for old in 0..size {
            let new = self.position(self.entries[old].0);
            if new >= size {
                self.entries.swap(old, new);
            }
        }
    }
}
