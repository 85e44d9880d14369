//! What quod's witness files in JSON have in common.

use crate::render::printable;
use quod_base::{Diagnostic, Source};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// The version of each of the formats.
pub(crate) const VERSION: u32 = 1;

pub(crate) fn bytes(file: &impl Serialize) -> Vec<u8> {
    (serde_json::to_string_pretty(file).expect("plain data") + "\n").into_bytes()
}

/// `why` may quote the file.
pub(crate) fn refusal(witness: &Source, why: &str) -> Diagnostic {
    Diagnostic::about(witness.name(), printable(why))
}

/// Reads a file, whose `version` must be [`VERSION`].
pub(crate) fn parse<F: DeserializeOwned>(
    witness: &Source,
    version: fn(&F) -> u32,
) -> Result<F, Diagnostic> {
    let file = serde_json::from_slice(witness.bytes())
        .map_err(|why| refusal(witness, &why.to_string()))?;
    match version(&file) {
        VERSION => Ok(file),
        other => Err(refusal(
            witness,
            &format!("this is version {other}; this quod reads version {VERSION}"),
        )),
    }
}
