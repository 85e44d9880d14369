//! Symbolic execution that joins paths wherever they meet. It always goes on with the state that is
//! deepest in calls and earliest in its procedure, so all paths into an instruction arrive before any
//! leaves it.

use crate::symbolic::{Executor, Halt, Next, State};
use quod_base::{Map, Stopped};
use std::collections::BTreeMap;

/// Decides how far loops and recursion are followed. It keeps or drops the states that it stops.
pub(crate) trait Policy {
    /// The state has come to the head of a loop from outside.
    fn enters_loop(
        &mut self,
        _: &mut Executor<'_>,
        state: State,
    ) -> Result<Option<State>, Stopped> {
        Ok(Some(state))
    }

    /// The state has come back to the head of a loop. `counted` says whether a known condition could
    /// have ended the round, as in `i < 10`. `rounds` is the policy's to keep, and starts at zero.
    fn repeats(
        &mut self,
        executor: &mut Executor<'_>,
        state: State,
        counted: bool,
        rounds: &mut u64,
    ) -> Result<Option<State>, Stopped>;

    /// The state is at a call of a recursive procedure.
    fn recurses(
        &mut self,
        executor: &mut Executor<'_>,
        state: State,
    ) -> Result<Option<State>, Stopped>;

    /// The state is at the return of a procedure that has no caller.
    fn finishes(&mut self, _: &mut Executor<'_>, _: State) {}

    /// The state is at an instruction that other threads can notice, which the policy executes.
    fn shares(&mut self, _: &mut Executor<'_>, _: State) -> Result<Option<State>, Stopped> {
        unreachable!("the executor does not pause")
    }

    /// The state is at the instruction that has ended its runs.
    fn ends(&mut self, _: &mut Executor<'_>, _: State) {}
}

/// The states that wait in one running procedure.
#[derive(Default)]
struct Level {
    waiting: BTreeMap<u32, Vec<State>>,
    /// By the head of the loop: its rounds so far, and whether this one is counted.
    loops: Map<u32, (u64, bool)>,
}

/// Joins states at one instruction, first those whose guards share most.
fn merge_all(
    executor: &mut Executor<'_>,
    mut states: Vec<State>,
) -> Result<Option<State>, Stopped> {
    while states.len() > 1 {
        let near = states.len().saturating_sub(6)..states.len();
        let pairs =
            near.clone().flat_map(|second| (near.start..second).map(move |first| (first, second)));
        let (first, second) = pairs
            .max_by_key(|&(first, second)| {
                executor.shared(&states[first].guard, &states[second].guard).1
            })
            .expect("two states");
        let other = states.remove(second);
        match executor.merge(&mut states[first], other) {
            Ok(()) => executor.budget.poll()?,
            Err(Halt::Stopped(stopped)) => return Err(stopped),
            Err(Halt::Over) => return Err(Stopped::Declined("two paths cannot be joined".into())),
        }
    }
    Ok(states.pop())
}

/// Follows `start` until all its runs have ended or `policy` has stopped them.
pub(crate) fn sweep(
    executor: &mut Executor<'_>,
    start: State,
    policy: &mut impl Policy,
) -> Result<(), Stopped> {
    let mut levels: Vec<Level> = (0..=start.frame.depth).map(|_| Level::default()).collect();
    let mut current = Some(start);
    loop {
        let Some(mut state) = current.take() else {
            let Some(level) = levels.last_mut() else { return Ok(()) };
            match level.waiting.pop_first() {
                Some((_, states)) => {
                    current = merge_all(executor, states)?
                        .map_or(Ok(None), |state| arrive(executor, state, level, policy))?
                }
                None => drop(levels.pop()),
            }
            continue;
        };
        let (from, next) = (state.frame.site.position, executor.run(&mut state)?);
        let (site, depth) = (state.frame.site, state.frame.depth);
        let mut wait = |state: State| {
            levels[state.frame.depth]
                .waiting
                .entry(state.frame.site.position)
                .or_default()
                .push(state)
        };
        match next {
            Next::Ended => policy.ends(executor, state),
            Next::Shared => current = policy.shares(executor, state)?,
            Next::Forked(other) => [state, *other].into_iter().for_each(wait),
            Next::Jumped { tested } => {
                let (level, loops) =
                    (&mut levels[depth], &executor.code.procedures[site.procedure as usize].loops);
                for own in loops.iter().filter(|own| {
                    own.head <= from
                        && site.position <= own.latch
                        && tested.is_some_and(|other| other > own.latch)
                }) {
                    level.loops.entry(own.head).or_default().1 = true;
                }
                if level.waiting.first_key_value().is_some_and(|(&first, _)| first <= site.position)
                {
                    level.waiting.entry(site.position).or_default().push(state);
                } else {
                    current = arrive(executor, state, level, policy)?;
                }
            }
            Next::Round => {
                let (rounds, counted) = levels[depth].loops.entry(site.position).or_default();
                current = policy.repeats(executor, state, std::mem::take(counted), rounds)?;
            }
            Next::Call(callee) => {
                let is_recursive = executor.question.flow.effects[callee as usize].recursive;
                current =
                    if is_recursive { policy.recurses(executor, state)? } else { Some(state) };
                if current.as_mut().is_some_and(|state| executor.enter(state)) {
                    levels.push(Level::default());
                }
            }
            Next::Return if state.frame.caller.is_none() => policy.finishes(executor, state),
            Next::Return => {
                executor.leave(&mut state);
                wait(state);
            }
        }
    }
}

/// Takes a state that has come forwards to its position.
fn arrive(
    executor: &mut Executor<'_>,
    state: State,
    level: &mut Level,
    policy: &mut impl Policy,
) -> Result<Option<State>, Stopped> {
    let site = state.frame.site;
    if executor.code.procedures[site.procedure as usize].loop_at(site.position).is_none() {
        return Ok(Some(state));
    }
    level.loops.remove(&site.position);
    policy.enters_loop(executor, state)
}
