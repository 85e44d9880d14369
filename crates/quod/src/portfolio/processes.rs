//! A portfolio in worker processes.
//!
//! Each turn, some stages get the cores and the others are paused. A stage is forked when it first
//! gets a turn, so an easy model pays for one worker only.

use super::attempt::{Attempt, Failures, Solved};
use super::stride::{Account, choose};
use super::worker::{Sender, Worker, resident_bytes};
use crate::{Goal, Options, Schedule};
use quod_base::Stopped;
use quod_check::Accepted;
use quod_model::{Context, Listener, Outcome};
use quod_term::Pack;
use serde::{Deserialize, Serialize};
use std::rc::Rc;
use std::time::{Duration, Instant};

/// Turns are short at first, for easy models, and then grow, to spare the processor's caches.
const TURNS: std::ops::RangeInclusive<Duration> =
    Duration::from_millis(10)..=Duration::from_millis(100);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Serialize, Deserialize)]
enum Message<T> {
    Progress(String),
    Promise(f64),
    Checking,
    Done(Result<(Pack<T>, Accepted), Stopped>),
}

struct Slot<M: Goal> {
    attempt: Attempt<M>,
    worker: Option<Worker>,
    /// How many answers the race has had since the worker started.
    age: usize,
    account: Account,
    status: String,
}

/// The stages of a portfolio and their workers, which end with it.
pub(crate) struct Race<M: Goal> {
    slots: Vec<Slot<M>>,
    schedule: Schedule,
    started: Instant,
}

impl<M: Goal> Race<M> {
    pub(super) fn new(attempts: Vec<Attempt<M>>, schedule: Schedule) -> Self {
        let slot = |attempt: Attempt<M>| Slot {
            account: Account::new(attempt.stage.clone()),
            attempt,
            worker: None,
            age: 0,
            status: String::new(),
        };
        Self { slots: attempts.into_iter().map(slot).collect(), schedule, started: Instant::now() }
    }

    /// The next answer, and how many calls ago the model was given that it is about. New workers,
    /// among them one for the stage that answered last, get `model`; the others go on with theirs.
    pub(super) fn next(
        &mut self,
        model: &M,
        context: &mut Context,
        options: &Options,
        failures: &mut Failures<'_>,
    ) -> Option<(Solved<M>, usize)> {
        let (slots, schedule, started) = (&mut self.slots, self.schedule, self.started);
        let jobs = options.cores();
        slots.iter_mut().for_each(|slot| slot.age += 1);
        while !slots.is_empty() && context.budget.poll().is_ok() {
            let accounts = slots.iter_mut().map(|slot| &mut slot.account);
            let chosen = match schedule {
                Schedule::Sequential => vec![0],
                Schedule::Parallel => choose(accounts.collect(), jobs, started.elapsed()),
            };
            for (position, slot) in slots.iter_mut().enumerate() {
                slot.worker
                    .iter_mut()
                    .for_each(|worker| worker.set_paused(!chosen.contains(&position)));
            }
            // One new worker at a time: an answer that is on its way must not wait for more preparation.
            let mut turn = (started.elapsed() / 10).clamp(*TURNS.start(), *TURNS.end());
            let mut waiting = chosen
                .into_iter()
                .filter(|&position| slots[position].worker.is_none())
                .collect::<Vec<_>>()
                .into_iter();
            if let Some(position) = waiting.next() {
                slots[position].age = 0;
                if let Err(stopped) = slots[position].start(model, context) {
                    failures.record(&slots.remove(position).attempt.stage, stopped);
                    continue;
                }
                turn = if waiting.next().is_some() { *TURNS.start() } else { turn };
            }

            let turn_started = Instant::now();
            let turn = context.budget.remaining().map_or(turn, |remaining| remaining.min(turn));
            Worker::wait_for_any(slots.iter().filter_map(|slot| slot.worker.as_ref()), turn);
            let (elapsed, heaviest) =
                (turn_started.elapsed(), options.memory.and_then(|limit| over_limit(slots, limit)));
            for position in (0..slots.len()).rev() {
                let end = slots[position].update(elapsed, context);
                match end.or((heaviest == Some(position)).then_some(Err(Stopped::Memory))) {
                    Some(Ok(solved)) => {
                        let slot = &mut slots[position];
                        slot.worker = None;
                        slot.account.restart();
                        return Some((solved, slot.age));
                    }
                    Some(Err(stopped)) => {
                        failures.record(&slots.remove(position).attempt.stage, stopped)
                    }
                    None => {}
                }
            }
            let heard = slots.iter().filter(|slot| !slot.status.is_empty());
            let status: Vec<String> =
                heard.map(|slot| format!("{}: {}", slot.attempt.stage, slot.status)).collect();
            failures.observer.progress(&status.join(" | "));
        }
        None
    }
}

