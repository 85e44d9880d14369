//! The counter of k-liveness (Claessen and Sörensson, 2012).

use super::Monitor;
use quod_model::{Liveness, Safety};
use quod_term::{Term, Terms};

/// The same question with one condition: that a round ends, in which all of the conditions were met.
pub fn in_rounds(model: &Liveness, terms: &mut Terms) -> Liveness {
    let (mut monitor, conditions) = (Monitor::new(&model.system), model.conditions());
    let mut complete = terms.and(conditions.clone());
    if conditions.len() > 1 {
        let mut flags = Vec::new();
        for (number, condition) in conditions.into_iter().enumerate() {
            let flag = monitor.flag(terms, format!("round.met{number}"), false);
            flags.push((flag, terms.or([flag, condition])));
        }
        complete = terms.and(flags.iter().map(|&(_, met)| met));
        let open = terms.not(complete);
        monitor.updates.extend(flags.into_iter().map(|(flag, met)| (flag, terms.and([open, met]))));
    }
    monitor.system.fairness.clear();
    Liveness { system: monitor.finish().into(), justice: vec![complete] }
}

/// The question whether a run can end more than `limit` rounds. If none can, there is no fair run,
/// however many states there are. The count is unary: the flags that come with the question say
/// that at least 1, 2, ... `limit` rounds have ended.
pub fn count_rounds(model: &Liveness, limit: usize, terms: &mut Terms) -> (Safety, Vec<Term>) {
    let model = in_rounds(model, terms);
    let (mut monitor, mut flags, mut event) =
        (Monitor::new(&model.system), Vec::new(), model.justice[0]);
    for round in 1..=limit {
        let (reached, _) = monitor.latch(terms, format!("round.{round}"), event);
        event = terms.and([reached, model.justice[0]]);
        flags.push(reached);
    }
    (Safety { system: monitor.finish().into(), bad: event }, flags)
}
