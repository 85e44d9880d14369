//! Sharing the cores among jobs. The stage that has had the least time for its weight gets the next
//! turn, and in it the job that has had the least. Turns are short at first, and grow.

use crate::agenda::{Agenda, Item, Kind};
use crate::branching::Exploring;
use crate::diagram::Saturating;
use crate::equation::Solving;
use crate::linear::Refuting;
use crate::reduce::Reduced;
use crate::stubborn::Searching;
use crate::turn::{Job, Nets, Turn};
use crate::walk::{Pumping, Walking};
use crate::{Event, Finding, Method, Plan, Value};
use quod_base::{Budget, Map, Stopped};
use quod_model::net::{Net, Question};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const SHORTEST_TURN: Duration = Duration::from_millis(2);
const WATCH_INTERVAL: Duration = Duration::from_millis(25);
/// Formulas are walked by recursion, and a conjunction over all transitions is a long chain.
const STACK: usize = 1 << 28;
/// The factor on the weight of a job that is about to answer.
const BOOST: f64 = 4.0;

struct Slot {
    stage: usize,
    /// `None` for a job that works on all items together.
    item: Option<Arc<Item>>,
    /// `None` while it runs, and for good once it is dropped.
    job: Option<Box<dyn Job>>,
    running: Option<Budget>,
    used: Duration,
    /// For a job on all items that has done all it can, how many items there were.
    idle_at: Option<usize>,
}

struct Board {
    agenda: Agenda,
    slots: Vec<Slot>,
    items_seen: usize,
    /// For each stage, its time divided by its weight.
    passes: Vec<f64>,
    /// Why jobs have given up, by item.
    reasons: Map<Option<usize>, Stopped>,
    is_over: bool,
    is_short_of_memory: bool,
}

struct Shared<'a> {
    nets: Nets<'a>,
    plan: &'a Plan,
    board: Mutex<Board>,
    wake: Condvar,
    deadline: Option<Instant>,
}

fn job(method: Method, item: Option<Arc<Item>>) -> Option<Box<dyn Job>> {
    use Kind::{Branching, Count, Deadlock, Goal, Linear};
    Some(match (method, item.as_ref().map(|item| &item.kind)) {
        (Method::Walk, None | Some(Goal(_) | Deadlock)) => Box::new(Walking::new(item)),
        (Method::Walk, Some(Count)) => Box::new(Pumping(item?)),
        (Method::Equation, None | Some(Goal(_) | Deadlock)) => Box::new(Solving::new(item)),
        (
            Method::Saturation | Method::TunedSaturation,
            None | Some(Goal(_) | Deadlock | Count | Branching(_)),
        ) => Box::new(Saturating::new(item)),
        (Method::Search, Some(Goal(_) | Deadlock)) => Box::new(Searching(item?, None)),
        (Method::Search, Some(Branching(_))) => Box::new(Exploring::new(item?)),
        (Method::Search, Some(Linear(_))) => Box::new(Refuting::new(item?)),
        _ => return None,
    })
}

impl Board {
    fn add_slots(&mut self, plan: &Plan, item: Option<Arc<Item>>) {
        for (stage, own) in plan.stages.iter().enumerate() {
            if let job @ Some(_) = job(own.method, item.clone()) {
                let (item, used) = (item.clone(), Duration::ZERO);
                self.slots.push(Slot { stage, item, job, running: None, used, idle_at: None });
            }
        }
    }

    /// Sends the new answers, and brings the jobs in line with the items.
    fn update(&mut self, plan: &Plan, events: &Sender<Event>) {
        for (question, finding) in self.agenda.update() {
            _ = events.send(Event::Answer(question, finding));
        }
        self.is_over |= self.agenda.is_done();
        let new: Vec<_> = self
            .agenda
            .items
            .iter()
            .filter(|item| item.number >= self.items_seen)
            .cloned()
            .collect();
        new.into_iter().for_each(|item| self.add_slots(plan, Some(item)));
        self.items_seen = self.agenda.items_made;
        let is_stale = |slot: &Slot| slot.item.as_ref().is_some_and(|item| !item.is_open());
        self.slots
            .iter()
            .filter(|slot| is_stale(slot))
            .flat_map(|slot| &slot.running)
            .for_each(Budget::interrupt);
        if !self.is_over {
            self.slots
                .retain(|slot| slot.running.is_some() || slot.job.is_some() && !is_stale(slot));
        }
    }

