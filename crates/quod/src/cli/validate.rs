//! `quod validate`.

use super::{Input, Status, print, units};
use quod::check::NotAccepted;
use quod::{Budget, Diagnostic, Source, Validation};
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 accepted, 1 rejected, 3 not checked in time, 2 bad usage or input."
)]
pub struct Arguments {
    /// The model
    file: PathBuf,
    /// The witness, from quod or another tool
    witness: PathBuf,
    #[command(flatten)]
    input: Input,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = units::seconds)]
    timeout: Option<Duration>,
}

pub fn run(arguments: &Arguments) -> Result<Status, Diagnostic> {
    let budget = Budget::unlimited().within(arguments.timeout.unwrap_or(Duration::MAX));
    let mut task = arguments.input.load(&arguments.file)?;
    task.context.budget = budget;
    let mut status = Status::AsWanted;
    for Validation { property, claimed, result } in
        task.validate(Source::read(&arguments.witness)?)?
    {
        print(&match result {
            Ok(_) => format!("{property}: witness accepted: {claimed}\n"),
            Err(NotAccepted::Rejected(why)) => {
                status = Status::Violated;
                format!("{property}: witness rejected: {why}\n")
            }
            Err(NotAccepted::Stopped(stopped)) => {
                status = if status == Status::Violated { status } else { Status::Unknown };
                format!("{property}: witness not checked: {stopped}\n")
            }
        });
    }
    Ok(status)
}
