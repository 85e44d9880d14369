//! Answering [`Claims`] with engines for safety and for liveness, and sharing time among claims.

use quod_base::{Budget, Stopped};
use quod_model::{Claim, Claims, Context, Engine, Evidence, Finding, Findings, Liveness, Outcome};
use quod_model::{Safety, System, Trace, Variable};
use quod_term::{Term, Terms};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// The shortest turn of a claim, and the least time for more claims once one is settled.
const TURN: Duration = Duration::from_millis(500);

/// The note for a lasso whose start is all that a reader needs.
pub(crate) fn fails_by(step: usize) -> String {
    format!("the fault shows by step {step}; the rest shows that the run can go on for ever")
}

/// Gives claims growing turns. Findings are lost if the worker is stopped, so once there is one, the
/// other claims get only about as long again as the engine has run.
pub(crate) struct Rounds {
    /// Whether the first claim gets all the time it needs, because the others need its work.
    pub patient: bool,
    pub started: Instant,
}

/// The time for one more claim after a finding, if that leaves enough to check the findings.
fn further_turn(started: Instant, budget: &Budget) -> Option<Duration> {
    let (elapsed, left) = (started.elapsed(), budget.remaining().unwrap_or(Duration::MAX));
    (left > elapsed / 3).then(|| TURN.max(elapsed).min(left / 2))
}

impl Rounds {
    pub fn run(
        mut self,
        claims: Vec<usize>,
        context: &mut Context,
        mut decide: impl FnMut(usize, &mut Context) -> Result<Finding, Stopped>,
    ) -> Result<Vec<Finding>, Stopped> {
        let (whole, mut waiting) = (context.budget.clone(), VecDeque::from(claims));
        let (mut settled, mut last) =
            (Vec::new(), Stopped::Declined("no claim suits this engine".into()));
        while let Some(claim) = waiting.pop_front() {
            context.budget = if !settled.is_empty() {
                let Some(turn) = further_turn(self.started, &whole) else { break };
                whole.within(turn)
            } else if waiting.is_empty() || std::mem::take(&mut self.patient) {
                whole.clone()
            } else {
                whole.within(TURN.max(self.started.elapsed()))
            };
            match decide(claim, context) {
                Ok(finding) => settled.push(finding),
                Err(Stopped::Timeout) if settled.is_empty() && whole.poll().is_ok() => {
                    waiting.push_back(claim)
                }
                Err(declined @ Stopped::Declined(_)) => last = declined,
                Err(stopped) => {
                    last = stopped;
                    break;
                }
            }
        }
        context.budget = whole;
        if settled.is_empty() || matches!(last, Stopped::Failed(_)) {
            Err(last)
        } else {
            Ok(settled)
        }
    }
}

/// Decides the claims that only forbid a condition, all at once, with an engine for safety. Where a
/// finite run is not enough, an engine for liveness looks for its continuation; it also gets the
/// claims that are left. Both engines are run on new models each time.
pub struct AsSafety<S, L>(pub S, pub L);

impl<S: Engine<Safety>, L: Engine<Liveness>> Engine<Claims> for AsSafety<S, L> {
    fn run(&mut self, model: &Claims, context: &mut Context) -> Result<Outcome<Claims>, Stopped> {
        let mut open: Vec<usize> =
            (0..model.claims.len()).filter(|&claim| model.claims[claim].bad().is_some()).collect();
        let (started, mut settled) = (Instant::now(), Vec::new());
        while !open.is_empty() {
            if settled.is_empty() {
                match self.narrow(model, &mut open, context) {
                    Err(Stopped::Declined(reason)) => return Ok(Outcome::Unknown(reason)),
                    finding => settled.extend(finding?),
                }
                continue;
            }
            let Some(turn) = further_turn(started, &context.budget) else { break };
            match context.within(turn, |context| self.narrow(model, &mut open, context)) {
                Ok(Some(finding)) => settled.extend(finding),
                Err(failed @ Stopped::Failed(_)) => return Err(failed),
                Ok(None) | Err(_) => break,
            }
        }
        if settled.is_empty() {
            return AsLiveness(&mut self.1).run(model, context);
        }
        Ok(Findings { settled, survey: None }.into())
    }
}

