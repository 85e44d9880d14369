//! The functions that combine the elements of an array, in their order in memory.

use super::Lowering;
use super::array::{Array, dimension};
use super::value::Value;
use crate::tree::{Expression, Reduction, Type};
use quod_code::{Kind, Operand, Operation};

impl<'a> Lowering<'a> {
    pub(super) fn reduce(
        &mut self,
        reduction: Reduction,
        arguments: &'a [Option<Expression>],
        of_type: Type,
    ) -> Array<'a> {
        let array = self.array(arguments[0].as_ref().expect("an array"));
        let mask = arguments[2].as_ref().map(|mask| self.operand(mask));
        mask.iter().for_each(|mask| self.conform(&array.extents, mask));
        let locates = matches!(reduction, Reduction::Locate { .. } | Reduction::Find);
        if arguments[1].is_none() {
            let (value, position) = self.combine(reduction, &array, mask.as_ref());
            return if locates {
                Array::listed(self, position, of_type)
            } else {
                Array::scalar(value, of_type)
            };
        }
        let (along, mut extents) = (dimension(&arguments[1]), array.extents.clone());
        let (length, is_scalar) = (extents.remove(along), extents.is_empty());
        let result = Array::new(extents, of_type, move |this, position| {
            let line = |whole: &Array<'a>| {
                let (whole, position) = (whole.clone(), position.to_vec());
                Array::new(vec![length], whole.of_type, move |this, own| {
                    whole.at(this, &[&position[..along], own, &position[along..]].concat())
                })
            };
            let (value, found) =
                this.combine(reduction, &line(&array), mask.as_ref().map(line).as_ref());
            if locates {
                Value::Number(this.out.convert(found[0], of_type.kind().expect("a number")))
            } else {
                value
            }
        });
        if is_scalar { Array::scalar(result.at(self, &[]), of_type) } else { result }
    }

    /// The result, and the subscripts of the element that gives it; they are zero if there is none.
    fn combine(
        &mut self,
        reduction: Reduction,
        array: &Array<'a>,
        mask: Option<&Array<'a>>,
    ) -> (Value<'a>, Vec<Operand>) {
        let (of_type, zero) = (array.of_type, self.offset(0));
        let part = if let Type::Complex(kind) = of_type { Type::Real(kind) } else { of_type };
        let kind = part.kind().expect("a number");
        let start = match (reduction, kind) {
            (Reduction::Product, _) => self.out.number(kind, 1),
            (Reduction::Extreme { greatest }, Kind::Float(format)) => {
                let huge = (((1 << format.exponent()) - 1) << (format.significand() - 1)) - 1;
                self.out.constant(kind, huge | u128::from(greatest) << (kind.bits() - 1))
            }
            (Reduction::Extreme { greatest }, _) => {
                self.out.constant(kind, (kind.mask() >> 1) + u128::from(greatest))
            }
            _ => self.out.constant(kind, 0),
        };
        let (best, nought) = (self.variable_with(start), self.out.constant(kind, 0));
        let total = if part == of_type {
            Value::Number(best)
        } else {
            Value::Complex([best, self.variable_with(nought)])
        };
        let found: Vec<Operand> = array.extents.iter().map(|_| self.variable_with(zero)).collect();
        self.each(&array.extents, &mut |this, position| {
            let is_chosen = this.is_chosen(mask, position);
            this.when(is_chosen, |this| {
                let value = array.at(this, position);
                let greatest = match reduction {
                    Reduction::Sum | Reduction::Product => {
                        let operation = if reduction == Reduction::Sum {
                            Operation::Add
                        } else {
                            Operation::Multiply
                        };
                        let result = this.arithmetic(operation, &total, &value, of_type);
                        return this.store(&total, &result, of_type);
                    }
                    Reduction::Extreme { greatest } | Reduction::Locate { greatest } => {
                        Some(greatest)
                    }
                    Reduction::Find => None,
                };
                let (value, is_first) = (
                    this.load(&value, of_type),
                    this.out.with_constant(Operation::Equal, found[0], 0),
                );
                let wins = match greatest {
                    None => this.both(is_first, value),
                    Some(greatest) => {
                        let mut wins = this.out.compute(
                            Operation::Less,
                            &if greatest { [best, value] } else { [value, best] },
                        );
                        // A NaN counts only if all are.
                        if let Kind::Float(_) = kind {
                            let is_nan = this.out.compute(Operation::NotEqual, &[best, best]);
                            let is_number = this.out.compute(Operation::Equal, &[value, value]);
                            let replaces = this.both(is_nan, is_number);
                            wins = this.either(wins, replaces);
                        }
                        this.either(wins, is_first)
                    }
                };
                let subscripts: Vec<_> = position
                    .iter()
                    .map(|&own| this.out.with_constant(Operation::Add, own, 1))
                    .collect();
                for (&register, new) in found.iter().zip(subscripts).chain([(&best, value)]) {
                    let kept = this.out.select(wins, new, register);
                    this.out.copy(register, kept);
                }
            });
        });
        (total, found)
    }

    /// `MATMUL`.
    pub(super) fn multiply(&mut self, left: &'a Expression, right: &'a Expression) -> Array<'a> {
        let (of_type, [left, right]) = (left.of_type, [left, right].map(|own| self.view(own)));
        let (left, right) = (self.over(left), self.over(right));
        let (rows, inner) = left.extents.split_at(left.extents.len() - 1);
        let (extents, split, inner) =
            ([rows, &right.extents[1..]].concat(), rows.len(), inner.to_vec());
        self.conform(&inner, &right);
        Array::new(extents, of_type, move |this, position| {
            let (left, right, position) = (left.clone(), right.clone(), position.to_vec());
            let products = Array::new(inner.clone(), of_type, move |this, own| {
                let one = left.at(this, &[&position[..split], own].concat());
                let other = right.at(this, &[own, &position[split..]].concat());
                this.arithmetic(Operation::Multiply, &one, &other, of_type)
            });
            this.combine(Reduction::Sum, &products, None).0
        })
    }
}
