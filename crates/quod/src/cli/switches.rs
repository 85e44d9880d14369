//! `quod switches`.

use super::{Status, output, print};
use quod::Diagnostic;
use quod::story::printable;
use quod_switches::{Request, with_block};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 all as wanted, 1 a set is rejected or a --line is dead, 2 bad usage or input.\nWith --check, 1 means only that the block is stale; with --write it does not occur."
)]
pub struct Arguments {
    #[command(flatten)]
    request: Request,
    /// Also list each file, and each dead block with its reason
    #[arg(long)]
    details: bool,
    /// Print the findings as one JSON object
    #[arg(long)]
    json: bool,
    /// Print the table that --files reads, and nothing else
    #[arg(long, conflicts_with_all = ["json", "write", "check"])]
    print_files: bool,
    /// Put the findings into the marked block of this file
    #[arg(long, value_name = "MARKDOWN", conflicts_with = "check")]
    write: Option<PathBuf>,
    /// Fail if --write would change this file
    #[arg(long, value_name = "MARKDOWN")]
    check: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<Status, Diagnostic> {
    if arguments.print_files {
        print(&arguments.request.file_table()?);
        return Ok(Status::AsWanted);
    }
    let report = arguments.request.report()?;
    report.warnings.iter().for_each(|warning| eprintln!("warning: {}", printable(warning)));
    let target = arguments.write.as_ref().or(arguments.check.as_ref());
    if arguments.json {
        print(&(serde_json::to_string(&report).expect("plain data") + "\n"));
    } else if target.is_none() {
        print(&report.text(arguments.details));
    }
    let Some(path) = target else {
        return Ok(if report.is_as_wanted() { Status::AsWanted } else { Status::Violated });
    };
    let name = path.display().to_string();
    let old = std::fs::read(path).map_err(|error| output::cannot_read(path, &error))?;
    let new = with_block(&name, &old, &report.markdown(arguments.details))?;
    if new != old && arguments.check.is_some() {
        eprintln!("{name}: the block is stale; --write refreshes it");
        return Ok(Status::Violated);
    } else if new != old {
        output::write(path, new)?;
    }
    Ok(Status::AsWanted)
}
