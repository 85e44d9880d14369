//! Values that quod cannot compute, such as those of `sin`. With any value in their place, code still
//! serves a proof. Only the runs that need none of them can refute a claim.

use quod_code::{Code, Fault, Faults, Instruction, Origin, Question, Site};
use std::sync::Arc;

/// `code` with a fault in place of each [`Origin::Inexact`] value that can matter, if there is one.
pub(crate) fn without_inexact(code: &Arc<Code>) -> Option<Arc<Code>> {
    let is_inexact = |own: &(Site, &Instruction)| {
        matches!(own.1, Instruction::Havoc { origin: Origin::Inexact, .. })
    };
    let mut sites = Vec::from_iter(code.instructions().filter(is_inexact).map(|own| own.0));
    sites.first()?;
    // No question needs a value that one about these faults does not.
    let flow = Question::new(code.clone(), Faults::of([Fault::Overflow, Fault::Leak]), false).flow;
    sites.retain(|&site| flow.needed(site));
    sites.first()?;
    let mut exact = Code::clone(code);
    for Site { procedure, position } in sites {
        exact.procedures[procedure as usize].instructions[position as usize] =
            Instruction::Fail(Fault::Unmodelled);
    }
    Some(exact.into())
}
