//! The counter of k-liveness (Claessen and Sörensson, 2012).

use super::Monitor;
use quod_model::{Liveness, Safety};
use quod_term::{Term, Terms};

/// The question whether a run can complete more than `limit` rounds, in each of which it meets all
/// the fairness conditions. If none can, there is no fair run, however many states there are.
pub fn count_fair_rounds(model: &Liveness, limit: usize, terms: &mut Terms) -> Safety {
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
    // The count is unary, so that a lemma about "at least n rounds" is one literal.
    let mut reached = Term::TRUE;
    for round in 1..=limit {
        let event = terms.and([reached, complete]);
        reached = monitor.latch(terms, format!("round.{round}"), event).0;
    }
    monitor.system.fairness.clear();
    Safety { system: monitor.finish().into(), bad: terms.and([reached, complete]) }
}
