//! Horn clauses.

use crate::common::{Scratch, example};

fn verdict(text: &str, flags: &[&str]) -> String {
    Scratch::with(&[("p.smt2", text)]).verdicts(&[&["p.smt2"], flags].concat())
}

#[test]
fn the_examples_have_witnesses_that_validate_and_cannot_be_forged() {
    for (name, expected, right, wrong) in [
        (
            "transfer",
            "holds",
            "(define-fun accounts ((x0 Int) (x1",
            "(define-fun accounts ((x1 Int) (x0",
        ),
        ("fibonacci", "violated", "(n 6)", "(n 5)"),
    ] {
        let (scratch, model) = (Scratch::with(&[]), example(&format!("{name}.smt2")));
        assert_eq!(scratch.verdicts(&[&model, "--engine", "ic3", "--witness", "w"]), expected);
        assert_eq!(
            scratch.quod(&["validate", &model, "w"]).out,
            format!("clauses: witness accepted: {expected}\n")
        );
        let witness = scratch.read("w");
        assert!(witness.contains(right), "{witness}");
        let forged = if expected == "holds" {
            format!("{wrong} Int) (x2 Int)) Bool true)")
        } else {
            witness.replace(right, wrong)
        };
        std::fs::write(scratch.path("w"), forged).unwrap();
        assert_eq!(scratch.quod(&["validate", &model, "w"]).status, 1);
    }
}

#[test]
fn a_model_from_another_solver_validates() {
    let model = "sat\n(\n (define-fun accounts ((a Int) (b Int) (c Int)) Bool\n (= c (+ a b))))";
    let run = Scratch::with(&[("w", model)]).quod(&["validate", &example("transfer.smt2"), "w"]);
    assert_eq!((run.status, run.out.as_str()), (0, "clauses: witness accepted: holds\n"));
}

#[test]
fn inlined_predicates_get_definitions_that_validate() {
    let text = "(declare-fun even (Int) Bool) (declare-fun |a pair| (Int Int) Bool)
        (assert (forall ((even! Int)) (even (* 2 even!))))
        (assert (forall ((a Int) (b Int)) (=> (and (even a) (even b)) (|a pair| a b))))
        (assert (not (exists ((a Int)) (|a pair| a (+ a 7)))))";
    let scratch = Scratch::with(&[("p.smt2", text), ("q.smt2", &text.replace('7', "6"))]);
    assert_eq!(scratch.verdicts(&["p.smt2", "--witness", "w"]), "holds");
    assert_eq!(scratch.quod(&["validate", "p.smt2", "w"]).status, 0);
    assert_eq!(scratch.quod(&["validate", "q.smt2", "w"]).status, 1);
    assert_eq!(scratch.verdicts(&["q.smt2"]), "violated");
}

#[test]
fn a_model_found_for_each_location_validates() {
    // Two flags encode the places of `x = 0; while (x < 10) x += 2; assert(x == 10)`.
    let text = "(declare-fun at (Bool Bool Int) Bool)
        (assert (forall ((x Int)) (at false false x)))
        (assert (forall ((a Bool) (b Bool) (c Bool) (d Bool) (x Int) (y Int)) (=> (and (at a b x) (not b)
            (or a (and c (not d) (= y 0)))
            (or (not a) (ite (< x 10) (and c (not d) (= y (+ x 2))) (and d (= y x))))) (at c d y))))
        (assert (forall ((a Bool) (x Int)) (=> (at a true x) (= x 10))))";
    let scratch = Scratch::with(&[("p.smt2", text), ("q.smt2", &text.replace("x 2", "x 3"))]);
    for (file, expected) in [("p.smt2", "holds"), ("q.smt2", "violated")] {
        let flags = [file, "--transform", "locations", "--engine", "ic3", "--witness", "w"];
        assert_eq!(scratch.verdicts(&flags), expected);
        assert_eq!(scratch.quod(&["validate", file, "w"]).status, 0);
    }
}

#[test]
fn the_smt_lib_mode_answers_as_z3_does() {
    let scratch = Scratch::with(&[("p.smt2", "(assert (forall ((x Int)) (> x 0)))")]);
    let answer = |file: &str| {
        let run = scratch.quod(&["check", "--smt-lib", file]);
        (run.status, run.out)
    };
    assert_eq!(answer(&example("transfer.smt2")), (0, "sat\n".into()));
    assert_eq!(answer(&example("fibonacci.smt2")), (0, "sat\n".into()));
    assert_eq!(answer("p.smt2"), (0, "unsat\n".into()));
}

#[test]
fn no_verdict_rests_on_a_division_by_zero() {
    let query = |body: &str| {
        verdict(
            &format!(
                "(define-fun f ((x Int)) Int (div 5 x)) (assert (forall ((y Int)) (not {body})))"
            ),
            &[],
        )
    };
    assert_eq!(query("(= (div 5 0) 0)"), "unknown");
    assert_eq!(query("(= (f 0) 0)"), "unknown");
    assert_eq!(query("(and (= y 0) (= (mod 5 y) 5))"), "unknown");
    assert_eq!(query("(and (= y 0) (= (ite (= y 0) 1 (f y)) 1))"), "violated");
    assert_eq!(query("(= (f 2) 3)"), "holds");
}

