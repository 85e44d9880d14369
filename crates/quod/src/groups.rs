//! Checking the claims of a design. All safety properties start as one question.

use crate::Witness;
use crate::infinite::solve_formula;
use crate::portfolio::{Solved, solve};
use crate::session::Session;
use quod_base::Stopped;
use quod_model::{Claim, Liveness, Outcome, Safety, Trace};
use quod_term::Term;

/// Answers every property of the session's design.
pub(crate) fn check(session: &mut Session<'_>) -> Result<(), String> {
    let properties = &session.task.properties;
    let (safety, others): (Vec<usize>, Vec<usize>) = (0..properties.len())
        .partition(|&position| matches!(properties[position].claim, Claim::Never(_)));
    let groups = [safety].into_iter().chain(others.into_iter().map(|position| vec![position]));
    session.take_turns(groups, Session::attempt)
}

impl Session<'_> {
    /// Settles at least one of `members`, or says why not. The outer error is one of usage.
    fn attempt(&mut self, members: &[usize]) -> Result<Result<(), Stopped>, String> {
        let claims = members.iter().map(|&member| &self.task.properties[member].claim);
        let bads: Vec<Term> = claims
            .filter_map(|claim| if let Claim::Never(bad) = claim { Some(*bad) } else { None })
            .collect();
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
        let bad = self.task.context.terms.or(bads.clone());
        let system = self.task.design().system.cone(&self.task.context.terms, &[bad]);
        let model = Safety { system: system.into(), bad };
        let solved = solve(&model, &mut self.task.context, self.options, self.observer)?;
        Ok(solved.map(|solved| self.settle_safety(members, &bads, &solved)))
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

    fn settle_safety(&mut self, members: &[usize], bads: &[Term], solved: &Solved<Safety>) {
        match &solved.outcome {
            Outcome::Holds(invariant) => {
                // Each property's invariant includes the others, which its proof may lean on.
                let mut invariant = invariant.clone();
                if members.len() > 1 {
                    let any = self.task.context.terms.or(bads.iter().copied());
                    invariant.conjuncts.push(self.task.context.terms.not(any));
                }
                let witness = Witness::Invariant(std::sync::Arc::new(invariant));
                members
                    .iter()
                    .for_each(|&member| self.settle(member, solved, Some(witness.clone())));
            }
            Outcome::Violated(trace) => {
                for (&member, length) in members.iter().zip(self.first_failures(trace, bads)) {
                    if let Some(length) = length {
                        let steps = trace.steps[..length].to_vec();
                        self.settle(
                            member,
                            solved,
                            Some(Witness::Trace(Trace {
                                steps,
                                initial: trace.initial.clone(),
                                loop_start: None,
                            })),
                        );
                    }
                }
            }
            Outcome::Unknown(_) => unreachable!("a portfolio reports that as stopped"),
        }
    }

    /// For each of `bads`, the length of the shortest part of a checked trace that reaches it.
    fn first_failures(&self, trace: &Trace, bads: &[Term]) -> Vec<Option<usize>> {
        if bads.len() == 1 {
            return vec![Some(trace.steps.len())];
        }
        let mut lengths = vec![None; bads.len()];
        let replayed =
            trace.replay(&self.task.design().system, &self.task.context.terms, bads, |moment| {
                for (length, _) in
                    lengths.iter_mut().zip(moment.values).filter(|(_, bad)| bad.is_true())
                {
                    length.get_or_insert(moment.number + 1);
                }
            });
        replayed.expect("the trace has been checked");
        lengths
    }
}
