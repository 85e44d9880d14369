//! AIGER's format for counterexamples, as `aigsim` reads it.

use quod_base::{Diagnostic, Source};
use quod_model::{Counterexample, Step, System, Trace};
use quod_term::{Term, Terms, Value};

/// The text of a checked `trace` that violates the property called `property`.
pub fn write_trace(system: &System, terms: &Terms, property: &str, trace: &Trace) -> String {
    let observed: Vec<Term> = system
        .variables
        .iter()
        .map(|variable| variable.term)
        .chain(system.inputs.clone())
        .collect();
    let mut text = format!("1\n{property}\n");
    let replayed = trace.replay(system, terms, &observed, |moment| {
        let (latches, inputs) = moment.values.split_at(system.variables.len());
        for values in [latches, inputs].into_iter().skip(usize::from(moment.number > 0)) {
            text.extend(values.iter().map(|value| if value.is_true() { '1' } else { '0' }));
            text.push('\n');
        }
    });
    replayed.expect("the trace has been checked");
    text + ".\n"
}

/// The counterexamples in a witness file. A value `x` is taken as 0, or as the latch's reset.
pub fn read_traces(source: &Source, system: &System) -> Result<Vec<Counterexample>, Diagnostic> {
    let text = source.text()?;
    let error =
        |at: &str, message: &str| source.error(at.as_ptr().addr() - text.as_ptr().addr(), message);
    let mut lines = text.lines().map(str::trim).filter(|line| !line.starts_with(['c', 'u']));
    let values = |line: &str, leaves: &[Term], what: &str| {
        if let Some(position) = line.find(|bit| !matches!(bit, '0' | '1' | 'x')) {
            return Err(error(&line[position..], "expected 0, 1 or x"));
        }
        if line.len() != leaves.len() {
            return Err(error(
                line,
                &format!(
                    "the model has {} {what}, but this line has {} values",
                    leaves.len(),
                    line.len()
                ),
            ));
        }
        let known = leaves.iter().zip(line.bytes()).filter(|&(_, bit)| bit != b'x');
        Ok(known.map(|(&leaf, bit)| (leaf, Value::Bool(bit == b'1'))).collect())
    };
    let latches: Vec<Term> = system.variables.iter().map(|variable| variable.term).collect();
    let mut found = Vec::new();
    while let Some(status) = lines.find(|line| !line.is_empty()) {
        let mut next = || {
            lines
                .next()
                .ok_or_else(|| source.error(text.len(), "the witness ends before its final `.`"))
        };
        if !["0", "1", "2"].contains(&status) {
            return Err(error(status, "expected the status 0, 1 or 2"));
        }
        let names = next()?.replace('b', " b").replace('j', " j");
        let mut trace = Trace::default();
        if status == "1" {
            trace.initial = values(next()?, &latches, "latches")?;
        }
        while let Some(line) = Some(next()?).filter(|&line| line != ".") {
            trace.steps.push(Step { inputs: values(line, &system.inputs, "inputs")?, action: 0 });
        }
        found.extend((status == "1").then(|| Counterexample {
            properties: names.split_whitespace().map(str::to_owned).collect(),
            trace,
        }));
    }
    Ok(found)
}