#[test]
fn what_is_not_horn_is_refused_at_its_line() {
    for (command, cause) in [
        ("(assert (or (p 1) (p 2)))", "two heads"),
        ("(assert (exists ((x Int)) (p x)))", "`exists` in its head"),
        ("(assert (=> (forall ((x Int)) (p x)) false))", "`forall` in its body"),
        ("(assert (p (ite (p 1) 1 2)))", "an argument holds a predicate"),
        ("(declare-const c Int)", "not a predicate"),
        ("(declare-fun q (String) Bool)", "not supported"),
        ("(declare-datatypes () ())", "datatypes"),
        ("(assert (p true))", "does not apply to (Bool)"),
        ("(push 1)", "not supported"),
    ] {
        let text = format!("\u{feff}(declare-fun p (Int) Bool) ; é\r\n{command}");
        let run = Scratch::with(&[("p.smt2", &text)]).quod(&["check", "p.smt2"]);
        assert!(
            run.status == 2 && run.err.starts_with("p.smt2:2:") && run.err.contains(cause),
            "{run:?}"
        );
    }
}

#[test]
fn deep_nesting_is_no_danger() {
    let sum = "(let ((x (+ x 1))) ".repeat(50_000) + "(< x 50000)" + &")".repeat(50_000);
    assert_eq!(verdict(&format!("(assert (forall ((x Int)) (=> (< x 0) {sum})))"), &[]), "holds");
}

#[test]
fn long_derivations_are_found_by_simulation_and_by_shortcuts() {
    let text = "(declare-rel p (Int Int)) (declare-var x Int) (declare-var y Int) (rule (p 0 0))
        (rule (=> (p x y) (p (+ x 1) (ite (< x 3000) (+ y 2) (- y 1)))))
        (query (and (p x y) (< y 0)))";
    assert_eq!(verdict(text, &["--engine", "sim"]), "violated");
    assert_eq!(verdict(text, &["--engine", "bmc", "--transform", "accelerate"]), "violated");
    let safe = text.replace("(< y 0)", "(= x 9000) (distinct y 0)");
    assert_eq!(verdict(&safe, &["--engine", "ic3", "--transform", "phases"]), "holds");
}

#[test]
fn a_claim_about_all_elements_is_proved_and_validates() {
    let text =
        "(declare-rel p ((Array Int Int) Int)) (declare-var a (Array Int Int)) (declare-var i Int)
        (declare-var j Int) (rule (p a 0)) (rule (=> (p a i) (p (store a i 7) (+ i 1))))
        (query (and (p a i) (< -1 j i) (distinct (select a j) 7)))";
    let scratch = Scratch::with(&[("p.smt2", text)]);
    let flags = ["p.smt2", "--engine", "ic3", "--transform", "quantify", "--witness", "w"];
    assert_eq!(scratch.verdicts(&flags), "holds");
    assert!(scratch.read("w").contains("forall"));
    assert_eq!(scratch.quod(&["validate", "p.smt2", "w"]).status, 0);
}

/// A loop over `x` and `y`, which both start at zero.
fn two_counters(sort: &str, guard: &str, next: &str, bad: &str) -> String {
    let all = format!("forall ((x {sort}) (y {sort}))");
    format!(
        "(declare-fun p ({sort} {sort}) Bool)
        (assert ({all} (=> (and (= x 0) (= y 0)) (p x y))))
        (assert ({all} (=> (and (p x y) {guard}) (p {next}))))
        (assert ({all} (=> (and (p x y) {bad}) false)))"
    )
}

fn assert_model_validates(text: &str, engine: &str) {
    let scratch = Scratch::with(&[("p.smt2", text)]);
    assert_eq!(scratch.verdicts(&["p.smt2", "--engine", engine, "--witness", "w"]), "holds");
    assert_eq!(scratch.quod(&["validate", "p.smt2", "w"]).status, 0);
}

#[test]
fn pdkind_strengthens_a_property_that_is_not_inductive() {
    let next = "(ite (< y 0) (- x 1) (+ x 1)) (+ y 0.5)";
    let sums = |bad| two_counters("Real", "true", next, bad);
    assert_model_validates(&sums("(< x 0)"), "pdkind");
    assert_eq!(verdict(&sums("(> x 9)"), &["--engine", "pdkind"]), "violated");
}

#[test]
fn trl_summarises_long_loops() {
    let next = "(+ x 1) (ite (< x 5000) y (+ y 2))";
    let phases = |bad| two_counters("Int", "(< x 10000)", next, bad);
    assert_model_validates(&phases("(= x 10000) (distinct y 10000)"), "trl");
    assert_eq!(verdict(&phases("(= x 20)"), &["--engine", "trl"]), "violated");
}

#[test]
fn trl_gives_no_verdict_for_a_trace_that_only_a_learned_relation_has() {
    let triangles = two_counters("Int", "true", "(+ x 1) (+ y x)", "(= x 9) (= y 37)");
    assert_eq!(verdict(&triangles, &["--engine", "trl"]), "unknown");
}

#[test]
fn witnesses_of_merged_clauses_fit_the_clauses_as_written() {
    let other = "(assert (forall ((a Int) (b Int)) (=> (and (p a b) (> a 1)) (p a (+ b 3)))))";
    for (bad, expected) in [("(< y 0)", "holds"), ("(= y 6)", "violated")] {
        let text = two_counters("Int", "(< x 2)", "(+ x 1) y", bad) + other;
        let scratch = Scratch::with(&[("p.smt2", &text)]);
        let flags = ["p.smt2", "--engine", "ic3", "--transform", "merge", "--witness", "w"];
        assert_eq!(scratch.verdicts(&flags), expected);
        assert_eq!(scratch.quod(&["validate", "p.smt2", "w"]).status, 0);
    }
}
