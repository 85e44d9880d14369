//! Initializers, with designators and with braces left out.

use super::{Parsed, Parser};
use crate::lexer::Class;
use crate::syntax::{Expression, Form, Initializer, VariableId};
use crate::types::{Length, Part, Shape};
use quod_lower::Nesting;

/// The most elements that a designator `[a ... b]` may set.
const WIDEST_RANGE: u64 = 1 << 20;

/// An aggregate that is being filled, and the position of its next element.
#[derive(Clone, Copy)]
struct Cursor {
    whole: Part,
    next: u64,
}

impl Parser<'_> {
    /// What follows the `=` of `variable`. An array without a length gets one.
    pub(super) fn initialize(&mut self, variable: VariableId) -> Parsed<Initializer> {
        let (of_type, mut parts) = (self.unit.variables[variable.0].of_type, Vec::new());
        if self.types().is_variable(of_type) {
            return self
                .fail(self.position, "an array of variable length cannot have an initializer");
        }
        let length = self.initializer(Part { of_type, offset: 0, bits: None }, &mut parts)?;
        if let &Shape::Array(element, Length::Unknown) = self.types().shape(of_type) {
            self.unit.variables[variable.0].of_type =
                self.unit.types.intern(Shape::Array(element, Length::Fixed(length)));
        }
        Ok(parts)
    }

    /// Sets `part`, and tells how many elements were given.
    fn initializer(&mut self, part: Part, parts: &mut Initializer) -> Parsed<u64> {
        if !self.eat("{") {
            let value = self.assignment()?;
            return self.set(part, value, parts);
        }
        let takes_text = self.peek().class == Class::Text && self.is_character_array(part);
        let length = if self.is_aggregate(part) && !takes_text {
            self.nested(|parser| parser.elements(part, parts))?
        } else if self.sees("}") {
            0
        } else {
            self.nested(|parser| parser.initializer(part, parts))?
        };
        self.eat(",");
        self.expect("}").map(|()| length)
    }

    fn is_aggregate(&self, part: Part) -> bool {
        matches!(
            self.types().shape(part.of_type),
            Shape::Array(..) | Shape::Record(_) | Shape::Unmodelled(..)
        )
    }

    fn is_character_array(&self, part: Part) -> bool {
        matches!(self.types().shape(part.of_type), &Shape::Array(element, _) if self.types().is_integer(element))
    }

    /// Whether `value` is for all of `part`, and not for its first scalar.
    fn fills(&self, part: Part, value: &Expression) -> bool {
        !self.is_aggregate(part)
            || self.types().is_unmodelled(part.of_type)
            || part.of_type == value.of_type
            || matches!(value.form, Form::Text(_)) && self.is_character_array(part)
    }

    fn set(&mut self, part: Part, mut value: Expression, parts: &mut Initializer) -> Parsed<u64> {
        if let (Form::Text(bytes), &Shape::Array(element, _)) =
            (&mut value.form, self.types().shape(part.of_type))
        {
            let length =
                bytes.len() as u64 / self.types().size(element).expect("an element").max(1);
            bytes
                .truncate(self.types().size(part.of_type).map_or(usize::MAX, |size| size as usize));
            parts.push((part, value));
            return Ok(length);
        }
        parts.push((part, self.convert(value, part.of_type)?));
        Ok(1)
    }

    /// The element at the cursor, unless that is past the end.
    fn element(&self, Cursor { whole, next }: Cursor) -> Option<Part> {
        let inner = match *self.types().shape(whole.of_type) {
            Shape::Array(_, Length::Fixed(length)) if next >= length => return None,
            Shape::Array(of_type, _) => {
                Part { of_type, offset: next.checked_mul(self.types().size(of_type)?)?, bits: None }
            }
            Shape::Unmodelled(..) => return Some(whole),
            _ => self.types().record(whole.of_type)?.members.get(next as usize)?.1,
        };
        Some(Part { offset: whole.offset.checked_add(inner.offset)?, ..inner })
    }

    fn step(&self, cursor: &mut Cursor) {
        let is_union =
            self.types().record(cursor.whole.of_type).is_some_and(|record| record.is_union);
        cursor.next = if is_union { u64::MAX } else { cursor.next + 1 };
    }

    /// The list inside the braces of an aggregate.
    fn elements(&mut self, whole: Part, parts: &mut Initializer) -> Parsed<u64> {
        let (mut path, mut length) = (vec![Cursor { whole, next: 0 }], 0);
        while !self.sees("}") {
            let (at, first) = (self.position, parts.len());
            let range = self.designators(&mut path)?;
            self.one_element(&mut path, parts)?;
            if let Some((level, more, stride)) = range {
                let set = parts[first..].to_vec();
                if set.iter().any(|(_, value)| !self.is_plain(value)) {
                    return self
                        .fail(at, "a range of elements takes only constants, names and addresses");
                }
                for distance in (1..=more).map(|count| count * stride) {
                    parts.extend(set.iter().map(|(part, value)| {
                        (Part { offset: part.offset + distance, ..*part }, value.clone())
                    }));
                }
                path[level].next += more;
            }
            length = length.max(path[0].next.saturating_add(1));
            self.step(path.last_mut().expect("a cursor"));
            while path.len() > 1 && self.element(path[path.len() - 1]).is_none() {
                path.pop();
                self.step(path.last_mut().expect("a cursor"));
            }
            if !self.eat(",") {
                break;
            }
        }
        Ok(length)
    }

    /// Whether evaluating `value` many times is the same as once.
    fn is_plain(&self, value: &Expression) -> bool {
        match &value.form {
            Form::Cast(inner) | Form::Address(inner) => self.is_plain(inner),
            form => {
                matches!(form, Form::Variable(_) | Form::Function(_) | Form::Text(_))
                    || self.constant(value).is_some()
            }
        }
    }

    fn one_element(&mut self, path: &mut Vec<Cursor>, parts: &mut Initializer) -> Parsed<()> {
        let at = self.position;
        let value = if self.sees("{") { None } else { Some(self.assignment()?) };
        loop {
            let Some(part) = self.element(path[path.len() - 1]) else {
                // Compilers drop what is left over.
                return match value {
                    Some(_) => Ok(()),
                    None => self.fail(at, "there are more initializers than elements"),
                };
            };
            match value {
                Some(value) if self.fills(part, &value) => {
                    return self.set(part, value, parts).map(drop);
                }
                Some(_) => path.push(Cursor { whole: part, next: 0 }),
                None => {
                    let end = part.offset + self.types().size(part.of_type).unwrap_or(0);
                    // Braces set the whole element anew.
                    if part.bits.is_none() && self.tokens.list[at as usize - 1].text == "=" {
                        parts.retain(|(earlier, _)| !(part.offset..end).contains(&earlier.offset));
                    }
                    return self.initializer(part, parts).map(drop);
                }
            }
        }
    }

    /// Moves `path` as any designators say. For a range, gives its level, how many elements follow
    /// the first, and their size.
    fn designators(&mut self, path: &mut Vec<Cursor>) -> Parsed<Option<(usize, u64, u64)>> {
        let is_old_style = self.peek().class == Class::Word && self.second() == ":";
        let (mut range, mut count) = (None, 0);
        while self.sees("[") || self.sees(".") || is_old_style && count == 0 {
            let at = self.position;
            if count == 0 {
                path.truncate(1);
            } else {
                path.push(Cursor {
                    whole: self.element(path[path.len() - 1]).expect("checked below"),
                    next: 0,
                });
            }
            let (level, whole) = (path.len() - 1, path[path.len() - 1].whole);
            if self.eat("[") {
                let &Shape::Array(element, _) = self.types().shape(whole.of_type) else {
                    return self.fail(at, "this is no array");
                };
                path[level].next = self.count()?;
                if self.eat("...") {
                    let last = Cursor { whole, next: self.count()? };
                    let more = last
                        .next
                        .checked_sub(path[level].next)
                        .filter(|&more| more < WIDEST_RANGE && self.element(last).is_some());
                    let Some(more) = more.filter(|_| range.is_none()) else {
                        return self.fail(at, format!("expected one range of at most {WIDEST_RANGE} elements, inside the array"));
                    };
                    range = Some((level, more, self.types().size(element).expect("an element")));
                }
                self.expect("]")?;
            } else {
                self.eat(".");
                let name = self.word()?;
                let Some((_, positions)) = self.types().member(whole.of_type, name) else {
                    return self.fail(at, format!("there is no member `{name}`"));
                };
                path[level].next = positions[0] as u64;
                for &position in &positions[1..] {
                    path.push(Cursor {
                        whole: self.element(path[path.len() - 1]).expect("a member"),
                        next: position as u64,
                    });
                }
            }
            if self.element(path[path.len() - 1]).is_none() {
                return self.fail(at, "this lies outside the array");
            }
            count += 1;
        }
        if count > 0 {
            self.eat(if is_old_style { ":" } else { "=" });
        }
        Ok(range)
    }
}
