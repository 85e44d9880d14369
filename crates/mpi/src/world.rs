//! All ranks together, and the steps that there are to choose from.
//!
//! Most steps are *urgent*: computing, posting an operation, a receive that names its source taking its
//! message, a wait whose requests must complete. Nothing can disable them and their order makes no
//! difference, so they are taken at once (Siegel, "Efficient verification of halting properties for MPI
//! programs with wildcard receives", 2005). A state is what remains when there are none.

use crate::call::{Call, Done, Trouble, called};
use crate::collective::{Meeting, Slot};
use crate::interface::ANY_SOURCE;
use crate::message::{Message, Mode};
use crate::rank::{Activity, Phase, Rank};
use crate::request::{Goal, Progress, Readiness, Return, Wait};
use crate::{Setting, Watch};
use quod_base::{Budget, Stopped};
use quod_code::{Digest, End, Ending, Fault, Open, Place, Process, Rest};
use std::collections::BTreeMap;
use std::hash::Hash;
use std::rc::Rc;

/// After the first number of urgent calls, ranks pause at calls that their registers pick, and after the
/// second at any. So an endless program can come back to a state, and long runs that are alike meet in one.
const MOST_URGENT: (usize, usize) = (64, 1 << 18);

/// The other side of a message, and its tag.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Peer {
    To(usize, i32),
    From(usize, i32),
}

/// What a rank does at a place, in words.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Event {
    pub rank: usize,
    pub place: Place,
    pub peer: Option<Peer>,
    pub text: String,
}

/// Why a run goes no further.
#[derive(Clone, Debug)]
pub(crate) enum Halt {
    /// With a heading, and those who are to blame.
    Violation(&'static str, Vec<Event>),
    /// Something has gone wrong that is not looked for.
    Over,
    Needs(Open),
}

#[derive(Clone)]
pub(crate) enum Step {
    /// A receive and a message, by position.
    Deliver(usize, usize),
    Return(usize, Return),
    /// A call that is not urgent.
    Call(usize),
    /// One of the places to which open values may steer a rank.
    Guess(usize, Rc<(Process, Rest)>),
    /// The urgent steps at the start, or after a pause.
    Proceed,
}

#[derive(Clone)]
pub(crate) struct World {
    pub ranks: Vec<Rc<Rank>>,
    /// By sender, then receiver, then age.
    pub messages: Vec<Message>,
    /// The posted ones with their requests, by rank and then age.
    pub receives: Vec<(usize, usize)>,
    pub meetings: BTreeMap<Slot, Meeting>,
    pub halt: Option<Halt>,
    /// The reasons of the open values that have decided which call comes next.
    pub guessed: Open,
    /// The only steps, at the start or if a rank must guess.
    forced: Vec<Step>,
    /// Whether the last step has done more than to test in vain.
    pub has_progressed: bool,
    /// Whether a loop has been skipped, or a branch has gone both ways.
    pub has_skipped: bool,
    /// Only kept for a run that is told.
    pub events: Option<Vec<Event>>,
}

impl World {
    pub fn new(setting: &Setting) -> Self {
        Self {
            ranks: (0..setting.ranks).map(|own| Rc::new(Rank::new(setting, own))).collect(),
            messages: Vec::new(),
            receives: Vec::new(),
            meetings: BTreeMap::new(),
            halt: None,
            guessed: Open::default(),
            forced: vec![Step::Proceed],
            has_progressed: true,
            has_skipped: false,
            events: None,
        }
    }

    pub fn digest(&self, setting: &Setting) -> u128 {
        let mut digest = Digest::default();
        match &self.halt {
            Some(halt) => format!("{halt:?}").hash(&mut digest),
            None => self.ranks.iter().for_each(|rank| rank.digest(setting).hash(&mut digest)),
        }
        (&self.messages, &self.receives, &self.meetings, self.guessed, self.forced.len())
            .hash(&mut digest);
        digest.value()
    }

    pub fn edit(&mut self, rank: usize) -> &mut Rank {
        let rank = Rc::make_mut(&mut self.ranks[rank]);
        rank.digest.take();
        rank
    }

    pub fn note(
        &mut self,
        rank: usize,
        place: Place,
        peer: Option<Peer>,
        text: impl FnOnce() -> String,
    ) {
        if let Some(events) = &mut self.events {
            events.push(Event { rank, place, peer, text: text() });
        }
    }

    pub fn misuse(&mut self, setting: &Setting, rank: usize, place: Place, text: String) {
        let events = vec![Event { rank, place, peer: None, text }];
        self.halt = Some(if setting.watch == Watch::Protocol {
            Halt::Violation("MPI is misused:", events)
        } else {
            Halt::Over
        });
    }

