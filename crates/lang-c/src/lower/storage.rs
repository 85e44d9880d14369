//! Where variables live, how long, and how they are read and written.

use super::{Lowering, Owed};
use crate::syntax::{Form, Initializer, ScopeId, VariableId};
use crate::types::{Bits, Length, Part, Shape, Type};
use quod_code::{Instruction, Kind, Operand, Operation, Origin, Region, Text};

/// Records with more scalars than this are copied as bytes.
const MOST_COPIED: usize = 24;
/// x87's format is that of IEEE with the leading bit of the significand written out.
const EXTENDED: Kind = Kind::unsigned(80);

#[derive(Clone, Copy)]
pub(super) enum Location {
    Register(Operand),
    /// An address, and the bits there that count.
    Memory(Operand, Option<Bits>),
}

impl<'a> Lowering<'a> {
    pub(super) fn is_in_register(&self, variable: VariableId) -> bool {
        let own = &self.unit.variables[variable.0];
        !own.has_address && self.kind(own.of_type).is_some()
    }

    pub(super) fn location(&mut self, variable: VariableId) -> Location {
        if let Some(&known) = self.locations.get(&variable) {
            return known;
        }
        let (own, types) = (&self.unit.variables[variable.0], &self.unit.types);
        let name = Some(own.name.as_str()).filter(|name| !name.is_empty());
        let is_own = self.has_threads && own.is_thread_local;
        let is_shared = own.has_address || self.has_threads && own.is_static && !is_own;
        let location = match (self.kind(own.of_type).filter(|_| !is_shared), own.is_static) {
            (None, true) if is_own => Location::Memory(self.out.global(Kind::Pointer, None), None),
            (Some(kind), true) => Location::Register(self.out.global(kind, name)),
            (Some(kind), false) => Location::Register(self.out.local(kind, name)),
            (None, false) => Location::Memory(self.out.local(Kind::Pointer, None), None),
            (None, true) => {
                // A flexible array member is as long as its initializer.
                let ends =
                    own.initializer.iter().flatten().map(|(part, value)| match &value.form {
                        Form::Text(bytes) => part.offset + bytes.len() as u64,
                        _ => {
                            part.offset
                                + types
                                    .size(part.of_type)
                                    .filter(|_| part.bits.is_none())
                                    .unwrap_or(0)
                        }
                    });
                let declared = match types.shape(own.of_type) {
                    &Shape::Array(element, Length::Unknown) if own.is_defined => {
                        types.size(element)
                    }
                    _ => types.size(own.of_type),
                };
                Location::Memory(
                    self.out.object(
                        &own.name,
                        ends.chain(declared).max().unwrap_or(0),
                        own.is_defined,
                        None,
                    ),
                    None,
                )
            }
        };
        if own.is_static && (own.initializer.is_some() || !own.is_defined || is_own) {
            let procedure = self.out.declare(&own.name, true);
            self.owed.push((procedure, Owed::Initializer(variable)));
            self.initializers.push((procedure, is_own));
        }
        self.locations.insert(variable, location);
        location
    }

    pub(super) fn literal(&mut self, bytes: &'a [u8]) -> Operand {
        let object =
            || self.out.object("a string literal", bytes.len() as u64, true, Some(bytes.to_vec()));
        *self.literals.entry(bytes).or_insert_with(object)
    }

    fn chain(&self, scope: Option<ScopeId>) -> Vec<ScopeId> {
        std::iter::successors(scope, |scope| self.unit.scopes[scope.0].parent).collect()
    }

    /// Leaves and enters scopes until `target` is the current one.
    pub(super) fn move_to(&mut self, target: Option<ScopeId>) {
        let (unit, kept) = (self.unit, self.out.temporaries());
        let parent = |scope: Option<ScopeId>| scope.and_then(|scope| unit.scopes[scope.0].parent);
        let (mut left, mut entered) = match self.frame.scope {
            same if same == target => return,
            current if parent(target) == current => (Vec::new(), Vec::from_iter(target)),
            current if parent(current) == target => (Vec::from_iter(current), Vec::new()),
            current => (self.chain(current), self.chain(target)),
        };
        while !left.is_empty() && left.last() == entered.last() {
            left.pop();
            entered.pop();
        }
        let used = |scope: &ScopeId| {
            unit.scopes[scope.0]
                .variables
                .iter()
                .copied()
                .filter(|variable| unit.variables[variable.0].is_used)
        };
        for variable in left.iter().flat_map(used) {
            match self.location(variable) {
                Location::Memory(address, _) => {
                    self.out.emit(Instruction::Release { address, region: Region::Scope })
                }
                // It no longer keeps an object from being lost.
                Location::Register(register)
                    if target.is_some() && self.out.kind(register) == Kind::Pointer =>
                {
                    self.clear(register)
                }
                Location::Register(_) => {}
            }
        }
        for variable in entered.iter().rev().flat_map(used) {
            let own = &unit.variables[variable.0];
            match (self.location(variable), unit.types.size(own.of_type)) {
                (Location::Memory(..), Some(size)) => {
                    let size = self.out.constant(Kind::SIZE, size.into());
                    self.allocate(variable, size);
                }
                (Location::Memory(address, _), None) => self.clear(address),
                (Location::Register(target), _) if own.is_skippable => {
                    self.out.emit(Instruction::Havoc { target, origin: Origin::Indeterminate })
                }
                (Location::Register(_), _) => {}
            }
        }
        self.frame.scope = target;
        self.out.free(kept);
    }

