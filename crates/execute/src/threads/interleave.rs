//! All interleavings, symbolically and with states that have been seen left out.
//!
//! Threads change only at *points*: where one synchronises or ends the run. That covers every schedule
//! as long as what a thread has done since its last point conflicts with nothing that others do before
//! its next. Such a conflict is a data race. If races are not what is looked for, the racing instruction
//! becomes a point too and the search starts again, so a program pays only for the races that it has.

use super::crowd::Crowds;
use super::{NUMBER, OWNER_SHIFT, Thread};
use crate::algebra::Value;
use crate::fingerprint::Walk;
use crate::symbolic::{Event, Executor, Failure, Halt, Knowledge, Next, State, Stepped};
use quod_base::{Set, Stopped};
use quod_code::{Fault, Instruction, Kind, LOCK_WORD, Question, Region, Run, Site, Turn};
use quod_model::{Context, Engine, Outcome};
use quod_term::Term;
use std::collections::BTreeMap;
use std::hash::Hash;
use std::rc::Rc;

/// With more paths than this waiting, the search turns from breadth to depth.
const MOST_WAITING: usize = 2_000_000;
/// What it costs to hold up a thread that could go on, in steps. Most faults need that only a few times.
const PREEMPTION: u64 = 40;
/// So many steps in a row may be taken without asking the other threads, lest a loop of them starve those.
const MOST_HURRIED: u32 = 64;
/// The rounds of loops after which a thread lets other paths have a turn.
const TURN: u64 = 1 << 12;

/// Follows the paths and schedules of code with threads.
#[derive(Clone, Copy, Debug, Default)]
pub struct Interleavings {
    /// Lets equal threads count as any number of them, and keeps only ranges of data that takes many
    /// values. That can prove a program with no bound on its threads, but not refute.
    pub crowds: bool,
}

/// A state in which one thread runs.
#[derive(Clone)]
pub(super) struct Path {
    /// With the frame and the globals of the running thread.
    pub state: State,
    pub parked: Vec<Thread>,
    pub spawned: u32,
    number: u32,
    footprint: Rc<quod_code::Footprint>,
    /// The threads that have been made and have not yet come to a point.
    fresh: Vec<u32>,
    atomic: u32,
    /// Whether the thread has yet to pass the point that it was parked at.
    is_at_head: bool,
    ticks: u64,
    hurried: u32,
    /// The cheapest paths are followed first.
    cost: u64,
    /// The rounds of loops since that point, and a state at one of them.
    rounds: u64,
    earlier: u128,
}

struct Search<'a> {
    executor: Executor<'a>,
    crowds: Option<Crowds>,
    points: Set<Site>,
    /// The points that the next search must have too.
    marked: Set<Site>,
    seen: Set<u128>,
    /// By cost and age. One in which no thread runs comes with the position of the thread that is to.
    waiting: BTreeMap<(u64, i64), (Rc<Path>, Option<usize>)>,
    added: i64,
    /// Why there will be no proof.
    gap: Option<&'static str>,
    has_loops: bool,
    found: Option<Run>,
}

impl Engine<Question> for Interleavings {
    fn run(
        &mut self,
        question: &Question,
        context: &mut Context,
    ) -> Result<Outcome<Question>, Stopped> {
        if self.crowds
            && [Fault::Deadlock, Fault::Leak, Fault::Unreleased]
                .into_iter()
                .any(|own| question.wanted.contains(own))
        {
            return Ok(Outcome::Unknown(
                "crowds of threads say nothing of deadlock or leaks".into(),
            ));
        }
        let mut points = Set::default();
        loop {
            let mut executor =
                Executor::new(question, &mut context.terms, &context.budget, crate::Encoding::Bits);
            (executor.knowledge, executor.enumerates) = (Some(Knowledge::default()), !self.crowds);
            let (parked, spawned, number, footprint, fresh, atomic, ticks, rounds, earlier) =
                Default::default();
            let first = Path {
                state: executor.start(),
                parked,
                spawned,
                number,
                footprint,
                fresh,
                atomic,
                is_at_head: false,
                ticks,
                hurried: 0,
                cost: 0,
                rounds,
                earlier,
            };
            let (marked, seen, gap, has_loops, found) = Default::default();
            let crowds = self.crowds.then(|| Crowds::new(&question.code));
            let mut search = Search {
                executor,
                crowds,
                points,
                marked,
                seen,
                waiting: [((0, 0), (first.into(), None))].into(),
                added: 0,
                gap,
                has_loops,
                found,
            };
            // A search that must start again goes on for a while, to find more points at once.
            let mut is_enough = usize::MAX;
            while let Some(((cost, _), (path, position))) =
                search.waiting.pop_first().filter(|_| search.seen.len() < is_enough)
            {
                let mut path = Path { cost, ..Rc::unwrap_or_clone(path) };
                if let Some(position) = position {
                    path = search.resume(path, position);
                }
                if let Err(Halt::Stopped(stopped)) = search.follow(path) {
                    return Err(stopped);
                }
                match (search.found.take(), search.gap) {
                    (Some(run), _) => return Ok(Outcome::Violated(run)),
                    (_, Some(reason)) if self.crowds => return Ok(Outcome::Unknown(reason.into())),
                    _ if !search.marked.is_empty() => {
                        is_enough = is_enough.min(search.seen.len() * 3 / 2 + 100)
                    }
                    _ => {}
                }
                context.listener.progress(format_args!(
                    "{} states, {} racing statements",
                    search.seen.len(),
                    search.points.len()
                ));
            }
            if search.marked.is_empty() {
                let method = if self.crowds {
                    "the search of all schedules, with equal threads as any number"
                } else {
                    "the search of all schedules"
                };
                let ends = search.has_loops || !search.executor.exits.is_empty();
                return Ok(match search.gap {
                    Some(reason) => Outcome::Unknown(reason.into()),
                    None => Outcome::Holds(crate::exhausted(search.executor.trusted(method), ends)),
                });
            }
            points = &search.points | &search.marked;
        }
    }
}

