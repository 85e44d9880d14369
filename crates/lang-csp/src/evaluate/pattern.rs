//! Matching values against patterns.

use super::sequence::Cursor;
use super::{Bindings, Data, Evaluated, Evaluator, Value, fail};
use crate::syntax::{Collection, Form, Id, Operator};
use quod_base::deeper;

impl Evaluator {
    /// Whether `value` fits `pattern`. Variables may have been bound even if it does not.
    pub fn matches(
        &mut self,
        pattern: Id,
        value: Value,
        bindings: &mut Bindings,
    ) -> Evaluated<bool> {
        match self.script.nodes[pattern].form {
            Form::Bind(symbol) => bindings.push((symbol, value)),
            Form::Wildcard => {}
            _ => {
                let value = self.needed(value)?;
                return deeper(|| self.takes_apart(pattern, value, bindings));
            }
        }
        Ok(true)
    }

    fn all_match(
        &mut self,
        patterns: &[Id],
        values: &[Value],
        bindings: &mut Bindings,
    ) -> Evaluated<bool> {
        let mut pairs = patterns.iter().zip(values);
        pairs.try_fold(patterns.len() == values.len(), |all, (&pattern, &value)| {
            Ok(all && self.matches(pattern, value, bindings)?)
        })
    }

    fn takes_apart(
        &mut self,
        pattern: Id,
        value: Value,
        bindings: &mut Bindings,
    ) -> Evaluated<bool> {
        let script = self.script.clone();
        let (form, parts) = (&script.nodes[pattern].form, &script.nodes[pattern].operands);
        Ok(match (form, self.data(value).clone()) {
            (_, Data::Later(_) | Data::Huge(_)) => {
                return self.expected("a value that can be taken apart", value);
            }
            (Form::Tag(wanted), Data::Tag(tag)) => *wanted == tag,
            (Form::Integer(wanted), Data::Integer(number)) => *wanted == number,
            (Form::Truth(wanted), Data::Truth(truth)) => *wanted == truth,
            (Form::Character(wanted), Data::Character(letter)) => *wanted == letter,
            (Form::Both, _) => self.all_match(parts, &[value, value], bindings)?,
            (Form::Tuple, Data::Tuple(values) | Data::LazyTuple(values))
            | (Form::Collect(Collection::Sequence, _), Data::Sequence(values))
            | (Form::Collect(Collection::Set, _), Data::Set(values)) => {
                self.all_match(parts, &values, bindings)?
            }
            (Form::Operator(Operator::Dot), Data::Dotted(atoms)) => {
                self.dots_match(&script.chain(pattern, form), &atoms, bindings)?
            }
            (Form::Collect(Collection::Sequence, count), Data::Stream(..)) => {
                let (mut cursor, mut members) = (Cursor::new(value), Vec::new());
                for _ in 0..=*count {
                    members.extend(cursor.next(self)?);
                }
                self.all_match(parts, &members, bindings)?
            }
            (Form::Operator(Operator::Concatenate), Data::Sequence(_) | Data::Stream(..)) => {
                self.pieces_match(&script.chain(pattern, form), value, bindings)?
            }
            _ => false,
        })
    }

    /// A constructor takes its own atom, the last pattern all that is left, and any other one value.
    fn dots_match(
        &mut self,
        patterns: &[Id],
        mut atoms: &[Value],
        bindings: &mut Bindings,
    ) -> Evaluated<bool> {
        for (position, &pattern) in patterns.iter().enumerate() {
            let length = match self.script.nodes[pattern].form {
                _ if atoms.is_empty() => return Ok(false),
                _ if position + 1 == patterns.len() => atoms.len(),
                Form::Tag(_) => 1,
                // A variable may also stand for a channel or constructor whose fields follow.
                _ => Some(self.first_value(atoms)?)
                    .filter(|&length| length < atoms.len())
                    .unwrap_or(1),
            };
            let part = self.dotted(&atoms[..length]);
            if !self.matches(pattern, part, bindings)? {
                return Ok(false);
            }
            atoms = &atoms[length..];
        }
        Ok(true)
    }

    fn pieces_match(
        &mut self,
        patterns: &[Id],
        whole: Value,
        bindings: &mut Bindings,
    ) -> Evaluated<bool> {
        let length = |&pattern: &Id| {
            if let Form::Collect(_, count) = self.script.nodes[pattern].form {
                Some(count)
            } else {
                None
            }
        };
        let lengths: Vec<Option<usize>> = patterns.iter().map(length).collect();
        if lengths.iter().filter(|length| length.is_none()).count() > 1 {
            return fail("a pattern may leave the length of only one piece open");
        }
        let (fixed, mut start) = (lengths.iter().flatten().sum::<usize>(), 0);
        // An open piece at the end takes the rest as it is.
        let (members, rest) = if lengths[lengths.len() - 1].is_none() {
            let (mut cursor, mut members) = (Cursor::new(whole), Vec::new());
            for _ in 0..fixed {
                members.extend(cursor.next(self)?);
            }
            (members, Some(cursor))
        } else {
            (self.spine(whole)?, None)
        };
        let Some(open) = members.len().checked_sub(fixed) else { return Ok(false) };
        for (&pattern, length) in patterns.iter().zip(lengths) {
            let end = start + length.unwrap_or(open);
            let piece = match &rest {
                Some(rest) if length.is_none() => rest.remainder(self),
                _ => self.stream(&members[start..end], None),
            };
            if !self.matches(pattern, piece, bindings)? {
                return Ok(false);
            }
            start = end;
        }
        Ok(start == members.len())
    }
}
