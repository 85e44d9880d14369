//! The engines for code with threads.

mod crowd;
mod interleave;
mod orders;

pub use interleave::Interleavings;
pub(crate) use orders::{Orders, Sharing};

use crate::algebra::Value;
use crate::symbolic::{Executor, Frame, State};
use quod_code::{Access, Extent, Footprint, Kind, Operand, Operation};
use quod_term::Term;
use std::rc::Rc;

/// The depth of a thread's first frame is its number, shifted by this.
pub(crate) const OWNER_SHIFT: u32 = 32;
const NUMBER: Kind = Kind::unsigned(32);

/// A thread that is not running.
#[derive(Clone)]
pub(crate) struct Thread {
    pub number: u32,
    pub frame: Frame,
    pub globals: Rc<[Value]>,
    /// The accesses of its last step that might as well come later.
    pub footprint: Rc<Footprint>,
    /// If it stands for any number of threads: the objects that each has for itself, and the others
    /// that it points to.
    pub crowd: Option<Rc<(Vec<u32>, Vec<u32>)>>,
}

impl Executor<'_> {
    /// The bytes that an instruction may touch through `address`. Where that is not known, it is all of
    /// each object.
    fn accesses(
        &mut self,
        state: &mut State,
        (address, extent, writes): (Operand, Extent, bool),
    ) -> Vec<Access> {
        let size = match extent {
            Extent::Fixed(size) => Some(size),
            Extent::Given(size) => self.get(state, size).known().map(|size| size as u64),
            Extent::Whole => None,
        };
        let address = self.get(state, address);
        let (object, offset) = self.algebra.parts(address);
        let (start, end) = match offset.known().zip(size) {
            Some((start, size)) => (start as u64, (start as u64).saturating_add(size)),
            None => (0, u64::MAX),
        };
        let is_constant = |object: u32| {
            self.code
                .statics
                .get((object as usize).wrapping_sub(1))
                .is_some_and(|own| own.constant.is_some())
        };
        let objects = self.targets(state, object).into_iter().map(|target| target.0);
        objects
            .filter(|&object| object != 0 && !is_constant(object))
            .map(|object| Access { object, start, end, writes })
            .collect()
    }

    /// Whether the truth of a word is as `wanted`.
    fn has_truth(&mut self, word: Value, wanted: bool) -> Term {
        let test = if wanted { Operation::NotEqual } else { Operation::Equal };
        self.algebra.test(test, quod_code::LOCK_WORD, word, Value::ZERO)
    }

    /// The first frame of a thread that starts in `callee`.
    fn first_frame(&mut self, state: &mut State, callee: u32, arguments: &[Operand]) -> Frame {
        let mut frame = Frame::new(self.code, callee);
        for (register, &argument) in frame.registers.iter_mut().zip(arguments) {
            *register = self.get(state, argument);
        }
        frame
    }
}
