//! Breaches. The run is replayed, and the specification follows it as a plain set of states.

use crate::{Accepted, Checkable, NotAccepted};
use quod_base::{Budget, Map, Set, Stopped};
use quod_model::{Breach, Context, Demand, Exhausted, Flaw, Move, Observation, Path, Refinement};
use quod_model::{StateSpace, StepKind, Successors};
use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

type State = Vec<u32>;
type States = BTreeSet<State>;

impl Checkable for Refinement {
    fn check_proof(&self, proof: &Exhausted, _: &mut Context) -> Result<Accepted, NotAccepted> {
        Ok(Accepted { unchecked: true, trusted: proof.methods.clone(), notes: Vec::new() })
    }

    fn check_refutation(
        &self,
        breach: &Breach,
        context: &mut Context,
    ) -> Result<Accepted, NotAccepted> {
        let space = &mut *(self.implementation)(&context.budget)?;
        breaching_path(self, breach, space, &context.budget).map(|_| Accepted::default())
    }
}

/// The steps of a state, each with its event unless that is internal.
fn steps(
    space: &mut dyn StateSpace,
    state: &[u32],
) -> Result<Vec<(Option<String>, State)>, Stopped> {
    let mut all = Successors::default();
    space.successors(state, &mut all)?;
    Ok(all.iter().map(|(step, next)| (seen(space, step), next.to_vec())).collect())
}

fn seen(space: &mut dyn StateSpace, step: Move) -> Option<String> {
    match step.kind {
        StepKind::Visible => Some(space.event(step.label).to_string()),
        StepKind::Termination => Some(Breach::TICK.into()),
        StepKind::Internal | StepKind::Guess => None,
    }
}

/// What a state cannot refuse, unless it is about to leave by itself.
fn accepted(
    space: &mut dyn StateSpace,
    state: &[u32],
) -> Result<Option<BTreeSet<String>>, Stopped> {
    let events: Vec<Option<String>> =
        steps(space, state)?.into_iter().map(|(event, _)| event).collect();
    let ends = events.iter().flatten().any(|event| event == Breach::TICK);
    Ok(if ends { Some([Breach::TICK.into()].into()) } else { events.into_iter().collect() })
}

/// Whether `state` is stable, and accepts no more than `most`.
fn is_within(
    space: &mut dyn StateSpace,
    state: &[u32],
    most: &BTreeSet<String>,
) -> Result<bool, Stopped> {
    Ok(accepted(space, state)?.is_some_and(|own| own.is_subset(most)))
}

/// What internal steps lead to from `kernel`, and whether they can go on for ever.
fn closure(
    space: &mut dyn StateSpace,
    kernel: States,
    budget: &Budget,
) -> Result<(States, bool), Stopped> {
    let (mut before, mut left) =
        (Map::<State, Vec<State>>::default(), Map::<State, usize>::default());
    let mut pending = Vec::from_iter(kernel);
    while let Some(state) = pending.pop() {
        if let Entry::Vacant(count) = left.entry(state.clone()) {
            budget.poll()?;
            let after: Vec<State> = steps(space, &state)?
                .into_iter()
                .filter(|step| step.0.is_none())
                .map(|step| step.1)
                .collect();
            after
                .iter()
                .for_each(|next| before.entry(next.clone()).or_default().push(state.clone()));
            count.insert(after.len());
            pending.extend(after);
        }
    }
    // A state comes to rest if all its internal steps lead to states that do.
    pending.extend(left.iter().filter(|&(_, &count)| count == 0).map(|(state, _)| state.clone()));
    while let Some(resting) = pending.pop() {
        for state in before.remove(&resting).unwrap_or_default() {
            let count = left.get_mut(&state).expect("it has been seen");
            *count -= 1;
            pending.extend((*count == 0).then_some(state));
        }
    }
    Ok((left.keys().cloned().collect(), left.values().any(|&count| count > 0)))
}

struct Judge<'a> {
    model: &'a Refinement,
    /// The specification, or a copy of a process that should be deterministic.
    other: Option<Box<dyn StateSpace>>,
    budget: &'a Budget,
}

