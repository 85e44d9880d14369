//! Running the `quod` binary in a scratch folder.

#![allow(dead_code, reason = "each test program uses a part of this")]

pub mod batch;
pub mod manual;
pub mod processes;
pub mod variants;

use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use tempfile::TempDir;

/// What a run of a program gave.
#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code().expect("no signal ended it"),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }
}

pub const QUOD: &str = env!("CARGO_BIN_EXE_quod");

/// A folder for a test's files, in which programs run.
pub struct Scratch(TempDir);

/// The path of a file under `examples/`.
pub fn example(name: &str) -> String {
    format!("{}/../../examples/{name}", env!("CARGO_MANIFEST_DIR"))
}

impl Scratch {
    /// A folder that holds these files.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let scratch = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, content)| scratch.write(name, content));
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// The names in one of its folders, in order.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder)).into_iter().flatten().flatten();
        let mut names = Vec::from_iter(entries.map(|own| own.file_name().into_string().unwrap()));
        names.sort();
        names
    }

    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.0.path());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, program: &str, arguments: &[&str]) -> Run {
        let output = self.command(program, arguments).output();
        output.unwrap_or_else(|error| panic!("cannot run {program}: {error}")).into()
    }

    pub fn quod(&self, arguments: &[&str]) -> Run {
        self.run(QUOD, arguments)
    }

    /// The verdicts of `quod check`, joined by commas. Each must be checked, and nothing may warn.
    pub fn verdicts(&self, arguments: &[&str]) -> String {
        let run = self.quod(&[&["check", "--json"], arguments].concat());
        assert_eq!(run.err, "");
        let json: serde_json::Value = serde_json::from_str(&run.out).unwrap();
        let results = json["results"].as_array().unwrap();
        assert!(
            results
                .iter()
                .all(|result| result["checked"] == true || result["verdict"] == "unknown"),
            "{json}"
        );
        results
            .iter()
            .map(|result| result["verdict"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(",")
    }
}

/// A letter for each property of the model `text`: `h` if it holds, `v` if it is violated, or `?`.
pub fn letters(text: &str, format: quod::Format) -> String {
    let task = quod::Task::load(quod::Source::new("model", text), format, &[]);
    let answers = task.unwrap_or_else(|why| panic!("{why}")).check(&Default::default(), &mut ());
    let letter = |answer: &quod::Answer| match answer.verdict {
        quod::Verdict::Holds => 'h',
        quod::Verdict::Violated => 'v',
        _ => '?',
    };
    answers.unwrap().iter().map(letter).collect()
}
