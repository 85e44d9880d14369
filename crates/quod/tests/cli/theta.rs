//! STS, CFA and XSTS: their meaning, their traces and their refusals.

use crate::common::{Scratch, example};

fn verdicts(name: &str, model: &str, properties: &[&str]) -> String {
    let flags = properties.iter().flat_map(|property| ["--property", property]);
    Scratch::with(&[(name, model)]).verdicts(&[name].into_iter().chain(flags).collect::<Vec<_>>())
}

/// The message for a model that is refused.
fn refusal(name: &str, model: &str) -> String {
    let run = Scratch::with(&[(name, model)]).quod(&["check", name]);
    assert_eq!((run.status, run.out.as_str()), (2, ""), "{}", run.err);
    run.err
}

fn cfa_asserting(variables: &str, statements: &str, condition: &str) -> String {
    format!(
        "main process p {{ {variables} init loc A error loc E A -> E {{ {statements} assume not ({condition}) }} }}"
    )
}

#[test]
fn the_examples_get_their_verdicts() {
    let scratch = Scratch::with(&[]);
    for (name, verdict) in
        [("crossing.xsts", "holds"), ("retry.cfa", "violated"), ("tank.system", "holds")]
    {
        assert_eq!(scratch.verdicts(&[&example(name)]), verdict, "{name}");
    }
}

#[test]
fn operators_mean_what_theta_says() {
    for fact in [
        "1 + 2 * 3 = 7 and 7 - 2 - 1 = 4 and -7 / 2 = -4 and -7 mod 2 = 1",
        "5 rem -3 = -2 and -5 rem 3 = 1 and -5 rem -3 = -1",
        "(false imply false imply false) and not 1 = 2 and (true or true xor true)",
        "(if 1 > 2 then 1 else if 2 >= 2 then 2 else 3) = 2 and 1 % 2 + 1 % 3 = 5 % 6",
        "[0 <- 1, default <- 7][2 <- 3][2] = 3 and [<int>default <- 7][1] = 7",
        "4'd-3 = 4'xd and 4'b1101[3:1] = 2'b10 and 1'b1 ++ 2'd0 = 3'd4",
        "4'b0011 bvror 4'd5 = 4'b1001 and 4'b1001 bvrol 4'd4 = 4'b1001 and 1'b1 bvrol 1'b1 = 1'b1",
        "2'b10 bv_sign_extend bv[4] = 4'd14 and 2'b10 bv_zero_extend bv[4] = 4'd2",
        "4'd8 bvslt 4'd1 and 4'd8 bvuge 4'd8 and not 4'd8 bvugt 4'd8 and bvnot 4'd1 bvadd 4'd2 = 4'd0",
        "-2'b00.2'b00 = 2'b00.2'b00 and 2'b11.2'b01 /= 2'b11.2'b01 and fpisnan 2'b11.2'b01",
        "fptobv[4's][RTZ] -3'b100.2'b11 = 4'd-3 and fpfrombv[3,3][u][RTP] 4'd9 = 3'b110.2'b01",
        "3'b011.2'b00 fpadd[RTP] 3'b000.2'b01 > 3'b011.2'b00 + 3'b000.2'b01",
    ] {
        assert_eq!(verdicts("a.cfa", &cfa_asserting("", "", fact), &[]), "holds", "{fact}");
    }
}

#[test]
fn cfa_variables_start_free_and_may_be_declared_late() {
    let model = "main process p { A -> E { assume x = 41 and g } var x : int init loc A error loc E } var g : bool";
    assert_eq!(verdicts("a.theta", model, &[]), "violated");
}

#[test]
fn an_invariant_on_a_cfa_sees_every_location_but_no_half_edge() {
    let model = "main process p { var x : int init loc A loc B loc C A -> B { x := 5 x := 1 } B -> C { x := 2 } }";
    let properties =
        ["prop { loc = A or x < 3 }", "prop { loc /= A imply x = 2 }", "prop { x < 3 }"];
    assert_eq!(verdicts("a.cfa", model, &properties), "holds,violated,violated");
}

#[test]
fn an_xsts_invariant_is_checked_between_steps_and_only_there() {
    let model = |first: u8, init: u8, env: u8| {
        format!(
            "var x : integer = {first} trans {{ x := 1; x := 0; }} init {{ x := {init}; }} env {{ x := {env}; }} prop {{ x == 0 }}"
        )
    };
    assert_eq!(verdicts("a.xsts", &model(0, 0, 0), &[]), "holds");
    for broken in [model(1, 0, 0), model(0, 1, 0), model(0, 0, 1)] {
        assert_eq!(verdicts("a.xsts", &broken, &[]), "violated", "{broken}");
    }
}

