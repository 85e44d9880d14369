//! Running the user's C preprocessor, and following the markers of lines in what it prints.

use quod_base::{Diagnostic, Source};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// How a language has `cc -E` run.
pub struct Preprocessor<'a> {
    /// Those that select the dialect.
    pub flags: &'a [&'a str],
    /// The flag with which the folder of the source is searched.
    pub home_flag: &'a str,
    /// The name and the text of a header that takes the place of the user's.
    pub own_header: Option<(&'a str, String)>,
    /// The same for those that give way to the user's.
    pub system_headers: Vec<(&'a str, String)>,
    /// Folders for `#include`.
    pub includes: &'a [PathBuf],
    /// Macros, as `NAME` or `NAME=VALUE`.
    pub defines: &'a [String],
}

impl Preprocessor<'_> {
    /// What becomes of `text`, which stands for the file called `name`.
    pub fn run(&self, name: &str, text: &str) -> Result<String, Diagnostic> {
        let refuse = |why| Diagnostic::about(name, why);
        let output = self
            .invoke(name, text)
            .map_err(|error| refuse(format!("cannot run the C preprocessor, `cc -E`: {error}")))?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            return Err(refuse(format!("the C preprocessor failed:\n{}", complaint.trim_end())));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn invoke(&self, name: &str, text: &str) -> std::io::Result<Output> {
        let (folder, mut command) =
            (tempfile::Builder::new().prefix("quod-include").tempdir()?, Command::new("cc"));
        command.args(["-E", "-w", "-D__QUOD__"]).args(self.flags);
        if let Some((name, text)) = &self.own_header {
            std::fs::write(folder.path().join(name), text)?;
            command.arg("-I").arg(folder.path());
        }
        // `#include "..."` looks beside the input first, so these must lie elsewhere.
        if !self.system_headers.is_empty() {
            let system = folder.path().join("quod-system");
            std::fs::create_dir(&system)?;
            for (name, text) in &self.system_headers {
                std::fs::write(system.join(name), text)?;
            }
            command.arg("-isystem").arg(system);
        }
        let home = Path::new(name).parent().filter(|parent| !parent.as_os_str().is_empty());
        command.arg(self.home_flag).arg(home.unwrap_or(Path::new(".")));
        self.includes.iter().for_each(|folder| _ = command.arg("-I").arg(folder));
        command.args(self.defines.iter().map(|define| format!("-D{define}")));
        let (input, name) = (
            folder.path().join("quod-input.c"),
            name.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', " "),
        );
        std::fs::write(&input, format!("#line 1 \"{name}\"\n{text}"))?;
        command.arg(input).output()
    }
}

/// The file that a marker `# LINE "FILE"` names.
pub fn marked_name(marker: &str) -> Option<String> {
    let (name, _) = marker.split_once('"')?.1.rsplit_once('"')?;
    Some(name.replace("\\\"", "\"").replace("\\\\", "\\"))
}

/// The text of that file; it is empty if there is no such file.
pub fn marked_source(name: &str) -> Source {
    Source::read(Path::new(name)).map_or_else(|_| Source::new(name, ""), Source::into_text)
}
