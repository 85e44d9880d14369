//! The operators and the elemental functions, on scalars.

use super::Lowering;
use super::value::Value;
use super::view::View;
use crate::tree::{Expression, Function, Shift, Type};
use quod_code::{Fault, Kind, Operand, Operation, Origin};

impl<'a> Lowering<'a> {
    /// `values` are those of `operands`.
    pub(super) fn apply(
        &mut self,
        function: Function,
        values: &[Value<'a>],
        operands: &[Expression],
        of_type: Type,
    ) -> Value<'a> {
        let from = operands[0].of_type;
        match (function, from, of_type) {
            (Function::Merge, ..) => {
                let truth = self.load(&values[2], operands[2].of_type);
                let [then, otherwise] =
                    [0, 1].map(|side| self.settle(values[side].clone(), of_type));
                let mut select = |then, otherwise| self.out.select(truth, then, otherwise);
                return match (then, otherwise) {
                    (Value::Number(then), Value::Number(otherwise)) => {
                        Value::Number(select(then, otherwise))
                    }
                    (Value::Complex(then), Value::Complex(otherwise)) => {
                        Value::Complex([0, 1].map(|part| select(then[part], otherwise[part])))
                    }
                    (Value::Stored(then), Value::Stored(otherwise)) => {
                        Value::Stored(View { base: select(then.base, otherwise.base), ..then })
                    }
                    _ => unreachable!("one type"),
                };
            }
            (Function::Convert, Type::None, _) => return values[0].clone(),
            (Function::Convert, Type::Character | Type::Record(_), _) => {
                return Value::Stored(self.copied(&values[0], from));
            }
            (_, Type::Character, _) | (Function::Character, ..) => {
                return self.on_text(function, values, of_type);
            }
            (_, Type::Complex(kind), _) => {
                return self.on_complex(function, values, operands, kind, of_type);
            }
            _ => {}
        }
        let numbers: Vec<Operand> =
            values.iter().zip(operands).map(|(value, own)| self.load(value, own.of_type)).collect();
        match (function, of_type) {
            (Function::Complex, _) => Value::Complex([numbers[0], numbers[1]]),
            (_, Type::Complex(kind)) => {
                let kind = Type::Real(kind).kind().expect("a number");
                Value::Complex([self.out.convert(numbers[0], kind), self.out.constant(kind, 0)])
            }
            _ => {
                let result = self.on_numbers(function, &numbers);
                Value::Number(self.out.convert(result, of_type.kind().expect("a number")))
            }
        }
    }

