//! The tasks that a command line names: models, patterns, tables and SV-COMP's files.

use super::words;
use quod::{Diagnostic, Format, Source, TaskDefinition};
use std::path::{Path, PathBuf};

/// What a table writes for nothing.
const NONE: [&str; 2] = ["", "-"];

/// One model, with what to ask of it.
#[derive(Clone, Default)]
pub struct Task {
    /// The model's path from the working folder.
    pub name: String,
    /// Where it was listed, for messages.
    pub place: String,
    /// The folder that `file`, `property` and `flags` are relative to.
    pub folder: PathBuf,
    pub file: String,
    pub property: Option<String>,
    pub flags: Vec<String>,
    /// A verdict or a number for each property. `unknown` accepts any.
    pub expected: Vec<String>,
    /// Other files that it is known to read, from the working folder.
    pub inputs: Vec<PathBuf>,
}

pub fn gather(names: &[String]) -> Result<Vec<Task>, Diagnostic> {
    let mut tasks = Vec::new();
    for path in names.iter().map(|name| matches(Path::new(""), name)) {
        for path in path? {
            match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
                _ if path.is_dir() => tasks.extend(table(&table_in(&path)?)?),
                Some("tsv") => tasks.extend(table(&path)?),
                Some("set" | "txt") => tasks.extend(list(&path)?),
                _ => tasks.extend(model(&path)?),
            }
        }
    }
    match tasks.is_empty() {
        true => Err(Diagnostic::about(names.join(" "), "there is no task")),
        false => Ok(tasks),
    }
}

fn table_in(folder: &Path) -> Result<PathBuf, Diagnostic> {
    let hint = || format!("it has no tasks.tsv; try '{}'", folder.join("**/*.c").display());
    Some(folder.join("tasks.tsv"))
        .filter(|table| table.is_file())
        .ok_or_else(|| Diagnostic::about(folder.display(), hint()))
}

/// The path `name` in `folder`, or else the files that fit it as a pattern.
fn matches(folder: &Path, name: &str) -> Result<Vec<PathBuf>, Diagnostic> {
    let path = folder.join(name);
    if path.exists() {
        return Ok(vec![path]);
    }
    let refuse = |why: String| Diagnostic::about(path.display(), why);
    let pattern = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(name);
    let found = glob::glob(&pattern.to_string_lossy()).map_err(|error| refuse(error.msg.into()))?;
    let mut found: Vec<PathBuf> =
        found.collect::<Result<_, _>>().map_err(|error| refuse(error.to_string()))?;
    found.retain(|path| path.is_file());
    if found.is_empty() { Err(refuse("no file has such a name".into())) } else { Ok(found) }
}

/// A model is one task. A task definition is one for each of its properties.
fn model(path: &Path) -> Result<Vec<Task>, Diagnostic> {
    let name =
        path.to_str().ok_or_else(|| Diagnostic::about(path.display(), "not a UTF-8 name"))?;
    let task = Task { name: name.into(), place: name.into(), file: name.into(), ..Task::default() };
    if Format::of(path) != Ok(Format::SvComp) {
        return Ok(vec![task]);
    }
    let definition = TaskDefinition::parse(&Source::read(path)?.into_text())?;
    let one = |(property, holds): &(PathBuf, Option<bool>)| Task {
        property: Some(property.display().to_string()),
        expected: Vec::from_iter(
            holds.map(|holds| if holds { "holds" } else { "violated" }.into()),
        ),
        inputs: definition.files.clone(),
        ..task.clone()
    };
    Ok(definition.properties.iter().map(one).collect())
}

/// The lines that are neither empty nor comments, each with its place.
fn lines(path: &Path) -> Result<Vec<(String, String)>, Diagnostic> {
    let source = Source::read(path)?.into_text();
    let lines = source.text()?.lines().zip(1..);
    let lines = lines.filter(|(line, _)| !line.trim().is_empty() && !line.starts_with('#'));
    Ok(lines.map(|(line, number)| (line.into(), format!("{}:{number}", source.name()))).collect())
}

/// A model or a pattern on each line.
fn list(path: &Path) -> Result<Vec<Task>, Diagnostic> {
    let mut tasks = Vec::new();
    for (line, _) in lines(path)? {
        for path in matches(path.parent().unwrap_or(Path::new("")), line.trim())? {
            tasks.extend(model(&path)?);
        }
    }
    Ok(tasks)
}

/// The cells of a row. A spreadsheet may put one in quotes, and then doubles those inside.
fn cells(line: &str) -> Vec<String> {
    let unquoted = |cell: &str| {
        let inner = cell.strip_prefix('"')?.strip_suffix('"')?;
        (!inner.replace("\"\"", "").contains('"')).then(|| inner.replace("\"\"", "\""))
    };
    line.split('\t').map(str::trim).map(|cell| unquoted(cell).unwrap_or(cell.into())).collect()
}

fn table(path: &Path) -> Result<Vec<Task>, Diagnostic> {
    let (lines, folder) = (lines(path)?, path.parent().unwrap_or(Path::new("")));
    let Some(((heading, place), rows)) = lines.split_first() else { return Ok(Vec::new()) };
    let columns: Vec<String> = cells(&heading.to_lowercase());
    if !columns.iter().any(|name| name == "file") {
        let why = "the first line must name the columns, with tabs between them; `file` is missing";
        return Err(Diagnostic::about(place, why));
    }
    let task = |(line, place): &(String, String)| {
        let cells = cells(line);
        if line.contains('\0') {
            return Err(Diagnostic::about(place, "the row holds a NUL character"));
        }
        if cells.iter().skip(columns.len()).any(|cell| !cell.is_empty()) {
            return Err(Diagnostic::about(place, "the row has more cells than there are columns"));
        }
        let cell = |name: &str| {
            let cell = cells.get(columns.iter().position(|own| own == name)?)?;
            Some(cell.as_str()).filter(|cell| !NONE.contains(cell))
        };
        let file = cell("file").ok_or_else(|| Diagnostic::about(place, "the row names no file"))?;
        let mut flags = words(cell("args").unwrap_or_default(), place)?;
        let limits = ["timeout", "memory"].into_iter();
        flags.extend(limits.filter_map(|name| Some(format!("--{name}={}", cell(name)?))));
        let expected = cell("expected").filter(|&all| all != "unknown").into_iter();
        let expected = expected.flat_map(|all| all.split(',')).map(|one| match one.trim() {
            known @ ("holds" | "violated" | "unknown") => Ok(known.into()),
            number if number.starts_with(|first: char| first.is_ascii_digit()) => Ok(number.into()),
            other => Err(format!("expected holds, violated, unknown or a number, not `{other}`")),
        });
        Ok(Task {
            name: folder.join(file).display().to_string(),
            place: place.clone(),
            folder: folder.into(),
            file: file.into(),
            property: cell("property").map(Into::into),
            flags,
            expected: (expected.collect::<Result<_, _>>())
                .map_err(|why| Diagnostic::about(place, why))?,
            inputs: Vec::new(),
        })
    };
    rows.iter().map(task).collect()
}
