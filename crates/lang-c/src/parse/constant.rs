//! Constant expressions.

use super::{Parsed, Parser};
use crate::syntax::{Expression, Form};
use quod_code::{Fault, Kind, Operation};

impl Parser<'_> {
    /// Reads an expression that must be a constant integer.
    pub(super) fn integer_constant(&mut self) -> Parsed<i128> {
        let (at, expression) = (self.position, self.conditional()?);
        self.integer_value(&expression)
            .map_or_else(|| self.fail(at, "expected a constant integer"), Ok)
    }

    /// Reads a constant that must not be negative.
    pub(super) fn count(&mut self) -> Parsed<u64> {
        let at = self.position;
        let count = u32::try_from(self.integer_constant()?);
        count.map(u64::from).or_else(|_| self.fail(at, "expected a number from 0 to 2^32 - 1"))
    }

    pub(super) fn integer_value(&self, expression: &Expression) -> Option<i128> {
        let kind = self
            .types()
            .kind(expression.of_type)
            .filter(|kind| matches!(kind, Kind::Int { .. }))?;
        Some(kind.extend(self.constant(expression)?))
    }

    /// The bits of an expression, if they are known now. Arithmetic wraps around, as in gcc.
    pub(super) fn constant(&self, expression: &Expression) -> Option<u128> {
        let kind = |expression: &Expression| self.types().kind(expression.of_type);
        let apply = |operation: Operation, kind, operands| match operation.apply(kind, operands) {
            (bits, None | Some(Fault::Overflow)) => Some(bits),
            _ => None,
        };
        match &expression.form {
            Form::Number(bits) => Some(*bits),
            Form::Cast(inner) => match (kind(inner)?, kind(expression)?, self.constant(inner)?) {
                (from, Kind::BOOL, bits) => apply(Operation::NotEqual, from, [bits, 0, 0]),
                (Kind::Pointer, to, bits) => Some(bits & to.mask()),
                (from, Kind::Pointer, bits) => {
                    Some(from.extend(bits) as u128 & Kind::Pointer.mask())
                }
                (from, to, bits) => apply(Operation::Convert(to), from, [bits, 0, 0]),
            },
            Form::Compute(operation, operands) | Form::Mirrored(operation, operands) => {
                let mut known: Vec<u128> =
                    operands.iter().map(|operand| self.constant(operand)).collect::<Option<_>>()?;
                if let Form::Mirrored(..) = expression.form {
                    known.reverse();
                }
                apply(
                    *operation,
                    kind(&operands[0])?,
                    [0, 1, 2].map(|position| known.get(position).copied().unwrap_or(0)),
                )
            }
            Form::Advance(pointer, index, size, back) => {
                let distance = self.integer_value(index)?.wrapping_mul(self.integer_value(size)?);
                Some(
                    self.constant(pointer)?.wrapping_add_signed(if *back {
                        -distance
                    } else {
                        distance
                    }) & Kind::Pointer.mask(),
                )
            }
            Form::Address(place) => self.constant_address(place),
            Form::Not(inner) => Some(self.constant(inner)? ^ 1),
            Form::Logical(both, left, right) => match self.constant(left)? {
                first if (first != 0) == *both => self.constant(right),
                first => Some(first),
            },
            Form::Conditional(condition, then, otherwise) => {
                self.constant(if self.constant(condition)? != 0 { then } else { otherwise })
            }
            _ => None,
        }
    }

    /// The address in an `offsetof` that is written out with a null pointer.
    fn constant_address(&self, place: &Expression) -> Option<u128> {
        match &place.form {
            Form::Dereference(pointer) => self.constant(pointer),
            Form::Member(whole, part) => {
                Some(self.constant_address(whole)? + u128::from(part.offset))
            }
            _ => None,
        }
    }
}
