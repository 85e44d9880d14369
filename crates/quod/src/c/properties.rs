//! The properties of C programs, by name and in SV-COMP's property files.

use crate::program::{Claim, Parts};
use quod_base::{Diagnostic, Source};
use quod_code::Fault;
use quod_lang_c::Settings;
use std::path::Path;

/// A name, its faults with the names of their parts, and SV-COMP's formulas for it.
pub(crate) type Known = (&'static str, Parts, &'static [&'static str]);

const ASSERTIONS: Parts = &[(Fault::Assertion, "assert"), (Fault::ErrorCall, "unreach-call")];
const MEMORY: Parts = &[
    (Fault::InvalidAccess, "valid-deref"),
    (Fault::InvalidFree, "valid-free"),
    (Fault::Leak, "valid-memtrack"),
];
pub(crate) const DEFAULTS: [&str; 4] =
    ["assertions", "no-overflow", "no-division-by-zero", "valid-memsafety"];
/// Those that are added to the defaults for a program with threads.
pub(super) const OF_THREADS: [Known; 2] = [
    ("no-data-race", &[(Fault::Race, "")], &["G ! data-race"]),
    ("deadlock-free", &[(Fault::Deadlock, "")], &["G ! deadlock"]),
];
pub(crate) const KNOWN: [Known; 13] = [
    OF_THREADS[0],
    OF_THREADS[1],
    ("unreach-call", &[(Fault::ErrorCall, "")], &["G ! call(reach_error())"]),
    ("assertions", ASSERTIONS, &[]),
    ("assert", ASSERTIONS, &[]),
    ("no-overflow", &[(Fault::Overflow, "")], &["G ! overflow"]),
    ("no-division-by-zero", &[(Fault::DivisionByZero, "")], &[]),
    ("valid-memsafety", MEMORY, &["G valid-free", "G valid-deref", "G valid-memtrack"]),
    ("valid-deref", &[MEMORY[0]], &["G valid-deref"]),
    ("valid-free", &[MEMORY[1]], &["G valid-free"]),
    ("valid-memtrack", &[MEMORY[2]], &["G valid-memtrack"]),
    ("valid-memcleanup", &[(Fault::Unreleased, "")], &["G valid-memcleanup"]),
    ("termination", &[], &["F end"]),
];

/// SV-COMP's text for a claim.
pub(super) fn specification(claim: &Claim, settings: &Settings) -> String {
    let formulas =
        KNOWN.iter().find(|known| known.0 == claim.name).map_or(&[][..], |known| known.2);
    let line = |formula: &&str| {
        format!(
            "CHECK( init({}()), LTL({}) )",
            settings.entry,
            formula.replace("reach_error", &settings.error_function)
        )
    };
    if formulas.is_empty() {
        claim.name.clone()
    } else {
        formulas.iter().map(line).collect::<Vec<_>>().join("\n")
    }
}

/// The claims that the values of `--property` stand for. A file may change the settings.
pub(super) fn claims(wanted: &[String], settings: &mut Settings) -> Result<Vec<Known>, Diagnostic> {
    let one = |name: &str| match KNOWN.iter().find(|known| known.0 == name) {
        Some(known) => Ok(*known),
        None if Path::new(name).extension().is_some() => {
            property_file(&Source::read(Path::new(name))?.into_text(), settings)
        }
        None => Err(Diagnostic::about(
            name,
            format!(
                "a C program has no such property; try {} or a .prp file",
                KNOWN.map(|known| known.0).join(", ")
            ),
        )),
    };
    if wanted.is_empty() {
        DEFAULTS.into_iter().map(one).collect()
    } else {
        wanted.iter().map(String::as_str).map(one).collect()
    }
}

fn property_file(file: &Source, settings: &mut Settings) -> Result<Known, Diagnostic> {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let (mut formulas, mut offset) = (Vec::new(), 0);
    for line in file.text()?.split_inclusive('\n') {
        let text = squeezed(line);
        let parts = text
            .strip_prefix("CHECK(init(")
            .and_then(|rest| rest.strip_suffix("))")?.split_once("()),LTL("));
        if let Some((entry, formula)) = parts {
            let called = formula.strip_prefix("G!call(").and_then(|rest| rest.strip_suffix("())"));
            settings.entry = entry.into();
            settings.error_function = called.unwrap_or(&settings.error_function).into();
            formulas.push(called.map_or(formula, |_| "G!call(reach_error())").to_owned());
        } else if !text.is_empty() {
            return Err(file.error(offset, "expected `CHECK( init(main()), LTL(...) )`"));
        }
        offset += line.len();
    }
    let matches = |known: &&Known| {
        !formulas.is_empty()
            && known.2.len() == formulas.len()
            && known.2.iter().all(|own| formulas.contains(&squeezed(own)))
    };
    KNOWN
        .iter()
        .find(matches)
        .copied()
        .ok_or_else(|| file.error(0, "quod does not check this property"))
}
