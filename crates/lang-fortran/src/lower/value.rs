//! Scalars: how they are computed, read and written.

use super::Lowering;
use super::view::View;
use crate::script::Span;
use crate::tree::{Expression, Form, Range, Supply, Type};
use quod_code::{Kind, Operand, Operation, Origin, Region};

#[derive(Clone)]
pub(super) enum Value<'a> {
    /// A constant, a temporary or a variable without an address.
    Number(Operand),
    Complex([Operand; 2]),
    /// It has not been read yet.
    Stored(View<'a>),
}

/// How a value of this type lies in memory.
pub(super) fn stored_kind(of_type: Type) -> Kind {
    let as_number = if let Type::Logical(kind) = of_type { Type::Integer(kind) } else { of_type };
    as_number.kind().expect("a number")
}

impl<'a> Lowering<'a> {
    /// The value of an expression that is no array.
    pub(super) fn value(&mut self, expression: &'a Expression) -> Value<'a> {
        let (of_type, span) = (expression.of_type, expression.span);
        match &expression.form {
            &Form::Constant(bits) => {
                Value::Number(self.out.constant(of_type.kind().unwrap_or(Kind::signed(32)), bits))
            }
            Form::Text(text) => Value::Stored(View::scalar(
                self.literal(text),
                self.offset(text.len() as u64),
                span,
            )),
            Form::Variable(_)
            | Form::Component(..)
            | Form::Part(..)
            | Form::Index(..)
            | Form::Substring(..) => self.designate(expression),
            Form::Elemental(function, operands) => {
                let values: Vec<Value<'a>> = operands.iter().map(|own| self.settled(own)).collect();
                self.from(span, |this| this.apply(*function, &values, operands, of_type))
            }
            Form::Whole(..) => {
                let array = self.array(expression);
                array.at(self, &[])
            }
            Form::Call(..) => self.call(expression, None),
            Form::External(function, arguments) => {
                self.from(span, |this| this.external(function, arguments))
            }
            Form::Structure(values) => self.structure(values, of_type, span),
            Form::Procedure(procedure) => Value::Number(self.procedure_value(*procedure)),
            Form::Input(supply) => Value::Number(self.arbitrary(of_type, supply)),
            Form::Fail(fault, why) => {
                self.from(span, |this| this.fail(*fault, why));
                self.nothing(of_type)
            }
            Form::Null => self.nothing(of_type),
            Form::Constructor(..) => unreachable!("an array"),
        }
    }

    /// Zero, or what lies at the null address.
    pub(super) fn nothing(&mut self, of_type: Type) -> Value<'a> {
        match of_type.kind() {
            Some(kind) => Value::Number(self.out.constant(kind, 0)),
            None => {
                let null = self.out.constant(Kind::Pointer, 0);
                Value::Stored(View::scalar(null, self.size_of(of_type), Span::default()))
            }
        }
    }

