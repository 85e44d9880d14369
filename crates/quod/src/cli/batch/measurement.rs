//! What came of a job, as it is stored. Every later release must read this format.

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const VERSION: u32 = 1;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Measurement {
    /// The version of this format.
    pub quod_batch: u32,
    /// The release that has done the run.
    pub quod: String,
    /// The `results` of `quod check --json`.
    pub results: Vec<Value>,
    /// Why there are none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// What else the run has printed on standard error.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub warnings: String,
    pub seconds: f64,
    pub cpu_seconds: f64,
    /// The most memory that one of its processes has held.
    pub peak_bytes: u64,
    pub host: String,
    /// The page, from the batch's folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub report: Option<String>,
}

/// How a run has gone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Solved,
    /// A verdict is not the expected one.
    Wrong,
    Unknown,
    Error,
}

impl Outcome {
    pub const ALL: [Self; 4] = [Self::Solved, Self::Wrong, Self::Unknown, Self::Error];

    pub fn name(self) -> &'static str {
        ["solved", "wrong", "unknown", "error"][self as usize]
    }
}

/// The verdict of one result, or the number that it has computed.
fn verdict(result: &Value) -> &str {
    result["value"].as_str().or(result["verdict"].as_str()).unwrap_or("unknown")
}

impl Measurement {
    pub fn verdicts(&self) -> Vec<&str> {
        self.results.iter().map(verdict).collect()
    }

    pub fn is_decided(&self) -> bool {
        self.error.is_none() && !self.results.is_empty() && !self.verdicts().contains(&"unknown")
    }

    /// Whether `quod check` has found the opposite of what the source asks for.
    pub fn has_failure(&self) -> bool {
        let unwanted =
            |own: &Value| if own["wants_violation"] == true { "holds" } else { "violated" };
        self.results.iter().any(|result| result["verdict"] == unwanted(result))
    }

    /// The error, or why a property is unknown.
    pub fn remark(&self) -> &str {
        let reason = self.results.iter().find_map(|result| result["reason"].as_str());
        self.error.as_deref().or(reason).unwrap_or(&self.warnings)
    }

    fn contradicts(&self, others: &[impl AsRef<str>]) -> bool {
        let differ =
            |(&own, other): (&&str, &str)| own != other && own != "unknown" && other != "unknown";
        !self.results.is_empty()
            && !others.is_empty()
            && (self.results.len() != others.len()
                || self.verdicts().iter().zip(others.iter().map(AsRef::as_ref)).any(differ))
    }

    pub fn outcome(&self, expected: &[String]) -> Outcome {
        match self {
            _ if self.error.is_some() => Outcome::Error,
            _ if self.contradicts(expected) => Outcome::Wrong,
            _ if self.is_decided() => Outcome::Solved,
            _ => Outcome::Unknown,
        }
    }

    /// What `shares` of one run have found together. Each property gets its earliest verdict.
    pub fn joined(mut shares: Vec<Self>) -> Option<Self> {
        shares.sort_by(|one, other| one.seconds.total_cmp(&other.seconds));
        let mut whole = shares.first()?.clone();
        for share in &shares[1..] {
            whole.cpu_seconds += share.cpu_seconds;
            whole.peak_bytes = whole.peak_bytes.max(share.peak_bytes);
            if whole.contradicts(&share.verdicts()) {
                let why = "two shares have different verdicts; this is a bug in quod";
                return Some(Self { error: Some(why.into()), ..whole });
            } else if !whole.is_decided() && !share.results.is_empty() {
                let earlier = std::mem::take(&mut whole.results);
                whole = Self {
                    cpu_seconds: whole.cpu_seconds,
                    peak_bytes: whole.peak_bytes,
                    ..share.clone()
                };
                let decided = whole.results.iter_mut().zip(earlier);
                decided
                    .filter(|(_, own)| verdict(own) != "unknown")
                    .for_each(|(to, own)| *to = own);
            }
        }
        Some(whole)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn share(seconds: f64, verdicts: &[&str]) -> Measurement {
        let results = verdicts.iter().map(|own| serde_json::json!({ "verdict": own })).collect();
        Measurement { results, seconds, ..Measurement::default() }
    }

    #[test]
    fn shares_complete_each_other_and_must_agree() {
        let crashed = Measurement { error: Some("crashed".into()), ..share(0.5, &[]) };
        let (first, second) =
            (share(1.0, &["holds", "unknown"]), share(2.0, &["unknown", "violated"]));
        let shares = vec![share(9.0, &["holds", "violated"]), second, crashed, first.clone()];
        let whole = Measurement::joined(shares).unwrap();
        assert_eq!((whole.verdicts(), whole.seconds), (vec!["holds", "violated"], 2.0));
        assert!(whole.is_decided());
        let both = Measurement::joined(vec![first, share(2.0, &["violated", "holds"])]).unwrap();
        assert!(both.outcome(&[]) == Outcome::Error);
    }
}
