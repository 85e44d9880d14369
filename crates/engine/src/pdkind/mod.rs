//! Property-directed k-induction (Jovanović and Dutertre).
//!
//! A frame of lemmas holds for some number of steps. Each round pushes it further by k-induction,
//! adding the lemmas that this needs and weakening those that turn out false. A round that weakens
//! nothing has found a k-inductive invariant.

mod reach;

use crate::Bmc;
use quod_base::{Set, Stopped};
use quod_model::{Context, Engine, Invariant, Outcome, Safety};
use quod_smt::{Solver, project_model};
use quod_term::{Term, Terms};
use reach::{Answer, Reach};
use std::collections::VecDeque;

/// The engine `pdkind`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pdkind;

/// A lemma, and the reason for having it.
#[derive(Clone, Copy)]
struct Obligation {
    lemma: Term,
    /// Moments that the lemma excludes, and from which a bad one can be reached.
    threat: Term,
    /// How many steps that takes.
    distance: usize,
}

/// How a round ends.
enum Pushed {
    /// The frame is inductive.
    All(Vec<Obligation>),
    /// This frame holds for this many steps.
    Weakened(Vec<Obligation>, usize),
    /// A bad moment is within this many steps.
    Refuted(usize),
}

impl Engine<Safety> for Pdkind {
    fn run(&mut self, model: &Safety, context: &mut Context) -> Result<Outcome<Safety>, Stopped> {
        let mut reach = Reach::new(model, &mut context.terms);
        let safe = context.terms.not(model.bad);
        let property = Obligation { lemma: safe, threat: model.bad, distance: 0 };
        let mut pushed = match reach.within(vec![model.bad], 0, context)? {
            Answer::Reached(steps) => Pushed::Refuted(steps),
            Answer::Excluded(_) => Pushed::Weakened(vec![property], 0),
        };
        let mut depth = 1;
        loop {
            pushed = match pushed {
                Pushed::Refuted(steps) => return Bmc { bound: Some(steps) }.run(model, context),
                Pushed::All(frame) => {
                    let parts = frame.iter().flat_map(|one| context.terms.conjuncts(one.lemma));
                    let mut seen = Set::from_iter([safe]);
                    let conjuncts = parts.filter(|&part| seen.insert(part)).collect();
                    return Ok(Outcome::Holds(Invariant { conjuncts, depth }));
                }
                Pushed::Weakened(frame, valid) => {
                    depth = valid + 1;
                    context.progress(format_args!("k = {depth}, {} lemmas", frame.len()));
                    Round::new(model, &mut reach, depth, context)?.push(frame, context)?
                }
            };
        }
    }
}

/// A solver with a run of `depth` steps, whose moments but the last satisfy the frame.
struct Round<'a> {
    reach: &'a mut Reach,
    solver: Box<dyn Solver>,
    run: Term,
    depth: usize,
}

impl<'a> Round<'a> {
    fn new(
        model: &Safety,
        reach: &'a mut Reach,
        depth: usize,
        context: &mut Context,
    ) -> Result<Self, Stopped> {
        let (terms, line) = (&mut context.terms, &mut reach.line);
        let steps: Vec<Term> = (0..depth).map(|at| line.later(terms, line.step, at)).collect();
        let run = terms.and(steps);
        let mut solver = context.solver.start_incremental(terms, &model.roots())?;
        solver.assert(terms, run)?;
        Ok(Self { reach, solver, run, depth })
    }

    /// Pushes `frame`, which holds for the first `depth` moments.
    fn push(&mut self, frame: Vec<Obligation>, context: &mut Context) -> Result<Pushed, Stopped> {
        for obligation in &frame {
            context.budget.poll()?;
            self.assume(&mut context.terms, obligation.lemma)?;
        }
        let (mut queue, mut pushed) = (VecDeque::from(frame), Vec::new());
        let mut first_failure: Option<usize> = None;
        while let Some(mut obligation) = queue.pop_front() {
            let broken = context.terms.not(obligation.lemma);
            let Some(cause) = self.cause(broken, context)? else {
                pushed.push(obligation);
                continue;
            };
            let danger = match broken == obligation.threat {
                true => Some(cause.clone()),
                false => self.cause(obligation.threat, context)?,
            };
            if let Some(danger) = danger {
                let threat = context.terms.and(danger.iter().copied());
                let distance = obligation.distance + self.depth;
                match self.reach.within(danger, self.depth - 1, context)? {
                    Answer::Reached(steps) => return Ok(Pushed::Refuted(steps + distance)),
                    Answer::Excluded(lemma) => {
                        self.assume(&mut context.terms, lemma)?;
                        queue.push_back(Obligation { lemma, threat, distance });
                        queue.push_front(obligation);
                    }
                }
                continue;
            }
            match self.reach.within(cause, self.depth - 1, context)? {
                Answer::Excluded(lemma) => {
                    self.assume(&mut context.terms, lemma)?;
                    obligation.lemma = context.terms.and([obligation.lemma, lemma]);
                    queue.push_back(obligation);
                }
                Answer::Reached(steps) => {
                    let latest = first_failure.unwrap_or(usize::MAX).min(steps + self.depth);
                    first_failure = Some(self.earliest(broken, latest, context)?);
                    obligation.lemma = context.terms.not(obligation.threat);
                    pushed.push(obligation);
                }
            }
        }
        // What was pushed holds one step longer than all that it rests on.
        Ok(match first_failure {
            Some(steps) => Pushed::Weakened(pushed, steps),
            None => Pushed::All(pushed),
        })
    }

    fn assume(&mut self, terms: &mut Terms, lemma: Term) -> Result<(), Stopped> {
        (0..self.depth).try_for_each(|moment| {
            let copy = self.reach.line.later(terms, lemma, moment);
            self.solver.assert(terms, copy)
        })
    }

    /// A cube of states that lead to `goal` in `depth` steps, if the frame allows any.
    fn cause(&mut self, goal: Term, context: &mut Context) -> Result<Option<Vec<Term>>, Stopped> {
        let terms = &mut context.terms;
        let goal = self.reach.line.later(terms, goal, self.depth);
        if !self.solver.check(terms, &[goal], &context.budget)? {
            return Ok(None);
        }
        let path = terms.and([self.run, goal]);
        project_model(&mut *self.solver, terms, path, &self.reach.state).map(Some)
    }

    /// The least number of steps to `goal`, which the frame excludes, or `latest` if that is less.
    fn earliest(
        &mut self,
        goal: Term,
        latest: usize,
        context: &mut Context,
    ) -> Result<usize, Stopped> {
        for steps in self.depth..latest {
            if let Answer::Reached(_) = self.reach.within(vec![goal], steps, context)? {
                return Ok(steps);
            }
        }
        Ok(latest)
    }
}
