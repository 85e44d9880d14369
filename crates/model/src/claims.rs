//! Several claims about one system as one question, so that they share the work on its states.

use crate::{Claim, Context, CtlNode, Formula, Invariant, Model, Node, Outcome, Paths};
use crate::{Reduced, Safety, System, Trace};
use quod_base::{Map, Set, Stopped};
use quod_term::{HasTerms, Substitution, Term, Terms, Value};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A loop is repeated for up to about this many steps, for the whole state to come round.
const MAX_CLOSING_STEPS: usize = 1 << 12;

/// Which of these claims are true? An answer settles at least one.
#[derive(Clone, Debug)]
pub struct Claims {
    /// The system.
    pub system: Arc<System>,
    /// Claims about its runs.
    pub claims: Vec<Claim>,
}

/// Why claims are true or false.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Evidence {
    /// They hold: no run reaches any of their [`Claim::bad`] formulas.
    Invariant(Invariant),
    /// It holds: no fair run violates its linear form.
    NoFairRun(Reduced),
    /// It holds, by a fixed point over all states.
    FixedPoint,
    /// It is false, and this run proves so.
    Refutation(Trace),
    /// It is false, by a fixed point over all states, and this run shows where.
    Explanation(Trace),
}

/// The verdict for some of the [`Claims`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// Their positions.
    pub claims: Vec<usize>,
    /// The evidence.
    pub evidence: Evidence,
    /// What the reader of a run should know.
    pub note: Option<String>,
}

/// What an engine has found out about [`Claims`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Findings {
    /// The verdicts.
    pub settled: Vec<Finding>,
    /// What is odd about the system's paths, if the engine has looked.
    pub survey: Option<Survey>,
}

/// What makes claims about infinite paths say less than they seem to.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Survey {
    /// Whether a reachable state has no successor.
    pub dead_end: bool,
    /// Whether no initial state starts a fair infinite path.
    pub no_fair_path: bool,
}

impl Model for Claims {
    type Proof = Findings;
    type Refutation = Findings;
}

impl Finding {
    /// A verdict for one claim.
    pub fn new(claim: usize, evidence: Evidence) -> Self {
        Self { claims: vec![claim], evidence, note: None }
    }
}

impl Evidence {
    /// The run, if the claim is false.
    pub fn run(&self) -> Option<&Trace> {
        match self {
            Self::Refutation(run) | Self::Explanation(run) => Some(run),
            Self::Invariant(_) | Self::NoFairRun(_) | Self::FixedPoint => None,
        }
    }
}

impl From<Findings> for Outcome<Claims> {
    fn from(findings: Findings) -> Self {
        if findings.settled.iter().any(|finding| finding.evidence.run().is_some()) {
            Self::Violated(findings)
        } else {
            Self::Holds(findings)
        }
    }
}

impl HasTerms for Findings {
    fn visit_terms(&mut self, visit: &mut dyn FnMut(&mut Term)) {
        for finding in &mut self.settled {
            match &mut finding.evidence {
                Evidence::Invariant(invariant) => invariant.visit_terms(visit),
                Evidence::NoFairRun(proof) => proof.visit_terms(visit),
                Evidence::FixedPoint => {}
                Evidence::Refutation(run) | Evidence::Explanation(run) => run.visit_terms(visit),
            }
        }
    }
}

impl Claim {
    /// The formulas over the system that the claim reads.
    pub fn roots(&self) -> Vec<Term> {
        match self {
            Self::Never(bad) => vec![*bad],
            Self::Justice(conditions) => conditions.clone(),
            Self::Temporal(formula) => [formula.atoms(), vec![formula.observed]].concat(),
            Self::Branching(formula) => formula.atoms().copied().collect(),
            Self::Satisfiable(_) | Self::Unsupported(_) => Vec::new(),
        }
    }

