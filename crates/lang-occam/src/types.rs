//! Types and protocols, and how values of each lie in memory.

use crate::code::{Cell, Formula, UNKNOWN};
use crate::scalar::{Operator, Scalar};
use std::fmt;
use std::sync::Arc;

/// The bytes of a word. Records are padded to it, as KRoC pads them.
const WORD: u32 = 4;
/// How a value that is not known is shown.
pub(crate) const ANYTHING: &str = "?";
/// How many elements of an array are shown.
const SHOWN: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Direction {
    Input,
    Output,
}

/// A primitive data type. `INT` has 32 bits, but is not `INT32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Primitive {
    pub name: &'static str,
    pub scalar: Scalar,
}

impl Primitive {
    pub fn named(name: &'static str) -> Option<Self> {
        let scalar = match name {
            "BOOL" => Scalar::Bool,
            "BYTE" => Scalar::Byte,
            "INT16" => Scalar::Int16,
            "INT" | "INT32" => Scalar::Int32,
            "INT64" => Scalar::Int64,
            "REAL32" => Scalar::Real32,
            "REAL64" => Scalar::Real64,
            _ => return None,
        };
        Some(Self { name, scalar })
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Type {
    Primitive(Primitive),
    /// The length is missing only in a specifier, and need not be constant.
    Array(Option<Formula>, Arc<Type>),
    Named(Arc<(Arc<str>, Type)>),
    Record(Arc<Record>),
    Channel(Arc<Protocol>),
    Port(Arc<Protocol>),
    Timer,
}

#[derive(Debug)]
pub(crate) struct Field {
    pub name: Arc<str>,
    pub offset: u32,
    pub of: Type,
}

#[derive(Debug)]
pub(crate) struct Record {
    pub name: Arc<str>,
    pub fields: Vec<Field>,
    pub size: u32,
    depth: usize,
}

impl Record {
    /// Lays out fields of these sizes in order.
    pub fn new(name: Arc<str>, packed: bool, fields: Vec<(Arc<str>, Type, u32)>) -> Self {
        let depth = 1 + fields.iter().map(|(_, of, _)| of.depth()).max().unwrap_or(0);
        let mut end = 0u32;
        let place = |(name, of, size): (_, Type, u32)| {
            let offset = end.next_multiple_of(if packed { 1 } else { of.alignment() });
            end = offset + size;
            Field { name, offset, of }
        };
        let fields = fields.into_iter().map(place).collect();
        Self { name, fields, size: end.next_multiple_of(WORD), depth }
    }
}

/// One value of a message. A counted array is two: its length, and an array without one.
#[derive(Clone, Debug)]
pub(crate) struct Carried {
    pub count: Option<Type>,
    pub data: Type,
}

#[derive(Debug)]
pub(crate) enum Protocol {
    Any,
    Sequential(Option<Arc<str>>, Vec<Carried>),
    Variants(Arc<str>, Vec<(Arc<str>, Vec<Carried>)>),
}

impl Protocol {
    pub fn of(data: Type) -> Self {
        Self::Sequential(None, vec![Carried { count: None, data }])
    }

    /// What a protocol without tags carries.
    pub fn items(&self) -> &[Carried] {
        if let Self::Sequential(_, items) = self { items } else { &[] }
    }

    /// The types of the parts of a message, after the tag at `position` if the protocol has tags.
    pub fn parts(&self, position: usize) -> Vec<&Type> {
        let items = match self {
            Self::Variants(_, variants) => {
                variants.get(position).map_or(&[][..], |(_, items)| items)
            }
            _ => self.items(),
        };
        items.iter().flat_map(|item| item.count.iter().chain([&item.data])).collect()
    }

    /// The tag and the values of a message.
    pub fn show(&self, parts: &[Box<[Cell]>]) -> Vec<String> {
        let (tag, position, values) = match (self, parts) {
            (Self::Variants(_, variants), [tag, values @ ..]) => {
                let position = tag.first().map_or(usize::MAX, |&tag| tag.into());
                (
                    Some(variants.get(position).map_or(ANYTHING, |(tag, _)| tag).into()),
                    position,
                    values,
                )
            }
            _ => (None, 0, parts),
        };
        let values = self.parts(position).into_iter().zip(values).map(|(of, cells)| of.show(cells));
        tag.into_iter().chain(values).collect()
    }

    fn matches(&self, other: &Self) -> bool {
        let same = |left: &[Carried], right: &[Carried]| {
            let same = |(left, right): (&Carried, &Carried)| {
                left.data.matches(&right.data)
                    && left.count.is_some() == right.count.is_some()
                    && left.count.iter().zip(&right.count).all(|(left, right)| left.matches(right))
            };
            left.len() == right.len() && left.iter().zip(right).all(same)
        };
        match (self, other) {
            (Self::Any, Self::Any) => true,
            (Self::Sequential(own, left), Self::Sequential(name, right)) => {
                (own == name || own.is_none() || name.is_none()) && same(left, right)
            }
            (Self::Variants(own, left), Self::Variants(name, right)) => {
                let mut pairs = left.iter().zip(right);
                (own, left.len()) == (name, right.len())
                    && pairs.all(|(left, right)| left.0 == right.0 && same(&left.1, &right.1))
            }
            _ => false,
        }
    }
}

impl Type {
    pub const BOOL: Self = Self::Primitive(Primitive { name: "BOOL", scalar: Scalar::Bool });
    pub const BYTE: Self = Self::Primitive(Primitive { name: "BYTE", scalar: Scalar::Byte });
    pub const INT: Self = Self::Primitive(Primitive { name: "INT", scalar: Scalar::Int32 });
    pub const INT64: Self = Self::Primitive(Primitive { name: "INT64", scalar: Scalar::Int64 });
    pub const REAL32: Self = Self::Primitive(Primitive { name: "REAL32", scalar: Scalar::Real32 });
    pub const REAL64: Self = Self::Primitive(Primitive { name: "REAL64", scalar: Scalar::Real64 });

    pub fn array(length: usize, element: Self) -> Self {
        Self::Array(Some(Formula::Constant(length as i64)), element.into())
    }

    /// This type with `length` wherever one is missing.
    pub fn with_length(&self, length: &Formula) -> Self {
        let Self::Array(own, element) = self else { return self.clone() };
        Self::Array(
            Some(own.as_ref().unwrap_or(length).clone()),
            element.with_length(length).into(),
        )
    }

    /// This specifier with the missing lengths taken from `actual`, which matches it.
    pub fn completed_by(&self, actual: &Self) -> Self {
        let (Self::Array(own, element), Self::Array(length, inner)) = (self, actual) else {
            return self.clone();
        };
        Self::Array(own.clone().or(length.clone()), element.completed_by(inner).into())
    }

    /// The same dimensions around another type.
    pub fn around(&self, innermost: &Self) -> Self {
        let Self::Array(length, element) = self else { return innermost.clone() };
        Self::Array(length.clone(), element.around(innermost).into())
    }

    /// `cells` as a program would write them.
    pub fn show(&self, cells: &[Cell]) -> String {
        let list = |parts: Vec<String>| format!("[{}]", parts.join(", "));
        let size = |of: &Self| of.size().constant().unwrap_or(1).max(1) as usize;
        match self.base() {
            _ if cells.iter().all(|&cell| cell >= UNKNOWN) && !cells.is_empty() => ANYTHING.into(),
            Self::Primitive(own) => {
                own.scalar.read(cells).map_or(ANYTHING.into(), |value| own.scalar.show(value))
            }
            Self::Array(_, element) => {
                let mut parts: Vec<String> =
                    cells.chunks(size(element)).take(SHOWN).map(|own| element.show(own)).collect();
                parts.extend((cells.len() / size(element) > SHOWN).then(|| "...".into()));
                list(parts)
            }
            Self::Record(record) => {
                let show = |field: &Field| {
                    field.of.show(
                        cells
                            .get(field.offset as usize..)
                            .and_then(|rest| rest.get(..size(&field.of)))
                            .unwrap_or(&[UNKNOWN]),
                    )
                };
                list(record.fields.iter().map(show).collect())
            }
            _ => ANYTHING.into(),
        }
    }

    /// The type without the names that `DATA TYPE` gave it.
    pub fn base(&self) -> &Self {
        let mut base = self;
        while let Self::Named(named) = base {
            base = &named.1;
        }
        base
    }

    /// What is left when all dimensions are taken off.
    pub fn innermost(&self) -> &Self {
        let mut innermost = self.base();
        while let Self::Array(_, element) = innermost {
            innermost = element.base();
        }
        innermost
    }

    pub fn scalar(&self) -> Option<Scalar> {
        if let Self::Primitive(primitive) = self.base() { Some(primitive.scalar) } else { None }
    }

    pub fn is_data(&self) -> bool {
        matches!(self.innermost(), Self::Primitive(_) | Self::Record(_))
    }

    /// The lengths of all dimensions, outermost first.
    pub fn lengths(&self) -> impl Iterator<Item = &Option<Formula>> {
        let mut rest = self;
        std::iter::from_fn(move || {
            let Self::Array(length, element) = rest.base() else { return None };
            rest = element;
            Some(length)
        })
    }

    /// How many bytes hold a value, or how many channels or timers there are.
    pub fn size(&self) -> Formula {
        let unit = match self.innermost() {
            Self::Primitive(primitive) => primitive.scalar.size() as i64,
            Self::Record(record) => record.size.into(),
            _ => 1,
        };
        self.lengths().flatten().fold(Formula::Constant(unit), |size, length| {
            Formula::dyadic(Operator::Multiply, Scalar::Int64, length.clone(), size)
        })
    }

    fn alignment(&self) -> u32 {
        self.innermost().scalar().map_or(WORD, |scalar| WORD.min(scalar.size() as u32))
    }

    /// How many levels the type has.
    pub fn depth(&self) -> usize {
        match self {
            Self::Array(_, inner) => 1 + inner.depth(),
            Self::Named(named) => 1 + named.1.depth(),
            Self::Record(record) => record.depth,
            _ => 1,
        }
    }

    /// Whether the types are the same, as far as that is known before the program runs.
    pub fn matches(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Primitive(left), Self::Primitive(right)) => left == right,
            (Self::Array(own, left), Self::Array(length, right)) => {
                let [own, length] = [own, length].map(|length| length.as_ref()?.constant());
                own.zip(length).is_none_or(|(own, length)| own == length) && left.matches(right)
            }
            (Self::Named(left), Self::Named(right)) => {
                left.0 == right.0 && left.1.matches(&right.1)
            }
            (Self::Record(left), Self::Record(right)) => Arc::ptr_eq(left, right),
            (Self::Channel(left), Self::Channel(right)) | (Self::Port(left), Self::Port(right)) => {
                left.matches(right)
            }
            (Self::Timer, Self::Timer) => true,
            _ => false,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Primitive(primitive) => out.write_str(primitive.name),
            Self::Array(Some(Formula::Constant(length)), element) => {
                write!(out, "[{length}]{element}")
            }
            Self::Array(_, element) => write!(out, "[]{element}"),
            Self::Named(named) => out.write_str(&named.0),
            Self::Record(record) => out.write_str(&record.name),
            Self::Channel(protocol) => write!(out, "CHAN OF {protocol}"),
            Self::Port(protocol) => write!(out, "PORT OF {protocol}"),
            Self::Timer => out.write_str("TIMER"),
        }
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => out.write_str("ANY"),
            Self::Sequential(Some(name), _) | Self::Variants(name, _) => out.write_str(name),
            Self::Sequential(None, items) => items.iter().try_for_each(|item| {
                item.count.iter().try_for_each(|count| write!(out, "{count}::"))?;
                item.data.fmt(out)
            }),
        }
    }
}
