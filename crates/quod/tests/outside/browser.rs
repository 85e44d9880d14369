//! The report in headless Chromium. `browser/checks.js` presses keys and looks at what is shown.

use crate::common::{Scratch, example};

const CHECKS: &str = include_str!("browser/checks.js");
const FLAGS: [&str; 10] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--user-data-dir=profile",
    "--window-size=1400,900",
    "--dump-dom",
];

/// Runs the function `checks` of the script on the report that `arguments` give.
fn browse(scratch: &Scratch, arguments: &[&str], checks: &str) {
    let run = scratch.quod(&[&["check", "--json", "--report=report.html"], arguments].concat());
    assert_eq!((run.status, run.err.as_str()), (1, ""));
    scratch.write(
        "test.html",
        &format!("{}<script>{CHECKS}conclude({checks})</script>", scratch.read("report.html")),
    );
    // SAFETY: takes no pointers.
    let as_root = Vec::from_iter((unsafe { libc::geteuid() } == 0).then_some("--no-sandbox"));
    let page = format!("file://{}", scratch.path("test.html").display());
    let browser = std::env::var("CHROMIUM").unwrap_or("chromium".into());
    let run = scratch.run(&browser, &[&FLAGS[..], &as_root, &[&page]].concat());
    assert!(
        run.out.contains("<html>every check has passed</html>"),
        "{:.3000}",
        run.out + &run.err
    );
}

#[test]
fn every_language_is_stepped_through_in_its_own_pictures() {
    let program = "#include <assert.h>\nint cells[4];\nint fill(int n) {\n  cells[n] = n * 10;\n  \
                   return n == 2 ? n : fill(n + 1);\n}\nint main(void) {\n  int last = fill(1);\n  \
                   assert(last != 2);\n}\n";
    let scratch = Scratch::with(&[("fill.c", program)]);
    let examples = [
        "airlock.sysml",
        "arbiter.btor2",
        "crossing.xsts",
        "fibonacci.smt2",
        "java/Transfer.java",
        "lift.smv",
        "occam/race.occ",
        "philosophers.csp",
        "press.st",
        "retry.cfa",
        "tank.system",
        "transfer.smt2",
        "warehouse.pnml",
        "washer.scxml",
    ]
    .map(example);
    browse(
        &scratch,
        &[&["fill.c"], &examples.each_ref().map(String::as_str)[..]].concat(),
        "languages",
    );
}

#[test]
fn threads_and_ranks_get_sequence_charts() {
    let threads = "#include <assert.h>\n#include <pthread.h>\nint seen;\n\
                   void *work(void *none) { seen = 5; return 0; }\n\
                   int main(void) {\n  pthread_t other;\n  pthread_create(&other, 0, work, 0);\n  \
                   assert(seen == 0);\n}\n";
    let ranks = "#include <mpi.h>\nint main(void) {\n  int rank, value = 1;\n  MPI_Init(0, 0);\n  \
                 MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n  \
                 if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);\n  \
                 MPI_Recv(&value, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);\n  \
                 MPI_Finalize();\n}\n";
    let scratch = Scratch::with(&[("threads.c", threads), ("ranks.c", ranks)]);
    browse(&scratch, &["threads.c", "--property=assertions"], "threads");
    browse(&scratch, &["ranks.c", "--ranks=2", "--property=mpi"], "ranks");
}

#[test]
fn invariants_stand_at_their_lines_and_text_stays_text() {
    let markup = "</script><img src=x onerror=document.title='run'><!--";
    let program =
        std::fs::read_to_string(example("c/transfer.c")).unwrap() + &format!("// {markup}\n");
    let circuit = format!("aag 1 0 1 0 0 1\n2 3\n2\nl0 {markup}\nb0 {markup}\n");
    let scratch = Scratch::with(&[("<i>.c", &program), ("<u>.aag", &circuit)]);
    browse(&scratch, &["<i>.c", "<u>.aag"], "proofs");
}

#[test]
fn long_runs_are_shown_a_window_at_a_time() {
    let circuit = "1 sort bitvec 1\n2 sort bitvec 14\n3 state 2 count\n4 zero 2\n5 init 2 3 4\n6 inc 2 3\n\
                   7 next 2 3 6\n8 constd 2 10000\n9 eq 1 3 8\n10 bad 9\n";
    let program = "#include <assert.h>\nint main(void) {\n  int early = 0;\n  for (int i = 0; i < 30000; i++)\n    \
                   if (i == 15000) early = 7;\n  assert(early == 0);\n}\n";
    let script = "channel tick : {0..9}\nP(n) = if n < 10000 then tick.(n % 10) -> P(n + 1) else STOP\n\
                  Q = tick?n -> Q\nassert P(0) [| {| tick |} |] Q :[deadlock free]\n";
    let scratch =
        Scratch::with(&[("count.btor2", circuit), ("loop.c", program), ("ticks.csp", script)]);
    browse(&scratch, &["count.btor2", "loop.c", "ticks.csp"], "longRuns");
}
