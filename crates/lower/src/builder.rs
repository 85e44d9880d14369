//! Instructions, added one at a time to one procedure at a time.

use crate::layout::{Block, Step, lay_out};
use quod_base::Map;
use quod_code::{
    Code, Ending, Fault, Instruction, Kind, Operand, Operation, Origin, Place, Procedure, Region,
    Register, Static, Text, pointer,
};

/// A point in the procedure that is being built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(u32);

/// The temporaries that were in use at some moment.
#[derive(Clone, Copy)]
pub struct Temporaries(usize);

/// Builds a program.
#[derive(Default)]
pub struct Builder {
    /// The finished parts.
    pub code: Code,
    /// Where the next instructions come from.
    pub place: Place,
    constants: Map<(Kind, u128), u32>,
    texts: Map<String, Text>,
    registers: Vec<Register>,
    blocks: Vec<Block>,
    current: usize,
    busy: Vec<u32>,
    /// Temporaries are reused, since each register makes every call and every fork dearer.
    idle: Map<Kind, Vec<u32>>,
    pub(crate) helpers: quod_base::OrderedMap<crate::blocks::Helper, u32>,
}

impl Builder {
    /// A builder for a machine whose pointers take this many bytes.
    pub fn new(pointer_size: u64) -> Self {
        Self {
            code: Code { pointer_size, ..Code::default() },
            blocks: vec![Block::default()],
            ..Self::default()
        }
    }

    /// The number of a procedure that will be built later. Runs start in the first.
    pub fn declare(&mut self, name: &str, hidden: bool) -> u32 {
        self.code.procedures.push(Procedure { name: name.into(), hidden, ..Procedure::default() });
        self.code.procedures.len() as u32 - 1
    }

    /// Makes what has been built since the last call the body of `procedure`. Its first registers
    /// are its `parameters`.
    pub fn finish(&mut self, procedure: u32, parameters: usize) {
        let own = &mut self.code.procedures[procedure as usize];
        (own.registers, own.parameters) = (std::mem::take(&mut self.registers), parameters);
        lay_out(std::mem::replace(&mut self.blocks, vec![Block::default()]), own);
        (self.current, self.busy, self.idle) = Default::default();
    }

    /// A name or remark.
    pub fn text(&mut self, text: &str) -> Text {
        self.texts.get(text).copied().unwrap_or_else(|| {
            let number = Text(self.code.texts.len() as u32);
            self.code.texts.push(text.into());
            self.texts.insert(text.into(), number);
            number
        })
    }

    /// The constant with the low bits of `bits`.
    pub fn constant(&mut self, kind: Kind, bits: u128) -> Operand {
        let constant = (kind, if kind == Kind::Pointer { bits } else { bits & kind.mask() });
        Operand::Constant(*self.constants.entry(constant).or_insert_with(|| {
            self.code.constants.push(constant);
            self.code.constants.len() as u32 - 1
        }))
    }

    /// A new register that lasts as long as the procedure.
    pub fn local(&mut self, kind: Kind, name: Option<&str>) -> Operand {
        let name = name.map(|name| self.text(name));
        self.registers.push(Register { kind, name });
        Operand::Local(self.registers.len() as u32 - 1)
    }

    /// A new global register.
    pub fn global(&mut self, kind: Kind, name: Option<&str>) -> Operand {
        let name = name.map(|name| self.text(name));
        self.code.globals.push(Register { kind, name });
        Operand::Global(self.code.globals.len() as u32 - 1)
    }

    /// The pointer to a new static object.
    pub fn object(
        &mut self,
        name: &str,
        size: u64,
        zeroed: bool,
        constant: Option<Vec<u8>>,
    ) -> Operand {
        let name = self.text(name);
        self.code.statics.push(Static { name, size, zeroed, constant });
        self.constant(Kind::Pointer, pointer(self.code.statics.len() as u32, 0))
    }

    /// A register that lasts until [`Self::free`] goes back before it.
    pub fn temporary(&mut self, kind: Kind) -> Operand {
        let number = self.idle.entry(kind).or_default().pop().unwrap_or_else(|| {
            self.registers.push(Register { kind, name: None });
            self.registers.len() as u32 - 1
        });
        self.busy.push(number);
        Operand::Local(number)
    }

    /// The temporaries that are in use now.
    pub fn temporaries(&self) -> Temporaries {
        Temporaries(self.busy.len())
    }

    /// Ends the use of all temporaries but `kept`.
    pub fn free(&mut self, kept: Temporaries) {
        for number in self.busy.drain(kept.0..).rev() {
            self.idle.entry(self.registers[number as usize].kind).or_default().push(number);
        }
    }

