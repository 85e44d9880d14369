//! Checking one property of a chart.

use super::size::{Fitted, for_safety, met, safety};
use super::{Asked, Charts, Evidence, Question};
use crate::infinite::solve_formula;
use crate::portfolio::{Solved, solve};
use crate::session::{Attempted, Session};
use crate::{Answer, Verdict, Witness};
use quod_base::Stopped;
use quod_model::{Claim, Claims, Context, Evidence as Shown, Model, Outcome, Safety, Trace};
use quod_term::{Substitution, Term, Terms};
use std::rc::Rc;
use std::sync::Arc;

/// How many ways out of a seeming deadlock are tried.
const MOST_ESCAPES: usize = 64;

/// A verdict about the lowered system.
struct Decision {
    is_violated: bool,
    /// Whether it would stand if the system had more runs.
    is_certain: bool,
    evidence: Option<(Claim, Witness)>,
}

type Decided = Attempted<Decision>;

/// Unwraps the progress of an [`Attempted`], or returns the reason why there was none.
macro_rules! progress {
    ($attempt:expr) => {
        match $attempt {
            Ok(progress) => progress,
            Err(stopped) => return Ok(Err(stopped)),
        }
    };
}

struct Checking<'a, 'b> {
    session: &'a mut Session<'b>,
    member: usize,
    fitted: &'a Fitted,
}

impl Charts {
    /// The claim that `asked` is, if it is one.
    pub(super) fn claim(&self, asked: &Asked, fitted: &Fitted, terms: &mut Terms) -> Option<Claim> {
        let chart = &self.machines[asked.machine].chart;
        match &asked.question {
            Question::Formula(formula) => fitted.lowered.claim(chart, formula, terms).ok(),
            Question::MacrostepsEnd => Some(fitted.lowered.settling()),
            Question::DeadlockFree => {
                let (is_idle, moves) = fitted.lowered.deadlock(terms);
                let stays = terms.not(moves);
                (!fitted.lowered.system.reads_inputs(terms, [moves]))
                    .then(|| Claim::Never(terms.and([is_idle, stays])))
            }
            Question::StatesReachable | Question::TransitionsFire => None,
        }
    }

    pub(super) fn attempt(&self, session: &mut Session<'_>, member: usize) -> Attempted {
        let machine = self.asked[member].machine;
        let mut fitted = self.fit(machine, true, &mut session.task.context, session.options)?;
        loop {
            let decision = progress!(self.decide(session, member, &fitted)?);
            if fitted.shortfall.is_some() && !decision.is_certain {
                let closer =
                    self.fit(machine, false, &mut session.task.context, session.options)?;
                let is_the_same = Rc::ptr_eq(&closer.lowered, &fitted.lowered);
                if !is_the_same || closer.shortfall.is_some() {
                    session.answers[member] =
                        Answer::unknown(self.asked[member].name.clone(), None);
                    match closer.shortfall.clone().filter(|_| is_the_same) {
                        Some(stopped) => return Ok(Err(stopped)),
                        None => fitted = closer,
                    }
                    continue;
                }
            }
            let (lowered, answer) = (&fitted.lowered, &mut session.answers[member]);
            answer.verdict = Verdict::of(decision.is_violated == self.asked[member].wants_a_run());
            answer.witness = decision.evidence.map(|(claim, witness)| {
                let (chart, terms) = (&self.machines[machine].chart, &session.task.context.terms);
                let story = if let Witness::Trace(trace) = &witness {
                    lowered.story(chart, &self.source, trace, terms)
                } else {
                    Default::default()
                };
                Witness::native(Evidence { system: lowered.system.clone(), claim, witness, story })
            });
            session.announce(member);
            return Ok(Ok(()));
        }
    }

