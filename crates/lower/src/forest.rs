//! How loops nest, in about linear time (Havlak, "Nesting of reducible and irreducible loops", 1997).
//! A loop is the blocks below its head, in a depth-first search, that lead back to the head.

use crate::layout::Block;

/// The loops among the blocks that the first one leads to.
pub(crate) struct Forest {
    /// The blocks in the order in which the search leaves them.
    pub postorder: Vec<u32>,
    /// For each block, those that jump back to it.
    pub returning: Vec<Vec<u32>>,
    /// For each block, the head of the innermost loop around it; a head is not inside its own.
    pub heads: Vec<Option<u32>>,
}

impl Forest {
    pub fn of(blocks: &[Block]) -> Self {
        let count = blocks.len();
        let (mut postorder, mut returning, mut sources) =
            (Vec::new(), vec![Vec::new(); count], vec![Vec::new(); count]);
        // The blocks below one are those that the search leaves from its entry to its exit.
        let (mut entries, mut exits) = (vec![None; count], vec![None; count]);
        let ways = |block: u32| Vec::from_iter(blocks[block as usize].successors());
        let mut path = vec![(0, ways(0))];
        entries[0] = Some(0);
        while let Some((block, rest)) = path.last_mut() {
            // The second way is taken first, so that the first comes first in reverse postorder.
            let (block, Some(to)) = (*block, rest.pop()) else {
                exits[*block as usize] = Some(postorder.len());
                postorder.push(*block);
                path.pop();
                continue;
            };
            let is_open = entries[to as usize].is_some() && exits[to as usize].is_none();
            (if is_open { &mut returning } else { &mut sources })[to as usize].push(block);
            if entries[to as usize].is_none() {
                entries[to as usize] = Some(postorder.len());
                path.push((to, ways(to)));
            }
        }
        let (mut heads, mut merged) = (vec![None; count], Vec::from_iter(0..count as u32));
        for &head in &postorder {
            let mut waiting = returning[head as usize].clone();
            while let Some(block) = waiting.pop() {
                let block = outermost(&mut merged, block);
                if !(entries[head as usize]..=exits[head as usize]).contains(&exits[block as usize])
                {
                    // A jump into the loop counts as one to its head.
                    sources[head as usize].push(block);
                } else if block != head {
                    (heads[block as usize], merged[block as usize]) = (Some(head), head);
                    waiting.append(&mut sources[block as usize]);
                }
            }
        }
        Self { postorder, returning, heads }
    }
}

/// The head of the largest loop so far that has `block`, or else that block.
fn outermost(merged: &mut [u32], mut block: u32) -> u32 {
    while merged[block as usize] != block {
        merged[block as usize] = merged[merged[block as usize] as usize];
        block = merged[block as usize];
    }
    block
}

#[cfg(test)]
mod tests {
    use crate::Builder;
    use quod_code::{Instruction, Kind};

    /// Whatever the jumps, loops must nest and only their latches may jump backwards.
    #[test]
    fn only_latches_jump_backwards() {
        for seed in 1..2000u64 {
            let (mut out, mut state) = (Builder::new(8), seed);
            let (procedure, condition) = (out.declare("", false), out.local(Kind::BOOL, None));
            let labels = Vec::from_iter((0..2 + seed % 12).map(|_| out.label()));
            let mut any = || {
                state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
                labels[(state >> 33) as usize % labels.len()]
            };
            for &label in &labels {
                out.bind(label);
                out.branch(condition, any(), any(), None);
            }
            out.finish(procedure, 1);
            let own = &out.code.procedures[0];
            for (instruction, position) in own.instructions.iter().zip(0..) {
                let closed = own.loops.iter().find(|own| own.latch == position);
                match closed {
                    Some(own) => assert!(
                        matches!(*instruction, Instruction::Jump(to) if to == own.head && to <= position)
                    ),
                    None => {
                        assert!(instruction.successors(position).all(|to| to > position), "{seed}")
                    }
                }
            }
            for (position, outer) in own.loops.iter().enumerate() {
                let mut later = own.loops[position + 1..].iter();
                assert!(
                    later.all(|own| own.head > outer.latch
                        || own.head > outer.head && own.latch < outer.latch),
                    "{seed}"
                );
            }
        }
    }
}
