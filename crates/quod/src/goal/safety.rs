//! Stages for safety properties.

use super::{Goal, circuit};
use crate::Stage;
use quod_engine::{Bmc, Induction};
use quod_model::{Engine, Safety};
use quod_term::Terms;
use quod_transform::Blast;

impl Goal for Safety {
    type Cache = circuit::Cache;

    fn portfolio(&self, terms: &Terms) -> &'static str {
        if Blast::handles(self, terms) { "bits" } else { "words" }
    }

    fn engine(
        &self,
        stage: &Stage,
        terms: &Terms,
        cache: &Self::Cache,
    ) -> Result<Box<dyn Engine<Self>>, String> {
        if Blast::handles(self, terms)
            && let Some(engine) = circuit::engine(stage, &stage.transform, Some(cache))?
        {
            return Ok(engine);
        }
        Ok(match stage.engine.as_str() {
            "bmc" => Box::new(Bmc { bound: stage.bound }),
            name @ ("kind" | "kind-step") => {
                Box::new(Induction { bound: stage.bound, step_first: name != "kind" })
            }
            name => return Err(format!("there is no engine `{name}` for this model")),
        })
    }
}
