//! The types of operators, and the conversions that they imply.

use super::{Parsed, Parser};
use crate::syntax::{Expression, Form};
use crate::types::{Length, Part, Precision, Rank, Shape, Type};
use quod_code::{Kind, Operation};

/// `inner` inside `form`, with its place.
fn wrap(inner: Expression, form: fn(Box<Expression>) -> Form, of_type: Type) -> Expression {
    Expression { at: inner.at, span: inner.span, form: form(inner.into()), of_type }
}

fn retype(inner: Expression, of_type: Type) -> Expression {
    if inner.of_type == of_type { inner } else { wrap(inner, Form::Cast, of_type) }
}

impl Parser<'_> {
    pub(super) fn int(&self, number: u32, at: u32) -> Expression {
        self.make(Form::Number(number.into()), Type::INT, at)
    }

    pub(super) fn size_constant(&mut self, size: u64, at: u32) -> Expression {
        let of_type = self.unit.types.size_type(false);
        self.make(Form::Number(size.into()), of_type, at)
    }

    pub(super) fn size_of(&mut self, of_type: Type, at: u32) -> Parsed<Expression> {
        let (element, length) = match (self.types().size(of_type), self.types().shape(of_type)) {
            (Some(size), _) if size >> (8 * self.types().pointer_size - 1) == 0 => {
                return Ok(self.size_constant(size, at));
            }
            (None, &Shape::Array(element, Length::Variable(length))) => {
                (element, self.use_variable(length, at))
            }
            (None, &Shape::Array(element, Length::Fixed(length)))
                if self.types().is_variable(element) =>
            {
                (element, self.size_constant(length, at))
            }
            _ => return self.fail(at, "this type is incomplete or too large, so it has no size"),
        };
        let element = self.size_of(element, at)?;
        self.operate("*", length, element, at)
    }

    /// The size in 64 bits, in which that of an array of variable length does not wrap around.
    pub(super) fn extent(&mut self, of_type: Type, at: u32) -> Parsed<Expression> {
        let (size, wide) =
            (self.size_of(of_type, at)?, self.unit.types.intern(Shape::Int(Rank::LongLong, false)));
        fn widened(size: Expression, wide: Type) -> Expression {
            let Form::Compute(operation, factors) = size.form else { return retype(size, wide) };
            let factors = factors.into_iter().map(|factor| widened(factor, wide)).collect();
            Expression { form: Form::Compute(operation, factors), of_type: wide, ..size }
        }
        Ok(widened(size, wide))
    }

    /// `first, second`.
    pub(super) fn then(&self, first: Expression, second: Expression) -> Expression {
        Expression {
            of_type: second.of_type,
            at: second.at,
            span: second.span,
            form: Form::Comma(first.into(), second.into()),
        }
    }

    /// An expression as an operand: an array or function becomes a pointer.
    pub(super) fn value(&mut self, expression: Expression) -> Expression {
        match self.adjusted(expression.of_type) {
            same if same == expression.of_type => expression,
            plain if plain == expression.of_type.plain() => match self.types().kind(plain) {
                Some(_) => wrap(expression, Form::Cast, plain),
                None => {
                    self.make(Form::Unmodelled("an atomic struct".into()), plain, expression.at)
                }
            },
            pointer => wrap(expression, Form::Address, pointer),
        }
    }

    /// An operand after the integer promotions, which see the width of a bit-field.
    pub(super) fn promote(&mut self, expression: Expression) -> Expression {
        let expression = self.value(expression);
        let mut source = &expression;
        while let Form::Assign { target: inner, .. } | Form::Comma(_, inner) = &source.form {
            source = inner;
        }
        let signed = self.types().kind(expression.of_type).is_some_and(Kind::is_signed);
        let of_type = match source.form {
            Form::Member(_, Part { bits: Some(bits), .. })
                if bits.width < 32 || bits.width == 32 && signed =>
            {
                Type::INT
            }
            Form::Member(_, Part { bits: Some(bits), .. }) if bits.width == 32 => {
                self.unit.types.intern(Shape::Int(Rank::Int, false))
            }
            _ => self.types().promoted(expression.of_type),
        };
        retype(expression, of_type)
    }

    /// The stand-in for an operation on `operands`, if one has a type without a model.
    fn unmodelled(&self, operands: &[Type], at: u32) -> Option<Expression> {
        operands.iter().find_map(|&of_type| match self.types().shape(of_type) {
            Shape::Unmodelled(name, ..) => {
                Some(self.make(Form::Unmodelled((*name).into()), of_type, at))
            }
            _ => None,
        })
    }

    /// An expression converted as by assignment.
    pub(super) fn convert(&mut self, expression: Expression, to: Type) -> Parsed<Expression> {
        let (expression, types) = (self.value(expression), self.types());
        if let Some(stand_in) = self.unmodelled(&[expression.of_type, to], expression.at) {
            return Ok(Expression { of_type: to, ..stand_in });
        }
        match (types.kind(expression.of_type), types.kind(to)) {
            (Some(Kind::Float(_)), Some(Kind::Pointer))
            | (Some(Kind::Pointer), Some(Kind::Float(_))) => {}
            (Some(_), Some(_)) => return Ok(retype(expression, to)),
            // Two files each have their own type for one struct.
            (None, None)
                if types.record(to).is_some()
                    && types.record(expression.of_type).is_some()
                    && types.size(to) == types.size(expression.of_type) =>
            {
                return Ok(expression);
            }
            (Some(_), None) if types.record(to).is_some_and(|record| record.is_union) => {
                return self.union_from(expression, to);
            }
            _ => {}
        }
        self.fail(expression.at, "this value cannot be converted to the type that is needed here")
    }

    /// GNU's cast to a union.
    fn union_from(&mut self, value: Expression, union: Type) -> Parsed<Expression> {
        let (at, part) = (value.at, Part { of_type: value.of_type, offset: 0, bits: None });
        let variable = self.automatic("", union, at);
        self.use_variable(variable, at);
        Ok(self.make(Form::Literal(variable, vec![(part, value)]), union, at))
    }

    pub(super) fn cast(&mut self, operand: Expression, to: Type, at: u32) -> Parsed<Expression> {
        let converted = if to == Type::VOID { operand } else { self.convert(operand, to)? };
        // What is cast is no longer an lvalue or a bit-field.
        let is_done = matches!(converted.form, Form::Cast(_)) && converted.of_type == to
            || self.types().record(to).is_some();
        Ok(if is_done { converted } else { self.make(Form::Cast(converted.into()), to, at) })
    }

    pub(super) fn condition(&mut self, expression: Expression) -> Parsed<Expression> {
        self.convert(expression, Type::BOOL)
    }

    fn check_lvalue(&self, expression: &Expression) -> Parsed<()> {
        match &expression.form {
            Form::Variable(_)
            | Form::Dereference(_)
            | Form::Member(..)
            | Form::Literal(..)
            | Form::Text(_)
            | Form::Function(_)
            | Form::Unmodelled(_) => Ok(()),
            _ => self.fail(expression.at, "expected something that has an address"),
        }
    }

    pub(super) fn assign(
        &mut self,
        target: Expression,
        value: Expression,
        at: u32,
    ) -> Parsed<Expression> {
        self.check_lvalue(&target)?;
        let (of_type, value) = (target.of_type, self.convert(value, target.of_type)?);
        Ok(self.make(
            Form::Assign {
                target: target.into(),
                value: value.into(),
                reads: false,
                gives_old: false,
            },
            of_type,
            at,
        ))
    }

    /// `target operator= operand`.
    pub(super) fn update(
        &mut self,
        target: Expression,
        operator: &str,
        operand: Expression,
        gives_old: bool,
        at: u32,
    ) -> Parsed<Expression> {
        self.check_lvalue(&target)?;
        let (of_type, promoted) = (target.of_type, self.promote(target.clone()).of_type);
        let value = self.operate(
            operator,
            retype(self.make(Form::Current, of_type, at), promoted),
            operand,
            at,
        )?;
        let value = self.convert(value, of_type)?.into();
        Ok(self.make(
            Form::Assign { target: target.into(), value, reads: true, gives_old },
            of_type,
            at,
        ))
    }

    pub(super) fn prefix(
        &mut self,
        operator: &str,
        operand: Expression,
        at: u32,
    ) -> Parsed<Expression> {
        match operator {
            "__extension__" => return Ok(operand),
            "++" | "--" => return self.update(operand, &operator[1..], self.int(1, at), false, at),
            "!" => {
                let negated = Form::Not(self.condition(operand)?.into());
                return Ok(retype(self.make(negated, Type::BOOL, at), Type::INT));
            }
            "&" => {
                self.check_lvalue(&operand)?;
                match operand.form {
                    Form::Variable(variable) | Form::Literal(variable, _) => {
                        self.unit.variables[variable.0].has_address = true
                    }
                    Form::Member(_, Part { bits: Some(_), .. }) => {
                        return self.fail(at, "a bit-field has no address");
                    }
                    _ => {}
                }
                let pointer = self.unit.types.pointer_to(operand.of_type);
                return Ok(wrap(operand, Form::Address, pointer));
            }
            "__real__" | "__imag__" => {
                return Ok(self.make(
                    Form::Unmodelled("a complex number".into()),
                    Type::DOUBLE,
                    at,
                ));
            }
            _ => {}
        }
        let operand = self.promote(operand);
        let of_type = operand.of_type;
        if let Some(stand_in) = self.unmodelled(&[of_type], at) {
            return Ok(stand_in);
        }
        let number = |bits| self.make(Form::Number(bits), of_type, at);
        let form = match (operator, self.types().kind(of_type), self.types().target(of_type)) {
            ("*", _, Some(target)) => {
                return Ok(self.make(Form::Dereference(operand.into()), target, at));
            }
            ("+", Some(_), None) => Form::Cast(operand.into()),
            ("-", Some(Kind::Int { .. }), _) => {
                Form::Compute(Operation::Subtract, vec![number(0), operand])
            }
            ("~", Some(kind @ Kind::Int { .. }), _) => {
                Form::Compute(Operation::Xor, vec![operand, number(kind.mask())])
            }
            ("-", Some(kind @ Kind::Float(_)), _) => {
                Form::Compute(Operation::Xor, vec![operand, number(1 << (kind.bits() - 1))])
            }
            _ => return self.fail(at, format!("`{operator}` does not apply to this type")),
        };
        Ok(self.make(form, of_type, at))
    }

    pub(super) fn operate(
        &mut self,
        operator: &str,
        left: Expression,
        right: Expression,
        at: u32,
    ) -> Parsed<Expression> {
        if matches!(operator, "&&" | "||") {
            let form = Form::Logical(
                operator == "&&",
                self.condition(left)?.into(),
                self.condition(right)?.into(),
            );
            return Ok(retype(self.make(form, Type::BOOL, at), Type::INT));
        }
        let (left, right) = (self.promote(left), self.promote(right));
        if let Some(stand_in) = self.unmodelled(&[left.of_type, right.of_type], at) {
            return Ok(stand_in);
        }
        let types = self.types();
        let is_whole = [&left, &right].map(|side| types.is_integer(side.of_type));
        let is_number =
            [&left, &right].map(|side| types.is_arithmetic(side.of_type)) == [true, true];
        let targets = [&left, &right].map(|side| types.target(side.of_type));
        let operation = match (operator, targets, is_whole) {
            ("+" | "-", [Some(target), _], [_, true]) => {
                return self.advance_pointer(left, right, target, operator == "-", at);
            }
            ("+", [_, Some(target)], [true, _]) => {
                return self.advance_pointer(right, left, target, false, at);
            }
            ("-", [Some(target), Some(_)], _) => return self.difference(left, right, target, at),
            ("==" | "!=" | "<" | ">" | "<=" | ">=", ..) => {
                return self.compare(operator, left, right, at);
            }
            ("<<" | ">>", _, [true, true]) => {
                let (operation, of_type) = (
                    if operator == "<<" { Operation::ShiftLeft } else { Operation::ShiftRight },
                    left.of_type,
                );
                return Ok(self.make(
                    Form::Compute(operation, vec![left, retype(right, of_type)]),
                    of_type,
                    at,
                ));
            }
            ("+", ..) if is_number => Operation::Add,
            ("-", ..) if is_number => Operation::Subtract,
            ("*", ..) if is_number => Operation::Multiply,
            ("/", ..) if is_number => Operation::Divide,
            ("%", _, [true, true]) => Operation::Remainder,
            ("&", _, [true, true]) => Operation::And,
            ("|", _, [true, true]) => Operation::Or,
            ("^", _, [true, true]) => Operation::Xor,
            _ => return self.fail(at, format!("`{operator}` does not apply to these types")),
        };
        let common = self.unit.types.common(left.of_type, right.of_type);
        Ok(self.make(
            Form::Compute(operation, vec![retype(left, common), retype(right, common)]),
            common,
            at,
        ))
    }

    fn advance_pointer(
        &mut self,
        pointer: Expression,
        index: Expression,
        target: Type,
        back: bool,
        at: u32,
    ) -> Parsed<Expression> {
        let (of_type, size) = (pointer.of_type, self.size_of(target, at)?);
        Ok(self.make(Form::Advance(pointer.into(), index.into(), size.into(), back), of_type, at))
    }

    fn difference(
        &mut self,
        left: Expression,
        right: Expression,
        target: Type,
        at: u32,
    ) -> Parsed<Expression> {
        let (wide, result) = (
            self.unit.types.intern(Shape::Int(Rank::LongLong, true)),
            self.unit.types.size_type(true),
        );
        let (bytes, size) = (
            self.make(Form::Compute(Operation::Difference, vec![left, right]), wide, at),
            self.size_of(target, at)?,
        );
        Ok(retype(self.operate("/", bytes, retype(size, wide), at)?, result))
    }

    /// The pointer that `side` is the address of. Comparing those needs no layout of memory.
    fn as_pointer(&self, side: &Expression) -> Option<Expression> {
        match &side.form {
            _ if self.types().size(side.of_type) != Some(self.types().pointer_size) => None,
            _ if self.types().target(side.of_type).is_some() => Some(side.clone()),
            _ if !self.types().is_integer(side.of_type) => None,
            Form::Cast(inner) if self.types().target(inner.of_type).is_some() => {
                Some((**inner).clone())
            }
            _ => (self.constant(side) == Some(0))
                .then(|| self.make(Form::Number(0), Type::VOID_POINTER, side.at)),
        }
    }

    fn compare(
        &mut self,
        operator: &str,
        left: Expression,
        right: Expression,
        at: u32,
    ) -> Parsed<Expression> {
        let is_number =
            self.types().is_arithmetic(left.of_type) && self.types().is_arithmetic(right.of_type);
        let common = if is_number {
            self.unit.types.common(left.of_type, right.of_type)
        } else {
            Type::VOID_POINTER
        };
        let mut sides = vec![self.convert(left, common)?, self.convert(right, common)?];
        let is_address = |side: &Expression| matches!(&side.form, Form::Cast(inner) if self.types().target(inner.of_type).is_some());
        if is_number && matches!(operator, "==" | "!=") && sides.iter().any(is_address) {
            sides = sides
                .iter()
                .map(|side| self.as_pointer(side))
                .collect::<Option<_>>()
                .unwrap_or(sides);
        }
        let operation = match operator {
            "==" => Operation::Equal,
            "!=" => Operation::NotEqual,
            "<" | ">" => Operation::Less,
            _ => Operation::LessEqual,
        };
        let form = if operator.starts_with('>') {
            Form::Mirrored(operation, sides)
        } else {
            Form::Compute(operation, sides)
        };
        Ok(retype(self.make(form, Type::BOOL, at), Type::INT))
    }

    /// `condition ? then : otherwise`.
    pub(super) fn choice(
        &mut self,
        condition: Expression,
        then: Expression,
        otherwise: Expression,
        at: u32,
    ) -> Parsed<Expression> {
        let (condition, then, otherwise) =
            (self.condition(condition)?, self.promote(then), self.promote(otherwise));
        let (one, other, types) = (then.of_type, otherwise.of_type, self.types());
        let is_null = |side: &Expression| self.constant(side) == Some(0);
        let of_type = match (types.target(one), types.target(other)) {
            _ if one == Type::VOID || other == Type::VOID => Type::VOID,
            _ if types.is_arithmetic(one) && types.is_arithmetic(other) => {
                self.unit.types.common(one, other)
            }
            (Some(_), Some(_)) if one == Type::VOID_POINTER && is_null(&then) => other,
            (Some(_), Some(Type::VOID)) if !is_null(&otherwise) => other,
            (None, Some(_)) => other,
            _ => one,
        };
        let (then, otherwise) = (self.cast(then, of_type, at)?, self.cast(otherwise, of_type, at)?);
        Ok(self.make(
            Form::Conditional(condition.into(), then.into(), otherwise.into()),
            of_type,
            at,
        ))
    }

    pub(super) fn call(
        &mut self,
        callee: Expression,
        given: Vec<Expression>,
    ) -> Parsed<Expression> {
        if let (Form::Function(function), [_, result]) = (&callee.form, &given[..])
            && matches!(self.unit.functions[function.0].name.as_str(), "pthread_join" | "thrd_join")
            && self.constant(result) == Some(0)
        {
            self.unit.joins_without_result += 1;
        }
        let (at, callee) = (callee.at, self.value(callee));
        let Some(signature) = self
            .types()
            .target(callee.of_type)
            .and_then(|target| self.types().signature(target))
            .cloned()
        else {
            return self.fail(at, "this is no function");
        };
        let declared = signature.parameters.as_deref().unwrap_or_default();
        if signature.parameters.is_some()
            && (given.len() < declared.len() || given.len() > declared.len() && !signature.variadic)
        {
            return self.fail(
                at,
                format!("this function takes {} arguments, not {}", declared.len(), given.len()),
            );
        }
        let mut arguments = Vec::new();
        for (position, argument) in given.into_iter().enumerate() {
            arguments.push(match (declared.get(position), self.types().shape(argument.of_type)) {
                (Some(&of_type), _) => self.convert(argument, of_type)?,
                (None, Shape::Void) => return self.fail(argument.at, "this has no value"),
                (None, Shape::Float(Precision::Single)) => retype(argument, Type::DOUBLE),
                (None, _) => self.promote(argument),
            });
        }
        let result = match self.types().record(signature.result) {
            Some(_) => {
                self.size_of(signature.result, at)?;
                let variable = self.automatic("", signature.result, at);
                self.use_variable(variable, at);
                Some(variable)
            }
            None => None,
        };
        Ok(self.make(Form::Call { callee: callee.into(), arguments, result }, signature.result, at))
    }
}
