//! What the languages of parallel programs share: their evidence is a route through a state space.

use crate::portfolio::Solved;
use crate::session::{Attempted, Session};
use crate::subject::Subject;
use crate::witness::file::{self, VERSION};
use crate::{Answer, Target, Validation, Verdict, Witness};
use quod_base::{Diagnostic, Source};
use quod_check::{Accepted, NotAccepted};
use quod_model::{Context, Outcome, Route, Search};
use quod_story::{Line, Story};
use quod_term::Terms;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// What a run shows if it is good, and whether it is.
pub(crate) type Judged = (Verdict, Result<Accepted, NotAccepted>);

/// A parallel program with its chosen properties, which are checked one at a time.
pub(crate) trait Language {
    /// See [`Subject::open_answers`].
    fn open_answers(&self) -> Vec<Answer>;

    /// Whether other properties may follow from this one.
    fn comes_first(&self, _member: usize) -> bool {
        false
    }

    /// Settles one answer, or says why not.
    fn attempt(&self, session: &mut Session<'_>, member: usize) -> Attempted;

    /// Checks a run of a witness file, unless its property has not been chosen.
    fn judge(&self, property: &str, run: &Run, context: &mut Context) -> Option<Judged>;

    /// See [`Subject::convert`].
    fn convert(&self, target: Target, context: &mut Context) -> Result<Vec<u8>, String>;
}

/// A [`Language`] as a [`Subject`].
pub(crate) struct Parallel<L>(pub L);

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

/// Gives `answer` the result of a search, and the run if that found one.
pub(crate) fn settle(answer: &mut Answer, solved: &Solved<Search>, run: Option<Run>) {
    answer.line = run.as_ref().and_then(|run| run.story.line);
    answer.settle(solved, run.map(Witness::native));
    if let Outcome::Holds(proof) = &solved.outcome {
        answer.notes.push(format!("{} states", proof.states));
    }
}

impl<L: Language> Subject for Parallel<L> {
    fn open_answers(&self) -> Vec<Answer> {
        self.0.open_answers()
    }

    fn check(&self, session: &mut Session<'_>) -> Result<(), String> {
        let mut order = Vec::from_iter(0..session.answers.len());
        order.sort_by_key(|&member| !self.0.comes_first(member));
        let groups = order.into_iter().map(|member| vec![member]);
        session.take_turns(groups, |session, members| self.0.attempt(session, members[0]))
    }

    fn evidence(&self, answer: &Answer, _: &Terms) -> Story {
        answer.native::<Run>().map(|run| run.story.clone()).unwrap_or_default()
    }

    fn witness(&self, answers: &[Answer], _: &Path, _: &mut Context) -> Result<Vec<u8>, String> {
        let entry = |answer: &Answer| {
            let run = answer.native::<Run>()?.clone();
            Some(Entry {
                property: answer.property.clone(),
                verdict: answer.verdict.to_string(),
                run,
            })
        };
        let results: Vec<Entry> = answers.iter().filter_map(entry).collect();
        if results.is_empty() {
            return Err(
                "there is no run to show, and an exhaustive search leaves no certificate".into()
            );
        }
        Ok(file::bytes(&File { quod_runs: VERSION, results }))
    }

    fn validate(
        &self,
        witness: Source,
        context: &mut Context,
    ) -> Result<Vec<Validation>, Diagnostic> {
        let file = file::parse(&witness, |file: &File| file.quod_runs)?;
        let judge = |Entry { property, run, .. }| {
            let (claimed, result) = self.0.judge(&property, &run, context)?;
            Some(Validation { property, claimed, result })
        };
        Ok(file.results.into_iter().filter_map(judge).collect())
    }

    fn convert(&self, target: Target, context: &mut Context) -> Result<Vec<u8>, String> {
        self.0.convert(target, context)
    }
}
