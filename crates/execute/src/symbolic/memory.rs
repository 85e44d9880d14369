//! Instructions that use memory: which objects a pointer may reach, and whether it is valid.

use super::cells::{Content, Object};
use super::history::Event;
use super::{Executor, Next, State, Stepped, declined};
use crate::algebra::{OBJECT, Value};
use crate::map::SharedMap;
use quod_base::Set;
use quod_code::{Addresses, Fault, Instruction, Kind, Operation, Region, pointer};
use quod_term::{Op, Term};
use smallvec::{SmallVec, smallvec};

/// The most bytes that are copied or set at once.
const LARGEST_BLOCK: u64 = 1 << 22;
/// The addresses that are set aside for an object of unknown size.
const WINDOW: u64 = 1 << 26;

/// Objects, each with the condition under which a pointer points into it.
type Targets = SmallVec<[(u32, Term); 2]>;

impl Executor<'_> {
    pub(super) fn statics(&self) -> SharedMap<Object> {
        let mut objects = SharedMap::default();
        for (own, number) in self.code.statics.iter().zip(1..) {
            let mut cells = SharedMap::default();
            own.constant.iter().flatten().zip(0..).for_each(|(&byte, offset)| {
                cells.insert(offset, (Kind::BYTE, Value::Known(byte.into())))
            });
            let (size, content) =
                (Value::Known(own.size.into()), Content::Cells { cells, zeroed: own.zeroed });
            objects.insert(
                number,
                Object {
                    size,
                    live: Term::TRUE,
                    region: Region::Static,
                    writable: own.constant.is_none(),
                    depth: 0,
                    content,
                },
            );
        }
        objects
    }

    /// The numbers that a term for an object may have.
    pub fn candidates(&self, object: Term) -> Vec<u32> {
        let (terms, mut seen, mut pending, mut found) =
            (&*self.algebra.terms, Set::default(), vec![object], Vec::new());
        while let Some(term) = pending.pop() {
            match (terms.op(term), self.algebra.value(term, OBJECT)) {
                (_, Value::Known(number)) => found.push(number as u32),
                (Op::Ite, _) => pending.extend(
                    terms.arguments(term)[1..].iter().filter(|&&branch| seen.insert(branch)),
                ),
                _ => found.extend(&self.aliases[&term]),
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    pub fn targets(&mut self, state: &State, object: Value) -> Targets {
        let Value::Open(term) = object else {
            return smallvec![(object.known().expect("a number") as u32, Term::TRUE)];
        };
        let mut targets = Targets::new();
        for number in self.candidates(term) {
            let condition =
                self.algebra.test(Operation::Equal, OBJECT, object, Value::Known(number.into()));
            match self.glance(&state.guard, condition, 2) {
                Some(true) => return smallvec![(number, Term::TRUE)],
                Some(false) => {}
                None => targets.push((number, condition)),
            }
        }
        targets
    }

    /// Demands that a pointer points into a live object that is `fit`. Gives those, and the offset.
    fn reach(
        &mut self,
        state: &mut State,
        address: Value,
        fault: Fault,
        mut fit: impl FnMut(&mut Self, &Object, Value) -> Term,
    ) -> Stepped<(Targets, Value)> {
        let (object, offset) = self.algebra.parts(address);
        let (mut targets, mut ways) = (self.targets(state, object), SmallVec::<[Term; 2]>::new());
        targets.retain(|&mut (number, condition)| {
            let Some(object) = state.objects.get(number.into()) else { return false };
            let parts = [condition, object.live, fit(self, object, offset)];
            let valid =
                if parts == [Term::TRUE; 3] { Term::TRUE } else { self.algebra.terms.and(parts) };
            ways.push(valid);
            valid != Term::FALSE
        });
        let valid = if ways[..] == [Term::TRUE] { Term::TRUE } else { self.algebra.terms.or(ways) };
        self.demand(state, valid, Some(fault))?;
        if let [only] = &mut targets[..] {
            only.1 = Term::TRUE;
        }
        Ok((targets, offset))
    }

    pub fn access(
        &mut self,
        state: &mut State,
        address: Value,
        size: u64,
        writing: bool,
    ) -> Stepped<(Targets, Value)> {
        self.reach(state, address, Fault::InvalidAccess, |this, object, offset| {
            match (offset, object.size) {
                _ if writing && !object.writable => Term::FALSE,
                (Value::Known(offset), Value::Known(whole)) => {
                    (offset + u128::from(size) <= whole).into()
                }
                _ => this.algebra.within(offset, size, object.size),
            }
        })
    }

    /// The offsets that an unknown one may be, each with its condition, if the object is to keep its cells.
    fn places(
        &mut self,
        state: &mut State,
        number: u32,
        offset: Value,
        size: u64,
        when: Term,
    ) -> Stepped<Option<Vec<(u64, Term)>>> {
        let object = state.objects.get(number.into()).expect("a live object");
        let (Value::Open(term), Value::Known(whole), Content::Cells { cells, .. }) =
            (offset, object.size, &object.content)
        else {
            return Ok(None);
        };
        let (stride, first) = self.algebra.congruence(term, 6);
        // Pointers are followed best as cells, and tables that never change cost nothing as cells.
        let is_table =
            !object.writable || cells.get(first as u64).is_some_and(|cell| cell.0 == Kind::Pointer);
        if whole / u128::from(stride.max(size))
            > u128::from(if is_table { self.most_cells.max(1024) } else { self.most_cells })
        {
            return Ok(None);
        }
        let (step, first) = if stride < size { (size, 0) } else { (stride, first as u64) };
        let mut places = Vec::new();
        for start in (first..(whole as u64 + 1).saturating_sub(size)).step_by(step as usize) {
            let hit = self.algebra.test(
                Operation::Equal,
                Kind::OFFSET,
                offset,
                Value::Known(start.into()),
            );
            places
                .extend((self.glance(&state.guard, hit, 0) != Some(false)).then_some((start, hit)));
        }
        if step != stride || !stride.is_power_of_two() {
            let any = self.algebra.terms.or(places.iter().map(|place| place.1));
            let any = self.algebra.terms.implies(when, any);
            self.demand(state, any, None)?;
        }
        Ok(Some(places))
    }

    /// One of `values`, of which exactly one has a true condition.
    fn choose(&mut self, kind: Kind, mut values: Vec<(Term, Value)>) -> Value {
        let last = values.pop().map_or(Value::ZERO, |last| last.1);
        values.into_iter().rfold(last, |rest, (condition, value)| {
            self.algebra.select(condition, kind, value, rest)
        })
    }

    pub fn load(&mut self, state: &mut State, address: Value, kind: Kind) -> Stepped<Value> {
        let size = self.code.size_of(kind);
        let (targets, offset) = self.access(state, address, size, false)?;
        if let (&[(number, _)], Value::Known(offset)) = (&targets[..], offset) {
            return self.read_at(state, number, offset as u64, kind);
        }
        let mut values = Vec::new();
        for (number, when) in targets {
            let value = match (offset, self.places(state, number, offset, size, when)?) {
                (Value::Known(offset), _) => self.read_at(state, number, offset as u64, kind)?,
                (_, None) => self.read_array(state, number, offset, kind)?,
                (_, Some(places)) => {
                    let each = places
                        .into_iter()
                        .map(|(start, hit)| Ok((hit, self.read_at(state, number, start, kind)?)));
                    let each = each.collect::<Stepped<_>>()?;
                    self.choose(kind, each)
                }
            };
            values.push((when, value));
        }
        Ok(self.choose(kind, values))
    }

    pub fn store(
        &mut self,
        state: &mut State,
        address: Value,
        kind: Kind,
        value: Value,
    ) -> Stepped<()> {
        let size = self.code.size_of(kind);
        let (targets, offset) = self.access(state, address, size, true)?;
        for (number, when) in targets {
            let places = match offset {
                Value::Known(offset) if when == Term::TRUE => {
                    return self.write_at(state, number, offset as u64, kind, value);
                }
                Value::Known(offset) => Some(vec![(offset as u64, Term::TRUE)]),
                _ => self.places(state, number, offset, size, when)?,
            };
            let Some(places) = places else {
                self.write_array(state, number, offset, kind, value, when)?;
                continue;
            };
            for (start, hit) in places {
                let (old, hit) = (
                    self.read_at(state, number, start, kind)?,
                    self.algebra.terms.and([when, hit]),
                );
                let new = self.algebra.select(hit, kind, value, old);
                self.write_at(state, number, start, kind, new)?;
            }
        }
        Ok(())
    }

    fn allocate(
        &mut self,
        state: &mut State,
        size: Value,
        region: Region,
        zeroed: bool,
    ) -> Stepped<Value> {
        let mut fresh = || {
            self.newest_object += 1;
            self.newest_object
        };
        let number = match &mut self.sites {
            Some(sites) => *sites
                .entry(state.frame.stack().map(|frame| frame.site).collect())
                .or_insert_with(fresh),
            None => fresh(),
        };
        if self.sites.is_some()
            && (state.objects.get(number.into()).is_some() || self.is_mentioned(state, number))
        {
            return declined("a loop makes objects that outlive its rounds");
        }
        let content = Content::Cells { cells: SharedMap::default(), zeroed };
        state.objects.insert(
            number.into(),
            Object {
                size,
                live: Term::TRUE,
                region,
                writable: true,
                depth: state.frame.depth,
                content,
            },
        );
        self.record(&mut state.history, Event::Allocation(number));
        if self.sites.is_some() {
            self.garbage.retain(|key, _| key.0 != number);
        }
        Ok(Value::Known(pointer(number, 0)))
    }

    fn starts(&mut self, state: &mut State, address: Value, region: Region) -> Stepped<Targets> {
        let is_start = |this: &mut Self, object: &Object, offset| match object.region == region {
            true => this.algebra.test(Operation::Equal, Kind::OFFSET, offset, Value::ZERO),
            false => Term::FALSE,
        };
        Ok(self.reach(state, address, Fault::InvalidFree, is_start)?.0)
    }

    fn release(&mut self, state: &mut State, address: Value, region: Region) -> Stepped<()> {
        let (object, offset) = self.algebra.parts(address);
        let (at_start, mut ways) =
            (self.algebra.test(Operation::Equal, Kind::OFFSET, offset, Value::ZERO), Vec::new());
        let mut targets = self.targets(state, object);
        targets.retain(|&mut (number, when)| {
            let live = state
                .objects
                .get(number.into())
                .filter(|object| object.region == region)
                .map(|object| object.live);
            ways.extend(
                live.or((number == 0).then_some(Term::TRUE))
                    .map(|live| self.algebra.terms.and([when, live, at_start])),
            );
            live.is_some()
        });
        // The code itself releases the objects of scopes, and does so rightly.
        if region == Region::Heap {
            let valid = self.algebra.terms.or(ways.iter().copied());
            self.demand(state, valid, Some(Fault::InvalidFree))?;
        }
        for (number, when) in targets {
            let (live, kept) =
                (&mut state.objects.edit(number.into()).live, self.algebra.terms.not(when));
            *live = self.algebra.terms.and([*live, kept]);
            if *live == Term::FALSE || ways.len() == 1 {
                state.objects.remove(number.into());
            }
        }
        Ok(())
    }

    pub(super) fn release_frame(&mut self, state: &mut State) {
        let ends = |entry: &(u64, &Object)| {
            entry.1.region == Region::Frame
                && (state.frame.depth..=state.frame.depth | u32::MAX as usize)
                    .contains(&entry.1.depth)
        };
        let numbers: Vec<u64> =
            state.objects.entries().into_iter().filter(ends).map(|entry| entry.0).collect();
        numbers.into_iter().for_each(|number| state.objects.remove(number));
    }

    /// The object and offset of a known block of bytes, unless it is empty.
    fn block(
        &mut self,
        state: &mut State,
        address: Value,
        size: u64,
        writing: bool,
    ) -> Stepped<Option<(u32, u64)>> {
        if size == 0 {
            return Ok(None);
        }
        let (targets, offset) = self.access(state, address, size, writing)?;
        Ok(Some((targets[0].0, offset.known().expect("a known pointer") as u64)))
    }

    /// Offsets and kinds that cover `size` bytes of an object, along its cells where it has any.
    pub(super) fn pieces(
        &mut self,
        state: &State,
        (object, offset): (u32, u64),
        size: u64,
    ) -> Stepped<Vec<(u64, Kind)>> {
        if size > LARGEST_BLOCK {
            return declined("a very large block of memory is copied or set");
        }
        let (cells, unit) = match Self::content(state, object) {
            Content::Cells { cells, .. } => {
                (self.overlapping(cells, offset, size), Kind::unsigned(32))
            }
            Content::Array { unit, .. } => (Vec::new(), *unit),
        };
        let whole =
            cells.iter().map(|&(start, (kind, _))| (start, Some(kind))).filter(|&(start, kind)| {
                start >= offset
                    && start + kind.map_or(0, |kind| self.code.size_of(kind)) <= offset + size
            });
        let (mut pieces, mut next, step) = (Vec::new(), offset, self.code.size_of(unit));
        for (start, kind) in whole.chain([(offset + size, None)]) {
            while next < start {
                let kind = if next.is_multiple_of(step) && next + step <= start {
                    unit
                } else {
                    Kind::BYTE
                };
                pieces.push((next - offset, kind));
                next += self.code.size_of(kind);
            }
            pieces.extend(kind.map(|kind| (start - offset, kind)));
            next += kind.map_or(0, |kind| self.code.size_of(kind));
        }
        self.steps += pieces.len() as u64;
        Ok(pieces)
    }

    fn copy(&mut self, state: &mut State, to: Value, from: Value, size: u64) -> Stepped<()> {
        let Some((from, to)) =
            self.block(state, from, size, false)?.zip(self.block(state, to, size, true)?)
        else {
            return Ok(());
        };
        let read = self.pieces(state, from, size)?.into_iter().map(|(distance, kind)| {
            Ok((distance, kind, self.read_at(state, from.0, from.1 + distance, kind)?))
        });
        let values: Vec<_> = read.collect::<Stepped<_>>()?;
        values.into_iter().try_for_each(|(distance, kind, value)| {
            self.write_at(state, to.0, to.1 + distance, kind, value)
        })
    }

    fn fill(&mut self, state: &mut State, to: Value, byte: Value, size: u64) -> Stepped<()> {
        let Some(to) = self.block(state, to, size, true)? else { return Ok(()) };
        let object = state.objects.edit(to.0.into());
        if byte == Value::ZERO && object.size == Value::Known(size.into()) {
            object.content = Content::Cells { cells: SharedMap::default(), zeroed: true };
            return Ok(());
        }
        for (distance, kind) in self.pieces(state, to, size)? {
            let kind = Kind::unsigned(8 * self.code.size_of(kind) as u32);
            let wide = self.algebra.convert(byte, Kind::BYTE, kind);
            let repeated = self.algebra.binary(
                Operation::Multiply,
                kind,
                wide,
                Value::Known(kind.mask() / 255),
            );
            self.write_at(state, to.0, to.1 + distance, kind, repeated)?;
        }
        self.discharge(state)
    }

    pub(super) fn expose(&mut self, state: &mut State, value: Value) -> Stepped<Value> {
        let ((object, offset), address) = (self.algebra.parts(value), self.code.address_kind());
        let mut starts = Vec::new();
        for (number, when) in self.targets(state, object) {
            let size = state.objects.get(number.into()).map_or(Value::ZERO, |object| object.size);
            let fits = self.algebra.test(
                Operation::LessEqual,
                Kind::SIZE,
                size,
                Value::Known(size.known().unwrap_or(WINDOW.into())),
            );
            let fits = self.algebra.terms.implies(when, fits);
            self.demand(state, fits, None)?;
            let Some(start) =
                self.addresses.expose(number, size.known().map_or(WINDOW, |size| size as u64))
            else {
                return declined("too many pointers are read as integers");
            };
            starts.push((when, Value::Known(start.into())));
        }
        let start = self.choose(Kind::OFFSET, starts);
        let sum = self.algebra.displaced(start, offset, Value::Known(1));
        Ok(self.algebra.convert(sum, Kind::OFFSET, address))
    }

    pub(super) fn locate(&mut self, number: Value) -> Value {
        if let Value::Known(address) = number {
            let (object, offset) = self.addresses.locate(address as u64);
            return Value::Known(pointer(object, offset));
        }
        let (address, short) =
            (self.code.address_kind(), Kind::signed(self.code.address_kind().bits()));
        let signed = self.algebra.convert(number, address, short);
        let offset = self.algebra.convert(signed, short, Kind::OFFSET);
        let mut located = self.algebra.pointer(Value::ZERO, offset);
        for (object, start, size) in self.addresses.exposed().to_vec() {
            let [low, high] = [start - Addresses::MARGIN, start + size + Addresses::MARGIN]
                .map(|bound| Value::Known(bound.into()));
            let within = [
                self.algebra.test(Operation::LessEqual, address, low, number),
                self.algebra.test(Operation::Less, address, number, high),
            ];
            let (within, inside) = (
                self.algebra.terms.and(within),
                self.algebra.displaced(
                    offset,
                    Value::Known(start.into()),
                    Value::Known(Kind::OFFSET.mask()),
                ),
            );
            let inside = self.algebra.pointer(Value::Known(object.into()), inside);
            located = self.algebra.select(within, Kind::Pointer, inside, located);
        }
        located
    }

    #[inline(never)]
    pub(super) fn use_memory(
        &mut self,
        state: &mut State,
        instruction: &Instruction,
    ) -> Stepped<Option<Next>> {
        let mut values = SmallVec::<[Value; 3]>::new();
        instruction.reads(|operand| values.push(self.get(state, operand)));
        if values[0].known().is_none()
            && let Some(next) = self.enumerate(state, &values[..1])?
        {
            return Ok(Some(next));
        }
        let size = || values[2].known().expect("a known size") as u64;
        let result = match *instruction {
            Instruction::Load { kind, .. } => self.load(state, values[0], kind)?,
            Instruction::Allocate { region, zeroed, .. } => {
                self.allocate(state, values[0], region, zeroed)?
            }
            Instruction::Measure { .. } => {
                let targets = self.starts(state, values[0], Region::Heap)?;
                let size = |&(number, when): &(u32, Term)| {
                    (when, state.objects.get(number.into()).expect("a live object").size)
                };
                self.choose(Kind::SIZE, targets.iter().map(size).collect())
            }
            Instruction::Store { kind, .. } => {
                return self.store(state, values[0], kind, values[1]).map(|()| None);
            }
            Instruction::Release { region, .. } => {
                return self.release(state, values[0], region).map(|()| None);
            }
            Instruction::Move { .. } => {
                return self.copy(state, values[0], values[1], size()).map(|()| None);
            }
            Instruction::Fill { .. } => {
                return self.fill(state, values[0], values[1], size()).map(|()| None);
            }
            _ => unreachable!("{instruction:?} uses no memory"),
        };
        state.set(instruction.target().expect("a result"), result);
        Ok(None)
    }
}
