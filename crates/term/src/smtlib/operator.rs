//! SMT-LIB's names for our operators, and the operators that it has beyond them.

use crate::{BitsOp, IBig, NumberOp, Op, Sort, SortError, Term, Terms};

/// Operators that are printed and read one to one.
const PLAIN: &[(&str, Op)] = &[
    ("not", Op::Not),
    ("and", Op::And),
    ("or", Op::Or),
    ("=", Op::Equal),
    ("ite", Op::Ite),
    ("select", Op::Select),
    ("store", Op::Store),
    ("+", Op::Number(NumberOp::Add)),
    ("*", Op::Number(NumberOp::Multiply)),
    ("div", Op::Number(NumberOp::Divide)),
    ("mod", Op::Number(NumberOp::Modulo)),
    ("<", Op::Number(NumberOp::Less)),
    ("<=", Op::Number(NumberOp::LessEqual)),
    ("to_real", Op::Number(NumberOp::ToReal)),
    ("to_int", Op::Number(NumberOp::Floor)),
    ("bvnot", Op::Bits(BitsOp::Not)),
    ("bvand", Op::Bits(BitsOp::And)),
    ("bvor", Op::Bits(BitsOp::Or)),
    ("bvxor", Op::Bits(BitsOp::Xor)),
    ("bvneg", Op::Bits(BitsOp::Negate)),
    ("bvadd", Op::Bits(BitsOp::Add)),
    ("bvsub", Op::Bits(BitsOp::Subtract)),
    ("bvmul", Op::Bits(BitsOp::Multiply)),
    ("bvudiv", Op::Bits(BitsOp::UnsignedDivide)),
    ("bvurem", Op::Bits(BitsOp::UnsignedRemainder)),
    ("bvsdiv", Op::Bits(BitsOp::SignedDivide)),
    ("bvsrem", Op::Bits(BitsOp::SignedRemainder)),
    ("bvsmod", Op::Bits(BitsOp::SignedModulo)),
    ("bvshl", Op::Bits(BitsOp::ShiftLeft)),
    ("bvlshr", Op::Bits(BitsOp::ShiftRight)),
    ("bvashr", Op::Bits(BitsOp::SignedShiftRight)),
    ("bvult", Op::Bits(BitsOp::UnsignedLess)),
    ("bvslt", Op::Bits(BitsOp::SignedLess)),
    ("concat", Op::Bits(BitsOp::Concat)),
    ("bv2nat", Op::Bits(BitsOp::ToInt)),
];

/// The other words that a variable must not be called.
const RESERVED: &str = "true false => xor distinct implies iff if - / > >= abs rem is_int let forall \
    exists match par as _ ! lambda const bvnand bvnor bvxnor bvcomp bvule bvugt bvuge bvsle bvsgt bvsge \
    bv2int ubv_to_int sbv_to_int assert exit push pop reset echo";

pub(super) fn is_reserved(name: &str) -> bool {
    plain(name).is_some()
        || super::float::is_reserved(name)
        || RESERVED.split(' ').any(|word| word == name)
}

fn plain(name: &str) -> Option<Op> {
    PLAIN.iter().find(|(known, _)| *known == name).map(|&(_, op)| op)
}

/// How an application of `op` with a result of `sort` starts.
pub(super) fn name(op: Op, sort: Sort) -> String {
    match op {
        Op::Fill => format!("(as const {sort})"),
        Op::Number(NumberOp::Divide) if sort == Sort::Real => "/".into(),
        Op::Bits(BitsOp::Extract { high, low }) => format!("(_ extract {high} {low})"),
        Op::Bits(BitsOp::ZeroExtend(more)) => format!("(_ zero_extend {more})"),
        Op::Bits(BitsOp::SignExtend(more)) => format!("(_ sign_extend {more})"),
        Op::Bits(BitsOp::FromInt(width)) => format!("(_ int2bv {width})"),
        Op::Float(op) => super::float::name(op),
        _ => PLAIN.iter().find(|(_, known)| *known == op).expect("a named operator").0.into(),
    }
}

/// `term` as a real if it is an integer and `sort` is `Real`. Generators and solvers write `1` for `1.0`.
pub(super) fn coerce(terms: &mut Terms, term: Term, sort: Sort) -> Term {
    if sort == Sort::Real && terms.sort(term) == Sort::Int {
        terms.apply(NumberOp::ToReal, &[term])
    } else {
        term
    }
}

type Built = Result<Term, SortError>;
/// Builds a quotient or a remainder.
pub(super) type Divide<'a> = &'a mut dyn FnMut(&mut Terms, NumberOp, [Term; 2]) -> Built;

