//! Copying, setting and comparing blocks of memory whose size or place need not be known.

use crate::Builder;
use quod_code::{Code, Instruction, Kind, Operand, Operation};

/// A procedure that the builder adds once it has been called.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Helper {
    /// In pieces of this many bytes.
    Copy(u32),
    Fill,
    Compare,
}

impl Builder {
    fn helper(
        &mut self,
        helper: Helper,
        [first, second, size]: [Operand; 3],
        result: Option<Kind>,
    ) -> Option<Operand> {
        let procedure = self
            .helpers
            .get(&helper)
            .copied()
            .unwrap_or_else(|| self.declare("a block of memory", true));
        self.helpers.insert(helper, procedure);
        let size = self.convert(size, Kind::SIZE);
        self.call(procedure, &[first, second, size], result)
    }

    /// Copies `size` bytes, which may overlap. The size and both addresses are multiples of `unit`.
    pub fn copy_block(&mut self, to: Operand, from: Operand, size: Operand, unit: u32) {
        self.helper(Helper::Copy(unit), [to, from, size], None);
    }

    /// Sets `size` bytes.
    pub fn fill_block(&mut self, to: Operand, byte: Operand, size: Operand) {
        let byte = self.convert(byte, Kind::BYTE);
        self.helper(Helper::Fill, [to, byte, size], None);
    }

    /// The difference of the first bytes that differ, as a signed integer of 32 bits; else zero.
    pub fn compare_blocks(&mut self, one: Operand, other: Operand, size: Operand) -> Operand {
        self.helper(Helper::Compare, [one, other, size], Some(Kind::signed(32))).expect("a result")
    }

    /// The finished program.
    pub fn into_code(mut self) -> Code {
        for (helper, procedure) in std::mem::take(&mut self.helpers) {
            let second = if helper == Helper::Fill { Kind::BYTE } else { Kind::Pointer };
            let [to, from, size] =
                [Kind::Pointer, second, Kind::SIZE].map(|kind| self.local(kind, None));
            let (result, [quick, slow, head, body, end]) =
                (self.local(Kind::signed(32), None), [(); 5].map(|()| self.label()));
            let mut is_known = self.constant(Kind::BOOL, (helper != Helper::Compare).into());
            for operand in [to, from, size]
                .into_iter()
                .filter(|&operand| operand != from || helper != Helper::Fill)
            {
                let own = self.compute(Operation::IsKnown, &[operand]);
                is_known = self.compute(Operation::And, &[is_known, own]);
            }
            if helper == Helper::Compare {
                self.jump(slow)
            } else {
                self.branch(is_known, quick, slow, None)
            }
            self.bind(quick);
            self.emit(if helper == Helper::Fill {
                Instruction::Fill { to, byte: from, size }
            } else {
                Instruction::Move { to, from, size }
            });
            self.jump(end);

            self.bind(slow);
            let unit = if let Helper::Copy(unit) = helper { unit } else { 1 };
            let (done, [zero, step]) = (
                self.local(Kind::OFFSET, None),
                [0, unit].map(|number| self.constant(Kind::OFFSET, number.into())),
            );
            let (count, level) = (
                self.with_constant(Operation::Divide, size, unit.into()),
                self.constant(Kind::signed(32), 0),
            );
            let count = self.convert(count, Kind::OFFSET);
            self.copy(done, zero);
            self.copy(result, level);
            self.bind(head);
            let goes_on = self.compute(Operation::Less, &[done, count]);
            self.branch(goes_on, body, end, None);
            self.bind(body);
            let (after, mut index) = (self.with_constant(Operation::Add, done, 1), done);
            if let Helper::Copy(_) = helper {
                let (backwards, from_end) = (
                    self.compute(Operation::Less, &[from, to]),
                    self.compute(Operation::Subtract, &[count, after]),
                );
                index = self.select(backwards, from_end, done);
            }
            let target = self.compute(Operation::Advance, &[to, index, step]);
            let value = if helper == Helper::Fill {
                from
            } else {
                let source = self.compute(Operation::Advance, &[from, index, step]);
                self.load(Kind::unsigned(8 * unit), source, None)
            };
            self.copy(done, after);
            if helper == Helper::Compare {
                let sides = [self.load(Kind::BYTE, target, None), value]
                    .map(|byte| self.convert(byte, Kind::signed(32)));
                let difference = self.compute(Operation::Subtract, &sides);
                self.assign(result, difference);
                let differs = self.convert(result, Kind::BOOL);
                self.branch(differs, end, head, None);
            } else {
                self.store(target, value, None);
                self.jump(head);
            }
            self.bind(end);
            self.emit(Instruction::Return((helper == Helper::Compare).then_some(result)));
            self.finish(procedure, 3);
        }
        self.code
    }
}
