//! The result for one property.

use crate::portfolio::Solved;
use quod_model::{Invariant, Model, Outcome, Trace};
use serde::Serialize;
use std::any::Any;
use std::fmt;
use std::sync::Arc;

/// What was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The property is true.
    Holds,
    /// The property is false.
    Violated,
    /// Neither was shown; [`Answer::reason`] says why.
    Unknown,
    /// The property asks for a number, which [`Answer::value`] gives.
    Computed,
}

impl Verdict {
    /// The verdict on a property that has this truth.
    pub(crate) fn of(truth: bool) -> Self {
        if truth { Self::Holds } else { Self::Violated }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Holds => "holds",
            Self::Violated => "violated",
            Self::Unknown => "unknown",
            Self::Computed => "computed",
        })
    }
}

/// The evidence for a verdict, over the terms of its [`crate::Task`].
#[derive(Clone, Debug)]
pub enum Witness {
    /// A run that violates the property.
    Trace(Trace),
    /// An invariant that implies it. Properties that were proved together share one.
    Invariant(Arc<Invariant>),
    /// Evidence that Horn clauses have a model.
    Solution(quod_model::Solution),
    /// Evidence that they have none.
    Derivation(Arc<quod_model::Derivation>),
    /// Evidence in a form that belongs to the task's language.
    Native(Arc<dyn Any + Send + Sync>),
}

impl Witness {
    /// Wraps evidence that belongs to one language.
    pub fn native(evidence: impl Any + Send + Sync) -> Self {
        Self::Native(Arc::new(evidence))
    }
}

/// The result for one property. It serialises to one entry of `--json`'s `results`.
#[derive(Clone, Debug, Serialize)]
pub struct Answer {
    /// The property's name.
    pub property: String,
    /// The name that the source gives it, if that is another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// What was found.
    pub verdict: Verdict,
    /// Why the verdict is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The number that was computed, in decimal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// Which part of a property with several has failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// The line of the source where it fails.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// Whether the source asks for a counterexample, so that `violated` is the good outcome.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub wants_violation: bool,
    /// Whether the witness was checked against the model.
    pub checked: bool,
    /// Steps that the verdict relies on and the check did not cover.
    pub trusted: Vec<String>,
    /// The stage that found the answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub engine: Option<String>,
    /// The time from the start of checking to this answer.
    pub seconds: f64,
    /// Things that the user should know, such as that a proof is vacuous.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The evidence.
    #[serde(skip)]
    pub witness: Option<Witness>,
}

impl Answer {
    /// The answer for a property that has not been decided.
    pub fn unknown(property: String, label: Option<String>) -> Self {
        Self {
            property,
            label,
            verdict: Verdict::Unknown,
            reason: None,
            value: None,
            part: None,
            line: None,
            wants_violation: false,
            checked: false,
            trusted: Vec::new(),
            engine: None,
            seconds: 0.0,
            notes: Vec::new(),
            witness: None,
        }
    }

    /// Whether the verdict is the opposite of what the source asks for.
    pub fn is_failure(&self) -> bool {
        self.verdict == Verdict::of(self.wants_violation)
    }

    /// The evidence, if it is [`Witness::Native`] and of this type.
    pub fn native<T: Any>(&self) -> Option<&T> {
        let Some(Witness::Native(evidence)) = &self.witness else { return None };
        evidence.downcast_ref()
    }

    /// Takes the verdict, and what its check said, from a portfolio's result.
    pub(crate) fn settle<M: Model>(&mut self, solved: &Solved<M>, witness: Option<Witness>) {
        self.verdict = match solved.outcome {
            Outcome::Holds(_) => Verdict::Holds,
            Outcome::Violated(_) => Verdict::Violated,
            Outcome::Unknown(_) => Verdict::Unknown,
        };
        self.checked = !solved.accepted.unchecked;
        self.trusted.clone_from(&solved.accepted.trusted);
        self.notes.clone_from(&solved.accepted.notes);
        self.engine = Some(solved.stage.clone());
        self.witness = witness;
    }
}
