//! The memory that an instruction touches, and that a thread has touched since it last synchronised.

use crate::{Code, Instruction, Operand, Region, Site};
use std::collections::BTreeMap;

/// A use of the bytes from `start` up to `end` of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub struct Access {
    pub object: u32,
    pub start: u64,
    pub end: u64,
    pub writes: bool,
}

impl Access {
    /// The use of `size` bytes at a pointer.
    pub fn at(address: u128, size: u64, writes: bool) -> Self {
        let (object, start) = crate::split_pointer(address);
        Self { object, start, end: start.saturating_add(size), writes }
    }

    /// Whether the order of the two can matter.
    pub fn conflicts(self, other: Self) -> bool {
        self.object == other.object
            && self.start.max(other.start) < self.end.min(other.end)
            && (self.writes || other.writes)
    }
}

/// How many bytes an instruction touches.
#[derive(Clone, Copy, Debug)]
pub enum Extent {
    /// This many.
    Fixed(u64),
    /// As many as this says.
    Given(Operand),
    /// The whole object.
    Whole,
}

impl Instruction {
    /// The address and extent of each use of memory, and whether that writes.
    pub fn touches(&self, code: &Code) -> impl Iterator<Item = (Operand, Extent, bool)> + use<> {
        let word =
            |address, kind, writes| Some((address, Extent::Fixed(code.size_of(kind)), writes));
        let both = match *self {
            Self::Load { address, kind, .. } => [word(address, kind, false), None],
            Self::Store { address, kind, .. } => [word(address, kind, true), None],
            Self::Atomic(Some((address, _))) => [word(address, crate::LOCK_WORD, false), None],
            Self::Release { address, region: Region::Heap | Region::Scope } => {
                [Some((address, Extent::Whole, true)), None]
            }
            Self::Fill { to, size, .. } => [Some((to, Extent::Given(size), true)), None],
            Self::Move { to, from, size } => [(from, false), (to, true)]
                .map(|(at, writes)| Some((at, Extent::Given(size), writes))),
            _ => [None, None],
        };
        both.into_iter().flatten()
    }
}

/// A set of accesses, each with the instruction that has made it.
#[derive(Clone, Debug, Default)]
pub struct Footprint {
    accesses: BTreeMap<Access, Site>,
    widest: u64,
}

impl Footprint {
    /// Adds an access.
    pub fn add(&mut self, access: Access, site: Site) {
        self.widest = self.widest.max(access.end - access.start);
        self.accesses.insert(access, site);
    }

    /// The members that conflict with `access`.
    pub fn conflicts(&self, access: Access) -> impl Iterator<Item = (Access, Site)> + '_ {
        let bound = |start| Access { start, end: 0, writes: false, ..access };
        let near = bound(access.start.saturating_sub(self.widest))..=bound(access.end);
        self.accesses
            .range(near)
            .map(|(&own, &site)| (own, site))
            .filter(move |own| own.0.conflicts(access))
    }

    /// The members with their instructions.
    pub fn entries(&self) -> impl Iterator<Item = (Access, Site)> + '_ {
        self.accesses.iter().map(|(&access, &site)| (access, site))
    }

    /// The members, in order.
    pub fn iter(&self) -> impl Iterator<Item = Access> + '_ {
        self.accesses.keys().copied()
    }
}
