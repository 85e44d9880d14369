//! The lowering against a plain interpreter of the standard's algorithm, on random charts.

use crate::chart::{Action, Block, Chart, Expression, Kind, StateId};
use crate::{Capacity, read_scxml};
use fastrand::Rng;
use quod_base::{Map, Source};
use quod_term::{Evaluator, Terms};
use std::collections::{BTreeSet, VecDeque};

type States = BTreeSet<StateId>;

/// Each block leaves its mark in `log`, so that the order of all of them shows.
fn block(states: usize, random: &mut Rng) -> String {
    let mark = format!("<assign location='log' expr='(log * 31 + {}) % 100003'/>", random.u8(..));
    match random.u8(..12) {
        0 => mark + "<raise event='r'/>",
        1 | 2 => format!("<if cond=\"In('s{}')\">{mark}</if>", random.usize(..states)),
        _ => mark,
    }
}

/// Some of these charts are not legal.
fn random_chart(random: &mut Rng) -> String {
    let count = random.usize(4..12);
    let parents: Vec<usize> =
        (0..count).map(|state| random.usize(state.saturating_sub(3)..=state)).collect();
    let mut inner = vec![String::new(); count + 1];
    let tags: Vec<&str> = (0..count)
        .map(|state| {
            if parents.contains(&(state + 1)) && random.u8(..5) < 2 { "parallel" } else { "state" }
        })
        .collect();
    let has_history: Vec<bool> =
        (0..count).map(|state| parents.contains(&(state + 1)) && random.bool()).collect();
    for state in (0..count).rev() {
        let target = |random: &mut Rng| {
            let target = random.usize(..count);
            format!("{}{target}", if has_history[target] && random.bool() { "h" } else { "s" })
        };
        let mut text = format!(
            "<onentry>{}</onentry><onexit>{}</onexit>",
            block(count, random),
            block(count, random)
        );
        let is_final = inner[state + 1].is_empty()
            && parents[state] > 0
            && tags[parents[state] - 1] == "state"
            && random.u8(..5) == 0;
        for _ in (0..random.usize(..4)).filter(|_| !is_final) {
            let event = ["a", "a", "a", "b", "b", "a b", "r", "done.state", ""][random.usize(..9)];
            let condition = if event.is_empty() || random.u8(..4) == 0 {
                format!("In('s{}')", random.usize(..count))
            } else {
                String::new()
            };
            let targets: Vec<String> = (0..[0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2]
                [random.usize(..12)])
                .map(|_| target(random))
                .collect();
            let kind = ["external", "internal"][random.usize(..2)];
            text += &format!(
                "<transition event='{event}' cond=\"{condition}\" target='{}' type='{kind}'>{}</transition>",
                targets.join(" "),
                block(count, random)
            );
        }
        if let Some(child) =
            parents.iter().rposition(|&parent| parent == state + 1).filter(|_| has_history[state])
        {
            let kind = ["deep", "shallow"][random.usize(..2)];
            text += &format!(
                "<history id='h{state}' type='{kind}'><transition target='s{child}'>{}</transition></history>",
                block(count, random)
            );
        }
        let tag = if is_final { "final" } else { tags[state] };
        let whole = format!("<{tag} id='s{state}'>{text}{}</{tag}>", inner[state + 1]);
        inner[parents[state]].insert_str(0, &whole);
    }
    format!("<scxml><datamodel><data id='log' expr='0'/></datamodel>{}</scxml>", inner[0])
}

struct Interpreter<'a> {
    chart: &'a Chart,
    active: States,
    histories: Map<StateId, States>,
    queue: VecDeque<String>,
    log: i64,
    entering: States,
    by_default: States,
}

