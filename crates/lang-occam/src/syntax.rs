//! The syntax tree. Names are already tied to their declarations.

use crate::read::At;
use crate::scalar::Operator;
use crate::types::{Direction, Primitive};
use std::sync::Arc;

/// The number of a declared name. occam has no recursion, so it has one meaning at a time.
pub(crate) type Declared = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Type,
    Protocol,
    Routine,
    /// A variable, a channel, a timer or a value.
    Object,
    Parameter,
}

#[derive(Clone)]
pub(crate) struct Declaration {
    pub name: Arc<str>,
    pub at: At,
    pub role: Role,
}

/// A use of a name. Tags and fields have no declaration of their own.
pub(crate) struct Name {
    pub text: Arc<str>,
    pub declared: Option<Declared>,
    pub at: At,
}

pub(crate) enum TypeSyntax {
    Primitive(Primitive),
    Named(Name),
    Array(Option<Box<Expression>>, Box<TypeSyntax>),
    Channel(Box<ProtocolUse>),
    Port(Box<TypeSyntax>),
    Timer,
}

/// A type, or an array after its length.
pub(crate) struct SimpleProtocol {
    pub count: Option<TypeSyntax>,
    pub data: TypeSyntax,
}

pub(crate) enum ProtocolUse {
    Any,
    Named(Declared),
    Simple(SimpleProtocol),
}

pub(crate) struct Expression {
    pub at: At,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Rounding {
    Round,
    Truncate,
}

pub(crate) enum Literal {
    Truth(bool),
    Integer { value: i128, hexadecimal: bool },
    Real(String),
    Character(u8),
    Text(Arc<[u8]>),
    Table(Vec<Expression>),
}

pub(crate) enum Form {
    Literal(Literal, Option<TypeSyntax>),
    /// `[i = 0 FOR n | e]`.
    Comprehension(Box<Replicator>, Box<Expression>),
    Name(Name),
    Subscript(Box<Expression>, Box<Expression>),
    Slice {
        array: Box<Expression>,
        from: Option<Box<Expression>>,
        count: Option<Box<Expression>>,
    },
    /// `-` or `MINUS`, as the operator that takes the operand from zero.
    Negate(Operator, Box<Expression>),
    Not(Box<Expression>),
    Complement(Box<Expression>),
    Dyadic(Operator, Box<Expression>, Box<Expression>),
    /// A chain of `AND` (true) or of `OR` (false).
    Junction(bool, Vec<Expression>),
    Convert(TypeSyntax, Option<Rounding>, Box<Expression>),
    Size(Box<Expression>),
    BytesIn(Box<Expression>),
    /// A type as the operand of `SIZE` or `BYTESIN`.
    Type(TypeSyntax),
    OffsetOf(TypeSyntax, Name),
    /// `MOSTPOS` (true) or `MOSTNEG` (false).
    Most(bool, TypeSyntax),
    Call(Name, Vec<Expression>),
    Valof(Box<Scoped<Valof>>),
    /// A channel with `?` or `!` after it.
    Directed(Box<Expression>, Direction),
    /// `@name`, in a claim.
    Label(Arc<str>),
}

pub(crate) struct Valof {
    pub specifications: Vec<Specification>,
    pub body: Option<Process>,
    pub results: Scoped<Vec<Expression>>,
}

/// Something with the specifications that stand before it.
pub(crate) struct Scoped<T> {
    pub specifications: Vec<Specification>,
    pub at: At,
    pub item: T,
}

/// How an abbreviation or a parameter stands for what it is given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Reference,
    Value,
    /// A variable of its own that starts as a copy.
    Initial,
}

pub(crate) struct Formal {
    pub name: Declared,
    pub mode: Mode,
    pub specifier: Option<Arc<TypeSyntax>>,
    pub direction: Option<Direction>,
}

pub(crate) struct Procedure {
    pub formals: Vec<Formal>,
    pub body: Process,
}

pub(crate) struct Function {
    pub formals: Vec<Formal>,
    pub results: Vec<TypeSyntax>,
    pub body: Scoped<Valof>,
}