/// The objects that end with a thread.
fn locals(state: &State, thread: u32) -> Vec<u64> {
    let own = state
        .objects
        .entries()
        .into_iter()
        .filter(|own| own.1.depth >> OWNER_SHIFT == thread as usize);
    own.filter(|own| matches!(own.1.region, Region::Scope | Region::Frame))
        .map(|own| own.0)
        .collect()
}

impl Search<'_> {
    fn is_point(&self, site: Site) -> bool {
        match *self.executor.code.instruction(site) {
            Instruction::Atomic(_)
            | Instruction::Join(_)
            | Instruction::Finish
            | Instruction::Stop(_) => true,
            _ => !self.points.is_empty() && self.points.contains(&site),
        }
    }

    /// Lets a path wait behind those that cost at most `extra` more, or before all if that is zero.
    fn add(&mut self, path: Rc<Path>, position: Option<usize>, extra: u64) {
        self.added += 1;
        let is_first = extra == 0 || self.waiting.len() > MOST_WAITING;
        let key = if is_first { (path.cost, -self.added) } else { (path.cost + extra, self.added) };
        self.waiting.insert(key, (path, position));
    }

    fn mark(&mut self, site: Site) {
        if !self.is_point(site) {
            self.marked.insert(site);
        }
    }

    /// Runs a thread up to its next point, unless it has to wait for its turn again.
    fn follow(&mut self, mut path: Path) -> Stepped<()> {
        let guard = path.state.guard.link;
        loop {
            let (site, cuts) = (path.state.frame.site, self.executor.cuts);
            if !path.is_at_head && path.atomic == 0 && self.is_point(site) {
                return self.park(path, true);
            }
            let next = self.step(&mut path);
            // Where a run may be cut short, the others may go on without this thread.
            if self.executor.cuts != cuts && path.atomic == 0 && !path.parked.is_empty() {
                self.mark(site);
            }
            self.judge(Some(&path))?;
            match next? {
                None | Some(Next::Jumped { .. }) => {}
                Some(Next::Forked(other)) => {
                    self.add(Path { state: *other, ..path.clone() }.into(), None, 0)
                }
                Some(Next::Call(_)) => _ = self.executor.enter(&mut path.state),
                Some(Next::Return) => self.executor.leave(&mut path.state),
                Some(Next::Ended | Next::Shared) => return self.park(path, false),
                Some(Next::Round) => {
                    self.watch(&mut path)?;
                    let is_due = guard != path.state.guard.link || path.rounds.is_multiple_of(TURN);
                    if is_due && (1..MOST_WAITING).contains(&self.waiting.len()) {
                        self.add(path.into(), None, 1);
                        return Ok(());
                    }
                }
            }
        }
    }

    /// At the head of a loop. One that can go round without changing anything needs a point.
    fn watch(&mut self, path: &mut Path) -> Stepped<()> {
        let site = path.state.frame.site;
        path.rounds += 1;
        if self.crowds.is_some() && path.rounds > 64 && path.atomic == 0 {
            self.mark(site);
            return if self.is_point(site) { Ok(()) } else { Err(Halt::Over) };
        }
        // States are compared over spans of rounds that grow, and that any short period divides.
        if path.rounds < 4
            || path.rounds > 16 && !path.rounds.is_multiple_of(840)
            || self.is_point(site) && path.atomic == 0
        {
            return Ok(());
        }
        let mut walk = Walk::new(&mut self.executor, &path.state);
        walk.thread(&path.state.frame, &path.state.globals);
        path.parked.iter().for_each(|thread| walk.thread(&thread.frame, &thread.globals));
        let print = walk.finish().0;
        if print == path.earlier {
            self.has_loops = true;
            if path.atomic == 0 {
                self.mark(site);
            }
            return Err(Halt::Over);
        } else if path.rounds.is_power_of_two() || (path.rounds / 840).is_power_of_two() {
            path.earlier = print;
        }
        Ok(())
    }

    /// Executes one instruction. [`Next::Ended`] says that the thread has.
    fn step(&mut self, path: &mut Path) -> Stepped<Option<Next>> {
        let (code, question, site) =
            (self.executor.code, self.executor.question, path.state.frame.site);
        let (instruction, is_tick) = (code.instruction(site), question.is_tick(site));
        if is_tick {
            let joined = if let (&Instruction::Join(thread), None) = (instruction, &self.crowds) {
                Some(thread)
            } else {
                None
            };
            for operand in instruction.touches(code).map(|own| own.0).chain(joined) {
                let value = self.executor.get(&mut path.state, operand);
                if value.known().is_none()
                    && let Some(next) = self.executor.enumerate(&mut path.state, &[value])?
                {
                    return Ok(Some(next));
                }
            }
        }
        if std::mem::take(&mut path.is_at_head) && !matches!(instruction, Instruction::Join(_)) {
            path.footprint = Rc::default();
        }
        if is_tick && !path.parked.is_empty() {
            self.touch(path, instruction);
        }
        if let Instruction::Stop(_) = instruction {
            self.lend_roots(&path.parked);
        }
        let next = match instruction.is_about_threads() {
            true => self.synchronise(path, instruction)?,
            false => self.executor.advance(&mut path.state)?,
        };
        path.ticks += u64::from(is_tick);
        Ok(next)
    }

    /// Compares the accesses of an instruction with those that other threads might still make.
    fn touch(&mut self, path: &mut Path, instruction: &Instruction) {
        let (site, finds_races) =
            (path.state.frame.site, self.executor.question.wanted.contains(Fault::Race));
        let is_kept = path.atomic == 0
            && !matches!(instruction, Instruction::Atomic(_))
            && (finds_races || !self.is_point(site));
        for touch in instruction.touches(self.executor.code) {
            for access in self.executor.accesses(&mut path.state, touch) {
                let rivals: Vec<_> = path
                    .parked
                    .iter()
                    .flat_map(|thread| thread.footprint.conflicts(access))
                    .collect();
                if !finds_races {
                    rivals.into_iter().for_each(|rival| self.mark(rival.1));
                } else if !rivals.is_empty() {
                    self.races(path, touch.0);
                }
                if is_kept {
                    Rc::make_mut(&mut path.footprint).add(access, site);
                }
            }
        }
    }

    /// Notes a race at `address`. If that is not known, it is first tried where a rival has been.
    fn races(&mut self, path: &mut Path, address: quod_code::Operand) {
        let (address, guard) =
            (self.executor.get(&mut path.state, address), self.executor.formula(&path.state.guard));
        let (algebra, history) = (&mut self.executor.algebra, path.state.history);
        let rivals = path
            .parked
            .iter()
            .flat_map(|thread| thread.footprint.iter())
            .filter(|_| address.known().is_none());
        let hits = rivals.map(|own| {
            algebra.test(
                quod_code::Operation::Equal,
                Kind::Pointer,
                address,
                Value::Known(quod_code::pointer(own.object, own.start)),
            )
        });
        let hits: Vec<Term> = hits.collect();
        let hit = algebra.terms.or(hits);
        let conditions =
            [guard, algebra.terms.and([guard, hit])].into_iter().filter(|&own| own != Term::FALSE);
        self.executor.failures.extend(conditions.map(|condition| Failure {
            condition,
            history,
            refutes: true,
        }));
    }

    fn synchronise(&mut self, path: &mut Path, instruction: &Instruction) -> Stepped<Option<Next>> {
        let (executor, state, is_exact) =
            (&mut self.executor, &mut path.state, self.crowds.is_none());
        let name = |executor: &mut Executor<'_>, number: u32| {
            if is_exact { Value::Known(number.into()) } else { executor.arbitrary(NUMBER) }
        };
        match *instruction {
            Instruction::Spawn { target, callee, ref arguments } => {
                path.spawned += 1;
                let (number, mut frame) =
                    (path.spawned, executor.first_frame(state, callee, arguments));
                frame.depth = (number as usize) << OWNER_SHIFT;
                let globals = vec![Value::ZERO; state.globals.len()].into();
                path.parked.push(Thread {
                    number,
                    frame,
                    globals,
                    footprint: Rc::default(),
                    crowd: None,
                });
                path.fresh.push(number);
                state.set(target, name(executor, number));
            }
            Instruction::Identify(target) => state.set(target, name(executor, path.number)),
            Instruction::Atomic(wait) => {
                if let Some((address, wanted)) = wait {
                    let address = executor.get(state, address);
                    let word = executor.load(state, address, LOCK_WORD)?;
                    let is_met = executor.has_truth(word, wanted);
                    executor.restrict(state, is_met)?;
                }
                path.atomic += 1;
            }
            Instruction::EndAtomic => path.atomic = path.atomic.saturating_sub(1),
            Instruction::Join(_) if !is_exact => {}
            Instruction::Join(thread) => {
                let joined = executor.get(state, thread);
                for number in path.parked.iter().map(|thread| thread.number).chain([path.number]) {
                    let is_other = executor.algebra.test(
                        quod_code::Operation::NotEqual,
                        NUMBER,
                        joined,
                        Value::Known(number.into()),
                    );
                    executor.restrict(state, is_other)?;
                }
            }
            _ => {
                locals(state, path.number).into_iter().for_each(|own| state.objects.remove(own));
                return Ok(Some(Next::Ended));
            }
        }
        state.frame.site.position += 1;
        Ok(None)
    }

    /// Lets the executor see what the threads that it does not run point to.
    fn lend_roots(&mut self, threads: &[Thread]) {
        if self.executor.question.wanted.contains(Fault::Leak) {
            self.executor.other_roots.clear();
            self.executor.other_roots = threads
                .iter()
                .flat_map(|own| self.executor.roots(&own.frame, &own.globals, false))
                .collect();
        }
    }

    /// Looks for runs behind the failures. They end with a turn of the running thread, if there is one.
    fn judge(&mut self, running: Option<&Path>) -> Stepped<()> {
        while let Some(failure) = self.executor.failures.pop() {
            let (question, is_exact) =
                (self.executor.question, failure.refutes && self.crowds.is_none());
            if let Some(mut model) =
                is_exact.then(|| self.executor.model(failure.condition)).transpose()?.flatten()
            {
                let mut run = self.executor.recorded(failure.history, &mut model);
                run.schedule
                    .extend(running.map(|path| Turn { thread: path.number, ticks: u64::MAX }));
                let mut fuel = 4 * self.executor.steps.min(1 << 24) + (1 << 16);
                if quod_code::Machine::new(question)
                    .run(&mut run.oracle(), &mut fuel)
                    .is_some_and(|end| end.refutes(question))
                {
                    self.found = Some(run);
                    return Err(Halt::Over);
                }
            }
            self.gap = Some("a schedule seems to go wrong, but no run was found that does");
        }
        Ok(())
    }

    /// The running thread has come to a point, or has ended. Lets each thread go on from there.
    fn park(&mut self, mut path: Path, lives: bool) -> Stepped<()> {
        if path.ticks > 0 {
            self.executor.record(&mut path.state.history, Event::Ticks(path.number, path.ticks));
        }
        if lives {
            self.lend_roots(&path.parked);
            let checked = self.executor.check_heap(&mut path.state, false);
            self.judge(None).and(checked)?;
            let (frame, globals, footprint) =
                (path.state.frame.clone(), path.state.globals.clone(), path.footprint.clone());
            let position = path.parked.partition_point(|other| other.number < path.number);
            path.parked.insert(
                position,
                Thread { number: path.number, frame, globals, footprint, crowd: None },
            );
        }
        if let Some(number) = path.fresh.pop() {
            let position = path
                .parked
                .iter()
                .position(|thread| thread.number == number)
                .expect("a new thread");
            let next = self.resume(path, position);
            self.add(Path { is_at_head: false, ..next }.into(), None, 0);
            return Ok(());
        } else if path.parked.is_empty() {
            self.executor.exits.push(Term::TRUE);
            return Ok(());
        }
        let code = self.executor.code;
        let is_free = |thread: &Thread| match *code.instruction(thread.frame.site) {
            // These only let others go on, and nothing can keep them from that.
            Instruction::Finish => {
                thread.footprint.iter().next().is_none()
                    && locals(&path.state, thread.number).is_empty()
            }
            Instruction::Join(quod_code::Operand::Local(register)) => {
                thread.frame.registers[register as usize].known().is_some_and(|joined| {
                    path.parked.iter().all(|other| u128::from(other.number) != joined)
                })
            }
            _ => false,
        };
        let is_hurried = self.crowds.is_none() && path.hurried < MOST_HURRIED;
        if let Some(position) = path.parked.iter().position(is_free).filter(|_| is_hurried) {
            let next = self.resume(path, position);
            self.add(Path { hurried: next.hurried + 1, ..next }.into(), None, 0);
            return Ok(());
        }
        path.hurried = 0;
        if let Some(crowds) = &mut self.crowds {
            crowds.abstract_path(&mut self.executor, &mut path);
        }
        if !self.is_new(&mut path) {
            self.has_loops = true;
            return Ok(());
        }
        let blocked: Vec<Term> =
            path.parked.iter().map(|thread| self.is_blocked(&path, thread)).collect();
        if self.executor.question.wanted.contains(Fault::Deadlock) {
            let all = self.executor.algebra.terms.and(blocked.iter().copied());
            let moves = self.executor.algebra.terms.not(all);
            let checked = self.executor.demand(&mut path.state, moves, Some(Fault::Deadlock));
            self.judge(None).and(checked)?;
        }
        let (path, ready) =
            (Rc::new(path), (0..blocked.len()).filter(|&own| blocked[own] != Term::TRUE));
        let is_last = |&own: &usize| {
            let thread = &path.parked[own];
            thread.number == path.number
                && !matches!(code.instruction(thread.frame.site), Instruction::Stop(_))
        };
        let last = ready.clone().find(is_last).filter(|_| self.crowds.is_none());
        for position in ready {
            self.add(
                path.clone(),
                Some(position),
                if last.is_some_and(|last| last != position) { PREEMPTION } else { 1 },
            );
        }
        Ok(())
    }

    fn is_new(&mut self, path: &mut Path) -> bool {
        let (is_exact, mut walk) =
            (self.crowds.is_none(), Walk::new(&mut self.executor, &path.state));
        walk.knows_owners = is_exact;
        for thread in &path.parked {
            (is_exact.then_some((thread.number, path.spawned)), thread.crowd.is_some())
                .hash(&mut walk.digest);
            walk.thread(&thread.frame, &thread.globals);
        }
        walk.memory();
        path.parked.iter().for_each(|thread| walk.footprint(&thread.footprint));
        let (print, relations) = walk.finish();
        self.executor.keep_relations(&mut path.state.guard, &relations);
        self.seen.insert(print)
    }

    /// When a thread cannot take its next step. One that would fail there can.
    fn is_blocked(&mut self, path: &Path, thread: &Thread) -> Term {
        let (instruction, executor) =
            (self.executor.code.instruction(thread.frame.site), &mut self.executor);
        if !matches!(instruction, Instruction::Atomic(Some(_)) | Instruction::Join(_)) {
            return Term::FALSE;
        }
        let mut state = State {
            frame: thread.frame.clone(),
            globals: thread.globals.clone(),
            ..path.state.clone()
        };
        match *instruction {
            Instruction::Atomic(Some((address, wanted))) => {
                let (address, failures) =
                    (executor.get(&mut state, address), executor.failures.len());
                let word = executor.load(&mut state, address, LOCK_WORD);
                executor.failures.truncate(failures);
                let blocked = word.map_or(Term::FALSE, |word| executor.has_truth(word, !wanted));
                if state.guard.link == path.state.guard.link {
                    blocked
                } else {
                    executor.algebra.terms.and([blocked, executor.formula(&state.guard)])
                }
            }
            Instruction::Join(joined) if self.crowds.is_none() => {
                let joined = executor.get(&mut state, joined);
                let each: Vec<Term> = path
                    .parked
                    .iter()
                    .map(|other| {
                        executor.algebra.test(
                            quod_code::Operation::Equal,
                            NUMBER,
                            joined,
                            Value::Known(other.number.into()),
                        )
                    })
                    .collect();
                executor.algebra.terms.or(each)
            }
            _ => Term::FALSE,
        }
    }

    fn resume(&mut self, mut path: Path, position: usize) -> Path {
        let thread = match path.parked[position].crowd {
            Some(_) => super::crowd::member(&mut self.executor, &mut path, position),
            None => path.parked.remove(position),
        };
        (path.state.frame, path.state.globals) = (thread.frame, thread.globals);
        Path {
            number: thread.number,
            footprint: thread.footprint,
            atomic: 0,
            is_at_head: true,
            ticks: 0,
            rounds: 0,
            earlier: 0,
            ..path
        }
    }
}
