//! Literals and tables. One without a decoration takes its type from its context.

use super::{Compiled, Compiler, Object, Place};
use crate::code::{Datum, FEW, Formula, Location, Op};
use crate::read::At;
use crate::scalar::{Operator, Scalar};
use crate::syntax::{Expression, Form, Literal, Replicator};
use crate::types::Type;

/// Whether only its context can say what type `expression` has.
pub(super) fn is_untyped(expression: &Expression) -> bool {
    match &expression.form {
        Form::Literal(Literal::Table(elements), None) => elements.iter().all(is_untyped),
        Form::Literal(_, decoration) => decoration.is_none(),
        Form::Negate(_, operand) | Form::Complement(operand) | Form::Not(operand) => {
            is_untyped(operand)
        }
        Form::Dyadic(operator, left, right) => {
            !operator.is_comparison()
                && is_untyped(left)
                && (operator.is_shift() || is_untyped(right))
        }
        Form::Subscript(array, _) | Form::Slice { array, .. } => is_untyped(array),
        _ => false,
    }
}

impl<'a> Compiler<'a> {
    pub(super) fn literal(
        &mut self,
        literal: &'a Literal,
        hint: Option<&Type>,
        at: At,
    ) -> Compiled<Object> {
        let typed = |suits: fn(Scalar) -> bool, otherwise: Type| {
            let of = hint.filter(|of| of.scalar().is_some_and(suits)).cloned().unwrap_or(otherwise);
            (of.scalar().expect("a scalar type"), of)
        };
        let (of, value) = match literal {
            Literal::Truth(truth) => {
                (typed(|own| own == Scalar::Bool, Type::BOOL).1, Some((*truth).into()))
            }
            Literal::Character(byte) => {
                (typed(Scalar::is_integer, Type::BYTE).1, Some((*byte).into()))
            }
            &Literal::Integer { value, hexadecimal } => {
                let (scalar, of) = typed(Scalar::is_integer, Type::INT);
                let is_pattern = hexadecimal && value >> (8 * scalar.size()) == 0;
                (
                    of,
                    if is_pattern {
                        Some(scalar.wrap(value as i64))
                    } else {
                        scalar.fit(value).ok()
                    },
                )
            }
            Literal::Real(text) => {
                let (scalar, of) = typed(Scalar::is_real, Type::BOOL);
                if !scalar.is_real() {
                    return Err(at.refuse(match hint {
                        Some(hint) => format!("expected `{hint}`, found a real number"),
                        None => format!("this number needs a type, as in `{text}(REAL32)`"),
                    }));
                }
                (of, scalar.parse(text))
            }
            Literal::Text(bytes) => {
                let element = element_of(hint).filter(|of| of.scalar() == Some(Scalar::Byte));
                let of = array_like(hint, bytes.len(), element.cloned().unwrap_or(Type::BYTE));
                let location = self.constant(bytes.iter().map(|&byte| byte.into()).collect());
                return Ok(Object::new(of, Place::Memory(location)));
            }
            Literal::Table(elements) => return self.table(elements, hint, at),
        };
        let value = value.ok_or_else(|| at.refuse(format!("this number does not fit `{of}`")))?;
        Ok(Object::value(of, Formula::Constant(value)))
    }

    fn table(
        &mut self,
        elements: &'a [Expression],
        hint: Option<&Type>,
        at: At,
    ) -> Compiled<Object> {
        if let Some((of, Type::Record(record))) = hint.map(|of| (of, of.base())) {
            if elements.len() != record.fields.len() {
                return Err(at.refuse(format!("`{of}` has {} fields", record.fields.len())));
            }
            let mut parts = Vec::new();
            for (field, element) in record.fields.iter().zip(elements) {
                parts.push((field.offset, self.given(element, &field.of)?));
            }
            return self.assemble(of.clone(), parts, at);
        }
        let mut objects = vec![None; elements.len()];
        let mut of = element_of(hint).cloned();
        let typed = elements.iter().position(|element| !is_untyped(element));
        for position in typed.into_iter().chain(0..elements.len()) {
            if objects[position].is_none() {
                let object = self.expression(&elements[position], of.as_ref())?;
                of = of.filter(|_| position != typed.unwrap_or(0)).or(Some(object.of.clone()));
                objects[position] = Some((object, elements[position].at));
            }
        }
        let of = of.ok_or_else(|| at.refuse("an empty table needs a type"))?;
        self.array(hint, of, objects.into_iter().flatten().collect(), at)
    }

