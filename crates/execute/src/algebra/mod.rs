//! The operations of code on values that may be unknown.

mod bits;
mod folds;
mod integers;
mod narrow;
mod polynomial;
mod reals;
#[cfg(test)]
mod tests;

use folds::Folds;
use polynomial::Polynomials;
use quod_base::Map;
use quod_code::{Fault, Kind, Operation, pointer, split_pointer};
use quod_term::{IBig, Op, Sort, Term, Terms};

/// The kind of an object's number. No register has it.
pub(crate) const OBJECT: Kind = Kind::unsigned(31);

/// An operation goes into the branches of a choice among at most this many constants.
const MOST_LEAVES: usize = 8;

/// What terms stand for machine numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Bit-vectors, which say everything exactly.
    Bits,
    /// Integers that wrap around. What arithmetic cannot say becomes an arbitrary value.
    Wrapping,
    /// The same, with plain arithmetic and the duty to show that it never wraps around.
    Plain,
    /// The same as `Wrapping`, except that checked operations are taken never to overflow.
    Unbounded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Value {
    /// The bits, as the interpreter holds them.
    Known(u128),
    /// A term that is no constant. Truth values have the sort `Bool`, and floats are their bits.
    Open(Term),
    /// An object and an offset, not both constant.
    Pointer(Term, Term),
}

impl Value {
    pub const ZERO: Self = Self::Known(0);

    pub fn known(self) -> Option<u128> {
        let Self::Known(bits) = self else { return None };
        Some(bits)
    }
}

pub(crate) struct Algebra<'a> {
    pub terms: &'a mut Terms,
    pub encoding: Encoding,
    /// What must hold for the values that have been computed to be right.
    pub duties: Vec<Term>,
    /// The kinds of the integer variables and array elements, whose ranges their sort does not give.
    pub declared: Map<Term, Kind>,
    bounds: Map<Term, Option<(i128, i128)>>,
    polynomials: Polynomials,
    folds: Folds,
    /// For an integer that is another with the opposite signedness, and that other's kind: the other.
    views: Map<(Term, Kind), Term>,
    /// Whether the theorem on double rounding has been used.
    pub has_narrowed: bool,
}

impl<'a> Algebra<'a> {
    pub fn new(terms: &'a mut Terms, encoding: Encoding) -> Self {
        Self {
            terms,
            encoding,
            duties: Vec::new(),
            declared: Map::default(),
            bounds: Map::default(),
            polynomials: Polynomials::default(),
            folds: Folds::default(),
            views: Map::default(),
            has_narrowed: false,
        }
    }

    pub fn sort(&self, kind: Kind) -> Sort {
        match self.encoding {
            _ if kind == Kind::BOOL => Sort::Bool,
            _ if matches!(kind, Kind::Real(_)) => Sort::Real,
            Encoding::Bits => Sort::Bits(kind.bits()),
            _ => Sort::Int,
        }
    }

    /// A new variable. For a pointer it is the offset.
    pub fn variable(&mut self, name: &str, kind: Kind) -> Term {
        let variable = self.terms.variable(name, self.sort(kind));
        if self.terms.sort(variable) == Sort::Int && kind != Kind::Pointer {
            self.declared.insert(variable, kind);
        }
        variable
    }

    /// That the integers below `roots` lie within their kinds, which their sort does not say.
    pub fn ranges(&mut self, roots: impl IntoIterator<Item = Term>) -> Term {
        let mut parts = Vec::new();
        for term in self.terms.subterms(roots.into_iter().filter(|_| !self.declared.is_empty())) {
            let is_loose = |kind: &Kind| {
                *kind == OBJECT
                    || self.encoding == Encoding::Unbounded && kind.is_signed() && kind.bits() >= 32
            };
            let Some(kind) = self.declared.get(&term).copied().filter(|kind| !is_loose(kind))
            else {
                continue;
            };
            for free in self.free_parts(term) {
                parts.push(self.in_range(free, kind));
            }
        }
        self.terms.and(parts)
    }

