//! Checking a witness file against a task.

use crate::format::Parsed;
use crate::{Task, Verdict};
use quod_base::{Diagnostic, Source};
use quod_check::{Accepted, Checkable, NotAccepted, check_certificate};
use quod_model::{Claim, Counterexample, Liveness, Safety, Step, System, Trace};
use quod_term::Term;

/// What a witness says about one property, and whether that was confirmed.
#[derive(Clone, Debug)]
pub struct Validation {
    /// The property's name.
    pub property: String,
    /// What the witness claims.
    pub claimed: Verdict,
    /// What the checker made of it.
    pub result: Result<Accepted, NotAccepted>,
}

impl Task {
    /// Checks what `witness` claims about the task's properties, within the context's budget. Fails
    /// if it is malformed or claims nothing about them.
    pub fn validate(&mut self, witness: Source) -> Result<Vec<Validation>, Diagnostic> {
        let name = witness.name().to_owned();
        let validations = match &self.parsed {
            Parsed::Subject(subject, _) => subject.validate(witness, &mut self.context)?,
            Parsed::Clauses(clauses) => clauses.validate(witness, &mut self.context)?,
            _ if witness.bytes().trim_ascii_start().starts_with(b"{") => {
                self.validate_json(&witness)?
            }
            Parsed::Aiger(_) if matches!(witness.bytes().get(..3), Some(b"aig" | b"aag")) => {
                self.validate_certificate(&witness)?
            }
            Parsed::Aiger(design) => self.validate_traces(
                &name,
                quod_lang_aiger::read_traces(&witness.into_text(), &design.system)?,
            )?,
            Parsed::Btor2(model) => self.validate_traces(
                &name,
                model.read_traces(&witness.into_text(), &self.context.terms)?,
            )?,
            _ => return Err(Diagnostic::about(name, "expected a witness in JSON")),
        };
        if validations.is_empty() {
            return Err(Diagnostic::about(
                name,
                "the witness shows nothing about the properties to check",
            ));
        }
        Ok(validations)
    }

    fn validate_certificate(&mut self, witness: &Source) -> Result<Vec<Validation>, Diagnostic> {
        let (design, terms) = (self.parsed.design(), &mut self.context.terms);
        let circuit = quod_lang_aiger::read_certificate(witness, &self.source, design, terms)?;
        let (names, bad): (Vec<String>, Vec<Term>) = (self.properties.iter())
            .filter_map(|property| {
                if let Claim::Never(bad) = property.claim {
                    Some((property.name.clone(), bad))
                } else {
                    None
                }
            })
            .unzip();
        let result = check_certificate(
            &Safety { system: design.system.clone(), bad: terms.or(bad) },
            &circuit,
            &mut self.context,
        );
        Ok(names
            .into_iter()
            .map(|property| Validation {
                property,
                claimed: Verdict::Holds,
                result: result.clone(),
            })
            .collect())
    }

    fn validate_traces(
        &mut self,
        file: &str,
        counterexamples: Vec<Counterexample>,
    ) -> Result<Vec<Validation>, Diagnostic> {
        let mut validations = Vec::new();
        for Counterexample { properties, trace } in counterexamples {
            for name in properties {
                if let Some(property) =
                    self.properties.iter().find(|property| property.name == name)
                {
                    let result = self.check_trace(property.claim.clone(), trace.clone());
                    validations.push(Validation {
                        property: name,
                        claimed: Verdict::Violated,
                        result,
                    });
                } else if !self.design().properties.iter().any(|property| property.name == name) {
                    return Err(Diagnostic::about(
                        file,
                        format!("the model has no property `{name}`"),
                    ));
                }
            }
        }
        Ok(validations)
    }

    /// These files say neither at which step a run is bad nor where it loops, so that is found first.
    fn check_trace(&mut self, claim: Claim, mut trace: Trace) -> Result<Accepted, NotAccepted> {
        let (system, terms) = (self.design().system.clone(), &self.context.terms);
        match claim {
            Claim::Satisfiable(_) => unreachable!("clauses have no traces"),
            Claim::Never(bad) => {
                let mut first = None;
                // Steps after the bad one do not count, and a fault before it shows again below.
                _ = trace.replay(&system, terms, &[bad], |moment| {
                    first = first.or(moment.values[0].is_true().then_some(moment.number))
                });
                trace.steps.truncate(first.map_or(usize::MAX, |first| first + 1));
                Safety { system, bad }.check_refutation(&trace, &mut self.context)
            }
            Claim::Justice(justice) => {
                // The last step may be the one that closes the loop, so the state after it is
                // needed. The inputs that show that state are made up, and obey no constraint.
                trace.steps.push(Step { inputs: Vec::new(), action: 0 });
                let free = System { constraints: Vec::new(), ..System::clone(&system) };
                let lasso = Liveness { system: free.into(), justice: justice.clone() }
                    .lasso_in(&trace, terms);
                let lasso = lasso
                    .and_then(|found| found.ok_or_else(|| "the trace has no fair loop".into()));
                Liveness { system, justice }
                    .check_refutation(&lasso.map_err(NotAccepted::Rejected)?, &mut self.context)
            }
            Claim::Temporal(_) | Claim::Branching(_) | Claim::Unsupported(_) => {
                Err(NotAccepted::Rejected(
                    "this kind of witness cannot speak of a temporal formula".into(),
                ))
            }
        }
    }
}
