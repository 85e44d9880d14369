//! Which values can matter to a question. A register is *live* where its value can still steer
//! control, reach memory or cause a fault that counts; an instruction is *needed* if it does one of
//! those or sets a live register. All else is sliced away.

use crate::calls::{Effects, effects};
use crate::{
    Code, Counting, Fault, Faults, Instruction, Kind, Operand, Operation, Procedure, Site,
};
use std::ops::Range;

/// A set of registers.
#[derive(Clone, Debug, Default)]
pub struct Registers(Vec<u64>);

impl Registers {
    /// Whether `register` is a member.
    #[inline]
    pub fn contains(&self, register: u32) -> bool {
        self.0.get(register as usize / 64).is_some_and(|word| word >> (register % 64) & 1 == 1)
    }

    /// The members, in order.
    pub fn iter(&self) -> impl Iterator<Item = u32> + Clone + '_ {
        self.0.iter().zip(0..).flat_map(|(&word, position)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests
                .take_while(|&rest| rest != 0)
                .map(move |rest| position * 64 + rest.trailing_zeros())
        })
    }

    /// Adds a member, and tells whether it is new.
    pub(crate) fn insert(&mut self, register: u32) -> bool {
        let new = !self.contains(register);
        self.0.resize(self.0.len().max(register as usize / 64 + 1), 0);
        self.0[register as usize / 64] |= 1 << (register % 64);
        new
    }

    fn remove(&mut self, register: u32) {
        if let Some(word) = self.0.get_mut(register as usize / 64) {
            *word &= !(1 << (register % 64));
        }
    }

    /// Adds all of `other`, and tells whether any is new.
    pub(crate) fn unite(&mut self, other: &Self) -> bool {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        let words = self.0.iter_mut().zip(&other.0);
        words.fold(false, |grown, (own, added)| {
            grown | (std::mem::replace(own, *own | added) != *own)
        })
    }
}

#[derive(Default)]
struct Local {
    needed: Vec<bool>,
    /// At the start, at each target of a jump or branch, and before and after each call.
    live: Vec<Option<Registers>>,
    /// Variables that keep heap objects from being lost, read or not.
    roots: Registers,
    result_matters: bool,
    counting: Vec<Option<Counting>>,
}

/// The results of the analysis.
pub struct Flow {
    locals: Vec<Local>,
    /// The globals that are live anywhere.
    pub globals: Registers,
    /// For each procedure.
    pub effects: Vec<Effects>,
    /// Whether the code has threads. Liveness is then kept everywhere.
    pub has_threads: bool,
}

impl Flow {
    pub(crate) fn new(code: &Code, wanted: Faults) -> Self {
        let roots = |registers: &[crate::Register]| {
            let mut roots = Registers::default();
            for (register, number) in registers.iter().zip(0..) {
                if wanted.contains(Fault::Leak)
                    && register.kind == Kind::Pointer
                    && register.name.is_some()
                {
                    roots.insert(number);
                }
            }
            roots
        };
        let has_threads = code.has_threads();
        let local = |procedure: &Procedure| Local {
            needed: vec![false; procedure.instructions.len()],
            live: labels(procedure, has_threads),
            roots: roots(&procedure.registers),
            result_matters: false,
            counting: procedure
                .loops
                .iter()
                .map(|&own| Counting::of(code, procedure, own))
                .collect(),
        };
        let locals = code.procedures.iter().map(local).collect();
        let mut flow =
            Self { locals, globals: roots(&code.globals), effects: Vec::new(), has_threads };
        let all = 0..code.procedures.len();
        let mut grows = |&one: &usize| {
            flow.sweep(code, one, 0..code.procedures[one].instructions.len(), wanted)
        };
        while all.clone().rev().chain(all.clone()).filter(&mut grows).count() > 0 {}
        flow.effects = effects(code, |site| flow.needed(site));
        flow
    }

    /// Whether the instruction at `site` is needed.
    #[inline]
    pub fn needed(&self, site: Site) -> bool {
        self.locals[site.procedure as usize].needed[site.position as usize]
    }