    /// A variable itself, or what a read would find in each array variable below it. What has been
    /// written over those is in range only in the runs that wrote it.
    fn free_parts(&mut self, term: Term) -> Vec<Term> {
        let &[array, index] = self.terms.arguments(term) else { return vec![term] };
        let is_other = |below: Term| self.terms.sort(below) != self.terms.sort(array);
        let mut arrays = self.terms.subterms_until([array], is_other);
        arrays.retain(|&below| self.terms.is_variable(below));
        arrays.into_iter().map(|array| self.terms.apply(Op::Select, &[array, index])).collect()
    }

    /// The term for a value that is no pointer.
    pub fn term(&mut self, value: Value, kind: Kind) -> Term {
        match (value, self.sort(kind)) {
            (Value::Open(term), _) => term,
            (Value::Known(bits), Sort::Bool) => (bits != 0).into(),
            (Value::Known(bits), Sort::Real) => {
                self.terms.constant(quod_term::Value::real(quod_code::real_number(bits)))
            }
            (Value::Known(bits), Sort::Int) if kind.is_signed() => {
                self.terms.int(kind.extend(bits))
            }
            (Value::Known(bits), Sort::Int) => self.terms.int(bits),
            (Value::Known(bits), _) => self.terms.bits(kind.bits(), bits),
            (Value::Pointer(..), _) => unreachable!("a pointer is two terms"),
        }
    }

    /// The bits of a constant of any encoding.
    pub fn bits_of(constant: &quod_term::Value, kind: Kind) -> u128 {
        match constant {
            quod_term::Value::Bool(truth) => (*truth).into(),
            quod_term::Value::Real(_) => quod_code::real_bits(constant.to_rational()),
            quod_term::Value::Int(number) => {
                u128::try_from(number & IBig::from(kind.mask())).expect("masked")
            }
            vector => u128::try_from(vector.as_bits().unsigned()).expect("at most 128 bits"),
        }
    }

    pub fn value(&self, term: Term, kind: Kind) -> Value {
        self.terms
            .value(term)
            .map_or(Value::Open(term), |constant| Value::Known(Self::bits_of(constant, kind)))
    }

    /// The object and the offset of a pointer.
    pub fn parts(&self, value: Value) -> (Value, Value) {
        match value {
            Value::Known(bits) => (
                Value::Known(split_pointer(bits).0.into()),
                Value::Known(split_pointer(bits).1.into()),
            ),
            Value::Pointer(object, offset) => {
                (self.value(object, OBJECT), self.value(offset, Kind::OFFSET))
            }
            Value::Open(_) => unreachable!("no pointer"),
        }
    }

    pub fn pointer(&mut self, object: Value, offset: Value) -> Value {
        match (object, offset) {
            (Value::Known(object), Value::Known(offset)) => {
                Value::Known(pointer(object as u32, offset as u64))
            }
            _ => Value::Pointer(self.term(object, OBJECT), self.term(offset, Kind::OFFSET)),
        }
    }

    /// A choice between terms of any one sort.
    pub fn choice(&mut self, condition: Term, then: Term, otherwise: Term) -> Term {
        let choice = self.terms.ite(condition, then, otherwise);
        if self.terms.op(choice) == Op::Ite { self.terms.simplify_root(choice) } else { choice }
    }

    pub fn select(&mut self, condition: Term, kind: Kind, then: Value, otherwise: Value) -> Value {
        match condition {
            _ if then == otherwise => then,
            Term::TRUE => then,
            Term::FALSE => otherwise,
            _ => self.combine(kind, then, otherwise, &mut |this, _, then, otherwise| {
                this.choice(condition, then, otherwise)
            }),
        }
    }

    /// The value that has, for each pair of different terms of two values, what `join` makes of it.
    pub fn combine(
        &mut self,
        kind: Kind,
        one: Value,
        other: Value,
        join: &mut impl FnMut(&mut Self, Option<Kind>, Term, Term) -> Term,
    ) -> Value {
        if one == other {
            return one;
        }
        let mut part = |this: &mut Self, kind, one, other| {
            let (one, other) = (this.term(one, kind), this.term(other, kind));
            let joined = if one == other { one } else { join(this, Some(kind), one, other) };
            this.value(joined, kind)
        };
        if kind != Kind::Pointer {
            return part(self, kind, one, other);
        }
        let (one, other) = (self.parts(one), self.parts(other));
        let (object, offset) =
            (part(self, OBJECT, one.0, other.0), part(self, kind, one.1, other.1));
        self.pointer(object, offset)
    }

