//! A run in the program's own words: its communications and choices, and where it leaves each process.

use crate::code::{Address, Code, Op, UNKNOWN};
use crate::run::{Guard, Setting, Space, Status};
use quod_base::{Budget, Map, Stopped};
use quod_model::{Move, Path, Question, Route, StateSpace, StepKind, Successors};
use quod_story::{Exchange, Kind, Role, Row, Story};
use std::sync::Arc;

const SHOWN_VARIABLES: usize = 12;

struct Teller<'a> {
    code: &'a Code,
    space: Space,
    names: Vec<String>,
    story: Story,
    /// The variables of the story that each process has in scope.
    in_scope: Map<u32, Vec<usize>>,
}

/// Replays `route` with all data, and tells it.
pub(crate) fn tell(
    setting: &Setting,
    question: Question,
    route: &Route,
    budget: &Budget,
) -> Result<Story, Stopped> {
    let mut space =
        Space::new(Arc::new(Setting { keeps_everything: true, ..setting.clone() }), budget);
    let lost = || {
        Stopped::Failed("a run cannot be replayed with all its data; this is a bug in quod".into())
    };
    let path = route.replay(&mut space)?.ok_or_else(lost)?;
    let (names, mut story) = (names(&setting.code), Story::default());
    story.home = Some(story.file(setting.files.source(0)));
    let mut teller = Teller { code: &setting.code, space, names, story, in_scope: Map::default() };
    let is_about_loss = matches!(question, Question::LosesEnd | Question::Loses(_));
    let decisive = route.turning_point.filter(|_| is_about_loss).unwrap_or(usize::MAX);
    for position in 0..path.states.len() {
        if position > 0 {
            let (state, step) = (&path.states[position - 1], path.moves[position]);
            let guess = teller.step(state, step, &path.states[position])?;
            step.actors
                .into_iter()
                .try_for_each(|own| teller.watch(own, &path.states[position]))?;
            if position <= decisive && (route.is_doubtful || teller.story.doubt.is_none()) {
                teller.story.doubt = guess
                    .map(|guess| setting.files.place(teller.code.at(guess)))
                    .or(teller.story.doubt);
            }
        }
        if route.turning_point == Some(position) {
            teller.story.heading(match question {
                Question::LosesEnd => "from here on, the program cannot end",
                Question::Loses(_) => "from here on, the condition cannot be reached",
                Question::Starves { trigger: Some(_), .. } => {
                    "here the first condition holds, and the second never follows"
                }
                _ => "the condition never holds on this run",
            });
        }
        if path.loop_start == Some(position) {
            teller.story.add(Role::Loop, None, "then this repeats for ever:");
        }
    }
    let is_stuck =
        teller.ending(&path, question, decisive.min(route.turning_point.unwrap_or(usize::MAX)))?;
    let last = path.states.last().expect("a run has a state");
    let shows_fault = match question {
        Question::Deadlock => is_stuck && !teller.space.has_ended(last),
        Question::Reaches(condition) | Question::ReachesForGood(condition) => {
            teller.space.satisfies(last, condition)?
        }
        _ => true,
    };
    shows_fault.then_some(teller.story).ok_or_else(lost)
}

/// A different name for each process.
pub(crate) fn names(code: &Code) -> Vec<String> {
    let (mut counts, mut seen) = (Map::<&str, usize>::default(), Map::<&str, usize>::default());
    code.processes.iter().for_each(|process| *counts.entry(&process.name).or_default() += 1);
    let mut names = Vec::new();
    for process in &code.processes {
        let number = *seen.entry(&process.name).and_modify(|number| *number += 1).or_insert(1);
        names.push(if counts[&*process.name] == 1 {
            process.name.clone()
        } else {
            format!("{} #{number}", process.name)
        });
    }
    names
}

fn listed(mut items: Vec<String>, last_word: &str) -> String {
    items.dedup();
    if items.len() > 5 {
        let more = items.drain(4..).count();
        items.push(format!("{more} more"));
    }
    match &items[..] {
        [most @ .., last] if !most.is_empty() => format!("{} {last_word} {last}", most.join(", ")),
        _ => items.concat(),
    }
}

