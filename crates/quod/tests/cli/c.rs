//! C programs.

use crate::common::{Scratch, example};
use serde_json::Value;

const PRELUDE: &str = "#include <assert.h>\n#include <stdlib.h>\nint __VERIFIER_nondet_int(void); void reach_error(void);\n#define ANY __VERIFIER_nondet_int()\n";

fn results(scratch: &Scratch, arguments: &[&str]) -> Vec<Value> {
    let run = scratch.quod(&[&["check", "--json", "--timeout", "120"], arguments].concat());
    assert_eq!(run.err, "");
    serde_json::from_str::<Value>(&run.out).unwrap()["results"].as_array().unwrap().clone()
}

/// The result for a program whose first line is line 5.
fn result(program: &str, arguments: &[&str]) -> Value {
    let scratch = Scratch::with(&[("p.c", &format!("{PRELUDE}{program}"))]);
    results(&scratch, &[&["p.c"], arguments].concat()).remove(0)
}

#[test]
fn every_engine_runs_the_language_as_gcc_does() {
    let scratch = Scratch::with(&[("p.c", include_str!("../c/semantics.c"))]);
    for (model, engine) in [("ILP32", "sim"), ("LP64", "sim"), ("ILP32", "paths"), ("LP64", "bmc")]
    {
        // Random runs prove nothing here, since padding is copied.
        let only: &[&str] = if engine == "sim" { &["--property", "assertions"] } else { &[] };
        let found = results(
            &scratch,
            &[&["p.c", "--data-model", model, "--engine", engine], only].concat(),
        );
        assert_eq!(found[0]["part"], "unreach-call", "{model} {engine} {found:?}");
        assert!(
            found[1..].iter().all(|result| result["verdict"] == "holds"),
            "{model} {engine} {found:?}"
        );
    }
}

#[test]
fn each_fault_is_named_at_its_line() {
    for (property, part, body) in [
        ("assertions", "assert", "int x = ANY;\nassert(x * x != 1369);"),
        ("no-overflow", "", "int x = ANY;\nreturn -x;"),
        ("no-overflow", "", "int x = ANY;\nreturn x < -5 ? x % -1 : 0;"),
        ("no-division-by-zero", "", "int x = ANY;\nreturn 5 / (x - 70001);"),
        ("valid-memsafety", "valid-deref", "int a[4], i = ANY;\nif (i >= 0 && i <= 4) a[i] = 0;"),
        ("valid-memsafety", "valid-deref", "int *p; { int inner = 1; p = &inner; }\nreturn *p;"),
        ("valid-memsafety", "valid-deref", "int *p = malloc(4); free(p);\nreturn *p;"),
        ("valid-memsafety", "valid-deref", "char *text = \"fixed\";\n*text = 0;"),
        ("valid-memsafety", "valid-free", "char *p = malloc(4); if (ANY == 9) p++;\nfree(p);"),
        (
            "valid-memsafety",
            "valid-memtrack",
            "static void *kept;\nkept = malloc(4); if (ANY == 9) kept = 0; for (;;) {}",
        ),
        ("valid-memcleanup", "", "static void *kept;\nkept = malloc(4);"),
        ("termination", "", "int x = ANY;\nwhile (x != 0) if (x != 123456) x /= 2;"),
    ] {
        let found = result(&format!("int main(void) {{ {body} }}"), &["--property", property]);
        assert_eq!(
            (&found["verdict"], &found["line"], &found["checked"]),
            (&"violated".into(), &6.into(), &true.into()),
            "{body}"
        );
        assert_eq!(found["part"].as_str().unwrap_or(""), part, "{body}");
    }
}

