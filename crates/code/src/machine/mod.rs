//! The reference interpreter. Every counterexample is replayed here.

mod partial;
mod threads;

pub use partial::{Detail, Open, Outcomes, Process, Rest};
pub use threads::{Obstacle, Race};

use crate::memory::{Memory, Object};
use crate::repetition::Repetition;
use crate::{
    Code, Ending, Extent, Fault, Instruction, Kind, Operand, Operation, Origin, Question, Region,
    Site, Treatment, Turn, split_pointer,
};
use quod_base::{Budget, Stopped};
use threads::{Stack, Threads};

/// How many registers all running procedures may have together.
const MOST_REGISTERS: usize = 1 << 25;

/// Makes the choices of a run.
pub trait Oracle {
    /// The value that the instruction at `site` makes, if it is needed; others make zero. Bits that `kind` lacks are dropped.
    fn choose(&mut self, site: Site, kind: Kind, origin: Origin) -> u128;

    /// A byte that is read before it is written. It is asked for once.
    fn garbage(&mut self, object: u32, offset: u64) -> u8;

    /// Who runs next, in code with threads; those in `ready` can do something. Without an answer, each
    /// thread runs for as long as it can.
    fn turn(&mut self, _ready: &[u32]) -> Option<Turn> {
        None
    }
}

/// How a run ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// By itself.
    Stopped(Ending),
    /// By a fault that the question does not ignore. For a heap object, the site is its allocation.
    Fault(Fault, Site),
    /// Never: it has come back to a state.
    Repeats(Site),
    /// The calls nest deeper than the interpreter follows.
    TooDeep,
}

impl End {
    /// Whether this end refutes the claim of `question`.
    pub fn refutes(self, question: &Question) -> bool {
        match self {
            Self::Fault(fault, _) => question.treatment(fault) == Treatment::Violates,
            Self::Repeats(_) => question.termination,
            Self::Stopped(_) | Self::TooDeep => false,
        }
    }
}

/// A run in progress.
#[derive(Clone)]
pub struct Machine<'a> {
    question: &'a Question,
    code: &'a Code,
    instructions: &'a [Instruction],
    site: Site,
    /// The constants, the globals, and then the registers of each running procedure.
    values: Vec<u128>,
    /// Where the registers of the running procedure start.
    base: usize,
    /// Each unfinished call, with the start of its caller's registers.
    callers: Vec<(Site, usize)>,
    memory: Memory,
    repetition: Repetition,
    /// The rounds of loops so far.
    rounds: u64,
    threads: Option<Box<Threads>>,
}

/// Where the value of `operand` is, if the registers of its procedure start at `base`.
#[inline(always)]
fn slot(code: &Code, base: usize, operand: Operand) -> usize {
    match operand {
        Operand::Local(number) => base + number as usize,
        Operand::Global(number) => code.constants.len() + number as usize,
        Operand::Constant(number) => number as usize,
    }
}

impl<'a> Machine<'a> {
    /// A run before its first step.
    pub fn new(question: &'a Question) -> Self {
        let code = &*question.code;
        let mut values: Vec<u128> = code.constants.iter().map(|constant| constant.1).collect();
        let base = values.len() + code.globals.len();
        values.resize(base + code.procedures[0].registers.len(), 0);
        let stack = Stack { site: Site::default(), values, base, callers: Vec::new() };
        let threads = question.flow.has_threads.then(Box::default);
        Self { threads, ..Self::with(question, stack, Memory::new(code)) }
    }

    fn with(question: &'a Question, stack: Stack, memory: Memory) -> Self {
        let (code, Stack { site, values, base, callers }) = (&*question.code, stack);
        Self {
            question,
            code,
            instructions: &code.procedures[site.procedure as usize].instructions,
            site,
            values,
            base,
            callers,
            memory,
            repetition: Repetition::default(),
            rounds: 0,
            threads: None,
        }
    }

    /// The instruction that is next, or that has ended the run.
    pub fn site(&self) -> Site {
        self.site
    }

