//! Allocatables and pointers, and the records that hold them. Each is a descriptor in memory: an
//! address, a length, and the two bounds and the stride of each dimension.

use super::Lowering;
use super::view::{Axis, View};
use crate::script::Span;
use crate::tree::{DIMENSION, Entity, Expression, Form, HEADER, Holding, Type};
use quod_code::{Instruction, Kind, Operand, Region};

/// What a procedure of quod's own does to a record.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Upkeep {
    /// Gives the components their defaults.
    Initialize,
    /// Frees what it owns.
    Dispose,
    /// Gives a copy of its bytes its own copy of what it owns.
    Detach,
}

impl<'a> Lowering<'a> {
    fn field(&mut self, descriptor: Operand, offset: u64) -> Operand {
        let address = self.out.offset(descriptor, offset);
        self.out.load(Kind::OFFSET, address, None)
    }

    /// The elements that the descriptor of `entity` stands for.
    pub(super) fn fetch(&mut self, descriptor: Operand, entity: &Entity, span: Span) -> View<'a> {
        let (remark, size) = (self.remark(span), self.program.element_size(entity));
        let base = self.out.load(Kind::Pointer, descriptor, remark);
        let size = size.map(|size| self.offset(size)).unwrap_or_else(|| self.field(descriptor, 8));
        let is_packed = entity.holding != Holding::Pointer || entity.bounds.is_empty();
        let axis = |number| {
            let start = HEADER + DIMENSION * number;
            let stride =
                if is_packed && number == 0 { size } else { self.field(descriptor, start + 16) };
            let [lower, upper] = [0, 8].map(|offset| self.field(descriptor, start + offset));
            Axis { lower, upper: Some(upper), stride, vector: None }
        };
        View {
            base,
            size,
            axes: (0..entity.bounds.len() as u64).map(axis).collect(),
            is_packed,
            span,
        }
    }

    pub(super) fn describe(&mut self, descriptor: Operand, view: &View<'a>) {
        let axes = view
            .axes
            .iter()
            .flat_map(|own| [own.lower, own.upper.unwrap_or(own.lower), own.stride]);
        for (number, value) in (0..).zip([view.base, view.size].into_iter().chain(axes)) {
            let address = self.out.offset(descriptor, 8 * number);
            self.out.store(address, value, None);
        }
    }

    pub(super) fn nullify(&mut self, descriptor: Operand, entity: &Entity) {
        let byte = self.out.constant(Kind::BYTE, 0);
        let size = self.out.constant(Kind::SIZE, entity.descriptor_size().into());
        self.out.fill_block(descriptor, byte, size);
    }

    /// Makes the elements of `entity`. Only what a pointer gets can be lost, or freed through another.
    pub(super) fn allocate(
        &mut self,
        descriptor: Operand,
        entity: &Entity,
        size: Operand,
        bounds: &[(Operand, Option<Operand>)],
    ) -> View<'a> {
        let mut view = self.packed(descriptor, size, bounds, entity.span);
        let (total, name) = (self.object_size(&view), self.out.text(&entity.name));
        view.base = self.out.allocate(total, region(entity), false, Some(name));
        self.describe(descriptor, &view);
        self.initialize(&view, entity.of_type);
        view
    }

    /// Frees the elements of `entity`, if it has any.
    pub(super) fn clear(&mut self, descriptor: Operand, entity: &Entity) {
        let view = self.fetch(descriptor, entity, entity.span);
        if self.owns_memory(entity.of_type) {
            let exists = self.out.convert(view.base, Kind::BOOL);
            self.when(exists, |this| this.dispose(&view, entity.of_type));
        }
        self.out.emit(Instruction::Release { address: view.base, region: region(entity) });
        self.nullify(descriptor, entity);
    }

    pub(super) fn owns_memory(&self, of_type: Type) -> bool {
        matches!(of_type, Type::Record(record) if self.program.records[record].owns_memory)
    }

    fn keep_up(&mut self, upkeep: Upkeep, view: &View<'a>, of_type: Type) {
        let Type::Record(record) = of_type else { return };
        let own = &self.program.records[record];
        if !(own.owns_memory || upkeep == Upkeep::Initialize && own.has_defaults) {
            return;
        }
        let procedure = *self
            .upkeep
            .entry((upkeep, record))
            .or_insert_with(|| self.out.declare(&own.name, true));
        let extents = self.extents(view);
        self.each(&extents, &mut |this, position| {
            let address = this.element(view, position).base;
            this.out.call(procedure, &[address], None);
        });
    }

    pub(super) fn initialize(&mut self, view: &View<'a>, of_type: Type) {
        self.keep_up(Upkeep::Initialize, view, of_type);
    }

    pub(super) fn dispose(&mut self, view: &View<'a>, of_type: Type) {
        self.keep_up(Upkeep::Dispose, view, of_type);
    }

    pub(super) fn copy_record(&mut self, to: Operand, mut from: Operand, record: usize) {
        let (of_type, unit) =
            (Type::Record(record), self.program.records[record].alignment.min(8) as u32);
        let size = self.size_of(of_type);
        // What is copied may be a part of what the target owns.
        if self.owns_memory(of_type) {
            let copy = self.temporary(Type::None, size, &[]);
            self.out.copy_block(copy.base, from, size, unit);
            self.keep_up(Upkeep::Detach, &copy, of_type);
            self.dispose(&View { base: to, ..copy.clone() }, of_type);
            from = copy.base;
        }
        self.out.copy_block(to, from, size, unit);
    }

    /// Gives a component at `address` the value that a constructor or a default has for it.
    pub(super) fn set_component(
        &mut self,
        address: Operand,
        entity: &'a Entity,
        value: &'a Expression,
        span: Span,
    ) {
        self.briefly(|this| match (entity.holding, &value.form) {
            (Holding::Allocatable | Holding::Pointer, Form::Null) => this.nullify(address, entity),
            (Holding::Pointer, _) => this.point(address, value, &[]),
            (Holding::Allocatable, _)
                if this.program.holding(value) == Some(Holding::Allocatable) =>
            {
                let exists = this.exists(value);
                this.when(exists, |this| this.reallocating(address, entity, value, false));
            }
            (Holding::Allocatable, _) => this.reallocating(address, entity, value, false),
            _ => {
                let (view, array) = (this.contents(address, entity, span), this.array(value));
                this.fill(&view, &array, entity.of_type, None);
            }
        });
    }

    pub(super) fn upkeep_procedure(&mut self, upkeep: Upkeep, record: usize, number: u32) {
        let (whole, span) = (self.out.local(Kind::Pointer, None), Span::default());
        for component in &self.program.records[record].components {
            let (entity, address) = (&component.entity, self.out.offset(whole, component.offset));
            self.at(entity.span);
            self.briefly(|this| match (upkeep, entity.holding) {
                (Upkeep::Initialize, Holding::Allocatable) => this.nullify(address, entity),
                (Upkeep::Dispose, Holding::Allocatable) => this.clear(address, entity),
                (Upkeep::Detach, Holding::Allocatable) => {
                    let old = this.fetch(address, entity, span);
                    let exists = this.out.convert(old.base, Kind::BOOL);
                    this.when(exists, |this| {
                        let (size, name) = (this.total_size(&old), this.out.text(&entity.name));
                        let base = this.out.allocate(size, Region::Scope, false, Some(name));
                        this.out.copy_block(base, old.base, size, 1);
                        this.out.store(address, base, None);
                        this.keep_up(upkeep, &View { base, ..old }, entity.of_type);
                    });
                }
                (_, Holding::Pointer) => {}
                _ => {
                    let view = this.contents(address, entity, span);
                    this.keep_up(upkeep, &view, entity.of_type);
                }
            });
            if let (Upkeep::Initialize, Some(value)) = (upkeep, &component.initial) {
                self.set_component(address, entity, value, span);
            }
        }
        self.out.emit(Instruction::Return(None));
        self.out.finish(number, 1);
    }
}

fn region(entity: &Entity) -> Region {
    if entity.holding == Holding::Pointer { Region::Heap } else { Region::Scope }
}
