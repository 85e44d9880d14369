//! The standard functions on strings. A position outside a string selects nothing.

use super::{Machine, Ran, error};
use crate::types::{DINT, Family, INT, Type, Value};
use quod_term::{BitsOp, Term};

/// The most characters of a result, and of a string that a function takes.
const LONGEST: u32 = 1 << 11;

impl Machine<'_> {
    pub(super) fn letter(&mut self, text: Term, position: u32, unit: u32) -> Term {
        self.terms.extract(text, unit * (position + 1) - 1, unit * position)
    }

    /// One word of `parts`, of which the first is the highest.
    pub(super) fn joined(&mut self, parts: impl IntoIterator<Item = Term>) -> Term {
        let concatenate = |high, low| self.terms.apply(BitsOp::Concat, &[high, low]);
        parts.into_iter().reduce(concatenate).expect("a part")
    }

    /// `text` with its first letter highest, so that words compare as strings do.
    pub(super) fn reversed(&mut self, text: Term, length: u32, unit: u32) -> Term {
        let letters = Vec::from_iter((0..length).map(|position| self.letter(text, position, unit)));
        self.joined(letters)
    }

    /// The position of the first zero, as a word of 32 bits.
    fn length(&mut self, text: Term, most: u32, unit: u32) -> Term {
        let (zero, all) = (self.terms.bits(unit, 0), self.terms.bits(32, most));
        (0..most).rfold(all, |later, position| {
            let (letter, here) = (self.letter(text, position, unit), self.terms.bits(32, position));
            let ends = self.terms.equal(letter, zero);
            self.terms.ite(ends, here, later)
        })
    }

    /// `text` moved by `count` characters, of which a negative number is none.
    fn moved(&mut self, op: BitsOp, text: Term, count: Term, unit: u32) -> Term {
        let bits = self.terms.sort(text).bit_count().expect("a word") as u32;
        let [zero, most, scale] =
            [0, bits / unit, unit.ilog2()].map(|number| self.terms.bits(32, number));
        let [is_negative, is_short] =
            [zero, most].map(|bound| self.terms.apply(BitsOp::SignedLess, &[count, bound]));
        let count = self.terms.ite(is_short, count, most);
        let count = self.terms.ite(is_negative, zero, count);
        let distance = self.terms.apply(BitsOp::ShiftLeft, &[count, scale]);
        let distance = self.terms.resize(distance, bits, false);
        self.terms.apply(op, &[text, distance])
    }

    fn left(&mut self, text: Term, count: Term, unit: u32) -> Term {
        let rest = self.moved(BitsOp::ShiftRight, text, count, unit);
        let rest = self.moved(BitsOp::ShiftLeft, rest, count, unit);
        self.terms.apply(BitsOp::Xor, &[text, rest])
    }

    /// Any word as a string: all after its first zero is cleared.
    pub(super) fn terminated(&mut self, word: Term, most: u32, unit: u32) -> Term {
        let length = self.length(word, most, unit);
        self.left(word, length, unit)
    }

    /// `LEN`, `LEFT`, `RIGHT`, `MID`, `CONCAT`, `INSERT`, `DELETE`, `REPLACE` and `FIND`.
    pub(super) fn on_strings(&mut self, name: &str, arguments: Vec<Value>) -> Ran<Value> {
        let form = |value: &Value| match value {
            Value::Typed(Type::Text(length, unit), _) => (*length, *unit),
            Value::Typed(Type::Integer(of), _) if of.family == Family::Character => (1, of.bits),
            _ => (0, 8),
        };
        let (size, unit) = (
            |value: &Value| form(value).0,
            arguments.iter().map(|own| form(own).1).max().unwrap_or(8),
        );
        let (most, mut texts, mut numbers) =
            (arguments.iter().map(size).sum::<u32>().clamp(1, LONGEST), Vec::new(), Vec::new());
        for argument in arguments {
            match size(&argument) {
                0 => numbers.extend(self.converted(argument, &Type::Integer(DINT), false)?),
                _ => texts.extend(self.converted(argument, &Type::Text(most, unit), false)?),
            }
        }
        let one = self.terms.bits(32, 1);
        let parts = match (name, &texts[..], &numbers[..]) {
            ("LEN", &[text], []) => {
                let length = self.length(text, most, unit);
                return Ok(Value::one(Type::Integer(INT), self.terms.resize(length, 16, false)));
            }
            ("FIND", &[text, sought], []) => {
                let (length, nothing, mut found) = (
                    self.length(sought, most, unit),
                    self.terms.bits(unit * most, 0),
                    self.terms.bits(16, 0),
                );
                let ones = self.terms.bits(unit * most, -1);
                let (mask, is_sought) =
                    (self.left(ones, length, unit), self.terms.different(sought, nothing));
                for position in (0..most).rev() {
                    let rest = self.terms.extract(text, unit * most - 1, unit * position);
                    let rest = self.terms.resize(rest, unit * most, false);
                    let (start, here) = (
                        self.terms.apply(BitsOp::And, &[rest, mask]),
                        self.terms.bits(16, position + 1),
                    );
                    let fits = [self.terms.equal(start, sought), is_sought];
                    let fits = self.terms.and(fits);
                    found = self.terms.ite(fits, here, found);
                }
                return Ok(Value::one(Type::Integer(INT), found));
            }
            ("CONCAT", [_, ..], []) => texts,
            ("LEFT", &[text], &[count]) => vec![self.left(text, count, unit)],
            ("RIGHT", &[text], &[count]) => {
                let length = self.length(text, most, unit);
                let skipped = self.terms.apply(BitsOp::Subtract, &[length, count]);
                vec![self.moved(BitsOp::ShiftRight, text, skipped, unit)]
            }
            ("INSERT", &[text, new], &[after]) => {
                vec![
                    self.left(text, after, unit),
                    new,
                    self.moved(BitsOp::ShiftRight, text, after, unit),
                ]
            }
            ("MID" | "DELETE", &[text], &[count, position])
            | ("REPLACE", &[text, _], &[count, position]) => {
                let before = self.terms.apply(BitsOp::Subtract, &[position, one]);
                let rest = self.moved(BitsOp::ShiftRight, text, before, unit);
                match name {
                    "MID" => vec![self.left(rest, count, unit)],
                    _ => [
                        &[self.left(text, before, unit)],
                        &texts[1..],
                        &[self.moved(BitsOp::ShiftRight, rest, count, unit)],
                    ]
                    .concat(),
                }
            }
            _ => return error(format!("`{name}` does not take these arguments")),
        };
        let joined = parts.into_iter().reduce(|start, rest| {
            let length = self.length(start, most, unit);
            let rest = self.moved(BitsOp::ShiftLeft, rest, length, unit);
            self.terms.apply(BitsOp::Or, &[start, rest])
        });
        Ok(Value::one(Type::Text(most, unit), joined.expect("a part")))
    }
}
