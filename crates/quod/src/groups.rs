//! Checking the claims of a design. All safety properties start as one question.

use crate::infinite::solve_formula;
use crate::portfolio::{Solved, solve};
use crate::session::Session;
use crate::{Verdict, Witness};
use quod_base::Stopped;
use quod_check::{Checkable, NotAccepted};
use quod_engine::harvest;
use quod_model::{Claim, Liveness, Outcome, Safety, System, Trace};
use quod_term::{Term, Terms};
use quod_transform::Blast;
use std::time::Duration;

/// With this many safety properties together, those that fail easily are found in one go.
const MANY: usize = 8;

/// Answers every property of the session's design.
pub(crate) fn check(session: &mut Session<'_>) -> Result<(), String> {
    let properties = &session.task.properties;
    let (mut safety, others): (Vec<usize>, Vec<usize>) = (0..properties.len())
        .partition(|&position| matches!(properties[position].claim, Claim::Never(_)));
    if safety.len() >= MANY && session.options.is_default_method() {
        session.harvest(&safety);
        safety.retain(|&member| session.answers[member].verdict == Verdict::Unknown);
    }
    let groups = [safety].into_iter().chain(others.into_iter().map(|position| vec![position]));
    session.take_turns(groups, Session::attempt)
}

impl Session<'_> {
    /// Settles at least one of `members`, or says why not. The outer error is one of usage.
    fn attempt(&mut self, members: &[usize]) -> Result<Result<(), Stopped>, String> {
        let bads = self.bads(members);
        if let Claim::Satisfiable(horn) = &self.task.properties[members[0]].claim {
            let solved = solve(&**horn, &mut self.task.context, self.options, self.observer)?;
            return Ok(solved.map(|mut solved| {
                let witness = match &mut solved.outcome {
                    Outcome::Holds(solution) => Some(Witness::Solution(solution.clone())),
                    Outcome::Violated(steps) => {
                        Some(Witness::Derivation(std::mem::take(steps).into()))
                    }
                    Outcome::Unknown(_) => None,
                };
                self.settle(members[0], &solved, witness);
            }));
        }
        if bads.is_empty() {
            return self.attempt_liveness(members[0]);
        }
        let model = self.any_of(&bads);
        Ok(self.solve(&model)?.map(|solved| self.settle_safety(members, &model, &solved)))
    }

    /// What those of `members` forbid that are safety properties.
    fn bads(&self, members: &[usize]) -> Vec<Term> {
        let claims = members.iter().map(|&member| &self.task.properties[member].claim);
        claims
            .filter_map(|claim| if let Claim::Never(bad) = claim { Some(*bad) } else { None })
            .collect()
    }

    fn any_of(&mut self, bads: &[Term]) -> Safety {
        let system = self.task.design().system.clone();
        Safety::any_of(&system, bads, &mut self.task.context.terms)
    }

    /// Settles the safety properties that short or random runs violate.
    fn harvest(&mut self, members: &[usize]) {
        let bads = self.bads(members);
        let (model, context) = (self.any_of(&bads), &mut self.task.context);
        if !Blast::handles(&model, &context.terms) {
            return;
        }
        let budget = context.budget.part(2, Duration::MAX);
        let runs = context.on_budget(budget, |context| harvest(&model, &bads, context));
        // Whatever has stopped it will stop the portfolio too, which then says why.
        for run in runs.into_iter().flatten() {
            let outcome = Outcome::Violated(run);
            match model.check(&outcome, &mut self.task.context) {
                Ok(accepted) => {
                    let solved = Solved { outcome, accepted, stage: "harvest".into() };
                    self.settle_safety(members, &model, &solved)
                }
                Err(NotAccepted::Stopped(_)) => return,
                Err(NotAccepted::Rejected(why)) => {
                    self.observer.warning(&format!("harvest: {}", crate::goal::rejected(&why)))
                }
            }
        }
    }

    fn attempt_liveness(&mut self, member: usize) -> Result<Result<(), Stopped>, String> {
        let (system, context) = (self.task.design().system.clone(), &mut self.task.context);
        let solved = match &self.task.properties[member].claim {
            Claim::Justice(justice) => solve(
                &Liveness { system, justice: justice.clone() },
                context,
                self.options,
                self.observer,
            ),
            Claim::Temporal(formula) => {
                solve_formula(&system, formula, context, self.options, self.observer)
            }
            _ => unreachable!("not a liveness property"),
        };
        Ok(solved?.map(|solved| {
            let lasso = if let Outcome::Violated(lasso) = &solved.outcome {
                Some(lasso.clone())
            } else {
                None
            };
            self.settle(member, &solved, lasso.map(Witness::Trace));
        }))
    }

    /// `model` asks whether any of `members` fails.
    fn settle_safety(&mut self, members: &[usize], model: &Safety, solved: &Solved<Safety>) {
        match &solved.outcome {
            Outcome::Holds(invariant) => {
                // Each property's invariant includes the others, which its proof may lean on.
                let mut invariant = invariant.clone();
                if members.len() > 1 {
                    invariant.conjuncts.push(self.task.context.terms.not(model.bad));
                }
                let witness = Witness::Invariant(std::sync::Arc::new(invariant));
                members
                    .iter()
                    .for_each(|&member| self.settle(member, solved, Some(witness.clone())));
            }
            Outcome::Violated(trace) if members.len() == 1 => {
                self.settle(members[0], solved, Some(Witness::Trace(trace.clone())))
            }
            Outcome::Violated(trace) => {
                let mut open = members.to_vec();
                open.retain(|&member| self.answers[member].verdict == Verdict::Unknown);
                let bads = self.bads(&open);
                let lengths = first_failures(trace, &model.system, &bads, &self.task.context.terms);
                for ((member, bad), length) in open.into_iter().zip(bads).zip(lengths) {
                    let Some(length) = length else { continue };
                    let mut own =
                        trace.restricted_to(&model.system.cone(&self.task.context.terms, &[bad]));
                    own.steps.truncate(length);
                    self.settle(member, solved, Some(Witness::Trace(own)));
                }
            }
            Outcome::Unknown(_) => unreachable!("a portfolio reports that as stopped"),
        }
    }
}

/// For each of `bads`, the length of the shortest part of a checked trace that reaches it.
fn first_failures(
    trace: &Trace,
    system: &System,
    bads: &[Term],
    terms: &Terms,
) -> Vec<Option<usize>> {
    let mut lengths = vec![None; bads.len()];
    let replayed = trace.replay(system, terms, bads, |moment| {
        for (length, _) in lengths.iter_mut().zip(moment.values).filter(|(_, bad)| bad.is_true()) {
            length.get_or_insert(moment.number + 1);
        }
    });
    replayed.expect("the trace has been checked");
    lengths
}