fn misfit(terms: &Terms, arguments: &[Term]) -> SortError {
    SortError(arguments.iter().map(|&term| terms.sort(term)).collect())
}

fn negative(terms: &mut Terms, term: Term) -> Built {
    if terms.sort(term).is_number() { Ok(terms.negate(term)) } else { Err(misfit(terms, &[term])) }
}

fn compare(terms: &mut Terms, name: &str, left: Term, right: Term) -> Built {
    let (op, swapped, positive): (Op, _, _) = match name {
        "<" | ">" => (NumberOp::Less.into(), name == ">", true),
        "<=" | ">=" => (NumberOp::LessEqual.into(), name == ">=", true),
        "bvule" | "bvugt" | "bvuge" => {
            (BitsOp::UnsignedLess.into(), name != "bvuge", name == "bvugt")
        }
        "bvsle" | "bvsgt" | "bvsge" => {
            (BitsOp::SignedLess.into(), name != "bvsge", name == "bvsgt")
        }
        _ => (Op::Equal, false, name != "distinct"),
    };
    let atom = terms.try_apply(op, &if swapped { [right, left] } else { [left, right] })?;
    Ok(terms.signed(atom, positive))
}

/// The operator `name` applied to `arguments`, or `None` if there is no such operator.
pub(super) fn apply(
    terms: &mut Terms,
    name: &str,
    arguments: &mut [Term],
    divide: Divide<'_>,
) -> Option<Built> {
    match (name, &mut *arguments) {
        ("select" | "store", [array, rest @ ..]) => {
            if let Sort::Array(array) = terms.sort(*array) {
                for (term, sort) in rest.iter_mut().zip([array.index(), array.element()]) {
                    *term = coerce(terms, *term, sort);
                }
            }
        }
        (_, all) => {
            let real = |&term: &Term| terms.sort(term) == Sort::Real;
            if matches!(name, "/" | "to_int" | "is_int") || all.iter().any(real) {
                all.iter_mut().for_each(|term| *term = coerce(terms, *term, Sort::Real));
            }
        }
    }
    build(terms, name, arguments, divide).transpose()
}

fn build(
    terms: &mut Terms,
    name: &str,
    arguments: &[Term],
    divide: Divide<'_>,
) -> Result<Option<Term>, SortError> {
    let mut fold = |step: &mut dyn FnMut(&mut Terms, Term, Term) -> Built| {
        arguments[1..].iter().try_fold(arguments[0], |left, &right| step(terms, left, right))
    };
    Ok(Some(match (name, arguments) {
        ("=" | "iff" | "<" | "<=" | ">" | ">=", [_, _, ..])
        | ("bvule" | "bvugt" | "bvuge" | "bvsle" | "bvsgt" | "bvsge", [_, _]) => {
            let links = arguments.windows(2).map(|pair| compare(terms, name, pair[0], pair[1]));
            let links = links.collect::<Result<Vec<_>, _>>()?;
            terms.and(links)
        }
        ("distinct", [_, ..]) => {
            let mut pairs = Vec::new();
            for (position, &left) in arguments.iter().enumerate() {
                for &right in &arguments[..position] {
                    pairs.push(compare(terms, name, left, right)?);
                }
            }
            terms.and(pairs)
        }
        ("=>" | "implies", [premises @ .., conclusion]) if !premises.is_empty() => {
            let premise = terms.try_apply(Op::And, premises)?;
            let negated = terms.not(premise);
            terms.try_apply(Op::Or, &[negated, *conclusion])?
        }
        ("xor", [_, ..]) => fold(&mut |terms, left, right| {
            terms.try_apply(Op::And, &[left, right])?;
            Ok(terms.different(left, right))
        })?,
        ("if", _) => terms.try_apply(Op::Ite, arguments)?,
        ("-", &[only]) => negative(terms, only)?,
        ("-", [first, rest @ ..]) => {
            let mut parts = vec![*first];
            for &part in rest {
                parts.push(negative(terms, part)?);
            }
            terms.try_apply(NumberOp::Add, &parts)?
        }
        ("div" | "mod" | "rem", [first, ..]) if terms.sort(*first) != Sort::Int => {
            return Err(misfit(terms, arguments));
        }
        ("/" | "div", [_, _, ..]) => {
            let step = |left, &right| divide(terms, NumberOp::Divide, [left, right]);
            arguments[1..].iter().try_fold(arguments[0], step)?
        }
        ("mod", &[left, right]) => divide(terms, NumberOp::Modulo, [left, right])?,
        ("rem", &[left, right]) => {
            let remainder = divide(terms, NumberOp::Modulo, [left, right])?;
            negated_if_below_zero(terms, remainder, right)?
        }
        ("abs", &[only]) => negated_if_below_zero(terms, only, only)?,
        ("to_real", &[only]) if terms.sort(only) == Sort::Real => only,
        ("is_int", &[only]) => {
            let floor = terms.try_apply(NumberOp::Floor, &[only])?;
            let floor = coerce(terms, floor, Sort::Real);
            terms.equal(floor, only)
        }
        ("bvand" | "bvor" | "bvxor" | "bvadd" | "bvsub" | "bvmul" | "concat", [_, _, ..]) => {
            let op = plain(name).expect("a plain operator");
            arguments[1..]
                .iter()
                .try_fold(arguments[0], |left, &right| terms.try_apply(op, &[left, right]))?
        }
        ("bvnand" | "bvnor" | "bvxnor", _) => {
            let op =
                plain(&name.replace("nand", "and").replace("nor", "or")).expect("a plain operator");
            let inner = terms.try_apply(op, arguments)?;
            terms.apply(BitsOp::Not, &[inner])
        }
        ("bvcomp", &[left, right]) => {
            terms.try_apply(BitsOp::Xor, arguments)?;
            let same = terms.equal(left, right);
            terms.truth_as_bit(same)
        }
        ("bv2int" | "ubv_to_int", _) => terms.try_apply(BitsOp::ToInt, arguments)?,
        ("sbv_to_int", &[vector]) => {
            let Sort::Bits(width) = terms.sort(vector) else {
                return Err(misfit(terms, arguments));
            };
            let unsigned = terms.apply(BitsOp::ToInt, arguments);
            let (sign, size) =
                (terms.bit(vector, width - 1), terms.int(IBig::ONE << width as usize));
            let wrapped = terms.subtract(unsigned, size);
            terms.ite(sign, wrapped, unsigned)
        }
        // Z3 prints its own names for divisions whose divisor it knows not to be zero.
        _ => {
            match plain(name.strip_suffix("_i").filter(|_| name.starts_with("bv")).unwrap_or(name))
            {
                Some(op) => terms.try_apply(op, arguments)?,
                None if is_reserved(name) && !name.starts_with("fp.") => {
                    return Err(misfit(terms, arguments));
                }
                None => return Ok(None),
            }
        }
    }))
}

