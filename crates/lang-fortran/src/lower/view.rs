//! Where the elements that a designator selects lie in memory.

use super::Lowering;
use super::array::Array;
use super::value::Value;
use crate::script::Span;
use crate::tree::{Bound, Entity, Expression, Form, Subscript, Type};
use quod_code::{Fault, Kind, Operand, Operation};
use std::rc::Rc;

/// Elements in memory. A scalar has no axes. All numbers are [`Kind::OFFSET`]s.
#[derive(Clone)]
pub(super) struct View<'a> {
    /// The address of the first.
    pub base: Operand,
    /// The bytes of each, and so the length of characters.
    pub size: Operand,
    pub axes: Vec<Axis<'a>>,
    /// Whether they are known to lie side by side.
    pub is_packed: bool,
    /// What the source calls them.
    pub span: Span,
}

#[derive(Clone)]
pub(super) struct Axis<'a> {
    pub lower: Operand,
    /// An array of assumed size has none for its last dimension.
    pub upper: Option<Operand>,
    /// In bytes.
    pub stride: Operand,
    /// The subscripts that its positions stand for, and the axis that those are for.
    pub vector: Option<Rc<(Array<'a>, Axis<'a>)>>,
}

impl<'a> View<'a> {
    pub fn scalar(base: Operand, size: Operand, span: Span) -> Self {
        Self { base, size, axes: Vec::new(), is_packed: true, span }
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn size_of(&mut self, of_type: Type) -> Operand {
        self.offset(self.program.size_of(of_type))
    }

    pub(super) fn extent(&mut self, axis: &Axis<'a>) -> Operand {
        let Some(upper) = axis.upper else {
            self.fail(Fault::Undefined, "all of an array of assumed size is used");
            return axis.lower;
        };
        self.count_between(axis.lower, upper)
    }

    pub(super) fn extents(&mut self, view: &View<'a>) -> Vec<Operand> {
        view.axes.iter().map(|axis| self.extent(axis)).collect()
    }

    /// An axis that starts at `lower`.
    pub(super) fn axis(&mut self, lower: Operand, extent: Operand, stride: Operand) -> Axis<'a> {
        let one = self.offset(1);
        let before = self.minus(lower, one);
        Axis { lower, upper: Some(self.plus(extent, before)), stride, vector: None }
    }

    /// Makes each lower bound 1.
    pub(super) fn rebase(&mut self, view: &mut View<'a>) {
        let one = self.offset(1);
        for axis in view.axes.iter_mut().filter(|axis| axis.lower != one) {
            let extent = self.extent(axis);
            (axis.lower, axis.upper) = (one, Some(extent));
        }
    }

