//! A portfolio on the calling thread. An engine cannot be paused here, so parallel stages restart
//! with twice the time, which wastes at most half of it.

use super::attempt::{Attempt, Failures, Solved};
use crate::{Goal, Schedule};
use quod_base::Stopped;
use quod_model::Context;
use std::collections::VecDeque;
use std::time::Duration;

const FIRST_TURN: Duration = Duration::from_millis(100);

pub(super) fn run<M: Goal>(
    model: &M,
    attempts: Vec<Attempt<M>>,
    schedule: Schedule,
    context: &mut Context,
    failures: &mut Failures<'_>,
) -> Option<Solved<M>> {
    let whole = context.budget.clone();
    let first_turn = |attempt: &Attempt<M>| FIRST_TURN.mul_f64(attempt.stage.weight.unwrap_or(1.0));
    let mut queue: VecDeque<_> =
        attempts.into_iter().map(|attempt| (first_turn(&attempt), attempt)).collect();
    while let Some((turn, mut attempt)) = queue.pop_front() {
        whole.poll().ok()?;
        let limit = attempt.stage.limit();
        let turn = if schedule == Schedule::Sequential || queue.is_empty() {
            limit
        } else {
            turn.min(limit)
        };
        let found = attempt.prepare(model, context).and_then(|()| {
            context.budget = whole.within(turn);
            attempt.search(model, context)
        });
        context.budget = whole.clone();
        match found.and_then(|outcome| attempt.check(model, outcome, context)) {
            Ok(solved) => return Some(solved),
            Err(Stopped::Timeout) if turn < limit => {
                queue.push_back((turn.saturating_mul(2), attempt))
            }
            Err(stopped) => failures.record(&attempt.stage, stopped),
        }
    }
    None
}
