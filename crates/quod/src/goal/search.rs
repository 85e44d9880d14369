//! Stages for state spaces.

use super::Goal;
use crate::Stage;
use quod_base::Budget;
use quod_engine::{Explicit, RandomRuns, Saturate};
use quod_model::{Engine, Search};
use quod_term::Terms;

impl Goal for Search {
    type Cache = ();

    fn portfolio(&self, _: &Terms) -> &'static str {
        if (self.space)(&Budget::unlimited()).network().is_some() {
            "processes"
        } else {
            "interleavings"
        }
    }

    fn engine(&self, stage: &Stage, _: &Terms, (): &()) -> Result<Box<dyn Engine<Self>>, String> {
        if let Some(name) = stage.transform.first() {
            return Err(format!("`{name}` does not apply to a parallel program"));
        }
        Ok(match stage.engine.as_str() {
            _ if let Some(engine) = explicit(stage) => Box::new(engine),
            "random" => Box::new(RandomRuns { bound: stage.bound }),
            "saturation" | "gsat" => Box::new(Saturate),
            name => {
                return Err(format!(
                    "there is no engine `{name}` for this model; try explicit, explicit-full, random and saturation"
                ));
            }
        })
    }
}

/// The search of single states that `stage` names, if it names one.
pub(crate) fn explicit(stage: &Stage) -> Option<Explicit> {
    let (name, threads) = (stage.engine.as_str(), stage.threads.max(1));
    matches!(name, "explicit" | "explicit-full").then_some(Explicit {
        reduces: name == "explicit",
        bound: stage.bound,
        threads,
    })
}
