//! Spells out, for outside solvers, the results of float conversions that SMT-LIB leaves open.

use quod_base::Map;
use quod_term::{FloatOp, FloatSort, FloatValue, IBig, Op, Rounding, Sort, Term, Terms, Value};

/// Remembers its results, which hold only as long as the formulas that it gave stay asserted.
#[derive(Default)]
pub(crate) struct Total(Map<Term, Term>);

impl Total {
    /// A formula whose meaning in SMT-LIB is the meaning of `formula` in quod.
    pub fn apply(&mut self, terms: &mut Terms, formula: Term) -> Term {
        if terms.all_sorts(|sort| !sort.has_floats()) {
            return formula;
        }
        let mut parts = Vec::new();
        for below in terms.subterms_until([formula], |below| self.0.contains_key(&below)) {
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
