//! The C front end: C11 with GNU extensions, for the two x86 data models.

mod lexer;
mod lower;
mod mpi;
mod parse;
mod preprocess;
mod syntax;
mod types;

use quod_base::{Diagnostic, Source};
use quod_code::Code;
use std::path::PathBuf;

/// The standard library's functions, written in C.
fn library() -> String {
    let formats = [
        ("float", "f", "0x1p-126f"),
        ("double", "", "0x1p-1022"),
        ("long double", "l", "0x1p-16382l"),
    ];
    let floats = formats.map(|(real, suffix, least)| {
        include_str!("floats.c").replace("REAL", real).replace("_F", suffix).replace("LEAST", least)
    });
    include_str!("library.c").to_owned() + include_str!("threads.c") + &floats.concat()
}

/// Parsing and lowering recurse as deep as the source nests, up to [`quod_lower::Nesting::DEEPEST`].
const STACK_SIZE: usize = 1 << 30;

/// The widths of `int`, `long` and pointers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DataModel {
    /// 32 bits each, as on i386.
    Ilp32,
    /// 64 bits for the last two, as on x86-64.
    #[default]
    Lp64,
}

/// How to read a program.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The data model.
    pub data_model: DataModel,
    /// Folders for `#include`.
    pub includes: Vec<PathBuf>,
    /// Macros, as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// The function where runs start.
    pub entry: String,
    /// The function that no run may call.
    pub error_function: String,
    /// Whether threads really sleep on conditions, which only deadlock needs.
    pub parks: bool,
    /// Whether the program counts as one with threads even if it starts none.
    pub has_threads: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            data_model: DataModel::default(),
            includes: Vec::new(),
            defines: Vec::new(),
            entry: "main".into(),
            error_function: "reach_error".into(),
            parks: false,
            has_threads: false,
        }
    }
}

/// A program, ready to be checked.
pub struct Program {
    /// Its meaning.
    pub code: Code,
    /// The functions that it declares or calls and that no file defines, if a verifier gives them
    /// their meaning or nothing does. Each comes with the name of the type that it returns.
    pub hooks: Vec<(String, &'static str)>,
}

/// Reads and links `sources`.
pub fn read(sources: &[Source], settings: &Settings) -> Result<Program, Diagnostic> {
    parsed(sources, settings, lower::lower)
}

/// Reads and links `sources`, and makes [`Settings::entry`] a function that other code can call.
pub fn read_function(
    sources: &[Source],
    settings: &Settings,
) -> Result<quod_lower::Callable, Diagnostic> {
    parsed(sources, settings, lower::lower_function)
}

fn parsed<T: Send>(
    sources: &[Source],
    settings: &Settings,
    lower: fn(&syntax::Unit, &lexer::Tokens<'_>, &Settings) -> Result<T, String>,
) -> Result<T, Diagnostic> {
    let texts = sources.iter().map(|source| preprocess::run(source, settings));
    let (library, texts) =
        (Source::new("<library>", library()), texts.collect::<Result<Vec<_>, _>>()?);
    let work = || {
        let mut tokens = lexer::Tokens::default();
        tokens.add(&library, library.text()?, false)?;
        for (source, text) in sources.iter().zip(&texts) {
            tokens.add(source, text.as_deref().unwrap_or(source.text()?), text.is_some())?;
        }
        let unit = parse::parse(&tokens, settings.data_model)?;
        lower(&unit, &tokens, settings).map_err(|why| Diagnostic::about(sources[0].name(), why))
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work);
        let thread =
            thread.map_err(|error| Diagnostic::about(sources[0].name(), error.to_string()))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
