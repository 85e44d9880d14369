//! The code that processes run. Every call is expanded and every `PAR` unrolled, so that each
//! variable has one address and each channel one number.

use crate::read::At;
use crate::scalar::{Operator, Scalar};
use crate::syntax::{Modality, Rounding};
use crate::types::{Protocol, Type};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// The most values of a formula that are listed.
pub(crate) const FEW: usize = 1 << 16;

/// One byte of memory, or [`UNKNOWN`] or [`UNSET`].
pub(crate) type Cell = u16;
/// A byte that may be any.
pub(crate) const UNKNOWN: Cell = 256;
/// A byte that has not been given a value, and so may be any as well.
pub(crate) const UNSET: Cell = 257;

/// The position of an instruction.
pub(crate) type Address = u32;

/// Why a process stops for good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fault {
    Stop,
    NoChoice,
    NoOption,
    UnlistedTag,
    Overflow,
    DivisionByZero,
    InvalidReal,
    Shift,
    Subscript,
    Slice,
    Lengths,
    NegativeCount,
    Assert,
    Alias,
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Stop => "it has reached STOP",
            Self::NoChoice => "no condition of the IF is true",
            Self::NoOption => "no option of the CASE matches",
            Self::UnlistedTag => "the input does not list the tag that it received",
            Self::Overflow => "the result does not fit its type",
            Self::DivisionByZero => "division by zero",
            Self::InvalidReal => "the result is infinite or not a number",
            Self::Shift => "the shift count is out of range",
            Self::Subscript => "the subscript is out of range",
            Self::Slice => "the slice is out of range",
            Self::Lengths => "the lengths of the arrays differ",
            Self::NegativeCount => "the replicator's count is negative",
            Self::Assert => "the assertion is false",
            Self::Alias => "this element overlaps one that has another name or use here",
        })
    }
}

/// A place in memory. The offset counts bytes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Location {
    /// The variable, or none for the table of constants.
    pub variable: Option<u32>,
    pub offset: Formula,
}

/// A scalar computation without side effects, though it may fail.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Formula {
    Constant(i64),
    Node(Arc<Node>),
}

#[derive(Debug, PartialEq)]
pub(crate) enum Node {
    Load(Scalar, Location),
    Dyadic(Operator, Scalar, [Formula; 2]),
    Convert {
        from: Scalar,
        to: Scalar,
        rounding: Rounding,
        operand: Formula,
    },
    /// The first operand, which must not be negative and must be less than the second.
    Below(Fault, [Formula; 2]),
    /// `AND` (true) or `OR` (false), as far as is needed.
    Junction(bool, Vec<Formula>),
    /// The entry of a table of channels at a position.
    Pick(Arc<[Formula]>, Formula),
    /// What a timer shows.
    Clock,
    /// Whether a process is in the code that has this label.
    At(Arc<str>),
    /// Whether the last step was a communication on one of these channels.
    Used(Vec<u32>),
}

impl From<Node> for Formula {
    fn from(node: Node) -> Self {
        Self::Node(node.into())
    }
}

impl Node {
    pub fn operands(&self) -> impl Iterator<Item = &Formula> {
        let (many, last): (&[Formula], _) = match self {
            Self::Load(_, Location { offset: operand, .. }) | Self::Convert { operand, .. } => {
                (&[], Some(operand))
            }
            Self::Dyadic(_, _, operands) | Self::Below(_, operands) => (operands, None),
            Self::Junction(_, operands) => (operands, None),
            Self::Pick(table, position) => (table, Some(position)),
            Self::Clock | Self::At(_) | Self::Used(_) => (&[], None),
        };
        many.iter().chain(last)
    }
}

impl Formula {
    pub const ZERO: Self = Self::Constant(0);

    pub fn constant(&self) -> Option<i64> {
        if let Self::Constant(value) = self { Some(*value) } else { None }
    }

