//! quod's own witness file, for any design: traces as choices by name, and invariants as SMT-LIB.

use super::Validation;
use super::file::{self, VERSION};
use crate::format::Parsed;
use crate::{Answer, Task, Verdict, Witness};
use quod_base::{Diagnostic, OrderedMap, Source, Stopped};
use quod_check::{Accepted, Checkable, NotAccepted};
use quod_model::{
    Claim, Claims, Evidence, Finding, Findings, Invariant, Liveness, Safety, System, Trace,
};
use quod_term::smtlib::{Expressions, Printer, Reader, value_text};
use quod_term::{Sort, Term, Terms, Value};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

type Values = BTreeMap<String, String>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    quod_witness: u32,
    /// All that were checked together. They decide how far a program's steps are merged.
    properties: Vec<String>,
    results: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "lowercase", deny_unknown_fields)]
enum Entry {
    Holds {
        property: String,
        depth: usize,
        invariant: Vec<String>,
    },
    Violated {
        property: String,
        initial: Values,
        steps: Vec<Step>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        loop_start: Option<usize>,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    inputs: Values,
    action: usize,
}

/// The variables and inputs by their distinct names, and a printer that uses those.
fn names(system: &System, terms: &Terms) -> (OrderedMap<String, Term>, Printer) {
    let mut printer = Printer::default();
    let unknowns =
        system.variables.iter().map(|variable| variable.term).chain(system.inputs.iter().copied());
    (unknowns.map(|unknown| (name(&mut printer, terms, unknown), unknown)).collect(), printer)
}

fn name(printer: &mut Printer, terms: &Terms, unknown: Term) -> String {
    printer.symbol(terms, unknown).trim_matches('|').to_owned()
}

/// Reads the terms of a file.
struct Texts<'a> {
    names: OrderedMap<String, Term>,
    terms: &'a mut Terms,
}

impl Texts<'_> {
    /// Reads `texts`, which can name the variables and inputs if `open`.
    fn terms(&mut self, texts: &[String], sort: Sort, open: bool) -> Result<Vec<Term>, String> {
        let parsed =
            texts.iter().map(|text| Expressions::parse(text)).collect::<Result<Vec<_>, _>>();
        let (parsed, mut reader) = (parsed.map_err(|error| error.message)?, Reader::default());
        self.names
            .iter()
            .take_while(|_| open)
            .for_each(|(name, &unknown)| reader.bind(name, unknown));
        let mut terms = Vec::new();
        for (expressions, text) in parsed.iter().zip(texts) {
            let [root] = expressions.roots().collect::<Vec<_>>()[..] else {
                return Err(format!("`{text:.40}` is not one term"));
            };
            terms.push(
                reader
                    .term_of_sort(self.terms, root, sort)
                    .map_err(|why| format!("in `{text:.40}`: {why}"))?,
            );
        }
        Ok(terms)
    }

    fn values(&mut self, values: Values) -> Result<Vec<(Term, Value)>, String> {
        let pair = |(name, text): (String, String)| {
            let unknown =
                *self.names.get(&name).ok_or_else(|| format!("the model has no `{name:.80}`"))?;
            let term = self.terms(&[text], self.terms.sort(unknown), false)?[0];
            let value =
                self.terms.value(term).ok_or_else(|| format!("`{name}` needs a constant"))?;
            Ok((unknown, value.clone()))
        };
        values.into_iter().map(pair).collect()
    }

    fn entry(&mut self, entry: Entry) -> Result<(String, Witness), String> {
        Ok(match entry {
            Entry::Holds { property, depth, invariant } => {
                let conjuncts = self.terms(&invariant, Sort::Bool, true)?;
                (property, Witness::Invariant(Invariant { conjuncts, depth }.into()))
            }
            Entry::Violated { property, initial, steps, loop_start } => {
                let step = |Step { inputs, action }| {
                    Ok(quod_model::Step { inputs: self.values(inputs)?, action })
                };
                let steps = steps.into_iter().map(step).collect::<Result<_, String>>()?;
                (
                    property,
                    Witness::Trace(Trace { initial: self.values(initial)?, steps, loop_start }),
                )
            }
        })
    }
}

