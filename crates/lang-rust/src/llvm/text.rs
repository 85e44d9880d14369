//! The tokens of one statement of LLVM's text, and its types.

use super::Module;
use quod_term::FloatSort;

/// A result, or what could not be understood.
pub(super) type Understood<T> = Result<T, String>;

/// How deep types and constants may nest, and how many parts a type may have with its names expanded.
const DEEPEST: usize = 200;
const LARGEST_TYPE: usize = 1 << 14;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Type {
    Int(u32),
    Float(FloatSort),
    Pointer,
    Array(u64, Box<Type>),
    /// The flag says whether it is packed. `void` has no members.
    Struct(Vec<Type>, bool),
}

impl Type {
    /// The size and the alignment, on x86-64.
    pub fn layout(&self) -> (u64, u64) {
        match self {
            Self::Int(bits) => {
                let size = bits.div_ceil(8).next_power_of_two().into();
                (size, size)
            }
            Self::Float(format) => (u64::from(format.width() / 8), u64::from(format.width() / 8)),
            Self::Pointer => (8, 8),
            Self::Array(count, element) => {
                let (size, alignment) = element.layout();
                (count.saturating_mul(size), alignment)
            }
            Self::Struct(members, packed) => {
                let (end, alignment) = Self::extent(members, *packed);
                (aligned(end, alignment), alignment)
            }
        }
    }

    /// Where the last of `members` ends, and their alignment.
    fn extent(members: &[Self], is_packed: bool) -> (u64, u64) {
        members.iter().map(Self::layout).fold((0, 1), |(end, most), (size, alignment)| {
            let alignment = if is_packed { 1 } else { alignment };
            (aligned(end, alignment).saturating_add(size), most.max(alignment))
        })
    }

    /// The offset and the type of a member or element.
    pub fn member(&self, position: u64) -> Understood<(u64, &Self)> {
        match self {
            Self::Array(_, element) => Ok((position.wrapping_mul(element.layout().0), element)),
            Self::Struct(members, packed) if position < members.len() as u64 => {
                let (end, _) = Self::extent(&members[..position as usize], *packed);
                let member = &members[position as usize];
                Ok((if *packed { end } else { aligned(end, member.layout().1) }, member))
            }
            _ => Err("a member that does not exist".into()),
        }
    }

    /// How many members or elements it has.
    pub fn count(&self) -> Option<u64> {
        match self {
            Self::Array(count, _) => Some(*count),
            Self::Struct(members, _) => Some(members.len() as u64),
            _ => None,
        }
    }

    /// Its scalars with their offsets, which is how registers hold it.
    pub fn scalars(&self) -> Understood<Vec<(u64, &Self)>> {
        let Some(count) = self.count() else { return Ok(vec![(0, self)]) };
        let (size, _) = self.layout();
        if size == 0 {
            return Ok(Vec::new());
        } else if size > 1 << 12 || count > 1 << 12 {
            return Err("a very large value in a register".into());
        }
        let mut all = Vec::new();
        for (start, member) in
            (0..count).map(|position| self.member(position)).collect::<Understood<Vec<_>>>()?
        {
            all.extend(
                member.scalars()?.into_iter().map(|(offset, scalar)| (start + offset, scalar)),
            );
        }
        Ok(all)
    }
}

fn aligned(offset: u64, alignment: u64) -> u64 {
    offset.checked_next_multiple_of(alignment).unwrap_or(offset)
}

/// A name without its sigil and quotes.
pub(super) fn bare(token: &str) -> &str {
    token.trim_start_matches(['%', '@']).trim_matches('"')
}

/// The bytes of a string with escapes in hexadecimal.
pub(super) fn unescape(quoted: &str) -> Vec<u8> {
    let (mut rest, mut bytes) =
        (quoted.trim_start_matches('c').trim_matches('"').as_bytes(), Vec::new());
    while let Some((&first, tail)) = rest.split_first() {
        let escaped = tail
            .get(..2)
            .filter(|_| first == b'\\')
            .and_then(|digits| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok());
        bytes.push(escaped.unwrap_or(first));
        rest = &tail
            [if escaped.is_some() { 2 } else { usize::from(first == b'\\').min(tail.len()) }..];
    }
    bytes
}

#[derive(Clone)]
pub(super) struct Line<'a> {
    rest: &'a str,
    /// How many constants are open.
    depth: usize,
}

