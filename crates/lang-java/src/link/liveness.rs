//! The local variables whose values a method no longer needs. A state holds zero for them.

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

pub(super) fn dead_locals(ops: &mut [Op], handlers: &[Handler]) -> Vec<u128> {
    let bits =
        |index: u16, width: u16| ((1u128 << width) - 1).checked_shl(index.into()).unwrap_or(0);
    let (mut dead, mut has_changed) = (vec![u128::MAX; ops.len() + 1], true);
    while std::mem::take(&mut has_changed) {
        for (position, op) in ops.iter_mut().enumerate().rev() {
            let after = match op {
                Op::Goto(_) | Op::Switch(..) | Op::Return(_) | Op::Throw { .. } => u128::MAX,
                _ => dead[position + 1],
            };
            let after =
                targets(op).into_iter().fold(after, |all, target| all & dead[*target as usize]);
            let before = match *op {
                Op::Load(index, width) => after & !bits(index, width),
                Op::Increment(index, _) => after & !bits(index, 1),
                Op::Store(index, width) => after | bits(index, width),
                _ => after,
            };
            let catching =
                handlers.iter().filter(|handler| handler.guarded.contains(&(position as u32)));
            let before = catching.fold(before, |all, handler| all & dead[handler.target as usize]);
            has_changed |= std::mem::replace(&mut dead[position], before) != before;
        }
    }
    dead
}