    /// Constants are folded unless that fails, which is for the run to find out.
    pub fn dyadic(operator: Operator, scalar: Scalar, left: Self, right: Self) -> Self {
        match (operator, left.constant(), right.constant()) {
            (_, Some(left), Some(right)) if let Ok(value) = operator.apply(scalar, left, right) => {
                Self::Constant(value)
            }
            (Operator::Plus, Some(0), _) => right,
            (Operator::Plus, _, Some(0)) | (Operator::Times, _, Some(1)) => left,
            _ => Node::Dyadic(operator, scalar, [left, right]).into(),
        }
    }

    /// Arithmetic on offsets and sizes, or a comparison of integers of any types.
    pub fn wide(self, operator: Operator, right: Self) -> Self {
        Self::dyadic(operator, Scalar::Int64, self, right)
    }

    pub fn convert(self, from: Scalar, to: Scalar, rounding: Rounding) -> Self {
        match self.constant().map(|value| from.convert(to, rounding, value)) {
            _ if from == to => self,
            Some(Ok(value)) => Self::Constant(value),
            _ => Node::Convert { from, to, rounding, operand: self }.into(),
        }
    }

    pub fn below(self, limit: Self, fault: Fault) -> Self {
        match self.constant().zip(limit.constant()) {
            Some((value, limit)) if (0..limit).contains(&value) => self,
            _ => Node::Below(fault, [self, limit]).into(),
        }
    }

    pub fn negated(self) -> Self {
        Self::dyadic(Operator::Equal, Scalar::Bool, self, Self::ZERO)
    }

    /// The number of the channel at `position`, in `table` if there is one.
    pub fn channel(position: Self, table: &Option<Arc<[Self]>>) -> Self {
        let Some(table) = table else { return position };
        let entry = position.constant().and_then(|position| table.get(position as usize));
        entry.cloned().unwrap_or_else(|| Node::Pick(table.clone(), position).into())
    }

    pub fn junction(is_and: bool, mut parts: Vec<Self>) -> Self {
        parts.retain(|part| part.constant() != Some(is_and.into()));
        match parts[..] {
            [] => Self::Constant(is_and.into()),
            [_] | [Self::Constant(_), ..] => parts.swap_remove(0),
            _ => Node::Junction(is_and, parts).into(),
        }
    }

    /// Shows `visit` each node.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Node)) {
        if let Self::Node(node) = self {
            visit(node);
            node.operands().for_each(|operand| operand.walk(visit));
        }
    }
}

/// A value to store or to send.
#[derive(Clone, Debug)]
pub(crate) enum Datum {
    Scalar(Scalar, Formula),
    /// So many bytes of memory.
    Block(Location, Formula),
}

/// The channel of a communication.
#[derive(Clone, Debug)]
pub(crate) struct End {
    pub number: Formula,
    /// The numbers that it may have.
    pub possible: Vec<u32>,
    /// What is sent, which is never [`Protocol::Any`].
    pub protocol: Arc<Protocol>,
}

#[derive(Debug)]
pub(crate) enum Trigger {
    Skip,
    Delay,
    Input(End),
}

/// The structure of a `PRI ALT`, told while its guards are offered.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Rank {
    Open,
    /// What has been offered since `Open` goes before what is offered from now on.
    Next,
    Close,
}

#[derive(Debug)]
pub(crate) enum Op {
    Nothing,
    /// The variable comes into scope, without a value.
    Declare(u32),
    /// Finds all places and values, and then stores them.
    Assign(Vec<(Location, Datum)>),
    /// Fails unless the formula is true.
    Check(Formula, Fault),
    Jump(Address),
    /// Jumps unless the formula is true.
    Branch(Formula, Address),
    Output(Box<End>, Vec<Datum>),
    /// Runs on to the next `Wait` in one go, and then waits for one of the offers made on the way.
    /// A plain input is an `ALT` with one guard.
    Alt,
    /// Offers a guard, whose process starts at the address.
    Offer(Box<Trigger>, Address),
    Rank(Rank),
    Wait,
    /// Stores the next part of the message that the offer at `offer` received.
    Take {
        target: Location,
        size: Formula,
        offer: Address,
        part: u32,
    },
    /// Starts these processes, and goes on at the address when all have ended.
    Par(Vec<u32>, Address),
    End,
}

