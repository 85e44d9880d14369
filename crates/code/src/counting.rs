//! Loops that do nothing but count, whose rounds can be taken all at once.

use crate::{Code, Instruction, Kind, Loop, Operand, Operation, Procedure};

/// A loop that adds constants to registers until a comparison turns.
#[derive(Clone, Debug)]
pub struct Counting {
    /// Each register with its kind and what a round adds to it.
    steps: Vec<(Operand, Kind, i128)>,
    comparison: (Operation, Kind, [Operand; 2]),
    /// The result of the comparison that keeps the loop going.
    stays: bool,
}

impl Counting {
    pub(crate) fn of(
        code: &Code,
        procedure: &Procedure,
        Loop { head, latch }: Loop,
    ) -> Option<Self> {
        let (mut steps, mut test, mut stays) = (Vec::<(Operand, Kind, i128)>::new(), None, None);
        for position in head..latch {
            match procedure.instructions[position as usize] {
                Instruction::Compute {
                    target,
                    operation,
                    kind: kind @ Kind::Int { bits: ..=64, .. },
                    operands: [left, right, _],
                    ..
                } => match operation {
                    Operation::Add | Operation::Subtract
                        if target == left && steps.iter().all(|step| step.0 != target) =>
                    {
                        let amount = Kind::signed(kind.bits()).extend(code.constant(right)?);
                        steps.push((
                            target,
                            kind,
                            if operation == Operation::Add { amount } else { -amount },
                        ));
                    }
                    Operation::Less | Operation::LessEqual | Operation::NotEqual
                        if test.is_none() =>
                    {
                        test = Some((target, (operation, kind, [left, right])));
                    }
                    _ => return None,
                },
                Instruction::Branch { condition, then, otherwise }
                    if stays.is_none()
                        && condition == test?.0
                        && then.min(otherwise) == position + 1
                        && then.max(otherwise) > latch =>
                {
                    stays = Some(then < otherwise);
                }
                Instruction::Jump(target) if target == position + 1 => {}
                _ => return None,
            }
        }
        let (flag, comparison) = test?;
        let is_apart = steps.iter().all(|step| step.0 != flag) && !comparison.2.contains(&flag);
        is_apart.then_some(Self { steps, comparison, stays: stays? })
    }

    /// The values of the registers after as many whole rounds as pass without a wrap-around or a turn
    /// of the comparison. `read` gives the values at the head; if it lacks one, no round is taken.
    pub fn skip(&self, read: impl Fn(Operand) -> Option<u128>) -> Option<Vec<(Operand, u128)>> {
        let (operation, kind, sides) = self.comparison;
        let step =
            |operand| self.steps.iter().find(|step| step.0 == operand).map_or(0, |step| step.2);
        let gap = kind.extend(read(sides[1])?) - kind.extend(read(sides[0])?);
        let closing = step(sides[0]) - step(sides[1]);
        // The loop goes on while `room`, less `closing` a round, is not negative.
        let (room, closing) = match (operation, self.stays) {
            (Operation::Less, true) => (gap - 1, closing),
            (Operation::LessEqual, true) => (gap, closing),
            (Operation::Less, false) => (-gap, -closing),
            (Operation::LessEqual, false) => (-gap - 1, -closing),
            (_, true) => (gap.abs() - 1, closing * gap.signum()),
            (_, false) => return None,
        };
        // The test may stand between the steps of its two sides.
        let room = room - step(sides[0]).abs() - step(sides[1]).abs();
        let mut rounds = if closing > 0 { room / closing } else { i128::from(u64::MAX) };
        for &(register, kind, step) in self.steps.iter().filter(|step| step.2 != 0) {
            let (least, greatest) = kind.range();
            rounds = rounds.min(
                (if step > 0 { greatest } else { least } - kind.extend(read(register)?)) / step,
            );
        }
        let after = |&(register, kind, step): &(Operand, Kind, i128)| {
            Some((register, (kind.extend(read(register)?) + rounds * step) as u128 & kind.mask()))
        };
        if room < 0 || rounds < 1 { None } else { self.steps.iter().map(after).collect() }
    }
}
