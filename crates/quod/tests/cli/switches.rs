//! `quod switches`.

use crate::common::{Run, Scratch, example};
use serde_json::{Value, json};

fn on_example(scratch: &Scratch, more: &[&str]) -> Run {
    let [folder, model, set, ledger] = ["src", "switches.json", "laptop", "ports.tsv"]
        .map(|name| example(&format!("switches/{name}")));
    let arguments = [
        "switches", &folder, "--model", &model, "--prefix", "SW_", "--set", &set, "--ledger",
        &ledger,
    ];
    scratch.quod(&[&arguments, more].concat())
}

#[test]
fn the_example_is_counted_and_explained() {
    let scratch = Scratch::with(&[("bad", "MPI SERIAL\r\nTUNE\r\n")]);
    let run = on_example(
        &scratch,
        &["--json", "--set", "bad", "--cover", "--line", "step.F90:14", "--line", "src/step.F90:8"],
    );
    assert_eq!((run.status, &run.err[..]), (1, ""));
    let found: Value = serde_json::from_str(&run.out).unwrap();
    let counts = ["files", "code_lines", "dead", "translated"].map(|name| found[name].clone());
    assert_eq!(counts, [3, 13, 1, 13]);
    assert_eq!(
        (&found["unbuildable"], &found["undeclared"]),
        (&json!(["TRACE"]), &json!({"DEBUG": "step.F90:13"}))
    );
    assert_eq!(
        found["unbuildable_reasons"]["TRACE"],
        json!([
            "category extras allows at most two of HALO, TUNE, TRACE",
            "TRACE requires HALO",
            "TRACE requires TUNE"
        ])
    );
    assert_eq!(
        found["sets"][0],
        json!({"name": "laptop", "accepted": true, "broken_rules": [], "files_built": 3, "compiled": 9, "integrated": 9})
    );
    assert_eq!(
        found["sets"][1]["broken_rules"],
        json!([
            "category memory",
            "category drag",
            "TUNE conflicts MPI",
            "TUNE requires DRAG1 or HALO"
        ])
    );
    let reason = json!([
        "`#ifdef SW_HALO` at line 4 must be true",
        "`#ifdef SW_SERIAL` at line 6 must be true",
        "category memory needs exactly one of SERIAL, MPI",
        "HALO requires MPI"
    ]);
    assert_eq!(
        found["dead_blocks"],
        json!([{"file": "step.F90", "first": 8, "last": 8, "code_lines": 1, "reason": reason}])
    );
    assert_eq!(
        (&found["lines"][0]["set"], &found["lines"][1]["reason"]),
        (&json!(["SERIAL", "DRAG0", "DEBUG"]), &reason)
    );
    assert_eq!(found["cover"].as_array().unwrap().len(), 3);
}

#[test]
fn the_printed_table_of_files_can_be_edited() {
    let scratch = Scratch::with(&[]);
    let table = on_example(&scratch, &["--print-files"]).out;
    assert_eq!(table, "file\tbuilt_when\nconfig.h\t1\ndrag.F90\tDRAG1\nstep.F90\t1\n");
    std::fs::write(scratch.path("files.tsv"), table.replace("DRAG1", "DRAG1 && MPI")).unwrap();
    let run = on_example(&scratch, &["--files", "files.tsv"]);
    assert!(
        run.status == 0
            && run
                .out
                .starts_with("3 files, 13 code lines, 2 dead, 13 translated (2 of them dead).\n"),
        "{run:?}"
    );
}

#[test]
fn only_the_marked_block_is_written() {
    let (before, after) = (
        "\u{feff}# Port\r\n<!-- quod switches: begin -->\r\n",
        "<!-- quod switches: end -->\r\nend",
    );
    let scratch = Scratch::with(&[
        ("R.md", &format!("{before}old\r\n{after}")),
        ("plain.md", "text"),
        ("a|<b>", "MPI DRAG0"),
    ]);
    let status =
        |flag: &str, file: &str| on_example(&scratch, &[flag, file, "--set", "a|<b>"]).status;
    assert_eq!(
        [status("--check", "R.md"), status("--write", "R.md"), status("--check", "R.md")],
        [1, 0, 0]
    );
    let written = scratch.read("R.md");
    assert!(
        written.starts_with(&format!("{before}\r\n3 files"))
            && written.ends_with(after)
            && !written.contains("old")
    );
    assert!(
        written.contains(r"| a\|\<b\> | accepted |") && !written.replace("\r\n", "").contains('\n')
    );
    assert_eq!((status("--write", "plain.md"), scratch.read("plain.md")), (2, "text".into()));
}

#[test]
fn faults_are_refused_with_their_position() {
    let deep = format!("#if {}1\n#endif\n", "(".repeat(100_000));
    let cases = [
        ("x;\n #if A\n", "", "a.c:2:2: error: this #if has no #endif", 2),
        ("#if A\n#else\n#elif B\n#endif\n", "", "a.c:3:1: error: this #elif follows an #else", 2),
        ("#endif\n", "", "a.c:1:1: error: this #endif has no #if", 2),
        ("#include \"a.c\"\n", "", "nested more than 200 deep", 2),
        ("x;\n", "f\tsrc/b.c\t1\thost\n", "l.tsv:1:3: error: the tree has no file `src/b.c`", 2),
        ("x;\n", "f\ta.c:5-2\t1\thost\n", "l.tsv:1:7: error: expected FIRST-LAST", 2),
        ("x;\n", "f\ta.c\t1\tdone\n", "l.tsv:1:9: error: `done` is none of the --statuses", 2),
        ("#if 1 / A\n#endif\n", "", "a.c:1: division by zero", 0),
        ("#include \"b.h\"\n", "", "a.c:1: cannot find \"b.h\"", 0),
        (&deep, "", "a.c:1: nested more than 256 deep", 0),
    ];
    for (source, ledger, message, status) in cases {
        let run = Scratch::with(&[("a.c", source), ("l.tsv", ledger)])
            .quod(&["switches", ".", "--ledger", "l.tsv"]);
        assert!(run.status == status && run.err.contains(message), "{run:?}");
    }
}
