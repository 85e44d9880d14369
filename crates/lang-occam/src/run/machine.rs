//! One process, run from one resting place to the next.

use super::Setting;
use super::evaluate::{Halt, World};
use crate::code::{
    Address, Cell, Code, Datum, Fault, Location, Node, Op, Rank, Trigger, UNKNOWN, UNSET,
};
use crate::flow::Flow;
use std::ops::Range;
use std::sync::Arc;

/// After so many turns of loops a process rests, so that an endless loop is a cycle of steps.
const TURNS: u32 = 4096;
/// The most instructions that making the offers of one `ALT` may take.
const LONGEST_ALT: u32 = 50_000_000;

/// A part of a message. One without cells may be anything.
pub(crate) type Part = Box<[Cell]>;
pub(crate) type Parts = Arc<[Part]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Guard {
    Skip,
    Delay,
    Channel(u32),
}

#[derive(Clone, Debug)]
pub(crate) struct Offer {
    pub guard: Guard,
    pub address: Address,
    /// The positions of the offers that go before it if they are ready.
    pub superiors: Vec<Range<usize>>,
}

pub(super) struct Machine<'a> {
    pub code: &'a Code,
    pub flow: &'a Flow,
    pub address: Address,
    pub memory: Vec<Cell>,
    pub message: Option<Parts>,
    /// The outcomes of the guesses of the present instruction, or of the whole `ALT`.
    pub guesses: Vec<u32>,
    pub guessed: usize,
}

impl World for Machine<'_> {
    fn code(&self) -> &Code {
        self.code
    }

    fn variable(&self, variable: u32) -> Result<&[Cell], Halt> {
        Ok(&self.memory[self.code.variables[variable as usize].cells()])
    }

    fn guess(&mut self, count: u32) -> Result<u32, Halt> {
        self.guessed += 1;
        self.guesses.get(self.guessed - 1).copied().ok_or(Halt::Guess(count))
    }

    fn observe(&self, _: &Node) -> bool {
        unreachable!("only a claim has labels and channels as values")
    }
}

impl<'a> Machine<'a> {
    /// A process at the start of the code.
    pub fn new(setting: &'a Setting, memory: Vec<Cell>) -> Self {
        let Setting { code, flow, .. } = setting;
        Self { code, flow, address: 0, memory, message: None, guesses: Vec::new(), guessed: 0 }
    }

    fn cells(&mut self, datum: &Datum, out: &mut Vec<Cell>) -> Result<(), Halt> {
        match datum {
            Datum::Scalar(scalar, formula) => {
                out.extend(scalar.cells(self.value(formula)?.known()))
            }
            Datum::Block(source, size) => {
                let size = self.number(size)? as usize;
                out.extend(self.read(source, size)?);
            }
        }
        Ok(())
    }

    fn locate(&mut self, target: &Location, size: usize) -> Result<Range<usize>, Halt> {
        let whole = self.code.variables
            [target.variable.expect("constants are never changed") as usize]
            .cells();
        let offset = usize::try_from(self.number(&target.offset)?).ok();
        let offset = offset
            .filter(|offset| offset.saturating_add(size) <= whole.len())
            .ok_or(Halt::Vague)?;
        Ok(whole.start + offset..whole.start + offset + size)
    }

    fn assign(&mut self, pairs: &[(Location, Datum)]) -> Result<(), Halt> {
        if let [(target, Datum::Scalar(scalar, formula))] = pairs {
            let (value, place) =
                (self.value(formula)?.known(), self.locate(target, scalar.size())?);
            self.memory[place]
                .iter_mut()
                .zip(scalar.cells(value))
                .for_each(|(cell, new)| *cell = new);
            return Ok(());
        }
        let (mut cells, mut places) = (Vec::with_capacity(16), Vec::with_capacity(pairs.len()));
        for (target, datum) in pairs {
            let start = cells.len();
            self.cells(datum, &mut cells)?;
            places.push(self.locate(target, cells.len() - start)?);
        }
        places
            .into_iter()
            .flatten()
            .zip(cells)
            .for_each(|(address, cell)| self.memory[address] = cell);
        Ok(())
    }