    /// The result of a binary operation that wraps around.
    pub fn binary(&mut self, operation: Operation, kind: Kind, left: Value, right: Value) -> Value {
        self.compute(operation, kind, false, [left, right, right])
    }

    pub fn convert(&mut self, value: Value, from: Kind, to: Kind) -> Value {
        if from == to {
            value
        } else {
            self.compute(Operation::Convert(to), from, false, [value; 3])
        }
    }

    /// The formula for a comparison.
    pub fn test(&mut self, operation: Operation, kind: Kind, left: Value, right: Value) -> Term {
        let truth = self.binary(operation, kind, left, right);
        self.term(truth, Kind::BOOL)
    }

    /// The result of any operation that needs no memory. Operands beyond its arity repeat the last.
    pub fn compute(
        &mut self,
        operation: Operation,
        kind: Kind,
        checked: bool,
        operands: [Value; 3],
    ) -> Value {
        let result = operation.result(kind, kind);
        match (operation, operands) {
            (_, [Value::Known(a), Value::Known(b), Value::Known(c)]) => {
                return Value::Known(operation.apply(kind, [a, b, c]).0);
            }
            (Operation::Copy, _) => return operands[0],
            (Operation::IsKnown, _) => return Value::ZERO,
            (Operation::Select, [then, otherwise, condition]) => {
                let condition = self.term(condition, Kind::BOOL);
                return self.select(condition, kind, then, otherwise);
            }
            _ if kind == Kind::Pointer => return self.on_pointers(operation, operands),
            _ if let Some(tested) = operation.tested() => {
                let fits = self.safety(Fault::Overflow, tested, kind, operands);
                let overflows = self.terms.not(fits);
                return self.value(overflows, Kind::BOOL);
            }
            _ => {}
        }
        if let Some((condition, [then, otherwise])) = self.cases(kind, operands) {
            let [then, otherwise] =
                [then, otherwise].map(|operands| self.compute(operation, kind, checked, operands));
            return self.select(condition, result, then, otherwise);
        }
        let [a, b, c] = operands.map(|operand| self.term(operand, kind));
        let term = match operation {
            Operation::And if kind == Kind::BOOL => self.terms.and([a, b]),
            Operation::Or if kind == Kind::BOOL => self.terms.or([a, b]),
            Operation::Xor | Operation::NotEqual if kind == Kind::BOOL => {
                self.terms.different(a, b)
            }
            Operation::Equal if kind == Kind::BOOL => self.terms.equal(a, b),
            Operation::Convert(_) if kind == Kind::BOOL => {
                let [then, otherwise] =
                    [1, 0].map(|bit| Value::Known(operation.apply(kind, [bit; 3]).0));
                return self.select(a, result, then, otherwise);
            }
            _ if matches!((kind, result), (Kind::Real(_), _) | (_, Kind::Real(_))) => {
                self.on_reals(operation, kind, [a, b, c])
            }
            _ if self.encoding == Encoding::Bits => self.on_bits(operation, kind, [a, b, c]),
            _ => self.on_integers(operation, kind, checked, [a, b]),
        };
        self.value(term, result)
    }

    /// If all that is open in `operands` is one small choice among constants: its condition, and the
    /// operands for each branch.
    fn cases(&self, kind: Kind, operands: [Value; 3]) -> Option<(Term, [[Value; 3]; 2])> {
        let open = operands.into_iter().find(|operand| operand.known().is_none())?;
        let Value::Open(term) = open else { return None };
        let (mut pending, mut leaves) =
            (smallvec::SmallVec::<[Term; MOST_LEAVES]>::from_slice(&[term]), 1);
        while let Some(next) = pending.pop() {
            match self.terms.op(next) {
                Op::Ite if leaves < MOST_LEAVES => {
                    leaves += 1;
                    pending.extend_from_slice(&self.terms.arguments(next)[1..]);
                }
                Op::Constant(_) => {}
                _ => return None,
            }
        }
        let &[condition, then, otherwise] = self.terms.arguments(term) else { return None };
        let with = |branch| {
            operands.map(|operand| if operand == open { self.value(branch, kind) } else { operand })
        };
        operands
            .iter()
            .all(|&operand| operand == open || operand.known().is_some())
            .then(|| (condition, [with(then), with(otherwise)]))
    }

