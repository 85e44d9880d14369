//! Spells out, for outside solvers, what SMT-LIB lacks or leaves open: the results of some float
//! conversions, and small constant arrays.

use quod_base::Map;
use quod_term::{FloatOp, FloatSort, FloatValue, IBig, Op, Rounding, Sort, Term, Terms, Value};

/// Remembers its results, which hold only as long as the formulas that it gave stay asserted.
#[derive(Default)]
pub(crate) struct Total(Map<Term, Term>);

impl Total {
    /// A formula whose meaning in SMT-LIB is the meaning of `formula` in quod.
    pub fn apply(&mut self, terms: &mut Terms, formula: Term, max_table: u64) -> Term {
        let is_table = |sort| {
            let Sort::Array(array) = sort else { return false };
            array.index().value_count().is_some_and(|count| count <= max_table)
        };
        if terms.all_sorts(|sort| !sort.has_floats() && !is_table(sort)) {
            return formula;
        }
        let mut parts = Vec::new();
        for below in terms.subterms_until([formula], |below| self.0.contains_key(&below)) {
            if matches!(terms.op(below), Op::Constant(_) | Op::Fill) && is_table(terms.sort(below))
            {
                let filling = terms.arguments(below).last().map(|element| self.0[element]);
                self.0.insert(below, table(terms, below, filling, &mut parts));
                continue;
            }
            let term = terms.map_arguments(below, |argument| self.0[&argument]);
            let image = match terms.op(term) {
                Op::Float(FloatOp::ToBits) => encoding(terms, term, &mut parts),
                Op::Float(
                    op @ (FloatOp::ToReal | FloatOp::ToSigned(..) | FloatOp::ToUnsigned(..)),
                ) => {
                    let defined = has_result(terms, op, terms.arguments(term)[0]);
                    let zero = terms.constant(Value::zero(terms.sort(term)));
                    terms.ite(defined, term, zero)
                }
                _ => term,
            };
            self.0.insert(below, image);
        }
        terms.and(parts.into_iter().chain([self.0[&formula]]))
    }
}

/// A new array variable that holds `filling` everywhere, or else what the constant `array` holds.
fn table(
    terms: &mut Terms,
    array: Term,
    filling: Option<Term>,
    definitions: &mut Vec<Term>,
) -> Term {
    let Sort::Array(sort) = terms.sort(array) else { unreachable!("a table is an array") };
    let table = terms.variable("table", Sort::Array(sort));
    for index in Value::all(sort.index()) {
        let index = terms.constant(index);
        let element = filling.unwrap_or_else(|| terms.apply(Op::Select, &[array, index]));
        let read = terms.apply(Op::Select, &[table, index]);
        definitions.push(terms.equal(read, element));
    }
    table
}

fn format_of(terms: &Terms, float: Term) -> FloatSort {
    let Sort::Float(format) = terms.sort(float) else { unreachable!("sorts are checked") };
    format
}

/// SMT-LIB has only the inverse of this operation, so its result is a new variable.
fn encoding(terms: &mut Terms, term: Term, definitions: &mut Vec<Term>) -> Term {
    let float = terms.arguments(term)[0];
    let (format, bits) = (format_of(terms, float), terms.variable("encoding", terms.sort(term)));
    let decoded = terms.apply(FloatOp::FromBits(format), &[bits]);
    definitions.push(terms.equal(decoded, float));
    let is_nan = terms.apply(FloatOp::IsNan, &[float]);
    let nan = terms.constant(Value::Bits(FloatValue::nan(format).to_bits()));
    terms.ite(is_nan, nan, bits)
}

/// Whether `float` is finite and, once rounded, in the range that `op` converts to.
fn has_result(terms: &mut Terms, op: FloatOp, mut float: Term) -> Term {
    let (range, rounding) = match op {
        FloatOp::ToSigned(width, rounding) => {
            let half = IBig::ONE << (width as usize - 1);
            ([-&half, half - 1], rounding)
        }
        FloatOp::ToUnsigned(width, rounding) => {
            ([IBig::ZERO, (IBig::ONE << width as usize) - 1], rounding)
        }
        _ => {
            let tests = [FloatOp::IsNan, FloatOp::IsInfinite].map(|op| terms.apply(op, &[float]));
            let special = terms.or(tests);
            return terms.not(special);
        }
    };
    let mut format = format_of(terms, float);
    // With so short an exponent, rounding to an integer could overflow.
    while format.bias() < format.significand().into() {
        format = FloatSort::new(format.exponent() + 1, format.significand()).expect("in range");
    }
    if Sort::Float(format) != terms.sort(float) {
        float = terms.apply(FloatOp::Convert(format, rounding), &[float]);
    }
    let rounded = terms.apply(FloatOp::RoundToIntegral(rounding), &[float]);
    let [least, greatest] = range.map(|bound| {
        terms.constant(Value::Float(FloatValue::round(format, Rounding::TowardZero, &bound.into())))
    });
    let bounds = [[least, rounded], [rounded, greatest]];
    let bounds = bounds.map(|pair| terms.apply(FloatOp::LessEqual, &pair));
    terms.and(bounds)
}
