//! Rust crates, and LLVM modules.

use crate::program::{Claim, Evidence, Imperative, Language, Parts, Program, tell};

use crate::{Answer, Reading, Validation};
use quod_base::{Diagnostic, Source};
use quod_code::Fault;
use quod_lang_rust::Input;
use quod_model::Context;

use std::path::Path;

pub(crate) struct Rust {
    program: Program,
    source: Source,
    input: Input,
    /// For each claim, the path of its harness.
    paths: Vec<String>,
}

impl Rust {
    pub fn read(
        source: &Source,
        input: Input,
        reading: &Reading,
    ) -> Result<Imperative<Self>, Diagnostic> {
        let (mut claims, mut paths) = (Vec::new(), Vec::new());
        for harness in
            quod_lang_rust::read(source, input, &reading.properties, reading.entry.as_deref())?
        {
            let faults: Parts = match (harness.is_cover, harness.should_panic) {
                (true, _) => &[(Fault::ErrorCall, "")],
                (_, true) => &[(Fault::Assertion, "panic")],
                _ => &[
                    (Fault::Assertion, "panic"),
                    (Fault::InvalidAccess, "valid-deref"),
                    (Fault::InvalidFree, "valid-free"),
                    (Fault::DivisionByZero, "division"),
                ],
            };
            let mut claim = Claim::all(harness.code, [(&*harness.name, faults)]).remove(0);
            claim.wants_violation = harness.is_cover || harness.should_panic;
            claims.push(claim);
            paths.push(harness.path);
        }
        Ok(Imperative(Self { program: Program { claims }, source: source.clone(), input, paths }))
    }
}

impl Language for Rust {
    fn program(&self) -> &Program {
        &self.program
    }

    fn witness(&self, answers: &[Answer], _: &Path, _: &mut Context) -> Result<Vec<u8>, String> {
        let runs =
            answers.iter().zip(&self.paths).filter_map(|(answer, path)| match answer.native() {
                Some(Evidence::Run(question, run))
                    if question.wanted.contains(Fault::Assertion) && !question.code.has_reals() =>
                {
                    Some((answer, path, question, run))
                }
                _ => None,
            });
        let (_, path, question, run) = runs
            .min_by_key(|found| found.0.wants_violation)
            .ok_or("a test needs a harness that panics, and whose floats are not reals")?;
        let (told, code) = (tell(question, run), &question.code);
        let inputs: Vec<(u128, String)> = told
            .inputs
            .iter()
            .map(|input| {
                (input.bits, format!("line {}: {}", code.place(input.site).line, input.shown))
            })
            .collect();
        let harness = code.procedures.iter().find(|procedure| !procedure.hidden).map(|procedure| {
            &code.files[procedure.places[procedure.places.len() - 1].file as usize]
        });
        quod_lang_rust::test(
            harness.filter(|_| self.input == Input::Package).unwrap_or(&self.source),
            self.input,
            path,
            &inputs,
        )
        .map(String::into_bytes)
    }

    fn validate(&self, witness: Source, _: &mut Context) -> Result<Vec<Validation>, Diagnostic> {
        Err(Diagnostic::about(
            witness.name(),
            "a witness for Rust is a test: run it with `cargo test`",
        ))
    }
}