    pub(super) fn comprehension(
        &mut self,
        replicator: &'a Replicator,
        element: &'a Expression,
        hint: Option<&Type>,
    ) -> Compiled<Object> {
        let mut objects = Vec::new();
        self.unroll(replicator, FEW, |compiler, _| {
            let object = compiler.expression(element, element_of(hint))?;
            objects.push((object, element.at));
            Ok(())
        })?;
        let of = objects.first().map(|(object, _)| &object.of).or(element_of(hint)).cloned();
        let of = of.ok_or_else(|| element.at.refuse("an empty table needs a type"))?;
        self.array(hint, of, objects, element.at)
    }

    fn array(
        &mut self,
        hint: Option<&Type>,
        element: Type,
        objects: Vec<(Object, At)>,
        at: At,
    ) -> Compiled<Object> {
        objects.iter().try_for_each(|(object, at)| self.agree(&element, &object.of, *at))?;
        let size = self.size_of(&element, at)?;
        let of = array_like(hint, objects.len(), element);
        self.size_of(&of, at)?;
        if of.is_data() {
            let part = |((object, at), position): (&(Object, At), u32)| {
                Ok((position * size, self.datum(object, *at)?))
            };
            let parts = objects.iter().zip(0..).map(part).collect::<Compiled<_>>()?;
            return self.assemble(of, parts, at);
        }
        let mut numbers = Vec::new();
        for (object, _) in &objects {
            let Place::Channels(first, table) = &object.place else {
                return Ok(Object::new(of, Place::Timers));
            };
            for position in 0..size {
                let position =
                    first.clone().wide(Operator::Plus, Formula::Constant(position.into()));
                numbers.push(self.fix_offset(Formula::channel(position, table))?);
            }
        }
        let direction = objects.iter().find_map(|(object, _)| object.direction);
        Ok(Object {
            direction,
            ..Object::new(of, Place::Channels(Formula::ZERO, Some(numbers.into())))
        })
    }

    /// A value that has these parts at these offsets.
    fn assemble(&mut self, of: Type, parts: Vec<(u32, Datum)>, at: At) -> Compiled<Object> {
        let mut cells = vec![0; self.size_of(&of, at)? as usize];
        let is_constant = parts.iter().all(|(offset, datum)| {
            let Some(own) = self.cells(datum) else { return false };
            let room = cells.get_mut(*offset as usize..*offset as usize + own.len());
            room.map(|room| room.copy_from_slice(&own)).is_some()
        });
        if is_constant {
            return Ok(Object::new(of, Place::Memory(self.constant(cells))));
        }
        let object = self.declare(None, &of)?;
        let variable = Some(self.code.variables.len() as u32 - 1);
        let place = |(offset, datum): (u32, _)| {
            (Location { variable, offset: Formula::Constant(offset.into()) }, datum)
        };
        self.emit(Op::Assign(parts.into_iter().map(place).collect()));
        Ok(Object { is_variable: false, ..object })
    }
}

pub(super) fn element_of(array: Option<&Type>) -> Option<&Type> {
    if let Type::Array(_, element) = array?.base() { Some(element) } else { None }
}

/// The type of an array, by the name that the context gives it if there is one.
fn array_like(hint: Option<&Type>, length: usize, element: Type) -> Type {
    let plain = Type::array(length, element);
    hint.filter(|hint| matches!(hint, Type::Named(_)) && hint.base().matches(&plain))
        .cloned()
        .unwrap_or(plain)
}
