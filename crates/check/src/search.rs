//! Runs of a state space. An exhaustive search leaves nothing to check.

use crate::{Accepted, Checkable, NotAccepted};
use quod_base::{Set, Stopped};
use quod_model::{Context, Exhausted, Path, Question, Route, Search};
use quod_model::{StateSpace, StepKind};

impl Checkable for Search {
    fn check_proof(&self, proof: &Exhausted, _: &mut Context) -> Result<Accepted, NotAccepted> {
        Ok(Accepted { unchecked: true, trusted: proof.methods.clone(), notes: Vec::new() })
    }

    fn check_refutation(
        &self,
        route: &Route,
        context: &mut Context,
    ) -> Result<Accepted, NotAccepted> {
        let reject = |why: &str| NotAccepted::Rejected(why.into());
        let space = &mut *(self.space)(&context.budget);
        let path = route.replay(space)?.ok_or_else(|| reject("the choices make no run"))?;
        let last = path.states.last().expect("a run has a state");
        if path.loop_start.is_some_and(|start| path.states[start] != *last) {
            return Err(reject("the loop does not return to its first state"));
        }
        let is_stuck = enabled(space, last)?.is_empty();
        let shows_fault = match self.question {
            Question::Deadlock => is_stuck && !space.has_ended(last),
            Question::Reaches(condition) | Question::ReachesForGood(condition) => {
                space.satisfies(last, condition)?
            }
            Question::LosesEnd if is_stuck => !space.has_ended(last),
            Question::Loses(goal) if is_stuck => !space.satisfies(last, goal)?,
            Question::LosesEnd | Question::Loses(_) => {
                let trusted = vec!["the search for a way on".into()];
                return Ok(Accepted { unchecked: true, trusted, notes: Vec::new() });
            }
            Question::Diverges => path.loop_start.is_some_and(|start| {
                path.moves[start + 1..].iter().all(|step| step.kind != StepKind::Visible)
            }),
            Question::Starves { trigger, response } => {
                let asked = route.turning_point.unwrap_or(0);
                let mut waits = match trigger {
                    Some(trigger) => space.satisfies(&path.states[asked], trigger)?,
                    None => asked == 0,
                };
                for state in &path.states[asked.min(path.loop_start.unwrap_or(asked))..] {
                    waits &= !space.satisfies(state, response)?;
                }
                waits && (is_stuck || is_fair(space, &path)?)
            }
        };
        shows_fault.then(Accepted::default).ok_or_else(|| reject("the run does not show the fault"))
    }
}

/// The processes that can step.
fn enabled(space: &mut dyn StateSpace, state: &[u32]) -> Result<Set<u32>, Stopped> {
    Ok(space.moves(state)?.iter().flat_map(|step| step.actors).collect())
}

/// Whether `path` has a loop in which each process steps or is unable to at some time.
fn is_fair(space: &mut dyn StateSpace, path: &Path) -> Result<bool, Stopped> {
    let Some(start) = path.loop_start else { return Ok(false) };
    let mut neglected = enabled(space, &path.states[start])?;
    for (state, step) in path.states.iter().zip(&path.moves).skip(start + 1) {
        let able = enabled(space, state)?;
        neglected.retain(|process| able.contains(process) && !step.actors.contains(process));
    }
    Ok(neglected.is_empty())
}
