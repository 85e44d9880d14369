//! AIGER and BTOR2 models: their meaning, and what is printed about them.

use crate::common::{Scratch, example};

#[test]
fn a_trace_shows_changes_by_name() {
    let run = Scratch::with(&[]).quod(&["check", &example("arbiter.btor2"), "--engine", "kind"]);
    assert_eq!(run.status, 1);
    assert!(run.out.starts_with("b0 (both_granted): holds (checked, kind, "), "{}", run.out);
    let last = run.out.lines().last().unwrap();
    assert!(
        last.starts_with("  step 3:")
            && last.ends_with("b_has_waited = 3")
            && run.out.matches("b_has_waited").count() == 4,
        "{last}"
    );
}

#[test]
fn a_property_is_chosen_by_name_or_label() {
    let scratch = Scratch::with(&[]);
    assert_eq!(scratch.verdicts(&[&example("arbiter.btor2"), "--property", "b1"]), "violated");
    assert_eq!(
        scratch.verdicts(&[&example("arbiter.btor2"), "--property", "both_granted"]),
        "holds"
    );
}
