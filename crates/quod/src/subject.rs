//! Inputs that ask questions of their own, beyond the claims of a [`quod_model::Design`].

use crate::session::Session;
use crate::{Answer, Target, Validation};
use quod_base::{Diagnostic, Source};
use quod_model::Context;
use quod_story::Story;
use quod_term::Terms;
use std::path::Path;

/// A model with its chosen properties, which knows how to check them and to show the results.
pub(crate) trait Subject {
    /// One `unknown` answer for each property, in source order.
    fn open_answers(&self) -> Vec<Answer>;

    /// Settles or gives up each of the session's answers. Fails only if its options cannot work.
    fn check(&self, session: &mut Session<'_>) -> Result<(), String>;

    /// The witness in the user's own terms.
    fn evidence(&self, answer: &Answer, terms: &Terms) -> Story;

    /// The content of the witness file at `path`, or the reason why there is none.
    fn witness(
        &self,
        answers: &[Answer],
        path: &Path,
        context: &mut Context,
    ) -> Result<Vec<u8>, String>;

    /// Checks a witness file.
    fn validate(
        &self,
        witness: Source,
        context: &mut Context,
    ) -> Result<Vec<Validation>, Diagnostic>;

    /// The model in another format, or the reason why that cannot say it.
    fn convert(&self, target: Target, context: &mut Context) -> Result<Vec<u8>, String>;

    /// What the user should know of the input, whatever is checked.
    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }
}

/// The properties among `known` that have the `wanted` names, or else all. A refusal speaks of `owner`.
pub(crate) fn chosen<T: Copy>(
    wanted: &[String],
    known: &[(&'static str, T)],
    owner: &str,
) -> Result<Vec<(&'static str, T)>, Diagnostic> {
    let named = |name: &String| {
        known.iter().find(|own| own.0 == name).copied().ok_or_else(|| {
            let names = Vec::from_iter(known.iter().map(|own| own.0)).join(", ");
            Diagnostic::about(name, format!("{owner} has no such property; try {names}"))
        })
    };
    if wanted.is_empty() { Ok(known.into()) } else { wanted.iter().map(named).collect() }
}
