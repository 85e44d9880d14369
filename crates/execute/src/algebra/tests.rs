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

#[test]
fn folds_in_another_order_and_identities_that_both_branches_keep_need_no_solver() {
    use Operation::{Add, And, Equal, Less, Multiply, Or, Subtract, Xor};
    let (mut terms, kind) = (Terms::new(), Kind::signed(32));
    let mut algebra = Algebra::new(&mut terms, Encoding::Bits);
    let values = Vec::from_iter((0..500).map(|_| Value::Open(algebra.variable("", kind))));
    for operation in [Add, Multiply, And, Or, Xor, Less] {
        let mut step = |all, next| match operation {
            Less => {
                let is_less = algebra.test(Less, kind, all, next);
                algebra.select(is_less, kind, next, all)
            }
            _ => algebra.binary(operation, kind, all, next),
        };
        let forwards = values.iter().copied().reduce(&mut step).unwrap();
        let backwards = values.iter().rev().copied().reduce(&mut step).unwrap();
        assert_eq!(algebra.test(Equal, kind, forwards, backwards), Term::TRUE, "{operation:?}");
    }
    let [mut x, mut y, mut u, mut v, ..] = values[..] else { unreachable!() };
    let mut products = Vec::new();
    for _ in 0..50 {
        let [left, right] = [(x, u), (y, v)].map(|(a, b)| algebra.binary(Multiply, kind, a, b));
        products.push(algebra.binary(Add, kind, left, right));
        let is_less = algebra.test(Less, kind, y, x);
        let [x_less, y_less, sum] = [(Subtract, x, y), (Subtract, y, x), (Add, u, v)]
            .map(|(operation, a, b)| algebra.binary(operation, kind, a, b));
        [x, y, u, v] = [(x_less, x), (y, y_less), (u, sum), (sum, v)]
            .map(|(then, otherwise)| algebra.select(is_less, kind, then, otherwise));
    }
    assert_eq!(algebra.test(Equal, kind, products[0], products[49]), Term::TRUE);
}

#[test]
fn an_equation_that_is_decided_without_a_solver_is_decided_rightly() {
    use Operation::{Add, And, Equal, Less, Multiply, Or, Subtract, Xor};
    let (mut random, mut decided) = (fastrand::Rng::with_seed(5), 0);
    for _ in 0..1500 {
        let (mut terms, kinds) = (Terms::new(), [Kind::BYTE, Kind::signed(8)]);
        let mut algebra = Algebra::new(&mut terms, Encoding::Bits);
        let leaves = [(); 3].map(|()| algebra.variable("", Kind::BYTE));
        let mut pool = Vec::from(leaves.map(Value::Open));
        let all = [Add, Subtract, Multiply, And, Or, Xor, Less, Equal];
        let chosen = [(); 2].map(|()| all[random.usize(..all.len())]);
        for _ in 0..14 {
            let [a, b, c] = [(); 3].map(|()| pool[random.usize(..pool.len())]);
            let kind = kinds[random.usize(..2)];
            pool.push(match chosen[random.usize(..2)] {
                operation @ (Less | Equal) => {
                    let condition = algebra.test(operation, kind, a, b);
                    let (then, otherwise) = [(a, b), (b, a), (c, a)][random.usize(..3)];
                    algebra.select(condition, kind, then, otherwise)
                }
                operation => algebra.binary(operation, kind, a, b),
            });
        }
        for (&left, &right) in
            pool.iter().flat_map(|one| pool.iter().map(move |other| (one, other)))
        {
            let equal = algebra.test(Equal, Kind::BYTE, left, right);
            if left == right || algebra.terms.value(equal).is_none() {
                continue;
            }
            decided += 1;
            let sides = [left, right].map(|side| algebra.term(side, Kind::BYTE));
            for _ in 0..8 {
                let mut valuation = Valuation::default();
                for leaf in leaves {
                    valuation
                        .insert(leaf, quod_term::Value::bits(8, sample(&mut random, Kind::BYTE)));
                }
                let [left, right] = sides.map(|side| valuation.value(algebra.terms, side).clone());
                assert_eq!(left == right, equal == Term::TRUE);
            }
        }
    }
    assert!(decided > 1000, "{decided}");
}
