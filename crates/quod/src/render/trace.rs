//! A trace as a story: at each step, the signals that have changed.

use crate::Task;
use crate::format::Parsed;
use quod_base::{Map, Set};
use quod_model::{Design, Notation, Passage, Trace};
use quod_story::{Kind, Layout, Role, Story};
use quod_term::{Term, Value};
use std::collections::BTreeSet;

/// With more signals than this, the first step leaves out those that are zero.
const FEW_SIGNALS: usize = 40;
/// How many locations, and how many ranges of lines, the heading of a step lists.
const LISTED: usize = 12;

/// A signal while it is told.
struct Signal<'a> {
    name: &'a str,
    kind: Kind,
    notation: &'a Notation,
    last: Option<Value>,
    /// Its variable, and those of the elements that have changed since it was last told whole.
    variable: Option<usize>,
    elements: BTreeSet<usize>,
}

impl Signal<'_> {
    /// Tells its value; for an array that has changed in places, just those places.
    fn tell(&mut self, now: &Value, is_first: bool, story: &mut Story) {
        if self.last.as_ref() == Some(now) {
            return;
        }
        let before = self.last.replace(now.clone());
        if let (Some(Value::Array(before)), Value::Array(now)) = (&before, now)
            && before.default() == now.default()
        {
            let (of_index, of_element) = self.notation.parts();
            let indices: BTreeSet<&Value> =
                before.entries().chain(now.entries()).map(|(index, _)| index).collect();
            for index in indices.into_iter().filter(|index| before.get(index) != now.get(index)) {
                let name = format!("{}[{}]", self.name, of_index.show(index));
                let element = story.variable("", &name, self.kind);
                self.elements.insert(element);
                story.set(element, of_element.show(now.get(index)));
            }
            return;
        }
        let variable = *self.variable.get_or_insert_with(|| {
            // Signals may share a name.
            let is_taken = story.variables.contains_key(&(String::new(), self.name.to_owned()));
            let scope = if is_taken { format!("#{}", story.variables.len()) } else { "".into() };
            let variable = story.variable(&scope, self.name, self.kind);
            if let Some(before) = before.filter(|_| !is_first) {
                story.initialise(variable, self.notation.show(&before));
            }
            variable
        });
        std::mem::take(&mut self.elements).into_iter().for_each(|own| story.set(own, None));
        story.set(variable, self.notation.show(now));
    }
}

pub(super) fn story(task: &Task, trace: &Trace) -> Story {
    let (design, terms) = (task.design(), &task.context.terms);
    let mut observed: Vec<Term> = design.signals.iter().map(|&(_, term)| term).collect();
    let (omits_zeros, inputs) =
        (observed.len() > FEW_SIGNALS, Set::from_iter(design.system.inputs.iter()));
    let mut signals: Vec<Signal<'_>> = (design.signals.iter())
        .map(|(name, term)| Signal {
            name,
            kind: if inputs.contains(term) { Kind::Input } else { Kind::Data },
            notation: design.notation(*term),
            last: omits_zeros.then(|| Value::zero(terms.sort(*term))),
            variable: None,
            elements: BTreeSet::new(),
        })
        .collect();
    // Where the conditions of each action's statements start among the observed terms.
    let mut starts = Map::default();
    for step in &trace.steps {
        starts.entry(step.action).or_insert_with(|| {
            let start = observed.len();
            observed.extend(passages(design, step.action).iter().map(|passage| passage.taken));
            start
        });
    }
    let (mut story, mut arrival) = (Story::new(Layout::Signals { omits_zeros }), String::new());
    // People write the other formats, and know their signals from there.
    if !matches!(task.parsed, Parsed::Aiger(_) | Parsed::Btor2(_)) {
        story.file(&task.source);
    }
    let mut places = Vec::new();
    let replayed = trace.replay(&design.system, terms, &observed, |moment| {
        if trace.loop_start == Some(moment.number) {
            story.add(Role::Loop, None, "the loop starts here");
        }
        story.add(Role::Step, None, &arrival).places = std::mem::take(&mut places);
        for (signal, value) in signals.iter_mut().zip(&moment.values) {
            signal.tell(value, moment.number == 0, &mut story);
        }
        let action = trace.steps[moment.number].action;
        let passed = passages(design, action).iter().zip(&moment.values[starts[&action]..]);
        let passed: Vec<&Passage> =
            passed.filter(|(_, taken)| taken.is_true()).map(|(passage, _)| passage).collect();
        places.extend(passed.iter().map(|passage| story.place(&task.source, passage.line)));
        arrival = route(design, action, &passed);
    });
    replayed.expect("the trace has been checked");
    if let Some(start) = trace.loop_start {
        let way = if arrival.is_empty() { arrival } else { format!(" ({arrival})") };
        story.heading(format!("then back to step {start}{way}, for ever")).places = places;
    }
    story
}

fn passages(design: &Design, action: usize) -> &[Passage] {
    design.passages.get(action).map_or(&[], Vec::as_slice)
}

/// The way that a step took, such as `env, trans; lines 4-6, 9`.
fn route(design: &Design, action: usize, passed: &[&Passage]) -> String {
    let (mut places, mut ranges): (Vec<String>, Vec<(usize, usize)>) = (Vec::new(), Vec::new());
    for passage in passed {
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
    let mut text = shortened(places);
    if !ranges.is_empty() {
        text += &format!("; {word} {}", shortened(ranges.iter().map(range).collect()));
    }
    text
}

fn shortened(mut items: Vec<String>) -> String {
    if items.len() > LISTED {
        items.splice(LISTED / 2..items.len() - LISTED / 2, ["...".to_owned()]);
    }
    items.join(", ")
}
