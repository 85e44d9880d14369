//! Limits, signals and the lives of workers.

use crate::common::Scratch;
use crate::common::processes::{COUNTER, is_dead, signal, wait_until};
use std::process::{Child, Command, Stdio};

/// Starts an endless check, and gives it with two of its workers.
fn start(scratch: &Scratch) -> (Child, Vec<String>) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_quod"));
    command.arg("check").arg(scratch.path("m.btor2")).args(["--property", "b0", "--jobs", "1"]);
    let child = command.stdout(Stdio::piped()).spawn().unwrap();
    let list = format!("/proc/{0}/task/{0}/children", child.id());
    let workers = wait_until(|| {
        let workers: Vec<String> =
            std::fs::read_to_string(&list).unwrap().split_whitespace().map(str::to_owned).collect();
        (workers.len() > 1).then_some(workers)
    });
    (child, workers)
}

#[test]
fn a_timeout_lists_every_property() {
    let run = Scratch::with(&[("m.btor2", COUNTER)]).quod(&[
        "check",
        "m.btor2",
        "--property",
        "b0",
        "--timeout",
        "0.3",
    ]);
    assert_eq!((run.status, run.out.as_str()), (3, "b0: unknown (timeout)\n"));
}

#[test]
fn a_hard_property_does_not_starve_an_easy_one() {
    let scratch = Scratch::with(&[("m.btor2", COUNTER)]);
    assert_eq!(
        scratch.verdicts(&["m.btor2", "--engine", "bmc", "--bound", "5"]),
        "unknown,violated"
    );
}

#[test]
fn ctrl_c_prints_the_results_and_ends_the_workers() {
    let scratch = Scratch::with(&[("m.btor2", COUNTER)]);
    let (child, workers) = start(&scratch);
    signal(child.id(), libc::SIGINT);
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), &output.stdout[..]),
        (Some(3), &b"b0: unknown (interrupted)\n"[..])
    );
    wait_until(|| workers.iter().all(|worker| is_dead(worker)).then_some(()));
}

#[test]
fn workers_die_with_a_killed_parent_even_when_paused() {
    let scratch = Scratch::with(&[("m.btor2", COUNTER)]);
    let (mut child, workers) = start(&scratch);
    signal(child.id(), libc::SIGKILL);
    assert_eq!(child.wait().unwrap().code(), None);
    wait_until(|| workers.iter().all(|worker| is_dead(worker)).then_some(()));
}

#[test]
fn the_memory_limit_ends_a_growing_worker() {
    let scratch = Scratch::with(&[("m.btor2", COUNTER)]);
    let run = scratch.quod(&[
        "check",
        "m.btor2",
        "--property",
        "b0",
        "--engine",
        "bmc",
        "--memory",
        "60M",
    ]);
    assert_eq!((run.status, run.out.as_str()), (3, "b0: unknown (out of memory)\n"));
}

#[test]
fn a_sequential_portfolio_goes_on_after_a_stage_that_runs_out() {
    let plan = "schedule = 'sequential'\n[[stage]]\nengine = 'bmc'\nseconds = 0.05\n[[stage]]\nengine = 'ic3'\n";
    let scratch = Scratch::with(&[("m.aag", "aag 1 0 1 0 0 1\n2 2\n2\n"), ("plan.toml", plan)]);
    let run = scratch.quod(&["check", "m.aag", "--portfolio", "plan.toml"]);
    assert!(run.out.starts_with("b0: holds (checked, ic3, "), "{run:?}");
}

#[test]
fn a_printed_portfolio_can_be_used_as_a_file() {
    let plan = Scratch::with(&[]).quod(&["portfolio", "bits"]).out;
    let scratch = Scratch::with(&[("m.btor2", COUNTER), ("plan.toml", &plan)]);
    assert_eq!(
        scratch.verdicts(&["m.btor2", "--property", "b1", "--portfolio", "plan.toml"]),
        "violated"
    );
}
