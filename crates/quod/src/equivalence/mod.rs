//! Whether two functions give the same bits. Both are linked into one program, which gives them the
//! same arbitrary input and compares what they make of it.

mod assumption;
mod driver;

use crate::program::{Claim, Imperative, Language, Parts, Program, first_inputs};
use crate::session::Session;
use crate::subject::chosen;
use crate::{Answer, Format, Reading, Validation};
use quod_base::{Diagnostic, Source};
use quod_code::{Fault, Faults, Question};
use quod_lower::Callable;
use quod_model::{Context, Outcome};

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// How long the search for an input that the assumptions allow may take.
const VACUITY_TIME: Duration = Duration::from_secs(2);
/// The name of the procedure that calls both functions.
pub(crate) const DRIVER: &str = "the comparison";
/// What a run raises when the results differ.
const DIFFERENCE: Fault = Fault::ErrorCall;
const PROPERTIES: [(&str, Parts); 3] = [
    ("same-result", &[(DIFFERENCE, "")]),
    (
        "no-failure",
        &[
            (Fault::Assertion, "assertions"),
            (Fault::Overflow, "no-overflow"),
            (Fault::DivisionByZero, "no-division-by-zero"),
            (Fault::InvalidAccess, "valid-deref"),
            (Fault::InvalidFree, "valid-free"),
            (Fault::Undefined, "defined"),
        ],
    ),
    ("termination", &[]),
];

/// Two functions to compare.
#[derive(Clone, Debug)]
pub struct Comparison {
    /// The name of the function in the first file, and of that in the second. Further files are linked
    /// with those of their language.
    pub functions: [String; 2],
    /// What holds of the input, each in the language of either function.
    pub assumptions: Vec<String>,
}

pub(crate) struct Equivalence {
    program: Program,
    /// It is violated if the assumptions allow any input.
    vacuity: Option<Question>,
}

/// The function `name`, which the first of `sources` has.
fn callable(sources: &[Source], name: &str, reading: &Reading) -> Result<Callable, Diagnostic> {
    let (includes, defines) = (reading.includes.clone(), reading.defines.clone());
    match (Format::of(Path::new(sources[0].name()))?, sources) {
        (Format::Rust, [root]) => quod_lang_rust::read_function(root, name),
        (Format::Rust, _) => {
            Err(Diagnostic::about(sources[1].name(), "give only the root of a crate"))
        }
        (Format::Fortran, _) => {
            let settings =
                quod_lang_fortran::Settings { includes, defines, entry: Some(name.into()) };
            quod_lang_fortran::read_function(sources, &settings)
        }
        (Format::C, _) => {
            let (entry, error_function) = (name.into(), String::new());
            let settings = quod_lang_c::Settings {
                includes,
                defines,
                entry,
                error_function,
                ..Default::default()
            };
            quod_lang_c::read_function(sources, &settings)
        }
        _ => Err(Diagnostic::about(
            sources[0].name(),
            "only functions in Rust, C and Fortran can be compared",
        )),
    }
}

impl Equivalence {
    pub fn read(
        sources: &[Source],
        comparison: &Comparison,
        reading: &Reading,
    ) -> Result<Imperative<Self>, Diagnostic> {
        let formats = sources.iter().map(|source| Format::of(Path::new(source.name())));
        let formats: Vec<Format> = formats.collect::<Result<_, _>>()?;
        if sources.len() < 2 {
            return Err(Diagnostic::about(sources[0].name(), "a comparison needs two files"));
        } else if let Some(stray) = formats.iter().position(|format| !formats[..2].contains(format))
        {
            return Err(Diagnostic::about(
                sources[stray].name(),
                "neither function is in this file's language",
            ));
        }
        let [first, second] = [0, 1].map(|side| {
            let linked = (2..sources.len()).filter(|&other| formats[other] == formats[side]);
            let own: Vec<Source> =
                [side].into_iter().chain(linked).map(|own| sources[own].clone()).collect();
            callable(&own, &comparison.functions[side], reading)
        });
        let sides = [first?, second?];
        let names =
            [0, 1].map(|side| format!("{}:{}", sources[side].name(), comparison.functions[side]));
        let slots =
            driver::pair(&sides, &names).map_err(|why| Diagnostic::about(&names[0], why))?;
        let assume = |text: &String| assumption::read(text, [formats[0], formats[1]], &slots);
        let assumptions: Vec<_> =
            comparison.assumptions.iter().map(assume).collect::<Result<_, _>>()?;
        let vacuity = (!assumptions.is_empty()).then(|| {
            Question::new(
                Arc::new(driver::build(&slots, &assumptions, None)),
                Faults::of([DIFFERENCE, Fault::Unmodelled]),
                false,
            )
        });
        let code = driver::build(&slots, &assumptions, Some((sides, &names)));
        if code.has_externals() || code.has_threads() {
            return Err(Diagnostic::about(
                &names[0],
                "functions that use threads or MPI cannot be compared",
            ));
        }
        let claims = Claim::all(code, chosen(&reading.properties, &PROPERTIES, "a comparison")?);
        Ok(Imperative(Self { program: Program { claims }, vacuity }))
    }
}

impl Language for Equivalence {
    fn program(&self) -> &Program {
        &self.program
    }

    fn prepare(&self, session: &mut Session<'_>) -> Result<(), String> {
        if let Some(question) = &self.vacuity {
            session.task.context.budget = session.options.budget.within(VACUITY_TIME);
            if session
                .solve(question)?
                .is_ok_and(|solved| matches!(solved.outcome, Outcome::Holds(_)))
            {
                session.observer.warning("the assumptions allow no input, so a proof says nothing");
            }
        }
        Ok(())
    }

    /// The input of the first violation, a number to a line.
    fn witness(&self, answers: &[Answer], _: &Path, _: &mut Context) -> Result<Vec<u8>, String> {
        let inputs = first_inputs(answers).ok_or("an input needs a violated property")?;
        Ok(inputs
            .iter()
            .map(|input| format!("{} = {}\n", input.name, input.shown))
            .collect::<String>()
            .into())
    }

    fn validate(&self, witness: Source, _: &mut Context) -> Result<Vec<Validation>, Diagnostic> {
        Err(Diagnostic::about(witness.name(), "give this input to the compiled functions"))
    }
}
