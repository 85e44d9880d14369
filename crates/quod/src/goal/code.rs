//! Stages for imperative code.

use super::Goal;
use crate::Stage;
use quod_base::Stopped;
use quod_check::{Checkable, NotAccepted};
use quod_code::{Proof, Question, Run};
use quod_engine::{Pdr, Rank, Strengthen};
use quod_execute::{Clauses, Encoding, Interleavings, Paths, RandomRuns, SteadyRuns, Unwind};
use quod_model::{Chains, Context, Derivation, Engine, Horn, Outcome, Solution, Through};
use quod_term::Terms;
use std::collections::VecDeque;
use std::time::Duration;

/// The time for the first try at showing that one run never ends.
const RECURRENCE_TURN: Duration = Duration::from_millis(400);

impl Goal for Question {
    type Cache = ();

    fn portfolio(&self, _: &Terms) -> &'static str {
        let has_cycles = self
            .code
            .procedures
            .iter()
            .zip(&self.flow.effects)
            .any(|(procedure, effects)| effects.recursive || !procedure.loops.is_empty());
        match (self.termination, self.code.has_reals(), has_cycles) {
            _ if self.flow.has_threads => "threads",
            (true, ..) => "termination",
            _ if self.code.procedures[0].name == crate::equivalence::DRIVER => "comparison",
            (_, true, _) => "code-reals",
            (_, _, true) => "code",
            _ => "code-loop-free",
        }
    }

    fn engine(
        &self,
        stage: &Stage,
        terms: &Terms,
        (): &(),
    ) -> Result<Box<dyn Engine<Self>>, String> {
        let names: Vec<&str> = stage.transform.iter().map(String::as_str).collect();
        Ok(match (stage.engine.as_str(), &names[..]) {
            ("sim" | "paths", _) | (_, ["bits", ..]) if self.code.has_reals() => {
                return Err("this stage works on bits, and the program has reals".into());
            }
            ("sim", []) => Box::new(RandomRuns),
            ("paths", [] | ["crowds"]) if self.flow.has_threads => {
                Box::new(Interleavings { crowds: !names.is_empty() })
            }
            (name, _) if self.flow.has_threads && (name != "bmc" || !names.is_empty()) => {
                return Err("for threads the engines are sim, paths, crowds(paths) and bmc".into());
            }
            ("paths", []) => Box::new(Paths::default()),
            ("paths", ["ranges"]) if !self.termination => Box::new(Paths { widens: true }),
            ("bmc", [] | ["congruence"]) => {
                Box::new(Unwind { bound: stage.bound, congruence: !names.is_empty() })
            }
            ("rank", [] | ["phases"]) if self.termination => Box::new(Ranks(if names.is_empty() {
                Strengthen::Whole
            } else {
                Strengthen::Phases
            })),
            ("recur", []) if self.termination => Box::new(Recurrence),
            _ if self.termination => {
                return Err(
                    "for termination the engines are sim, paths, bmc, rank and recur".into()
                );
            }
            _ => {
                let given = [
                    ("integers", Encoding::Plain),
                    ("wrapping", Encoding::Wrapping),
                    ("bits", Encoding::Bits),
                ];
                let given = given
                    .into_iter()
                    .find(|known| names.first() == Some(&known.0))
                    .map(|known| known.1);
                let stage = Stage {
                    transform: stage.transform[usize::from(given.is_some())..].to_vec(),
                    ..stage.clone()
                };
                let default = if stage.solver.as_deref() == Some("cadical") {
                    Encoding::Bits
                } else {
                    Encoding::Wrapping
                };
                Horn::default().engine(&stage, terms, &Default::default())?;
                Box::new(OnClauses(given.unwrap_or(default), stage))
            }
        })
    }
}

/// Checks a certificate on the clauses, and makes the proof that says so.
fn certify<M: Checkable>(
    model: &M,
    certificate: &M::Proof,
    clauses: &Clauses,
    context: &mut Context,
) -> Result<Proof, Stopped> {
    context.solver = Default::default();
    let accepted = model.check_proof(certificate, context).map_err(|refusal| match refusal {
        NotAccepted::Stopped(stopped) => stopped,
        NotAccepted::Rejected(why) => super::rejected(&why),
    })?;
    Ok(Proof {
        certified: !accepted.unchecked,
        trusted: [clauses.trusted.clone(), accepted.trusted].concat(),
        ..Proof::default()
    })
}

