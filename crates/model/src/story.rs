//! Runs of parallel programs, told in the lines of their source.

use serde::Serialize;
use std::fmt;

/// A long story is printed without its middle.
const FIRST_ROWS: usize = 40;
const LAST_ROWS: usize = 160;
const WIDEST_SOURCE: usize = 48;

/// One line of a [`Story`]. A heading has only a remark.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Row {
    /// The number of the step that starts here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<usize>,
    /// The line, with its file unless that is the program's own.
    pub place: String,
    /// The text there.
    pub source: String,
    /// What happens.
    pub remark: String,
}

/// A run, told for the programmer.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Story {
    /// The lines.
    pub rows: Vec<Row>,
    /// The line of the program's own file that is most to blame.
    #[serde(skip)]
    pub line: Option<usize>,
    /// The place of a guess that the run depends on, so that it may be impossible.
    #[serde(skip)]
    pub doubt: Option<String>,
    #[serde(skip)]
    steps: usize,
}

impl Story {
    /// Adds a line that stands on its own.
    pub fn heading(&mut self, remark: &str) {
        self.rows.push(Row { remark: remark.into(), ..Row::default() });
    }

    /// Adds a remark on the text `source` at `place`.
    pub fn add(&mut self, starts_step: bool, place: String, source: &str, remark: String) {
        let text = source.trim().replace(char::is_control, " ");
        let mut source: String = text.chars().take(WIDEST_SOURCE).collect();
        source.extend((source.len() < text.len()).then_some("..."));
        self.steps += usize::from(starts_step);
        self.rows.push(Row { step: starts_step.then_some(self.steps), place, source, remark });
    }
}

impl fmt::Display for Story {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let skipped = FIRST_ROWS..self.rows.len().saturating_sub(LAST_ROWS);
        let shown =
            || self.rows.iter().enumerate().filter(|(position, _)| !skipped.contains(position));
        let width =
            |field: fn(&Row) -> usize| shown().map(|(_, row)| field(row)).max().unwrap_or(0);
        let number = width(|row| row.step.map_or(0, |step| step.to_string().len()));
        let (place, source) =
            (width(|row| row.place.chars().count()), width(|row| row.source.chars().count()));
        for (position, row) in shown() {
            if position == skipped.end && !skipped.is_empty() {
                writeln!(out, "  ... {} more lines, which --witness writes ...", skipped.len())?;
            }
            let step = row.step.map(|step| step.to_string()).unwrap_or_default();
            match row.place.is_empty() {
                true => writeln!(out, "  {}", row.remark)?,
                false => writeln!(
                    out,
                    "  {step:>number$}  {:place$}  {:source$}  {}",
                    row.place, row.source, row.remark
                )?,
            }
        }
        Ok(())
    }
}
