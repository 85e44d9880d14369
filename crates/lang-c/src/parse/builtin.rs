//! The built-in operations that are no functions: they take types, or leave operands unevaluated.

use super::{Parsed, Parser};
use crate::syntax::{Expression, Form, ScopeId, Statement};
use crate::types::{Precision, Rank, Shape, Type};
use quod_code::Kind;
use quod_lower::Nesting;

/// Each variable argument takes a multiple of this many bytes.
pub(crate) const ARGUMENT_SLOT: u64 = 8;

impl Parser<'_> {
    /// Reads what follows `name`, if that is built in.
    pub(super) fn builtin(&mut self, name: &str, at: u32) -> Parsed<Option<Expression>> {
        if let ("__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__", Some(function)) =
            (name, self.inside.function)
        {
            let units = self.unit.functions[function.0].name.bytes().map(u32::from).collect();
            return Ok(Some(self.text(units, Type::CHAR, at)));
        }
        let short = name.strip_prefix("__builtin_");
        let read: fn(&mut Self, &str, u32) -> Parsed<Expression> = match short.unwrap_or(name) {
            _ if !self.sees("(") => return Ok(None),
            "_Generic" => Self::generic,
            _ if ["__atomic_", "__sync_"].iter().any(|start| name.starts_with(start))
                && self.meaning(name).is_none() =>
            {
                Self::atomic
            }
            "setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp" if self.inside.scope.is_some() => {
                Self::with_arguments
            }
            _ if short.is_none() => return Ok(None),
            "offsetof" => Self::offset_of,
            "types_compatible_p" => Self::compatible,
            "va_arg" => Self::next_argument,
            "va_start" | "va_end" | "va_copy" | "choose_expr" | "constant_p" | "expect"
            | "object_size" | "add_overflow" | "sub_overflow" | "mul_overflow" | "isnan"
            | "isinf" | "isinf_sign" | "isfinite" | "isnormal" | "signbit" | "fpclassify" => {
                Self::with_arguments
            }
            _ => return Ok(None),
        };
        self.advance();
        read(self, short.unwrap_or(name), at).map(Some)
    }

    fn generic(&mut self, _: &str, at: u32) -> Parsed<Expression> {
        let control = self.assignment()?;
        let (control, mut chosen, mut default) = (self.value(control).of_type, None, None);
        while self.eat(",") {
            let of_type = if self.eat("default") { None } else { Some(self.type_name()?) };
            self.expect(":")?;
            match (of_type, self.assignment()?) {
                (None, value) => default = Some(value),
                (Some(of_type), value) if of_type == control => chosen = Some(value),
                _ => {}
            }
        }
        self.expect(")")?;
        match chosen {
            // Which one it is may turn on qualifiers, which types do not keep.
            Some(value) if self.types().target(control).is_some() => {
                Ok(self.make(Form::Unmodelled("`_Generic` on a pointer".into()), value.of_type, at))
            }
            chosen => chosen
                .or(default)
                .map_or_else(|| self.fail(at, "no association has the type of this value"), Ok),
        }
    }

    fn compatible(&mut self, _: &str, at: u32) -> Parsed<Expression> {
        let one = self.type_name()?;
        self.expect(",")?;
        let other = self.type_name()?;
        self.expect(")").map(|()| self.int((one == other).into(), at))
    }

    fn offset_of(&mut self, _: &str, at: u32) -> Parsed<Expression> {
        let whole = self.type_name()?;
        let pointer = self.unit.types.pointer_to(whole);
        let mut place = self.prefix("*", self.make(Form::Number(0), pointer, at), at)?;
        self.expect(",")?;
        place = self.member(place)?;
        while !self.eat(")") {
            self.deepen()?;
            place = if self.eat("[") {
                let index = self.expression()?;
                self.expect("]")?;
                let address = self.operate("+", place, index, at)?;
                self.prefix("*", address, at)?
            } else {
                self.expect(".")?;
                self.member(place)?
            };
        }
        let (address, size_type) = (self.prefix("&", place, at)?, self.unit.types.size_type(false));
        self.cast(address, size_type, at)
    }

    fn next_argument(&mut self, _: &str, at: u32) -> Parsed<Expression> {
        let list = self.assignment()?;
        self.expect(",")?;
        let of_type = self.type_name()?;
        self.expect(")")?;
        let slot = self.size_constant(
            self.types().size(of_type).unwrap_or(0).next_multiple_of(ARGUMENT_SLOT),
            at,
        );
        let (address, pointer) =
            (self.update(list, "+", slot, true, at)?, self.unit.types.pointer_to(of_type));
        let address = self.cast(address, pointer, at)?;
        self.prefix("*", address, at)
    }

    fn with_arguments(&mut self, name: &str, at: u32) -> Parsed<Expression> {
        let arguments = self.arguments()?;
        match (name, &arguments[..]) {
            ("va_start", [list, ..]) => {
                self.assign(list.clone(), self.make(Form::Rest, Type::CHAR_POINTER, at), at)
            }
            ("va_end", [list]) => self.cast(list.clone(), Type::VOID, at),
            ("va_copy", [to, from]) => self.assign(to.clone(), from.clone(), at),
            ("constant_p", [value]) => Ok(self.int(self.constant(value).is_some().into(), at)),
            ("expect", [value, likely]) => {
                let long = self.unit.types.intern(Shape::Int(Rank::Long, true));
                let value = self.cast(value.clone(), long, at)?;
                Ok(if self.constant(likely).is_some() {
                    value
                } else {
                    self.then(likely.clone(), value)
                })
            }
            ("object_size", [_, mode]) if let Some(mode) = self.constant(mode) => Ok(self
                .size_constant(
                    if mode < 2 { u64::MAX >> (64 - 8 * self.types().pointer_size) } else { 0 },
                    at,
                )),
            ("choose_expr", [condition, then, otherwise])
                if let Some(truth) = self.constant(condition) =>
            {
                Ok(if truth != 0 { then } else { otherwise }.clone())
            }
            ("add_overflow", [left, right, result]) => {
                self.with_overflow("+", [left, right], result, at)
            }
            ("sub_overflow", [left, right, result]) => {
                self.with_overflow("-", [left, right], result, at)
            }
            ("mul_overflow", [left, right, result]) => {
                self.with_overflow("*", [left, right], result, at)
            }
            ("setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp", [buffer, ..]) => {
                self.set_jump(buffer.clone(), at)
            }
            (
                "isnan" | "isinf" | "isinf_sign" | "isfinite" | "isnormal" | "signbit"
                | "fpclassify",
                [.., value],
            ) => {
                let suffix = match self.types().shape(value.of_type) {
                    Shape::Float(Precision::Single) => "f",
                    Shape::Float(Precision::Extended) => "l",
                    Shape::Float(Precision::Quadruple) => {
                        return Ok(self.make(
                            Form::Unmodelled(format!("`{name}` of a `_Float128`")),
                            Type::INT,
                            at,
                        ));
                    }
                    _ => "",
                };
                let &super::Meaning::Function(function, of_type) =
                    &self.linked[format!("__quod_{name}{suffix}").as_str()]
                else {
                    unreachable!("a function")
                };
                self.call(self.make(Form::Function(function), of_type, at), arguments)
            }
            _ => self.fail(at, format!("these are not the arguments that `{name}` takes")),
        }
    }

    /// `wide = left operator right, (*result = wide) != wide`, where nothing is lost in `wide`.
    fn with_overflow(
        &mut self,
        operator: &str,
        sides: [&Expression; 2],
        result: &Expression,
        at: u32,
    ) -> Parsed<Expression> {
        let target = self.prefix("*", result.clone(), at)?;
        let kinds = [sides[0], sides[1], &target].map(|side| self.types().kind(side.of_type));
        if !kinds.iter().all(|kind| matches!(kind, Some(Kind::Int { bits: ..=64, .. }))) {
            return Ok(self.make(
                Form::Unmodelled("a test for overflow beyond 64 bits".into()),
                Type::BOOL,
                at,
            ));
        }
        // Unsigned, so that the one product that exceeds 2^127 is no overflow of the program's.
        let wide = self.unit.types.intern(Shape::Int(Rank::Int128, false));
        let (left, right, kept) = (
            self.cast(sides[0].clone(), wide, at)?,
            self.cast(sides[1].clone(), wide, at)?,
            self.automatic("", wide, at),
        );
        let (exact, kept) = (self.operate(operator, left, right, at)?, self.use_variable(kept, at));
        let (exact, stored) =
            (self.assign(kept.clone(), exact, at)?, self.assign(target, kept.clone(), at)?);
        let lost = self.operate("!=", stored, kept, at)?;
        Ok(self.then(exact, lost))
    }

    /// The buffer takes the address of a variable that only this call, in this activation, has.
    fn set_jump(&mut self, buffer: Expression, at: u32) -> Parsed<Expression> {
        let outermost = std::iter::successors(self.inside.scope, |scope: &ScopeId| {
            self.unit.scopes[scope.0].parent
        })
        .last();
        let inner = std::mem::replace(&mut self.inside.scope, outermost);
        let (mark, result, label) = (
            self.automatic("", Type::CHAR, at),
            self.automatic("", Type::INT, at),
            self.new_label(),
        );
        self.inside.scope = inner;
        self.inside.resumptions.push((label, mark, result));
        let (mark, result, slot) = (
            self.use_variable(mark, at),
            self.use_variable(result, at),
            self.unit.types.pointer_to(Type::VOID_POINTER),
        );
        let (slot, mark) = (self.cast(buffer, slot, at)?, self.prefix("&", mark, at)?);
        let slot = self.prefix("*", slot, at)?;
        let (scope, statements) = self.scoped(|parser| {
            let steps = [
                parser.assign(slot, mark, at)?,
                parser.assign(result.clone(), parser.int(0, at), at)?,
            ];
            Ok(steps
                .into_iter()
                .map(Statement::Expression)
                .chain([parser.place_label(label, at)])
                .collect())
        })?;
        Ok(self.make(Form::Block(scope, statements, Some(result.into())), Type::INT, at))
    }
}
