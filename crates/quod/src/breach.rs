//! What the checks of refinement share: showing breaches, and their witness files.

use crate::portfolio::Solved;
use crate::witness::file::{self, VERSION};
use crate::{Answer, Validation, Verdict, Witness};
use quod_base::{Diagnostic, Source};
use quod_check::{Accepted, NotAccepted};
use quod_model::{Breach, Cast, Flaw, Outcome, Refinement, StepKind};
use quod_story::{Exchange, Layout, Place, Role, Story};
use serde::{Deserialize, Serialize};

/// How many members of a set are shown.
const SHOWN_MEMBERS: usize = 16;

/// A breach, with its run as the user's language tells it.
pub(crate) struct Told {
    pub breach: Breach,
    pub story: Story,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    property: String,
    breach: Breach,
}

#[derive(Serialize, Deserialize)]
struct File {
    quod_breaches: u32,
    results: Vec<Entry>,
}

/// Gives `answer` the result of a search. `tell` says what happens in a breach.
pub(crate) fn settle(
    answer: &mut Answer,
    solved: &Solved<Refinement>,
    tell: impl FnOnce(&Breach) -> Story,
) {
    let told = match &solved.outcome {
        Outcome::Violated(breach) => Some(Told { story: tell(breach), breach: breach.clone() }),
        _ => None,
    };
    answer.settle(solved, told.map(Witness::native));
    if let Outcome::Holds(proof) = &solved.outcome {
        answer.notes.push(format!("{} states", proof.states));
    }
}

fn shortened(mut items: Vec<String>, keep: usize) -> Vec<String> {
    if items.len() > 2 * keep + 1 {
        let left_out = items.len() - 2 * keep;
        items.splice(keep..keep + left_out, [format!("... {left_out} more ...")]);
    }
    items
}

fn set(events: &[String]) -> String {
    format!("{{{}}}", shortened(events.to_vec(), SHOWN_MEMBERS / 2).join(", "))
}

/// The run as CSP writes it. Hidden events are in brackets.
pub(crate) fn trace(breach: &Breach, cast: &Cast) -> Story {
    let mut story = Story::new(Layout::Events);
    for name in &cast.names {
        let is_shared = cast.names.iter().filter(|other| *other == name).count() > 1;
        let number = story.actors.len() + 1;
        story.actor(&if is_shared { format!("{name} #{number}") } else { name.clone() });
    }
    for (position, step) in breach.steps.iter().enumerate() {
        if breach.flaw == Flaw::Divergence(position) {
            story.add(Role::Loop, None, "then for ever");
        }
        let label = match step.kind {
            StepKind::Visible => step.event.clone(),
            StepKind::Termination => Breach::TICK.into(),
            _ if step.event == "tau" => continue,
            _ => format!("[{}]", step.event),
        };
        let row = story.add(Role::Step, None, &label);
        if let Some((&first, others)) = cast.parts.get(position).and_then(|all| all.split_first()) {
            row.actor = Some(first);
            row.exchange = Some(Exchange::Meet { others: others.to_vec(), label });
        }
    }
    story
}

/// Tells what is wrong at the end, and the share of each component.
pub(crate) fn ending(breach: &Breach, role: Role, place: Option<Place>, story: &mut Story) {
    let accepted = set(&breach.accepted);
    let expected =
        shortened(breach.expected.iter().map(|events| set(events)).collect(), 3).join(" or ");
    let last = breach
        .steps
        .last()
        .map(|step| if step.kind == StepKind::Termination { Breach::TICK } else { &step.event });
    let flaw = match (&breach.flaw, last.unwrap_or_default()) {
        (Flaw::Event, last) if breach.expected.iter().flatten().any(|allowed| allowed == last) => {
            format!("the specification cannot perform {last} while it accepts only {accepted}")
        }
        (Flaw::Event, last) => {
            format!("the specification does not allow {last} here; it allows {expected}")
        }
        (Flaw::Refusal, _) if expected.is_empty() => {
            format!("now it accepts only {accepted}; the specification never comes to rest here")
        }
        (Flaw::Refusal, _) => format!(
            "now it accepts only {accepted}; the specification must accept all of {expected}"
        ),
        (Flaw::Revival(event), _) => format!(
            "now it accepts only {accepted}; the specification cannot perform {event} while it accepts no more"
        ),
        (Flaw::Deadlock, _) => "now it deadlocks".into(),
        (Flaw::Divergence(_), _) => "it diverges: it can take internal steps for ever".into(),
        (Flaw::Nondeterminism(event), _) => format!(
            "now it refuses {event}, which it can also perform after the same visible events"
        ),
    };
    story.add(role, place, flaw);
    breach.shares.iter().for_each(|share| story.heading(share).depth = 1);
}

pub(crate) fn evidence(answer: &Answer) -> Story {
    answer.native::<Told>().map(|told| told.story.clone()).unwrap_or_default()
}

pub(crate) fn witness(answers: &[Answer]) -> Result<Vec<u8>, String> {
    let entry = |answer: &Answer| {
        Some(Entry {
            property: answer.property.clone(),
            breach: answer.native::<Told>()?.breach.clone(),
        })
    };
    let results: Vec<Entry> = answers.iter().filter_map(entry).collect();
    if results.is_empty() {
        return Err(
            "there is no run to show, and an exhaustive search leaves no certificate".into()
        );
    }
    Ok(file::bytes(&File { quod_breaches: VERSION, results }))
}

/// Has `check` judge each breach of a witness file. It says what a good one shows, and gives nothing
/// for a property that has not been chosen.
pub(crate) fn validate(
    witness: &Source,
    mut check: impl FnMut(&str, &Breach) -> Option<(Verdict, Result<Accepted, NotAccepted>)>,
) -> Result<Vec<Validation>, Diagnostic> {
    let file = file::parse(witness, |file: &File| file.quod_breaches)?;
    let judge = |Entry { property, breach }| {
        check(&property, &breach).map(|(claimed, result)| Validation { property, claimed, result })
    };
    Ok(file.results.into_iter().filter_map(judge).collect())
}
