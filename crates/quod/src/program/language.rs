//! What a language adds to a [`Program`]: its own kind of witness.

use super::Program;
use crate::session::Session;
use crate::subject::Subject;
use crate::{Answer, Target, Validation};
use quod_base::{Diagnostic, Source};
use quod_model::Context;
use quod_story::Story;
use quod_term::Terms;
use std::path::Path;

/// A program in one imperative language.
pub(crate) trait Language {
    fn program(&self) -> &Program;

    /// Runs before the claims are checked.
    fn prepare(&self, _session: &mut Session<'_>) -> Result<(), String> {
        Ok(())
    }

    /// See [`Subject::witness`].
    fn witness(
        &self,
        answers: &[Answer],
        path: &Path,
        context: &mut Context,
    ) -> Result<Vec<u8>, String>;

    /// See [`Subject::validate`].
    fn validate(
        &self,
        witness: Source,
        context: &mut Context,
    ) -> Result<Vec<Validation>, Diagnostic>;

    /// See [`Subject::warnings`].
    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }
}

/// A [`Language`] as a [`Subject`].
pub(crate) struct Imperative<L>(pub L);

impl<L: Language> Subject for Imperative<L> {
    fn open_answers(&self) -> Vec<Answer> {
        self.0.program().open_answers()
    }

    fn check(&self, session: &mut Session<'_>) -> Result<(), String> {
        self.0.prepare(session)?;
        self.0.program().check(session)
    }

    fn evidence(&self, answer: &Answer, terms: &Terms) -> Story {
        super::evidence(answer, terms)
    }

    fn witness(
        &self,
        answers: &[Answer],
        path: &Path,
        context: &mut Context,
    ) -> Result<Vec<u8>, String> {
        self.0.witness(answers, path, context)
    }

    fn validate(
        &self,
        witness: Source,
        context: &mut Context,
    ) -> Result<Vec<Validation>, Diagnostic> {
        self.0.validate(witness, context)
    }

    fn convert(&self, target: Target, context: &mut Context) -> Result<Vec<u8>, String> {
        self.0.program().convert(target, context)
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warnings()
    }
}
