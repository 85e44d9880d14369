//! The checked program: each name is resolved, each expression has a type and a rank, and each
//! conversion is written out.

use crate::script::Span;
use quod_code::{Ending, Fault, Kind, Operation};
use quod_term::{FloatSort, Rounding};

/// Kinds are sizes in bytes, as gfortran has them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Integer(u8),
    Real(u8),
    Complex(u8),
    Logical(u8),
    Character,
    Record(usize),
    Procedure,
    /// That of `NULL()`, of a string of bits, and of a call of a subroutine.
    None,
}

impl Type {
    pub const INTEGER: Self = Self::Integer(4);
    pub const LOGICAL: Self = Self::Logical(4);
    /// That of lengths, bounds and distances.
    pub const INDEX: Self = Self::Integer(8);

    /// What a register holds for it, if one can.
    pub fn kind(self) -> Option<Kind> {
        Some(match self {
            Self::Integer(bytes) => Kind::signed(8 * u32::from(bytes)),
            Self::Real(4) => Kind::Float(FloatSort::SINGLE),
            Self::Real(8) => Kind::Float(FloatSort::DOUBLE),
            Self::Real(_) => Kind::Float(FloatSort::new(15, 113)?),
            Self::Logical(_) => Kind::BOOL,
            Self::Procedure => Kind::Pointer,
            Self::Complex(_) | Self::Character | Self::Record(_) | Self::None => return None,
        })
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Integer(_) | Self::Real(_) | Self::Complex(_))
    }

    /// The value of `KIND`.
    pub fn parameter(self) -> u8 {
        match self {
            Self::Integer(kind) | Self::Real(kind) | Self::Complex(kind) | Self::Logical(kind) => {
                kind
            }
            _ => 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct VariableId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ProcedureId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LabelId(pub usize);

#[derive(Clone, Debug)]
pub(crate) struct Expression {
    pub form: Form,
    pub of_type: Type,
    pub rank: usize,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Form {
    Constant(u128),
    Text(Vec<u8>),
    Variable(VariableId),
    /// With its position in the record.
    Component(Box<Expression>, usize),
    /// The real or the imaginary part.
    Part(Box<Expression>, usize),
    /// The subscripts are for the last dimensions of the operand.
    Index(Box<Expression>, Vec<Subscript>),
    Substring(Box<Expression>, Box<[Option<Expression>; 2]>),
    Elemental(Function, Vec<Expression>),
    /// The arguments stand in the order of the standard.
    Whole(Whole, Vec<Option<Expression>>),
    Call(Callee, Vec<Option<Expression>>),
    /// A call of MPI.
    External(&'static quod_mpi::interface::Function, Vec<Passed>),
    /// With the length of its characters.
    Constructor(Vec<Item>, Option<Box<Expression>>),
    /// The components that have no value keep their defaults.
    Structure(Vec<Option<Expression>>),
    Procedure(ProcedureId),
    Null,
    Input(Supply),
    Fail(Fault, String),
}

/// An argument of MPI.
#[derive(Clone, Debug)]
pub(crate) enum Passed {
    Value(Expression),
    /// If MPI's use of it `lasts` beyond the call, no copy can stand in for it.
    Address {
        value: Expression,
        lasts: bool,
        is_set: bool,
    },
}

/// Where arbitrary values come from.
#[derive(Clone, Debug)]
pub(crate) struct Supply {
    pub name: String,
    pub range: Range,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Range {
    Any,
    NotNegative,
    /// From zero, and less than one.
    Fraction,
    /// Not negative, and never less than before, as a clock is.
    Rising,
    /// Not negative, and the same each time.
    Fixed,
}

#[derive(Clone, Debug)]
pub(crate) enum Subscript {
    /// A scalar, or a vector.
    At(Expression),
    Range(Box<[Option<Expression>; 3]>),
}

#[derive(Clone, Debug)]
pub(crate) enum Item {
    Value(Expression),
    Loop(Box<Steps>, Vec<Item>),
}

/// The control of a loop.
#[derive(Clone, Debug)]
pub(crate) struct Steps {
    pub variable: Expression,
    /// The first value, the last, and the step.
    pub limits: [Expression; 3],
}

#[derive(Clone, Debug)]
pub(crate) enum Callee {
    Direct(ProcedureId),
    Indirect(Box<Expression>),
}

/// What applies to each element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    /// To the type of the result. It also makes a value of a variable.
    Convert,
    Basic(Operation),
    /// The comparison with its operands exchanged.
    Reversed(Operation),
    Negate,
    Not,
    Power,
    Absolute,
    Sign,
    Modulo,
    Excess,
    Extreme {
        greatest: bool,
    },
    /// Then converts to the type of the result.
    Round(Rounding),
    Shift(Shift),
    TestBit,
    ChangeBit {
        to: bool,
    },
    Field,
    CountOnes,
    CountZeros {
        leading: bool,
    },
    IsNan,
    IsFinite,
    Merge,
    Code,
    Character,
    Concatenate,
    Complex,
    Imaginary,
    Conjugate,
    /// A function whose last bits depend on the library.
    Inexact(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shift {
    Left,
    Right,
    Arithmetic,
    /// To the right if the distance is negative.
    Either,
}

/// What needs all of its arguments at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Whole {
    Length,
    Size,
    Shape,
    Lower,
    Upper,
    /// `ALLOCATED` or `ASSOCIATED`.
    Exists,
    Present,
    /// Of an array, along a dimension, under a mask.
    Reduce(Reduction),
    Transpose,
    Multiply,
    Reshape,
    Spread,
    Rotate,
    Shift,
    Pack,
    Transfer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reduction {
    /// Of numbers or of truths.
    Sum,
    Product,
    Extreme {
        greatest: bool,
    },
    Locate {
        greatest: bool,
    },
    /// The position of the first truth.
    Find,
}

#[derive(Clone, Debug)]
pub(crate) struct Statement {
    pub action: Action,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    Assign(Expression, Expression),
    /// A pointer, its target, and its bounds if they are not the target's.
    Point(Expression, Expression, Vec<Bound>),
    /// For its effects and faults alone.
    Evaluate(Expression),
    /// Gives this many elements of an array, from a position on, one value.
    Repeat(Expression, u64, u64, Expression),
    /// Gives a static variable the defaults of its type.
    Initialize(VariableId),
    If(Expression, Vec<Statement>, Vec<Statement>),
    Where(Expression, Vec<Statement>, Vec<Statement>),
    Do(Box<Steps>, Vec<Statement>),
    /// The variables exist while the statements run.
    Block(Vec<VariableId>, Vec<Statement>),
    /// The variable is another name for the designator.
    Associate(VariableId, Expression, Vec<Statement>),
    Label(LabelId),
    Goto(LabelId),
    Return,
    Stop(Ending),
    Assume(Expression),
    Allocate(Box<Allocation>),
    Deallocate(Expression),
    /// `MOVE_ALLOC`.
    Move(Expression, Expression),
    /// Sets each element.
    Input(Expression, Supply),
    /// A conversion to or from text, which is not modelled. It is harmless if nothing else reads the
    /// text that it writes, or writes the text that it reads.
    Format {
        text: VariableId,
        writes: bool,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Allocation {
    pub target: Expression,
    pub bounds: Vec<Bound>,
    pub length: Option<Expression>,
    /// It gives the bounds and the length that are missing.
    pub model: Option<Expression>,
    pub copies_model: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Bound {
    /// If there is none, it is 1.
    pub lower: Option<Expression>,
    pub upper: Option<Expression>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holding {
    /// Its elements lie side by side. Without a last upper bound, its size is assumed.
    Direct,
    AssumedShape,
    Allocatable,
    Pointer,
}

/// What variables and components have in common.
#[derive(Clone, Debug)]
pub(crate) struct Entity {
    pub name: String,
    pub span: Span,
    pub of_type: Type,
    /// Of characters, unless it is assumed or deferred.
    pub length: Option<Expression>,
    pub bounds: Vec<Bound>,
    pub holding: Holding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    Local,
    Dummy,
    Static,
    /// In one of [`Program::blocks`], at an offset.
    Shared(usize, i64),
    /// At an address that stands for no memory, as `MPI_IN_PLACE` is.
    Absolute(u64),
    /// It names a part of another variable.
    Alias,
    /// The variable of a loop within one statement. It is always a register.
    Counter,
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub entity: Entity,
    pub storage: Storage,
    pub owner: Option<ProcedureId>,
    pub usage: Usage,
    /// The values of a named constant that is an array, if they are known.
    pub elements: Option<Vec<Expression>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    pub is_optional: bool,
    /// Whether a dummy argument is a copy.
    pub is_copy: bool,
    pub only_in: bool,
    pub only_out: bool,
    /// Whether other names may reach it.
    pub is_aliased: bool,
    pub has_address: bool,
    /// Whether an internal procedure uses it.
    pub is_captured: bool,
    /// How often it is named, except to be set or shown.
    pub reads: u32,
    /// Whether anything but input may set it.
    pub is_assigned: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Component {
    pub entity: Entity,
    pub offset: u64,
    pub initial: Option<Expression>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    pub name: String,
    /// The parent, if there is one, is the first.
    pub components: Vec<Component>,
    pub size: u64,
    pub alignment: u64,
    /// Whether any part is allocatable.
    pub owns_memory: bool,
    pub has_defaults: bool,
}

/// A `COMMON` block, or variables that `EQUIVALENCE` joins.
#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    pub name: String,
    pub start: i64,
    pub end: i64,
    pub is_common: bool,
    pub is_saved: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Procedure {
    pub name: String,
    pub span: Span,
    pub end: Span,
    pub host: Option<ProcedureId>,
    pub dummies: Vec<VariableId>,
    pub result: Option<VariableId>,
    /// Its dummy arguments and the variables of its calls, each after those that its bounds name.
    pub variables: Vec<VariableId>,
    pub body: Vec<Statement>,
    pub is_main: bool,
    pub is_elemental: bool,
    pub is_hidden: bool,
    /// Whether it is an actual argument or the target of a pointer.
    pub is_passed: bool,
    /// Whether it, or anything that it calls, may change what its caller can see.
    pub has_effects: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Program {
    pub variables: Vec<Variable>,
    pub records: Vec<Record>,
    pub blocks: Vec<Block>,
    pub procedures: Vec<Procedure>,
    /// What gives the static variables their first values.
    pub initializers: Vec<Statement>,
}

/// The bytes of a descriptor before its dimensions: an address and a length.
pub(crate) const HEADER: u64 = 16;
/// The bytes of each dimension of a descriptor: two bounds and a stride.
pub(crate) const DIMENSION: u64 = 24;

impl Entity {
    /// Whether what lies at its address is a descriptor.
    pub fn is_indirect(&self) -> bool {
        matches!(self.holding, Holding::Allocatable | Holding::Pointer)
    }

    pub fn descriptor_size(&self) -> u64 {
        HEADER + DIMENSION * self.bounds.len() as u64
    }

    /// What a register holds for it, if one can.
    pub fn kind(&self) -> Option<Kind> {
        self.of_type.kind().filter(|_| self.bounds.is_empty() && !self.is_indirect())
    }

    /// The lower bound and the extent of each dimension, if they are constants.
    pub fn dimensions(&self) -> Option<Vec<(i128, i128)>> {
        let one = |bound: &Bound| {
            let lower = bound.lower.as_ref().map_or(Some(1), Expression::integer)?;
            Some((lower, (bound.upper.as_ref()?.integer()? - lower + 1).max(0)))
        };
        self.bounds.iter().map(one).collect()
    }

    /// How many elements it has, if that is a constant.
    pub fn count(&self) -> Option<u64> {
        let mut extents = self.dimensions()?.into_iter().map(|own| u64::try_from(own.1).ok());
        extents.try_fold(1u64, |count, extent| count.checked_mul(extent?))
    }
}

impl Program {
    pub fn variable(&self, id: VariableId) -> &Variable {
        &self.variables[id.0]
    }

    /// In bytes; for characters, that of one.
    pub fn size_of(&self, of_type: Type) -> u64 {
        match of_type {
            Type::Complex(kind) => 2 * u64::from(kind),
            Type::Record(record) => self.records[record].size,
            Type::Procedure => 8,
            _ => of_type.parameter().into(),
        }
    }

    pub fn alignment(&self, entity: &Entity) -> u64 {
        match entity.of_type {
            _ if entity.is_indirect() => 8,
            Type::Record(record) => self.records[record].alignment,
            Type::Procedure => 8,
            other => other.parameter().into(),
        }
    }

    /// The bytes of one element, if that is a constant.
    pub fn element_size(&self, entity: &Entity) -> Option<u64> {
        match entity.of_type {
            Type::Character => Some(entity.length.as_ref()?.integer()?.max(0) as u64),
            other => Some(self.size_of(other)),
        }
    }

    /// The bytes that `entity` takes, if that is a constant that a machine could have.
    pub fn size(&self, entity: &Entity) -> Option<u64> {
        if entity.is_indirect() {
            return Some(entity.descriptor_size());
        }
        self.element_size(entity)?.checked_mul(entity.count()?).filter(|&size| size < 1 << 47)
    }

    /// The variable or component that `designator` is all of.
    pub fn entity(&self, designator: &Expression) -> Option<&Entity> {
        match &designator.form {
            Form::Variable(variable) => Some(&self.variable(*variable).entity),
            Form::Component(whole, position) => Some(&self.component(whole, *position).entity),
            _ => None,
        }
    }

    pub fn holding(&self, designator: &Expression) -> Option<Holding> {
        self.entity(designator).map(|entity| entity.holding)
    }

    pub fn component(&self, whole: &Expression, position: usize) -> &Component {
        let Type::Record(record) = whole.of_type else { unreachable!("a record") };
        &self.records[record].components[position]
    }

    /// Whether `designator` may share memory with a variable of another name.
    pub fn is_aliased(&self, designator: &Expression) -> bool {
        designator.wholes().any(|part| match part.form {
            Form::Variable(variable) if self.variable(variable).usage.is_aliased => true,
            _ => self.holding(part) == Some(Holding::Pointer),
        })
    }

    /// Whether `value` may read what `target` stands for.
    pub fn overlaps(&self, target: &Expression, value: &Expression) -> bool {
        let is_aliased = self.is_aliased(target);
        value.any(&|part| match part.form {
            Form::Variable(variable) if target.root() == Some(variable) => true,
            Form::Call(Callee::Direct(callee), _) => !self.procedures[callee.0].is_hidden,
            Form::Call(..) => true,
            _ => is_aliased && self.is_aliased(part),
        })
    }

    /// Whether a dummy argument of `procedure` is passed as a value. Without effects, no callee can
    /// tell that from an address.
    pub fn is_by_value(&self, procedure: &Procedure, dummy: VariableId) -> bool {
        let Variable { entity, usage, .. } = self.variable(dummy);
        let is_free = usage.is_copy || !procedure.has_effects && !usage.is_aliased;
        entity.of_type == Type::Procedure
            || entity.kind().is_some() && !usage.is_optional && is_free
    }
}

impl Expression {
    pub fn scalar(form: Form, of_type: Type, span: Span) -> Self {
        Self { form, of_type, rank: 0, span }
    }

    /// An integer constant.
    pub fn number(number: i128, of_type: Type, span: Span) -> Self {
        let mask = of_type.kind().expect("an integer").mask();
        Self::scalar(Form::Constant(number as u128 & mask), of_type, span)
    }

    pub fn truth(truth: bool, span: Span) -> Self {
        Self::scalar(Form::Constant(truth.into()), Type::LOGICAL, span)
    }

    pub fn elemental(function: Function, operands: Vec<Self>, of_type: Type, span: Span) -> Self {
        let rank = operands.iter().map(|operand| operand.rank).max().unwrap_or(0);
        Self { form: Form::Elemental(function, operands), of_type, rank, span }
    }

    /// Its value, if it is an integer constant.
    pub fn integer(&self) -> Option<i128> {
        match (&self.form, self.of_type) {
            (&Form::Constant(bits), Type::Integer(_)) => Some(self.of_type.kind()?.extend(bits)),
            _ => None,
        }
    }

    /// A designator, and each that it is a part of.
    pub fn wholes(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |part| match &part.form {
            Form::Component(whole, _)
            | Form::Part(whole, _)
            | Form::Index(whole, _)
            | Form::Substring(whole, _) => Some(whole),
            _ => None,
        })
    }

    /// The variable that it is a part of, if it is a designator.
    pub fn root(&self) -> Option<VariableId> {
        let Form::Variable(variable) = self.wholes().last()?.form else { return None };
        Some(variable)
    }

    /// Whether it is a designator with a vector among its subscripts.
    pub fn is_scattered(&self) -> bool {
        let is_vector = |own: &Subscript| matches!(own, Subscript::At(vector) if vector.rank > 0);
        self.wholes()
            .any(|part| matches!(&part.form, Form::Index(_, all) if all.iter().any(is_vector)))
    }

    /// Whether `test` holds for it or for any expression within it.
    pub fn any(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        let among = |all: &[Option<Self>]| all.iter().flatten().any(|one| one.any(test));
        test(self)
            || match &self.form {
                Form::Component(whole, _) | Form::Part(whole, _) => whole.any(test),
                Form::Index(whole, subscripts) => {
                    whole.any(test)
                        || subscripts.iter().any(|subscript| match subscript {
                            Subscript::At(one) => one.any(test),
                            Subscript::Range(parts) => among(&parts[..]),
                        })
                }
                Form::Substring(whole, ends) => whole.any(test) || among(&ends[..]),
                Form::Elemental(_, operands) => operands.iter().any(|one| one.any(test)),
                Form::Whole(_, all) | Form::Call(_, all) | Form::Structure(all) => among(all),
                Form::External(_, all) => all
                    .iter()
                    .any(|(Passed::Value(value) | Passed::Address { value, .. })| value.any(test)),
                Form::Constructor(items, _) => items.iter().any(|item| item.any(test)),
                Form::Constant(_)
                | Form::Text(_)
                | Form::Variable(_)
                | Form::Procedure(_)
                | Form::Null
                | Form::Input(_)
                | Form::Fail(..) => false,
            }
    }
}

impl Item {
    fn any(&self, test: &dyn Fn(&Expression) -> bool) -> bool {
        match self {
            Self::Value(value) => value.any(test),
            Self::Loop(steps, items) => {
                steps.limits.iter().any(|limit| limit.any(test))
                    || items.iter().any(|item| item.any(test))
            }
        }
    }
}