    /// The unfinished calls, outermost first.
    pub fn callers(&self) -> impl DoubleEndedIterator<Item = Site> + ExactSizeIterator + '_ {
        self.callers.iter().map(|caller| caller.0)
    }

    /// The innermost of [`Self::site`] and the callers that is in the user's source.
    pub fn visible_site(&self) -> Site {
        let mut sites = [self.site].into_iter().chain(self.callers().rev());
        sites.find(|&site| !self.code.is_hidden(site)).unwrap_or(self.site)
    }

    /// The size of a live object, and where it was allocated.
    pub fn object(&self, number: u32) -> Option<(u64, Region, Site)> {
        self.memory.objects.get(&number).map(|object| (object.size, object.region, object.site))
    }

    /// Whether the run has read a pointer as an integer.
    pub fn uses_addresses(&self) -> bool {
        !self.memory.addresses.exposed().is_empty()
    }

    #[inline(always)]
    fn slot(&self, operand: Operand) -> usize {
        slot(self.code, self.base, operand)
    }

    /// The bits of an operand of the running procedure.
    #[inline(always)]
    pub fn get(&self, operand: Operand) -> u128 {
        self.values[self.slot(operand)]
    }

    /// How many bytes `extent` stands for now.
    fn measure(&self, extent: Extent) -> u128 {
        match extent {
            Extent::Fixed(size) => size.into(),
            Extent::Given(size) => self.get(size),
            Extent::Whole => u64::MAX.into(),
        }
    }

    #[inline(always)]
    fn set(&mut self, target: Operand, value: u128) {
        let slot = self.slot(target);
        self.values[slot] = value;
    }

    /// Runs to the end.
    pub fn finish(&mut self, oracle: &mut impl Oracle, budget: &Budget) -> Result<End, Stopped> {
        loop {
            if let Some(end) = self.run(oracle, &mut (1 << 20)) {
                return Ok(end);
            }
            budget.poll()?;
        }
    }

    /// Runs until the end, or until `fuel` has been used up at about one for each step.
    pub fn run(&mut self, oracle: &mut impl Oracle, fuel: &mut u64) -> Option<End> {
        while *fuel > 0 {
            *fuel = fuel.saturating_sub(1 + std::mem::take(&mut self.memory.work));
            if let Err(end) = self.step(oracle) {
                return Some(end);
            }
        }
        None
    }

    /// Executes one instruction.
    #[inline(always)]
    pub fn step(&mut self, oracle: &mut impl Oracle) -> Result<(), End> {
        if self.threads.is_some() { self.step_thread(oracle) } else { self.execute(oracle) }
    }

    #[inline(always)]
    fn execute(&mut self, oracle: &mut impl Oracle) -> Result<(), End> {
        match self.instructions[self.site.position as usize] {
            Instruction::Compute { operation: Operation::Expose, .. }
                if !self.question.flow.needed(self.site) => {}
            Instruction::Compute { operation: Operation::Expose | Operation::Locate, .. } => {
                self.use_memory(oracle)?
            }
            Instruction::Compute { target, operation, kind, checked, operands } => {
                let third = if operation.arity() > 2 { self.get(operands[2]) } else { 0 };
                let (value, fault) =
                    operation.apply(kind, [self.get(operands[0]), self.get(operands[1]), third]);
                if let Some(fault) = fault
                    && (checked || fault != Fault::Overflow)
                    && self.question.flow.needed(self.site)
                {
                    self.fail(fault)?;
                }
                self.set(target, value);
            }
            Instruction::Branch { condition, then, otherwise } => {
                self.site.position = if self.get(condition) != 0 { then } else { otherwise };
                return Ok(());
            }
            Instruction::Jump(target) => {
                let back = target <= std::mem::replace(&mut self.site.position, target);
                return if back { self.next_round() } else { Ok(()) };
            }
            Instruction::Havoc { target, origin } => {
                let kind = self.code.kind(self.site.procedure, target);
                let is_needed = self.question.flow.needed(self.site);
                let bits = if is_needed {
                    oracle.choose(self.site, kind, origin) & kind.mask()
                } else {
                    0
                };
                self.set(target, bits);
            }
            Instruction::Call { callee, ref arguments, .. } => return self.call(callee, arguments),
            Instruction::Return(result) => self.leave(result),
            Instruction::Fail(fault) => self.fail(fault)?,
            Instruction::Stop(ending) => return self.stop(ending),
            Instruction::External { .. } => self.fail(Fault::Unmodelled)?,
            Instruction::Spawn { .. }
            | Instruction::Identify(_)
            | Instruction::Atomic(_)
            | Instruction::EndAtomic
            | Instruction::Join(_)
            | Instruction::Finish => self.use_threads(oracle)?,
            _ => self.use_memory(oracle)?,
        }
        self.site.position += 1;
        Ok(())
    }

    #[cold]
    fn fail(&self, fault: Fault) -> Result<(), End> {
        match self.question.treatment(fault) {
            Treatment::Ignored => Ok(()),
            _ => Err(End::Fault(fault, self.site)),
        }
    }

    #[inline(never)]
    fn use_memory(&mut self, oracle: &mut impl Oracle) -> Result<(), End> {
        let instruction = &self.instructions[self.site.position as usize];
        let nothing = |()| 0;
        let result = match *instruction {
            Instruction::Load { kind, address, .. } => {
                self.memory.load(self.get(address), kind, self.code.size_of(kind), oracle)
            }
            Instruction::Store { kind, address, value } => self
                .memory
                .store(self.get(address), kind, self.code.size_of(kind), self.get(value))
                .map(nothing),
            Instruction::Allocate { size, region, zeroed, .. } => {
                let (size, depth) = (self.get(size) as u64, self.callers.len());
                let mut object = Object::new(size, region, zeroed, self.visible_site(), depth);
                object.thread = self.thread();
                self.memory.allocate(object)
            }
            Instruction::Release { address, region } => {
                self.memory.release(self.get(address), region).map(nothing)
            }
            Instruction::Measure { address, .. } => {
                self.memory.measure(self.get(address), Region::Heap).map(u128::from)
            }
            Instruction::Move { to, from, size } => self
                .memory
                .copy(self.get(to), self.get(from), self.get(size) as u64, oracle)
                .map(nothing),
            Instruction::Fill { to, byte, size } => self
                .memory
                .fill(self.get(to), self.get(byte) as u8, self.get(size) as u64)
                .map(nothing),
            Instruction::Compute { operation: Operation::Expose, operands, .. } => {
                self.memory.expose(self.get(operands[0]))
            }
            Instruction::Compute { operands, .. } => Ok(self.memory.locate(self.get(operands[0]))),
            _ => unreachable!("{instruction:?} uses no memory"),
        };
        let value = result.map_err(|fault| End::Fault(fault, self.site))?;
        instruction.target().into_iter().for_each(|target| self.set(target, value));
        Ok(())
    }

    fn call(&mut self, callee: u32, arguments: &[Operand]) -> Result<(), End> {
        let (base, procedure) = (self.values.len(), &self.code.procedures[callee as usize]);
        if base + self.callers.len() > MOST_REGISTERS {
            return Err(End::TooDeep);
        }
        arguments.iter().for_each(|&argument| self.values.push(self.get(argument)));
        self.values.resize(base + procedure.registers.len(), 0);
        self.callers.push((self.site, self.base));
        (self.site, self.base) = (Site { procedure: callee, position: 0 }, base);
        self.instructions = &procedure.instructions;
        if self.question.flow.effects[callee as usize].recursive { self.watch() } else { Ok(()) }
    }

    fn leave(&mut self, result: Option<Operand>) {
        let (value, depth) = (result.map_or(0, |result| self.get(result)), self.callers.len());
        if self.question.flow.effects[self.site.procedure as usize].frame_objects {
            let thread = self.thread();
            self.memory.objects.retain(|_, object| {
                object.region != Region::Frame || object.depth < depth || object.thread != thread
            });
        }
        self.values.truncate(self.base);
        (self.site, self.base) = self.callers.pop().expect("the first procedure never returns");
        self.instructions = &self.code.procedures[self.site.procedure as usize].instructions;
        self.repetition.returned(depth - 1);
        let call = &self.instructions[self.site.position as usize];
        call.target().into_iter().for_each(|target| self.set(target, value));
    }

    #[inline]
    fn next_round(&mut self) -> Result<(), End> {
        self.rounds += 1;
        if self.rounds.is_multiple_of(64)
            && let Some(counting) = self.question.flow.counting(self.code, self.site)
        {
            for (register, value) in counting
                .skip(|operand| Some(self.get(operand)).filter(|&bits| Open::of(bits).is_none()))
                .unwrap_or_default()
            {
                self.set(register, value);
            }
        }
        // An object that is lost stays lost, so a late look finds it too.
        if self.rounds.is_power_of_two() {
            self.find_leak(true)?;
        }
        self.watch()
    }

    #[inline]
    fn watch(&mut self) -> Result<(), End> {
        if !self.question.termination {
            return Ok(());
        }
        let (flow, globals) = (&self.question.flow, self.code.constants.len());
        let locals =
            flow.live(self.site).iter().map(|register| self.values[self.base + register as usize]);
        let values =
            locals.chain(flow.globals.iter().map(|global| self.values[globals + global as usize]));
        let repeats = self.repetition.visit(self.site, self.callers.len(), values, &self.memory);
        if repeats { Err(End::Repeats(self.site)) } else { Ok(()) }
    }

    fn stop(&self, ending: Ending) -> Result<(), End> {
        if ending == Ending::Forbidden {
            return Err(End::Fault(Fault::Undefined, self.site));
        } else if ending != Ending::Discard {
            self.find_leak(false)?;
            let heap = self.memory.objects.iter().filter(|entry| entry.1.region == Region::Heap);
            if let Some((_, object)) = heap
                .min_by_key(|entry| entry.0)
                .filter(|_| self.question.wanted.contains(Fault::Unreleased))
            {
                return Err(End::Fault(Fault::Unreleased, object.site));
            }
        }
        Err(End::Stopped(ending))
    }

    fn find_leak(&self, goes_on: bool) -> Result<(), End> {
        if !self.question.wanted.contains(Fault::Leak) {
            return Ok(());
        }
        let flow = &self.question.flow;
        let own = if goes_on { flow.live(self.site) } else { flow.roots(self.site.procedure) };
        let frames =
            self.callers.iter().map(|&(site, base)| (flow.live(site), site.procedure, base));
        let mut roots = Vec::new();
        for (live, procedure, base) in frames.chain([(own, self.site.procedure, self.base)]) {
            let registers = &self.code.procedures[procedure as usize].registers;
            let pointers =
                live.iter().filter(|&register| registers[register as usize].kind == Kind::Pointer);
            roots.extend(pointers.map(|register| self.values[base + register as usize]));
        }
        let globals = flow
            .globals
            .iter()
            .filter(|&global| self.code.globals[global as usize].kind == Kind::Pointer);
        roots.extend(globals.map(|global| self.get(Operand::Global(global))));
        // Which of their registers are live is not worth knowing.
        let parked = self.threads.iter().flat_map(|threads| threads.parked.values());
        roots.extend(parked.flat_map(|stack| &stack.values[self.code.constants.len()..]));
        let Some(lost) =
            self.memory.lost(roots.into_iter().map(|root| split_pointer(root).0).collect())
        else {
            return Ok(());
        };
        // An integer may still hold the address of an object, and so lead to others.
        let mut exposed =
            self.memory.addresses.exposed().iter().filter_map(|entry| self.object(entry.0));
        let fault = if exposed.any(|object| object.1 == Region::Heap) {
            Fault::Unmodelled
        } else {
            Fault::Leak
        };
        Err(End::Fault(fault, self.memory.objects[&lost].site))
    }
}
