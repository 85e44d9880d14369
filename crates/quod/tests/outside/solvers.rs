//! cvc5 as the solver.

#[path = "../../../smt/tests/conformance/mod.rs"]
mod conformance;
#[path = "../fuzz"]
mod fuzz {
    mod explicit;
    mod generate;
    mod programs;
    mod run;
    pub mod words;
}

use quod::Stopped;
use quod::smt::SolverChoice;
use quod::term::{FloatSort, Op, Rounding, Sort};

fn cvc5() -> SolverChoice {
    "cvc5".parse().unwrap()
}

#[test]
fn every_operator_agrees_with_the_evaluator() -> Result<(), Stopped> {
    let [format, other] = [(3, 4), (4, 6)].map(|(a, b)| FloatSort::new(a, b).unwrap());
    let floats = conformance::floats(format, other, Rounding::Down);
    // cvc5 cannot compare constant arrays of infinite size, which a test of `store` needs.
    let mut arrays = conformance::arrays();
    // Nor does it read one whose elements are arrays.
    let nested = Sort::array(Sort::Int, Sort::array(Sort::Int, Sort::Int));
    arrays.retain(|(op, sorts)| *op == Op::Select && sorts[0] != nested);
    arrays.push((Op::Store, vec![Sort::array(Sort::Bits(2), Sort::Int), Sort::Bits(2), Sort::Int]));
    let cases = [conformance::numbers(), conformance::bit_vectors(), arrays, floats];
    conformance::agrees_with_the_evaluator(&cvc5(), &cases.concat(), 3)
}

#[test]
fn a_check_ends_with_its_budget_and_scopes_models_and_cores_work() -> Result<(), Stopped> {
    conformance::stops_with_its_budget(&cvc5())
}

#[test]
fn word_level_stages_agree_with_explicit_search() {
    fuzz::words::agree_with_explicit_search("cvc5", 8);
}

#[test]
fn a_chart_is_checked_backwards_and_abstractly_by_saturation_on_cvc5() {
    let properties = ["--property", "In(alarm) -> credit == 0", "--property", "credit < 2"];
    let flags = ["--transform", "reverse,abstract", "--engine", "gsat", "--solver", "cvc5"];
    let chart = crate::common::example("turnstile.scxml");
    assert_eq!(
        crate::common::Scratch::with(&[])
            .verdicts(&[&[&chart[..]], &properties[..], &flags].concat()),
        "holds,violated"
    );
}
