//! A program that has been read, and the properties that it can be asked about.

use crate::compile::{Watch, compile};
use crate::read::{self, At, Files, Refusal};
use crate::run::{FAILURE, FALSE_ASSERTION, FIRST_CLAIMED, Purpose};
use crate::syntax::{Modality, Unit};
use crate::{Model, parse};
use quod_base::{Diagnostic, Source};
use quod_model::Question;
use std::path::PathBuf;
use std::sync::Arc;

const DEADLOCK: &str = "deadlock-free";
const ERRORS: &str = "error-free";
const TERMINATION: &str = "can-terminate";
const LIVELOCK: &str = "livelock-free";
const ASSERTIONS: &str = "assertions";

/// How a program is read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// Where included files and libraries are looked for, after the folder of the file that names them.
    pub folders: &'a [PathBuf],
    /// Names for `#IF`, each perhaps with `=` and a value.
    pub definitions: &'a [String],
    /// The `PROC` to check, if it is not the last.
    pub entry: Option<&'a str>,
    /// The values of `--property`. Without any, the program's natural properties count.
    pub properties: &'a [String],
}

/// Something to check.
pub struct Property {
    /// What results call it.
    pub name: String,
    /// For a claim in the text, its words.
    pub label: Option<String>,
    /// What to search.
    pub model: Model,
    /// What the search must not find. A claim has one question for each copy of its code.
    pub questions: Vec<Question>,
    /// Whether the property holds, rather than fails, if the searches find what they look for.
    pub wants_runs: bool,
    /// Whether it holds if `can-terminate` does.
    pub follows_from_termination: bool,
}

/// A program whose types and usage are in order.
pub struct Program {
    /// The chosen properties.
    pub properties: Vec<Property>,
    plain: Model,
}

impl Program {
    /// Reads `source` and the files that it includes.
    pub fn read(source: Source, options: Options<'_>) -> Result<Self, Diagnostic> {
        let (name, mut files) = (source.name().to_owned(), Files::default());
        let tokens = read::program(source, options.folders, options.definitions, &mut files);
        let unit =
            tokens.and_then(|tokens| parse::unit(&tokens)).map_err(|why| files.diagnostic(why))?;
        let texts = options
            .properties
            .iter()
            .map(|text| files.add(Source::new("--property", text.as_str()), false));
        let texts: Vec<u32> = texts.collect();
        let reader = Reader { unit: &unit, files: files.into(), entry: options.entry };
        let plain = reader.model(Watch::Nothing, Purpose::Reduction)?;
        let claims: Vec<String> =
            (1..=unit.claims.len()).map(|number| format!("claim{number}")).collect();
        let mut names = options.properties.to_vec();
        if names.is_empty() {
            names.extend([DEADLOCK, ERRORS].map(String::from));
            names.extend((!plain.code.loops_by_design).then(|| TERMINATION.into()));
            names.extend(unit.has_assertions.then(|| ASSERTIONS.into()));
            names.extend(claims.iter().cloned());
        }
        let mut properties = Vec::new();
        for (position, wanted) in names.into_iter().enumerate() {
            let simple = |model: &Model, question| Property {
                name: wanted.clone(),
                label: None,
                model: model.clone(),
                questions: vec![question],
                wants_runs: false,
                follows_from_termination: [DEADLOCK, ERRORS].contains(&wanted.as_str()),
            };
            let claim = claims.iter().position(|claim| *claim == wanted);
            properties.push(match wanted.as_str() {
                DEADLOCK => simple(&plain, Question::Deadlock),
                ERRORS => simple(&plain, Question::ReachesForGood(FAILURE)),
                TERMINATION => simple(&plain, Question::LosesEnd),
                LIVELOCK => simple(&plain.serving(Purpose::Observation), Question::Diverges),
                ASSERTIONS => {
                    let model = reader.model(Watch::Assertions, Purpose::Reduction)?;
                    simple(&model, Question::ReachesForGood(FALSE_ASSERTION))
                }
                _ if let Some(claim) = claim => reader.inside_claim(wanted, claim)?,
                _ if wanted.contains([' ', '(']) => {
                    reader.outside_claim(wanted, texts[position])?
                }
                _ => {
                    let known =
                        [DEADLOCK, ERRORS, TERMINATION, LIVELOCK, ASSERTIONS].map(String::from);
                    let known = [&known[..], &claims].concat().join(", ");
                    let advice = format!("give one of {known}, or a claim such as `always x < 5`");
                    return Err(Diagnostic::about(
                        name,
                        format!("there is no property `{wanted}`; {advice}"),
                    ));
                }
            });
        }
        Ok(Self { properties, plain })
    }

    /// The program without its annotations, as reductions can explore it.
    pub fn model(&self) -> &Model {
        &self.plain
    }

    /// The program as a process to compare with others: all values that it exchanges with the
    /// environment are exact, and its end is a step.
    pub fn as_process(&self) -> Model {
        self.plain.serving(Purpose::Refinement)
    }
}

struct Reader<'a> {
    unit: &'a Unit,
    files: Arc<Files>,
    entry: Option<&'a str>,
}

impl Reader<'_> {
    fn refusal(&self, refusal: Refusal) -> Diagnostic {
        self.files.diagnostic(refusal)
    }

    fn model(&self, watch: Watch<'_>, purpose: Purpose) -> Result<Model, Diagnostic> {
        let code =
            compile(self.unit, &self.files, self.entry, watch).map_err(|why| self.refusal(why))?;
        Ok(Model { code: code.into(), files: self.files.clone(), purpose, setting: Arc::default() })
    }

    /// The `--#CLAIM` at `position`.
    fn inside_claim(&self, name: String, position: usize) -> Result<Property, Diagnostic> {
        let text = self.files.line_from(self.unit.claims[position]).trim_start_matches("--#CLAIM");
        let label = text.split("--").next().map(|text| text.trim().to_owned());
        Ok(Property { label, ..self.claim(name, Watch::Claim(position))? })
    }

    /// The claim that is all of `file`.
    fn outside_claim(&self, name: String, file: u32) -> Result<Property, Diagnostic> {
        let is_own = |at: At| !self.files.is_built_in(at) && at.line > 0;
        let claim = read::argument(file, true, &self.files)
            .and_then(|tokens| parse::claim(&tokens, self.unit, is_own));
        self.claim(name, Watch::Outside(&claim.map_err(|why| self.refusal(why))?))
    }

    fn claim(&self, name: String, watch: Watch<'_>) -> Result<Property, Diagnostic> {
        let model = self.model(watch, Purpose::Observation)?;
        let modality = model.code.claims.first().map(|claim| claim.modality);
        let question = |position: usize| {
            let first = FIRST_CLAIMED + 2 * position;
            match model.code.claims[position].modality {
                Modality::Always | Modality::CanReach => Question::Reaches(first),
                Modality::AlwaysCanReach => Question::Loses(first),
                Modality::Eventually => Question::Starves { trigger: None, response: first },
                Modality::LeadsTo => {
                    Question::Starves { trigger: Some(first), response: first + 1 }
                }
            }
        };
        let needs_fairness = matches!(modality, Some(Modality::Eventually | Modality::LeadsTo));
        Ok(Property {
            name,
            label: None,
            questions: (0..model.code.claims.len()).map(question).collect(),
            model: if needs_fairness { model.serving(Purpose::Fairness) } else { model },
            wants_runs: modality == Some(Modality::CanReach),
            follows_from_termination: false,
        })
    }
}