    /// What must not happen, if the claim says no more than that, on the runs that it ranges over.
    pub fn bad(&self) -> Option<Term> {
        match self {
            Self::Never(bad) => Some(*bad),
            Self::Temporal(Formula { nodes, observed: Term::TRUE })
                if let Some(&Node::Not(operand)) = nodes.last()
                    && let Node::Until(way, goal) = nodes[operand]
                    && let (Node::Atom(Term::TRUE), Node::Atom(bad)) =
                        (nodes[way], nodes[goal]) =>
            {
                Some(bad)
            }
            Self::Branching(formula) => match formula.nodes[formula.root()] {
                CtlNode::Atom(Term::TRUE) => Some(Term::FALSE),
                CtlNode::Not(operand)
                    if let CtlNode::ExistsUntil(way, goal) = formula.nodes[operand]
                        && let (CtlNode::Atom(Term::TRUE), CtlNode::Atom(bad)) =
                            (formula.nodes[way], formula.nodes[goal]) =>
                {
                    Some(bad)
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// The claim as an LTL formula, if it plainly is one.
    pub fn linear(&self) -> Option<Formula> {
        match self {
            Self::Temporal(formula) => Some(formula.clone()),
            Self::Branching(formula) => formula.linear(),
            _ => None,
        }
    }
}

impl Claims {
    /// The question whether a run reaches the [`Claim::bad`] formula of one of `members`, if each
    /// has one.
    pub fn safety(&self, members: &[usize], terms: &mut Terms) -> Option<Safety> {
        let bad: Option<Vec<Term>> =
            members.iter().map(|&member| self.claims[member].bad()).collect();
        Some(Safety::any_of(&self.system, &bad?, terms))
    }

    /// Whether each finite run to the [`Claim::bad`] formula of a claim refutes it. That is so if
    /// the run need not go on, or if it plainly can.
    pub fn finite_runs_refute(&self, claim: usize, context: &mut Context) -> Result<bool, Stopped> {
        let (system, claim) = (&self.system, &self.claims[claim]);
        Ok(match (claim, claim.bad()) {
            (Claim::Never(_), _) => true,
            (_, Some(bad)) if system.fairness.is_empty() => {
                matches!(claim, Claim::Branching(formula) if formula.paths == Paths::Maximal)
                    || !system.reads_inputs(&context.terms, [bad]) && system.never_stops(context)?
            }
            _ => false,
        })
    }
}

impl System {
    /// Whether an input occurs in `roots`.
    pub fn reads_inputs(&self, terms: &Terms, roots: impl IntoIterator<Item = Term>) -> bool {
        let read: Set<Term> = terms.variables(roots).into_iter().collect();
        self.inputs.iter().any(|input| read.contains(input))
    }

    /// Whether every legal state, reachable or not, has a legal successor when all inputs are zero.
    pub fn never_stops(&self, context: &mut Context) -> Result<bool, Stopped> {
        let terms = &mut context.terms;
        let zeros: Vec<(Term, Term)> = (self.inputs.iter())
            .map(|&input| (input, terms.constant(Value::zero(terms.sort(input)))))
            .collect();
        let (legal, mut quiet) = (terms.and(self.constraints.clone()), Substitution::new(zeros));
        let (quietly_legal, mut stuck) = (quiet.apply(terms, legal), vec![legal]);
        for action in &self.actions {
            let updates = action.updates.iter().filter(|_| legal != Term::TRUE);
            let arrives = Substitution::new(updates.copied()).apply(terms, quietly_legal);
            let steps = terms.and([action.guard, quietly_legal, arrives]);
            let steps = quiet.apply(terms, steps);
            stuck.push(terms.not(steps));
        }
        let stuck = terms.and(stuck);
        let is_stuck = |terms: &mut Terms| {
            context.solver.start(terms, &[stuck])?.check(terms, &[stuck], &context.budget)
        };
        Ok(stuck == Term::FALSE || !is_stuck(terms)?)
    }
}

impl Trace {
    /// This run of a cone of `system` as a run of `system`: a loop is repeated until the rest of the
    /// state has come round too. `None` if that takes too long.
    pub fn closed_on(&self, system: &System, terms: &Terms) -> Result<Option<Self>, String> {
        let Some(start) = self.loop_start else { return Ok(Some(self.clone())) };
        let state: Vec<Term> = system.variables.iter().map(|variable| variable.term).collect();
        let (mut run, period) =
            (Self { loop_start: None, ..self.clone() }, self.steps.len() - start);
        while run.steps.len() < MAX_CLOSING_STEPS.max(4 * self.steps.len()) {
            run.steps.extend_from_within(start..);
            let (mut visits, mut found) = (Map::<Vec<Value>, usize>::default(), None);
            run.replay(system, terms, &state, |moment| {
                if moment.number >= start && (moment.number - start).is_multiple_of(period) {
                    let values = moment.values.into_iter().cloned().collect();
                    found = found.or(visits.insert(values, moment.number).zip(Some(moment.number)));
                }
            })?;
            if let Some((first, again)) = found {
                run.steps.truncate(again);
                return Ok(Some(Self { loop_start: Some(first), ..run }));
            }
        }
        Ok(None)
    }
}
