//! Making the code of one front end a part of another program.

use crate::Builder;
use quod_code::{
    Code, Ending, Instruction, Kind, Operand, Origin, Place, Text, pointer, split_pointer,
};

/// A function with an interface that every language can have.
#[derive(Clone)]
pub struct Callable {
    /// Its first procedure gives the variables their first values, and returns.
    pub code: Code,
    /// It takes two arguments for each port: an address, and a [`Kind::OFFSET`] that counts elements.
    pub procedure: u32,
    /// The results come first.
    pub ports: Vec<Port>,
    /// Where the function starts.
    pub place: Place,
}

/// A parameter or a result.
#[derive(Clone, Debug)]
pub struct Port {
    /// What the source calls it.
    pub name: String,
    /// What each element is.
    pub kind: Kind,
    /// The bytes of each element.
    pub size: u64,
    /// How many elements it has, if the declaration tells.
    pub count: Option<u64>,
    /// Who sets it.
    pub role: Role,
}

/// The ways in which values pass through a [`Port`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The function cannot change it.
    In,
    /// The function may read it and change it.
    InOut,
    /// A parameter that the function only sets.
    Out,
    /// What the function returns.
    Result,
}

/// A [`Callable`] within a builder's code.
#[derive(Clone, Copy)]
pub struct Linked {
    /// It must run before the function does.
    pub setup: u32,
    /// See [`Callable::procedure`].
    pub procedure: u32,
    /// Where the function starts.
    pub place: Place,
}

impl Builder {
    /// Adds all the code of `callable`. Since it has a caller, it may no longer end the program.
    pub fn link(&mut self, callable: Callable) -> Linked {
        let Code { procedures, globals, constants, statics, texts, files, .. } = callable.code;
        let own = &self.code;
        let [first_procedure, first_global, first_static, first_file] =
            [own.procedures.len(), own.globals.len(), own.statics.len(), own.files.len()]
                .map(|count| count as u32);
        let texts: Vec<Text> = texts.iter().map(|text| self.text(text)).collect();
        let text = |text: &mut Text| *text = texts[text.0 as usize];
        let constant = |(kind, bits): (Kind, u128)| match (kind, split_pointer(bits)) {
            (Kind::Pointer, (object @ 1.., offset)) => {
                self.constant(kind, pointer(object + first_static, offset))
            }
            _ => self.constant(kind, bits),
        };
        let constants: Vec<Operand> = constants.into_iter().map(constant).collect();
        let stops = self.text("the function ends the program");
        self.code.files.extend(files);
        for mut global in globals {
            global.name.iter_mut().for_each(text);
            self.code.globals.push(global);
        }
        for mut object in statics {
            text(&mut object.name);
            self.code.statics.push(object);
        }
        for mut procedure in procedures {
            procedure.registers.iter_mut().flat_map(|register| &mut register.name).for_each(text);
            procedure.remarks.iter_mut().flatten().for_each(text);
            procedure.places.iter_mut().for_each(|place| place.file += first_file);
            for (instruction, remark) in
                procedure.instructions.iter_mut().zip(&mut procedure.remarks)
            {
                match instruction {
                    Instruction::Havoc { origin: Origin::Input(name), .. }
                    | Instruction::External { function: name, .. } => text(name),
                    Instruction::Call { callee, .. } | Instruction::Spawn { callee, .. } => {
                        *callee += first_procedure
                    }
                    Instruction::Stop(ending @ (Ending::Exit | Ending::Abort)) => {
                        (*ending, *remark) = (Ending::Forbidden, Some(stops))
                    }
                    _ => {}
                }
                for operand in operands(instruction) {
                    *operand = match *operand {
                        Operand::Global(number) => Operand::Global(number + first_global),
                        Operand::Constant(number) => constants[number as usize],
                        local => local,
                    };
                }
            }
            self.code.procedures.push(procedure);
        }
        let place = Place { file: callable.place.file + first_file, ..callable.place };
        Linked { setup: first_procedure, procedure: first_procedure + callable.procedure, place }
    }

    /// The first registers of a [`Callable::procedure`] with so many ports: each address, with its count.
    pub fn ports(&mut self, count: usize) -> Vec<[Operand; 2]> {
        (0..count)
            .map(|_| [Kind::Pointer, Kind::OFFSET].map(|kind| self.local(kind, None)))
            .collect()
    }
}

/// All that `instruction` reads or sets.
fn operands(instruction: &mut Instruction) -> Vec<&mut Operand> {
    match instruction {
        Instruction::Compute { target, operands, .. } => {
            operands.iter_mut().chain([target]).collect()
        }
        Instruction::Havoc { target: one, .. }
        | Instruction::Release { address: one, .. }
        | Instruction::Identify(one)
        | Instruction::Join(one)
        | Instruction::Branch { condition: one, .. } => vec![one],
        Instruction::Load { target: one, address: other, .. }
        | Instruction::Store { value: one, address: other, .. }
        | Instruction::Allocate { target: one, size: other, .. }
        | Instruction::Measure { target: one, address: other } => vec![one, other],
        Instruction::Move { to, from, size } | Instruction::Fill { to, byte: from, size } => {
            vec![to, from, size]
        }
        Instruction::Spawn { target, arguments, .. } => {
            arguments.iter_mut().chain([target]).collect()
        }
        Instruction::Atomic(wait) => wait.iter_mut().map(|own| &mut own.0).collect(),
        Instruction::Call { target, arguments, .. }
        | Instruction::External { target, arguments, .. } => {
            arguments.iter_mut().chain(target).collect()
        }
        Instruction::Return(result) => result.iter_mut().collect(),
        Instruction::Jump(_)
        | Instruction::Fail(_)
        | Instruction::Stop(_)
        | Instruction::EndAtomic
        | Instruction::Finish => Vec::new(),
    }
}
