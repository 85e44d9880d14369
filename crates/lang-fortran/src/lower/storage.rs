//! Where variables live, and how long.

use super::Lowering;
use super::value::Value;
use super::view::View;
use crate::tree::{Holding, Storage, Type, Variable, VariableId};
use quod_code::{Fault, Instruction, Kind, Operand, Origin, Region};

impl<'a> Lowering<'a> {
    /// What the register of a variable holds, if it needs no memory.
    pub(super) fn register_kind(&self, variable: VariableId) -> Option<Kind> {
        let Variable { entity, storage, usage, .. } = self.program.variable(variable);
        entity
            .kind()
            .filter(|_| *storage == Storage::Counter || !usage.has_address && !usage.is_aliased)
    }

    pub(super) fn home(&mut self, variable: VariableId) -> Value<'a> {
        let Variable { entity, storage, .. } = self.program.variable(variable);
        let name = Some(&*entity.name).filter(|name| !name.is_empty());
        if let Some(known) = self.homes.get(&variable) {
            return known.clone();
        }
        let base = match (*storage, self.register_kind(variable)) {
            (Storage::Counter, Some(kind)) => {
                let register = self
                    .frame
                    .counters
                    .entry(variable)
                    .or_insert_with(|| self.out.local(kind, name));
                return Value::Number(*register);
            }
            (Storage::Static, Some(kind)) => {
                let register = Value::Number(self.out.global(kind, name));
                return self.homes.entry(variable).or_insert(register).clone();
            }
            (Storage::Static, None) => {
                self.out.object(&entity.name, self.program.size(entity).unwrap_or(0), true, None)
            }
            (Storage::Absolute(address), _) => self.out.constant(Kind::Pointer, address.into()),
            (Storage::Shared(number, offset), _) => {
                let block = &self.program.blocks[number];
                let object = || {
                    self.out.object(
                        &block.name,
                        (block.end - block.start) as u64,
                        block.is_saved,
                        None,
                    )
                };
                let start = *self.blocks.entry(number).or_insert_with(object);
                self.out.offset(start, (offset - block.start) as u64)
            }
            // The search for a constant meets variables that no procedure has made.
            _ => {
                let unknown = &mut |this: &mut Self, kind| this.out.local(kind, None);
                return Value::Stored(self.received(variable, unknown));
            }
        };
        let view = self.received(variable, &mut |_, _| base);
        self.homes.entry(variable).or_insert(Value::Stored(view)).clone()
    }

    /// The kinds of what [`Self::received`] asks for.
    pub(super) fn passed_kinds(&self, variable: VariableId) -> Vec<Kind> {
        let entity = &self.program.variable(variable).entity;
        let has_length =
            entity.of_type == Type::Character && entity.length.is_none() && !entity.is_indirect();
        let rank = if entity.holding == Holding::AssumedShape { entity.bounds.len() } else { 0 };
        [vec![Kind::Pointer], vec![Kind::OFFSET; usize::from(has_length) + 2 * rank]].concat()
    }

    /// A variable in memory. `next` gives its address, an assumed length, and the extent and the stride
    /// of each dimension of an assumed shape.
    pub(super) fn received(
        &mut self,
        variable: VariableId,
        next: &mut dyn FnMut(&mut Self, Kind) -> Operand,
    ) -> View<'a> {
        let (entity, base) = (&self.program.variable(variable).entity, next(self, Kind::Pointer));
        if entity.is_indirect() {
            return View::scalar(base, self.offset(entity.descriptor_size()), entity.span);
        }
        let size = self.declared_size(entity).unwrap_or_else(|| next(self, Kind::OFFSET));
        let bounds = self.bounds(&entity.bounds);
        if entity.holding == Holding::Direct {
            return self.packed(base, size, &bounds, entity.span);
        }
        let axis = |(lower, _)| {
            let [extent, stride] = [(); 2].map(|()| next(self, Kind::OFFSET));
            self.axis(lower, extent, stride)
        };
        View {
            base,
            size,
            axes: bounds.into_iter().map(axis).collect(),
            is_packed: false,
            span: entity.span,
        }
    }

    /// A register that lasts as long as `variable`. Internal procedures reach it as a global, whose old
    /// value a recursive host must put back.
    fn register(&mut self, variable: VariableId, kind: Kind, name: Option<&str>) -> Operand {
        if !self.program.variable(variable).usage.is_captured {
            return self.out.local(kind, name);
        }
        let (global, saved) = (self.out.global(kind, name), self.out.local(kind, None));
        self.out.copy(saved, global);
        self.frame.saved.push((global, saved));
        global
    }

    /// Makes `view` the home of `variable`, whatever becomes of the registers that it names.
    pub(super) fn settle_in(&mut self, variable: VariableId, mut view: View<'a>) -> View<'a> {
        let axes = view
            .axes
            .iter_mut()
            .flat_map(|own| [&mut own.lower, &mut own.stride].into_iter().chain(&mut own.upper));
        for operand in [&mut view.base, &mut view.size].into_iter().chain(axes) {
            if self.out.code.constant(*operand).is_none() {
                let register = self.register(variable, self.out.kind(*operand), None);
                self.out.copy(register, *operand);
                *operand = register;
            }
        }
        self.homes.insert(variable, Value::Stored(view.clone()));
        view
    }

    /// Makes a variable that has no value yet.
    pub(super) fn create(&mut self, variable: VariableId) -> Value<'a> {
        let entity = &self.program.variable(variable).entity;
        if let Some(kind) = self.register_kind(variable) {
            let target = self.register(variable, kind, Some(&entity.name));
            self.out.emit(Instruction::Havoc { target, origin: Origin::Indeterminate });
            self.homes.insert(variable, Value::Number(target));
            return Value::Number(target);
        }
        let null = self.out.constant(Kind::Pointer, 0);
        let mut view = self.received(variable, &mut |_, _| null);
        let (size, name) = (self.object_size(&view), self.out.text(&entity.name));
        view.base = self.out.allocate(
            size,
            Region::Scope,
            entity.holding == Holding::Allocatable,
            Some(name),
        );
        let view = self.settle_in(variable, view);
        if !entity.is_indirect() {
            self.initialize(&view, entity.of_type);
        }
        Value::Stored(view)
    }

    /// The bytes of a new object for `view`, which must not wrap around.
    pub(super) fn object_size(&mut self, view: &View<'a>) -> Operand {
        let (mut size, mut bits) =
            (view.size, self.known(view.size).map_or(32, |size| (size | 1).ilog2() + 1));
        for extent in self.extents(view) {
            bits += self.known(extent).map_or(32, |extent| (extent | 1).ilog2() + 1);
            if bits > 63 {
                let wraps =
                    self.out.compute(quod_code::Operation::MultiplyOverflows, &[size, extent]);
                let fits = self.out.not(wraps);
                self.require(fits, Fault::Undefined, || {
                    "this array is larger than any memory".into()
                });
            }
            size = self.times(size, extent);
        }
        size
    }

    /// Ends the life of a variable that [`Self::create`] has made.
    pub(super) fn destroy(&mut self, variable: VariableId) {
        let entity = &self.program.variable(variable).entity;
        match self.home(variable) {
            Value::Stored(view) if entity.is_indirect() => {
                if entity.holding == Holding::Allocatable {
                    self.clear(view.base, entity);
                }
                self.release(&view, Type::None);
            }
            Value::Stored(view) => self.release(&view, entity.of_type),
            _ => {}
        }
    }

    /// Ends the life of an object, and of all that its elements own.
    pub(super) fn release(&mut self, view: &View<'a>, of_type: Type) {
        self.dispose(view, of_type);
        self.out.emit(Instruction::Release { address: view.base, region: Region::Scope });
    }
}