#[test]
fn loops_read_their_bounds_once_and_are_atomic() {
    let model = |bound: &str| {
        format!("var n : integer = 3 var x : integer = 0 var done : boolean = false
            trans {{ assume !done; done := true; for i from 1 to {bound} do {{ x := x + i; n := n + 1; i := 9; }} }}
            init {{}} env {{}}")
    };
    for bound in ["3", "n"] {
        let properties = ["prop { x == 0 || x == 3 }", "prop { x != 3 }"];
        assert_eq!(verdicts("a.xsts", &model(bound), &properties), "holds,violated", "{bound}");
    }
}

#[test]
fn an_unknown_value_of_an_enumeration_is_one_of_its_literals() {
    let model =
        "type T : { A, B, C } type U : { C, D } var free : T var set : T = C var table : [U] -> T
        trans { havoc set; } init {} env { table[C] := if set == A then C else C; }";
    let any = |name: &str| format!("prop {{ {name} == A || {name} == B || {name} == T.C }}");
    let properties = [&any("free"), &any("set"), &any("table[D]"), "prop { set != B }"];
    assert_eq!(verdicts("a.xsts", model, &properties), "holds,holds,holds,violated");
}

#[test]
fn a_property_file_replaces_the_models_own() {
    let model = "\u{feff}var x : integer = 0\r\n/* é */ trans { local var x : integer = x + 1; x := 7; }\r\ninit {} env {} prop { false }";
    let scratch = Scratch::with(&[("a.xsts", model), ("zero.prop", "prop {\r\n\tx == 0\r\n}")]);
    assert_eq!(scratch.verdicts(&["a.xsts", "--property", "zero.prop"]), "holds");
}

#[test]
fn each_sts_property_has_its_own_system() {
    let model = "specification S {
        system Count(step : int) := { var x : int  initial x = 0  transition x' = (x + step) mod 4 }
        system Stuck := { var x : int  invariant false }
        property even : Count(2) models G(x /= 1)
        property odd : Count(3) models G(x /= 1)
        property none : Stuck models G(false)
        property loose : { var x : int var y : bool initial not y transition x' = x } models G(not y) }";
    assert_eq!(verdicts("a.system", model, &[]), "holds,violated,holds,violated");
}

#[test]
fn a_trace_names_locations_lines_and_literals() {
    let scratch = Scratch::with(&[]);
    let out = scratch.quod(&["check", &example("retry.cfa"), "--engine", "bmc"]).out;
    assert!(out.contains("step 3 (Ready, Sending, Done, Leak; lines 15, 18, 20, 12): loc = Leak, tries = 3, locked = true\n"), "{out}");
    let out = scratch
        .quod(&[
            "check",
            &example("crossing.xsts"),
            "--engine",
            "bmc",
            "--property",
            "prop { cars == Go }",
        ])
        .out;
    assert!(
        out.contains("step 1 (env, trans; lines 37, 13, 18-20): cars = Caution, button = true,"),
        "{out}"
    );
}

#[test]
fn an_invariant_names_literals() {
    let model = "type T : { A, B, C, D } var t : T = A var on : boolean = false
        trans { assume t == A; t := B; } or { assume t == C; t := D; } or { assume t == D; on := true; }
        init {} env {} prop { !on }";
    let out = Scratch::with(&[("a.xsts", model)]).quod(&["check", "a.xsts", "--engine", "ic3"]).out;
    assert!(out.contains("with this invariant:\n") && out.contains("    t in {A, B}\n"), "{out}");
}

#[test]
fn mistakes_are_shown_with_a_caret() {
    let model = "var x : integer = 0\ntrans { x := x + true; }\ninit {} env {}";
    let expected = "a.xsts:2:16: error: `+` needs one type, not integer and boolean\n  trans { x := x + true; }\n                 ^\n";
    assert_eq!(refusal("a.xsts", model), expected);
    let sts = |line: &str| {
        format!("specification S {{ property p : {{ var x : int {line} }} models G(true) }}")
    };
    for (name, model, message) in [
        ("a.xsts", "trans { y := 1; } init {} env {}", "there is no variable `y`"),
        ("a.xsts", "trans {} init {} env {}", "no property to check"),
        ("a.xsts", "trans { assume (true; }", "expected `)`, found `;`"),
        ("a.xsts", "type T : { A } type U : { B } var t : T = B", "type T, found U"),
        ("a.xsts", "trans { /* ", "never ends"),
        ("a.cfa", "main process p { loc A }", "no `init loc`"),
        ("a.cfa", "main process p { init loc A A -> B }", "no location `B`"),
        ("a.cfa", &cfa_asserting("var x : int var x : bool", "", "x"), "declared twice"),
        ("a.cfa", &cfa_asserting("", "", "2'd4 = 2'd0"), "does not fit"),
        ("a.cfa", &cfa_asserting("", "", "2'd1 < 2'd0"), "does not apply to bv[2]"),
        ("a.cfa", &cfa_asserting("", "", "1 < 2 < 3"), "needs parentheses"),
        ("a.cfa", &cfa_asserting("", "", "forall (y : int) y > 0"), "quantifiers"),
        ("a.system", &sts("initial x' = 0"), "only in a `transition`"),
        ("a.system", &sts("transition x'' = 0"), "second prime"),
    ] {
        let found = refusal(name, model);
        assert!(found.contains(message), "{found}");
    }
}

#[test]
fn parentheses_nest_freely_and_blocks_up_to_a_limit() {
    let deep = |open: &str, inner: &str, close: &str, depth: usize| {
        open.repeat(depth) + inner + &close.repeat(depth)
    };
    let model = format!(
        "var x : boolean = true trans {{}} init {{}} env {{}} prop {{ {} }}",
        deep("!(!(", "x", "))", 50_000)
    );
    assert_eq!(verdicts("a.xsts", &model, &[]), "holds");
    let blocks =
        |depth| format!("trans {} init {{}} env {{}} prop {{ true }}", deep("{", "", "}", depth));
    assert_eq!(verdicts("a.xsts", &blocks(250), &[]), "holds");
    assert!(refusal("a.xsts", &blocks(100_000)).contains("nested more than 256 deep"));
}

#[test]
fn the_explicit_engine_decides_ctl_and_says_what_it_trusts() {
    let model = example("crossing.xsts");
    let run = Scratch::with(&[]).quod(&[
        "check",
        &model,
        "--engine",
        "explicit",
        "--property",
        "AG EF walkers = Go",
    ]);
    assert!(
        run.out.contains("holds (not checked, trusting exhaustive search, explicit"),
        "{run:?}"
    );
    assert_eq!(
        Scratch::with(&[]).verdicts(&[&model, "--engine", "explicit", "--jobs", "2"]),
        "holds"
    );
}
