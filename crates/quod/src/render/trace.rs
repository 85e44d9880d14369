//! A trace as text: at each step, the signals that have changed.

use super::printable;
use quod_base::Map;
use quod_model::{Design, Notation, Passage, Trace};
use quod_term::{Term, Terms, Value};

/// With more signals than this, the first step leaves out those that are zero.
const FEW_SIGNALS: usize = 40;
const LINE_WIDTH: usize = 100;
/// How many locations, and how many ranges of lines, the heading of a step lists.
const LISTED: usize = 12;

pub(super) fn text(design: &Design, terms: &Terms, trace: &Trace) -> String {
    let mut observed: Vec<Term> = design.signals.iter().map(|&(_, term)| term).collect();
    let many = observed.len() > FEW_SIGNALS;
    let mut last: Vec<Option<Value>> =
        observed.iter().map(|&term| many.then(|| Value::zero(terms.sort(term)))).collect();
    // Where the conditions of each action's statements start among the observed terms.
    let mut starts = Map::default();
    for step in &trace.steps {
        starts.entry(step.action).or_insert_with(|| {
            let start = observed.len();
            observed.extend(passages(design, step.action).iter().map(|passage| passage.taken));
            start
        });
    }
    let (mut text, mut arrival) = (String::new(), String::new());
    let replayed = trace.replay(&design.system, terms, &observed, |moment| {
        let mut changes = Vec::new();
        for (((name, term), &value), last) in
            design.signals.iter().zip(&moment.values).zip(&mut last)
        {
            if last.as_ref() != Some(value) {
                changes.push(change(
                    &printable(name),
                    design.notation(*term),
                    last.as_ref(),
                    value,
                ));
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
        text += &wrap(format!("  step {}{arrival}:", moment.number), &changes);
        let action = trace.steps[moment.number].action;
        arrival = route(design, action, &moment.values[starts[&action]..]);
    });
    replayed.expect("the trace has been checked");
    text.extend(
        trace.loop_start.map(|start| format!("  then back to step {start}{arrival}, for ever\n")),
    );
    text
}

fn passages(design: &Design, action: usize) -> &[Passage] {
    design.passages.get(action).map_or(&[], Vec::as_slice)
}

/// The way that a step took, such as ` (env, trans; lines 4-6, 9)`. `taken` has the value of the
/// condition of each of the action's statements.
fn route(design: &Design, action: usize, taken: &[&Value]) -> String {
    let (mut places, mut ranges): (Vec<String>, Vec<(usize, usize)>) = (Vec::new(), Vec::new());
    for (passage, _) in
        passages(design, action).iter().zip(taken).filter(|(_, taken)| taken.is_true())
    {
        places.extend(passage.place.clone());
        match ranges.last_mut() {
            Some((_, last)) if (*last..=*last + 1).contains(&passage.line) => *last = passage.line,
            _ => ranges.push((passage.line, passage.line)),
        }
    }
    if places.is_empty() {
        places.extend(design.system.actions.get(action).map(|action| action.label.clone()));
    }
    let word =
        if matches!(ranges[..], [(first, last)] if first == last) { "line" } else { "lines" };
    let range = |&(first, last): &(usize, usize)| {
        if first == last { first.to_string() } else { format!("{first}-{last}") }
    };
    let mut text = printable(&shortened(places));
    if !ranges.is_empty() {
        text += &format!("; {word} {}", shortened(ranges.iter().map(range).collect()));
    }
    if text.is_empty() { text } else { format!(" ({text})") }
}

fn shortened(mut items: Vec<String>) -> String {
    if items.len() > LISTED {
        items.splice(LISTED / 2..items.len() - LISTED / 2, ["...".to_owned()]);
    }
    items.join(", ")
}

/// `name = value`; for an array that has changed in places, just those places.
fn change(name: &str, notation: &Notation, before: Option<&Value>, now: &Value) -> String {
    match (before, now) {
        (Some(Value::Array(before)), Value::Array(now)) if before.default() == now.default() => {
            let indices: std::collections::BTreeSet<&Value> =
                before.entries().chain(now.entries()).map(|(index, _)| index).collect();
            let changed = indices.into_iter().filter(|index| before.get(index) != now.get(index));
            changed
                .map(|index| {
                    format!(
                        "{name}[{}] = {}",
                        notation.parts().0.show(index),
                        notation.parts().1.show(now.get(index))
                    )
                })
                .collect::<Vec<_>>()
                .join(", ")
        }
        _ => format!("{name} = {}", notation.show(now)),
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
