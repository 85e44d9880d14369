//! Runs and nets as people read them.

use crate::convert::dot::{graph as dot_graph, quoted};
use crate::render::printable;
use quod_lang_pnml::{Document, Unfolded};
use quod_model::net::Run;

/// How many firings are shown at each end of a run, and how many places of a marking.
const SHOWN_FIRINGS: usize = 25;
const SHOWN_PLACES: usize = 40;

/// The firings, and the marking that they end in. A net that was not unfolded has no firings.
pub(super) fn run(document: &Document, unfolded: Option<&Unfolded>, run: &Run) -> String {
    let Some(unfolded) = unfolded else { return "  in the initial marking\n".into() };
    let (mut lines, count) = (Vec::new(), run.firings.len());
    for (position, firing) in run.firings.iter().enumerate() {
        if run.loop_start == Some(position) {
            lines.push("the loop starts here".to_owned());
        }
        if position < SHOWN_FIRINGS || position + SHOWN_FIRINGS >= count {
            let name = unfolded.transition_name(document, firing.transition);
            let label = unfolded.transition_label(document, firing.transition);
            let label = label.map(|label| format!(" \"{label}\"")).unwrap_or_default();
            let times =
                if firing.times > 1 { format!(", {} times", firing.times) } else { String::new() };
            lines.push(format!("step {}: fire {name}{label}{times}", position + 1));
        } else if position == SHOWN_FIRINGS {
            lines.push(format!(
                "... ({} more steps; --witness writes all)",
                count - 2 * SHOWN_FIRINGS
            ));
        }
    }
    let last = unfolded.net.replay(&run.firings).expect("the run has been checked");
    let marked = (0..last.len()).filter(|&place| last[place] > 0);
    let show = |place: usize| format!("{} = {}", unfolded.place_name(document, place), last[place]);
    let mut shown: Vec<String> = marked.clone().take(SHOWN_PLACES).map(show).collect();
    shown.extend((marked.count() > SHOWN_PLACES).then(|| "...".into()));
    shown.extend(shown.is_empty().then(|| "no tokens".into()));
    let is_dead = !unfolded.net.transitions.iter().any(|one| one.is_enabled(&last));
    let kind = if is_dead {
        "dead"
    } else if count == 0 {
        "initial"
    } else {
        "final"
    };
    lines.push(format!("{kind} marking: {}", shown.join(", ")));
    lines.iter().map(|line| format!("  {}\n", printable(line))).collect()
}

/// The unfolded net for Graphviz.
pub(super) fn graph(document: &Document, unfolded: &Unfolded) -> String {
    let mut lines = Vec::new();
    for (place, &tokens) in unfolded.net.initial.iter().enumerate() {
        let tokens = if tokens > 0 { format!("\n{tokens}") } else { String::new() };
        lines.push(format!(
            "p{place} [label={}]",
            quoted(&(unfolded.place_name(document, place) + &tokens))
        ));
    }
    for (number, transition) in unfolded.net.transitions.iter().enumerate() {
        lines.push(format!(
            "t{number} [shape=box, label={}]",
            quoted(&unfolded.transition_name(document, number))
        ));
        let kinds = [
            (&transition.takes, "dir=forward"),
            (&transition.gives, "dir=back"),
            (&transition.inhibitors, "arrowhead=odot"),
        ];
        for (arcs, look) in kinds {
            for &(place, weight) in arcs {
                let label = if weight > 1 { format!(", label={weight}") } else { String::new() };
                lines.push(format!("p{place} -> t{number} [{look}{label}]"));
            }
        }
    }
    dot_graph(lines)
}
