//! Checking imperative code, whichever language it comes from.

mod garbage;
mod inexact;
mod invariants;
mod language;
mod scopes;
mod story;
mod threads;

pub(crate) use inexact::without_inexact;
pub(crate) use invariants::loop_facts;
pub(crate) use language::{Imperative, Language};
pub(crate) use story::{Input, tell};

use crate::portfolio::Solved;
use crate::session::{Attempted, Session};
use crate::{Answer, Target, Verdict, Witness};
use quod_base::Stopped;
use quod_code::{Code, End, Fault, Faults, Machine, Place, Proof, Question, Run};
use quod_execute::{Clauses, Encoding};
use quod_model::{Context, Outcome};
use quod_story::{Layout, Story};
use quod_term::Terms;
use std::sync::Arc;
use std::time::Duration;

/// The faults after which nothing can be said of a run.
const UNDEFINED: [Fault; 4] =
    [Fault::Unmodelled, Fault::Undefined, Fault::InvalidAccess, Fault::InvalidFree];

/// How long a proof with any values in place of inexact ones is looked for, if there is no time limit.
const LOOSE_TIME: Duration = Duration::from_secs(30);

/// The faults that refute a claim, each with the name of that part. With none, it is termination.
pub(crate) type Parts = &'static [(Fault, &'static str)];

/// What a user may ask of a program.
#[derive(Clone)]
pub(crate) struct Claim {
    pub name: String,
    /// Its runs need no inexact value.
    pub code: Arc<Code>,
    /// The code with its inexact values, if they matter. It serves only for proofs.
    loose: Option<Arc<Code>>,
    /// Whether a counterexample is the wanted outcome.
    pub wants_violation: bool,
    pub faults: Parts,
}

/// The witness of an answer.
pub(crate) enum Evidence {
    Run(Question, Run),
    Proof(Arc<Code>, Proof),
}

pub(crate) struct Program {
    pub claims: Vec<Claim>,
}

/// The inputs of the first run among `answers`.
pub(crate) fn first_inputs(answers: &[Answer]) -> Option<Vec<Input>> {
    answers.iter().find_map(|answer| match answer.native()? {
        Evidence::Run(question, run) => Some(tell(question, run).inputs),
        Evidence::Proof(..) => None,
    })
}

/// `place` as `story` has it.
pub(crate) fn place_in(story: &mut Story, code: &Code, place: Place) -> quod_story::Place {
    let file = story.file(&code.files[place.file as usize]);
    quod_story::Place { file, line: place.line as usize, column: place.column as usize }
}

impl Claim {
    /// The claims with these names about `code`.
    pub fn all<'a>(code: Code, named: impl IntoIterator<Item = (&'a str, Parts)>) -> Vec<Self> {
        let code = Arc::new(code);
        let (code, loose) = match without_inexact(&code) {
            Some(exact) => (exact, Some(code)),
            None => (code, None),
        };
        let claim = |(name, faults): (&str, _)| Self {
            name: name.into(),
            code: code.clone(),
            loose: loose.clone(),
            wants_violation: false,
            faults,
        };
        named.into_iter().map(claim).collect()
    }

    pub fn covers(&self, fault: Fault) -> bool {
        self.faults.iter().any(|own| own.0 == fault)
    }
}

impl Program {
    fn open_answers(&self) -> Vec<Answer> {
        self.claims
            .iter()
            .map(|claim| Answer {
                wants_violation: claim.wants_violation,
                ..Answer::unknown(claim.name.clone(), None)
            })
            .collect()
    }

