//! Signed bounds on a bit-vector term, from the facts of a guard.

use super::{Executor, Guard};
use quod_term::{BitsOp, Op, Sort, Term};

type Interval = (i128, i128);

fn hull(values: impl IntoIterator<Item = i128>) -> Interval {
    values
        .into_iter()
        .fold((i128::MAX, i128::MIN), |(low, high), value| (low.min(value), high.max(value)))
}

impl Executor<'_> {
    /// Bounds on a term of at most 64 bits. At most `fuel` subterms are looked at.
    pub fn interval(&self, guard: &Guard, term: Term, fuel: &mut u32) -> Option<Interval> {
        let terms = &*self.algebra.terms;
        let Sort::Bits(width @ ..=64) = terms.sort(term) else { return None };
        let half = 1i128 << (width - 1);
        if let Some(constant) = terms.value(term) {
            return i128::try_from(constant.as_bits().signed()).ok().map(|number| (number, number));
        }
        let pieces = guard.facts.get(term.index() as u64).map(|values| {
            let ends = |&(low, high): &(u64, u64)| match (i128::from(low), i128::from(high)) {
                (low, high) if high < half => [low, high],
                (low, high) if low >= half => [low - 2 * half, high - 2 * half],
                _ => [-half, half - 1],
            };
            hull(values.intervals().iter().flat_map(ends))
        });
        let given = pieces.unwrap_or((-half, half - 1));
        *fuel = fuel.saturating_sub(1);
        let derived = (*fuel > 0)
            .then(|| self.derived(guard, term, fuel))
            .flatten()
            .filter(|&(low, high)| low >= -half && high < half);
        Some(derived.map_or(given, |(low, high)| (low.max(given.0), high.min(given.1))))
    }

    /// Bounds on the result of an operation, if it does not wrap around.
    fn derived(&self, guard: &Guard, term: Term, fuel: &mut u32) -> Option<Interval> {
        let (op, arguments) = (self.algebra.terms.op(term), self.algebra.terms.arguments(term));
        if let (Op::Ite, &[condition, then, otherwise]) = (op, arguments) {
            return match self
                .glance(guard, condition, 0)
                .or_else(|| self.compare(guard, condition, fuel))
            {
                Some(truth) => self.interval(guard, if truth { then } else { otherwise }, fuel),
                None => self
                    .interval(guard, then, fuel)
                    .zip(self.interval(guard, otherwise, fuel))
                    .map(|(a, b)| hull([a.0, a.1, b.0, b.1])),
            };
        }
        let Op::Bits(op) = op else { return None };
        let (low, high) = self.interval(guard, arguments[0], fuel)?;
        let (from, to) =
            arguments.get(1).map_or(Some((0, 0)), |&second| self.interval(guard, second, fuel))?;
        Some(match op {
            BitsOp::Add => (low + from, high + to),
            BitsOp::Subtract => (low - to, high - from),
            BitsOp::Negate => (-high, -low),
            BitsOp::Multiply => hull([low * from, low * to, high * from, high * to]),
            BitsOp::SignedDivide if from > 0 => {
                hull([low / from, low / to, high / from, high / to])
            }
            BitsOp::SignedRemainder if from == to && to > 0 && low / to == high / to => {
                (low % to, high % to)
            }
            BitsOp::SignedRemainder if from > 0 => (low.clamp(1 - to, 0), high.clamp(0, to - 1)),
            BitsOp::UnsignedRemainder if from > 0 => (0, to - 1),
            BitsOp::SignedShiftRight if from == to && (0..64).contains(&to) => {
                (low >> to, high >> to)
            }
            BitsOp::And if low >= 0 || from >= 0 => (
                0,
                [(low, high), (from, to)]
                    .iter()
                    .filter(|side| side.0 >= 0)
                    .map(|side| side.1)
                    .min()?,
            ),
            BitsOp::SignExtend(_) | BitsOp::Extract { low: 0, .. } => (low, high),
            BitsOp::ZeroExtend(_) if low >= 0 => (low, high),
            _ => return None,
        })
    }

    /// The truth of a comparison, if the bounds on its sides give it.
    pub(super) fn compare(&self, guard: &Guard, literal: Term, fuel: &mut u32) -> Option<bool> {
        let (op, left, right) =
            match (self.algebra.terms.op(literal), self.algebra.terms.arguments(literal)) {
                (Op::Not, &[inner]) => return self.compare(guard, inner, fuel).map(|truth| !truth),
                (op, &[left, right]) => {
                    (op, self.interval(guard, left, fuel)?, self.interval(guard, right, fuel)?)
                }
                _ => return None,
            };
        match op {
            Op::Equal => (left.1 < right.0 || right.1 < left.0).then_some(false),
            Op::Bits(BitsOp::UnsignedLess) if left.0 < 0 || right.0 < 0 => None,
            Op::Bits(BitsOp::SignedLess | BitsOp::UnsignedLess) => {
                (left.1 < right.0 || left.0 >= right.1).then_some(left.1 < right.0)
            }
            _ => None,
        }
    }
}
