//! The operations of reductions. They are applied in the order of the ranks.

use crate::call::{Call, Done, misuse};
use crate::datatype::Signature;
use crate::interface::Basic;
use quod_code::{Bytes, Code, Kind, Open, Operation};

/// The name of a predefined operation, after `MPI_`. The result of any other is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Reduction(Option<&'static str>);

impl Call<'_> {
    /// The operation of the call, which must suit values like these.
    pub fn reduction(&mut self, signature: &Signature) -> Done<Reduction> {
        let position = self.find("op", 0, |rank| &rank.operations)?;
        let Some(name) = self.rank().operations[position] else { return Ok(Reduction(None)) };
        let of_type = self.find("datatype", 0, |rank| &rank.datatypes)?;
        let is_pair = crate::interface::DATATYPES
            .get(of_type)
            .is_some_and(|own| matches!(own.1, Basic::Pair(..)));
        let suits = |basic| match (name, basic) {
            _ if is_pair || name.ends_with("LOC") => is_pair && name.ends_with("LOC"),
            ("SUM" | "PROD", Basic::Complex(_)) | (_, Basic::Integer(..)) => true,
            (_, Basic::Float(_)) => !name.starts_with(['L', 'B']),
            (_, basic) => matches!(basic, Basic::Logical(_)) && name.starts_with('L'),
        };
        match signature.0.iter().all(|run| suits(run.0.basic())) {
            true => Ok(Reduction(Some(name))),
            false => misuse(format!("MPI_{name} does not apply to this datatype")),
        }
    }
}

fn combine(name: &str, kind: Kind, [left, right]: [u128; 2]) -> u128 {
    let apply = |operation: Operation, left, right| operation.apply(kind, [left, right, 0]).0;
    match name {
        "MAX" | "MAXLOC" => {
            if apply(Operation::Less, left, right) != 0 {
                right
            } else {
                left
            }
        }
        "MIN" | "MINLOC" => {
            if apply(Operation::Less, right, left) != 0 {
                right
            } else {
                left
            }
        }
        "SUM" => apply(Operation::Add, left, right),
        "PROD" => apply(Operation::Multiply, left, right),
        "BAND" => left & right,
        "BOR" => left | right,
        "BXOR" => left ^ right,
        _ => {
            combine(&name.replacen('L', "B", 1), kind, [left, right].map(|side| (side != 0).into()))
        }
    }
}

impl Reduction {
    pub fn apply(self, left: &Bytes, right: &Bytes, signature: &Signature, code: &Code) -> Bytes {
        let open = [left.as_open(), right.as_open(), self.0.is_none().then_some(Open::INPUT)];
        if let Some(open) = open.into_iter().flatten().reduce(|one, other| one.and(Some(other))) {
            return Bytes::open(left.size(), open);
        }
        let (name, mut result) = (self.0.expect("a predefined operation"), Bytes::default());
        // For a pair: the values of both sides and the better one.
        let mut first: Option<([u128; 2], u128)> = None;
        for element in signature.0.iter().flat_map(|run| std::iter::repeat_n(run.0, run.1 as usize))
        {
            let (size, kind) = element.layout(code.pointer_size);
            let sides = [left, right].map(|side| side.slice(result.size(), size).number());
            let pair = first.take();
            let causes = sides.into_iter().chain(pair.map(|own| own.1)).filter_map(Open::of);
            let value = match (causes.reduce(|one, other| one.and(Some(other))), kind, pair) {
                (Some(open), ..) => open.value(),
                (_, None, _) => Open::INPUT.value(),
                (_, Some(kind), Some(([one, other], _))) if one == other => {
                    combine("MIN", kind, sides)
                }
                (_, _, Some((values, best))) => sides[usize::from(values[0] != best)],
                (_, Some(kind), None) => combine(name, kind, sides),
            };
            first = (name.ends_with("LOC") && pair.is_none()).then_some((sides, value));
            result.append(&Bytes::of(value, size));
        }
        result
    }
}
