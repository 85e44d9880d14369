//! Running with values that are left *open*, because they are inputs or too dear to compute. What is
//! computed from an open value is open, and a branch on one goes both ways. So a process is followed
//! from one external call to the next, and its bulk data costs nothing unless it steers.

use super::threads::Stack;
use super::{End, Machine, Oracle};
use crate::memory::{Bytes, Memory, Object};
use crate::{
    Access, Code, Ending, Fault, Instruction, Kind, Operand, Operation, Origin, Question, Site,
    split_pointer,
};
use quod_base::{Budget, Map, OrderedMap, Stopped};
use std::hash::{Hash, Hasher};

/// The top bits of an open value. Below them are the object of a pointer, if known, and the causes.
const MARK: u128 = 0xfedc_0be1 << 96;

/// The reasons why a value is open, as a set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Open(pub u8);

impl Open {
    /// Nothing has set it.
    pub const UNSET: Self = Self(1);
    /// It comes from outside the program.
    pub const INPUT: Self = Self(2);
    /// It was in a large object.
    pub const LARGE: Self = Self(4);
    /// A long loop has computed it.
    pub const LOOP: Self = Self(8);

    /// The reasons of a value, if it is open.
    #[inline]
    pub fn of(value: u128) -> Option<Self> {
        (value >> 96 == MARK >> 96).then_some(Self(value as u8))
    }

    /// The open value with these reasons.
    pub fn value(self) -> u128 {
        MARK | u128::from(self.0)
    }

    /// Whether the two sets share a reason.
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Both sets together.
    pub fn and(self, other: Option<Self>) -> Self {
        Self(self.0 | other.unwrap_or_default().0)
    }

    /// What covers two values. Pointers into one object stay that.
    fn cover(self, one: u128, other: u128, kind: Kind) -> u128 {
        let object = split_pointer(one).0;
        let is_kept = kind == Kind::Pointer && object == split_pointer(other).0;
        match one == other {
            true => one,
            false => {
                self.and(Self::of(one)).and(Self::of(other)).value()
                    | u128::from(if is_kept { object } else { 0 }) << 64
            }
        }
    }
}

/// What is left open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Detail {
    /// The content of objects from this size upwards.
    pub large: u64,
    /// What loops compute after this many rounds since the last external call.
    pub long: u64,
    /// If this is given, every input has this value, and what is not set is zero.
    pub input: Option<u32>,
}

impl Oracle for Detail {
    fn choose(&mut self, _: Site, kind: Kind, origin: Origin) -> u128 {
        let number = self.input.filter(|_| origin != Origin::Indeterminate).unwrap_or(0).into();
        match kind {
            Kind::Float(_) => Operation::Convert(kind).apply(Kind::unsigned(32), [number, 0, 0]).0,
            _ => number,
        }
    }

    fn garbage(&mut self, _: u32, _: u64) -> u8 {
        0
    }
}

/// Why a process has come to rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rest {
    /// It is at an [`Instruction::External`].
    Calls,
    /// Its run is over.
    Ends(End),
    /// It is about to make an access that conflicts with the guarded one at this position.
    Touches(usize, Access),
    /// It needs a value that is open.
    Needs(Open),
}

/// A run between two steps, which borrows nothing.
#[derive(Clone)]
pub struct Process {
    stack: Stack,
    memory: Memory,
}

/// The ways in which a process can go on.
pub struct Outcomes {
    /// Where it can come to rest. There are several only if open values steer it.
    pub all: Vec<(Process, Rest)>,
    /// The reasons of the values that have steered it.
    pub guessed: Open,
}

impl Process {
    /// A process before its first step.
    pub fn new(question: &Question) -> Self {
        Machine::new(question).pause()
    }

