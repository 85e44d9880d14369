//! The witness file of a net: firing sequences, by the names of the transitions.

use super::Nets;
use crate::witness::file::{self, VERSION};
use crate::{Answer, Validation, Verdict};
use quod_base::{Budget, Diagnostic, Map, Source, Stopped};
use quod_check::{Accepted, NotAccepted, check_run};
use quod_model::net::{Firing, Question, Run, Tokens};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    quod_net_witness: u32,
    results: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    property: String,
    firings: Vec<Named>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    loop_start: Option<usize>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Named {
    Once(String),
    Times(String, Tokens),
}

impl Nets {
    pub(super) fn write_runs(&self, answers: &[Answer]) -> Result<Vec<u8>, String> {
        let named = |firing: &Firing| {
            let unfolded = self.unfolded.get().expect("a firing is one of the unfolded net");
            let name = unfolded.transition_name(&self.document, firing.transition);
            if firing.times == 1 { Named::Once(name) } else { Named::Times(name, firing.times) }
        };
        let entry = |answer: &Answer| {
            let Run { firings, loop_start } = answer.native()?;
            let (property, firings) =
                (answer.property.clone(), firings.iter().map(named).collect());
            Some(Entry { property, firings, loop_start: *loop_start })
        };
        let results: Vec<Entry> = answers.iter().filter_map(entry).collect();
        if results.is_empty() {
            return Err("no answer comes with a run".into());
        }
        Ok(file::bytes(&File { quod_net_witness: VERSION, results }))
    }

    pub(super) fn validate_runs(
        &self,
        witness: &Source,
        budget: &Budget,
    ) -> Result<Vec<Validation>, Diagnostic> {
        let file = file::parse(witness, |file: &File| file.quod_net_witness)?;
        let unfolded = self.unfolded(budget);
        let numbers: Map<String, usize> = (unfolded.iter())
            .flat_map(|net| {
                (0..net.net.transitions.len())
                    .map(|one| (net.transition_name(&self.document, one), one))
            })
            .collect();
        let mut validations = Vec::new();
        for Entry { property: name, firings, loop_start } in file.results {
            let Some(property) = self.properties.iter().find(|one| one.name == name) else {
                continue;
            };
            let unfolded = match &unfolded {
                Ok(unfolded) => unfolded,
                Err(stopped) => {
                    let result = Err(stopped.clone().into());
                    validations.push(Validation {
                        property: name,
                        claimed: Verdict::Unknown,
                        result,
                    });
                    continue;
                }
            };
            let firing = |named: &Named| {
                let (Named::Once(name) | Named::Times(name, _)) = named;
                let missing =
                    || file::refusal(witness, &format!("the net has no transition `{name}`"));
                let times = if let Named::Times(_, times) = named { *times } else { 1 };
                Ok(Firing { transition: *numbers.get(name).ok_or_else(missing)?, times })
            };
            let run =
                Run { firings: firings.iter().map(firing).collect::<Result<_, _>>()?, loop_start };
            let question = unfolded.question(property);
            let claimed = Verdict::of(matches!(question, Question::Reachable(_)));
            let result = match check_run(&unfolded.net, &question, &run) {
                Ok(true) => Ok(Accepted::default()),
                Ok(false) => Err(Stopped::Declined(
                    "the run is possible, but a run cannot prove this".into(),
                )
                .into()),
                Err(why) => Err(NotAccepted::Rejected(why)),
            };
            validations.push(Validation { property: name, claimed, result });
        }
        Ok(validations)
    }
}
