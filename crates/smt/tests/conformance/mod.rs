//! What every solver must do. The tests of outside solvers include this file too.

#![allow(dead_code, reason = "each test program uses a part of this")]

use quod_base::{Budget, Stopped};
use quod_smt::SolverChoice;
use quod_term::{
    ArrayValue, BitsOp, FloatOp, FloatSort, FloatValue, IBig, NumberOp, Op, RBig, Rounding, Sort,
    Term, Terms, Value,
};
use std::time::Duration;

/// Each operator of `cases`, on random arguments, has the evaluator's result and no other.
pub fn agrees_with_the_evaluator(
    choice: &SolverChoice,
    cases: &[(Op, Vec<Sort>)],
    rounds: usize,
) -> Result<(), Stopped> {
    let (terms, budget) = (&mut Terms::new(), Budget::unlimited());
    let random = &mut fastrand::Rng::with_seed(1);
    for (op, sorts) in cases {
        let variables: Vec<Term> = sorts.iter().map(|&sort| terms.variable("x", sort)).collect();
        let term = terms.apply(*op, &variables);
        let result = terms.variable("result", terms.sort(term));
        let definition = terms.equal(result, term);
        let mut solver = choice.start(terms, &[definition])?;
        solver.assert(terms, definition)?;
        for _ in 0..rounds {
            let values: Vec<Value> = sorts.iter().map(|&sort| value(random, sort)).collect();
            let expected = op.evaluate(values.len(), |position| &values[position]);
            let mut is = |variable, value: &Value| {
                let constant = terms.constant(value.clone());
                terms.equal(variable, constant)
            };
            let mut given: Vec<Term> = variables
                .iter()
                .zip(&values)
                .map(|(&variable, value)| is(variable, value))
                .collect();
            let right = is(result, &expected);
            solver.push()?;
            assert!(solver.check(terms, &given, &budget)?, "{op:?} {values:?}");
            assert_eq!(solver.value(terms, result)?, expected, "{op:?} {values:?}");
            given.push(terms.not(right));
            assert!(!solver.check(terms, &given, &budget)?, "{op:?} {values:?}");
            solver.pop()?;
        }
    }
    Ok(())
}

pub fn value(random: &mut fastrand::Rng, sort: Sort) -> Value {
    match sort {
        Sort::Bool => Value::Bool(random.bool()),
        Sort::Int if random.u8(..8) == 0 => Value::int(IBig::from(random.i64(..)) << 20),
        Sort::Int => Value::int(random.i8(-3..4)),
        Sort::Real => Value::real(RBig::from(random.i8(-3..4)) / RBig::from(random.i8(1..4))),
        Sort::Bits(width) if random.bool() => Value::bits(width, random.i8(-1..3)),
        Sort::Bits(width) => Value::bits(width, random.u128(..)),
        Sort::Float(format) => Value::Float(match random.u8(..12) {
            0 => FloatValue::zero(format, random.bool()),
            1 => FloatValue::infinity(format, random.bool()),
            2 => FloatValue::nan(format),
            3..6 => {
                FloatValue::round(format, Rounding::Up, &value(random, Sort::Real).to_rational())
            }
            _ => FloatValue::from_bits(format, &random.u128(..).into()),
        }),
        Sort::Array(array) => {
            let entries: Vec<_> = (0..random.u8(..3))
                .map(|_| (value(random, array.index()), value(random, array.element())))
                .collect();
            ArrayValue::new(array, value(random, array.element()), entries).into()
        }
    }
}

pub fn numbers() -> Vec<(Op, Vec<Sort>)> {
    use NumberOp::*;
    let mut cases = vec![
        (Modulo.into(), vec![Sort::Int; 2]),
        (ToReal.into(), vec![Sort::Int]),
        (Floor.into(), vec![Sort::Real]),
        (BitsOp::ToInt.into(), vec![Sort::Bits(4)]),
        (BitsOp::FromInt(3).into(), vec![Sort::Int]),
    ];
    for sort in [Sort::Int, Sort::Real] {
        cases.extend([Add, Multiply, Divide, Less, LessEqual].map(|op| (op.into(), vec![sort; 2])));
        cases.push((Op::Ite, vec![Sort::Bool, sort, sort]));
    }
    cases
}

pub fn bit_vectors() -> Vec<(Op, Vec<Sort>)> {
    use BitsOp::*;
    let unary = [Not, Negate, Extract { high: 2, low: 1 }, ZeroExtend(70), SignExtend(70)];
    let division = [UnsignedDivide, UnsignedRemainder, SignedDivide, SignedRemainder, SignedModulo];
    let shifts = [ShiftLeft, ShiftRight, SignedShiftRight];
    let others = [And, Or, Xor, Add, Subtract, Multiply, UnsignedLess, SignedLess, Concat];
    let binary = division.into_iter().chain(shifts).chain(others);
    let cases = unary.into_iter().map(|op| (op, 1)).chain(binary.map(|op| (op, 2)));
    cases.map(|(op, count)| (op.into(), vec![Sort::Bits(4); count])).collect()
}

