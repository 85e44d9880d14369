//! occam programs.

use crate::common::{Scratch, example};

/// For each result, its verdict, with the line that it blames.
fn results(scratch: &Scratch, arguments: &[&str]) -> String {
    let run = scratch.quod(&[&["check", "--json", "--timeout", "60"], arguments].concat());
    assert_eq!(run.err, "");
    let json: serde_json::Value = serde_json::from_str(&run.out).unwrap();
    let result = |result: &serde_json::Value| {
        let line = result["line"].as_u64().map(|line| format!("@{line}")).unwrap_or_default();
        result["verdict"].as_str().unwrap().to_owned() + &line
    };
    json["results"].as_array().unwrap().iter().map(result).collect::<Vec<_>>().join(" ")
}

/// A file with a `PROC` that has these parameters and this body, in which `|` ends a line. The body
/// starts at line 2.
fn program(parameters: &str, body: &str) -> Scratch {
    let body: String = body.split('|').map(|line| format!("  {line}\n")).collect();
    Scratch::with(&[("a.occ", &format!("PROC main ({parameters})\n{body}:\n"))])
}

fn check(parameters: &str, body: &str, property: &str) -> String {
    results(&program(parameters, body), &["a.occ", "--property", property])
}

#[test]
fn the_examples_are_blamed_on_their_lines() {
    for (name, expected) in [
        ("race", "violated@7 holds violated@7"),
        ("stock", "holds holds holds violated@36"),
        ("stock_fixed", "holds holds holds holds"),
        ("printer", "holds holds violated@21"),
        ("printer_fixed", "holds holds holds"),
    ] {
        assert_eq!(
            results(&Scratch::with(&[]), &[&example(&format!("occam/{name}.occ"))]),
            expected,
            "{name}"
        );
    }
}

#[test]
fn a_deadlock_is_told_in_the_programs_words() {
    let run = Scratch::with(&[]).quod(&[
        "check",
        &example("occam/race.occ"),
        "--property",
        "deadlock-free",
    ]);
    let story = "  1  line 3   reading ! 21     sensor sends 21 on reading
     line 17  reading ? value  logger receives it: its ALT takes reading, not alarm
  now no process can move:
     line 7   alarm ! TRUE     watchdog waits for ever to send on alarm to logger
     line 19  reading ? value  logger waits for ever for reading from sensor, which has ended
";
    assert!(run.out.ends_with(story), "{}", run.out);
}

#[test]
fn expressions_have_their_values() {
    for truth in [
        "((-7) / 2) = (-3)",
        "((-7) \\ 2) = (-1)",
        "((MOSTPOS INT) PLUS 1) = (MOSTNEG INT)",
        "((-1) >> 28) = 15",
        "#FFFF(INT16) = (-1)",
        "(MOSTNEG INT) AFTER (MOSTPOS INT)",
        "(INT ROUND 2.5(REAL32)) = 2",
        "(INT TRUNC (-2.9(REAL64))) = (-2)",
        "(0.1(REAL64) + 0.2) <> 0.3",
        "(0.1(REAL32) + 0.2) = 0.3",
        "(5.0(REAL32) \\ 3.0) = (-1.0)",
        "(SIZE [\"hello\" FROM 1 FOR 3]) = 3",
        "[[1, 2], [3, 4]][1][0] = 3",
        "[i = 0 FOR 3 | i * i][2] = 4",
        "SQRT (4.0) = 2.0",
        "ROTATELEFT (#80000001, 1) = 3",
        "ABS (-1.5) = 1.5",
    ] {
        let file = format!("PROC main ()\n  ASSERT ({truth})\n:\n");
        assert_eq!(
            results(&Scratch::with(&[("a.occ", &file)]), &["a.occ"]),
            "holds holds holds",
            "{truth}"
        );
    }
}

#[test]
fn data_travels_through_every_kind_of_name_and_protocol() {
    let body = "DATA TYPE PAIR|  RECORD|    BYTE tag:|    [2]INT16 parts:|:|PROTOCOL MIXED IS PAIR; INT::[]BYTE:\
        |INT, BOOL FUNCTION twice (VAL INT n) IS n * 2, n > 0:|CHAN OF MIXED c:|PAIR p:|INT n:|BOOL b:|[8]BYTE text:|[4]INT squares:\
        |SEQ|  PAR|    c ! ['x', [1, 2]]; 3::\"abcd\"|    c ? p; n::text|    PAR i = 0 FOR 4|      squares[i] := i * i\
        |  VAL INT32 whole RETYPES p[parts]:|  ASSERT ((whole = #20001) AND (text[n - 1] = 'c'))\
        |  n, b := twice (squares[3])|  CASE n|    17, 18|      ASSERT (b)";
    assert_eq!(check("", body, "can-terminate"), "holds");
    assert_eq!(check("", &body.replace("17, 18", "17, 19"), "error-free"), "violated@24");
}

