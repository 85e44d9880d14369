//! A linked program: every name has become a number.

use quod_base::{Map, OrderedMap, OrderedSet, Set};

/// A local variable, an operand, a field or an element. A `long` or a `double` takes two, the high
/// half first. A reference has one of the two tags, unless it is null.
pub(crate) type Slot = u64;
pub(crate) const HEAP: Slot = 1 << 62;
/// An object that never changes, and lives outside the states.
pub(crate) const CONSTANT: Slot = 1 << 61;

/// The first global is the exception that has made the program fail, and the second counts the
/// identity hash codes. Static fields and the states of class initialisation follow.
pub(crate) const FAILURE: usize = 0;
pub(crate) const HASHES: usize = 1;

/// The kind of array element that is a reference.
pub(crate) const REFERENCES: u8 = 4;

/// What code may read and write, with a bit for each kind of array and for each field. Fields may
/// share a bit.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Effects {
    reads: u128,
    writes: u128,
}

impl Effects {
    pub const ALL: Self = Self { reads: u128::MAX, writes: u128::MAX };

    pub fn conflicts_with(self, other: Self) -> bool {
        self.writes & (other.reads | other.writes) | self.reads & other.writes != 0
    }
}

impl std::ops::BitOr for Effects {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { reads: self.reads | other.reads, writes: self.writes | other.writes }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Op {
    Push(Slot),
    PushWide(u64),
    /// A local variable and its width.
    Load(u16, u16),
    Store(u16, u16),
    Increment(u16, i32),
    /// Arithmetic, a conversion, a comparison or a shuffle of the stack, by its opcode.
    Compute(u8),
    /// A conditional jump, by its opcode.
    If(u8, u32),
    Goto(u32),
    Switch(Box<[(i32, u32)]>, u32),
    Return(u16),
    Get(u32),
    Put(u32),
    GetStatic(u32),
    PutStatic(u32),
    /// With the kind of element: `int`, `long`, `float`, `double`, reference, `byte`, `char` or `short`.
    ArrayLoad(u8),
    ArrayStore(u8),
    Length,
    Call(u32),
    /// A selector, and the slots of the arguments with the receiver.
    Dispatch(u32, u16),
    New(u32),
    /// The class of the array, and how many lengths are given.
    NewArray(u32, u8),
    /// A new object whose fields are the topmost operands.
    Capture(u32),
    Throw {
        is_assertion: bool,
    },
    Cast(u32),
    InstanceOf(u32),
    Enter,
    Exit,
    /// Locks the operand until the method ends.
    EnterForMethod,
    /// Nothing, once the class is initialised.
    Need(u32),
    /// The initialisation of the class has succeeded, or has not.
    Initialised(u32, bool),
    /// Returns to the instruction that needed a class, and runs that again.
    Retry,
    Native(Native),
    /// Something that has no model.
    Missing(Box<str>),
}

/// The methods that `Model.java` declares as native.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Native {
    Step,
    When,
    Choose,
    Current,
    Spawn,
    Exit,
    Fail,
    Place,
    Holds,
    IsInUse,
    Release,
    Regain,
    Wake,
    Mentions,
    Unmodelled,
    Intern,
    ClassOf,
    NameOf,
    Hash,
    Copy,
    Blank,
    Same,
    Text,
    Length,
    CharAt,
    Concat,
    Decimal,
    Real,
}

impl Native {
    pub fn named(name: &str) -> Option<Self> {
        use Native::*;
        let all = [
            Step, When, Choose, Current, Spawn, Exit, Fail, Place, Holds, IsInUse, Release, Regain,
            Wake, Mentions, Unmodelled, Intern, ClassOf, NameOf, Hash, Copy, Blank, Same, Text,
            Length, CharAt, Concat, Decimal, Real,
        ];
        all.into_iter().find(|own| format!("{own:?}").eq_ignore_ascii_case(name))
    }
}

pub(crate) struct Handler {
    pub guarded: std::ops::Range<u32>,
    pub target: u32,
    pub class: Option<u32>,
}

/// Whose code a method is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Origin {
    User,
    /// The linker's: it only passes a call on.
    #[default]
    Linker,
    /// A model of a class that is not safe for threads. Others may run between its accesses, unless
    /// an atomic model has called it.
    Model,
    /// A model that says itself where others may run.
    Atomic,
}

impl Origin {
    pub fn is_atomic(self, is_caller_atomic: bool) -> bool {
        self == Self::Atomic || self == Self::Model && is_caller_atomic
    }
}

#[derive(Default)]
pub(crate) struct Method {
    pub class: u32,
    pub name: String,
    pub flags: u16,
    pub origin: Origin,
    /// The slots of the arguments, with the receiver.
    pub arguments: u16,
    pub locals: u16,
    pub ops: Vec<Op>,
    pub lines: Vec<u16>,
    pub handlers: Vec<Handler>,
    /// For each instruction, a bit for each of the first locals whose value is never read again.
    pub dead: Vec<u128>,
    /// In a frame that is not atomic, and in one that is: what each instruction may do, and what the
    /// method may do after it.
    pub futures: [Vec<(Effects, Effects)>; 2],
}

pub(crate) struct Field {
    pub class: u32,
    pub name: String,
    pub descriptor: String,
    /// Its position in an object, or among the globals.
    pub slot: usize,
    pub width: usize,
    pub is_static: bool,
    pub is_volatile: bool,
    /// Whether only the constructors or the initialiser of its class assign to it.
    pub is_settled: bool,
}

