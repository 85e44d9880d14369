//! Threads under sequential consistency: who runs, who waits, and which accesses race.
//!
//! Two accesses race if they conflict, the earlier is outside any atomic section, and its thread has
//! begun no such section since. Nothing can then have ordered them. Every race of a program shows in
//! this way in some schedule.

use super::{End, Machine, Oracle};
use crate::{
    Access, Ending, Fault, Footprint, Instruction, LOCK_WORD, Operand, Region, Site, Turn,
};
use std::collections::BTreeMap;

/// What belongs to one thread.
#[derive(Clone)]
pub(super) struct Stack {
    pub site: Site,
    pub values: Vec<u128>,
    pub base: usize,
    pub callers: Vec<(Site, usize)>,
}

#[derive(Clone, Default)]
pub(super) struct Threads {
    pub current: u32,
    /// Whether that has ended, so that the machine's stack is nobody's.
    has_finished: bool,
    /// The other threads that have not ended.
    pub parked: BTreeMap<u32, Stack>,
    newest: u32,
    /// How many atomic sections the current thread is in.
    atomic: u32,
    /// The ticks that are left of its turn.
    left: u64,
    is_turn_new: bool,
    /// By thread, each with the place in the user's source.
    footprints: BTreeMap<u32, Footprint>,
    race: Option<Race>,
}

/// The earlier of two accesses that race.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Race {
    pub thread: u32,
    pub site: Site,
    pub access: Access,
    /// Whether the later one writes.
    pub later_writes: bool,
}

/// What keeps a thread from going on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The word at this address.
    Word(u128),
    /// A thread that has not ended.
    Thread(u32),
}

