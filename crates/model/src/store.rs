//! The set of states that a search has seen, packed tightly and numbered in order of arrival.

use hashbrown::HashTable;
use std::hash::{BuildHasher, Hasher};

/// Words are packed in groups of this many, each group as narrowly as its largest word allows. A
/// group then takes one byte for each bit of its width.
const GROUP: usize = 8;

/// Appends the packed form of `state`. Equal states, and no others, have equal forms.
#[inline]
pub fn pack(state: &[u32], out: &mut Vec<u8>) {
    let (groups, rest) = state.as_chunks::<GROUP>();
    let mut last = [0; GROUP];
    last[..rest.len()].copy_from_slice(rest);
    out.push(rest.len() as u8);
    for group in groups.iter().chain([&last]) {
        let width = u32::BITS - group.iter().fold(0, |all, word| all | word).leading_zeros();
        out.push(width as u8);
        if width <= 8 {
            let bits = group.iter().rfold(0u64, |bits, &word| bits << width | u64::from(word));
            out.extend_from_slice(&bits.to_le_bytes());
            out.truncate(out.len() - (8 - width as usize));
        } else if width <= 16 {
            let bits = group.iter().rfold(0u128, |bits, &word| bits << width | u128::from(word));
            out.extend_from_slice(&bits.to_le_bytes());
            out.truncate(out.len() - (16 - width as usize));
        } else {
            out.extend(group.iter().flat_map(|word| word.to_le_bytes()));
        }
    }
}

fn unpack(packed: &[u8], state: &mut Vec<u32>) {
    state.clear();
    let mut rest = &packed[1..];
    while let Some(&width) = rest.split_off_first() {
        let length = if width <= 16 { width as usize } else { 4 * GROUP };
        let bytes = rest.split_off(..length).expect("a whole group");
        if width <= 16 {
            let mut bits = [0; 16];
            bits[..length].copy_from_slice(bytes);
            let bits = u128::from_le_bytes(bits);
            state.extend((0..GROUP).map(|at| (bits >> (at * length)) as u32 & ((1 << width) - 1)));
        } else {
            state.extend(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
        }
    }
    state.truncate(state.len() - GROUP + packed[0] as usize);
}

/// The hash of a packed state.
#[inline]
pub fn fingerprint(packed: &[u8]) -> u32 {
    let mut hasher = quod_base::Hasher.build_hasher();
    hasher.write(packed);
    let hash = hasher.finish();
    (hash ^ hash >> 32) as u32
}

/// The table wants entropy in its highest bits as well as its lowest.
#[inline]
fn spread(fingerprint: u32) -> u64 {
    u64::from(fingerprint).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Numbered states.
#[derive(Default)]
pub struct Store {
    scratch: Vec<u8>,
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// Numbers with their fingerprints, so that the table grows without reading the states.
    table: HashTable<(u32, u32)>,
}

impl Store {
    /// The number of `state`, which is the last one if the state is new.
    #[inline]
    pub fn number(&mut self, state: &[u32]) -> u32 {
        let mut packed = std::mem::take(&mut self.scratch);
        packed.clear();
        pack(state, &mut packed);
        let number = self.insert(&packed, fingerprint(&packed));
        self.scratch = packed;
        number
    }

    /// Whether there is no state.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// How many states there are.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    #[inline]
    fn packed(&self, number: u32) -> &[u8] {
        let start = if number == 0 { 0 } else { self.ends[number as usize - 1] };
        &self.bytes[start..self.ends[number as usize]]
    }

    /// Puts the state with this number into `state`.
    pub fn read(&self, number: u32, state: &mut Vec<u32>) {
        unpack(self.packed(number), state);
    }

    /// The number of a packed state, if it is known.
    #[inline]
    pub fn find(&self, packed: &[u8], fingerprint: u32) -> Option<u32> {
        let is_it =
            |&(number, own): &(u32, u32)| own == fingerprint && self.packed(number) == packed;
        self.table.find(spread(fingerprint), is_it).map(|&(number, _)| number)
    }

    /// The number of a state, which is the last one if the state is new.
    #[inline]
    pub fn insert(&mut self, packed: &[u8], fingerprint: u32) -> u32 {
        self.find(packed, fingerprint).unwrap_or_else(|| {
            let number = self.len() as u32;
            self.bytes.extend_from_slice(packed);
            self.ends.push(self.bytes.len());
            self.table
                .insert_unique(spread(fingerprint), (number, fingerprint), |own| spread(own.1));
            number
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn states_of_every_length_and_width_come_back() {
        let (mut random, mut back) = (fastrand::Rng::with_seed(1), Vec::new());
        for (length, width) in (0..20).flat_map(|length| (0..=32).map(move |width| (length, width)))
        {
            let state: Vec<u32> = (0..length).map(|_| random.u64(..1 << width) as u32).collect();
            let mut packed = Vec::new();
            pack(&state, &mut packed);
            unpack(&packed, &mut back);
            assert_eq!(back, state);
        }
    }
}