#[derive(Debug)]
pub(crate) struct Instruction {
    pub op: Op,
    pub at: At,
}

#[derive(Debug)]
pub(crate) struct Variable {
    /// Its name and type, unless the compiler made it up.
    pub declared: Option<(Arc<str>, Type)>,
    pub address: u32,
    pub size: u32,
    pub process: u32,
    /// The code in which it exists, which starts after the instruction that sets it up.
    pub scope: Range<Address>,
    /// Whether it keeps its value to the end of its scope, or of one turn of its replicator.
    pub is_fixed: bool,
    /// The values that it can have, if it is fixed and they are few.
    pub values: Option<Arc<[i64]>>,
}

impl Variable {
    pub fn cells(&self) -> Range<usize> {
        self.address as usize..(self.address + self.size) as usize
    }
}

#[derive(Debug, Default)]
pub(crate) struct Channel {
    pub name: Arc<str>,
    pub subscripts: Vec<u32>,
    /// Whether its other end is the environment.
    pub is_external: bool,
    /// The processes that may input from it, and those that may output to it.
    pub users: [Vec<u32>; 2],
}

impl fmt::Display for Channel {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)?;
        self.subscripts.iter().try_for_each(|subscript| write!(out, "[{subscript}]"))
    }
}

/// A branch of a `PAR`, or the program itself, which is the first.
#[derive(Debug, Default)]
pub(crate) struct Process {
    pub name: String,
    pub parent: Option<u32>,
    /// Its code and that of its descendants, which ends in its [`Op::End`].
    pub code: Range<Address>,
    /// How many bytes it and its ancestors use.
    pub memory: u32,
    /// The variables of its ancestors that it may change, each with the addresses that are at stake.
    pub writes: Vec<(u32, Range<usize>)>,
}

/// A claim about one instance of the code in which it is written.
#[derive(Debug)]
pub(crate) struct Claim {
    pub modality: Modality,
    pub conditions: Vec<Formula>,
}

#[derive(Debug, Default)]
pub(crate) struct Code {
    pub instructions: Vec<Instruction>,
    pub variables: Vec<Variable>,
    pub channels: Vec<Channel>,
    pub processes: Vec<Process>,
    pub constants: Vec<Cell>,
    pub labels: Vec<(Arc<str>, Range<Address>)>,
    /// The instances of the claim that is being checked.
    pub claims: Vec<Claim>,
    /// The code of the `--#ASSERT` annotations, if they are being checked.
    pub assertions: Vec<Range<Address>>,
    /// Whether the text has a `WHILE TRUE`.
    pub loops_by_design: bool,
}

impl Code {
    pub fn op(&self, address: Address) -> &Op {
        &self.instructions[address as usize].op
    }

    pub fn at(&self, address: Address) -> At {
        self.instructions[address as usize].at
    }

    /// Whether a fault at `address` is that of an assertion.
    pub fn is_assertion(&self, fault: Fault, address: Address) -> bool {
        fault == Fault::Assert || self.assertions.iter().any(|range| range.contains(&address))
    }

