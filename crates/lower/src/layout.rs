//! Blocks put in a weak topological order (Bourdoncle): each loop is one stretch of instructions,
//! and only its last instruction jumps backwards. Whatever `goto`s the source has, an engine that
//! always takes the earliest position then meets all paths into a block before it leaves that block.

use quod_base::{Map, components};
use quod_code::{Ending, Instruction, Loop, Place, Procedure, Text};

pub(crate) struct Step {
    pub instruction: Instruction,
    pub place: Place,
    pub remark: Option<Text>,
}

/// Its jumps and branches name blocks.
#[derive(Default)]
pub(crate) struct Block {
    pub steps: Vec<Step>,
    pub place: Place,
}

impl Block {
    pub fn is_closed(&self) -> bool {
        self.steps.last().is_some_and(|step| {
            matches!(
                step.instruction,
                Instruction::Jump(_)
                    | Instruction::Branch { .. }
                    | Instruction::Return(_)
                    | Instruction::Stop(_)
            )
        })
    }

    fn successors(&self) -> impl Iterator<Item = u32> + use<> {
        self.steps.last().expect("a closed block").instruction.successors(0)
    }

    fn redirect(&mut self, image: impl Fn(u32) -> u32) {
        redirect(&mut self.steps.last_mut().expect("a closed block").instruction, image);
    }
}

fn redirect(instruction: &mut Instruction, image: impl Fn(u32) -> u32) {
    match instruction {
        Instruction::Jump(target) => *target = image(*target),
        Instruction::Branch { then, otherwise, .. } => {
            (*then, *otherwise) = (image(*then), image(*otherwise))
        }
        _ => {}
    }
}

fn jump(target: u32, place: Place) -> Block {
    Block {
        steps: vec![Step { instruction: Instruction::Jump(target), place, remark: None }],
        place,
    }
}

/// Makes the blocks that the first one leads to the body of `procedure`.
pub(crate) fn lay_out(mut blocks: Vec<Block>, procedure: &mut Procedure) {
    for block in blocks.iter_mut().filter(|block| !block.is_closed()) {
        block.steps.push(Step {
            instruction: Instruction::Stop(Ending::Discard),
            place: block.place,
            remark: None,
        });
    }
    (procedure.instructions, procedure.places, procedure.remarks) = Default::default();
    skip_jumps(&mut blocks);
    let (mut reached, mut seen) = (vec![0], vec![false; blocks.len()]);
    let mut next = 0;
    while let Some(&block) = reached.get(next) {
        next += 1;
        reached.extend(
            blocks[block as usize]
                .successors()
                .filter(|&to| !std::mem::replace(&mut seen[to as usize], true)),
        );
    }
    let (mut order, mut loops) = (Vec::new(), Vec::new());
    arrange(&mut blocks, &reached, None, &mut order, &mut loops);

    let mut entries = vec![0; blocks.len()];
    order
        .iter()
        .flat_map(|&block| blocks[block as usize].successors())
        .for_each(|to| entries[to as usize] += 1);
    let mut starts = vec![0; blocks.len()];
    for (position, &block) in order.iter().enumerate() {
        starts[block as usize] = procedure.instructions.len() as u32;
        let steps = &mut blocks[block as usize].steps;
        // Where paths meet, a jump stays: it is the engines' cue to join them.
        steps.pop_if(|last| {
            matches!(last.instruction, Instruction::Jump(to) if order.get(position + 1) == Some(&to) && entries[to as usize] == 1)
        });
        for step in steps.drain(..) {
            procedure.instructions.push(step.instruction);
            procedure.places.push(step.place);
            procedure.remarks.push(step.remark);
        }
    }
    procedure.instructions.iter_mut().for_each(|one| redirect(one, |block| starts[block as usize]));
    let positions = |(head, latch): (u32, u32)| Loop {
        head: starts[head as usize],
        latch: starts[latch as usize],
    };
    procedure.loops = loops.into_iter().map(positions).collect();
    procedure.loops.sort_by_key(|own| own.head);
}

/// Leads all edges past blocks that only jump forwards.
fn skip_jumps(blocks: &mut [Block]) {
    let mut image: Vec<u32> = (0..blocks.len() as u32).collect();
    let resolve = |image: &[u32], mut block: u32| {
        while image[block as usize] != block {
            block = image[block as usize];
        }
        block
    };
    for (number, block) in blocks.iter().enumerate().skip(1) {
        if let [Step { instruction: Instruction::Jump(to), .. }] = block.steps[..] {
            image[number] = resolve(&image, to);
        }
    }
    blocks.iter_mut().for_each(|block| block.redirect(|to| resolve(&image, to)));
}

/// Adds `members` to `order`, ignoring the edges into `head`, which is the first of them.
fn arrange(
    blocks: &mut Vec<Block>,
    members: &[u32],
    head: Option<u32>,
    order: &mut Vec<u32>,
    loops: &mut Vec<(u32, u32)>,
) {
    let positions: Map<u32, usize> =
        members.iter().copied().zip(0..).filter(|pair| Some(pair.0) != head).collect();
    // The search takes the second way first, so that the first comes first in the order.
    let inside = |position: usize| {
        let mut all: Vec<usize> = blocks[members[position] as usize]
            .successors()
            .filter_map(|to| positions.get(&to).copied())
            .collect();
        all.reverse();
        all
    };
    for group in components(members.len(), inside) {
        let group: Vec<u32> = group.into_iter().map(|position| members[position]).collect();
        let first = group[0];
        if group.len() == 1
            && (Some(first) == head || blocks[first as usize].successors().all(|to| to != first))
        {
            order.push(first);
            continue;
        }
        arrange(blocks, &group, Some(first), order, loops);
        let latch = blocks.len() as u32;
        group.iter().for_each(|&member| {
            blocks[member as usize].redirect(|to| if to == first { latch } else { to })
        });
        blocks.push(jump(first, blocks[first as usize].place));
        order.push(latch);
        loops.push((first, latch));
    }
}
