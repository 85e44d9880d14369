//! From the values of `--property` to properties.

use quod_base::{Diagnostic, Source};
use quod_model::{Claim, Design, Property};
use quod_term::Terms;
use std::path::Path;

/// How many property names a message lists.
const LISTED: usize = 8;
const FILE_EXTENSIONS: [&str; 2] = [".prop", ".ltl"];

/// The design's own properties that are `wanted`, in source order, and then the formulas and
/// property files among `wanted`. With nothing wanted, all its own.
pub(crate) fn select(
    model: &Source,
    design: &Design,
    wanted: &[String],
    terms: &mut Terms,
) -> Result<Vec<Property>, Diagnostic> {
    let own = &design.properties;
    let is_called = |property: &Property, name: &String| {
        property.name == *name || property.label.as_ref() == Some(name)
    };
    let is_chosen = |property: &&Property| {
        wanted.is_empty() || wanted.iter().any(|name| is_called(property, name))
    };
    let mut chosen: Vec<Property> = own.iter().filter(is_chosen).cloned().collect();
    for text in wanted.iter().filter(|name| !own.iter().any(|property| is_called(property, name))) {
        let is_file =
            FILE_EXTENSIONS.iter().any(|extension| text.to_lowercase().ends_with(extension));
        let is_word = !text.contains(|character: char| {
            character.is_whitespace() || "(){=<>!\"".contains(character)
        });
        let has_system =
            !own.iter().any(|property| matches!(property.claim, Claim::Satisfiable(_)));
        let source = if has_system && (is_file || is_word && Path::new(text).is_file()) {
            Source::read(Path::new(text))?.into_text()
        } else if is_word || !has_system {
            let message = format!("there is no property `{text}`; the model has {}", listed(own));
            return Err(Diagnostic::about(model.name(), message));
        } else {
            Source::new("--property", text.as_str())
        };
        let claim = quod_lang_theta::read_property(&source, design, terms)?;
        chosen.push(Property { name: text.clone(), label: None, claim });
    }
    if chosen.is_empty() {
        let message = "the model has no property to check; give one with --property";
        return Err(Diagnostic::about(model.name(), message));
    }
    Ok(chosen)
}

fn listed(properties: &[Property]) -> String {
    let mut names: Vec<&str> =
        properties.iter().take(LISTED).map(|property| property.name.as_str()).collect();
    names.extend((properties.len() > LISTED).then_some("..."));
    if names.is_empty() { "none".into() } else { names.join(", ") }
}
