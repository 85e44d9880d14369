//! Answers as people read them.

mod infix;
mod invariant;
mod trace;
mod waveform;

pub(crate) use infix::{Infix, operator_name};
pub use waveform::waveform;

use crate::{Answer, Task, Verdict, Witness};

/// The verdict and how far it was checked, in one line, and a line for each note.
pub fn headline(answer: &Answer) -> String {
    let label = answer.label.as_ref().map(|label| format!(" ({label})")).unwrap_or_default();
    let name = printable(&format!("{}{label}", answer.property));
    let verdict = answer.verdict;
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

/// The witness in the model's own names, as indented lines.
pub fn evidence(task: &Task, answer: &Answer) -> String {
    if let Some(subject) = task.subject() {
        return subject.evidence(answer, &task.context.terms);
    }
    if let crate::format::Parsed::Clauses(clauses) = &task.parsed {
        return clauses.evidence(answer, &task.context.terms);
    }
    if let crate::format::Parsed::Plc(plc) = &task.parsed {
        return plc.evidence(answer, &task.context.terms);
    }
    match &answer.witness {
        Some(Witness::Trace(run)) => trace::text(task.design(), &task.context.terms, run),
        Some(Witness::Invariant(proof)) => invariant::text(task, proof),
        Some(_) | None => String::new(),
    }
}

/// Names come from the user's file, and must not drive the terminal.
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