    /// Runs one instruction that needs no other process, or changes nothing.
    pub fn step(&mut self) -> Result<(), Halt> {
        let mut next = self.address + 1;
        match self.code.op(self.address) {
            Op::Nothing | Op::Alt | Op::Offer(..) | Op::Rank(_) => {}
            Op::Declare(variable) => {
                self.memory[self.code.variables[*variable as usize].cells()].fill(UNSET)
            }
            Op::Assign(pairs) => self.assign(pairs)?,
            Op::Check(condition, fault) => {
                self.truth(condition)?.then_some(()).ok_or(Halt::Fault(*fault))?
            }
            Op::Jump(target) => next = *target,
            Op::Branch(condition, target) => {
                next = if self.truth(condition)? { next } else { *target }
            }
            Op::Take { target, size, part, .. } => {
                let size = self.number(size)? as usize;
                let place = self.locate(target, size)?;
                match self.message.as_ref().and_then(|parts| parts.get(*part as usize)) {
                    Some(cells) if cells.len() == size => self.memory[place].copy_from_slice(cells),
                    Some(cells) if cells.is_empty() => self.memory[place].fill(UNKNOWN),
                    _ => return Err(Halt::Fault(Fault::Lengths)),
                }
            }
            other @ (Op::Output(..) | Op::Wait | Op::Par(..) | Op::End) => {
                unreachable!("{other:?} waits")
            }
        }
        self.address = next;
        Ok(())
    }

    /// Runs up to an instruction that waits, fails, guesses or must be seen. One that `resumes` gets
    /// past the place where it has paused.
    pub fn run(&mut self, mut resumes: bool) {
        let (mut turns, may_pause) = (0, !self.flow.pauses.is_empty());
        while turns < TURNS
            && !matches!(
                self.code.op(self.address),
                Op::Output(..) | Op::Alt | Op::Par(..) | Op::End
            )
            && (std::mem::take(&mut resumes)
                || !may_pause
                || !self.flow.pauses.contains(&self.address))
        {
            let before = self.address;
            if self.step().is_err() {
                return;
            }
            self.go_on(self.address);
            turns += u32::from(self.address <= before);
        }
    }

    /// Leaves an instruction, and its guesses, for the one at `address`.
    pub fn go_on(&mut self, address: Address) {
        self.guesses.clear();
        (self.address, self.guessed) = (address, 0);
    }

    /// The channel and the message of the present output.
    pub fn output(&mut self) -> Result<(u32, Vec<Part>), Halt> {
        let Op::Output(end, data) = self.code.op(self.address) else {
            unreachable!("not an output")
        };
        let (channel, mut parts) = (self.number(&end.number)? as u32, Vec::new());
        for datum in data {
            let mut cells = Vec::new();
            self.cells(datum, &mut cells)?;
            parts.push(cells.iter().map(|&cell| cell.min(UNKNOWN)).collect());
        }
        Ok((channel, parts))
    }

    /// The offers of the present `ALT`. If there are more than `wanted`, the machine is left at the
    /// last that it lists.
    pub fn offers(&mut self, wanted: usize) -> Result<Vec<Offer>, Halt> {
        let (mut offers, mut ranks) = (Vec::<Offer>::new(), Vec::<Range<usize>>::new());
        // The positions of `SKIP` guards, which are always ready.
        let mut ready = Vec::new();
        for _ in 0..LONGEST_ALT {
            match self.code.op(self.address) {
                Op::Wait => return Ok(offers),
                Op::Rank(Rank::Open) => ranks.push(offers.len()..offers.len()),
                Op::Rank(Rank::Next) => ranks.last_mut().expect("an open rank").end = offers.len(),
                Op::Rank(Rank::Close) => drop(ranks.pop()),
                Op::Offer(trigger, _) => {
                    let guard = match &**trigger {
                        Trigger::Skip => Guard::Skip,
                        Trigger::Delay => Guard::Delay,
                        Trigger::Input(end) => Guard::Channel(self.number(&end.number)? as u32),
                    };
                    if !ready
                        .iter()
                        .any(|position| ranks.iter().any(|rank| rank.contains(position)))
                    {
                        ready.extend((guard == Guard::Skip).then_some(offers.len()));
                        offers.push(Offer {
                            guard,
                            address: self.address,
                            superiors: ranks.clone(),
                        });
                    }
                    if offers.len() > wanted {
                        return Ok(offers);
                    }
                }
                _ => {}
            }
            self.step()?;
        }
        Err(Halt::Vague)
    }
}
