//! Preprocessing, in the traditional mode that Fortran compilers use.

use crate::Settings;
use quod_base::{Diagnostic, Source};
use quod_lower::Preprocessor;
use std::path::Path;

/// The text of `source` after preprocessing, unless that would change nothing.
pub(crate) fn run(source: &Source, settings: &Settings) -> Result<Option<String>, Diagnostic> {
    let (text, extension) = (source.text()?, Path::new(source.name()).extension());
    let is_marked = extension.is_some_and(|own| own.as_encoded_bytes().starts_with(b"F"));
    let may_have_macros = is_marked && (!settings.defines.is_empty() || text.contains("__"));
    if !may_have_macros && !text.lines().any(|line| line.starts_with('#')) {
        return Ok(None);
    }
    let preprocessor = Preprocessor {
        flags: &["-traditional-cpp", "-undef", "-nostdinc", "-D__GFORTRAN__"],
        home_flag: "-I",
        own_header: Some(("mpif.h", "      include 'mpif.h'\n".into())),
        system_headers: Vec::new(),
        includes: &settings.includes,
        defines: &settings.defines,
    };
    preprocessor.run(source.name(), text).map(Some)
}
