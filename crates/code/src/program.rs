//! Procedures of instructions over registers and memory objects.
//!
//! A pointer is an object's number and a signed 64-bit offset. Object 0 does not exist: null and
//! other plain addresses point into it. [`Code::statics`] come next, and every allocation gets a
//! number that no object has had.

use crate::{Fault, Kind, Operation};
use quod_base::Source;
use serde::{Deserialize, Serialize};

/// What a thread waits on in an [`Instruction::Atomic`].
pub const LOCK_WORD: Kind = Kind::signed(32);

/// Where an instruction finds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A register of the running procedure.
    Local(u32),
    /// One of [`Code::globals`]. Each thread has its own.
    Global(u32),
    /// One of [`Code::constants`].
    Constant(u32),
}

/// A variable that has no address.
#[derive(Clone, Debug)]
pub struct Register {
    /// What it holds.
    pub kind: Kind,
    /// Its name in the source; a temporary has none.
    pub name: Option<Text>,
}

/// A position in [`Code::texts`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Text(pub u32);

/// A position in the user's source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    /// One of [`Code::files`].
    pub file: u32,
    /// Counted from 1.
    pub line: u32,
    /// In bytes, counted from 1.
    pub column: u32,
}

/// The position of an instruction.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize,
)]
pub struct Site {
    /// One of [`Code::procedures`].
    pub procedure: u32,
    /// One of its instructions.
    pub position: u32,
}

/// How long an object lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Region {
    /// For ever.
    Static,
    /// Until the code releases it, at the end of its scope.
    Scope,
    /// Until the procedure that allocated it returns.
    Frame,
    /// Until the program frees it.
    Heap,
}

/// Why a value is arbitrary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The function of this name gives it to the program.
    Input(Text),
    /// Nothing has set it.
    Indeterminate,
    /// It stands for a result that quod cannot compute, so a run that needs it refutes nothing.
    Inexact,
}

/// How a run ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The program has finished.
    Exit,
    /// The program has given up.
    Abort,
    /// An assumption is false, so this is no run.
    Discard,
    /// It must not end at all: this is a [`Fault::Undefined`].
    Forbidden,
}

/// One step. Unless it jumps, the next instruction follows.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Instruction {
    /// Applies `operation` to as many `operands` as it takes; `kind` is that of the first. If it is
    /// `checked`, a result that wraps around is an overflow.
    Compute {
        target: Operand,
        operation: Operation,
        kind: Kind,
        checked: bool,
        operands: [Operand; 3],
    },
    /// Gives `target` any value. An arbitrary pointer points into no object.
    Havoc { target: Operand, origin: Origin },
    /// Reads memory, least significant byte first.
    Load { target: Operand, kind: Kind, address: Operand },
    /// Writes memory.
    Store { kind: Kind, address: Operand, value: Operand },
    /// Makes an object. Sizes are [`Kind::SIZE`].
    Allocate { target: Operand, size: Operand, region: Region, zeroed: bool },
    /// Ends the life of an object of `region`, given its start. Does nothing for null.
    Release { address: Operand, region: Region },
    /// The size of the heap object that starts at `address`.
    Measure { target: Operand, address: Operand },
    /// Copies bytes, as if through a buffer. All operands must be [`Operation::IsKnown`].
    Move { to: Operand, from: Operand, size: Operand },
    /// Sets bytes. `to` and `size` must be [`Operation::IsKnown`].
    Fill { to: Operand, byte: Operand, size: Operand },
    /// The arguments have the kinds of the callee's first registers.
    Call { target: Option<Operand>, callee: u32, arguments: Box<[Operand]> },
    /// A procedure has at most one.
    Return(Option<Operand>),
    /// Only the last instruction of a [`Loop`] jumps backwards.
    Jump(u32),
    /// Both ways lead forwards.
    Branch { condition: Operand, then: u32, otherwise: u32 },
    /// Something has gone wrong.
    Fail(Fault),
    /// The run ends.
    Stop(Ending),
    /// Calls a function whose meaning lies outside the code, as that of MPI does.
    External { target: Option<Operand>, function: Text, arguments: Box<[Operand]> },
    /// Starts a thread in `callee`, which never returns, and gives its number. It is in an atomic section.
    Spawn { target: Operand, callee: u32, arguments: Box<[Operand]> },
    /// Gives the number of the running thread.
    Identify(Operand),
    /// Begins a section in which no other thread runs; those nest. It may first wait until the truth of
    /// the [`LOCK_WORD`] at an address is as given.
    Atomic(Option<(Operand, bool)>),
    /// Ends that section.
    EndAtomic,
    /// Waits until the thread with this number has ended.
    Join(Operand),
    /// Ends the running thread, and the objects of its procedures.
    Finish,
}

