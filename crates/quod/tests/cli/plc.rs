//! PLC programs.

use crate::common::{Run, Scratch, example, letters};

fn verdicts(text: &str) -> String {
    letters(text, quod::Format::St)
}

fn check(program: &str, flags: &[&str]) -> Run {
    Scratch::with(&[("a.st", program)])
        .quod(&[&["check", "a.st", "--timeout", "40"], flags].concat())
}

/// Asserts that each of `facts` is true after `code`, and that its negation is not.
fn assert_facts(code: &str, facts: &[&str]) {
    let assertions: String =
        facts.iter().map(|fact| format!("\n//#ASSERT {fact}\n//#ASSERT NOT ({fact})")).collect();
    let found = verdicts(&format!("{code}{assertions}\nEND_PROGRAM"));
    facts
        .iter()
        .zip(found.as_bytes().chunks(2))
        .for_each(|(fact, found)| assert_eq!(found, b"hv", "{fact}"));
}

#[test]
fn the_example_is_blamed_at_its_line_with_a_table_and_a_waveform() {
    let (scratch, program) = (Scratch::with(&[]), example("press.st"));
    let run = scratch.quod(&["check", &program, "--witness", "run.vcd"]);
    for part in [
        "(hands_are_away): holds (checked",
        "(guard_is_closed): violated",
        "GuardClosed = FALSE",
        "Now = Striking",
        "press.st:57: the assertion fails",
    ] {
        assert!(run.out.contains(part), "{part}: {run:?}");
    }
    assert!(scratch.read("run.vcd").contains("GuardClosed"));
    assert!(
        scratch
            .quod(&["check", &program, "--json", "--witness", "run.json"])
            .out
            .contains(r#""line":57"#)
    );
    assert_eq!(scratch.quod(&["validate", &program, "run.json"]).status, 0);
    assert_eq!(
        scratch.verdicts(&[&program, "--engine", "ic3", "--solver", "z3"]),
        "holds,violated"
    );
}

#[test]
fn times_strings_and_powers_have_their_values() {
    let code = r#"PROGRAM P VAR_TEMP now : DT := DT#2024-02-28-23:30:00; long : LTIME := LTIME#1s5ns; old : S5TIME := T#12345ms;
        w : WSTRING[4] := "a$20ACb"; c : CHAR := 'x'; i : INT := -32768; n : INT := -2; r : REAL := 1.5; END_VAR"#;
    assert_facts(
        code,
        &[
            "now + T#1h = DT#2024-02-29-00:30:00 AND SUB_DT_TIME(now, T#30m) = DT#2024-02-28-23:00:00",
            "DT_TO_DATE(now) = D#2024-02-28 AND DT_TO_TOD(now) = TOD#23:30:00",
            "D#2024-03-01 - D#2024-02-28 = T#2d AND TOD#1:00:00 - TOD#2:00:00 = T#-1h",
            "CONCAT_DATE_TOD(D#2024-02-28, TOD#23:30:00) = now AND DAY_OF_WEEK(D#2024-02-29) = 4",
            "long + T#1ms = LT#1001000005ns AND LTIME_TO_TIME(long) = T#1s AND long > T#1s",
            "DT_TO_LDT(now) + long = LDT#2024-02-28-23:30:01.000000005",
            "old = S5T#12s300ms AND S5TIME_TO_TIME(TIME_TO_S5TIME(T#3h)) = T#2h46m30s",
            r#"LEN(w) = 3 AND MID(w, 1, 2) = "€" AND FIND(w, "b") = 3 AND w > "az""#,
            r#"CONCAT(w, STRING_TO_WSTRING('c')) = WSTRING#'a€bc' AND WSTRING_TO_STRING(LEFT(w, 1)) = 'a'"#,
            "INT_TO_STRING(i) = '-32768' AND UDINT_TO_STRING(0) = '0' AND BYTE_TO_STRING(120) = '120'",
            "TO_STRING(c) = 'x' AND STRING_TO_CHAR('xy') = c AND BOOL_TO_STRING(FALSE) = 'FALSE'",
            "STRING_TO_INT('-32768') = i AND STRING_TO_USINT('+17') = 17 AND STRING_TO_BOOL('TRUE')",
            "2 ** 10 = 1024 AND r ** 3 = 3.375 AND EXPT(4, n) = 0.0625 AND 9.0 ** 0.5 = 3.0",
            "LOG(1000.0) > 2.99 AND COS(0.0) = 1.0",
            "INT_TO_BCD(1905) = 16#1905 AND BCD_TO_INT(16#0874) = 874",
        ],
    );
    let inputs = "PROGRAM P VAR_INPUT i : SINT; t : TOD; s : STRING[3]; END_VAR
        //#ASSERT STRING_TO_SINT(SINT_TO_STRING(i)) = i
        //#ASSERT t <= TOD#23:59:59.999
        //#ASSERT s <> '300' OR STRING_TO_USINT(s) = 44
        END_PROGRAM";
    assert_eq!(verdicts(inputs), "hhv");
}

#[test]
fn methods_and_actions_work_on_their_block() {
    let code = "FUNCTION_BLOCK Tank VAR level, action : INT; END_VAR VAR CONSTANT FULL : INT := 10; END_VAR
        METHOD PUBLIC Fill : BOOL VAR_INPUT level : INT; END_VAR
            THIS^.level := THIS^.level + level; Fill := Room() < 0;
            IF Fill THEN Drain(); RETURN; END_IF;
            action := action + 1;
        END_METHOD
        action := 100;
        ACTION Drain: level := 0; END_ACTION
        END_FUNCTION_BLOCK
        METHOD Room : INT VAR calls : INT; END_VAR calls := calls + 1; Room := FULL - level + calls - 1; END_METHOD
        PROGRAM P VAR_TEMP a, b : Tank; over : BOOL; END_VAR
        a.Fill(4); a.Fill(level := 3); b(); b.Fill(6); over := b.Fill(6);";
    assert_facts(
        code,
        &["a.Room() = 3 AND a.action = 2", "over AND b.level = 0 AND b.action = 101"],
    );
}

#[test]
fn expressions_have_their_values() {
    let code = "TYPE Mode : (Off, Slow := 5, Fast); Other : (Fast, Stop); Pair : STRUCT a : INT := 3; b : ARRAY[1..2, 0..1] OF SINT := [1, 2(7), -1]; END_STRUCT END_TYPE
        VAR_GLOBAL CONSTANT N : INT := 2; TABLE : ARRAY[0..N] OF DINT := [10, 20, 30]; END_VAR
        program P var_temp i : INT := 32767; u : USINT := 200; w : WORD := 16#00F0; p : Pair := (a := 4); m : Mode := Fast; s : STRING[6] := 'ab$27c'; r : REAL; end_var
        w.0 := TRUE; w.%B1 := 16#80; r := 0.1; r += 0.2;";
    assert_facts(
        code,
        &[
            "i + 1 = -32768",
            "u + u = 144",
            "u + i = -32569",
            "-7 / 2 = -3 AND -7 MOD 2 = -1",
            "w = 16#80F1 AND w.15",
            "ROL(w, 1) = 16#01E3 AND SHR(w, 20) = 0",
            "p.a = 4 AND p.b[2, 0] = 7 AND p.b[2][1] = -1",
            "m = 6 AND m = Mode#Fast AND m <> Mode.Slow",
            "TABLE[N] = 30",
            "LIMIT(MN := 1, MX := 5, IN := i) = 5",
            "MUX(1, 4, 5, 6) = 5 AND SEL(TRUE, 1, 2) = 2",
            "REAL_TO_INT(2.5) = 2 AND TRUNC(-1.9) = -1 AND INT_TO_USINT(-1) = 255",
            "r = 0.3 AND REAL_TO_LREAL(r) <> 0.3",
            "T#1m30s = T#90000ms AND TIME_TO_DINT(t#1.5h) = 5400000",
            "DATE_TO_UDINT(D#2024-03-01) = 1709251200 AND TOD#1:02:03 > TOD#0:59:59",
            "LEN(s) = 4 AND CONCAT(s, 'xy') = 'ab''cxy'",
            "LEFT(s, 2) = 'ab' AND RIGHT(s, 1) = 'c' AND MID(s, 2, 2) = 'b$''",
            "FIND('hello', 'll') = 3 AND 'ab' < 'b'",
            "REPLACE('hello', 'j', 2, 1) = 'jllo' AND DELETE('hello', 2, 2) = 'hlo' AND INSERT('ho', 'ell', 1) = 'hello'",
        ],
    );
}

#[test]
fn statements_and_calls_do_what_they_say() {
    let code = "FUNCTION Sum : DINT VAR_IN_OUT v : ARRAY[*] OF INT; END_VAR VAR k : DINT; END_VAR
            FOR k := LOWER_BOUND(v, 1) TO UPPER_BOUND(v, 1) DO IF v[k] < 0 THEN RETURN; END_IF Sum := Sum + v[k]; END_FOR END_FUNCTION
        FUNCTION Twice : VOID VAR_IN_OUT a, b : INT; END_VAR VAR_OUTPUT seen : INT; END_VAR a := a + 1; b := b + 1; seen := a; END_FUNCTION
        PROGRAM P VAR_INPUT n : USINT(0..20); END_VAR VAR_TEMP v : ARRAY[1..4] OF INT := [1, 2, -1, 8]; k, odd, x, y, z : INT; END_VAR
        FOR k := n TO 1 BY -1 DO IF k MOD 2 = 0 THEN CONTINUE; END_IF; odd := odd + 1; END_FOR;
        WHILE TRUE DO z := z + 3; IF z > 10 THEN EXIT; END_IF; END_WHILE;
        Twice(x, x, seen => y);
        CASE n OF 0, 5..9: v[4] := 1; 1: ; ELSE v[4] := 2; END_CASE;";
    assert_facts(
        code,
        &[
            "odd = (n + 1) / 2",
            "z = 12",
            "x = 2 AND y = 2",
            "Sum(v) = 3",
            "(v[4] = 1) = (n = 0 OR n > 4 AND n < 10)",
        ],
    );
}

#[test]
fn timers_follow_the_cycle_time() {
    let program = "PROGRAM P VAR_INPUT go : BOOL; END_VAR VAR on, seldom : TON; off : TOF; pulse : TP; count : CTU; held, cycle : USINT; END_VAR
        on(IN := go, PT := T#300ms); off(IN := go, PT := T#200ms); pulse(IN := go, PT := T#200ms); count(CU := go, PV := 2);
        held := SEL(go, 0, MIN(held + 1, 9)); cycle := MIN(cycle + 1, 9);
        IF cycle = 1 OR cycle = 4 THEN seldom(IN := TRUE, PT := T#300ms); END_IF; END_PROGRAM";
    let status = |requirement: &str, flags: &[&str]| {
        check(program, &[&["--property", requirement], flags].concat()).status
    };
    for (requirement, fixed, free) in [
        ("G(on.Q = (held >= 4))", 0, 1),
        ("if on.Q then go in the same cycle", 0, 0),
        ("seldom.Q = (cycle >= 4)", 0, 1),
        ("go OR NOT off.Q within 200 ms of NOT go", 0, 1),
        ("go OR NOT off.Q within T#199ms of NOT go", 1, 1),
        ("held >= 3 -> NOT pulse.Q", 0, 1),
        ("count.Q -> cycle >= 3", 0, 0),
        ("G(go -> X(off.Q))", 0, 0),
    ] {
        assert_eq!(
            [status(requirement, &["--cycle-time", "100ms"]), status(requirement, &[])],
            [fixed, free],
            "{requirement}"
        );
    }
    let pulse = "PROGRAM P VAR_INPUT go : BOOL; END_VAR VAR t : TP; END_VAR t(IN := go, PT := T#2ms); END_PROGRAM";
    let follows = |response: &str| {
        check(pulse, &["--property", &format!("t.Q is eventually followed by {response}")]).status
    };
    assert_eq!(["NOT t.Q", "NOT go"].map(follows), [0, 1]);
}

#[test]
fn without_assertions_the_run_time_faults_are_checked() {
    let program = |body: &str| {
        format!(
            "PROGRAM P VAR_INPUT x : SINT; END_VAR VAR y : SINT; a : ARRAY[0..3] OF BOOL; END_VAR\n{body}\nEND_PROGRAM"
        )
    };
    for (body, expected) in [
        ("y := x / 2 + 1; a[LIMIT(0, x, 3)] := TRUE;", "hhhh"),
        ("y := x + 1;", "vhhh"),
        ("y := 100 MOD x;", "hvhh"),
        ("a[x] := TRUE;", "??v?"),
        ("WHILE x = 7 DO a[0] := NOT a[0]; END_WHILE;", "hhhv"),
        ("FOR y := 0 TO 127 DO a[0] := TRUE; END_FOR;", "vhhv"),
    ] {
        assert_eq!(verdicts(&program(body)), expected, "{body}");
    }
}

#[test]
fn what_cannot_be_followed_matters_only_if_a_run_gets_there() {
    let program = |guard: &str| {
        format!(
            "PROGRAM P VAR_INPUT x : INT; END_VAR VAR p : POINTER TO INT; END_VAR\n//#ASSERT x <> 3\nIF {guard} THEN\np^ := 1;\nEND_IF;\n//#ASSERT x = x\nEND_PROGRAM"
        )
    };
    assert_eq!(verdicts(&program("x > 5 AND x < 2")), "vh");
    let run = check(&program("x > 5"), &[]);
    assert!(
        run.status == 1 && run.out.contains("unknown (a.st:4: quod cannot compute with a pointer)"),
        "{run:?}"
    );
}

#[test]
fn the_keywords_of_remarks_are_good_names() {
    let start = "PROGRAM p VAR region : INT := 5; TITLE, x, y : INT; b : BOOL; END_VAR\n";
    for (open, close) in [("", ""), ("REGION all of it\n", "END_REGION")] {
        let body =
            "x := region + 1;\ny := 2;\nIF #region > 4 THEN b := TITLE = 0;\ny := 3; END_IF;\n";
        assert_facts(&[start, open, body, close].concat(), &["x = 6", "y = 3", "b"]);
    }
}

#[test]
fn scl_and_several_files_make_one_program() {
    let block = "FUNCTION_BLOCK \"Latch\"\n{ S7_Optimized_Access := 'TRUE' }\nVERSION : 0.1\nVAR_INPUT set : Bool; END_VAR VAR_OUTPUT q : Bool; END_VAR
        BEGIN\nREGION Don't forget\n#q := #q OR #set;\nEND_REGION set/hold\nEND_FUNCTION_BLOCK";
    let main = "PROGRAM Main VAR go AT %IX0.0 : BOOL; l : Latch; END_VAR l(set := go); END_PROGRAM";
    let scratch = Scratch::with(&[("latch.scl", block), ("main.st", main)]);
    assert_eq!(
        scratch.verdicts(&[
            "main.st",
            "latch.scl",
            "--property",
            "go -> L.Q",
            "--property",
            "L.Q -> go"
        ]),
        "holds,violated"
    );
    assert_eq!(
        scratch.verdicts(&[
            "main.st",
            "latch.scl",
            "--entry",
            "LATCH",
            "--property",
            "G(q -> X(q))"
        ]),
        "holds"
    );
}

#[test]
fn mistakes_are_refused_at_their_line() {
    for (line, cause) in [
        ("y := 1;", "`y` is not declared"),
        ("x := TRUE;", "expected an integer"),
        ("IF x THEN END_IF;", "expected a BOOL"),
        ("x := 1 x := 2;", "expected `;`"),
        ("t(QQ := 1);", "no parameter"),
        ("x := T#5q;", "not a valid literal"),
        ("EXIT;", "outside every loop"),
        (&"IF TRUE THEN ".repeat(1000), "nested"),
    ] {
        let run =
            check(&format!("PROGRAM P VAR x : INT; t : TON; END_VAR\n{line}\nEND_PROGRAM"), &[]);
        assert!(
            run.status == 2 && run.err.starts_with("a.st:2:") && run.err.contains(cause),
            "{line}: {run:?}"
        );
    }
    assert_eq!(check("FUNCTION F F := undeclared; END_FUNCTION", &["--parse-only"]).status, 0);
}
