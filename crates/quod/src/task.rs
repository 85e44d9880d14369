//! A model that has been read, with the properties to check on it.

use crate::format::Parsed;
use crate::select::select;
use crate::session::Session;
use crate::subject::Subject;
use crate::{Answer, Format, Observer, Options, Reading, claims, groups, plc};
use quod_base::{Diagnostic, Source};
use quod_model::{Claim, Context, Design, Property};
use quod_term::Terms;
use std::rc::Rc;

/// A model, with the properties to check on it.
pub struct Task {
    pub(crate) source: Source,
    pub(crate) parsed: Parsed,
    pub(crate) properties: Vec<Property>,
    /// Holds the terms of the model and of its witnesses.
    pub context: Context,
}

impl Task {
    /// Reads a model. `wanted` holds values of `--property`; if it is empty, all properties count.
    pub fn load(source: Source, format: Format, wanted: &[String]) -> Result<Self, Diagnostic> {
        let reading = Reading { properties: wanted.to_vec(), ..Reading::default() };
        Self::read(vec![source], format, &reading)
    }

    /// Reads one model from `sources`. There may be several only if [`Format::joins_files`].
    pub fn read(
        sources: Vec<Source>,
        format: Format,
        reading: &Reading,
    ) -> Result<Self, Diagnostic> {
        if sources.is_empty()
            || sources.len() > 1 && !format.joins_files() && reading.comparison.is_none()
        {
            return Err(Diagnostic::about("the input", "a model of this format is one file"));
        }
        let as_text = |source: Source| if format.is_text() { source.into_text() } else { source };
        let mut sources: Vec<Source> = sources.into_iter().map(as_text).collect();
        let mut terms = Terms::new();
        let mut parsed = format.read(&sources, reading, &mut terms)?;
        let source = sources.swap_remove(0);
        let mut properties = match &parsed {
            Parsed::Subject(..) => Vec::new(),
            Parsed::Plc(plc) => plc.model.design.properties.clone(),
            _ => select(&source, parsed.design(), &reading.properties, &mut terms)?,
        };
        if let Parsed::Automaton(automaton) = &mut parsed {
            automaton.lower(&mut properties, &mut terms);
        }
        Ok(Self { source, parsed, properties, context: Context::new(terms) })
    }

    /// The model. It is empty for a language whose models are not transition systems.
    pub fn design(&self) -> &Design {
        self.parsed.design()
    }

    /// The claims to check on the design, in source order.
    pub fn properties(&self) -> &[Property] {
        &self.properties
    }

    /// One `unknown` answer for each property.
    pub fn open_answers(&self) -> Vec<Answer> {
        if let Some(subject) = self.subject() {
            return subject.open_answers();
        }
        self.properties
            .iter()
            .map(|property| Answer::unknown(property.name.clone(), property.label.clone()))
            .collect()
    }

    /// Checks the properties, and gives one answer for each. Fails only if `options` cannot work.
    pub fn check(
        &mut self,
        options: &Options,
        observer: &mut dyn Observer,
    ) -> Result<Vec<Answer>, Diagnostic> {
        self.parsed.warnings().iter().for_each(|text| observer.warning(text));
        let options = &self.parsed.options(options);
        let mut session = Session::new(self, options, observer);
        let checked = match &session.task.parsed {
            Parsed::Subject(subject, _) => subject.clone().check(&mut session),
            Parsed::Plc(_) => plc::check(&mut session),
            _ if share_states(&session) => claims::check(&mut session),
            _ => groups::check(&mut session),
        };
        let answers = session.answers;
        checked.map(|()| answers).map_err(|why| Diagnostic::about(self.source.name(), why))
    }

    pub(crate) fn subject(&self) -> Option<Rc<dyn Subject>> {
        let Parsed::Subject(subject, _) = &self.parsed else { return None };
        Some(subject.clone())
    }
}

/// Whether the properties of a design are checked together, on one set of its states.
fn share_states(session: &Session<'_>) -> bool {
    let is_branching = |property: &Property| matches!(property.claim, Claim::Branching(_));
    matches!(session.task.parsed, Parsed::Smv(_))
        || session.task.properties.iter().any(is_branching)
        || claims::are_searched(session)
}
