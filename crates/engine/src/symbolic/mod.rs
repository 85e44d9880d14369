//! Symbolic model checking on binary decision diagrams (Burch, Clarke, McMillan, Dill and Hwang,
//! 1990): invariants, fair CTL, and LTL through its tableau.

mod checker;
mod ctl;
mod encode;
mod machine;
mod narrow;
mod order;
mod partition;
mod path;

use crate::claims::{Rounds, fails_by};
use checker::Checker;
use partition::Direction;
use quod_base::Stopped;
use quod_model::{Claim, Claims, Context, Engine, Evidence, Finding, Findings, Invariant};
use quod_model::{Liveness, Outcome, Reduced, Safety, Survey, System, Trace};
use quod_term::Term;
use std::time::{Duration, Instant};

/// The reachable states are given as a proof, to be checked, up to this many nodes.
const CHEAP_PROOF: usize = 1000;
/// The widths that are tried for integer variables.
const INTEGER_WIDTHS: [u32; 6] = [4, 8, 12, 16, 32, 64];
/// The least time that an engine has for a survey.
const SURVEY_TIME: Duration = Duration::from_millis(50);

/// Fixed points on binary decision diagrams.
#[derive(Clone, Copy, Debug, Default)]
pub struct Symbolic {
    /// Works back from the property over all states, instead of finding the reachable ones first.
    pub backward: bool,
}

impl Symbolic {
    fn checker(
        self,
        system: System,
        roots: &[Term],
        context: &mut Context,
    ) -> Result<Checker, Stopped> {
        let direction = if self.backward { Direction::Backward } else { Direction::Forward };
        Checker::new(system, roots, direction, context)
    }

    /// Whether `system` has dead ends, and whether it has a fair path.
    pub fn survey(system: &System, context: &mut Context) -> Result<Option<Survey>, Stopped> {
        Self::default().checker(system.cone(&context.terms, &[]), &[], context)?.survey()
    }

    fn lasso(self, model: &Liveness, context: &mut Context) -> Result<Option<Trace>, Stopped> {
        let whole = System { fairness: model.conditions(), ..System::clone(&model.system) };
        for system in [whole.cone(&context.terms, &[]), whole.clone()] {
            let Some(lasso) = self.checker(system, &[], context)?.lasso(context)? else { break };
            let lasso = lasso.restricted_to(&whole).closed_on(&whole, &context.terms);
            if let Some(lasso) = lasso.map_err(Stopped::Failed)? {
                return Ok(Some(lasso));
            }
        }
        Ok(None)
    }
}

impl Engine<Safety> for Symbolic {
    fn run(&mut self, model: &Safety, context: &mut Context) -> Result<Outcome<Safety>, Stopped> {
        let mut checker = self.checker(System::clone(&model.system), &[model.bad], context)?;
        if let Some(goal) = checker.reaches(model.bad, context)? {
            let run = checker.run_to(&goal, model.bad, context)?;
            return Ok(Outcome::Violated(run.restricted_to(&model.system)));
        }
        Ok(match checker.invariant(usize::MAX, context) {
            Some(states) => Outcome::Holds(Invariant { conjuncts: vec![states], depth: 1 }),
            None => Outcome::Unknown("a backward search gives no invariant".into()),
        })
    }
}

impl Engine<Liveness> for Symbolic {
    fn run(
        &mut self,
        model: &Liveness,
        context: &mut Context,
    ) -> Result<Outcome<Liveness>, Stopped> {
        let proof = || Outcome::Holds(Reduced { certificate: None, steps: vec!["bdd".into()] });
        Ok(self.lasso(model, context)?.map_or_else(proof, Outcome::Violated))
    }
}

/// The work on one set of claims.
struct Session<'a> {
    engine: Symbolic,
    model: &'a Claims,
    /// For the cone of the claims that are not about the fair runs of a product.
    checker: Option<Checker>,
}

