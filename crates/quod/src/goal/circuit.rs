//! Stages that answer a safety property by turning its system into a circuit.

use crate::Stage;
use quod_engine::{Bmc, Ic3, Induction, Simulation};
use quod_model::{Circuit, Engine, Safety, Shared, Through};
use quod_transform::{Blast, Cone, Sweep};

/// The circuits that all bit-level stages of one portfolio start from.
pub struct Cache {
    blast: Shared<Safety, Blast>,
    cone: Shared<Circuit, Cone>,
}

impl Default for Cache {
    fn default() -> Self {
        Self { blast: Shared::new(Blast), cone: Shared::new(Cone) }
    }
}

/// The variant of IC3 that `stage` names, if it names one.
pub fn ic3(stage: &Stage) -> Option<Ic3> {
    Some(match stage.engine.as_str() {
        "ic3" => Ic3::default(),
        "ic3-ctg" => Ic3 { eager: true, ..Ic3::default() },
        "ic3-signals" => Ic3 { signals: true, ..Ic3::default() },
        "ic3-local" => Ic3 { localise: true, ..Ic3::default() },
        _ => return None,
    })
}

/// The bit-level engine of `stage` behind `transforms`, or `None` if the stage's engine does not
/// work on bits. `cache` may be given only if the engine will run on the portfolio's own model.
pub fn engine(
    stage: &Stage,
    transforms: &[String],
    cache: Option<&Cache>,
) -> Result<Option<Box<dyn Engine<Safety>>>, String> {
    let engine: Box<dyn Engine<Circuit>> = match stage.engine.as_str() {
        "bmc" => Box::new(Bmc { bound: stage.bound }),
        name @ ("kind" | "kind-step") => {
            Box::new(Induction { bound: stage.bound, step_first: name != "kind" })
        }
        _ if let Some(ic3) = ic3(stage) => Box::new(ic3),
        "sim" => Box::new(Simulation { bound: stage.bound }),
        _ => return Ok(None),
    };
    let engine: Box<dyn Engine<Circuit>> = match transforms {
        [] => engine,
        [name] if name == "sweep" => Box::new(Through(Sweep, engine)),
        _ => {
            return Err(format!(
                "circuits have the transformation `sweep`, not `{}`",
                transforms.join(",")
            ));
        }
    };
    Ok(Some(match cache {
        Some(cache) => Box::new(cache.blast.then(cache.cone.then(engine))),
        None => Box::new(Through(Blast, Through(Cone, engine))),
    }))
}