    fn decide(&self, session: &mut Session<'_>, member: usize, fitted: &Fitted) -> Decided {
        let (asked, lowered, terms) =
            (&self.asked[member], &fitted.lowered, &mut session.task.context.terms);
        let chart = &self.machines[asked.machine].chart;
        let (claim, targets) = match asked.question {
            Question::StatesReachable => (None, lowered.states(chart, terms)),
            Question::TransitionsFire => (None, lowered.transitions(chart, terms)),
            _ => (self.claim(asked, fitted, terms), Vec::new()),
        };
        let mut checking = Checking { session, member, fitted };
        match (claim, &asked.question) {
            (Some(claim), _) => checking.decide(claim),
            (None, Question::DeadlockFree) => checking.find_deadlock(),
            (None, Question::Formula(_)) => Ok(Err(Stopped::Declined(
                "the formula needs more than integers and string constants".into(),
            ))),
            (None, _) => checking.cover(targets),
        }
    }
}

impl Checking<'_, '_> {
    /// Takes over how `solved` was found and checked, but no verdict yet.
    fn record<M: Model>(&mut self, solved: &Solved<M>) {
        let answer = &mut self.session.answers[self.member];
        answer.settle(solved, None);
        answer.verdict = Verdict::Unknown;
    }

    fn reach(&mut self, bad: Term) -> Attempted<Outcome<Safety>> {
        let (lowered, context) = (&self.fitted.lowered, &mut self.session.task.context);
        let (model, options) = (
            safety(&lowered.system, bad, &context.terms),
            for_safety(self.session.options, lowered),
        );
        let mut solved = progress!(solve(&model, context, &options, self.session.observer)?);
        solved.accepted.notes.clear();
        self.record(&solved);
        Ok(Ok(solved.outcome))
    }

    fn decide(&mut self, claim: Claim) -> Decided {
        let (lowered, session) = (&self.fitted.lowered, &mut *self.session);
        let (witness, is_certain) = match &claim {
            Claim::Never(bad) => match progress!(self.reach(*bad)?) {
                Outcome::Holds(invariant) => (Some(Witness::Invariant(Arc::new(invariant))), false),
                Outcome::Violated(trace) => (Some(Witness::Trace(trace)), true),
                Outcome::Unknown(_) => unreachable!("a portfolio reports that as stopped"),
            },
            Claim::Temporal(formula) => {
                let solved = progress!(solve_formula(
                    &lowered.system,
                    formula,
                    &mut session.task.context,
                    session.options,
                    session.observer
                )?);
                self.record(&solved);
                match solved.outcome {
                    Outcome::Violated(lasso) => (Some(Witness::Trace(lasso)), true),
                    _ => (None, false),
                }
            }
            _ if lowered.capacity.width.is_none() => {
                return Ok(Err(Stopped::Declined(
                    "this CTL formula needs a chart whose integers stay near its constants".into(),
                )));
            }
            _ => {
                let system = lowered.branching_system(&mut session.task.context.terms);
                let solved =
                    progress!(session.solve(&Claims { system, claims: vec![claim.clone()] })?);
                self.record(&solved);
                let (Outcome::Holds(found) | Outcome::Violated(found)) = &solved.outcome else {
                    unreachable!("a portfolio reports that as stopped")
                };
                let (evidence, answer) =
                    (&found.settled[0].evidence, &mut self.session.answers[self.member]);
                if matches!(evidence, Shown::FixedPoint | Shown::Explanation(_)) {
                    (answer.checked, answer.trusted) =
                        (false, crate::claims::method(&solved, &claim));
                }
                answer.notes.extend(found.settled[0].note.clone());
                let run = evidence.run().map(|run| lowered.without_promise(run.clone()));
                (run.map(Witness::Trace), false)
            }
        };
        Ok(Ok(Decision {
            is_violated: matches!(witness, Some(Witness::Trace(_))),
            is_certain,
            evidence: witness.map(|witness| (claim, witness)),
        }))
    }

