//! Witnesses of programs with threads, for which SV-COMP's format has no schedule.

use super::C;
use crate::program::{Claim, without_inexact};
use crate::witness::file::{self, VERSION};
use crate::{Validation, Verdict};
use quod_base::{Budget, Diagnostic, Source};
use quod_check::{Accepted, NotAccepted};
use quod_code::{Faults, Question, Run};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct File {
    quod_schedule: u32,
    property: String,
    /// What the search has looked for, which decides the choices that count.
    faults: Faults,
    parks: bool,
    run: Run,
}

pub(super) fn write(c: &C, claim: &Claim, question: &Question, run: &Run) -> String {
    let file = File {
        quod_schedule: VERSION,
        property: claim.name.clone(),
        faults: question.wanted,
        parks: c.settings.parks,
        run: run.clone(),
    };
    serde_json::to_string(&file).expect("plain data") + "\n"
}

pub(super) fn validate(
    c: &C,
    witness: &Source,
    budget: &Budget,
) -> Result<Vec<Validation>, Diagnostic> {
    let file = file::parse(witness, |file: &File| file.quod_schedule)?;
    let settings =
        quod_lang_c::Settings { parks: file.parks, has_threads: true, ..c.settings.clone() };
    let code = quod_lang_c::read(&c.sources, &settings)?.code.into();
    let question = Question::new(without_inexact(&code).unwrap_or(code), file.faults, false);
    let judge = |claim: &Claim| Validation {
        property: claim.name.clone(),
        claimed: Verdict::Violated,
        result: match file.run.replay(&question, budget) {
            Ok(quod_code::End::Fault(fault, _)) if claim.covers(fault) => Ok(Accepted::default()),
            Ok(_) => {
                Err(NotAccepted::Rejected("the run with this schedule does not go wrong".into()))
            }
            Err(stopped) => Err(stopped.into()),
        },
    };
    Ok(c.program.claims.iter().filter(|claim| claim.name == file.property).map(judge).collect())
}
