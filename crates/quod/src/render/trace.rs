//! A trace as text: at each step, the signals that have changed.

use super::printable;
use quod_model::{Design, Trace};
use quod_term::{Term, Terms, Value};

/// With more signals than this, the first step leaves out those that are zero.
const FEW_SIGNALS: usize = 40;
const LINE_WIDTH: usize = 100;

pub(super) fn text(design: &Design, terms: &Terms, trace: &Trace) -> String {
    let observed: Vec<Term> = design.signals.iter().map(|&(_, term)| term).collect();
    let many = observed.len() > FEW_SIGNALS;
    let mut last: Vec<Option<Value>> =
        observed.iter().map(|&term| many.then(|| Value::zero(terms.sort(term)))).collect();
    let mut text = String::new();
    let replayed = trace.replay(&design.system, terms, &observed, |moment| {
        let mut changes = Vec::new();
        for (((name, _), value), last) in design.signals.iter().zip(moment.values).zip(&mut last) {
            if last.as_ref() != Some(value) {
                changes.push(change(&printable(name), last.as_ref(), value));
                *last = Some(value.clone());
            }
        }
        if many && moment.number == 0 {
            changes
                .push(format!("all {}are zero", if changes.is_empty() { "" } else { "others " }));
        }
        if trace.loop_start == Some(moment.number) {
            text += "  the loop starts here\n";
        }
        let arrival = moment
            .number
            .checked_sub(1)
            .map(|before| &design.system.actions[trace.steps[before].action].label);
        let label = arrival
            .filter(|label| !label.is_empty())
            .map(|label| format!(" ({})", printable(label)));
        text += &wrap(format!("  step {}{}:", moment.number, label.unwrap_or_default()), &changes);
    });
    replayed.expect("the trace has been checked");
    text.extend(trace.loop_start.map(|start| format!("  then back to step {start}, for ever\n")));
    text
}

/// `name = value`; for an array that has changed in places, just those places.
fn change(name: &str, before: Option<&Value>, now: &Value) -> String {
    match (before, now) {
        (Some(Value::Array(before)), Value::Array(now)) if before.default() == now.default() => {
            let indices: std::collections::BTreeSet<&Value> =
                before.entries().chain(now.entries()).map(|(index, _)| index).collect();
            let changed = indices.into_iter().filter(|index| before.get(index) != now.get(index));
            changed
                .map(|index| format!("{name}[{index}] = {}", now.get(index)))
                .collect::<Vec<_>>()
                .join(", ")
        }
        _ => format!("{name} = {now}"),
    }
}

fn wrap(heading: String, items: &[String]) -> String {
    let mut lines = vec![heading];
    for (position, item) in items.iter().enumerate() {
        if position > 0 && lines.last().is_some_and(|line| line.len() + item.len() >= LINE_WIDTH) {
            lines.push("   ".into());
        }
        let comma = if position + 1 < items.len() { "," } else { "" };
        *lines.last_mut().expect("the heading") += &format!(" {item}{comma}");
    }
    lines.join("\n") + if items.is_empty() { " no change\n" } else { "\n" }
}