impl Judge<'_> {
    /// Whether the run `path` of `space` has `flaw`.
    fn confirms(
        &mut self,
        space: &mut dyn StateSpace,
        path: &Path,
        flaw: &Flaw,
    ) -> Result<bool, Stopped> {
        let (demand, last) = (self.model.demand, &path.states[path.states.len() - 1]);
        let has_ended = path.moves[1..].iter().any(|step| step.kind == StepKind::Termination);
        let Some(allowed) = self.follow(space, path)? else { return Ok(false) };
        let (own, mut refuses_as_much, mut offers) =
            (accepted(space, last)?, Vec::new(), Set::default());
        if let (Some(other), Some(own)) = (&mut self.other, &own) {
            for state in &allowed {
                offers
                    .extend(steps(&mut **other, state)?.into_iter().filter_map(|(event, _)| event));
                refuses_as_much
                    .extend(accepted(&mut **other, state)?.filter(|theirs| theirs.is_subset(own)));
            }
        }
        Ok(match (flaw, demand, own) {
            (Flaw::Event, Demand::Refines(_), _) => allowed.is_empty(),
            _ if has_ended => false,
            (Flaw::Divergence(start), ..) => {
                let mut cycle = path.moves.iter().skip(start.saturating_add(1)).peekable();
                let is_internal =
                    cycle.peek().is_some() && cycle.all(|&step| seen(space, step).is_none());
                self.model.sees_divergence && is_internal && path.states[*start] == *last
            }
            (Flaw::Deadlock, Demand::DeadlockFree, Some(own)) => own.is_empty(),
            (Flaw::Refusal, Demand::Refines(observation), Some(_)) => {
                observation != Observation::Traces && refuses_as_much.is_empty()
            }
            (Flaw::Revival(event), Demand::Refines(Observation::Revivals), Some(own)) => {
                own.contains(event) && !refuses_as_much.iter().any(|theirs| theirs.contains(event))
            }
            (Flaw::Nondeterminism(event), Demand::Deterministic, Some(own)) => {
                !own.contains(event) && offers.contains(event)
            }
            _ => false,
        })
    }

    /// The states of the other process after what is observed of `path`. `None` if it allows anything.
    fn follow(
        &mut self,
        space: &mut dyn StateSpace,
        path: &Path,
    ) -> Result<Option<States>, Stopped> {
        let Some(other) = self.other.as_deref_mut() else { return Ok(Some(States::new())) };
        let may_diverge = self.model.sees_divergence && self.model.specification.is_some();
        let mut first = Successors::default();
        other.initial(&mut first)?;
        let (mut allowed, mut diverges) =
            closure(other, first.iter().map(|(_, state)| state.to_vec()).collect(), self.budget)?;
        for (state, &step) in path.states.iter().zip(&path.moves[1..]) {
            let Some(event) = seen(space, step).filter(|_| !(diverges && may_diverge)) else {
                continue;
            };
            let is_tested = self.model.demand == Demand::Refines(Observation::RefusalTests);
            let most =
                accepted(space, state)?.filter(|own| is_tested && !own.contains(Breach::TICK));
            let mut kernel = States::new();
            for state in &allowed {
                if most.as_ref().map_or(Ok(true), |most| is_within(other, state, most))? {
                    kernel.extend(
                        steps(other, state)?
                            .into_iter()
                            .filter(|step| step.0.as_ref() == Some(&event))
                            .map(|step| step.1),
                    );
                }
            }
            (allowed, diverges) = closure(other, kernel, self.budget)?;
        }
        Ok(Some(allowed).filter(|_| !(diverges && may_diverge)))
    }
}

/// A run of `space`, which is the implementation, that fits the description and has its flaw.
pub fn breaching_path(
    model: &Refinement,
    breach: &Breach,
    space: &mut dyn StateSpace,
    budget: &Budget,
) -> Result<Path, NotAccepted> {
    let copy = (model.demand == Demand::Deterministic).then_some(&model.implementation);
    let other = model.specification.as_ref().or(copy).map(|make| make(budget)).transpose()?;
    let (mut judge, mut path, mut all) =
        (Judge { model, other, budget }, Path::default(), Successors::default());
    if let Flaw::Divergence(start) = breach.flaw {
        path.loop_start = Some(start);
    }
    space.initial(&mut all)?;
    let mut pending: Vec<(usize, Move, State)> =
        all.iter().map(|(step, state)| (0, step, state.to_vec())).collect();
    let mut tried = Set::default();
    while let Some((length, step, state)) = pending.pop() {
        budget.poll()?;
        if !tried.insert((length, state.clone())) {
            continue;
        }
        path.states.splice(length.., [state]);
        path.moves.splice(length.., [step]);
        let Some(wanted) = breach.steps.get(length) else {
            if judge.confirms(space, &path, &breach.flaw)? {
                return Ok(path);
            }
            continue;
        };
        all.clear();
        space.successors(&path.states[length], &mut all)?;
        let fits = |(step, _): &(Move, &[u32])| {
            (step.kind, step.actors) == (wanted.kind, wanted.actors)
                && space.event(step.label).to_string() == wanted.event
        };
        let mut ways: Vec<_> =
            all.iter().filter(fits).map(|(step, next)| (length + 1, step, next.to_vec())).collect();
        if let Some(last) = ways.len().checked_sub(1) {
            ways.swap(wanted.hint.min(last), last);
        }
        pending.extend(ways);
    }
    Err(NotAccepted::Rejected("no run with these steps has that flaw".into()))
}
