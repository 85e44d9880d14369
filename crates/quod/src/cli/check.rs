//! `quod check`.

use super::console::Board;
use super::report::Reports;
use super::{Input, Status, output, print, units, watchdog};
use quod::{
    Budget, Diagnostic, Isolation, Observer, Options, Portfolio, Share, Source, Stage, Stopped,
};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The command line of one run of a batch.
#[derive(clap::Parser)]
#[command(no_binary_name = true, args_override_self = true)]
struct BatchRun {
    #[command(flatten)]
    arguments: Arguments,
}

#[derive(clap::Args)]
pub struct Arguments {
    /// The models
    #[arg(required = true, value_name = "FILE")]
    pub(super) files: Vec<PathBuf>,
    #[command(flatten)]
    pub(super) input: Input,
    /// Run this engine alone, such as bmc, kind or ic3
    #[arg(long, value_name = "E", conflicts_with = "portfolio")]
    engine: Option<String>,
    /// Transformations to apply first, outermost first
    #[arg(long, value_name = "T,...", value_delimiter = ',')]
    transform: Vec<String>,
    /// The solver, by name or as a command line
    #[arg(long, value_name = "S")]
    solver: Option<String>,
    /// A built-in portfolio or a TOML file
    #[arg(long, value_name = "NAME|FILE")]
    portfolio: Option<String>,
    /// Run only this part of the portfolio, such as 2/4
    #[arg(long, value_name = "I/N")]
    share: Option<Share>,
    /// The greatest depth for an engine that unrolls
    #[arg(long, value_name = "N", requires = "engine")]
    bound: Option<usize>,
    /// Stop after this long, and print what is decided
    #[arg(long, value_name = "SECONDS", value_parser = units::seconds)]
    timeout: Option<Duration>,
    /// The memory for quod and all its workers, such as 4G
    #[arg(long, value_name = "SIZE", value_parser = units::bytes)]
    memory: Option<u64>,
    /// How many workers run at once [default: the cores that quod may use]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Write the evidence here; a path that ends in .vcd gets a waveform
    #[arg(long, value_name = "PATH")]
    witness: Option<PathBuf>,
    #[command(flatten)]
    reports: Reports,
    /// Print the results as one JSON object
    #[arg(long)]
    json: bool,
    /// For Horn clauses, print just sat, unsat or unknown and exit with 0, as Z3 does
    #[arg(long, conflicts_with_all = ["json", "parse_only"])]
    smt_lib: bool,
    /// Read the models and list their properties, without checking
    #[arg(long)]
    parse_only: bool,
}

impl Arguments {
    fn options(&self) -> Result<Options, Diagnostic> {
        let single = |engine: &String| {
            Portfolio::single(Stage {
                engine: engine.clone(),
                bound: self.bound,
                ..Stage::default()
            })
        };
        let named = |name: &str| {
            Portfolio::built_in(name)
                .map_or_else(|| Portfolio::parse(&Source::read(Path::new(name))?.into_text()), Ok)
        };
        Ok(Options {
            portfolio: self
                .portfolio
                .as_deref()
                .map(named)
                .transpose()?
                .or(self.engine.as_ref().map(single)),
            transform: self.transform.clone(),
            share: self.share.unwrap_or_default(),
            solver: self.solver.clone(),
            budget: Budget::unlimited().within(self.timeout.unwrap_or(Duration::MAX)),
            memory: self.memory,
            jobs: self.jobs.map(NonZeroUsize::get),
            isolation: Isolation::Processes,
        })
    }
}

/// What a check may use.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct Limits {
    pub time: Duration,
    pub memory: Option<u64>,
    pub cores: usize,
}

/// The limits that `words` give to a check of a batch, or why they cannot be one.
pub fn limits(words: &[String]) -> Result<Limits, String> {
    let parsed = <BatchRun as clap::Parser>::try_parse_from(words).map_err(|error| {
        error
            .to_string()
            .lines()
            .next()
            .unwrap_or_default()
            .trim_start_matches("error: ")
            .to_owned()
    });
    let own = parsed?.arguments;
    let has_files = own.witness.is_some() || own.reports.paths().next().is_some();
    if has_files || own.smt_lib || own.parse_only || own.share.is_some() {
        return Err("a batch chooses the outputs and shares of its runs itself".into());
    }
    let cores = own.jobs.map_or(1, NonZeroUsize::get);
    Ok(Limits { time: own.timeout.unwrap_or(Duration::MAX), memory: own.memory, cores })
}

pub fn run(mut arguments: Arguments) -> Result<Status, Diagnostic> {
    arguments.input.reading.syntax_only = arguments.parse_only;
    let models = arguments.input.models(&arguments.files);
    if let Some(path) = arguments.witness.as_ref().filter(|_| models.len() > 1) {
        return Err(Diagnostic::about(path.display(), "--witness takes one model at a time"));
    }
    let outputs = Vec::from_iter(arguments.reports.paths().chain(arguments.witness.as_deref()));
    output::check(&outputs, &arguments.files)?;
    arguments.reports.check_names()?;
    let options = arguments.options()?;
    let board = Board::new(arguments.json, arguments.smt_lib, arguments.reports.clone());
    watchdog::start(&options.budget, options.memory, board.clone());
    let mut tasks = Vec::new();
    for files in &models {
        let (path, task) = match (arguments.input.load_together(files), options.budget.poll()) {
            // A compiler that was stopped says nothing about the input.
            (Err(_), Err(stopped)) => board.finish(&stopped),
            (task, _) => (files[0], task?),
        };
        if arguments.smt_lib && task.smt_lib_answers().is_none() {
            return Err(Diagnostic::about(path.display(), "--smt-lib takes only Horn clauses"));
        }
        tasks.push((board.enter(&path.display().to_string(), &task), task));
    }
    watchdog::reading_is_over();
    // The models may have named more files.
    output::check(&outputs, &arguments.files)?;
    if arguments.parse_only {
        let names: Vec<String> = tasks
            .iter()
            .flat_map(|(_, task)| task.open_answers())
            .map(|answer| answer.property)
            .collect();
        let json = serde_json::json!({ "results": [], "properties": names });
        print(&(if arguments.json { json.to_string() } else { names.join("\n") } + "\n"));
        return Ok(Status::AsWanted);
    }
    for (console, task) in &mut tasks {
        let answers = task.check(&options, console)?;
        if let Some(path) = &arguments.witness {
            match board.undisturbed(|| {
                task.witness(&answers, path).map(|bytes| output::write(path, bytes))
            }) {
                Ok(Ok(())) => {}
                Ok(Err(error)) => board.fail(&error),
                Err(why) => console.warning(&format!("{} is not written: {why}", path.display())),
            }
        }
    }
    // Only the end of the time leaves a property open without a reason.
    board.finish(&Stopped::Timeout)
}
