//! `--witness` and `quod validate` on circuits.

use crate::common::{Scratch, example};

/// A two-bit counter that counts while its input is set, and is bad at 3.
const COUNTER: &str = "aag 10 1 2 0 7 1\n2\n4 12\n6 18\n20\n8 2 4\n10 3 5\n12 9 11\n14 8 6\n16 9 7\n18 15 17\n20 4 6\n";
/// A zero moves through three latches. The last is never set, but that takes induction of depth 3.
const PIPELINE: &str = "aag 3 0 3 0 0 1\n2 0\n4 2\n6 4\n6\n";

fn validate(scratch: &Scratch, model: &str, witness: &str, status: i32, message: &str) {
    let run = scratch.quod(&["validate", model, witness]);
    assert!(run.status == status && (run.out.clone() + &run.err).contains(message), "{run:?}");
}

#[test]
fn an_aiger_trace_is_accepted_until_it_is_corrupted() {
    let scratch = Scratch::with(&[
        ("m.aag", COUNTER),
        ("longer", "c from another tool\n1\nb0\nx0\n1\n1\n1\nx\n1\n.\n"),
        ("idle", "1\nb0\n00\n1\n0\n1\n1\n.\n"),
        ("head_start", "1\nb0\n11\n0\n.\n"),
        ("wide", "1\nb0\n00\n11\n.\n"),
        ("cut", "1\nb0\n00\n1\n"),
    ]);
    assert_eq!(scratch.verdicts(&["m.aag", "--engine", "bmc", "--witness", "w"]), "violated");
    assert!(scratch.read("w").starts_with("1\nb0\n00\n1\n1\n1\n"));
    validate(&scratch, "m.aag", "w", 0, "b0: witness accepted: violated");
    validate(&scratch, "m.aag", "longer", 0, "accepted");
    validate(&scratch, "m.aag", "idle", 1, "does not end in a bad state");
    validate(&scratch, "m.aag", "head_start", 1, "does not start at its initial value");
    validate(&scratch, "m.aag", "wide", 2, "wide:4:1: error: the model has 1 inputs");
    validate(&scratch, "m.aag", "cut", 2, "ends before its final");
}

#[test]
fn proofs_become_witness_circuits() {
    let scratch = Scratch::with(&[("m.aag", PIPELINE)]);
    for (engine, witness) in
        [("kind", "k.aag"), ("kind", "k.aig"), ("ic3", "i.aag"), ("ic3", "i.aig")]
    {
        assert_eq!(scratch.verdicts(&["m.aag", "--engine", engine, "--witness", witness]), "holds");
        validate(&scratch, "m.aag", witness, 0, "b0: witness accepted: holds");
    }
}

#[test]
fn each_way_for_a_witness_circuit_to_cheat_is_rejected() {
    for (witness, status, message) in [
        (PIPELINE, 1, "not inductive"),
        ("aag 3 0 3 0 0 1\n2 0\n4 2\n6 4\n0\n", 1, "does not imply the model's"),
        ("aag 3 0 3 0 0 1\n2 0\n4 2\n6 0\n6\n", 1, "cannot follow every step"),
        ("aag 3 0 3 0 0 1\n2 0 1\n4 2\n6 4\n6\n", 1, "does not start wherever"),
        ("aag 3 0 3 0 0 1 1\n2 0\n4 2\n6 4\n6\n0\n", 1, "does not start wherever"),
        ("aag 2 0 2 0 0 1\n2 0\n4 2\n4\nl0 = 2\nl1 = 2\n", 2, "one to one"),
        (
            "aag 5 0 3 0 2 1\n2 4\n4 6\n6 0\n11\n8 3 5\n10 8 7\nl0 = 6\nl1 = 4\nl2 = 2\n",
            0,
            "accepted",
        ),
    ] {
        validate(
            &Scratch::with(&[("m.aag", PIPELINE), ("w.aag", witness)]),
            "m.aag",
            "w.aag",
            status,
            message,
        );
    }
}

#[test]
fn a_btor2_trace_holds_arrays_and_free_states() {
    let model = "1 sort bitvec 1\n2 sort bitvec 2\n3 sort array 2 2\n4 state 3 memory\n5 next 3 4 4\n6 state 2 address\n\
                 7 zero 2\n8 init 2 6 7\n9 read 2 4 6\n10 and 2 9 6\n11 redand 1 10\n12 bad 11\n";
    let theirs = "sat\nb0\n#0\n0 [11] 11\n@0\n#1\n1 11\n@1\n.\n";
    let scratch = Scratch::with(&[
        ("m.btor2", model),
        ("theirs", theirs),
        ("wrong", &theirs.replace("[11]", "[10]")),
    ]);
    assert_eq!(scratch.verdicts(&["m.btor2", "--witness", "w"]), "violated");
    validate(&scratch, "m.btor2", "w", 0, "accepted");
    validate(&scratch, "m.btor2", "theirs", 0, "accepted");
    validate(&scratch, "m.btor2", "wrong", 1, "rejected");
}

#[test]
fn lassos_are_written_and_validated() {
    let btor2 =
        "1 sort bitvec 1\n2 state 1\n3 zero 1\n4 init 1 2 3\n5 next 1 2 -2\n6 justice 1 2\n";
    let scratch = Scratch::with(&[
        ("m.aag", "aag 1 0 1 0 0 0 0 1\n2 3\n1\n2\n"),
        ("m.btor2", btor2),
        ("open", "1\nj0\n0\n\n.\n"),
    ]);
    for model in ["m.aag", "m.btor2"] {
        assert_eq!(scratch.verdicts(&[model, "--witness", "w"]), "violated");
        validate(&scratch, model, "w", 0, "j0: witness accepted");
    }
    validate(&scratch, "m.aag", "open", 1, "has no fair loop");
}

#[test]
fn a_loop_must_be_fair_and_obey_the_constraints() {
    // A latch that flips, an input that must be true, and an input that must be so infinitely often.
    let scratch = Scratch::with(&[
        ("m.aag", "aag 3 2 1 0 0 0 1 1\n2\n4\n6 7\n2\n1\n4\n"),
        ("fair", "1\nj0\n0\n10\n11\n.\n"),
        ("unfair", "1\nj0\n0\n10\n10\n.\n"),
        ("illegal", "1\nj0\n0\n11\n01\n.\n"),
    ]);
    validate(&scratch, "m.aag", "fair", 0, "accepted");
    validate(&scratch, "m.aag", "unfair", 1, "has no fair loop");
    validate(&scratch, "m.aag", "illegal", 1, "rejected");
}

#[test]
fn nothing_but_a_waveform_is_written_as_one() {
    let scratch = Scratch::with(&[("a.csp", "assert STOP :[deadlock free]")]);
    let run = scratch.quod(&["check", "a.csp", "--witness", "w.vcd"]);
    assert!(run.status == 1 && run.err.contains("w.vcd is not written"), "{run:?}");
}

#[test]
fn a_waveform_has_the_models_names() {
    let scratch = Scratch::with(&[]);
    assert_eq!(
        scratch.verdicts(&[&example("arbiter.btor2"), "--witness", "w.vcd"]),
        "holds,violated"
    );
    assert!(
        scratch
            .read("w.vcd")
            .lines()
            .any(|line| line.starts_with("$var wire 2 ") && line.contains("b_has_waited"))
    );
}
