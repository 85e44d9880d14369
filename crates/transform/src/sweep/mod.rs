//! Merging latches and gates that are equal in every reachable state.

mod classes;
mod constants;

use crate::Reduction;
use classes::Classes;
use quod_base::Stopped;
use quod_model::{Circuit, Context, Transform};
use quod_sat::Lit;
use std::time::Duration;

/// How many moments the search for retimed signals looks ahead, and the most gates that it may have.
const MOMENTS_AHEAD: usize = 6;
const MAX_GATES_AHEAD: usize = 30_000;

/// Merges equal latches and gates, and removes those that are constant.
pub struct Sweep;

impl Transform<Circuit> for Sweep {
    type Target = Circuit;
    type Lift = Reduction;

    fn apply(
        &self,
        circuit: &Circuit,
        context: &mut Context,
    ) -> Result<(Circuit, Reduction), Stopped> {
        let (mut small, mut reduction) = merge_equal(circuit, context)?;
        if let Some((smaller, merges)) = merge_retimed(&small, context)? {
            (small, reduction) = (smaller, reduction.then(merges));
        }
        // The other engines see the whole circuit, so this one's lead grows with what it is spared.
        let kept = (small.latches.len() + 1) as f64 / (circuit.latches.len() + 1) as f64;
        context.promise(kept.powi(-2).min(4.0));
        Ok((small, reduction))
    }
}

impl Sweep {
    /// Merges signals that are equal at one moment, or nothing if that takes longer than `time`.
    pub(crate) fn within(
        time: Duration,
        circuit: &Circuit,
        context: &mut Context,
    ) -> Result<(Circuit, Reduction), Stopped> {
        let swept = context.within(time, |context| merge_equal(circuit, context))?;
        Ok(swept.unwrap_or_else(|| Reduction::cone(circuit)))
    }
}

/// Plain constants go first: they cost no query, and may cut off most of the circuit.
fn merge_equal(circuit: &Circuit, context: &mut Context) -> Result<(Circuit, Reduction), Stopped> {
    let (live, constants) = Reduction::merge(circuit, &constants::find(circuit));
    let (small, merges) =
        Reduction::merge(&live, &Classes::guess(&live, context)?.settle(context)?);
    Ok((small, constants.then(merges)))
}

/// Where latches have been moved across gates, a signal equals another one's later value. So gates
/// for those values join the search. Gives the result only if it has lost many latches.
fn merge_retimed(
    circuit: &Circuit,
    context: &mut Context,
) -> Result<Option<(Circuit, Reduction)>, Stopped> {
    let ahead = with_later_values(circuit);
    if ahead.aig.count() == circuit.aig.count() {
        return Ok(None);
    }
    let (classes, count) = (Classes::guess(&ahead, context)?, circuit.aig.count());
    let is_old = |signal: &&Lit| (1..count).contains(&signal.variable());
    let matches = classes.representative[count..].iter().filter(is_old).count();
    // Some gates match by chance. Retiming leaves a match for each gate that a latch has crossed.
    if matches < circuit.latches.len() {
        return Ok(None);
    }
    let (small, merges) = Reduction::merge(&ahead, &classes.settle(context)?);
    let is_worthwhile = 10 * small.latches.len() < 9 * circuit.latches.len();
    Ok(is_worthwhile.then(|| (small, Reduction::extension(circuit, &ahead).then(merges))))
}

/// The circuit with a gate for the next value of each gate that reads only latches.
fn with_later_values(circuit: &Circuit) -> Circuit {
    let (mut ahead, mut next) = (circuit.clone(), circuit.next_table());
    let (limit, mut done) = (MAX_GATES_AHEAD.min(3 * circuit.aig.count()), 0);
    for _ in 0..MOMENTS_AHEAD {
        let count = ahead.aig.count();
        next.resize(count, None);
        for gate in std::mem::replace(&mut done, count)..count {
            let later = |fanin: Lit| Some(next[fanin.variable()]? ^ fanin.is_negated());
            if let Some([Some(left), Some(right)]) =
                ahead.aig.fanins(gate).map(|own| own.map(later))
                && ahead.aig.count() < limit
            {
                next[gate] = Some(ahead.aig.and(left, right));
            }
        }
    }
    ahead
}
