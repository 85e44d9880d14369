//! C against gcc. `QUOD_CSMITH_PROGRAMS` sets how many random programs are compared.

use crate::common::Scratch;

const MODELS: [(&str, &[&str]); 2] =
    [("ILP32", &["-m32", "-msse2", "-mfpmath=sse"]), ("LP64", &[])];

fn compile(scratch: &Scratch, flags: &[&str], files: &[&str]) {
    let run = scratch.run(
        "gcc",
        &[&["-w", "-I/usr/include/csmith", "-o", "program"], flags, files, &["-lm"]].concat(),
    );
    assert_eq!(run.status, 0, "{}", run.err);
}

/// What the compiled program writes to standard error.
fn complaint(scratch: &Scratch) -> String {
    scratch.run("sh", &["-c", "./program; true"]).err
}

#[test]
fn gcc_agrees_with_the_assertions_on_the_language() {
    let reached = "#include <stdio.h>\nvoid reach_error(void) { fputs(\"the end\", stderr); }";
    let scratch = Scratch::with(&[("p.c", include_str!("../c/semantics.c")), ("end.c", reached)]);
    for (_, flags) in MODELS {
        compile(&scratch, flags, &["p.c", "end.c"]);
        assert_eq!(complaint(&scratch), "the end");
    }
}

#[test]
fn a_harness_reproduces_the_fault() {
    let program = "long __VERIFIER_nondet_long(void); float __VERIFIER_nondet_float(void); void __VERIFIER_assume(int);
        void elsewhere(void); void (*never_called)(void) = elsewhere;
        int differ(long a, long b) { return a - b == 12345 && b < -7; }
        int main(void) {
          float real = __VERIFIER_nondet_float();
          __VERIFIER_assume(real > 2 && real < 2.5f);
          if (differ(__VERIFIER_nondet_long(), __VERIFIER_nondet_long()) && __VERIFIER_nondet_uchar() == 200) reach_error();
        }";
    let scratch = Scratch::with(&[("p.c", program)]);
    for (model, flags) in MODELS {
        assert_eq!(
            scratch
                .quod(&[
                    "check",
                    "p.c",
                    "--property",
                    "unreach-call",
                    "--data-model",
                    model,
                    "--witness",
                    "harness.c"
                ])
                .status,
            1
        );
        compile(&scratch, flags, &["p.c", "harness.c"]);
        assert!(complaint(&scratch).contains("reach_error is called"));
    }
}

#[test]
fn random_programs_compute_what_gcc_does() {
    let count: usize =
        std::env::var("QUOD_CSMITH_PROGRAMS").map_or(16, |count| count.parse().unwrap());
    let (scratch, mut compared) = (Scratch::with(&[]), 0);
    for seed in 1usize.. {
        let ((model, flags), engine) = (MODELS[seed % 2], ["sim", "paths", "bmc"][seed / 2 % 3]);
        let program = scratch
            .run("csmith", &["--seed", &seed.to_string(), "--no-argc", "--max-funcs", "4"])
            .out;
        std::fs::write(scratch.path("random.c"), program).unwrap();
        compile(&scratch, flags, &["random.c"]);
        // Some of these programs never end.
        let run = scratch.run("timeout", &["0.3", "./program"]);
        let Some(checksum) = run.out.trim().strip_prefix("checksum = ") else { continue };
        let driver = format!(
            "#define main inner\n#include \"random.c\"\n#undef main\nint main(void) {{ inner(); if (~crc32_context == 0x{checksum}u) reach_error(); }}\n"
        );
        std::fs::write(scratch.path("driver.c"), driver).unwrap();
        let found = scratch.quod(&[
            "check",
            "driver.c",
            "-I/usr/include/csmith",
            "--property",
            "unreach-call",
            "--data-model",
            model,
            "--engine",
            engine,
            "--json",
        ]);
        assert!(found.status == 1, "seed {seed}, {engine}: {}{}", found.out, found.err);
        compared += 1;
        if compared == count {
            break;
        }
    }
}

#[test]
fn printing_to_a_string_gives_what_the_c_library_does() {
    let calls = [
        r#""%d|%5d|%-5d|%05d|%+d|% d|%.3d|%.0d|%8.3d|%+01d", -7, 42, 42, -42, 1, 2, 5, 0, -5, 0"#,
        r#""%u|%x|%X|%o|%hd|%hhu|%ld|%lld|%zu|%i", -1, 255, 255, 8, 70000, 300, -5L, -9223372036854775807LL - 1, sizeof(int), 0"#,
        r#""%s|%6s|%-6s|%.2s|%*d|%.*s|%c|%3c|%%", "abc", "abc", "abc", "abc", -4, 1, 1, "xyz", 'q', 'r'"#,
    ];
    let prints: String = calls.iter().map(|call| format!("printf({call}); puts(\"\");")).collect();
    let scratch = Scratch::with(&[(
        "print.c",
        &format!("#include <stdio.h>\nint main(void) {{ {prints} }}"),
    )]);
    assert_eq!(scratch.run("gcc", &["-w", "print.c", "-o", "print"]).status, 0);
    let printed = scratch.run(scratch.path("print").to_str().unwrap(), &[]).out;
    let claim = |(call, line): (&&str, &str)| {
        let length = line.len();
        format!(
            "assert(sprintf(t, {call}) == {length} && !strcmp(t, {line:?})); assert(snprintf(t, 4, {call}) == {length} && strlen(t) == 3);\n"
        )
    };
    let claims: String = calls.iter().zip(printed.lines()).map(claim).collect();
    let text = format!(
        "#include <assert.h>\n#include <stdio.h>\n#include <string.h>\nint main(void) {{ char t[99];\n{claims} }}"
    );
    std::fs::write(scratch.path("p.c"), text).unwrap();
    for model in ["ILP32", "LP64"] {
        let run = scratch.quod(&["check", "p.c", "--data-model", model]);
        assert_eq!(run.status, 0, "{}{}", run.out, run.err);
    }
}
