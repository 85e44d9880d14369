//! Whether a run turns on uninitialised memory.

use quod_code::{Instruction, Kind, Machine, Oracle, Origin, Question, Replay, Run, Site, Turn};

/// The run's inputs, with `filler` for all that has not been initialised.
struct Filled<'a> {
    inputs: Replay<'a>,
    filler: u8,
    is_used: bool,
}

impl Oracle for Filled<'_> {
    fn choose(&mut self, site: Site, kind: Kind, origin: Origin) -> u128 {
        let chosen = self.inputs.choose(site, kind, origin);
        self.is_used |= origin == Origin::Indeterminate;
        if origin == Origin::Indeterminate {
            u128::from_le_bytes([self.filler; 16])
        } else {
            chosen
        }
    }

    fn turn(&mut self, ready: &[u32]) -> Option<Turn> {
        self.inputs.turn(ready)
    }

    fn garbage(&mut self, _: u32, _: u64) -> u8 {
        self.is_used = true;
        self.filler
    }
}

/// Whether the run stops going wrong if uninitialised memory holds something else.
pub(super) fn needs_garbage(question: &Question, run: &Run) -> bool {
    let may_read = !run.garbage.is_empty()
        || question.code.instructions().any(|(site, one)| {
            matches!(one, Instruction::Havoc { origin: Origin::Indeterminate, .. })
                && question.flow.needed(site)
        });
    let mut left = u64::MAX;
    if !may_read
        || run.recurrence.is_some()
        || !run.reals.is_empty()
        || Machine::new(question).run(&mut run.oracle(), &mut left).is_none()
    {
        return false;
    }
    for filler in [0, 0xff, 0x55, 0x81] {
        let mut fuel = 4 * (u64::MAX - left) + (1 << 16);
        let mut oracle = Filled { inputs: run.oracle(), filler, is_used: false };
        if !Machine::new(question)
            .run(&mut oracle, &mut fuel)
            .is_some_and(|end| end.refutes(question))
        {
            return true;
        } else if !oracle.is_used {
            break;
        }
    }
    false
}
