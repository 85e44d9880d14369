//! One stage's work: run the engine, then check what it found.

use crate::{Goal, Observer, Stage};
use quod_base::Stopped;
use quod_check::{Accepted, NotAccepted};
use quod_model::{Context, Engine, Model, Outcome};
use quod_smt::SolverChoice;
use quod_term::Terms;

/// A verdict whose witness the checker has accepted.
pub(crate) struct Solved<M: Model> {
    pub outcome: Outcome<M>,
    pub accepted: Accepted,
    pub stage: String,
}

/// A stage, ready to run.
pub(super) struct Attempt<M: Model> {
    pub stage: Stage,
    engine: Box<dyn Engine<M>>,
    solver: SolverChoice,
}

impl<M: Goal> Attempt<M> {
    pub fn new(model: &M, stage: Stage, terms: &Terms, cache: &M::Cache) -> Result<Self, String> {
        let solver = stage.solver.as_deref().map(str::parse).transpose()?.unwrap_or_default();
        Ok(Self { engine: model.engine(&stage, terms, cache)?, solver, stage })
    }

    fn enter(&self, context: &mut Context) {
        context.solver = self.solver.clone();
        context.seed = self.stage.seed;
    }

    /// Does the work that other stages share.
    pub fn prepare(&mut self, model: &M, context: &mut Context) -> Result<(), Stopped> {
        self.enter(context);
        let prepare = std::panic::AssertUnwindSafe(|| self.engine.prepare(model, context));
        std::panic::catch_unwind(prepare).unwrap_or_else(|_| Err(Stopped::Failed("crashed".into())))
    }

    /// Runs the engine. An engine that gives up has [`Stopped::Declined`] the model.
    pub fn search(&mut self, model: &M, context: &mut Context) -> Result<Outcome<M>, Stopped> {
        self.enter(context);
        match self.engine.run(model, context)? {
            Outcome::Unknown(reason) => Err(Stopped::Declined(reason)),
            outcome => Ok(outcome),
        }
    }

    /// Checks a witness with the built-in solvers, whichever solver found it.
    pub fn check(
        &self,
        model: &M,
        outcome: Outcome<M>,
        context: &mut Context,
    ) -> Result<Solved<M>, Stopped> {
        context.solver = SolverChoice::default();
        match model.check(&outcome, context) {
            Ok(accepted) => Ok(Solved { outcome, accepted, stage: self.stage.to_string() }),
            Err(NotAccepted::Stopped(stopped)) => Err(stopped),
            Err(NotAccepted::Rejected(why)) => Err(crate::goal::rejected(&why)),
        }
    }
}

/// The stages that have ended without an answer.
pub(super) struct Failures<'a> {
    pub observer: &'a mut dyn Observer,
    stages: usize,
    ends: Vec<(String, Stopped)>,
}

impl<'a> Failures<'a> {
    pub fn new(observer: &'a mut dyn Observer, stages: usize) -> Self {
        Self { observer, stages, ends: Vec::new() }
    }

    pub fn record(&mut self, stage: &Stage, stopped: Stopped) {
        if matches!(stopped, Stopped::Failed(_)) || stopped == Stopped::Memory && self.stages > 1 {
            self.observer.warning(&format!("{stage}: {stopped}"));
        }
        self.ends.push((stage.to_string(), stopped));
    }

    /// Why there is no answer.
    pub fn summary(self) -> Stopped {
        match self.ends.first() {
            Some((_, first)) if self.ends.iter().all(|(_, other)| other == first) => first.clone(),
            _ => {
                let reasons: Vec<String> = self
                    .ends
                    .iter()
                    .map(|(stage, stopped)| format!("{stage}: {stopped}"))
                    .collect();
                Stopped::Declined(reasons.join("; "))
            }
        }
    }
}
