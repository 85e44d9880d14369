//! The content of an AIGER file, in the file's own numbers.

use quod_base::Map;

/// A literal, and the offset at which the file mentions it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Use {
    pub literal: u32,
    pub offset: usize,
}

/// A latch. A reset equal to the state means that it starts free.
#[derive(Clone, Copy, Debug)]
pub struct Latch {
    pub state: Use,
    pub next: Use,
    pub reset: Use,
}

/// An and-gate: its output and its two inputs, with the offset of its definition.
#[derive(Clone, Copy, Debug)]
pub struct Gate {
    pub output: Use,
    pub inputs: [u32; 2],
}

/// The sections of a file.
#[derive(Debug, Default)]
pub struct File {
    pub inputs: Vec<Use>,
    pub latches: Vec<Latch>,
    pub outputs: Vec<Use>,
    pub bad: Vec<Use>,
    pub constraints: Vec<Use>,
    pub justice: Vec<Vec<Use>>,
    pub fairness: Vec<Use>,
    pub gates: Vec<Gate>,
    /// Names, by the section's letter and the position in it.
    pub symbols: Map<(char, usize), String>,
    pub comment: String,
}
