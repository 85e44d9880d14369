//! Conversions from and to strings.

use super::{Incident, Machine, Ran, unsupported};
use crate::types::{Family, Integer, Type};
use quod_term::{BitsOp, IBig, Term, UBig};

/// The most characters of an integer, with its sign.
fn width(of: &Integer) -> u32 {
    of.range().1.ilog10() + 2
}

impl Machine<'_> {
    /// A string of `letters`, each of which has `unit` bits.
    pub(super) fn text(&mut self, letters: &[u16], unit: u32) -> (Type, Term) {
        let bytes =
            letters.iter().flat_map(|own| own.to_le_bytes().into_iter().take(unit as usize / 8));
        let (length, word) =
            (letters.len().max(1) as u32, UBig::from_le_bytes(&Vec::from_iter(bytes)));
        (Type::Text(length, unit), self.terms.bits(unit * length, IBig::from(word)))
    }

    /// A string of the form `from` in the form `to`. Each is a length and the bits of a letter.
    pub(super) fn text_as(&mut self, text: Term, from: (u32, u32), to: (u32, u32)) -> Term {
        if from.1 == to.1 {
            return self.terms.resize(text, to.0 * to.1, false);
        }
        let (mut letters, mut lost) = (Vec::new(), Vec::new());
        for position in (0..from.0.min(to.0)).rev() {
            let letter = self.letter(text, position, from.1);
            let new = self.terms.resize(letter, to.1, false);
            let back = self.terms.resize(new, from.1, false);
            lost.extend((to.1 < from.1).then(|| self.terms.different(back, letter)));
            letters.push(new);
        }
        let lost = self.terms.or(lost);
        self.stop(Incident::Unsupported("a wide character in a narrow string".into()), lost);
        let whole = self.joined(letters);
        self.terms.resize(whole, to.0 * to.1, false)
    }

    /// A value of the type `of` as a narrow string, with its greatest length.
    pub(super) fn spelled(&mut self, word: Term, of: &Type) -> Ran<(Term, u32)> {
        let of = match of {
            Type::Bool => {
                let [yes, no] =
                    [b"TRUE\0", b"FALSE"].map(|own| self.text(&own.map(u16::from), 8).1);
                return Ok((self.terms.ite(word, yes, no), 5));
            }
            Type::Integer(of) if of.clock().is_none() && !of.is_named() => of,
            _ => {
                return unsupported(format!(
                    "{} as a string, on which makers disagree",
                    of.describe()
                ));
            }
        };
        let (length, [zero, ten]) = (width(of), [0, 10].map(|own| self.terms.bits(of.bits, own)));
        let is_negative =
            if of.is_signed { self.terms.bit(word, of.bits - 1) } else { Term::FALSE };
        let negated = self.terms.apply(BitsOp::Subtract, &[zero, word]);
        let (mut rest, mut text) =
            (self.terms.ite(is_negative, negated, word), self.terms.bits(8 * length, 0));
        let mut put_first = |this: &mut Self, letter: Term, when: Term| {
            let kept = this.terms.resize(text, 8 * (length - 1), false);
            let longer = this.joined([kept, letter]);
            text = this.terms.ite(when, longer, text);
        };
        for position in 1..length {
            let digit = self.terms.apply(BitsOp::UnsignedRemainder, &[rest, ten]);
            let halves = [self.terms.bits(4, 3), self.terms.resize(digit, 4, false)];
            let (letter, is_left) = (self.joined(halves), self.terms.different(rest, zero));
            put_first(self, letter, if position == 1 { Term::TRUE } else { is_left });
            rest = self.terms.apply(BitsOp::UnsignedDivide, &[rest, ten]);
        }
        let minus = self.terms.bits(8, b'-');
        put_first(self, minus, is_negative);
        Ok((text, length))
    }

    /// What a string of `length` letters says. Any but a decimal number that fits gives any integer.
    pub(super) fn parsed(
        &mut self,
        text: Term,
        (length, unit): (u32, u32),
        to: &Type,
    ) -> Ran<Term> {
        let to = match to {
            Type::Bool => {
                let (_, yes) = self.text(&b"TRUE".map(u16::from), unit);
                let [text, yes] =
                    [text, yes].map(|own| self.terms.resize(own, unit * length.max(4), false));
                return Ok(self.terms.equal(text, yes));
            }
            Type::Integer(to) if to.family == Family::Character => {
                let first = self.text_as(text, (length, unit), (1, to.bits));
                return Ok(first);
            }
            Type::Integer(to) if to.clock().is_none() => to,
            _ => {
                return unsupported(format!(
                    "a string as {}, on which makers disagree",
                    to.describe()
                ));
            }
        };
        // Wide enough for every string that is not too long.
        let (most, bits) = (width(to), to.bits + 9);
        let text = self.terms.resize(text, unit * length.max(most + 1), false);
        let letters = Vec::from_iter((0..=most).map(|position| self.letter(text, position, unit)));
        let [end, naught, nine, plus, minus] =
            [0, b'0', 9, b'+', b'-'].map(|own| self.terms.bits(unit, own));
        let [zero, ten] = [0, 10].map(|own| self.terms.bits(bits, own));
        let [is_positive, is_negative] =
            [plus, minus].map(|sign| self.terms.equal(letters[0], sign));
        let has_sign = self.terms.or([is_positive, is_negative]);
        let first_digit = self.terms.ite(has_sign, letters[1], letters[0]);
        let mut demands = vec![
            self.terms.different(first_digit, end),
            self.terms.equal(letters[most as usize], end),
        ];
        let mut number = zero;
        for (position, &letter) in letters[..most as usize].iter().enumerate() {
            let digit = self.terms.apply(BitsOp::Subtract, &[letter, naught]);
            let is_other = self.terms.apply(BitsOp::UnsignedLess, &[nine, digit]);
            let may_be = if position == 0 { has_sign } else { self.terms.equal(letter, end) };
            demands.push(self.terms.implies(is_other, may_be));
            let parts = [
                self.terms.apply(BitsOp::Multiply, &[number, ten]),
                self.terms.resize(digit, bits, false),
            ];
            let longer = self.terms.apply(BitsOp::Add, &parts);
            number = self.terms.ite(is_other, number, longer);
        }
        let negated = self.terms.apply(BitsOp::Subtract, &[zero, number]);
        let exact = self.terms.ite(is_negative, negated, number);
        let result = self.terms.resize(exact, to.bits, false);
        let kept = self.terms.resize(result, bits, to.is_signed);
        demands.push(self.terms.equal(kept, exact));
        let is_plain = self.terms.and(demands);
        let is_odd = self.terms.not(is_plain);
        Ok(self.undefined_if(is_odd, result))
    }
}
