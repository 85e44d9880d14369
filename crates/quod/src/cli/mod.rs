//! The command line.

mod batch;
mod check;
mod console;
mod convert;
mod equiv;
mod manual;
mod output;
mod report;
mod switches;
mod units;
mod validate;
mod watchdog;

use clap::{Parser, Subcommand};
use quod::{Diagnostic, Format, Portfolio, Reading, Source, Task};
use std::io::Write;
use std::path::{Path, PathBuf};

/// The exit statuses.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    AsWanted = 0,
    Violated = 1,
    BadInput = 2,
    Unknown = 3,
}

/// Proves that a model cannot go wrong, or shows the run in which it does.
#[derive(Parser)]
#[command(
    name = "quod",
    version,
    max_term_width = 100,
    disable_help_subcommand = true,
    disable_help_flag = true,
    after_help = "Exit status: 0 all hold, 1 violated, 3 unknown, 2 bad usage or input."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Print help
    #[arg(long, short, global = true, action = clap::ArgAction::HelpShort, display_order = 1000)]
    help: Option<bool>,
}

#[derive(Subcommand)]
enum Command {
    /// Check the properties of models
    #[command(args_override_self = true)]
    Check(Box<check::Arguments>),
    /// Run many checks, on this machine or a cluster
    Batch(Box<batch::Arguments>),
    /// Prove that two functions give the same bits for every input
    Equiv(Box<equiv::Arguments>),
    /// Check a witness against a model
    Validate(validate::Arguments),
    /// Write a model in another format
    Convert(convert::Arguments),
    /// Count the lines of a source tree that build switches compile
    Switches(Box<switches::Arguments>),
    /// Print a built-in portfolio, or list their names
    Portfolio {
        /// The portfolio's name
        name: Option<String>,
    },
    /// Print the completions for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    Man,
    /// Print the licences of quod and of the solvers in it
    #[command(alias = "licenses")]
    Licences,
    /// Do one element of a batch's job array
    #[command(hide = true)]
    Work { array: PathBuf, index: usize },
}

/// The flags that say how to read a model.
#[derive(clap::Args)]
struct Input {
    #[command(flatten)]
    reading: Reading,
    /// The input format, if the extension does not give it
    #[arg(long)]
    format: Option<Format>,
}

impl Input {
    fn format_of(&self, path: &Path) -> Result<Format, Diagnostic> {
        self.format.map_or_else(|| Format::of(path), Ok)
    }

    fn load(&self, path: &Path) -> Result<Task, Diagnostic> {
        self.load_together(&[path])
    }

    fn load_together(&self, paths: &[&Path]) -> Result<Task, Diagnostic> {
        let sources = paths.iter().map(|path| Source::read(path)).collect::<Result<_, _>>()?;
        Task::read(sources, self.format_of(paths[0])?, &self.reading)
    }

    /// `paths` in groups, each of which makes one model.
    fn models<'a>(&self, paths: &'a [PathBuf]) -> Vec<Vec<&'a Path>> {
        if self.reading.comparison.is_some() {
            return vec![paths.iter().map(PathBuf::as_path).collect()];
        }
        let mut models: Vec<(Option<Format>, Vec<&Path>)> = Vec::new();
        for path in paths {
            let format = self.format_of(path).ok().filter(|format| format.joins_files());
            match models.iter_mut().find(|model| format.is_some() && model.0 == format) {
                Some((_, files)) => files.push(path),
                None => models.push((format, vec![path])),
            }
        }
        models.into_iter().map(|(_, files)| files).collect()
    }
}

pub fn main() -> ! {
    output::prepare();
    let result = match Arguments::parse().command {
        Command::Check(arguments) => check::run(*arguments),
        Command::Batch(arguments) => batch::run(&arguments),
        Command::Work { array, index } => batch::work(&array, index),
        Command::Completions { shell } => Ok(show(&manual::completions(shell))),
        Command::Man => Ok(show(&manual::page())),
        Command::Licences => Ok(show(manual::LICENCES.as_bytes())),
        Command::Equiv(arguments) => equiv::run(*arguments),
        Command::Validate(arguments) => validate::run(&arguments),
        Command::Convert(arguments) => convert::run(&arguments),
        Command::Switches(arguments) => switches::run(&arguments),
        Command::Portfolio { name } => print_portfolio(name.as_deref()),
    };
    exit(result.unwrap_or_else(|error| {
        eprintln!("{error}");
        Status::BadInput
    }))
}

fn show(text: &[u8]) -> Status {
    print(text);
    Status::AsWanted
}

fn print_portfolio(name: Option<&str>) -> Result<Status, Diagnostic> {
    let all = Portfolio::built_in_texts();
    match name {
        None => all.iter().for_each(|(name, _)| print(&format!("{name}\n"))),
        Some(name) => {
            let found = all.iter().find(|&&(known, _)| known == name);
            let why = "no such built-in portfolio; `quod portfolio` lists them";
            print(found.ok_or_else(|| Diagnostic::about(name, why))?.1);
        }
    }
    Ok(Status::AsWanted)
}

/// Writes to standard output. A reader that has gone, such as `head`, is no error.
fn print(text: &(impl AsRef<[u8]> + ?Sized)) {
    let mut out = std::io::stdout();
    if let Err(error) = out.write_all(text.as_ref()).and_then(|()| out.flush())
        && error.kind() != std::io::ErrorKind::BrokenPipe
    {
        eprintln!("error: cannot write the results: {error}");
        exit(Status::BadInput);
    }
}

/// Ends the process at once: another thread may be inside a solver, so no exit handler may run.
fn exit(status: Status) -> ! {
    // SAFETY: takes no pointers, and `print` has flushed all output.
    unsafe { libc::_exit(status as libc::c_int) }
}
