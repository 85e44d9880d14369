//! The memory of one run.

mod partial;

pub use partial::Bytes;

use crate::{Addresses, Code, Fault, Kind, Oracle, Region, Site, pointer, split_pointer};
use quod_base::{Map, Set};

/// Bytes up to this offset are kept in a vector.
const DENSE: u64 = 1 << 24;

/// Bit 63 says that the byte has a value. A byte of a pointer has bit 62 too, the pointer's object
/// in bits 24 to 55, its own position in the pointer in bits 16 to 23, and its share of the offset
/// below those.
type Byte = u64;
const SET: Byte = 1 << 63;
const PART: Byte = 1 << 62;

#[derive(Clone, PartialEq)]
pub(crate) struct Object {
    pub size: u64,
    pub region: Region,
    /// The allocation, or the user's call that led to it.
    pub site: Site,
    /// How many procedures were running at the allocation.
    pub depth: usize,
    /// The thread that has made it.
    pub thread: u32,
    /// What the bytes are that are not kept.
    blank: Byte,
    writable: bool,
    dense: Vec<Byte>,
    sparse: Map<u64, Byte>,
}

impl Object {
    pub fn new(size: u64, region: Region, zeroed: bool, site: Site, depth: usize) -> Self {
        Self {
            size,
            region,
            site,
            depth,
            thread: 0,
            blank: if zeroed { SET } else { 0 },
            writable: true,
            dense: Vec::new(),
            sparse: Map::default(),
        }
    }

    #[inline]
    fn byte(&mut self, offset: u64) -> &mut Byte {
        let blank = self.blank;
        if offset >= self.dense.len() as u64 {
            if offset >= DENSE
                || offset > 2 * self.dense.len() as u64 + (1 << 16)
                || !self.sparse.is_empty()
            {
                return self.sparse.entry(offset).or_insert(blank);
            }
            self.dense.resize((2 * offset + 64).min(self.size).min(DENSE) as usize, blank);
        }
        &mut self.dense[offset as usize]
    }
}

#[derive(Clone)]
pub(crate) struct Memory {
    /// The live objects.
    pub objects: Map<u32, Object>,
    /// The number of the newest object.
    newest: u32,
    pub addresses: Addresses,
    pointer_size: u64,
    /// The bytes that have been handled in bulk, as a measure of time.
    pub work: u64,
}

impl Memory {
    pub fn new(code: &Code) -> Self {
        let addresses = Addresses::new(code.address_kind());
        let mut memory = Self {
            objects: Map::default(),
            newest: 0,
            addresses,
            pointer_size: code.pointer_size,
            work: 0,
        };
        for own in &code.statics {
            let mut object = Object::new(own.size, Region::Static, own.zeroed, Site::default(), 0);
            object.writable = own.constant.is_none();
            object.dense =
                own.constant.iter().flatten().map(|&byte| SET | Byte::from(byte)).collect();
            memory.allocate(object).expect("few objects");
        }
        memory
    }

    pub fn allocate(&mut self, object: Object) -> Result<u128, Fault> {
        self.newest = self.newest.checked_add(1).ok_or(Fault::Unmodelled)?;
        self.objects.insert(self.newest, object);
        Ok(pointer(self.newest, 0))
    }

    /// The size of the object of `region` that starts at `address`.
    pub fn measure(&self, address: u128, region: Region) -> Result<u64, Fault> {
        let (number, offset) = split_pointer(address);
        let object =
            self.objects.get(&number).filter(|object| object.region == region && offset == 0);
        object.map(|object| object.size).ok_or(Fault::InvalidFree)
    }

    pub fn release(&mut self, address: u128, region: Region) -> Result<(), Fault> {
        if address != 0 {
            self.measure(address, region)?;
            self.objects.remove(&split_pointer(address).0);
        }
        Ok(())
    }

    pub fn expose(&mut self, address: u128) -> Result<u128, Fault> {
        let (number, offset) = split_pointer(address);
        let size = self.objects.get(&number).map_or(0, |object| object.size);
        let start = self.addresses.expose(number, size).ok_or(Fault::Unmodelled)?;
        Ok(u128::from(start.wrapping_add(offset))
            & Kind::unsigned(8 * self.pointer_size as u32).mask())
    }

    pub fn locate(&self, address: u128) -> u128 {
        let (object, offset) = self.addresses.locate(address as u64);
        pointer(object, offset)
    }

    #[inline]
    fn reach(
        &mut self,
        address: u128,
        size: u64,
        writing: bool,
    ) -> Result<(&mut Object, u64), Fault> {
        let (number, offset) = split_pointer(address);
        let fits = |object: &&mut Object| {
            size <= object.size && offset <= object.size - size && (object.writable || !writing)
        };
        Ok((self.objects.get_mut(&number).filter(fits).ok_or(Fault::InvalidAccess)?, offset))
    }

    #[inline]
    fn read(
        &mut self,
        address: u128,
        bytes: &mut [Byte],
        oracle: &mut impl Oracle,
    ) -> Result<(), Fault> {
        let (object, start) = self.reach(address, bytes.len() as u64, false)?;
        for (copy, offset) in bytes.iter_mut().zip(start..) {
            let byte = object.byte(offset);
            if *byte == 0 {
                *byte = SET | Byte::from(oracle.garbage(split_pointer(address).0, offset));
            }
            *copy = *byte;
        }
        Ok(())
    }

    #[inline]
    fn write(&mut self, address: u128, size: u64, byte: impl Fn(u64) -> Byte) -> Result<(), Fault> {
        let (object, start) = self.reach(address, size, true)?;
        (0..size).for_each(|position| *object.byte(start + position) = byte(position));
        Ok(())
    }

