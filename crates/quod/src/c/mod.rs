//! C programs.

mod definition;
mod harness;
pub(crate) mod properties;
mod schedule;
mod witness;

pub use definition::TaskDefinition;

use crate::format::Parsed;
use crate::mpi::Mpi;
use crate::program::{Claim, Evidence, Imperative, Language, Program};

use crate::{Answer, Reading, Validation};
use quod_base::{Diagnostic, Source};

use quod_lang_c::{DataModel, Settings};
use quod_model::Context;

use std::path::Path;

pub(crate) struct C {
    program: Program,
    settings: Settings,
    has_threads: bool,
    sources: Vec<Source>,
    /// See [`quod_lang_c::Program::hooks`].
    hooks: Vec<(String, &'static str)>,
}

impl C {
    pub fn read(sources: &[Source], reading: &Reading) -> Result<Parsed, Diagnostic> {
        let mut settings = Settings {
            includes: reading.includes.clone(),
            defines: reading.defines.clone(),
            ..Settings::default()
        };
        let wanted = if Mpi::is_asked(reading) { &[][..] } else { &reading.properties };
        let mut claims = properties::claims(wanted, &mut settings)?;
        settings.has_threads = claims.iter().any(|claim| claim.0 == properties::OF_THREADS[1].0);
        settings.parks = settings.has_threads || wanted.is_empty();
        settings.entry = reading.entry.clone().unwrap_or(settings.entry);
        settings.data_model = match reading.data_model {
            Some(crate::DataModel::Ilp32) => DataModel::Ilp32,
            _ => DataModel::Lp64,
        };
        let quod_lang_c::Program { code, hooks } = quod_lang_c::read(sources, &settings)?;
        if Mpi::suits(&code, reading) {
            return Mpi::subject(code, reading, false, &sources[0]).map(Parsed::subject);
        }
        let has_threads = code.has_threads();
        claims.extend(
            properties::OF_THREADS.into_iter().filter(|_| has_threads && wanted.is_empty()),
        );
        let program =
            Program { claims: Claim::all(code, claims.iter().map(|known| (known.0, known.1))) };
        let sources = sources.to_vec();
        Ok(Parsed::subject(Imperative(Self { program, settings, has_threads, sources, hooks })))
    }

    /// Reads the program that a task definition of SV-COMP names. The command line overrides it.
    pub fn read_task(definition: &Source, reading: &Reading) -> Result<Parsed, Diagnostic> {
        let (sources, reading) = definition::task(definition, reading)?;
        Self::read(&sources, &reading)
    }
}

impl Language for C {
    fn program(&self) -> &Program {
        &self.program
    }

    fn witness(
        &self,
        answers: &[Answer],
        path: &Path,
        context: &mut Context,
    ) -> Result<Vec<u8>, String> {
        let found = || {
            answers
                .iter()
                .zip(&self.program.claims)
                .filter_map(|(answer, claim)| Some((claim, answer.native::<Evidence>()?)))
        };
        let (claim, evidence) = found()
            .find(|entry| matches!(entry.1, Evidence::Run(..)))
            .or(found().next())
            .ok_or("no property is decided")?;
        let is_harness =
            path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("c"));
        let text = match evidence {
            _ if self.has_threads && is_harness => {
                return Err("a harness cannot force a schedule".into());
            }
            Evidence::Run(question, run) if self.has_threads => {
                schedule::write(self, claim, question, run)
            }
            _ if !is_harness => witness::write(self, claim, evidence, &context.terms)?,
            Evidence::Run(question, run) => harness::write(self, question, run)?,
            Evidence::Proof(..) => return Err("a harness needs a violated property".into()),
        };
        Ok(text.into())
    }

    fn validate(
        &self,
        witness: Source,
        context: &mut Context,
    ) -> Result<Vec<Validation>, Diagnostic> {
        if witness.bytes().starts_with(b"{\"quod_schedule")
            || self.has_threads && witness.bytes().starts_with(b"{")
        {
            return schedule::validate(self, &witness, &context.budget);
        }
        witness::validate(self, &witness.into_text(), &context.budget)
    }
}
