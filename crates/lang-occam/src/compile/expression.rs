//! Expressions, and the parts of variables and of arrays of channels.

use super::literal::{element_of, is_untyped};
use super::{Binding, Compiled, Compiler, Object, Place};
use crate::code::{Datum, Fault, Formula, Location, Node, Op};
use crate::read::At;
use crate::scalar::{Operator, Scalar};
use crate::syntax::{Expression, Form, Name, Rounding, TypeSyntax};
use crate::types::{Field, Type};

impl<'a> Compiler<'a> {
    pub(super) fn binding(&self, name: &Name) -> Compiled<Binding<'a>> {
        let binding = name.declared.and_then(|declared| self.bindings[declared].clone());
        binding.ok_or_else(|| name.at.refuse(match self.files.has_course() {
            true => format!("`{}` is not declared; if it is from `course`, give that library's source folder with -I", name.text),
            false => format!("`{}` is not declared", name.text),
        }))
    }

    /// `hint` is the type that the context wants, which only literals heed.
    pub(super) fn expression(
        &mut self,
        expression: &'a Expression,
        hint: Option<&Type>,
    ) -> Compiled<Object> {
        let object = self.whole(expression, hint)?;
        if !matches!(expression.form, Form::Directed(..)) {
            self.note_use(expression, &object)?;
        }
        Ok(object)
    }

    /// An expression of which only a part, or the size, is used.
    fn whole(&mut self, expression: &'a Expression, hint: Option<&Type>) -> Compiled<Object> {
        self.nested(expression.at, |compiler| compiler.form(&expression.form, hint, expression.at))
    }

    /// The value of an expression that must have the type `of`.
    pub(super) fn given(&mut self, expression: &'a Expression, of: &Type) -> Compiled<Datum> {
        let object = self.expression(expression, Some(of))?;
        self.agree(of, &object.of, expression.at)?;
        self.datum(&object, expression.at)
    }

    pub(super) fn scalar(&mut self, expression: &'a Expression, of: &Type) -> Compiled<Formula> {
        match self.given(expression, of)? {
            Datum::Scalar(_, formula) => Ok(formula),
            Datum::Block(..) => unreachable!("the type is a scalar"),
        }
    }

    pub(super) fn condition(&mut self, expression: &'a Expression) -> Compiled<Formula> {
        let object = self.expression(expression, None)?;
        if let Some(used) = self.used(&object, expression.at)? {
            return Ok(used);
        }
        self.agree(&Type::BOOL, object.of.base(), expression.at)?;
        Ok(self.formula(&object, expression.at)?.1)
    }

    /// The place and the type of a variable that is to be changed.
    pub(super) fn target(&mut self, expression: &'a Expression) -> Compiled<(Location, Type)> {
        let object = self.expression(expression, None)?;
        let location = self.changeable(&object, expression)?;
        Ok((location, object.of))
    }

    pub(super) fn changeable(
        &mut self,
        object: &Object,
        expression: &Expression,
    ) -> Compiled<Location> {
        let at = expression.at;
        self.note_change(expression, object)?;
        match &object.place {
            Place::Memory(location) if object.is_variable && location.variable < self.pure_from => {
                Err(at.refuse("a function may change only its own variables"))
            }
            Place::Memory(location) if object.is_variable => Ok(location.clone()),
            _ => Err(at.refuse("this is not a variable, so it cannot be changed")),
        }
    }

    fn form(&mut self, form: &'a Form, hint: Option<&Type>, at: At) -> Compiled<Object> {
        let int = |formula| Ok(Object::value(Type::INT, formula));
        match form {
            Form::Literal(literal, None) => self.literal(literal, hint, at),
            Form::Literal(literal, Some(decoration)) => {
                let of = self.type_of(decoration, at)?;
                let object = self.literal(literal, Some(&of), at)?;
                self.agree(&of, &object.of, at).map(|()| object)
            }
            Form::Comprehension(replicator, element) => {
                self.comprehension(replicator, element, hint)
            }
            Form::Name(name) => match self.binding(name)? {
                Binding::Object(object) => Ok(object),
                _ => {
                    Err(at
                        .refuse(format!("`{}` is not a value, a variable or a channel", name.text)))
                }
            },
            Form::Subscript(array, index) => self.subscript(array, index, hint),
            Form::Slice { array, from, count } => {
                self.slice(array, from.as_deref(), count.as_deref(), hint)
            }
            Form::Negate(operator, operand) => self.negate(*operator, operand, hint),
            Form::Not(operand) => Ok(Object::value(Type::BOOL, self.condition(operand)?.negated())),
            Form::Complement(operand) => {
                let (of, scalar, formula) = self.operand(Operator::Xor, operand, hint)?;
                let ones = Formula::Constant(scalar.wrap(-1));
                Ok(Object::value(of, Formula::dyadic(Operator::Xor, scalar, formula, ones)))
            }
            Form::Dyadic(operator, left, right) => self.dyadic(*operator, [left, right], hint),
            Form::Junction(is_and, parts) => self.junction(*is_and, parts),
            Form::Convert(target, rounding, operand) => {
                self.convert(target, *rounding, operand, at)
            }
            Form::Size(operand) => match self.measured(operand)?.base() {
                Type::Array(Some(length), _) => int(length.clone()),
                other => Err(at.refuse(format!("`SIZE` takes an array, not `{other}`"))),
            },
            Form::BytesIn(operand) => int(self.measured(operand)?.size()),
            Form::OffsetOf(record, name) => {
                int(Formula::Constant(field(&self.type_of(record, at)?, name)?.offset.into()))
            }
            Form::Most(is_positive, of) => {
                let of = self.type_of(of, at)?;
                let scalar = of.scalar().filter(|scalar| scalar.is_integer());
                let range = scalar.ok_or_else(|| at.refuse("expected an integer type"))?.range();
                Ok(Object::value(
                    of,
                    Formula::Constant(if *is_positive { range.1 } else { range.0 }),
                ))
            }
            Form::Call(..) | Form::Valof(_) => match &self
                .results(form, hint.cloned().as_slice())?[..]
            {
                [only] => Ok(only.clone()),
                all => Err(at.refuse(format!("expected one value, but this gives {}", all.len()))),
            },
            Form::Directed(channel, direction) => {
                let object = self.expression(channel, hint)?;
                self.directed(object, Some(*direction), at)
            }
            Form::Label(name) if self.unit.labels.contains(name) => {
                Ok(Object::value(Type::BOOL, Node::At(name.clone()).into()))
            }
            Form::Label(name) => Err(at.refuse(format!("no line has `--#LABEL {name}`"))),
            Form::Type(_) => Err(at.refuse("expected a value, found a type")),
        }
    }

    fn measured(&mut self, operand: &'a Expression) -> Compiled<Type> {
        match &operand.form {
            Form::Type(of) => self.type_of(of, operand.at),
            _ => Ok(self.whole(operand, None)?.of),
        }
    }

    fn operand(
        &mut self,
        operator: Operator,
        operand: &'a Expression,
        hint: Option<&Type>,
    ) -> Compiled<(Type, Scalar, Formula)> {
        let object = self.expression(operand, hint)?;
        let (scalar, formula) = self.formula(&object, operand.at)?;
        if !operator.takes(scalar) {
            return Err(operand.at.refuse(format!("this operator does not take `{}`", object.of)));
        }
        Ok((object.of, scalar, formula))
    }

    fn negate(
        &mut self,
        operator: Operator,
        operand: &'a Expression,
        hint: Option<&Type>,
    ) -> Compiled<Object> {
        let (of, scalar, formula) = self.operand(operator, operand, hint)?;
        Ok(Object::value(of, Formula::dyadic(operator, scalar, Formula::ZERO, formula)))
    }

    fn dyadic(
        &mut self,
        operator: Operator,
        sides: [&'a Expression; 2],
        hint: Option<&Type>,
    ) -> Compiled<Object> {
        let first =
            usize::from(!operator.is_shift() && is_untyped(sides[0]) && !is_untyped(sides[1]));
        let hint = hint.filter(|_| !operator.is_comparison());
        let (of, scalar, one) = self.operand(operator, sides[first], hint)?;
        let other =
            self.scalar(sides[1 - first], if operator.is_shift() { &Type::INT } else { &of })?;
        let (left, right) = if first == 0 { (one, other) } else { (other, one) };
        let of = if operator.is_comparison() { Type::BOOL } else { of };
        Ok(Object::value(of, Formula::dyadic(operator, scalar, left, right)))
    }

    /// The code that an operand needs runs only if its value is needed.
    fn junction(&mut self, is_and: bool, operands: &'a [Expression]) -> Compiled<Object> {
        let mut parts = Vec::new();
        for operand in operands {
            let skip = (!parts.is_empty()).then(|| self.emit(Op::Nothing));
            let formula = self.condition(operand)?;
            match skip {
                Some(skip) if skip + 1 == self.here() => drop(self.code.instructions.pop()),
                Some(skip) => {
                    let so_far = Formula::junction(is_and, parts.clone());
                    let goes_on = if is_and { so_far } else { so_far.negated() };
                    self.code.instructions[skip as usize].op = Op::Branch(goes_on, self.here());
                }
                None => {}
            }
            parts.push(formula);
        }
        Ok(Object::value(Type::BOOL, Formula::junction(is_and, parts)))
    }

    fn convert(
        &mut self,
        target: &'a TypeSyntax,
        rounding: Option<Rounding>,
        operand: &'a Expression,
        at: At,
    ) -> Compiled<Object> {
        let of = self.type_of(target, at)?;
        let Some(to) = of.scalar() else {
            let object = self.expression(operand, Some(&of))?;
            self.agree(of.base(), object.of.base(), at)?;
            return Ok(Object { of, is_variable: false, ..object });
        };
        let object = self
            .expression(operand, Some(&of).filter(|_| rounding.is_none() && to != Scalar::Byte))?;
        let (from, formula) = self.formula(&object, operand.at)?;
        let rounds =
            from.is_real() != to.is_real() || (from, to) == (Scalar::Real64, Scalar::Real32);
        if rounds && rounding.is_none() {
            return Err(
                at.refuse(format!("from `{}` to `{of}` needs `ROUND` or `TRUNC`", object.of))
            );
        }
        Ok(Object::value(of, formula.convert(from, to, rounding.unwrap_or(Rounding::Round))))
    }

    /// The part of `whole` that has the type `of`, so many bytes or channels in.
    fn part(whole: Object, of: Type, distance: Formula) -> Object {
        let place = match whole.place {
            Place::Memory(Location { variable, offset }) => {
                Place::Memory(Location { variable, offset: offset.wide(Operator::Plus, distance) })
            }
            Place::Channels(first, table) => {
                Place::Channels(first.wide(Operator::Plus, distance), table)
            }
            other => other,
        };
        Object { of, place, ..whole }
    }

    fn subscript(
        &mut self,
        array: &'a Expression,
        index: &'a Expression,
        hint: Option<&Type>,
    ) -> Compiled<Object> {
        let hint = hint.map(|of| Type::Array(None, of.clone().into()));
        let whole = self.whole(array, hint.as_ref())?;
        let (of, distance) = match (whole.of.base(), &index.form) {
            (Type::Record(_), Form::Name(name)) => {
                let field = field(&whole.of, name)?;
                (field.of.clone(), Formula::Constant(field.offset.into()))
            }
            (Type::Array(Some(length), element), _) => {
                let index = self.scalar(index, &Type::INT)?.below(length.clone(), Fault::Subscript);
                if matches!(whole.place, Place::Timers) {
                    self.fix_offset(index.clone())?;
                }
                (Type::clone(element), index.wide(Operator::Times, element.size()))
            }
            _ => return Err(index.at.refuse(format!("`{}` takes no such subscript", whole.of))),
        };
        Ok(Self::part(whole, of, distance))
    }

    fn slice(
        &mut self,
        array: &'a Expression,
        from: Option<&'a Expression>,
        count: Option<&'a Expression>,
        hint: Option<&Type>,
    ) -> Compiled<Object> {
        let hint = element_of(hint).map(|of| Type::Array(None, of.clone().into()));
        let whole = self.whole(array, hint.as_ref())?;
        let Type::Array(Some(length), element) = whole.of.base().clone() else {
            return Err(array.at.refuse(format!("a slice takes an array, not `{}`", whole.of)));
        };
        let from = from.map_or(Ok(Formula::ZERO), |from| self.scalar(from, &Type::INT))?;
        let count = count.map(|count| self.scalar(count, &Type::INT)).transpose()?;
        let fixed = count.as_ref().and_then(Formula::constant).filter(|&count| count >= 0);
        let room = length.clone().wide(Operator::Plus, Formula::Constant(1 - fixed.unwrap_or(0)));
        let from = self.fix_offset(from.below(room, Fault::Slice))?;
        let rest = length.wide(Operator::Minus, from.clone());
        let count = match count {
            Some(count) if fixed.is_some() => count,
            Some(count) => self.at_most(count, rest)?,
            None => self.fix_offset(rest)?,
        };
        let distance = from.wide(Operator::Times, element.size());
        Ok(Self::part(whole, Type::Array(Some(count), element), distance))
    }

    /// The present value of `count`, as the length of a slice of so many elements.
    pub(super) fn at_most(&mut self, count: Formula, length: Formula) -> Compiled<Formula> {
        self.fix_offset(
            count.below(length.wide(Operator::Plus, Formula::Constant(1)), Fault::Slice),
        )
    }
}

fn field<'t>(record: &'t Type, name: &Name) -> Compiled<&'t Field> {
    let fields = if let Type::Record(record) = record.base() { &record.fields[..] } else { &[] };
    let found = fields.iter().find(|field| field.name == name.text);
    found.ok_or_else(|| name.at.refuse(format!("`{record}` has no field `{}`", name.text)))
}
