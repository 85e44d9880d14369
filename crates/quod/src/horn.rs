//! Horn clauses as a task: their one property, and their witnesses as text.

use crate::{Answer, Task, Validation, Verdict, Witness};
use quod_base::{Diagnostic, Map, Source};
use quod_check::Checkable;
use quod_lang_chc::{Chc, derivation_text, model_text, read_witness};
use quod_model::{Claim, Context, Design, Outcome, Property, Solution};
use quod_story::{Fact, Kind, Layout, Role, Row, Story};
use quod_term::Terms;
use std::sync::Arc;

const PROPERTY: &str = "clauses";

/// A file of clauses, and a design whose only property is that they have a model.
pub(crate) struct Clauses {
    pub chc: Chc,
    pub design: Design,
}

impl Clauses {
    pub fn read(source: &Source, terms: &mut Terms) -> Result<Self, Diagnostic> {
        let chc = quod_lang_chc::read(source, terms)?;
        let property = Property {
            name: PROPERTY.into(),
            label: None,
            claim: Claim::Satisfiable(Arc::new(chc.horn.clone())),
        };
        Ok(Self { chc, design: Design { properties: vec![property], ..Design::default() } })
    }

    /// The content of a witness file.
    pub fn witness(&self, answer: &Answer, terms: &Terms) -> Result<String, String> {
        match &answer.witness {
            Some(Witness::Solution(Solution::Model(model))) => {
                Ok(model_text(&self.chc.horn, model, terms))
            }
            Some(Witness::Derivation(derivation)) => {
                derivation_text(&self.chc.horn, derivation, terms)
            }
            Some(_) => {
                Err("the proof could not be turned into a model; --engine ic3 always gives one"
                    .into())
            }
            None => Err("there is no verdict".into()),
        }
    }

    pub fn validate(
        &self,
        witness: Source,
        context: &mut Context,
    ) -> Result<Vec<Validation>, Diagnostic> {
        let outcome = read_witness(&self.chc.horn, &witness.into_text(), &mut context.terms)?;
        let claimed =
            if matches!(outcome, Outcome::Holds(_)) { Verdict::Holds } else { Verdict::Violated };
        Ok(vec![Validation {
            property: PROPERTY.into(),
            claimed,
            result: self.chc.horn.check(&outcome, context),
        }])
    }

    /// The model, or the end of the derivation. `source` is the file of the clauses.
    pub fn evidence(&self, answer: &Answer, source: &Source, terms: &Terms) -> Story {
        let (horn, mut story) = (&self.chc.horn, Story::new(Layout::Clauses));
        let Some(Witness::Derivation(derivation)) = &answer.witness else {
            let (text, sources) = (self.witness(answer, terms).unwrap_or_default(), horn.sources());
            // A predicate's definition stands at the first clause that derives it.
            let lines: Map<&str, usize> = (horn.predicates.iter().zip(&sources))
                .filter_map(|(own, sources)| {
                    Some((&own.name[..], self.chc.lines[*sources.first()?]))
                })
                .collect();
            for text in text.lines() {
                let name = text.split(' ').nth(1).unwrap_or_default().trim_matches('|');
                let place = lines.get(name).map(|&line| story.place(source, line));
                story.facts.push(Fact { place, text: text.into() });
            }
            return story;
        };
        let Ok(facts) = derivation.replay(horn, terms) else { return story };
        let left_out = derivation.0.len().saturating_sub(Story::KEPT);
        story.rows.extend((left_out > 0).then(|| Row::gap(left_out, left_out)));
        for (inference, arguments) in derivation.0.iter().zip(&facts.arguments).skip(left_out) {
            let target = horn.clauses[inference.clause].target();
            let name = target.map_or("false", |target| &horn.predicates[target].name);
            let arguments = listed("(", arguments, ")");
            let (from, line) =
                (listed(" from ", &inference.premises, ""), self.chc.lines[inference.clause]);
            let place = story.place(source, line);
            story.add(Role::Step, Some(place), format!("by line {line}{from}: {name}{arguments}"));
            if target.is_some() {
                let variable = story.variable("", name, Kind::Data);
                story.set(variable, if arguments.is_empty() { "true".into() } else { arguments });
            }
        }
        story
    }
}

/// `items` between `start` and `end`, or nothing if there are none.
fn listed(start: &str, items: &[impl ToString], end: &str) -> String {
    let items: Vec<String> = items.iter().map(ToString::to_string).collect();
    if items.is_empty() { String::new() } else { format!("{start}{}{end}", items.join(", ")) }
}

impl Task {
    /// What Z3 prints for Horn clauses that hold and that are violated, or `None` for other models.
    /// To a `query`, `sat` means that there is a derivation; to `check-sat`, that there is a model.
    pub fn smt_lib_answers(&self) -> Option<[&'static str; 2]> {
        let crate::format::Parsed::Clauses(clauses) = &self.parsed else { return None };
        Some(if clauses.chc.asks_query { ["unsat", "sat"] } else { ["sat", "unsat"] })
    }
}