    fn choose(&self, plan: &Plan, elapsed: Duration) -> Option<usize> {
        let is_ready = |slot: &Slot| slot.job.is_some() && slot.idle_at != Some(self.items_seen);
        let open = self.agenda.items.iter().filter(|item| !item.is_lemma()).count().max(1) as f64;
        let rank = |slot: &Slot| {
            let is_early = elapsed < plan.stages[slot.stage].after;
            let share = if slot.item.is_none() { open.sqrt().max(open / 2.0) } else { 1.0 };
            (is_early, self.passes[slot.stage], slot.stage, slot.used.as_secs_f64() / share)
        };
        let ready = (0..self.slots.len()).filter(|&one| is_ready(&self.slots[one]));
        ready.min_by(|&one, &other| {
            rank(&self.slots[one]).partial_cmp(&rank(&self.slots[other])).expect("numbers")
        })
    }

    fn drop_largest_job(&mut self) {
        let bytes = |slot: &&mut Slot| slot.job.as_ref().map_or(0, |job| job.bytes());
        if let Some(slot) = self.slots.iter_mut().filter(|slot| bytes(slot) > 0).max_by_key(bytes) {
            slot.job = None;
            self.reasons.insert(slot.item.as_ref().map(|item| item.number), Stopped::Memory);
        }
    }
}

impl Shared<'_> {
    fn lock(&self) -> MutexGuard<'_, Board> {
        self.board.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives jobs their turns until there is nothing left to do.
    fn work(&self, events: &Sender<Event>) {
        let (started, mut board) = (Instant::now(), self.lock());
        loop {
            board.update(self.plan, events);
            let is_quiet = board.slots.iter().all(|slot| slot.running.is_none());
            if is_quiet && std::mem::take(&mut board.is_short_of_memory) {
                board.drop_largest_job();
            }
            let chosen =
                board.choose(self.plan, started.elapsed()).filter(|_| !board.is_short_of_memory);
            if board.is_over || chosen.is_none() && is_quiet {
                self.stop(&mut board);
                return;
            }
            self.wake.notify_all();
            board = match chosen {
                Some(chosen) => self.give_turn(board, chosen, events),
                None => {
                    self.wake
                        .wait_timeout(board, WATCH_INTERVAL)
                        .unwrap_or_else(PoisonError::into_inner)
                        .0
                }
            };
        }
    }

    fn stop(&self, board: &mut Board) {
        board.is_over = true;
        board.slots.iter().flat_map(|slot| &slot.running).for_each(Budget::interrupt);
        self.wake.notify_all();
    }

    fn give_turn<'a>(
        &'a self,
        mut board: MutexGuard<'a, Board>,
        chosen: usize,
        events: &Sender<Event>,
    ) -> MutexGuard<'a, Board> {
        let left = self
            .deadline
            .map_or(Duration::MAX, |end| end.saturating_duration_since(Instant::now()));
        let (whole, items_seen) = (Budget::unlimited().within(left), board.items_seen);
        let common_items =
            board.agenda.items.iter().filter(|item| item.is_common()).cloned().collect();
        let slot = &mut board.slots[chosen];
        let (mut job, number, item) =
            (slot.job.take().expect("a ready job"), slot.stage, slot.item.clone());
        let (stage, budget) =
            (&self.plan.stages[number], whole.within(SHORTEST_TURN.max(slot.used / 4)));
        slot.running = Some(whole.clone());
        drop(board);

        let (started, turn) =
            (Instant::now(), Turn { nets: &self.nets, stage, common_items, budget, whole });
        let result = catch_unwind(AssertUnwindSafe(|| job.run(&turn)));
        let result = result.unwrap_or_else(|_| Err(Stopped::Failed("crashed".into())));
        let (used, key) = (started.elapsed(), item.map(|item| item.number));

        let mut board = self.lock();
        board.passes[number] +=
            used.as_secs_f64() / stage.weight / if job.is_about_to_answer() { BOOST } else { 1.0 };
        let is_this = |slot: &&mut Slot| {
            slot.stage == number && slot.item.as_ref().map(|item| item.number) == key
        };
        let slot = board.slots.iter_mut().find(is_this).expect("a running job keeps its slot");
        (slot.running, slot.used) = (None, slot.used + used);
        match result {
            Ok(()) if key.is_none() => (slot.job, slot.idle_at) = (Some(job), Some(items_seen)),
            Ok(()) => {}
            Err(Stopped::Timeout | Stopped::Interrupted) => {
                slot.job = Some(job).filter(|_| slot.used < stage.limit)
            }
            Err(stopped) => {
                if let Stopped::Failed(why) = &stopped {
                    _ = events.send(Event::Warning(format!("{}: {why}", stage.name)));
                }
                board.reasons.insert(key, stopped);
            }
        }
        board.is_over |= left <= used;
        board
    }
}

