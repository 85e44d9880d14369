//! The symbolic executor: the meaning of each instruction on a state whose values are terms. It stops
//! at every change of control, and leaves to an engine which state goes on and which are joined.

mod cells;
mod conditions;
mod history;
mod intervals;
mod join;
mod knowledge;
mod leaks;
mod memory;
mod state;

pub(crate) use cells::{Content, Object};
pub(crate) use history::{Event, History, Recorder};
pub(crate) use knowledge::Knowledge;
pub(crate) use state::{Frame, Guard, State};

use crate::algebra::{Algebra, Encoding, Value};
use crate::map::SharedMap;
use conditions::Link;
use quod_base::{Budget, Map, Stopped};
use quod_code::{
    Addresses, Code, Ending, Fault, Instruction, Kind, Operand, Operation, Question, Site,
    Treatment,
};
use quod_term::{Term, Terms};
use std::rc::Rc;

/// Why a state has stopped.
pub(crate) enum Next {
    /// It has jumped forwards. `tested` says that a known condition chose between two positions, and
    /// gives the one not taken.
    Jumped { tested: Option<u32> },
    /// It has jumped back to the head of a loop.
    Round,
    /// It has split, and this is the other part. Both may have jumped.
    Forked(Box<State>),
    /// It is at a call of this procedure.
    Call(u32),
    /// It is at a return.
    Return,
    /// It is over.
    Ended,
    /// It is at an instruction that other threads can notice; see [`Executor::pauses`].
    Shared,
}

/// A condition under which something goes wrong.
#[derive(Clone, Copy)]
pub(crate) struct Failure {
    pub condition: Term,
    pub history: History,
    /// Whether that refutes the claim. If not, it is the executor that cannot follow such a run.
    pub refutes: bool,
}

/// Why a state goes no further.
pub(crate) enum Halt {
    Over,
    Stopped(Stopped),
}

impl From<Stopped> for Halt {
    fn from(stopped: Stopped) -> Self {
        Self::Stopped(stopped)
    }
}

pub(crate) type Stepped<T> = Result<T, Halt>;

pub(crate) fn declined<T>(reason: &str) -> Stepped<T> {
    Err(Stopped::Declined(reason.into()).into())
}

pub(crate) struct Executor<'a> {
    pub question: &'a Question,
    pub code: &'a Code,
    pub algebra: Algebra<'a>,
    pub budget: Budget,
    pub failures: Vec<Failure>,
    /// The conditions under which the program finishes.
    pub exits: Vec<Term>,
    /// The instructions executed so far.
    pub steps: u64,
    pub addresses: Addresses,
    /// If this is set, every condition is decided as it is met, so every state can really be reached.
    pub knowledge: Option<Knowledge>,
    /// If this is set, an object is numbered by the calls that lead to its allocation.
    pub sites: Option<Map<Vec<Site>, u32>>,
    /// The objects that a variable for an object's number may stand for.
    pub aliases: Map<Term, Vec<u32>>,
    /// The kinds of the globals, and of any values that an engine keeps after them.
    pub global_kinds: Vec<Kind>,
    /// An object with more elements than this becomes an array term once an offset is unknown.
    pub most_cells: u64,
    /// Whether exact reasoning splits a state on a variable with few values, where that is cheaper.
    pub enumerates: bool,
    /// Whether it stops before each instruction that [`Question::is_tick`].
    pub pauses: bool,
    /// The pointers of the threads that a state does not hold.
    pub other_roots: Vec<Value>,
    /// How often a fault that does not count has ended some runs.
    pub cuts: u64,
    links: Vec<Link>,
    events: Vec<(History, Event)>,
    newest_object: u32,
    /// What stands for memory that has not been written: by object, offset (none for an array) and kind.
    pub garbage: Map<(u32, Option<u64>, Kind), Term>,
    /// The results of recursive functions of known numbers.
    results: Map<(u32, Rc<[u128]>), Value>,
}

impl<'a> Executor<'a> {
    pub fn new(
        question: &'a Question,
        terms: &'a mut Terms,
        budget: &Budget,
        encoding: Encoding,
    ) -> Self {
        let code = &*question.code;
        Self {
            question,
            code,
            algebra: Algebra::new(terms, encoding),
            budget: budget.clone(),
            failures: Vec::new(),
            exits: Vec::new(),
            steps: 0,
            addresses: Addresses::new(code.address_kind()),
            knowledge: None,
            sites: None,
            aliases: Map::default(),
            global_kinds: code.globals.iter().map(|global| global.kind).collect(),
            most_cells: 256,
            enumerates: true,
            pauses: false,
            other_roots: Vec::new(),
            cuts: 0,
            links: vec![Link::ROOT],
            events: vec![(History::EMPTY, Event::Start)],
            newest_object: code.statics.len() as u32,
            garbage: Map::default(),
            results: Map::default(),
        }
    }

