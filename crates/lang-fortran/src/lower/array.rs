//! Expressions of any rank. An array is its extents and a way to compute each element, so that most
//! need no memory.

use super::Lowering;
use super::value::Value;
use super::view::View;
use crate::tree::{Callee, Expression, Form, Function, Item, Type, Whole};
use quod_code::{Fault, Kind, Operand, Operation};
use std::rc::Rc;

type Element<'a> = dyn Fn(&mut Lowering<'a>, &[Operand]) -> Value<'a> + 'a;

#[derive(Clone)]
pub(super) struct Array<'a> {
    /// A scalar has none, and is the same at every position.
    pub extents: Vec<Operand>,
    pub of_type: Type,
    /// Of characters, if it is known without an element.
    pub length: Option<Operand>,
    /// If the elements are in memory.
    pub view: Option<View<'a>>,
    element: Rc<Element<'a>>,
}

impl<'a> Array<'a> {
    pub fn new(
        extents: Vec<Operand>,
        of_type: Type,
        element: impl Fn(&mut Lowering<'a>, &[Operand]) -> Value<'a> + 'a,
    ) -> Self {
        Self { extents, of_type, length: None, view: None, element: Rc::new(element) }
    }

    pub fn scalar(value: Value<'a>, of_type: Type) -> Self {
        let view = if let Value::Stored(view) = &value { Some(view.clone()) } else { None };
        let length = view.as_ref().map(|view| view.size);
        Self { length, view, ..Self::new(Vec::new(), of_type, move |_, _| value.clone()) }
    }

    /// Numbers in registers, as a vector.
    pub fn listed(lowering: &mut Lowering<'a>, numbers: Vec<Operand>, of_type: Type) -> Self {
        Self::new(vec![lowering.offset(numbers.len() as u64)], of_type, move |this, position| {
            let chosen = this.pick(&numbers, position[0]);
            Value::Number(this.out.convert(chosen, of_type.kind().expect("a number")))
        })
    }

    /// The element at a position that is counted from zero.
    pub fn at(&self, lowering: &mut Lowering<'a>, position: &[Operand]) -> Value<'a> {
        (self.element)(lowering, position)
    }

    /// The same elements in another arrangement. `source` gives the old position for a new one.
    fn arranged(
        self,
        extents: Vec<Operand>,
        source: impl Fn(&mut Lowering<'a>, &[Operand]) -> Vec<Operand> + 'a,
    ) -> Self {
        let (of_type, length) = (self.of_type, self.length);
        let element = move |this: &mut Lowering<'a>, position: &[Operand]| {
            let position = source(this, position);
            self.at(this, &position)
        };
        Self { length, ..Self::new(extents, of_type, element) }
    }
}

/// The dimension that an argument names, counted from zero.
pub(super) fn dimension(argument: &Option<Expression>) -> usize {
    argument.as_ref().map_or(0, |own| own.integer().expect("a constant") as usize - 1)
}

impl<'a> Lowering<'a> {
    /// The elements of `view`. The type is that of bytes until the caller says more.
    pub(super) fn over(&mut self, view: View<'a>) -> Array<'a> {
        let is_assumed = view.axes.last().is_some_and(|last| last.upper.is_none());
        let known = &view.axes[..view.axes.len() - usize::from(is_assumed)];
        let mut extents: Vec<Operand> = known.iter().map(|axis| self.extent(axis)).collect();
        extents.extend(is_assumed.then(|| self.offset(0)));
        let own = view.clone();
        let element = move |this: &mut Self, position: &[Operand]| {
            Value::Stored(this.element(&own, position))
        };
        Array {
            length: Some(view.size),
            view: Some(view),
            ..Array::new(extents, Type::None, element)
        }
    }

    /// The number at `position`, which is within the list.
    fn pick(&mut self, numbers: &[Operand], position: Operand) -> Operand {
        (1..).zip(&numbers[1..]).fold(numbers[0], |others, (own, &number)| {
            let is_it = self.out.with_constant(Operation::Equal, position, own);
            self.out.select(is_it, number, others)
        })
    }

    pub(super) fn element_size(&mut self, array: &Array<'a>, of_type: Type) -> Operand {
        if of_type != Type::Character {
            return self.size_of(of_type);
        }
        array.length.unwrap_or_else(|| {
            self.fail(Fault::Unmodelled, "an array of characters whose length only a call gives");
            self.offset(0)
        })
    }

    /// A temporary with the elements of `array`.
    pub(super) fn materialize(&mut self, array: &Array<'a>, of_type: Type) -> View<'a> {
        let size = self.element_size(array, of_type);
        let view = self.temporary(of_type, size, &array.extents);
        self.fill(&view, array, of_type, None);
        view
    }

    /// The elements of `value`, side by side.
    fn flattened(&mut self, value: &'a Expression) -> View<'a> {
        let view = self.view(value);
        if view.is_packed {
            return view;
        }
        let array = self.over(view);
        self.materialize(&array, value.of_type)
    }

    pub(super) fn conform(&mut self, extents: &[Operand], array: &Array<'a>) {
        let is_same = self.all_equal(extents, &array.extents);
        self.require(is_same, Fault::InvalidAccess, || "the shapes of the arrays differ".into());
    }

    /// Like [`Self::array`], but a scalar number is read at once.
    pub(super) fn operand(&mut self, value: &'a Expression) -> Array<'a> {
        if value.rank > 0 {
            self.array(value)
        } else {
            Array::scalar(self.settled(value), value.of_type)
        }
    }

    /// The extents of the arrays among `operands`, which must be the same.
    pub(super) fn common_extents<'o>(
        &mut self,
        operands: impl Iterator<Item = &'o Array<'a>>,
    ) -> Vec<Operand>
    where
        'a: 'o,
    {
        let mut arrays = operands.filter(|own| !own.extents.is_empty());
        let extents = arrays.next().map(|first| first.extents.clone()).unwrap_or_default();
        arrays.for_each(|other| self.conform(&extents, other));
        extents
    }

    pub(super) fn array(&mut self, value: &'a Expression) -> Array<'a> {
        let (of_type, span) = (value.of_type, value.span);
        let array = match &value.form {
            Form::Whole(whole, arguments) => {
                self.from(span, |this| this.whole(*whole, arguments, value))
            }
            Form::Elemental(function, operands) if value.rank > 0 => {
                let arrays: Vec<Array<'a>> = operands.iter().map(|own| self.operand(own)).collect();
                let extents = self.from(span, |this| this.common_extents(arrays.iter()));
                let length = match function {
                    Function::Character => Some(self.offset(1)),
                    Function::Concatenate => arrays[0]
                        .length
                        .zip(arrays[1].length)
                        .map(|(one, other)| self.plus(one, other)),
                    _ => arrays[0].length,
                };
                let element = move |this: &mut Self, position: &[Operand]| {
                    let values: Vec<_> = arrays.iter().map(|own| own.at(this, position)).collect();
                    this.from(span, |this| this.apply(*function, &values, operands, of_type))
                };
                Array { length, ..Array::new(extents, of_type, element) }
            }
            Form::Call(Callee::Direct(callee), arguments)
                if value.rank > 0 && self.program.procedures[callee.0].is_elemental =>
            {
                self.elemental_call(value, *callee, arguments)
            }
            Form::Constructor(items, length) => self.construct(items, length.as_deref(), of_type),
            _ => match self.value(value) {
                Value::Stored(view) => self.over(view),
                number => Array::scalar(number, of_type),
            },
        };
        Array { of_type, ..array }
    }

    /// How many elements `items` have. Those that are `ready` have been evaluated.
    fn count_items(&mut self, items: &'a [Item], ready: &[Option<Array<'a>>]) -> Operand {
        let mut total = self.offset(0);
        for (position, item) in items.iter().enumerate() {
            let count = match item {
                _ if let Some(Some(array)) = ready.get(position) => self.product(&array.extents),
                // Within a loop, an array is evaluated for its size and again for its elements.
                Item::Value(value)
                    if value.rank > 0 && value.any(&|own| self.is_unrepeatable(own)) =>
                {
                    self.fail(Fault::Unmodelled, "this kind of array in the loop of a constructor");
                    total
                }
                Item::Value(value) if value.rank == 0 => self.offset(1),
                Item::Value(value) => {
                    let extents = self.array(value).extents;
                    self.product(&extents)
                }
                Item::Loop(steps, inner)
                    if inner.iter().all(|own| matches!(own, Item::Value(own) if own.rank == 0)) =>
                {
                    let limits = steps.limits.each_ref().map(|limit| {
                        let limit = self.number(limit);
                        self.out.convert(limit, Kind::OFFSET)
                    });
                    let (rounds, each) = (self.rounds(limits), self.offset(inner.len() as u64));
                    self.times(each, rounds)
                }
                Item::Loop(steps, inner) => {
                    let zero = self.offset(0);
                    let sum = self.variable_with(zero);
                    self.repetition(steps, &mut |this| {
                        let own = this.count_items(inner, &[]);
                        let more = this.plus(sum, own);
                        this.out.copy(sum, more);
                    });
                    sum
                }
            };
            total = self.plus(total, count);
        }
        total
    }

    /// Whether evaluating `part` twice would show, or would double again at each level.
    fn is_unrepeatable(&self, part: &Expression) -> bool {
        let has_array = |item: &Item| !matches!(item, Item::Value(own) if own.rank == 0);
        match &part.form {
            Form::Call(Callee::Direct(callee), _) => self.program.procedures[callee.0].has_effects,
            Form::Call(..) | Form::Input(_) => true,
            Form::Constructor(items, _) => items
                .iter()
                .any(|own| matches!(own, Item::Loop(_, inner) if inner.iter().any(has_array))),
            _ => false,
        }
    }

    /// Puts `items` into `view` from position `next`, and gives the position after them.
    fn put_items(
        &mut self,
        items: &'a [Item],
        ready: &[Option<Array<'a>>],
        view: &View<'a>,
        mut next: Operand,
        of_type: Type,
    ) -> Operand {
        let one = self.offset(1);
        for (position, item) in items.iter().enumerate() {
            if let Item::Value(value @ Expression { rank: 0, .. }) = item {
                self.briefly(|this| {
                    let (value, place) = (this.value(value), this.element(view, &[next]));
                    this.store(&Value::Stored(place), &value, of_type);
                });
                next = self.plus(next, one);
                continue;
            }
            next = self.variable_with(next);
            self.briefly(|this| match item {
                Item::Value(value) => {
                    let array =
                        ready.get(position).cloned().flatten().unwrap_or_else(|| this.array(value));
                    this.append(&array, view, next, None);
                }
                Item::Loop(steps, inner) => this.repetition(steps, &mut |this| {
                    let after = this.put_items(inner, &[], view, next, of_type);
                    this.out.copy(next, after);
                }),
            });
        }
        next
    }

    /// Puts the elements of `array` that `mask` selects into `view`, and counts them in `next`.
    fn append(
        &mut self,
        array: &Array<'a>,
        view: &View<'a>,
        next: Operand,
        mask: Option<&Array<'a>>,
    ) {
        self.each(&array.extents, &mut |this, position| {
            let is_chosen = this.is_chosen(mask, position);
            this.when(is_chosen, |this| {
                let (value, place) = (array.at(this, position), this.element(view, &[next]));
                this.store(&Value::Stored(place), &value, array.of_type);
                this.increase(next);
            });
        });
    }

    fn construct(
        &mut self,
        items: &'a [Item],
        length: Option<&'a Expression>,
        of_type: Type,
    ) -> Array<'a> {
        // Known extents keep their worth for `RESHAPE` only if they stay out of memory.
        let is_index = |item: &Item| matches!(item, Item::Value(own) if own.rank == 0);
        if matches!(of_type, Type::Integer(_))
            && (1..=4).contains(&items.len())
            && items.iter().all(is_index)
        {
            let number = |item: &'a Item| {
                let Item::Value(value) = item else { unreachable!("a scalar") };
                self.number(value)
            };
            let numbers = items.iter().map(number).collect();
            return Array::listed(self, numbers, of_type);
        }
        let ready = |item: &'a Item| match item {
            Item::Value(value) if value.rank > 0 => Some(self.array(value)),
            _ => None,
        };
        let ready: Vec<_> = items.iter().map(ready).collect();
        let size =
            length.map(|length| self.number(length)).unwrap_or_else(|| self.size_of(of_type));
        let (size, count, zero) =
            (self.clamped(size), self.count_items(items, &ready), self.offset(0));
        let view = self.temporary(of_type, size, &[count]);
        self.put_items(items, &ready, &view, zero, of_type);
        self.over(view)
    }

    fn whole(
        &mut self,
        whole: Whole,
        arguments: &'a [Option<Expression>],
        value: &'a Expression,
    ) -> Array<'a> {
        let (of_type, given) =
            (value.of_type, |position: usize| arguments[position].as_ref().expect("an argument"));
        let (subject, zero) = (given(0), self.offset(0));
        let number = match whole {
            Whole::Length => {
                match self.program.entity(subject).and_then(|own| self.program.element_size(own)) {
                    Some(length) => self.offset(length),
                    None => {
                        let array = self.array(subject);
                        self.element_size(&array, Type::Character)
                    }
                }
            }
            Whole::Size | Whole::Shape | Whole::Lower | Whole::Upper => {
                let array = self.array(subject);
                let numbers = self.dimensions(whole, &array, &arguments[1]);
                match &arguments[1] {
                    None if whole == Whole::Size => self.product(&numbers),
                    None => return Array::listed(self, numbers, of_type),
                    Some(along) => {
                        let along = self.number(along);
                        let position = self.out.with_constant(Operation::Subtract, along, 1);
                        self.require_below(
                            position,
                            numbers.len() as u32,
                            "the array has no such dimension",
                        );
                        self.pick(&numbers, position)
                    }
                }
            }
            Whole::Present if subject.of_type != Type::Procedure => {
                let address = self.slot(subject);
                self.out.convert(address, Kind::BOOL)
            }
            Whole::Present | Whole::Exists => {
                let exists = self.exists(subject);
                let is_same =
                    arguments.get(1).and_then(Option::as_ref).map(|own| self.is_same(subject, own));
                is_same.map_or(exists, |is_same| self.both(exists, is_same))
            }
            Whole::Reduce(reduction) => return self.reduce(reduction, arguments, of_type),
            Whole::Multiply => return self.multiply(subject, given(1)),
            Whole::Transfer => return self.transfer(subject, given(1), &arguments[2], value.rank),
            Whole::Transpose => {
                let array = self.array(subject);
                let extents = vec![array.extents[1], array.extents[0]];
                return array.arranged(extents, |_, position| vec![position[1], position[0]]);
            }
            Whole::Spread => {
                let (array, along, times) =
                    (self.operand(subject), dimension(&arguments[1]), self.number(given(2)));
                let mut extents = array.extents.clone();
                extents.insert(along, self.clamped(times));
                return array
                    .arranged(extents, move |_, own| [&own[..along], &own[along + 1..]].concat());
            }
            Whole::Reshape => {
                let (source, shape, one) =
                    (self.flattened(subject), self.array(given(1)), self.offset(1));
                let bound = |number: usize| {
                    let position = self.offset(number as u64);
                    let extent = shape.at(self, &[position]);
                    (one, Some(self.load(&extent, Type::INDEX)))
                };
                let bounds: Vec<_> = (0..value.rank).map(bound).collect();
                let view = self.packed(source.base, source.size, &bounds, source.span);
                let sizes = [self.total_size(&view), self.total_size(&source)];
                let fits = self.out.compute(Operation::LessEqual, &sizes);
                self.require(fits, Fault::InvalidAccess, || "RESHAPE has too few elements".into());
                return self.over(view);
            }
            Whole::Rotate => {
                let (array, along, shift) =
                    (self.array(subject), dimension(&arguments[1]), self.number(given(2)));
                let extents = array.extents.clone();
                return array.arranged(extents.clone(), move |this, position| {
                    let (mut position, moved) =
                        (position.to_vec(), this.plus(position[along], shift));
                    position[along] = this.modulo(moved, extents[along]);
                    position
                });
            }
            Whole::Shift => {
                let (array, along, shift) =
                    (self.array(subject), dimension(&arguments[1]), self.number(given(2)));
                let edge = arguments[3]
                    .as_ref()
                    .map(|own| self.value(own))
                    .unwrap_or_else(|| self.nothing(of_type));
                let edge = self.load(&edge, of_type);
                return Array::new(array.extents.clone(), of_type, move |this, position| {
                    let (mut position, result) =
                        (position.to_vec(), Value::Number(this.variable_with(edge)));
                    position[along] = this.plus(position[along], shift);
                    let sides = [position[along], array.extents[along]]
                        .map(|own| this.out.convert(own, Kind::SIZE));
                    let is_inside = this.out.compute(Operation::Less, &sides);
                    this.when(is_inside, |this| {
                        let value = array.at(this, &position);
                        this.store(&result, &value, of_type);
                    });
                    result
                });
            }
            Whole::Pack => {
                let (array, mask, count) =
                    (self.array(subject), self.operand(given(1)), self.variable_with(zero));
                self.conform(&array.extents, &mask);
                let (size, most) =
                    (self.element_size(&array, of_type), self.product(&array.extents));
                let mut view = self.temporary(of_type, size, &[most]);
                self.append(&array, &view, count, Some(&mask));
                view.axes[0].upper = Some(count);
                return self.over(view);
            }
        };
        Array::scalar(
            Value::Number(self.out.convert(number, of_type.kind().expect("a number"))),
            of_type,
        )
    }

    /// The extent or a bound of each dimension. An empty one goes from 1 to 0.
    fn dimensions(
        &mut self,
        whole: Whole,
        array: &Array<'a>,
        along: &Option<Expression>,
    ) -> Vec<Operand> {
        let (one, axes) = (self.offset(1), array.view.as_ref().map_or(&[][..], |view| &view.axes));
        let is_leading = along
            .as_ref()
            .and_then(Expression::integer)
            .is_some_and(|own| own < axes.len() as i128);
        if axes.last().is_some_and(|last| last.upper.is_none())
            && whole != Whole::Lower
            && !is_leading
        {
            self.fail(Fault::Unmodelled, "the last extent of an array of assumed size");
        }
        let one = |(number, &extent): (usize, &Operand)| {
            let (axis, is_empty) =
                (axes.get(number), self.out.with_constant(Operation::Equal, extent, 0));
            match (whole, axis.map(|own| (own.lower, own.upper))) {
                (Whole::Lower, None) => one,
                (Whole::Lower, Some((lower, upper))) if lower == one || upper.is_none() => lower,
                (Whole::Lower, Some((lower, _))) => self.out.select(is_empty, one, lower),
                (Whole::Upper, Some((_, Some(upper)))) => self.out.select(is_empty, extent, upper),
                _ => extent,
            }
        };
        array.extents.iter().enumerate().map(one).collect()
    }

    /// Whether a pointer has the elements of `target`, and there are some.
    fn is_same(&mut self, pointer: &'a Expression, target: &'a Expression) -> Operand {
        if pointer.of_type == Type::Procedure {
            let sides = [pointer, target].map(|own| self.number(own));
            return self.out.compute(Operation::Equal, &sides);
        }
        let [one, other] = [pointer, target].map(|own| {
            let view = self.reference(own, false);
            let mut numbers = vec![view.base, self.total_size(&view)];
            for axis in &view.axes {
                let extent = self.extent(axis);
                let is_short = self.out.with_constant(Operation::LessEqual, extent, 1);
                numbers.extend([extent, self.out.select(is_short, extent, axis.stride)]);
            }
            numbers
        });
        let (is_same, has_elements) =
            (self.all_equal(&one, &other), self.out.convert(one[1], Kind::BOOL));
        self.both(is_same, has_elements)
    }

    fn transfer(
        &mut self,
        source: &'a Expression,
        mold: &'a Expression,
        count: &'a Option<Expression>,
        rank: usize,
    ) -> Array<'a> {
        let (to, is_plain) = (mold.of_type, |own| matches!(own, Type::Integer(_) | Type::Real(_)));
        if rank + source.rank == 0
            && is_plain(to)
            && is_plain(source.of_type)
            && to.parameter() == source.of_type.parameter()
        {
            let (number, kind) = (self.number(source), to.kind().expect("a number"));
            return Array::scalar(
                Value::Number(self.out.compute(Operation::Reinterpret(kind), &[number])),
                to,
            );
        }
        let (source, size) = (
            self.flattened(source),
            if to == Type::Character {
                let mold = self.array(mold);
                self.element_size(&mold, to)
            } else {
                self.size_of(to)
            },
        );
        let (bytes, one) = (self.total_size(&source), self.offset(1));
        let extent = (rank > 0).then(|| match count {
            Some(count) => self.number(count),
            None => self.rounds([one, bytes, size]),
        });
        let view = self.temporary(Type::None, size, extent.as_slice());
        let total = self.total_size(&view);
        let copied = self.out.extreme(false, total, bytes);
        self.out.copy_block(view.base, source.base, copied, 1);
        self.over(view)
    }
}
