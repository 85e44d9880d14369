//! Petri nets as a task.

mod check;
mod show;
mod witness;

use crate::session::Session;
use crate::subject::Subject;
use crate::{Answer, Target, Validation};
use quod_base::{Budget, Diagnostic, Source, Stopped};
use quod_lang_pnml::{
    Document, GLOBAL_PROPERTIES, Property, Unfolded, read_formula, read_property_set,
};
use quod_model::net::Question;
use quod_model::{Context, Safety, System};
use quod_story::Story;
use quod_term::Terms;
use std::cell::OnceCell;
use std::path::Path;

/// A net and the properties to check on it.
pub(crate) struct Nets {
    document: Document,
    properties: Vec<Property>,
    /// Made only when it is needed, since it may be huge.
    unfolded: OnceCell<Unfolded>,
}

impl Nets {
    pub fn read(source: &Source, wanted: &[String]) -> Result<Self, Diagnostic> {
        let (document, mut properties) = (Document::read(source)?, Vec::new());
        for text in wanted {
            let is_name =
                text.contains('-') && text.chars().all(|one| one.is_alphabetic() || one == '-');
            if let Some(property) = Property::global(text) {
                properties.push(property);
            } else if text.to_lowercase().ends_with(".xml") {
                properties.extend(read_property_set(
                    &Source::read(Path::new(text))?.into_text(),
                    &document,
                )?);
            } else if is_name {
                let known = GLOBAL_PROPERTIES.join(", ");
                let message = format!(
                    "there is no property `{text}`; give a formula, an XML file or one of {known}"
                );
                return Err(Diagnostic::about(source.name(), message));
            } else {
                properties
                    .push(read_formula(&Source::new("--property", text.as_str()), &document)?);
            }
        }
        properties.extend(Property::global("deadlock-free").filter(|_| wanted.is_empty()));
        Ok(Self { document, properties, unfolded: OnceCell::new() })
    }

    fn unfolded(&self, budget: &Budget) -> Result<&Unfolded, Stopped> {
        if self.unfolded.get().is_none() {
            _ = self.unfolded.set(self.document.unfold(budget)?);
        }
        Ok(self.unfolded.get().expect("just made"))
    }

    fn system(&self, unfolded: &Unfolded, terms: &mut Terms) -> System {
        let place = |place| unfolded.place_name(&self.document, place);
        unfolded.net.system(place, |one| unfolded.transition_name(&self.document, one), terms)
    }
}

impl Subject for Nets {
    fn open_answers(&self) -> Vec<Answer> {
        self.properties
            .iter()
            .map(|property| Answer::unknown(property.name.clone(), None))
            .collect()
    }

    fn check(&self, session: &mut Session<'_>) -> Result<(), String> {
        self.check_all(session)
    }

    fn evidence(&self, answer: &Answer, _: &Terms) -> Story {
        let shown = answer.native().map(|run| show::run(&self.document, self.unfolded.get(), run));
        shown.unwrap_or_default()
    }

    fn witness(&self, answers: &[Answer], _: &Path, _: &mut Context) -> Result<Vec<u8>, String> {
        self.write_runs(answers)
    }

    fn validate(
        &self,
        witness: Source,
        context: &mut Context,
    ) -> Result<Vec<Validation>, Diagnostic> {
        self.validate_runs(&witness, &context.budget)
    }

    fn convert(&self, target: Target, context: &mut Context) -> Result<Vec<u8>, String> {
        let unfolded = self.unfolded(&context.budget).map_err(|stopped| stopped.to_string())?;
        if target == Target::Dot {
            return Ok(show::graph(&self.document, unfolded).into());
        } else if target != Target::Chc {
            return Err(
                "a place may hold any number of tokens; only chc and dot can say that".into()
            );
        }
        let (system, mut bad) = (self.system(unfolded, &mut context.terms), Vec::new());
        for property in &self.properties {
            let Question::Never(goal) = unfolded.question(property) else {
                return Err(format!("Horn clauses cannot state `{}`", property.name));
            };
            bad.push(goal.term(&places(&system), &mut context.terms));
        }
        let model = Safety { system: system.into(), bad: context.terms.or(bad) };
        crate::convert::clauses_of(&model, context).map(Into::into)
    }
}

fn places(system: &System) -> Vec<quod_term::Term> {
    system.variables.iter().map(|variable| variable.term).collect()
}
