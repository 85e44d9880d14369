//! Memory in which bytes may be open; see [`crate::Open`].

use super::{Byte, DENSE, Memory, Object, PART, SET};
use crate::{Detail, Fault, Kind, Open};
use std::hash::{Hash, Hasher};

/// An open byte has this bit, and its reasons in the lowest.
const OPEN: Byte = 1 << 61;

fn open_byte(open: Open) -> Byte {
    SET | OPEN | Byte::from(open.0)
}

/// Why a byte is open, if it is.
fn reasons(byte: Byte) -> Option<Open> {
    if byte == 0 { Some(Open::UNSET) } else { (byte & OPEN != 0).then_some(Open(byte as u8)) }
}

fn all_reasons(bytes: &[Byte]) -> Option<Open> {
    bytes.iter().filter_map(|&byte| reasons(byte)).reduce(|one, other| one.and(Some(other)))
}

/// A copy of some memory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bytes {
    size: u64,
    /// If they are fewer than `size`, all are open as the only one is.
    bytes: Vec<Byte>,
}

impl Bytes {
    /// `size` bytes that are all open.
    pub fn open(size: u64, open: Open) -> Self {
        Self { size, bytes: Vec::from_iter((size > 0).then(|| open_byte(open))) }
    }

    /// The bytes of a number, which may be open.
    pub fn of(value: u128, size: u64) -> Self {
        let byte = |position| {
            Open::of(value).map_or(SET | (value >> (8 * position)) as Byte & 0xff, open_byte)
        };
        Self { size, bytes: (0..size).map(byte).collect() }
    }

    /// How many they are.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Why they are open, if they are too many to be kept one by one.
    pub fn as_open(&self) -> Option<Open> {
        all_reasons(self.bytes.get(..1).filter(|_| self.size > self.bytes.len() as u64)?)
    }

    /// Some of them.
    pub fn slice(&self, start: u64, size: u64) -> Self {
        match self.as_open() {
            Some(open) => Self::open(size, open),
            None => Self { size, bytes: self.bytes[start as usize..][..size as usize].into() },
        }
    }

    /// The number that up to 16 bytes are, which may be open.
    pub fn number(&self) -> u128 {
        let known =
            || self.bytes.iter().rev().fold(0, |high, &byte| high << 8 | u128::from(byte as u8));
        all_reasons(&self.bytes).map_or_else(known, Open::value)
    }

    /// Adds others at the end.
    pub fn append(&mut self, other: &Self) {
        match self.as_open().or(other.as_open()) {
            Some(open) => {
                let open = open.and(all_reasons(&self.bytes)).and(all_reasons(&other.bytes));
                *self = Self::open(self.size + other.size, open)
            }
            None => (self.size, ()) = (self.size + other.size, self.bytes.extend(&other.bytes)),
        }
    }

    pub(crate) fn without_pointers(mut self) -> Self {
        self.bytes
            .iter_mut()
            .filter(|byte| **byte & PART != 0)
            .for_each(|byte| *byte = open_byte(Open::INPUT));
        self
    }
}

impl Object {
    fn peek(&self, offset: u64) -> Byte {
        *self.dense.get(offset as usize).or(self.sparse.get(&offset)).unwrap_or(&self.blank)
    }
}

impl Memory {
    /// Allocates with the number of an object that has ended, so that a loop can come back to a state.
    pub fn allocate_again(&mut self, object: Object) -> Result<u128, Fault> {
        while self.newest > 0
            && !self.objects.contains_key(&self.newest)
            && self.addresses.find(self.newest).is_none()
        {
            self.newest -= 1;
        }
        self.allocate(object)
    }

    pub fn read_partly(
        &mut self,
        address: u128,
        size: u64,
        detail: Detail,
    ) -> Result<Bytes, Fault> {
        if self.reach(address, size, false)?.0.size >= detail.large {
            return Ok(Bytes::open(size, Open::LARGE));
        } else if size > 16 * DENSE {
            return Err(Fault::Unmodelled);
        } else if size > 0 {
            self.cut(address, size, false)?;
        }
        let (object, start) = self.reach(address, size, false)?;
        let unset = if detail.input.is_some() { SET } else { 0 };
        Ok(Bytes {
            size,
            bytes: (start..start + size).map(|offset| object.peek(offset).max(unset)).collect(),
        })
    }

