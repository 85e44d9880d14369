//! The numbers that pointers become when they are read as integers.

use crate::Kind;

/// Gives an object an address when the program first asks for one. This is one of the many layouts
/// that a machine could choose.
#[derive(Clone, Debug)]
pub struct Addresses {
    kind: Kind,
    /// Each object with its address and size, in the order of the addresses.
    exposed: Vec<(u32, u64, u64)>,
}

impl Addresses {
    /// The bytes on each side of an object whose addresses still count as its own.
    pub const MARGIN: u64 = 4096;

    /// No object has an address yet. Addresses are of `kind`.
    pub fn new(kind: Kind) -> Self {
        Self { kind, exposed: Vec::new() }
    }

    /// Each object that has an address, with that address and its size.
    pub fn exposed(&self) -> &[(u32, u64, u64)] {
        &self.exposed
    }

    /// The address of `object`, if it has one.
    pub fn find(&self, object: u32) -> Option<u64> {
        self.exposed.iter().rfind(|entry| entry.0 == object).map(|entry| entry.1)
    }

    /// The address of `object`, or `None` if there is no room for it.
    pub fn expose(&mut self, object: u32, size: u64) -> Option<u64> {
        if object == 0 {
            return Some(0);
        }
        self.find(object).or_else(|| {
            let (first, limit) =
                if self.kind.bits() > 32 { (1 << 46, 1 << 47) } else { (1 << 30, 1 << 31) };
            let free = self.exposed.last().map_or(first, |&(_, start, size)| start + size);
            let start = (free + 2 * Self::MARGIN).next_multiple_of(Self::MARGIN);
            (size < u64::saturating_sub(limit, start)).then(|| {
                self.exposed.push((object, start, size));
                start
            })
        })
    }

    /// The object and offset that `address` stands for.
    pub fn locate(&self, address: u64) -> (u32, u64) {
        let after = self.exposed.partition_point(|entry| entry.1 - Self::MARGIN <= address);
        match self.exposed[..after].last() {
            Some(&(object, start, size)) if address < start + size + Self::MARGIN => {
                (object, address.wrapping_sub(start))
            }
            _ => (0, Kind::signed(self.kind.bits()).extend(address.into()) as u64),
        }
    }
}
