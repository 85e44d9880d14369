//! A program that has been read, with the properties to check on it.

use crate::cycle::{self, Model};
use crate::literal::milliseconds;
use crate::parse::Parser;
use crate::requirement::Requirement;
use crate::run::Incident;
use crate::syntax::{Form, Kind, Unit, key};
use quod_base::{Diagnostic, Map, Source};
use quod_model::{Claim, Design, Property};
use quod_term::Terms;

/// What is checked if the program asserts nothing.
const NATURAL: [(&str, Incident); 4] = [
    ("no-overflow", Incident::Overflow),
    ("no-division-by-zero", Incident::DivisionByZero),
    ("in-bounds", Incident::OutOfBounds),
    ("cycles-end", Incident::Endless),
];

/// How a program is read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// The program or block that runs in each cycle, if the files leave a choice.
    pub entry: Option<&'a str>,
    /// The time of each cycle, such as `100ms`. Without it, each takes any time.
    pub cycle_time: Option<&'a str>,
    /// Names of properties, and requirements.
    pub properties: &'a [String],
}

pub(crate) enum Question {
    Incident(Incident),
    Requirement(Requirement),
}

/// Files whose syntax is in order, with the properties to check.
pub struct Program {
    pub(crate) unit: Unit,
    entry: Option<String>,
    pub(crate) cycle_time: Option<i128>,
    /// Each with its name and label.
    pub(crate) questions: Vec<(String, Option<String>, Question)>,
}

impl Program {
    /// Reads the files of one program.
    pub fn read(sources: &[Source], options: Options<'_>) -> Result<Self, Diagnostic> {
        let (mut unit, library) =
            (Unit::default(), Source::new("the standard library", include_str!("library.st")));
        for source in [&library].into_iter().chain(sources) {
            Parser::new(source, &mut unit)?.file()?;
        }
        let assertions = unit.assertions.iter().enumerate();
        let mut known: Vec<_> = assertions
            .map(|(number, own)| {
                (format!("assert{}", number + 1), Some(own.1.clone()), Incident::Assertion(number))
            })
            .collect();
        let asserted = known.len();
        known.extend(NATURAL.map(|(name, incident)| (name.into(), None, incident)));
        let question = |(name, label, incident): &(String, Option<String>, Incident)| {
            (name.clone(), label.clone(), Question::Incident(incident.clone()))
        };
        let by_default = known.iter().take(if asserted > 0 { asserted } else { usize::MAX });
        let mut questions =
            Vec::from_iter(by_default.filter(|_| options.properties.is_empty()).map(question));
        for text in options.properties {
            questions.push(
                match known.iter().find(|own| own.0 == *text || own.1.as_ref() == Some(text)) {
                    Some(own) => question(own),
                    None => {
                        let requirement =
                            Parser::new(&Source::new("--property", text.as_str()), &mut unit)?
                                .requirement()?;
                        (text.clone(), None, Question::Requirement(requirement))
                    }
                },
            );
        }
        let cycle_time = options.cycle_time.map(|text| {
            milliseconds(text)
                .filter(|&time| time > 0)
                .ok_or_else(|| Diagnostic::about("--cycle-time", "expected a time such as 100ms"))
        });
        Ok(Self {
            unit,
            entry: options.entry.map(key),
            cycle_time: cycle_time.transpose()?,
            questions,
        })
    }

    /// The properties without their meaning, for which the program need not be complete.
    pub fn outline(&self) -> Model {
        let claim = Claim::Unsupported("only the syntax has been read".into());
        let property = |(name, label, _): &(String, Option<String>, Question)| Property {
            name: name.clone(),
            label: label.clone(),
            claim: claim.clone(),
        };
        Model {
            design: Design {
                properties: self.questions.iter().map(property).collect(),
                ..Design::default()
            },
            ..Model::default()
        }
    }

    /// The one `PROGRAM`, or else the one block or function that nothing else mentions.
    fn entry(&self) -> Result<&str, Diagnostic> {
        let (unit, file) = (&self.unit, self.unit.sources[1].name());
        let own = || {
            unit.routines
                .iter()
                .filter(|(_, routine)| unit.expressions[routine.name].place.file > 0)
        };
        if let Some(wanted) = &self.entry {
            return own().find(|own| own.0 == wanted).map(|own| &**own.0).ok_or_else(|| {
                Diagnostic::about(file, format!("there is no program or block `{wanted}`"))
            });
        }
        let mut mentions: Map<String, usize> = Map::default();
        for name in unit.expressions.iter().filter(|own| own.form == Form::Name) {
            *mentions.entry(key(&name.text)).or_default() += 1;
        }
        let is_mentioned = |name: &str| mentions[name] > 1;
        for kind in [Kind::Program, Kind::Block, Kind::Function] {
            let mut names: Vec<&str> =
                own().filter(|own| own.1.kind == kind).map(|own| &**own.0).collect();
            if names.len() > 1
                && kind == Kind::Block
                && names.iter().any(|name| !is_mentioned(name))
            {
                names.retain(|name| !is_mentioned(name));
            }
            match names[..] {
                [] => {}
                [only] => return Ok(only),
                _ => {
                    return Err(Diagnostic::about(
                        file,
                        format!("choose one of {} with --entry", names.join(", ")),
                    ));
                }
            }
        }
        Err(Diagnostic::about(file, "there is no program, block or function"))
    }

    /// The cycle, with up to `rounds` rounds of each loop whose condition is not constant.
    pub fn model(&self, rounds: usize, terms: &mut Terms) -> Result<Model, Diagnostic> {
        cycle::model(self, self.entry()?, rounds, terms)
    }
}
