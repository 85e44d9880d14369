//! The embedded Z3 against the evaluator.

mod conformance;

use quod_base::{Budget, Stopped};
use quod_smt::SolverChoice;
use quod_term::{FloatOp, FloatSort, NumberOp, Rounding, Sort, Terms, Value};

#[test]
fn every_operator_agrees_with_the_evaluator() -> Result<(), Stopped> {
    let cases = [conformance::numbers(), conformance::bit_vectors(), conformance::arrays()];
    conformance::agrees_with_the_evaluator(&SolverChoice::Z3, &cases.concat(), 20)
}

#[test]
fn floats_agree_with_the_evaluator() -> Result<(), Stopped> {
    let [format, other] = [(3, 4), (4, 6)].map(|(a, b)| FloatSort::new(a, b).unwrap());
    let mut cases = conformance::floats(format, other, Rounding::NearestEven);
    cases.extend(
        Rounding::ALL
            .map(|rounding| (FloatOp::Convert(format, rounding).into(), vec![Sort::Float(other)])),
    );
    cases.push((FloatOp::ToReal.into(), vec![Sort::Float(format)]));
    conformance::agrees_with_the_evaluator(&SolverChoice::Z3, &cases, 12)
}

#[test]
fn scopes_models_and_cores() -> Result<(), Stopped> {
    conformance::has_scopes_models_and_cores(&SolverChoice::Automatic)
}

#[test]
fn a_check_ends_with_its_budget_and_later_ones_work() -> Result<(), Stopped> {
    conformance::stops_with_its_budget(&SolverChoice::Z3)
}

#[test]
fn an_irrational_value_is_declined() -> Result<(), Stopped> {
    let terms = &mut Terms::new();
    let (x, two) = (terms.variable("x", Sort::Real), terms.constant(Value::real(2)));
    let square = terms.apply(NumberOp::Multiply, &[x, x]);
    let equation = terms.equal(square, two);
    let mut solver = SolverChoice::Z3.start(terms, &[equation])?;
    assert!(solver.check(terms, &[equation], &Budget::unlimited())?);
    assert!(solver.value(terms, x).unwrap_err().to_string().contains("irrational"));
    Ok(())
}
