//! Operations as bit-vector terms.

use super::Algebra;
use quod_code::{Kind, Operation};
use quod_term::{BitsOp, FloatOp, Op, Sort, Term};

impl Algebra<'_> {
    fn constant_bits(&self, term: Term) -> Option<u128> {
        u128::try_from(self.terms.value(term)?.as_bits().unsigned()).ok()
    }

    fn width(&self, term: Term) -> u32 {
        let Sort::Bits(width) = self.terms.sort(term) else { unreachable!("a bit-vector") };
        width
    }

    fn simplified(&mut self, op: BitsOp, arguments: &[Term]) -> Term {
        let term = self.terms.apply(op, arguments);
        self.terms.simplify_root(term)
    }

    /// A sum with its constant, if it has one, last.
    fn add(&mut self, left: Term, right: Term) -> Term {
        let zero = self.terms.bits(self.width(left), 0);
        let [(left, first), (right, second)] =
            [left, right].map(|side| match (self.terms.op(side), self.terms.arguments(side)) {
                (Op::Constant(_), _) => (zero, side),
                (Op::Bits(BitsOp::Add), &[rest, constant])
                    if self.terms.value(constant).is_some() =>
                {
                    (rest, constant)
                }
                _ => (side, zero),
            });
        let parts = [
            self.simplified(BitsOp::Add, &[left.min(right), left.max(right)]),
            self.terms.apply(BitsOp::Add, &[first, second]),
        ];
        self.simplified(BitsOp::Add, &parts)
    }

    /// `term` with `width` bits.
    fn resized(&mut self, term: Term, signed: bool, width: u32) -> Term {
        let own = self.width(term);
        match (self.terms.op(term), self.terms.arguments(term)) {
            _ if own == width => term,
            (Op::Bits(BitsOp::ZeroExtend(_)), &[inner]) => self.resized(inner, false, width),
            (Op::Bits(BitsOp::SignExtend(_)), &[inner]) if signed || width < own => {
                self.resized(inner, true, width)
            }
            _ => self.terms.resize(term, width, signed),
        }
    }

    fn is_negative(&mut self, term: Term) -> Term {
        let zero = self.terms.bits(self.width(term), 0);
        self.terms.apply(BitsOp::SignedLess, &[term, zero])
    }

    /// Division by a power of two, without a divider.
    fn halved(&mut self, kind: Kind, dividend: Term, exponent: u32) -> Term {
        let distance = self.terms.bits(kind.bits(), exponent);
        if !kind.is_signed() {
            return self.simplified(BitsOp::ShiftRight, &[dividend, distance]);
        }
        let (negative, bias) =
            (self.is_negative(dividend), self.terms.bits(kind.bits(), (1u128 << exponent) - 1));
        let biased = self.add(dividend, bias);
        let rounded = self.terms.ite(negative, biased, dividend);
        self.simplified(BitsOp::SignedShiftRight, &[rounded, distance])
    }

    pub(super) fn on_bits(
        &mut self,
        operation: Operation,
        kind: Kind,
        [a, b, c]: [Term; 3],
    ) -> Term {
        if let Some(op) = operation.on_floats(kind) {
            let result = self.on_floats(op, kind, &[a, b, c][..operation.arity()]);
            return self.terms.signed(result, operation != Operation::NotEqual);
        }
        let (signed, (low, high)) = (kind.is_signed(), (a.min(b), a.max(b)));
        let exponent = self
            .constant_bits(b)
            .filter(|&bits| bits.is_power_of_two() && (!signed || kind.extend(bits) > 0))
            .map(u128::ilog2);
        let less = if signed { BitsOp::SignedLess } else { BitsOp::UnsignedLess };
        match (operation, exponent) {
            (Operation::Add, _) => self.add(a, b),
            (Operation::Subtract, _) if self.terms.value(b).is_some() => {
                let negated = self.terms.apply(BitsOp::Negate, &[b]);
                self.add(a, negated)
            }
            (Operation::Subtract, _) => self.simplified(BitsOp::Subtract, &[a, b]),
            (Operation::Multiply, _) => self.simplified(BitsOp::Multiply, &[low, high]),
            (Operation::Divide, Some(exponent)) => self.halved(kind, a, exponent),
            (Operation::Remainder, Some(exponent)) => {
                let (mask, negated) = (
                    self.terms.bits(kind.bits(), (1u128 << exponent) - 1),
                    self.terms.apply(BitsOp::Negate, &[a]),
                );
                let [plain, mirrored] =
                    [a, negated].map(|side| self.simplified(BitsOp::And, &[side, mask]));
                let (negative, mirrored) = (
                    if signed { self.is_negative(a) } else { Term::FALSE },
                    self.terms.apply(BitsOp::Negate, &[mirrored]),
                );
                self.terms.ite(negative, mirrored, plain)
            }
            (Operation::Divide, _) => self
                .terms
                .apply(if signed { BitsOp::SignedDivide } else { BitsOp::UnsignedDivide }, &[a, b]),
            (Operation::Remainder, _) => self.terms.apply(
                if signed { BitsOp::SignedRemainder } else { BitsOp::UnsignedRemainder },
                &[a, b],
            ),
            (Operation::And, _) => self.simplified(BitsOp::And, &[low, high]),
            (Operation::Or, _) => self.simplified(BitsOp::Or, &[low, high]),
            (Operation::Xor, _) => self.simplified(BitsOp::Xor, &[low, high]),
            (Operation::ShiftLeft, _) => self.simplified(BitsOp::ShiftLeft, &[a, b]),
            (Operation::ShiftRight, _) => self.simplified(
                if signed { BitsOp::SignedShiftRight } else { BitsOp::ShiftRight },
                &[a, b],
            ),
            (Operation::Equal | Operation::NotEqual, _) => {
                let equal = (self.folds.are_equal(self.terms, a, b).then_some(true))
                    .or_else(|| self.polynomials.compare(self.terms, a, b))
                    .map_or_else(|| self.terms.equal(a, b), Term::from);
                self.terms.signed(equal, operation == Operation::Equal)
            }
            (Operation::Less, _) => self.simplified(less, &[a, b]),
            (Operation::LessEqual, _) => {
                let greater = self.simplified(less, &[b, a]);
                self.terms.not(greater)
            }
            (Operation::Convert(Kind::BOOL), _) => self.terms.bit(a, 0),
            (Operation::Convert(to), _) => self.resized(a, signed, to.bits()),
            (Operation::Reinterpret(_), _) => a,
            _ => unreachable!("{operation:?} does not apply to a {kind:?}"),
        }
    }

    fn on_floats(&mut self, op: FloatOp, kind: Kind, operands: &[Term]) -> Term {
        let unpack = |&operand: &Term| match (kind, self.terms.op(operand)) {
            (Kind::Float(_), Op::Float(FloatOp::ToBits)) => self.terms.arguments(operand)[0],
            (Kind::Float(format), _) => self.terms.apply(FloatOp::FromBits(format), &[operand]),
            _ => operand,
        };
        let mut operands: Vec<Term> = operands.iter().map(unpack).collect();
        if let FloatOp::Add(_) | FloatOp::Multiply(_) = op {
            operands.sort_unstable();
        }
        let narrowed = if let FloatOp::Convert(to, _) = op {
            super::narrow::narrowed(self.terms, operands[0], to)
        } else {
            None
        };
        self.has_narrowed |= narrowed.is_some();
        let result = narrowed.unwrap_or_else(|| self.terms.apply(op, &operands));
        if let Sort::Float(_) = self.terms.sort(result) {
            self.terms.apply(FloatOp::ToBits, &[result])
        } else {
            result
        }
    }

    /// How many bits `term` needs as a signed number.
    fn needed(&self, term: Term, kind: Kind) -> u32 {
        match (self.terms.op(term), self.constant_bits(term)) {
            (_, Some(bits)) if kind.extend(bits) < 0 && kind.is_signed() => {
                129 - kind.extend(bits).leading_ones()
            }
            (_, Some(bits)) => 129 - bits.leading_zeros(),
            (Op::Bits(BitsOp::ZeroExtend(more)), _) => kind.bits() - more + 1,
            (Op::Bits(BitsOp::SignExtend(more)), _) if kind.is_signed() => kind.bits() - more,
            _ => kind.bits() + u32::from(!kind.is_signed()),
        }
    }

    /// Whether the exact result fits in `kind`.
    pub(super) fn bits_fit(&mut self, operation: Operation, kind: Kind, [a, b]: [Term; 2]) -> Term {
        let (signed, width) = (kind.is_signed(), kind.bits());
        if operation == Operation::ShiftLeft {
            let shifted = self.on_bits(operation, kind, [a, b, b]);
            let back = self.on_bits(Operation::ShiftRight, kind, [shifted, b, b]);
            return self.terms.equal(back, a);
        }
        // With a constant, the other side must only lie within bounds.
        let constant = self.constant_bits(b).map(|bits| (a, bits)).or(self
            .constant_bits(a)
            .map(|bits| (b, bits))
            .filter(|_| operation != Operation::Subtract));
        if let Some((other, bits)) = constant.filter(|_| width <= 64) {
            let (number, (least, greatest)) = (kind.extend(bits), kind.range());
            let (from, to) = match operation {
                Operation::Add => (least - number, greatest - number),
                Operation::Subtract => (least + number, greatest + number),
                _ if number == 0 => (least, greatest),
                _ if number > 0 => (least / number, greatest / number),
                _ => (greatest / number, least / number),
            };
            let [from, to] =
                [from.max(least), to.min(greatest)].map(|bound| self.terms.bits(width, bound));
            let parts = [[from, other, other], [other, to, to]]
                .map(|sides| self.on_bits(Operation::LessEqual, kind, sides));
            return self.terms.and(parts);
        }
        let (left, right) = (self.needed(a, kind), self.needed(b, kind));
        let (op, wide) = match operation {
            Operation::Multiply => (BitsOp::Multiply, left + right),
            Operation::Add => (BitsOp::Add, left.max(right) + 1),
            _ => (BitsOp::Subtract, left.max(right) + 1),
        };
        if signed && wide <= width {
            return Term::TRUE;
        }
        let sides = [a, b].map(|side| self.resized(side, signed, wide.max(width + 1)));
        let exact = self.terms.apply(op, &sides);
        let kept = self.terms.extract(exact, width - 1, 0);
        let back = self.resized(kept, signed, wide.max(width + 1));
        self.terms.equal(back, exact)
    }
}