    /// Like [`Self::value`], but a number is read at once.
    pub(super) fn settled(&mut self, expression: &'a Expression) -> Value<'a> {
        let value = self.value(expression);
        self.settle(value, expression.of_type)
    }

    pub(super) fn settle(&mut self, value: Value<'a>, of_type: Type) -> Value<'a> {
        match of_type {
            Type::Complex(kind) => Value::Complex(self.parts(&value, kind)),
            _ if of_type.kind().is_some() => Value::Number(self.load(&value, of_type)),
            _ => value,
        }
    }

    pub(super) fn number(&mut self, expression: &'a Expression) -> Operand {
        let value = self.value(expression);
        self.load(&value, expression.of_type)
    }

    pub(super) fn load(&mut self, value: &Value<'a>, of_type: Type) -> Operand {
        match value {
            Value::Number(number) => *number,
            Value::Complex(_) => unreachable!("one number"),
            Value::Stored(view) => {
                let remark = self.remark(view.span);
                let stored = self.out.load(stored_kind(of_type), view.base, remark);
                self.out.convert(stored, of_type.kind().expect("a number"))
            }
        }
    }

    /// The places of the real and the imaginary part.
    fn halves(&mut self, value: &Value<'a>, kind: u8) -> [Value<'a>; 2] {
        match value {
            Value::Complex(parts) => parts.map(Value::Number),
            Value::Number(_) => unreachable!("two numbers"),
            Value::Stored(view) => [0, kind.into()].map(|offset| {
                Value::Stored(View { base: self.out.offset(view.base, offset), ..view.clone() })
            }),
        }
    }

    pub(super) fn parts(&mut self, value: &Value<'a>, kind: u8) -> [Operand; 2] {
        self.halves(value, kind).map(|half| self.load(&half, Type::Real(kind)))
    }

    pub(super) fn store(&mut self, target: &Value<'a>, value: &Value<'a>, of_type: Type) {
        match (target, value, of_type) {
            (_, _, Type::Complex(kind)) => {
                let parts = self.parts(value, kind);
                for (half, part) in self.halves(target, kind).iter().zip(parts) {
                    self.store(half, &Value::Number(part), Type::Real(kind));
                }
            }
            (Value::Stored(to), Value::Stored(from), Type::Character) => self.copy_text(to, from),
            (Value::Stored(to), Value::Stored(from), Type::Record(record)) => {
                self.copy_record(to.base, from.base, record)
            }
            (Value::Stored(view), ..) => {
                let (number, remark) = (self.load(value, of_type), self.remark(view.span));
                let stored = self.out.convert(number, stored_kind(of_type));
                self.out.store(view.base, stored, remark);
            }
            (&Value::Number(register), ..) => {
                let number = self.load(value, of_type);
                self.out.copy(register, number);
            }
            (Value::Complex(_), ..) => unreachable!("a complex number"),
        }
    }

    /// Copies what fits, and fills the rest with blanks.
    pub(super) fn copy_text(&mut self, to: &View<'a>, from: &View<'a>) {
        let size = if to.size == from.size {
            to.size
        } else {
            self.out.extreme(false, to.size, from.size)
        };
        match self.known(size) {
            Some(0) => {}
            Some(1) => {
                let byte = self.out.load(Kind::BYTE, from.base, None);
                self.out.store(to.base, byte, None);
            }
            _ => self.out.copy_block(to.base, from.base, size, 1),
        }
        let (rest, one) = (self.minus(to.size, size), self.offset(1));
        if self.known(rest) != Some(0) {
            let (end, blank) =
                (self.advance(to.base, size, one), self.out.constant(Kind::BYTE, 32));
            self.out.fill_block(end, blank, rest);
        }
    }

    pub(super) fn literal(&mut self, bytes: &[u8]) -> Operand {
        let object = || self.out.object("a constant", bytes.len() as u64, true, Some(bytes.into()));
        *self.literals.entry(bytes.into()).or_insert_with(object)
    }

    /// An object for elements of `size` bytes each, which lasts until [`Self::cleanly`] ends it.
    pub(super) fn temporary(
        &mut self,
        of_type: Type,
        size: Operand,
        extents: &[Operand],
    ) -> View<'a> {
        let one = self.offset(1);
        let bounds: Vec<_> = extents.iter().map(|&extent| (one, Some(extent))).collect();
        let mut view = self.packed(one, size, &bounds, Span::default());
        let total = self.total_size(&view);
        view.base = self.out.allocate(total, Region::Scope, self.owns_memory(of_type), None);
        self.frame.pending.push((view.clone(), of_type));
        view
    }

    /// `value` in memory. A constant cannot be changed there.
    pub(super) fn stored(&mut self, value: &Value<'a>, of_type: Type) -> View<'a> {
        let bytes = self.program.size_of(of_type) as usize;
        match *value {
            Value::Stored(ref view) => view.clone(),
            Value::Number(number)
                if of_type != Type::Procedure
                    && let Some(bits) = self.out.code.constant(number) =>
            {
                let base = self.literal(&bits.to_le_bytes()[..bytes]);
                View::scalar(base, self.size_of(of_type), Span::default())
            }
            _ => self.copied(value, of_type),
        }
    }

    /// A temporary with `value` in it.
    pub(super) fn copied(&mut self, value: &Value<'a>, of_type: Type) -> View<'a> {
        let size = if let Value::Stored(view) = value { view.size } else { self.size_of(of_type) };
        let view = self.temporary(of_type, size, &[]);
        self.store(&Value::Stored(view.clone()), value, of_type);
        view
    }

    fn structure(
        &mut self,
        values: &'a [Option<Expression>],
        of_type: Type,
        span: Span,
    ) -> Value<'a> {
        let Type::Record(record) = of_type else { unreachable!("a record") };
        let size = self.size_of(of_type);
        let whole = self.temporary(of_type, size, &[]);
        self.initialize(&whole, of_type);
        for (component, value) in self.program.records[record].components.iter().zip(values) {
            let address = self.out.offset(whole.base, component.offset);
            value
                .iter()
                .for_each(|value| self.set_component(address, &component.entity, value, span));
        }
        Value::Stored(whole)
    }

    /// Any number that `supply` can give.
    pub(super) fn arbitrary(&mut self, of_type: Type, supply: &Supply) -> Operand {
        let (kind, origin) =
            (of_type.kind().expect("a number"), Origin::Input(self.out.text(&supply.name)));
        let (value, zero) = (self.out.havoc(kind, origin), self.out.constant(kind, 0));
        if supply.range != Range::Any && kind != Kind::BOOL {
            let is_in_range = self.out.compute(Operation::LessEqual, &[zero, value]);
            self.out.assume(is_in_range);
        }
        if let Range::Rising | Range::Fixed = supply.range {
            let fresh = || [kind, Kind::BOOL].map(|kind| self.out.global(kind, None));
            let [latest, is_set] =
                *self.latest.entry((supply.name.clone(), kind)).or_insert_with(fresh);
            if supply.range == Range::Rising {
                let rises = self.out.compute(Operation::LessEqual, &[latest, value]);
                self.out.assume(rises);
            }
            let (own, yes) =
                (self.out.select(is_set, latest, value), self.out.constant(Kind::BOOL, 1));
            self.out.copy(latest, if supply.range == Range::Fixed { own } else { value });
            self.out.copy(is_set, yes);
            return self.out.keep(latest);
        }
        if supply.range == Range::Fraction {
            let one = self.out.number(kind, 1);
            let is_in_range = self.out.compute(Operation::Less, &[value, one]);
            self.out.assume(is_in_range);
        }
        value
    }

    /// Gives `target` any value.
    pub(super) fn set_arbitrary(&mut self, target: &Value<'a>, of_type: Type, supply: &Supply) {
        match (target, of_type) {
            (_, Type::Complex(kind)) => {
                let halves = self.halves(target, kind);
                halves.iter().for_each(|half| self.set_arbitrary(half, Type::Real(kind), supply));
            }
            (Value::Stored(view), Type::Character | Type::Record(_)) => {
                let (origin, one) = (Origin::Input(self.out.text(&supply.name)), self.offset(1));
                self.each(&[view.size], &mut |this, position| {
                    let address = this.advance(view.base, position[0], one);
                    let byte = this.out.havoc(Kind::BYTE, origin);
                    this.out.store(address, byte, None);
                });
            }
            _ => {
                let value = self.arbitrary(of_type, supply);
                match *target {
                    Value::Number(register) => self.out.assign(register, value),
                    _ => self.store(target, &Value::Number(value), of_type),
                }
            }
        }
    }
}