impl Interpreter<'_> {
    fn holds(&self, condition: &Expression) -> bool {
        matches!(condition, Expression::In(state) if self.active.contains(state))
    }

    fn raise(&mut self, event: String) {
        let mut triggers =
            self.chart.transitions.iter().flat_map(|transition| &transition.triggers);
        self.queue.extend(triggers.any(|trigger| trigger.matches(&event)).then_some(event));
    }

    fn run(&mut self, block: &Block) {
        for action in block {
            match action {
                Action::Raise(event, ..) => self.raise(event.to_string()),
                Action::If(branches) if self.holds(&branches[0].0) => self.run(&branches[0].1),
                Action::Assign(_, value, _) => {
                    let mut numbers = Vec::new();
                    value.walk(&mut |part| {
                        numbers.extend(if let Expression::Constant(one) = part {
                            one.spelled().parse::<i64>().ok()
                        } else {
                            None
                        })
                    });
                    self.log = (self.log * numbers[0] + numbers[1]) % numbers[2];
                }
                _ => {}
            }
        }
    }

    fn stands_for(&self, history: StateId) -> Vec<StateId> {
        self.histories
            .get(&history)
            .map_or(self.chart.states[history].initial.0.clone(), |states| {
                Vec::from_iter(states.clone())
            })
    }

    fn effective(&self, targets: &[StateId]) -> Vec<StateId> {
        let each = |&target: &StateId| {
            if self.chart.is_history(target) {
                self.effective(&self.stands_for(target))
            } else {
                vec![target]
            }
        };
        targets.iter().flat_map(each).collect()
    }

    fn domain(&self, transition: usize) -> Option<StateId> {
        let (chart, transition) = (self.chart, &self.chart.transitions[transition]);
        let targets = self.effective(&transition.targets);
        let holds_all = |&state: &StateId| {
            chart.is_compound(state) && targets.iter().all(|&one| chart.is_below(one, state))
        };
        let own =
            Some(transition.source).filter(|source| transition.is_internal && holds_all(source));
        own.or(chart.ancestors(transition.source).find(holds_all)).filter(|_| !targets.is_empty())
    }

    fn exits(&self, transition: usize) -> States {
        let domain = self.domain(transition);
        self.active
            .iter()
            .copied()
            .filter(|&state| domain.is_some_and(|domain| self.chart.is_below(state, domain)))
            .collect()
    }

    fn select(&self, event: Option<&str>) -> Vec<usize> {
        let (chart, mut enabled, mut kept) = (self.chart, Vec::new(), Vec::<usize>::new());
        let is_enabled = |&number: &usize| {
            let transition = &chart.transitions[number];
            event.map_or(transition.triggers.is_empty(), |event| {
                transition.triggers.iter().any(|one| one.matches(event))
            }) && transition.condition.as_ref().is_none_or(|condition| self.holds(condition))
        };
        for &atomic in self.active.iter().filter(|&&state| chart.is_atomic(state)) {
            let mut candidates = [atomic]
                .into_iter()
                .chain(chart.ancestors(atomic))
                .flat_map(|state| chart.states[state].transitions.clone());
            enabled.extend(candidates.find(is_enabled).filter(|first| !enabled.contains(first)));
        }
        for new in enabled {
            let conflicts = |&old: &usize| !self.exits(new).is_disjoint(&self.exits(old));
            if kept.iter().filter(|old| conflicts(old)).all(|&old| {
                chart.is_below(chart.transitions[new].source, chart.transitions[old].source)
            }) {
                kept.retain(|old| !conflicts(old));
                kept.push(new);
            }
        }
        kept
    }

    fn add_all(&mut self, targets: &[StateId], ancestors_of: &[StateId], top: StateId) {
        targets.iter().for_each(|&target| self.add(target));
        for above in ancestors_of.iter().flat_map(|&one| {
            self.chart.ancestors(one).take_while(|&above| above != top && above != 0)
        }) {
            if !self.active.contains(&above) {
                self.add_with_regions(above);
            }
        }
    }

    fn add_with_regions(&mut self, state: StateId) {
        self.entering.insert(state);
        for &region in self.chart.states[state]
            .children
            .iter()
            .filter(|_| self.chart.states[state].kind == Kind::Parallel)
        {
            if !self.entering.iter().any(|&one| self.chart.is_below(one, region)) {
                self.add(region);
            }
        }
    }

    fn add(&mut self, number: StateId) {
        let state = &self.chart.states[number];
        self.by_default.extend((!self.histories.contains_key(&number)).then_some(number));
        if self.chart.is_history(number) {
            self.add_all(&self.stands_for(number), &self.stands_for(number), state.parent);
        } else {
            self.add_with_regions(number);
            self.add_all(&state.initial.0, &state.initial.0, number);
        }
    }

    fn is_done(&self, state: StateId) -> bool {
        let (states, mut children) = (&self.chart.states, self.chart.states[state].children.iter());
        match states[state].kind {
            Kind::Parallel => children.all(|&region| self.is_done(region)),
            _ => children
                .any(|child| states[*child].kind == Kind::Final && self.active.contains(child)),
        }
    }

    fn enter(&mut self) {
        let (states, by_default) = (&self.chart.states, std::mem::take(&mut self.by_default));
        for number in std::mem::take(&mut self.entering) {
            self.active.insert(number);
            states[number].on_entry.iter().for_each(|block| self.run(block));
            states[number]
                .histories
                .iter()
                .filter(|one| by_default.contains(one))
                .for_each(|&one| self.run(&states[one].initial.1));
            if states[number].kind == Kind::Final {
                let (parent, grandparent) =
                    (states[number].parent, states[states[number].parent].parent);
                self.raise(format!("done.state.{}", states[parent].name));
                if states[grandparent].kind == Kind::Parallel && self.is_done(grandparent) {
                    self.raise(format!("done.state.{}", states[grandparent].name));
                }
            }
        }
    }

    fn microstep(&mut self, transitions: &[usize]) {
        let (chart, exits) =
            (self.chart, States::from_iter(transitions.iter().flat_map(|&one| self.exits(one))));
        let domains: Vec<StateId> =
            transitions.iter().map(|&one| self.domain(one).unwrap_or(0)).collect();
        for &history in exits.iter().flat_map(|&state| &chart.states[state].histories) {
            self.histories.insert(
                history,
                chart
                    .recorded(history)
                    .into_iter()
                    .filter(|one| self.active.contains(one))
                    .collect(),
            );
        }
        for state in exits.iter().rev() {
            chart.states[*state].on_exit.iter().for_each(|block| self.run(block));
            self.active.remove(state);
        }
        transitions.iter().for_each(|&one| self.run(&chart.transitions[one].block));
        for (&number, domain) in transitions.iter().zip(domains) {
            let targets = &chart.transitions[number].targets;
            self.add_all(targets, &self.effective(targets), domain);
        }
        self.enter();
    }

    /// Makes one microstep, and gives the label of the action that it should be.
    fn step(&mut self, outside: &str) -> String {
        let (label, event) = match self.select(None).is_empty() {
            false => ("eventless", None),
            true => self
                .queue
                .pop_front()
                .map_or((outside, Some(outside.into())), |event| ("internal", Some(event))),
        };
        self.microstep(&self.select(event.as_deref()));
        label.into()
    }
}

