//! SV-COMP's task definitions.

use crate::{DataModel, Reading};
use quod_base::{Diagnostic, Source};
use serde::Deserialize;
use std::path::{Path, PathBuf};

#[derive(Deserialize)]
struct Definition {
    input_files: Files,
    properties: Vec<Entry>,
    options: Option<Options>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Files {
    One(String),
    Many(Vec<String>),
}

#[derive(Deserialize)]
struct Entry {
    property_file: String,
    expected_verdict: Option<serde_json::Value>,
}

#[derive(Default, Deserialize)]
struct Options {
    language: Option<String>,
    data_model: Option<DataModel>,
}

/// A `.yml` file of SV-COMP. Its paths lead from the working folder.
pub struct TaskDefinition {
    /// The program.
    pub files: Vec<PathBuf>,
    /// Each property file, with whether its property is said to hold.
    pub properties: Vec<(PathBuf, Option<bool>)>,
    options: Options,
}

impl TaskDefinition {
    /// Reads the definition, but none of the files that it names.
    pub fn parse(source: &Source) -> Result<Self, Diagnostic> {
        let Definition { input_files, properties, options } =
            serde_saphyr::from_str(source.text()?)
                .map_err(|error| Diagnostic::about(source.name(), error.to_string()))?;
        let beside =
            |name: &String| Path::new(source.name()).parent().unwrap_or(Path::new("")).join(name);
        let files = match input_files {
            Files::One(name) => vec![beside(&name)],
            Files::Many(names) => names.iter().map(beside).collect(),
        };
        // Goals for test generators have no verdict, and often no file that a verifier reads.
        let is_check = |entry: &&Entry| {
            entry.expected_verdict.is_some() || !entry.property_file.contains("coverage-")
        };
        let properties = properties.iter().filter(is_check).map(|entry| {
            (
                beside(&entry.property_file),
                entry.expected_verdict.as_ref().and_then(|own| own.as_bool()),
            )
        });
        Ok(Self { files, properties: properties.collect(), options: options.unwrap_or_default() })
    }
}

/// The files that a task definition names, and `reading` with what it leaves open filled in.
pub(super) fn task(
    source: &Source,
    reading: &Reading,
) -> Result<(Vec<Source>, Reading), Diagnostic> {
    let refuse = |why: String| Diagnostic::about(source.name(), why);
    let TaskDefinition { files, properties, options } = TaskDefinition::parse(source)?;
    if let Some(language) = options.language.filter(|language| language != "C") {
        return Err(refuse(format!("this task is in {language}, not in C")));
    }
    let sources: Vec<Source> = (files.iter())
        .map(|path| Source::read(path).map(Source::into_text))
        .collect::<Result<_, _>>()?;
    let mut reading =
        Reading { data_model: reading.data_model.or(options.data_model), ..reading.clone() };
    if reading.properties.is_empty() {
        reading.properties = properties.iter().map(|own| own.0.display().to_string()).collect();
    }
    if sources.is_empty() || reading.properties.is_empty() {
        return Err(refuse("a task needs a file and a property to check".into()));
    }
    Ok((sources, reading))
}
