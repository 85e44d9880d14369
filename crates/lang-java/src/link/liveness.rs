//! The flow of control in a method, and the local variables whose values it no longer needs. A state
//! holds zero for those.

use crate::code::{Handler, Op};

pub(super) fn targets(op: &mut Op) -> Vec<&mut u32> {
    match op {
        Op::If(_, target) | Op::Goto(target) => vec![target],
        Op::Switch(cases, otherwise) => {
            cases.iter_mut().map(|case| &mut case.1).chain([otherwise]).collect()
        }
        _ => Vec::new(),
    }
}

/// The instructions that may follow the one at `position` if it throws nothing.
pub(super) fn successors(ops: &[Op], position: usize) -> Vec<usize> {
    let goes_on = !matches!(
        ops[position],
        Op::Goto(_) | Op::Switch(..) | Op::Return(_) | Op::Throw { .. } | Op::Retry
    );
    let jumps = Vec::from_iter(
        targets(&mut ops[position].clone()).into_iter().map(|target| *target as usize),
    );
    jumps
        .into_iter()
        .chain(Some(position + 1).filter(|&next| goes_on && next < ops.len()))
        .collect()
}

pub(super) fn catchers(handlers: &[Handler], position: usize) -> impl Iterator<Item = usize> {
    handlers
        .iter()
        .filter(move |own| own.guarded.contains(&(position as u32)))
        .map(|own| own.target as usize)
}

pub(super) fn dead_locals(ops: &[Op], handlers: &[Handler]) -> Vec<u128> {
    let bits =
        |index: u16, width: u16| ((1u128 << width) - 1).checked_shl(index.into()).unwrap_or(0);
    let (mut dead, mut has_changed) = (vec![u128::MAX; ops.len()], true);
    while std::mem::take(&mut has_changed) {
        for (position, op) in ops.iter().enumerate().rev() {
            let after =
                successors(ops, position).into_iter().fold(u128::MAX, |all, next| all & dead[next]);
            let before = match *op {
                Op::Load(index, width) => after & !bits(index, width),
                Op::Increment(index, _) => after & !bits(index, 1),
                Op::Store(index, width) => after | bits(index, width),
                _ => after,
            };
            let before =
                catchers(handlers, position).fold(before, |all, handler| all & dead[handler]);
            has_changed |= std::mem::replace(&mut dead[position], before) != before;
        }
    }
    dead
}