    /// A state at the first instruction of `procedure`, in which all is zero and no object exists.
    pub fn blank(&self, procedure: u32) -> State {
        State {
            frame: Frame::new(self.code, procedure),
            globals: vec![Value::ZERO; self.global_kinds.len()].into(),
            objects: SharedMap::default(),
            guard: Guard::default(),
            history: History::EMPTY,
        }
    }

    /// What a proof by `method` with this executor relies on.
    pub fn trusted(&self, method: &str) -> Vec<String> {
        let (uses_addresses, theorem) =
            (!self.addresses.exposed().is_empty(), "the theorem on double rounding");
        [
            Some(method),
            uses_addresses.then_some(crate::ONE_LAYOUT),
            self.algebra.has_narrowed.then_some(theorem),
        ]
        .into_iter()
        .flatten()
        .map(String::from)
        .collect()
    }

    /// The state in which runs start.
    pub fn start(&self) -> State {
        State { objects: self.statics(), ..self.blank(0) }
    }

    #[inline]
    pub fn get(&mut self, state: &mut State, operand: Operand) -> Value {
        let value = match operand {
            Operand::Local(number) => state.frame.registers[number as usize],
            Operand::Global(number) => state.globals[number as usize],
            Operand::Constant(number) => {
                return Value::Known(self.code.constants[number as usize].1);
            }
        };
        if value.known().is_some() || !state.guard.has_pins {
            return value;
        }
        let settled =
            self.settle(&state.guard, value, self.code.kind(state.frame.site.procedure, operand));
        if settled != value {
            state.set(operand, settled);
        }
        settled
    }

    /// Executes instructions until control changes.
    pub fn run(&mut self, state: &mut State) -> Result<Next, Stopped> {
        loop {
            if self.pauses && self.question.is_tick(state.frame.site) {
                return Ok(Next::Shared);
            }
            match self.advance(state) {
                Ok(None) => {}
                Ok(Some(next)) => return Ok(next),
                Err(Halt::Over) => return Ok(Next::Ended),
                Err(Halt::Stopped(stopped)) => return Err(stopped),
            }
        }
    }

    /// Executes one instruction, and tells if control changes.
    #[inline]
    pub fn advance(&mut self, state: &mut State) -> Stepped<Option<Next>> {
        self.steps += 1;
        if self.steps.is_multiple_of(1 << 12) {
            self.budget.poll()?;
        }
        let next = self.step(state)?;
        state.frame.site.position += u32::from(next.is_none());
        Ok(next)
    }

    /// Drops the runs in which `condition` is false.
    pub fn restrict(&mut self, state: &mut State, condition: Term) -> Stepped<()> {
        match self.decide(&mut state.guard, condition)? {
            Some(true) => {}
            Some(false) => return Err(Halt::Over),
            None => self.assume(&mut state.guard, condition),
        }
        Ok(())
    }

    /// A number that no object has had.
    pub fn new_object(&mut self) -> u32 {
        self.newest_object += 1;
        self.newest_object
    }

