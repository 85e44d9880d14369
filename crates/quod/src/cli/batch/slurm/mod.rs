//! A batch as Slurm job arrays.
//!
//! Each array is written down before it is submitted, and its elements store their own results.
//! The driver only compares the queue with the folder, and submits what is in neither; so a new
//! driver takes over the jobs of one that was killed.

mod commands;

use super::folder::Folder;
use super::ledger::Ledger;
use super::measurement::VERSION;
use super::plan::Job;
use super::{Arguments, measure, words};
use crate::cli::{Status, output};
use commands::Element;
use quod::Diagnostic;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const ARRAYS: &str = "slurm";
/// How often a job may be lost before it is left for a later batch.
const MOST_LOSSES: usize = 3;
/// Runs share an element until it may take this long, unless that leaves fewer elements than this.
const CHUNK: (Duration, usize) = (Duration::from_secs(600), 32);
/// How long the controller may be out of reach.
const PATIENCE: Duration = Duration::from_secs(600);
/// What sbatch says when the user or the cluster has too many jobs.
const FULL: [&str; 3] = ["MaxSubmit", "job submit limit", "temporarily"];
/// Reasons for which every job waits now and then.
const USUAL_WAITS: [&str; 5] = ["None", "Priority", "Resources", "JobArrayTaskLimit", "Prolog"];

/// A job array, as its elements read it.
#[derive(Serialize, Deserialize)]
struct Array {
    quod_batch: u32,
    folder: Folder,
    /// The jobs of each element.
    chunks: Vec<Vec<Job>>,
}

impl Array {
    fn read(path: &Path) -> Result<Self, Diagnostic> {
        let read = std::fs::read(path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
        read.map_err(|error| output::cannot_read(path, &error))
    }
}

/// What an element of an array does.
pub fn work(array: &Path, index: usize) -> Result<Status, Diagnostic> {
    let Array { folder, chunks, .. } = Array::read(array)?;
    measure::catch_signals();
    chunks.get(index).into_iter().flatten().try_for_each(|job| measure::perform(job, &folder))?;
    Ok(if measure::is_stopping() { Status::Unknown } else { Status::AsWanted })
}

fn refusal(why: String) -> Diagnostic {
    Diagnostic::about("--cluster slurm", why)
}

struct Driver<'a> {
    ledger: &'a mut Ledger,
    arguments: &'a Arguments,
    flags: Vec<String>,
    /// The folder of the arrays and their logs.
    path: PathBuf,
    largest: usize,
    /// By the name of each array, the elements that were live when they were last seen.
    watched: BTreeMap<String, BTreeMap<usize, Vec<Job>>>,
    /// How often each job was lost, by its name.
    losses: HashMap<String, usize>,
    /// The unusual reasons for waiting that the user has heard of.
    told: HashSet<String>,
}

pub fn run(ledger: &mut Ledger, arguments: &Arguments) -> Result<(), Diagnostic> {
    let flags = arguments.sbatch.iter().map(|own| words(own, "--sbatch"));
    let mut driver = Driver {
        flags: flags.collect::<Result<Vec<_>, _>>()?.concat(),
        path: ledger.folder.part(ARRAYS)?,
        largest: commands::largest_array().map_err(refusal)?,
        ledger,
        arguments,
        watched: BTreeMap::new(),
        losses: HashMap::new(),
        told: HashSet::new(),
    };
    driver.adopt()?;
    let driven = driver.drive();
    // What is still in the queue is not needed, or the user has said stop.
    for name in driver.watched.keys() {
        commands::cancel(name).unwrap_or_else(|why| driver.ledger.say(&why));
    }
    driver.tidy();
    driven.and(driver.collect().map(drop))
}

