//! The operators on data.

use super::{Bindings, Data, Evaluated, Evaluator, Value, fail, within_limit};
use crate::syntax::{Id, Operator, deeper};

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
            _ => {}
        }
        let left = self.evaluate(operands[0], bindings)?;
        let right = operands.get(1).map_or(Ok(left), |&right| self.evaluate(right, bindings))?;
        let number = match operator {
            Dot => return Ok(self.dot(left, right)),
            Equal | Unequal => return Ok((self.equal(left, right)? == (operator == Equal)).into()),
            Less => return Ok((left != right && self.at_most(left, right)?).into()),
            Greater => return Ok((left != right && self.at_most(right, left)?).into()),
            AtMost => return Ok(self.at_most(left, right)?.into()),
            AtLeast => return Ok(self.at_most(right, left)?.into()),
            Concatenate => return self.concatenate(&[left, right]),
            Length => Some(self.sequence(left)?.len() as i64),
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

    pub(super) fn concatenate(&mut self, sequences: &[Value]) -> Evaluated {
        let mut members = Vec::new();
        for &sequence in sequences {
            members.extend_from_slice(&self.sequence(sequence)?);
            within_limit(members.len())?;
        }
        Ok(self.make(Data::Sequence(members.into())))
    }

    fn equal(&self, left: Value, right: Value) -> Evaluated<bool> {
        use Data::*;
        for side in [left, right] {
            if let Huge(_) | Function(..) | Builtin(_) | Closure(..) | Applied(..) | Process(_)
            | Later(_) = self.data(side)
            {
                return self.expected("a value that can be compared", side);
            }
        }
        Ok(left == right)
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
