//! `quod convert`.

use super::{Input, Status, print};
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
        Some(path) if path.canonicalize().ok() == arguments.file.canonicalize().ok() => {
            return Err(Diagnostic::about(path.display(), "the output would overwrite the model"));
        }
        Some(path) => std::fs::write(path, bytes)
            .map_err(|error| Diagnostic::about(path.display(), format!("cannot write: {error}")))?,
        None => print(&bytes),
    }
    Ok(Status::AsWanted)
}
