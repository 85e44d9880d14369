//! SMV models, and CTL on other models.

use crate::common::{Run, Scratch, example, letters};

fn verdicts(text: &str) -> String {
    letters(text, quod::Format::Smv)
}

fn check(model: &str, flags: &[&str]) -> Run {
    Scratch::with(&[("a.smv", model)]).quod(&[&["check", "a.smv"], flags].concat())
}

#[test]
fn the_example_starves_a_floor_and_its_witness_is_accepted() {
    let (scratch, model) = (Scratch::with(&[]), example("lift.smv"));
    let run = scratch.quod(&["check", &model, "--witness", "lift.json"]);
    for part in [
        "spec1 (stands_while_open): holds",
        "spec2 (can_reach_top): holds",
        "spec3 (top_is_served): violated (checked",
        "doors = open",
        "the loop starts here",
    ] {
        assert!(run.out.contains(part), "{part}: {run:?}");
    }
    assert_eq!((run.status, run.err.as_str()), (1, ""));
    assert_eq!(scratch.quod(&["validate", &model, "lift.json"]).status, 0);
    assert_eq!(
        scratch
            .quod(&[
                "convert",
                &model,
                "--to",
                "smv",
                "--property",
                "spec2",
                "--property",
                "spec3",
                "-o",
                "again.smv"
            ])
            .status,
        0
    );
    assert_eq!(verdicts(&scratch.read("again.smv")), "hv");
}

#[test]
fn only_invariants_see_runs_that_end() {
    let model = "MODULE main VAR x : 0..2; INIT x = 0 TRANS x = 0 & next(x) < 2
        INVARSPEC x != 1  SPEC AG x != 1  LTLSPEC G x != 1  SPEC EF x = 1  SPEC AG EX TRUE";
    for engine in ["bdd", "bdd-backward"] {
        let run = check(model, &["--engine", engine]);
        let found: Vec<bool> = run
            .out
            .lines()
            .filter(|line| line.starts_with("spec"))
            .map(|line| line.contains(": holds"))
            .collect();
        assert_eq!(found, [false, true, true, false, true], "{run:?}");
        assert!(
            run.err.contains("has no successor") && run.err.contains("--property deadlock-free"),
            "{run:?}"
        );
    }
    assert!(!check(model, &["--engine", "ic3", "--property", "spec2"]).out.contains("violated"));
    let run = check(model, &["--property", "deadlock-free"]);
    assert!(run.status == 1 && run.out.contains("step 1 has no successor"), "{run:?}");
    let run =
        check("MODULE main VAR x : boolean; ASSIGN next(x) := FALSE; FAIRNESS x SPEC AG x", &[]);
    assert!(run.status == 0 && run.err.contains("no fair infinite path"), "{run:?}");
}

#[test]
fn a_lost_goal_is_shown_where_it_is_lost() {
    let model = "MODULE main VAR x : -1..3; ASSIGN init(x) := 1; next(x) := case x = 1 : {0, 2}; x = 0 : -1; x = 2 : 1; TRUE : x; esac;
        SPEC AG EF x = 2";
    let run = check(model, &[]);
    assert!(
        run.out.contains("the goal is lost at step 1") && run.out.ends_with("step 1: x = 0\n"),
        "{run:?}"
    );
}

#[test]
fn processes_take_turns_and_fairness_makes_them_run() {
    let model = |fairness: &str| {
        format!(
            "MODULE count(shared) VAR own : 0..2; ASSIGN init(own) := 0; next(own) := min(own + 1, 2); next(shared) := !shared; {fairness}
            SPEC AG (own = 2 -> AX own = 2)
            MODULE main VAR flag : boolean; free : boolean; p : process count(flag); q : process count(flag); ASSIGN init(flag) := FALSE;
            SPEC AF p.own = 2  SPEC AX p.own + q.own <= 1  SPEC AG (EX free & EX !free)  LTLSPEC G (p.running -> (flag <-> X !flag))"
        )
    };
    assert_eq!(verdicts(&model("")), "hvhhh");
    assert_eq!(verdicts(&model("FAIRNESS running")), "hhhhh");
}

#[test]
fn names_pass_through_parameters_definitions_and_isa() {
    let model = "MODULE base VAR bit : boolean; ASSIGN init(bit) := FALSE;
        MODULE cell(left, size) ISA base VAR row : array 0..size - 1 of 0..size; ASSIGN next(bit) := !left.bit; DEFINE left.echo := bit;
        MODULE main VAR e-1 : cell(e-2, 2); e-2 : cell(e-1, n); flat.name[3] : {idle, 4, 7}; i : 0..1; FROZENVAR k : 0..2;
        DEFINE n := 3; ASSIGN e-1.row := [k, 2 - k]; flat.name[3] := case k = 0 : idle; TRUE : 1 + 3 * k; esac;
        INVARSPEC e-1.echo = e-2.bit  INVARSPEC e-1.row[i] + e-1.row[1 - i] = 2  INVARSPEC next(k) = k
        INVARSPEC flat.name[3] in {idle, 4}  INVARSPEC e-2.row[2] < 3  SPEC AX bit IN e-2";
    assert_eq!(verdicts(model), "hhhvvh");
}

