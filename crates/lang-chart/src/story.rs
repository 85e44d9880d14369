//! A run of a lowered chart, told in the chart's own events, transitions and states.

use crate::chart::{Chart, Constant, Field, Kind, Trigger};
use crate::lower::{Cause, Lowered, Value, integer_of};
use quod_base::{Map, Source};
use quod_model::Trace;
use quod_story::{Diagram, Edge, Layout, Node, Role, Shape, Story};
use quod_term::{Term, Terms};

/// The values of terms at one moment.
struct Moment<'a>(Map<Term, &'a quod_term::Value>);

impl Moment<'_> {
    fn holds(&self, condition: Term) -> bool {
        self.0[&condition].is_true()
    }

    /// Strings are in quotes if `is_data`.
    fn show(&self, value: &Value, is_data: bool) -> String {
        match (value.constants.iter().find(|case| self.holds(case.1)), value.number) {
            (Some((Constant::Text(text), _)), _) if is_data => format!("'{text}'"),
            (Some((constant, _)), _) => constant.spelled(),
            (None, Some((_, number))) => integer_of(self.0[&number]).to_string(),
            (None, None) => "undefined".into(),
        }
    }
}

fn terms_of(value: &Value) -> impl Iterator<Item = Term> + '_ {
    value.constants.iter().map(|case| case.1).chain(value.number.map(|number| number.1))
}

impl Chart {
    /// A transition as its source and targets.
    pub(crate) fn describe(&self, transition: usize) -> String {
        let transition = &self.transitions[transition];
        let targets: Vec<&str> =
            transition.targets.iter().map(|&target| self.states[target].name.as_str()).collect();
        let source = &self.states[transition.source].name;
        if targets.is_empty() {
            format!("in {source}")
        } else {
            format!("{source} -> {}", targets.join(" "))
        }
    }

    /// Gives `story` the diagram, in which state `n` is node `n - 1`, and gives the edges of each
    /// transition.
    fn draw(&self, story: &mut Story) -> Vec<Vec<usize>> {
        let mut diagram = Diagram::default();
        for (number, state) in self.states.iter().enumerate().skip(1) {
            let shape = match state.kind {
                Kind::Plain => Shape::State,
                Kind::Parallel => Shape::Parallel,
                Kind::Final => Shape::Final,
                Kind::History { .. } => Shape::History,
            };
            // Names need not differ, and this scope is never shown.
            let variable = (shape != Shape::History)
                .then(|| story.variable(&number.to_string(), &state.name, quod_story::Kind::State));
            let parent = state.parent.checked_sub(1);
            diagram.nodes.push(Node { parent, variable, ..Node::new(state.name.clone(), shape) });
        }
        let edges = self.transitions.iter().map(|transition| {
            let events = transition.triggers.iter().map(|trigger| match trigger {
                Trigger::Prefix(start) if start.is_empty() => "*",
                Trigger::Exactly(name) | Trigger::Prefix(name) => name,
            });
            let (label, first) = (events.collect::<Vec<_>>().join(" "), diagram.edges.len());
            let own = transition.targets.is_empty().then_some(&transition.source);
            diagram.edges.extend(transition.targets.iter().chain(own).filter_map(|target| {
                let (from, to) = (transition.source.checked_sub(1)?, target.checked_sub(1)?);
                Some(Edge { from, to, label: label.clone(), inhibits: false })
            }));
            Vec::from_iter(first..diagram.edges.len())
        });
        let edges = edges.collect();
        story.diagram = Some(diagram);
        edges
    }
}

