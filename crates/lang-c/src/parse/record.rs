//! Structs, unions and enumerations.

use super::specifier::Attributes;
use super::{Meaning, Parsed, Parser};
use crate::lexer::Class;
use crate::types::{Bits, Length, Part, Record, Shape, Type};

/// No object is larger, so that positions in bits fit.
const LARGEST: u64 = 1 << 48;

struct Member<'a> {
    name: &'a str,
    of_type: Type,
    width: Option<u64>,
    attributes: Attributes,
    at: u32,
}

impl<'a> Parser<'a> {
    fn tag(&mut self, attributes: &mut Attributes) -> Parsed<Option<&'a str>> {
        self.attributes(attributes)?;
        let tag = (self.peek().class == Class::Word).then(|| self.advance().text);
        if tag.is_none() && !self.sees("{") { self.expected("a tag or `{`") } else { Ok(tag) }
    }

    fn tagged(&self, tag: &str, innermost_only: bool) -> Option<Type> {
        let scopes = self.names.iter().rev().take(if innermost_only { 1 } else { usize::MAX });
        scopes.filter_map(|names| names.tags.get(tag)).next().copied()
    }

    /// What follows `struct` or `union`.
    pub(super) fn record(&mut self, is_union: bool) -> Parsed<Type> {
        let (start, mut attributes) = (self.position, Attributes::default());
        let tag = self.tag(&mut attributes)?;
        let known = tag.and_then(|tag| self.tagged(tag, self.sees("{") || self.sees(";")));
        let of_type = known.unwrap_or_else(|| {
            self.unit.types.records.push(Record { is_union, ..Record::default() });
            let of_type = self.unit.types.intern(Shape::Record(self.types().records.len() - 1));
            self.innermost().tags.extend(tag.map(|tag| (tag, of_type)));
            of_type
        });
        let &Shape::Record(number) = self.types().shape(of_type) else {
            return self.fail(start, "this tag names an enumeration");
        };
        if !self.eat("{") {
            return Ok(of_type);
        }
        let mut members = Vec::new();
        while !self.eat("}") {
            self.members(&mut members)?;
        }
        self.attributes(&mut attributes)?;
        if self.types().records[number].layout.is_some() {
            return self.fail(start, "this type is already defined");
        }
        self.unit.types.records[number] = self.lay_out(is_union, &members, attributes)?;
        Ok(of_type)
    }

    fn members(&mut self, members: &mut Vec<Member<'a>>) -> Parsed<()> {
        if self.eat(";") || self.static_assertion()? {
            return Ok(());
        }
        if !self.starts_type(self.position) {
            return self.expected("a member or `}`");
        }
        let (at, specifiers) = (self.position, self.specifiers()?);
        if self.sees(";") {
            let has_tag = self
                .names
                .iter()
                .any(|names| names.tags.values().any(|&tagged| tagged == specifiers.of_type));
            if self.types().record(specifiers.of_type).is_some() && !has_tag {
                members.push(Member {
                    name: "",
                    of_type: specifiers.of_type,
                    width: None,
                    attributes: specifiers.attributes,
                    at,
                });
            }
            return self.expect(";");
        }
        loop {
            let mut declarator = self.declarator(&specifiers)?;
            let width = self.eat(":").then(|| self.count()).transpose()?;
            self.attributes(&mut declarator.attributes)?;
            let (name, of_type, attributes) =
                (declarator.name.unwrap_or(""), declarator.of_type, declarator.attributes);
            members.push(Member { name, of_type, width, attributes, at: declarator.at });
            if !self.eat(",") {
                return if self.sees("}") { Ok(()) } else { self.expect(";") };
            }
        }
    }

    fn lay_out(
        &self,
        is_union: bool,
        members: &[Member<'_>],
        attributes: Attributes,
    ) -> Parsed<Record> {
        let packing = &self.tokens.packing;
        let limit =
            packing[packing.partition_point(|entry| entry.0 < self.position as usize) - 1].1;
        let (mut record, types) = (Record { is_union, ..Record::default() }, self.types());
        // In bits.
        let (mut next, mut end, mut alignment) = (0u64, 0, attributes.alignment.max(1));
        for member in members {
            let size = match types.shape(member.of_type) {
                Shape::Array(_, Length::Unknown) => Some(0),
                _ => types.size(member.of_type).filter(|&size| size + next / 8 < LARGEST),
            };
            let Some(size) = size else {
                return self.fail(member.at, "this member has no fixed size");
            };
            let (natural, packed) =
                (types.alignment(member.of_type), attributes.packed || member.attributes.packed);
            let own = if packed { 1 } else { natural }
                .max(member.attributes.alignment)
                .min(limit.unwrap_or(u64::MAX));
            next = if is_union { 0 } else { next };
            next = match member.width {
                Some(width)
                    if !types.is_integer(member.of_type) || width > 8 * size || width > 64 =>
                {
                    return self.fail(
                        member.at,
                        "a bit-field must be an integer, no wider than its type or than 64 bits",
                    );
                }
                Some(0) => next.next_multiple_of(8 * natural),
                Some(width)
                    if member.attributes.alignment == 0
                        && (packed
                            || limit.is_some()
                            || next % (8 * natural) + width <= 8 * size) =>
                {
                    next
                }
                _ => next.next_multiple_of(8 * own),
            };
            if member.width.is_none() || !member.name.is_empty() {
                let bits = member
                    .width
                    .map(|width| Bits { shift: (next % 8) as u32, width: width as u32 });
                record.members.push((
                    member.name.into(),
                    Part { of_type: member.of_type, offset: next / 8, bits },
                ));
                alignment = alignment.max(own);
            }
            next += member.width.unwrap_or(8 * size);
            end = next.max(end);
        }
        record.layout = Some((end.div_ceil(8).next_multiple_of(alignment), alignment));
        Ok(record)
    }

    /// What follows `enum`. As in gcc, the type is unsigned unless a value is negative.
    pub(super) fn enumeration(&mut self) -> Parsed<Type> {
        let mut attributes = Attributes::default();
        let tag = self.tag(&mut attributes)?;
        let (mut next, mut least, mut greatest) = (0i128, 0, 0);
        if self.eat("{") {
            while !self.eat("}") {
                let (at, name) = (self.position, self.word()?);
                self.attributes(&mut Attributes::default())?;
                next = if self.eat("=") { self.integer_constant()? } else { next };
                let of_type = if i32::try_from(next).is_ok() {
                    Some(Type::INT)
                } else {
                    self.type_for(next, next, 4)
                };
                let Some(of_type) = of_type else {
                    return self.fail(at, "this value is too large");
                };
                self.bind(
                    name,
                    Meaning::Enumerator(
                        next as u128 & self.types().kind(of_type).expect("an integer").mask(),
                        of_type,
                    ),
                );
                (least, greatest, next) = (least.min(next), greatest.max(next), next + 1);
                if !self.sees("}") {
                    self.expect(",")?;
                }
            }
            self.attributes(&mut attributes)?;
        } else if let Some(known) = tag.and_then(|tag| self.tagged(tag, false)) {
            return Ok(known);
        }
        let Some(of_type) = self.type_for(least, greatest, if attributes.packed { 1 } else { 4 })
        else {
            return self.fail(self.position, "no type holds all these values");
        };
        self.innermost().tags.extend(tag.map(|tag| (tag, of_type)));
        Ok(of_type)
    }

    fn type_for(&mut self, least: i128, greatest: i128, smallest: u64) -> Option<Type> {
        let fits = |&size: &u64| {
            let range = quod_code::Kind::Int { bits: 8 * size as u8, signed: least < 0 }.range();
            size >= smallest && range.0 <= least && greatest <= range.1
        };
        self.unit.types.integer_of_size([1, 2, 4, 8].into_iter().find(fits)?, least < 0)
    }
}
