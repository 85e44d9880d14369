//! `quod equiv`.

use super::{Status, check};
use quod::{Comparison, Diagnostic};
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(id = "comparison")]
#[command(mut_arg("files", |files| files
    .value_name("FILE:FUNCTION")
    .help("Two functions in Rust, C or Fortran, and then any files that they need")))]
pub struct Arguments {
    #[command(flatten)]
    check: check::Arguments,
    /// Compare only the inputs for which this holds, in either function's language; may be repeated
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true)]
    assume: Vec<String>,
}

/// Takes the name of the function off `FILE:FUNCTION`. That name may have `::` in it.
fn split(word: Option<&mut PathBuf>) -> Result<String, Diagnostic> {
    let refuse =
        |place: &str| Diagnostic::about(place, "expected two functions, each as FILE:FUNCTION");
    let word = word.ok_or_else(|| refuse("quod equiv"))?;
    let text = word.to_string_lossy().into_owned();
    let colon = text.replace("::", "__").rfind(':').filter(|&colon| colon + 1 < text.len());
    let (file, function) = text.split_at(colon.ok_or_else(|| refuse(&text))?);
    *word = file.into();
    Ok(function[1..].into())
}

pub fn run(Arguments { mut check, assume }: Arguments) -> Result<Status, Diagnostic> {
    let functions = [split(check.files.get_mut(0))?, split(check.files.get_mut(1))?];
    check.input.reading.comparison = Some(Comparison { functions, assumptions: assume });
    check::run(check)
}
