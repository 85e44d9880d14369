//! The statements that give values, targets and elements to variables.

use super::Lowering;
use super::array::Array;
use super::value::Value;
use super::view::View;
use crate::tree::{Allocation, Bound, Callee, Entity, Expression, Form, Holding, Type};
use quod_code::{Fault, Kind, Operand, Operation};

/// More bytes than this are not set in one step.
const LARGEST_BLOCK: i128 = 1 << 24;

impl<'a> Lowering<'a> {
    /// Whether setting one element of `target` may change what `value` gives for a later one.
    fn interferes(&self, target: &Expression, value: &Expression) -> bool {
        match &value.form {
            // A number is read before any element is set.
            _ if value.rank == 0 && value.of_type.kind().is_some() => false,
            Form::Elemental(_, operands) => operands.iter().any(|own| self.interferes(target, own)),
            Form::Call(Callee::Direct(callee), _)
                if !self.program.procedures[callee.0].is_elemental =>
            {
                false
            }
            _ if value.root().is_some()
                && self.script.slice(value.span) == self.script.slice(target.span)
                && value.root() == target.root() =>
            {
                target.is_scattered()
            }
            _ => self.program.overlaps(target, value),
        }
    }

    pub(super) fn assign(
        &mut self,
        target: &'a Expression,
        value: &'a Expression,
        mask: Option<&Array<'a>>,
    ) {
        let (of_type, entity) = (target.of_type, self.program.entity(target));
        if let Some(entity) = entity.filter(|own| own.holding == Holding::Allocatable)
            && mask.is_none()
            && value.rank == target.rank
        {
            let (slot, is_apart) = (self.slot(target), !self.program.overlaps(target, value));
            return self.reallocating(slot, entity, value, !is_apart);
        } else if target.rank == 0 {
            match (self.settled(value), self.designate(target)) {
                (Value::Number(number), Value::Number(register)) => {
                    self.out.assign(register, number)
                }
                (value, place) => self.store(&place, &value, of_type),
            }
            return;
        }
        let mut array = self.operand(value);
        if self.interferes(target, value) {
            let size = self.element_size(&array, of_type);
            let copy = self.temporary(of_type, size, &array.extents);
            self.fill(&copy, &array, of_type, mask.filter(|_| value.rank > 0));
            array = self.over(copy);
        }
        let view = self.view(target);
        self.fill(&view, &array, of_type, mask);
    }

    /// Sets the elements of `view`, or those that `mask` selects.
    pub(super) fn fill(
        &mut self,
        view: &View<'a>,
        array: &Array<'a>,
        of_type: Type,
        mask: Option<&Array<'a>>,
    ) {
        let extents = self.extents(view);
        [array].into_iter().chain(mask).for_each(|own| self.conform(&extents, own));
        let is_plain =
            view.is_packed && mask.is_none() && !extents.is_empty() && of_type.kind().is_some();
        let total = is_plain.then(|| self.total_size(view));
        match (total.and_then(|total| Some((total, self.known(total)?))), &array.view) {
            (Some((total, ..=LARGEST_BLOCK)), Some(from))
                if from.is_packed && !from.axes.is_empty() =>
            {
                return self.out.copy_block(
                    view.base,
                    from.base,
                    total,
                    of_type.parameter().min(8).into(),
                );
            }
            (Some((total, _)), None)
                if array.extents.is_empty()
                    && let Value::Number(number) = array.at(self, &[])
                    && self.out.code.constant(number) == Some(0) =>
            {
                let zero = self.out.constant(Kind::BYTE, 0);
                return self.out.fill_block(view.base, zero, total);
            }
            _ => {}
        }
        self.each(&extents, &mut |this, position| {
            let is_chosen = this.is_chosen(mask, position);
            this.when(is_chosen, |this| {
                let (value, place) = (array.at(this, position), this.element(view, position));
                this.store(&Value::Stored(place), &value, of_type);
            });
        });
    }

    pub(super) fn is_chosen(&mut self, mask: Option<&Array<'a>>, position: &[Operand]) -> Operand {
        let Some(mask) = mask else { return self.out.constant(Kind::BOOL, 1) };
        let truth = mask.at(self, position);
        self.load(&truth, mask.of_type)
    }

    /// The bounds that something gets from `array`: its own if it is a whole array.
    fn inherited_bounds(&mut self, array: &Array<'a>) -> Vec<(Operand, Option<Operand>)> {
        let one = self.offset(1);
        match &array.view {
            Some(view) => view.axes.iter().map(|axis| (axis.lower, axis.upper)).collect(),
            None => array.extents.iter().map(|&extent| (one, Some(extent))).collect(),
        }
    }