    fn on_pointers(&mut self, operation: Operation, [a, b, c]: [Value; 3]) -> Value {
        let (object, offset) = self.parts(a);
        if operation == Operation::Advance {
            let moved = self.displaced(offset, b, c);
            return self.pointer(object, moved);
        }
        let (other, distance) = self.parts(b);
        if operation == Operation::Difference {
            return self.displaced(offset, distance, Value::Known(Kind::OFFSET.mask()));
        }
        let same = self.test(Operation::Equal, OBJECT, object, other);
        let truth = if let Operation::Equal | Operation::NotEqual = operation {
            let level = self.test(Operation::Equal, Kind::OFFSET, offset, distance);
            let equal = self.terms.and([same, level]);
            self.terms.signed(equal, operation == Operation::Equal)
        } else {
            let (plain, mut within) = (
                self.test(Operation::Equal, OBJECT, object, Value::ZERO),
                self.test(operation, Kind::OFFSET, offset, distance),
            );
            if plain != Term::FALSE {
                let [left, right] =
                    [offset, distance].map(|side| self.convert(side, Kind::OFFSET, Kind::SIZE));
                let unsigned = self.test(operation, Kind::SIZE, left, right);
                within = self.choice(plain, unsigned, within);
            }
            let across = self.test(Operation::Less, OBJECT, object, other);
            self.choice(same, within, across)
        };
        self.value(truth, Kind::BOOL)
    }

    /// `offset + count * size`. As integers, offsets have no bounds: a huge one is outside its object anyway.
    pub fn displaced(&mut self, offset: Value, count: Value, size: Value) -> Value {
        if self.encoding == Encoding::Bits {
            let distance = self.binary(Operation::Multiply, Kind::OFFSET, count, size);
            return self.binary(Operation::Add, Kind::OFFSET, offset, distance);
        }
        let [offset, count, size] =
            [offset, count, size].map(|value| self.term(value, Kind::OFFSET));
        let distance = self.product(count, size);
        let sum = self.sum(offset, distance);
        self.value(sum, Kind::OFFSET)
    }

    /// Whether `length` bytes from `offset` lie within `size`.
    pub fn within(&mut self, offset: Value, length: u64, size: Value) -> Term {
        let length = Value::Known(length.into());
        let parts = if self.encoding == Encoding::Bits {
            let (offset, last) = (
                self.convert(offset, Kind::OFFSET, Kind::SIZE),
                self.binary(Operation::Subtract, Kind::SIZE, size, length),
            );
            [
                self.test(Operation::LessEqual, Kind::SIZE, length, size),
                self.test(Operation::LessEqual, Kind::SIZE, offset, last),
            ]
        } else {
            let end = self.displaced(offset, length, Value::Known(1));
            let (end, size) = (self.term(end, Kind::OFFSET), self.term(size, Kind::SIZE));
            [
                self.test(Operation::LessEqual, Kind::OFFSET, Value::ZERO, offset),
                self.at_most(end, size),
            ]
        };
        self.terms.and(parts)
    }

