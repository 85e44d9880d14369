//! A run of a lowered chart, told in the chart's own events, transitions and states.

use crate::chart::{Chart, Constant, Field};
use crate::lower::{Cause, Lowered, Value, integer_of};
use quod_base::Map;
use quod_model::Trace;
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
}

impl Lowered {
    /// One line for each step of `trace`, which has been checked, and one for what it leads to.
    pub fn story(&self, chart: &Chart, trace: &Trace, terms: &Terms) -> Vec<String> {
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
        let (mut lines, mut shown) =
            (vec!["start".to_owned()], vec![String::new(); chart.variables.len() + 1]);
        let replayed = trace.replay(&self.system, terms, &observed, |moment| {
            let (number, moment) =
                (moment.number, Moment(observed.iter().copied().zip(moment.values).collect()));
            let active = (0..chart.states.len())
                .filter(|&state| chart.is_atomic(state) && moment.holds(self.store.active[state]));
            let active: Vec<&str> = active.map(|state| chart.states[state].name.as_str()).collect();
            let data = chart.variables.iter().zip(&self.store.data).map(|(variable, value)| {
                format!("{} = {}", variable.name, moment.show(value, !chart.is_unordered))
            });
            let now: Vec<String> =
                [format!("in {}", active.join(", "))].into_iter().chain(data).collect();
            let changes: Vec<&str> = now
                .iter()
                .zip(&shown)
                .filter(|(now, before)| now != before)
                .map(|(now, _)| now.as_str())
                .collect();
            lines.extend((!changes.is_empty()).then(|| format!("    {}", changes.join("; "))));
            shown = now;
            lines.extend((trace.loop_start == Some(number)).then(|| "the loop starts here".into()));
            if number + 1 < trace.steps.len() || trace.loop_start.is_some() {
                lines.push(format!(
                    "step {}: {}",
                    number + 1,
                    self.tell(chart, trace.steps[number].action, &moment)
                ));
            }
        });
        replayed.expect("the trace has been checked");
        lines.extend(
            trace.loop_start.map(|start| format!("then back to step {}, for ever", start + 1)),
        );
        lines
    }

    fn tell(&self, chart: &Chart, action: usize, moment: &Moment<'_>) -> String {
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
        let taken = (0..chart.transitions.len()).filter(|&one| moment.holds(outcome.taken[one]));
        let taken: Vec<String> = taken
            .map(|one| {
                format!("{} (line {})", chart.describe(one), chart.transitions[one].span.line)
            })
            .collect();
        format!(
            "{wait}{cause}: {}",
            if taken.is_empty() { "ignored".into() } else { taken.join(", ") }
        )
    }
}
