//! The words that start a declaration, and GNU attributes.

use super::{Meaning, Parsed, Parser};
use crate::lexer::Class;
use crate::types::{Precision, Rank, Shape, Type};
use quod_lower::Nesting;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Storage {
    #[default]
    None,
    Typedef,
    Extern,
    Static,
}

/// The attributes that change what a program does.
#[derive(Clone, Copy, Default)]
pub(super) struct Attributes {
    pub packed: bool,
    pub alignment: u64,
    /// The size in bytes that `mode` gives an integer.
    pub mode: Option<u64>,
    pub vector_size: Option<u64>,
    pub constructor: bool,
    pub destructor: bool,
    pub cleanup: bool,
    pub weak: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Specifiers {
    pub of_type: Type,
    pub storage: Storage,
    pub inline: bool,
    pub is_thread_local: bool,
    /// Whether the initializer gives the type.
    pub inferred: bool,
    pub attributes: Attributes,
}

pub(super) fn is_qualifier(word: &str) -> bool {
    matches!(
        word,
        "const" | "volatile" | "restrict" | "_Atomic" | "_Nullable" | "_Nonnull" | "__cdecl"
    )
}

fn is_specifier(word: &str) -> bool {
    is_qualifier(word)
        || matches!(
            word,
            "void"
                | "_Bool"
                | "char"
                | "short"
                | "int"
                | "long"
                | "signed"
                | "unsigned"
                | "float"
                | "double"
                | "_Complex"
                | "__int128"
                | "__int128_t"
                | "__uint128_t"
                | "__float128"
                | "__builtin_va_list"
                | "struct"
                | "union"
                | "enum"
                | "typeof"
                | "__auto_type"
                | "typedef"
                | "extern"
                | "static"
                | "auto"
                | "register"
                | "inline"
                | "_Noreturn"
                | "_Thread_local"
                | "_Alignas"
                | "__attribute__"
        )
}

/// The types that are built into newer compilers, and declared by older headers.
fn named_float(word: &str) -> Option<Precision> {
    Some(match word {
        "_Float32" => Precision::Single,
        "_Float64" | "_Float32x" => Precision::Double,
        "_Float64x" | "__float80" => Precision::Extended,
        "_Float128" | "__float128" => Precision::Quadruple,
        _ => return None,
    })
}

impl Parser<'_> {
    /// Whether the token at `position` starts a declaration or the name of a type.
    pub(super) fn starts_type(&self, position: u32) -> bool {
        let mut rest = self.tokens.list[position as usize..].iter();
        let token = rest.find(|token| token.text != "__extension__").expect("an end");
        token.class == Class::Word
            && (is_specifier(token.text)
                || self.meaning(token.text).map_or(named_float(token.text).is_some(), |meaning| {
                    matches!(meaning, Meaning::Typedef(..))
                }))
    }

