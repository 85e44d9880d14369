//! Stages for liveness: a reduction to safety, and then any stage for safety.

use super::Goal;
use crate::Stage;
use quod_base::Stopped;
use quod_engine::{Countdown, InCone, KLiveness, Rlive};
use quod_model::{Context, Engine, Liveness, Outcome, Shared, Through};
use quod_term::Terms;
use quod_transform::{Blast, LivenessToSafety, Stabilize, SweepFair};

const L2S: &str = "l2s";
const K_LIVENESS: &str = "k-liveness";
const RLIVE: &str = "rlive";
const SWEEP: &str = "sweep";
const STABILIZE: &str = "stabilize";

/// A stage that is built anew for each model that it is given.
pub(super) struct Behind(pub Stage);

impl Behind {
    fn build<M: Goal>(&self, model: &M, terms: &Terms) -> Result<Box<dyn Engine<M>>, String> {
        model.engine(&self.0, terms, &Default::default())
    }
}

impl<M: Goal> Engine<M> for Behind {
    fn run(&mut self, model: &M, context: &mut Context) -> Result<Outcome<M>, Stopped> {
        self.build(model, &context.terms).map_err(Stopped::Declined)?.run(model, context)
    }
}

/// Whether `stage` is one for liveness alone.
pub(super) fn names_a_reduction(stage: &Stage) -> bool {
    let mut names = stage.transform.iter().chain([&stage.engine]);
    names.any(|name| [L2S, K_LIVENESS, RLIVE, STABILIZE].contains(&name.as_str()))
}

/// The system that the stages which start with `sweep` work on.
pub struct Cache {
    sweep: Shared<Liveness, SweepFair>,
}

impl Default for Cache {
    fn default() -> Self {
        Self { sweep: Shared::new(SweepFair) }
    }
}

impl Goal for Liveness {
    type Cache = Cache;

    fn portfolio(&self, terms: &Terms) -> &'static str {
        if Blast::handles(&self.sample(terms), terms) { "live-bits" } else { "live-words" }
    }

    fn engine(
        &self,
        stage: &Stage,
        terms: &Terms,
        cache: &Cache,
    ) -> Result<Box<dyn Engine<Self>>, String> {
        if let [first, rest @ ..] = &stage.transform[..]
            && first == SWEEP
        {
            if !Blast::handles(&self.sample(terms), terms) {
                return Err(
                    "`sweep` works on bits, and this model has integers, reals or wide arrays"
                        .into(),
                );
            }
            let rest = Stage { transform: rest.to_vec(), ..stage.clone() };
            return Ok(Box::new(cache.sweep.then(self.engine(&rest, terms, &Cache::default())?)));
        }
        if let Some(engine) = super::claims::symbolic(stage).filter(|_| stage.transform.is_empty())
        {
            return Ok(Box::new(engine));
        }
        let is_reduction = |name: &&str| [L2S, K_LIVENESS, RLIVE].contains(name);
        let names = stage.transform.iter().map(String::as_str).filter(|&name| name != STABILIZE);
        if let Some(early) = names.clone().next().filter(|first| !is_reduction(first)) {
            return Err(format!(
                "`{early}` does not apply to liveness; put `{L2S}` or `{K_LIVENESS}` before it"
            ));
        }
        let (mut reductions, rest): (Vec<&str>, Vec<&str>) = names.partition(is_reduction);
        let mut behind = Behind(Stage {
            transform: rest.into_iter().map(Into::into).collect(),
            ..stage.clone()
        });
        if [K_LIVENESS, RLIVE].contains(&stage.engine.as_str()) {
            reductions.push(&stage.engine);
            behind.0.engine = "ic3".into();
        }
        let sample = self.sample(terms);
        behind.build(&sample, terms)?;
        let is_finite =
            sample.system.variables.iter().all(|variable| terms.sort(variable.term).is_finite());
        let on_bits = Blast::handles(&sample, terms)
            && behind.0.transform.is_empty()
            && stage
                .solver
                .as_deref()
                .unwrap_or("auto")
                .parse::<quod_smt::SolverChoice>()?
                .blasts();
        let incremental = super::circuit::ic3(&behind.0).filter(|ic3| on_bits && !ic3.signals);
        reductions.dedup();
        let engine: Box<dyn Engine<Self>> = match reductions[..] {
            [] if is_finite || stage.engine == "bmc" => Box::new(Through(LivenessToSafety, behind)),
            [L2S] => Box::new(Through(LivenessToSafety, behind)),
            [K_LIVENESS] if let Some(ic3) = incremental => Box::new(Countdown(ic3)),
            [] | [K_LIVENESS] => Box::new(KLiveness(behind)),
            [RLIVE] => Box::new(Rlive(behind)),
            _ => {
                return Err(format!(
                    "`{}` and `{}` exclude each other",
                    reductions[0], reductions[1]
                ));
            }
        };
        Ok(if stage.transform.iter().any(|name| name == STABILIZE) {
            Box::new(InCone(Through(Stabilize, engine)))
        } else {
            Box::new(InCone(engine))
        })
    }
}
