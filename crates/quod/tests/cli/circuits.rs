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

const ENGINES: [&str; 4] = ["ic3", "ic3-ctg", "ic3-signals", "ic3-local"];

fn assert_verdicts(name: &str, text: &str, expected: &str) {
    let saved_on_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(Scratch::with(&[(name, &saved_on_windows)]).verdicts(&[name]), expected, "{text}");
    let scratch = Scratch::with(&[(name, text)]);
    for engine in ENGINES {
        assert_eq!(scratch.verdicts(&[name, "--engine", engine]), expected, "{engine}: {text}");
    }
}

#[test]
fn aiger_has_its_meaning() {
    for (text, expected) in [
        // Without a bad section, the outputs are the properties.
        ("aag 1 0 1 2 0\n2 2\n2\n3\n", "holds,violated"),
        // With one, they are not.
        ("aag 1 0 1 1 0 1\n2 2\n3\n2\n", "holds"),
        // A latch that resets to itself starts free.
        ("aag 1 0 1 0 0 1\n2 2 2\n2\n", "violated"),
        // The second latch resets to the negation of the first, which is free.
        ("aag 3 0 2 0 1 2\n2 2 2\n4 4 3\n6\n4\n6 2 4\n", "holds,violated"),
        // A constraint binds the bad step.
        ("aag 1 1 0 0 0 1 1\n2\n2\n3\n", "holds"),
        // It does not bind the step after.
        ("aag 1 0 1 0 0 1 1\n2 1\n3\n3\n", "violated"),
        // Gates may come in any order.
        ("aag 4 2 0 0 2 1\n2\n4\n8\n8 6 3\n6 2 4\ni0 café\nc\nnotes\n", "holds"),
    ] {
        assert_verdicts("m.aag", text, expected);
    }
}

#[test]
fn btor2_has_its_meaning() {
    let sorts = "1 sort bitvec 1\n2 sort bitvec 3\n3 sort array 2 2\n4 zero 2\n5 state 2\n";
    for (text, expected) in [
        // A state without `next` is free after its first step.
        ("6 init 2 5 4\n7 redor 1 5\n8 bad 7\n", "violated"),
        // An initial value may read a free state.
        ("6 state 2\n7 init 2 6 -5\n8 next 2 5 5\n9 next 2 6 6\n10 eq 1 5 6\n11 bad 10\n", "holds"),
        // An array may start with one element everywhere.
        ("6 state 3\n7 init 3 6 4\n8 next 3 6 6\n9 read 2 6 5\n10 redor 1 9\n11 bad 10\n", "holds"),
    ] {
        assert_verdicts("m.btor2", &format!("{sorts}{text}"), expected);
    }
}

#[test]
fn a_vacuous_proof_says_so() {
    let run =
        Scratch::with(&[("m.aag", "aag 1 0 1 0 0 1 1\n2 2\n2\n2\n")]).quod(&["check", "m.aag"]);
    assert!(run.status == 0 && run.out.contains("no legal initial state"), "{run:?}");
}

#[test]
fn bad_input_is_refused_with_its_place_and_cause() {
    for (name, text, message) in [
        ("m.aag", "", "m.aag:1:1: error: not an AIGER file"),
        ("m.aig", "aig 2147483648 0 0 0 2147483648\n", "m.aig:1:5: error: the limits are"),
        ("m.aig", "aig 1000000000 0 0 0 1000000000\n", "m.aig:1:5: error: the file is too short"),
        ("m.aig", "aig 2 1 0 1 1\n4\n\x02", "m.aig: byte 17: error: the file ends inside"),
        ("m.aig", "aig 2 1 0 1 1\n4\n\x07\x01", "m.aig: byte 16: error: the inputs of gate 4"),
        ("m.aag", "aag 2 1 0 1 0\n2\n", "m.aag:3:1: error: the file ends where an output"),
        ("m.aag", "aag 2 1 0 1 0\n2\n4\n", "m.aag:3:1: error: literal 4 is never defined"),
        ("m.aag", "aag 2 2 0 1 0\n2\n2\n2\n", "m.aag:3:1: error: literal 2 is defined twice"),
        ("m.aag", "aag 2 0 0 1 2\n2\n2 4 1\n4 2 1\n", "m.aag:4:1: error: gate 2 depends on itself"),
        ("m.aag", "aag 2 0 2 1 0\n2 2 4\n4 4 2\n2\n", "error: this reset depends on its own latch"),
        ("m.aag", "aag 1 1 0 0 0\n2\n", "no property to check"),
        (
            "m.btor2",
            "1 sort bitvec 1\n2 bad 3\n",
            "m.btor2:2:7: error: no earlier line defines node 3",
        ),
        (
            "m.btor2",
            "1 sort bitvec 1 2 input 1\n",
            "m.btor2:1:19: error: expected the end of the line",
        ),
        ("m.btor2", "; a comment\r1 frob\r", "m.btor2:2:3: error: unknown keyword"),
        ("m.btor2", "1 sort bitvec 4000000000\n", "m.btor2:1:15: error: a width must be between"),
        (
            "m.btor2",
            "1 sort bitvec 2\n2 input 1\n3 bad 2\n",
            "m.btor2:3:7: error: expected bitvec 1",
        ),
        ("m.btor2", "1 sort bitvec 2\n2 constd 1 4\n", "m.btor2:2:12: error: this does not fit"),
        ("m.btor2", "1 sort bitvec 2\n2 frob 1\n", "m.btor2:2:3: error: unknown keyword `frob`"),
        (
            "m.btor2",
            "1 sort bitvec 2\n2 state 1\n3 init 1 2 -2\n",
            "m.btor2:3:12: error: this initial value",
        ),
    ] {
        let run = Scratch::with(&[(name, text)]).quod(&["check", name]);
        assert!(run.status == 2 && run.err.contains(message), "{text}: {run:?}");
    }
}

