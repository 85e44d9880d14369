//! The kinds of question that a portfolio can answer, and the engines that a stage's names stand for.

mod circuit;
mod claims;
mod code;
mod horn;
mod liveness;
mod refinement;
mod safety;
mod search;

pub(crate) use search::explicit;

use crate::Stage;
use quod_check::Checkable;
use quod_model::Engine;
use quod_term::{HasTerms, Terms};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A witness that a worker can send to its parent.
pub trait Portable: HasTerms + Serialize + DeserializeOwned {}

impl<T: HasTerms + Serialize + DeserializeOwned> Portable for T {}

/// A model that portfolios run on.
pub trait Goal: Checkable<Proof: Portable, Refutation: Portable> + 'static {
    /// What the engines of one portfolio share.
    type Cache: Default;

    /// The name of the built-in portfolio that suits this model.
    fn portfolio(&self, terms: &Terms) -> &'static str;

    /// The engine that `stage` names, or the reason why that cannot work on this model.
    fn engine(
        &self,
        stage: &Stage,
        terms: &Terms,
        cache: &Self::Cache,
    ) -> Result<Box<dyn Engine<Self>>, String>;
}

/// Why a stage has failed whose witness the checker rejects.
pub(crate) fn rejected(why: &str) -> quod_base::Stopped {
    quod_base::Stopped::Failed(format!(
        "its witness was rejected and dropped ({why}); this is a bug in quod"
    ))
}