impl Lowered {
    /// Tells `trace`, which has been checked. `source` is the chart's file.
    pub fn story(&self, chart: &Chart, source: &Source, trace: &Trace, terms: &Terms) -> Story {
        let mut observed: Vec<Term> = self
            .store
            .data
            .iter()
            .flat_map(terms_of)
            .chain(self.store.active.iter().copied())
            .collect();
        observed.extend(self.store.external.first().map(|entry| entry.is_used));
        for (_, outcome) in self
            .outcomes
            .iter()
            .enumerate()
            .filter(|(action, _)| trace.steps.iter().any(|step| step.action == *action))
        {
            observed.extend(
                outcome
                    .store
                    .event
                    .iter()
                    .flat_map(terms_of)
                    .chain(outcome.taken.iter().copied())
                    .chain(outcome.wait),
            );
        }
        let mut story = Story::new(Layout::States);
        let edges = chart.draw(&mut story);
        let nodes = story.diagram.iter().flat_map(|diagram| &diagram.nodes);
        let states: Vec<Option<usize>> = nodes.map(|node| node.variable).collect();
        let data = chart.variables.iter().map(|variable| {
            let kind =
                if variable.is_input { quod_story::Kind::Input } else { quod_story::Kind::Data };
            story.variable("", &variable.name, kind)
        });
        let data: Vec<usize> = data.collect();
        story.home = Some(story.file(source));
        story.add(Role::Detail, None, "start");
        let replayed = trace.replay(&self.system, terms, &observed, |moment| {
            let (number, moment) =
                (moment.number, Moment(observed.iter().copied().zip(moment.values).collect()));
            for (variable, &is_active) in states.iter().zip(&self.store.active[1..]) {
                variable
                    .iter()
                    .for_each(|&own| story.set(own, moment.holds(is_active).to_string()));
            }
            for (&variable, value) in data.iter().zip(&self.store.data) {
                story.set(variable, moment.show(value, !chart.is_unordered));
            }
            if trace.loop_start == Some(number) {
                story.add(Role::Loop, None, "the loop starts here");
            }
            if number + 1 < trace.steps.len() || trace.loop_start.is_some() {
                let action = trace.steps[number].action;
                let taken = self.outcomes[action].taken.iter().enumerate();
                let taken: Vec<usize> =
                    taken.filter(|(_, taken)| moment.holds(**taken)).map(|(one, _)| one).collect();
                let lines = taken.iter().map(|&one| chart.transitions[one].span.line);
                let places = lines.map(|line| story.place(source, line)).collect();
                let row = story.add(Role::Step, None, self.tell(chart, action, &taken, &moment));
                row.places = places;
                row.edges = taken.iter().flat_map(|&one| edges[one].clone()).collect();
            }
        });
        replayed.expect("the trace has been checked");
        if let Some(start) = trace.loop_start {
            story.heading(format!("then back to step {}, for ever", start + 1));
        }
        story
    }

    fn tell(&self, chart: &Chart, action: usize, taken: &[usize], moment: &Moment<'_>) -> String {
        let outcome = &self.outcomes[action];
        let has_timers =
            self.store.external.first().is_some_and(|entry| moment.holds(entry.is_used));
        let ticks = outcome
            .wait
            .filter(|_| has_timers)
            .map(|wait| moment.0[&wait].as_bits().unsigned().clone());
        let wait = match ticks.and_then(|ticks| i64::try_from(ticks).ok()).unwrap_or(0)
            * self.shapes.tick()
        {
            0 => String::new(),
            time if time % 1000 == 0 => format!("after {} s, ", time / 1000),
            time => format!("after {time} ms, "),
        };
        let event = || {
            let data =
                self.shapes.fields.iter().zip(&outcome.store.event).filter_map(|(field, value)| {
                    let shown = Some(moment.show(value, !chart.is_unordered)).filter(|shown| {
                        shown != "undefined" && *shown != Constant::Object.spelled()
                    })?;
                    match field {
                        Field::Member(name) => Some(format!("{name} = {shown}")),
                        other => (*other == Field::Data).then_some(shown),
                    }
                });
            let (name, data) =
                (moment.show(&outcome.store.event[0], false), data.collect::<Vec<_>>().join(", "));
            if data.is_empty() { name } else { format!("{name}({data})") }
        };
        let cause = match outcome.cause {
            Cause::Idle => return "nothing happens".into(),
            Cause::Change => return format!("{wait}the environment changes attributes"),
            Cause::Eventless => "without an event".into(),
            Cause::Internal => format!("internal event {}", event()),
            Cause::Due => format!("own event {}", event()),
            Cause::Environment => format!("the environment sends {}", event()),
        };
        let taken: Vec<String> = taken
            .iter()
            .map(|&one| {
                format!("{} (line {})", chart.describe(one), chart.transitions[one].span.line)
            })
            .collect();
        format!(
            "{wait}{cause}: {}",
            if taken.is_empty() { "ignored".into() } else { taken.join(", ") }
        )
    }
}