impl Teller<'_> {
    /// Tells that `process` does `what`.
    fn row(&mut self, role: Role, process: u32, address: Address, what: &str) -> &mut Row {
        let (files, at) = (&self.space.setting.files, self.code.at(address));
        let (text, name) = (files.line_from(at), &self.names[process as usize]);
        let place = self.story.place(files.source(at.file), at.line as usize);
        let actor = self.story.actor(name);
        let row = self.story.add(role, Some(place), format!("{name} {what}"));
        row.excerpt = Some(text.split_once(" --").map_or(text, |(code, _)| code).into());
        row.actor = Some(actor);
        row
    }

    /// Notes the variables that `process` has in `state`.
    fn watch(&mut self, process: u32, state: &[u32]) -> Result<(), Stopped> {
        let Some(&local) = state.get(process as usize) else { return Ok(()) };
        if matches!(self.space.status(process, local)?, Status::Idle | Status::Ended) {
            return Ok(());
        }
        let mut now = Vec::new();
        for (name, value) in variables(&self.space, process, local) {
            now.push(self.story.variable(&self.names[process as usize], name, Kind::Data));
            self.story.set(now[now.len() - 1], value);
        }
        for gone in self.in_scope.insert(process, now.clone()).unwrap_or_default() {
            if !now.contains(&gone) {
                self.story.set(gone, None);
            }
        }
        Ok(())
    }

    fn blame(&mut self, address: Address) {
        let at = self.code.at(address);
        self.story.line = self.story.line.or((at.file == 0).then_some(at.line as usize));
    }

    fn channel(&self, channel: u32) -> String {
        self.code.channels[channel as usize].to_string()
    }

    /// The address of the offer that a process takes, and what that choice passes over.
    fn choice(
        &self,
        process: u32,
        state: &[u32],
        step: Move,
    ) -> Result<(Address, Guard, String), Stopped> {
        let Status::Waiting(offers) = self.space.status(process, state[process as usize])? else {
            unreachable!("it has taken an offer")
        };
        let (taken, mut others) = (&offers[step.choice as usize], Vec::new());
        for offer in offers.iter().filter(|offer| offer.guard != taken.guard) {
            others.push(match offer.guard {
                Guard::Channel(channel) => self.channel(channel),
                Guard::Skip => "SKIP".into(),
                Guard::Delay => "the timer".into(),
            });
        }
        let passed = if others.is_empty() {
            String::new()
        } else {
            format!(", not {}", listed(others, "or"))
        };
        Ok((taken.address, taken.guard, passed))
    }

    /// Tells a step, and gives its place if it is a guess.
    fn step(
        &mut self,
        state: &[u32],
        step: Move,
        next: &[u32],
    ) -> Result<Option<Address>, Stopped> {
        let [process, partner] = step.actors;
        let (local, name) = (state[process as usize], self.names[process as usize].clone());
        let address = self.space.address(process, local);
        let (channel, values) = self.space.message(step.label).unwrap_or_default();
        let values = values.join("; ");
        let values = if values == crate::types::ANYTHING { "some value".into() } else { values };
        match self.space.status(process, local)? {
            Status::Guessing(_, address) => {
                let what = "goes one of the ways that unknown data allows";
                self.row(Role::Step, process, address, what);
                return Ok(Some(address));
            }
            Status::Sending { .. } if step.kind == StepKind::Visible => {
                let channel = self.channel(channel);
                let what = format!("sends {values} on {channel} to the environment");
                self.row(Role::Step, process, address, &what).exchange =
                    Some(Exchange::Output { label: format!("{channel} ! {values}") });
            }
            Status::Sending { .. } => {
                let (id, channel) = (self.story.rows.len(), self.channel(channel));
                self.row(Role::Step, process, address, &format!("sends {values} on {channel}"))
                    .exchange = Some(Exchange::Send { id, label: format!("{channel} ! {values}") });
                let (address, _, passed) = self.choice(partner, state, step)?;
                let alt = if passed.is_empty() {
                    passed
                } else {
                    format!(": its ALT takes {channel}{passed}")
                };
                self.row(Role::Detail, partner, address, &format!("receives it{alt}")).exchange =
                    Some(Exchange::Receive { id });
            }
            Status::Waiting(_) => {
                let (address, guard, passed) = self.choice(process, state, step)?;
                let (what, exchange) = match guard {
                    Guard::Channel(_) => {
                        let channel = self.channel(channel);
                        (
                            format!("receives {values} from the environment on {channel}{passed}"),
                            Some(Exchange::Input { label: format!("{channel} ? {values}") }),
                        )
                    }
                    Guard::Skip => (format!("takes this guard{passed}"), None),
                    Guard::Delay => (format!("times out{passed}"), None),
                };
                self.row(Role::Step, process, address, &what).exchange = exchange;
            }
            Status::Running
                if self.space.setting.flow.is_observed_write(self.code, address)
                    && matches!(self.code.op(address), Op::Assign(_)) =>
            {
                let values = self.observed(next);
                self.row(Role::Step, process, address, "").remark =
                    format!("in {name}; now {values}");
            }
            Status::Running => {
                let after = self.space.address(process, next[process as usize]);
                let entered = self
                    .code
                    .labels
                    .iter()
                    .find(|(_, range)| range.start == after && after == address + 1);
                if let Some((label, _)) = entered {
                    self.row(Role::Step, process, after, &format!("reaches @{label}"));
                }
            }
            _ => {}
        }
        Ok(None)
    }

    fn observed(&self, state: &[u32]) -> String {
        let mut variables = Vec::from_iter(self.space.observed(state));
        variables.sort();
        let shown = variables.iter().filter_map(|(variable, cells)| {
            let (name, of) = self.code.variables[*variable as usize].declared.as_ref()?;
            Some(format!("{name} = {}", of.show(cells)))
        });
        shown.take(SHOWN_VARIABLES).collect::<Vec<_>>().join(", ")
    }

    /// Tells where each process is left, and whether none can move.
    fn ending(
        &mut self,
        path: &Path,
        question: Question,
        turning_point: usize,
    ) -> Result<bool, Stopped> {
        let (state, mut steps) =
            (path.states.last().expect("a run has a state"), Successors::default());
        self.space.successors(state, &mut steps)?;
        let is_stuck = steps.moves().is_empty();
        let status = |process: u32| self.space.status(process, state[process as usize]);
        let statuses = (0..self.names.len() as u32).map(status).collect::<Result<Vec<_>, _>>()?;
        let cycle = path.loop_start.map_or(&[][..], |start| &path.moves[start + 1..]);
        let is_lasting = is_stuck
            && !matches!(question, Question::Reaches(_) | Question::ReachesForGood(_))
            || !cycle.is_empty();
        if cycle.iter().all(|step| step.actors == cycle[0].actors)
            && self.story.rows.last().is_some_and(|row| row.places.is_empty())
            && let Some(step) = cycle.first()
        {
            let process = step.actors[0];
            let address = self.space.address(process, state[process as usize]);
            self.row(Role::Step, process, address, "computes");
        }
        let start = self.story.rows.len();
        for (process, status) in statuses.iter().enumerate() {
            if let Status::Failed(fault, address) = *status {
                let values = variables(&self.space, process as u32, state[process]);
                let values = &values[values.len().saturating_sub(SHOWN_VARIABLES)..];
                let values = values.iter().map(|(name, value)| format!("{name} = {value}"));
                let values = values.collect::<Vec<_>>().join(", ");
                let values = if values.is_empty() { values } else { format!(" ({values})") };
                self.row(Role::Fault, process as u32, address, &format!("stops: {fault}{values}"));
                self.blame(address);
            }
        }
        for (process, status) in statuses.iter().enumerate().filter(|_| is_lasting) {
            let moves = cycle.iter().any(|step| step.actors.contains(&(process as u32)));
            if let Some((address, wait)) =
                self.wait(process, state[process], status, &statuses).filter(|_| !moves)
            {
                self.row(Role::Fault, process as u32, address, &wait);
                if is_stuck || matches!(question, Question::Starves { .. }) {
                    self.blame(address);
                }
            }
        }
        if self.story.rows.len() > start && is_lasting {
            let remark = if is_stuck { "now no process can move:" } else { "meanwhile:" };
            self.story.rows.insert(
                start,
                Row { role: Role::Heading, remark: remark.into(), ..Row::default() },
            );
        } else if self.space.has_ended(state) && is_lasting {
            self.story.heading("the program has ended");
        }
        let observed = self.observed(state);
        if !observed.is_empty() {
            self.story.heading(format!("now {observed}"));
        }
        let blamed = turning_point.min(path.states.len() - 1).max(1);
        if let Some(step) = path.moves.get(blamed) {
            self.blame(
                self.space
                    .address(step.actors[1], path.states[blamed - 1][step.actors[1] as usize])
                    .min(self.code.instructions.len() as Address - 1),
            );
        }
        Ok(is_stuck)
    }

    /// Where a process waits, and for whom.
    fn wait(
        &self,
        process: usize,
        local: u32,
        status: &Status,
        statuses: &[Status],
    ) -> Option<(Address, String)> {
        let partner = |channel: u32, side: usize| {
            let channel = &self.code.channels[channel as usize];
            let others =
                channel.users[side].iter().map(|&own| own as usize).filter(|&own| own != process);
            match others
                .min_by_key(|&own| matches!(statuses[own], Status::Idle | Status::Joining(_)))
            {
                None if channel.is_external => "the environment".to_owned(),
                None => "no process".to_owned(),
                Some(other) => {
                    self.names[other].clone()
                        + match statuses[other] {
                            Status::Ended => ", which has ended",
                            Status::Idle if self.has_joined(other, statuses) => ", which has ended",
                            Status::Idle => ", which is not running",
                            Status::Failed(..) => ", which has stopped",
                            _ => "",
                        }
                }
            }
        };
        let wait = match status {
            &Status::Sending { channel, .. } => format!(
                "waits for ever to send on {} to {}",
                self.channel(channel),
                partner(channel, 0)
            ),
            Status::Waiting(offers) if offers.is_empty() => {
                "waits for ever: no guard of its ALT is open".into()
            }
            Status::Waiting(offers) => {
                let source = |guard| match guard {
                    Guard::Channel(channel) => {
                        Some(format!("{} from {}", self.channel(channel), partner(channel, 1)))
                    }
                    Guard::Skip | Guard::Delay => None,
                };
                format!(
                    "waits for ever for {}",
                    listed(offers.iter().filter_map(|offer| source(offer.guard)).collect(), "or")
                )
            }
            _ => return None,
        };
        Some((self.space.address(process as u32, local), wait))
    }

    /// Whether an idle process belongs to a branch that its parent has just joined.
    fn has_joined(&self, mut process: usize, statuses: &[Status]) -> bool {
        while let Some(parent) = self.code.processes[process].parent {
            match statuses[parent as usize] {
                Status::Idle => process = parent as usize,
                Status::Joining(next) => return process < next as usize,
                Status::Ended => return true,
                _ => return false,
            }
        }
        false
    }
}

/// The variables of a process that have values, the innermost last.
fn variables(space: &Space, process: u32, local: u32) -> Vec<(&str, String)> {
    let (address, memory) = (space.address(process, local), space.memory(process, local));
    let mut shown = Vec::new();
    for variable in space.setting.code.variables.iter().filter(|own| own.scope.contains(&address)) {
        let cells = &memory[variable.cells()];
        if let Some((name, of)) =
            variable.declared.as_ref().filter(|_| cells.iter().any(|&cell| cell < UNKNOWN))
        {
            shown.push((&name[..], of.show(cells)));
        }
    }
    shown
}
