//! Imperative code over machine numbers and memory: what C and its kin are lowered to. Here are its
//! meaning, as an interpreter, and the questions that can be asked about it.

mod address;
mod arithmetic;
mod calls;
mod counting;
mod digest;
mod flow;
mod footprint;
mod machine;
mod memory;
mod program;
mod question;
mod real;
mod repetition;
mod run;
mod words;

pub use address::Addresses;
pub use arithmetic::{Kind, Operation, pointer, split_pointer};
pub use calls::Effects;
pub use counting::Counting;
pub use digest::Digest;
pub use flow::{Flow, Registers};
pub use footprint::{Access, Extent, Footprint};
pub use machine::{Detail, End, Machine, Obstacle, Open, Oracle, Outcomes, Process, Race, Rest};
pub use memory::Bytes;
pub use program::{
    Code, Ending, Instruction, LOCK_WORD, Loop, Operand, Origin, Place, Procedure, Region,
    Register, Site, Static, Text,
};
pub use question::{Fact, Fault, Faults, Proof, Question, Treatment};
pub use real::{real_bits, real_number};
pub use run::{Garbage, Replay, Run, Turn};
