//! `quod batch` on this machine.

use crate::common::batch::{EVEN, GATE, STEADY, TASKS, TWO_STAGES, open};
use crate::common::processes::{COUNTER, signal, wait_until};
use crate::common::{QUOD, Run, Scratch};
use serde_json::json;

const FLIPPING: &str = "aag 1 0 1 0 0 1\n2 3\n2\n";

/// `task configuration outcome` for each line of the results.
fn outcomes(scratch: &Scratch) -> Vec<String> {
    let words = |line: &serde_json::Value| {
        ["task", "configuration", "outcome"].map(|field| line[field].as_str().unwrap()).join(" ")
    };
    scratch.lines("quod-results").iter().map(words).collect()
}

#[test]
fn a_batch_that_is_killed_or_stopped_halfway_loses_and_repeats_nothing() {
    let scratch = Scratch::with(&[]);
    let (truth, batch) =
        (scratch.write_tasks(), ["batch", "tasks.tsv", "--timeout=600", "--parallel=1"]);
    let start = || {
        let driver = scratch.command(QUOD, &batch).spawn().unwrap();
        // A check that is dying may still hold the gate, so this waits for the new one.
        wait_until(|| scratch.processes(GATE).pop());
        (driver, scratch.gate())
    };
    let no_check_is_left = || wait_until(|| scratch.processes(GATE).is_empty().then_some(()));

    let (mut driver, gate) = start();
    assert!(scratch.quod(&batch).err.contains("another batch is using this folder"));
    driver.kill().unwrap();
    driver.wait().unwrap();
    no_check_is_left();
    drop(gate);
    let before = scratch.stored("quod-results");
    assert_eq!(before.len(), TASKS / 2);

    let (driver, gate) = start();
    signal(driver.id(), libc::SIGINT);
    let stopped = Run::from(driver.wait_with_output().unwrap());
    assert_eq!(
        (stopped.status, scratch.lines("quod-results").len()),
        (3, TASKS / 2),
        "{stopped:?}"
    );
    no_check_is_left();
    drop(gate);

    let (driver, gate) = start();
    open(gate);
    let resumed = Run::from(driver.wait_with_output().unwrap());
    assert_eq!((resumed.status, resumed.err.as_str()), (0, "100 of 200 runs are done already\n"));
    assert_eq!(scratch.verdicts_in("quod-results"), truth);
    let after = scratch.stored("quod-results");
    assert!(after.len() == TASKS && before.iter().all(|own| after.contains(own)));
}

#[test]
fn patterns_and_configurations_multiply_and_each_has_its_limits() {
    let scratch = Scratch::with(&[
        ("a/steady.aag", STEADY),
        ("a/b/flip.aag", FLIPPING),
        ("plan.toml", TWO_STAGES),
    ]);
    let configurations =
        ["--config=both=--portfolio plan.toml", "--config=<b>=--engine bmc --bound 3 --timeout 77"];
    let run = scratch.quod(
        &[&["batch", "a/**/*.aag", "a/steady.aag", "--reports"][..], &configurations].concat(),
    );
    assert_eq!((run.status, run.err.as_str()), (1, ""));
    assert_eq!(
        outcomes(&scratch),
        [
            "a/b/flip.aag both solved",
            "a/b/flip.aag <b> solved",
            "a/steady.aag both solved",
            "a/steady.aag <b> unknown"
        ]
    );
    assert!(
        run.out.contains("\n<b>                 1      0        1      0        0"),
        "{}",
        run.out
    );
    let line = &scratch.lines("quod-results")[1];
    assert_eq!((&line["quod_batch"], &line["results"][0]["engine"]), (&json!(1), &json!("bmc")));
    assert!(line["peak_bytes"].as_u64().unwrap() > 1 << 20);
    let (page, report) =
        (scratch.read("quod-results/index.html"), line["report"].as_str().unwrap());
    assert!(page.contains(report) && page.contains("&lt;b&gt;") && !page.contains("<b>"));
    assert!(scratch.read(&format!("quod-results/{report}")).contains("flip.aag"));
    let plot = scratch.read("quod-results/cactus.svg");
    let plot = roxmltree::Document::parse(&plot).unwrap();
    let curves = plot.descendants().filter(|node| node.attribute("class") == Some("curve"));
    let points = curves.map(|curve| curve.attribute("d").unwrap().matches('L').count() + 1);
    assert_eq!(points.collect::<Vec<_>>(), [2, 1]);
}

