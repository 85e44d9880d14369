//! The meaning of terms. Traces are replayed with this, and solvers are tested against it.

use crate::{ArrayValue, BitVector, BitsOp, IBig, NumberOp, Op, RBig, Term, Terms, UBig, Value};
use dashu_base::{DivEuclid, RemEuclid};
use quod_base::Map;

impl Op {
    /// The result for `count` arguments of fitting sorts, which `argument` gives by position.
    #[inline]
    pub fn evaluate<'a>(self, count: usize, argument: impl Fn(usize) -> &'a Value) -> Value {
        match self {
            Self::Not => Value::Bool(!argument(0).is_true()),
            Self::And => Value::Bool((0..count).all(|position| argument(position).is_true())),
            Self::Or => Value::Bool((0..count).any(|position| argument(position).is_true())),
            Self::Equal => Value::Bool(argument(0) == argument(1)),
            Self::Ite => argument(if argument(0).is_true() { 1 } else { 2 }).clone(),
            Self::Number(op) => op.evaluate(count, &argument),
            Self::Bits(op) => op.evaluate(argument(0), argument(count - 1)),
            Self::Float(op) => op.evaluate(&argument),
            Self::Select => argument(0).as_array().get(argument(1)).clone(),
            Self::Store => argument(0).as_array().with(argument(1), argument(2)).into(),
            Self::Fill => {
                ArrayValue::new(argument(0).as_array().sort(), argument(1).clone(), []).into()
            }
            Self::Variable(_) | Self::Constant(_) => {
                panic!("{self:?} has no arguments to evaluate")
            }
        }
    }
}

impl NumberOp {
    fn evaluate<'a>(self, count: usize, argument: &dyn Fn(usize) -> &'a Value) -> Value {
        let integral = matches!(argument(0), Value::Int(_));
        let int = |position| argument(position).as_int();
        let real = |position| argument(position).to_rational();
        match self {
            Self::Add if integral => Value::Int((0..count).map(int).sum()),
            Self::Add => Value::real((0..count).map(real).fold(RBig::ZERO, |sum, next| sum + next)),
            Self::Multiply if integral => Value::Int((0..count).map(int).product()),
            Self::Multiply => {
                Value::real((0..count).map(real).fold(RBig::ONE, |product, next| product * next))
            }
            Self::Divide if real(1).is_zero() => argument(1).clone(),
            Self::Divide if integral => Value::Int(int(0).div_euclid(int(1))),
            Self::Divide => Value::real(real(0) / real(1)),
            Self::Modulo if int(1).is_zero() => argument(0).clone(),
            Self::Modulo => Value::int(int(0).rem_euclid(int(1))),
            Self::Less => Value::Bool(argument(0) < argument(1)),
            Self::LessEqual => Value::Bool(argument(0) <= argument(1)),
            Self::ToReal => Value::real(real(0)),
            Self::Floor => Value::Int(real(0).floor()),
        }
    }
}

impl BitsOp {
    /// `last` is `first` again for an operator with one argument.
    fn evaluate(self, first: &Value, last: &Value) -> Value {
        if let Self::FromInt(width) = self {
            return Value::bits(width, first.as_int().clone());
        }
        let (left, right) = (first.as_bits(), last.as_bits());
        let width = left.width();
        let (a, b) = (left.unsigned(), right.unsigned());
        let distance = || usize::try_from(b).unwrap_or(usize::MAX).min(width as usize);
        let number: IBig = match self {
            Self::Not => !IBig::from(a.clone()),
            Self::And => (a & b).into(),
            Self::Or => (a | b).into(),
            Self::Xor => (a ^ b).into(),
            Self::Negate => -IBig::from(a.clone()),
            Self::Add => (a + b).into(),
            Self::Subtract => IBig::from(a.clone()) - b,
            Self::Multiply => (a * b).into(),
            Self::UnsignedDivide if b.is_zero() => IBig::NEG_ONE,
            Self::SignedDivide if b.is_zero() => if left.bit(width - 1) { 1 } else { -1 }.into(),
            Self::UnsignedRemainder | Self::SignedRemainder | Self::SignedModulo if b.is_zero() => {
                a.clone().into()
            }
            Self::UnsignedDivide => (a / b).into(),
            Self::UnsignedRemainder => (a % b).into(),
            Self::SignedDivide => left.signed() / right.signed(),
            Self::SignedRemainder => left.signed() % right.signed(),
            Self::SignedModulo => {
                (left.signed() % right.signed() + right.signed()) % right.signed()
            }
            Self::ShiftLeft => (a << distance()).into(),
            Self::ShiftRight => (a >> distance()).into(),
            Self::SignedShiftRight => left.signed() >> distance(),
            Self::UnsignedLess => return Value::Bool(a < b),
            Self::SignedLess => return Value::Bool(left.signed() < right.signed()),
            Self::Concat => {
                return Value::bits(width + right.width(), (a << right.width() as usize) | b);
            }
            Self::Extract { high, low } => return Value::bits(high - low + 1, a >> low as usize),
            Self::ZeroExtend(more) => return Value::bits(width + more, UBig::clone(a)),
            Self::SignExtend(more) => return Value::bits(width + more, left.signed()),
            Self::ToInt => return Value::int(a.clone()),
            Self::FromInt(_) => unreachable!("handled above"),
        };
        Value::Bits(BitVector::new(width, number))
    }
}

