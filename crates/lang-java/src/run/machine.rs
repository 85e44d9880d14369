//! One thread, run from one thing that others can notice to the next.

use super::arithmetic::{self, Operand};
use super::state::{Record, State};
use super::view::*;
use super::{ESCAPED, Setting, Watch, element_width};
use crate::classfile::STATIC;
use crate::code::{Constants, FAILURE, HEAP, Method, Op, Origin, Program, REFERENCES, Slot};
use quod_base::{Budget, Stopped};

/// After so many turns of loops and calls a thread rests, so that an endless loop is a cycle of steps.
const TURNS: u32 = 1 << 16;
const LARGEST_STACK: usize = 1 << 17;
const LARGEST_ARRAY: usize = 1 << 24;

/// The exceptions that the machine itself throws, in the order of `Model.fault`.
#[derive(Clone, Copy)]
pub(super) enum Fault {
    Null,
    Index,
    Division,
    Cast,
    Size,
    Store,
    Monitor,
    NoClass,
}

/// Why an instruction does not simply complete.
pub(super) enum Trap {
    Fault(Fault),
    Stopped(Stopped),
}

impl From<Fault> for Trap {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

pub(super) struct Machine<'a> {
    pub program: &'a Program,
    pub setting: &'a Setting,
    pub constants: &'a mut Constants,
    pub state: &'a mut State,
    pub budget: &'a Budget,
    pub thread: usize,
    /// The thread's record, which the state lacks meanwhile.
    pub stack: Vec<Slot>,
    /// Whether no other thread is alive.
    pub is_alone: bool,
    /// The threads that it has started.
    pub started: Vec<usize>,
}

/// Adds a frame whose arguments are the topmost operands.
pub(super) fn enter(program: &Program, stack: &mut Vec<Slot>, number: u32) {
    let (method, below) = (&program.methods[number as usize], stack[TOP] as usize);
    let is_atomic = method.origin.is_atomic(below != 0 && stack[below + ATOMIC] != 0);
    let frame = stack.len() - method.arguments as usize;
    stack.resize(frame + LOCALS + method.locals as usize, 0);
    stack.copy_within(frame..frame + method.arguments as usize, frame + LOCALS);
    stack[frame..frame + LOCALS].copy_from_slice(&[
        number.into(),
        0,
        below as Slot,
        0,
        is_atomic.into(),
    ]);
    stack[TOP] = frame as Slot;
}