impl<S: Engine<Safety>, L: Engine<Liveness>> AsSafety<S, L> {
    /// Takes at least one claim out of `open`, and gives what has been found of those.
    fn narrow(
        &mut self,
        model: &Claims,
        open: &mut Vec<usize>,
        context: &mut Context,
    ) -> Result<Option<Finding>, Stopped> {
        let safety = model.safety(open, &mut context.terms).expect("each forbids a condition");
        match self.0.run(&safety, context)? {
            Outcome::Holds(invariant) => {
                let (claims, evidence) = (std::mem::take(open), Evidence::Invariant(invariant));
                Ok(Some(Finding { claims, evidence, note: None }))
            }
            Outcome::Unknown(reason) => Err(Stopped::Declined(reason)),
            Outcome::Violated(run) => {
                let bad: Vec<Term> =
                    open.iter().filter_map(|&claim| model.claims[claim].bad()).collect();
                let met = at_end(&run, &model.system, &bad, &mut context.terms)?;
                let met = met.iter().position(|&met| met == Term::TRUE);
                let claim = open
                    .remove(met.ok_or_else(|| Stopped::Failed("a run misses its goal".into()))?);
                self.complete(model, claim, run, context)
            }
        }
    }

    /// The refutation that `run` starts, if it is on a path that counts.
    fn complete(
        &mut self,
        model: &Claims,
        claim: usize,
        mut run: Trace,
        context: &mut Context,
    ) -> Result<Option<Finding>, Stopped> {
        if model.finite_runs_refute(claim, context)? {
            return Ok(Some(Finding::new(claim, Evidence::Refutation(run))));
        }
        let stated = &model.claims[claim];
        if stated.linear().is_none() || model.system.reads_inputs(&context.terms, stated.bad()) {
            return Ok(None);
        }
        let state: Vec<Term> =
            model.system.variables.iter().map(|variable| variable.term).collect();
        let values = at_end(&run, &model.system, &state, &mut context.terms)?;
        let variables = state
            .into_iter()
            .zip(values)
            .map(|(term, value)| Variable { term, initial: Some(value) });
        let system = System {
            variables: variables.collect(),
            init: Vec::new(),
            ..System::clone(&model.system)
        };
        let onwards = Liveness { system: system.into(), justice: vec![Term::TRUE] };
        let Outcome::Violated(lasso) = self.1.run(&onwards, context)? else { return Ok(None) };
        let step = run.steps.len() - 1;
        run.steps.splice(step.., lasso.steps);
        run.loop_start = lasso.loop_start.map(|start| start + step);
        Ok(Some(Finding {
            note: Some(fails_by(step)),
            ..Finding::new(claim, Evidence::Refutation(run))
        }))
    }
}

/// The values of `observed` at the last moment of `run`, as constants.
fn at_end(
    run: &Trace,
    system: &System,
    observed: &[Term],
    terms: &mut Terms,
) -> Result<Vec<Term>, Stopped> {
    let mut values = Vec::new();
    let replayed = run.replay(system, terms, observed, |moment| {
        if moment.number + 1 == run.steps.len() {
            values.extend(moment.values.into_iter().cloned());
        }
    });
    replayed.map_err(Stopped::Failed)?;
    Ok(values.into_iter().map(|value| terms.constant(value)).collect())
}

/// Decides the claims that say what an LTL formula can, one at a time, with an engine for liveness.
pub struct AsLiveness<E>(pub E);

impl<E: Engine<Liveness>> Engine<Claims> for AsLiveness<E> {
    fn run(&mut self, model: &Claims, context: &mut Context) -> Result<Outcome<Claims>, Stopped> {
        let mut order = Vec::from_iter(0..model.claims.len());
        order.sort_by_key(|&claim| model.claims[claim].bad().is_some());
        let decide = |position: usize, context: &mut Context| {
            let (system, claim) = (model.system.clone(), &model.claims[position]);
            let product = match (claim, claim.linear()) {
                (Claim::Justice(justice), _) => Liveness { system, justice: justice.clone() },
                (_, Some(formula)) => {
                    quod_transform::tableau(&system, &formula, &mut context.terms)
                }
                (_, None) => {
                    return Err(Stopped::Declined("no open claim says what LTL can".into()));
                }
            };
            let evidence = match self.0.run(&product, context)? {
                Outcome::Holds(proof) => Evidence::NoFairRun(proof),
                Outcome::Violated(lasso) => {
                    Evidence::Refutation(lasso.restricted_to(&model.system))
                }
                Outcome::Unknown(reason) => return Err(Stopped::Declined(reason)),
            };
            Ok(Finding::new(position, evidence))
        };
        let settled =
            Rounds { patient: false, started: Instant::now() }.run(order, context, decide)?;
        Ok(Findings { settled, survey: None }.into())
    }
}
