//! The steps of the whole program, put together from tables of its processes' steps.

mod network;

use super::claim::{Appearance, View};
use super::locals::{Cause, IDLE, Locals, Status};
use super::machine::{Guard, Offer};
use super::{FIRST_CLAIMED, Purpose, Setting};
use crate::code::{Address, Cell};
use crate::syntax::Modality;
use quod_base::{Budget, Map, OrderedSet, Stopped};
use quod_model::{Event, Link, Move, Network, StateSpace, StepKind, Successors};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// In place of a local state that has not been computed.
const OPEN: u32 = u32::MAX;
/// The label of a step that is no communication.
const SILENT: u32 = 0;

/// A [`Status`] in a form that is quick to read.
#[derive(Clone, Copy)]
enum Brief {
    Missing,
    /// Idle, or failed.
    Still,
    Running,
    Guessing(u32),
    Sending {
        channel: u32,
        message: u32,
        next: u32,
    },
    /// The positions of its offers in [`Space::offers`], and whether one needs no other process.
    Waiting {
        start: u32,
        end: u32,
        is_free: bool,
    },
    Starting(u32),
    Joining(u32),
    Ended,
}

/// An offer, with the last message that it took and the local state that came of it.
struct Known {
    offer: Offer,
    last: (u32, u32),
}

/// An occam program as a [`StateSpace`]. A visible step is a communication with the environment.
pub struct Space {
    pub(crate) setting: Arc<Setting>,
    locals: Arc<Mutex<Locals>>,
    briefs: Vec<Vec<Brief>>,
    offers: Vec<Known>,
    follows: Map<(u32, u32, Cause), u32>,
    inputs: Map<(u32, Address), Arc<[u32]>>,
    appearances: Map<(u32, u32), u32>,
    seen: OrderedSet<Appearance>,
}

impl Space {
    pub(crate) fn new(setting: Arc<Setting>, budget: &Budget) -> Self {
        Self::sharing(setting.clone(), Mutex::new(Locals::new(setting, budget.clone())).into())
    }

    fn sharing(setting: Arc<Setting>, locals: Arc<Mutex<Locals>>) -> Self {
        let (briefs, (offers, follows, inputs)) =
            (vec![Vec::new(); setting.code.processes.len()], Default::default());
        let (appearances, seen) = Default::default();
        Self { setting, locals, briefs, offers, follows, inputs, appearances, seen }
    }

    fn locals(&self) -> MutexGuard<'_, Locals> {
        self.locals.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn status(&self, process: u32, local: u32) -> Result<Status, Stopped> {
        self.locals().status(process, local)
    }

    pub(crate) fn address(&self, process: u32, local: u32) -> Address {
        self.locals().get(process, local).address
    }

    pub(crate) fn memory(&self, process: u32, local: u32) -> Vec<Cell> {
        self.locals().memory(process, local)
    }

    /// The values of the variables that the claims read.
    pub(crate) fn observed(&self, state: &[u32]) -> Map<u32, Vec<Cell>> {
        View::new(&self.setting, &mut self.locals(), state).variables
    }

    /// The channel of a communication, and the tag and the values that it carries.
    pub(crate) fn message(&self, label: u32) -> Option<(u32, Vec<String>)> {
        let locals = self.locals();
        let ((channel, parts), protocol) =
            locals.messages.get_index(label as usize).filter(|_| label != SILENT)?;
        Some((*channel, protocol.show(parts)))
    }

    #[inline]
    fn brief(&mut self, process: u32, local: u32) -> Result<Brief, Stopped> {
        match self.briefs[process as usize].get(local as usize) {
            None | Some(Brief::Missing) => self.learn(process, local),
            Some(&brief) => Ok(brief),
        }
    }

    #[cold]
    fn learn(&mut self, process: u32, local: u32) -> Result<Brief, Stopped> {
        let brief = match self.status(process, local)? {
            Status::Idle | Status::Failed(..) => Brief::Still,
            Status::Running => Brief::Running,
            Status::Guessing(count, _) => Brief::Guessing(count),
            Status::Sending { channel, message } => Brief::Sending { channel, message, next: OPEN },
            Status::Waiting(offers) => {
                let (start, is_free) = (
                    self.offers.len() as u32,
                    offers.iter().any(|offer| self.is_free(offer.guard)),
                );
                self.offers.extend(
                    offers.iter().map(|offer| Known { offer: offer.clone(), last: (OPEN, OPEN) }),
                );
                Brief::Waiting { start, end: self.offers.len() as u32, is_free }
            }
            Status::Starting(branch) => Brief::Starting(branch),
            Status::Joining(branch) => Brief::Joining(branch),
            Status::Ended => Brief::Ended,
        };
        let briefs = &mut self.briefs[process as usize];
        briefs.resize(briefs.len().max(local as usize + 1), Brief::Missing);
        briefs[local as usize] = brief;
        Ok(brief)
    }

