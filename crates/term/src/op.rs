//! The operators of terms, and the sorts that each takes and gives.

use crate::{FloatOp, MAX_WIDTH, Sort};
use serde::{Deserialize, Serialize};

/// What a term computes from its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// An unknown; the number is private to the store.
    Variable(u32),
    /// A value; the number is private to the store.
    Constant(u32),
    /// Negation.
    Not,
    /// Conjunction of any number of arguments.
    And,
    /// Disjunction of any number of arguments.
    Or,
    /// Equality of two terms of any one sort.
    Equal,
    /// If-then-else over any sort.
    Ite,
    /// Arithmetic on integers or reals.
    Number(NumberOp),
    /// An operation on bit-vectors.
    Bits(BitsOp),
    /// An operation on floats.
    Float(FloatOp),
    /// The element of an array at an index.
    Select,
    /// An array with one element replaced: array, index, element.
    Store,
    /// An array with the sort of the first argument, a constant whose value is ignored, and the
    /// second argument at every index. [`crate::Terms::fill`] builds one.
    Fill,
}

/// Arithmetic. All arguments have one sort, `Int` or `Real`.
///
/// SMT-LIB leaves division by zero open. Here it is total, so that a trace has one meaning:
/// `x div 0 = 0`, `x mod 0 = x` and `x / 0 = 0`. A language that differs says so when it lowers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum NumberOp {
    /// The sum of one or more arguments.
    Add,
    /// The product of one or more arguments.
    Multiply,
    /// Euclidean division of integers, or exact division of reals.
    Divide,
    /// The Euclidean remainder of integers.
    Modulo,
    /// `<`.
    Less,
    /// `<=`.
    LessEqual,
    /// An integer as a real.
    ToReal,
    /// The greatest integer not above a real.
    Floor,
}

/// Bit-vector operations, as in SMT-LIB. Two operands have one width, except for `Concat`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BitsOp {
    /// `bvnot`.
    Not,
    /// `bvand`.
    And,
    /// `bvor`.
    Or,
    /// `bvxor`.
    Xor,
    /// `bvneg`.
    Negate,
    /// `bvadd`.
    Add,
    /// `bvsub`.
    Subtract,
    /// `bvmul`.
    Multiply,
    /// `bvudiv`: all ones for a zero divisor.
    UnsignedDivide,
    /// `bvurem`: the dividend for a zero divisor.
    UnsignedRemainder,
    /// `bvsdiv`.
    SignedDivide,
    /// `bvsrem`: the sign follows the dividend.
    SignedRemainder,
    /// `bvsmod`: the sign follows the divisor.
    SignedModulo,
    /// `bvshl`.
    ShiftLeft,
    /// `bvlshr`.
    ShiftRight,
    /// `bvashr`.
    SignedShiftRight,
    /// `bvult`.
    UnsignedLess,
    /// `bvslt`.
    SignedLess,
    /// `concat`: the first argument is the high part.
    Concat,
    /// `extract`.
    Extract {
        /// The highest bit kept.
        high: u32,
        /// The lowest bit kept.
        low: u32,
    },
    /// `zero_extend` by this many bits.
    ZeroExtend(u32),
    /// `sign_extend` by this many bits.
    SignExtend(u32),
    /// `bv2nat`: the unsigned value as an integer.
    ToInt,
    /// `int2bv`: an integer modulo two to this width.
    FromInt(u32),
}

impl From<NumberOp> for Op {
    fn from(op: NumberOp) -> Self {
        Self::Number(op)
    }
}

impl From<BitsOp> for Op {
    fn from(op: BitsOp) -> Self {
        Self::Bits(op)
    }
}

impl From<FloatOp> for Op {
    fn from(op: FloatOp) -> Self {
        Self::Float(op)
    }
}

impl Op {
    /// The sort of the result, or `None` if the operator does not take these sorts.
    pub(crate) fn result(self, sorts: &[Sort]) -> Option<Sort> {
        match (self, sorts) {
            (Self::Not, [Sort::Bool]) => Some(Sort::Bool),
            (Self::And | Self::Or, _) => {
                sorts.iter().all(|&sort| sort == Sort::Bool).then_some(Sort::Bool)
            }
            (Self::Equal, [left, right]) if left == right => Some(Sort::Bool),
            (Self::Ite, [Sort::Bool, then, otherwise]) if then == otherwise => Some(*then),
            (Self::Number(op), _) => op.result(sorts),
            (Self::Bits(op), _) => op.result(sorts),
            (Self::Float(op), _) => op.result(sorts),
            (Self::Select, [Sort::Array(array), index]) if array.index() == *index => {
                Some(array.element())
            }
            (Self::Store, [Sort::Array(array), index, element])
                if array.index() == *index && array.element() == *element =>
            {
                Some(sorts[0])
            }
            (Self::Fill, [Sort::Array(array), element]) if array.element() == *element => {
                Some(sorts[0])
            }
            _ => None,
        }
    }
}

impl NumberOp {
    fn result(self, sorts: &[Sort]) -> Option<Sort> {
        let sort = *sorts.first()?;
        if !sort.is_number() || sorts.iter().any(|&other| other != sort) {
            return None;
        }
        match (self, sorts.len(), sort) {
            (Self::Add | Self::Multiply, _, _)
            | (Self::Divide, 2, _)
            | (Self::Modulo, 2, Sort::Int) => Some(sort),
            (Self::Less | Self::LessEqual, 2, _) => Some(Sort::Bool),
            (Self::ToReal, 1, Sort::Int) => Some(Sort::Real),
            (Self::Floor, 1, Sort::Real) => Some(Sort::Int),
            _ => None,
        }
    }
}

impl BitsOp {
    fn result(self, sorts: &[Sort]) -> Option<Sort> {
        let bits = |width: u32| (1..=MAX_WIDTH).contains(&width).then_some(Sort::Bits(width));
        let (unary, binary) = match *sorts {
            [Sort::Bits(width)] => (Some(width), None),
            [Sort::Bits(left), Sort::Bits(right)] => (None, Some((left, right))),
            _ => (None, None),
        };
        let common = binary.and_then(|(left, right)| (left == right).then_some(left));
        match self {
            Self::Not | Self::Negate => bits(unary?),
            Self::Extract { high, low } => {
                (low <= high && high < unary?).then(|| Sort::Bits(high - low + 1))
            }
            Self::ZeroExtend(more) | Self::SignExtend(more) => bits(unary?.checked_add(more)?),
            Self::ToInt => unary.map(|_| Sort::Int),
            Self::FromInt(width) => bits(width).filter(|_| sorts == [Sort::Int]),
            Self::Concat => binary.and_then(|(high, low)| bits(high + low)),
            Self::UnsignedLess | Self::SignedLess => common.map(|_| Sort::Bool),
            Self::And
            | Self::Or
            | Self::Xor
            | Self::Add
            | Self::Subtract
            | Self::Multiply
            | Self::UnsignedDivide
            | Self::UnsignedRemainder
            | Self::SignedDivide
            | Self::SignedRemainder
            | Self::SignedModulo
            | Self::ShiftLeft
            | Self::ShiftRight
            | Self::SignedShiftRight => bits(common?),
        }
    }
}
