//! From gates back to formulas over the bits of variables.

use quod_sat::{Aig, Lit};
use quod_term::{FloatOp, Op, Sort, Term, Terms, Value};

/// For each variable of `aig` that `roots` read, the formula that it stands for. `words` pairs
/// terms with the inputs that are their bits; every other input is false.
pub fn signals<'a>(
    aig: &Aig,
    roots: impl IntoIterator<Item = Lit>,
    words: impl IntoIterator<Item = (Term, &'a [Lit])>,
    terms: &mut Terms,
) -> Vec<Term> {
    let needed = aig.cone(roots);
    let mut signals = vec![Term::FALSE; needed.len()];
    for (word, bits) in words {
        for (position, bit) in bits.iter().enumerate().filter(|(_, bit)| needed[bit.variable()]) {
            signals[bit.variable()] = bit_of(terms, word, position as u64);
        }
    }
    for gate in (0..needed.len()).filter(|&gate| needed[gate]) {
        if let Some(fanins) = aig.fanins(gate) {
            let fanins =
                fanins.map(|fanin| terms.signed(signals[fanin.variable()], !fanin.is_negated()));
            signals[gate] = terms.and(fanins);
        }
    }
    signals
}

/// The formula for one of the bits that [`Value::to_bits`] lists.
fn bit_of(terms: &mut Terms, word: Term, position: u64) -> Term {
    match terms.sort(word) {
        Sort::Bool => word,
        Sort::Bits(_) => terms.bit(word, position as u32),
        Sort::Float(_) => {
            let encoding = terms.apply(FloatOp::ToBits, &[word]);
            terms.bit(encoding, position as u32)
        }
        Sort::Array(array) => {
            let [index_bits, width] =
                [array.index(), array.element()].map(|sort| sort.bit_count().expect("blasted"));
            let index: Vec<bool> =
                (0..index_bits).map(|bit| (position / width) >> bit & 1 == 1).collect();
            let index = terms.constant(Value::from_bits(array.index(), &index));
            let element = terms.apply(Op::Select, &[word, index]);
            bit_of(terms, element, position % width)
        }
        Sort::Int | Sort::Real => unreachable!("numbers are not blasted"),
    }
}
