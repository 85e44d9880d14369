//! `quod batch`: many checks, on this machine or a cluster.
//!
//! Each run is a `quod check` of its own, whose measurement becomes one file that appears whole or
//! not at all. Those files are the only state, so any process may be killed at any time.

mod cactus;
mod folder;
mod ledger;
mod local;
mod measure;
mod measurement;
mod plan;
mod slurm;
mod summary;
mod tasks;

pub use slurm::work;

use super::{Status, print, units};
use folder::Folder;
use ledger::Ledger;
use quod::Diagnostic;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Cluster {
    Slurm,
}

#[derive(clap::Args)]
#[command(
    after_help = "The same command resumes a batch that was stopped.\nExit status: 0 all as wanted, 1 a verdict is not, 3 something is unknown or not run, 2 an error."
)]
pub struct Arguments {
    /// Models, patterns such as 'src/**/*.c', tables (.tsv), and SV-COMP's .yml and .set files
    #[arg(required = true, value_name = "TASKS")]
    tasks: Vec<String>,
    /// The folder for the results
    #[arg(long, short, value_name = "DIR", default_value = "quod-results")]
    out: PathBuf,
    /// Run each task with these flags of `quod check`; may be repeated
    #[arg(long = "config", value_name = "NAME=FLAGS")]
    configurations: Vec<String>,
    /// The time for each run
    #[arg(long, value_name = "SECONDS", value_parser = units::seconds, default_value = "60")]
    timeout: Duration,
    /// The memory for each run, such as 4G
    #[arg(long, value_name = "SIZE", value_parser = units::bytes)]
    memory: Option<u64>,
    /// The cores for each run
    #[arg(long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// How many runs go at once [default: as many as the cores or the cluster allow]
    #[arg(long, value_name = "N")]
    parallel: Option<NonZeroUsize>,
    /// Divide each run's portfolio among this many jobs, which stop when one has the answer
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u16).range(1..=1000))]
    spread: u16,
    /// Write a report for each run
    #[arg(long)]
    reports: bool,
    /// Also repeat the runs that have ended without a verdict
    #[arg(long)]
    retry: bool,
    /// Submit the runs to a cluster that shares this machine's files
    #[arg(long, value_name = "KIND")]
    cluster: Option<Cluster>,
    /// More flags for sbatch, such as '--partition=long --account=lab'
    #[arg(long, value_name = "FLAGS", requires = "cluster", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// How many runs share a job of the cluster [default: by their number and time]
    #[arg(long, value_name = "N", requires = "cluster", conflicts_with = "spread")]
    chunk: Option<NonZeroUsize>,
}

/// The words of a command line.
fn words(text: &str, place: &str) -> Result<Vec<String>, Diagnostic> {
    shlex::split(text).ok_or_else(|| Diagnostic::about(place, "a quotation is not closed"))
}

pub fn run(arguments: &Arguments) -> Result<Status, Diagnostic> {
    let runs = plan::runs(&tasks::gather(&arguments.tasks)?, arguments)?;
    let (folder, _lock) = Folder::claim(&arguments.out)?;
    measure::catch_signals();
    let mut ledger = Ledger::open(folder, runs, arguments.retry)?;
    let ran = match arguments.cluster {
        None => local::run(&mut ledger, arguments.parallel),
        Some(Cluster::Slurm) => slurm::run(&mut ledger, arguments),
    };
    let (text, status) = ledger.close()?;
    print(&text);
    ran.map(|()| status)
}