    fn clear(&mut self, register: Operand) {
        let null = self.out.constant(Kind::Pointer, 0);
        self.silently(|this| this.out.copy(register, null));
    }

    pub(super) fn allocate(&mut self, variable: VariableId, size: Operand) {
        let Location::Memory(address, _) = self.location(variable) else {
            unreachable!("a variable in memory")
        };
        let (own, place) = (&self.unit.variables[variable.0], self.out.place);
        let name = (!own.name.is_empty()).then(|| self.out.text(&own.name));
        self.at(own.at);
        let object = self.out.allocate(size, Region::Scope, false, name);
        self.out.assign(address, object);
        self.out.place = place;
    }

    pub(super) fn part(&mut self, whole: Operand, part: Part) -> Location {
        Location::Memory(self.out.offset(whole, part.offset), part.bits)
    }

    /// Sets the given parts of an object that is otherwise zero.
    pub(super) fn set_parts(&mut self, location: Location, parts: &'a Initializer) {
        for (part, expression) in parts {
            let (kept, value) = (self.out.temporaries(), self.value(expression));
            let target = match location {
                Location::Memory(whole, _) => self.part(whole, *part),
                register => register,
            };
            match (&expression.form, target) {
                (Form::Text(bytes), Location::Memory(to, _)) => {
                    let size = self.out.constant(Kind::SIZE, bytes.len() as u128);
                    self.out.emit(Instruction::Move { to, from: value, size });
                }
                (_, Location::Register(register)) => self.out.assign(register, value),
                _ => self.write(target, part.of_type, value, None),
            }
            self.out.free(kept);
        }
    }

    pub(super) fn initialize(&mut self, variable: VariableId, parts: &'a Initializer) {
        let (location, of_type) =
            (self.location(variable), self.unit.variables[variable.0].of_type);
        let is_whole = matches!(&parts[..], [(only, value)] if only.of_type == of_type && !matches!(value.form, Form::Text(_)));
        match location {
            _ if is_whole => {}
            Location::Register(register) => {
                let zero = self.out.constant(self.out.kind(register), 0);
                self.out.copy(register, zero);
            }
            Location::Memory(to, _) => {
                let size = self.out.constant(
                    Kind::SIZE,
                    self.unit.types.size(of_type).expect("a fixed size").into(),
                );
                let byte = self.out.constant(Kind::BYTE, 0);
                self.out.emit(Instruction::Fill { to, byte, size });
            }
        }
        self.set_parts(location, parts);
    }

    /// The value at `location`. That of a record or an array is its address.
    pub(super) fn read(
        &mut self,
        location: Location,
        of_type: Type,
        remark: Option<Text>,
    ) -> Operand {
        let (address, bits, kind) = match (location, self.kind(of_type)) {
            (Location::Register(operand), _) | (Location::Memory(operand, _), None) => {
                return operand;
            }
            (Location::Memory(address, bits), Some(kind)) => (address, bits, kind),
        };
        let out = &mut self.out;
        match (bits, kind) {
            (Some(Bits { shift, width }), _) => {
                let unit =
                    out.load(Kind::unsigned((shift + width).next_multiple_of(8)), address, remark);
                let shifted = out.with_constant(Operation::ShiftRight, unit, shift.into());
                let field = out.compute(
                    Operation::Convert(Kind::Int { bits: width as u8, signed: kind.is_signed() }),
                    &[shifted],
                );
                out.convert(field, kind)
            }
            (None, Kind::BOOL) => {
                let byte = out.load(Kind::BYTE, address, remark);
                out.convert(byte, kind)
            }
            (None, Kind::Float(format)) if format.width() == 79 => {
                let stored = out.load(EXTENDED, address, remark);
                let (high, low) = (
                    out.with_constant(Operation::ShiftRight, stored, 64),
                    out.with_constant(Operation::And, stored, (1 << 63) - 1),
                );
                let high = out.with_constant(Operation::ShiftLeft, high, 63);
                let packed = out.compute(Operation::Or, &[high, low]);
                let packed = out.convert(packed, Kind::unsigned(79));
                out.compute(Operation::Reinterpret(kind), &[packed])
            }
            _ => out.load(kind, address, remark),
        }
    }

