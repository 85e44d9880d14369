//! Checking MPI programs, whichever language they come from.

use crate::program::place_in;
use crate::routes::{self, Judged, Language, Parallel, Run};
use crate::session::{Attempted, Session};
use crate::subject::chosen;
use crate::{Answer, Reading, Target, Verdict};
use quod_base::{Diagnostic, Map, Source, Stopped};
use quod_check::Checkable;
use quod_code::{Code, Detail};
use quod_model::{Context, Outcome, Question, Search};
use quod_mpi::{Event, Peer, Setting, Space, Told, Watch};
use quod_story::{Exchange, Layout, Role, Story};

use std::collections::VecDeque;

use std::sync::Arc;

const PROPERTIES: [(&str, Watch); 2] =
    [("mpi", Watch::Protocol), ("assertions", Watch::Assertions)];
/// If the calls turn on inputs, each value below this is tried for them in the search for a fault.
const INPUTS_TRIED: u32 = 8;
const SKIPPED: &str =
    "that long loops, and branches on data left open, end without a run-time error";

pub(crate) struct Mpi {
    code: Arc<Code>,
    ranks: usize,
    is_fortran: bool,
    properties: Vec<(&'static str, Watch)>,
}

impl Mpi {
    /// Whether `code` is to be checked as an MPI program.
    pub fn suits(code: &Code, reading: &Reading) -> bool {
        code.has_externals() || Self::is_asked(reading)
    }

    /// Whether the user has said that it is.
    pub fn is_asked(reading: &Reading) -> bool {
        reading.ranks.is_some() || reading.properties.iter().any(|name| name == PROPERTIES[0].0)
    }

    pub fn subject(
        code: Code,
        reading: &Reading,
        is_fortran: bool,
        source: &Source,
    ) -> Result<Parallel<Self>, Diagnostic> {
        let properties = chosen(&reading.properties, &PROPERTIES, "an MPI program")?;
        if code.has_threads() {
            let why = "quod has no model of threads inside the ranks of an MPI program";
            return Err(Diagnostic::about(source.name(), why));
        }
        let ranks = reading.ranks.map_or(2, usize::from);
        Ok(Parallel(Self { code: code.into(), ranks, is_fortran, properties }))
    }

    fn setting(&self, watch: Watch) -> Setting {
        let mut setting = Setting::new(self.code.clone(), self.ranks, watch);
        setting.is_fortran = self.is_fortran;
        setting
    }

    fn search(setting: &Setting) -> Search {
        let own = setting.clone();
        Search {
            space: Box::new(move |budget| Box::new(Space::new(&own, budget))),
            question: Question::Reaches(0),
            threads: 1,
            most_states: usize::MAX,
        }
    }

    fn story(&self, told: Told) -> Story {
        let (mut story, mut sent) =
            (Story::new(Layout::Listing), Map::<_, VecDeque<usize>>::default());
        let blamed = place_in(&mut story, &self.code, told.blamed[0].place);
        (story.home, story.line) = (Some(blamed.file), Some(blamed.line));
        (0..self.ranks).for_each(|rank| _ = story.actor(&format!("rank {rank}")));
        let mut add = |story: &mut Story, role, Event { rank, place, peer, text }| {
            let (place, id) = (place_in(story, &self.code, place), story.rows.len());
            let row = story.add(
                role,
                Some(place),
                format!(
                    "rank {rank}{} {text}",
                    if text.starts_with("MPI_") || text.starts_with("the ") { ":" } else { "" }
                ),
            );
            row.actor = Some(rank);
            row.exchange = peer.and_then(|peer| match peer {
                Peer::To(to, tag) => {
                    sent.entry((rank, to, tag)).or_default().push_back(id);
                    Some(Exchange::Send { id, label: format!("tag {tag}") })
                }
                Peer::From(from, tag) => {
                    Some(Exchange::Receive { id: sent.get_mut(&(from, rank, tag))?.pop_front()? })
                }
            });
        };
        told.events.into_iter().for_each(|event| add(&mut story, Role::Step, event));
        story.heading(told.heading);
        told.blamed.into_iter().for_each(|event| add(&mut story, Role::Fault, event));
        story
    }
}

impl Language for Mpi {
    fn open_answers(&self) -> Vec<Answer> {
        self.properties.iter().map(|own| Answer::unknown(own.0.into(), None)).collect()
    }

    /// Searches with as little detail as the calls allow.
    fn attempt(&self, session: &mut Session<'_>, member: usize) -> Attempted {
        let mut setting = self.setting(self.properties[member].1);
        let solved = loop {
            let solved = session.solve(&Self::search(&setting))?;
            setting.detail = match (solved, setting.detail.input) {
                (Ok(solved), _) if matches!(solved.outcome, Outcome::Violated(_)) => break solved,
                (Ok(solved), None) => break solved,
                (Err(Stopped::Declined(reason)), _)
                    if let Some(finer) = setting.refined(&reason) =>
                {
                    finer
                }
                (Ok(_) | Err(Stopped::Declined(_)), Some(tried)) => {
                    Detail { input: Some(tried + 1), ..setting.detail }
                }
                (Err(stopped), _) => return Ok(Err(stopped)),
            };
            if setting.detail.input >= Some(INPUTS_TRIED) {
                let reason = format!(
                    "the calls turn on inputs or on unset variables, and no input below {INPUTS_TRIED} shows a fault"
                );
                return Ok(Err(Stopped::Declined(reason)));
            }
        };
        let (Detail { large, long, input }, mut run, mut has_skipped) =
            (setting.detail, None, true);
        if let Outcome::Violated(route) = &solved.outcome {
            let told = match Space::new(&setting, &session.task.context.budget).tell(route) {
                Ok(told) => told,
                Err(stopped) => return Ok(Err(stopped)),
            };
            let search = serde_json::json!({"large": large, "long": long, "input": input});
            has_skipped = told.has_skipped;
            run = Some(Run { search, route: route.clone(), story: self.story(told) });
        }
        let answer = &mut session.answers[member];
        routes::settle(answer, &solved, run);
        answer.trusted.extend(has_skipped.then(|| SKIPPED.into()));
        answer.notes.push(format!("with {} ranks", self.ranks));
        answer.notes.extend(input.map(|value| format!("every input is {value}")));
        session.announce(member);
        Ok(Ok(()))
    }

    fn judge(&self, name: &str, run: &Run, context: &mut Context) -> Option<Judged> {
        let mut setting = self.setting(self.properties.iter().find(|own| own.0 == name)?.1);
        let (large, input) =
            (run.search["large"].as_u64()?, run.search["input"].as_u64().map(|own| own as u32));
        setting.detail = Detail { large, long: run.search["long"].as_u64()?, input };
        Some((Verdict::Violated, Self::search(&setting).check_refutation(&run.route, context)))
    }

    fn convert(&self, _: Target, _: &mut Context) -> Result<Vec<u8>, String> {
        Err("an MPI program is not a transition system of a fixed size".into())
    }
}
