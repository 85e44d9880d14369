//! Expressions, for their values, their locations, their effects or their truth.

use super::Lowering;
use super::storage::Location;
use crate::syntax::{Expression, Form};
use crate::types::{Shape, Type};
use quod_code::{Kind, Operand, Operation, Text};
use quod_lower::Label;

impl<'a> Lowering<'a> {
    fn remark(&mut self, expression: &Expression) -> Option<Text> {
        Some(self.out.text(&self.tokens.quote(expression.span)))
    }

    /// What stands for a value that no run has, or that has no use.
    pub(super) fn nothing(&mut self, of_type: Type) -> Operand {
        self.out.constant(self.kind(of_type).unwrap_or(Kind::Pointer), 0)
    }

    fn locate(&mut self, expression: &'a Expression) -> Location {
        match &expression.form {
            Form::Variable(variable) => {
                let own = &self.unit.variables[variable.0];
                if !own.is_defined && self.unit.types.size(own.of_type).is_none() {
                    self.at(expression.at);
                    self.unmodelled(&format!("`{}`, which no file defines", own.name));
                }
                self.location(*variable)
            }
            Form::Dereference(pointer) => Location::Memory(self.value(pointer), None),
            Form::Member(whole, part) => {
                let whole = self.value(whole);
                self.part(whole, *part)
            }
            Form::Literal(variable, parts) => {
                self.initialize(*variable, parts);
                self.location(*variable)
            }
            Form::Text(bytes) => Location::Memory(self.literal(bytes), None),
            Form::Function(function) => Location::Memory(self.function_pointer(*function), None),
            _ => {
                self.value(expression);
                Location::Memory(self.nothing(Type::VOID_POINTER), None)
            }
        }
    }

    /// Evaluates an expression whose value is dropped.
    pub(super) fn effect(&mut self, expression: &'a Expression) {
        let kept = self.out.temporaries();
        match &expression.form {
            Form::Assign { .. } => _ = self.assignment(expression, false),
            Form::Cast(inner) if expression.of_type == Type::VOID => self.effect(inner),
            Form::Comma(first, second) => {
                [first, second].into_iter().for_each(|part| self.effect(part))
            }
            _ => _ = self.value(expression),
        }
        self.out.free(kept);
    }

    /// The value of a scalar, or the address of anything else.
    pub(super) fn value(&mut self, expression: &'a Expression) -> Operand {
        let of_type = expression.of_type;
        if let Some((_, value)) =
            self.frame.early.take_if(|early| std::ptr::eq(early.0, expression))
        {
            return value;
        }
        match &expression.form {
            Form::Number(bits) => self.out.constant(self.kind(of_type).expect("a scalar"), *bits),
            Form::Variable(_)
            | Form::Dereference(_)
            | Form::Member(..)
            | Form::Literal(..)
            | Form::Text(_)
            | Form::Function(_) => {
                let location = self.locate(expression);
                let remark = matches!(location, Location::Memory(..))
                    .then(|| self.remark(expression))
                    .flatten();
                self.at(expression.at);
                let is_atomic = of_type.is_atomic()
                    && matches!(location, Location::Memory(..))
                    && self.kind(of_type).is_some();
                self.atomically(is_atomic, |this| this.read(location, of_type, remark))
            }
            Form::Atomic { kind, address, of_type, value } => {
                self.at(expression.at);
                self.atomic(kind, address, *of_type, value.as_deref())
            }
            Form::Address(inner) => match self.locate(inner) {
                Location::Memory(address, _) => address,
                Location::Register(_) => unreachable!("a variable with an address is in memory"),
            },
            Form::Cast(inner) => match self.kind(of_type) {
                Some(kind) => {
                    let value = self.value(inner);
                    self.at(expression.at);
                    self.out.convert(value, kind)
                }
                None if of_type == Type::VOID => {
                    self.effect(inner);
                    self.nothing(of_type)
                }
                None => self.value(inner),
            },
            Form::Compute(operation, operands) | Form::Mirrored(operation, operands) => {
                let mut values: Vec<Operand> =
                    operands.iter().map(|operand| self.value(operand)).collect();
                if let Form::Mirrored(..) = expression.form {
                    values.reverse();
                }
                use Operation::{Add, Divide, Multiply, Remainder, ShiftLeft, Subtract};
                let can_overflow =
                    matches!(operation, Add | Subtract | Multiply | Divide | Remainder | ShiftLeft);
                self.at(expression.at);
                self.out.arithmetic(
                    *operation,
                    &values,
                    can_overflow && self.out.kind(values[0]).is_signed(),
                )
            }
            Form::Advance(pointer, index, size, back) => {
                let [pointer, index, size] = [pointer, index, size].map(|part| self.value(part));
                let [index, size] = [index, size].map(|part| self.out.convert(part, Kind::OFFSET));
                let size = if *back {
                    self.out.with_constant(Operation::Multiply, size, u128::MAX)
                } else {
                    size
                };
                // Generated code writes small negative distances as huge unsigned ones.
                let short = Kind::signed(self.out.code.address_kind().bits());
                match self.out.code.constant(index).zip(self.out.code.constant(size)) {
                    Some((index, size)) => {
                        self.out.offset(pointer, short.extend(index.wrapping_mul(size)) as u64)
                    }
                    None => self.out.compute(Operation::Advance, &[pointer, index, size]),
                }
            }
            Form::Not(inner) => {
                let truth = self.value(inner);
                self.out.not(truth)
            }
            Form::Logical(..) => self.either(expression, of_type, |this, truth| {
                this.out.constant(Kind::BOOL, truth.into())
            }),
            Form::Conditional(condition, then, otherwise) => {
                self.either(condition, of_type, |this, truth| {
                    this.value(if truth { then } else { otherwise })
                })
            }
            Form::Comma(first, second) => {
                self.effect(first);
                self.value(second)
            }
            Form::Assign { .. } => self.assignment(expression, true),
            Form::Current => *self.frame.current.last().expect("inside an assignment"),
            Form::Call { callee, arguments, result } => {
                self.call(expression, callee, arguments, *result)
            }
            Form::Rest => self.frame.rest.unwrap_or_else(|| {
                self.at(expression.at);
                self.unmodelled("`va_start` in a function without variable arguments");
                self.nothing(of_type)
            }),
            Form::Block(scope, statements, last) => {
                let outer = self.frame.scope;
                self.move_to(Some(*scope));
                self.statements(statements);
                let value = last
                    .as_ref()
                    .map(|last| self.value(last))
                    .unwrap_or_else(|| self.nothing(of_type));
                let value = self.out.keep(value);
                self.move_to(outer);
                value
            }
            Form::Unmodelled(what) => {
                self.at(expression.at);
                self.unmodelled(what);
                self.nothing(of_type)
            }
        }
    }

