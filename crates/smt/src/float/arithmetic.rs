//! Arithmetic on normalised numbers, exact enough to be rounded once.

use super::number::{Number, add_constant, constant, pad, shift_sticky};
use crate::arithmetic::{self as word, sign};
use quod_sat::{Aig, Lit};
use quod_term::{FloatSort, Rounding};

/// `left` must be at least as wide as `right`. Subnormals of one format need not be normalised.
pub fn add(aig: &mut Aig, left: &Number, right: &Number, rounding: Rounding) -> Number {
    let width = left.significand.len();
    let key = |number: &Number| {
        let mut key = pad(width - number.significand.len(), &number.significand, 0);
        key.extend(&number.exponent);
        key.extend([!sign(&number.exponent), !number.is_zero()]);
        key
    };
    let keys = [key(left), key(right)];
    let swap = word::less(aig, &keys[0], &keys[1]);
    let large = word::choose(aig, swap, &keys[1], &keys[0]);
    let small = word::choose(aig, swap, &keys[0], &keys[1]);
    let exponent = width..width + left.exponent.len();
    let (distance, _) = word::subtract(aig, &large[exponent.clone()], &small[exponent.clone()]);
    let aligned = shift_sticky(aig, &pad(3, &small[..width], 1), &distance);
    let opposite = aig.xor(left.negative, right.negative);
    let addend: Vec<Lit> = aligned.into_iter().map(|bit| aig.xor(bit, opposite)).collect();
    let (significand, _) = word::add(aig, &pad(3, &large[..width], 1), &addend, opposite);

    let nonzero = aig.any(&significand);
    let cancelled = aig.and(opposite, !nonzero);
    let negative = aig.ite(swap, right.negative, left.negative);
    let negative = aig.ite(cancelled, Lit::from(rounding == Rounding::Down), negative);
    let negative = aig.ite(right.infinite, right.negative, negative);
    let clash = aig.all(&[left.infinite, right.infinite, opposite]);
    Number {
        nan: aig.any(&[left.nan, right.nan, clash]),
        infinite: aig.or(left.infinite, right.infinite),
        negative: aig.ite(left.infinite, left.negative, negative),
        exponent: add_constant(aig, &large[exponent], 1),
        significand,
    }
}

pub fn multiply(aig: &mut Aig, left: &Number, right: &Number) -> Number {
    let [a, b] = [left, right].map(|number| pad(0, &number.significand, number.significand.len()));
    let (infinite, zero) =
        (aig.or(left.infinite, right.infinite), aig.or(left.is_zero(), right.is_zero()));
    let clash = aig.and(infinite, zero);
    Number {
        nan: aig.any(&[left.nan, right.nan, clash]),
        infinite,
        negative: aig.xor(left.negative, right.negative),
        exponent: word::add(aig, &left.exponent, &right.exponent, Lit::TRUE).0,
        significand: word::multiply(aig, &a, &b),
    }
}

/// Takes `amount` from `rest` if it fits, and tells whether it did.
fn reduce(aig: &mut Aig, rest: &mut Vec<Lit>, amount: &[Lit]) -> Lit {
    let (difference, fits) = word::subtract(aig, rest, amount);
    *rest = word::choose(aig, fits, &difference, rest);
    fits
}

fn double(word: &[Lit]) -> Vec<Lit> {
    pad(1, &word[..word.len() - 1], 0)
}

pub fn divide(aig: &mut Aig, left: &Number, right: &Number) -> Number {
    let (mut rest, divisor) = (pad(0, &left.significand, 1), pad(0, &right.significand, 1));
    let mut quotient = Vec::new();
    for _ in 0..left.significand.len() + 2 {
        quotient.insert(0, reduce(aig, &mut rest, &divisor));
        rest = double(&rest);
    }
    quotient.insert(0, aig.any(&rest));
    let clashes =
        [aig.and(left.infinite, right.infinite), aig.and(left.is_zero(), right.is_zero())];
    Number {
        nan: aig.any(&[left.nan, right.nan, clashes[0], clashes[1]]),
        infinite: aig.or(left.infinite, right.is_zero()),
        negative: aig.xor(left.negative, right.negative),
        exponent: word::subtract(aig, &left.exponent, &right.exponent).0,
        significand: quotient.into_iter().map(|bit| aig.and(bit, !right.infinite)).collect(),
    }
}

pub fn square_root(aig: &mut Aig, number: &Number) -> Number {
    let (size, digits) = (&number.significand, number.significand.len() + 1);
    let (odd, even) = (pad(digits + 1, size, 0), pad(digits, size, 1));
    let radicand = word::choose(aig, number.exponent[0], &odd, &even);
    let (mut root, mut rest) = (Vec::new(), Vec::new());
    for pair in radicand.rchunks(2) {
        rest = [pair, &rest].concat();
        rest.resize(root.len() + 3, Lit::FALSE);
        let trial = [&[Lit::TRUE, Lit::FALSE], &root[..], &[Lit::FALSE]].concat();
        root.insert(0, reduce(aig, &mut rest, &trial));
    }
    root.insert(0, aig.any(&rest));
    let below_zero = aig.and(number.negative, !number.is_zero());
    Number {
        nan: aig.or(number.nan, below_zero),
        exponent: [&number.exponent[1..], &[sign(&number.exponent)]].concat(),
        significand: root,
        ..*number
    }
}

/// Doubles the dividend's significand modulo twice the divisor, once for each step between their
/// exponents. What is left tells both the remainder and whether the quotient is odd.
pub fn remainder(aig: &mut Aig, format: FloatSort, left: &Number, right: &Number) -> Number {
    let (distance, _) = word::subtract(aig, &left.exponent, &right.exponent);
    let doublings = add_constant(aig, &distance, 1);
    let (mut rest, divisor) = (pad(0, &left.significand, 3), pad(1, &right.significand, 2));
    for step in 0..2 * format.bias() + i64::from(format.significand()) {
        let active = word::less(aig, &constant(step, doublings.len()), &doublings);
        let mut doubled = double(&rest);
        reduce(aig, &mut doubled, &double(&divisor));
        rest = word::choose(aig, active, &doubled, &rest);
    }
    let odd = reduce(aig, &mut rest, &divisor);
    let past_half = word::less(aig, &divisor, &[&[odd], &rest[..rest.len() - 1]].concat());
    let (complement, _) = word::subtract(aig, &divisor, &rest);
    let rest = word::choose(aig, past_half, &complement, &rest);

    let unchanged = aig.any(&[sign(&doublings), right.infinite, left.is_zero()]);
    let (flip, exponent) = (aig.and(past_half, !unchanged), add_constant(aig, &right.exponent, 2));
    Number {
        nan: aig.any(&[left.nan, right.nan, left.infinite, right.is_zero()]),
        infinite: Lit::FALSE,
        negative: aig.xor(left.negative, flip),
        exponent: word::choose(aig, unchanged, &left.exponent, &exponent),
        significand: word::choose(aig, unchanged, &pad(3, &left.significand, 0), &rest),
    }
}