    /// What `operand` holds.
    pub fn kind(&self, operand: Operand) -> Kind {
        match operand {
            Operand::Local(number) => self.registers[number as usize].kind,
            _ => self.code.kind(0, operand),
        }
    }

    /// A new label.
    pub fn label(&mut self) -> Label {
        self.blocks.push(Block::default());
        Label(self.blocks.len() as u32 - 1)
    }

    /// Puts `label` before the next instruction.
    pub fn bind(&mut self, label: Label) {
        self.jump(label);
        self.current = label.0 as usize;
        self.blocks[self.current].place = self.place;
    }

    /// Adds an instruction other than a jump or branch. It is dropped if nothing can reach it.
    pub fn emit(&mut self, instruction: Instruction) {
        self.emit_with(instruction, None);
    }

    /// Like [`Self::emit`], with a remark.
    pub fn emit_with(&mut self, instruction: Instruction, remark: Option<Text>) {
        let block = &mut self.blocks[self.current];
        if !block.is_closed() {
            block.steps.push(Step { instruction, place: self.place, remark });
        }
    }

    /// Goes on at `label`.
    pub fn jump(&mut self, label: Label) {
        self.emit(Instruction::Jump(label.0));
    }

    /// Goes on at one of two labels. `remark` is the text of the condition.
    pub fn branch(
        &mut self,
        condition: Operand,
        then: Label,
        otherwise: Label,
        remark: Option<Text>,
    ) {
        match self.code.constant(condition) {
            Some(truth) => self.jump(if truth != 0 { then } else { otherwise }),
            None => self.emit_with(
                Instruction::Branch { condition, then: then.0, otherwise: otherwise.0 },
                remark,
            ),
        }
    }

    /// Drops the runs in which `condition` is false.
    pub fn assume(&mut self, condition: Operand) {
        let (truth, fails, holds) =
            (self.convert(condition, Kind::BOOL), self.label(), self.label());
        self.branch(truth, holds, fails, None);
        self.bind(fails);
        self.emit(Instruction::Stop(Ending::Discard));
        self.bind(holds);
    }

    /// Raises `fault`, and ends the run even if the question ignores that.
    pub fn abort(&mut self, fault: Fault, cause: &str) {
        let cause = self.text(cause);
        self.emit_with(Instruction::Fail(fault), Some(cause));
        self.emit(Instruction::Stop(Ending::Abort));
    }

    /// The result of an operation that wraps around.
    pub fn compute(&mut self, operation: Operation, operands: &[Operand]) -> Operand {
        self.arithmetic(operation, operands, false)
    }

    /// The result of an operation. If it is `checked`, wrap-around is an overflow.
    pub fn arithmetic(
        &mut self,
        operation: Operation,
        given: &[Operand],
        checked: bool,
    ) -> Operand {
        let (kind, operands) =
            (self.kind(given[0]), [0, 1, 2].map(|position| given[position.min(given.len() - 1)]));
        let result = operation.result(kind, self.code.address_kind());
        let known = operands.map(|operand| self.code.constant(operand));
        match (operation, known) {
            (Operation::Convert(to) | Operation::Reinterpret(to), _) if to == kind => {
                return operands[0];
            }
            (Operation::Advance, [_, Some(0), _]) => return operands[0],
            (Operation::Select, [_, _, Some(truth)]) => return operands[usize::from(truth == 0)],
            (Operation::Multiply, [_, Some(1), _]) if matches!(kind, Kind::Int { .. }) => {
                return operands[0];
            }
            (Operation::Expose, [Some(bits @ ..=0xffff_ffff_ffff_ffff), ..])
            | (Operation::Locate, [Some(bits @ ..0x1000_0000), ..]) => {
                return self.constant(result, bits);
            }
            (Operation::Expose | Operation::Locate, _) => {}
            (_, [Some(a), Some(b), Some(c)]) => match operation.apply(kind, [a, b, c]) {
                (bits, None) => return self.constant(result, bits),
                (bits, Some(Fault::Overflow)) if !checked => return self.constant(result, bits),
                _ => {}
            },
            _ => {}
        }
        let target = self.temporary(result);
        self.emit(Instruction::Compute { target, operation, kind, checked, operands });
        target
    }

    /// The result of an operation whose second operand is a constant of the first's kind.
    pub fn with_constant(&mut self, operation: Operation, left: Operand, bits: u128) -> Operand {
        let right = self.constant(self.kind(left), bits);
        self.compute(operation, &[left, right])
    }

    /// `pointer` moved by a constant number of bytes.
    pub fn offset(&mut self, pointer: Operand, bytes: u64) -> Operand {
        let [count, size] = [bytes, 1].map(|number| self.constant(Kind::OFFSET, number.into()));
        self.compute(Operation::Advance, &[pointer, count, size])
    }