impl<'a> Line<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text, depth: 0 }
    }

    /// Applies `read` to a value that may be a part of another.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Understood<T>) -> Understood<T> {
        self.depth += 1;
        let result = if self.depth > DEEPEST {
            Err("a constant that nests too deep".into())
        } else {
            read(self)
        };
        self.depth -= 1;
        result
    }

    /// The next token; empty at the end.
    pub fn take(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let word = text
            .find(|mark: char| !mark.is_ascii_alphanumeric() && !"%@!#$._-+".contains(mark))
            .unwrap_or(text.len());
        let length = match text[word..].strip_prefix('"').filter(|_| word <= 1) {
            Some(inside) => inside.find('"').map_or(text.len(), |end| word + end + 2),
            None if text.starts_with(';') => 0,
            None => word.max(text.chars().next().map_or(0, char::len_utf8)),
        };
        self.rest = &text[length..];
        &text[..length]
    }

    /// The tokens that are left.
    pub fn tokens(mut self) -> impl Iterator<Item = &'a str> {
        std::iter::repeat_with(move || self.take()).take_while(|token| !token.is_empty())
    }

    pub fn peek(&self) -> &'a str {
        self.clone().take()
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.peek() == token && !self.take().is_empty()
    }

    pub fn expect(&mut self, token: &str) -> Understood<()> {
        if self.eat(token) {
            Ok(())
        } else {
            Err(format!("`{}` where `{token}` was expected", self.peek()))
        }
    }

    pub fn number(&mut self) -> Understood<u64> {
        self.take().parse().map_err(|_| "something that is no number".into())
    }

    /// Skips flags and attributes, up to a token that passes `test`.
    pub fn skip_to(&mut self, test: impl Fn(&str) -> bool) {
        while !test(self.peek()) && !matches!(self.peek(), "" | "," | ")") {
            if self.take() == "align" {
                self.take();
            }
            let mut open = usize::from(self.eat("("));
            while open > 0 {
                open = match self.take() {
                    "(" => open + 1,
                    ")" => open - 1,
                    "" => 0,
                    _ => open,
                };
            }
        }
    }

    /// Skips flags and attributes, and reads a type.
    pub fn read_type(&mut self, module: &Module<'_>) -> Understood<Type> {
        let is_integer =
            |token: &str| token.strip_prefix('i').is_some_and(|width| width.parse::<u32>().is_ok());
        self.skip_to(|token| {
            is_integer(token)
                || token.starts_with(['%', '{', '[', '<'])
                || matches!(
                    token,
                    "void"
                        | "ptr"
                        | "float"
                        | "double"
                        | "half"
                        | "bfloat"
                        | "fp128"
                        | "x86_fp80"
                        | "metadata"
                )
        });
        self.type_within(module, DEEPEST, &mut { LARGEST_TYPE })
    }

    fn type_within(
        &mut self,
        module: &Module<'_>,
        depth: usize,
        room: &mut usize,
    ) -> Understood<Type> {
        *room = room.checked_sub(1).ok_or("a type with too many parts")?;
        let depth = depth.checked_sub(1).ok_or("a type that nests too deep")?;
        Ok(match self.take() {
            "void" => Type::Struct(Vec::new(), false),
            "ptr" => Type::Pointer,
            "float" => Type::Float(FloatSort::SINGLE),
            "double" => Type::Float(FloatSort::DOUBLE),
            "[" => {
                let (count, (), element) =
                    (self.number()?, self.expect("x")?, self.type_within(module, depth, room)?);
                self.expect("]").map(|()| Type::Array(count, element.into()))?
            }
            first @ ("{" | "<") if first == "{" || self.eat("{") => {
                let mut members = Vec::new();
                while !self.eat("}") {
                    self.eat(",");
                    members.push(self.type_within(module, depth, room)?);
                }
                Type::Struct(members, first == "<" && self.eat(">"))
            }
            "<" => return Err("a vector".into()),
            name if let Some(text) = module.types.get(name) => {
                Line::new(text).type_within(module, depth, room)?
            }
            name => Type::Int(
                name.strip_prefix('i')
                    .and_then(|width| width.parse().ok())
                    .filter(|width| (1..=128).contains(width))
                    .ok_or_else(|| format!("the type `{name}`"))?,
            ),
        })
    }
}
