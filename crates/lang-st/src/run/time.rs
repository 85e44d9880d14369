//! Durations, times of day and dates. Each is a count of its type's ticks.

use super::{Machine, Ran, unsupported};
use crate::types::{Clock, DAY, Integer, Measure, Type, Value};
use quod_term::{BitsOp, Term};

/// The greatest `S5TIME` in milliseconds: 999 times its largest base.
const LONGEST_S5: i64 = 9_990_000;

impl Machine<'_> {
    fn scaled(&mut self, op: BitsOp, word: Term, factor: i64) -> Term {
        let bits = self.terms.sort(word).bit_count().expect("a word") as u32;
        let constant = self.terms.bits(bits, factor);
        if factor == 1 { word } else { self.terms.apply(op, &[word, constant]) }
    }

    /// The greatest multiple of `step` that is at most `word`, which has no sign.
    fn floored(&mut self, word: Term, step: i64) -> Term {
        let over = self.scaled(BitsOp::UnsignedRemainder, word, step);
        self.terms.apply(BitsOp::Subtract, &[word, over])
    }

    /// `word` in the ticks and the width of `to`. A part of a tick is dropped.
    fn rescaled(&mut self, word: Term, from: &Integer, to: &Integer) -> Term {
        let [own, other] = [from, to].map(|of| of.clock().expect("a time").tick);
        let word = self.terms.resize(word, if own == other { to.bits } else { 64 }, from.is_signed);
        let word = match own >= other {
            true => self.scaled(BitsOp::Multiply, word, own / other),
            false => self.scaled(BitsOp::SignedDivide, word, other / own),
        };
        self.terms.resize(word, to.bits, false)
    }

    /// The nearest value of the type `of` that is not above `word`, or else its least.
    pub(super) fn valid_time(&mut self, word: Term, of: &Integer, clock: Clock) -> Term {
        let below = |this: &mut Self, op: BitsOp, bound: i64| {
            let bound = this.terms.bits(of.bits, bound);
            (this.terms.apply(op, &[word, bound]), bound)
        };
        match clock.measure {
            Measure::Duration | Measure::Moment => word,
            Measure::Date => self.floored(word, DAY / clock.tick),
            Measure::TimeOfDay => {
                let (fits, last) = below(self, BitsOp::UnsignedLess, DAY / clock.tick - 1);
                self.terms.ite(fits, word, last)
            }
            // Three digits, and a base from 10 ms to 10 s.
            Measure::S5 => {
                let mut result = self.terms.bits(of.bits, LONGEST_S5);
                for base in [10_000, 1000, 100, 10] {
                    let (fits, _) = below(self, BitsOp::SignedLess, 1000 * base);
                    let coarse = self.floored(word, base);
                    result = self.terms.ite(fits, coarse, result);
                }
                let (is_negative, zero) = below(self, BitsOp::SignedLess, 0);
                self.terms.ite(is_negative, zero, result)
            }
        }
    }

    pub(super) fn time_as(&mut self, word: Term, from: &Integer, to: &Integer) -> Ran<Term> {
        use Measure::*;
        let [own, other] = [from, to].map(|of| of.clock().expect("a time"));
        let word = match (own.measure, other.measure) {
            (Moment, Date) => self.floored(word, DAY / own.tick),
            (Date | Moment, TimeOfDay) => {
                self.scaled(BitsOp::UnsignedRemainder, word, DAY / own.tick)
            }
            (Date | Moment, Date | Moment) => word,
            (Date | Moment, _) | (_, Date | Moment) => return unsupported("a date as a duration"),
            _ => word,
        };
        let word = self.rescaled(word, from, to);
        Ok(if other.measure == S5 { self.valid_time(word, to, other) } else { word })
    }

    /// The sum or difference of two times that are not both durations. Others give `None`.
    pub(super) fn on_times(
        &mut self,
        operator: &str,
        left: &Value,
        right: &Value,
    ) -> Ran<Option<Value>> {
        use Measure::*;
        let time = |value: &Value| match value {
            Value::Typed(Type::Integer(of), cells) => {
                Some((of.clone(), of.clock()?.measure, cells[0]))
            }
            _ => None,
        };
        let Some(sides) = time(left).zip(time(right)).map(<[_; 2]>::from) else { return Ok(None) };
        let (op, measure) = match (sides[0].1, operator, sides[1].1) {
            (Duration | S5, _, Duration | S5) => return Ok(None),
            (point @ (TimeOfDay | Moment), "+", Duration | S5)
            | (Duration | S5, "+", point @ (TimeOfDay | Moment)) => (BitsOp::Add, point),
            (point @ (TimeOfDay | Moment), "-", Duration | S5) => (BitsOp::Subtract, point),
            (Date, "+", TimeOfDay) => (BitsOp::Add, Moment),
            (TimeOfDay, "-", TimeOfDay) | (Date | Moment, "-", Date | Moment) => {
                (BitsOp::Subtract, Duration)
            }
            _ => return unsupported(format!("`{operator}` on these kinds of time")),
        };
        let of = Integer::time(measure, sides.iter().any(|side| side.0.is_long()));
        let words = sides.map(|(own, _, word)| self.rescaled(word, &own, &of));
        Ok(Some(Value::one(Type::Integer(of), self.terms.apply(op, &words))))
    }
}
