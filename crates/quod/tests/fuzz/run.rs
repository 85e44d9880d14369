//! Running one stage on one random system.

use quod::model::{Context, Outcome};
use quod::{Budget, Goal, Stage, Stopped};

/// Deep enough for nearly every trace of these systems.
pub const BOUND: usize = 10;

pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("QUOD_FUZZ_SYSTEMS").map_or(usual, |count| count.parse().unwrap())
}

/// Whether the stage finds a violation; `None` if it gives up. Its witness must be accepted.
pub fn verdict(model: &impl Goal, stage: &Stage, context: &mut Context, seed: u64) -> Option<bool> {
    let mut engine = model.engine(stage, &context.terms, &Default::default()).unwrap();
    context.solver = stage.solver.as_deref().unwrap_or("auto").parse().unwrap();
    let outcome = match engine.run(model, context) {
        Err(Stopped::Timeout) => Outcome::Unknown("timeout".into()),
        // Simplification may have left no program counter.
        Err(Stopped::Declined(why)) if stage.transform == ["locations"] => Outcome::Unknown(why),
        result => result.unwrap_or_else(|stopped| panic!("seed {seed}, {stage}: {stopped}")),
    };
    context.budget = Budget::unlimited();
    context.solver = Default::default();
    model.check(&outcome, context).unwrap_or_else(|why| panic!("seed {seed}, {stage}: {why:?}"));
    match outcome {
        Outcome::Holds(_) => Some(false),
        Outcome::Violated(_) => Some(true),
        Outcome::Unknown(_) => None,
    }
}
