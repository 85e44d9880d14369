//! `quod convert`.

use super::{Input, Status, output, print};
use quod::{Diagnostic, Target};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    /// The model
    file: PathBuf,
    #[command(flatten)]
    input: Input,
    /// The format to write
    #[arg(long, value_name = "FORMAT")]
    to: Target,
    /// Write to this file instead of standard output
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<Status, Diagnostic> {
    let wants_text = arguments
        .output
        .as_ref()
        .is_some_and(|path| path.extension().is_some_and(|end| end == "aag"));
    let target =
        if arguments.to == Target::Aiger && wants_text { Target::Aag } else { arguments.to };
    let bytes = arguments.input.load(&arguments.file)?.convert(target)?;
    match &arguments.output {
        Some(path) => output::write(path, bytes)?,
        None => print(&bytes),
    }
    Ok(Status::AsWanted)
}