#[test]
fn a_table_gives_properties_flags_limits_and_expectations() {
    let table = "\u{feff}File\tproperty\texpected\targs\ttimeout\tnote\r\n\
                 =a, b.aag\t-\tholds\t-\t\tby eye\r\n\
                 \"m.btor2\"\tb0\tunknown\t\"--engine \"\"bmc\"\"\"\t0.2\r\n\
                 m.btor2\tb1\tviolated\r\n";
    let scratch = Scratch::with(&[
        ("suite/tasks.tsv", table),
        ("suite/=a, b.aag", FLIPPING),
        ("suite/m.btor2", COUNTER),
    ]);
    let run = scratch.quod(&["batch", "suite"]);
    assert_eq!(
        (run.status, run.err.as_str()),
        (1, "suite/=a, b.aag (default): violated, but holds is expected\n")
    );
    assert_eq!(
        outcomes(&scratch)[1..],
        ["suite/m.btor2 default unknown", "suite/m.btor2 default solved"]
    );
    assert_eq!(scratch.lines("quod-results")[1]["results"][0]["reason"], "timeout");
    scratch.write("=a, b.aag", STEADY);
    assert_eq!(scratch.quod(&["batch", "=a, b.aag"]).status, 0);
    assert!(
        scratch.read("quod-results/table.csv").contains("\n\"'=a, b.aag\",,default,solved,holds,,")
    );
}

#[test]
fn a_task_definition_is_a_run_for_each_property_and_an_edit_repeats_them() {
    let definition = "format_version: '2.0'\ninput_files: 'p.i'\nproperties:\n\
                      - property_file: ../reach.prp\n  expected_verdict: true\n\
                      - property_file: ../coverage-branches.prp\n\
                      - property_file: ../overflow.prp\n  expected_verdict: false\n";
    let program = "void reach_error(void); int __VERIFIER_nondet_int(void);\n\
                   int main(void) { return __VERIFIER_nondet_int() + 1; }\n";
    let scratch = Scratch::with(&[
        ("All.set", "# the programs\n\nc/*.yml\n"),
        ("c/p.yml", definition),
        ("c/p.i", program),
        ("reach.prp", "CHECK( init(main()), LTL(G ! call(reach_error())) )\n"),
        ("overflow.prp", "CHECK( init(main()), LTL(G ! overflow) )\n"),
    ]);
    assert_eq!(scratch.quod(&["batch", "All.set"]).status, 0);
    assert_eq!(outcomes(&scratch), ["c/p.yml default solved"; 2]);
    scratch.write("c/p.i", &program.replace("+ 1", "+ 0"));
    assert_eq!(scratch.quod(&["batch", "All.set"]).status, 1);
    assert_eq!(outcomes(&scratch), ["c/p.yml default solved", "c/p.yml default wrong"]);
}

#[test]
fn a_killed_check_is_an_error_until_it_is_retried() {
    let scratch = Scratch::with(&[("steady.aag", STEADY)]);
    scratch.run("mkfifo", &[GATE]);
    let driver = scratch.command(QUOD, &["batch", GATE, "steady.aag"]).spawn().unwrap();
    let gate = scratch.gate();
    scratch
        .processes("--")
        .into_iter()
        .filter(|own| scratch.processes(GATE).contains(own))
        .for_each(|own| signal(own, libc::SIGKILL));
    let run = Run::from(driver.wait_with_output().unwrap());
    assert!(run.status == 2 && run.err.contains("crashed or was killed"), "{run:?}");
    assert_eq!(scratch.quod(&["batch", GATE, "steady.aag"]).status, 2);
    drop(gate);
    let driver = scratch.command(QUOD, &["batch", GATE, "steady.aag", "--retry"]).spawn().unwrap();
    open(scratch.gate());
    let run = Run::from(driver.wait_with_output().unwrap());
    assert_eq!((run.status, run.err.as_str()), (0, "1 of 2 runs are done already\n"));
}

