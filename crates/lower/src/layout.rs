//! Blocks put in a weak topological order (Bourdoncle): each loop is one stretch of instructions,
//! and only its last instruction jumps backwards. Whatever `goto`s the source has, an engine that
//! always takes the earliest position then meets all paths into a block before it leaves that block.

use crate::forest::Forest;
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
        self.steps.last().is_some_and(|step| step.instruction.ends_block())
    }

    pub fn successors(&self) -> impl Iterator<Item = u32> + use<> {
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
    let (order, loops) = arrange(&mut blocks);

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

/// The order of the blocks that the first leads to, and the head and the new latch of each loop.
fn arrange(blocks: &mut Vec<Block>) -> (Vec<u32>, Vec<(u32, u32)>) {
    let forest = Forest::of(blocks);
    // Each list is a stack: the latch of its loop comes last, and the rest in reverse postorder.
    let (mut waiting, mut inside, mut loops) =
        (Vec::new(), vec![Vec::new(); blocks.len()], Vec::new());
    for &head in &forest.postorder {
        let returning = &forest.returning[head as usize];
        if !returning.is_empty() {
            let latch = blocks.len() as u32;
            for &from in returning {
                blocks[from as usize].redirect(|to| if to == head { latch } else { to });
            }
            blocks.push(jump(head, blocks[head as usize].place));
            inside[head as usize].push(latch);
            loops.push((head, latch));
        }
    }
    for &block in &forest.postorder {
        forest.heads[block as usize]
            .map_or(&mut waiting, |head| &mut inside[head as usize])
            .push(block);
    }
    let mut order = Vec::new();
    while let Some(block) = waiting.pop() {
        order.push(block);
        waiting.extend(inside.get(block as usize).into_iter().flatten());
    }
    (order, loops)
}