impl Machine<'_> {
    /// The number of the running thread. The first has 0, and the others follow as they are made.
    pub fn thread(&self) -> u32 {
        self.threads.as_ref().map_or(0, |threads| threads.current)
    }

    /// The access that the last instruction has raced with.
    pub fn race(&self) -> Option<Race> {
        self.threads.as_ref()?.race
    }

    /// Each thread that waits: its number, its place in the user's source, and what it waits for.
    pub fn waiting(&mut self, oracle: &mut impl Oracle) -> Vec<(u32, Site, Obstacle)> {
        let (current, mut found) = (self.thread(), Vec::new());
        for thread in self.live_threads() {
            self.switch(thread);
            found.extend(self.obstacle(None, oracle).map(|own| (thread, self.visible_site(), own)));
        }
        self.switch(current);
        found
    }

    fn own(&mut self) -> &mut Threads {
        self.threads.as_mut().expect("code with threads")
    }

    fn live_threads(&mut self) -> Vec<u32> {
        let threads = self.own();
        let mut all: Vec<u32> = threads.parked.keys().copied().collect();
        if !threads.has_finished {
            all.insert(all.partition_point(|&other| other < threads.current), threads.current);
        }
        all
    }

    fn switch(&mut self, thread: u32) {
        let Some(next) = self.own().parked.remove(&thread) else { return };
        let left = Stack {
            site: std::mem::replace(&mut self.site, next.site),
            values: std::mem::replace(&mut self.values, next.values),
            base: std::mem::replace(&mut self.base, next.base),
            callers: std::mem::replace(&mut self.callers, next.callers),
        };
        self.instructions = &self.code.procedures[self.site.procedure as usize].instructions;
        let threads = self.own();
        let previous = std::mem::replace(&mut threads.current, thread);
        if !std::mem::take(&mut threads.has_finished) {
            threads.parked.insert(previous, left);
        }
    }

    /// What blocks a parked thread, or else the running one.
    fn obstacle(&mut self, parked: Option<u32>, oracle: &mut impl Oracle) -> Option<Obstacle> {
        let threads = self.threads.as_ref()?;
        let (site, values, base) = match parked.and_then(|thread| threads.parked.get(&thread)) {
            Some(stack) => (stack.site, &stack.values, stack.base),
            None => (self.site, &self.values, self.base),
        };
        let get = |operand| match operand {
            Operand::Local(number) => values[base + number as usize],
            _ => values[self.slot(operand)],
        };
        match *self.code.instruction(site) {
            Instruction::Atomic(Some((address, wanted))) => {
                let (address, size) = (get(address), self.code.size_of(LOCK_WORD));
                let word = self.memory.load(address, LOCK_WORD, size, oracle).ok()?;
                ((word != 0) != wanted).then_some(Obstacle::Word(address))
            }
            Instruction::Join(thread) => {
                let thread = get(thread) as u32;
                let runs = thread == threads.current && !threads.has_finished;
                (runs || threads.parked.contains_key(&thread)).then_some(Obstacle::Thread(thread))
            }
            _ => None,
        }
    }

    /// Whether a thread at `site` has nothing left to do but to end the run or to idle for ever.
    fn is_spent(&self, site: Site) -> bool {
        match *self.code.instruction(site) {
            Instruction::Jump(target) => target == site.position,
            ref other => matches!(other, Instruction::Stop(_)),
        }
    }

    /// Passes the turn on if it is over, so that [`Self::site`] is the instruction that runs next.
    pub fn schedule(&mut self, oracle: &mut impl Oracle) -> Result<(), End> {
        let Some(threads) = self.threads.as_ref().filter(|threads| threads.atomic == 0) else {
            return Ok(());
        };
        let goes_on = threads.left > 0
            && !threads.has_finished
            && (threads.is_turn_new || !self.is_spent(self.site));
        if goes_on && self.obstacle(None, oracle).is_none() {
            return Ok(());
        }
        let mut ready = self.live_threads();
        if ready.is_empty() {
            return Err(End::Stopped(Ending::Exit));
        }
        self.memory.work += ready.len() as u64;
        let (first, current) = (ready[0], self.thread());
        ready.retain(|&thread| self.obstacle(Some(thread), oracle).is_none());
        let Some(&fallback) = ready.iter().find(|&&thread| thread == current).or(ready.first())
        else {
            self.switch(first);
            return Err(End::Fault(Fault::Deadlock, self.site));
        };
        let parked = &self.threads.as_ref().expect("code with threads").parked;
        let mut busy = ready.clone();
        busy.retain(|thread| !self.is_spent(parked.get(thread).map_or(self.site, |own| own.site)));
        let turn = oracle.turn(if busy.is_empty() { &ready } else { &busy });
        let turn = turn.unwrap_or(Turn { thread: fallback, ticks: u64::MAX });
        if !ready.contains(&turn.thread) {
            return Err(End::Stopped(Ending::Discard));
        }
        self.switch(turn.thread);
        (self.own().left, self.own().is_turn_new) = (turn.ticks.max(1), true);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn step_thread(&mut self, oracle: &mut impl Oracle) -> Result<(), End> {
        self.schedule(oracle)?;
        let is_tick = self.question.is_tick(self.site);
        let threads = self.own();
        (threads.left, threads.is_turn_new) = (threads.left.saturating_sub(is_tick.into()), false);
        if is_tick && self.question.wanted.contains(Fault::Race) {
            self.watch_accesses()?;
        }
        self.execute(oracle)
    }

    fn watch_accesses(&mut self) -> Result<(), End> {
        let (site, shown) = (self.site, self.visible_site());
        let instruction = self.code.instruction(site);
        for (address, extent, writes) in instruction.touches(self.code) {
            let size = self.measure(extent) as u64;
            let (access, threads) = (Access::at(self.get(address), size, writes), self.own());
            let mut others = threads.footprints.iter().filter(|own| *own.0 != threads.current);
            threads.race = others.find_map(|(&thread, footprint)| {
                let (earlier, site) = footprint.conflicts(access).next()?;
                Some(Race { thread, site, access: earlier, later_writes: writes })
            });
            if threads.race.is_some() {
                return Err(End::Fault(Fault::Race, site));
            }
            let is_plain = threads.atomic == 0 && !matches!(instruction, Instruction::Atomic(_));
            if is_plain && access.object != 0 && !threads.parked.is_empty() {
                threads.footprints.entry(threads.current).or_default().add(access, shown);
            }
        }
        Ok(())
    }

    /// Executes an instruction that only code with threads has.
    pub(super) fn use_threads(&mut self, oracle: &mut impl Oracle) -> Result<(), End> {
        let current = self.thread();
        if self.obstacle(None, oracle).is_some() {
            // Inside an atomic section nobody else can help.
            return Err(End::Stopped(Ending::Discard));
        }
        match *self.code.instruction(self.site) {
            Instruction::Spawn { target, callee, ref arguments } => {
                let mut values = self.values[..self.code.constants.len()].to_vec();
                let base = values.len() + self.code.globals.len();
                values.resize(base, 0);
                values.extend(arguments.iter().map(|&argument| self.get(argument)));
                values.resize(base + self.code.procedures[callee as usize].registers.len(), 0);
                self.memory.work += values.len() as u64 / 8;
                let (site, threads) = (Site { procedure: callee, position: 0 }, self.own());
                threads.newest += 1;
                let thread = threads.newest;
                threads.parked.insert(thread, Stack { site, values, base, callers: Vec::new() });
                self.set(target, thread.into());
            }
            Instruction::Identify(target) => self.set(target, current.into()),
            Instruction::Atomic(wait) => {
                if let Some((address, _)) = wait {
                    let size = self.code.size_of(LOCK_WORD);
                    let word = self.memory.load(self.get(address), LOCK_WORD, size, oracle);
                    word.map_err(|fault| End::Fault(fault, self.site))?;
                }
                self.own().atomic += 1;
                self.own().footprints.remove(&current);
            }
            Instruction::EndAtomic => self.own().atomic = self.own().atomic.saturating_sub(1),
            Instruction::Join(_) => {}
            _ => {
                self.memory.objects.retain(|_, object| {
                    object.thread != current
                        || matches!(object.region, Region::Static | Region::Heap)
                });
                let threads = self.own();
                threads.footprints.remove(&current);
                (threads.has_finished, threads.atomic) = (true, 0);
            }
        }
        Ok(())
    }
}