    /// The values that `formula` can have, in order, if they are few.
    pub fn values(&self, formula: &Formula) -> Option<Vec<i64>> {
        let node = match formula {
            Formula::Constant(value) => return Some(vec![*value]),
            Formula::Node(node) => &**node,
        };
        let mut values: Vec<i64> = match node {
            Node::Load(
                scalar,
                Location { variable: Some(variable), offset: Formula::Constant(0) },
            ) => {
                let variable = &self.variables[*variable as usize];
                variable
                    .values
                    .as_ref()
                    .filter(|_| variable.size as usize == scalar.size())?
                    .to_vec()
            }
            Node::Dyadic(operator, scalar, [left, right]) => {
                let (left, right) = (self.values(left)?, self.values(right)?);
                if left.len() * right.len() > FEW {
                    return None;
                }
                let pairs =
                    left.iter().flat_map(|&left| right.iter().map(move |&right| (left, right)));
                pairs
                    .filter_map(|(left, right)| operator.apply(*scalar, left, right).ok())
                    .collect()
            }
            Node::Convert { from, to, rounding, operand } => (self.values(operand)?.into_iter())
                .filter_map(|value| from.convert(*to, *rounding, value).ok())
                .collect(),
            Node::Below(_, [value, limit]) => {
                let range = 0..*self.values(limit)?.last()?;
                match self.values(value) {
                    Some(values) => {
                        values.into_iter().filter(|value| range.contains(value)).collect()
                    }
                    None if range.end <= FEW as i64 => range.collect(),
                    None => return None,
                }
            }
            Node::Pick(table, position) => {
                let positions =
                    self.values(position).unwrap_or_else(|| (0..table.len() as i64).collect());
                let entries =
                    positions.into_iter().filter_map(|position| table.get(position as usize));
                entries.map(|entry| self.values(entry)).collect::<Option<Vec<_>>>()?.concat()
            }
            Node::Load(..) | Node::Junction(..) | Node::Clock | Node::At(_) | Node::Used(_) => {
                return None;
            }
        };
        values.sort_unstable();
        values.dedup();
        Some(values)
    }

    /// The channel of the offer or output at `address`.
    pub fn end(&self, address: Address) -> Option<&End> {
        match self.op(address) {
            Op::Output(end, _) => Some(end),
            Op::Offer(trigger, _) if let Trigger::Input(end) = &**trigger => Some(end),
            _ => None,
        }
    }
}

impl Datum {
    pub fn size(&self) -> Formula {
        match self {
            Self::Scalar(scalar, _) => Formula::Constant(scalar.size() as i64),
            Self::Block(_, size) => size.clone(),
        }
    }
}

/// How an instruction uses a formula or a place.
pub(crate) enum Use<'a> {
    /// A value that steers control, or that says where or how much.
    Steers(&'a Formula),
    /// A value that is stored at the place.
    Stores(&'a Datum, &'a Location),
    /// A value that is sent as this part of a message.
    Sends(&'a Datum, usize),
    /// So many bytes are written at the place.
    Writes(&'a Location, Formula),
}

impl Op {
    /// Shows `visit` all that the instruction reads and writes, apart from a declaration.
    pub fn uses<'a>(&'a self, mut visit: impl FnMut(Use<'a>)) {
        let locate = |datum: &'a Datum| match datum {
            Datum::Scalar(..) => Vec::new(),
            Datum::Block(source, size) => vec![Use::Steers(&source.offset), Use::Steers(size)],
        };
        match self {
            Self::Assign(pairs) => {
                for (target, datum) in pairs {
                    locate(datum).into_iter().for_each(&mut visit);
                    visit(Use::Steers(&target.offset));
                    visit(Use::Stores(datum, target));
                    visit(Use::Writes(target, datum.size()));
                }
            }
            Self::Check(formula, _) | Self::Branch(formula, _) => visit(Use::Steers(formula)),
            Self::Output(end, parts) => {
                visit(Use::Steers(&end.number));
                for (part, datum) in parts.iter().enumerate() {
                    locate(datum).into_iter().for_each(&mut visit);
                    visit(Use::Sends(datum, part));
                }
            }
            Self::Offer(trigger, _) => {
                if let Trigger::Input(end) = &**trigger {
                    visit(Use::Steers(&end.number));
                }
            }
            Self::Take { target, size, .. } => {
                visit(Use::Steers(&target.offset));
                visit(Use::Steers(size));
                visit(Use::Writes(target, size.clone()));
            }
            Self::Nothing | Self::Declare(_) | Self::Jump(_) | Self::Alt | Self::Rank(_) => {}
            Self::Wait | Self::Par(..) | Self::End => {}
        }
    }
}