#[test]
fn each_run_time_error_is_found_and_named() {
    for (line, cause) in [
        ("n := n + (MOSTPOS INT)", "does not fit"),
        ("n := 1 / (n - 3)", "division by zero"),
        ("a[n] := 0", "subscript"),
        ("[a FROM 1 FOR n] := a", "slice"),
        ("[a FOR n - 1] := a", "lengths"),
        ("n := 1 << (n * 11)", "shift"),
        ("SEQ i = 0 FOR -n|  SKIP", "negative"),
        ("IF", "no condition"),
        ("STOP", "STOP"),
        ("ASSERT (n = 2)", "assertion"),
        ("a[n - 1], a[2] := 1, 2", "overlaps"),
    ] {
        let run = program("", &format!("[3]INT a:|INITIAL INT n IS 3:|{line}")).quod(&[
            "check",
            "a.occ",
            "--property",
            "error-free",
        ]);
        assert!(
            run.status == 1 && run.out.contains("line 4") && run.out.contains(cause),
            "{line}: {run:?}"
        );
    }
}

#[test]
fn mistakes_are_shown_at_their_lines() {
    for (body, line, cause) in [
        ("SEQ|   SKIP", 3, "indentation"),
        ("INT x:|x := TRUE", 3, "expected `INT`, found `BOOL`"),
        ("INT x:|x := 1 + 2 * 3", 3, "precedence"),
        ("y := 1", 2, "not declared"),
        ("VAL x IS 1:|x := 2", 3, "not a variable"),
        ("PROC unused ([]INT a)|  a[0] := 'c'(BYTE)|:|SKIP", 3, "expected `INT`"),
        (
            "INT x:|PAR|  x := 1|  x := 2",
            5,
            "`x` is changed here and changed in parallel at line 4",
        ),
        ("[4]INT a:|PAR i = 0 FOR 3|  a[i] := a[i + 1]", 4, "`a` is"),
        ("CHAN INT c:|PAR|  c ! 1|  c ! 2", 5, "parallel processes output to `c`"),
        ("CHAN INT c:|CHAN INT d? IS c?:|d ! 1", 4, "for input"),
        ("INT x:|INT FUNCTION f ()|  VALOF|    x := 1|    RESULT 0|:|SKIP", 5, "only its own"),
        ("INT x:|y IS x:|x := 1", 4, "`x` is used here while `y` stands for it, since line 3"),
        ("[2]INT a:|y IS a[1]:|y := a[1]", 4, "`a` is used here while `y`"),
        ("INT x:|VAL y IS x + 1:|x := y", 4, "`x` is changed here while `y` depends on it"),
        ("INT i:|[2]INT a:|y IS a[i]:|i := 1", 5, "`i` is changed here while `y`"),
        ("PROC p (INT a, b)|  a := b|:|INT x:|p (x, x)", 6, "`x` is used here while `a`"),
        (
            "PROC p (VAL INT a, INT b)|  b := a|:|INT x:|p (x, x)",
            3,
            "`x` is changed here while `a`",
        ),
        ("INT x:|PROC p (INT a)|  a := x|:|p (x)", 4, "`x` is used here while `a`"),
        ("CHAN INT c:|d IS c:|c ! 1", 4, "`c` is used here while `d`"),
        ("INT i:|[2]INT a:|i, a[i] := 0, 1", 4, "another of its targets"),
        ("MOBILE INT x:|SKIP", 2, "not part of occam 2.5"),
        ("[100000][100000]INT a:|SKIP", 2, "larger than"),
        ("PAR i = 0 FOR 1000000|  SKIP", 2, "count must be"),
        (&format!("INT x:|x := {}1", "(".repeat(9000)), 3, "nested"),
    ] {
        let run = program("", body).quod(&["check", "a.occ"]);
        assert!(
            run.status == 2
                && run.err.starts_with(&format!("a.occ:{line}:"))
                && run.err.contains(cause),
            "{body}: {run:?}"
        );
    }
}

