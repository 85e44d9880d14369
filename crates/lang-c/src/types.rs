//! C's types with no qualifier but `_Atomic`, and their layout under the x86 ABIs.

use crate::DataModel;
use crate::syntax::VariableId;
use quod_base::OrderedSet;
use quod_code::Kind;
use quod_term::FloatSort;
use std::rc::Rc;

/// Equal types have equal handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Type(u32);

/// The bit of a handle that stands for `_Atomic`.
const ATOMIC: u32 = 1 << 31;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Rank {
    Bool,
    /// `char` without a word for its sign.
    PlainChar,
    Char,
    Short,
    Int,
    Long,
    LongLong,
    Int128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Precision {
    Single,
    Double,
    Extended,
    Quadruple,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Length {
    Fixed(u64),
    Unknown,
    /// A hidden variable holds it.
    Variable(VariableId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    pub result: Type,
    /// `None` without a prototype.
    pub parameters: Option<Vec<Type>>,
    pub variadic: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    Void,
    /// The flag says whether it is signed.
    Int(Rank, bool),
    Float(Precision),
    Pointer(Type),
    Array(Type, Length),
    Function(Rc<Signature>),
    /// A position in [`Types::records`].
    Record(usize),
    /// A type that can be declared but not computed with: its name, size and alignment.
    Unmodelled(&'static str, u64, u64),
}

/// The bits of a bit-field, counted from the first byte that holds any.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bits {
    pub shift: u32,
    pub width: u32,
}

/// A part of an object.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Part {
    pub of_type: Type,
    pub offset: u64,
    pub bits: Option<Bits>,
}

/// A struct or union.
#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    pub is_union: bool,
    /// The name is empty for an anonymous struct or union.
    pub members: Vec<(String, Part)>,
    /// The size and alignment, once the members are known.
    pub layout: Option<(u64, u64)>,
}

pub(crate) struct Types {
    shapes: OrderedSet<Shape>,
    pub records: Vec<Record>,
    pub pointer_size: u64,
}

impl Type {
    pub const VOID: Self = Self(0);
    pub const BOOL: Self = Self(1);
    pub const CHAR: Self = Self(2);
    pub const INT: Self = Self(3);
    pub const DOUBLE: Self = Self(4);
    pub const VOID_POINTER: Self = Self(5);
    pub const CHAR_POINTER: Self = Self(6);

    pub fn atomic_if(self, is_atomic: bool) -> Self {
        Self(self.0 | if is_atomic { ATOMIC } else { 0 })
    }

    pub fn plain(self) -> Self {
        Self(self.0 & !ATOMIC)
    }

    pub fn is_atomic(self) -> bool {
        self != self.plain()
    }
}

impl Types {
    pub fn new(model: DataModel) -> Self {
        let shapes = OrderedSet::from_iter([
            Shape::Void,
            Shape::Int(Rank::Bool, false),
            Shape::Int(Rank::PlainChar, true),
            Shape::Int(Rank::Int, true),
            Shape::Float(Precision::Double),
            Shape::Pointer(Type::VOID),
            Shape::Pointer(Type::CHAR),
        ]);
        Self {
            shapes,
            records: Vec::new(),
            pointer_size: if model == DataModel::Ilp32 { 4 } else { 8 },
        }
    }

    pub fn intern(&mut self, shape: Shape) -> Type {
        Type(self.shapes.insert_full(shape).0 as u32)
    }

    pub fn shape(&self, of_type: Type) -> &Shape {
        &self.shapes[of_type.plain().0 as usize]
    }

    pub fn pointer_to(&mut self, target: Type) -> Type {
        self.intern(Shape::Pointer(target))
    }

    /// `ptrdiff_t` if `signed`, and else `size_t`.
    pub fn size_type(&mut self, signed: bool) -> Type {
        self.intern(Shape::Int(if self.pointer_size == 4 { Rank::Int } else { Rank::Long }, signed))
    }

    /// The first integer type of this many bytes.
    pub fn integer_of_size(&mut self, size: u64, signed: bool) -> Option<Type> {
        let ranks = [Rank::Char, Rank::Short, Rank::Int, Rank::Long, Rank::LongLong, Rank::Int128];
        let rank = ranks.into_iter().find(|&rank| self.integer_size(rank) == size)?;
        Some(self.intern(Shape::Int(rank, signed)))
    }

    pub fn target(&self, of_type: Type) -> Option<Type> {
        let &Shape::Pointer(target) = self.shape(of_type) else { return None };
        Some(target)
    }

    pub fn signature(&self, of_type: Type) -> Option<&Rc<Signature>> {
        let Shape::Function(signature) = self.shape(of_type) else { return None };
        Some(signature)
    }

    pub fn record(&self, of_type: Type) -> Option<&Record> {
        let &Shape::Record(number) = self.shape(of_type) else { return None };
        Some(&self.records[number])
    }

    pub fn is_integer(&self, of_type: Type) -> bool {
        matches!(self.shape(of_type), Shape::Int(..))
    }

    pub fn is_arithmetic(&self, of_type: Type) -> bool {
        matches!(self.shape(of_type), Shape::Int(..) | Shape::Float(_))
    }

    pub fn is_unmodelled(&self, of_type: Type) -> bool {
        matches!(self.shape(of_type), Shape::Unmodelled(..))
    }

    fn integer_size(&self, rank: Rank) -> u64 {
        [1, 1, 1, 2, 4, self.pointer_size, 8, 16][rank as usize]
    }

    /// What a register of this type holds, if it is a scalar.
    pub fn kind(&self, of_type: Type) -> Option<Kind> {
        Some(match *self.shape(of_type) {
            Shape::Int(Rank::Bool, _) => Kind::BOOL,
            Shape::Int(rank, signed) => {
                Kind::Int { bits: 8 * self.integer_size(rank) as u8, signed }
            }
            Shape::Float(precision) => {
                let (exponent, significand) =
                    [(8, 24), (11, 53), (15, 64), (15, 113)][precision as usize];
                Kind::Float(FloatSort::new(exponent, significand)?)
            }
            Shape::Pointer(_) => Kind::Pointer,
            _ => return None,
        })
    }

    /// The size, if it is known before the program runs. As in GNU C, that of `void` is 1.
    pub fn size(&self, of_type: Type) -> Option<u64> {
        Some(match *self.shape(of_type) {
            Shape::Void | Shape::Function(_) => 1,
            Shape::Int(rank, _) => self.integer_size(rank),
            Shape::Float(precision) => [4, 8, 8 + self.pointer_size, 16][precision as usize],
            Shape::Pointer(_) => self.pointer_size,
            Shape::Array(element, Length::Fixed(length)) => {
                self.size(element)?.checked_mul(length)?
            }
            Shape::Array(..) => return None,
            Shape::Record(number) => self.records[number].layout?.0,
            Shape::Unmodelled(_, size, _) => size,
        })
    }

    /// Whether the size is known only as the program runs.
    pub fn is_variable(&self, of_type: Type) -> bool {
        match *self.shape(of_type) {
            Shape::Array(element, length) => {
                matches!(length, Length::Variable(_)) || self.is_variable(element)
            }
            _ => false,
        }
    }

    /// The alignment as a member.
    pub fn alignment(&self, of_type: Type) -> u64 {
        match *self.shape(of_type) {
            Shape::Array(element, _) => self.alignment(element),
            Shape::Record(number) => self.records[number].layout.map_or(1, |layout| layout.1),
            Shape::Unmodelled(_, _, alignment) => alignment,
            _ => match self.size(of_type).expect("a scalar") {
                8 | 12 if self.pointer_size == 4 => 4,
                size => size,
            },
        }
    }

    /// The member called `name`, which may lie in anonymous ones, and the positions that lead to it.
    pub fn member(&self, of_type: Type, name: &str) -> Option<(Part, Vec<usize>)> {
        self.record(of_type)?.members.iter().enumerate().find_map(|(position, (own, part))| {
            if own == name {
                return Some((*part, vec![position]));
            }
            let (inner, path) = own.is_empty().then(|| self.member(part.of_type, name))??;
            Some((
                Part { offset: part.offset + inner.offset, ..inner },
                [vec![position], path].concat(),
            ))
        })
    }

    /// The type of an integer after the integer promotions.
    pub fn promoted(&self, of_type: Type) -> Type {
        if matches!(self.shape(of_type), Shape::Int(rank, _) if *rank < Rank::Int) {
            Type::INT
        } else {
            of_type
        }
    }

    /// The type that the usual arithmetic conversions give two promoted types.
    pub fn common(&mut self, left: Type, right: Type) -> Type {
        match (self.shape(left).clone(), self.shape(right).clone()) {
            (Shape::Float(one), Shape::Float(other)) => {
                if one > other {
                    left
                } else {
                    right
                }
            }
            (Shape::Int(one, first_signed), Shape::Int(other, second_signed)) => {
                let ((low, low_signed), (high, high_signed)) = if one < other {
                    ((one, first_signed), (other, second_signed))
                } else {
                    ((other, second_signed), (one, first_signed))
                };
                let holds_both = low_signed || self.integer_size(high) > self.integer_size(low);
                self.intern(Shape::Int(high, high_signed && holds_both))
            }
            (Shape::Float(_), _) => left,
            _ => right,
        }
    }

    /// The name of a scalar type in C.
    pub fn spelling(&self, of_type: Type) -> &'static str {
        const SIGNED: [&str; 8] =
            ["", "char", "signed char", "short", "int", "long", "long long", "__int128"];
        const UNSIGNED: [&str; 8] = [
            "_Bool",
            "",
            "unsigned char",
            "unsigned short",
            "unsigned",
            "unsigned long",
            "unsigned long long",
            "unsigned __int128",
        ];
        match *self.shape(of_type) {
            Shape::Int(rank, signed) => (if signed { SIGNED } else { UNSIGNED })[rank as usize],
            Shape::Float(precision) => {
                ["float", "double", "long double", "_Float128"][precision as usize]
            }
            Shape::Pointer(_) => "void *",
            _ => "void",
        }
    }
}