    /// The instruction that is next, then the unfinished calls from the innermost.
    pub fn sites(&self) -> impl Iterator<Item = Site> + '_ {
        [self.stack.site].into_iter().chain(self.stack.callers.iter().rev().map(|caller| caller.0))
    }

    /// The value of an operand of the running procedure, which may be open.
    pub fn get(&self, code: &Code, operand: Operand) -> u128 {
        self.stack.values[super::slot(code, self.stack.base, operand)]
    }

    /// Ends the external call that the process is at.
    pub fn give(&mut self, code: &Code, result: u128) {
        if let Some(target) = code.instruction(self.stack.site).target() {
            self.stack.values[super::slot(code, self.stack.base, target)] = result;
        }
        self.stack.site.position += 1;
    }

    /// The size of the object that a pointer points into, if that lives.
    pub fn size(&self, address: u128) -> Option<u64> {
        self.memory.objects.get(&split_pointer(address).0).map(|object| object.size)
    }

    /// The address of a pointer.
    pub fn expose(&mut self, address: u128) -> Result<u128, Fault> {
        self.memory.expose(address)
    }

    /// The pointer at `distance` from another. Between objects that have addresses, it may leave one.
    pub fn displaced(&self, address: u128, distance: i64) -> u128 {
        let (object, offset) = split_pointer(address);
        let offset = offset.wrapping_add_signed(distance);
        match self.memory.addresses.find(object).or((object == 0).then_some(0)) {
            Some(start) => self.memory.locate(start.wrapping_add(offset).into()),
            None => crate::pointer(object, offset),
        }
    }

    /// A value in memory, which may be open.
    pub fn load(
        &mut self,
        code: &Code,
        address: u128,
        kind: Kind,
        mut detail: Detail,
    ) -> Result<u128, Fault> {
        self.memory.load_partly(address, kind, code.size_of(kind), &mut detail)
    }

    /// Writes a value, which may be open.
    pub fn store(
        &mut self,
        code: &Code,
        address: u128,
        kind: Kind,
        value: u128,
        detail: Detail,
    ) -> Result<(), Fault> {
        self.memory.store_partly(address, kind, code.size_of(kind), value, detail)
    }

    /// A copy of some memory for another process. Pointers mean nothing there, and become open.
    pub fn read(&mut self, address: u128, size: u64, detail: Detail) -> Result<Bytes, Fault> {
        self.memory.read_partly(address, size, detail).map(Bytes::without_pointers)
    }

    /// Writes a block.
    pub fn write(&mut self, address: u128, bytes: &Bytes, detail: Detail) -> Result<(), Fault> {
        self.memory.write_partly(address, bytes, detail)
    }

    /// Each register that can still matter, by its position among the values. The process must be at
    /// a call, or at the target of a jump.
    fn live<'a>(&'a self, question: &'a Question) -> impl Iterator<Item = (usize, Kind)> + 'a {
        let (code, flow, stack) = (&question.code, &question.flow, &self.stack);
        let frames = stack.callers.iter().copied().chain([(stack.site, stack.base)]);
        let locals = frames.flat_map(move |(site, base)| {
            let registers = &code.procedures[site.procedure as usize].registers;
            flow.live(site)
                .iter()
                .map(move |own| (base + own as usize, registers[own as usize].kind))
        });
        let global =
            |own: u32| (code.constants.len() + own as usize, code.globals[own as usize].kind);
        locals.chain(flow.globals.iter().map(global))
    }

    /// Feeds all that can still matter to `hasher`. The process must be at an external call.
    pub fn hash(&self, question: &Question, hasher: &mut impl Hasher) {
        self.sites().for_each(|site| site.hash(hasher));
        self.live(question).for_each(|(slot, _)| self.stack.values[slot].hash(hasher));
        self.memory.hash(hasher);
    }

    /// A hash of its place and its registers alone, which is quick to take.
    pub fn sample(&self, question: &Question) -> u64 {
        let mut digest = crate::Digest::default();
        self.stack.site.hash(&mut digest);
        self.live(question).for_each(|(slot, _)| digest.write_u64(self.stack.values[slot] as u64));
        digest.finish()
    }

    /// Makes this cover `other`, which is at the same place. Tells whether that has changed it, unless
    /// their objects differ.
    fn cover(&mut self, other: &Self, question: &Question, cause: Open) -> Option<bool> {
        let mut has_changed = self.memory.cover(&other.memory, cause)?;
        for (slot, kind) in self.live(question).collect::<Vec<_>>() {
            let own = &mut self.stack.values[slot];
            let both = cause.cover(*own, other.stack.values[slot], kind);
            has_changed |= std::mem::replace(own, both) != both;
        }
        Some(has_changed)
    }

    /// Runs up to the next external call, which uses the process up. No access may conflict with one of `guarded`.
    ///
    /// Once a value is guessed, all states at one place are joined, so that each loop soon stops changing
    /// anything. The faults of such states are not looked at: they need not be real.
    pub fn advance(
        &mut self,
        question: &Question,
        detail: Detail,
        guarded: &[Access],
        budget: &Budget,
    ) -> Result<Outcomes, Stopped> {
        let stack =
            Stack { site: self.stack.site, values: Vec::new(), base: 0, callers: Vec::new() };
        let first = std::mem::replace(self, Self { stack, memory: Memory::new(&Code::default()) });
        let (mut waiting, mut guessed, mut steps) = (vec![first], Open::default(), 0u64);
        let mut joined: Map<Vec<Site>, Self> = Map::default();
        let mut rests: OrderedMap<Vec<Site>, (Self, Rest)> = OrderedMap::default();
        let needs = |process, open, guessed: Open| {
            Ok(Outcomes { all: vec![(process, Rest::Needs(guessed.and(Some(open))))], guessed })
        };
        while let Some(process) = waiting.pop() {
            let mut machine = Machine::resume(question, process);
            let rest = loop {
                steps += 1;
                if steps.is_multiple_of(1 << 16) {
                    budget.poll()?;
                }
                let rounds = machine.rounds;
                let ways = match machine.step_partly(detail, guarded) {
                    Ok(None) if rounds == machine.rounds => continue,
                    Ok(None) if guessed.0 == 0 && rounds < detail.long => {
                        continue;
                    }
                    Ok(None) => (
                        if guessed.0 == 0 { Open::LOOP } else { guessed },
                        vec![machine.site.position],
                    ),
                    Ok(Some((open, ways))) => (open, ways.into()),
                    Err(rest) => break Some((machine.pause(), rest)),
                };
                guessed = guessed.and(Some(ways.0));
                let mut process = machine.pause();
                for position in ways.1 {
                    process.stack.site.position = position;
                    let mut is_new = false;
                    let known = joined.entry(process.sites().collect()).or_insert_with(|| {
                        is_new = true;
                        process.clone()
                    });
                    match known.cover(&process, question, guessed) {
                        Some(has_changed) => {
                            waiting.extend((is_new || has_changed).then(|| known.clone()))
                        }
                        None => return needs(process, guessed, guessed),
                    }
                }
                budget.poll()?;
                break None;
            };
            let Some((process, rest)) = rest else { continue };
            let is_wanted = |fault| question.wanted.contains(fault);
            match (rest, rests.get_mut(&process.sites().collect::<Vec<_>>())) {
                (Rest::Needs(open), _) => return needs(process, open, guessed),
                (Rest::Ends(End::Fault(fault, _)), _) if guessed.0 != 0 && !is_wanted(fault) => {}
                (Rest::Ends(End::Stopped(Ending::Abort | Ending::Discard)), _)
                    if guessed.0 != 0 => {}
                (Rest::Calls, Some((known, _))) => {
                    if known.cover(&process, question, guessed).is_none() {
                        return needs(process, guessed, guessed);
                    }
                }
                _ => _ = rests.insert(process.sites().collect(), (process, rest)),
            }
        }
        Ok(Outcomes { all: rests.into_values().collect(), guessed })
    }
}

