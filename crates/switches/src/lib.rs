//! Which lines of a Fortran or C tree each set of build switches compiles.
//!
//! The preprocessor is run once for all sets: a macro has a list of meanings, each under a condition
//! on the switches, and so each line gets a condition. A SAT solver tells which can be met.

mod expression;
mod file;
mod ledger;
mod logic;
mod macros;
mod markdown;
mod model;
mod preprocess;
mod render;
mod report;
mod tree;

pub use markdown::with_block;
pub use report::Report;

use quod_base::{Diagnostic, Source};
use std::path::PathBuf;

/// What to read, and what to find out.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Request {
    /// The folder with the sources
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// The rules that a set of switches must obey
    #[arg(long, value_name = "JSON")]
    pub model: Option<PathBuf>,
    /// The files to count, each with the condition under which it is built
    #[arg(long, value_name = "TSV")]
    pub files: Option<PathBuf>,
    /// The switch X defines the macro TEXTX; other macros start undefined
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    pub prefix: String,
    /// A file of switches that are on; may be repeated
    #[arg(long = "set", value_name = "FILE")]
    pub sets: Vec<PathBuf>,
    /// The ranges of lines that have been ported
    #[arg(long, value_name = "TSV")]
    pub ledger: Option<PathBuf>,
    /// The statuses of the ledger, weakest first
    #[arg(
        long,
        value_name = "S,...",
        value_delimiter = ',',
        default_value = "translated,routine,host,spirv"
    )]
    pub statuses: Vec<String>,
    /// Find a set that compiles this line; may be repeated
    #[arg(long = "line", value_name = "FILE:LINE")]
    pub lines: Vec<String>,
    /// Find a few sets that together compile all live lines
    #[arg(long)]
    pub cover: bool,
    /// Look for included files in this folder; may be repeated
    #[arg(short = 'I', value_name = "DIR")]
    pub includes: Vec<PathBuf>,
    /// Define a macro in every build; may be repeated
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
}

/// A row of a tab-separated file: its cells, each with its offset.
type Row<'a> = Vec<(usize, &'a str)>;

/// The rows of a table without its comments and blank lines.
fn rows(source: &Source) -> Result<Vec<Row<'_>>, Diagnostic> {
    let text = source.text()?;
    let offset = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
    let lines =
        text.lines().filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    Ok(lines
        .map(|line| line.split('\t').map(|cell| (offset(cell), cell.trim())).collect())
        .collect())
}
