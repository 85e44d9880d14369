//! Looking at a state without changing it: objects, frames, and what each thread is about to do.

use super::Setting;
use super::state::State;
use crate::code::{
    CONSTANT, Class, Constants, Effects, HEAP, Method, Native, Op, Origin, Program, Slot,
};

/// An object's header has its class, then whether another thread may reach it, then its hash code.
pub(super) const SHARED: Slot = 1 << 24;
pub(super) const HASH_SHIFT: u32 = 25;

/// A thread's record starts with its `Thread`, what it is waiting for in `wait` and how, and the
/// position of its topmost frame.
pub(crate) const OBJECT: usize = 0;
pub(super) const AWAITED: usize = 1;
pub(super) const WAITING: usize = 2;
pub(super) const TOP: usize = 3;
pub(super) const FIRST_FRAME: usize = 4;
pub(super) const UNTIMED: Slot = 1;
pub(super) const TIMED: Slot = 2;

/// A frame starts with these. Its locals and its operands follow.
pub(super) const METHOD: usize = 0;
pub(super) const NEXT: usize = 1;
pub(super) const BELOW: usize = 2;
pub(super) const LOCKED: usize = 3;
pub(super) const ATOMIC: usize = 4;
pub(super) const LOCALS: usize = 5;

/// How far the initialisation of a class is. While it runs, the number of the thread is added to the last.
pub(super) const UNTOUCHED: Slot = 0;
pub(super) const READY: Slot = 1;
pub(super) const BROKEN: Slot = 2;
pub(super) const RUNNING: Slot = 3;

/// What a thread is about to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pending {
    /// Something that no other thread can notice or affect.
    Local,
    /// A use of a field or an element. Static fields belong to null.
    Access { object: Slot, slot: usize, field: Option<u32>, writes: bool, is_plain: bool },
    /// Taking the lock of this object.
    Lock(Slot),
    /// Anything else, with so many outcomes.
    Step(u32),
    /// Nothing, until that thread has unlocked the object, or has initialised a class if it is null.
    HeldUp { object: Slot, by: usize },
    /// Nothing, until this object is notified.
    Unnotified(Slot),
    /// Nothing, until the level of this gate has risen.
    Gated(Slot),
}

impl Pending {
    pub fn outcomes(self) -> u32 {
        match self {
            Self::Local | Self::Access { .. } | Self::Lock(_) => 1,
            Self::Step(count) => count,
            Self::HeldUp { .. } | Self::Unnotified(_) | Self::Gated(_) => 0,
        }
    }

    pub fn races_with(self, other: Self) -> bool {
        matches!((self, other), (
            Self::Access { object, slot, writes, is_plain: true, .. },
            Self::Access { object: theirs, slot: their_slot, writes: they_write, is_plain: true, .. },
        ) if (object, slot) == (theirs, their_slot) && (writes || they_write))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub program: &'a Program,
    pub setting: &'a Setting,
    pub constants: &'a Constants,
    pub state: &'a State,
}

/// The positions of a thread's frames, from the top down.
pub(super) fn frames(stack: &[Slot]) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(stack[TOP] as usize), |&frame| Some(stack[frame + BELOW] as usize))
        .take_while(|&frame| frame != 0)
}

