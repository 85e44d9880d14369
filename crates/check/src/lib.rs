//! The only code that a verdict has to trust, apart from front ends and solvers.
//!
//! A trace is replayed by evaluation. A proof is checked by queries to a fresh solver. This crate
//! uses no engine, no transformation and no rewriter.

mod certificate;
mod claims;
mod code;
mod horn;
mod liveness;
mod net;
mod refinement;
mod safety;
mod search;

pub use liveness::check_violation;
pub use net::check_run;
pub use refinement::breaching_path;

pub use certificate::check_certificate;

use quod_base::Stopped;
use quod_model::{Context, Model, Outcome};
use serde::{Deserialize, Serialize};

/// What the check of an accepted witness has to say.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Accepted {
    /// Set when the witness is only a claim that no cheap check can confirm.
    pub unchecked: bool,
    /// Steps that the verdict relies on and the check did not cover.
    pub trusted: Vec<String>,
    /// Things that the user should know, such as that a proof is vacuous.
    pub notes: Vec<String>,
}

/// Why a witness was not accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NotAccepted {
    /// It is wrong, for this reason.
    Rejected(String),
    /// The check did not finish.
    Stopped(Stopped),
}

impl From<Stopped> for NotAccepted {
    fn from(stopped: Stopped) -> Self {
        Self::Stopped(stopped)
    }
}

/// A model whose witnesses can be checked.
pub trait Checkable: Model + Sized {
    /// Checks that `proof` shows that nothing goes wrong.
    fn check_proof(
        &self,
        proof: &Self::Proof,
        context: &mut Context,
    ) -> Result<Accepted, NotAccepted>;

    /// Checks that `refutation` shows that something does.
    fn check_refutation(
        &self,
        refutation: &Self::Refutation,
        context: &mut Context,
    ) -> Result<Accepted, NotAccepted>;

    /// Checks whichever witness `outcome` has.
    fn check(
        &self,
        outcome: &Outcome<Self>,
        context: &mut Context,
    ) -> Result<Accepted, NotAccepted> {
        match outcome {
            Outcome::Holds(proof) => self.check_proof(proof, context),
            Outcome::Violated(refutation) => self.check_refutation(refutation, context),
            Outcome::Unknown(_) => Ok(Accepted { unchecked: true, ..Accepted::default() }),
        }
    }
}
