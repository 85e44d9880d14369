//! Circuits for operations on words. A word is a slice of literals, least significant first.

use quod_sat::{Aig, Lit};

/// The sign bit.
pub fn sign(word: &[Lit]) -> Lit {
    word[word.len() - 1]
}

/// Every bit negated.
pub fn invert(word: &[Lit]) -> Vec<Lit> {
    word.iter().map(|&bit| !bit).collect()
}

/// `gate` applied to each pair of bits.
pub fn bitwise(
    aig: &mut Aig,
    left: &[Lit],
    right: &[Lit],
    gate: impl Fn(&mut Aig, Lit, Lit) -> Lit,
) -> Vec<Lit> {
    left.iter().zip(right).map(|(&left, &right)| gate(aig, left, right)).collect()
}

/// One of two words.
pub fn choose(aig: &mut Aig, condition: Lit, then: &[Lit], otherwise: &[Lit]) -> Vec<Lit> {
    bitwise(aig, then, otherwise, |aig, then, otherwise| aig.ite(condition, then, otherwise))
}

/// Whether two words are equal.
pub fn equal(aig: &mut Aig, left: &[Lit], right: &[Lit]) -> Lit {
    let same = bitwise(aig, left, right, |aig, left, right| !aig.xor(left, right));
    aig.all(&same)
}

/// Whether `left` is below `right` as unsigned numbers.
pub fn less(aig: &mut Aig, left: &[Lit], right: &[Lit]) -> Lit {
    left.iter()
        .zip(right)
        .fold(Lit::FALSE, |below, (&left, &right)| majority(aig, !left, right, below))
}

/// Whether `left` is below `right` in two's complement.
pub fn signed_less(aig: &mut Aig, left: &[Lit], right: &[Lit]) -> Lit {
    let top = left.len() - 1;
    let below = less(aig, &left[..top], &right[..top]);
    majority(aig, left[top], !right[top], below)
}

fn majority(aig: &mut Aig, first: Lit, second: Lit, carry: Lit) -> Lit {
    let (both, either) = (aig.and(first, second), aig.or(first, second));
    let carried = aig.and(either, carry);
    aig.or(both, carried)
}

/// The sum and its carry out.
pub fn add(aig: &mut Aig, left: &[Lit], right: &[Lit], mut carry: Lit) -> (Vec<Lit>, Lit) {
    let mut sum = Vec::with_capacity(left.len());
    for (&left, &right) in left.iter().zip(right) {
        let half = aig.xor(left, right);
        sum.push(aig.xor(half, carry));
        carry = majority(aig, left, right, carry);
    }
    (sum, carry)
}

/// The difference, and whether `left` is at least `right`.
pub fn subtract(aig: &mut Aig, left: &[Lit], right: &[Lit]) -> (Vec<Lit>, Lit) {
    add(aig, left, &invert(right), Lit::TRUE)
}

/// The word, negated if `condition` holds.
pub fn negate_if(aig: &mut Aig, condition: Lit, word: &[Lit]) -> Vec<Lit> {
    let flipped: Vec<Lit> = word.iter().map(|&bit| aig.xor(bit, condition)).collect();
    add(aig, &flipped, &vec![Lit::FALSE; word.len()], condition).0
}

/// The low half of the product.
pub fn multiply(aig: &mut Aig, left: &[Lit], right: &[Lit]) -> Vec<Lit> {
    // Zero bits of the multiplier drop whole rows, and a fixed order makes a*b and b*a one circuit.
    let rank =
        |word: &[Lit]| (word.iter().filter(|&&bit| bit == Lit::FALSE).count(), word.to_vec());
    let (multiplicand, multiplier) =
        if rank(left) <= rank(right) { (left, right) } else { (right, left) };
    let mut product = vec![Lit::FALSE; left.len()];
    for (shift, &bit) in multiplier.iter().enumerate().filter(|&(_, &bit)| bit != Lit::FALSE) {
        let row: Vec<Lit> =
            multiplicand[..left.len() - shift].iter().map(|&other| aig.and(bit, other)).collect();
        let (sum, _) = add(aig, &product[shift..], &row, Lit::FALSE);
        product[shift..].copy_from_slice(&sum);
    }
    product
}