impl Session<'_> {
    fn checker(&mut self, context: &mut Context) -> Result<&mut Checker, Stopped> {
        if self.checker.is_none() {
            let own =
                |claim: &&Claim| claim.bad().is_some() || matches!(claim, Claim::Branching(_));
            let roots: Vec<Term> =
                self.model.claims.iter().filter(own).flat_map(Claim::roots).collect();
            let cone = self.model.system.cone(&context.terms, &roots);
            self.checker = Some(self.engine.checker(cone, &roots, context)?);
        }
        let checker = self.checker.as_mut().expect("just made");
        checker.machine.encoding.manager.set_budget(context.budget.clone());
        Ok(checker)
    }

    fn decide(&mut self, position: usize, context: &mut Context) -> Result<Finding, Stopped> {
        let (model, claim) = (self.model, &self.model.claims[position]);
        let (system, found) = (&model.system, |evidence| Ok(Finding::new(position, evidence)));
        if let Some(bad) = claim.bad() {
            let checker = self.checker(context)?;
            let Some(goal) = checker.reaches(bad, context)? else {
                return found(Evidence::FixedPoint);
            };
            if model.finite_runs_refute(position, context)? {
                return found(Evidence::Refutation(
                    checker.run_to(&goal, bad, context)?.restricted_to(system),
                ));
            }
        }
        let product = match claim {
            Claim::Branching(formula) => {
                let is_linear = formula.linear().is_some();
                for _ in 0..2 {
                    let Some((run, note)) =
                        self.checker(context)?.refute(formula, is_linear, context)?
                    else {
                        let note = claim.bad().map(|_| UNFAIR.to_owned());
                        return Ok(Finding {
                            note,
                            ..Finding::new(position, Evidence::FixedPoint)
                        });
                    };
                    let run = run.restricted_to(system).closed_on(system, &context.terms);
                    if let Some(run) = run.map_err(Stopped::Failed)? {
                        let evidence =
                            if is_linear { Evidence::Refutation } else { Evidence::Explanation };
                        return Ok(Finding { note, ..Finding::new(position, evidence(run)) });
                    }
                    let roots: Vec<Term> = model.claims.iter().flat_map(Claim::roots).collect();
                    self.checker =
                        Some(self.engine.checker(System::clone(system), &roots, context)?);
                }
                unreachable!("a loop of the whole system is closed");
            }
            Claim::Temporal(formula) => {
                quod_transform::tableau(system, formula, &mut context.terms)
            }
            Claim::Justice(justice) => {
                Liveness { system: system.clone(), justice: justice.clone() }
            }
            _ => return Err(Stopped::Declined("this claim is not about runs".into())),
        };
        match self.engine.lasso(&product, context)? {
            Some(lasso) => found(Evidence::Refutation(lasso.restricted_to(system))),
            None => Ok(Finding {
                note: claim.bad().map(|_| UNFAIR.to_owned()),
                ..Finding::new(position, Evidence::FixedPoint)
            }),
        }
    }

    /// Gives the claims that the reachable states prove those states as their proof.
    fn certify(&mut self, settled: &mut Vec<Finding>, context: &mut Context) {
        let is_invariant = |finding: &mut Finding| {
            matches!(finding, Finding { evidence: Evidence::FixedPoint, note: None, .. })
                && self.model.claims[finding.claims[0]].bad().is_some()
        };
        if settled.iter_mut().any(is_invariant)
            && let Some(states) =
                self.checker.as_ref().and_then(|checker| checker.invariant(CHEAP_PROOF, context))
        {
            let claims =
                settled.extract_if(.., is_invariant).flat_map(|finding| finding.claims).collect();
            let evidence = Evidence::Invariant(Invariant { conjuncts: vec![states], depth: 1 });
            settled.push(Finding { claims, evidence, note: None });
        }
    }
}

const UNFAIR: &str = "a run does violate the condition, but no such run is on a path that counts";

impl Engine<Claims> for Symbolic {
    fn run(&mut self, model: &Claims, context: &mut Context) -> Result<Outcome<Claims>, Stopped> {
        if !narrow::has_integers(&model.system, &context.terms) {
            return self.findings(model, true, context).map(Outcome::from);
        }
        for width in INTEGER_WIDTHS {
            let (narrow, overflow) = narrow::narrowed(model, width, &mut context.terms)?;
            let system = narrow.system.cone(&context.terms, &[overflow]);
            if self.checker(system, &[overflow], context)?.reaches(overflow, context)?.is_none() {
                let mut found = self.findings(&narrow, false, context)?;
                for finding in &mut found.settled {
                    if let Evidence::Refutation(run) | Evidence::Explanation(run) =
                        &mut finding.evidence
                    {
                        *run = run.restricted_to(&model.system);
                    }
                }
                return Ok(found.into());
            }
        }
        Ok(Outcome::Unknown("an integer variable needs more than 64 bits".into()))
    }
}

impl Symbolic {
    /// Gives invariants as proofs only if it `certifies`.
    fn findings(
        &self,
        model: &Claims,
        certifies: bool,
        context: &mut Context,
    ) -> Result<Findings, Stopped> {
        let (started, mut session) =
            (Instant::now(), Session { engine: *self, model, checker: None });
        let mut order = Vec::from_iter(0..model.claims.len());
        order.sort_by_key(|&position| match &model.claims[position] {
            claim if claim.bad().is_some() => 0,
            Claim::Branching(_) => 1,
            _ => 2,
        });
        // The work that all claims share must not be cut into turns.
        let first = &model.claims[order[0]];
        if matches!(first, Claim::Branching(_)) && first.bad().is_none() {
            session.checker(context)?.prepare()?;
        }
        let rounds = Rounds { patient: first.bad().is_some() && !self.backward, started };
        let mut settled =
            rounds.run(order, context, |position, context| session.decide(position, context))?;
        if certifies {
            session.certify(&mut settled, context);
        }
        let survey = session.checker.and_then(|mut checker| {
            let budget = context.budget.within(SURVEY_TIME.max(started.elapsed() / 4));
            checker.machine.encoding.manager.set_budget(budget);
            checker.survey().ok().flatten()
        });
        Ok(Findings { settled, survey })
    }
}
