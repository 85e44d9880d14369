//! Running the user's C preprocessor.

use crate::{DataModel, Settings};
use quod_base::{Diagnostic, Source};
use std::path::Path;
use std::process::Command;

/// Our standard headers, each after a line `//: NAME`. They need no C library for either data model.
const HEADERS: &str = include_str!("headers.h");

/// The text of each source after preprocessing; `None` for a `.i` file, which has had that.
pub(crate) fn run(
    sources: &[Source],
    settings: &Settings,
) -> Result<Vec<Option<String>>, Diagnostic> {
    let one = |source: &Source| {
        if Path::new(source.name())
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("i"))
        {
            return Ok(None);
        }
        let output = invoke(source, settings).map_err(|error| {
            Diagnostic::about(
                source.name(),
                format!("cannot run the C preprocessor, `cc -E`: {error}"),
            )
        })?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            return Err(Diagnostic::about(
                source.name(),
                format!("the C preprocessor failed:\n{}", complaint.trim_end()),
            ));
        }
        Ok(Some(String::from_utf8_lossy(&output.stdout).into_owned()))
    };
    sources.iter().map(one).collect()
}

fn invoke(source: &Source, settings: &Settings) -> std::io::Result<std::process::Output> {
    let folder = tempfile::Builder::new().prefix("quod-include").tempdir()?;
    for header in format!("{HEADERS}//: mpi.h\n{}", crate::mpi::header()).split("//: ").skip(1) {
        let (name, text) = header.split_once('\n').expect("a name and a text");
        std::fs::write(folder.path().join(name), format!("#line 1 \"<{name}>\"\n{text}"))?;
    }
    let input = folder.path().join("input.c");
    std::fs::write(&input, with_true_lines(source))?;
    let home = Path::new(source.name()).parent().filter(|parent| !parent.as_os_str().is_empty());
    let mut command = Command::new("cc");
    command.args([
        "-E",
        "-w",
        "-std=gnu11",
        "-Ulinux",
        "-Uunix",
        "-Ui386",
        "-U_FORTIFY_SOURCE",
        "-D__QUOD__",
    ]);
    command.arg(if settings.data_model == DataModel::Ilp32 { "-m32" } else { "-m64" });
    command.arg("-iquote").arg(home.unwrap_or(Path::new("."))).arg("-isystem").arg(folder.path());
    settings.includes.iter().for_each(|folder| _ = command.arg("-I").arg(folder));
    settings.defines.iter().for_each(|define| _ = command.arg(format!("-D{define}")));
    command.arg(input).output()
}

/// The source under its own name, and without the `#line` directives that would point elsewhere.
fn with_true_lines(source: &Source) -> String {
    let name = source.name().replace('\\', "\\\\").replace('"', "\\\"").replace('\n', " ");
    let mut text = format!("#line 1 \"{name}\"\n");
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
