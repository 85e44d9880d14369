//! What `quod check` prints: progress while it runs, and the results at the end.

use super::report::{Finding, Reports};
use super::{Status, exit, print};
use quod::{Answer, Diagnostic, Observer, Stopped, Task, Verdict, render};
use serde::Serialize;
use std::io::IsTerminal;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Quick checks finish before any progress is shown.
const QUIET_START: Duration = Duration::from_millis(300);
const CLEAR_LINE: &str = "\r\x1b[K";

#[derive(Default, Serialize)]
struct Rows {
    results: Vec<Finding>,
    /// For each result, what `--smt-lib` prints if it holds, and if it is violated.
    #[serde(skip)]
    words: Vec<[&'static str; 2]>,
    #[serde(skip)]
    showing_progress: bool,
    #[serde(skip)]
    failed: bool,
}

/// The results so far. Whichever of the main thread and the watchdog finishes first prints them.
#[derive(Clone)]
pub struct Board {
    rows: Arc<Mutex<Rows>>,
    json: bool,
    smt_lib: bool,
    reports: Reports,
    started: Instant,
}

impl Board {
    pub fn new(json: bool, smt_lib: bool, reports: Reports) -> Self {
        Self { rows: Arc::default(), json, smt_lib, reports, started: Instant::now() }
    }

    fn lock(&self) -> MutexGuard<'_, Rows> {
        self.rows.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lists the properties of `task` as open, and gives the observer that fills them in.
    pub fn enter(&self, file: &str, task: &Task) -> Console {
        let Rows { results, words, .. } = &mut *self.lock();
        let first = results.len();
        let open = |answer| Finding { answer, file: file.into(), story: Default::default() };
        results.extend(task.open_answers().into_iter().map(open));
        words.resize(results.len(), task.smt_lib_answers().unwrap_or_default());
        Console { board: self.clone(), first }
    }

    /// Keeps the watchdog from ending the process while `work` runs.
    pub fn undisturbed<T>(&self, work: impl FnOnce() -> T) -> T {
        let mut rows = self.lock();
        rows.clear_progress();
        work()
    }

    /// Reports an error that should not cost the user the results.
    pub fn fail(&self, error: &Diagnostic) {
        eprintln!("{error}");
        self.lock().failed = true;
    }

    /// Prints the results and ends the process. Properties that are still open get `stopped` as their reason.
    pub fn finish(&self, stopped: &Stopped) -> ! {
        let mut rows = self.lock();
        rows.clear_progress();
        for row in rows.results.iter_mut().filter(|row| row.answer.verdict == Verdict::Unknown) {
            row.answer.reason.get_or_insert_with(|| stopped.to_string());
        }
        if rows.results.is_empty() {
            eprintln!("{stopped} while reading the input");
        }
        for error in self.reports.write(&rows.results) {
            eprintln!("{error}");
            rows.failed = true;
        }
        if self.smt_lib {
            let word = |(row, words): (&Finding, &[&'static str; 2])| match row.answer.verdict {
                Verdict::Holds => words[0],
                Verdict::Violated => words[1],
                Verdict::Unknown | Verdict::Computed => "unknown",
            };
            let words: Vec<&str> = rows.results.iter().zip(&rows.words).map(word).collect();
            print(&(if words.is_empty() { "unknown".into() } else { words.join("\n") } + "\n"));
            exit(if rows.failed { Status::BadInput } else { Status::AsWanted });
        }
        print(&if self.json {
            serde_json::to_string(&*rows).expect("plain data") + "\n"
        } else {
            rows.text()
        });
        let any = |verdict: Verdict| rows.results.iter().any(|row| row.answer.verdict == verdict);
        exit(if rows.failed {
            Status::BadInput
        } else if rows.results.iter().any(|row| row.answer.is_failure()) {
            Status::Violated
        } else if any(Verdict::Unknown) || rows.results.is_empty() {
            Status::Unknown
        } else {
            Status::AsWanted
        })
    }
}

impl Rows {
    fn clear_progress(&mut self) {
        if std::mem::take(&mut self.showing_progress) {
            eprint!("{CLEAR_LINE}");
        }
    }

    fn text(&self) -> String {
        let several_files = self.results.iter().any(|row| row.file != self.results[0].file);
        let prefix =
            |row: &Finding| if several_files { format!("{}: ", row.file) } else { String::new() };
        self.results
            .iter()
            .map(|row| prefix(row) + &render::headline(&row.answer) + &row.story.to_string())
            .collect()
    }
}

/// The observer of one task.
pub struct Console {
    board: Board,
    first: usize,
}

impl Observer for Console {
    fn progress(&mut self, status: &str) {
        let elapsed = self.board.started.elapsed();
        if elapsed > QUIET_START && std::io::stderr().is_terminal() {
            let mut rows = self.board.lock();
            rows.showing_progress = true;
            let open =
                rows.results.iter().filter(|row| row.answer.verdict == Verdict::Unknown).count();
            // With wrapping switched off, the terminal cuts the line at its own width.
            eprint!(
                "{CLEAR_LINE}\x1b[?7l{:.1} s, {open} open | {status}\x1b[?7h",
                elapsed.as_secs_f64()
            );
        }
    }

    fn warning(&mut self, message: &str) {
        self.board.undisturbed(|| eprintln!("warning: {message}"));
    }

    fn answer(&mut self, task: &Task, position: usize, answer: &Answer) {
        self.board.lock().results[self.first + position].answer = answer.clone();
        if !self.board.json && !self.board.smt_lib || self.board.reports.paths().next().is_some() {
            let story = render::story(task, answer);
            self.board.lock().results[self.first + position].story = story;
        }
    }
}
