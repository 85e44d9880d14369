//! Witnesses in SV-COMP's YAML format, version 2.

use super::{C, properties};
use crate::program::{Claim, Evidence, Input, loop_facts, tell};
use crate::{Validation, Verdict};
use quod_base::{Budget, Diagnostic, Source, Stopped};
use quod_check::{Accepted, NotAccepted};
use quod_code::{Code, Instruction, Kind, Machine, Operation, Oracle, Origin, Site};
use quod_lang_c::DataModel;
use quod_term::{FloatSort, Terms};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const DOUBLE: Kind = Kind::Float(FloatSort::DOUBLE);

fn hexadecimal(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A location without a column stands for the first place in its line that fits.
fn location(code: &Code, site: Site, column: Option<usize>) -> Value {
    let place = code.place(site);
    let mut location = json!({"file_name": code.files[place.file as usize].name(), "line": place.line, "function": code.procedures[site.procedure as usize].name});
    column.into_iter().for_each(|column| location["column"] = column.into());
    location
}

/// The column of the parenthesis that closes a call without arguments.
fn closing(code: &Code, site: Site) -> Option<usize> {
    let place = code.place(site);
    let line = code.files[place.file as usize]
        .bytes()
        .split(|&byte| byte == b'\n')
        .nth(place.line as usize - 1)?;
    Some(
        place.column as usize
            + line.get(place.column as usize - 1..)?.iter().position(|&byte| byte == b')')?,
    )
}

fn constraint(input: &Input) -> String {
    let number =
        || f64::from_bits(Operation::Convert(DOUBLE).apply(input.kind, [input.bits; 3]).0 as u64);
    match input.kind {
        Kind::Float(_) if number().is_nan() => "\\result != \\result".into(),
        Kind::Float(_) if number().is_infinite() => {
            format!("\\result == {:e}", number().signum()) + "999"
        }
        Kind::Float(_) => format!("\\result == {:e}", number()),
        kind if kind.is_signed() => format!("\\result == {}", kind.extend(input.bits)),
        _ => format!("\\result == {}", input.bits),
    }
}

pub(super) fn write(
    c: &C,
    claim: &Claim,
    evidence: &Evidence,
    terms: &Terms,
) -> Result<String, String> {
    let code = &*claim.code;
    let (entry_type, content): (_, Vec<Value>) = match evidence {
        Evidence::Run(question, run) => {
            let (told, segment) = (
                tell(question, run),
                |waypoint: Value| json!({"segment": [{"waypoint": waypoint}]}),
            );
            let given =
                told.inputs.iter().filter(|input| c.hooks.iter().any(|hook| hook.0 == input.name));
            let returns = given.map(|input| {
                let constraint = json!({"value": constraint(input), "format": "acsl_expression"});
                segment(json!({"type": "function_return", "action": "follow", "constraint": constraint, "location": location(code, input.site, closing(code, input.site))}))
            });
            let place = location(code, told.blamed, None);
            let last = match question.termination {
                true => {
                    json!({"type": "branching", "action": "cycle", "constraint": {"value": "true"}, "location": place})
                }
                false => json!({"type": "target", "action": "follow", "location": place}),
            };
            ("violation_sequence", returns.chain([segment(last)]).collect())
        }
        Evidence::Proof(_, proof) => {
            let facts = loop_facts(code, proof, terms, |name| format!("(long long){name}"))
                .into_iter()
                .filter(|fact| fact.site.position > 0);
            let invariants = facts.filter_map(|fact| {
                let place = location(code, fact.site, Some(code.place(fact.site).column as usize));
                Some(json!({"invariant": {"type": "loop_invariant", "location": place, "value": fact.invariant?, "format": "c_expression"}}))
            });
            ("invariant_set", invariants.collect())
        }
    };
    let now = std::time::SystemTime::now();
    let unique = hexadecimal(format!("{now:?} {}", std::process::id()).as_bytes());
    // The competition hashes the files as they are stored, line ends and all.
    let stored =
        |source: &Source| std::fs::read(source.name()).unwrap_or_else(|_| source.bytes().into());
    let hashes: serde_json::Map<String, Value> = c
        .sources
        .iter()
        .map(|source| (source.name().into(), hexadecimal(&stored(source)).into()))
        .collect();
    let metadata = json!({
        "format_version": if claim.faults.is_empty() { "2.1" } else { "2.0" },
        "uuid": format!("{}-{}-4{}-8{}-{}", &unique[..8], &unique[8..12], &unique[12..15], &unique[15..18], &unique[18..30]),
        "creation_time": humantime::format_rfc3339_seconds(now).to_string(),
        "producer": {"name": "quod", "version": env!("CARGO_PKG_VERSION")},
        "task": {
            "input_files": c.sources.iter().map(Source::name).collect::<Vec<_>>(),
            "input_file_hashes": hashes,
            "specification": properties::specification(claim, &c.settings),
            "data_model": if c.settings.data_model == DataModel::Ilp32 { "ILP32" } else { "LP64" },
            "language": "C",
        },
    });
    serde_saphyr::to_string(
        &json!([{"entry_type": entry_type, "metadata": metadata, "content": content}]),
    )
    .map_err(|error| error.to_string())
}

#[derive(Deserialize)]
struct Entry {
    entry_type: String,
    content: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    #[serde(default)]
    segment: Vec<Wrapped>,
}

#[derive(Deserialize)]
struct Wrapped {
    waypoint: Waypoint,
}

#[derive(Deserialize)]
struct Waypoint {
    r#type: String,
    action: String,
    constraint: Option<Constraint>,
    location: Location,
}

#[derive(Deserialize)]
struct Constraint {
    value: String,
}

#[derive(Deserialize)]
struct Location {
    line: u32,
}

/// Gives each input the value of the next waypoint, if that is in its line.
struct Follower<'a> {
    code: &'a Code,
    waypoints: &'a [&'a Waypoint],
    /// The value of the input that the machine is at.
    pending: Option<u128>,
    /// Whether the run has used a value that the witness does not give.
    has_guessed: bool,
}

