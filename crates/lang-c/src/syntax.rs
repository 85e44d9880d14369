//! A program after name resolution and type checking. Conversions are explicit, and loops have
//! become labels and jumps.

use crate::types::{Part, Type, Types};
use quod_code::Operation;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct VariableId(pub usize);
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FunctionId(pub usize);
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ScopeId(pub usize);
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LabelId(pub usize);

#[derive(Clone, Debug)]
pub(crate) struct Expression {
    pub form: Form,
    pub of_type: Type,
    /// The token that a message points at.
    pub at: u32,
    /// The first token, and the one after the last.
    pub span: (u32, u32),
}

type Boxed = Box<Expression>;

#[derive(Clone, Debug)]
pub(crate) enum Form {
    /// The bits of a scalar.
    Number(u128),
    /// A string literal, as its bytes.
    Text(Vec<u8>),
    Variable(VariableId),
    Function(FunctionId),
    Dereference(Boxed),
    Address(Boxed),
    Member(Boxed, Part),
    Cast(Boxed),
    /// The operands have been converted for it. Comparisons give `_Bool`.
    Compute(Operation, Vec<Expression>),
    /// The same with the operands swapped after they have been evaluated.
    Mirrored(Operation, Vec<Expression>),
    /// A pointer plus an integer times a size, or minus that if the flag is set.
    Advance(Boxed, Boxed, Boxed, bool),
    /// The negation of a `_Bool`.
    Not(Boxed),
    /// `&&` if the flag is set, and else `||`.
    Logical(bool, Boxed, Boxed),
    Conditional(Boxed, Boxed, Boxed),
    Comma(Boxed, Boxed),
    /// `value` may use [`Form::Current`] if the flag `reads` is set.
    Assign {
        target: Boxed,
        value: Boxed,
        reads: bool,
        gives_old: bool,
    },
    /// What the target of the innermost assignment holds before it.
    Current,
    /// The hidden variable takes a record that is returned.
    Call {
        callee: Boxed,
        arguments: Vec<Expression>,
        result: Option<VariableId>,
    },
    /// The address of the running function's variable arguments.
    Rest,
    /// Statements in a scope, and then a value.
    Block(ScopeId, Vec<Statement>, Option<Boxed>),
    /// An operation in one step on the value of `of_type` at `address`.
    Atomic {
        kind: Atomic,
        address: Boxed,
        of_type: Type,
        value: Option<Boxed>,
    },
    /// A compound literal.
    Literal(VariableId, Initializer),
    /// What this is, if a run gets here.
    Unmodelled(String),
}

#[derive(Clone, Debug)]
pub(crate) enum Atomic {
    Load,
    Exchange,
    Update {
        operation: Operation,
        inverts: bool,
        gives_old: bool,
    },
    /// Gives the old value, or else whether it has written.
    Compare {
        expected: Boxed,
        gives_old: bool,
    },
    /// `expected` is a pointer, and gets the old value if nothing is written.
    CompareThrough {
        expected: Boxed,
        is_weak: bool,
    },
}

/// The parts of an object that are set, in order. All others are zero.
pub(crate) type Initializer = Vec<(Part, Expression)>;

#[derive(Clone, Debug)]
pub(crate) enum Statement {
    Expression(Expression),
    /// An automatic variable, and the size if that is variable.
    Declare(VariableId, Option<Expression>, Option<Initializer>),
    Block(ScopeId, Vec<Statement>),
    If(Expression, Vec<Statement>, Vec<Statement>),
    /// With the token where it stands.
    Label(LabelId, u32),
    Goto(LabelId),
    /// Ranges of values with their labels, and the label for all others.
    Switch(Expression, Vec<(u128, u128, LabelId)>, LabelId),
    /// With the token where it stands.
    Return(Option<Expression>, u32),
}

#[derive(Debug)]
pub(crate) struct Variable {
    /// Empty if it is hidden.
    pub name: String,
    pub of_type: Type,
    pub at: u32,
    pub is_static: bool,
    pub is_thread_local: bool,
    /// False for an `extern` that no file defines.
    pub is_defined: bool,
    pub is_used: bool,
    pub has_address: bool,
    /// Whether a jump may pass over its declaration.
    pub is_skippable: bool,
    /// Of a static.
    pub initializer: Option<Initializer>,
}

#[derive(Debug)]
pub(crate) struct Body {
    pub parameters: Vec<VariableId>,
    pub scope: ScopeId,
    pub statements: Vec<Statement>,
    /// The closing brace.
    pub end: u32,
    /// For each `setjmp`: its label, the variable whose address marks it, and that for its result.
    pub resumptions: Vec<(LabelId, VariableId, VariableId)>,
    pub in_library: bool,
    /// Whether another definition may take its place.
    pub yields: bool,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub name: String,
    pub of_type: Type,
    pub body: Option<Body>,
    /// Whether the user's files declare or call it.
    pub is_mentioned: bool,
    /// Whether the library does not know it.
    pub is_foreign: bool,
    /// How many of the user's expressions name it.
    pub uses: usize,
    /// Whether it runs before `main`, or after it.
    pub is_constructor: bool,
    pub is_destructor: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Scope {
    pub parent: Option<ScopeId>,
    /// The automatic ones.
    pub variables: Vec<VariableId>,
}

/// All files of a program, linked.
pub(crate) struct Unit {
    pub types: Types,
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    pub scopes: Vec<Scope>,
    /// The scope of each label, once it has been placed.
    pub labels: Vec<Option<ScopeId>>,
    /// How many calls join a thread and drop its result.
    pub joins_without_result: usize,
}

impl Unit {
    /// How often the user's files name a function that they do not define.
    pub fn uses(&self, name: &str) -> usize {
        let is_meant = |own: &&Function| {
            own.name == name && own.body.as_ref().is_none_or(|body| body.in_library)
        };
        self.functions.iter().filter(is_meant).map(|own| own.uses).sum()
    }
}
