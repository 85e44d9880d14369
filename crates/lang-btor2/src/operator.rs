//! BTOR2's operators, in terms of SMT-LIB's.

use quod_term::{BitsOp, Op, Sort, SortError, Term, Terms};

type Built = Result<Term, SortError>;

/// How many nodes and how many plain numbers follow the sort, if `name` is an operator.
pub fn shape(name: &str) -> Option<(usize, usize)> {
    Some(match name {
        "not" | "inc" | "dec" | "neg" | "redand" | "redor" | "redxor" => (1, 0),
        "sext" | "uext" => (1, 1),
        "slice" => (1, 2),
        "iff" | "implies" | "eq" | "neq" | "sgt" | "ugt" | "sgte" | "ugte" | "slt" | "ult"
        | "slte" | "ulte" | "and" | "nand" | "nor" | "or" | "xnor" | "xor" | "rol" | "ror"
        | "sll" | "sra" | "srl" | "add" | "mul" | "sdiv" | "udiv" | "smod" | "srem" | "urem"
        | "sub" | "saddo" | "uaddo" | "sdivo" | "udivo" | "smulo" | "umulo" | "ssubo" | "usubo"
        | "concat" | "read" => (2, 0),
        "ite" | "write" => (3, 0),
        _ => return None,
    })
}

/// The bitwise negation of a node.
pub fn invert(terms: &mut Terms, node: Term) -> Built {
    terms.try_apply(
        if terms.sort(node) == Sort::Bool { Op::Not } else { BitsOp::Not.into() },
        &[node],
    )
}

/// The operator `name` applied to `nodes` and `numbers`, which have its [`shape`].
pub fn apply(terms: &mut Terms, name: &str, nodes: &[Term], numbers: &[u32]) -> Built {
    let truths = nodes.iter().all(|&node| terms.sort(node) == Sort::Bool);
    let inverted = |terms: &mut Terms, name, nodes: &[Term]| {
        apply(terms, name, nodes, &[]).and_then(|node| invert(terms, node))
    };
    match (name, nodes) {
        ("not", &[node]) => invert(terms, node),
        ("neq", _) => inverted(terms, "eq", nodes),
        ("nand", _) => inverted(terms, "and", nodes),
        ("nor", _) => inverted(terms, "or", nodes),
        ("xnor", _) => inverted(terms, "xor", nodes),
        ("ugte", _) => inverted(terms, "ult", nodes),
        ("sgte", _) => inverted(terms, "slt", nodes),
        ("ulte", _) => inverted(terms, "ugt", nodes),
        ("slte", _) => inverted(terms, "sgt", nodes),
        ("ugt", &[left, right]) => apply(terms, "ult", &[right, left], &[]),
        ("sgt", &[left, right]) => apply(terms, "slt", &[right, left], &[]),
        ("eq" | "iff", _) => terms.try_apply(Op::Equal, nodes),
        ("implies", &[left, right]) => terms
            .try_apply(Op::Not, &[left])
            .and_then(|left| terms.try_apply(Op::Or, &[left, right])),
        ("and", _) if truths => terms.try_apply(Op::And, nodes),
        ("or", _) if truths => terms.try_apply(Op::Or, nodes),
        ("xor", _) if truths => inverted(terms, "eq", nodes),
        ("ite", _) => terms.try_apply(Op::Ite, nodes),
        ("read", _) => terms.try_apply(Op::Select, nodes),
        ("write", _) => terms.try_apply(Op::Store, nodes),
        ("uext" | "sext", &[node]) if numbers == [0] => Ok(node),
        _ => {
            let widen = |&node: &Term| {
                if terms.sort(node) == Sort::Bool { terms.truth_as_bit(node) } else { node }
            };
            let vectors: Vec<Term> = nodes.iter().map(widen).collect();
            let result = on_vectors(terms, name, &vectors, numbers)?;
            Ok(if terms.sort(result) == Sort::Bits(1) { terms.bit(result, 0) } else { result })
        }
    }
}

fn on_vectors(terms: &mut Terms, name: &str, vectors: &[Term], numbers: &[u32]) -> Built {
    let op = match name {
        "neg" => BitsOp::Negate,
        "and" => BitsOp::And,
        "or" => BitsOp::Or,
        "xor" => BitsOp::Xor,
        "add" => BitsOp::Add,
        "sub" => BitsOp::Subtract,
        "mul" => BitsOp::Multiply,
        "udiv" => BitsOp::UnsignedDivide,
        "urem" => BitsOp::UnsignedRemainder,
        "sdiv" => BitsOp::SignedDivide,
        "srem" => BitsOp::SignedRemainder,
        "smod" => BitsOp::SignedModulo,
        "sll" => BitsOp::ShiftLeft,
        "srl" => BitsOp::ShiftRight,
        "sra" => BitsOp::SignedShiftRight,
        "ult" | "usubo" => BitsOp::UnsignedLess,
        "slt" => BitsOp::SignedLess,
        "concat" => BitsOp::Concat,
        "slice" => BitsOp::Extract { high: numbers[0], low: numbers[1] },
        "uext" => BitsOp::ZeroExtend(numbers[0]),
        "sext" => BitsOp::SignExtend(numbers[0]),
        _ => return derived(terms, name, vectors[0], vectors[vectors.len() - 1]),
    };
    terms.try_apply(op, vectors)
}