#[test]
fn names_for_different_elements_are_no_aliases() {
    let swap = "PROC swap (INT a, b)|  a, b := b, a|:|INT FUNCTION f (VAL INT v)|  INT t:|  VALOF|    t := v|    RESULT t|:|\
        INITIAL [3]INT a IS [0, 1, 2]:|INITIAL INT i IS 1:|";
    for (body, verdict) in [
        ("swap (a[0], a[i])", "holds"),
        ("swap (a[1], a[i])", "violated@13"),
        ("VAL v IS a[i]:|a[0] := v + (SIZE a)", "holds"),
        ("VAL v IS a[i]:|a[1] := v", "violated@14"),
        ("low IS [a FOR i]:|swap (low[0], a[2])", "holds"),
        ("#PRAGMA PERMITALIASES i|swap (i, i)", "holds"),
        ("VAL v IS f (i):|a[0] := f (v)", "holds"),
        ("SEQ|  y IS i:|  y := 2|  WHILE f (i) > 0|    i := i - 1", "holds"),
    ] {
        assert_eq!(check("", &format!("{swap}{body}"), "error-free"), verdict, "{body}");
    }
}

#[test]
fn calls_that_multiply_are_refused() {
    let mut text = "PROC p0 ()\n  SKIP\n:\n".to_owned();
    (1..60).for_each(|n| {
        text += &format!("PROC p{n} ()\n  SEQ\n    p{0} ()\n    p{0} ()\n:\n", n - 1)
    });
    assert!(
        Scratch::with(&[("a.occ", &text)]).quod(&["check", "a.occ"]).err.contains("calls expanded")
    );
}

#[test]
fn the_environment_sends_anything() {
    let channels = "CHAN INT in?, out!";
    assert_eq!(
        check(
            channels,
            "WHILE TRUE|  INT x:|  SEQ|    in ? x|    out ! x TIMES 2",
            "deadlock-free"
        ),
        "holds"
    );
    assert_eq!(check(channels, "INT x:|SEQ|  in ? x|  out ! x * 2", "error-free"), "violated@5");
    assert_eq!(
        check(channels, "INT x:|SEQ|  in ? x|  IF|    x <> 1234|      SKIP", "deadlock-free"),
        "violated@5"
    );
    let sorts = "INT x, y:|SEQ|  in ? x|  in ? y|  IF|    x < y|      out ! x \\ 9|    y <= x|      out ! [1, 2, 3, 4][y /\\ 3]";
    assert_eq!(check(channels, sorts, "can-terminate"), "holds");
    assert_eq!(
        check(channels, "INITIAL INT x IS 1:|WHILE x <> 77|  in ? x", "can-terminate"),
        "holds"
    );
    assert_eq!(check("VAL BYTE b", "ASSERT ((b < 10) OR (b > 9))", "error-free"), "holds");
}

/// A free choice would give the loop an exit, and would make the `IF` fail.
#[test]
fn a_guess_decides_nothing() {
    let clock = "TIMER clock:|INT t:|SEQ|  clock ? t|";
    assert_eq!(check("", &format!("{clock}  WHILE t = t|    SKIP"), "can-terminate"), "unknown");
    let run = program("", &format!("{clock}  IF|    (t TIMES t) <> 2|      SKIP")).quod(&[
        "check",
        "a.occ",
        "--property",
        "error-free",
    ]);
    assert!(run.status == 3 && run.out.contains("not known exactly at line 7"), "{run:?}");
}

#[test]
fn large_data_is_forgotten_unless_it_matters() {
    let counts = "INITIAL INT n IS 0:|WHILE TRUE|  SEQ|    n := n PLUS 1|    IF|      n = 5|        out ! n|      TRUE|        out ! 0";
    assert_eq!(check("CHAN INT out!", counts, "deadlock-free"), "holds");
    assert_eq!(check("CHAN INT out!", "SEQ i = 0 FOR 70000|  out ! i", "can-terminate"), "holds");
}

#[test]
fn priority_cannot_hurry_a_sender_but_does_not_starve_it() {
    let polls = "CHAN BOOL stop:|PAR|  stop ! FALSE|  INITIAL BOOL going IS TRUE:|  SEQ|    WHILE going|      PRI ALT\
        |        stop ? going|          SKIP|        SKIP|          --#LABEL idle|          out ! 1|    --#LABEL done|    SKIP";
    assert_eq!(check("CHAN INT out!", polls, "can-reach @idle"), "holds");
    assert_eq!(check("CHAN INT out!", polls, "eventually @done"), "holds");
    assert!(
        check("CHAN INT out!", &polls.replace("PRI ", ""), "eventually @done")
            .starts_with("violated")
    );
}

