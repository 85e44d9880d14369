//! Fortran programs.

use crate::c::properties::{DEFAULTS, KNOWN};
use crate::format::Parsed;
use crate::mpi::Mpi;
use crate::program::{Claim, Imperative, Input, Language, Program, first_inputs};

use crate::subject::chosen;
use crate::{Answer, Reading, Validation};
use quod_base::{Diagnostic, Source};
use quod_code::Code;
use quod_lang_fortran::Settings;
use quod_model::Context;

use std::path::Path;

/// The properties of C that have a meaning in Fortran, beside the default ones.
const OTHERS: [&str; 6] =
    ["assert", "valid-deref", "valid-free", "valid-memtrack", "valid-memcleanup", "termination"];

pub(crate) struct Fortran {
    program: Program,

    has_openmp: bool,
}

impl Fortran {
    pub fn read(sources: &[Source], reading: &Reading) -> Result<Parsed, Diagnostic> {
        let settings = Settings {
            includes: reading.includes.clone(),
            defines: reading.defines.clone(),
            entry: reading.entry.clone(),
        };
        let code = match reading.syntax_only {
            true => quod_lang_fortran::parse(sources, &settings).map(|()| Code::default())?,
            false => quod_lang_fortran::read(sources, &settings)?,
        };
        if Mpi::suits(&code, reading) {
            return Mpi::subject(code, reading, true, &sources[0]).map(Parsed::subject);
        }
        let is_directive = |text: &[u8]| text.eq_ignore_ascii_case(b"$omp");
        let has_openmp = sources.iter().any(|source| source.bytes().windows(4).any(is_directive));
        let named = |&name: &&str| KNOWN.iter().find(|own| own.0 == name).map(|own| (own.0, own.1));
        let known = Vec::from_iter(DEFAULTS.iter().chain(&OTHERS).filter_map(named));
        let known = if reading.properties.is_empty() { &known[..DEFAULTS.len()] } else { &known };
        let claims = Claim::all(code, chosen(&reading.properties, known, "a Fortran program")?);
        Ok(Parsed::subject(Imperative(Self { program: Program { claims }, has_openmp })))
    }
}

impl Language for Fortran {
    fn program(&self) -> &Program {
        &self.program
    }

    /// The numbers that the run reads, as input for list-directed `READ` statements.
    fn witness(&self, answers: &[Answer], _: &Path, _: &mut Context) -> Result<Vec<u8>, String> {
        let line = |input: &Input| match (input.kind, &*input.name) {
            (quod_code::Kind::BOOL, "READ") => {
                Ok(if input.bits == 0 { "F\n" } else { "T\n" }.into())
            }
            (quod_code::Kind::BYTE, "READ") => Err("the run reads characters".to_owned()),
            (_, "READ") => Ok(format!("{}\n", input.shown.split(' ').next().unwrap_or_default())),
            (_, name) => {
                Err(format!("the run needs a value from {name}, which no input file gives"))
            }
        };
        let inputs = first_inputs(answers).ok_or("an input file needs a violated property")?;
        inputs.iter().map(line).collect::<Result<String, String>>().map(String::into_bytes)
    }

    fn validate(&self, witness: Source, _: &mut Context) -> Result<Vec<Validation>, Diagnostic> {
        let why = "a witness for Fortran is an input file: give it to the compiled program";
        Err(Diagnostic::about(witness.name(), why))
    }

    fn warnings(&self) -> Vec<String> {
        let text = "OpenMP's directives are taken for comments, so this checks the program with one thread";
        Vec::from_iter(self.has_openmp.then(|| text.into()))
    }
}