#[test]
fn a_flattened_model_defines_a_name_that_its_bits_start_with() {
    let model = "MODULE main VAR s.count.0 : boolean; s.count.1 : boolean; low[0] : boolean;
        DEFINE s.count := toint(s.count.0) + 2 * toint(s.count.1); low := !low[0];
        INVARSPEC s.count.1 <-> s.count > 1  INVARSPEC s.count < 3  INVARSPEC low != low[0]";
    assert_eq!(verdicts(model), "hvh");
    let run = check(&model.replace("low :=", "s.count :="), &[]);
    assert!(run.err.contains("`s.count` is declared twice"), "{run:?}");
}

#[test]
fn integers_agree_with_machine_arithmetic() {
    let mut model = "MODULE main VAR x : -5..6; y : -4..3; u : 3..9;".to_owned();
    for (x, y) in (-5..=6i32).flat_map(|x| (-4..=3).map(move |y| (x, y))) {
        let (quotient, rest) = if y == 0 { (0, 0) } else { (x / y, x % y) };
        let u = 3 + (x + 5) % 7;
        model += &format!(
            "\nINVARSPEC x = {x} & y = {y} & u = {u} -> x + y = {} & x - y = {} & x * y * u = {} & (y = 0 | x / y = {quotient} & x mod y = {rest})
            & abs(x) = {} & max(x, u) = {} & (x < y) = {} & u / 2 = {} & (u + 20) mod u = {}",
            x + y, x - y, x * y * u, x.abs(), x.max(u), (x < y).to_string().to_uppercase(), u / 2, 20 % u
        );
    }
    assert_eq!(verdicts(&(model + " INVARSPEC x * y != -24")), "h".repeat(96) + "v");
}

#[test]
fn words_have_their_operators() {
    let facts = [
        "0ub4_1010 :: 0ub2_01 = 0uo6_51",
        "0h_a5[7:4] = 0ud4_10",
        "-0sd4_7 / 0sd4_2 = -0sd4_3",
        "-0sd4_7 mod 0sd4_2 = -0sd4_1",
        "0sb4_1000 >> 2 = 0sb4_1110",
        "0ub4_0011 << 0ub2_11 = 0ub4_1000",
        "resize(0sb4_1001, 2) = 0sb2_11",
        "resize(0ub4_1001, 2) = 0ub2_01",
        "extend(0sb2_10, 2) = swconst(-2, 4)",
        "toint(0sb3_101) = -3",
        "signed(0ub2_11) < 0sb2_00",
        "bool(word1(TRUE))",
        "sizeof(w) = 3",
        "(w xor w) = uwconst(0, 3)",
        "READ(WRITE(m, w, 0ud2_3), w) = 0ud2_3",
        "count(TRUE, w = w, FALSE) = 2",
    ];
    let specifications: String =
        facts.iter().map(|fact| format!("INVARSPEC {fact}\nINVARSPEC !({fact})\n")).collect();
    let model =
        format!("MODULE main VAR w : word[3]; m : array word[3] of word[2];\n{specifications}");
    assert_eq!(verdicts(&model), "hv".repeat(facts.len()));
}

#[test]
fn past_bounded_and_strongly_fair_formulas() {
    let counter = "MODULE main VAR x : 0..3; ASSIGN init(x) := 0; next(x) := (x + 1) mod 4;";
    let formulas = "LTLSPEC G (x = 2 -> Y x = 1)  LTLSPEC Y TRUE  LTLSPEC Z FALSE  LTLSPEC G (x = 3 -> (x > 0 S x = 0))  LTLSPEC G H x < 3
        LTLSPEC G (x = 1 -> Y X x = 1)  LTLSPEC G O F x = 3  LTLSPEC X Y X x = 2  LTLSPEC F[2,3] x = 3  LTLSPEC G[1,3] x > 1  LTLSPEC G (x = 3 -> O[2,2] x = 1)
        SPEC ABF 1..2 x = 2  SPEC EBG 0..3 x < 3  SPEC A [x < 2 BU 1..2 x = 2]  LTLSPEC x = 3 V x < 3  PSLSPEC always x < 4;";
    assert_eq!(verdicts(&format!("{counter} {formulas}")), "hvhhvhhvhvhhvhv?");
    let compassionate = "MODULE main VAR a : boolean; b : boolean; COMPASSION (a, b) LTLSPEC G F a -> F b  LTLSPEC F b  SPEC EF b";
    assert_eq!(verdicts(compassionate), "hv?");
}