    /// Whether any of the claims at these positions can fail or, if `strict`, cannot be judged.
    pub fn question(&self, members: &[usize], strict: bool) -> Question {
        let own =
            members.iter().flat_map(|&member| self.claims[member].faults).map(|fault| fault.0);
        let (code, termination) =
            (&self.claims[members[0]].code, self.claims[members[0]].faults.is_empty());
        // What another claim reports need not hold this one up, and a crash is an end.
        let unjudged = |&fault: &Fault| {
            strict
                && !self
                    .claims
                    .iter()
                    .any(|claim| Arc::ptr_eq(&claim.code, code) && claim.covers(fault))
                && (!termination || fault == Fault::Unmodelled)
        };
        Question::new(
            code.clone(),
            Faults::of(own.chain(UNDEFINED.into_iter().filter(unjudged))),
            termination,
        )
    }

    fn check(&self, session: &mut Session<'_>) -> Result<(), String> {
        (0..self.claims.len()).try_for_each(|member| self.prove_loosely(session, member))?;
        let (all, mut doubts): (Vec<usize>, _) = (
            (0..self.claims.len())
                .filter(|&own| session.answers[own].verdict == Verdict::Unknown)
                .collect(),
            vec![None; self.claims.len()],
        );
        let together = |&one: &usize, &other: &usize| {
            let (one, other) = (&self.claims[one], &self.claims[other]);
            Arc::ptr_eq(&one.code, &other.code)
                && !one.faults.is_empty()
                && !other.faults.is_empty()
        };
        let groups = all.chunk_by(together).map(<[usize]>::to_vec);
        session.take_turns(groups, |session, members| self.attempt(session, members, &mut doubts))
    }

    /// Settles a claim if it holds whatever the inexact values are.
    fn prove_loosely(&self, session: &mut Session<'_>, member: usize) -> Result<(), String> {
        let claim = &self.claims[member];
        let Some(code) = claim.loose.clone() else { return Ok(()) };
        let question = Self { claims: vec![Claim { code, ..claim.clone() }] }.question(&[0], true);
        let whole = &session.options.budget;
        let share = whole.remaining().map(|left| left / (1 + self.claims.len() as u32));
        session.task.context.budget = whole.within(share.unwrap_or(LOOSE_TIME));
        if let Ok(solved) = solve(session, &question)?
            && let Outcome::Holds(proof) = &solved.outcome
        {
            self.settle_proved(session, &[member], &question, &solved, proof);
        }
        Ok(())
    }

    fn settle_proved(
        &self,
        session: &mut Session<'_>,
        members: &[usize],
        question: &Question,
        solved: &Solved<Question>,
        proof: &Proof,
    ) {
        let witness = Witness::native(Evidence::Proof(question.code.clone(), proof.clone()));
        let cut = session.answers.iter().zip(&self.claims).find(|(answer, claim)| {
            answer.verdict != Verdict::Holds
                && Arc::ptr_eq(&claim.code, &question.code)
                && claim.covers(Fault::InvalidAccess)
        });
        let cut = cut.map(|(_, claim)| match claim.covers(Fault::Undefined) {
            true => "runs are followed only as far as nothing fails",
            false => "runs are followed only as far as they use memory rightly",
        });
        for &member in members {
            session.answers[member].settle(solved, Some(witness.clone()));
            if !question.wanted.contains(Fault::InvalidAccess) {
                session.answers[member].notes.extend(cut.map(String::from));
            }
            session.answers[member].notes.extend(
                question.flow.has_threads.then(|| "sequential consistency is assumed".into()),
            );
            session.announce(member);
        }
    }