impl Terms {
    /// The value of `term` when each variable has the value that `variable` gives.
    pub fn evaluate(&self, term: Term, mut variable: impl FnMut(Term) -> Value) -> Value {
        let mut evaluator = Evaluator::new(self, [term]);
        for unknown in evaluator.variables().to_vec() {
            evaluator.set(unknown, variable(unknown));
        }
        evaluator.run();
        evaluator.get(term).clone()
    }
}

/// Terms compiled to a straight line of operations, to be evaluated many times.
pub struct Evaluator {
    slots: Map<Term, u32>,
    values: Vec<Value>,
    variables: Vec<Term>,
    /// The operator, the slot of its result, and how many of `operands` it takes.
    program: Vec<(Op, u32, u32)>,
    operands: Vec<u32>,
}

impl Evaluator {
    /// Compiles `roots` and all their subterms. Variables start at [`Value::zero`].
    pub fn new(terms: &Terms, roots: impl IntoIterator<Item = Term>) -> Self {
        let order = terms.subterms(roots);
        let slots: Map<Term, u32> = order.iter().copied().zip(0..).collect();
        let (mut values, mut variables, mut program, mut operands) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (term, slot) in order.into_iter().zip(0..) {
            values.push(match terms.op(term) {
                Op::Constant(_) => terms.value(term).expect("a constant").clone(),
                Op::Variable(_) => {
                    variables.push(term);
                    Value::zero(terms.sort(term))
                }
                op => {
                    program.push((op, slot, terms.arguments(term).len() as u32));
                    operands.extend(terms.arguments(term).iter().map(|argument| slots[argument]));
                    Value::Bool(false)
                }
            });
        }
        Self { slots, values, variables, program, operands }
    }

    /// The variables that the compiled terms read.
    pub fn variables(&self) -> &[Term] {
        &self.variables
    }

    /// Gives `variable` a value. One that no compiled term reads is ignored.
    pub fn set(&mut self, variable: Term, value: Value) {
        if let Some(&slot) = self.slots.get(&variable) {
            self.values[slot as usize] = value;
        }
    }

    /// Computes every compiled term with these values of variables, and zero for the others.
    pub fn assign(&mut self, terms: &Terms, values: &[(Term, Value)]) {
        for position in 0..self.variables.len() {
            let variable = self.variables[position];
            self.set(variable, Value::zero(terms.sort(variable)));
        }
        values.iter().for_each(|(variable, value)| self.set(*variable, value.clone()));
        self.run();
    }

    /// Computes every compiled term from the variables' present values.
    pub fn run(&mut self) {
        let mut operands = &self.operands[..];
        for &(op, slot, count) in &self.program {
            let (own, rest) = operands.split_at(count as usize);
            operands = rest;
            self.values[slot as usize] =
                op.evaluate(own.len(), |position| &self.values[own[position] as usize]);
        }
    }

    /// The value that the last [`Self::run`] gave to a compiled term.
    pub fn get(&self, term: Term) -> &Value {
        &self.values[self.slots[&term] as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bits(op: BitsOp, left: i32, right: i32) -> IBig {
        op.evaluate(&Value::bits(4, left), &Value::bits(4, right)).as_bits().signed()
    }

    #[test]
    fn signed_division_follows_smt_lib() {
        for (left, right, quotient, remainder, modulo) in [
            (7, 2, 3, 1, 1),
            (-7, 2, -3, -1, 1),
            (7, -2, -3, 1, -1),
            (-7, -2, 3, -1, -1),
            (-8, -1, -8, 0, 0),
        ]
        .into_iter()
        .chain([(5, 0, -1, 5, 5), (-5, 0, 1, -5, -5), (-6, 3, -2, 0, 0)])
        {
            assert_eq!(bits(BitsOp::SignedDivide, left, right), quotient.into());
            assert_eq!(bits(BitsOp::SignedRemainder, left, right), remainder.into());
            assert_eq!(bits(BitsOp::SignedModulo, left, right), modulo.into());
        }
    }

    #[test]
    fn shifts_past_the_width_saturate() {
        assert_eq!(bits(BitsOp::ShiftLeft, 1, 9), 0.into());
        assert_eq!(bits(BitsOp::SignedShiftRight, -3, 1), (-2).into());
        assert_eq!(bits(BitsOp::SignedShiftRight, -3, 15), (-1).into());
    }

    #[test]
    fn integer_division_is_euclidean_and_total() {
        let mut terms = Terms::new();
        for (left, right, quotient, remainder) in
            [(-7, 2, -4, 1), (-7, -2, 4, 1), (7, -2, -3, 1), (7, 0, 0, 7)]
        {
            let arguments = [terms.int(left), terms.int(right)];
            assert_eq!(terms.apply(NumberOp::Divide, &arguments), terms.int(quotient));
            assert_eq!(terms.apply(NumberOp::Modulo, &arguments), terms.int(remainder));
        }
    }

    #[test]
    fn a_term_a_million_deep_evaluates() {
        let mut terms = Terms::new();
        let (start, one) = (terms.variable("x", crate::Sort::Int), terms.int(1));
        let sum = (0..1_000_000).fold(start, |sum, _| terms.apply(NumberOp::Add, &[sum, one]));
        assert_eq!(terms.evaluate(sum, |_| Value::int(5)), Value::int(1_000_005));
    }
}
