//! Symbolic operations against the interpreter's.

use super::*;
use quod_smt::Valuation;
use quod_term::FloatSort;

fn sample(random: &mut fastrand::Rng, kind: Kind) -> u128 {
    let edge = 1u128 << random.u32(..kind.bits());
    [random.u128(..), random.u128(..9), edge, edge - 1, edge.wrapping_neg(), u128::MAX]
        [random.usize(..6)]
        & kind.mask()
}

#[test]
fn every_encoding_computes_what_the_interpreter_does() {
    use Operation::*;
    let mut random = fastrand::Rng::with_seed(3);
    let single = Kind::Float(FloatSort::SINGLE);
    let kinds = [
        Kind::signed(8),
        Kind::BYTE,
        Kind::signed(32),
        Kind::unsigned(32),
        Kind::OFFSET,
        Kind::SIZE,
        Kind::signed(128),
        Kind::unsigned(128),
        single,
    ];
    for _ in 0..40_000 {
        let (kind, to) = (kinds[random.usize(..kinds.len())], kinds[random.usize(..kinds.len())]);
        let all = [
            Add,
            Subtract,
            Multiply,
            Divide,
            Equal,
            NotEqual,
            Less,
            LessEqual,
            Xor,
            Convert(to),
            Remainder,
            And,
            Or,
            ShiftLeft,
            ShiftRight,
        ];
        let operation = all[random.usize(..if kind == single { 10 } else { all.len() })];
        let (mut terms, encoding) =
            (Terms::new(), [Encoding::Bits, Encoding::Wrapping][random.usize(..2)]);
        let (mut algebra, mut valuation) =
            (Algebra::new(&mut terms, encoding), Valuation::default());
        let bits = [(); 2].map(|()| sample(&mut random, kind));
        let [a, b] = bits.map(|bits| {
            let (variable, constant) =
                (algebra.variable("given", kind), algebra.term(Value::Known(bits), kind));
            valuation.insert(variable, algebra.terms.value(constant).unwrap().clone());
            if random.u32(..3) == 0 { Value::Known(bits) } else { Value::Open(variable) }
        });
        let (operands, second) =
            if operation.arity() == 1 { ([a; 3], bits[0]) } else { ([a, b, b], bits[1]) };
        let (expected, fault) = operation.apply(kind, [bits[0], second, second]);
        let mut agrees = |algebra: &mut Algebra<'_>, value: Value, expected: u128, result: Kind| {
            let (term, expected) =
                (algebra.term(value, result), algebra.term(Value::Known(expected), result));
            let is_exact = algebra
                .terms
                .variables([term])
                .iter()
                .all(|&variable| algebra.terms.name(variable) == "given");
            assert!(is_exact || encoding != Encoding::Bits);
            assert!(
                !is_exact
                    || Some(valuation.value(algebra.terms, term)) == algebra.terms.value(expected),
                "{operation:?} {kind:?} {bits:?} {operands:?} {encoding:?}"
            );
        };
        let is_defined = matches!(fault, None | Some(Fault::Overflow));
        for hazard in [Fault::DivisionByZero, Fault::Undefined]
            .into_iter()
            .chain(is_defined.then_some(Fault::Overflow))
        {
            let safe = algebra.safety(hazard, operation, kind, operands);
            let safe = algebra.value(safe, Kind::BOOL);
            agrees(&mut algebra, safe, (fault != Some(hazard)).into(), Kind::BOOL);
        }
        if is_defined {
            let value = algebra.compute(operation, kind, false, operands);
            agrees(&mut algebra, value, expected, operation.result(kind, kind));
        }
    }
}

#[test]
fn a_polynomial_identity_needs_no_solver() {
    let (mut terms, kind) = (Terms::new(), Kind::unsigned(32));
    let mut algebra = Algebra::new(&mut terms, Encoding::Bits);
    let [x, y] = ["x", "y"].map(|name| Value::Open(algebra.variable(name, kind)));
    let [sum, difference] = [Operation::Add, Operation::Subtract]
        .map(|operation| algebra.binary(operation, kind, x, y));
    let [product, first, second] = [(sum, difference), (x, x), (y, y)]
        .map(|(a, b)| algebra.binary(Operation::Multiply, kind, a, b));
    let squares = algebra.binary(Operation::Subtract, kind, first, second);
    assert_eq!(algebra.test(Operation::Equal, kind, product, squares), Term::TRUE);
    assert!(algebra.test(Operation::Equal, kind, product, first).index() > 1);
}
