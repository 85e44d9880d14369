//! Types and values. A variable is a run of cells, each of which holds one term.

use crate::syntax::Section;
use quod_base::OrderedMap;
use quod_term::{FloatSort, Sort, Term};
use std::rc::Rc;

/// Times in nanoseconds.
pub(crate) const MILLISECOND: i64 = 1_000_000;
pub(crate) const SECOND: i64 = 1000 * MILLISECOND;
pub(crate) const DAY: i64 = 86_400 * SECOND;

/// Where two meet, the result has the later one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Family {
    Number,
    Bits,
    Character,
    Time(Clock),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Clock {
    pub measure: Measure,
    /// The nanoseconds that 1 stands for.
    pub tick: i64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Measure {
    /// A duration of three digits, as Siemens's old timers hold it.
    S5,
    Duration,
    TimeOfDay,
    /// Whole days since 1970.
    Date,
    Moment,
}

/// The values of an enumeration or a subrange.
#[derive(PartialEq, Eq)]
pub(crate) enum Members {
    Named(Vec<(String, i128)>),
    Range(i128, i128),
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Integer {
    pub bits: u32,
    pub is_signed: bool,
    pub family: Family,
    pub members: Option<Rc<Members>>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Type {
    Bool,
    Integer(Integer),
    Real(FloatSort),
    /// A string of at most so many letters of so many bits, in one word: the first is the lowest,
    /// and zeros follow the last.
    Text(u32, u32),
    /// The first index, the length and the type of the elements.
    Array(i128, usize, Rc<Self>),
    Record(Rc<Record>),
    /// It has no cells, and no run gets past a use of it.
    Opaque(Rc<str>),
}

#[derive(PartialEq)]
pub(crate) struct Field {
    pub name: String,
    pub section: Section,
    pub offset: usize,
    pub of: Type,
}

/// A structure, or the variables of a routine.
#[derive(Default, PartialEq)]
pub(crate) struct Record {
    pub fields: OrderedMap<String, Field>,
    pub initial: Vec<Term>,
    pub routine: Option<usize>,
}

#[derive(Clone)]
pub(crate) enum Value {
    /// Literals take the type that their use asks for.
    Integer(i128),
    Real(f64),
    /// A name, with its value in each enumeration that has it.
    Member(Vec<(Integer, i128)>),
    Typed(Type, Vec<Term>),
}

impl Integer {
    pub const fn new(bits: u32, is_signed: bool, family: Family) -> Self {
        Self { bits, is_signed, family, members: None }
    }

    /// The type of `measure`; if it `is_long`, that which counts nanoseconds in 64 bits.
    pub const fn time(measure: Measure, is_long: bool) -> Self {
        let (bits, tick) = match measure {
            _ if is_long => (64, 1),
            Measure::Date | Measure::Moment => (32, SECOND),
            _ => (32, MILLISECOND),
        };
        Self::new(
            bits,
            matches!(measure, Measure::Duration | Measure::S5),
            Family::Time(Clock { measure, tick }),
        )
    }

    pub fn clock(&self) -> Option<Clock> {
        if let Family::Time(clock) = self.family { Some(clock) } else { None }
    }

    pub fn is_long(&self) -> bool {
        self.clock().is_some_and(|clock| clock.tick == 1)
    }

    pub fn is_date(&self) -> bool {
        self.clock().is_some_and(|clock| clock.measure >= Measure::Date)
    }

    pub fn is_named(&self) -> bool {
        matches!(self.members.as_deref(), Some(Members::Named(_)))
    }

    pub fn range(&self) -> (i128, i128) {
        if self.is_signed {
            (-1 << (self.bits - 1), (1 << (self.bits - 1)) - 1)
        } else {
            (0, (1 << self.bits) - 1)
        }
    }

    /// The narrowest type with these values, as far as 64 bits go.
    pub fn holding(low: i128, high: i128, family: Family) -> Self {
        let types = [8, 16, 32, 64]
            .into_iter()
            .flat_map(|bits| [true, false].map(|is_signed| Self::new(bits, is_signed, family)));
        types
            .into_iter()
            .find(|own| own.range().0 <= low && high <= own.range().1)
            .unwrap_or(Self::new(64, true, family))
    }
}

pub(crate) const INT: Integer = Integer::new(16, true, Family::Number);
pub(crate) const DINT: Integer = Integer::new(32, true, Family::Number);
pub(crate) const TIME: Integer = Integer::time(Measure::Duration, false);

fn measure(name: &str) -> Option<Measure> {
    Some(match name {
        "TIME" | "T" => Measure::Duration,
        "TOD" | "TIME_OF_DAY" => Measure::TimeOfDay,
        "DATE" | "D" => Measure::Date,
        "DT" | "DATE_AND_TIME" => Measure::Moment,
        _ => return None,
    })
}

impl Type {
    pub fn elementary(name: &str) -> Option<Self> {
        let integer =
            |bits, is_signed, family| Self::Integer(Integer::new(bits, is_signed, family));
        Some(match name.strip_prefix("SAFE").unwrap_or(name) {
            "BOOL" | "BIT" => Self::Bool,
            "REAL" => Self::Real(FloatSort::SINGLE),
            "LREAL" => Self::Real(FloatSort::DOUBLE),
            "CHAR" => integer(8, false, Family::Character),
            "WCHAR" => integer(16, false, Family::Character),
            "BYTE" | "B" => integer(8, false, Family::Bits),
            "WORD" | "W" => integer(16, false, Family::Bits),
            "DWORD" | "DW" => integer(32, false, Family::Bits),
            "LWORD" => integer(64, false, Family::Bits),
            "S5TIME" | "S5T" => Self::Integer(Integer::time(Measure::S5, false)),
            "STRING" => Self::Text(80, 8),
            "WSTRING" => Self::Text(80, 16),
            name if let Some(measure) = measure(name.strip_prefix('L').unwrap_or(name)) => {
                Self::Integer(Integer::time(measure, name.starts_with('L')))
            }
            name => {
                let size = ["SINT", "INT", "DINT", "LINT"]
                    .iter()
                    .position(|known| *known == name.strip_prefix('U').unwrap_or(name))?;
                integer(8 << size, !name.starts_with('U'), Family::Number)
            }
        })
    }

    pub fn cells(&self) -> usize {
        match self {
            Self::Array(_, length, element) => length * element.cells(),
            Self::Record(record) => record.initial.len(),
            Self::Opaque(_) => 0,
            _ => 1,
        }
    }

    /// The sort of a type that has one cell of its own.
    pub fn sort(&self) -> Option<Sort> {
        match self {
            Self::Bool => Some(Sort::Bool),
            Self::Integer(integer) => Some(Sort::Bits(integer.bits)),
            Self::Real(sort) => Some(Sort::Float(*sort)),
            Self::Text(length, unit) => Some(Sort::Bits(unit * length)),
            Self::Array(..) | Self::Record(_) | Self::Opaque(_) => None,
        }
    }

    pub fn describe(&self) -> &str {
        match self {
            Self::Bool => "a BOOL",
            Self::Integer(of) if of.clock().is_some() => "a time",
            Self::Integer(_) => "an integer",
            Self::Real(_) => "a real",
            Self::Text(..) => "a string",
            Self::Array(..) => "an array",
            Self::Record(_) => "a structure or block",
            Self::Opaque(what) => what,
        }
    }

    /// Each cell with its full name and type, and whether it is inside a block or is temporary.
    pub fn leaves(&self, name: &str, is_inner: bool, out: &mut Vec<(String, Self, bool)>) {
        match self {
            Self::Array(first, length, element) => (*first..)
                .take(*length)
                .for_each(|index| element.leaves(&format!("{name}[{index}]"), is_inner, out)),
            Self::Record(record) => {
                for field in record.fields.values() {
                    let is_inner =
                        is_inner || record.routine.is_some() && field.section != Section::Output;
                    field.of.leaves(&format!("{name}.{}", field.name), is_inner, out);
                }
            }
            Self::Opaque(_) => {}
            _ => out.push((name.into(), self.clone(), is_inner)),
        }
    }

    /// `value` as a literal.
    pub fn show(&self, value: &quod_term::Value) -> String {
        match self {
            Self::Bool => value.to_string().to_uppercase(),
            &Self::Text(_, unit) => {
                let (bytes, digits) = (value.as_bits().unsigned().to_le_bytes(), unit as usize / 4);
                let quote = if unit == 8 { '\'' } else { '"' };
                let letter = |bytes: &[u8]| {
                    let code = bytes.iter().rfold(0, |code, &byte| code << 8 | u32::from(byte));
                    match char::from_u32(code) {
                        Some(own @ ' '..='~') if own != '$' && own != quote => own.into(),
                        _ => format!("${code:0digits$X}"),
                    }
                };
                format!(
                    "{quote}{}{quote}",
                    bytes.chunks(digits / 2).map(letter).collect::<String>()
                )
            }
            Self::Integer(integer) => {
                let number = if integer.is_signed {
                    value.as_bits().signed()
                } else {
                    value.as_bits().unsigned().clone().into()
                };
                let number = i128::try_from(number).expect("at most 64 bits");
                match (integer.family, integer.members.as_deref()) {
                    (_, Some(Members::Named(names)))
                        if let Some((name, _)) = names.iter().find(|own| own.1 == number) =>
                    {
                        name.clone()
                    }
                    (Family::Bits | Family::Character, _) => format!("16#{number:X}"),
                    (Family::Time(Clock { measure: Measure::Duration, tick: 1 }), _) => {
                        format!("LT#{number}ns")
                    }
                    (Family::Time(Clock { measure: Measure::Duration | Measure::S5, .. }), _) => {
                        format!("T#{number}ms")
                    }
                    _ => number.to_string(),
                }
            }
            _ => value.to_string(),
        }
    }
}

impl Value {
    pub fn one(of: Type, term: Term) -> Self {
        Self::Typed(of, vec![term])
    }

    pub fn truth(term: Term) -> Self {
        Self::one(Type::Bool, term)
    }
}