#[test]
fn a_list_of_moves_keeps_its_meaning() {
    let model = "MODULE main VAR a : 0..2; b : {p, q, r}; INIT a = 0 & b = p
        TRANS a < 2 & next(a) = a + 1 & next(b) = b | b = p & next(b) in {q, r} & next(a) = a | a = 2 & b = q & next(a) = a & next(b) = b
        SPEC AF (a = 2 & b = q)  INVARSPEC b != r  SPEC EX (a = 1 & b = q)";
    assert_eq!(verdicts(model), "hvv");
}

#[test]
fn mistakes_are_refused_at_their_line() {
    for (line, cause) in [
        ("ASSIGN next(x) := x + 1;", "outside its type"),
        ("ASSIGN next(x) := case x = 0 : 1; esac;", "do not cover every case"),
        ("INIT 4 / x = 2", "divide by zero"),
        ("INIT x-1 = 0", "needs spaces"),
        ("INIT x & b", "expected a truth value"),
        ("INIT next(b)", "`next` cannot be used here"),
        ("IVAR i : boolean; SPEC i", "an input"),
        ("DEFINE p := q; q := !p; INIT p", "defined by itself"),
        ("ASSIGN next(b) := !next(b);", "depends on itself"),
        ("ASSIGN b := TRUE; init(b) := TRUE;", "assigned already"),
        ("VAR m : main;", "contains itself"),
        ("VAR v : array 0..1 of boolean; INIT v[x]", "outside the array"),
        ("VAR v : array 0..99999999999 of boolean;", "parts"),
        ("VAR n : integer;", "not a finite type"),
        ("SPEC G b", "belongs in a LTLSPEC"),
        (&format!("INIT {}b", "case b : ".repeat(1000)), "nested"),
    ] {
        let run =
            check(&format!("MODULE main VAR x : 0..2; b : boolean; INVARSPEC b\n{line}"), &[]);
        assert!(
            run.status == 2 && run.err.starts_with("a.smv:2:") && run.err.contains(cause),
            "{line}: {run:?}"
        );
    }
}

#[test]
fn chains_of_any_length_are_read() {
    let chain: String = (0..30_000).map(|link| format!("d{link} := !d{};", link + 1)).collect();
    let model = format!(
        "MODULE main VAR b : boolean; DEFINE {chain} d30000 := b; INVARSPEC d0 = b INVARSPEC b{}",
        " | b".repeat(30_000)
    );
    assert_eq!(verdicts(&model), "hv");
}

#[test]
fn ctl_works_on_circuits_and_on_integers_that_stay_small() {
    let status = |model: &str, formula: &str| {
        Scratch::with(&[]).quod(&["check", &example(model), "--property", formula]).status
    };
    assert_eq!(
        ["AG EF grant_b", "AG(grant_a -> EG grant_b)", "AG F grant_b", "EF request_a"]
            .map(|formula| status("arbiter.btor2", formula)),
        [0, 1, 2, 2]
    );
    let formulas = [
        "AG EF walkers = Go",
        "EF (walkers = Go && cars = Go)",
        "A(walkers = Stop W timer > 0)",
        "EG cars = Go",
        "AG AF walkers = Go",
    ];
    assert_eq!(formulas.map(|formula| status("crossing.xsts", formula)), [0, 1, 0, 0, 1]);
    let counter = "var x : integer = 3 trans { if (x > -300) { x := x - 2 * (x % 2) - 2; } else { x := x / 100; } } init {} env {}";
    let scratch = Scratch::with(&[("a.xsts", counter)]);
    let status = |formula: &str| {
        scratch.quod(&["check", "a.xsts", "--engine", "bdd", "--property", formula]).status
    };
    assert_eq!(
        ["EF x = -301", "AG EF x = -4", "EF x < -304", "AG EF x = 3"].map(status),
        [0, 0, 1, 1]
    );
}

#[test]
fn the_findings_of_several_stages_about_many_claims_go_to_the_right_ones() {
    let mut model = String::from(
        "MODULE main\nVAR c: 0..40;\nASSIGN init(c) := 0; next(c) := (c + 1) mod 31;\n",
    );
    let mut expected = Vec::new();
    for value in 11..41 {
        model += &format!("INVARSPEC c != {value}\nSPEC AG EF c = {value}\n");
        expected.extend(if value < 31 { ["violated", "holds"] } else { ["holds", "violated"] });
    }
    // The first stage answers first, and only some invariants; the second is under way by then.
    let portfolio = "[[stage]]\nengine = 'bmc'\nbound = 20\n[[stage]]\nengine = 'ic3'\n[[stage]]\nengine = 'bdd'\nafter = 0.2\n";
    let scratch = Scratch::with(&[("a.smv", &model), ("p.toml", portfolio)]);
    let run = scratch.quod(&["check", "a.smv", "--json", "--portfolio", "p.toml", "--jobs", "2"]);
    let found: serde_json::Value = serde_json::from_str(&run.out).unwrap();
    let found = found["results"].as_array().unwrap().iter().map(|result| &result["verdict"]);
    assert_eq!(Vec::from_iter(found.map(|own| own.as_str().unwrap())), expected);
}
