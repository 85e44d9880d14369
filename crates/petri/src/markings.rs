//! A numbered set of markings, packed into bits.
//!
//! A place starts with the bits that its first tokens need. When it outgrows them it gets a further
//! field after all others, so what is stored never has to be packed again.

use hashbrown::HashTable;
use quod_base::{Hasher, Stopped};
use quod_model::net::Tokens;
use std::hash::BuildHasher;

/// The number of a stored marking.
pub type State = u32;

#[derive(Clone, Copy)]
struct Field {
    place: usize,
    word: usize,
    shift: u32,
    mask: u64,
    /// How many lower bits of the place's tokens earlier fields hold.
    below: u32,
    next: Option<usize>,
}

pub struct Markings {
    /// In the order of their words. The first field of each place has the place's number.
    fields: Vec<Field>,
    used_bits: usize,
    /// No marking ends in a word that is 0.
    words: Vec<u64>,
    starts: Vec<usize>,
    table: HashTable<(State, u32)>,
    packed: Vec<u64>,
}

fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Markings {
    /// A set that holds `initial`, as number 0.
    pub fn new(initial: &[Tokens]) -> Self {
        let mut set = Self {
            fields: Vec::new(),
            used_bits: 0,
            words: Vec::new(),
            starts: vec![0],
            table: HashTable::new(),
            packed: Vec::new(),
        };
        for (place, &tokens) in initial.iter().enumerate() {
            set.add_field(place, 0, tokens.max(1).ilog2() + 1);
        }
        initial.iter().enumerate().for_each(|(place, &tokens)| set.write(place, tokens));
        set.intern().expect("room for one");
        set
    }

    pub fn bytes(&self) -> usize {
        8 * (self.words.len() + self.starts.len()) + 9 * self.table.capacity()
    }

    fn add_field(&mut self, place: usize, below: u32, bits: u32) {
        if self.used_bits % 64 + bits as usize > 64 {
            self.used_bits = self.used_bits.next_multiple_of(64);
        }
        let (word, shift) = (self.used_bits / 64, self.used_bits as u32 % 64);
        self.fields.push(Field { place, word, shift, mask: (1 << bits) - 1, below, next: None });
        self.used_bits += bits as usize;
        self.packed.resize(word + 1, 0);
    }

    #[inline]
    fn write(&mut self, place: usize, tokens: Tokens) {
        let mut position = place;
        loop {
            let field = self.fields[position];
            let (rest, word) = (tokens as u64 >> field.below, &mut self.packed[field.word]);
            *word = *word & !(field.mask << field.shift) | (rest & field.mask) << field.shift;
            position = match field.next {
                Some(next) => next,
                None if rest <= field.mask => return,
                None => {
                    let below = field.below + field.mask.count_ones();
                    self.fields[position].next = Some(self.fields.len());
                    self.add_field(place, below, below.min(63 - below));
                    self.fields.len() - 1
                }
            };
        }
    }

    fn stored(&self, state: State) -> &[u64] {
        &self.words[self.starts[state as usize]..self.starts[state as usize + 1]]
    }

    /// Writes the tokens of `state` into `marking`.
    pub fn load(&self, state: State, marking: &mut [Tokens]) {
        marking.fill(0);
        let words = self.stored(state);
        for field in self.fields.iter().take_while(|field| field.word < words.len()) {
            marking[field.place] |=
                ((words[field.word] >> field.shift & field.mask) << field.below) as Tokens;
        }
    }

    fn pack(&mut self, from: State, changed: &[(usize, Tokens)], marking: &[Tokens]) {
        let stored = &self.words[self.starts[from as usize]..self.starts[from as usize + 1]];
        self.packed[..stored.len()].copy_from_slice(stored);
        self.packed[stored.len()..].fill(0);
        changed.iter().for_each(|&(place, _)| self.write(place, marking[place]));
    }

    /// The length and the hash of what is packed, and its number if it has one.
    fn search(&self) -> (usize, u32, Option<State>) {
        let length = self.packed.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1);
        let hash = Hasher.hash_one(&self.packed[..length]);
        let hash = (hash ^ hash >> 32) as u32;
        let same = |&(state, own): &(State, u32)| {
            own == hash && self.stored(state) == &self.packed[..length]
        };
        (length, hash, self.table.find(spread(hash), same).map(|entry| entry.0))
    }

    fn intern(&mut self) -> Result<(State, bool), Stopped> {
        let (length, hash, known) = self.search();
        if let Some(state) = known {
            return Ok((state, false));
        }
        let state = State::try_from(self.table.len()).ok().filter(|&state| state < 1 << 31);
        let state = state.ok_or(Stopped::Memory)?;
        self.words.extend_from_slice(&self.packed[..length]);
        self.starts.push(self.words.len());
        self.table.insert_unique(spread(hash), (state, hash), |entry| spread(entry.1));
        Ok((state, true))
    }

    /// The number of `marking`, which differs from `from` only in the places of `changed`, and
    /// whether it is new.
    pub fn insert(
        &mut self,
        from: State,
        changed: &[(usize, Tokens)],
        marking: &[Tokens],
    ) -> Result<(State, bool), Stopped> {
        self.pack(from, changed, marking);
        self.intern()
    }

    /// Like [`Self::insert`], for a marking that need not be kept.
    pub fn find(
        &mut self,
        from: State,
        changed: &[(usize, Tokens)],
        marking: &[Tokens],
    ) -> Option<State> {
        self.pack(from, changed, marking);
        self.search().2
    }
}
