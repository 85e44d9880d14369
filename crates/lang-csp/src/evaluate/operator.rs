//! The operators on data.

use super::sequence::Cursor;
use super::{Bindings, Data, Evaluated, Evaluator, Value, fail};
use crate::syntax::{Id, Operator};
use quod_base::deeper;

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        if truth { Self::TRUE } else { Self::FALSE }
    }
}

impl Evaluator {
    pub(super) fn operate(
        &mut self,
        operator: Operator,
        operands: &[Id],
        bindings: &mut Bindings,
    ) -> Evaluated {
        use Operator::*;
        match operator {
            Not => return Ok((!self.truth(operands[0], bindings)?).into()),
            And => {
                return Ok((self.truth(operands[0], bindings)?
                    && self.truth(operands[1], bindings)?)
                .into());
            }
            Or => {
                return Ok((self.truth(operands[0], bindings)?
                    || self.truth(operands[1], bindings)?)
                .into());
            }
            Concatenate => {
                let left = self.shallow(operands[0], bindings)?;
                return self.lazily(operands[1], bindings).and_then(|right| self.join(left, right));
            }
            Length => {
                let length =
                    self.shallow(operands[0], bindings).and_then(|own| self.length(own))?;
                return Ok(self.make(Data::Integer(length)));
            }
            Equal | Unequal => {
                let (left, right) =
                    (self.shallow(operands[0], bindings)?, self.shallow(operands[1], bindings)?);
                return Ok((self.equal(left, right)? == (operator == Equal)).into());
            }
            _ => {}
        }
        let left = self.evaluate(operands[0], bindings)?;
        let right = operands.get(1).map_or(Ok(left), |&right| self.evaluate(right, bindings))?;
        let number = match operator {
            Dot => return Ok(self.dot(left, right)),
            Less => return Ok((left != right && self.at_most(left, right)?).into()),
            Greater => return Ok((left != right && self.at_most(right, left)?).into()),
            AtMost => return Ok(self.at_most(left, right)?.into()),
            AtLeast => return Ok(self.at_most(right, left)?.into()),
            Negate => self.integer(left)?.checked_neg(),
            _ => {
                let (left, right) = (self.integer(left)?, self.integer(right)?);
                // Quotients are rounded down, so a remainder has the sign of the divisor.
                let remainder = || {
                    left.checked_rem(right).map(|rest| {
                        if rest != 0 && (rest < 0) != (right < 0) { rest + right } else { rest }
                    })
                };
                match operator {
                    Add => left.checked_add(right),
                    Subtract => left.checked_sub(right),
                    Multiply => left.checked_mul(right),
                    _ if right == 0 => return fail("this divides by zero"),
                    Modulo => remainder(),
                    _ => remainder().and_then(|rest| left.checked_sub(rest)?.checked_div(right)),
                }
            }
        };
        number.map_or_else(
            || fail("this integer has more than 64 bits"),
            |number| Ok(self.make(Data::Integer(number))),
        )
    }

    /// Tuples and sequences are evaluated only as far as they agree.
    pub(super) fn equal(&mut self, left: Value, right: Value) -> Evaluated<bool> {
        use Data::*;
        let (left, right) = (self.needed(left)?, self.needed(right)?);
        for side in [left, right] {
            if let Huge(_) | Function(..) | Builtin(_) | Closure(..) | Applied(..) | Process(_)
            | Later(_) = self.data(side)
            {
                return self.expected("a value that can be compared", side);
            }
        }
        let sides = match (self.data(left), self.data(right)) {
            _ if !self.is_lazy(left) && !self.is_lazy(right) => return Ok(left == right),
            (Tuple(left) | LazyTuple(left), Tuple(right) | LazyTuple(right)) => {
                [left.clone(), right.clone()].map(|parts| self.stream(&parts, None))
            }
            _ => [left, right],
        };
        let [mut left, mut right] = sides.map(Cursor::new);
        loop {
            match (left.next(self)?, right.next(self)?) {
                (Some(one), Some(other)) if deeper(|| self.equal(one, other))? => {}
                ends => return Ok(ends == (None, None)),
            }
        }
    }

    /// Sets are ordered by inclusion, sequences as prefixes, and tuples from the left.
    fn at_most(&mut self, left: Value, right: Value) -> Evaluated<bool> {
        match (self.data(left).clone(), self.data(right).clone()) {
            (Data::Integer(left), Data::Integer(right)) => Ok(left <= right),
            (Data::Character(left), Data::Character(right)) => Ok(left <= right),
            (Data::Sequence(left), Data::Sequence(right)) => Ok(right.starts_with(&left)),
            (Data::Set(members), Data::Set(_) | Data::Huge(_)) => members
                .iter()
                .try_fold(true, |all, &member| Ok(all && self.contains(right, member)?)),
            (Data::Tuple(left), Data::Tuple(right)) => {
                match left.iter().zip(right.iter()).find(|(left, right)| left != right) {
                    Some((&left, &right)) => deeper(|| self.at_most(left, right)),
                    None => Ok(true),
                }
            }
            _ => fail(format!("{} and {} have no order", self.sketch(left), self.sketch(right))),
        }
    }
}
