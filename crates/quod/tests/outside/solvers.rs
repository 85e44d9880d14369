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
use quod::term::{FloatSort, Rounding};

fn cvc5() -> SolverChoice {
    "cvc5".parse().unwrap()
}

#[test]
fn every_operator_agrees_with_the_evaluator() -> Result<(), Stopped> {
    let [format, other] = [(3, 4), (4, 6)].map(|(a, b)| FloatSort::new(a, b).unwrap());
    let floats = conformance::floats(format, other, Rounding::Down);
    let cases = [conformance::numbers(), conformance::bit_vectors(), conformance::arrays(), floats];
    conformance::agrees_with_the_evaluator(&cvc5(), &cases.concat(), 6)
}

#[test]
fn a_check_ends_with_its_budget_and_scopes_models_and_cores_work() -> Result<(), Stopped> {
    conformance::stops_with_its_budget(&cvc5())
}

#[test]
fn word_level_stages_agree_with_explicit_search() {
    fuzz::words::agree_with_explicit_search("cvc5", 4);
}