fn negated_if_below_zero(terms: &mut Terms, term: Term, tested: Term) -> Built {
    let negated = negative(terms, term)?;
    let zero = terms.number(terms.sort(term), 0);
    let below = terms.try_apply(NumberOp::Less, &[tested, zero])?;
    Ok(terms.ite(below, negated, term))
}

/// `(_ name indices)` applied to `arguments`, or `None` if there is no such operator.
pub(super) fn apply_indexed(
    terms: &mut Terms,
    name: &str,
    indices: &[u32],
    arguments: &[Term],
) -> Option<Built> {
    let sorts: Vec<Sort> = arguments.iter().map(|&term| terms.sort(term)).collect();
    let op = match (name, indices, &sorts[..]) {
        ("extract", &[high, low], _) => BitsOp::Extract { high, low },
        ("zero_extend", &[more], _) => BitsOp::ZeroExtend(more),
        ("sign_extend", &[more], _) => BitsOp::SignExtend(more),
        ("int2bv" | "int_to_bv", &[width], _) => BitsOp::FromInt(width),
        ("bv2int" | "bv2nat", _, _) => BitsOp::ToInt,
        ("repeat", &[count @ 1..=65536], [Sort::Bits(_)]) => {
            let grow = |whole, _| terms.try_apply(BitsOp::Concat, &[whole, arguments[0]]);
            return Some((1..count).try_fold(arguments[0], grow));
        }
        ("rotate_left" | "rotate_right", &[distance], &[Sort::Bits(width)]) => {
            let right =
                if name == "rotate_left" { width - distance % width } else { distance } % width;
            if right == 0 {
                return Some(Ok(arguments[0]));
            }
            let parts = [
                terms.extract(arguments[0], right - 1, 0),
                terms.extract(arguments[0], width - 1, right),
            ];
            return Some(terms.try_apply(BitsOp::Concat, &parts));
        }
        ("divisible", &[divisor @ 1..=u32::MAX], [Sort::Int]) => {
            let (divisor, zero) = (terms.int(divisor), terms.int(0));
            let remainder = terms.apply(NumberOp::Modulo, &[arguments[0], divisor]);
            return Some(Ok(terms.equal(remainder, zero)));
        }
        _ => return None,
    };
    Some(terms.try_apply(op, arguments))
}
