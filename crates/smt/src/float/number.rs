//! Floats taken apart into sign, exponent and significand, and rounded together again.

use crate::arithmetic::{self as word, sign};
use quod_sat::{Aig, Lit};
use quod_term::{FloatSort, FloatValue, Rounding, Value};

/// A result before it is rounded.
#[derive(Clone)]
pub struct Number {
    /// Overrides all other fields.
    pub nan: Lit,
    /// Overrides the exponent and the significand.
    pub infinite: Lit,
    pub negative: Lit,
    /// The weight of the significand's top bit, in two's complement.
    pub exponent: Vec<Lit>,
    /// Of any width. Its lowest bit may stand for all that was lost below it.
    pub significand: Vec<Lit>,
}

pub fn constant(number: i64, width: usize) -> Vec<Lit> {
    (0..width).map(|position| Lit::from(number >> position.min(63) & 1 == 1)).collect()
}

pub fn add_constant(aig: &mut Aig, word: &[Lit], number: i64) -> Vec<Lit> {
    word::add(aig, word, &constant(number, word.len()), Lit::FALSE).0
}

/// `word` with `low` zeros below it and `high` zeros above.
pub fn pad(low: usize, word: &[Lit], high: usize) -> Vec<Lit> {
    [&vec![Lit::FALSE; low], word, &vec![Lit::FALSE; high]].concat()
}

/// Shifts right, and keeps in the lowest bit whether anything was lost.
pub fn shift_sticky(aig: &mut Aig, word: &[Lit], distance: &[Lit]) -> Vec<Lit> {
    let kept = word::shift_left(aig, &vec![Lit::TRUE; word.len()], distance);
    let lost = word::bitwise(aig, word, &word::invert(&kept), Aig::and);
    let mut shifted = word::shift_right(aig, word, distance, Lit::FALSE);
    shifted[0] = aig.any(&[&lost, &shifted[..1]].concat());
    shifted
}

/// `kept`, plus one if the bits `dropped` below it round its size up. The carry is the top bit.
pub fn round_bits(
    aig: &mut Aig,
    rounding: Rounding,
    negative: Lit,
    kept: &[Lit],
    dropped: &[Lit],
) -> Vec<Lit> {
    let (half, rest) = (sign(dropped), aig.any(&dropped[..dropped.len() - 1]));
    let (left, right) = match rounding {
        Rounding::NearestEven => (half, aig.or(rest, kept[0])),
        Rounding::NearestAway => (half, Lit::TRUE),
        Rounding::Up => (aig.or(half, rest), !negative),
        Rounding::Down => (aig.or(half, rest), negative),
        Rounding::TowardZero => (Lit::FALSE, Lit::FALSE),
    };
    let away = aig.and(left, right);
    word::add(aig, &pad(0, kept, 1), &constant(0, kept.len() + 1), away).0
}

/// `bits`, or the encoding of NaN if `nan` holds.
pub fn or_nan(aig: &mut Aig, format: FloatSort, nan: Lit, bits: &[Lit]) -> Vec<Lit> {
    let encoding = Value::Float(FloatValue::nan(format)).to_bits();
    word::choose(aig, nan, &encoding.into_iter().map(Lit::from).collect::<Vec<_>>(), bits)
}

impl Number {
    /// The float that `bits` encode, with an exponent of `width` bits. A subnormal is not normalised.
    pub fn unpack(aig: &mut Aig, format: FloatSort, bits: &[Lit], width: usize) -> Self {
        let (fraction, field) = bits[..bits.len() - 1].split_at(format.significand() as usize - 1);
        let (special, hidden, payload) = (aig.all(field), aig.any(field), aig.any(fraction));
        let mut biased = pad(0, field, width - field.len());
        biased[0] = aig.or(biased[0], !hidden);
        Self {
            nan: aig.and(special, payload),
            infinite: aig.and(special, !payload),
            negative: sign(bits),
            exponent: add_constant(aig, &biased, -format.bias()),
            significand: [fraction, &[hidden]].concat(),
        }
    }

    /// A whole number, with an exponent of `width` bits.
    pub fn integer(negative: Lit, size: Vec<Lit>, width: usize) -> Self {
        let exponent = constant(size.len() as i64 - 1, width);
        Self { nan: Lit::FALSE, infinite: Lit::FALSE, negative, exponent, significand: size }
    }

    /// The same number, with the top bit set unless it is zero.
    pub fn normalise(mut self, aig: &mut Aig) -> Self {
        let width = self.significand.len();
        let mut moved = constant(0, self.exponent.len());
        for stage in (0..width.next_power_of_two().ilog2() as usize).rev() {
            let (low, high) = self.significand.split_at(width - (1 << stage));
            moved[stage] = !aig.any(high);
            let shifted = pad(1 << stage, low, 0);
            self.significand = word::choose(aig, moved[stage], &shifted, &self.significand);
        }
        self.exponent = word::subtract(aig, &self.exponent, &moved).0;
        self
    }

    /// Whether a normalised number is zero.
    pub fn is_zero(&self) -> Lit {
        !sign(&self.significand)
    }

    /// The size of a number below two to the `width`, rounded to an integer of one bit more.
    pub fn whole_part(&self, aig: &mut Aig, rounding: Rounding, width: usize) -> Vec<Lit> {
        let top = constant(width as i64 - 1, self.exponent.len());
        let (distance, _) = word::subtract(aig, &top, &self.exponent);
        let wide = pad(width + 2 - self.significand.len(), &self.significand, 0);
        let shifted = shift_sticky(aig, &wide, &distance);
        round_bits(aig, rounding, self.negative, &shifted[2..], &shifted[..2])
    }