/// Answers `questions` about `net`, each exactly once, until the budget ends. `listen` hears all on
/// the calling thread. When it replies to an [`Event::Tick`] with false, memory is short.
pub fn solve(
    net: Net,
    questions: &[Question],
    plan: &Plan,
    budget: &Budget,
    mut listen: impl FnMut(Event) -> bool,
) {
    let first = Reduced::whole(net);
    let mut board = Board {
        agenda: Agenda::new(first.clone(), questions),
        slots: Vec::new(),
        items_seen: 0,
        passes: vec![0.0; plan.stages.len()],
        reasons: Map::default(),
        is_over: false,
        is_short_of_memory: false,
    };
    board.add_slots(plan, None);
    let shared = Shared {
        nets: Nets {
            first,
            questions,
            reduces: plan.reduces,
            common: Default::default(),
            is_saturated: false.into(),
        },
        plan,
        board: Mutex::new(board),
        wake: Condvar::new(),
        deadline: budget.remaining().and_then(|left| Instant::now().checked_add(left)),
    };
    let (sender, events) = channel();
    std::thread::scope(|scope| {
        for sender in vec![sender; plan.threads.max(1)] {
            let (shared, builder) = (&shared, std::thread::Builder::new().stack_size(STACK));
            builder
                .spawn_scoped(scope, move || shared.work(&sender))
                .expect("a thread can be started");
        }
        let mut ticked = Instant::now();
        loop {
            match events.recv_timeout(WATCH_INTERVAL) {
                Ok(event) => _ = listen(event),
                Err(std::sync::mpsc::RecvTimeoutError::Timeout) => {}
                Err(std::sync::mpsc::RecvTimeoutError::Disconnected) => break,
            }
            if budget.poll().is_err() {
                shared.stop(&mut shared.lock());
            } else if ticked.elapsed() >= WATCH_INTERVAL {
                ticked = Instant::now();
                // With the lock held, no job is half dropped while the memory is measured.
                if !listen(Event::Tick)
                    && let mut board = shared.lock()
                    && !listen(Event::Tick)
                {
                    board.is_short_of_memory = true;
                    board.slots.iter().flat_map(|slot| &slot.running).for_each(Budget::interrupt);
                }
            }
        }
    });
    let board = shared.lock();
    for (question, items) in board.agenda.open() {
        let keys = items.iter().map(|item| Some(item.number)).chain([None]);
        let reason = budget
            .poll()
            .err()
            .or_else(|| keys.filter_map(|key| board.reasons.get(&key)).next().cloned());
        let reason = reason
            .map_or("the chosen engines cannot decide this".into(), |stopped| stopped.to_string());
        listen(Event::Answer(question, Finding::new(Value::Unknown(reason), "")));
    }
}