/// The clauses allow more than the program does, so a derivation counts only if its run goes wrong.
fn confirm(
    question: &Question,
    clauses: &Clauses,
    derivation: &Derivation,
    context: &Context,
) -> Result<Outcome<Question>, Stopped> {
    let run = clauses.run(question, derivation, &context.terms);
    Ok(match run.replay(question, &context.budget)?.refutes(question) {
        true => Outcome::Violated(run),
        false => Outcome::Unknown("the clauses do not say exactly what a run does".into()),
    })
}

/// A stage for Horn clauses, run on the program's.
struct OnClauses(Encoding, Stage);

impl Engine<Question> for OnClauses {
    fn run(
        &mut self,
        question: &Question,
        context: &mut Context,
    ) -> Result<Outcome<Question>, Stopped> {
        let clauses = Clauses::new(question, self.0, context)?;
        let mut engine = clauses
            .horn
            .engine(&self.1, &context.terms, &Default::default())
            .map_err(Stopped::Declined)?;
        match engine.run(&clauses.horn, context)? {
            Outcome::Holds(solution) => {
                let mut proof = certify(&clauses.horn, &solution, &clauses, context)?;
                if let (Solution::Model(model), false) = (solution, self.0 == Encoding::Bits) {
                    proof.facts = clauses.facts(&model, &[], &mut context.terms);
                }
                Ok(Outcome::Holds(proof))
            }
            Outcome::Violated(derivation) => confirm(question, &clauses, &derivation, context),
            Outcome::Unknown(reason) => Ok(Outcome::Unknown(reason)),
        }
    }
}

struct Ranks(Strengthen);

impl Engine<Question> for Ranks {
    fn run(
        &mut self,
        question: &Question,
        context: &mut Context,
    ) -> Result<Outcome<Question>, Stopped> {
        let mut clauses = Clauses::new(question, Encoding::Unbounded, context)?;
        if self.0 == Strengthen::Whole {
            clauses.linearise(&mut context.terms);
        }
        let chains = Chains(clauses.horn.clone());
        match Rank(Through(self.0, Pdr)).run(&chains, context)? {
            Outcome::Holds(ranking) => Ok(Outcome::Holds(Proof {
                facts: clauses.facts(&ranking.invariants, &ranking.ranks, &mut context.terms),
                notes: vec!["runs are followed only as far as no signed integer overflows".into()],
                ..certify(&chains, &ranking, &clauses, context)?
            })),
            Outcome::Violated(derivation) => confirm(question, &clauses, &derivation, context),
            Outcome::Unknown(reason) => Ok(Outcome::Unknown(reason)),
        }
    }
}

/// Finds inputs with which a run is long, and then a *recurrent set*: an invariant of the program with
/// those inputs which excludes every way to end.
struct Recurrence;

impl Engine<Question> for Recurrence {
    fn run(
        &mut self,
        question: &Question,
        context: &mut Context,
    ) -> Result<Outcome<Question>, Stopped> {
        let (mut runs, whole) = (SteadyRuns::new(question, context.seed), context.budget.clone());
        let stage = Stage {
            engine: "ic3".into(),
            transform: vec!["invariants".into()],
            ..Stage::default()
        };
        let mut unfinished = VecDeque::new();
        loop {
            let fresh = runs.next(&whole)?.map(|found| (found, RECURRENCE_TURN));
            let Some(((run, never_ends), turn)) = fresh.or_else(|| unfinished.pop_front()) else {
                break;
            };
            let mut engine = OnClauses(Encoding::Wrapping, stage.clone());
            match context.within(turn, |context| engine.run(&never_ends, context))? {
                Some(Outcome::Holds(proof)) => {
                    return Ok(Outcome::Violated(Run { recurrence: Some(proof), ..run }));
                }
                Some(_) => {}
                None => unfinished.push_back(((run, never_ends), turn * 2)),
            }
        }
        Ok(Outcome::Unknown("no run is long with steady inputs".into()))
    }
}
