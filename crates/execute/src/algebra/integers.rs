//! Operations as integer terms. Each value lies in the range of its kind.

use super::{Algebra, Encoding};
use quod_code::{Kind, Operation};
use quod_term::{IBig, NumberOp, Op, Term};

type Bounds = Option<(i128, i128)>;

fn limits(kind: Kind) -> (IBig, IBig) {
    let top = IBig::from(kind.mask() >> u32::from(kind.is_signed()));
    (if kind.is_signed() { -&top - 1 } else { IBig::ZERO }, top)
}

fn product_bounds((a, b): (i128, i128), (c, d): (i128, i128)) -> Bounds {
    let corners = [a.checked_mul(c)?, a.checked_mul(d)?, b.checked_mul(c)?, b.checked_mul(d)?];
    Some((corners.into_iter().min()?, corners.into_iter().max()?))
}

impl Algebra<'_> {
    fn number(&self, term: Term) -> Option<i128> {
        i128::try_from(self.terms.value(term)?.as_int()).ok()
    }

    fn normal(&mut self, op: impl Into<Op>, arguments: &[Term]) -> Term {
        let term = self.terms.apply(op, arguments);
        self.terms.simplify_root(term)
    }

    pub(super) fn sum(&mut self, left: Term, right: Term) -> Term {
        self.normal(NumberOp::Add, &[left, right])
    }

    pub(super) fn product(&mut self, left: Term, right: Term) -> Term {
        self.normal(NumberOp::Multiply, &[left.min(right), left.max(right)])
    }

    pub(super) fn at_most(&mut self, left: Term, right: Term) -> Term {
        self.normal(NumberOp::LessEqual, &[left, right])
    }

    fn with(&mut self, op: NumberOp, left: Term, right: impl Into<IBig>) -> Term {
        let right = self.terms.int(right);
        self.normal(op, &[left, right])
    }

    /// The formula that `term` is a value of `kind`.
    pub fn in_range(&mut self, term: Term, kind: Kind) -> Term {
        self.bounded(term, None, kind)
    }

    /// The same, less what `bounds` say already.
    fn bounded(&mut self, term: Term, bounds: Bounds, kind: Kind) -> Term {
        let (least, greatest) = limits(kind);
        let known = bounds.map_or((false, false), |(low, high)| {
            (IBig::from(low) >= least, IBig::from(high) <= greatest)
        });
        let (least, greatest) = (self.terms.int(least), self.terms.int(greatest));
        let parts = [(known.0, least, term), (known.1, term, greatest)]
            .map(|(known, low, high)| if known { Term::TRUE } else { self.at_most(low, high) });
        self.terms.and(parts)
    }

    /// Bounds that follow from the term alone, wherever it stands.
    fn bounds(&mut self, term: Term) -> Bounds {
        for below in self.terms.subterms_until([term], |below| {
            self.bounds.contains_key(&below) || self.terms.sort(below) != quod_term::Sort::Int
        }) {
            let arguments = self.terms.arguments(below);
            let mut each =
                arguments.iter().map(|argument| self.bounds.get(argument).copied().flatten());
            let divisor = arguments
                .get(1)
                .filter(|_| matches!(self.terms.op(below), Op::Number(_)))
                .and_then(|&divisor| self.number(divisor))
                .filter(|&divisor| divisor > 0);
            let bounds = match (self.terms.op(below), divisor) {
                (Op::Constant(_), _) => self.number(below).map(|number| (number, number)),
                (Op::Number(NumberOp::Add), _) => each.try_fold((0i128, 0i128), |sum, part| {
                    Some((sum.0.checked_add(part?.0)?, sum.1.checked_add(part?.1)?))
                }),
                (Op::Number(NumberOp::Multiply), _) => {
                    each.try_fold((1, 1), |product, part| product_bounds(product, part?))
                }
                (Op::Number(NumberOp::Modulo), Some(divisor)) => Some((0, divisor - 1)),
                (Op::Number(NumberOp::Divide), Some(divisor)) => each
                    .next()
                    .flatten()
                    .map(|(low, high)| (low.div_euclid(divisor), high.div_euclid(divisor))),
                (Op::Ite, _) => each
                    .nth(1)
                    .flatten()
                    .zip(each.next().flatten())
                    .map(|(one, other)| (one.0.min(other.0), one.1.max(other.1))),
                _ => self
                    .declared
                    .get(&below)
                    .filter(|kind| kind.bits() < 128)
                    .map(|kind| kind.range()),
            };
            self.bounds.insert(below, bounds);
        }
        self.bounds[&term]
    }

    /// Bounds on a term that is a value of `kind` here.
    fn clipped(&mut self, term: Term, kind: Kind) -> Bounds {
        let (least, greatest) = (kind.bits() < 128).then(|| kind.range())?;
        Some(
            self.bounds(term)
                .map_or((least, greatest), |(low, high)| (low.max(least), high.min(greatest))),
        )
    }

    /// `term` modulo the size of `kind`, within its range.
    fn wrapped(&mut self, term: Term, bounds: Bounds, kind: Kind) -> Term {
        let ((least, greatest), size) = (limits(kind), IBig::from(kind.mask()) + IBig::ONE);
        let is_near = |&(low, high): &(i128, i128)| {
            IBig::from(low) >= &least - &size && IBig::from(high) <= &greatest + &size
        };
        let Some((low, high)) = bounds.filter(is_near) else {
            let moved = self.with(NumberOp::Add, term, -&least);
            let rest = self.with(NumberOp::Modulo, moved, size);
            return self.with(NumberOp::Add, rest, least);
        };
        let mut result = term;
        if IBig::from(high) > greatest {
            let (fits, lowered) = (
                self.with(NumberOp::LessEqual, term, greatest),
                self.with(NumberOp::Add, term, -&size),
            );
            result = self.choice(fits, result, lowered);
        }
        if IBig::from(low) < least {
            let (below, raised) =
                (self.with(NumberOp::Less, term, least), self.with(NumberOp::Add, term, size));
            result = self.choice(below, raised, result);
        }
        result
    }

    /// The result of arithmetic before any wrap-around, if integers can say it.
    fn exact(
        &mut self,
        operation: Operation,
        kind: Kind,
        [a, b]: [Term; 2],
    ) -> Option<(Term, Bounds)> {
        let b = match operation {
            Operation::ShiftLeft => self.terms.int(
                IBig::ONE
                    << self.number(b).filter(|distance| (0..128).contains(distance))? as usize,
            ),
            _ => b,
        };
        let right =
            if operation == Operation::ShiftLeft { self.bounds(b) } else { self.clipped(b, kind) };
        let sides = self.clipped(a, kind).zip(right);
        Some(match operation {
            Operation::Add => {
                (self.sum(a, b), sides.map(|(left, right)| (left.0 + right.0, left.1 + right.1)))
            }
            Operation::Subtract => {
                let negated = self.with(NumberOp::Multiply, b, -1);
                (
                    self.sum(a, negated),
                    sides.map(|(left, right)| (left.0 - right.1, left.1 - right.0)),
                )
            }
            _ => (self.product(a, b), sides.and_then(|(left, right)| product_bounds(left, right))),
        })
    }

    pub(super) fn integers_fit(
        &mut self,
        operation: Operation,
        kind: Kind,
        sides: [Term; 2],
    ) -> Term {
        match self.exact(operation, kind, sides) {
            Some((term, bounds)) => self.bounded(term, bounds, kind),
            None => self.variable("", Kind::BOOL),
        }
    }

    /// Euclid's quotient or remainder, made to round towards zero.
    fn truncating(&mut self, op: NumberOp, kind: Kind, dividend: Term, divisor: Term) -> Term {
        let plain = self.normal(op, &[dividend, divisor]);
        if !kind.is_signed() || self.clipped(dividend, kind).is_some_and(|bounds| bounds.0 >= 0) {
            return plain;
        }
        let (negative, negated) =
            (self.with(NumberOp::Less, dividend, 0), self.with(NumberOp::Multiply, dividend, -1));
        let mirrored = self.normal(op, &[negated, divisor]);
        let mirrored = self.with(NumberOp::Multiply, mirrored, -1);
        self.choice(negative, mirrored, plain)
    }

    /// `term & mask`, as a sum of runs of bits.
    fn masked(&mut self, term: Term, mask: i128) -> Term {
        if mask < 0 {
            let dropped = self.masked(term, !mask);
            let dropped = self.with(NumberOp::Multiply, dropped, -1);
            return self.sum(term, dropped);
        }
        let (mut rest, mut sum) = (mask as u128, self.terms.int(0));
        while rest != 0 {
            let (start, length) = (
                rest.trailing_zeros() as usize,
                (rest >> rest.trailing_zeros()).trailing_ones() as usize,
            );
            let shifted = self.with(NumberOp::Divide, term, IBig::ONE << start);
            let run = self.with(NumberOp::Modulo, shifted, IBig::ONE << length);
            let run = self.with(NumberOp::Multiply, run, IBig::ONE << start);
            (rest, sum) = (rest & u128::MAX << (start + length), self.sum(sum, run));
        }
        sum
    }

    /// `a & b`, if integers can say it.
    fn conjunction(&mut self, kind: Kind, [a, b]: [Term; 2]) -> Option<Term> {
        if let Some((other, mask)) =
            self.number(b).map(|mask| (a, mask)).or(self.number(a).map(|mask| (b, mask)))
        {
            // Of an unsigned value, the bits above its width are zero anyway.
            let is_high = !kind.is_signed() && kind.bits() < 128 && mask as u128 > kind.mask() / 2;
            return Some(
                self.masked(other, if is_high { mask - kind.mask() as i128 - 1 } else { mask }),
            );
        }
        let (bit, other) = [(a, b), (b, a)].into_iter().find(|pair| {
            self.clipped(pair.0, kind).is_some_and(|bounds| bounds.0 >= 0 && bounds.1 <= 1)
        })?;
        let is_small =
            self.clipped(other, kind).is_some_and(|bounds| bounds.0 >= 0 && bounds.1 <= 1);
        let (clear, zero, lowest) = (
            self.with(NumberOp::LessEqual, bit, 0),
            self.terms.int(0),
            if is_small { other } else { self.masked(other, 1) },
        );
        Some(self.choice(clear, zero, lowest))
    }

    pub(super) fn on_integers(
        &mut self,
        operation: Operation,
        kind: Kind,
        checked: bool,
        [a, b]: [Term; 2],
    ) -> Term {
        let result = operation.result(kind, kind);
        let term = match operation {
            _ if operation.on_floats(kind).is_some() => None,
            Operation::Add | Operation::Subtract | Operation::Multiply | Operation::ShiftLeft => {
                self.exact(operation, kind, [a, b])
                    .map(|(term, bounds)| self.fitted(term, bounds, kind, checked))
            }
            Operation::Divide => {
                let quotient = self.truncating(NumberOp::Divide, kind, a, b);
                let bounds =
                    self.clipped(a, kind).map(|(low, high)| (low.min(-high), high.max(-low)));
                Some(if kind.is_signed() && self.number(b).is_none_or(|divisor| divisor == -1) {
                    self.fitted(quotient, bounds, kind, checked)
                } else {
                    quotient
                })
            }
            Operation::Remainder => Some(self.truncating(NumberOp::Modulo, kind, a, b)),
            Operation::ShiftRight => {
                let distance = self.number(b).filter(|distance| (0..128).contains(distance));
                distance
                    .map(|distance| self.with(NumberOp::Divide, a, IBig::ONE << distance as usize))
            }
            Operation::And => self.conjunction(kind, [a, b]),
            Operation::Or | Operation::Xor => self.conjunction(kind, [a, b]).map(|both| {
                let (sum, twice) = (
                    self.sum(a, b),
                    self.with(
                        NumberOp::Multiply,
                        both,
                        if operation == Operation::Or { -1 } else { -2 },
                    ),
                );
                self.sum(sum, twice)
            }),
            Operation::Equal | Operation::NotEqual => {
                let equal = self.normal(Op::Equal, &[a, b]);
                Some(self.terms.signed(equal, operation == Operation::Equal))
            }
            Operation::Less => Some(self.normal(NumberOp::Less, &[a, b])),
            Operation::LessEqual => Some(self.at_most(a, b)),
            Operation::Convert(Kind::BOOL) => {
                let bit = self.masked(a, 1);
                let clear = self.with(NumberOp::LessEqual, bit, 0);
                Some(self.terms.not(clear))
            }
            Operation::Convert(to) | Operation::Reinterpret(to) => {
                let bounds = self.clipped(a, kind);
                let converted = self
                    .views
                    .get(&(a, to))
                    .copied()
                    .unwrap_or_else(|| self.wrapped(a, bounds, to));
                self.views.extend(
                    (to.bits() == kind.bits() && converted != a).then_some(((converted, kind), a)),
                );
                Some(converted)
            }
            _ => unreachable!("{operation:?} does not apply to a {kind:?}"),
        };
        term.unwrap_or_else(|| self.variable("", result))
    }

    /// The value of `kind` for an exact result.
    fn fitted(&mut self, term: Term, bounds: Bounds, kind: Kind, checked: bool) -> Term {
        match self.encoding {
            Encoding::Plain => {
                let fits = self.bounded(term, bounds, kind);
                self.duties.push(fits);
                term
            }
            Encoding::Unbounded if checked => term,
            _ => self.wrapped(term, bounds, kind),
        }
    }

    /// `offset` divided by `size`, and the formula that nothing is left over.
    pub fn index(&mut self, offset: Term, size: u64) -> (Term, Term) {
        let (stride, remainder) = self.congruence(offset, 6);
        let is_multiple = size.is_power_of_two()
            && stride.is_multiple_of(size)
            && remainder % i128::from(size) == 0;
        let (value, divisor) = (self.value(offset, Kind::SIZE), super::Value::Known(size.into()));
        if self.encoding != Encoding::Bits && is_multiple {
            let sum = quod_term::Linear::of(self.terms, offset)
                .times(&(quod_term::RBig::ONE / quod_term::RBig::from(size)));
            if sum
                .parts
                .iter()
                .map(|part| &part.1)
                .chain([&sum.constant])
                .all(|number| number.denominator().is_one())
            {
                return (sum.term(self.terms, quod_term::Sort::Int), Term::TRUE);
            }
        }
        let [quotient, rest] = [Operation::Divide, Operation::Remainder]
            .map(|operation| self.binary(operation, Kind::SIZE, value, divisor));
        (
            self.term(quotient, Kind::SIZE),
            if is_multiple {
                Term::TRUE
            } else {
                self.test(Operation::Equal, Kind::SIZE, rest, super::Value::ZERO)
            },
        )
    }
}