    /// The byte at `position` of `pointer` in memory.
    fn part(&self, pointer: u128, position: u64) -> Byte {
        let ((object, offset), share) = (split_pointer(pointer), 64 / self.pointer_size);
        SET | PART
            | Byte::from(object) << 24
            | position << 16
            | offset >> (share * position) & ((1 << share) - 1)
    }

    /// The pointer that `bytes` are, if they are one and whole.
    fn whole(&self, bytes: &[Byte]) -> Option<u128> {
        let share = 64 / self.pointer_size;
        let offset = bytes.iter().rev().fold(0, |high, byte| high << share | byte & 0xffff);
        let whole = pointer((bytes[0] >> 24) as u32, offset);
        bytes
            .iter()
            .zip(0..)
            .all(|(&byte, position)| byte == self.part(whole, position))
            .then_some(whole)
    }

    /// Turns the pointer that the byte at `address` is a part of into its address.
    fn dissolve(&mut self, address: u128) -> Result<(), Fault> {
        let size = self.pointer_size;
        let (object, offset) = self.reach(address, 1, false)?;
        let byte = *object.byte(offset);
        if byte & PART != 0 {
            let start = offset - (byte >> 16 & 0xff);
            let bytes: Vec<Byte> =
                (start..start + size).map(|offset| *object.byte(offset)).collect();
            let number = self.expose(self.whole(&bytes).expect("pointers stay whole"))?;
            let start = pointer(split_pointer(address).0, start);
            self.write(start, size, |position| SET | (number >> (8 * position)) as Byte & 0xff)?;
        }
        Ok(())
    }

    /// Dissolves the pointers that lie partly within these bytes.
    #[inline]
    fn cut(&mut self, address: u128, size: u64, writing: bool) -> Result<(), Fault> {
        let last_part = self.pointer_size - 1;
        let (object, start) = self.reach(address, size, writing)?;
        let edges =
            [(0, *object.byte(start), 0), (size - 1, *object.byte(start + size - 1), last_part)];
        for (distance, byte, expected) in edges {
            if byte & PART != 0 && byte >> 16 & 0xff != expected {
                self.dissolve(address + u128::from(distance))?;
            }
        }
        Ok(())
    }

    pub fn load(
        &mut self,
        address: u128,
        kind: Kind,
        size: u64,
        oracle: &mut impl Oracle,
    ) -> Result<u128, Fault> {
        let bytes = &mut [0; 16][..size as usize];
        self.read(address, bytes, oracle)?;
        if bytes.iter().any(|byte| byte & PART != 0) {
            if let Some(whole) = (kind == Kind::Pointer).then(|| self.whole(bytes)).flatten() {
                return Ok(whole);
            }
            (0..size.into()).try_for_each(|distance| self.dissolve(address + distance))?;
            self.read(address, bytes, oracle)?;
        }
        let bits = bytes.iter().rev().fold(0, |high, &byte| high << 8 | u128::from(byte as u8));
        Ok(if kind == Kind::Pointer { self.locate(bits) } else { bits & kind.mask() })
    }

    pub fn store(
        &mut self,
        address: u128,
        kind: Kind,
        size: u64,
        value: u128,
    ) -> Result<(), Fault> {
        self.cut(address, size, true)?;
        if kind == Kind::Pointer && value != 0 {
            let parts: [Byte; 8] =
                std::array::from_fn(|position| self.part(value, position as u64 % size));
            self.write(address, size, |position| parts[position as usize])
        } else {
            self.write(address, size, |position| SET | (value >> (8 * position)) as Byte & 0xff)
        }
    }

    /// Prepares for a change of many bytes, and tells whether there are any.
    fn bulk(&mut self, address: u128, size: u64, writing: bool) -> Result<bool, Fault> {
        if size > 0 {
            self.cut(address, size, writing)?;
        }
        self.work += size.min(DENSE);
        if size > DENSE { Err(Fault::Unmodelled) } else { Ok(size > 0) }
    }

    pub fn copy(
        &mut self,
        to: u128,
        from: u128,
        size: u64,
        oracle: &mut impl Oracle,
    ) -> Result<(), Fault> {
        if self.bulk(from, size, false)? && self.bulk(to, size, true)? {
            let mut bytes = vec![0; size as usize];
            self.read(from, &mut bytes, oracle)?;
            self.write(to, size, |position| bytes[position as usize])?;
        }
        Ok(())
    }

    pub fn fill(&mut self, to: u128, byte: u8, size: u64) -> Result<(), Fault> {
        if let (Ok((object, 0)), 0) = (self.reach(to, size, true), byte)
            && size == object.size
        {
            (object.blank, object.dense, object.sparse) = (SET, Vec::new(), Map::default());
        } else if self.bulk(to, size, true)? {
            self.write(to, size, |_| SET | Byte::from(byte))?;
        }
        Ok(())
    }

    /// How many bytes are kept.
    pub fn extent(&self) -> usize {
        self.objects.values().map(|object| 1 + object.dense.len() + object.sparse.len()).sum()
    }

    /// The oldest heap object that neither `roots` nor any object outside the heap leads to.
    pub fn lost(&self, mut roots: Vec<u32>) -> Option<u32> {
        roots.extend(
            self.objects
                .iter()
                .filter(|entry| entry.1.region != Region::Heap)
                .map(|entry| *entry.0),
        );
        let mut reached = Set::default();
        while let Some(number) = roots.pop() {
            if let Some(object) = self.objects.get(&number).filter(|_| reached.insert(number)) {
                let bytes = object.dense.iter().chain(object.sparse.values());
                roots
                    .extend(bytes.filter(|&byte| byte & PART != 0).map(|byte| (byte >> 24) as u32));
            }
        }
        self.objects.keys().copied().filter(|number| !reached.contains(number)).min()
    }
}
