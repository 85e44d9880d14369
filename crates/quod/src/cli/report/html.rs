//! One self-contained page. The findings are data in it, which its script shows as text only.

use super::{Finding, escaped};
use quod::Source;
use quod::story::{Diagram, Fact, Kind, Layout, Row, Story};
use serde::Serialize;
use std::borrow::Cow;

const STYLE: &str = include_str!("page/style.css");
const BODY: &str = include_str!("page/body.html");
const SCRIPT: [&str; 9] = [
    include_str!("page/elements.js"),
    include_str!("page/run.js"),
    include_str!("page/lists.js"),
    include_str!("page/source.js"),
    include_str!("page/sequence.js"),
    include_str!("page/waves.js"),
    include_str!("page/layout.js"),
    include_str!("page/diagram.js"),
    include_str!("page/main.js"),
];

#[derive(Serialize)]
struct File<'a> {
    name: &'a str,
    text: Cow<'a, str>,
}

#[derive(Serialize)]
struct Variable<'a> {
    scope: &'a str,
    name: &'a str,
    kind: Kind,
    initial: &'a Option<String>,
}

#[derive(Serialize)]
struct Entry<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    is_failure: bool,
    layout: Layout,
    rows: Vec<Row>,
    facts: &'a [Fact],
    more_facts: usize,
    /// Positions among the files of the page, which holds each once.
    files: Vec<usize>,
    actors: Vec<&'a String>,
    variables: Vec<Variable<'a>>,
    diagram: &'a Option<Diagram>,
}

#[derive(Serialize)]
struct Data<'a> {
    version: &'static str,
    results: Vec<Entry<'a>>,
    files: Vec<File<'a>>,
}

fn entry<'a>(finding: &'a Finding, sources: &mut Vec<&'a Source>) -> Entry<'a> {
    let story = &finding.story;
    let share = |source: &'a Source| {
        let is_same = |own: &&Source| own.name() == source.name() && own.bytes() == source.bytes();
        sources.iter().position(is_same).unwrap_or_else(|| {
            sources.push(source);
            sources.len() - 1
        })
    };
    let variables = story.variables.iter().map(|((scope, name), own)| Variable {
        scope,
        name,
        kind: own.kind,
        initial: &own.initial,
    });
    Entry {
        finding,
        is_failure: finding.answer.is_failure(),
        layout: story.layout,
        rows: story.abridged(Story::KEPT, Story::KEPT + 1),
        facts: &story.facts,
        more_facts: story.more_facts,
        files: story.files.iter().map(share).collect(),
        actors: story.actors.iter().collect(),
        variables: variables.collect(),
        diagram: &story.diagram,
    }
}

pub fn page(findings: &[Finding]) -> String {
    let mut sources = Vec::new();
    let results = findings.iter().map(|finding| entry(finding, &mut sources)).collect();
    let files = (sources.iter())
        .map(|source| File { name: source.name(), text: String::from_utf8_lossy(source.bytes()) })
        .collect();
    let data = Data { version: env!("CARGO_PKG_VERSION"), results, files };
    // Nothing else could end the element that holds the data.
    let data = serde_json::to_string(&data).expect("plain data").replace('<', "\\u003c");
    let title = escaped(findings.first().map_or("no results", |finding| &finding.file));
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; \
         style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n\
         <title>{title} - quod</title>\n<style>\n{STYLE}</style>\n{BODY}\
         <script type=\"application/json\" id=\"data\">{data}</script>\n\
         <script>\n\"use strict\";\n{}</script>\n</html>\n",
        SCRIPT.concat()
    )
}
