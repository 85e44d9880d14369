//! What a front end makes of a file: a system, and the claims about it.

use crate::System;
use quod_term::Term;
use std::sync::Arc;

/// What a property says.
#[derive(Clone, Debug)]
pub enum Claim {
    /// No run reaches a moment at which this formula holds.
    Never(Term),
    /// No fair infinite run makes each of these formulas true infinitely often.
    Justice(Vec<Term>),
}

/// A named claim.
#[derive(Clone, Debug)]
pub struct Property {
    /// The name that results show and `--property` takes.
    pub name: String,
    /// The name that the source gives it, if that is another; `--property` takes it too.
    pub label: Option<String>,
    /// What it says.
    pub claim: Claim,
}

/// A system with its properties, in source order.
#[derive(Clone, Debug)]
pub struct Design {
    /// The system.
    pub system: Arc<System>,
    /// The properties.
    pub properties: Vec<Property>,
    /// What a trace shows, by the user's names: inputs, variables and named expressions.
    pub signals: Vec<(String, Term)>,
}