    /// Whether the exponent is at least `bound`.
    pub fn reaches(&self, aig: &mut Aig, bound: i64) -> Lit {
        !word::signed_less(aig, &self.exponent, &constant(bound, self.exponent.len()))
    }

    /// The encoding of the rounded number.
    pub fn pack(self, aig: &mut Aig, format: FloatSort, rounding: Rounding) -> Vec<Lit> {
        let (precision, field) = (format.significand() as usize, format.exponent() as usize);
        // No integer is subnormal, and saying so spares a shifter.
        let is_integer =
            self.exponent == constant(self.significand.len() as i64 - 1, self.exponent.len());
        let number = self.normalise(aig);
        let normal = if is_integer { Lit::TRUE } else { number.reaches(aig, 1 - format.bias()) };
        let least = constant(1 - format.bias(), number.exponent.len());
        let (deficit, _) = word::subtract(aig, &least, &number.exponent);
        let deficit: Vec<Lit> = deficit.into_iter().map(|bit| aig.and(bit, !normal)).collect();
        let wide =
            pad((precision + 2).saturating_sub(number.significand.len()), &number.significand, 0);
        let shifted = shift_sticky(aig, &wide, &deficit);
        let (dropped, kept) = shifted.split_at(shifted.len() - precision);

        // A carry out of the fraction runs into the exponent, as far as infinity.
        let biased = add_constant(aig, &number.exponent, format.bias());
        let mut size = kept[..precision - 1].to_vec();
        size.extend(biased[..field].iter().map(|&bit| aig.and(bit, sign(kept))));
        size = round_bits(aig, rounding, number.negative, &size, dropped);
        size.pop();

        let stays_finite = match rounding {
            Rounding::NearestEven | Rounding::NearestAway => Lit::FALSE,
            Rounding::Up => number.negative,
            Rounding::Down => !number.negative,
            Rounding::TowardZero => Lit::TRUE,
        };
        let finite = aig.and(stays_finite, !number.infinite);
        let greatest = [vec![finite; precision - 1], vec![!finite], vec![Lit::TRUE; field - 1]];
        let large = number.reaches(aig, format.bias() + 1);
        let overflow = aig.ite(number.infinite, Lit::TRUE, large);
        let nonzero = aig.or(number.infinite, !number.is_zero());
        let overflow = aig.and(overflow, nonzero);
        let mut bits = word::choose(aig, overflow, &greatest.concat(), &size);
        bits.push(number.negative);
        or_nan(aig, format, number.nan, &bits)
    }
}

/// The float that `bits` encode, rounded to a whole number. That only clears some bits and perhaps
/// adds one above them, which is far easier for a solver than to shift them out and back.
pub fn round_to_integral(
    aig: &mut Aig,
    format: FloatSort,
    rounding: Rounding,
    bits: &[Lit],
) -> Vec<Lit> {
    let (size, negative, places) =
        (&bits[..bits.len() - 1], sign(bits), format.significand() as usize - 1);
    let field = pad(0, &size[places..], 10);
    // Whether the exponent is below `bound`, for a finite number.
    let special = aig.all(&size[places..]);
    let below = |aig: &mut Aig, bound: i64| {
        let less = word::less(aig, &field, &constant(format.bias() + bound, field.len()));
        aig.and(less, !special)
    };
    let is_fraction: Vec<Lit> =
        (0..size.len())
            .map(|position| {
                if position < places { below(aig, (places - position) as i64) } else { Lit::FALSE }
            })
            .collect();
    let kept = word::bitwise(aig, size, &word::invert(&is_fraction), Aig::and);
    let (mut unit, mut halves, mut rests) = (vec![Lit::FALSE], Vec::new(), Vec::new());
    for position in 1..size.len() {
        unit.push(aig.and(is_fraction[position - 1], !is_fraction[position]));
        halves.push(aig.and(unit[position], size[position - 1]));
        rests.push(aig.and(is_fraction[position], size[position - 1]));
    }
    // The unit of a number from 1 to 2 is the exponent's lowest bit, which is 1 as the hidden bit is.
    let odd = word::bitwise(aig, size, &unit, Aig::and);
    let (odd, dropped) = ([aig.any(&odd)], [aig.any(&rests), aig.any(&halves)]);
    let away = |aig: &mut Aig, odd: [Lit; 1], dropped: [Lit; 2]| {
        let rounded = round_bits(aig, rounding, negative, &odd, &dropped);
        aig.xor(rounded[0], odd[0])
    };
    let rises = away(aig, odd, dropped);
    let step: Vec<Lit> = unit.iter().map(|&bit| aig.and(bit, rises)).collect();
    let large = word::add(aig, &kept, &step, Lit::FALSE).0;

    let encoding = |number: quod_term::RBig| -> Vec<Lit> {
        FloatValue::round(format, Rounding::NearestEven, &number)
            .to_bits()
            .bits()
            .take(size.len())
            .map(Lit::from)
            .collect()
    };
    let (half, one) =
        (encoding(quod_term::RBig::from_parts(1.into(), 2u8.into())), encoding(1.into()));
    let (under_half, over_half, nonzero) =
        (word::less(aig, size, &half), word::less(aig, &half, size), aig.any(size));
    let rest = aig.ite(under_half, nonzero, over_half);
    let (rises, is_small) = (away(aig, [Lit::FALSE], [rest, !under_half]), below(aig, 0));
    let small: Vec<Lit> = one.into_iter().map(|bit| aig.and(bit, rises)).collect();
    [word::choose(aig, is_small, &small, &large), vec![negative]].concat()
}