impl<'a> Machine<'a> {
    fn pause(self) -> Process {
        let Self { site, values, base, callers, memory, .. } = self;
        Process { stack: Stack { site, values, base, callers }, memory }
    }

    fn resume(question: &'a Question, process: Process) -> Self {
        Self::with(question, process.stack, process.memory)
    }

    /// Executes one instruction, unless it is a branch on an open value; then gives its two ways.
    #[inline(always)]
    fn step_partly(
        &mut self,
        mut detail: Detail,
        guarded: &[Access],
    ) -> Result<Option<(Open, [u32; 2])>, Rest> {
        let (instruction, mut open) = (&self.instructions[self.site.position as usize], None);
        instruction.reads(|operand| {
            if let Some(own) = Open::of(self.get(operand)) {
                open = Some(own.and(open));
            }
        });
        let result = match (instruction, open) {
            (&Instruction::Compute { operation, operands, .. }, Some(open)) => {
                let [first, second, third] = operands.map(|operand| self.get(operand));
                match operation {
                    Operation::Copy => first,
                    Operation::IsKnown => 1,
                    Operation::Select if Open::of(third).is_none() => {
                        if third != 0 {
                            first
                        } else {
                            second
                        }
                    }
                    Operation::Advance => open.value() | u128::from(split_pointer(first).0) << 64,
                    _ => open.value(),
                }
            }
            (&Instruction::Branch { then, otherwise, .. }, Some(open)) => {
                return Ok(Some((open, [otherwise, then])));
            }
            (&Instruction::Havoc { origin, .. }, _)
                if detail.input.is_none() || origin == Origin::Inexact =>
            {
                // What a library leaves open, such as the time, is no fault of the program's.
                let is_unset = origin == Origin::Indeterminate && !self.code.is_hidden(self.site);
                if is_unset { Open::UNSET } else { Open::INPUT }.value()
            }
            (Instruction::External { .. }, _) => return Err(Rest::Calls),
            (&Instruction::Allocate { size, region, zeroed, .. }, None) => {
                let object = Object::new(
                    self.get(size) as u64,
                    region,
                    zeroed,
                    self.visible_site(),
                    self.callers.len(),
                );
                self.memory
                    .allocate_again(object)
                    .map_err(|fault| Rest::Ends(End::Fault(fault, self.site)))?
            }
            (
                Instruction::Allocate { .. }
                | Instruction::Measure { .. }
                | Instruction::Release { .. },
                Some(open),
            ) => {
                return Err(Rest::Needs(open));
            }
            (
                Instruction::Load { .. }
                | Instruction::Store { .. }
                | Instruction::Move { .. }
                | Instruction::Fill { .. },
                _,
            ) => {
                self.touch(instruction, guarded)?;
                self.use_memory_partly(instruction, open, detail)
                    .map_err(|fault| Rest::Ends(End::Fault(fault, self.site)))?
            }
            _ => {
                if let Instruction::Release { .. } = instruction {
                    self.touch(instruction, guarded)?;
                }
                return self.execute(&mut detail).map(|()| None).map_err(Rest::Ends);
            }
        };
        instruction.target().into_iter().for_each(|target| self.set(target, result));
        self.site.position += 1;
        Ok(None)
    }