    /// Does something inside the call that `rank` is at, and returns from that unless it waits.
    fn in_call(
        &mut self,
        setting: &Setting,
        rank: usize,
        work: impl FnOnce(&mut Call<'_>) -> Done,
    ) {
        self.edit(rank).activity = Activity::Computes;
        let mut call = Call::new(setting, self, rank);
        let (function, place, result) = (call.function, call.place, work(&mut call));
        match result {
            Ok(()) if self.ranks[rank].activity == Activity::Computes => {
                let time = if setting.detail.input.is_some() { 0 } else { Open::INPUT.value() };
                self.edit(rank)
                    .process
                    .give(&setting.question.code, if function.gives_time { time } else { 0 })
            }
            Ok(()) => {}
            Err(Trouble::Misuse(why)) => {
                self.misuse(setting, rank, place, format!("{}: {why}", function.name))
            }
            Err(Trouble::Needs(open)) => self.halt = Some(Halt::Needs(open)),
            Err(Trouble::Unmodelled(what)) => {
                self.edit(rank).activity = Activity::Lost(setting.unmodelled(place, &what))
            }
        }
    }

    fn call(&mut self, setting: &Setting, rank: usize) {
        let name = &called(setting, &self.ranks[rank]).0.name;
        self.has_progressed |=
            !["MPI_Test", "MPI_Iprobe", "MPI_Wti"].iter().any(|start| name.starts_with(start));
        self.in_call(setting, rank, |call| {
            // Whoever has freed a request learns of its end by other messages.
            let is_over = |own: &(usize, &crate::request::Request)| {
                own.1.is_freed && matches!(own.1.progress, Progress::Over(..))
            };
            for request in
                call.rank().requests.iter().filter(is_over).map(|own| own.0).collect::<Vec<_>>()
            {
                call.rank_mut().requests[request].is_persistent = false;
                call.complete(request)?;
            }
            call.begin()
        });
    }

    fn compute(&mut self, setting: &Setting, rank: usize, budget: &Budget) -> Result<(), Stopped> {
        let guarded: Vec<_> = self.ranks[rank].guards.iter().map(|guard| guard.access).collect();
        let mut outcomes =
            self.edit(rank).process.advance(&setting.question, setting.detail, &guarded, budget)?;
        self.has_skipped |= outcomes.guessed != Open::default();
        let is_sure = |rest: &Rest| matches!(rest, Rest::Calls | Rest::Ends(End::Stopped(_)));
        if outcomes.all.len() > 1 || !outcomes.all.iter().all(|own| is_sure(&own.1)) {
            self.guessed = self.guessed.and(Some(outcomes.guessed));
        }
        match outcomes.all.pop() {
            _ if self.guessed.meets(Open::LARGE.and(Some(Open::LOOP))) => {
                self.halt = Some(Halt::Needs(self.guessed))
            }
            None => self.edit(rank).activity = Activity::Halted,
            Some((process, rest)) if outcomes.all.is_empty() => {
                self.rest(setting, rank, process, rest)
            }
            Some(last) => {
                // The state before the guess is known by all the ways on.
                let mut all = Digest::default();
                outcomes
                    .all
                    .iter()
                    .chain([&last])
                    .filter(|own| own.1 == Rest::Calls)
                    .for_each(|own| own.0.hash(&setting.question, &mut all));
                outcomes
                    .all
                    .iter()
                    .chain([&last])
                    .for_each(|own| format!("{:?}", own.1).hash(&mut all));
                self.edit(rank).activity = Activity::Guesses(all.value());
                self.forced = outcomes
                    .all
                    .into_iter()
                    .chain([last])
                    .map(|own| Step::Guess(rank, Rc::new(own)))
                    .collect();
            }
        }
        Ok(())
    }

    fn rest(&mut self, setting: &Setting, rank: usize, process: Process, rest: Rest) {
        let (code, own) = (&*setting.question.code, self.edit(rank));
        (own.process, own.activity) = (process, Activity::Halted);
        let place = own.place(code);
        match rest {
            Rest::Calls => own.activity = Activity::Calls,
            Rest::Needs(open) => self.halt = Some(Halt::Needs(open)),
            Rest::Touches(guard, access) => {
                let verb = if access.end == u64::MAX {
                    "ends the life of"
                } else if access.writes {
                    "writes"
                } else {
                    "reads"
                };
                let text =
                    format!("{verb} {}", own.requests[own.guards[guard].request].buffer(setting));
                self.misuse(setting, rank, place, text)
            }
            Rest::Ends(End::Stopped(Ending::Exit)) if own.phase == Phase::Running => {
                self.misuse(setting, rank, place, "ends without MPI_Finalize".into())
            }
            Rest::Ends(End::Stopped(Ending::Exit)) => own.activity = Activity::Ended,
            Rest::Ends(End::Stopped(_)) => {}
            Rest::Ends(End::Fault(fault, site)) => {
                let text = code.cause(fault, site);
                match fault {
                    Fault::Assertion | Fault::ErrorCall => {
                        self.halt = Some(Halt::Violation(
                            "the run goes wrong:",
                            vec![Event { rank, place, peer: None, text }],
                        ))
                    }
                    Fault::Unmodelled => {
                        own.activity = Activity::Lost(setting.unmodelled(place, &text))
                    }
                    _ => {
                        own.activity = Activity::Lost(format!(
                            "{}: rank {rank} has undefined behaviour: {text}",
                            code.position(place)
                        ))
                    }
                }
            }
            Rest::Ends(_) => {
                own.activity =
                    Activity::Lost(setting.unmodelled(place, "calls that nest very deep"))
            }
        }
    }

    /// Whether the call of a rank may post a receive, and it matters how late that is.
    fn is_delayed(&self, setting: &Setting, rank: usize) -> bool {
        let function = called(setting, &self.ranks[rank]).0;
        setting.delays_receives
            && (function.name.starts_with("MPI_Start")
                || function.parameters.iter().any(|own| own.name == "source"))
    }

    /// Takes all urgent steps, each rank in turn.
    fn settle(&mut self, setting: &Setting, budget: &Budget) -> Result<(), Stopped> {
        let (mut calls, mut idle) = (0, 0);
        for rank in (0..self.ranks.len()).cycle() {
            if idle == self.ranks.len() || self.halt.is_some() || !self.forced.is_empty() {
                break;
            }
            budget.poll()?;
            let before = std::mem::take(&mut idle);
            match &self.ranks[rank].activity {
                Activity::Computes => self.compute(setting, rank, budget)?,
                Activity::Calls
                    if calls > MOST_URGENT.1
                        || calls > MOST_URGENT.0
                            && self.ranks[rank]
                                .process
                                .sample(&setting.question)
                                .is_multiple_of(1 << 10) =>
                {
                    idle = before + 1
                }
                Activity::Calls if !self.is_delayed(setting, rank) => {
                    calls += 1;
                    self.call(setting, rank);
                    self.deliver_urgent(setting);
                }
                Activity::Waits(wait) if let Some(how) = self.urgent_return(rank, wait) => {
                    self.finish(setting, rank, &how)
                }
                _ => idle = before + 1,
            }
        }
        Ok(())
    }

    fn deliver_urgent(&mut self, setting: &Setting) {
        loop {
            let Some((receive, message, _)) =
                self.matches().find(|own| own.2 && self.halt.is_none())
            else {
                return;
            };
            self.deliver(setting, receive, message);
        }
    }

    fn urgent_return(&self, rank: usize, wait: &Wait) -> Option<Return> {
        let is_determined = match &wait.goal {
            Goal::All => true,
            Goal::Message(envelope) => envelope.peer != ANY_SOURCE,
            Goal::Any | Goal::Some => wait.requests.len() < 2,
        };
        let only =
            (is_determined && !wait.is_test).then(|| self.returns(rank, wait).ok()?.pop())??;
        (only.1 == Readiness::Must).then_some(only.0)
    }

    fn finish(&mut self, setting: &Setting, rank: usize, how: &Return) {
        let Activity::Waits(wait) = self.ranks[rank].activity.clone() else {
            unreachable!("a wait")
        };
        self.has_progressed |= !matches!(how, Return::Fails);
        self.in_call(setting, rank, |call| call.finish(&wait, how));
    }

    /// The steps that are not urgent, each with whether it is bound to be offered. A test that fails is not.
    pub fn steps(&self, setting: &Setting) -> Result<Vec<(Step, Readiness)>, Stopped> {
        if self.halt.is_some() || !self.forced.is_empty() {
            return Ok(self
                .forced
                .iter()
                .filter(|_| self.halt.is_none())
                .map(|step| (step.clone(), Readiness::Must))
                .collect());
        }
        let mut steps: Vec<_> =
            self.matches().map(|own| (Step::Deliver(own.0, own.1), Readiness::Must)).collect();
        let is_paused = |rank: usize| {
            self.ranks[rank].activity == Activity::Calls && !self.is_delayed(setting, rank)
        };
        steps.extend(
            (0..self.ranks.len()).any(is_paused).then_some((Step::Proceed, Readiness::Must)),
        );
        // Ranks that have merely paused go on first, unless that could keep others from a choice for ever.
        let has_choice = |own: &Rc<Rank>| matches!(&own.activity, Activity::Waits(wait) if wait.is_test || wait.goal != Goal::All);
        if matches!(steps[..], [(Step::Proceed, _)])
            && !setting.delays_receives
            && !self.ranks.iter().any(has_choice)
        {
            return Ok(steps);
        }
        for (rank, own) in self.ranks.iter().enumerate() {
            match &own.activity {
                Activity::Calls if is_paused(rank) => {}
                Activity::Calls => steps.push((Step::Call(rank), Readiness::Must)),
                Activity::Waits(wait) => {
                    let returns = self.returns(rank, wait).map_err(|trouble| {
                        let Trouble::Unmodelled(what) = trouble else { unreachable!("a limit") };
                        Stopped::Declined(
                            setting.unmodelled(own.place(&setting.question.code), &what),
                        )
                    })?;
                    let all = returns
                        .into_iter()
                        .chain(wait.is_test.then_some((Return::Fails, Readiness::Not)));
                    steps.extend(all.map(|(how, readiness)| (Step::Return(rank, how), readiness)));
                }
                _ => {}
            }
        }
        Ok(steps)
    }

    /// The world after a step and all that is urgent then.
    pub fn after(
        &self,
        setting: &Setting,
        step: &Step,
        readiness: Readiness,
        budget: &Budget,
    ) -> Result<Self, Stopped> {
        let mut next =
            Self { forced: Vec::new(), has_progressed: readiness > Readiness::Not, ..self.clone() };
        match *step {
            Step::Deliver(receive, message) => next.deliver(setting, receive, message),
            Step::Return(rank, ref how) => {
                let (place, name) = (
                    self.ranks[rank].place(&setting.question.code),
                    &called(setting, &self.ranks[rank]).0.name,
                );
                next.note(rank, place, None, || match readiness {
                    Readiness::Not => format!("{name} finds nothing yet"),
                    Readiness::May => {
                        format!("{name} returns without waiting for the other side, as MPI allows")
                    }
                    Readiness::Must => format!("{name} returns"),
                });
                next.finish(setting, rank, how)
            }
            Step::Call(rank) => next.call(setting, rank),
            Step::Guess(rank, ref outcome) => {
                next.rest(setting, rank, outcome.0.clone(), outcome.1)
            }
            Step::Proceed => {}
        }
        next.deliver_urgent(setting);
        next.settle(setting, budget).map(|()| next)
    }

    /// What is wrong if no step need ever be taken.
    pub fn standstill(&self, setting: &Setting) -> Option<Halt> {
        if self
            .ranks
            .iter()
            .any(|rank| matches!(rank.activity, Activity::Halted | Activity::Lost(_)))
        {
            return None;
        }
        let event = |rank: usize, text| Event {
            rank,
            place: self.ranks[rank].place(&setting.question.code),
            peer: None,
            text,
        };
        let waits = self.ranks.iter().enumerate().filter_map(|(rank, own)| {
            let Activity::Waits(wait) = &own.activity else { return None };
            let name = &called(setting, own).0.name;
            Some(event(
                rank,
                format!(
                    "{} in {name} for {}",
                    if wait.is_test { "polls" } else { "waits" },
                    self.awaited(rank, wait)
                ),
            ))
        });
        let mut waits: Vec<Event> = waits.collect();
        if !waits.is_empty() {
            // Whoever has come to the end is the least to blame.
            waits.sort_by_key(|own| self.ranks[own.rank].phase == Phase::Finalized);
            return Some(Halt::Violation("now no rank need ever move:", waits));
        }
        let message = self.messages.first()?;
        let text = format!("rank {} never receives this message", message.to);
        Some(Halt::Violation(
            "MPI is misused:",
            vec![Event { place: message.place, ..event(message.from, text) }],
        ))
    }

    /// What a wait lacks, in words.
    fn awaited(&self, rank: usize, wait: &Wait) -> String {
        if let Goal::Message(envelope) = &wait.goal {
            return format!("a message from {}", envelope.words());
        }
        let open = wait.requests.iter().filter(|own| self.readiness(rank, own.1) < Readiness::Must);
        let one = |own: &(Option<usize>, usize)| match (
            &self.ranks[rank].requests[own.1].transfer,
            &self.ranks[rank].requests[own.1].progress,
        ) {
            (Some(transfer), _) if transfer.mode == Mode::Receive => {
                format!("a message from {}", transfer.envelope.words())
            }
            (Some(transfer), _) if transfer.mode == Mode::Synchronous => {
                format!("a receive by {}", transfer.envelope.words())
            }
            (Some(transfer), _) => format!(
                "a receive by {}, as the message need not be buffered",
                transfer.envelope.words()
            ),
            (None, Progress::Collective(slot, _)) => {
                let meeting = &self.meetings[slot];
                let absent =
                    meeting.members.iter().zip(&meeting.parts).filter(|own| own.1.is_none());
                absent.map(|own| format!("rank {}", own.0)).take(8).collect::<Vec<_>>().join(", ")
            }
            (None, _) => unreachable!("a collective"),
        };
        open.map(one).take(4).collect::<Vec<_>>().join(if wait.goal == Goal::All {
            ", and "
        } else {
            ", or "
        })
    }
}