    /// A number for all that claims can see of a local state.
    fn appearance(&mut self, process: u32, local: u32) -> u32 {
        if let Some(&known) = self.appearances.get(&(process, local)) {
            return known;
        }
        let mut alone = vec![IDLE; process as usize + 1];
        alone[process as usize] = local;
        let seen = View::new(&self.setting, &mut self.locals(), &alone).appearance();
        let number = self.seen.insert_full(seen).0 as u32;
        *self.appearances.entry((process, local)).or_insert(number)
    }

    fn is_external(&self, channel: u32) -> bool {
        self.setting.code.channels[channel as usize].is_external
    }

    fn is_free(&self, guard: Guard) -> bool {
        if let Guard::Channel(channel) = guard { self.is_external(channel) } else { true }
    }

    fn follow(&mut self, process: u32, local: u32, cause: Cause) -> Result<u32, Stopped> {
        if let Some(&known) = self.follows.get(&(process, local, cause)) {
            return Ok(known);
        }
        let next = self.locals().follow(process, local, cause)?;
        self.follows.insert((process, local, cause), next);
        Ok(next)
    }

    /// The local state of a sender after its output.
    #[inline]
    fn sent(&mut self, process: u32, local: u32) -> Result<u32, Stopped> {
        let Brief::Sending { channel, message, mut next } =
            self.briefs[process as usize][local as usize]
        else {
            unreachable!("the process is sending")
        };
        if next == OPEN {
            next = self.locals().follow(process, local, Cause::Itself)?;
            self.briefs[process as usize][local as usize] =
                Brief::Sending { channel, message, next };
        }
        Ok(next)
    }

    /// The local state after the offer at `position`, of those from `start` on, has taken `message`.
    #[inline]
    fn taken(
        &mut self,
        (process, local): (u32, u32),
        start: u32,
        position: u32,
        message: u32,
    ) -> Result<u32, Stopped> {
        if self.offers[position as usize].last.0 != message {
            let next = self.follow(process, local, Cause::Offer(position - start, message))?;
            self.offers[position as usize].last = (message, next);
        }
        Ok(self.offers[position as usize].last.1)
    }

