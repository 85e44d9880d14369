//! SARIF 2.1.0: an error for each failure, with its run, and a warning for each open property.

use super::Finding;
use quod::story::{Kind, Place, Role, Row};
use quod::{Verdict, render};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::Path;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// How many rows at the start and at the end of a run are kept.
const KEPT: (usize, usize) = (200, 700);

/// Braces would start a placeholder.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}") })
}

/// A path below the working folder is relative to that, as code scanning wants it.
fn uri(name: &str) -> String {
    let (path, here) = (Path::new(name), std::env::current_dir().unwrap_or_default());
    let path = path.strip_prefix(here).or(path.strip_prefix(".")).unwrap_or(path);
    let encode = |&byte: &u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'.' | b'_' | b'~' | b'/' => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    let encoded: String = path.as_os_str().as_encoded_bytes().iter().map(encode).collect();
    if path.is_absolute() { format!("file://{encoded}") } else { encoded }
}

fn location(name: &str, line: usize) -> Value {
    json!({ "physicalLocation": {
        "artifactLocation": { "uri": uri(name) },
        "region": { "startLine": line.max(1) },
    }})
}

impl Finding {
    fn locate(&self, place: Place) -> Value {
        // Class files name their sources without the folder.
        let name = self.story.files[place.file].name();
        let beside = Path::new(&self.file).with_file_name(name);
        let is_beside = name.ends_with(".java") && beside.is_file();
        location(beside.to_str().filter(|_| is_beside).unwrap_or(name), place.line)
    }

    /// The place that is most to blame. Code scanning needs one, so line 1 stands for the file.
    fn blamed(&self) -> Value {
        let faults = self.story.rows.iter().filter(|row| row.role == Role::Fault);
        let last = self.story.rows.iter().rev().find_map(|row| row.places.last());
        let mut places = faults.flat_map(|row| &row.places).chain(last);
        match places.find(|place| self.answer.line.is_none_or(|line| line == place.line)) {
            Some(&place) => self.locate(place),
            None => location(&self.file, self.answer.line.unwrap_or(1)),
        }
    }

    fn step(&self, order: usize, row: &Row) -> Value {
        let changes = self.story.changes(row, &[Kind::Input, Kind::Data]).join(", ");
        let text = match row.role {
            Role::Gap { steps, .. } => format!("{steps} steps are left out"),
            _ if row.remark.is_empty() && changes.is_empty() => "no change".into(),
            _ if row.remark.is_empty() => changes,
            _ if changes.is_empty() || row.remark.contains(&changes) => row.remark.clone(),
            _ => format!("{}; now {changes}", row.remark),
        };
        let mut location =
            row.places.last().map_or_else(|| location(&self.file, 1), |&own| self.locate(own));
        location["message"] = message(&text);
        json!({ "location": location, "executionOrder": order, "nestingLevel": row.depth })
    }

    /// A flow for each actor.
    fn flows(&self) -> Vec<Value> {
        let mut flows: BTreeMap<Option<usize>, Vec<Value>> = BTreeMap::new();
        let rows = self.story.abridged(KEPT.0, KEPT.1);
        for (order, row) in rows.iter().enumerate().filter(|(_, row)| row.role != Role::Heading) {
            flows.entry(row.actor).or_default().push(self.step(order, row));
        }
        let flow = |(actor, steps): (Option<usize>, _)| json!({ "id": actor.map_or("run", |actor| &self.story.actors[actor]), "locations": steps });
        flows.into_iter().map(flow).collect()
    }

    fn result(&self, rule: usize) -> Value {
        let faults = self.story.rows.iter().filter(|row| row.role == Role::Fault);
        let faults: Vec<&str> = faults.map(|row| row.remark.as_str()).collect();
        // The time would make each run's message a new one.
        let (name, answer) = (render::name(&self.answer), &self.answer);
        let text = match answer.verdict {
            Verdict::Unknown => {
                format!("{name} is not decided: {}", answer.reason.as_deref().unwrap_or_default())
            }
            Verdict::Holds => format!("{name} holds, though a counterexample is wanted"),
            _ if faults.is_empty() => format!("{name} is violated"),
            _ => format!("{name} is violated: {}", faults.join("; ")),
        };
        let mut result = json!({
            "ruleId": answer.property,
            "ruleIndex": rule,
            "level": if answer.is_failure() { "error" } else { "warning" },
            "message": message(&text),
            "locations": [self.blamed()],
            "properties": answer,
        });
        if let flows @ [_, ..] = &self.flows()[..] {
            result["codeFlows"] = json!([{ "threadFlows": flows }]);
        }
        result
    }
}

pub fn log(findings: &[Finding]) -> String {
    let (mut positions, mut rules, mut results) = (BTreeMap::new(), Vec::new(), Vec::new());
    for finding @ Finding { answer, .. } in findings {
        let rule = *positions.entry(&answer.property).or_insert_with(|| {
            let description = message(&format!("The property {}", answer.property));
            rules.push(json!({ "id": answer.property, "shortDescription": description }));
            rules.len() - 1
        });
        if answer.is_failure() || answer.verdict == Verdict::Unknown {
            results.push(finding.result(rule));
        }
    }
    let driver = json!({ "name": "quod", "version": env!("CARGO_PKG_VERSION"), "rules": rules });
    let run = json!({ "tool": { "driver": driver }, "results": results });
    format!("{:#}\n", json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] }))
}