#[test]
fn claims_see_every_value_in_every_process() {
    let body = "INT x, y:|CHAN INT c:|PAR|  SEQ|    x := 1|    c ! 0|    x := 2|    x := 3|  SEQ|    c ? y|    y := 5";
    for (claim, verdict) in [
        ("always x < 4", "holds"),
        ("always x <> 2", "violated@8"),
        ("can-reach (x = 1) AND (y = 5)", "holds"),
        ("can-reach (x = 3) AND (y = 0)", "holds"),
        ("c leads-to x = 3", "holds"),
        ("can-reach c AND (x = 3)", "violated"),
        ("eventually y = 5", "holds"),
    ] {
        assert_eq!(check("", body, claim), verdict, "{claim}");
    }
    assert_eq!(check("CHAN INT out!", "WHILE TRUE|  out ! 1", "livelock-free"), "holds");
    assert_eq!(check("CHAN INT out!", "WHILE TRUE|  SKIP", "livelock-free"), "violated@2");
}

#[test]
fn files_are_included_and_conditions_heeded() {
    let main = "#INCLUDE \"course.module\"\n#USE \"parts.lib\"\nPROC main (CHAN BYTE out!)\n  SEQ\n    out.int (-12, 5, out!)\n\
        \x20   #IF DEFINED (BROKEN)\n    halt ()\n    #ENDIF\n:\n";
    let scratch = Scratch::with(&[("a.occ", main)]);
    std::fs::create_dir(scratch.path("lib")).unwrap();
    std::fs::write(scratch.path("lib/parts.occ"), "PROC halt ()\r\n  STOP\r\n:").unwrap();
    assert!(scratch.quod(&["check", "a.occ"]).err.contains("-I"));
    assert_eq!(results(&scratch, &["a.occ", "-I", "lib"]), "holds holds holds");
    let run =
        scratch.quod(&["check", "a.occ", "-I", "lib", "-D", "BROKEN", "--property", "error-free"]);
    assert!(
        run.out.contains("sends '2' on out") && run.out.contains("lib/parts.occ:2"),
        "{}",
        run.out
    );
}

#[test]
fn a_witness_is_replayed() {
    let (scratch, file) = (Scratch::with(&[]), example("occam/race.occ"));
    assert_eq!(scratch.quod(&["check", &file, "--witness", "w.json"]).status, 1);
    assert_eq!(scratch.quod(&["validate", &file, "w.json"]).status, 0);
    let mut witness: serde_json::Value = serde_json::from_str(&scratch.read("w.json")).unwrap();
    witness["results"][0]["route"]["choices"] = serde_json::json!([0]);
    std::fs::write(scratch.path("w.json"), witness.to_string()).unwrap();
    assert_eq!(scratch.quod(&["validate", &file, "w.json"]).status, 1);
}

#[test]
fn the_smv_export_has_the_same_verdicts() {
    for (name, expected) in [("race", "violated holds violated"), ("stock", "holds holds holds")] {
        let scratch = Scratch::with(&[]);
        let run = scratch.quod(&[
            "convert",
            &example(&format!("occam/{name}.occ")),
            "--to",
            "smv",
            "-o",
            "a.smv",
        ]);
        assert!(run.status == 0 && scratch.read("a.smv").contains("SPEC AG (EF"), "{run:?}");
        let verdicts = results(&scratch, &["a.smv"]);
        let verdicts: Vec<&str> =
            verdicts.split(' ').map(|own| own.split('@').next().unwrap()).collect();
        assert_eq!(verdicts.join(" "), expected);
    }
}

#[test]
fn threads_find_what_one_thread_does() {
    let body = "[7]CHAN INT c:|PAR|  PAR i = 0 FOR 7|    SEQ j = 0 FOR 3|      c[i] ! j|  SEQ k = 0 FOR 21|    INT x:|    ALT i = 0 FOR 7|      c[i] ? x|        SKIP";
    let scratch = program("", body);
    let states = |jobs| {
        let out = scratch
            .quod(&[
                "check",
                "a.occ",
                "--property",
                "can-terminate",
                "--engine",
                "explicit",
                "--jobs",
                jobs,
            ])
            .out;
        out.split_once("note: ").unwrap().1.to_owned()
    };
    assert_eq!(states("1"), states("3"));
}
