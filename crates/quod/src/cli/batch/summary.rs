//! The results of a batch as JSON Lines, as tables and as a page.

use super::cactus;
use super::folder::Folder;
use super::measurement::{Measurement, Outcome};
use super::plan::Run;
use crate::cli::output;
use crate::cli::report::escaped;
use quod::Diagnostic;
use quod::story::printable;
use serde::Serialize;

const STYLE: &str = include_str!("summary.css");

/// A run, with what has come of it if it is concluded.
pub type Entry<'a> = (&'a Run, Option<&'a Measurement>);

/// A line of `results.jsonl`.
#[derive(Serialize)]
struct Line<'a> {
    id: &'a str,
    task: &'a str,
    property: Option<&'a str>,
    configuration: &'a str,
    outcome: &'static str,
    verdicts: Vec<&'a str>,
    expected: &'a [String],
    arguments: &'a [String],
    #[serde(flatten)]
    measurement: &'a Measurement,
}

fn line<'a>(&(run, measurement): &Entry<'a>) -> Option<Line<'a>> {
    let measurement = measurement?;
    Some(Line {
        id: &run.job.id,
        task: &run.task.name,
        property: run.task.property.as_deref(),
        configuration: &run.configuration,
        outcome: measurement.outcome(&run.task.expected).name(),
        verdicts: measurement.verdicts(),
        expected: &run.task.expected,
        arguments: &run.job.arguments,
        measurement,
    })
}

/// A cell that a spreadsheet takes for text, never for a formula.
fn cell(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    let text = format!("{guard}{}", printable(text));
    if text.contains([',', '"']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}

fn csv(lines: &[Line<'_>]) -> String {
    let row = |line: &Line<'_>| {
        let Measurement { seconds, cpu_seconds, peak_bytes, .. } = line.measurement;
        let (verdicts, expected) = (line.verdicts.join(","), line.expected.join(","));
        let property = line.property.unwrap_or_default();
        let texts = [line.task, property, line.configuration, line.outcome, &verdicts, &expected];
        let remark = cell(line.measurement.remark().lines().next().unwrap_or_default());
        format!(
            "{},{seconds:.3},{cpu_seconds:.3},{peak_bytes},{remark}\n",
            texts.map(cell).join(",")
        )
    };
    let heading = "task,property,configuration,outcome,verdicts,expected,seconds,cpu_seconds,peak_bytes,remark\n";
    heading.to_owned() + &lines.iter().map(row).collect::<String>()
}

/// How one configuration has done.
pub struct Score<'a> {
    pub configuration: &'a str,
    counts: [usize; Outcome::ALL.len()],
    missing: usize,
    /// The times of the runs that it has solved, rising.
    pub times: Vec<f64>,
}

fn scores<'a>(entries: &[Entry<'a>]) -> Vec<Score<'a>> {
    let mut scores: Vec<Score<'_>> = Vec::new();
    for (Run { configuration, task, .. }, measurement) in entries {
        let score = match scores.iter().position(|own| own.configuration == configuration) {
            Some(position) => &mut scores[position],
            None => {
                scores.push_mut(Score { configuration, counts: [0; _], missing: 0, times: vec![] })
            }
        };
        let Some(measurement) = measurement else {
            score.missing += 1;
            continue;
        };
        let outcome = measurement.outcome(&task.expected);
        score.counts[outcome as usize] += 1;
        score.times.extend((outcome == Outcome::Solved).then_some(measurement.seconds));
    }
    scores.iter_mut().for_each(|score| score.times.sort_by(f64::total_cmp));
    scores
}

/// The scores as rows of cells, under a heading.
fn score_table(scores: &[Score<'_>]) -> Vec<Vec<String>> {
    let heading = ["configuration"].into_iter().chain(Outcome::ALL.map(Outcome::name));
    let heading = heading.chain(["not run", "seconds to solve"]).map(String::from).collect();
    let row = |score: &Score<'_>| {
        let counts = score.counts.into_iter().chain([score.missing]).map(|count| count.to_string());
        let seconds = format!("{:.1}", score.times.iter().fold(0.0, |sum, time| sum + time));
        [printable(score.configuration)].into_iter().chain(counts).chain([seconds]).collect()
    };
    [heading].into_iter().chain(scores.iter().map(row)).collect()
}