    /// What a bit-field keeps of `value`.
    pub(super) fn truncated(&mut self, value: Operand, bits: Bits) -> Operand {
        let kind = self.out.kind(value);
        let field = self.out.compute(
            Operation::Convert(Kind::Int { bits: bits.width as u8, signed: kind.is_signed() }),
            &[value],
        );
        self.out.convert(field, kind)
    }

    pub(super) fn write(
        &mut self,
        location: Location,
        of_type: Type,
        value: Operand,
        remark: Option<Text>,
    ) {
        let (address, bits, kind) = match (location, self.kind(of_type)) {
            (Location::Register(register), _) => return self.out.copy(register, value),
            (Location::Memory(to, _), None) => return self.copy_record(to, value, of_type),
            (Location::Memory(address, bits), Some(kind)) => (address, bits, kind),
        };
        let out = &mut self.out;
        let stored = match (bits, kind) {
            (Some(Bits { shift, width }), _) => {
                let (unit, mask) = (
                    Kind::unsigned((shift + width).next_multiple_of(8)),
                    Kind::unsigned(width).mask() << shift,
                );
                let (old, new) = (out.load(unit, address, remark), out.convert(value, unit));
                let new = out.with_constant(Operation::ShiftLeft, new, shift.into());
                let parts = [
                    out.with_constant(Operation::And, old, !mask),
                    out.with_constant(Operation::And, new, mask),
                ];
                let merged = out.compute(Operation::Or, &parts);
                return out.store(address, merged, None);
            }
            (None, Kind::BOOL) => out.convert(value, Kind::BYTE),
            (None, Kind::Float(format)) if format.width() == 79 => {
                let packed = out.compute(Operation::Reinterpret(Kind::unsigned(79)), &[value]);
                let packed = out.convert(packed, EXTENDED);
                let (high, low) = (
                    out.with_constant(Operation::ShiftRight, packed, 63),
                    out.with_constant(Operation::And, packed, (1 << 63) - 1),
                );
                let exponent = out.with_constant(Operation::And, high, 0x7fff);
                let leading = out.convert(exponent, Kind::BOOL);
                let leading = out.convert(leading, EXTENDED);
                let parts = [
                    out.with_constant(Operation::ShiftLeft, high, 64),
                    out.with_constant(Operation::ShiftLeft, leading, 63),
                    low,
                ];
                let whole = parts
                    .into_iter()
                    .reduce(|one, other| out.compute(Operation::Or, &[one, other]));
                return out.store(address, whole.expect("three parts"), None);
            }
            _ => value,
        };
        out.store(address, stored, remark);
    }

    /// Adds the scalars of an object, unless they are too many or may overlap.
    fn scalars(&self, of_type: Type, offset: u64, found: &mut Vec<(u64, Kind)>) -> Option<()> {
        let types = &self.unit.types;
        match *types.shape(of_type) {
            Shape::Array(element, Length::Fixed(length @ ..64)) => {
                (0..length).try_for_each(|index| {
                    self.scalars(element, offset + index * types.size(element)?, found)
                })
            }
            Shape::Record(number) if !types.records[number].is_union => {
                (types.records[number].members.iter()).try_for_each(|(_, part)| {
                    self.scalars(part.of_type, offset + part.offset, found)
                        .filter(|()| part.bits.is_none())
                })
            }
            _ => {
                let kind = types
                    .kind(of_type)
                    .filter(|kind| kind.bits() != 79 && found.len() < MOST_COPIED)?;
                found.push((offset, if kind == Kind::BOOL { Kind::BYTE } else { kind }));
                Some(())
            }
        }
    }

    fn copy_record(&mut self, to: Operand, from: Operand, of_type: Type) {
        let mut scalars = Vec::new();
        if self.scalars(of_type, 0, &mut scalars).is_none() {
            let size =
                self.out.constant(Kind::SIZE, self.unit.types.size(of_type).unwrap_or(0).into());
            return self.out.copy_block(
                to,
                from,
                size,
                self.unit.types.alignment(of_type).min(self.unit.types.pointer_size) as u32,
            );
        }
        for (offset, kind) in scalars {
            let kept = self.out.temporaries();
            let [to, from] = [to, from].map(|whole| self.out.offset(whole, offset));
            let value = self.out.load(kind, from, None);
            self.out.store(to, value, None);
            self.out.free(kept);
        }
    }
}
