//! Answers as witness files.

use crate::format::Parsed;
use crate::{Answer, Task, Witness, render};
use quod_model::{Claim, Invariant, Safety, Trace};
use std::path::Path;
use std::sync::Arc;

impl Task {
    /// The witness for `answers`, in the format that the model and the extension of `path` call for.
    /// It shows the violated properties if there are any. Fails, with the reason, if there is nothing to show.
    pub fn witness(&mut self, answers: &[Answer], path: &Path) -> Result<Vec<u8>, String> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if extension == "vcd" && matches!(self.parsed, Parsed::Subject(..) | Parsed::Clauses(_)) {
            return Err("a model of this format has no waveform".into());
        } else if let Some(subject) = self.subject() {
            return subject.witness(answers, path, &mut self.context);
        }
        let traces: Vec<(&str, &Trace)> = (answers.iter())
            .filter_map(|answer| {
                if let Some(Witness::Trace(trace)) = &answer.witness {
                    Some((answer.property.as_str(), trace))
                } else {
                    None
                }
            })
            .collect();
        let terms = &self.context.terms;
        if extension == "vcd" {
            let &(_, trace) = traces.first().ok_or("a waveform needs a violated property")?;
            return render::waveform(self.design(), terms, trace)
                .map_err(|error| error.to_string());
        }
        // The competition's files can name only the model's own properties.
        let is_own = |name: &String| self.design().properties.iter().any(|own| own.name == *name);
        let has_formula = !self.properties.iter().all(|property| is_own(&property.name));
        let text: Result<String, String> = match &self.parsed {
            Parsed::Clauses(clauses) => {
                let answer = answers.first().ok_or("there is no answer")?;
                clauses.witness(answer, &self.context.terms)
            }
            _ if extension == "json" || has_formula => return self.json_witness(answers),
            Parsed::Aiger(_) if traces.is_empty() => {
                return self.certificate(answers, extension == "aig");
            }
            Parsed::Aiger(design) => Ok(traces
                .iter()
                .map(|(name, trace)| {
                    quod_lang_aiger::write_trace(&design.system, terms, name, trace)
                })
                .collect()),
            Parsed::Btor2(model) if !traces.is_empty() => {
                traces.iter().map(|(name, trace)| model.write_trace(terms, name, trace)).collect()
            }
            _ => return self.json_witness(answers),
        };
        text.map(String::into_bytes)
    }

    /// One witness circuit for all safety properties that hold.
    fn certificate(&mut self, answers: &[Answer], binary: bool) -> Result<Vec<u8>, String> {
        let (mut bad, mut proofs) = (Vec::new(), Vec::<&Arc<Invariant>>::new());
        for (property, answer) in self.properties.iter().zip(answers) {
            if let (&Claim::Never(formula), Some(Witness::Invariant(invariant))) =
                (&property.claim, &answer.witness)
            {
                bad.push(formula);
                proofs.extend(
                    (!proofs.iter().any(|known| Arc::ptr_eq(known, invariant)))
                        .then_some(invariant),
                );
            }
        }
        let depth =
            proofs.iter().map(|proof| proof.depth).max().ok_or("no safety property is decided")?;
        let invariant = Invariant {
            conjuncts: proofs.iter().flat_map(|proof| proof.conjuncts.clone()).collect(),
            depth,
        };
        let model =
            Safety { system: self.design().system.clone(), bad: self.context.terms.or(bad) };
        quod_lang_aiger::write_certificate(&model, &invariant, &mut self.context.terms, binary)
            .map_err(|stopped| stopped.to_string())
    }
}
