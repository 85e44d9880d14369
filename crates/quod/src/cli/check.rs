//! `quod check`.

use super::console::Board;
use super::{Input, Status, print, units, watchdog};
use quod::{Budget, Diagnostic, Isolation, Options, Portfolio, Source, Stage, Stopped};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(clap::Args)]
pub struct Arguments {
    /// The models
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    input: Input,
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
    /// Print the results as one JSON object
    #[arg(long)]
    json: bool,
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
            solver: self.solver.clone(),
            budget: Budget::unlimited().within(self.timeout.unwrap_or(Duration::MAX)),
            memory: self.memory,
            jobs: self.jobs.map(NonZeroUsize::get),
            isolation: Isolation::Processes,
        })
    }
}

pub fn run(arguments: &Arguments) -> Result<Status, Diagnostic> {
    let (options, board) = (arguments.options()?, Board::new(arguments.json));
    watchdog::start(&options.budget, options.memory, board.clone());
    let mut tasks = Vec::new();
    for path in &arguments.files {
        let task = arguments.input.load(path)?;
        tasks.push((board.enter(&path.display().to_string(), &task), task));
    }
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
        task.check(&options, console)?;
    }
    board.finish(&Stopped::Timeout)
}
