//! The content of one object. As long as offsets are known it is a map of typed cells, so that most
//! programs never meet the theory of arrays.

use super::history::Event;
use super::{Executor, State, Stepped, declined};
use crate::algebra::Value;
use crate::map::SharedMap;
use quod_code::{Kind, Operation, Region};
use quod_term::{ArraySort, Op, Sort, Term};

/// No value takes more bytes.
const WIDEST: u64 = 16;

#[derive(Clone)]
pub(crate) struct Object {
    pub size: Value,
    pub live: Term,
    pub region: Region,
    pub writable: bool,
    /// The depth of the frame that made it.
    pub depth: usize,
    pub content: Content,
}

#[derive(Clone)]
pub(crate) enum Content {
    /// By offset. They do not overlap, and the bytes between them are zero or have not been written.
    Cells { cells: SharedMap<(Kind, Value)>, zeroed: bool },
    /// An array of integers of one kind. Pointers are kept as addresses.
    Array { unit: Kind, elements: Term },
}

impl Executor<'_> {
    /// The integers that hold the bytes of a `kind`.
    fn raw(&self, kind: Kind) -> Kind {
        if let Kind::Int { .. } = kind {
            kind
        } else {
            Kind::unsigned(8 * self.code.size_of(kind) as u32)
        }
    }

    /// The same bytes as another kind of that size.
    pub(super) fn recast(
        &mut self,
        state: &mut State,
        value: Value,
        from: Kind,
        to: Kind,
    ) -> Stepped<Value> {
        let address = self.code.address_kind();
        let same_bits = |this: &mut Self, value, from, to| {
            if from == to {
                value
            } else {
                this.algebra.compute(Operation::Reinterpret(to), from, false, [value; 3])
            }
        };
        Ok(match (from, to) {
            _ if from == to || value == Value::ZERO => value,
            (Kind::Real(_), _) | (_, Kind::Real(_)) => {
                return declined("the bytes of a float are used, and a real has none");
            }
            (Kind::Pointer, _) => {
                let number = self.expose(state, value)?;
                same_bits(self, number, address, to)
            }
            (_, Kind::Pointer) => {
                let number = same_bits(self, value, from, address);
                self.locate(number)
            }
            _ => same_bits(self, value, from, to),
        })
    }

    /// `size` bytes of a value, from the byte that `start` numbers.
    fn slice(
        &mut self,
        state: &mut State,
        (kind, value): (Kind, Value),
        start: u64,
        size: u64,
    ) -> Stepped<Value> {
        let whole = Kind::unsigned(8 * self.code.size_of(kind) as u32);
        let value = self.recast(state, value, kind, whole)?;
        let shifted = self.algebra.binary(
            Operation::ShiftRight,
            whole,
            value,
            Value::Known((8 * start).into()),
        );
        Ok(self.algebra.convert(shifted, whole, Kind::unsigned(8 * size as u32)))
    }

    /// Unsigned pieces with their sizes, the least significant first, as one value of `kind`.
    fn assemble(
        &mut self,
        state: &mut State,
        pieces: &[(u64, Value)],
        kind: Kind,
    ) -> Stepped<Value> {
        let (whole, mut sum, mut start) =
            (Kind::unsigned(8 * self.code.size_of(kind) as u32), Value::ZERO, 0);
        let joined = if self.algebra.encoding == crate::Encoding::Bits {
            Operation::Or
        } else {
            Operation::Add
        };
        for &(size, piece) in pieces {
            let wide = self.algebra.convert(piece, Kind::unsigned(8 * size as u32), whole);
            let moved = self.algebra.binary(
                Operation::ShiftLeft,
                whole,
                wide,
                Value::Known((8 * start).into()),
            );
            (sum, start) = (self.algebra.binary(joined, whole, sum, moved), start + size);
        }
        self.discharge(state)?;
        self.recast(state, sum, whole, kind)
    }

    /// The variable for what an object holds at `offset`, or everywhere, before it is written.
    fn garbage(&mut self, state: &mut State, object: u32, offset: Option<u64>, kind: Kind) -> Term {
        let sort = Sort::array(self.algebra.sort(Kind::SIZE), self.algebra.sort(kind));
        let term = *self.garbage.entry((object, offset, kind)).or_insert_with(|| match offset {
            Some(_) => self.algebra.variable("", kind),
            None => self.algebra.terms.variable("", sort),
        });
        self.record(&mut state.history, Event::Garbage(object, offset, kind, term));
        term
    }

    pub(super) fn content(state: &State, object: u32) -> &Content {
        &state.objects.get(object.into()).expect("a live object").content
    }

    fn cells(state: &mut State, object: u32) -> &mut SharedMap<(Kind, Value)> {
        let Content::Cells { cells, .. } = &mut state.objects.edit(object.into()).content else {
            unreachable!("cells")
        };
        cells
    }

    /// The cells that have any of these bytes.
    pub(super) fn overlapping(
        &self,
        cells: &SharedMap<(Kind, Value)>,
        offset: u64,
        size: u64,
    ) -> Vec<(u64, (Kind, Value))> {
        let near = cells
            .range(offset.saturating_sub(WIDEST - 1)..=offset.saturating_add(size - 1))
            .into_iter();
        near.filter(|(start, cell)| start + self.code.size_of(cell.0) > offset)
            .map(|(start, cell)| (start, *cell))
            .collect()
    }

    /// Reads within an object at a known offset.
    pub(super) fn read_at(
        &mut self,
        state: &mut State,
        object: u32,
        offset: u64,
        kind: Kind,
    ) -> Stepped<Value> {
        let size = self.code.size_of(kind);
        let Content::Cells { cells, zeroed } = Self::content(state, object) else {
            return self.read_array(state, object, Value::Known(offset.into()), kind);
        };
        if let Some(&(own, value)) =
            cells.get(offset).filter(|cell| self.code.size_of(cell.0) == size)
        {
            return self.recast(state, value, own, kind);
        }
        let (found, zeroed) = (self.overlapping(cells, offset, size), *zeroed);
        // What is read from a gap is kept, so that it is the same the next time.
        let gap = |this: &mut Self, state: &mut State, start: u64, kind: Kind| match zeroed {
            true => Value::ZERO,
            false => {
                let value = Value::Open(this.garbage(state, object, Some(start), kind));
                Self::cells(state, object).insert(start, (kind, value));
                value
            }
        };
        if found.is_empty() {
            let (raw, value) = (self.raw(kind), gap(self, state, offset, self.raw(kind)));
            return self.recast(state, value, raw, kind);
        }
        let (mut pieces, mut next) = (Vec::new(), offset);
        for (start, cell) in found {
            pieces.extend((next..start).map(|byte| (1, gap(self, state, byte, Kind::BYTE))));
            let (from, end) =
                (start.max(offset), (start + self.code.size_of(cell.0)).min(offset + size));
            pieces.push((end - from, self.slice(state, cell, from - start, end - from)?));
            next = end;
        }
        pieces.extend((next..offset + size).map(|byte| (1, gap(self, state, byte, Kind::BYTE))));
        self.assemble(state, &pieces, kind)
    }

    /// Removes these bytes from the cells, and keeps the rest of those that reach beyond them.
    fn vacate(&mut self, state: &mut State, object: u32, offset: u64, size: u64) -> Stepped<()> {
        for (start, cell) in self.overlapping(Self::cells(state, object), offset, size) {
            Self::cells(state, object).remove(start);
            let end = start + self.code.size_of(cell.0);
            for (from, to) in
                [(start, offset), (offset + size, end)].into_iter().filter(|(from, to)| from < to)
            {
                let rest = self.slice(state, cell, from - start, to - from)?;
                Self::cells(state, object)
                    .insert(from, (Kind::unsigned(8 * (to - from) as u32), rest));
            }
        }
        Ok(())
    }

    /// Writes within an object at a known offset.
    pub(super) fn write_at(
        &mut self,
        state: &mut State,
        object: u32,
        offset: u64,
        kind: Kind,
        value: Value,
    ) -> Stepped<()> {
        let size = self.code.size_of(kind);
        match Self::content(state, object) {
            Content::Array { .. } => {
                return self.write_array(
                    state,
                    object,
                    Value::Known(offset.into()),
                    kind,
                    value,
                    Term::TRUE,
                );
            }
            Content::Cells { cells, .. } => match cells.get(offset) {
                Some(&old) if old == (kind, value) => return Ok(()),
                Some(old) if self.code.size_of(old.0) == size => {}
                _ => self.vacate(state, object, offset, size)?,
            },
        }
        Self::cells(state, object).insert(offset, (kind, value));
        Ok(())
    }

    /// Turns an object into an array, with elements for `kind` unless it is one already.
    pub(super) fn make_array(
        &mut self,
        state: &mut State,
        object: u32,
        kind: Kind,
    ) -> Stepped<(Kind, Term)> {
        let (unit, size) = (self.raw(kind), self.code.size_of(kind));
        let (cells, zeroed) = match Self::content(state, object) {
            &Content::Array { unit, elements } => return Ok((unit, elements)),
            Content::Cells { cells, zeroed } => (cells.clone(), *zeroed),
        };
        let mut indices: Vec<u64> = (cells.entries().into_iter())
            .flat_map(|(start, cell)| {
                start / size..(start + self.code.size_of(cell.0)).div_ceil(size)
            })
            .collect();
        indices.dedup();
        let mut elements = if zeroed {
            let (zero, sort) = (
                self.algebra.term(Value::ZERO, unit),
                ArraySort::new(self.algebra.sort(Kind::SIZE), self.algebra.sort(unit)),
            );
            self.algebra.terms.fill(sort, zero)
        } else {
            self.garbage(state, object, None, unit)
        };
        self.steps += indices.len() as u64;
        for index in indices {
            let value = self.read_at(state, object, index * size, unit)?;
            let [index, value] = [(Value::Known(index.into()), Kind::SIZE), (value, unit)]
                .map(|(value, kind)| self.algebra.term(value, kind));
            elements = self.algebra.terms.apply(Op::Store, &[elements, index, value]);
        }
        state.objects.edit(object.into()).content = Content::Array { unit, elements };
        Ok((unit, elements))
    }

    /// The indices of the elements that hold a `kind` at `offset` where `when` holds, and for a kind
    /// narrower than an element, how many bits lie below it.
    fn indices(
        &mut self,
        state: &mut State,
        offset: Value,
        unit: Kind,
        kind: Kind,
        when: Term,
    ) -> Stepped<(Vec<Term>, Value)> {
        let (element, size) = (self.code.size_of(unit), self.code.size_of(kind));
        if !size.max(element).is_multiple_of(size.min(element)) {
            return declined("an array is accessed in pieces of unrelated sizes");
        }
        let start = self.algebra.term(offset, Kind::OFFSET);
        let ((first, _), (_, aligned)) =
            (self.algebra.index(start, element), self.algebra.index(start, size.min(element)));
        let aligned = self.algebra.terms.implies(when, aligned);
        self.demand(state, aligned, None)?;
        let (first, one) = (self.algebra.value(first, Kind::OFFSET), Value::Known(1));
        let indices = (0..size.div_ceil(element)).map(|later| {
            let index = self.algebra.displaced(first, Value::Known(later.into()), one);
            self.algebra.term(index, Kind::OFFSET)
        });
        let (indices, wide) = (indices.collect(), Kind::unsigned(unit.bits()));
        if size >= element {
            return Ok((indices, Value::ZERO));
        }
        let bytes = self.algebra.binary(
            Operation::Remainder,
            Kind::SIZE,
            offset,
            Value::Known(element.into()),
        );
        let bytes = self.algebra.convert(bytes, Kind::SIZE, wide);
        Ok((indices, self.algebra.binary(Operation::ShiftLeft, wide, bytes, Value::Known(3))))
    }

    fn element(&mut self, elements: Term, index: Term, unit: Kind) -> Value {
        let read = self.algebra.terms.apply(Op::Select, &[elements, index]);
        let read = self.algebra.terms.simplify_root(read);
        if self.algebra.terms.op(read) == Op::Select && self.algebra.terms.sort(read) == Sort::Int {
            self.algebra.declared.insert(read, unit);
        }
        self.algebra.value(read, unit)
    }

    pub(super) fn read_array(
        &mut self,
        state: &mut State,
        object: u32,
        offset: Value,
        kind: Kind,
    ) -> Stepped<Value> {
        let (unit, elements) = self.make_array(state, object, kind)?;
        let (indices, below) = self.indices(state, offset, unit, kind, Term::TRUE)?;
        let (element, size, wide) =
            (self.code.size_of(unit), self.code.size_of(kind), Kind::unsigned(unit.bits()));
        let mut pieces = Vec::new();
        for index in indices {
            let value = self.element(elements, index, unit);
            if size == element {
                return self.recast(state, value, unit, kind);
            }
            let value = self.recast(state, value, unit, wide)?;
            let value = self.algebra.binary(Operation::ShiftRight, wide, value, below);
            pieces
                .push((size.min(element), self.slice(state, (wide, value), 0, size.min(element))?));
        }
        self.assemble(state, &pieces, kind)
    }

    /// Writes in those runs in which `when` holds.
    pub(super) fn write_array(
        &mut self,
        state: &mut State,
        object: u32,
        offset: Value,
        kind: Kind,
        value: Value,
        when: Term,
    ) -> Stepped<()> {
        let (unit, mut elements) = self.make_array(state, object, kind)?;
        let (indices, below) = self.indices(state, offset, unit, kind, when)?;
        let (element, size, wide) =
            (self.code.size_of(unit), self.code.size_of(kind), Kind::unsigned(unit.bits()));
        for (index, position) in indices.into_iter().zip(0..) {
            let mut new = if size == element {
                self.recast(state, value, kind, unit)?
            } else if size > element {
                let piece = self.slice(state, (kind, value), position * element, element)?;
                self.recast(state, piece, wide, unit)?
            } else {
                let (narrow, old, piece) = (
                    Kind::unsigned(8 * size as u32),
                    self.element(elements, index, unit),
                    self.slice(state, (kind, value), 0, size)?,
                );
                let (old, piece) = (
                    self.recast(state, old, unit, wide)?,
                    self.algebra.convert(piece, narrow, wide),
                );
                let [piece, mask] = [piece, Value::Known(narrow.mask())]
                    .map(|bits| self.algebra.binary(Operation::ShiftLeft, wide, bits, below));
                let others =
                    self.algebra.binary(Operation::Xor, wide, mask, Value::Known(wide.mask()));
                let kept = self.algebra.binary(Operation::And, wide, old, others);
                let both = self.algebra.binary(Operation::Or, wide, kept, piece);
                self.recast(state, both, wide, unit)?
            };
            if when != Term::TRUE {
                let old = self.element(elements, index, unit);
                new = self.algebra.select(when, unit, new, old);
            }
            let new = self.algebra.term(new, unit);
            elements = self.algebra.terms.apply(Op::Store, &[elements, index, new]);
        }
        state.objects.edit(object.into()).content = Content::Array { unit, elements };
        self.discharge(state)
    }
}