    /// Asks for any of the `targets` that no run has met yet, until there is none or a proof.
    fn cover(&mut self, mut targets: Vec<(String, usize, Term)>) -> Decided {
        let known = &mut self.fitted.covered.borrow_mut();
        self.session.answers[self.member].checked = true;
        loop {
            targets.retain(|target| !known.contains(&target.2));
            let conditions: Vec<Term> = targets.iter().map(|target| target.2).collect();
            if conditions.is_empty() {
                return Ok(Ok(Decision { is_violated: false, is_certain: true, evidence: None }));
            }
            let any = self.session.task.context.terms.or(conditions.iter().copied());
            let Outcome::Violated(trace) = progress!(self.reach(any)?) else { break };
            let met = met(
                &self.fitted.lowered.system,
                &trace,
                &conditions,
                &self.session.task.context.terms,
            );
            known.extend(
                conditions
                    .into_iter()
                    .zip(met)
                    .filter_map(|(condition, is_met)| is_met.then_some(condition)),
            );
        }
        let answer = &mut self.session.answers[self.member];
        targets.sort_by_key(|target| target.1);
        (answer.part, answer.line) = (Some(targets[0].0.clone()), Some(targets[0].1));
        let never = |name: &str| {
            if name.starts_with("state") { "is never active" } else { "is never taken" }
        };
        answer.notes = targets
            .iter()
            .map(|(name, line, _)| {
                crate::render::printable(&format!("line {line}: {name} {}", never(name)))
            })
            .collect();
        Ok(Ok(Decision { is_violated: true, is_certain: false, evidence: None }))
    }

    /// A state is dead if the chart moves for no choice of the environment's. Each choice that frees
    /// a candidate is ruled out of the next search.
    fn find_deadlock(&mut self) -> Decided {
        let system = self.fitted.lowered.system.clone();
        let (mut is_dead, moves) =
            self.fitted.lowered.deadlock(&mut self.session.task.context.terms);
        let variables: Vec<Term> = system.variables.iter().map(|variable| variable.term).collect();
        for _ in 0..MOST_ESCAPES {
            let decision = progress!(self.decide(Claim::Never(is_dead))?);
            let Some((_, Witness::Trace(trace))) = &decision.evidence else {
                return Ok(Ok(Decision { evidence: None, ..decision }));
            };
            let context = &mut self.session.task.context;
            let Some(escape) = progress!(escape(&system, trace, &variables, moves, context)) else {
                return Ok(Ok(decision));
            };
            let stays = context.terms.not(escape);
            is_dead = context.terms.and([is_dead, stays]);
        }
        Ok(Err(Stopped::Declined(
            "the data of the environment's events leave too many cases".into(),
        )))
    }
}

/// A condition on the state that holds at the end of `trace`, under which some inputs make `moves`
/// true. `None` if no inputs do there.
fn escape(
    system: &quod_model::System,
    trace: &Trace,
    variables: &[Term],
    moves: Term,
    context: &mut Context,
) -> Result<Option<Term>, Stopped> {
    let (terms, mut last) = (&mut context.terms, Vec::new());
    let replayed = trace.replay(system, terms, variables, |moment| {
        last = moment.values.into_iter().cloned().collect()
    });
    replayed.expect("the trace has been checked");
    let values: Vec<Term> = last.into_iter().map(|value| terms.constant(value)).collect();
    let is_there = terms.all_equal(variables, &values);
    let mut solver = quod_smt::SolverChoice::default().start(terms, &[moves, is_there])?;
    if !solver.check(terms, &[moves, is_there], &context.budget)? {
        return Ok(None);
    }
    // An input that has to match a variable is taken to be that variable, whatever its value.
    let mut images = Vec::new();
    for &input in &system.inputs {
        let value = solver.value(terms, input)?;
        images.push((input, terms.constant(value)));
    }
    let like = |&(input, value): &(Term, Term)| {
        let twin =
            values.iter().position(|&own| own == value).filter(|_| terms.sort(input).is_number());
        (input, twin.map_or(value, |twin| variables[twin]))
    };
    let ways = [images.iter().map(like).collect(), images]
        .map(|images| Substitution::new(images).apply(terms, moves));
    Ok(Some(terms.or(ways)))
}
