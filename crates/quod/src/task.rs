//! A model that has been read, with the properties to check on it.

use crate::format::Parsed;
use crate::select::select;
use crate::{Answer, Format, Observer, Options, groups};
use quod_base::{Diagnostic, Source};
use quod_model::{Context, Design, Property};
use quod_term::Terms;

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
        let source = if format.is_text() { source.into_text() } else { source };
        let mut terms = Terms::new();
        let mut parsed = format.read(&source, &mut terms)?;
        let mut properties = select(&source, parsed.design(), wanted, &mut terms)?;
        if let Parsed::Automaton(automaton) = &mut parsed {
            automaton.lower(&mut properties, &mut terms);
        }
        Ok(Self { source, parsed, properties, context: Context::new(terms) })
    }

    /// The model.
    pub fn design(&self) -> &Design {
        self.parsed.design()
    }

    /// The properties to check, in source order.
    pub fn properties(&self) -> &[Property] {
        &self.properties
    }

    /// One `unknown` answer for each property.
    pub fn open_answers(&self) -> Vec<Answer> {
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
        groups::check(self, options, observer)
            .map_err(|why| Diagnostic::about(self.source.name(), why))
    }
}
