//! The switch model: categories of options, and what each option requires and excludes.

use crate::logic::Logic;
use quod_base::{Diagnostic, OrderedSet, Source};
use quod_sat::Lit;
use serde::Deserialize;

#[derive(Default, Deserialize)]
pub struct Model(Vec<Category>);

#[derive(Deserialize)]
struct Category {
    name: String,
    num_switches: Count,
    #[serde(rename = "valid-options")]
    options: Vec<Switch>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Count {
    One,
    Upto1,
    Upto2,
}

#[derive(Deserialize)]
struct Switch {
    name: String,
    #[serde(default)]
    build_files: Vec<String>,
    #[serde(default)]
    conflicts: Vec<String>,
    #[serde(default)]
    requires: Vec<Requirement>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a name or a list of names")]
enum Requirement {
    One(String),
    AnyOf(Vec<String>),
}

/// Something that every accepted set obeys.
pub struct Rule {
    pub holds: Lit,
    /// As JSON gives it.
    pub name: String,
    pub sentence: String,
}

impl Model {
    pub fn read(source: &Source) -> Result<Self, Diagnostic> {
        let text = source.text()?;
        serde_json::from_str(text).map_err(|error| {
            let start: usize =
                text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
            let message = error.to_string();
            source.error(
                start + error.column().saturating_sub(1),
                message.split(" at line ").next().unwrap_or_default(),
            )
        })
    }

    fn switches(&self) -> impl Iterator<Item = &Switch> {
        self.0.iter().flat_map(|category| &category.options)
    }

    /// The names of the options.
    pub fn options(&self) -> OrderedSet<&str> {
        self.switches().map(|switch| switch.name.as_str()).collect()
    }

    /// The options that ask for the file at `path` to be built.
    pub fn builders(&self, path: &str) -> OrderedSet<&str> {
        let names_it = |file: &String| std::path::Path::new(path).ends_with(file);
        self.switches()
            .filter(|one| one.build_files.iter().any(names_it))
            .map(|one| one.name.as_str())
            .collect()
    }

    pub fn rules(&self, logic: &mut Logic) -> Vec<Rule> {
        let mut rules = Vec::new();
        for Category { name, num_switches, options } in &self.0 {
            let names: OrderedSet<&str> =
                options.iter().map(|option| option.name.as_str()).collect();
            // Whether at least one, two and three of the options so far are on.
            let mut at_least = [Lit::FALSE; 3];
            for name in &names {
                let (on, aig) = (logic.switch(name), &mut logic.aig);
                let before = [Lit::TRUE, at_least[0], at_least[1]];
                at_least = [0, 1, 2].map(|count| aig.ite(on, before[count], at_least[count]));
            }
            let (holds, amount) = match num_switches {
                Count::One => (logic.aig.and(at_least[0], !at_least[1]), "needs exactly one"),
                Count::Upto1 => (!at_least[1], "allows at most one"),
                Count::Upto2 => (!at_least[2], "allows at most two"),
            };
            let sentence =
                format!("category {name} {amount} of {}", Vec::from_iter(names).join(", "));
            rules.push(Rule { holds, name: format!("category {name}"), sentence });
        }
        for Switch { name, conflicts, requires, .. } in self.switches() {
            let on = logic.switch(name);
            let mut add = |holds: Lit, name: String, sentence: String| {
                if !rules.iter().any(|rule| rule.name == name) {
                    rules.push(Rule { holds, name, sentence });
                }
            };
            for other in conflicts {
                let rival = logic.switch(other);
                add(
                    !logic.aig.and(on, rival),
                    format!("{name} conflicts {other}"),
                    format!("{name} conflicts with {other}"),
                );
            }
            for requirement in requires {
                let choices = match requirement {
                    Requirement::One(only) => std::slice::from_ref(only),
                    Requirement::AnyOf(choices) => choices,
                };
                let ways: Vec<Lit> =
                    choices.iter().map(|choice| logic.switch(choice)).chain([!on]).collect();
                let sentence = format!("{name} requires {}", choices.join(" or "));
                add(logic.aig.any(&ways), sentence.clone(), sentence);
            }
        }
        rules
    }
}
