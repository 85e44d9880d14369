//! Which runs of a batch are done, and telling the user of them.

use super::folder::Folder;
use super::measurement::{Measurement, Outcome};
use super::plan::{Job, Run};
use super::summary;
use crate::cli::Status;
use indicatif::{ProgressBar, ProgressStyle};
use quod::Diagnostic;
use quod::story::printable;
use std::collections::HashMap;
use std::time::{Duration, Instant};

/// The summaries are written anew this often, or less if that would take much of the time.
const SUMMARY_INTERVAL: Duration = Duration::from_secs(5);
const BAR: &str = "{bar:30} {pos}/{len} in {elapsed}, {eta} to go  {wide_msg}";

pub struct Ledger {
    pub folder: Folder,
    runs: Vec<Run>,
    conclusions: Vec<Option<Measurement>>,
    /// The position of each run, by its id.
    positions: HashMap<String, usize>,
    counts: [usize; Outcome::ALL.len()],
    bar: ProgressBar,
    next_summary: Instant,
}

impl Ledger {
    /// Takes up what earlier batches have left in `folder`.
    pub fn open(folder: Folder, runs: Vec<Run>, retry: bool) -> Result<Self, Diagnostic> {
        let (mut conclusions, mut counts) = (Vec::new(), [0; _]);
        for Run { job, task, .. } in &runs {
            let mut known = folder.conclusion(job)?;
            if retry && known.take_if(|known| !known.is_decided()).is_some() {
                job.shares().try_for_each(|share| folder.forget(&share))?;
            }
            known.iter().for_each(|known| counts[known.outcome(&task.expected) as usize] += 1);
            conclusions.push(known);
        }
        let done: usize = counts.iter().sum();
        if done > 0 {
            eprintln!("{done} of {} runs are done already", runs.len());
        }
        let style = ProgressStyle::with_template(BAR).expect("a good template");
        let bar = ProgressBar::new(runs.len() as u64).with_style(style).with_position(done as u64);
        bar.reset_eta();
        let positions = runs.iter().zip(0..).map(|(run, at)| (run.job.id.clone(), at)).collect();
        let next_summary = Instant::now() + SUMMARY_INTERVAL;
        Ok(Self { folder, runs, conclusions, positions, counts, bar, next_summary })
    }

    /// The shares of all runs that are not concluded.
    pub fn open_jobs(&self) -> Vec<Job> {
        let open = self.runs.iter().zip(&self.conclusions).filter(|(_, known)| known.is_none());
        open.flat_map(|(run, _)| run.job.shares()).collect()
    }

    fn title(run: &Run) -> String {
        let property = run.task.property.as_ref().map(|own| format!(", {own}")).unwrap_or_default();
        printable(&format!("{}{property} ({})", run.task.name, run.configuration))
    }

    /// Says something of the run of `job`.
    pub fn warn(&self, job: &Job, message: &str) {
        self.say(&format!("{}: {message}", Self::title(&self.runs[self.positions[&job.id]])));
    }

    pub fn say(&self, message: &str) {
        self.bar.suspend(|| eprintln!("{}", printable(message)));
    }

    /// Looks whether the run of `job` is concluded now.
    pub fn look(&mut self, job: &Job) -> Result<(), Diagnostic> {
        let position = self.positions[&job.id];
        if self.conclusions[position].is_some() {
            return Ok(());
        }
        let Some(known) = self.folder.conclusion(job)? else { return Ok(()) };
        let expected = &self.runs[position].task.expected;
        let outcome = known.outcome(expected);
        match outcome {
            Outcome::Wrong => {
                let (found, expected) = (known.verdicts().join(","), expected.join(","));
                self.warn(job, &format!("{found}, but {expected} is expected"));
            }
            Outcome::Error => self.warn(job, known.remark().lines().next().unwrap_or_default()),
            Outcome::Solved | Outcome::Unknown => {}
        }
        self.counts[outcome as usize] += 1;
        self.conclusions[position] = Some(known);
        self.bar.inc(1);
        Ok(())
    }

    /// Shows the progress, with `activity` after it, and keeps the summaries fresh.
    pub fn refresh(&mut self, activity: &str) -> Result<(), Diagnostic> {
        let counts = Outcome::ALL.iter().zip(self.counts).filter(|&(_, count)| count > 0);
        let counts = counts.map(|(outcome, count)| format!("{count} {}", outcome.name()));
        let parts = counts.chain((!activity.is_empty()).then(|| activity.into()));
        self.bar.set_message(parts.collect::<Vec<_>>().join(", "));
        let now = Instant::now();
        if now > self.next_summary {
            summary::write(&self.folder, &self.entries())?;
            self.next_summary = now + SUMMARY_INTERVAL.max(now.elapsed() * 50);
        }
        Ok(())
    }

    fn entries(&self) -> Vec<summary::Entry<'_>> {
        self.runs.iter().zip(self.conclusions.iter().map(Option::as_ref)).collect()
    }

    /// Writes the summaries, and gives the text for the terminal and the exit status.
    pub fn close(self) -> Result<(String, Status), Diagnostic> {
        self.bar.finish_and_clear();
        let entries = self.entries();
        summary::write(&self.folder, &entries)?;
        let count = |outcome: Outcome| self.counts[outcome as usize];
        let fails = |(run, known): &summary::Entry<'_>| {
            run.task.expected.is_empty() && known.is_some_and(Measurement::has_failure)
        };
        let status = if count(Outcome::Error) > 0 {
            Status::BadInput
        } else if count(Outcome::Wrong) > 0 || entries.iter().any(fails) {
            Status::Violated
        } else if count(Outcome::Solved) < entries.len() {
            Status::Unknown
        } else {
            Status::AsWanted
        };
        Ok((summary::text(&self.folder, &entries), status))
    }
}
