//! Horn clauses as a task: their one property, and their witnesses as text.

use crate::{Answer, Task, Validation, Verdict, Witness};
use quod_base::{Diagnostic, Source};
use quod_check::Checkable;
use quod_lang_chc::{Chc, derivation_text, model_text, read_witness};
use quod_model::{Claim, Context, Design, Outcome, Property, Solution};
use quod_term::Terms;
use std::sync::Arc;

const PROPERTY: &str = "clauses";
/// How many lines of a witness the terminal shows, and how much of each.
const SHOWN: (usize, usize) = (20, 200);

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

    /// The model, or the end of the derivation, as indented lines.
    pub fn evidence(&self, answer: &Answer, terms: &Terms) -> String {
        let (lines, total): (Vec<String>, usize) = match &answer.witness {
            Some(Witness::Derivation(derivation)) => {
                let Ok(facts) = derivation.replay(&self.chc.horn, terms) else {
                    return String::new();
                };
                let steps = derivation
                    .0
                    .iter()
                    .zip(&facts.arguments)
                    .enumerate()
                    .skip(derivation.0.len().saturating_sub(SHOWN.0));
                let line = |(number, (inference, arguments)): (
                    usize,
                    (&quod_model::Inference, &Vec<quod_term::Value>),
                )| {
                    let horn = &self.chc.horn;
                    let name = horn.clauses[inference.clause]
                        .target()
                        .map_or("false", |target| &horn.predicates[target].name);
                    let arguments: Vec<String> =
                        arguments.iter().map(ToString::to_string).collect();
                    let arguments = if arguments.is_empty() {
                        String::new()
                    } else {
                        format!("({})", arguments.join(", "))
                    };
                    let premises: Vec<String> =
                        inference.premises.iter().map(ToString::to_string).collect();
                    let from = if premises.is_empty() {
                        String::new()
                    } else {
                        format!(" from {}", premises.join(", "))
                    };
                    format!(
                        "{number}: by line {}{from}: {name}{arguments}",
                        self.chc.lines[inference.clause]
                    )
                };
                (steps.map(line).collect(), derivation.0.len())
            }
            _ => {
                let text = self.witness(answer, terms).unwrap_or_default();
                (text.lines().take(SHOWN.0).map(Into::into).collect(), text.lines().count())
            }
        };
        let cut = |line: &String| {
            let shown: String = line.chars().take(SHOWN.1).collect();
            format!(
                "  {}{}\n",
                crate::render::printable(&shown),
                if shown.len() < line.len() { " ..." } else { "" }
            )
        };
        let more = (total > lines.len())
            .then(|| format!("  ({} of {total} lines; --witness writes all)\n", lines.len()));
        lines.iter().map(cut).chain(more).collect()
    }
}

impl Task {
    /// What Z3 prints for Horn clauses that hold and that are violated, or `None` for other models.
    /// To a `query`, `sat` means that there is a derivation; to `check-sat`, that there is a model.
    pub fn smt_lib_answers(&self) -> Option<[&'static str; 2]> {
        let crate::format::Parsed::Clauses(clauses) = &self.parsed else { return None };
        Some(if clauses.chc.asks_query { ["unsat", "sat"] } else { ["sat", "unsat"] })
    }
}
