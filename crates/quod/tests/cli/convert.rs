//! `quod convert`, and quod's own witness files.

use crate::common::{Scratch, example};
use serde_json::json;

/// Several actions, a dead end, a computed initial value, and arrays with and without one.
const LOCK: &str = "type Key : { A, B, C, D } type Slot : { First, Second }
    var code : [Slot] -> Key = [First <- B, default <- C] var noise : [Slot] -> boolean
    var key : Key var last : Key = key var stage : Slot = First var open : boolean = false
    trans { assume key == code[stage] && !open; last := key; open := stage == Second; stage := Second; }
    init { assume key != D; } env { havoc key; noise[stage] := !noise[stage]; }";

const PROPERTIES: [(&str, &str); 6] = [
    ("prop { !open }", "violated"),
    ("prop { open => last == C }", "holds"),
    ("prop { stage == First => last != D || key == D }", "holds"),
    ("prop { code[Second] == C || noise[First] }", "holds"),
    ("prop { noise[First] || key != A }", "violated"),
    ("G !open", "holds"),
];

#[test]
fn an_export_has_the_models_verdicts() {
    let scratch = Scratch::with(&[
        ("lock.xsts", LOCK),
        ("spin.cfa", "main process p { var x : bv[2] init loc A A -> A { x := x bvadd 2'd2 } }"),
    ]);
    let cases = PROPERTIES.map(|(property, verdict)| ("lock.xsts", property, verdict));
    for (model, property, verdict) in cases
        .into_iter()
        .chain([("spin.cfa", "G F x < 2", "holds"), ("spin.cfa", "F x = 0", "violated")])
    {
        assert_eq!(scratch.verdicts(&[model, "--property", property]), verdict, "{property}");
        for (target, file) in [("btor2", "out.btor2"), ("aiger", "out.aig"), ("aiger", "out.aag")] {
            let run = scratch.quod(&[
                "convert",
                model,
                "--property",
                property,
                "--to",
                target,
                "-o",
                file,
            ]);
            assert_eq!((run.status, run.err.as_str()), (0, ""));
            assert_eq!(scratch.verdicts(&[file]), verdict, "{property} as {file}");
        }
    }
}

#[test]
fn clauses_have_a_model_if_the_property_holds() {
    let scratch = Scratch::with(&[]);
    for (model, verdict) in [
        ("crossing.xsts", "holds"),
        ("retry.cfa", "violated"),
        ("tank.system", "holds"),
        ("arbiter.btor2", "violated"),
    ] {
        assert_eq!(
            scratch.quod(&["convert", &example(model), "--to", "chc", "-o", "out.smt2"]).err,
            ""
        );
        assert_eq!(scratch.verdicts(&["out.smt2"]), verdict, "{model}");
    }
}

#[test]
fn btor2_keeps_names_through_a_round_trip() {
    let scratch = Scratch::with(&[]);
    let text = scratch.quod(&["convert", &example("arbiter.btor2"), "--to", "btor2"]).out;
    std::fs::write(scratch.path("again.btor2"), &text).unwrap();
    assert_eq!(
        scratch.verdicts(&[
            "again.btor2",
            "--property",
            "both_granted",
            "--property",
            "G b_has_waited < 3"
        ]),
        "holds,violated"
    );
}

#[test]
fn what_a_format_lacks_is_refused() {
    let scratch = Scratch::with(&[]);
    for target in ["aiger", "btor2"] {
        let run = scratch.quod(&["convert", &example("tank.system"), "--to", target]);
        assert!(
            run.status == 2 && run.out.is_empty() && run.err.contains("has the sort Int"),
            "{run:?}"
        );
    }
}

#[test]
fn a_graph_shows_statements_and_quotes_names() {
    let scratch = Scratch::with(&[("a.aag", "aag 1 0 1 0 0 1\n2 3\n2\nl0 a\"];b\\\n")]);
    let flow = scratch.quod(&["convert", &example("retry.cfa"), "--to", "dot"]).out;
    assert!(
        flow.contains(r#"n1 -> n2 [label="locked := true\nhavoc sent\ntries := tries + 1"];"#),
        "{flow}"
    );
    let gates = scratch.quod(&["convert", "a.aag", "--to", "dot"]).out;
    assert!(gates.contains(r#"[label="a\"];b\\", shape=box];"#), "{gates}");
}

#[test]
fn a_witness_is_accepted_until_it_is_changed() {
    let scratch = Scratch::with(&[]);
    for (model, property, field, value) in [
        ("retry.cfa", "error", "steps", json!([{"inputs": {}, "action": 0}])),
        ("tank.system", "no_overflow", "invariant", json!(["(> level 0)"])),
        ("crossing.xsts", "G F walkers = Go", "loop_start", json!(99)),
        ("arbiter.btor2", "both_granted", "depth", json!(0)),
    ] {
        let model = example(model);
        let run = |command: &[&str]| scratch.quod(&[command, &["--property", property]].concat());
        assert_eq!(run(&["check", &model, "--witness", "w.json"]).err, "");
        let accepted = run(&["validate", &model, "w.json"]);
        assert!(accepted.status == 0 && accepted.out.contains("witness accepted"), "{accepted:?}");
        let mut changed: serde_json::Value = serde_json::from_str(&scratch.read("w.json")).unwrap();
        changed["results"][0][field] = value;
        std::fs::write(scratch.path("w.json"), changed.to_string()).unwrap();
        let rejected = run(&["validate", &model, "w.json"]);
        assert!(rejected.status == 1 && rejected.out.contains("witness rejected"), "{rejected:?}");
    }
}

#[test]
fn a_malformed_witness_is_refused() {
    let file = |version: u8, property: &str, conjunct: &str| {
        let result =
            json!({"verdict": "holds", "property": property, "depth": 1, "invariant": [conjunct]});
        json!({"quod_witness": version, "properties": [property], "results": [result]}).to_string()
    };
    for (witness, message) in [
        (file(2, "error", "true"), "version 2"),
        (file(1, "G locked", "true"), "--property 'G locked'"),
        (file(1, "error", "(+ tries 1)"), "expected Bool"),
        (file(1, "error", "true true"), "not one term"),
        ("{\"quod_witness\": ".into(), "line 1"),
    ] {
        let run = Scratch::with(&[("w", &witness)]).quod(&["validate", &example("retry.cfa"), "w"]);
        assert!(run.status == 2 && run.err.contains(message), "{run:?}");
    }
}