/// The operators that SMT-LIB lacks. `right` is `left` again for those with one operand.
fn derived(terms: &mut Terms, name: &str, left: Term, right: Term) -> Built {
    let width = match (terms.sort(left), terms.sort(right)) {
        (Sort::Bits(width), other) if other == Sort::Bits(width) => width,
        (first, second) => return Err(SortError(vec![first, second])),
    };
    let [zero, one, ones] = [0, 1, -1].map(|number| terms.bits(width, number));
    Ok(match name {
        "inc" => terms.apply(BitsOp::Add, &[left, one]),
        "dec" => terms.apply(BitsOp::Subtract, &[left, one]),
        "redand" => terms.equal(left, ones),
        "redor" => terms.different(left, zero),
        "redxor" => (0..width).fold(Term::FALSE, |parity, position| {
            let bit = terms.bit(left, position);
            terms.different(parity, bit)
        }),
        "rol" | "ror" => {
            let whole = terms.bits(width, width);
            let distance = terms.apply(BitsOp::UnsignedRemainder, &[right, whole]);
            let rest = terms.apply(BitsOp::Subtract, &[whole, distance]);
            let (up, down) = if name == "rol" { (distance, rest) } else { (rest, distance) };
            let parts = [
                terms.apply(BitsOp::ShiftLeft, &[left, up]),
                terms.apply(BitsOp::ShiftRight, &[left, down]),
            ];
            terms.apply(BitsOp::Or, &parts)
        }
        "uaddo" => overflows(terms, BitsOp::Add, BitsOp::ZeroExtend(1), [left, right], width)?,
        "saddo" => overflows(terms, BitsOp::Add, BitsOp::SignExtend(1), [left, right], width)?,
        "ssubo" => overflows(terms, BitsOp::Subtract, BitsOp::SignExtend(1), [left, right], width)?,
        "umulo" => {
            overflows(terms, BitsOp::Multiply, BitsOp::ZeroExtend(width), [left, right], width)?
        }
        "smulo" => {
            overflows(terms, BitsOp::Multiply, BitsOp::SignExtend(width), [left, right], width)?
        }
        "sdivo" => {
            let least = terms.bits(width, quod_term::IBig::ONE << (width - 1) as usize);
            let parts = [terms.equal(left, least), terms.equal(right, ones)];
            terms.and(parts)
        }
        "udivo" => Term::FALSE,
        _ => unreachable!("`shape` knows no operator `{name}`"),
    })
}

/// Whether the exact result, computed on extended operands, differs from its own low bits extended.
fn overflows(
    terms: &mut Terms,
    op: BitsOp,
    extend: BitsOp,
    [left, right]: [Term; 2],
    width: u32,
) -> Built {
    let wide = [terms.try_apply(extend, &[left])?, terms.try_apply(extend, &[right])?];
    let exact = terms.apply(op, &wide);
    let low = terms.extract(exact, width - 1, 0);
    let kept = terms.apply(extend, &[low]);
    Ok(terms.different(exact, kept))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::vector_value;

    /// The operators that are not one SMT-LIB operator, computed on machine integers.
    fn expected(name: &str, width: u32, a: i64, b: i64) -> i64 {
        let size = 1 << width;
        let [x, y] =
            [a, b].map(|unsigned| if unsigned >= size / 2 { unsigned - size } else { unsigned });
        let overflows = |exact: i64| i64::from(!(-size / 2..size / 2).contains(&exact));
        let turn = b % i64::from(width);
        let result = match name {
            "inc" => a + 1,
            "dec" => a - 1,
            "redand" => (a == size - 1).into(),
            "redor" => (a != 0).into(),
            "redxor" => (a.count_ones() % 2).into(),
            "nand" => !(a & b),
            "nor" => !(a | b),
            "xnor" => !(a ^ b),
            "rol" => a << turn | a >> (i64::from(width) - turn),
            "ror" => a >> turn | a << (i64::from(width) - turn),
            "ugt" => (a > b).into(),
            "ugte" => (a >= b).into(),
            "ulte" => (a <= b).into(),
            "sgt" => (x > y).into(),
            "sgte" => (x >= y).into(),
            "slte" => (x <= y).into(),
            "uaddo" => (a + b >= size).into(),
            "usubo" => (a < b).into(),
            "umulo" => (a * b >= size).into(),
            "saddo" => overflows(x + y),
            "ssubo" => overflows(x - y),
            "smulo" => overflows(x * y),
            "sdivo" => overflows(x.checked_div(y).unwrap_or(0)),
            _ => unreachable!(),
        };
        result.rem_euclid(size)
    }

    #[test]
    fn derived_operators_agree_with_machine_arithmetic() {
        let names = "inc dec redand redor redxor nand nor xnor rol ror ugt ugte ulte sgt sgte slte \
                     uaddo usubo umulo saddo ssubo smulo sdivo";
        let terms = &mut Terms::new();
        for (name, width) in
            names.split(' ').flat_map(|name| (1..=5).map(move |width| (name, width)))
        {
            let sort = if width == 1 { Sort::Bool } else { Sort::Bits(width) };
            for (a, b) in (0..1 << width).flat_map(|a| (0..1 << width).map(move |b| (a, b))) {
                let nodes =
                    [a, b].map(|number: i64| terms.constant(vector_value(sort, number.into())));
                let result = apply(terms, name, &nodes[..shape(name).unwrap().0], &[]).unwrap();
                let wanted = vector_value(terms.sort(result), expected(name, width, a, b).into());
                assert_eq!(terms.value(result), Some(&wanted), "{name} {a} {b} at width {width}");
            }
        }
    }
}
