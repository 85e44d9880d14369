//! What can go wrong in a run, and the question whether it does.

use crate::{Code, Flow, Instruction, Run, Site};
use quod_model::Model;
use quod_term::{HasTerms, Term};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A way for a run to go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    /// The function that marks an error is called.
    ErrorCall,
    /// An assertion is false.
    Assertion,
    /// The result of a checked operation does not fit.
    Overflow,
    /// An integer is divided by zero.
    DivisionByZero,
    /// Memory is used outside a live object, or read-only memory is written.
    InvalidAccess,
    /// Something is freed that is not the start of a live heap object.
    InvalidFree,
    /// No pointer leads to a live heap object.
    Leak,
    /// A heap object lives when the run ends.
    Unreleased,
    /// Something else has no defined result.
    Undefined,
    /// The run needs something that quod has no model of.
    Unmodelled,
    /// Two threads use the same memory in no fixed order, and one of them writes.
    Race,
    /// Every thread waits.
    Deadlock,
}

/// A set of faults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Faults(u16);

impl Faults {
    /// The set of these.
    pub fn of(faults: impl IntoIterator<Item = Fault>) -> Self {
        Self(faults.into_iter().fold(0, |set, fault| set | 1 << fault as u16))
    }

    /// Whether `fault` is a member.
    #[inline]
    pub fn contains(self, fault: Fault) -> bool {
        self.0 >> fault as u16 & 1 == 1
    }
}

/// What a fault means for a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    /// The run refutes the claim.
    Violates,
    /// The run is not followed further.
    Ends,
    /// The run goes on.
    Ignored,
}

/// Is every run free of some faults and, if that is asked, finite?
#[derive(Clone)]
pub struct Question {
    /// The program.
    pub code: Arc<Code>,
    /// The faults that refute the claim.
    pub wanted: Faults,
    /// Whether a run without end refutes it.
    pub termination: bool,
    /// What matters to this question.
    pub flow: Arc<Flow>,
}

impl Question {
    /// Asks a question about `code`.
    pub fn new(code: Arc<Code>, wanted: Faults, termination: bool) -> Self {
        Self { flow: Arc::new(Flow::new(&code, wanted)), code, wanted, termination }
    }

    /// Whether the instruction at `site` counts in a [`crate::Turn`]: it makes a choice, or other threads
    /// can notice it. When the rest are executed makes no difference.
    pub fn is_tick(&self, site: Site) -> bool {
        match self.code.instruction(site) {
            Instruction::Havoc { .. } => self.flow.needed(site),
            Instruction::Allocate { .. } | Instruction::Measure { .. } => true,
            other => other.is_about_threads() || other.touches(&self.code).next().is_some(),
        }
    }

    /// What `fault` means. An overflow wraps around, but no endless run may rest on one.
    #[inline]
    pub fn treatment(&self, fault: Fault) -> Treatment {
        match fault {
            _ if self.wanted.contains(fault) => Treatment::Violates,
            Fault::Overflow if self.termination => Treatment::Ends,
            Fault::Overflow
            | Fault::ErrorCall
            | Fault::Assertion
            | Fault::Leak
            | Fault::Race
            | Fault::Unreleased => Treatment::Ignored,
            _ => Treatment::Ends,
        }
    }
}

impl Model for Question {
    type Proof = Proof;
    type Refutation = Run;
}

/// What is known at the head of a loop or at the start of a recursive procedure, in one of the
/// contexts in which it runs. Variables have the names of the registers that they stand for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fact {
    /// Where.
    pub site: Site,
    /// What always holds there.
    pub invariant: Term,
    /// Numbers that fall, in lexicographic order, from one visit to the next.
    pub ranking: Vec<Term>,
}

/// How it was shown that no run goes wrong.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Proof {
    /// Whether a certificate has been checked on a translation of the code.
    pub certified: bool,
    /// The steps that no certificate covers.
    pub trusted: Vec<String>,
    /// What the user should know.
    pub notes: Vec<String>,
    /// The parts of the certificate that can be said in the source's terms.
    pub facts: Vec<Fact>,
}

impl HasTerms for Proof {
    fn visit_terms(&mut self, visit: &mut dyn FnMut(&mut Term)) {
        for fact in &mut self.facts {
            visit(&mut fact.invariant);
            fact.ranking.visit_terms(visit);
        }
    }
}
