//! Every output file appears whole or not at all, and none replaces an input.

use crate::common::batch::STEADY;
use crate::common::processes::{COUNTER, signal, wait_until};
use crate::common::{QUOD, Scratch};
use std::os::unix::fs::{PermissionsExt, symlink};

const FLAGS: [&str; 4] = ["--witness", "--report", "--sarif", "--junit"];

/// Each command that writes a file, with the flag for its path last.
fn commands(model: &str) -> impl Iterator<Item = Vec<&str>> {
    let checks = FLAGS.into_iter().map(move |flag| vec!["check", model, flag]);
    checks.chain([vec!["convert", model, "--to", "chc", "-o"]])
}

#[test]
fn no_output_replaces_an_input_by_any_name() {
    let program = "#include \"limit.h\"\nint main(void) { return LIMIT + one; }\n";
    let header = "#define LIMIT 2147483647\nint one = 1;\n";
    let scratch = Scratch::with(&[
        ("p.c", program),
        ("limit.h", header),
        ("m.aag", STEADY),
        ("plan", "[[stage]]\nengine = 'ic3'"),
    ]);
    symlink("p.c", scratch.path("soft")).unwrap();
    std::fs::hard_link(scratch.path("p.c"), scratch.path("hard")).unwrap();
    for command in commands("p.c") {
        for path in ["./p.c", "soft", "hard", "limit.h"] {
            let run = scratch.quod(&[&command[..], &[path]].concat());
            assert!(run.status == 2 && run.err.contains("would overwrite an input"), "{run:?}");
        }
    }
    assert_eq!([scratch.read("p.c"), scratch.read("limit.h")], [program, header]);
    for (arguments, message) in [
        (&["m.aag", "--portfolio=plan", "--junit=plan"][..], "would overwrite an input"),
        (&["--report", "m.aag", "p.c"], "a name for a model"),
        (&["m.aag", "--sarif=out", "--junit=./out"], "two outputs would go there"),
        (&["m.aag", "--report=none/out.html"], "its folder does not exist"),
    ] {
        let run = scratch.quod(&[&["check"], arguments].concat());
        assert!(run.status == 2 && run.err.contains(message) && run.out.is_empty(), "{run:?}");
    }
}

#[test]
fn a_write_that_fails_leaves_the_old_file_and_nothing_else() {
    let scratch = Scratch::with(&[("m.aag", STEADY), ("out", "old")]);
    for command in commands("m.aag") {
        // A limit on the size of files fails a write midway, as a full disk does.
        let run = scratch.run("prlimit", &[&["--fsize=10", QUOD], &command[..], &["out"]].concat());
        assert!(run.status == 2 && run.err.starts_with("out: error: cannot write"), "{run:?}");
        assert_eq!(run.out.contains("holds"), command[0] == "check");
        assert_eq!((scratch.read("out"), scratch.list("").len()), ("old".into(), 2));
        let run = scratch.quod(&[&command[..], &["/dev/full"]].concat());
        assert!(run.status == 2 && run.err.contains("No space left"), "{run:?}");
    }
    for limit in ["--fsize=10", "--fsize=200"] {
        let run = scratch.run("prlimit", &[limit, QUOD, "batch", "m.aag"]);
        assert!(run.status == 2 && run.err.contains("cannot write"), "{run:?}");
        assert_eq!(scratch.list("quod-results/runs"), [""; 0]);
    }
    assert_eq!(scratch.quod(&["batch", "m.aag"]).status, 0);
}

#[test]
fn a_link_stays_a_link_and_a_file_keeps_its_permissions() {
    let scratch = Scratch::with(&[("m.aag", STEADY), ("real", "old")]);
    std::fs::set_permissions(scratch.path("real"), PermissionsExt::from_mode(0o640)).unwrap();
    symlink("real", scratch.path("link")).unwrap();
    let script = r#""$0" check m.aag --junit=link --sarif=/dev/stdout >both; cat both"#;
    let run = scratch.run("sh", &["-c", script, QUOD]);
    assert!(run.out.starts_with("{\n") && run.out.contains("}\nb0: holds"), "{run:?}");
    assert!(scratch.path("link").is_symlink() && scratch.read("real").starts_with("<?xml"));
    assert_eq!(scratch.path("real").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn ctrl_c_or_killed_workers_give_whole_reports_and_a_kill_gives_none() {
    for (hits_worker, sent) in
        [(false, libc::SIGINT), (true, libc::SIGKILL), (false, libc::SIGKILL)]
    {
        let scratch = Scratch::with(&[("m.btor2", COUNTER)]);
        let arguments = [
            "check",
            "m.btor2",
            "--property=b0",
            "--engine=bmc",
            "--report=r.html",
            "--junit=r.xml",
        ];
        let mut child = scratch.command(QUOD, &arguments).spawn().unwrap();
        let worker =
            wait_until(|| scratch.processes("check").into_iter().find(|&own| own != child.id()));
        signal(if hits_worker { worker } else { child.id() }, sent);
        if child.wait().unwrap().code() == Some(3) {
            assert!(
                scratch.read("r.html").ends_with("</html>\n")
                    && scratch.read("r.xml").contains("errors=\"1\"")
            );
        }
        assert_eq!(
            scratch.list("").len(),
            if sent == libc::SIGKILL && !hits_worker { 1 } else { 3 }
        );
        wait_until(|| scratch.processes("check").is_empty().then_some(()));
    }
}

#[test]
fn a_check_that_is_stopped_while_it_compiles_leaves_no_compiler_and_no_temporary_file() {
    let compiler = "#!/bin/sh\nsleep 999.5 &\nwait\n";
    let scratch =
        Scratch::with(&[("p.c", "int main(void) {}"), ("bin/cc", compiler), ("tmp/kept", "")]);
    std::fs::set_permissions(scratch.path("bin/cc"), PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", scratch.path("bin").display(), std::env::var("PATH").unwrap());
    for command in ["check", "batch"] {
        let mut command = scratch.command(QUOD, &[command, "p.c"]);
        let mut child =
            command.env("PATH", &path).env("TMPDIR", scratch.path("tmp")).spawn().unwrap();
        wait_until(|| scratch.processes("999.5").pop());
        signal(child.id(), libc::SIGTERM);
        assert_eq!(child.wait().unwrap().code(), Some(3));
        wait_until(|| scratch.processes("999.5").is_empty().then_some(()));
        assert_eq!(scratch.list("tmp"), ["kept"]);
    }
}