    /// The value that `branch` makes for the truth of `condition`.
    fn either(
        &mut self,
        condition: &'a Expression,
        of_type: Type,
        mut branch: impl FnMut(&mut Self, bool) -> Operand,
    ) -> Operand {
        let (result, [yes, no, end]) = (
            self.out.temporary(self.kind(of_type).unwrap_or(Kind::Pointer)),
            [(); 3].map(|()| self.out.label()),
        );
        self.test(condition, yes, no);
        for (label, truth) in [(yes, true), (no, false)] {
            let kept = self.out.temporaries();
            self.out.bind(label);
            let value = branch(self, truth);
            if of_type != Type::VOID {
                self.out.copy(result, value);
            }
            self.out.jump(end);
            self.out.free(kept);
        }
        self.out.bind(end);
        result
    }

    fn assignment(&mut self, expression: &'a Expression, is_used: bool) -> Operand {
        let Form::Assign { target, value, reads, gives_old } = &expression.form else {
            unreachable!("an assignment")
        };
        let (of_type, location) = (target.of_type, self.locate(target));
        let remark =
            matches!(location, Location::Memory(..)).then(|| self.remark(target)).flatten();
        if let Shape::Array(..) | Shape::Function(_) = self.unit.types.shape(of_type) {
            self.unmodelled("an assignment to an array");
        }
        // A call on the right of `+=` comes before the target is read.
        self.frame.early =
            right_operand(value).filter(|_| *reads).map(|operand| (operand, self.value(operand)));
        let is_atomic = of_type.is_atomic() && matches!(location, Location::Memory(..));
        if is_atomic && !*reads {
            self.frame.early = Some((value, self.value(value)));
        }
        self.at(target.at);
        let (old, new) = self.atomically(is_atomic, |this| {
            let old =
                if *reads { this.read(location, of_type, remark) } else { this.nothing(of_type) };
            let old = if *gives_old && is_used { this.out.keep(old) } else { old };
            this.frame.current.push(old);
            let new = this.value(value);
            this.frame.current.pop();
            this.at(target.at);
            match location {
                Location::Register(register) if !is_used && new != old => {
                    this.out.assign(register, new)
                }
                _ => this.write(location, of_type, new, remark),
            }
            (old, new)
        });
        match location {
            _ if *gives_old || !is_used => old,
            Location::Memory(address, _) if self.kind(of_type).is_none() => address,
            Location::Memory(_, Some(bits)) => self.truncated(new, bits),
            _ => self.out.keep(new),
        }
    }

    /// Goes on at `yes` or at `no`.
    pub(super) fn test(&mut self, expression: &'a Expression, yes: Label, no: Label) {
        self.test_as(expression, expression, yes, no);
    }

    /// `shown` is what the source has for `expression`.
    fn test_as(
        &mut self,
        expression: &'a Expression,
        shown: &'a Expression,
        yes: Label,
        no: Label,
    ) {
        match &expression.form {
            Form::Cast(inner) if inner.of_type == Type::BOOL => self.test_as(inner, shown, yes, no),
            Form::Cast(inner) if expression.of_type == Type::BOOL && is_truth(inner) => {
                self.test_as(inner, shown, yes, no)
            }
            Form::Not(inner) => self.test(inner, no, yes),
            Form::Logical(both, left, right) => {
                let second = self.out.label();
                if *both {
                    self.test(left, second, no)
                } else {
                    self.test(left, yes, second)
                }
                self.out.bind(second);
                self.test(right, yes, no);
            }
            _ => {
                let (kept, value) = (self.out.temporaries(), self.value(expression));
                let (truth, remark) = (self.out.convert(value, Kind::BOOL), self.remark(shown));
                self.at(shown.span.0);
                self.out.branch(truth, yes, no, remark);
                self.out.free(kept);
            }
        }
    }
}

/// Whether `expression` is a truth value that has been widened.
fn is_truth(expression: &Expression) -> bool {
    matches!(&expression.form, Form::Cast(inner) if inner.of_type == Type::BOOL || is_truth(inner))
}

/// The second operand of the operation that `expression` converts.
fn right_operand(expression: &Expression) -> Option<&Expression> {
    match &expression.form {
        Form::Cast(inner) => right_operand(inner),
        Form::Compute(_, operands) => operands.get(1),
        Form::Advance(_, index, ..) => Some(index),
        _ => None,
    }
}