#[derive(Default)]
pub(crate) struct Class {
    pub name: String,
    pub source: Option<String>,
    pub parent: Option<u32>,
    /// Itself, and all that it extends or implements.
    pub ancestors: Set<u32>,
    /// The slots of an object, with its header.
    pub size: usize,
    /// For an array: the descriptor of its elements, and their class if they are references.
    pub element: Option<(String, Option<u32>)>,
    /// The methods that it declares, and those that calls on its objects run, by selector.
    pub declared: Map<u32, u32>,
    pub virtuals: Map<u32, u32>,
    /// The method that initialises it, and the global that says how far that is.
    pub initialiser: Option<(u32, usize)>,
    /// Whether nothing is known of it but its name.
    pub is_unknown: bool,
}

impl Class {
    pub fn is_model(&self) -> bool {
        self.name.starts_with("java/")
    }

    /// The name without its package.
    pub fn simple_name(&self) -> String {
        match &self.element {
            Some(_) => "array".into(),
            None => self.name.rsplit('/').next().unwrap_or_default().replace('$', "."),
        }
    }
}

/// Objects that never change, and the texts of strings.
#[derive(Clone, Default)]
pub(crate) struct Constants {
    pub objects: OrderedSet<Vec<Slot>>,
    pub texts: OrderedSet<Vec<u16>>,
}

impl Constants {
    pub fn intern(&mut self, object: Vec<Slot>) -> Slot {
        CONSTANT | self.objects.insert_full(object).0 as Slot
    }

    pub fn text(&mut self, units: Vec<u16>) -> Slot {
        self.texts.insert_full(units).0 as Slot
    }
}

/// What the machine must know of the models.
#[derive(Default)]
pub(crate) struct Known {
    pub string: u32,
    pub class: u32,
    pub start: u32,
    pub live: u32,
    pub fault: u32,
}

/// A Java program, ready to run.
#[derive(Default)]
pub struct Program {
    pub(crate) classes: Vec<Class>,
    pub(crate) methods: Vec<Method>,
    pub(crate) fields: Vec<Field>,
    /// Names of methods with their descriptors.
    pub(crate) selectors: OrderedSet<(String, String)>,
    pub(crate) globals: usize,
    pub(crate) constants: Constants,
    pub(crate) known: Known,
    /// The globals of the user's initialisers that may run, each with what it may do.
    pub(crate) initialisers: Vec<(usize, Effects)>,
    /// The names of the methods that the user's code calls.
    pub(crate) mentioned: Set<String>,
    /// The full names of the JDK's classes, by their linked names.
    pub(crate) full_names: Map<String, String>,
    pub(crate) sources: OrderedMap<String, String>,
    /// How many of those were given, rather than found.
    pub(crate) given_sources: usize,
}

impl Program {
    /// The slot of a field of a model.
    pub(crate) fn slot(&self, class: &str, name: &str) -> usize {
        let is_it =
            |field: &&Field| field.name == name && self.classes[field.class as usize].name == class;
        self.fields.iter().find(is_it).unwrap_or_else(|| panic!("{class} has no {name}")).slot
    }

    /// What `op` itself reads and writes.
    pub(crate) fn effects(&self, op: &Op) -> Effects {
        let bit = |field: u32| match self.classes[self.fields[field as usize].class as usize]
            .is_model()
        {
            true => 1 << (8 + field % 32),
            false => 1 << (40 + field % 88),
        };
        match *op {
            Op::Get(field) | Op::GetStatic(field) => Effects { reads: bit(field), writes: 0 },
            Op::Put(field) | Op::PutStatic(field) => Effects { reads: 0, writes: bit(field) },
            Op::ArrayLoad(kind) => Effects { reads: 1 << kind, writes: 0 },
            Op::ArrayStore(kind) => Effects { reads: 0, writes: 1 << kind },
            Op::Native(Native::Copy) => Effects { reads: u128::MAX, writes: 0 },
            _ => Effects::default(),
        }
    }

    /// The class that must be initialised before `op` runs, if it has an initialiser.
    #[inline]
    pub(crate) fn needs(&self, op: &Op) -> Option<(&Class, u32, usize)> {
        let class = match *op {
            Op::GetStatic(field) | Op::PutStatic(field) => self.fields[field as usize].class,
            Op::Call(method)
                if self.methods[method as usize].flags & crate::classfile::STATIC != 0 =>
            {
                self.methods[method as usize].class
            }
            Op::New(class) | Op::Need(class) => class,
            _ => return None,
        };
        let class = &self.classes[class as usize];
        class.initialiser.map(|(method, global)| (class, method, global))
    }

    pub(crate) fn is_subclass(&self, class: u32, other: u32) -> bool {
        match [class, other].map(|own| &self.classes[own as usize].element) {
            [Some((_, Some(element))), Some((_, Some(wanted)))] => {
                self.is_subclass(*element, *wanted)
            }
            _ => self.classes[class as usize].ancestors.contains(&other),
        }
    }

    /// The file and the line of a place, which is a method's number and then 16 bits for that of an
    /// instruction.
    pub(crate) fn line(&self, place: u32) -> (&str, usize) {
        let method = &self.methods[place as usize >> 16];
        let class = &self.classes[method.class as usize];
        let file = class.source.as_deref().unwrap_or(&class.name);
        (file, method.lines.get(place as usize & 0xffff).map_or(0, |&line| line as usize))
    }

    /// `line 3`, with the file's name unless it is the first that was given.
    pub(crate) fn describe(&self, place: u32) -> String {
        match self.line(place) {
            (file, line)
                if self.given_sources > 0 && self.sources.get_index_of(file) == Some(0) =>
            {
                format!("line {line}")
            }
            (file, line) => format!("{file}:{line}"),
        }
    }
}
