//! `printf` and `scanf`. Output goes nowhere, but the strings that it shows are read.

use super::Lowering;
use super::call::Argument;
use super::storage::Location;
use crate::syntax::{Expression, Form, FunctionId};
use crate::types::Type;
use quod_code::{Kind, Operand, Operation, Origin};

fn literal(expression: &Expression) -> Option<&[u8]> {
    match &expression.form {
        Form::Cast(inner) | Form::Address(inner) => literal(inner),
        Form::Text(bytes) => Some(bytes),
        _ => None,
    }
}

/// Each conversion of a format: what stands after the `%`, and its last letter.
fn conversions(mut format: &[u8]) -> Vec<(&[u8], u8)> {
    let mut found = Vec::new();
    while let Some(start) = format.iter().position(|&byte| byte == b'%') {
        format = &format[start + 1..];
        let length =
            format.iter().take_while(|byte| b"0123456789#-+ '.*$hlLqjzt".contains(byte)).count();
        let Some(&letter) = format.get(length) else { break };
        found.extend((letter != b'%').then_some((&format[..length], letter)));
        format = &format[length + 1..];
    }
    found
}

impl Lowering<'_> {
    /// The value of a call of `function`, if that reads or writes a stream by a format that is
    /// written out. The library has the slower way for other formats.
    pub(super) fn stream(
        &mut self,
        function: FunctionId,
        given: &[Expression],
        arguments: &[Argument],
        result: Type,
    ) -> Option<Operand> {
        let own = &self.unit.functions[function.0];
        let (position, writes) = match own.name.as_str() {
            _ if own.body.as_ref().is_some_and(|body| !body.in_library) => return None,
            "printf" => (0, true),
            "fprintf" => (1, true),
            "scanf" | "__isoc99_scanf" => (0, false),
            "fscanf" | "__isoc99_fscanf" => (1, false),
            _ => return None,
        };
        let (conversions, rest) =
            (conversions(literal(given.get(position)?)?), &arguments[position + 1..]);
        let kind = self.kind(result).unwrap_or(Kind::BOOL);
        if !writes {
            let count = self.scan(&conversions, rest)?;
            return Some(self.out.convert(count, kind));
        }
        let (mut strings, mut next) = (Vec::new(), 0);
        for (details, letter) in conversions {
            next += details.iter().filter(|&&byte| byte == b'*').count() + 1;
            let argument =
                rest.get(next - 1).filter(|_| letter != b'n' && !details.contains(&b'$'))?;
            if letter == b's' && literal(&given[position + next]).is_none() {
                let precision = details
                    .iter()
                    .position(|&byte| byte == b'.')
                    .map(|dot| String::from_utf8_lossy(&details[dot + 1..]));
                strings.push(match precision.as_deref() {
                    Some("*") => [*argument, rest[next - 2]],
                    digits => [
                        *argument,
                        (
                            self.out.constant(
                                Kind::SIZE,
                                digits.map_or(Some(u128::MAX), |digits| digits.parse().ok())?,
                            ),
                            Type::INT,
                        ),
                    ],
                });
            }
        }
        strings
            .iter()
            .for_each(|string| _ = self.call_library("__quod_length", string, Type::VOID));
        Some(self.out.havoc(kind, Origin::Indeterminate))
    }

    /// Any number of the conversions may succeed, or the input may have ended.
    fn scan(&mut self, conversions: &[(&[u8], u8)], targets: &[Argument]) -> Option<Operand> {
        let is_number = |(details, letter): &(&[u8], u8)| {
            b"diuxoefgc".contains(letter) && details.iter().all(u8::is_ascii_alphabetic)
        };
        let target = |argument: &Argument| {
            self.unit
                .types
                .target(argument.1)
                .filter(|&target| self.unit.types.is_arithmetic(target))
        };
        let types: Vec<Type> = targets.iter().map(target).collect::<Option<_>>()?;
        if conversions.len() != targets.len() || !conversions.iter().all(is_number) {
            return None;
        }
        let count = self.input("scanf", Kind::signed(32));
        self.assume_between(count, -1, targets.len() as i32);
        for ((&(address, _), of_type), earlier) in targets.iter().zip(types).zip(0..) {
            let earlier = self.out.constant(Kind::signed(32), earlier);
            let succeeds = self.out.compute(Operation::Less, &[earlier, count]);
            self.when(succeeds, None, |this| {
                let value = this.input("scanf", this.kind(of_type).expect("a number"));
                this.write(Location::Memory(address, None), of_type, value, None);
            });
        }
        Some(count)
    }
}