impl Instruction {
    /// The register that it sets.
    pub fn target(&self) -> Option<Operand> {
        match *self {
            Self::Compute { target, .. }
            | Self::Havoc { target, .. }
            | Self::Load { target, .. }
            | Self::Allocate { target, .. }
            | Self::Spawn { target, .. }
            | Self::Identify(target)
            | Self::Measure { target, .. } => Some(target),
            Self::Call { target, .. } | Self::External { target, .. } => target,
            _ => None,
        }
    }

    /// Calls `visit` on what it reads.
    pub fn reads(&self, mut visit: impl FnMut(Operand)) {
        let mut all = |operands: &[Operand]| operands.iter().copied().for_each(&mut visit);
        match *self {
            Self::Compute { operation, ref operands, .. } => all(&operands[..operation.arity()]),
            Self::Load { address: one, .. }
            | Self::Allocate { size: one, .. }
            | Self::Release { address: one, .. }
            | Self::Measure { address: one, .. }
            | Self::Return(Some(one))
            | Self::Atomic(Some((one, _)))
            | Self::Join(one)
            | Self::Branch { condition: one, .. } => all(&[one]),
            Self::Store { address, value, .. } => all(&[address, value]),
            Self::Move { to, from, size } | Self::Fill { to, byte: from, size } => {
                all(&[to, from, size])
            }
            Self::Call { ref arguments, .. }
            | Self::External { ref arguments, .. }
            | Self::Spawn { ref arguments, .. } => all(arguments),
            Self::Havoc { .. }
            | Self::Return(None)
            | Self::Identify(_)
            | Self::Atomic(None)
            | Self::EndAtomic
            | Self::Finish
            | Self::Jump(_)
            | Self::Fail(_)
            | Self::Stop(_) => {}
        }
    }

    /// Whether only code with threads has it.
    pub fn is_about_threads(&self) -> bool {
        matches!(
            self,
            Self::Spawn { .. }
                | Self::Identify(_)
                | Self::Atomic(_)
                | Self::EndAtomic
                | Self::Join(_)
                | Self::Finish
        )
    }

    /// Whether it jumps, returns or stops.
    pub fn ends_block(&self) -> bool {
        matches!(self, Self::Jump(_) | Self::Branch { .. } | Self::Return(_) | Self::Stop(_))
    }

    /// The positions that may follow, if it stands at `position`.
    pub fn successors(&self, position: u32) -> impl Iterator<Item = u32> + use<> {
        let both = match *self {
            Self::Jump(target) => [Some(target), None],
            Self::Branch { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Self::Return(_) | Self::Stop(_) => [None, None],
            _ => [Some(position + 1), None],
        };
        both.into_iter().flatten()
    }
}

/// The instructions from `head` to `latch`, which jumps back to `head`. Loops nest, and no two have
/// one head.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    /// The first.
    pub head: u32,
    /// The last.
    pub latch: u32,
}

/// A function of the source, or one that its lowering has added.
#[derive(Clone, Debug, Default)]
pub struct Procedure {
    /// What the source calls it.
    pub name: String,
    /// Whether it is no part of the user's source, so that its steps count as its caller's.
    pub hidden: bool,
    /// The parameters, then all other registers.
    pub registers: Vec<Register>,
    /// How many parameters it has.
    pub parameters: usize,
    /// It starts at the first.
    pub instructions: Vec<Instruction>,
    /// Where each instruction comes from.
    pub places: Vec<Place>,
    /// For each instruction: the text of what it sets or tests, or the cause of its fault.
    pub remarks: Vec<Option<Text>>,
    /// In the order of their heads.
    pub loops: Vec<Loop>,
}

impl Procedure {
    /// The position in [`Self::loops`] of the loop that starts at `head`.
    pub fn loop_at(&self, head: u32) -> Option<usize> {
        self.loops.binary_search_by_key(&head, |candidate| candidate.head).ok()
    }
}

