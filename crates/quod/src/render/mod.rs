//! Answers as people read them.

mod infix;
mod invariant;
mod trace;
mod waveform;

pub(crate) use infix::{Infix, operator_name};
pub(crate) use quod_story::printable;
pub use waveform::waveform;

use crate::format::Parsed;
use crate::{Answer, Task, Verdict, Witness};
use quod_story::Story;

/// The property's name, and its label if it has one.
pub fn name(answer: &Answer) -> String {
    let label = answer.label.as_ref().map(|label| format!(" ({label})")).unwrap_or_default();
    printable(&format!("{}{label}", answer.property))
}

/// The verdict and how far it was checked, in one line, and a line for each note.
pub fn headline(answer: &Answer) -> String {
    let (name, verdict) = (name(answer), answer.verdict);
    if verdict == Verdict::Unknown {
        return format!(
            "{name}: unknown ({})\n",
            answer.reason.as_deref().unwrap_or("not checked")
        );
    }
    let mut details =
        vec![if answer.checked { "checked".to_owned() } else { "not checked".to_owned() }];
    details.extend(
        (!answer.trusted.is_empty()).then(|| format!("trusting {}", answer.trusted.join(" and "))),
    );
    details.extend(answer.engine.clone());
    let notes: String = answer.notes.iter().map(|note| format!("  note: {note}\n")).collect();
    let verdict = answer.value.clone().unwrap_or_else(|| verdict.to_string());
    let verdict = match (answer.wants_violation, answer.is_failure()) {
        (true, false) => verdict + ", as wanted",
        (true, true) => verdict + ", though a counterexample is wanted",
        (false, _) => verdict,
    };
    format!("{name}: {verdict} ({}, {:.2} s)\n{notes}", details.join(", "), answer.seconds)
}

/// The witness in the model's own names.
pub fn story(task: &Task, answer: &Answer) -> Story {
    let terms = &task.context.terms;
    match (&task.parsed, &answer.witness) {
        (Parsed::Subject(subject, _), _) => subject.evidence(answer, terms),
        (Parsed::Clauses(clauses), _) => clauses.evidence(answer, &task.source, terms),
        (Parsed::Plc(plc), _) => plc.evidence(answer, terms),
        (_, Some(Witness::Trace(run))) => trace::story(task, run),
        (_, Some(Witness::Invariant(proof))) => invariant::story(task, proof),
        _ => Story::default(),
    }
}

/// That [`story`] as indented lines.
pub fn evidence(task: &Task, answer: &Answer) -> String {
    story(task, answer).to_string()
}