#[test]
fn the_shares_of_a_portfolio_stop_when_one_has_the_answer() {
    let scratch = Scratch::with(&[("m.btor2", EVEN), ("plan.toml", TWO_STAGES)]);
    let share = |share, time| scratch.verdicts(&["m.btor2", "--portfolio=plan.toml", share, time]);
    assert_eq!(
        [share("--share=1/2", "--timeout=0.3"), share("--share=2/2", "--timeout=600")],
        ["unknown", "holds"]
    );
    let run = scratch.quod(&[
        "batch",
        "m.btor2",
        "--config=p=--portfolio plan.toml",
        "--spread=2",
        "--parallel=2",
        "--timeout=600",
    ]);
    assert_eq!((run.status, scratch.stored("quod-results").len()), (0, 1), "{run:?}");
    assert_eq!(scratch.lines("quod-results")[0]["results"][0]["engine"], "ic3");
}

#[test]
fn the_first_format_of_results_opens_and_a_later_one_is_refused() {
    let scratch = Scratch::with(&[("m.aag", STEADY)]);
    let stored = r#"{"quod_batch":1,"quod":"0.1.0","results":[{"property":"b0","verdict":"holds"}],
                     "seconds":12.5,"cpu_seconds":12.0,"peak_bytes":1,"host":"node7"}"#;
    let path = "quod-results/runs/409747d32cbec3ca9f4b.json";
    scratch.write("quod-results/quod-batch.lock", "");
    scratch.write(path, stored);
    assert_eq!(scratch.quod(&["batch", "m.aag"]).status, 0);
    assert_eq!(
        scratch.lines("quod-results")[0]["host"],
        "node7",
        "{:?}",
        scratch.list("quod-results/runs")
    );
    scratch.write(path, &stored.replace(":1,", ":2,"));
    assert!(scratch.quod(&["batch", "m.aag"]).err.contains("this quod reads version 1"));
}

#[test]
fn mistakes_are_refused_before_anything_runs() {
    let scratch = Scratch::with(&[
        ("m.aag", STEADY),
        ("flag.tsv", "file\targs\nm.aag\t-\nm.aag\t--fast\n"),
        ("label.tsv", "file\texpected\nm.aag\tsafe\n"),
        ("commas.tsv", "file,expected\nm.aag,holds\n"),
    ]);
    for (arguments, message) in [
        (&["*.smv"][..], "*.smv: error: no file has such a name"),
        (&["flag.tsv"], "flag.tsv:3: error: unexpected argument '--fast'"),
        (&["label.tsv"], "label.tsv:2: error: expected holds, violated, unknown or a number"),
        (&["commas.tsv"], "commas.tsv:1: error: the first line must name the columns"),
        (&["m.aag", "--config=--engine=bmc"], "--config: error: expected a name and flags"),
        (&["m.aag", "--config=a=--witness w"], "--config a: error: a batch chooses the outputs"),
        (&["m.aag", "--out=."], ".: error: the folder holds other files"),
    ] {
        let run = scratch.quod(&[&["batch"], arguments].concat());
        assert!(run.status == 2 && run.err.starts_with(message), "{run:?}");
    }
    assert_eq!(scratch.list("").len(), 4);
}

#[test]
fn a_terminal_gets_a_progress_bar() {
    let scratch = Scratch::with(&[("m.aag", STEADY)]);
    let command = format!("stty cols 100; TERM=xterm '{QUOD}' batch m.aag");
    let run = scratch.run("script", &["-qec", &command, "/dev/null"]);
    assert!(run.status == 0 && run.out.contains("█ 1/1 in"), "{run:?}");
}
