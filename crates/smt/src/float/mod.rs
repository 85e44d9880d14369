//! Circuits for floating-point operations. A float is its IEEE encoding, and every circuit gives
//! NaN the same one, so that identity of floats is equality of bits.

mod arithmetic;
mod number;

use crate::arithmetic::{self as word, sign};
use number::{Number, constant, or_nan, pad};
use quod_sat::{Aig, Lit};
use quod_term::{FloatOp, FloatSort, Rounding, Sort};

/// What `bits` must satisfy to encode a value of `sort`.
pub fn conditions(aig: &mut Aig, mut sort: Sort, bits: &[Lit]) -> Vec<Lit> {
    while let Sort::Array(array) = sort {
        sort = array.element();
    }
    let Sort::Float(format) = sort else { return Vec::new() };
    let condition = |float: &[Lit]| {
        let canonical = canonical(aig, format, float);
        word::equal(aig, float, &canonical)
    };
    bits.chunks(format.width() as usize).map(condition).collect()
}

fn canonical(aig: &mut Aig, format: FloatSort, bits: &[Lit]) -> Vec<Lit> {
    let nan = classify(aig, FloatOp::IsNan, format, bits);
    or_nan(aig, format, nan, bits)
}

/// The bits of `op`, whose first argument has the sort `from`.
pub fn operation(aig: &mut Aig, op: FloatOp, from: Sort, arguments: &[&[Lit]]) -> Vec<Lit> {
    let (first, rounding) = (arguments[0], op.rounding().unwrap_or(Rounding::NearestEven));
    let format = match (op, from) {
        (FloatOp::FromBits(to), _) => return canonical(aig, to, first),
        (_, Sort::Float(format))
        | (FloatOp::FromSigned(format, _) | FloatOp::FromUnsigned(format, _), _) => format,
        _ => unreachable!("reals are declined before their users"),
    };
    let (to, length) = match op {
        FloatOp::Convert(to, _) => (to, to.width()),
        FloatOp::ToSigned(width, _) | FloatOp::ToUnsigned(width, _) => (format, width),
        _ => (format, format.width()),
    };
    // Room for the sum of two exponents, each lowered by normalisation, and a difference of that.
    let longest = length.max(first.len() as u32).ilog2() + 1;
    let width = format.exponent().max(to.exponent()).max(longest) as usize + 3;
    let plain =
        |aig: &mut Aig, position: usize| Number::unpack(aig, format, arguments[position], width);
    let unpack = |aig: &mut Aig, position: usize| plain(aig, position).normalise(aig);
    let pair = |aig: &mut Aig| (unpack(aig, 0), unpack(aig, 1));
    let result = match op {
        FloatOp::ToBits => return first.to_vec(),
        FloatOp::Negate | FloatOp::Absolute => {
            let negative = classify(aig, FloatOp::IsPositive, format, first);
            let negative = if op == FloatOp::Negate { negative } else { Lit::FALSE };
            return [&first[..first.len() - 1], &[negative]].concat();
        }
        FloatOp::Equal | FloatOp::Less | FloatOp::LessEqual => {
            return vec![compare(aig, op, format, first, arguments[1])];
        }
        FloatOp::IsNan
        | FloatOp::IsInfinite
        | FloatOp::IsZero
        | FloatOp::IsNormal
        | FloatOp::IsSubnormal
        | FloatOp::IsNegative
        | FloatOp::IsPositive => return vec![classify(aig, op, format, first)],
        FloatOp::ToSigned(..) | FloatOp::ToUnsigned(..) => {
            let (number, signed) = (plain(aig, 0), matches!(op, FloatOp::ToSigned(..)));
            return to_integer(aig, &number, rounding, length as usize, signed);
        }
        FloatOp::RoundToIntegral(_) => {
            return number::round_to_integral(aig, format, rounding, first);
        }
        FloatOp::Add(_) | FloatOp::Subtract(_) => {
            let (left, mut right) = (plain(aig, 0), plain(aig, 1));
            right.negative = right.negative ^ matches!(op, FloatOp::Subtract(_));
            arithmetic::add(aig, &left, &right, rounding)
        }
        FloatOp::Multiply(_) => {
            let (left, right) = pair(aig);
            arithmetic::multiply(aig, &left, &right)
        }
        FloatOp::MultiplyAdd(_) => {
            let ((left, right), addend) = (pair(aig), unpack(aig, 2));
            let product = arithmetic::multiply(aig, &left, &right).normalise(aig);
            arithmetic::add(aig, &product, &addend, rounding)
        }
        FloatOp::Divide(_) => {
            let (left, right) = pair(aig);
            arithmetic::divide(aig, &left, &right)
        }
        FloatOp::Remainder => {
            let (left, right) = pair(aig);
            arithmetic::remainder(aig, format, &left, &right)
        }
        FloatOp::SquareRoot(_) => {
            let number = unpack(aig, 0);
            arithmetic::square_root(aig, &number)
        }
        FloatOp::Convert(..) => unpack(aig, 0),
        FloatOp::FromSigned(..) => {
            Number::integer(sign(first), word::negate_if(aig, sign(first), first), width)
        }
        FloatOp::FromUnsigned(..) => Number::integer(Lit::FALSE, first.to_vec(), width),
        FloatOp::FromBits(_) | FloatOp::ToReal => unreachable!("handled or declined before"),
    };
    result.pack(aig, to, rounding)
}

