//! The syntax tree. Expressions live in one list, so that no depth makes dropping them recurse.

use quod_base::{Diagnostic, OrderedMap, Token};
use quod_term::Value;

pub(crate) type Read<T> = Result<T, Diagnostic>;

/// The position of an expression in [`Syntax::expressions`].
pub(crate) type Id = usize;

pub(crate) struct Expression<'a> {
    /// The name, literal or operator.
    pub token: Token<'a>,
    pub form: Form<'a>,
    pub operands: Vec<Id>,
}

pub(crate) enum Form<'a> {
    Name,
    Truth(bool),
    Integer(i128),
    /// A word, and whether it is signed.
    Word(Value, bool),
    /// The token is the name after the dot.
    Field,
    Index,
    /// `word[high:low]`.
    Slice,
    Negate,
    Not,
    Connective(Connective),
    /// Any other infix operator.
    Infix,
    /// A built-in function, `next` among them.
    Call,
    /// `CONSTARRAY` of a written type.
    Filled(Box<Type<'a>>),
    /// Conditions and values in turn. `c ? a : b` has no last condition.
    Case,
    Set,
    Array,
    /// The token is the operator, and a bounded one has its first and last step.
    Temporal(Logic, Option<(usize, usize)>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Connective {
    And,
    Or,
    Xor,
    Iff,
    Implies,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Logic {
    Invariant,
    Ctl,
    Ltl,
}

pub(crate) enum Type<'a> {
    Boolean,
    Range(Id, Id),
    /// Names and integers.
    Enumeration(Vec<Id>),
    /// The width, and whether it is signed.
    Word(Id, bool),
    Array(Id, Id, Box<Self>),
    /// An array whose index is a word of this width.
    Memory(Id, Box<Self>),
    Instance {
        module: Token<'a>,
        arguments: Vec<Id>,
        is_process: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    State,
    Frozen,
    Input,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum When {
    First,
    Next,
    Always,
}

pub(crate) enum Item<'a> {
    Variable(Class, Id, Type<'a>),
    Define(Id, Id),
    Constant(Token<'a>),
    Assign(When, Id, Id),
    /// `INIT`, `TRANS` or `INVAR`.
    Constraint(When, Id),
    Justice(Id),
    Compassion(Id, Id),
    /// A position in [`Syntax::specifications`].
    Specification(usize),
    Include(Token<'a>),
}

pub(crate) struct Specification<'a> {
    pub keyword: Token<'a>,
    /// Its `NAME`, or else its text.
    pub label: String,
    /// `None` for the kinds that quod cannot check.
    pub formula: Option<(Logic, Id)>,
    /// The instance after `IN`.
    pub context: Option<Id>,
}

pub(crate) struct Module<'a> {
    pub parameters: Vec<Token<'a>>,
    pub items: Vec<Item<'a>>,
}

#[derive(Default)]
pub(crate) struct Syntax<'a> {
    pub expressions: Vec<Expression<'a>>,
    pub modules: OrderedMap<&'a str, Module<'a>>,
    /// In the order of the text.
    pub specifications: Vec<Specification<'a>>,
}
