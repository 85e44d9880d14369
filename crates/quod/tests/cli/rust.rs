//! Rust crates. These tests run the `rustc` and `cargo` that build quod.

use crate::common::{Scratch, example};
use serde_json::Value;

fn results(scratch: &Scratch, arguments: &[&str]) -> Vec<Value> {
    let run = scratch.quod(&[&["check", "--json", "--timeout", "200"], arguments].concat());
    assert_eq!(run.err, "");
    serde_json::from_str::<Value>(&run.out).unwrap()["results"].as_array().unwrap().clone()
}

/// Each harness's name starts with its verdict.
fn verdicts_are_as_named(scratch: &Scratch, file: &str, count: usize) {
    let found = results(scratch, &[file]);
    assert_eq!(found.len(), count);
    for result in found {
        assert!(
            result["property"].as_str().unwrap().starts_with(result["verdict"].as_str().unwrap()),
            "{result}"
        );
    }
}

#[test]
fn harnesses_get_their_verdicts() {
    verdicts_are_as_named(
        &Scratch::with(&[("h.rs", include_str!("../rust/harnesses.rs"))]),
        "h.rs",
        17,
    );
}

#[test]
fn constants_that_the_compiler_has_rounded_are_no_reals() {
    let other = "pub const SUM: f32 = 1e10 + 1.0;\npub const NEARLY_THREE: f32 = 3.00000001;";
    let files = [("h.rs", include_str!("../rust/folding.rs")), ("other.rs", other)];
    verdicts_are_as_named(&Scratch::with(&files), "h.rs", 16);
}

#[test]
fn every_operation_computes_what_the_compiled_program_does() {
    let text = include_str!("../rust/operations.rs");
    let scratch = Scratch::with(&[(
        "native.rs",
        &format!("{text}\nfn main() {{ print!(\"{{}}\", digest()); }}"),
    )]);
    assert_eq!(scratch.run("rustc", &["--edition=2021", "native.rs"]).status, 0);
    let expected = scratch.run(scratch.path("native").to_str().unwrap(), &[]).out;
    std::fs::write(
        scratch.path("h.rs"),
        format!("{text}\n#[kani::proof]\nfn holds() {{ assert!(digest() == {expected}); }}"),
    )
    .unwrap();
    verdicts_are_as_named(&scratch, "h.rs", 1);
}

#[test]
fn a_wanted_panic_is_a_success_and_its_witness_is_a_test() {
    let scratch = Scratch::with(&[]);
    let run = scratch.quod(&["check", &example("limiter.rs"), "--witness", "w.rs"]);
    assert_eq!(run.status, 0, "{}{}", run.out, run.err);
    for part in [
        "overshoots_in_f32: violated, as wanted",
        "done = ",
        " (0x",
        "limiter.rs:",
        "a panic: assertion failed",
        "the theorem on double rounding",
    ] {
        assert!(run.out.contains(part), "{part}: {}", run.out);
    }
    let built = scratch.run("rustc", &["--edition=2021", "--test", "w.rs"]);
    assert_eq!(built.status, 0, "{}", built.err);
    assert!(scratch.run(scratch.path("w").to_str().unwrap(), &[]).out.contains("assertion failed"));
}

#[test]
fn a_missing_panic_or_cover_is_a_failure() {
    let text = "#[kani::proof] #[kani::should_panic] fn calm() {}\n#[kani::proof] fn both() { let x: u8 = kani::any();\nkani::cover!(x == 7);\nkani::cover!(x as u16 > 300, \"never\"); }";
    let scratch = Scratch::with(&[("h.rs", text)]);
    let found: Vec<String> = results(&scratch, &["h.rs"])
        .iter()
        .map(|result| format!("{} {}", result["property"], result["verdict"]).replace('"', ""))
        .collect();
    assert_eq!(found, ["calm holds", "both holds", "both.cover1 violated", "both.cover2 holds"]);
    for (name, status) in
        [("calm", 1), ("both", 0), ("both.cover1", 0), ("both.cover2", 1), ("absent", 2)]
    {
        assert_eq!(scratch.quod(&["check", "h.rs", "--property", name]).status, status, "{name}");
    }
}

#[test]
fn a_package_is_checked_with_its_dependencies() {
    let scratch = Scratch::with(&[]);
    let manifest = |name: &str, rest: &str| {
        format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n{rest}")
    };
    for (path, text) in [
        ("Cargo.toml", manifest("top", "[dependencies]\nbelow = { path = \"below\" }\n")),
        ("src/lib.rs", "#[cfg(kani)]\n#[kani::proof]\nfn violated() { let x: u8 = kani::any(); kani::assume(x < 4); assert!(below::look_up(x) != 30); }\n".into()),
        ("below/Cargo.toml", manifest("below", "")),
        ("below/src/lib.rs", "#![no_std]\nstatic TABLE: [u32; 4] = [1, 2, 3, 4];\n#[inline(never)] pub fn look_up(x: u8) -> u32 { 10 * TABLE[x as usize] }\n#[cfg(kani)] #[kani::proof] fn other() {}".into()),
    ] {
        std::fs::create_dir_all(scratch.path(path).parent().unwrap()).unwrap();
        std::fs::write(scratch.path(path), text).unwrap();
    }
    verdicts_are_as_named(&scratch, "Cargo.toml", 1);
    assert_eq!(scratch.quod(&["check", "Cargo.toml", "--witness", "w.rs"]).status, 1);
    std::fs::write(scratch.path("src/lib.rs"), scratch.read("src/lib.rs") + &scratch.read("w.rs"))
        .unwrap();
    let tested = scratch.run("cargo", &["test", "--offline", "--target-dir", "target"]);
    assert!(
        tested.out.contains("assertion failed: below::look_up(x) != 30"),
        "{}{}",
        tested.out,
        tested.err
    );
}

#[test]
fn llvm_text_is_read_and_a_compile_error_is_rustcs() {
    let module = "declare void @reach_error()\ndefine i32 @f(i8 %0) {\n  %2 = mul i8 %0, 3\n  switch i8 %2, label %4 [\n    i8 1, label %3\n  ]\n3:\n  call void @reach_error()\n  br label %4\n4:\n  %5 = phi i32 [ 0, %1 ], [ 1, %3 ]\n  ret i32 %5\n}\n";
    let scratch = Scratch::with(&[
        ("m.ll", module),
        ("bad.rs", "#[kani::proof] fn h() { let x: u8 = true; }"),
        ("none.rs", "fn f() {}"),
    ]);
    let found = results(&scratch, &["m.ll", "--entry", "f"]);
    assert_eq!((&found[0]["verdict"], &found[0]["line"]), (&"violated".into(), &8.into()));
    for (file, message) in
        [("bad.rs", "error[E0308]: mismatched types"), ("none.rs", "there is no harness")]
    {
        let run = scratch.quod(&["check", file]);
        assert!(run.status == 2 && run.err.contains(message), "{}", run.err);
    }
}