pub(crate) struct Specification {
    pub at: At,
    pub what: Specified,
}

pub(crate) enum Specified {
    Objects(TypeSyntax, Vec<Declared>),
    Abbreviation(Formal, Expression),
    /// `RETYPES` or `RESHAPES`.
    Retype(Formal, Expression),
    Procedure(Declared, Procedure),
    Function(Declared, Function),
    Type(Declared, TypeSyntax),
    Record {
        name: Declared,
        packed: bool,
        fields: Vec<(TypeSyntax, Vec<Name>)>,
    },
    /// `PROTOCOL p IS ANY`.
    Any(Declared),
    Sequential(Declared, Vec<SimpleProtocol>),
    Variants(Declared, Vec<(Name, Vec<SimpleProtocol>)>),
    /// `PLACE`, with the address if it gives one.
    Place(Expression, Option<Expression>),
    Assert(Expression),
    Label(Arc<str>),
    /// A claim, with its position among those of the text.
    Claim(usize, ClaimSyntax),
}

/// What a claim says of its conditions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Modality {
    /// The condition holds in every state.
    Always,
    /// It comes to hold in every fair run.
    Eventually,
    /// It comes to hold in some run.
    CanReach,
    /// From every state, some run makes it hold.
    AlwaysCanReach,
    /// In every fair run, the second condition holds whenever the first does, or later.
    LeadsTo,
}

pub(crate) struct ClaimSyntax {
    pub modality: Modality,
    pub conditions: Vec<Expression>,
    /// The names in a claim that stands outside the text.
    pub names: Vec<Declared>,
}

pub(crate) struct Replicator {
    pub index: Declared,
    pub base: Expression,
    pub count: Expression,
    pub step: Option<Expression>,
}

/// The parts of a construct. One with a replicator has exactly one.
pub(crate) struct Group<T> {
    pub replicator: Option<Box<Replicator>>,
    pub parts: Vec<Scoped<T>>,
}

pub(crate) type Process = Scoped<Action>;

pub(crate) enum Action {
    Skip,
    Stop,
    Assign(Vec<Expression>, Vec<Expression>),
    Input(Box<Input>),
    Output(Box<Expression>, Vec<Item>),
    Call(Name, Vec<Expression>),
    Sequence(Group<Action>),
    Parallel(Group<Action>),
    If(Group<Choice>),
    Case(Box<Expression>, Vec<Scoped<CaseOption>>),
    While(Box<Expression>, Box<Process>),
    Alt(Alternation),
}

/// A value in a communication, with its length if it is a counted array.
pub(crate) struct Item {
    pub count: Option<Expression>,
    pub data: Expression,
}

pub(crate) struct Input {
    pub channel: Expression,
    pub form: InputForm,
}

pub(crate) enum InputForm {
    Items(Vec<Item>),
    After(Expression),
    Variants(Vec<Scoped<Variant>>),
}

pub(crate) struct Variant {
    pub tag: Name,
    pub items: Vec<Item>,
    pub body: Option<Process>,
}

pub(crate) enum Choice {
    Guarded(Expression, Box<Process>),
    Nested(Group<Choice>),
}

pub(crate) struct CaseOption {
    /// None for `ELSE`.
    pub values: Vec<Expression>,
    pub body: Process,
}

pub(crate) struct Alternation {
    pub has_priority: bool,
    pub group: Group<Alternative>,
}

pub(crate) enum Alternative {
    Guarded(Box<Guard>),
    Nested(Alternation),
}

pub(crate) struct Guard {
    pub condition: Option<Expression>,
    /// None for `SKIP`.
    pub input: Option<Input>,
    pub body: Option<Process>,
}

/// A whole program.
#[derive(Default)]
pub(crate) struct Unit {
    pub declarations: Vec<Declaration>,
    pub specifications: Vec<Specification>,
    /// A process at the outermost level, which then is the program.
    pub process: Option<Process>,
    /// The places of the `--#CLAIM` annotations.
    pub claims: Vec<At>,
    pub labels: Vec<Arc<str>>,
    pub has_assertions: bool,
}
