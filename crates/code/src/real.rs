//! Exact real numbers. A value of [`crate::Kind::Real`] is a position in one table, which lasts as
//! long as the process does; zero is first.

use crate::{Fault, Kind, Operation};
use quod_base::OrderedSet;
use quod_term::{IBig, RBig, Rounding};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

fn table() -> MutexGuard<'static, OrderedSet<RBig>> {
    static TABLE: LazyLock<Mutex<OrderedSet<RBig>>> =
        LazyLock::new(|| Mutex::new([RBig::ZERO].into_iter().collect()));
    TABLE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The bits that stand for `number`.
pub fn real_bits(number: RBig) -> u128 {
    table().insert_full(number).0 as u128
}

/// The inverse of [`real_bits`]. Other bits stand for zero.
pub fn real_number(bits: u128) -> RBig {
    table().get_index(bits as usize).cloned().unwrap_or_default()
}

pub(crate) fn apply(
    operation: Operation,
    kind: Kind,
    operands: [u128; 3],
) -> (u128, Option<Fault>) {
    let [a, b, c] = operands.map(|bits| match kind {
        Kind::Real(_) => real_number(bits),
        _ if kind.is_signed() => kind.extend(bits).into(),
        _ => bits.into(),
    });
    let number = match operation {
        Operation::Add => a + b,
        Operation::Subtract => a - b,
        Operation::Multiply => a * b,
        Operation::MultiplyAdd => a * b + c,
        Operation::Divide if b.is_zero() => return (0, Some(Fault::Undefined)),
        Operation::Divide => a / b,
        Operation::Equal | Operation::NotEqual => {
            return (((a == b) == (operation == Operation::Equal)).into(), None);
        }
        Operation::Less => return ((a < b).into(), None),
        Operation::LessEqual => return ((a <= b).into(), None),
        Operation::Round(Rounding::Down) => a.floor().into(),
        Operation::Round(Rounding::Up) => a.ceil().into(),
        Operation::Round(Rounding::TowardZero) => a.trunc().into(),
        Operation::Round(Rounding::NearestAway) => a.round().into(),
        Operation::Convert(Kind::Real(_)) => a,
        Operation::Convert(to) => {
            let bits = u128::try_from(a.trunc() & IBig::from(to.mask())).expect("masked");
            let kept = if to.is_signed() { IBig::from(to.extend(bits)) } else { bits.into() };
            return (bits, (kept != a.trunc()).then_some(Fault::Undefined));
        }
        _ => unreachable!("{operation:?} does not apply to reals"),
    };
    (real_bits(number), None)
}