    /// `doubts` holds, for each claim, the reason why it cannot hold, once a run has shown one.
    fn attempt(
        &self,
        session: &mut Session<'_>,
        members: &[usize],
        doubts: &mut [Option<String>],
    ) -> Attempted {
        let doubt = members.iter().find_map(|&member| doubts[member].clone());
        let question = self.question(members, doubt.is_none());

        let solved = match (solve(session, &question)?, doubt) {
            (Ok(solved), None) => solved,
            (Ok(solved), _) if matches!(solved.outcome, Outcome::Violated(_)) => solved,
            (_, Some(doubt)) => return Ok(Err(Stopped::Declined(doubt))),
            (Err(stopped), None) => return Ok(Err(stopped)),
        };
        let run = match &solved.outcome {
            Outcome::Violated(run) => run,
            Outcome::Holds(proof) => {
                self.settle_proved(session, members, &question, &solved, proof);
                return Ok(Ok(()));
            }
            Outcome::Unknown(reason) => return Ok(Err(Stopped::Declined(reason.clone()))),
        };
        let (end, place) = ending(&question, run);
        let fault = if let Some(End::Fault(fault, _)) = end { Some(fault) } else { None };
        let refuted: Vec<usize> = members
            .iter()
            .copied()
            .filter(|&member| fault.is_none_or(|fault| self.claims[member].covers(fault)))
            .collect();
        if let (Some(End::Fault(fault, site)), []) = (end, &refuted[..]) {
            let (code, cause) = (&question.code, question.code.cause(fault, site));
            let reason = match fault {
                Fault::Unmodelled => code.unmodelled(place, &cause),
                _ => format!("{}: a run has undefined behaviour: {cause}", code.position(place)),
            };
            for &member in members {
                doubts[member] = Some(reason.clone());
                session.give_up(member, &reason);
            }
        }
        for member in refuted {
            let answer = &mut session.answers[member];
            answer.settle(
                &solved,
                Some(Witness::native(Evidence::Run(question.clone(), run.clone()))),
            );
            let part =
                self.claims[member].faults.iter().find(|own| Some(own.0) == fault).map(|own| own.1);
            (answer.reason, answer.line, answer.part) = (
                None,
                Some(place.line as usize),
                part.filter(|part| !part.is_empty()).map(String::from),
            );
            if garbage::needs_garbage(&question, run) {
                answer.notes.push("the run depends on uninitialised memory, so a compiled program may not repeat it".into());
            }
            session.announce(member);
        }
        Ok(Ok(()))
    }

    /// The question whether any claim can fail, as Horn clauses over bit-vectors or reals.
    fn convert(&self, target: Target, context: &mut Context) -> Result<Vec<u8>, String> {
        let code = &self.claims[0].code;
        if target != Target::Chc
            || self
                .claims
                .iter()
                .any(|claim| claim.faults.is_empty() || !Arc::ptr_eq(&claim.code, code))
        {
            return Err(
                "a program converts only to chc, one harness at a time, and not for termination"
                    .into(),
            );
        }
        let (question, encoding) = (
            self.question(&Vec::from_iter(0..self.claims.len()), true),
            if code.has_reals() { Encoding::Wrapping } else { Encoding::Bits },
        );
        let clauses =
            Clauses::new(&question, encoding, context).map_err(|stopped| stopped.to_string())?;
        Ok(quod_lang_chc::clauses_text(&clauses.horn, &mut context.terms).into())
    }
}

fn solve(session: &mut Session<'_>, question: &Question) -> Attempted<Solved<Question>> {
    if question.termination && question.flow.has_threads {
        let why = "quod does not check whether programs with threads terminate";
        return Ok(Err(Stopped::Declined(why.into())));
    }
    session.solve(question)
}

/// How a run that has been checked ends, unless it never repeats, and where in the user's source.
fn ending(question: &Question, run: &Run) -> (Option<End>, Place) {
    let (mut machine, mut fuel) = (Machine::new(question), story::fuel(run));
    let end = machine.run(&mut run.oracle(), &mut fuel).filter(|_| run.recurrence.is_none());
    (end, question.code.place(story::blamed(&machine, end)))
}

fn evidence(answer: &Answer, terms: &Terms) -> Story {
    match answer.native() {
        Some(Evidence::Run(question, run)) => {
            let mut story = tell(question, run).story;
            if let Some(proof) = &run.recurrence {
                invariants::tell(&question.code, proof, terms, "stays in", &mut story);
            }
            story
        }
        Some(Evidence::Proof(code, proof)) => {
            let mut story = Story::new(Layout::Calls);
            invariants::tell(code, proof, terms, "invariant", &mut story);
            story
        }
        None => Story::default(),
    }
}