    #[inline]
    fn step(&mut self, state: &mut State) -> Stepped<Option<Next>> {
        let (site, code) = (state.frame.site, self.code);
        let is_needed = self.question.flow.needed(site);
        match *code.instruction(site) {
            Instruction::Compute { target, operation, kind, checked, operands } if is_needed => {
                let values = operands.map(|operand| self.get(state, operand));
                let value = match (operation, values) {
                    (Operation::Expose, _) => self.expose(state, values[0])?,
                    (Operation::Locate, _) => self.locate(values[0]),
                    (_, [Value::Known(a), Value::Known(b), Value::Known(c)]) => {
                        let (bits, fault) = operation.apply(kind, [a, b, c]);
                        if let Some(fault) =
                            fault.filter(|&fault| checked || fault != Fault::Overflow)
                        {
                            self.demand(state, Term::FALSE, Some(fault))?;
                        }
                        Value::Known(bits)
                    }
                    _ if is_dear(operation, kind, values)
                        && let Some(other) = self.enumerate(state, &values)? =>
                    {
                        return Ok(Some(other));
                    }
                    _ => self.compute(state, operation, kind, checked, values)?,
                };
                state.set(target, value);
            }
            Instruction::Compute { .. } => {}
            Instruction::Havoc { .. } if !is_needed => {}
            Instruction::Havoc { target, .. } => {
                let kind = code.kind(site.procedure, target);
                let value = self.arbitrary(kind);
                let chosen =
                    if kind == Kind::Pointer { self.algebra.parts(value).1 } else { value };
                self.record(&mut state.history, Event::Choice(chosen, kind));
                state.set(target, value);
            }
            Instruction::Branch { condition, then, otherwise } => {
                let condition = self.get(state, condition);
                if let Value::Known(truth) = condition {
                    let (taken, left) =
                        if truth != 0 { (then, otherwise) } else { (otherwise, then) };
                    state.frame.site.position = taken;
                    return Ok(Some(Next::Jumped { tested: Some(left) }));
                }
                let condition = self.algebra.term(condition, Kind::BOOL);
                return Ok(Some(self.fork(state, condition, [then, otherwise])?));
            }
            Instruction::Jump(target) => {
                state.frame.site.position = target;
                if target > site.position {
                    return Ok(Some(Next::Jumped { tested: None }));
                }
                let counting = self.question.flow.counting(code, state.frame.site);
                let read = |operand| code.constant(operand).or_else(|| state.peek(operand).known());
                for (register, bits) in
                    counting.and_then(|counting| counting.skip(read)).unwrap_or_default()
                {
                    state.set(register, Value::Known(bits));
                }
                return Ok(Some(Next::Round));
            }
            Instruction::Call { callee, .. } => return Ok(Some(Next::Call(callee))),
            Instruction::Return(_) => return Ok(Some(Next::Return)),
            Instruction::Fail(fault) => self.demand(state, Term::FALSE, Some(fault))?,
            Instruction::Stop(Ending::Forbidden) => {
                self.demand(state, Term::FALSE, Some(Fault::Undefined))?
            }
            Instruction::Stop(ending) => {
                if ending != Ending::Discard {
                    self.check_heap(state, true)?;
                }
                self.exits
                    .extend((ending == Ending::Exit).then(|| self.links[state.guard.link].whole));
                return Err(Halt::Over);
            }
            Instruction::External { .. } => {
                self.demand(state, Term::FALSE, Some(Fault::Unmodelled))?
            }
            ref instruction if instruction.is_about_threads() => {
                return declined("this engine does not follow threads");
            }
            ref instruction => return self.use_memory(state, instruction),
        }
        Ok(None)
    }

    /// A new unknown value. A pointer points into no object.
    pub fn arbitrary(&mut self, kind: Kind) -> Value {
        if kind != Kind::Pointer {
            return Value::Open(self.algebra.variable("", kind));
        }
        let short = Kind::signed(self.code.address_kind().bits());
        let address = Value::Open(self.algebra.variable("", short));
        let offset = self.algebra.convert(address, short, Kind::OFFSET);
        self.algebra.pointer(Value::ZERO, offset)
    }

    #[inline(never)]
    fn compute(
        &mut self,
        state: &mut State,
        operation: Operation,
        kind: Kind,
        checked: bool,
        values: [Value; 3],
    ) -> Stepped<Value> {
        let counts = checked
            && self.algebra.encoding != Encoding::Unbounded
            && self.question.treatment(Fault::Overflow) != Treatment::Ignored;
        for fault in [Fault::DivisionByZero, Fault::Undefined]
            .into_iter()
            .chain(counts.then_some(Fault::Overflow))
        {
            let safe = self.algebra.safety(fault, operation, kind, values);
            self.demand(state, safe, Some(fault))?;
        }
        let encoding = self.algebra.encoding;
        // Runs that overflow have just been left behind.
        self.algebra.encoding =
            if counts && encoding != Encoding::Bits { Encoding::Unbounded } else { encoding };
        let value = self.algebra.compute(operation, kind, checked, values);
        self.algebra.encoding = encoding;
        self.discharge(state)?;
        Ok(value)
    }

    /// Demands what the algebra has taken for granted.
    fn discharge(&mut self, state: &mut State) -> Stepped<()> {
        std::mem::take(&mut self.algebra.duties)
            .into_iter()
            .try_for_each(|duty| self.demand(state, duty, None))
    }

