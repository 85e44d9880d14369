//! Numbers, characters and strings.

use super::{Parsed, Parser};
use crate::lexer::Class;
use crate::syntax::{Expression, Form};
use crate::types::{Length, Precision, Rank, Shape, Type};
use quod_code::Kind;
use quod_term::{FloatValue, Rounding};

/// The characters between the quotes of a literal, as bytes unless it is `wide`.
fn unescape(literal: &str, wide: bool, units: &mut Vec<u32>) {
    let mut rest = &literal[literal.find(['"', '\'']).expect("a quote") + 1..literal.len() - 1];
    let character = |character: char, units: &mut Vec<u32>| match wide {
        true => units.push(character.into()),
        false => units.extend(character.to_string().bytes().map(u32::from)),
    };
    while let Some(first) = rest.chars().next() {
        rest = &rest[first.len_utf8()..];
        let Some(escape) = rest.chars().next().filter(|_| first == '\\') else {
            character(first, units);
            continue;
        };
        let (skipped, radix, most) = match escape {
            '0'..='7' => (0, 8, 3),
            'x' => (1, 16, usize::MAX),
            'u' => (1, 16, 4),
            'U' => (1, 16, 8),
            _ => (escape.len_utf8(), 10, 0),
        };
        let digits: Vec<u32> =
            rest[skipped..].chars().map_while(|digit| digit.to_digit(radix)).take(most).collect();
        let number =
            digits.iter().fold(0u32, |high, digit| high.wrapping_mul(radix).wrapping_add(*digit));
        rest = &rest[skipped + digits.len()..];
        match (escape, "abtnvfr".find(escape)) {
            ('0'..='7' | 'x', _) => units.push(number),
            ('u' | 'U', _) => {
                character(char::from_u32(number).unwrap_or(char::REPLACEMENT_CHARACTER), units)
            }
            ('e' | 'E', _) => units.push(27),
            (_, Some(position)) => units.push(7 + position as u32),
            ('\n', _) => {}
            _ => character(escape, units),
        }
    }
}

impl Parser<'_> {
    pub(super) fn number(&mut self) -> Parsed<Expression> {
        let (at, text) = (self.position, self.advance().text.to_ascii_lowercase());
        let is_float = text.contains(if text.starts_with("0x") { ['.', 'p'] } else { ['.', 'e'] });
        if text.contains(['i', 'j']) {
            let of_type = self.unit.types.intern(Shape::Unmodelled("a complex number", 16, 8));
            return Ok(self.make(Form::Unmodelled("a complex number".into()), of_type, at));
        }
        match if is_float { self.float(&text) } else { self.integer(&text) } {
            Some((bits, of_type)) => Ok(self.make(Form::Number(bits), of_type, at)),
            None => self.fail(at, "this is no number of C"),
        }
    }

    fn float(&mut self, text: &str) -> Option<(u128, Type)> {
        use Precision::{Double, Extended, Quadruple, Single};
        let suffixes = [
            ("f128", Quadruple),
            ("f64", Double),
            ("f32", Single),
            ("q", Quadruple),
            ("f", Single),
            ("l", Extended),
            ("", Double),
        ];
        let (number, precision) = suffixes.into_iter().find_map(|(suffix, precision)| {
            Some((quod_term::decimal(text.strip_suffix(suffix)?)?, precision))
        })?;
        let of_type = self.unit.types.intern(Shape::Float(precision));
        let Kind::Float(format) = self.types().kind(of_type)? else { return None };
        Some((
            FloatValue::round(format, Rounding::NearestEven, &number)
                .to_bits()
                .unsigned()
                .try_into()
                .ok()?,
            of_type,
        ))
    }

    fn integer(&mut self, text: &str) -> Option<(u128, Type)> {
        let digits = text.trim_end_matches(['u', 'l']);
        let suffix = &text[digits.len()..];
        let (digits, radix) = match digits.as_bytes() {
            [b'0', b'x', ..] => (&digits[2..], 16),
            [b'0', b'b', ..] => (&digits[2..], 2),
            [b'0', ..] => (digits, 8),
            _ => (digits, 10),
        };
        let (number, unsigned) = (u64::from_str_radix(digits, radix).ok()?, suffix.contains('u'));
        let ranks =
            [Rank::Int, Rank::Long, Rank::LongLong].into_iter().skip(suffix.matches('l').count());
        let allowed =
            |&(_, signed): &(Rank, bool)| if signed { !unsigned } else { unsigned || radix != 10 };
        // As in gcc, a decimal that no signed type holds gets the widest type there is.
        let widest = if self.types().pointer_size == 8 {
            (Rank::Int128, true)
        } else {
            (Rank::LongLong, false)
        };
        let mut candidates =
            ranks.flat_map(|rank| [(rank, true), (rank, false)]).filter(allowed).chain([widest]);
        candidates.find_map(|(rank, signed)| {
            let of_type = self.unit.types.intern(Shape::Int(rank, signed));
            (u128::from(number) <= self.types().kind(of_type)?.mask() >> u32::from(signed))
                .then_some((number.into(), of_type))
        })
    }

    /// The type of the elements of a literal with this prefix.
    fn element_type(&mut self, literal: &str) -> Type {
        match literal.split(['"', '\'']).next() {
            Some("L") => Type::INT,
            Some("U") => self.unit.types.intern(Shape::Int(Rank::Int, false)),
            Some("u") => self.unit.types.intern(Shape::Int(Rank::Short, false)),
            _ => Type::CHAR,
        }
    }

    pub(super) fn character(&mut self) -> Parsed<Expression> {
        let (at, text, mut units) = (self.position, self.advance().text, Vec::new());
        let element = self.element_type(text);
        unescape(text, element != Type::CHAR, &mut units);
        let (bits, of_type) = match units[..] {
            [] => return self.fail(at, "there is no character between these quotes"),
            [.., last] if element != Type::CHAR => (last, element),
            [only] => (only as i8 as u32, Type::INT),
            _ => (units.iter().fold(0, |high, unit| high << 8 | unit & 0xff), Type::INT),
        };
        Ok(self.make(Form::Number(bits.into()), of_type, at))
    }

    pub(super) fn string(&mut self) -> Expression {
        let (at, mut pieces, mut element, mut units) =
            (self.position, Vec::new(), Type::CHAR, Vec::new());
        while self.peek().class == Class::Text {
            pieces.push(self.advance().text);
            element = Some(self.element_type(pieces[pieces.len() - 1]))
                .filter(|&own| own != Type::CHAR)
                .unwrap_or(element);
        }
        pieces.into_iter().for_each(|piece| unescape(piece, element != Type::CHAR, &mut units));
        self.text(units, element, at)
    }

    /// The string literal with these elements and a zero after them.
    pub(super) fn text(&mut self, mut units: Vec<u32>, element: Type, at: u32) -> Expression {
        units.push(0);
        let size = self.types().size(element).expect("an integer") as usize;
        let bytes =
            units.iter().flat_map(|unit| unit.to_le_bytes().into_iter().take(size)).collect();
        let of_type =
            self.unit.types.intern(Shape::Array(element, Length::Fixed(units.len() as u64)));
        self.make(Form::Text(bytes), of_type, at)
    }
}
