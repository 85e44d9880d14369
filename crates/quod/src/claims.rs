//! Checking the claims of a design together, so that they share the work on its states.

use crate::portfolio::{Solved, resume};
use crate::session::Session;
use crate::{Verdict, Witness};
use quod_engine::Symbolic;
use quod_model::{Claim, Claims, Evidence, Finding, Outcome, Paths, Survey};
use quod_term::Term;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The least time in which dead ends and fair paths are looked for.
const SURVEY_TIME: Duration = Duration::from_millis(100);

/// With more claims open than this, one stage's findings do not end the others' work. With fewer,
/// all start anew, since a stage may be stuck on just what has been found.
const FEW: usize = 16;

/// Whether `explicit` alone is to check invariants. As [`Claims`] they may be answered without a
/// certificate, which partial-order reduction needs.
pub(crate) fn are_searched(session: &Session<'_>) -> bool {
    let stages = session.options.portfolio.as_ref().map(|portfolio| &portfolio.stages[..]);
    matches!(stages, Some([only]) if only.engine == "explicit" && only.transform.is_empty())
        && session.options.transform.is_empty()
        && session.task.properties.iter().all(|own| matches!(own.claim, Claim::Never(_)))
}

/// Answers every property of the session's design.
pub(crate) fn check(session: &mut Session<'_>) -> Result<(), String> {
    let (started, system, mut survey) =
        (Instant::now(), session.task.design().system.clone(), None);
    let mut open = Vec::new();
    for member in 0..session.answers.len() {
        match session.task.properties[member].claim.clone() {
            Claim::Unsupported(reason) => session.give_up(member, &reason),
            claim if claim.bad() == Some(Term::FALSE) => {
                let answer = &mut session.answers[member];
                (answer.verdict, answer.trusted) = (Verdict::Holds, vec!["simplification".into()]);
                answer.notes.push("this is true of every model".into());
                session.announce(member);
            }
            _ => open.push(member),
        }
    }
    let (mut race, mut asked) = (None, Vec::new());
    while !open.is_empty() {
        let claims = open.iter().map(|&member| session.task.properties[member].claim.clone());
        let model = Claims { system: system.clone(), claims: claims.collect() };
        let context = &mut session.task.context;
        let solved = resume(&mut race, &model, context, session.options, session.observer)?;
        asked.push((open.clone(), model));
        match solved {
            Ok((solved, age)) => {
                let (members, model) = &asked[asked.len() - 1 - age];
                let (Outcome::Holds(found) | Outcome::Violated(found)) = &solved.outcome else {
                    unreachable!("a portfolio reports that as stopped")
                };
                found
                    .settled
                    .iter()
                    .for_each(|finding| settle(session, members, model, &solved, finding));
                survey = survey.or(found.survey.clone());
                open.retain(|&member| session.answers[member].verdict == Verdict::Unknown);
            }
            Err(stopped) => open.drain(..).for_each(|member| session.give_up(member, &stopped)),
        }
        race.take_if(|_| open.len() <= FEW);
    }
    let ranges_over_infinite_paths = |claim: &Claim| match claim {
        Claim::Branching(formula) => formula.paths == Paths::Infinite,
        other => matches!(other, Claim::Temporal(_) | Claim::Justice(_)),
    };
    if session.task.properties.iter().any(|property| ranges_over_infinite_paths(&property.claim)) {
        let budget = session.options.budget.within(SURVEY_TIME.max(started.elapsed() / 5));
        let look = |context: &mut _| Symbolic::survey(&system, context).ok().flatten();
        let survey = survey.or_else(|| session.task.context.on_budget(budget, look));
        let Survey { dead_end, no_fair_path } = survey.unwrap_or_default();
        if dead_end {
            session.observer.warning(
                "a reachable state has no successor; CTL and LTL ignore the runs that end there",
            );
        }
        if no_fair_path {
            session.observer.warning(
                "the model has no fair infinite path, so every CTL and LTL formula holds vacuously",
            );
        }
    }
    Ok(())
}

/// What a verdict on `claim` rests on, if it has no certificate.
pub(crate) fn method(solved: &Solved<Claims>, claim: &Claim) -> Vec<String> {
    if !solved.stage.starts_with("explicit") {
        return vec!["bdd".into()];
    }
    let reduction = claim.bad().map(|_| "partial-order reduction".into());
    ["exhaustive search".into()].into_iter().chain(reduction).collect()
}

/// `members` has the answer for each claim of `model`.
fn settle(
    session: &mut Session<'_>,
    members: &[usize],
    model: &Claims,
    solved: &Solved<Claims>,
    finding: &Finding,
) {
    let terms = &mut session.task.context.terms;
    let method = method(solved, &model.claims[finding.claims[0]]);
    let (witness, checked, trusted) = match &finding.evidence {
        Evidence::Invariant(invariant) => {
            // Each property's invariant includes the others, which its proof may lean on.
            let mut invariant = invariant.clone();
            let any = model.safety(&finding.claims, terms).filter(|_| finding.claims.len() > 1);
            invariant.conjuncts.extend(any.map(|any| terms.not(any.bad)));
            (Some(Witness::Invariant(Arc::new(invariant))), true, Vec::new())
        }
        Evidence::NoFairRun(proof) => {
            (None, true, [&["ltl".to_owned()], &proof.steps[..]].concat())
        }
        Evidence::FixedPoint => (None, false, method),
        Evidence::Refutation(run) => (Some(Witness::Trace(run.clone())), true, Vec::new()),
        Evidence::Explanation(run) => (Some(Witness::Trace(run.clone())), false, method),
    };
    for &claim in &finding.claims {
        let answer = &mut session.answers[members[claim]];
        if answer.verdict != Verdict::Unknown {
            continue;
        }
        answer.settle(solved, witness.clone());
        answer.verdict =
            if finding.evidence.run().is_some() { Verdict::Violated } else { Verdict::Holds };
        (answer.checked, answer.trusted) = (checked, trusted.clone());
        answer.notes.extend(finding.note.clone());
        session.announce(members[claim]);
    }
}