    /// Refuses an access whose object is open, or that may conflict with a guarded one.
    fn touch(&self, instruction: &Instruction, guarded: &[Access]) -> Result<(), Rest> {
        for (address, extent, writes) in instruction.touches(self.code) {
            let (address, size) = (self.get(address), self.measure(extent));
            let open = Open::of(address).map(|own| own.and(Open::of(size))).or(Open::of(size));
            let exact = Access::at(address, size as u64, writes);
            let access =
                if open.is_some() { Access { start: 0, end: u64::MAX, ..exact } } else { exact };
            match (guarded.iter().position(|own| own.conflicts(access)), open) {
                (Some(position), None) => return Err(Rest::Touches(position, access)),
                (hit, Some(open))
                    if hit.is_some() || access.object == 0 && (writes || !guarded.is_empty()) =>
                {
                    return Err(Rest::Needs(open));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// `open` has the reasons of all that `instruction` reads.
    fn use_memory_partly(
        &mut self,
        instruction: &Instruction,
        open: Option<Open>,
        mut detail: Detail,
    ) -> Result<u128, Fault> {
        match (instruction, open) {
            (Instruction::Load { .. }, Some(open)) => return Ok(open.value()),
            (&Instruction::Load { kind, address, .. }, _) => {
                return self.memory.load_partly(
                    self.get(address),
                    kind,
                    self.code.size_of(kind),
                    &mut detail,
                );
            }
            (&Instruction::Store { kind, address, value }, _)
                if Open::of(self.get(address)).is_none() =>
            {
                self.memory.store_partly(
                    self.get(address),
                    kind,
                    self.code.size_of(kind),
                    self.get(value),
                    detail,
                )?
            }
            (
                &Instruction::Store { address: to, .. }
                | &Instruction::Move { to, .. }
                | &Instruction::Fill { to, .. },
                Some(open),
            ) => self.memory.blur(split_pointer(self.get(to)).0, open),
            (&Instruction::Move { to, from, size }, _) if self.get(size) > 0 => {
                let bytes =
                    self.memory.read_partly(self.get(from), self.get(size) as u64, detail)?;
                self.memory.write_partly(self.get(to), &bytes, detail)?
            }
            (&Instruction::Fill { to, byte, size }, _)
                if self
                    .object(split_pointer(self.get(to)).0)
                    .is_none_or(|own| own.0 < detail.large) =>
            {
                self.memory.fill(self.get(to), self.get(byte) as u8, self.get(size) as u64)?
            }
            _ => {}
        }
        Ok(0)
    }
}
