//! The Fortran front end: fixed and free form, from FORTRAN 77 to most of Fortran 2008, with the kinds
//! and the layout of gfortran on x86-64.

mod check;
mod lower;
mod parse;
mod preprocess;
mod script;
mod syntax;
mod tree;

use quod_base::{Diagnostic, Source};
use quod_code::Code;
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
    stacker::grow(STACK_SIZE, || {
        let (mut script, mut units) = (Script::default(), Vec::new());
        for source in sources {
            units.extend(file(&mut script, source, settings)?);
        }
        let library = Source::new(LIBRARY, include_str!("library.f90"));
        units.splice(..0, file(&mut script, &library, &Settings::default())?);
        let (program, entry) = check::check(&script, &units, settings.entry.as_deref())?;
        lower::lower(&program, &script, entry)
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
