//! Stages for several claims about one system, CTL among them.

use super::Goal;
use super::liveness::{Behind, names_a_reduction};
use crate::Stage;
use quod_engine::{AsLiveness, AsSafety, Enumerated, Symbolic};
use quod_model::{Claims, Engine, Liveness, Safety};
use quod_term::{Term, Terms};

/// The engine on binary decision diagrams that `stage` names, if it names one.
pub(super) fn symbolic(stage: &Stage) -> Option<Symbolic> {
    match stage.engine.as_str() {
        "bdd" => Some(Symbolic { backward: false }),
        "bdd-backward" => Some(Symbolic { backward: true }),
        _ => None,
    }
}

impl Goal for Claims {
    type Cache = ();

    fn portfolio(&self, _: &Terms) -> &'static str {
        if self.claims.iter().all(|claim| claim.bad().is_some()) {
            "claims-safety"
        } else {
            "claims"
        }
    }

    fn engine(
        &self,
        stage: &Stage,
        terms: &Terms,
        (): &(),
    ) -> Result<Box<dyn Engine<Self>>, String> {
        if let Some(engine) = symbolic(stage).filter(|_| stage.transform.is_empty()) {
            return Ok(Box::new(engine));
        }
        let system = self.system.clone();
        if names_a_reduction(stage) {
            Liveness { system, justice: Vec::new() }.engine(stage, terms, &Default::default())?;
            return Ok(Box::new(AsLiveness(Behind(stage.clone()))));
        }
        Safety { system, bad: Term::FALSE }.engine(stage, terms, &Default::default())?;
        let transform = ["l2s".to_owned()].into_iter().chain(stage.transform.clone()).collect();
        let lasso = Stage { transform, ..stage.clone() };
        if let Some(engine) = super::explicit(stage).filter(|_| stage.transform.is_empty()) {
            return Ok(Box::new(Enumerated(engine, Behind(lasso))));
        }
        Ok(Box::new(AsSafety(Behind(stage.clone()), Behind(lasso))))
    }
}