impl Task {
    /// The file for all of `answers` that have a witness.
    pub(super) fn json_witness(&self, answers: &[Answer]) -> Result<Vec<u8>, String> {
        let terms = &self.context.terms;
        let (_, mut printer) = names(&self.design().system, terms);
        let mut results = Vec::new();
        for answer in answers {
            let property = answer.property.clone();
            let mut values = |pairs: &[(Term, Value)]| {
                pairs
                    .iter()
                    .map(|(unknown, value)| {
                        (name(&mut printer, terms, *unknown), value_text(value))
                    })
                    .collect()
            };
            results.extend(match &answer.witness {
                Some(Witness::Trace(trace)) => Some(Entry::Violated {
                    property,
                    initial: values(&trace.initial),
                    steps: trace
                        .steps
                        .iter()
                        .map(|step| Step { inputs: values(&step.inputs), action: step.action })
                        .collect(),
                    loop_start: trace.loop_start,
                }),
                Some(Witness::Invariant(proof)) => {
                    let invariant = proof
                        .conjuncts
                        .iter()
                        .map(|&conjunct| printer.term(terms, conjunct))
                        .collect();
                    Some(Entry::Holds { property, depth: proof.depth, invariant })
                }
                _ => None,
            });
        }
        if results.is_empty() {
            return Err("no property is violated, and no safety property is proved".into());
        }
        Ok(file::bytes(&File { quod_witness: VERSION, properties: self.property_names(), results }))
    }

    fn property_names(&self) -> Vec<String> {
        self.properties.iter().map(|property| property.name.clone()).collect()
    }

    pub(super) fn validate_json(
        &mut self,
        witness: &Source,
    ) -> Result<Vec<Validation>, Diagnostic> {
        let refuse = |why: String| file::refusal(witness, &why);
        let file = file::parse(witness, |file: &File| file.quod_witness)?;
        if matches!(self.parsed, Parsed::Automaton(_)) && file.properties != self.property_names() {
            let flags: Vec<String> =
                file.properties.iter().map(|name| format!("--property '{name}'")).collect();
            return Err(refuse(format!(
                "give the properties that it was made for: {}",
                flags.join(" ")
            )));
        }
        let (names, _) = names(&self.design().system, &self.context.terms);
        let mut texts = Texts { names, terms: &mut self.context.terms };
        let entries =
            file.results.into_iter().map(|entry| texts.entry(entry)).collect::<Result<Vec<_>, _>>();
        let mut validations = Vec::new();
        for (property, witness) in entries.map_err(refuse)? {
            if let Some(chosen) = self.properties.iter().find(|chosen| chosen.name == property) {
                let claimed = Verdict::of(!matches!(witness, Witness::Trace(_)));
                let result = self.check_witness(&chosen.claim.clone(), &witness);
                validations.push(Validation { property, claimed, result });
            }
        }
        Ok(validations)
    }

    fn check_witness(&mut self, claim: &Claim, witness: &Witness) -> Result<Accepted, NotAccepted> {
        let (system, context) = (self.design().system.clone(), &mut self.context);
        let found = |evidence| Findings { settled: vec![Finding::new(0, evidence)], survey: None };
        match (claim, witness) {
            (_, Witness::Invariant(_)) if matches!(&self.parsed, Parsed::Plc(plc) if !plc.model.cuts.is_empty()) => {
                Err(Stopped::Declined(
                    "an invariant does not show that every loop and index stays within its bounds"
                        .into(),
                )
                .into())
            }
            (&Claim::Never(bad), Witness::Invariant(proof)) => {
                Safety { system, bad }.check_proof(proof, context)
            }
            (&Claim::Never(bad), Witness::Trace(trace)) => {
                Safety { system, bad }.check_refutation(trace, context)
            }
            (Claim::Justice(justice), Witness::Trace(lasso)) => {
                Liveness { system, justice: justice.clone() }.check_refutation(lasso, context)
            }
            (Claim::Temporal(_) | Claim::Branching(_), Witness::Trace(run)) => {
                Claims { system, claims: vec![claim.clone()] }
                    .check_proof(&found(Evidence::Refutation(run.clone())), context)
            }
            (Claim::Temporal(_) | Claim::Branching(_), Witness::Invariant(proof)) => {
                Claims { system, claims: vec![claim.clone()] }
                    .check_proof(&found(Evidence::Invariant(Invariant::clone(proof))), context)
            }
            _ => {
                Err(NotAccepted::Rejected("this kind of witness cannot prove the property".into()))
            }
        }
    }
}
