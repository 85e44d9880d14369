//! The stage for refinement.

use super::Goal;
use crate::Stage;
use quod_engine::Refine;
use quod_model::{Engine, Refinement};
use quod_term::Terms;

impl Goal for Refinement {
    type Cache = ();

    fn portfolio(&self, _: &Terms) -> &'static str {
        "refinement"
    }

    fn engine(&self, stage: &Stage, _: &Terms, (): &()) -> Result<Box<dyn Engine<Self>>, String> {
        match (stage.engine.as_str(), stage.transform.first()) {
            ("refine" | "explicit", None) => Ok(Box::new(Refine)),
            (_, Some(name)) => Err(format!("`{name}` does not apply to refinement")),
            (name, None) => Err(format!("there is no engine `{name}` for refinement; try refine")),
        }
    }
}