/// The worker to give up, if all together hold more than `limit` bytes.
fn over_limit<M: Goal>(slots: &[Slot<M>], limit: u64) -> Option<usize> {
    let sizes: Vec<u64> =
        slots.iter().map(|slot| slot.worker.as_ref().map_or(0, Worker::private_bytes)).collect();
    (0..slots.len())
        .max_by_key(|&position| sizes[position])
        .filter(|_| resident_bytes("self") + sizes.iter().sum::<u64>() > limit)
}

impl<M: Goal> Slot<M> {
    fn start(&mut self, model: &M, context: &mut Context) -> Result<(), Stopped> {
        self.attempt.prepare(model, context)?;
        let worker = Worker::fork(|sender| work(&mut self.attempt, model, context, sender));
        self.worker = Some(
            worker.map_err(|error| Stopped::Failed(format!("cannot start a worker: {error}")))?,
        );
        Ok(())
    }

    /// Accounts for a turn and reads the worker's messages. Gives the stage's result, if it has ended.
    fn update(
        &mut self,
        elapsed: Duration,
        context: &mut Context,
    ) -> Option<Result<Solved<M>, Stopped>> {
        let (worker, stage) = (self.worker.as_mut()?, &self.attempt.stage);
        if !worker.is_paused() {
            self.account.charge(elapsed);
        }
        while let Some(message) = worker.receive::<Message<Outcome<M>>>() {
            match message {
                Message::Progress(status) => {
                    self.status = status;
                    self.account.note_progress();
                }
                Message::Promise(factor) => self.account.promise = factor,
                Message::Checking => {
                    self.status = "checking".into();
                    self.account.note_checking(elapsed);
                }
                Message::Done(result) => {
                    let unpack = |(outcome, accepted): (Pack<_>, _)| Solved {
                        outcome: outcome.unpack(&mut context.terms),
                        accepted,
                        stage: stage.to_string(),
                    };
                    return Some(result.map(unpack));
                }
            }
        }
        if worker.has_ended() {
            return Some(Err(Stopped::Failed("the worker crashed or was killed".into())));
        }
        self.account.is_spent().then_some(Err(Stopped::Timeout))
    }
}

/// Passes on what a worker's engine says.
struct Reporter {
    sender: Rc<Sender>,
    reported: Instant,
}

impl Listener for Reporter {
    fn progress(&mut self, status: std::fmt::Arguments<'_>) {
        if self.reported.elapsed() >= PROGRESS_INTERVAL {
            self.reported = Instant::now();
            self.sender.send(&Message::<()>::Progress(status.to_string()));
        }
    }

    fn promise(&mut self, factor: f64) {
        self.sender.send(&Message::<()>::Promise(factor));
    }
}

/// What a worker does with its life.
fn work<M: Goal>(attempt: &mut Attempt<M>, model: &M, context: &mut Context, sender: Sender) {
    let (shared, sender) = (context.terms.count(), Rc::new(sender));
    context.listener = Box::new(Reporter { sender: sender.clone(), reported: Instant::now() });
    let send = |message: Message<Outcome<M>>| sender.send(&message);
    let solved = attempt.search(model, context).and_then(|outcome| {
        send(Message::Checking);
        attempt.check(model, outcome, context)
    });
    send(Message::Done(
        solved.map(|solved| (Pack::new(&context.terms, shared, solved.outcome), solved.accepted)),
    ));
}