#[test]
fn loops_and_recursion_are_proved() {
    for (property, program) in [
        (
            "assert",
            "int main() { unsigned x = 0, y = 0; while (ANY) x++, y += 2; assert(y == 2 * x); }",
        ),
        (
            "assert",
            "int f(int n) { return n <= 0 ? 0 : 1 + f(n - 1); } int main() { int n = ANY; assert(n < 0 || f(n) == n); }",
        ),
        (
            "valid-memsafety",
            "int main() { int n = ANY; if (n < 1) return 0; char *a = malloc(n); for (int i = 0; i < n; i++) a[i] = 0; free(a); }",
        ),
        ("valid-memsafety", "int main() { int *held = malloc(4); exit(*held); }"),
        (
            "termination",
            "int main() { int x = ANY, y = ANY; while (x > 0) if (y > 0) y--; else x--, y = ANY; }",
        ),
        ("termination", "int main() { int x = ANY, y = ANY; while (x > 0) x += y, y--; }"),
        (
            "termination",
            "void f(int m, int n) { if (m > 0 && n > 0) f(m - 1, ANY), f(m, n - 1); } int main() { f(ANY, ANY); }",
        ),
    ] {
        assert_eq!(result(program, &["--property", property])["verdict"], "holds", "{program}");
    }
}

#[test]
fn a_write_in_another_branch_excludes_no_run() {
    let program = "unsigned a[999]; int main() { unsigned x = ANY, i = ANY, j = ANY, y = 0; if (i > 9 || j > 9) return 0;
        if (x > 0) { a[i] = x - 1; y = a[j]; } if (y == 0 && x == 0 && i == j) reach_error(); }";
    let found = result(
        program,
        &["--property", "unreach-call", "--engine", "ic3", "--transform", "integers"],
    );
    assert_eq!(found["verdict"], "violated");
}

#[test]
fn a_run_that_takes_ages_to_repeat_has_a_recurrent_set() {
    let program =
        "int main() { unsigned long x = 1, y = 0; while (x != 0) { if (y > 5) x += 2; y++; } }";
    let found = result(program, &["--property", "termination", "--engine", "recur"]);
    assert_eq!((&found["verdict"], &found["checked"]), (&"violated".into(), &true.into()));
}

#[test]
fn what_has_no_model_matters_only_if_it_is_reached() {
    for (statement, named) in [
        ("mystery(1);", "`mystery`"),
        ("__asm__(\"nop\");", "inline assembly"),
        ("x = 1 << x;", "shift"),
        ("*(int *)0 = 1;", "invalid pointer"),
    ] {
        let program = |guard: &str| {
            format!(
                "int main() {{ int x = ANY;\nif ({guard}) {{ {statement} }}\nif (x == 5 && x == 6) reach_error(); }}"
            )
        };
        assert_eq!(
            result(&program("x > 40 && x < 30"), &["--property", "unreach-call"])["verdict"],
            "holds"
        );
        let found = result(&program("x > 40"), &["--property", "unreach-call"]);
        let reason = found["reason"].as_str().unwrap();
        assert!(reason.starts_with("p.c:6: ") && reason.contains(named), "{reason}");
    }
    let both =
        "int main() { int x = ANY; if (x < 1000) mystery(); if (x == 77777) reach_error(); }";
    assert_eq!(result(both, &["--property", "unreach-call"])["verdict"], "violated");
}

#[test]
fn notes_tell_of_vacuity_and_of_uninitialised_memory() {
    let note = |program: &str| {
        result(program, &["--property", "unreach-call"])["notes"][0]
            .as_str()
            .unwrap_or("")
            .to_owned()
    };
    assert!(note("int main() { int x = ANY; if (x % 4) abort(); if (x % 2 != 1) abort(); reach_error(); }").contains("vacuously"));
    assert!(
        note("int main() { int a[2]; if (a[1] == 77) reach_error(); }").contains("uninitialised")
    );
    assert_eq!(note("int main() { int a[2]; if (a[1] == 77 || 1) reach_error(); }"), "");
}

#[test]
fn runs_and_proofs_are_told_in_the_source() {
    let scratch = Scratch::with(&[]);
    let told = scratch.quod(&["check", &example("c/average.c"), "--property", "no-overflow"]);
    assert_eq!(told.status, 1);
    for part in [
        "from __VERIFIER_nondet_int",
        "square < 0 is false",
        "call square_root(square = ",
        "average.c:7:",
        "does not fit in 32 bits",
        "^",
    ] {
        assert!(told.out.contains(part), "{part}: {}", told.out);
    }
    let proved = scratch.quod(&[
        "check",
        &example("c/transfer.c"),
        "--property",
        "assert",
        "--engine",
        "ic3",
        "--transform",
        "integers,invariants",
    ]);
    assert!(
        proved.out.contains("transfer.c:10: invariant ")
            && proved.out.contains("total")
            && proved.out.contains("holds (checked"),
        "{}",
        proved.out
    );
    let ranked = scratch.quod(&[
        "check",
        &example("c/transfer.c"),
        "--property",
        "termination",
        "--engine",
        "rank",
    ]);
    assert!(ranked.out.contains("transfer.c:10: ranked by left"), "{}", ranked.out);
}

