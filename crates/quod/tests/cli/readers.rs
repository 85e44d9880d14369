//! What every reader owes its users: ordinary variants of a file, and limits instead of crashes.

use crate::common::{Scratch, variants};

#[test]
fn files_as_people_save_them_have_the_same_results() {
    for (name, comment) in [
        ("arbiter.btor2", "; ?"),
        ("tank.system", "// ?"),
        ("retry.cfa", "// ?"),
        ("crossing.xsts", "// ?"),
        ("transfer.smt2", "; ?"),
        ("lift.smv", "-- ?"),
        ("warehouse.pnml", "<!-- ? -->"),
        ("turnstile.scxml", "<!-- ? -->"),
        ("airlock.sysml", "// ?"),
        ("philosophers.csp", "-- ?"),
        ("press.st", "(* ? *)"),
        ("fortran/histogram.f90", "! ?"),
    ] {
        variants::check(name, None, comment, 2);
    }
    variants::check("occam/stock.occ", None, "-- ?", 8);
    variants::check("flip.aag", Some("aag 1 0 1 0 0 1\n2 3\n2\n"), "c\n?", 2);
    variants::check("end.ll", Some("define i32 @main() {\n  ret i32 0\n}\n"), "; ?", 2);
    variants::check(
        "a.c",
        Some("#include <assert.h>\nint main() {\n  assert(0);\n}\n"),
        "/* ? */",
        2,
    );
    let harness = "#[kani::proof]\nfn small() {\n    assert!(kani::any::<u8>() < 9);\n}\n";
    variants::check("small.rs", Some(harness), "// Größe", 4);
}

/// `part` for each number below `count`, in which `#` stands for that number and `+#` for the next.
fn many(count: usize, part: &str) -> String {
    let one = |number: usize| {
        part.replace("+#", &(number + 1).to_string()).replace('#', &number.to_string())
    };
    (0..count).map(one).collect()
}

fn nested(open: &str, middle: &str, close: &str) -> String {
    [&many(30_000, open), middle, &many(30_000, close)].concat()
}

fn assert_says(name: &str, text: &str, status: i32, words: &str) {
    let run = Scratch::with(&[(name, text)]).quod(&["check", name, "--timeout", "60"]);
    let said = format!("{}{}", run.out, run.err);
    assert!(run.status == status && said.contains(words), "{name}: {}: {said:.500}", run.status);
}

#[test]
fn deep_nesting_is_refused() {
    let net = |page: String| {
        format!("<pnml><net id='n' type='ptnet'><page id='g'>{page}</page></net></pnml>")
    };
    let references = many(1000, "<referencePlace id='p#' ref='p+#'/>");
    for (name, text) in [
        ("a.smv", format!("MODULE main INVARSPEC {}", nested("case TRUE: ", "TRUE", "; esac"))),
        (
            "a.smv",
            format!(
                "MODULE main VAR m : m0;\n{}MODULE m1000",
                many(1000, "MODULE m# VAR m : m+#;\n")
            ),
        ),
        ("a.st", format!("PROGRAM P VAR x : INT; END_VAR x := {};", nested("(", "1", ")"))),
        ("a.st", many(1000, "FUNCTION F# : INT F# := F+#(); END_FUNCTION\n") + "PROGRAM P F0();"),
        (
            "a.st",
            format!(
                "PROGRAM P VAR CONSTANT {} END_VAR IF c0 > 0 THEN END_IF;",
                many(1000, "c# : INT := c+#;")
            ),
        ),
        ("a.csp", format!("x = {}", nested("<", "1", ">"))),
        ("a.csp", format!("f(z) = {}", nested("\\ x @ ", "z", ""))),
        ("a.occ", format!("VAL x IS {}:", nested("(", "1", ")"))),
        ("a.scxml", format!("<scxml>{}</scxml>", nested("<state id='s#'>", "", "</state>"))),
        ("a.sysml", format!("state def S {{ {} }}", nested("state s {", "", "}"))),
        ("a.pnml", net(nested("<page id='p#'>", "", "</page>"))),
        (
            "a.pnml",
            net(references
                + "<place id='p1000'/><transition id='t'/><arc id='a' source='p0' target='t'/>"),
        ),
        ("a.xsts", format!("trans {{ {} }} init {{}} env {{}}", nested("choice {", "", "}"))),
        ("a.smt2", format!("(declare-fun p ({}) Bool)", nested("(Array Int ", "Int", ")"))),
        ("a.f90", format!("i = {}\nend", nested("(", "1", ")"))),
        ("a.i", format!("int main() {{ return {}; }}", nested("(", "1", ")"))),
    ] {
        assert_says(name, &text, 2, "more than");
    }
}

