//! Running the user's C preprocessor, in the traditional mode that Fortran compilers use.

use crate::Settings;
use quod_base::{Diagnostic, Source};
use std::path::Path;
use std::process::Command;

/// The text of `source` after preprocessing, unless that would change nothing.
pub(crate) fn run(source: &Source, settings: &Settings) -> Result<Option<String>, Diagnostic> {
    let (text, extension) = (source.text()?, Path::new(source.name()).extension());
    let is_marked = extension.is_some_and(|own| own.as_encoded_bytes().starts_with(b"F"));
    let may_have_macros = is_marked && (!settings.defines.is_empty() || text.contains("__"));
    if !may_have_macros && !text.lines().any(|line| line.starts_with('#')) {
        return Ok(None);
    }
    let refuse = |why| Diagnostic::about(source.name(), why);
    let output = invoke(source, settings)
        .map_err(|error| refuse(format!("cannot run the preprocessor, `cc -E`: {error}")))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(refuse(format!("the preprocessor failed:\n{}", complaint.trim_end())));
    }
    Ok(Some(String::from_utf8_lossy(&output.stdout).into_owned()))
}

fn invoke(source: &Source, settings: &Settings) -> std::io::Result<std::process::Output> {
    let folder = tempfile::Builder::new().prefix("quod-include").tempdir()?;
    std::fs::write(folder.path().join("mpif.h"), "      include 'mpif.h'\n")?;
    let (input, name) = (folder.path().join("input.c"), format!("#line 1 {:?}\n", source.name()));
    std::fs::write(&input, [name.as_bytes(), source.bytes()].concat())?;
    let home = Path::new(source.name()).parent().filter(|parent| !parent.as_os_str().is_empty());
    let mut command = Command::new("cc");
    command.args(["-E", "-w", "-traditional-cpp", "-undef", "-nostdinc"]);
    command.args(["-D__GFORTRAN__", "-D__QUOD__", "-I"]).arg(folder.path());
    command.arg("-I").arg(home.unwrap_or(Path::new(".")));
    settings.includes.iter().for_each(|folder| _ = command.arg("-I").arg(folder));
    settings.defines.iter().for_each(|define| _ = command.arg(format!("-D{define}")));
    command.arg(input).output()
}