#[test]
fn files_are_preprocessed_and_linked() {
    let scratch = Scratch::with(&[
        (
            "limit.h",
            "#define LIMIT (BASE + 1)\nstruct pair { int a, b; };\nint sum(struct pair);\n",
        ),
        (
            "one.c",
            "#include <assert.h>\n#include <limit.h>\nstatic int own = 1; extern int shared;\nvoid start(char c) { assert(sum((struct pair){own, shared}) + c != LIMIT); }\n",
        ),
        (
            "two.C",
            "\u{feff}#include \"limit.h\"\r\nstatic int own = 10; int shared = 100; /* é */\r\nint sum(struct pair p) { return p.a + p.b + own; }",
        ),
    ]);
    for (base, verdict) in [("BASE=237", "violated"), ("BASE=238", "holds")] {
        assert_eq!(
            results(&scratch, &["one.c", "two.C", "-I", ".", "-D", base, "--entry", "start"])[0]["verdict"],
            verdict
        );
    }
}

#[test]
fn tasks_and_witnesses_of_the_competition_are_read_and_written() {
    let scratch = Scratch::with(&[
        (
            "p.c",
            "int __VERIFIER_nondet_int(); void bad();\nint main() {\n  if (__VERIFIER_nondet_int() == -31 && sizeof(long) == 4) bad();\n}\n",
        ),
        ("call.prp", "CHECK( init(main()), LTL(G ! call(bad())) )\n"),
        (
            "t.yml",
            "format_version: '2.0'\ninput_files: 'p.c'\nproperties:\n  - property_file: call.prp\n    expected_verdict: false\n  - property_file: coverage-branches.prp\noptions:\n  language: C\n  data_model: ILP32\n",
        ),
    ]);
    assert_eq!(results(&scratch, &["p.c", "--property", "call.prp"])[0]["verdict"], "holds");
    let found = results(&scratch, &["t.yml", "--witness", "w.yml"]);
    assert_eq!(
        (found.len(), &found[0]["property"], &found[0]["verdict"]),
        (1, &"unreach-call".into(), &"violated".into())
    );
    let witness = scratch.read("w.yml");
    assert!(
        witness.contains("violation_sequence")
            && witness.contains("result == -31")
            && witness.contains("column: 29"),
        "{witness}"
    );
    assert_eq!(scratch.quod(&["validate", "t.yml", "w.yml"]).status, 0);
    std::fs::write(scratch.path("w.yml"), witness.replace("== -31", "== 31")).unwrap();
    assert_eq!(scratch.quod(&["validate", "t.yml", "w.yml"]).status, 1);
    results(
        &scratch,
        &[
            &example("c/transfer.c"),
            "--property",
            "assert",
            "--engine",
            "ic3",
            "--transform",
            "integers,invariants",
            "--witness",
            "w.yml",
        ],
    );
    assert!(scratch.read("w.yml").contains("loop_invariant"));
    assert_eq!(
        scratch.quod(&["convert", "t.yml", "--to", "chc"]).out.matches("(set-logic HORN)").count(),
        1
    );
}

