//! A batch of 200 tasks that can be held up halfway.

use super::Scratch;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::MetadataExt;

pub const TASKS: usize = 200;
/// The model of the task in the middle. It is a pipe, so its check waits for the test.
pub const GATE: &str = "gate.aag";
/// A latch that stays false, and the claim that it does.
pub const STEADY: &str = "aag 1 0 1 0 0 1\n2 2\n2\n";
/// Only its second stage can prove anything, and its first never ends.
pub const TWO_STAGES: &str = "[[stage]]\nengine = 'bmc'\n[[stage]]\nengine = 'ic3'\n";
/// A counter from 0 in steps of 2, and the claim that it is never 7.
pub const EVEN: &str = "1 sort bitvec 1\n2 sort bitvec 64\n3 state 2\n4 zero 2\n5 init 2 3 4\n\
                        6 constd 2 2\n7 add 2 3 6\n8 next 2 3 7\n9 constd 2 7\n10 eq 1 3 9\n11 bad 10\n";

/// The extension and the text of a model that counts up to `top`, and must not get to `bad`.
fn counter(language: usize, top: usize, bad: usize) -> (&'static str, String) {
    match language {
        0 => (
            "smv",
            format!(
                "MODULE main VAR n : 0..15; ASSIGN init(n) := 0; next(n) := n < {top} ? n + 1 : 0;\nINVARSPEC n != {bad}\n"
            ),
        ),
        1 => (
            "csp",
            format!(
                "channel up\nP(n) = if n == {bad} then STOP else up -> P(if n < {top} then n + 1 else 0)\nassert P(0) :[deadlock free]\n"
            ),
        ),
        _ => (
            "btor2",
            format!(
                "1 sort bitvec 1\n2 sort bitvec 4\n3 state 2\n4 zero 2\n5 init 2 3 4\n6 inc 2 3\n7 constd 2 {top}\n\
             8 ult 1 3 7\n9 ite 2 8 6 4\n10 next 2 3 9\n11 constd 2 {bad}\n12 eq 1 3 11\n13 bad 12\n"
            ),
        ),
    }
}

impl Scratch {
    /// Writes `tasks.tsv` and its models, and gives the true verdict of each task.
    pub fn write_tasks(&self) -> BTreeMap<String, String> {
        let (mut table, mut truth) = ("file\texpected\n".to_owned(), BTreeMap::new());
        for number in 0..TASKS {
            let (top, bad) = (number % 13, number % 11);
            let (extension, text) = counter(number % 3, top, bad);
            let (name, verdict) = match format!("m{number}.{extension}") {
                _ if number == TASKS / 2 => (GATE.into(), "holds"),
                name => {
                    self.write(&name, &text);
                    (name, if bad <= top { "violated" } else { "holds" })
                }
            };
            table += &format!("{name}\t{verdict}\n");
            truth.insert(name, verdict.into());
        }
        self.write("tasks.tsv", &table);
        assert_eq!(self.run("mkfifo", &[GATE]).status, 0);
        truth
    }

    /// Waits until a check reads the gate, which holds it up until [`open`] gets the result.
    pub fn gate(&self) -> File {
        File::options().write(true).open(self.path(GATE)).unwrap()
    }

    pub fn lines(&self, folder: &str) -> Vec<Value> {
        let text = self.read(&format!("{folder}/results.jsonl"));
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The verdict of each task, none of which may have two lines.
    pub fn verdicts_in(&self, folder: &str) -> BTreeMap<String, String> {
        let (lines, text) =
            (self.lines(folder), |value: &Value| value.as_str().unwrap().to_owned());
        let all = BTreeMap::from_iter(
            lines.iter().map(|own| (text(&own["task"]), text(&own["verdicts"][0]))),
        );
        assert_eq!(all.len(), lines.len());
        all
    }

    /// Each stored result, with what would change if its run were repeated.
    pub fn stored(&self, folder: &str) -> Vec<(u64, String)> {
        let names =
            self.list(&format!("{folder}/runs")).into_iter().filter(|own| own.ends_with(".json"));
        let paths = names.map(|name| format!("{folder}/runs/{name}"));
        paths.map(|path| (self.path(&path).metadata().unwrap().ino(), self.read(&path))).collect()
    }
}

pub fn open(mut gate: File) {
    gate.write_all(STEADY.as_bytes()).unwrap();
}