    /// `value` as a `kind`. Any value but zero becomes true, and pointers go by their addresses.
    pub fn convert(&mut self, value: Operand, kind: Kind) -> Operand {
        match (self.kind(value), kind) {
            (from, to) if from == to => value,
            (_, Kind::BOOL) => self.with_constant(Operation::NotEqual, value, 0),
            (Kind::Pointer, _) => {
                let address = self.compute(Operation::Expose, &[value]);
                self.convert(address, kind)
            }
            (_, Kind::Pointer) => {
                let address = self.convert(value, self.code.address_kind());
                self.compute(Operation::Locate, &[address])
            }
            _ => self.compute(Operation::Convert(kind), &[value]),
        }
    }

    /// Sets `target` to `value`. A temporary that has just been computed is used up by this.
    pub fn assign(&mut self, target: Operand, value: Operand) {
        let is_spare = self.busy.last().is_some_and(|&newest| value == Operand::Local(newest));
        match self.blocks[self.current].steps.last_mut().map(|step| &mut step.instruction) {
            Some(
                Instruction::Compute { target: last, .. }
                | Instruction::Load { target: last, .. }
                | Instruction::Havoc { target: last, .. }
                | Instruction::Allocate { target: last, .. }
                | Instruction::Call { target: Some(last), .. },
            ) if is_spare && *last == value => *last = target,
            _ => self.copy(target, value),
        }
    }

    /// Sets `target` to `value`.
    pub fn copy(&mut self, target: Operand, value: Operand) {
        let kind = self.kind(target);
        debug_assert_eq!(kind, self.kind(value));
        self.emit(Instruction::Compute {
            target,
            operation: Operation::Copy,
            kind,
            checked: false,
            operands: [value; 3],
        });
    }

    /// The value that `value` has now, safe from later assignments.
    pub fn keep(&mut self, value: Operand) -> Operand {
        match value {
            Operand::Constant(_) => value,
            Operand::Local(number) if self.busy.last() == Some(&number) => value,
            _ => {
                let kept = self.temporary(self.kind(value));
                self.copy(kept, value);
                kept
            }
        }
    }

    /// An arbitrary value.
    pub fn havoc(&mut self, kind: Kind, origin: Origin) -> Operand {
        let target = self.temporary(kind);
        self.emit(Instruction::Havoc { target, origin });
        target
    }

    /// The [`Origin::Inexact`] result of the function `name`.
    pub fn inexact(&mut self, kind: Kind, name: &str) -> Operand {
        self.unknowable(kind, &format!("`{name}`, whose last bits depend on the library"))
    }

    /// An [`Origin::Inexact`] value, which messages call `what`.
    pub fn unknowable(&mut self, kind: Kind, what: &str) -> Operand {
        let remark = self.text(what);
        let target = self.temporary(kind);
        self.emit_with(Instruction::Havoc { target, origin: Origin::Inexact }, Some(remark));
        target
    }

    /// What memory holds at `address`. `remark` is the text that stands for it.
    pub fn load(&mut self, kind: Kind, address: Operand, remark: Option<Text>) -> Operand {
        let target = self.temporary(kind);
        self.emit_with(Instruction::Load { target, kind, address }, remark);
        target
    }

    /// Writes memory.
    pub fn store(&mut self, address: Operand, value: Operand, remark: Option<Text>) {
        self.emit_with(Instruction::Store { kind: self.kind(value), address, value }, remark);
    }

    /// The pointer to a new object, which `remark` names.
    pub fn allocate(
        &mut self,
        size: Operand,
        region: Region,
        zeroed: bool,
        remark: Option<Text>,
    ) -> Operand {
        let (size, target) = (self.convert(size, Kind::SIZE), self.temporary(Kind::Pointer));
        self.emit_with(Instruction::Allocate { target, size, region, zeroed }, remark);
        target
    }

    /// Calls a function whose meaning lies outside the code.
    pub fn external(
        &mut self,
        name: &str,
        arguments: &[Operand],
        result: Option<Kind>,
    ) -> Option<Operand> {
        let (target, function) = (result.map(|kind| self.temporary(kind)), self.text(name));
        self.emit(Instruction::External { target, function, arguments: arguments.into() });
        target
    }

    /// Calls a procedure that gives a `result` of this kind, or none.
    pub fn call(
        &mut self,
        callee: u32,
        arguments: &[Operand],
        result: Option<Kind>,
    ) -> Option<Operand> {
        let target = result.map(|kind| self.temporary(kind));
        self.emit(Instruction::Call { target, callee, arguments: arguments.into() });
        target
    }
}
