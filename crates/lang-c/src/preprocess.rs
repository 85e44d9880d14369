//! Preprocessing, with quod's own headers.

use crate::{DataModel, Settings};
use quod_base::{Diagnostic, Source};
use quod_lower::Preprocessor;
use std::path::Path;

/// Our standard headers, each after a line `//: NAME`. They need no C library for either data model.
const HEADERS: &str = include_str!("headers.h");

/// The text of `source` after preprocessing; `None` for a `.i` file, which has had that.
pub(crate) fn run(source: &Source, settings: &Settings) -> Result<Option<String>, Diagnostic> {
    if Path::new(source.name()).extension().is_some_and(|own| own.eq_ignore_ascii_case("i")) {
        return Ok(None);
    }
    let text = with_true_lines(source);
    // Writing the headers takes a good part of a short check, so those out of reach are left out.
    let reaches_users = !settings.includes.is_empty()
        || text.split("include").skip(1).any(|rest| !rest.trim_start().starts_with('<'));
    let header = |name, text: &str| (name, format!("#line 1 \"<{name}>\"\n{text}"));
    let standard = HEADERS.split("//: ").skip(1).filter_map(|own| own.split_once('\n'));
    let model = if settings.data_model == DataModel::Ilp32 { "-m32" } else { "-m64" };
    let preprocessor = Preprocessor {
        flags: &["-std=gnu11", "-Ulinux", "-Uunix", "-Ui386", "-U_FORTIFY_SOURCE", model],
        home_flag: "-iquote",
        own_header: (reaches_users || text.contains("mpi.h"))
            .then(|| header("mpi.h", &crate::mpi::header())),
        system_headers: match text.contains("include") {
            true => standard.map(|(name, text)| header(name, text)).collect(),
            false => Vec::new(),
        },
        includes: &settings.includes,
        defines: &settings.defines,
    };
    preprocessor.run(source.name(), &text).map(Some)
}

/// The source without the `#line` directives that would point elsewhere.
fn with_true_lines(source: &Source) -> String {
    let mut text = String::new();
    for line in String::from_utf8_lossy(source.bytes()).lines() {
        let directive = line.trim_start().strip_prefix('#').map(str::trim_start);
        let renumbers = directive.is_some_and(|rest| {
            rest.strip_prefix("line ")
                .unwrap_or(rest)
                .starts_with(|first: char| first.is_ascii_digit())
        });
        text += if renumbers { "" } else { line };
        text.push('\n');
    }
    text
}
