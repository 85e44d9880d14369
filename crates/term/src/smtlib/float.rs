//! Floats in SMT-LIB text. Operations with results that the standard leaves open are printed, but
//! not read: a text that uses them would get only one of its meanings.

use super::Expression;
use crate::{
    BitsOp, FloatOp, FloatSort, FloatValue, Rounding, Sort, SortError, Term, Terms, Value,
};

/// The operators without indices.
fn plain(rounding: Rounding) -> [(&'static str, FloatOp); 20] {
    [
        ("fp.neg", FloatOp::Negate),
        ("fp.abs", FloatOp::Absolute),
        ("fp.add", FloatOp::Add(rounding)),
        ("fp.sub", FloatOp::Subtract(rounding)),
        ("fp.mul", FloatOp::Multiply(rounding)),
        ("fp.div", FloatOp::Divide(rounding)),
        ("fp.fma", FloatOp::MultiplyAdd(rounding)),
        ("fp.sqrt", FloatOp::SquareRoot(rounding)),
        ("fp.rem", FloatOp::Remainder),
        ("fp.roundToIntegral", FloatOp::RoundToIntegral(rounding)),
        ("fp.eq", FloatOp::Equal),
        ("fp.lt", FloatOp::Less),
        ("fp.leq", FloatOp::LessEqual),
        ("fp.isNaN", FloatOp::IsNan),
        ("fp.isInfinite", FloatOp::IsInfinite),
        ("fp.isZero", FloatOp::IsZero),
        ("fp.isNormal", FloatOp::IsNormal),
        ("fp.isSubnormal", FloatOp::IsSubnormal),
        ("fp.isNegative", FloatOp::IsNegative),
        ("fp.isPositive", FloatOp::IsPositive),
    ]
}

/// How an application of `op` starts, with its rounding.
pub(super) fn name(op: FloatOp) -> String {
    let to = |name, to: FloatSort| format!("(_ {name} {} {})", to.exponent(), to.significand());
    let name = match op {
        FloatOp::FromBits(format)
        | FloatOp::Convert(format, _)
        | FloatOp::FromSigned(format, _) => to("to_fp", format),
        FloatOp::FromUnsigned(format, _) => to("to_fp_unsigned", format),
        FloatOp::ToSigned(width, _) => format!("(_ fp.to_sbv {width})"),
        FloatOp::ToUnsigned(width, _) => format!("(_ fp.to_ubv {width})"),
        FloatOp::ToReal => "fp.to_real".into(),
        FloatOp::ToBits => "fp.to_ieee_bv".into(),
        _ => {
            let mut known = plain(op.rounding().unwrap_or(Rounding::NearestEven)).into_iter();
            known.find(|&(_, known)| known == op).expect("a named operator").0.into()
        }
    };
    op.rounding().map_or(name.clone(), |rounding| format!("{name} {}", rounding.name()))
}

fn rounding_named(name: &str) -> Option<Rounding> {
    let long = [
        "NearestTiesToEven",
        "NearestTiesToAway",
        "TowardPositive",
        "TowardNegative",
        "TowardZero",
    ];
    let fits = |&(rounding, long): &(Rounding, &str)| {
        name == rounding.name() || name.strip_prefix("round") == Some(long)
    };
    Rounding::ALL.into_iter().zip(long).find(fits).map(|(rounding, _)| rounding)
}

pub(super) fn is_reserved(name: &str) -> bool {
    name == "fp" || name.starts_with("fp.") || rounding_named(name).is_some()
}

/// The rounding that is the first argument of `application`, if that is an operation on floats.
pub(super) fn rounding(application: Expression<'_>) -> Option<Rounding> {
    let mut items = application.items();
    let head = items.next().filter(|head| head.is_list() || head.text().starts_with("fp."))?;
    rounding_named(items.next().filter(|_| head.head() != "as")?.text())
}

/// The name and the format in `(_ name exponent significand)`.
fn indexed(text: Expression<'_>) -> Option<(&str, FloatSort)> {
    let [mark, name, exponent, significand] = text.exactly("").ok()?;
    let format = FloatSort::new(exponent.text().parse().ok()?, significand.text().parse().ok()?)?;
    (mark.text() == "_").then_some((name.text(), format))
}

pub(super) fn sort(text: Expression<'_>) -> Option<Sort> {
    let format = match text.text() {
        "Float16" => FloatSort::new(5, 11),
        "Float32" => Some(FloatSort::SINGLE),
        "Float64" => Some(FloatSort::DOUBLE),
        "Float128" => FloatSort::new(15, 113),
        _ => indexed(text).filter(|&(name, _)| name == "FloatingPoint").map(|(_, format)| format),
    };
    format.map(Sort::Float)
}

pub(super) fn constant(text: Expression<'_>) -> Option<Value> {
    let (name, format) = indexed(text)?;
    Some(Value::Float(match name {
        "+zero" | "-zero" => FloatValue::zero(format, name.starts_with('-')),
        "+oo" | "-oo" => FloatValue::infinity(format, name.starts_with('-')),
        "NaN" => FloatValue::nan(format),
        _ => return None,
    }))
}

/// `head` applied to `rounding` and `arguments`, or `None` if there is no such operation on floats.
pub(super) fn apply(
    terms: &mut Terms,
    head: Expression<'_>,
    rounding: Option<Rounding>,
    arguments: &[Term],
) -> Option<Result<Term, SortError>> {
    let sorts: Vec<Sort> = arguments.iter().map(|&term| terms.sort(term)).collect();
    let mut arguments = arguments.to_vec();
    let op = match (indexed(head), head.text(), rounding, &sorts[..]) {
        (Some(("to_fp", to)), _, None, _) => FloatOp::FromBits(to),
        (Some(("to_fp", to)), _, Some(mode), [Sort::Bits(_)]) => FloatOp::FromSigned(to, mode),
        (Some(("to_fp", to)), _, Some(mode), [_]) => {
            arguments[0] = super::operator::coerce(terms, arguments[0], Sort::Real);
            FloatOp::Convert(to, mode)
        }
        (Some(("to_fp_unsigned", to)), _, Some(mode), _) => FloatOp::FromUnsigned(to, mode),
        (_, "fp", _, &[Sort::Bits(1), Sort::Bits(exponent), Sort::Bits(fraction)]) => {
            let format = FloatSort::new(exponent, fraction + 1)?;
            let high = terms.apply(BitsOp::Concat, &arguments[..2]);
            arguments = vec![terms.apply(BitsOp::Concat, &[high, arguments[2]])];
            FloatOp::FromBits(format)
        }
        (_, name @ ("fp.gt" | "fp.geq"), None, _) => {
            arguments.reverse();
            if name == "fp.gt" { FloatOp::Less } else { FloatOp::LessEqual }
        }
        (_, name, ..) => {
            let mut known = plain(rounding.unwrap_or(Rounding::NearestEven)).into_iter();
            known.find(|&(known, op)| known == name && op.rounding() == rounding)?.1
        }
    };
    Some(terms.try_apply(op, &arguments))
}
