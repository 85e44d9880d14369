//! Searches of a [`quod_model::System`], state by state.

mod domains;
mod label;
mod rules;
mod space;

use super::explore::{Graph, Means, Plan, Reduction, explore};
use super::{Explicit, SHORTENING_TIME};
use crate::AsSafety;
use crate::claims::Rounds;
use crate::gsat::FlagFirstMoment;
use quod_base::Stopped;
use quod_model::{Claim, Claims, Context, Engine, Evidence, Findings, Invariant, Liveness};
use quod_model::{Outcome, Safety, Through};
use space::{Choosing, Space};
use std::time::Instant;

/// The proof must be an invariant, so no step is left out.
impl Engine<Safety> for Explicit {
    fn run(&mut self, model: &Safety, context: &mut Context) -> Result<Outcome<Safety>, Stopped> {
        let engine = Self { reduces: false, ..*self };
        Through(FlagFirstMoment, Reach { engine, lacks_proof: false }).run(model, context)
    }
}

impl Explicit {
    fn search(
        &self,
        space: &mut Space,
        plan: Plan,
        context: &mut Context,
    ) -> Result<(Graph, Option<u32>), Stopped> {
        let means = Means { threads: self.threads, most_states: self.bound.unwrap_or(usize::MAX) };
        explore(space, plan, means, context)
    }
}

/// The model's constraints must imply what its initial condition says of inputs.
struct Reach {
    engine: Explicit,
    /// Whether the last search has left out states, so that its invariant is a mere placeholder.
    lacks_proof: bool,
}

impl Reach {
    fn find(&mut self, model: &Safety, context: &mut Context) -> Result<Outcome<Safety>, Stopped> {
        let started = Instant::now();
        let mut space = Space::new(&model.system, &[model.bad], Choosing::Late, context)?;
        let reduces = self.engine.reduces && space.is_concurrent();
        let plan = Plan {
            reduction: if reduces { Reduction::KeepingViews } else { Reduction::None },
            stops_at_deadlock: false,
            stops_at: Some(0),
            keeps_edges: false,
        };
        let (graph, stop) = self.engine.search(&mut space, plan, context)?;
        self.lacks_proof = graph.is_reduced;
        let mut route = match stop {
            Some(state) => graph.run_to(state),
            None if graph.is_reduced => {
                return Ok(Outcome::Holds(Invariant { conjuncts: Vec::new(), depth: 1 }));
            }
            None => return space.invariant(&graph, context).map(Outcome::Holds),
        };
        if graph.is_reduced {
            // A reduced search takes steps that the fault does not need.
            let budget = context.budget.part(4, SHORTENING_TIME.max(started.elapsed()));
            let full = Plan { reduction: Reduction::None, ..plan };
            let search = |context: &mut Context| self.engine.search(&mut space, full, context);
            if let Ok((graph, Some(state))) = context.on_budget(budget, search) {
                route = graph.run_to(state);
            }
        }
        space.trace(&route, 0).map(Outcome::Violated)
    }
}

impl Engine<Safety> for Reach {
    fn run(&mut self, model: &Safety, context: &mut Context) -> Result<Outcome<Safety>, Stopped> {
        match self.find(model, context) {
            Err(Stopped::Declined(reason)) => Ok(Outcome::Unknown(reason)),
            found => found,
        }
    }
}

/// Decides invariants by a search with partial-order reduction, and CTL on the graph of all states.
/// The claims that LTL can say go to an engine for liveness, whose answers can be checked.
pub struct Enumerated<L>(pub Explicit, pub L);

impl<L: Engine<Liveness>> Engine<Claims> for Enumerated<L> {
    fn run(&mut self, model: &Claims, context: &mut Context) -> Result<Outcome<Claims>, Stopped> {
        let branches = |claim: &Claim| {
            claim.linear().is_none() && (claim.bad().is_none() || !model.system.fairness.is_empty())
        };
        let formula = |position: usize| match &model.claims[position] {
            claim @ Claim::Branching(formula) if branches(claim) => Some(formula),
            _ => None,
        };
        let own = Vec::from_iter((0..model.claims.len()).filter(|&own| formula(own).is_some()));
        // They come last, since giving up on them ends the work on all claims.
        if own.len() == model.claims.len() {
            let decide = |position: usize, context: &mut Context| {
                let formula = formula(position).expect("a formula of CTL");
                label::decide(&self.0, &model.system, formula, context)
                    .map(|evidence| quod_model::Finding::new(position, evidence))
            };
            let settled =
                Rounds { patient: false, started: Instant::now() }.run(own, context, decide)?;
            return Ok(Findings { settled, survey: None }.into());
        }
        let mut reach = Reach { engine: self.0, lacks_proof: false };
        let mut outcome =
            AsSafety(Through(FlagFirstMoment, &mut reach), &mut self.1).run(model, context)?;
        if let (Outcome::Holds(found) | Outcome::Violated(found), true) =
            (&mut outcome, reach.lacks_proof)
        {
            let unproved = found.settled.iter_mut().map(|finding| &mut finding.evidence);
            unproved
                .filter(|evidence| matches!(evidence, Evidence::Invariant(_)))
                .for_each(|evidence| *evidence = Evidence::FixedPoint);
        }
        Ok(outcome)
    }
}