fn classify(aig: &mut Aig, test: FloatOp, format: FloatSort, bits: &[Lit]) -> Lit {
    let (fraction, field) = bits[..bits.len() - 1].split_at(format.significand() as usize - 1);
    let (special, hidden, payload) = (aig.all(field), aig.any(field), aig.any(fraction));
    let nan = aig.and(special, payload);
    match test {
        FloatOp::IsNan => nan,
        FloatOp::IsInfinite => aig.and(special, !payload),
        FloatOp::IsZero => aig.and(!hidden, !payload),
        FloatOp::IsNormal => aig.and(hidden, !special),
        FloatOp::IsSubnormal => aig.and(!hidden, payload),
        _ => aig.and(!nan, sign(bits) ^ (test == FloatOp::IsPositive)),
    }
}

fn compare(aig: &mut Aig, op: FloatOp, format: FloatSort, left: &[Lit], right: &[Lit]) -> Lit {
    // As unsigned numbers, these keys are in the order of the floats. Both zeros have one key.
    let [left_key, right_key] = [left, right].map(|bits| {
        let zero = classify(aig, FloatOp::IsZero, format, bits);
        let negative = aig.and(sign(bits), !zero);
        let size = bits[..bits.len() - 1].iter().map(|&bit| aig.xor(bit, negative));
        size.chain([!negative]).collect::<Vec<Lit>>()
    });
    let ordered = match op {
        FloatOp::Equal => word::equal(aig, &left_key, &right_key),
        FloatOp::Less => word::less(aig, &left_key, &right_key),
        _ => !word::less(aig, &right_key, &left_key),
    };
    let nans = [left, right].map(|bits| classify(aig, FloatOp::IsNan, format, bits));
    aig.all(&[ordered, !nans[0], !nans[1]])
}

fn to_integer(
    aig: &mut Aig,
    number: &Number,
    rounding: Rounding,
    width: usize,
    signed: bool,
) -> Vec<Lit> {
    let room = width.max(number.significand.len());
    let size = number.whole_part(aig, rounding, room);
    let value = word::negate_if(aig, number.negative, &pad(0, &size, 1));
    let (low, high) = value.split_at(width);
    let extension = if signed { sign(low) } else { Lit::FALSE };
    let fits = word::equal(aig, high, &vec![extension; high.len()]);
    let huge = number.reaches(aig, room as i64);
    let valid = aig.all(&[fits, !huge, !number.nan, !number.infinite]);
    word::choose(aig, valid, low, &constant(0, width))
}
