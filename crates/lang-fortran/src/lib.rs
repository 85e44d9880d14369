//! The Fortran front end: fixed and free form, from FORTRAN 77 to most of Fortran 2008, with the kinds
//! and the layout of gfortran on x86-64.

mod check;
mod lower;
mod mpi;
mod parse;
mod preprocess;
mod script;
mod syntax;
mod tree;

use quod_base::{Diagnostic, Source};
use quod_code::Code;
use quod_lower::Callable;
use script::{Layout, Script};
use std::path::{Path, PathBuf};

/// How deep statements, expressions and declarations may nest.
const DEEPEST: usize = 10_000;
/// Each stage recurses as deep as the source nests.
const STACK_SIZE: usize = 1 << 30;
/// The name of the file that holds quod's own modules.
const LIBRARY: &str = "<library>";

/// How to read a program.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Folders for `INCLUDE` and `#include`.
    pub includes: Vec<PathBuf>,
    /// Macros, as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// The procedure where runs start, if not the main program.
    pub entry: Option<String>,
}

/// Reads the syntax of `sources`, and nothing more.
pub fn parse(sources: &[Source], settings: &Settings) -> Result<(), Diagnostic> {
    stacker::grow(STACK_SIZE, || {
        sources
            .iter()
            .try_for_each(|source| file(&mut Script::default(), source, settings).map(drop))
    })
}

/// Reads and links `sources`.
pub fn read(sources: &[Source], settings: &Settings) -> Result<Code, Diagnostic> {
    checked(sources, settings, lower::lower)
}

/// Reads and links `sources`, and makes [`Settings::entry`] a function that other code can call.
pub fn read_function(sources: &[Source], settings: &Settings) -> Result<Callable, Diagnostic> {
    checked(sources, settings, lower::callable)
}

fn checked<T>(
    sources: &[Source],
    settings: &Settings,
    lower: fn(&tree::Program, &Script, tree::ProcedureId) -> Result<T, Diagnostic>,
) -> Result<T, Diagnostic> {
    stacker::grow(STACK_SIZE, || {
        let (mut script, mut units) = (Script::default(), Vec::new());
        for source in sources {
            units.extend(file(&mut script, source, settings)?);
        }
        let has_mpi = script.bytes.windows(3).any(|part| part == b"mpi");
        let mpi = if has_mpi { mpi::modules() } else { String::new() };
        let library = Source::new(LIBRARY, include_str!("library.f90").to_owned() + &mpi);
        units.splice(..0, file(&mut script, &library, &Settings::default())?);
        let (program, entry) = check::check(&script, &units, settings.entry.as_deref())?;
        lower(&program, &script, entry)
    })
}

fn file(
    script: &mut Script,
    source: &Source,
    settings: &Settings,
) -> Result<Vec<syntax::Unit>, Diagnostic> {
    let extension = Path::new(source.name()).extension().unwrap_or_default().to_ascii_lowercase();
    let preprocessed = preprocess::run(source, settings)?;
    let mut units = |layout| {
        let lines = script.add(source, preprocessed.as_deref(), layout, &settings.includes)?;
        parse::parse(script, &lines)
    };
    if !["f", "for", "f77", "ftn", "fpp"].iter().any(|fixed| extension == *fixed) {
        return units(Layout::Free);
    }
    // Much code in fixed form is compiled with a flag for longer lines.
    units(Layout::Fixed(72)).or_else(|error| units(Layout::Fixed(1 << 20)).map_err(|_| error))
}