    /// Assigns to all of an allocatable, which takes the shape and the length of the value.
    pub(super) fn reallocating(
        &mut self,
        slot: Operand,
        entity: &'a Entity,
        value: &'a Expression,
        copies: bool,
    ) {
        let (mut array, of_type) = (self.operand(value), entity.of_type);
        let bounds = self.inherited_bounds(&array);
        if bounds.len() != entity.bounds.len() {
            return self.fail(Fault::Undefined, "an allocatable gets a value of another rank");
        } else if copies && (value.rank > 0 || of_type.kind().is_none()) {
            let copy = self.materialize(&array, of_type);
            array = self.over(copy);
        }
        let size = self.declared_size(entity).unwrap_or_else(|| self.element_size(&array, of_type));
        let old = self.fetch(slot, entity, entity.span);
        let [old_shape, new_shape] =
            [(self.extents(&old), old.size), (array.extents.clone(), size)]
                .map(|(extents, size)| [extents, vec![size]].concat());
        let (exists, fits) =
            (self.out.convert(old.base, Kind::BOOL), self.all_equal(&old_shape, &new_shape));
        let stays = self.both(exists, fits);
        let renew = |this: &mut Self| {
            this.clear(slot, entity);
            this.allocate(slot, entity, size, &bounds);
        };
        self.choose(stays, |_| {}, renew);
        let (base, one) = (self.out.load(Kind::Pointer, slot, None), self.offset(1));
        let bounds: Vec<_> = array.extents.iter().map(|&extent| (one, Some(extent))).collect();
        let view = self.packed(base, size, &bounds, entity.span);
        self.fill(&view, &array, of_type, None);
    }

    pub(super) fn allocation(&mut self, own: &'a Allocation) {
        let (entity, script) = (self.program.entity(&own.target).expect("an entity"), self.script);
        let (slot, model) =
            (self.slot(&own.target), own.model.as_ref().map(|own| self.operand(own)));
        if entity.holding == Holding::Allocatable {
            let old = self.out.load(Kind::Pointer, slot, None);
            let is_free = self.out.with_constant(Operation::Equal, old, 0);
            self.require(is_free, Fault::InvalidAccess, || {
                format!("`{}` is allocated already", script.quote(own.target.span))
            });
        }
        let bounds = match &model {
            Some(model) if own.bounds.is_empty() => self.inherited_bounds(model),
            _ => self.bounds(&own.bounds),
        };
        let given = own.length.as_ref().map(|length| self.number(length));
        let size = (self.declared_size(entity).or_else(|| Some(self.clamped(given?))))
            .or_else(|| Some(self.element_size(model.as_ref()?, entity.of_type)));
        let Some(size) = size else { return self.fail(Fault::Undefined, "the length is missing") };
        let view = self.allocate(slot, entity, size, &bounds);
        model
            .filter(|_| own.copies_model)
            .inspect(|model| self.fill(&view, model, entity.of_type, None));
    }

    pub(super) fn deallocation(&mut self, target: &'a Expression) {
        let (entity, script) = (self.program.entity(target).expect("an entity"), self.script);
        let slot = self.slot(target);
        let old = self.out.load(Kind::Pointer, slot, None);
        let exists = self.out.convert(old, Kind::BOOL);
        self.require(exists, Fault::InvalidFree, || {
            format!("`{}` is not allocated", script.quote(target.span))
        });
        self.clear(slot, entity);
    }

    pub(super) fn move_allocation(&mut self, from: &'a Expression, to: &'a Expression) {
        let entity = self.program.entity(to).expect("an entity");
        let (from, to) = (self.slot(from), self.slot(to));
        let view = self.fetch(from, entity, entity.span);
        self.nullify(from, entity);
        self.clear(to, entity);
        self.describe(to, &view);
    }

    /// Makes the pointer whose descriptor is at `slot` point to `target`.
    pub(super) fn point(&mut self, slot: Operand, target: &'a Expression, bounds: &'a [Bound]) {
        let mut view = self.reference(target, false);
        let bounds = self.bounds(bounds);
        if bounds.iter().any(|own| own.1.is_some()) {
            let (size, stride) = (view.size, view.axes[0].stride);
            view = View { size, ..self.packed(view.base, stride, &bounds, view.span) };
        } else {
            for (axis, (lower, _)) in view.axes.iter_mut().zip(bounds) {
                let extent = self.extent(axis);
                *axis = self.axis(lower, extent, axis.stride);
            }
        }
        self.describe(slot, &view);
    }

    /// Where `value` lies. Unless it `must_exist`, that is null for what is absent or has no elements.
    pub(super) fn reference(&mut self, value: &'a Expression, must_exist: bool) -> View<'a> {
        if let Form::Null = value.form {
            return View::scalar(self.out.constant(Kind::Pointer, 0), self.offset(0), value.span);
        } else if must_exist || self.program.entity(value).is_none() {
            return self.view(value);
        }
        let place = self.locate(value);
        self.stored(&place, value.of_type)
    }

    pub(super) fn exists(&mut self, subject: &'a Expression) -> Operand {
        let address = match subject.of_type {
            Type::Procedure => self.number(subject),
            _ => self.reference(subject, false).base,
        };
        self.out.convert(address, Kind::BOOL)
    }

    /// Sets `count` elements from the one at `start`, in the order of the elements.
    pub(super) fn repeat(
        &mut self,
        target: &'a Expression,
        start: u64,
        count: u64,
        value: &'a Expression,
    ) {
        let view = self.view(target);
        let stride = match &view.axes[..] {
            _ if view.is_packed => view.size,
            [only] if only.vector.is_none() => only.stride,
            _ => return self.fail(Fault::Unmodelled, "DATA for a section of several dimensions"),
        };
        let [one, start, extent] = [1, start, count].map(|number| self.offset(number));
        let axes = Vec::from_iter((count > 1).then(|| self.axis(one, extent, stride)));
        let (part, array) = (
            View { base: self.advance(view.base, start, stride), axes, ..view },
            self.operand(value),
        );
        self.fill(&part, &array, target.of_type, None);
    }
}