/// An object that exists from the start.
#[derive(Clone, Debug)]
pub struct Static {
    /// What the source calls it.
    pub name: Text,
    /// In bytes.
    pub size: u64,
    /// Whether it starts as zeros, and not as anything.
    pub zeroed: bool,
    /// Its bytes, if it is read-only.
    pub constant: Option<Vec<u8>>,
}

/// A whole program.
#[derive(Clone, Debug, Default)]
pub struct Code {
    /// Runs start in the first, which never returns.
    pub procedures: Vec<Procedure>,
    /// They start as zero.
    pub globals: Vec<Register>,
    /// Each with its bits.
    pub constants: Vec<(Kind, u128)>,
    /// The objects with the numbers from 1.
    pub statics: Vec<Static>,
    /// How many bytes a pointer takes in memory.
    pub pointer_size: u64,
    /// Names and remarks.
    pub texts: Vec<String>,
    /// The user's source.
    pub files: Vec<Source>,
}

impl Code {
    /// The instruction at `site`.
    pub fn instruction(&self, site: Site) -> &Instruction {
        &self.procedures[site.procedure as usize].instructions[site.position as usize]
    }

    /// Where the instruction at `site` comes from.
    pub fn place(&self, site: Site) -> Place {
        self.procedures[site.procedure as usize].places[site.position as usize]
    }

    /// The remark on the instruction at `site`.
    pub fn remark(&self, site: Site) -> Option<&str> {
        let remark = self.procedures[site.procedure as usize].remarks[site.position as usize];
        remark.map(|text| self.text(text))
    }

    /// A name or remark.
    pub fn text(&self, text: Text) -> &str {
        &self.texts[text.0 as usize]
    }

    /// The register that `operand` stands for in `procedure`, unless it is a constant.
    pub fn register(&self, procedure: u32, operand: Operand) -> Option<&Register> {
        match operand {
            Operand::Local(number) => {
                Some(&self.procedures[procedure as usize].registers[number as usize])
            }
            Operand::Global(number) => Some(&self.globals[number as usize]),
            Operand::Constant(_) => None,
        }
    }

    /// What `operand` holds in `procedure`.
    pub fn kind(&self, procedure: u32, operand: Operand) -> Kind {
        match operand {
            Operand::Constant(number) => self.constants[number as usize].0,
            _ => self.register(procedure, operand).expect("no constant").kind,
        }
    }

    /// The bits of `operand`, if it is a constant.
    pub fn constant(&self, operand: Operand) -> Option<u128> {
        let Operand::Constant(number) = operand else { return None };
        Some(self.constants[number as usize].1)
    }

    /// How many bytes a value of `kind` takes in memory.
    #[inline]
    pub fn size_of(&self, kind: Kind) -> u64 {
        if kind == Kind::Pointer { self.pointer_size } else { kind.bits().div_ceil(8).into() }
    }

    /// The unsigned integers as wide as a pointer is in memory.
    pub fn address_kind(&self) -> Kind {
        Kind::unsigned(self.pointer_size as u32 * 8)
    }

    /// Whether any value is a [`Kind::Real`].
    pub fn has_reals(&self) -> bool {
        let registers = self.procedures.iter().flat_map(|procedure| &procedure.registers);
        registers
            .map(|register| register.kind)
            .chain(self.constants.iter().map(|constant| constant.0))
            .any(|kind| matches!(kind, Kind::Real(_)))
    }

    /// Whether any instruction is an [`Instruction::External`].
    pub fn has_externals(&self) -> bool {
        self.instructions().any(|own| matches!(own.1, Instruction::External { .. }))
    }

    /// Whether any instruction [`Instruction::is_about_threads`].
    pub fn has_threads(&self) -> bool {
        self.instructions().any(|own| own.1.is_about_threads())
    }

    /// Whether `site` is in a procedure that is no part of the user's source.
    pub fn is_hidden(&self, site: Site) -> bool {
        self.procedures[site.procedure as usize].hidden
    }

    /// Every instruction with its position.
    pub fn instructions(&self) -> impl Iterator<Item = (Site, &Instruction)> {
        self.procedures.iter().zip(0..).flat_map(|(own, procedure)| {
            own.instructions
                .iter()
                .zip(0..)
                .map(move |(one, position)| (Site { procedure, position }, one))
        })
    }
}
