//! LTL and justice on the command line.

use crate::common::{Scratch, example};

/// `x` grows for ever, so the model has runs but no lasso.
const GROWING: &str = "var x : integer = 0 trans { x := x + 1; } init {} env {}";

#[test]
fn a_lasso_is_shown_and_a_proof_names_what_it_trusts() {
    let check = |formula: &str| {
        Scratch::with(&[]).quod(&["check", &example("crossing.xsts"), "--property", formula])
    };
    let (proof, lasso) = (check("G(waiting -> F walkers = Go)"), check("G F walkers = Go"));
    assert!(
        proof.out.contains(": holds (checked, trusting ltl and ") && proof.status == 0,
        "{proof:?}"
    );
    assert!(lasso.out.contains("the loop starts here") && lasso.status == 1, "{lasso:?}");
}

#[test]
fn no_lasso_proves_nothing_with_infinitely_many_states() {
    let scratch = Scratch::with(&[("a.xsts", GROWING)]);
    let run = scratch.quod(&[
        "check",
        "a.xsts",
        "--property",
        "F x < 0",
        "--transform",
        "l2s",
        "--engine",
        "ic3",
        "--timeout",
        "1",
    ]);
    assert_eq!(run.status, 3, "{run:?}");
    assert_eq!(scratch.verdicts(&["a.xsts", "--property", "F G x > 2"]), "holds");
}

#[test]
fn a_run_that_ends_does_not_count() {
    let scratch = Scratch::with(&[(
        "a.cfa",
        "main process p { var x : bool init loc A loc B A -> B { x := false } }",
    )]);
    assert_eq!(
        scratch.verdicts(&["a.cfa", "--property", "G x", "--property", "prop { x }"]),
        "holds,violated"
    );
}

#[test]
fn justice_needs_fairness_too() {
    // A latch that stays set once its input has been; the input is the justice condition.
    let model =
        |fairness: &str| format!("aag 3 1 1 0 1 0 0 1 1\n2\n4 7\n1\n2\n{fairness}\n6 3 5\n");
    let scratch = Scratch::with(&[("set.aag", &model("4")), ("clear.aag", &model("5"))]);
    assert_eq!(scratch.verdicts(&["set.aag", "clear.aag"]), "violated,holds");
}

#[test]
fn a_formula_names_a_circuits_signals() {
    let toggle = "aag 2 0 2 0 0\n2 3\n4 2\nl0 top.count[0]\nl1 X alias\n";
    let counter =
        "1 sort bitvec 2\n2 state 1 count\n3 zero 1\n4 init 1 2 3\n5 inc 1 2\n6 next 1 2 5\n";
    let scratch = Scratch::with(&[("a.aag", toggle), ("a.btor2", counter)]);
    for (model, formula, verdict) in [
        ("a.aag", "G(top.count[0] <-> X X)", "holds"),
        ("a.aag", "FG \"alias\"", "violated"),
        ("a.btor2", "G(count = 3 -> X(count < 2 U count[1]))", "holds"),
        ("a.btor2", "G(count + 1 != 0)", "violated"),
    ] {
        assert_eq!(scratch.verdicts(&[model, "--property", formula]), verdict, "{formula}");
    }
}

#[test]
fn what_cannot_work_is_refused_with_the_reason() {
    let scratch = Scratch::with(&[("a.xsts", GROWING)]);
    for (formula, transform, message) in [
        ("F x = 1", "reverse,l2s", "put `l2s` or `k-liveness` before it"),
        ("F x = 1", "l2s,k-liveness", "exclude each other"),
        ("not x = 1 U x = 2", "l2s", "write parentheses"),
        ("G(y = 1)", "l2s", "--property:1:3: error: `y` is not declared"),
        ("G(x + F true = 1)", "l2s", "error:"),
    ] {
        let run =
            scratch.quod(&["check", "a.xsts", "--property", formula, "--transform", transform]);
        assert!(run.status == 2 && run.err.contains(message), "{run:?}");
    }
}

#[test]
fn k_liveness_counts_many_rounds() {
    // The justice condition holds in the first 70 moments, or in all if the counter wraps around.
    let model = |after_last: u8| {
        format!(
            "1 sort bitvec 1\n2 sort bitvec 7\n3 zero 2\n4 state 2\n5 init 2 4 3\n6 constd 2 70\n\
             7 ult 1 4 6\n8 inc 2 4\n9 ite 2 7 8 {after_last}\n10 next 2 4 9\n11 justice 1 7\n"
        )
    };
    let scratch = Scratch::with(&[("stops.btor2", &model(4)), ("wraps.btor2", &model(3))]);
    let flags = ["stops.btor2", "wraps.btor2", "--transform", "k-liveness", "--engine", "ic3"];
    assert_eq!(scratch.verdicts(&flags), "holds,violated");
}