#[test]
fn llvm_modules_cannot_blow_up() {
    let module = |globals: String, address: &str| {
        format!(
            "{globals}\ndefine i32 @main() {{\n  %x = load i8, ptr {address}\n  ret i32 0\n}}\n"
        )
    };
    let address = nested("getelementptr (i8, ptr ", "@g", ", i64 0)");
    let doubling =
        many(60, "%t# = type { %t+#, %t+# }\n") + "%t60 = type i8\n@g = global %t0 zeroinitializer";
    let deep = format!("@g = global {}i8{} zeroinitializer", many(60, "{ [1 x "), many(60, "] }"));
    let list = many(20_000, "@g# = global ptr @g+#\n") + "@g20000 = global ptr null";
    assert_says("a.ll", &module("@g = global i8 0".into(), &address), 3, "nests too deep");
    for (address, cause) in [("i64 8, i64 1", "no pointer"), ("ptr null, ptr null", "no integer")] {
        let address = format!("getelementptr (i8, {address})");
        assert_says("a.ll", &module(String::new(), &address), 3, cause);
    }
    assert_says("a.ll", &module(doubling, "@g"), 3, "too many parts");
    assert_says("a.ll", &module(deep, "@g"), 0, "holds");
    assert_says("a.ll", &module(list, "@g0"), 0, "holds");
}

/// Each of these takes minutes if loading is quadratic.
#[test]
fn large_files_load() {
    let machine = many(20_000, "state s#; transition first s# if x == 1 then s0;");
    for (name, text) in [
        (
            "a.sysml",
            format!(
                "part def P {{ attribute x : Integer; exhibit state s {{ entry; then s0; {machine} }} }}"
            ),
        ),
        (
            "a.system",
            format!(
                "specification s {{ property p : {{ {} }} models G(true) }}",
                many(100_000, "var x# : int transition x#' = 0 ")
            ),
        ),
        ("a.csp", many(100_000, "P#(x) = STOP\n") + "assert true"),
    ] {
        let run = Scratch::with(&[(name, &text)]).quod(&[
            "check",
            name,
            "--parse-only",
            "--timeout",
            "120",
        ]);
        assert!(run.status == 0 && !run.out.is_empty(), "{name}: {}: {:.500}", run.status, run.err);
    }
}

#[test]
fn constants_are_computed_once() {
    let constants = many(100, "c# : LINT := c+# - c+#;") + "c100 : LINT := 1;";
    assert_says(
        "a.st",
        &format!("PROGRAM P VAR CONSTANT {constants} END_VAR\n//#ASSERT c0 = 0\n"),
        0,
        "holds",
    );
}

#[test]
fn a_huge_file_is_refused_unread() {
    let scratch = Scratch::with(&[]);
    std::fs::File::create(scratch.path("a.smv")).unwrap().set_len(1 << 36).unwrap();
    let run = scratch.quod(&["check", "a.smv"]);
    assert!(run.status == 2 && run.err.contains("larger than 1 GiB"), "{run:?}");
}

/// What the fuzzer has found, made small.
#[test]
fn odd_inputs_are_refused_with_a_cause() {
    assert_says("a.ll", " é", 2, "no harness");
}
