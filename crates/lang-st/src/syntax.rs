//! The syntax tree. Expressions live in one list. Names are kept as written, and compared by [`key`].

use quod_base::{Diagnostic, OrderedMap, Set, Source};

pub(crate) type Read<T> = Result<T, Diagnostic>;
/// The position of an expression in [`Unit::expressions`].
pub(crate) type Id = usize;

pub(crate) fn key(name: &str) -> String {
    name.to_ascii_uppercase()
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub file: usize,
    pub offset: usize,
    pub line: usize,
}

pub(crate) struct Expression {
    pub form: Form,
    /// The name, the literal, or the operator in capitals.
    pub text: Box<str>,
    pub operands: Vec<Id>,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Name,
    Literal,
    Field,
    Index,
    Dereference,
    /// What is called, and then the arguments.
    Call,
    /// `name := value` or, if it is an output, `name => variable`.
    Named {
        is_output: bool,
    },
    Unary,
    Binary,
    /// The initial value of an array, and that of a structure.
    List,
    Structure,
}

pub(crate) enum Written {
    /// A name, with the length of a string.
    Named(Id, Option<Id>),
    Subrange(Id, Id),
    /// Without bounds it is `ARRAY[*]`.
    Array(Option<Id>, Box<Self>),
    Structure(Vec<Declaration>),
    /// Names, perhaps with values; and the base type.
    Enumeration(Vec<Id>, Option<Id>),
    /// What quod reads but cannot compute with.
    Opaque(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Section {
    Input,
    Output,
    InOut,
    Static,
    Temporary,
    Constant,
    External,
}

pub(crate) struct Declaration {
    pub names: Vec<Id>,
    pub section: Section,
    pub written: Written,
    pub initial: Option<Id>,
}

pub(crate) struct Statement {
    pub place: Place,
    pub action: Action,
}

pub(crate) enum Action {
    Assign(Id, Id),
    Evaluate(Id),
    If(Vec<(Id, Vec<Statement>)>, Vec<Statement>),
    Case(Id, Vec<(Vec<Id>, Vec<Statement>)>, Vec<Statement>),
    /// The variable; its first and last value and its step.
    For(Id, [Id; 2], Option<Id>, Vec<Statement>),
    While(Id, Vec<Statement>),
    Repeat(Vec<Statement>, Id),
    Exit,
    Continue,
    Return,
    /// A position in [`Unit::assertions`].
    Assert(usize),
    Unsupported(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Program,
    Block,
    Function,
    /// A method or an action of the routine at this position. Its key is `BLOCK.NAME`.
    Method(usize),
}

/// A program organisation unit. A function's result is an output with the function's name.
pub(crate) struct Routine {
    pub name: Id,
    pub kind: Kind,
    pub declarations: Vec<Declaration>,
    pub body: Vec<Statement>,
}

/// All files of a program, after the standard library.
#[derive(Default)]
pub(crate) struct Unit {
    pub sources: Vec<Source>,
    pub expressions: Vec<Expression>,
    pub routines: OrderedMap<String, Routine>,
    /// The keys of all methods and actions, without those of their blocks.
    pub methods: Set<String>,
    /// Whether a file is SCL, in which double quotes are for names.
    pub has_siemens: bool,
    pub types: OrderedMap<String, Declaration>,
    pub globals: Vec<Declaration>,
    /// Conditions with their labels, in the order of the text.
    pub assertions: Vec<(Id, String)>,
}

impl Unit {
    pub fn error(&self, place: Place, message: impl Into<String>) -> Diagnostic {
        self.sources[place.file].error(place.offset, message)
    }

    /// The block of a method or an action.
    pub fn owner(&self, routine: usize) -> Option<usize> {
        if let Kind::Method(block) = self.routines[routine].kind { Some(block) } else { None }
    }

    pub fn key(&self, name: Id) -> String {
        key(&self.expressions[name].text)
    }
}
