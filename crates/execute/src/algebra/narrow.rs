//! The theorem on double rounding (Figueroa; for subnormals, Roux). To add, subtract, multiply, divide
//! or take a square root in a format with at least twice the precision and two bits more, and then to
//! round to the operands' format, is the same as to do it there. No SAT solver finds that out.

use quod_term::{FloatOp, FloatSort, Op, Rounding, Sort, Term, Terms};

/// Whether `wide` has the precision, and has every exact result among its normal numbers.
fn is_innocuous(narrow: FloatSort, wide: FloatSort) -> bool {
    let smallest = narrow.bias() + i64::from(narrow.significand());
    wide.significand() >= 2 * narrow.significand() + 2 && wide.bias() >= 2 * smallest
}

/// `value` rounded to `narrow`, as one operation in that format, if the theorem applies.
pub(super) fn narrowed(terms: &mut Terms, value: Term, narrow: FloatSort) -> Option<Term> {
    use FloatOp::{Add, Convert, Divide, Multiply, SquareRoot, Subtract};
    const NEAREST: Rounding = Rounding::NearestEven;
    let (Op::Float(op), Sort::Float(wide)) = (terms.op(value), terms.sort(value)) else {
        return None;
    };
    if !matches!(
        op,
        Add(NEAREST)
            | Subtract(NEAREST)
            | Multiply(NEAREST)
            | Divide(NEAREST)
            | SquareRoot(NEAREST)
    ) || !is_innocuous(narrow, wide)
    {
        return None;
    }
    let given = terms.arguments(value).to_vec();
    let original = |operand: Term| match (terms.op(operand), terms.arguments(operand)) {
        (Op::Float(Convert(..)), &[inner]) => {
            (terms.sort(inner) == Sort::Float(narrow)).then_some(inner)
        }
        (Op::Constant(_), _) => {
            let rounded = terms.apply(Convert(narrow, NEAREST), &[operand]);
            (terms.apply(Convert(wide, NEAREST), &[rounded]) == operand).then_some(rounded)
        }
        _ => None,
    };
    let mut operands: Vec<Term> = given.into_iter().map(original).collect::<Option<_>>()?;
    if let Add(_) | Multiply(_) = op {
        operands.sort_unstable();
    }
    Some(terms.apply(op, &operands))
}

#[cfg(test)]
mod tests {
    use super::*;
    use quod_term::{Evaluator, Value};

    /// Whether the rewrite applies, and whether the two ways agree on all operands.
    fn compare(narrow: FloatSort, wide: FloatSort, op: FloatOp) -> (bool, bool) {
        let (terms, nearest) = (&mut Terms::new(), Rounding::NearestEven);
        let count = if let FloatOp::SquareRoot(_) = op { 1 } else { 2 };
        let inputs = ["x", "y"].map(|name| terms.variable(name, Sort::Float(narrow)));
        let widened = inputs.map(|input| terms.apply(FloatOp::Convert(wide, nearest), &[input]));
        let (result, once) =
            (terms.apply(op, &widened[..count]), terms.apply(op, &inputs[..count]));
        let (twice, rewritten) = (
            terms.apply(FloatOp::Convert(narrow, nearest), &[result]),
            narrowed(terms, result, narrow),
        );
        let (mut evaluator, all) =
            (Evaluator::new(terms, [once, twice]), || Value::all(Sort::Float(narrow)));
        let agrees = all().flat_map(|x| all().map(move |y| (x.clone(), y))).all(|(x, y)| {
            evaluator.assign(terms, &[(inputs[0], x), (inputs[1], y)]);
            evaluator.get(once) == evaluator.get(twice)
        });
        (rewritten == Some(once), agrees)
    }

    #[test]
    fn the_theorem_holds_for_all_values_of_small_formats() {
        use FloatOp::{Add, Divide, Multiply, SquareRoot, Subtract};
        let (format, nearest) = (
            |exponent, significand| FloatSort::new(exponent, significand).unwrap(),
            Rounding::NearestEven,
        );
        for (narrow, wide) in [
            (format(2, 2), format(4, 6)),
            (format(3, 3), format(5, 8)),
            (format(3, 4), format(5, 10)),
            (format(2, 5), format(5, 12)),
        ] {
            for op in [Add, Subtract, Multiply, Divide, SquareRoot] {
                assert_eq!(
                    compare(narrow, wide, op(nearest)),
                    (true, true),
                    "{narrow:?} {:?}",
                    op(nearest)
                );
            }
        }
        assert_eq!(compare(format(3, 4), format(5, 5), Divide(nearest)), (false, false));
        assert!(
            is_innocuous(FloatSort::SINGLE, FloatSort::DOUBLE)
                && !is_innocuous(FloatSort::DOUBLE, format(15, 64))
        );
    }
}
