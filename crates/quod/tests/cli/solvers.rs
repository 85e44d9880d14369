//! Engines, transformations and solvers, combined on the command line.

use crate::common::Scratch;
use std::time::Duration;

const QUOD: &str = env!("CARGO_BIN_EXE_quod");

/// Two counters that keep level. No bound on either proves that.
fn level(claim: &str) -> String {
    format!(
        "main process level {{ var x : int  var y : int  init loc A  loc B  error loc E
           A -> B {{ x := 0  y := 0 }}  B -> B {{ x := x + 1  y := y + 1 }}
           B -> E {{ assume not ({claim}) }} }}"
    )
}

/// A memory of 2^32 bytes that is written at every step. `data` is the node that is written, and
/// the bad state is to read 200 back.
fn memory(data: u32) -> String {
    format!(
        "1 sort bitvec 32\n2 sort bitvec 8\n3 sort array 1 2\n4 sort bitvec 1\n5 zero 2\n\
         6 state 3 memory\n7 init 3 6 5\n8 input 1 address\n9 input 2 data\n10 constd 2 127\n\
         11 and 2 9 10\n12 write 3 6 8 {data}\n13 next 3 6 12\n14 state 1 watched\n15 next 1 14 14\n\
         16 read 2 6 14\n17 constd 2 200\n18 eq 4 16 17\n19 bad 18\n"
    )
}

fn models() -> Scratch {
    Scratch::with(&[("holds.cfa", &level("x = y")), ("fails.cfa", &level("x < 3"))])
}

fn add_script(scratch: &Scratch, name: &str, body: &str) {
    std::fs::write(scratch.path(name), body).unwrap();
}

#[test]
fn engines_and_transformations_combine() {
    let scratch = models();
    for engine in ["imc", "ic3", "cegar-pred-bool", "cegar-pred-cart"] {
        for transform in ["reverse", "abstract", "reverse,abstract"] {
            let flags = ["holds.cfa", "fails.cfa", "--engine", engine, "--transform", transform];
            assert_eq!(scratch.verdicts(&flags), "holds,violated", "{flags:?}");
        }
    }
}

#[test]
fn z3_needs_nothing_from_the_environment() {
    let run = models().run("env", &["-i", QUOD, "check", "holds.cfa"]);
    assert_eq!((run.status, run.err.as_str()), (0, ""));
}

#[test]
fn a_wrong_z3_library_is_never_replaced_silently() {
    for (library, complaint) in [("./absent.so", "cannot load"), ("libm.so.6", "cannot use")] {
        let setting = format!("QUOD_Z3_LIB={library}");
        let run = models().run("env", &[&setting, QUOD, "check", "holds.cfa"]);
        assert_eq!(run.status, 3);
        assert!(run.err.contains(&format!("{complaint} the Z3 that QUOD_Z3_LIB names")), "{run:?}");
    }
}

#[test]
fn a_combination_that_cannot_work_is_refused() {
    for (flags, reason) in [
        ("--solver cadical", "the solver cadical works on bits"),
        ("--solver cvc6", "unknown solver `cvc6`"),
        ("--engine sim", "`sim` works on bits"),
        ("--engine imc --transform sweep", "not `sweep`"),
        ("--engine bmc --transform l2s,reverse", "`reverse` cannot follow `l2s`"),
        ("--engine guess", "there is no engine `guess`"),
    ] {
        let flags: Vec<&str> = flags.split(' ').collect();
        let run = models().quod(&[&["check", "holds.cfa"], &flags[..]].concat());
        assert!(run.status == 2 && run.err.contains(reason), "{run:?}");
    }
}

#[test]
fn a_broken_solver_gives_a_message_and_no_verdict() {
    let scratch = models();
    let answer = |word| {
        format!("while read -r line; do case $line in *check-sat*) echo '{word}';; esac; done")
    };
    add_script(&scratch, "dies", "echo 'no licence' >&2; exit 7");
    add_script(&scratch, "complains", &answer("(error \"no integers\")"));
    add_script(&scratch, "shrugs", &answer("unknown"));
    add_script(&scratch, "lies", &answer("unsat"));
    for (solver, message) in [
        ("./absent", "the solver `./absent` is not installed"),
        ("sh dies", "died (exit status: 7): no licence"),
        ("sh complains", "answered: (error \"no integers\")"),
        ("sh shrugs", "cannot decide a query"),
        ("sh lies", "rejected"),
    ] {
        let run = scratch.quod(&["check", "fails.cfa", "--engine", "kind", "--solver", solver]);
        assert!(run.status == 3 && run.out.contains(message), "{run:?}");
    }
}

#[test]
fn a_solver_dies_with_quod() {
    let scratch = models();
    add_script(&scratch, "hangs", "echo $$ > pid.new; mv pid.new pid; exec sleep 600");
    let mut quod = std::process::Command::new(QUOD);
    quod.args(["check", "holds.cfa", "--engine", "bmc", "--solver", "sh hangs"]);
    let mut quod = quod.current_dir(scratch.path("")).spawn().unwrap();
    let eventually = |test: &dyn Fn() -> bool| {
        (0..6000).any(|_| {
            test() || {
                std::thread::sleep(Duration::from_millis(10));
                false
            }
        })
    };
    let started = eventually(&|| scratch.path("pid").exists());
    quod.kill().and_then(|()| quod.wait()).unwrap();
    assert!(started);
    let status = format!("/proc/{}/status", scratch.read("pid").trim());
    assert!(eventually(&|| std::fs::read_to_string(&status)
        .ok()
        .is_none_or(|text| text.contains("zombie"))));
}

#[test]
fn wide_arrays_are_proved_and_refuted() {
    let scratch = Scratch::with(&[("holds.btor2", &memory(11)), ("fails.btor2", &memory(9))]);
    for flags in [&[][..], &["--solver", "z3"], &["--engine", "kind", "--solver", "cadical"]] {
        let arguments = [&["holds.btor2", "fails.btor2"], flags].concat();
        assert_eq!(scratch.verdicts(&arguments), "holds,violated");
    }
    let forgetting = ["holds.btor2", "--transform", "forget-arrays", "--engine", "ic3"];
    assert_eq!(scratch.verdicts(&forgetting), "unknown");
}

#[test]
fn forgetting_arrays_proves_what_does_not_depend_on_them() {
    // The sum stays even, whatever is read and doubled into it.
    let sum = "20 state 2 sum\n21 init 2 20 5\n22 add 2 16 16\n23 add 2 20 22\n24 next 2 20 23\n\
               25 eq 4 20 10\n26 bad 25\n";
    let scratch = Scratch::with(&[("sum.btor2", &(memory(9).replace("19 bad 18\n", "") + sum))]);
    let flags = ["sum.btor2", "--transform", "forget-arrays", "--engine", "ic3"];
    assert_eq!(scratch.verdicts(&flags), "holds");
}
