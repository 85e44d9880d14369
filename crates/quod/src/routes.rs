//! What the languages of parallel programs share: their evidence is a route through a state space.

use crate::portfolio::Solved;
use crate::{Answer, Options, Validation, Verdict, Witness};
use quod_base::{Diagnostic, Source};
use quod_check::{Accepted, NotAccepted};
use quod_model::{Outcome, Route, Search};
use quod_story::{Line, Story};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

/// A run, with what is needed to replay it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Run {
    /// Which of the property's searches found it, in the language's own terms.
    pub search: serde_json::Value,
    pub route: Route,
    #[serde(skip_deserializing, serialize_with = "in_lines")]
    pub story: Story,
}

fn in_lines<S: serde::Serializer>(story: &Story, out: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Listing {
        rows: Vec<Line>,
    }
    Listing { rows: story.lines(&story.rows) }.serialize(out)
}

#[derive(Serialize, Deserialize)]
struct Entry {
    property: String,
    verdict: String,
    #[serde(flatten)]
    run: Run,
}

#[derive(Serialize, Deserialize)]
struct File {
    quod_runs: u32,
    results: Vec<Entry>,
}

pub(crate) fn threads(options: &Options) -> usize {
    options.jobs.or_else(|| Some(std::thread::available_parallelism().ok()?.get())).unwrap_or(1)
}

/// Gives `answer` the result of a search, and the run if that found one.
pub(crate) fn settle(answer: &mut Answer, solved: &Solved<Search>, run: Option<Run>) {
    answer.line = run.as_ref().and_then(|run| run.story.line);
    answer.settle(solved, run.map(Witness::native));
    if let Outcome::Holds(proof) = &solved.outcome {
        answer.notes.push(format!("{} states", proof.states));
    }
}

pub(crate) fn evidence(answer: &Answer) -> Story {
    answer.native::<Run>().map(|run| run.story.clone()).unwrap_or_default()
}

pub(crate) fn witness(answers: &[Answer]) -> Result<Vec<u8>, String> {
    let entry = |answer: &Answer| {
        let run = answer.native::<Run>()?.clone();
        Some(Entry { property: answer.property.clone(), verdict: answer.verdict.to_string(), run })
    };
    let results: Vec<Entry> = answers.iter().filter_map(entry).collect();
    if results.is_empty() {
        return Err(
            "there is no run to show, and an exhaustive search leaves no certificate".into()
        );
    }
    let text =
        serde_json::to_string_pretty(&File { quod_runs: VERSION, results }).expect("plain data");
    Ok((text + "\n").into_bytes())
}

/// Has `check` judge each run of a witness file. It says what a good run shows, and gives nothing
/// for a property that has not been chosen.
pub(crate) fn validate(
    witness: &Source,
    mut check: impl FnMut(&str, &Run) -> Option<(Verdict, Result<Accepted, NotAccepted>)>,
) -> Result<Vec<Validation>, Diagnostic> {
    let refuse = |why: String| Diagnostic::about(witness.name(), why);
    let file: File =
        serde_json::from_slice(witness.bytes()).map_err(|error| refuse(error.to_string()))?;
    if file.quod_runs != VERSION {
        return Err(refuse(format!("this quod reads version {VERSION} of the format")));
    }
    let judge = |Entry { property, run, .. }| {
        let (claimed, result) = check(&property, &run)?;
        Some(Validation { property, claimed, result })
    };
    Ok(file.results.into_iter().filter_map(judge).collect())
}