#[test]
fn every_microstep_is_that_of_the_standard() {
    let mut compared = 0;
    for seed in 0..1200 {
        let (random, terms) = (&mut Rng::with_seed(seed), &mut Terms::new());
        let text = random_chart(random);
        let Some(chart) =
            read_scxml(&Source::new("", &text[..])).ok().filter(|chart| !chart.stimuli.is_empty())
        else {
            continue;
        };
        let lowered =
            chart.lower(Capacity { internal: 3, external: 0, width: None }, terms).unwrap();
        let (active, histories, queue, entering, by_default) = Default::default();
        let mut plain =
            Interpreter { chart: &chart, active, histories, queue, log: 0, entering, by_default };
        plain.add_all(&chart.states[0].initial.0, &[], 0);
        plain.enter();
        let (system, log) = (&lowered.system, &lowered.store.data[0]);
        let mut evaluator = Evaluator::new(
            terms,
            system.roots().into_iter().chain(lowered.store.active.iter().copied()),
        );
        let mut updates: Vec<_> = system
            .variables
            .iter()
            .map(|one| (one.term, terms.value(one.initial.unwrap()).unwrap().clone()))
            .collect();
        for _ in 0..30 {
            if plain.queue.len() > 3 {
                break;
            }
            updates.into_iter().for_each(|(variable, value)| evaluator.set(variable, value));
            evaluator.run();
            let active: States = (1..chart.states.len())
                .filter(|&state| evaluator.get(lowered.store.active[state]).is_true())
                .collect();
            assert_eq!(active, plain.active, "seed {seed}: {text}");
            assert!(
                log.number
                    .is_none_or(|(_, number)| *evaluator.get(number).as_int() == plain.log.into()),
                "seed {seed}: {text}"
            );
            let label = plain.step(&chart.stimuli[random.usize(..chart.stimuli.len())].name);
            let action = system.actions.iter().find(|action| action.label == label).unwrap();
            assert!(evaluator.get(action.guard).is_true(), "seed {seed}, {label}: {text}");
            updates = action
                .updates
                .iter()
                .map(|&(variable, value)| (variable, evaluator.get(value).clone()))
                .collect();
            compared += 1;
        }
    }
    assert!(compared > 10_000, "{compared}");
}