    pub fn write_partly(
        &mut self,
        address: u128,
        bytes: &Bytes,
        detail: Detail,
    ) -> Result<(), Fault> {
        if self.reach(address, bytes.size, true)?.0.size >= detail.large || bytes.size == 0 {
            return Ok(());
        }
        self.cut(address, bytes.size, true)?;
        self.write(address, bytes.size, |position| {
            *bytes.bytes.get(position as usize).unwrap_or(&bytes.bytes[0])
        })
    }

    #[inline]
    pub fn load_partly(
        &mut self,
        address: u128,
        kind: Kind,
        size: u64,
        detail: &mut Detail,
    ) -> Result<u128, Fault> {
        let (object, start) = self.reach(address, size, false)?;
        let mut open = (object.size >= detail.large).then_some(Open::LARGE);
        for byte in (start..start + size).map(|offset| object.peek(offset)) {
            if open != Some(Open::LARGE) && (byte != 0 || detail.input.is_none()) {
                open = reasons(byte).map(|own| own.and(open)).or(open);
            }
        }
        open.map_or_else(|| self.load(address, kind, size, detail), |open| Ok(open.value()))
    }

    #[inline]
    pub fn store_partly(
        &mut self,
        address: u128,
        kind: Kind,
        size: u64,
        value: u128,
        detail: Detail,
    ) -> Result<(), Fault> {
        match Open::of(value) {
            _ if self.reach(address, size, true)?.0.size >= detail.large => Ok(()),
            Some(open) => self.write_partly(address, &Bytes::open(size, open), detail),
            None => self.store(address, kind, size, value),
        }
    }

    /// Makes all of an object open.
    pub fn blur(&mut self, number: u32, open: Open) {
        if let Some(object) = self.objects.get_mut(&number).filter(|object| object.writable) {
            let bytes = object.dense.drain(..).chain(object.sparse.drain().map(|entry| entry.1));
            let bytes = bytes.chain([object.blank]);
            object.blank = open_byte(bytes.fold(open, |all, byte| all.and(reasons(byte))));
        }
    }

    /// Makes the bytes open that `other` does not share, and tells whether that changes any. Gives
    /// nothing if their objects differ.
    pub fn cover(&mut self, other: &Self, cause: Open) -> Option<bool> {
        let both = |one: Byte, other: Byte| match one == other {
            true => one,
            false => open_byte(cause.and(reasons(one)).and(reasons(other))),
        };
        let (mut has_changed, mut torn) = (false, Vec::new());
        for (&number, own) in &mut self.objects {
            let theirs = other.objects.get(&number).filter(|theirs| theirs.size == own.size)?;
            if own == theirs {
                continue;
            }
            let dense = 0..own.dense.len().max(theirs.dense.len()) as u64;
            let offsets: Vec<u64> =
                dense.chain(own.sparse.keys().chain(theirs.sparse.keys()).copied()).collect();
            for offset in offsets {
                let (old, byte) = (own.peek(offset), both(own.peek(offset), theirs.peek(offset)));
                *own.byte(offset) = byte;
                has_changed |= byte != old;
                torn.extend(
                    (byte != old && old & PART != 0)
                        .then(|| (number, offset - (old >> 16 & 0xff), byte)),
                );
            }
            let blank = both(own.blank, theirs.blank);
            has_changed |= std::mem::replace(&mut own.blank, blank) != blank;
        }
        // A pointer is whole or not there.
        for (number, start, byte) in torn {
            let object = self.objects.get_mut(&number)?;
            (start..start + self.pointer_size).for_each(|offset| *object.byte(offset) = byte);
        }
        (self.objects.len() == other.objects.len()).then_some(has_changed)
    }

    pub fn hash(&self, hasher: &mut impl Hasher) {
        let mut objects: Vec<_> = self.objects.iter().filter(|entry| entry.1.writable).collect();
        objects.sort_unstable_by_key(|entry| entry.0);
        for (number, object) in objects {
            let mut sparse: Vec<_> = object.sparse.iter().collect();
            sparse.sort_unstable();
            let used = object
                .dense
                .iter()
                .rposition(|&byte| byte != object.blank)
                .map_or(0, |last| last + 1);
            (number, object.size, object.blank, used, sparse).hash(hasher);
            object.dense[..used].iter().for_each(|&byte| hasher.write_u64(byte));
        }
        self.addresses.exposed().hash(hasher);
    }
}
