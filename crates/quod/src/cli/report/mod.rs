//! The results of `quod check` as files: a page for people, and SARIF and JUnit for CI systems.

mod html;
mod junit;
mod sarif;

use super::output;
use quod::story::Story;
use quod::{Answer, Diagnostic, Format};
use serde::Serialize;
use std::path::{Path, PathBuf};

/// One property of one model, with all that is known of it.
#[derive(Serialize)]
pub struct Finding {
    #[serde(flatten)]
    pub answer: Answer,
    pub file: String,
    #[serde(skip)]
    pub story: Story,
}

#[derive(Clone, clap::Args)]
pub struct Reports {
    /// Write a page that steps through each run
    #[arg(long, value_name = "PATH.html", conflicts_with = "parse_only")]
    report: Option<PathBuf>,
    /// Write the violations as SARIF, for code scanning
    #[arg(long, value_name = "PATH", conflicts_with = "parse_only")]
    sarif: Option<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "PATH", conflicts_with = "parse_only")]
    junit: Option<PathBuf>,
}

type Writer = fn(&[Finding]) -> String;

impl Reports {
    fn wanted(&self) -> impl Iterator<Item = (&Path, Writer)> {
        let all: [(_, Writer); 3] =
            [(&self.report, html::page), (&self.sarif, sarif::log), (&self.junit, junit::suites)];
        all.into_iter().filter_map(|(path, writer)| Some((path.as_deref()?, writer)))
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.wanted().map(|(path, _)| path)
    }

    /// Refuses `--report *.c`, which would take the first model for the report's path.
    pub fn check_names(&self) -> Result<(), Diagnostic> {
        match self.paths().find(|path| Format::of(path).is_ok()) {
            Some(path) => Err(Diagnostic::about(
                path.display(),
                "that is a name for a model, not for a report",
            )),
            None => Ok(()),
        }
    }

    /// Writes each report that can be written, and gives the errors of the others.
    pub fn write(&self, findings: &[Finding]) -> Vec<Diagnostic> {
        self.wanted().filter_map(|(path, make)| output::write(path, make(findings)).err()).collect()
    }
}

/// `text` as the content of an element or an attribute of XML or HTML.
pub fn escaped(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '&' => out += "&amp;",
            '"' => out += "&quot;",
            '\n' | '\t' => out.push(character),
            // XML has no way to write these.
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => out.push(char::REPLACEMENT_CHARACTER),
            _ => out.push(character),
        }
    }
    out
}