/// The unsigned quotient and remainder. A zero divisor gives all ones and the dividend.
pub fn divide(aig: &mut Aig, dividend: &[Lit], divisor: &[Lit]) -> (Vec<Lit>, Vec<Lit>) {
    let mut quotient = vec![Lit::FALSE; dividend.len()];
    let mut remainder = Vec::new();
    for position in (0..dividend.len()).rev() {
        remainder.insert(0, dividend[position]);
        let (low, high) = divisor.split_at(remainder.len());
        let (difference, at_least) = subtract(aig, &remainder, low);
        let too_wide = aig.any(high);
        quotient[position] = aig.and(at_least, !too_wide);
        remainder = choose(aig, quotient[position], &difference, &remainder);
    }
    (quotient, remainder)
}

/// SMT-LIB's `bvsdiv` and `bvsrem`.
pub fn signed_divide(aig: &mut Aig, dividend: &[Lit], divisor: &[Lit]) -> (Vec<Lit>, Vec<Lit>) {
    let sizes = [dividend, divisor].map(|word| negate_if(aig, sign(word), word));
    let (quotient, remainder) = divide(aig, &sizes[0], &sizes[1]);
    let opposite = aig.xor(sign(dividend), sign(divisor));
    (negate_if(aig, opposite, &quotient), negate_if(aig, sign(dividend), &remainder))
}

/// SMT-LIB's `bvsmod`.
pub fn signed_modulo(aig: &mut Aig, dividend: &[Lit], divisor: &[Lit]) -> Vec<Lit> {
    let (_, remainder) = signed_divide(aig, dividend, divisor);
    let (opposite, inexact) = (aig.xor(sign(dividend), sign(divisor)), aig.any(&remainder));
    let adjust = aig.and(opposite, inexact);
    let (adjusted, _) = add(aig, &remainder, divisor, Lit::FALSE);
    choose(aig, adjust, &adjusted, &remainder)
}

/// The word shifted towards its low end, with `fill` coming in.
pub fn shift_right(aig: &mut Aig, word: &[Lit], distance: &[Lit], fill: Lit) -> Vec<Lit> {
    let stages = (word.len().next_power_of_two().ilog2() as usize).min(distance.len());
    let mut word = word.to_vec();
    for (stage, &bit) in distance[..stages].iter().enumerate() {
        let mut moved = word[1 << stage..].to_vec();
        moved.resize(word.len(), fill);
        word = choose(aig, bit, &moved, &word);
    }
    let beyond = aig.any(&distance[stages..]);
    choose(aig, beyond, &vec![fill; word.len()], &word)
}

/// The word shifted towards its high end.
pub fn shift_left(aig: &mut Aig, word: &[Lit], distance: &[Lit]) -> Vec<Lit> {
    let mirrored: Vec<Lit> = word.iter().rev().copied().collect();
    shift_right(aig, &mirrored, distance, Lit::FALSE).into_iter().rev().collect()
}

/// The element at `index` of an array that is laid out element by element.
pub fn select(aig: &mut Aig, array: &[Lit], index: &[Lit]) -> Vec<Lit> {
    let Some((&top, rest)) = index.split_last() else { return array.to_vec() };
    let (low, high) = array.split_at(array.len() / 2);
    match top {
        Lit::FALSE => select(aig, low, rest),
        Lit::TRUE => select(aig, high, rest),
        _ => {
            let (low, high) = (select(aig, low, rest), select(aig, high, rest));
            choose(aig, top, &high, &low)
        }
    }
}

/// The array with `element` at `index`, if `enabled`.
pub fn store(
    aig: &mut Aig,
    array: &[Lit],
    index: &[Lit],
    element: &[Lit],
    enabled: Lit,
) -> Vec<Lit> {
    let mut hits = vec![enabled];
    for &bit in index.iter().rev() {
        hits = hits.into_iter().flat_map(|hit| [aig.and(hit, !bit), aig.and(hit, bit)]).collect();
    }
    array
        .chunks(element.len())
        .zip(hits)
        .flat_map(|(old, hit)| choose(aig, hit, element, old))
        .collect()
}