    /// Elements that lie side by side from `base`.
    pub(super) fn packed(
        &mut self,
        base: Operand,
        size: Operand,
        bounds: &[(Operand, Option<Operand>)],
        span: Span,
    ) -> View<'a> {
        let mut axes: Vec<Axis<'a>> = Vec::new();
        for &(lower, upper) in bounds {
            let stride = axes.last().map_or(size, |before| {
                let extent = self.extent(before);
                self.times(before.stride, extent)
            });
            axes.push(Axis { lower, upper, stride, vector: None });
        }
        View { base, size, axes, is_packed: true, span }
    }

    pub(super) fn bounds(&mut self, bounds: &'a [Bound]) -> Vec<(Operand, Option<Operand>)> {
        let one = self.offset(1);
        let pair = |own: &'a Bound| {
            let lower = own.lower.as_ref().map_or(one, |lower| self.number(lower));
            (lower, own.upper.as_ref().map(|upper| self.number(upper)))
        };
        bounds.iter().map(pair).collect()
    }

    /// The bytes of an element of `entity`, unless its length is assumed or deferred.
    pub(super) fn declared_size(&mut self, entity: &'a Entity) -> Option<Operand> {
        if entity.of_type != Type::Character {
            return Some(self.size_of(entity.of_type));
        }
        let length = self.number(entity.length.as_ref()?);
        Some(self.clamped(length))
    }

    /// The bytes of all elements together.
    pub(super) fn total_size(&mut self, view: &View<'a>) -> Operand {
        let extents = self.extents(view);
        let count = self.product(&extents);
        self.times(count, view.size)
    }

    /// Ends the runs in which `index` is outside `axis`, unless they are `excused`.
    fn check_bounds(
        &mut self,
        axis: &Axis<'a>,
        index: Operand,
        excused: Operand,
        what: &dyn Fn() -> String,
    ) {
        let sides = [Some([axis.lower, index]), axis.upper.map(|upper| [index, upper])];
        for (pair, side) in sides.into_iter().zip(["below the lower", "above the upper"]) {
            let Some(pair) = pair.filter(|pair| pair[0] != pair[1]) else { continue };
            let holds = self.out.compute(Operation::LessEqual, &pair);
            let holds = self.either(holds, excused);
            self.require(holds, Fault::InvalidAccess, || format!("{} is {side} bound", what()));
        }
    }

    /// `base` moved to the element at `index` of `axis`.
    fn step_to(
        &mut self,
        base: Operand,
        axis: &Axis<'a>,
        index: Operand,
        what: &dyn Fn() -> String,
    ) -> Operand {
        let never = self.out.constant(Kind::BOOL, 0);
        self.check_bounds(axis, index, never, what);
        let steps = self.minus(index, axis.lower);
        self.advance(base, steps, axis.stride)
    }

    /// The element at a position that is counted from zero.
    pub(super) fn element(&mut self, view: &View<'a>, position: &[Operand]) -> View<'a> {
        let (mut base, script) = (view.base, self.script);
        for (axis, &steps) in view.axes.iter().zip(position) {
            base = match axis.vector.as_deref() {
                None => self.advance(base, steps, axis.stride),
                Some((vector, whole)) => {
                    let index = vector.at(self, &[steps]);
                    let index = self.load(&index, Type::INDEX);
                    self.step_to(base, whole, index, &|| {
                        format!("a subscript of `{}`", script.quote(view.span))
                    })
                }
            };
        }
        View::scalar(base, view.size, view.span)
    }

    /// The part of `axis` that a range selects. It moves `base` to the first element.
    fn slice(
        &mut self,
        base: &mut Operand,
        axis: &Axis<'a>,
        given: [Option<Operand>; 3],
        what: &dyn Fn() -> String,
    ) -> Axis<'a> {
        let one = self.offset(1);
        let (first, step) = (given[0].unwrap_or(axis.lower), given[2].unwrap_or(one));
        let last = given[1].or(axis.upper).unwrap_or_else(|| self.extent(axis));
        let count = self.rounds([first, last, step]);
        let is_empty = self.out.with_constant(Operation::Equal, count, 0);
        let reached = if step == one {
            last
        } else {
            let steps = self.minus(count, one);
            let distance = self.times(steps, step);
            self.plus(first, distance)
        };
        if first != axis.lower || step != one {
            self.check_bounds(axis, first, is_empty, what);
        }
        if Some(reached) != axis.upper && (reached != first || first == axis.lower) {
            self.check_bounds(axis, reached, is_empty, what);
        }
        let steps = self.minus(first, axis.lower);
        *base = self.advance(*base, steps, axis.stride);
        let stride = self.times(step, axis.stride);
        self.axis(one, count, stride)
    }

    /// The ends of a range. Two that are written alike are computed once, so that the count is known.
    fn ends(&mut self, parts: &'a [Option<Expression>]) -> [Option<Operand>; 3] {
        let (mut ends, script) = ([None; 3], self.script);
        let text = |position: usize| parts[position].as_ref().map(|own| script.slice(own.span));
        for (position, part) in parts.iter().enumerate() {
            let is_call = |own: &Expression| matches!(own.form, Form::Call(..) | Form::Input(_));
            ends[position] = match part {
                Some(own) if position == 1 && text(0) == text(1) && !own.any(&is_call) => ends[0],
                _ => part.as_ref().map(|own| self.number(own)),
            };
        }
        ends
    }

    fn section(&mut self, mut view: View<'a>, subscripts: &'a [Subscript], span: Span) -> View<'a> {
        let own = view.axes.split_off(view.axes.len() - subscripts.len());
        let (script, mut is_whole) = (self.script, view.axes.is_empty());
        for (number, (subscript, axis)) in (1..).zip(subscripts.iter().zip(own)) {
            let what = || match subscripts.len() {
                1 => format!("the subscript of `{}`", script.quote(span)),
                _ => format!("subscript {number} of `{}`", script.quote(span)),
            };
            match subscript {
                Subscript::At(index) if index.rank == 0 => {
                    let index = self.number(index);
                    view.base =
                        self.from(span, |this| this.step_to(view.base, &axis, index, &what));
                    is_whole = false;
                }
                Subscript::At(vector) => {
                    let (vector, one) = (self.array(vector), self.offset(1));
                    let (upper, stride) = (Some(vector.extents[0]), axis.stride);
                    view.axes.push(Axis {
                        lower: one,
                        upper,
                        stride,
                        vector: Some(Rc::new((vector, axis))),
                    });
                    view.is_packed = false;
                }
                Subscript::Range(parts) => {
                    let ends = self.ends(&parts[..]);
                    let part =
                        self.from(span, |this| this.slice(&mut view.base, &axis, ends, &what));
                    view.is_packed &=
                        is_whole && ends[2].is_none_or(|step| self.known(step) == Some(1));
                    is_whole &= ends == [None; 3];
                    view.axes.push(part);
                }
            }
        }
        View { is_packed: view.is_packed || view.axes.is_empty(), span, ..view }
    }

    /// The same part of each element of `whole`.
    fn part_of(&mut self, mut whole: View<'a>, part: View<'a>) -> View<'a> {
        self.rebase(&mut whole);
        let is_packed = whole.axes.is_empty() && part.is_packed;
        whole.axes.extend(part.axes);
        View { axes: whole.axes, is_packed, ..part }
    }

    /// The elements of `entity`, which lies at `address`.
    pub(super) fn contents(
        &mut self,
        address: Operand,
        entity: &'a Entity,
        span: Span,
    ) -> View<'a> {
        if entity.is_indirect() {
            return self.fetch(address, entity, span);
        }
        let (size, bounds) = (self.declared_size(entity), self.bounds(&entity.bounds));
        self.packed(address, size.expect("a length"), &bounds, span)
    }

    /// The address of the variable or component that `designator` is all of, or of its descriptor.
    pub(super) fn slot(&mut self, designator: &'a Expression) -> Operand {
        match &designator.form {
            Form::Component(whole, position) => {
                let base = self.view(whole).base;
                self.out.offset(base, self.program.component(whole, *position).offset)
            }
            _ => {
                let home = self.home(designator.root().expect("a variable"));
                self.stored(&home, designator.of_type).base
            }
        }
    }

    /// Where a designator is. An allocatable or a pointer that has no elements gives null.
    pub(super) fn locate(&mut self, designator: &'a Expression) -> Value<'a> {
        let span = designator.span;
        Value::Stored(match &designator.form {
            _ if let Some(entity) =
                self.program.entity(designator).filter(|own| own.is_indirect()) =>
            {
                let slot = self.slot(designator);
                self.from(span, |this| this.fetch(slot, entity, span))
            }
            Form::Variable(variable) => match self.home(*variable) {
                Value::Stored(view) => View { span, ..view },
                register => return register,
            },
            Form::Component(whole, position) => {
                let (component, whole) =
                    (self.program.component(whole, *position), self.view(whole));
                let address = self.out.offset(whole.base, component.offset);
                let part = self.contents(address, &component.entity, span);
                self.part_of(whole, part)
            }
            Form::Part(whole, position) => {
                let (whole, size) = (self.view(whole), self.size_of(designator.of_type));
                let steps = self.offset(*position as u8);
                let part = View::scalar(self.advance(whole.base, steps, size), size, span);
                self.part_of(whole, part)
            }
            Form::Index(whole, subscripts) => {
                let whole = self.view(whole);
                self.section(whole, subscripts, span)
            }
            Form::Substring(whole, ends) => {
                let (whole, one, script) = (self.view(whole), self.offset(1), self.script);
                let (all, ends, mut base) =
                    (self.axis(one, whole.size, one), self.ends(&ends[..]), whole.base);
                let what = || format!("a position in `{}`", script.quote(span));
                let part = self.from(span, |this| this.slice(&mut base, &all, ends, &what));
                self.part_of(whole, View::scalar(base, part.upper.expect("a length"), span))
            }
            _ => unreachable!("a designator"),
        })
    }

    /// Where a designator is, which must exist.
    pub(super) fn designate(&mut self, designator: &'a Expression) -> Value<'a> {
        let (place, script) = (self.locate(designator), self.script);
        let is_absent = |variable| self.program.variable(variable).usage.is_optional;
        let lack = match (self.program.holding(designator), &designator.form) {
            (Some(crate::tree::Holding::Allocatable), _) => "allocated",
            (Some(crate::tree::Holding::Pointer), _) => "associated",
            (_, &Form::Variable(variable)) if is_absent(variable) => "present",
            _ => return place,
        };
        if let Value::Stored(view) = &place {
            let exists = self.out.convert(view.base, Kind::BOOL);
            let why = || format!("`{}` is not {lack}", script.quote(designator.span));
            self.from(designator.span, |this| this.require(exists, Fault::InvalidAccess, why));
        }
        place
    }

    /// The memory that a designator stands for, or a temporary with the value of another expression.
    pub(super) fn view(&mut self, value: &'a Expression) -> View<'a> {
        let array = self.array(value);
        match array.view {
            Some(view) => view,
            None if value.rank > 0 => self.materialize(&array, value.of_type),
            None => {
                let scalar = array.at(self, &[]);
                self.stored(&scalar, value.of_type)
            }
        }
    }
}