    /// Without a word for the type, it is `int`.
    pub(super) fn specifiers(&mut self) -> Parsed<Specifiers> {
        let start = self.position;
        let mut own = Specifiers {
            of_type: Type::INT,
            storage: Storage::None,
            inline: false,
            is_thread_local: false,
            inferred: false,
            attributes: Attributes::default(),
        };
        let (mut named, mut base, mut sign, mut longs, mut complex) = (None, None, None, 0, false);
        let mut is_atomic = false;
        loop {
            self.attributes(&mut own.attributes)?;
            let word = self.peek().text;
            is_atomic |= word == "_Atomic";
            let is_first = named.is_none() && base.is_none() && sign.is_none() && longs == 0;
            self.position += 1;
            match word {
                "typedef" => own.storage = Storage::Typedef,
                "extern" => own.storage = Storage::Extern,
                "static" => own.storage = Storage::Static,
                "inline" => own.inline = true,
                "__auto_type" => own.inferred = true,
                "signed" | "unsigned" => sign = Some(word == "signed"),
                "long" => longs += 1,
                "int" => base = base.or(Some(word)),
                "void" | "_Bool" | "char" | "short" | "float" | "double" | "__int128" => {
                    base = Some(word)
                }
                "__int128_t" | "__uint128_t" => {
                    (base, sign) = (Some("__int128"), Some(word == "__int128_t"))
                }
                "_Complex" => complex = true,
                "__builtin_va_list" => named = Some(Type::CHAR_POINTER),
                "struct" | "union" => {
                    named = Some(self.nested(|parser| parser.record(word == "union"))?)
                }
                "enum" => named = Some(self.enumeration()?),
                "typeof" | "_Atomic" if self.sees("(") => named = Some(self.nested(Self::type_of)?),
                "_Alignas" => {
                    self.expect("(")?;
                    let alignment = if self.starts_type(self.position) {
                        let of_type = self.type_name()?;
                        self.types().alignment(of_type)
                    } else {
                        self.count()?
                    };
                    own.attributes.alignment = own.attributes.alignment.max(alignment);
                    self.expect(")")?;
                }
                "_Thread_local" => own.is_thread_local = true,
                "auto" | "register" | "_Noreturn" | "__extension__" => {}
                _ if is_qualifier(word) => {}
                _ => match (self.meaning(word), named_float(word)) {
                    (Some(Meaning::Typedef(of_type, alignment)), _) if is_first => {
                        (named, own.attributes.alignment) =
                            (Some(of_type), own.attributes.alignment.max(alignment));
                    }
                    (None, Some(precision)) if is_first => {
                        named = Some(self.unit.types.intern(Shape::Float(precision)))
                    }
                    _ => break self.position -= 1,
                },
            }
        }
        let integer = |rank| Shape::Int(rank, sign.unwrap_or(true));
        let shape = match (base.unwrap_or("int"), longs) {
            ("void", 0) => Shape::Void,
            ("_Bool", 0) => Shape::Int(Rank::Bool, false),
            ("char", 0) => integer(if sign.is_some() { Rank::Char } else { Rank::PlainChar }),
            ("short", 0) => integer(Rank::Short),
            ("int", ..=2) => integer([Rank::Int, Rank::Long, Rank::LongLong][longs]),
            ("__int128", 0) => integer(Rank::Int128),
            ("float", 0) => Shape::Float(Precision::Single),
            ("double", ..=1) => Shape::Float([Precision::Double, Precision::Extended][longs]),
            _ => return self.fail(start, "these words make no type"),
        };
        own.of_type = named.unwrap_or_else(|| self.unit.types.intern(shape)).atomic_if(is_atomic);
        if complex {
            let (size, alignment) =
                (self.types().size(own.of_type).unwrap_or(8), self.types().alignment(own.of_type));
            own.of_type =
                self.unit.types.intern(Shape::Unmodelled("a complex number", 2 * size, alignment));
        }
        Ok(own)
    }

    fn type_of(&mut self) -> Parsed<Type> {
        self.expect("(")?;
        let of_type = if self.starts_type(self.position) {
            self.type_name()?
        } else {
            self.expression()?.of_type
        };
        self.expect(")")?;
        Ok(of_type)
    }

    /// Adds any attributes that come next to `known`.
    pub(super) fn attributes(&mut self, known: &mut Attributes) -> Parsed<()> {
        while self.eat("__attribute__") {
            self.expect("(")?;
            self.expect("(")?;
            while !self.eat(")") {
                if !self.eat(",") {
                    self.attribute(known)?;
                }
            }
            self.expect(")")?;
        }
        Ok(())
    }

    fn attribute(&mut self, known: &mut Attributes) -> Parsed<()> {
        let name = self.word()?.trim_matches('_');
        match name {
            "aligned" | "vector_size" | "mode" if self.eat("(") => {
                match name {
                    "aligned" => known.alignment = known.alignment.max(self.count()?),
                    "vector_size" => known.vector_size = Some(self.count()?),
                    _ => match self.word()?.trim_matches('_') {
                        "QI" | "byte" => known.mode = Some(1),
                        "HI" => known.mode = Some(2),
                        "SI" => known.mode = Some(4),
                        "DI" => known.mode = Some(8),
                        "TI" => known.mode = Some(16),
                        "word" | "pointer" => known.mode = Some(self.types().pointer_size),
                        _ => known.mode = Some(0),
                    },
                }
                return self.expect(")");
            }
            "aligned" => known.alignment = 16,
            "packed" => known.packed = true,
            "constructor" => known.constructor = true,
            "destructor" => known.destructor = true,
            "cleanup" => known.cleanup = true,
            "weak" => known.weak = true,
            "scalar_storage_order" | "ms_struct" => {
                return self
                    .fail(self.position - 1, format!("the attribute `{name}` is not supported"));
            }
            // The others guide optimisation, warnings or linking.
            _ => {}
        }
        if self.sees("(") { self.skip_group() } else { Ok(()) }
    }

    /// `of_type` as `attributes` change it.
    pub(super) fn attributed(&mut self, of_type: Type, attributes: Attributes) -> Type {
        let types = &mut self.unit.types;
        match (attributes.vector_size, attributes.mode, types.shape(of_type)) {
            (Some(size), ..) => types.intern(Shape::Unmodelled("a vector", size, size.max(1))),
            (_, Some(size), &Shape::Int(_, signed)) if size > 0 => {
                types.integer_of_size(size, signed).expect("a known mode")
            }
            (_, Some(_), _) => {
                types.intern(Shape::Unmodelled("a value with a machine mode", 32, 16))
            }
            _ => of_type,
        }
    }
}