#[test]
fn many_failing_properties_are_found_in_one_go() {
    // A counter that a constraint stops at 5, and a word that random inputs never hit.
    let mut model = String::from(
        "1 sort bitvec 1\n2 sort bitvec 32\n3 zero 2\n4 state 2 count\n5 init 2 4 3\n6 inc 2 4\n7 next 2 4 6\n\
         8 constd 2 5\n9 ulte 1 4 8\n10 constraint 9\n11 input 2 key\n12 constd 2 1234567891\n13 eq 1 11 12\n",
    );
    for (count, id) in (0..8).zip((20..).step_by(5)) {
        let [is_at, bad, both, other] = [1, 2, 3, 4].map(|offset| id + offset);
        model += &format!(
            "{id} constd 2 {count}\n{is_at} eq 1 4 {id}\n{bad} bad {is_at}\n{both} and 1 {is_at} 13\n{other} bad {both}\n"
        );
    }
    let scratch = Scratch::with(&[("a.btor2", &model)]);
    let expected = [&["violated"; 12][..], &["holds"; 4]].concat().join(",");
    assert_eq!(scratch.verdicts(&["a.btor2"]), expected);
    let run = scratch.quod(&["check", "a.btor2", "--witness", "a.wit"]);
    assert!(
        run.out.contains("b0: violated (checked, harvest") && !run.err.contains("bug"),
        "{run:?}"
    );
    assert_eq!(scratch.quod(&["validate", "a.btor2", "a.wit"]).status, 0);
}

/// A function of four bits, once before two registers and once after them, and built in two ways.
fn retimed_miter() -> String {
    let mut gates = Vec::new();
    let mut and = |left: usize, right: usize| {
        let gate = 38 + 2 * gates.len();
        gates.push(format!("{gate} {left} {right}\n"));
        gate
    };
    let [early, late] = [(10, 0), (26, 1)].map(|(first, style)| {
        let (mut older, mut newer) = (first, first + 2);
        for round in 2..22 {
            let other = and(newer, first + 2 * (round % 4)) ^ 1 ^ style;
            let cases = [and(older, other ^ 1), and(older ^ 1, other)];
            (older, newer) = (newer, and(cases[0] ^ 1, cases[1] ^ 1) ^ 1 ^ style);
        }
        newer
    });
    let bad = and(late, 37);
    let pipeline: String = (5..17).map(|own| format!("{} {}\n", 2 * own, 2 * own - 8)).collect();
    let (count, gates) = (gates.len(), gates.concat());
    format!(
        "aag {} 4 14 0 {count} 1\n2\n4\n6\n8\n{pipeline}34 {early}\n36 34\n{bad}\n{gates}",
        18 + count
    )
}

#[test]
fn sweeping_makes_retimed_and_stuck_latches_inductive() {
    // Two latches can only set each other, and the third shows the second a step later.
    let stuck = "aag 5 1 3 0 1 1\n2\n4 10\n6 4\n8 6\n8\n10 2 6\n";
    for text in [stuck, &retimed_miter()] {
        let scratch = Scratch::with(&[("m.aag", text)]);
        let plain = ["m.aag", "--engine", "kind", "--bound", "1"];
        assert_eq!(scratch.verdicts(&plain), "unknown");
        let swept = [&plain[..], &["--transform", "sweep", "--witness", "w"]].concat();
        assert_eq!(scratch.verdicts(&swept), "holds");
        assert_eq!(scratch.quod(&["validate", "m.aag", "w"]).status, 0);
    }
}