    /// The live registers before the instruction at `site`. That must be the first of its procedure,
    /// the target of a jump or branch, a call, or the instruction after a call.
    pub fn live(&self, site: Site) -> &Registers {
        let live = &self.locals[site.procedure as usize].live[site.position as usize];
        live.as_ref().expect("a site where liveness is kept")
    }

    /// The variables of `procedure` that count as references to heap objects.
    pub fn roots(&self, procedure: u32) -> &Registers {
        &self.locals[procedure as usize].roots
    }

    /// Whether any caller needs the result of `procedure`.
    pub fn result_matters(&self, procedure: u32) -> bool {
        self.locals[procedure as usize].result_matters
    }

    /// The closed form of the loop that starts at `head`, if it has one.
    #[inline]
    pub fn counting(&self, code: &Code, head: Site) -> Option<&Counting> {
        let position = code.procedures[head.procedure as usize].loop_at(head.position)?;
        self.locals[head.procedure as usize].counting[position].as_ref()
    }

    /// One pass backwards, from the end of a block. Tells whether anything has grown.
    fn sweep(&mut self, code: &Code, own: usize, positions: Range<usize>, wanted: Faults) -> bool {
        let (mut live, mut grown) = (Registers::default(), false);
        let instructions = &code.procedures[own].instructions;
        for position in positions.rev() {
            let instruction = &instructions[position];
            // A loop's test passes on what is live after the loop. If that waited for the next pass,
            // each level of nesting would cost one.
            if let Instruction::Jump(head) = *instruction
                && let Some(test) =
                    (head as usize..position).find(|&at| instructions[at].ends_block())
            {
                grown |= self.sweep(code, own, head as usize..test + 1, wanted);
            }
            if instruction.ends_block() {
                live.clone_from(&self.locals[own].roots);
                for next in instruction.successors(position as u32) {
                    live.unite(self.locals[own].live[next as usize].as_ref().expect("a label"));
                }
            }
            let used = match instruction.target() {
                Some(Operand::Local(register)) => {
                    let used = live.contains(register);
                    if !self.locals[own].roots.contains(register) {
                        live.remove(register);
                    }
                    used
                }
                Some(Operand::Global(global)) => self.globals.contains(global),
                _ => false,
            };
            let needed = match *instruction {
                Instruction::Compute { operation, kind, checked, operands, .. } => {
                    let divides = matches!(
                        (operation, kind),
                        (Operation::Divide | Operation::Remainder, Kind::Int { .. })
                    );
                    used || checked && wanted.contains(Fault::Overflow)
                        || divides && code.constant(operands[1]).is_none_or(|divisor| divisor == 0)
                }
                Instruction::Havoc { .. } => used,
                Instruction::Return(_) => self.locals[own].result_matters,
                _ => true,
            };
            self.locals[own].needed[position] = needed;
            let mut read = |operand| match operand {
                Operand::Local(register) => drop(live.insert(register)),
                Operand::Global(global) => grown |= self.globals.insert(global),
                Operand::Constant(_) => {}
            };
            if let Instruction::Call { callee, arguments, .. } = instruction {
                let callee = &mut self.locals[*callee as usize];
                let entry = callee.live[0].as_ref().expect("a label");
                arguments
                    .iter()
                    .zip(0..)
                    .filter(|pair| entry.contains(pair.1))
                    .for_each(|pair| read(*pair.0));
                grown |= used && !std::mem::replace(&mut callee.result_matters, true);
            } else if needed {
                instruction.reads(read);
            }
            if let Some(kept) = &mut self.locals[own].live[position] {
                grown |= kept.unite(&live);
            }
        }
        grown
    }
}

/// An empty set at each position where liveness is kept.
fn labels(procedure: &Procedure, everywhere: bool) -> Vec<Option<Registers>> {
    let mut labels = vec![everywhere.then(Registers::default); procedure.instructions.len()];
    let mut keep = |position: u32| labels[position as usize] = Some(Registers::default());
    keep(0);
    for (instruction, position) in procedure.instructions.iter().zip(0..) {
        match instruction {
            Instruction::Jump(_) | Instruction::Branch { .. } => {
                instruction.successors(position).for_each(&mut keep)
            }
            Instruction::Call { .. } | Instruction::External { .. } => {
                (position..position + 2).for_each(&mut keep)
            }
            _ => {}
        }
    }
    labels
}
