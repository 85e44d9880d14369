//! A set of runs that have come to one instruction through the same calls.

use super::History;
use super::cells::Object;
use crate::algebra::Value;
use crate::map::SharedMap;
use crate::ranges::Ranges;
use quod_code::{Code, Operand, Site};
use std::rc::Rc;

/// A running procedure.
#[derive(Clone)]
pub(crate) struct Frame {
    /// The next instruction; in a caller, the call.
    pub site: Site,
    pub registers: Vec<Value>,
    pub caller: Option<Rc<Frame>>,
    pub depth: usize,
    /// The [`Guard::link`] at the call.
    pub entry: usize,
    /// The arguments, if they alone decide the result.
    pub key: Option<Rc<[u128]>>,
}

impl Frame {
    pub fn new(code: &Code, procedure: u32) -> Self {
        let registers = vec![Value::ZERO; code.procedures[procedure as usize].registers.len()];
        Self {
            site: Site { procedure, position: 0 },
            registers,
            caller: None,
            depth: 0,
            entry: 0,
            key: None,
        }
    }

    /// This frame and its callers.
    pub fn stack(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |frame| frame.caller.as_deref())
    }
}

/// A deep stack must not be dropped by recursion.
impl Drop for Frame {
    fn drop(&mut self) {
        let mut next = self.caller.take();
        while let Some(mut frame) = next.and_then(Rc::into_inner) {
            next = frame.caller.take();
        }
    }
}

/// The condition on the inputs under which a run gets here.
#[derive(Clone, Default)]
pub(crate) struct Guard {
    /// The newest of its literals, in the executor's tree of them.
    pub link: usize,
    /// What it implies about single terms, by their index.
    pub facts: SharedMap<Ranges>,
    /// Whether the facts fix the value of some variable.
    pub has_pins: bool,
    /// The newest of the literals that say more than the facts about variables do.
    pub relations: usize,
}

#[derive(Clone)]
pub(crate) struct State {
    pub frame: Frame,
    pub globals: Rc<[Value]>,
    /// Those that may be live, by number.
    pub objects: SharedMap<Object>,
    pub guard: Guard,
    pub history: History,
}

impl State {
    /// The value of a register.
    pub fn peek(&self, register: Operand) -> Value {
        match register {
            Operand::Local(number) => self.frame.registers[number as usize],
            Operand::Global(number) => self.globals[number as usize],
            Operand::Constant(_) => unreachable!("no register"),
        }
    }

    #[inline]
    pub fn set(&mut self, target: Operand, value: Value) {
        match target {
            Operand::Local(number) => self.frame.registers[number as usize] = value,
            Operand::Global(number) if self.globals[number as usize] == value => {}
            Operand::Global(number) => Rc::make_mut(&mut self.globals)[number as usize] = value,
            Operand::Constant(_) => unreachable!("no register"),
        }
    }
}