    /// Whether a guard of higher priority has a sender waiting.
    fn is_outranked(&mut self, state: &[u32], start: u32, position: u32) -> Result<bool, Stopped> {
        let setting = self.setting.clone();
        for superior in self.offers[position as usize].offer.superiors.clone().into_iter().flatten()
        {
            let Guard::Channel(wanted) = self.offers[start as usize + superior].offer.guard else {
                continue;
            };
            for &sender in &setting.code.channels[wanted as usize].users[1] {
                if matches!(self.brief(sender, state[sender as usize])?, Brief::Sending { channel, .. } if channel == wanted)
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Shows `visit` the steps that need no other process, apart from those that others outrank in `state`.
    fn own_steps(
        &mut self,
        process: u32,
        local: u32,
        state: Option<&[u32]>,
        mut visit: impl FnMut(Move, u32),
    ) -> Result<(), Stopped> {
        let step = |kind, label, choice| Move { kind, label, choice, actors: [process; 2] };
        match self.brief(process, local)? {
            Brief::Running => visit(
                step(StepKind::Internal, SILENT, 0),
                self.follow(process, local, Cause::Itself)?,
            ),
            Brief::Guessing(count) => {
                for outcome in 0..count {
                    visit(
                        step(StepKind::Guess, SILENT, outcome),
                        self.follow(process, local, Cause::Guess(outcome))?,
                    );
                }
            }
            Brief::Sending { channel, message, .. } if self.is_external(channel) => {
                visit(step(StepKind::Visible, message, 0), self.sent(process, local)?)
            }
            Brief::Waiting { start, end, is_free: true } => {
                for position in start..end {
                    let Offer { guard, address, .. } = self.offers[position as usize].offer;
                    if !self.is_free(guard)
                        || state
                            .map_or(Ok(false), |state| self.is_outranked(state, start, position))?
                    {
                        continue;
                    }
                    let (kind, messages) = match guard {
                        Guard::Channel(channel) => {
                            (StepKind::Visible, self.inputs(channel, address))
                        }
                        Guard::Skip | Guard::Delay => (StepKind::Internal, [SILENT].into()),
                    };
                    for &message in messages.iter() {
                        visit(
                            step(kind, message, position - start),
                            self.taken((process, local), start, position, message)?,
                        );
                    }
                }
            }
            Brief::Ended if process == 0 && self.setting.purpose == Purpose::Refinement => {
                visit(step(StepKind::Termination, SILENT, 0), IDLE)
            }
            _ => {}
        }
        Ok(())
    }

    fn inputs(&mut self, channel: u32, address: Address) -> Arc<[u32]> {
        if !self.inputs.contains_key(&(channel, address)) {
            let messages = self.locals().inputs(channel, address);
            self.inputs.insert((channel, address), messages);
        }
        self.inputs[&(channel, address)].clone()
    }

    /// The local states of a parent and of its branch after it has started or joined that, if it can.
    fn parent_step(
        &mut self,
        state: &[u32],
        parent: u32,
    ) -> Result<Option<(Move, [u32; 2])>, Stopped> {
        let local = state[parent as usize];
        let (branch, locals) = match self.brief(parent, local)? {
            Brief::Starting(branch) => (
                branch,
                [
                    self.follow(parent, local, Cause::Itself)?,
                    self.follow(branch, IDLE, Cause::Start(local))?,
                ],
            ),
            Brief::Joining(branch)
                if matches!(self.brief(branch, state[branch as usize])?, Brief::Ended) =>
            {
                (branch, [self.follow(parent, local, Cause::Join(state[branch as usize]))?, IDLE])
            }
            _ => return Ok(None),
        };
        Ok(Some((
            Move { actors: [parent, branch], ..Move::new(StepKind::Internal, SILENT) },
            locals,
        )))
    }

    /// A step that only starts a branch, or joins one that is not the last. Nothing sees it, nothing
    /// can prevent it and no cycle is made of such steps, so it may as well be the only one.
    fn urgent_step(&mut self, state: &[u32]) -> Result<Option<(Move, [u32; 2])>, Stopped> {
        for parent in 0..self.briefs.len() as u32 {
            if let Some((step, locals)) = self.parent_step(state, parent)?
                && (locals[1] != IDLE
                    || self.address(parent, locals[0])
                        == self.address(parent, state[parent as usize])
                        && matches!(self.brief(parent, locals[0])?, Brief::Joining(_)))
            {
                return Ok(Some((step, locals)));
            }
        }
        Ok(None)
    }

    #[inline]
    fn add(state: &[u32], (step, locals): (Move, [u32; 2]), out: &mut Successors) {
        let next = out.push(step, state);
        next[step.actors[0] as usize] = locals[0];
        next[step.actors[1] as usize] = locals[1];
    }

    fn all_steps(&mut self, state: &[u32], out: &mut Successors) -> Result<(), Stopped> {
        let ranks = (self.setting.purpose == Purpose::Fairness).then_some(state);
        for (process, &local) in (0..self.briefs.len() as u32).zip(state) {
            match self.brief(process, local)? {
                Brief::Still | Brief::Waiting { is_free: false, .. } => {}
                Brief::Sending { channel, message, .. } if !self.is_external(channel) => {
                    for user in 0..self.setting.code.channels[channel as usize].users[0].len() {
                        let receiver = self.setting.code.channels[channel as usize].users[0][user];
                        let theirs = state[receiver as usize];
                        let Brief::Waiting { start, end, .. } = self.brief(receiver, theirs)?
                        else {
                            continue;
                        };
                        for position in start..end {
                            if self.offers[position as usize].offer.guard != Guard::Channel(channel)
                                || ranks.is_some() && self.is_outranked(state, start, position)?
                            {
                                continue;
                            }
                            let step = Move {
                                kind: StepKind::Internal,
                                label: message,
                                choice: position - start,
                                actors: [process, receiver],
                            };
                            let locals = [
                                self.sent(process, local)?,
                                self.taken((receiver, theirs), start, position, message)?,
                            ];
                            Self::add(state, (step, locals), out);
                        }
                    }
                }
                Brief::Starting(_) | Brief::Joining(_) => self
                    .parent_step(state, process)?
                    .into_iter()
                    .for_each(|step| Self::add(state, step, out)),
                _ => self.own_steps(process, local, ranks, |step, next| {
                    Self::add(state, (step, [next; 2]), out)
                })?,
            }
        }
        Ok(())
    }

    /// Whether a link starts its receiver (true) or joins its sender (false), unless it is a channel.
    fn starts(&self, link: Link) -> Option<bool> {
        link.port.checked_sub(self.setting.code.channels.len() as u32).map(|rest| rest == 0)
    }
}

impl StateSpace for Space {
    fn initial(&mut self, out: &mut Successors) -> Result<(), Stopped> {
        let mut state =
            vec![IDLE; self.briefs.len() + usize::from(!self.setting.flow.watched.is_empty())];
        state[0] = self.locals().first()?;
        for parent in 0..self.briefs.len() as u32 {
            while let Brief::Starting(branch) = self.brief(parent, state[parent as usize])? {
                let (_, locals) =
                    self.parent_step(&state, parent)?.expect("a start is always possible");
                [state[parent as usize], state[branch as usize]] = locals;
            }
        }
        out.push(Move::new(StepKind::Internal, SILENT), &state);
        Ok(())
    }

    fn successors(&mut self, state: &[u32], out: &mut Successors) -> Result<(), Stopped> {
        if self.setting.purpose != Purpose::Reduction
            && let Some(step) = self.urgent_step(state)?
        {
            Self::add(state, step, out);
            return Ok(());
        } else if state.len() == self.briefs.len() {
            return self.all_steps(state, out);
        }
        // The last word tells claims which channel has just been used.
        let mut steps = Successors::default();
        self.all_steps(state, &mut steps)?;
        for (step, next) in steps.iter() {
            let channel = self
                .locals()
                .messages
                .get_index(step.label as usize)
                .map(|((channel, _), _)| *channel);
            let watched = channel.filter(|channel| self.setting.flow.watched.contains(channel));
            out.push(step, next)[state.len() - 1] = watched.map_or(0, |channel| channel + 1);
        }
        Ok(())
    }

    fn has_ended(&mut self, state: &[u32]) -> bool {
        self.shows(0, state[0], None)
    }

    fn event(&mut self, label: u32) -> Event {
        let Some((channel, values)) = self.message(label) else { return Event::default() };
        let channel = &self.setting.code.channels[channel as usize];
        let values = channel.subscripts.iter().map(u32::to_string).chain(values).collect();
        Event { name: channel.name.to_string(), values }
    }

    fn satisfies(&mut self, state: &[u32], condition: usize) -> Result<bool, Stopped> {
        let Some(position) = condition.checked_sub(FIRST_CLAIMED) else {
            return Ok((0..self.briefs.len())
                .any(|own| self.shows(own as u32, state[own], Some(condition))));
        };
        let claim = &self.setting.code.claims[position / 2];
        let truth = View::new(&self.setting, &mut self.locals(), state)
            .decide(&claim.conditions[position % 2])?;
        Ok(truth == Some(claim.modality != Modality::Always))
    }

    fn dependencies(&mut self, state: &[u32], process: u32, out: &mut Vec<u32>) {
        let (code, local) = (&*self.setting.code, state[process as usize]);
        match self.briefs[process as usize][local as usize] {
            Brief::Sending { channel, .. } => out.extend(&code.channels[channel as usize].users[0]),
            Brief::Waiting { start, end, .. } => {
                for known in &self.offers[start as usize..end as usize] {
                    if let Guard::Channel(channel) = known.offer.guard {
                        out.extend(&code.channels[channel as usize].users[1]);
                    }
                }
            }
            Brief::Starting(branch) | Brief::Joining(branch) => out.push(branch),
            Brief::Still if local != IDLE => {}
            Brief::Still | Brief::Ended => out.extend(code.processes[process as usize].parent),
            Brief::Running | Brief::Guessing(_) => {}
            Brief::Missing => unreachable!("the state has been expanded"),
        }
    }

    fn may_be_noticed(&mut self, state: &[u32], step: Move, next: &[u32]) -> bool {
        let last = self.briefs.len();
        state.get(last).is_some_and(|&channel| channel != 0 || next[last] != 0)
            || step.actors.iter().any(|&own| {
                self.appearance(own, state[own as usize])
                    != self.appearance(own, next[own as usize])
            })
    }

    fn share(&self) -> Option<Box<dyn StateSpace + Send>> {
        Some(Box::new(Self::sharing(self.setting.clone(), self.locals.clone())))
    }

    fn network(&mut self) -> Option<&mut dyn Network> {
        if self.setting.purpose == Purpose::Reduction { Some(self) } else { None }
    }
}