#[test]
fn bad_programs_are_refused_at_their_line() {
    let deep = format!("int main() {{\n return {}1{}; }}", "(".repeat(50_000), ")".repeat(50_000));
    for (program, message) in [
        ("int main() {\n  return   missing; }", "p.c:2:12: error: `missing` is not declared"),
        ("int main() {\n  int x = 1 }", "p.c:2:13: error: expected `;`"),
        ("int main() {\n  goto away; }", "p.c:2:8: error: there is no label `away`"),
        (
            "struct s { int a; } v;\nint main() { return v + 1; }",
            "p.c:2:23: error: `+` does not apply",
        ),
        ("#include \"absent.h\"\n", "absent.h"),
        ("int other(void) { return 0; }", "there is no function `main`"),
        (&deep, "nests more than"),
    ] {
        let run = Scratch::with(&[("p.c", program)]).quod(&["check", "p.c"]);
        assert!(run.status == 2 && run.err.contains(message), "{message}: {}", run.err);
    }
}

#[test]
fn a_header_of_the_users_comes_before_the_standard_one() {
    let scratch = Scratch::with(&[
        ("limits.h", "#define MOST 3\n"),
        ("input.c", "#include <limits.h>\n#include <mpi.h>\n"),
        (
            "p.c",
            "#include \"limits.h\"\n#include \"input.c\"\nint main(void) { return INT_MAX - MOST + 4 + MPI_SUCCESS; }",
        ),
    ]);
    assert_eq!(results(&scratch, &["p.c", "--property", "no-overflow"])[0]["verdict"], "violated");
}

#[test]
fn an_inexact_value_serves_a_proof_and_refutes_nothing() {
    for (test, verdict) in [("wave > 2", "unknown"), ("wave > 2 && wave < 1", "holds")] {
        let program = format!(
            "#include <math.h>
            int main(void) {{ double wave = sin(ANY); assert(!({test})); }}"
        );
        assert_eq!(result(&program, &["--property", "assertions"])["verdict"], verdict, "{test}");
    }
}

#[test]
fn random_numbers_may_repeat_after_a_second_seed() {
    for (seed, test, verdict) in
        [("", "==", "violated"), ("srand(7);", "==", "unknown"), ("srand(7);", ">= 0 *", "holds")]
    {
        let program = format!(
            "int main(void) {{ srand(7); int first = rand(); {seed} assert(rand() {test} first); }}"
        );
        assert_eq!(
            result(&program, &["--property", "assertions"])["verdict"],
            verdict,
            "{program}"
        );
    }
}

#[test]
fn a_read_before_a_block_of_unknown_size_becomes_clauses() {
    let program =
        "int main(void) { int *block = malloc(ANY); block[0] = 1; return ((char *)block)[-1]; }";
    let scratch = Scratch::with(&[("p.c", &format!("{PRELUDE}{program}"))]);
    let run = scratch.quod(&["convert", "p.c", "--to", "chc"]);
    assert!(run.status == 0 && run.out.contains("check-sat"), "{run:?}");
}

#[test]
fn claims_about_long_arrays_are_proved_by_segments() {
    // Each program holds with `SLIP` at 0, and misses one element with `SLIP` at 1.
    for (walk, claim) in [
        ("for (i = SLIP; i < n; i++) b[i] = a[i] > 9 ? 9 : a[i];", "b[i] <= 9 && b[i] <= a[i]"),
        ("for (i = n - 1; i >= SLIP; i--) b[i] = a[i];", "a[i] == b[i]"),
        ("for (i = SLIP; i < n; i++) if (a[i] > most) most = a[i];", "a[i] <= most"),
        (
            "for (i = SLIP; 2 * i < n; i++) b[2 * i] = 3; for (i = 0; 2 * i < n; i++) b[2 * i + 1] = 5;",
            "b[i] == 3 || b[i] == 5",
        ),
    ] {
        let program = format!(
            "int a[90000], b[90000];
            int main(void) {{
              int n = ANY, most = 0, i;
              if (n < 1 || n > 80000) return 0;
              for (i = 0; i < n; i++) a[i] = ANY;
              {walk}
              for (i = 0; i < n; i++) if (!({claim})) reach_error();
            }}"
        );
        for (slip, verdict) in [("SLIP=0", "holds"), ("SLIP=1", "violated")] {
            let stage = ["--engine", "ic3", "--transform", "integers,segments"];
            let flags = [&["--property", "unreach-call", "-D", slip], &stage[..]].concat();
            let found = result(&program, &flags);
            assert!(found["verdict"] == verdict && found["checked"] == true, "{walk} {found}");
        }
    }
}
