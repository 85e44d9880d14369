//! gcc's `__atomic` and `__sync` operations, on which `<stdatomic.h>` is built. Memory orders count as
//! sequential consistency.

use super::{Parsed, Parser};
use crate::syntax::{Atomic, Expression, Form};
use crate::types::Type;
use quod_code::Operation;

impl Parser<'_> {
    /// Reads the arguments of the operation `name`.
    pub(super) fn atomic(&mut self, name: &str, at: u32) -> Parsed<Expression> {
        let arguments = self.arguments()?;
        let short = name.trim_start_matches("__atomic_").trim_start_matches("__sync_");
        match short {
            "thread_fence" | "signal_fence" | "synchronize" => {
                return self.cast(self.int(0, at), Type::VOID, at);
            }
            "is_lock_free" | "always_lock_free" => return Ok(self.int(1, at)),
            _ => {}
        }
        let wrong = |parser: &Self| {
            parser.fail(at, format!("these are not the arguments that `{name}` takes"))
        };
        let given = |parser: &Self, position: usize| {
            arguments.get(position).cloned().map_or_else(|| wrong(parser), Ok)
        };
        let address = self.value(given(self, 0)?);
        let Some(target) = self.types().target(address.of_type).map(Type::plain) else {
            return wrong(self);
        };
        let of_type = if matches!(short, "test_and_set" | "clear") { Type::BOOL } else { target };
        if self.types().kind(of_type).is_none() {
            return Ok(self.make(Form::Unmodelled("an atomic struct".into()), Type::INT, at));
        }
        let mut words = short.split('_').filter(|&word| {
            word != "and" || short.matches("and").count() > usize::from(name.starts_with("__sync"))
        });
        let operation = words.find_map(|word| {
            let known = [
                ("add", Operation::Add),
                ("sub", Operation::Subtract),
                ("or", Operation::Or),
                ("xor", Operation::Xor),
                ("and", Operation::And),
                ("nand", Operation::And),
            ];
            known.into_iter().find(|known| known.0 == word).map(|known| known.1)
        });
        // The forms without `_n` take their values, and give their results, through pointers.
        let (kind, value, result, gives) = match (short, operation) {
            ("load_n", _) => (Atomic::Load, None, None, of_type),
            ("load", _) => (Atomic::Load, None, Some(given(self, 1)?), of_type),
            ("store_n", _) => (Atomic::Exchange, Some(given(self, 1)?), None, Type::VOID),
            ("store", _) => {
                (Atomic::Exchange, Some(self.prefix("*", given(self, 1)?, at)?), None, Type::VOID)
            }
            ("exchange_n" | "lock_test_and_set", _) => {
                (Atomic::Exchange, Some(given(self, 1)?), None, of_type)
            }
            ("exchange", _) => (
                Atomic::Exchange,
                Some(self.prefix("*", given(self, 1)?, at)?),
                Some(given(self, 2)?),
                of_type,
            ),
            ("test_and_set", _) => (Atomic::Exchange, Some(self.int(1, at)), None, of_type),
            ("clear" | "lock_release", _) => {
                (Atomic::Exchange, Some(self.int(0, at)), None, Type::VOID)
            }
            ("compare_exchange_n" | "compare_exchange", _) => {
                let is_weak = self.constant(&given(self, 3)?) != Some(0);
                let value = if short.ends_with("_n") {
                    given(self, 2)?
                } else {
                    self.prefix("*", given(self, 2)?, at)?
                };
                (
                    Atomic::CompareThrough {
                        expected: self.value(given(self, 1)?).into(),
                        is_weak,
                    },
                    Some(value),
                    None,
                    Type::BOOL,
                )
            }
            ("bool_compare_and_swap" | "val_compare_and_swap", _) => {
                let (expected, gives_old) =
                    (self.convert(given(self, 1)?, of_type)?.into(), short.starts_with("val"));
                (
                    Atomic::Compare { expected, gives_old },
                    Some(given(self, 2)?),
                    None,
                    if gives_old { of_type } else { Type::BOOL },
                )
            }
            (_, Some(operation)) if short.contains("fetch") => {
                let kind = Atomic::Update {
                    operation,
                    inverts: short.contains("nand"),
                    gives_old: short.starts_with("fetch"),
                };
                (kind, Some(given(self, 1)?), None, of_type)
            }
            _ => return Ok(self.make(Form::Unmodelled(format!("`{name}`")), Type::INT, at)),
        };
        let is_distance =
            matches!(kind, Atomic::Update { .. }) && self.types().target(of_type).is_some();
        let wanted = if is_distance { self.unit.types.size_type(true) } else { of_type };
        let value = value.map(|value| self.convert(value, wanted).map(Box::new)).transpose()?;
        let whole =
            self.make(Form::Atomic { kind, address: address.into(), of_type, value }, gives, at);
        match result {
            Some(result) => {
                self.prefix("*", result, at).and_then(|target| self.assign(target, whole, at))
            }
            None => Ok(whole),
        }
    }
}