    /// Leaves behind the runs in which `safe` is false. They have `fault`, or else cannot be followed.
    pub fn demand(&mut self, state: &mut State, safe: Term, fault: Option<Fault>) -> Stepped<()> {
        let treatment = fault.map(|fault| self.question.treatment(fault));
        if safe == Term::TRUE || treatment == Some(Treatment::Ignored) {
            return Ok(());
        }
        let decided = self.decide(&mut state.guard, safe)?;
        self.cuts += u64::from(decided != Some(true) && treatment == Some(Treatment::Ends));
        // A run that overflows may go on for ever, so a search that meets one proves no termination.
        let is_recorded = treatment != Some(Treatment::Ends) || fault == Some(Fault::Overflow);
        if decided != Some(true) && is_recorded {
            let (whole, fails) = (self.links[state.guard.link].whole, self.algebra.terms.not(safe));
            let condition =
                if decided.is_some() { whole } else { self.algebra.terms.and([whole, fails]) };
            self.failures.push(Failure {
                condition,
                history: state.history,
                refutes: treatment == Some(Treatment::Violates),
            });
        }
        match decided {
            Some(true) => {}
            Some(false) => return Err(Halt::Over),
            None => self.assume(&mut state.guard, safe),
        }
        Ok(())
    }

    /// Sends the state to the first position where `condition` holds, and to the second elsewhere.
    fn fork(
        &mut self,
        state: &mut State,
        condition: Term,
        [then, otherwise]: [u32; 2],
    ) -> Stepped<Next> {
        if let Some(truth) = self.decide(&mut state.guard, condition)? {
            state.frame.site.position = if truth { then } else { otherwise };
            return Ok(Next::Jumped { tested: None });
        }
        let (mut other, negation) = (Box::new(state.clone()), self.algebra.terms.not(condition));
        self.assume(&mut state.guard, condition);
        self.assume(&mut other.guard, negation);
        (state.frame.site.position, other.frame.site.position) = (then, otherwise);
        Ok(Next::Forked(other))
    }

    /// Executes the call that the state is at. Gives false if the result was known, so that the state
    /// is now after the call.
    pub fn enter(&mut self, state: &mut State) -> bool {
        let Instruction::Call { target, callee, ref arguments } =
            *self.code.instruction(state.frame.site)
        else {
            unreachable!("a call")
        };
        let (mut frame, flow) = (Frame::new(self.code, callee), &self.question.flow);
        for (&argument, position) in
            arguments.iter().zip(0..).filter(|pair| flow.live(frame.site).contains(pair.1))
        {
            frame.registers[position as usize] = self.get(state, argument);
        }
        let effects = &flow.effects[callee as usize];
        if effects.recursive
            && !effects.memory
            && !effects.chooses
            && effects.uses.iter().all(|global| !flow.globals.contains(global))
        {
            frame.key =
                frame.registers[..arguments.len()].iter().map(|value| value.known()).collect();
            if let Some(&result) =
                frame.key.clone().and_then(|key| self.results.get(&(callee, key)))
            {
                target.into_iter().for_each(|target| state.set(target, result));
                state.frame.site.position += 1;
                return false;
            }
        }
        (frame.depth, frame.entry) = (state.frame.depth + 1, state.guard.link);
        let caller = std::mem::replace(&mut state.frame, frame);
        state.frame.caller = Some(Rc::new(caller));
        true
    }

    /// What the return that the state is at gives.
    pub fn result(&mut self, state: &mut State) -> Value {
        match *self.code.instruction(state.frame.site) {
            Instruction::Return(Some(result)) if self.question.flow.needed(state.frame.site) => {
                self.get(state, result)
            }
            _ => Value::ZERO,
        }
    }

    /// Executes the return that the state is at.
    pub fn leave(&mut self, state: &mut State) {
        let (result, procedure) = (self.result(state), state.frame.site.procedure);
        if self.question.flow.effects[procedure as usize].frame_objects {
            self.release_frame(state);
        }
        self.results.extend(state.frame.key.take().map(|key| ((procedure, key), result)));
        state.frame = Rc::unwrap_or_clone(
            state.frame.caller.take().expect("the first procedure never returns"),
        );
        self.code
            .instruction(state.frame.site)
            .target()
            .into_iter()
            .for_each(|target| state.set(target, result));
        state.frame.site.position += 1;
    }
}

/// Whether an operation is much cheaper on each of a few values than on a term.
fn is_dear(operation: Operation, kind: Kind, [a, b, _]: [Value; 3]) -> bool {
    match operation {
        Operation::Multiply if a.known().or(b.known()).is_none() => true,
        Operation::Divide | Operation::Remainder if b.known().is_none() => true,
        _ => operation.on_floats(kind).is_some(),
    }
}