impl Follower<'_> {
    fn prepare(&mut self, site: Site) {
        let Instruction::Havoc { target, origin: Origin::Input(_) } = *self.code.instruction(site)
        else {
            return;
        };
        let Some((next, rest)) = self
            .waypoints
            .split_first()
            .filter(|(next, _)| next.location.line == self.code.place(site).line)
        else {
            return;
        };
        let (kind, text) = (
            self.code.kind(site.procedure, target),
            next.constraint.as_ref().map_or("", |constraint| &constraint.value),
        );
        let number =
            text.split_once("==").map(|(_, number)| number.trim().trim_matches(['(', ')', ';']));
        self.waypoints = rest;
        self.pending = match kind {
            Kind::Float(_) => {
                number.map_or(Some(f64::NAN), |number| number.parse().ok()).map(|number| {
                    Operation::Convert(kind).apply(DOUBLE, [number.to_bits().into(); 3]).0
                })
            }
            _ => number
                .and_then(|number| {
                    number.trim_end_matches(['u', 'U', 'l', 'L']).parse::<i128>().ok()
                })
                .map(|number| number as u128),
        };
    }
}

impl Oracle for Follower<'_> {
    fn choose(&mut self, _: Site, _: Kind, _: Origin) -> u128 {
        self.has_guessed |= self.pending.is_none();
        self.pending.unwrap_or(0)
    }

    fn garbage(&mut self, _: u32, _: u64) -> u8 {
        self.has_guessed = true;
        0
    }
}

pub(super) fn validate(
    c: &C,
    witness: &Source,
    budget: &Budget,
) -> Result<Vec<Validation>, Diagnostic> {
    let options = serde_saphyr::options! { budget: None };
    let entries: Vec<Entry> = serde_saphyr::from_str_with_options(witness.text()?, options)
        .map_err(|error| Diagnostic::about(witness.name(), error.to_string()))?;
    let declined = |why: &str| Err(NotAccepted::Stopped(Stopped::Declined(why.into())));
    let names =
        c.program.claims.iter().map(|claim| claim.name.as_str()).collect::<Vec<_>>().join(", ");
    let Some(entry) = entries.iter().find(|entry| entry.entry_type == "violation_sequence") else {
        return Ok(vec![Validation {
            property: names,
            claimed: Verdict::Holds,
            result: declined("of C's witnesses, only violations can be checked"),
        }]);
    };
    let all = entry.content.iter().flat_map(|item| &item.segment).map(|wrapped| &wrapped.waypoint);
    let waypoints: Vec<&Waypoint> = all
        .filter(|waypoint| waypoint.r#type == "function_return" && waypoint.action != "avoid")
        .collect();
    let question = c.program.question(&(0..c.program.claims.len()).collect::<Vec<_>>(), false);
    let (mut machine, mut follower) = (
        Machine::new(&question),
        Follower { code: &question.code, waypoints: &waypoints, pending: None, has_guessed: false },
    );
    let end = (0u64..).find_map(|step| {
        follower.pending = None;
        follower.prepare(machine.site());
        let stopped = step.is_multiple_of(1 << 16).then(|| budget.poll().err()).flatten();
        stopped.map(Err).or_else(|| machine.step(&mut follower).err().map(Ok))
    });
    let result = match end.expect("an end") {
        Ok(end) if end.refutes(&question) => Ok(Accepted::default()),
        Ok(_) if follower.has_guessed => {
            declined("the witness leaves inputs open, and zeros for them lead to no fault")
        }
        Ok(_) => Err(NotAccepted::Rejected("the run with these inputs does not go wrong".into())),
        Err(stopped) => Err(stopped.into()),
    };
    Ok(vec![Validation { property: names, claimed: Verdict::Violated, result }])
}
