//! Programs as they are written. Names are in lower case.

use crate::script::Span;
use quod_base::{Map, OrderedMap, Set};

#[derive(Clone, Debug)]
pub(crate) struct Phrase {
    pub term: Term,
    pub span: Span,
}

/// An expression, or something else that may stand in a list of them.
#[derive(Clone, Debug)]
pub(crate) enum Term {
    /// Each literal may have a kind.
    Integer(u128, Option<Box<Phrase>>),
    Real(String, Option<Box<Phrase>>),
    Logical(bool, Option<Box<Phrase>>),
    Bits(u128),
    Text(Vec<u8>),
    Name(String),
    /// A call, an element, a section or a substring.
    Apply(Box<Phrase>, Vec<Argument>),
    Member(Box<Phrase>, String),
    /// An operator in its modern spelling, with one operand or two.
    Operator(String, Vec<Phrase>),
    /// With two parts, this is a complex number.
    Parentheses(Vec<Phrase>),
    Constructor(Option<Box<TypeName>>, Vec<Phrase>),
    Loop(Vec<Phrase>, Box<Control>),
    Range(Box<[Option<Phrase>; 3]>),
    Star,
    Unmodelled(&'static str),
}

#[derive(Clone, Debug)]
pub(crate) struct Argument {
    pub keyword: Option<String>,
    pub value: Phrase,
}

/// `variable = first, last, step`.
#[derive(Clone, Debug)]
pub(crate) struct Control {
    pub variable: Phrase,
    pub first: Phrase,
    pub last: Phrase,
    pub step: Option<Phrase>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Base {
    Integer,
    Real,
    Complex,
    Logical,
    Character,
    Record(String),
    /// With the name of its interface.
    Procedure(Option<String>),
    Unmodelled(&'static str),
}

#[derive(Clone, Debug)]
pub(crate) struct TypeName {
    pub base: Base,
    pub kind: Option<Phrase>,
    pub length: Option<Phrase>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Attribute {
    Allocatable,
    Pointer,
    Parameter,
    Save,
    /// Also `VOLATILE` and `ASYNCHRONOUS`: other names may reach it.
    Target,
    Optional,
    Value,
    In,
    Out,
    External,
    Intrinsic,
    Public,
    Private,
    Coarray,
    /// It changes nothing for a correct program.
    Hint,
}

/// All that the statements of a unit say of a name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Declared {
    pub span: Span,
    pub of_type: Option<TypeName>,
    pub shape: Vec<Phrase>,
    pub initial: Option<Phrase>,
    pub attributes: Vec<Attribute>,
}

impl Declared {
    pub fn is(&self, attribute: Attribute) -> bool {
        self.attributes.contains(&attribute)
    }
}

/// A procedure that is bound to a type.
#[derive(Clone, Debug)]
pub(crate) struct Binding {
    pub procedure: String,
    pub passes: bool,
    /// The dummy argument that gets the object, if it is not the first.
    pub receiver: Option<String>,
}

#[derive(Debug, Default)]
pub(crate) struct Definition {
    pub parent: Option<String>,
    pub components: OrderedMap<String, Declared>,
    pub bindings: Map<String, Binding>,
    pub generics: Map<String, Vec<String>>,
    pub unmodelled: Option<&'static str>,
}

#[derive(Debug)]
pub(crate) struct Use {
    pub module: String,
    pub is_limited: bool,
    /// Each name here, with the module's.
    pub names: Vec<(String, String)>,
}

#[derive(Debug)]
pub(crate) struct Data {
    pub targets: Vec<Phrase>,
    /// Each with how often it is repeated.
    pub values: Vec<(Option<Phrase>, Phrase)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Program,
    Module,
    Subroutine,
    Function,
    BlockData,
    /// A `BLOCK` construct.
    Construct,
}

#[derive(Debug, Default)]
pub(crate) struct Unit {
    pub role: Role,
    pub name: String,
    /// Its first statement, and its last.
    pub span: Span,
    pub end: Span,
    pub dummies: Vec<String>,
    pub result: Option<String>,
    pub is_elemental: bool,
    /// Whether it only describes a procedure.
    pub is_interface: bool,
    /// The name that `BIND(C)` gives it.
    pub foreign_name: Option<String>,
    pub uses: Vec<Use>,
    pub implicit: Map<u8, TypeName>,
    pub forbids_implicit: bool,
    pub saves_all: bool,
    pub is_private: bool,
    /// Whether each name that has a say of its own is public.
    pub access: Map<String, bool>,
    pub names: OrderedMap<String, Declared>,
    /// The names that are used as procedures, unless they are arrays.
    pub applied: Set<String>,
    pub types: Map<String, Definition>,
    pub generics: Map<String, Vec<String>>,
    pub procedures: OrderedMap<String, Unit>,
    pub namelists: Set<String>,
    pub commons: OrderedMap<String, Vec<String>>,
    pub equivalences: Vec<Vec<Phrase>>,
    pub data: Vec<Data>,
    pub body: Vec<Sentence>,
}

#[derive(Debug)]
pub(crate) struct Sentence {
    pub label: Option<u32>,
    /// The name of a construct.
    pub name: Option<String>,
    pub span: Span,
    pub verb: Verb,
}

/// The branches of a construct, each with what selects it; the default has nothing.
pub(crate) type Branches<T> = Vec<(Option<T>, Vec<Sentence>)>;

#[derive(Debug)]
pub(crate) enum Verb {
    Assign(Phrase, Phrase),
    Point(Phrase, Phrase),
    Call(Phrase),
    If(Branches<Phrase>),
    Where(Branches<Phrase>),
    Select(Phrase, Branches<Vec<Argument>>),
    Do(Box<Control>, Vec<Sentence>),
    While(Option<Phrase>, Vec<Sentence>),
    /// Ranges and a mask.
    Concurrent(Vec<Argument>, Vec<Sentence>),
    Forall(Vec<Argument>, Vec<Sentence>),
    Associate(Vec<Argument>, Vec<Sentence>),
    Block(Box<Unit>),
    Goto(u32),
    Computed(Vec<u32>, Phrase),
    BySign(Phrase, Vec<u32>),
    Exit(Option<String>),
    Cycle(Option<String>),
    Return,
    Stop(Option<Phrase>),
    ErrorStop,
    Allocate(Option<Box<TypeName>>, Vec<Argument>),
    Deallocate(Vec<Argument>),
    Nullify(Vec<Argument>),
    /// A statement of input or output, with its specifiers and items.
    Transfer(&'static str, Vec<Argument>, Vec<Phrase>),
    Continue,
    Unmodelled(&'static str),
}
