//! Stages for Horn clauses.

use super::Goal;
use crate::Stage;
use quod_base::Stopped;
use quod_check::{Checkable, NotAccepted};
use quod_engine::{Pdr, Simulate, Strengthen};
use quod_model::{
    Context, Engine, Horn, Lift, Outcome, Safety, Shared, Solution, Through, Transform,
};
use quod_smt::{BitSolver, has_only};
use quod_term::{Sort, Terms};
use quod_transform::{
    Accelerate, Inline, Locate, Merge, Quantify, Slice, ToSystem, one_step_invariant,
};
use std::time::{Duration, Instant};

type Boxed = Box<dyn Engine<Horn>>;

/// The least time that turning a proof on the system into a model may take.
const CONVERSION: Duration = Duration::from_millis(500);

/// The simplified clauses that all stages of one portfolio start from.
pub struct Cache(Shared<Horn, Inline>, Shared<Horn, Slice>);

impl Default for Cache {
    fn default() -> Self {
        Self(Shared::new(Inline::default()), Shared::new(Slice))
    }
}

impl Goal for Horn {
    type Cache = Cache;

    fn portfolio(&self, terms: &Terms) -> &'static str {
        let roots = self.roots();
        if has_only(terms, &roots, BitSolver::handles) {
            "horn-bits"
        } else if self.is_linear() && !has_only(terms, &roots, |sort| sort != Sort::Real) {
            "horn-reals"
        } else {
            "horn"
        }
    }

    fn engine(&self, stage: &Stage, terms: &Terms, cache: &Cache) -> Result<Boxed, String> {
        let on_clauses = |name: &&String| {
            ["locations", "invariants", "phases", "quantify", "segments", "accelerate", "merge"]
                .contains(&name.as_str())
        };
        let (outer, inner) =
            stage.transform.split_at(stage.transform.iter().take_while(on_clauses).count());
        let engine: Boxed = match (stage.engine.as_str(), inner) {
            ("ic3", []) => Box::new(Pdr),
            ("sim", []) => Box::new(Simulate { bound: stage.bound }),
            _ => {
                let transform = inner.iter().filter(|name| *name != "system").cloned().collect();
                let stage = Stage { transform, ..stage.clone() };
                // A system with the clauses' sorts shows at once whether the stage can work.
                let sample = quod_model::System { inputs: self.roots(), ..Default::default() };
                Safety { system: sample.into(), bad: true.into() }.engine(
                    &stage,
                    terms,
                    &Default::default(),
                )?;
                Box::new(OnSystem(stage))
            }
        };
        let engine = outer.iter().rfold(engine, |engine, name| match name.as_str() {
            "locations" => Box::new(Through(
                Locate,
                Through(Inline { explicit: true }, Through(Slice, engine)),
            )),
            "quantify" => Box::new(Through(Quantify, engine)),
            "merge" => Box::new(Through(Merge, engine)),
            "accelerate" => Box::new(Through(Accelerate, engine)),
            "segments" => Box::new(Through(
                Quantify,
                Through(Strengthen::Whole, Through(Strengthen::Segments, engine)),
            )),
            "phases" => Box::new(Through(Strengthen::Phases, engine)),
            _ => Box::new(Through(Strengthen::Whole, engine)),
        });
        Ok(Box::new(cache.0.then(cache.1.then(engine))))
    }
}

/// A stage for safety, run on linear clauses as a system.
struct OnSystem(Stage);

impl Engine<Horn> for OnSystem {
    fn run(&mut self, horn: &Horn, context: &mut Context) -> Result<Outcome<Horn>, Stopped> {
        let started = Instant::now();
        let (safety, layout) = ToSystem.apply(horn, context)?;
        let mut engine = safety
            .engine(&self.0, &context.terms, &Default::default())
            .map_err(Stopped::Declined)?;
        let proof = match engine.run(&safety, context)? {
            Outcome::Holds(proof) if !ToSystem::lifts(&safety, &proof, &context.terms) => proof,
            outcome => return layout.outcome(horn, &safety, outcome, context),
        };
        let budget = context.budget.part(8, CONVERSION.max(started.elapsed() / 4));
        let converted = context
            .on_budget(budget, |context| one_step_invariant(&safety, proof.clone(), context));
        if let Ok(formula) = converted {
            return Ok(Outcome::Holds(layout.model(horn, &safety, formula, &mut context.terms)));
        }
        match safety.check_proof(&proof, context) {
            Ok(_) => Ok(Outcome::Holds(Solution::Elsewhere(vec![
                "the simplification of the clauses and their translation to a system".into(),
            ]))),
            Err(NotAccepted::Stopped(stopped)) => Err(stopped),
            Err(NotAccepted::Rejected(why)) => Err(crate::goal::rejected(&why)),
        }
    }

    fn prepare(&mut self, horn: &Horn, context: &mut Context) -> Result<(), Stopped> {
        if horn.is_linear() {
            context.solver.prepare(&context.terms, &horn.roots())
        } else {
            ToSystem.apply(horn, context).map(drop)
        }
    }
}
