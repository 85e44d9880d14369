//! What a call can do, all that it calls included.

use crate::{Code, Instruction, Operand, Operation, Region, Registers, Site};
use quod_base::components;

/// What the needed instructions of a procedure can do.
#[derive(Clone, Debug, Default)]
pub struct Effects {
    /// Whether it can call itself.
    pub recursive: bool,
    /// Whether it uses memory or addresses.
    pub memory: bool,
    /// Whether it makes arbitrary values.
    pub chooses: bool,
    /// Whether it allocates in its own frame.
    pub frame_objects: bool,
    /// The globals that it reads or sets.
    pub uses: Registers,
    /// The globals that it sets.
    pub sets: Registers,
}

/// The effects of each procedure.
pub(crate) fn effects(code: &Code, is_needed: impl Fn(Site) -> bool) -> Vec<Effects> {
    let callees: Vec<Vec<usize>> = (code.procedures.iter())
        .map(|procedure| {
            let callee = |instruction: &Instruction| match *instruction {
                Instruction::Call { callee, .. } => Some(callee as usize),
                _ => None,
            };
            procedure.instructions.iter().filter_map(callee).collect()
        })
        .collect();
    let mut all = vec![Effects::default(); callees.len()];
    for group in components(callees.len(), |caller| callees[caller].iter().copied()).iter().rev() {
        let recursive = group.len() > 1 || callees[group[0]].contains(&group[0]);
        let mut shared = Effects { recursive, ..Effects::default() };
        for &member in group {
            let own = code.procedures[member].instructions.iter().zip(0..);
            let needed =
                own.filter(|pair| is_needed(Site { procedure: member as u32, position: pair.1 }));
            needed.for_each(|(instruction, _)| shared.add(instruction, &all));
        }
        for &member in group {
            let frame_objects = (code.procedures[member].instructions.iter())
                .any(|one| matches!(one, Instruction::Allocate { region: Region::Frame, .. }));
            all[member] = Effects { frame_objects, ..shared.clone() };
        }
    }
    all
}

impl Effects {
    fn add(&mut self, instruction: &Instruction, others: &[Self]) {
        if let Some(Operand::Global(global)) = instruction.target() {
            self.sets.insert(global);
            self.uses.insert(global);
        }
        instruction.reads(|operand| {
            if let Operand::Global(global) = operand {
                self.uses.insert(global);
            }
        });
        match *instruction {
            Instruction::Call { callee, .. } => {
                let callee = &others[callee as usize];
                self.memory |= callee.memory;
                self.chooses |= callee.chooses;
                self.uses.unite(&callee.uses);
                self.sets.unite(&callee.sets);
            }
            Instruction::Havoc { .. } => self.chooses = true,
            Instruction::Compute { operation: Operation::Expose | Operation::Locate, .. }
            | Instruction::Load { .. }
            | Instruction::Store { .. }
            | Instruction::Allocate { .. }
            | Instruction::Release { .. }
            | Instruction::Measure { .. }
            | Instruction::Move { .. }
            | Instruction::Fill { .. }
            | Instruction::External { .. } => self.memory = true,
            _ if instruction.is_about_threads() => self.memory = true,
            _ => {}
        }
    }
}