    fn on_text(&mut self, function: Function, values: &[Value<'a>], of_type: Type) -> Value<'a> {
        let one = self.offset(1);
        match (function, values) {
            (Function::Code, [Value::Stored(text)]) => {
                let byte = self.out.load(Kind::BYTE, text.base, None);
                Value::Number(self.out.convert(byte, of_type.kind().expect("a number")))
            }
            (Function::Concatenate, [Value::Stored(left), Value::Stored(right)]) => {
                let size = self.plus(left.size, right.size);
                let whole = self.temporary(of_type, size, &[]);
                let middle = self.advance(whole.base, left.size, one);
                for (base, part) in [(whole.base, left), (middle, right)] {
                    self.copy_text(&View { base, ..part.clone() }, part);
                }
                Value::Stored(whole)
            }
            _ => {
                let (code, text) =
                    (self.load(&values[0], Type::INTEGER), self.temporary(of_type, one, &[]));
                let byte = self.out.convert(code, Kind::BYTE);
                self.out.store(text.base, byte, None);
                Value::Stored(text)
            }
        }
    }

    fn on_complex(
        &mut self,
        function: Function,
        values: &[Value<'a>],
        operands: &[Expression],
        kind: u8,
        of_type: Type,
    ) -> Value<'a> {
        let (parts @ [real, imaginary], from) = (self.parts(&values[0], kind), Type::Complex(kind));
        match (function, of_type) {
            (Function::Convert, Type::Complex(to)) => Value::Complex(
                parts.map(|part| self.out.convert(part, Type::Real(to).kind().expect("a number"))),
            ),
            (Function::Convert, _) => {
                Value::Number(self.out.convert(real, of_type.kind().expect("a number")))
            }
            (Function::Imaginary, _) => Value::Number(imaginary),
            (Function::Conjugate, _) => Value::Complex([real, self.out.negate(imaginary)]),
            (Function::Negate, _) => Value::Complex(parts.map(|part| self.out.negate(part))),
            (Function::Basic(operation), _) => {
                self.arithmetic(operation, &values[0], &values[1], from)
            }
            (Function::Power, _) if operands[1].integer() == Some(2) => {
                self.arithmetic(Operation::Multiply, &values[0], &values[0], from)
            }
            (_, Type::Real(_)) => Value::Number(self.inexact("hypot", &parts)),
            _ => {
                self.fail(Fault::Unmodelled, "a power of a complex number");
                values[0].clone()
            }
        }
    }

    /// A basic operation on two values of a type. The sum of truths is `.OR.`, and their product `.AND.`.
    pub(super) fn arithmetic(
        &mut self,
        operation: Operation,
        left: &Value<'a>,
        right: &Value<'a>,
        of_type: Type,
    ) -> Value<'a> {
        use Operation::{Add, And, Divide, Equal, Less, Multiply, NotEqual, Or, Subtract};
        let Type::Complex(kind) = of_type else {
            let sides = [left, right].map(|side| self.load(side, of_type));
            return Value::Number(match (of_type, operation) {
                (Type::Logical(_), Add) => self.out.compute(Or, &sides),
                (Type::Logical(_), _) => self.out.compute(And, &sides),
                _ => self.basic(operation, &sides),
            });
        };
        let ([a, b], [c, d]) = (self.parts(left, kind), self.parts(right, kind));
        let out = &mut self.out;
        match operation {
            Multiply => {
                let [ac, bd, ad, bc] =
                    [[a, c], [b, d], [a, d], [b, c]].map(|pair| out.compute(Multiply, &pair));
                Value::Complex([out.compute(Subtract, &[ac, bd]), out.compute(Add, &[ad, bc])])
            }
            // Smith's method, as gfortran has it.
            Divide => {
                let sizes = [c, d].map(|part| out.absolute(part));
                let is_steep = out.compute(Less, &sizes);
                let [small, large, x, y] = [[c, d], [d, c], [a, b], [b, a]]
                    .map(|[then, otherwise]| out.select(is_steep, then, otherwise));
                let ratio = out.compute(Divide, &[small, large]);
                let [scaled, x_ratio, y_ratio] =
                    [small, x, y].map(|own| out.compute(Multiply, &[own, ratio]));
                let [divisor, real] =
                    [[scaled, large], [x_ratio, y]].map(|pair| out.compute(Add, &pair));
                let [steep, flat] =
                    [[y_ratio, x], [x, y_ratio]].map(|pair| out.compute(Subtract, &pair));
                let imaginary = out.select(is_steep, steep, flat);
                Value::Complex([real, imaginary].map(|part| out.compute(Divide, &[part, divisor])))
            }
            _ => {
                let parts = [[a, c], [b, d]].map(|pair| out.compute(operation, &pair));
                match operation {
                    Equal => Value::Number(out.compute(And, &parts)),
                    NotEqual => Value::Number(out.compute(Or, &parts)),
                    _ => Value::Complex(parts),
                }
            }
        }
    }

    pub(super) fn basic(&mut self, operation: Operation, numbers: &[Operand]) -> Operand {
        use Operation::{Add, Divide, Multiply, Remainder, Subtract};
        let is_real = matches!(self.out.kind(numbers[0]), Kind::Float(_));
        match operation {
            Remainder if is_real => self.out.truncating_remainder(numbers[0], numbers[1]),
            Add | Subtract | Multiply | Divide | Remainder => {
                self.out.arithmetic(operation, numbers, !is_real)
            }
            _ => self.out.compute(operation, numbers),
        }
    }

    /// The negative of `value` if `condition` holds, and else `value`.
    fn negated_if(&mut self, condition: Operand, value: Operand) -> Operand {
        let zero = self.out.constant(self.out.kind(value), 0);
        let chosen = self.out.select(condition, value, zero);
        let negated = self.basic(Operation::Subtract, &[zero, chosen]);
        self.out.select(condition, negated, value)
    }

    /// The remainder with the sign of the divisor.
    pub(super) fn modulo(&mut self, dividend: Operand, divisor: Operand) -> Operand {
        let rest = self.basic(Operation::Remainder, &[dividend, divisor]);
        let signs = [rest, divisor].map(|own| self.out.with_constant(Operation::Less, own, 0));
        let (differs, is_zero) = (
            self.out.compute(Operation::Xor, &signs),
            self.out.with_constant(Operation::Equal, rest, 0),
        );
        let moved = self.out.compute(Operation::Add, &[rest, divisor]);
        let moved = self.out.select(differs, moved, rest);
        let zero = if let Kind::Float(_) = self.out.kind(rest) {
            self.out.copy_sign(rest, divisor)
        } else {
            rest
        };
        self.out.select(is_zero, zero, moved)
    }

    /// `MAX` or `MIN`. Of a NaN and a number, or of two zeros, a compiler may give either.
    fn extreme(&mut self, greatest: bool, left: Operand, right: Operand) -> Operand {
        let (kind, result) = (self.out.kind(left), self.out.extreme(greatest, left, right));
        if !matches!(kind, Kind::Float(_)) || self.out.code.constant(result).is_some() {
            return result;
        }
        let orders =
            [[left, right], [right, left]].map(|pair| self.out.compute(Operation::Less, &pair));
        let bits = [left, right].map(|own| {
            self.out.compute(Operation::Reinterpret(Kind::unsigned(kind.bits())), &[own])
        });
        let (is_ordered, is_same) =
            (self.either(orders[0], orders[1]), self.out.compute(Operation::Equal, &bits));
        let (is_clear, result) = (self.either(is_ordered, is_same), self.variable_with(result));
        let either = |this: &mut Self| {
            let name = if greatest {
                "MAX takes its first argument"
            } else {
                "MIN takes its first argument"
            };
            let origin = Origin::Input(this.out.text(&format!("whether {name}")));
            let takes_left = this.out.havoc(Kind::BOOL, origin);
            let chosen = this.out.select(takes_left, left, right);
            this.out.copy(result, chosen);
        };
        self.choose(is_clear, |_| {}, either);
        result
    }

    /// Ends the runs in which `number` is negative, or not less than `limit`.
    pub(super) fn require_below(&mut self, number: Operand, limit: u32, why: &str) {
        let unsigned = self.out.convert(number, Kind::SIZE);
        let fits = self.out.with_constant(Operation::Less, unsigned, limit.into());
        self.require(fits, Fault::Undefined, || why.into());
    }

    /// `distance` may be the width.
    fn shift(&mut self, shift: Shift, value: Operand, distance: Operand) -> Operand {
        let (kind, bits) = (self.out.kind(value), self.out.kind(value).bits());
        if shift == Shift::Either {
            let (is_right, distance) =
                (self.out.is_negative(distance), self.out.absolute(distance));
            let [right, left] =
                [Shift::Right, Shift::Left].map(|own| self.shift(own, value, distance));
            return self.out.select(is_right, right, left);
        }
        self.require_below(
            distance,
            bits + 1,
            "a shift is by a negative distance, or by more than the width",
        );
        let own = if shift == Shift::Arithmetic { kind } else { Kind::unsigned(bits) };
        let (value, distance) = (self.out.convert(value, own), self.out.convert(distance, own));
        let is_all = self.out.with_constant(Operation::Equal, distance, bits.into());
        let (most, zero) = (self.out.constant(own, (bits - 1).into()), self.out.constant(own, 0));
        let distance = self.out.select(is_all, most, distance);
        let operation =
            if shift == Shift::Left { Operation::ShiftLeft } else { Operation::ShiftRight };
        let moved = self.out.compute(operation, &[value, distance]);
        let moved =
            if shift == Shift::Arithmetic { moved } else { self.out.select(is_all, zero, moved) };
        self.out.convert(moved, kind)
    }

    /// The integer of `kind` in which only the bit at `position` is set.
    fn bit(&mut self, kind: Kind, position: Operand) -> Operand {
        self.require_below(position, kind.bits(), "the integer has no bit at this position");
        let (one, position) = (self.out.constant(kind, 1), self.out.convert(position, kind));
        self.out.compute(Operation::ShiftLeft, &[one, position])
    }

    fn on_numbers(&mut self, function: Function, numbers: &[Operand]) -> Operand {
        let (first, second) = (numbers[0], numbers[numbers.len().min(2) - 1]);
        let kind = self.out.kind(first);
        let (is_real, zero) = (matches!(kind, Kind::Float(_)), self.out.constant(kind, 0));
        match function {
            Function::Convert => first,
            Function::Basic(operation) => self.basic(operation, numbers),
            Function::Reversed(operation) => self.out.compute(operation, &[second, first]),
            Function::Negate if is_real => self.out.negate(first),
            Function::Negate => self.basic(Operation::Subtract, &[zero, first]),
            Function::Not => self.out.with_constant(Operation::Xor, first, u128::MAX),
            Function::Power => self.power(first, second),
            Function::Absolute if is_real => self.out.absolute(first),
            Function::Sign if is_real => self.out.copy_sign(first, second),
            Function::Absolute | Function::Sign => {
                let source = if function == Function::Sign { second } else { zero };
                let signs = [first, source].map(|own| self.out.is_negative(own));
                let differs = self.out.compute(Operation::Xor, &signs);
                self.negated_if(differs, first)
            }
            Function::Modulo => self.modulo(first, second),
            Function::Excess => {
                let difference = self.basic(Operation::Subtract, numbers);
                let is_none = self.out.compute(Operation::LessEqual, &[difference, zero]);
                self.out.select(is_none, zero, difference)
            }
            Function::Extreme { greatest } => {
                numbers[1..].iter().fold(first, |best, &next| self.extreme(greatest, best, next))
            }
            Function::Round(rounding) => self.out.round(first, rounding),
            Function::Shift(shift) => self.shift(shift, first, second),
            Function::TestBit | Function::ChangeBit { .. } => {
                let bit = self.bit(kind, second);
                let (set, old) = (
                    self.out.compute(Operation::Or, &[first, bit]),
                    self.out.compute(Operation::And, &[first, bit]),
                );
                match function {
                    Function::ChangeBit { to: true } => set,
                    Function::ChangeBit { to: false } => {
                        self.out.compute(Operation::Xor, &[first, old])
                    }
                    _ => old,
                }
            }
            Function::Field => {
                let (ones, end) =
                    (self.out.constant(kind, u128::MAX), self.plus(second, numbers[2]));
                self.require_below(end, kind.bits() + 1, "the integer has no bit at this position");
                let (moved, above) = (
                    self.shift(Shift::Right, first, second),
                    self.shift(Shift::Left, ones, numbers[2]),
                );
                let mask = self.out.compute(Operation::Xor, &[above, ones]);
                self.out.compute(Operation::And, &[moved, mask])
            }
            Function::CountOnes | Function::CountZeros { .. } => {
                let bits = self.out.convert(first, Kind::unsigned(kind.bits()));
                match function {
                    Function::CountZeros { leading } => self.out.count_zeros(bits, leading),
                    _ => self.out.count_ones(bits),
                }
            }
            Function::IsNan => self.out.compute(Operation::NotEqual, &[first, first]),
            Function::IsFinite => {
                let Kind::Float(format) = kind else { unreachable!("a real") };
                let (size, infinity) = (
                    self.out.absolute(first),
                    ((1 << format.exponent()) - 1) << (format.significand() - 1),
                );
                self.out.with_constant(Operation::Less, size, infinity)
            }
            Function::Inexact(name) => self.inexact(name, numbers),
            Function::Merge
            | Function::Code
            | Function::Character
            | Function::Concatenate
            | Function::Complex
            | Function::Imaginary
            | Function::Conjugate => unreachable!("not on numbers alone"),
        }
    }

    /// By squaring, in the order of gcc's library.
    fn power(&mut self, mut base: Operand, exponent: Operand) -> Operand {
        if let Some(exact) = self.exact_power(base, exponent) {
            return exact;
        } else if let Kind::Float(_) = self.out.kind(exponent) {
            let two = self.out.number(self.out.kind(exponent), 2);
            return if exponent == two {
                self.basic(Operation::Multiply, &[base, base])
            } else {
                self.inexact("**", &[base, exponent])
            };
        }
        let (kind, is_inverse) = (self.out.kind(base), self.out.is_negative(exponent));
        let (one, count) = (self.out.number(kind, 1), self.out.absolute(exponent));
        let (is_real, count) = (
            matches!(kind, Kind::Float(_)),
            self.out.convert(count, Kind::unsigned(self.out.kind(count).bits())),
        );
        let invert = |this: &mut Self, value| {
            let divisor = this.out.select(is_inverse, value, one);
            let inverse = this.basic(Operation::Divide, &[one, divisor]);
            this.out.select(is_inverse, inverse, value)
        };
        if !is_real {
            base = invert(self, base);
        }
        let mut result = one;
        if let Some(count) = self.out.code.constant(count) {
            for position in 0..128 - count.leading_zeros() {
                if position > 0 {
                    base = self.basic(Operation::Multiply, &[base, base]);
                }
                if count >> position & 1 == 1 {
                    result = if result == one {
                        base
                    } else {
                        self.basic(Operation::Multiply, &[result, base])
                    };
                }
            }
        } else {
            let [base, count, product] = [base, count, one].map(|own| self.variable_with(own));
            let multiply = |this: &mut Self, target| {
                let product = this.basic(Operation::Multiply, &[target, base]);
                this.out.copy(target, product);
            };
            let [head, more, end] = [(); 3].map(|()| self.out.label());
            self.out.bind(head);
            let lowest = self.out.with_constant(Operation::And, count, 1);
            let is_odd = self.out.convert(lowest, Kind::BOOL);
            self.when(is_odd, |this| multiply(this, product));
            let half = self.out.with_constant(Operation::Divide, count, 2);
            self.out.assign(count, half);
            let goes_on = self.out.convert(count, Kind::BOOL);
            self.out.branch(goes_on, more, end, None);
            self.out.bind(more);
            multiply(self, base);
            self.out.jump(head);
            self.out.bind(end);
            result = product;
        }
        if is_real { invert(self, result) } else { result }
    }
}