impl<'a> View<'a> {
    #[inline]
    pub fn object(self, reference: Slot) -> &'a [Slot] {
        match reference & HEAP {
            0 => &self.constants.objects[(reference ^ CONSTANT) as usize],
            _ => self.state.heap[(reference ^ HEAP) as usize].slots(),
        }
    }

    #[inline]
    pub fn class_number(self, reference: Slot) -> u32 {
        (self.object(reference)[0] % SHARED) as u32
    }

    pub fn class(self, reference: Slot) -> &'a Class {
        &self.program.classes[self.class_number(reference) as usize]
    }

    pub fn units(self, string: Slot) -> &'a [u16] {
        &self.constants.texts[self.object(string)[1] as usize]
    }

    pub fn text(self, string: Slot) -> String {
        String::from_utf16_lossy(self.units(string))
    }

    #[inline]
    pub fn is_shared(self, reference: Slot) -> bool {
        reference != 0 && (reference & HEAP == 0 || self.object(reference)[0] & SHARED != 0)
    }

    /// The threads that have not ended, with their records.
    pub fn threads(self) -> impl Iterator<Item = (usize, &'a [Slot])> {
        self.state
            .threads
            .iter()
            .map(|own| own.slots())
            .enumerate()
            .filter(|(_, stack)| !stack.is_empty())
    }

    pub fn holder(self, object: Slot) -> Option<usize> {
        self.state
            .locks
            .slots()
            .chunks(3)
            .find(|lock| lock[0] == object)
            .map(|lock| lock[1] as usize)
    }

    fn is_interrupted(self, stack: &[Slot]) -> bool {
        self.object(stack[OBJECT])[self.setting.interrupted] != 0
    }

    /// The threads that wait for `object` to be notified, and whether all could also wake unaided.
    pub fn waiters(self, object: Slot) -> (Vec<usize>, bool) {
        let waiting =
            || self.threads().filter(|(_, stack)| stack[WAITING] != 0 && stack[AWAITED] == object);
        (
            waiting().map(|own| own.0).collect(),
            waiting().all(|(_, stack)| stack[WAITING] == TIMED || self.is_interrupted(stack)),
        )
    }

    /// Where a thread is in the user's code, and the model that it has called there, if any.
    pub fn place(self, stack: &[Slot]) -> (Option<u32>, Option<&'a Method>) {
        let mut called = None;
        for frame in frames(stack) {
            let method = &self.program.methods[stack[frame + METHOD] as usize];
            match method.origin {
                Origin::User => {
                    return (
                        Some((stack[frame + METHOD] << 16 | stack[frame + NEXT]) as u32),
                        called,
                    );
                }
                Origin::Linker => {}
                Origin::Model | Origin::Atomic => called = Some(method),
            }
        }
        (None, called)
    }

    /// What other threads may do before `thread` takes its next step, ends or gives up a lock.
    pub fn rivals(self, thread: usize, own: &[Slot]) -> Effects {
        let untouched = self
            .program
            .initialisers
            .iter()
            .filter(|(global, _)| self.state.globals.slots()[*global] == UNTOUCHED);
        let mut all = untouched.fold(Effects::default(), |all, &(_, effects)| all | effects);
        for (other, stack) in self.threads() {
            let waits_for_it = match self.pending_of(other) {
                Pending::HeldUp { by, .. } => by == thread,
                Pending::Unnotified(lock) => self.holder(lock) == Some(thread),
                Pending::Gated(gate) => {
                    !self.setting.interrupts && self.object(gate)[self.setting.owner] == own[OBJECT]
                }
                _ => false,
            };
            let mut is_done = false;
            for frame in frames(stack).take_while(|_| !waits_for_it) {
                let method = &self.program.methods[stack[frame + METHOD] as usize];
                let future = method.futures[stack[frame + ATOMIC] as usize]
                    .get(stack[frame + NEXT] as usize);
                all = all
                    | future.map_or(
                        Effects::ALL,
                        |&(now, after)| if is_done { after } else { now | after },
                    );
                // The instruction that has called an initialiser is still to be run.
                is_done = method.name != "<initialise>";
            }
        }
        all
    }

    pub fn pending_of(self, thread: usize) -> Pending {
        let stack = self.state.threads[thread].slots();
        let frame = stack[TOP] as usize;
        self.pending(
            thread,
            stack,
            &self.program.methods[stack[frame + METHOD] as usize].ops[stack[frame + NEXT] as usize],
        )
    }

    #[inline]
    pub fn pending(self, thread: usize, stack: &[Slot], op: &Op) -> Pending {
        if let Some((class, _, global)) = self.program.needs(op) {
            match self.state.globals.slots()[global] {
                UNTOUCHED if !class.is_model() => return Pending::Step(1),
                UNTOUCHED | BROKEN => return Pending::Local,
                own if own == READY || own == RUNNING + thread as Slot => {}
                other => return Pending::HeldUp { object: 0, by: (other - RUNNING) as usize },
            }
        }
        let (frame, operand) = (stack[TOP] as usize, |depth: usize| stack[stack.len() - 1 - depth]);
        let field = |number: u32, is_static: bool, writes: bool| {
            let field = &self.program.fields[number as usize];
            let object = if is_static { 0 } else { operand(if writes { field.width } else { 0 }) };
            match field.is_settled && (is_static || self.setting.trusts_constructors)
                || !is_static && !self.is_shared(object)
            {
                true => Pending::Local,
                false => Pending::Access {
                    object,
                    slot: field.slot,
                    field: Some(number),
                    writes,
                    is_plain: !field.is_volatile,
                },
            }
        };
        let element =
            |depth: usize, writes: bool| match (operand(depth + 1), operand(depth) as usize) {
                (object, slot) if self.is_shared(object) && slot < self.length(object) => {
                    Pending::Access { object, slot, field: None, writes, is_plain: true }
                }
                _ => Pending::Local,
            };
        match *op {
            Op::Enter | Op::EnterForMethod => self.locking(thread, operand(0)),
            Op::Native(native) => {
                self.pending_native(thread, stack, native, &stack[frame + LOCALS..])
            }
            _ if stack[frame + ATOMIC] != 0 => Pending::Local,
            Op::Get(number) => field(number, false, false),
            Op::Put(number) => field(number, false, true),
            Op::GetStatic(number) => field(number, true, false),
            Op::PutStatic(number) => field(number, true, true),
            Op::ArrayLoad(_) => element(0, false),
            Op::ArrayStore(kind) => element(super::element_width(kind), true),
            _ => Pending::Local,
        }
    }

    pub fn element_width(self, array: Slot) -> usize {
        self.class(array).element.as_ref().map_or(1, |(of, _)| crate::classfile::width(of).into())
    }

    pub fn length(self, array: Slot) -> usize {
        (self.object(array).len() - 1) / self.element_width(array)
    }

    fn locking(self, thread: usize, object: Slot) -> Pending {
        match self.holder(object) {
            Some(by) if by != thread => Pending::HeldUp { object, by },
            None if self.is_shared(object) => Pending::Lock(object),
            _ => Pending::Local,
        }
    }

    fn pending_native(
        self,
        thread: usize,
        stack: &[Slot],
        native: Native,
        arguments: &[Slot],
    ) -> Pending {
        let step = || if self.is_shared(arguments[0]) { Pending::Step(1) } else { Pending::Local };
        match native {
            Native::Step => step(),
            Native::When => {
                let is_open =
                    self.object(arguments[0])[self.setting.level] as i32 >= arguments[1] as i32;
                if is_open || arguments[2] != 0 && self.is_interrupted(stack) {
                    step()
                } else {
                    Pending::Gated(arguments[0])
                }
            }
            Native::Choose => Pending::Step(arguments[0] as u32),
            Native::Exit => Pending::Step(1),
            Native::Regain if stack[WAITING] == UNTIMED && !self.is_interrupted(stack) => {
                Pending::Unnotified(arguments[0])
            }
            Native::Regain => self.locking(thread, arguments[0]),
            // A waiter that could wake unaided may have done so, and then cannot be chosen.
            Native::Wake => match self.waiters(arguments[0]) {
                (waiters, are_free)
                    if arguments[1] == 0 && waiters.len() + usize::from(are_free) > 1 =>
                {
                    Pending::Step((waiters.len() + usize::from(are_free)) as u32)
                }
                _ => Pending::Local,
            },
            _ => Pending::Local,
        }
    }
}