impl<'a> Machine<'a> {
    #[inline]
    pub fn view(&self) -> View<'_> {
        View {
            program: self.program,
            setting: self.setting,
            constants: self.constants,
            state: self.state,
        }
    }

    pub fn decline(&self, why: &str) -> Trap {
        let place = self
            .view()
            .place(&self.stack)
            .0
            .map(|place| format!(" at {}", self.program.describe(place)));
        Trap::Stopped(Stopped::Declined(format!("{why}{}", place.unwrap_or_default())))
    }

    pub fn unmodelled(&self, what: &str) -> Trap {
        self.decline(&format!("there is no model of `{what}`, which is used"))
    }

    /// Runs the thread. If it is given an outcome, it first does what it has been about to do.
    pub fn run(&mut self, mut outcome: Option<u32>) -> Result<(), Stopped> {
        let mut turns = 0;
        while self.stack[TOP] != 0 && self.state.globals.slots()[FAILURE] == 0 {
            let frame = self.stack[TOP] as usize;
            let (method, next) = (
                &self.program.methods[self.stack[frame + METHOD] as usize],
                self.stack[frame + NEXT],
            );
            let op = &method.ops[next as usize];
            if outcome.is_none() {
                let pending = self.view().pending(self.thread, &self.stack, op);
                let is_tired = turns >= TURNS && self.stack[frame + ATOMIC] == 0;
                if is_tired || pending != Pending::Local && !self.goes_unnoticed(pending, op) {
                    break;
                }
            }
            match self.execute(method, frame, op, outcome.take().unwrap_or(0)) {
                Ok(()) => {}
                Err(Trap::Stopped(stopped)) => return Err(stopped),
                Err(Trap::Fault(fault)) => {
                    self.stack.push(fault as Slot);
                    enter(self.program, &mut self.stack, self.program.known.fault);
                }
            }
            if self.stack.get(frame + NEXT).is_some_and(|&now| now <= next) {
                turns += 1;
                if turns % TURNS == 0 {
                    self.budget.poll()?;
                }
            }
        }
        for frame in Vec::from_iter(frames(&self.stack)) {
            let method = &self.program.methods[self.stack[frame + METHOD] as usize];
            let dead = method.dead.get(self.stack[frame + NEXT] as usize).copied().unwrap_or(0);
            let locals = self.stack[frame + LOCALS..][..method.locals as usize]
                .iter_mut()
                .zip(0..u128::BITS);
            locals.filter(|(_, bit)| dead >> bit & 1 == 1).for_each(|(local, _)| *local = 0);
        }
        Ok(())
    }

    fn goes_unnoticed(&self, pending: Pending, op: &Op) -> bool {
        match pending {
            _ if self.is_alone => pending.outcomes() == 1,
            Pending::Access { .. } => !self
                .program
                .effects(op)
                .conflicts_with(self.view().rivals(self.thread, &self.stack)),
            _ => false,
        }
    }

    fn pop(&mut self) -> Slot {
        self.stack.pop().expect("an operand")
    }

    /// The operand under `depth` others, which must not be null.
    fn object(&self, depth: usize) -> Result<Slot, Fault> {
        Some(self.stack[self.stack.len() - 1 - depth])
            .filter(|&object| object != 0)
            .ok_or(Fault::Null)
    }

    pub fn allocate(&mut self, slots: Vec<Slot>) -> Slot {
        self.state.heap.push(Record::new(slots));
        HEAP | (self.state.heap.len() - 1) as Slot
    }

    pub fn change(&mut self, object: Slot) -> &mut Vec<Slot> {
        self.state.heap[(object ^ HEAP) as usize].change()
    }

    /// Notes that other threads may reach `value`, and all that it refers to.
    pub fn publish(&mut self, value: Slot) {
        let mut pending = Vec::from_iter((value & HEAP != 0).then_some(value));
        while let Some(object) = pending.pop() {
            if !self.view().is_shared(object) {
                let slots = self.change(object);
                slots[0] |= SHARED;
                pending.extend(slots.iter().filter(|&slot| slot & HEAP != 0));
            }
        }
    }

    /// Moves the topmost operands into an object, or into the globals if it is null, and drops `more`.
    fn store(&mut self, object: Slot, slot: usize, width: usize, more: usize) {
        let start = self.stack.len() - width;
        if object == 0 || self.view().is_shared(object) {
            self.publish(self.stack[start]);
        }
        let record = if object == 0 {
            &mut self.state.globals
        } else {
            &mut self.state.heap[(object ^ HEAP) as usize]
        };
        record.change()[slot..slot + width].copy_from_slice(&self.stack[start..]);
        self.stack.truncate(start - more);
    }

    /// Replaces so many operands by a part of an object.
    fn load(&mut self, object: Slot, slot: usize, width: usize, operands: usize) {
        let slots = self.view().object(object);
        let value = [slots[slot], slots[slot + width - 1]];
        self.stack.truncate(self.stack.len() - operands);
        self.stack.extend(&value[..width]);
    }

    /// The array and the slot of the element whose index is under `depth` operands.
    fn element(&self, depth: usize, width: usize) -> Result<(Slot, usize), Fault> {
        let (array, slot) = (
            self.object(depth + 1)?,
            1 + width * self.stack[self.stack.len() - 1 - depth] as usize,
        );
        (slot < self.view().object(array).len()).then_some((array, slot)).ok_or(Fault::Index)
    }

    pub fn array(&mut self, class: u32, lengths: &[Slot]) -> Result<Slot, Trap> {
        let (of, inner) = self.program.classes[class as usize].element.as_ref().expect("an array");
        if lengths.iter().any(|&length| (length as i32) < 0) {
            return Err(Fault::Size.into());
        } else if lengths
            .iter()
            .fold(1usize, |all, &length| all.saturating_mul(length.max(1) as usize))
            > LARGEST_ARRAY
        {
            return Err(self.decline(&format!("an array has over {LARGEST_ARRAY} elements")));
        }
        let mut slots = vec![0; 1 + lengths[0] as usize * usize::from(crate::classfile::width(of))];
        for slot in slots.iter_mut().skip(1).take_while(|_| lengths.len() > 1) {
            *slot = self.array(inner.expect("an array of arrays"), &lengths[1..])?;
        }
        slots[0] = class.into();
        Ok(self.allocate(slots))
    }

    fn is_instance(&self, object: Slot, class: u32) -> Result<bool, Trap> {
        let (view, wanted) = (self.view(), &self.program.classes[class as usize]);
        let is_it = self.program.is_subclass(view.class_number(object), class);
        // A model need not list all the interfaces of its class.
        if !is_it && wanted.is_unknown && view.class(object).is_model() {
            return Err(self.unmodelled(&wanted.simple_name()));
        }
        Ok(is_it)
    }

    /// Adds `change` to how often the thread holds the lock of `object`, and gives the old count.
    pub fn lock(&mut self, object: Slot, change: i64) -> Slot {
        let (thread, locks) = (self.thread as Slot, self.state.locks.change());
        let position = 3 * locks
            .chunks(3)
            .position(|lock| lock[0] == object)
            .unwrap_or_else(|| locks.chunks(3).take_while(|lock| lock[1] <= thread).count());
        if locks.get(position) != Some(&object) {
            locks.splice(position..position, [object, thread, 0]);
        }
        let old = locks[position + 2];
        locks[position + 2] = old.saturating_add_signed(change);
        if locks[position + 2] == 0 {
            locks.drain(position..position + 3);
        }
        old
    }

    /// Removes the topmost frame, apart from so many operands.
    fn leave(&mut self, kept: usize) {
        let (frame, size) = (self.stack[TOP] as usize, self.stack.len());
        if self.stack[frame + LOCKED] != 0 {
            self.lock(self.stack[frame + LOCKED], -1);
        }
        self.stack[TOP] = self.stack[frame + BELOW];
        self.stack.drain(frame..size - kept);
    }

    pub fn fail(&mut self, exception: Slot) {
        if self.setting.watch == Watch::Failures {
            self.state.globals.change()[FAILURE] = exception;
        }
    }

    fn throw(&mut self, exception: Slot) {
        let class = self.view().class_number(exception);
        while let frame @ 1.. = self.stack[TOP] as usize {
            let (method, next) = (
                &self.program.methods[self.stack[frame + METHOD] as usize],
                self.stack[frame + NEXT] as u32,
            );
            let mut handlers =
                method.handlers.iter().filter(|handler| handler.guarded.contains(&next));
            if let Some(handler) = handlers
                .find(|own| own.class.is_none_or(|own| self.program.is_subclass(class, own)))
            {
                self.stack.truncate(frame + LOCALS + method.locals as usize);
                self.stack.push(exception);
                self.stack[frame + NEXT] = handler.target.into();
                return;
            }
            self.leave(0);
        }
    }

    fn call(&mut self, method: u32) -> Result<(), Trap> {
        if self.stack.len() > LARGEST_STACK {
            return Err(self.decline("calls are nested too deeply"));
        }
        enter(self.program, &mut self.stack, method);
        Ok(())
    }

    #[inline]
    fn execute(
        &mut self,
        method: &Method,
        frame: usize,
        op: &Op,
        outcome: u32,
    ) -> Result<(), Trap> {
        if let Some((_, initialiser, global)) = self.program.needs(op) {
            match self.state.globals.slots()[global] {
                UNTOUCHED => {
                    self.state.globals.change()[global] = RUNNING + self.thread as Slot;
                    return self.call(initialiser);
                }
                BROKEN => return Err(Fault::NoClass.into()),
                _ => {}
            }
        }
        let (program, local) = (self.program, |index: u16| frame + LOCALS + index as usize);
        let mut next = self.stack[frame + NEXT] as u32 + 1;
        match *op {
            Op::Push(value) => self.stack.push(value),
            Op::PushWide(value) => (value as i64).push(&mut self.stack),
            Op::Load(index, width) => {
                (0..width).for_each(|half| self.stack.push(self.stack[local(index + half)]))
            }
            Op::Store(index, width) => {
                (0..width).rev().for_each(|half| self.stack[local(index + half)] = self.pop())
            }
            Op::Increment(index, by) => {
                self.stack[local(index)] =
                    (self.stack[local(index)] as u32).wrapping_add_signed(by).into()
            }
            Op::Compute(opcode) => {
                arithmetic::compute(opcode, &mut self.stack).ok_or(Fault::Division)?
            }
            Op::If(opcode, target) => {
                next = if arithmetic::test(opcode, &mut self.stack) { target } else { next }
            }
            Op::Goto(target) => next = target,
            Op::Switch(ref cases, otherwise) => {
                next = cases
                    .binary_search_by_key(&(self.pop() as i32), |case| case.0)
                    .map_or(otherwise, |own| cases[own].1)
            }
            Op::Return(width) => {
                self.leave(width.into());
                if let below @ 1.. = self.stack[TOP] as usize {
                    self.stack[below + NEXT] += 1;
                }
                return Ok(());
            }
            Op::Retry => {
                self.leave(0);
                return Ok(());
            }
            Op::Get(field) => self.load(
                self.object(0)?,
                program.fields[field as usize].slot,
                program.fields[field as usize].width,
                1,
            ),
            Op::Put(field) => {
                let field = &program.fields[field as usize];
                let object = self.object(field.width)?;
                if field.is_settled
                    && self.setting.trusts_constructors
                    && !self.is_alone
                    && self.view().is_shared(object)
                {
                    return Err(self.decline(ESCAPED));
                }
                self.store(object, field.slot, field.width, 1);
            }
            Op::GetStatic(field) => {
                let field = &program.fields[field as usize];
                self.stack.extend(&self.state.globals.slots()[field.slot..][..field.width]);
            }
            Op::PutStatic(field) => self.store(
                0,
                program.fields[field as usize].slot,
                program.fields[field as usize].width,
                0,
            ),
            Op::ArrayLoad(kind) => {
                let width = element_width(kind);
                self.element(0, width).map(|(array, slot)| self.load(array, slot, width, 2))?
            }
            Op::ArrayStore(kind) => {
                let width = element_width(kind);
                let ((array, slot), value) =
                    (self.element(width, width)?, self.stack[self.stack.len() - 1]);
                match (kind, &self.view().class(array).element) {
                    (REFERENCES, Some((_, Some(class))))
                        if value != 0 && !self.is_instance(value, *class)? =>
                    {
                        return Err(Fault::Store.into());
                    }
                    // A byte, a character or a short is narrowed as by `i2b` and the two after it.
                    (5.., _) => {
                        arithmetic::compute(kind + 140, &mut self.stack).expect("no division")
                    }
                    _ => {}
                }
                self.store(array, slot, width, 2);
            }
            Op::Length => {
                let length = self.view().length(self.object(0)?);
                self.pop();
                self.stack.push(length as Slot);
            }
            Op::Call(callee) => {
                let own = &program.methods[callee as usize];
                if own.flags & STATIC == 0 {
                    self.object(own.arguments as usize - 1)?;
                }
                return self.call(callee);
            }
            Op::Dispatch(selector, arguments) => {
                let class = self.view().class(self.object(arguments as usize - 1)?);
                let missing = || {
                    self.unmodelled(&format!(
                        "{}.{}",
                        class.simple_name(),
                        program.selectors[selector as usize].0
                    ))
                };
                return self.call(*class.virtuals.get(&selector).ok_or_else(missing)?);
            }
            Op::New(class) | Op::Capture(class) => {
                let mut slots = vec![Slot::from(class)];
                let size = program.classes[class as usize].size;
                slots.extend(self.stack.drain(
                    self.stack.len() - if matches!(op, Op::New(_)) { 0 } else { size - 1 }..,
                ));
                slots.resize(size, 0);
                let object = self.allocate(slots);
                self.stack.push(object);
            }
            Op::NewArray(class, dimensions) => {
                let lengths = self.stack.split_off(self.stack.len() - dimensions as usize);
                let array = self.array(class, &lengths)?;
                self.stack.push(array);
            }
            Op::Throw { is_assertion } => {
                let exception = self.object(0)?;
                if is_assertion
                    && method.origin == Origin::User
                    && self.view().class(exception).name == "java/AssertionError"
                {
                    self.fail(exception);
                }
                self.throw(exception);
                return Ok(());
            }
            Op::Cast(class) => {
                if let Ok(object) = self.object(0)
                    && !self.is_instance(object, class)?
                {
                    return Err(Fault::Cast.into());
                }
            }
            Op::InstanceOf(class) => {
                let object = self.pop();
                self.stack.push((object != 0 && self.is_instance(object, class)?).into());
            }
            Op::Enter | Op::EnterForMethod => {
                let object = self.object(0)?;
                self.lock(object, 1);
                self.stack[frame + LOCKED] |= if matches!(op, Op::Enter) { 0 } else { object };
                self.pop();
            }
            Op::Exit => {
                let object = self.object(0)?;
                (self.view().holder(object) == Some(self.thread))
                    .then(|| self.lock(object, -1))
                    .ok_or(Fault::Monitor)?;
                self.pop();
            }
            Op::Need(_) => {}
            Op::Initialised(class, is_well) => {
                let (_, global) =
                    program.classes[class as usize].initialiser.expect("it is running");
                self.state.globals.change()[global] = if is_well { READY } else { BROKEN };
            }
            Op::Native(native) => self.native(native, frame + LOCALS, outcome)?,
            Op::Missing(ref what) => return Err(self.unmodelled(what)),
        }
        self.stack[frame + NEXT] = next.into();
        Ok(())
    }
}