    /// The condition under which an operation is free of `fault`.
    pub fn safety(
        &mut self,
        fault: Fault,
        operation: Operation,
        kind: Kind,
        operands: [Value; 3],
    ) -> Term {
        use Operation::{
            Add, Convert, Difference, Divide, Multiply, Remainder, ShiftLeft, ShiftRight, Subtract,
        };
        let [a, b, _] = operands;
        match (fault, operation, kind) {
            (Fault::Undefined, Convert(to @ Kind::Int { .. }), Kind::Real(_)) => {
                let real = self.term(a, kind);
                let whole = self.whole(real, quod_term::Rounding::TowardZero);
                self.in_range(whole, to)
            }
            (Fault::DivisionByZero, Divide | Remainder, Kind::Int { .. })
            | (Fault::Undefined, Divide, Kind::Real(_)) => {
                self.test(Operation::NotEqual, kind, b, Value::ZERO)
            }
            (Fault::Undefined, ShiftLeft | ShiftRight, _) => {
                let parts = [
                    self.test(Operation::LessEqual, kind, Value::ZERO, b),
                    self.test(Operation::Less, kind, b, Value::Known(kind.bits().into())),
                ];
                self.terms.and(parts)
            }
            (Fault::Undefined, Difference, _) => {
                self.test(Operation::Equal, OBJECT, self.parts(a).0, self.parts(b).0)
            }
            (Fault::Undefined, Convert(to @ Kind::Int { .. }), Kind::Float(_)) => {
                // The bounds are powers of two or zero, so every format has them or rounds them to infinity.
                let half =
                    self.convert(Value::Known(1 << (to.bits() - 1)), Kind::unsigned(128), kind);
                let (least, beyond) = match to.is_signed() {
                    true => (self.binary(Subtract, kind, Value::ZERO, half), half),
                    false => (Value::ZERO, self.binary(Add, kind, half, half)),
                };
                let one = self.convert(Value::Known(1), Kind::BYTE, kind);
                let before = self.binary(Subtract, kind, least, one);
                let parts = [
                    self.test(
                        if before == least { Operation::LessEqual } else { Operation::Less },
                        kind,
                        before,
                        a,
                    ),
                    self.test(Operation::Less, kind, a, beyond),
                ];
                self.terms.and(parts)
            }
            (Fault::Overflow, Divide | Remainder, Kind::Int { signed: true, .. }) => {
                let parts = [(a, 1 << (kind.bits() - 1)), (b, kind.mask())].map(|(side, bits)| {
                    self.test(Operation::NotEqual, kind, side, Value::Known(bits))
                });
                self.terms.or(parts)
            }
            (Fault::Overflow, Add | Subtract | Multiply | ShiftLeft, Kind::Int { .. }) => {
                let sides = [a, b].map(|side| self.term(side, kind));
                if self.encoding == Encoding::Bits {
                    self.bits_fit(operation, kind, sides)
                } else {
                    self.integers_fit(operation, kind, sides)
                }
            }
            _ => Term::TRUE,
        }
    }

    /// A stride and a remainder such that `offset` is the remainder plus a multiple of the stride,
    /// unless a product in it wraps around. The stride of a constant is zero.
    pub fn congruence(&self, offset: Term, depth: u32) -> (u64, i128) {
        use quod_term::{BitsOp, NumberOp};
        let divisor = |mut a: u64, mut b: u64| {
            while b != 0 {
                (a, b) = (b, a % b);
            }
            a
        };
        if let Some(constant) = self.terms.value(offset) {
            return (0, Kind::OFFSET.extend(Self::bits_of(constant, Kind::OFFSET)));
        }
        let (op, arguments) = (self.terms.op(offset), self.terms.arguments(offset));
        let of = |term: &Term| self.congruence(*term, depth - 1);
        let (stride, remainder) = match (op, arguments) {
            _ if depth == 0 => (1, 0),
            (Op::Bits(BitsOp::Add) | Op::Number(NumberOp::Add), _) => arguments
                .iter()
                .map(of)
                .fold((0, 0), |sum, part| (divisor(sum.0, part.0), sum.1 + part.1)),
            (Op::Bits(BitsOp::Multiply) | Op::Number(NumberOp::Multiply), _) => {
                let factor = arguments.iter().find(|&&factor| self.terms.value(factor).is_some());
                (factor.map_or(1, |factor| of(factor).1.unsigned_abs() as u64), 0)
            }
            (Op::Ite, [_, then, otherwise]) => {
                let (one, other) = (of(then), of(otherwise));
                (divisor(divisor(one.0, other.0), one.1.abs_diff(other.1) as u64), one.1)
            }
            _ => (1, 0),
        };
        (stride.max(1), remainder.rem_euclid(stride.max(1).into()))
    }
}