/// The operations on floats of `format`, with conversions to `other`; none that needs a real.
pub fn floats(format: FloatSort, other: FloatSort, rounding: Rounding) -> Vec<(Op, Vec<Sort>)> {
    use FloatOp::*;
    let float = Sort::Float(format);
    let tests = [IsNan, IsInfinite, IsZero, IsNormal, IsSubnormal, IsNegative, IsPositive];
    let conversions =
        [ToBits, Convert(other, rounding), ToSigned(3, rounding), ToUnsigned(9, rounding)];
    let unary = [Negate, Absolute, SquareRoot(rounding), RoundToIntegral(rounding)];
    let arithmetic = [Add, Subtract, Multiply, Divide].map(|op| op(rounding));
    let mut cases = vec![
        (MultiplyAdd(rounding), vec![float; 3]),
        (FromBits(format), vec![Sort::Bits(format.width())]),
        (FromSigned(format, rounding), vec![Sort::Bits(7)]),
        (FromUnsigned(format, rounding), vec![Sort::Bits(7)]),
    ];
    cases.extend(tests.into_iter().chain(conversions).chain(unary).map(|op| (op, vec![float])));
    let binary = arithmetic.into_iter().chain([Remainder, Equal, Less, LessEqual]);
    cases.extend(binary.map(|op| (op, vec![float; 2])));
    let cases = cases.into_iter().map(|(op, sorts)| (op.into(), sorts));
    cases.chain([(Op::Equal, vec![float; 2])]).collect()
}

pub fn arrays() -> Vec<(Op, Vec<Sort>)> {
    let nested = Sort::array(Sort::Int, Sort::Int);
    [(Sort::Int, Sort::Real), (Sort::Bits(40), Sort::Bool), (Sort::Int, nested)]
        .into_iter()
        .flat_map(|(index, element)| {
            let array = Sort::array(index, element);
            [(Op::Select, vec![array, index]), (Op::Store, vec![array, index, element])]
        })
        .collect()
}

pub fn has_scopes_models_and_cores(choice: &SolverChoice) -> Result<(), Stopped> {
    let (terms, budget) = (&mut Terms::new(), Budget::unlimited());
    let (x, unrelated) = (terms.variable("x |(", Sort::Int), terms.variable("x |(", Sort::Bool));
    let (three, nine) = (terms.int(3), terms.int(9));
    let triple = terms.apply(NumberOp::Multiply, &[x, three]);
    let (equation, wrong) = (terms.equal(triple, nine), terms.equal(x, nine));
    let mut solver = choice.start(terms, &[x])?;
    solver.push()?;
    solver.assert(terms, equation)?;
    assert!(solver.check(terms, &[], &budget)?);
    assert_eq!(solver.value(terms, triple)?, Value::int(9));
    assert_eq!(solver.value(terms, unrelated)?, Value::Bool(false));
    assert!(!solver.check(terms, &[unrelated, Term::TRUE, wrong], &budget)?);
    assert_eq!(solver.core()?, [wrong]);
    solver.pop()?;
    assert!(solver.check(terms, &[wrong], &budget)?);
    assert_eq!(solver.value(terms, x)?, Value::int(9));
    let negated = terms.not(unrelated);
    assert!(!solver.check(terms, &[unrelated, wrong, negated], &budget)?);
    assert_eq!(solver.core()?, [unrelated, negated]);
    assert!(!solver.check(terms, &[Term::FALSE], &budget)?);
    assert_eq!(solver.core()?, [Term::FALSE]);
    Ok(())
}

/// Forty pigeons in thirty-nine holes: no solver finishes that.
pub fn stops_with_its_budget(choice: &SolverChoice) -> Result<(), Stopped> {
    let terms = &mut Terms::new();
    let mut solver = choice.start(terms, &[])?;
    let mut pigeons: Vec<Vec<Term>> = Vec::new();
    for _ in 0..40 {
        let holes: Vec<Term> = (0..39).map(|_| terms.variable("in", Sort::Bool)).collect();
        let mut rules = vec![terms.or(holes.clone())];
        for (&own, &other) in pigeons.iter().flat_map(|other| holes.iter().zip(other)) {
            let both = terms.and([own, other]);
            rules.push(terms.not(both));
        }
        let rules = terms.and(rules);
        solver.assert(terms, rules)?;
        pigeons.push(holes);
    }
    let budget = Budget::unlimited().within(Duration::from_millis(50));
    assert_eq!(solver.check(terms, &[], &budget), Err(Stopped::Timeout));
    has_scopes_models_and_cores(choice)
}