impl Driver<'_> {
    fn file(&self, array: &str) -> PathBuf {
        self.path.join(format!("{array}.json"))
    }

    /// Watches the elements that earlier drivers have left in the queue.
    fn adopt(&mut self) -> Result<(), Diagnostic> {
        let names = self.ledger.folder.stems(ARRAYS)?;
        let queue = commands::queue(&Vec::from_iter(names.iter().map(String::as_str)));
        let queue = queue.map_err(refusal)?;
        for name in names {
            let live = queue.iter().filter(|own| own.array == name && own.is_live());
            let live: HashSet<usize> = live.filter_map(|own| own.index).collect();
            if live.is_empty() {
                _ = std::fs::remove_file(self.file(&name));
                continue;
            }
            let chunks = Array::read(&self.file(&name))?.chunks.into_iter().enumerate();
            self.watched.insert(name, chunks.filter(|own| live.contains(&own.0)).collect());
        }
        Ok(())
    }

    /// Takes in the new results, and gives the jobs that are still to be done.
    fn collect(&mut self) -> Result<Vec<Job>, Diagnostic> {
        let done = self.ledger.folder.done()?;
        for job in self.ledger.open_jobs().iter().filter(|job| done.contains(&job.name())) {
            self.ledger.look(job)?;
        }
        Ok(self.ledger.open_jobs().into_iter().filter(|job| !done.contains(&job.name())).collect())
    }

    fn drive(&mut self) -> Result<(), Diagnostic> {
        let (started, mut heard) = (Instant::now(), Instant::now());
        while !measure::is_stopping() {
            // The queue comes first: an element that has ended by now has stored all that it will.
            let queue = commands::queue(&Vec::from_iter(self.watched.keys().map(String::as_str)));
            let mut open = self.collect()?;
            let activity = match queue {
                Ok(queue) => {
                    heard = Instant::now();
                    self.review(&queue, &open);
                    open.retain(|job| {
                        self.losses.get(&job.name()).is_none_or(|&own| own < MOST_LOSSES)
                    });
                    if open.is_empty() {
                        return Ok(());
                    }
                    self.submit_missing(open)?;
                    let count = |state| queue.iter().filter(|own| own.state == state).count();
                    format!("{} jobs running, {} waiting", count("RUNNING"), count("PENDING"))
                }
                Err(why) if heard.elapsed() > PATIENCE => return Err(refusal(why)),
                Err(why) => why,
            };
            // The controller serves everybody, so a long batch asks it seldom.
            let pause =
                (started.elapsed() / 20).clamp(Duration::from_millis(500), Duration::from_secs(30));
            let until = Instant::now() + pause;
            while Instant::now() < until && !measure::is_stopping() {
                self.ledger.refresh(&activity)?;
                std::thread::sleep(Duration::from_millis(100));
            }
        }
        Ok(())
    }

    /// Stops watching the elements that have ended, and counts the losses among `open` jobs.
    fn review(&mut self, queue: &[Element], open: &[Job]) {
        let open: HashSet<String> = open.iter().map(Job::name).collect();
        let listed: HashMap<_, _> =
            queue.iter().map(|own| ((&own.array, own.index), own)).collect();
        for (name, elements) in &mut self.watched {
            // Elements that are cancelled while they wait leave no record of their own.
            let is_cancelled =
                queue.iter().any(|own| own.array == *name && own.state == "CANCELLED");
            let unlisted = if is_cancelled { "CANCELLED" } else { "gone" };
            let mut cancelled = 0;
            elements.retain(|&index, jobs| {
                let element = listed.get(&(name, Some(index)));
                if element.is_some_and(|own| own.is_live()) {
                    return true;
                }
                let mut left = jobs.iter().filter(|job| open.contains(&job.name()));
                match element.map_or(unlisted, |own| &own.state) {
                    "CANCELLED" => left.for_each(|job| {
                        self.losses.insert(job.name(), MOST_LOSSES);
                        cancelled += 1;
                    }),
                    // The jobs after the first have not had their turn.
                    state if let Some(job) = left.next() => {
                        let losses = self.losses.entry(job.name()).or_default();
                        *losses += 1;
                        let next = if *losses < MOST_LOSSES { "trying again" } else { "giving up" };
                        let log =
                            self.ledger.folder.name.join(format!("{ARRAYS}/{name}-{index}.log"));
                        self.ledger.warn(
                            job,
                            &format!("its job is lost ({state}; see {}); {next}", log.display()),
                        );
                    }
                    _ => {}
                }
                false
            });
            if cancelled > 0 {
                self.ledger
                    .say(&format!("{cancelled} runs of the array {name} have been cancelled"));
            }
        }
        self.watched.retain(|_, elements| !elements.is_empty());
        for Element { reason, .. } in queue.iter().filter(|own| own.state == "PENDING") {
            if !USUAL_WAITS.contains(&reason.as_str()) && self.told.insert(reason.clone()) {
                self.ledger.say(&format!("jobs are waiting; Slurm gives the reason {reason}"));
            }
        }
    }

    /// Submits those of `open` that no live element has.
    fn submit_missing(&mut self, mut open: Vec<Job>) -> Result<(), Diagnostic> {
        let queued = self.watched.values().flat_map(BTreeMap::values).flatten();
        let queued: HashSet<String> = queued.map(Job::name).collect();
        open.retain(|job| !queued.contains(&job.name()));
        // All elements of an array get the same resources. A job that was lost goes alone.
        let mut kinds: BTreeMap<_, Vec<Job>> = BTreeMap::new();
        for job in open {
            let is_alone = job.share.1 > 1 || self.losses.contains_key(&job.name());
            kinds.entry((job.limits, is_alone)).or_default().push(job);
        }
        for ((limits, is_alone), jobs) in kinds {
            let usual = (CHUNK.0.div_duration_f64(limits.time) as usize).min(jobs.len() / CHUNK.1);
            let size = self.arguments.chunk.map_or(usual.max(1), NonZeroUsize::get);
            let chunks: Vec<&[Job]> = jobs.chunks(if is_alone { 1 } else { size }).collect();
            for chunks in chunks.chunks(self.largest) {
                // Slurm can throttle only one array at a time.
                let must_wait = self.arguments.parallel.is_some() && !self.watched.is_empty();
                if must_wait || measure::is_stopping() {
                    return Ok(());
                }
                match self.submit(chunks)? {
                    Ok(()) => {}
                    Err(why) if !FULL.iter().any(|words| why.contains(words)) => {
                        return Err(refusal(why));
                    }
                    Err(_) if !self.watched.is_empty() => return Ok(()),
                    Err(why) if chunks.len() == 1 => return Err(refusal(why)),
                    Err(_) => {
                        self.largest = chunks.len() / 2;
                        return Ok(());
                    }
                }
            }
        }
        Ok(())
    }

    /// The inner error is what sbatch has said.
    fn submit(&mut self, chunks: &[&[Job]]) -> Result<Result<(), String>, Diagnostic> {
        let name = format!("quod-{:012x}", RandomState::new().hash_one(()) >> 16);
        let (limits, chunks) =
            (chunks[0][0].limits, Vec::from_iter(chunks.iter().map(|own| own.to_vec())));
        let seconds =
            (limits.time.as_secs_f64() + measure::GRACE.as_secs_f64()) * chunks[0].len() as f64;
        let mut flags = vec![
            format!("--time={}", (seconds / 60.0).ceil() + 1.0),
            format!("--cpus-per-task={}", limits.cores),
        ];
        // quod notices that it is over its limit only after a moment.
        flags
            .extend(limits.memory.map(|bytes| format!("--mem={}M", (bytes >> 20) * 11 / 10 + 100)));
        flags.extend(self.flags.clone());
        let throttle = self.arguments.parallel.map(|most| format!("%{most}")).unwrap_or_default();
        flags.extend([
            format!("--array=0-{}{throttle}", chunks.len() - 1),
            format!("--job-name={name}"),
            format!(
                "--output={}/{name}-%a.log",
                self.path.display().to_string().replace('%', "%%")
            ),
            "--ntasks=1".into(),
            "--no-requeue".into(),
        ]);
        let file = self.file(&name);
        let command = [measure::PROGRAM.to_string_lossy(), "work".into(), file.to_string_lossy()];
        let command =
            shlex::try_join(command.iter().map(AsRef::as_ref)).expect("paths hold no NUL");
        let array = Array { quod_batch: VERSION, folder: self.ledger.folder.clone(), chunks };
        let text = serde_json::to_string(&array).map_err(|error| refusal(error.to_string()))?;
        output::write(&file, text)?;
        let submitted = commands::submit(
            &flags,
            &format!("#!/bin/sh\nexec {command} \"$SLURM_ARRAY_TASK_ID\"\n"),
        );
        if submitted.is_ok() {
            self.watched.insert(name, array.chunks.into_iter().enumerate().collect());
        }
        Ok(submitted)
    }

    /// Removes the logs that say nothing.
    fn tidy(&self) {
        for entry in self.path.read_dir().into_iter().flatten().flatten() {
            if entry.metadata().is_ok_and(|own| own.is_file() && own.len() == 0) {
                _ = std::fs::remove_file(entry.path());
            }
        }
    }
}
