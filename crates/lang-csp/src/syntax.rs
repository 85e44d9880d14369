//! The syntax tree. Patterns and types are expressions too, and all live in one list.

use crate::evaluate::Builtin;
use crate::parse::Instance;
use quod_base::{Diagnostic, Map, Set, Source};
use quod_model::Demand;

pub(crate) type Read<T> = Result<T, Diagnostic>;
/// The position of an expression in [`Script::nodes`].
pub(crate) type Id = usize;
/// A variable that a pattern binds. Each binding has its own number.
pub(crate) type Symbol = u32;

#[derive(Clone, Copy, Default)]
pub(crate) struct Place {
    pub file: usize,
    pub offset: usize,
    pub line: usize,
    /// One of [`Script::scopes`].
    pub scope: usize,
}

/// The script itself, or one of the two parts of a module.
#[derive(Default)]
pub(crate) struct Scope {
    /// What comes before its names, such as `M::`.
    pub prefix: String,
    /// The scope that has the names that it lacks.
    pub outer: usize,
    pub is_private: bool,
}

/// Definitions that may use one another.
#[derive(Default)]
pub(crate) struct Group {
    pub members: Vec<usize>,
    /// Those that further equations may add to, by their whole names.
    pub functions: Map<Box<str>, usize>,
}

pub(crate) struct Node {
    pub form: Form,
    pub operands: Vec<Id>,
    pub place: Place,
    /// The variables that it reads and does not bind, in order.
    pub free: Vec<Symbol>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Collection {
    Set,
    Sequence,
    /// `{| |}`.
    Events,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operator {
    Negate,
    Not,
    Length,
    And,
    Or,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Concatenate,
    Dot,
}

/// A way to combine processes. What it needs besides them comes first among the operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Combinator {
    Prefix,
    Guard,
    Sequence,
    External,
    Internal,
    Interleave,
    Interrupt,
    Timeout,
    Hide,
    /// With a set of pairs.
    Rename,
    /// With a set of events.
    Shared,
    Exception,
    SharedChoice,
    SharedInterrupt,
    /// With two sets of events; with one if it is replicated.
    Alphabetised,
    /// With a set of pairs.
    Linked,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Form {
    /// Becomes one of the next six when names are resolved.
    Name(Box<str>),
    Local(Symbol),
    Defined(usize),
    Tag(usize),
    Builtin(Builtin),
    Bind(Symbol),
    Wildcard,
    Integer(i64),
    Truth(bool),
    Character(char),
    Tuple,
    /// This many members, and then generators and conditions.
    Collect(Collection, usize),
    /// With one bound or two.
    Range(Collection),
    Apply,
    If,
    /// The body, under these definitions.
    Let(Vec<usize>),
    Lambda(usize),
    Operator(Operator),
    /// `<-` or `<->`.
    Arrow,
    Colon,
    /// `@@`.
    Both,
    /// `?`, or `$` if the process chooses.
    Input {
        chooses: bool,
    },
    Output,
    Process(Combinator),
    /// What the combinator needs, the body, and then generators and conditions.
    Replicated(Combinator),
}

pub(crate) struct Clause {
    /// The patterns of each pair of parentheses.
    pub groups: Vec<Vec<Id>>,
    pub body: Id,
}

pub(crate) enum Body {
    Clauses(Vec<Clause>),
    /// A pattern and its value. It has no name of its own, but its variables are [`Self::Part`]s.
    Pattern(Id, Id),
    Part {
        whole: usize,
        symbol: Symbol,
    },
    /// The union of these types.
    Type(Vec<Id>),
    /// The values that start with these tags.
    Datatype(Vec<usize>),
    /// It cannot be evaluated, for this reason.
    Unsupported(&'static str),
}

pub(crate) struct Definition {
    pub name: Box<str>,
    pub place: Place,
    pub body: Body,
    /// The variables around it that it reads.
    pub captured: Vec<Symbol>,
}

/// A channel, or a constructor of a datatype.
pub(crate) struct Tag {
    pub name: Box<str>,
    pub place: Place,
    pub fields: Vec<Id>,
    /// `None` for a channel.
    pub datatype: Option<usize>,
}

/// What an assertion says of its subject.
#[derive(Clone)]
pub(crate) enum Claim {
    Truth,
    Behaves { specification: Option<Id>, demand: Demand, sees_divergence: bool },
    Unsupported(String),
}

pub(crate) struct Assertion {
    pub text: String,
    pub place: Place,
    pub subject: Id,
    pub claim: Claim,
    pub is_negated: bool,
    /// The events that must wait for internal steps.
    pub slow: Option<Id>,
}

/// A script with the files that it includes.
#[derive(Default)]
pub(crate) struct Script {
    pub sources: Vec<Source>,
    pub nodes: Vec<Node>,
    pub definitions: Vec<Definition>,
    /// The definitions outside every `let`.
    pub globals: Group,
    /// The first is the script's own.
    pub scopes: Vec<Scope>,
    /// By its whole name, where a module is declared, and its first token after that name.
    pub modules: Map<Box<str>, (Place, usize)>,
    pub instances: Vec<Instance>,
    /// The whole names that their modules do not export.
    pub private: Set<Box<str>>,
    pub tags: Vec<Tag>,
    pub assertions: Vec<Assertion>,
    /// Expressions that were given apart from the file.
    pub extras: Vec<Id>,
}

impl Script {
    pub fn error(&self, place: Place, message: impl Into<String>) -> Diagnostic {
        self.sources[place.file].error(place.offset, message)
    }

    /// The whole name of what is declared at `place`.
    pub fn qualify(&self, place: Place, name: &str) -> Box<str> {
        [&self.scopes[place.scope].prefix, name].concat().into()
    }

    pub fn hide_if_private(&mut self, place: Place, whole: &str) {
        self.private.extend(self.scopes[place.scope].is_private.then(|| whole.into()));
    }

    /// What `find` knows of the whole name that `name` stands for at `place`.
    pub fn look_up<T>(
        &self,
        place: Place,
        name: &str,
        find: impl Fn(&str) -> Option<T>,
    ) -> Read<Option<T>> {
        let mut scope = &self.scopes[place.scope];
        loop {
            let whole = [&scope.prefix, name].concat();
            if let Some(found) = find(&whole) {
                // Only the first part of `name` is seen from inside its module.
                let ends = name.match_indices("::").map(|(end, _)| end).chain([name.len()]);
                return match ends
                    .skip(1)
                    .any(|end| self.private.contains(&whole[..scope.prefix.len() + end]))
                {
                    true => Err(self.error(place, format!("`{name}` is not exported"))),
                    false => Ok(Some(found)),
                };
            } else if scope.prefix.is_empty() {
                return Ok(None);
            }
            scope = &self.scopes[scope.outer];
        }
    }

    /// The pattern and the source of `statement`, if it is a generator.
    pub fn generator(&self, statement: Id) -> Option<(Id, Id)> {
        match (&self.nodes[statement].form, &self.nodes[statement].operands[..]) {
            (Form::Arrow | Form::Colon, &[pattern, source]) => Some((pattern, source)),
            _ => None,
        }
    }

    /// The operands of a chain of `form`, or else just `node`.
    pub fn chain(&self, node: Id, form: &Form) -> Vec<Id> {
        let (mut pending, mut parts) = (vec![node], Vec::new());
        while let Some(node) = pending.pop() {
            match &self.nodes[node] {
                Node { form: own, operands, .. } if own == form => {
                    pending.extend(operands.iter().rev())
                }
                _ => parts.push(node),
            }
        }
        parts
    }
}