/// What the terminal shows at the end.
pub fn text(folder: &Folder, entries: &[Entry<'_>]) -> String {
    let table = score_table(&scores(entries));
    let width =
        |column: usize| table.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let line = |row: &Vec<String>| {
        let numbers = (1..row.len()).map(|column| format!("  {:>1$}", row[column], width(column)));
        format!("{:1$}{2}\n", row[0], width(0), numbers.collect::<String>())
    };
    let is_whole = entries.iter().all(|(_, measurement)| measurement.is_some());
    let rest = if is_whole { "" } else { "The same command does the runs that are missing.\n" };
    let lines: String = table.iter().map(line).collect();
    format!("{lines}The results are in {}\n{rest}", folder.name.join("index.html").display())
}

fn run_cells(entry: &Entry<'_>) -> String {
    let Some(Line { outcome, verdicts, measurement, .. }) = line(entry) else {
        return "<td class=faint>not run<td>".into();
    };
    let words = escaped(&if verdicts.is_empty() { outcome.into() } else { verdicts.join(", ") });
    let words = match &measurement.report {
        Some(page) => format!("<a href=\"./{}\">{words}</a>", escaped(page)),
        None => words,
    };
    let (remark, seconds) = (escaped(measurement.remark()), measurement.seconds);
    format!("<td class={outcome} title=\"{remark}\">{words}<td class=number>{seconds:.2}")
}

fn page(entries: &[Entry<'_>], scores: &[Score<'_>], plot: &str) -> String {
    let totals = score_table(scores).into_iter().zip(0..).map(|(row, number)| {
        let tag = if number == 0 { "th" } else { "td" };
        format!(
            "<tr>{}\n",
            row.iter().map(|own| format!("<{tag}>{}", escaped(own))).collect::<String>()
        )
    });
    let heads =
        scores.iter().map(|own| format!("<th>{}<th class=number>s", escaped(own.configuration)));
    // Each task has one run for each configuration, in order.
    let rows = entries.chunks(scores.len()).map(|runs| {
        let task = &runs[0].0.task;
        let texts =
            [&task.name, task.property.as_deref().unwrap_or_default(), &task.expected.join(", ")];
        let cells = texts.iter().map(|text| format!("<td>{}", escaped(text)));
        format!("<tr>{}\n", cells.chain(runs.iter().map(run_cells)).collect::<String>())
    });
    format!(
        "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n\
         <meta name=viewport content=\"width=device-width, initial-scale=1\">\n\
         <title>quod batch</title>\n<style>\n{STYLE}</style>\n<h1>quod batch</h1>\n\
         <div class=overview><table class=totals>\n{}</table>\n{plot}</div>\n\
         <p><a href=results.jsonl>results.jsonl</a> <a href=table.csv>table.csv</a> \
         <a href=cactus.svg>cactus.svg</a></p>\n\
         <table>\n<tr><th>task<th>property<th>expected{}\n{}</table>\n</html>\n",
        totals.collect::<String>(),
        heads.collect::<String>(),
        rows.collect::<String>(),
    )
}

pub fn write(folder: &Folder, entries: &[Entry<'_>]) -> Result<(), Diagnostic> {
    let (lines, scores) = (Vec::from_iter(entries.iter().filter_map(line)), scores(entries));
    let json = lines.iter().map(|line| serde_json::to_string(line).expect("plain data") + "\n");
    let plot = cactus::plot(&scores);
    output::write(&folder.join("results.jsonl"), json.collect::<String>())?;
    output::write(&folder.join("table.csv"), csv(&lines))?;
    output::write(&folder.join("index.html"), page(entries, &scores, &plot))?;
    output::write(&folder.join("cactus.svg"), plot)
}
