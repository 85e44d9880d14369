//! Reachability within a number of steps, by a backward search that keeps what it learns.

use crate::timeline::Timeline;
use quod_base::{Set, Stopped};
use quod_model::{Context, Safety};
use quod_smt::{Solver, project_model, separate};
use quod_term::{Term, Terms};

/// Whether a goal can be reached.
pub(super) enum Answer {
    /// It can, in this many steps.
    Reached(usize),
    /// This lemma excludes it, and holds for as many steps as were asked for.
    Excluded(Term),
}

/// A solver whose moment 1 covers all moments up to some number of steps, with what it holds.
struct Level {
    solver: Box<dyn Solver>,
    formulas: Vec<Term>,
}

pub(super) struct Reach {
    pub line: Timeline,
    pub state: Set<Term>,
    roots: Vec<Term>,
    /// That moment 1 is a first moment.
    starts: Term,
    levels: Vec<Level>,
    /// Each lemma, with the number of steps for which it holds.
    lemmas: Vec<(Term, usize)>,
}

impl Reach {
    pub fn new(model: &Safety, terms: &mut Terms) -> Self {
        let mut line = Timeline::new(model, terms);
        let starts = terms.and([line.initial, line.legal]);
        Self {
            starts: line.later(terms, starts, 1),
            state: line.state.iter().copied().collect(),
            line,
            roots: model.roots(),
            levels: Vec::new(),
            lemmas: Vec::new(),
        }
    }

    /// Whether a run of at most `steps` steps ends where all of `goal` holds.
    pub fn within(
        &mut self,
        goal: Vec<Term>,
        steps: usize,
        context: &mut Context,
    ) -> Result<Answer, Stopped> {
        self.grow(steps, context)?;
        let (terms, budget) = (&mut context.terms, &context.budget);
        let mut goals = vec![goal];
        loop {
            let distance = goals.len() - 1;
            let mut cube: Vec<Term> =
                goals[distance].iter().map(|&part| self.line.later(terms, part, 1)).collect();
            let Level { solver, formulas } = &mut self.levels[steps - distance];
            let source = terms.and(formulas.iter().copied());
            if let Some(lemma) = separate(&mut **solver, terms, source, &cube, budget)? {
                let lemma = self.line.moved(terms, lemma, |_| 0);
                self.learn(terms, lemma, steps - distance)?;
                goals.pop();
                if goals.is_empty() {
                    return Ok(Answer::Excluded(lemma));
                }
            } else if solver.value(terms, self.starts)?.is_true() {
                return Ok(Answer::Reached(distance));
            } else {
                cube.push(self.line.step);
                let arrival = terms.and(cube);
                goals.push(project_model(&mut **solver, terms, arrival, &self.state)?);
            }
        }
    }

    fn grow(&mut self, steps: usize, context: &mut Context) -> Result<(), Stopped> {
        let terms = &mut context.terms;
        for number in self.levels.len()..=steps {
            context.budget.poll()?;
            let step = if number == 0 { Term::FALSE } else { self.line.step };
            let mut formulas = vec![terms.or([self.starts, step])];
            let known = self.lemmas.iter().filter(|&&(_, valid)| valid + 1 >= number);
            formulas.extend(known.map(|&(lemma, _)| lemma));
            let mut solver = context.solver.start_incremental(terms, &self.roots)?;
            formulas.iter().try_for_each(|&formula| solver.assert(terms, formula))?;
            self.levels.push(Level { solver, formulas });
        }
        Ok(())
    }

    fn learn(&mut self, terms: &mut Terms, lemma: Term, steps: usize) -> Result<(), Stopped> {
        self.lemmas.push((lemma, steps));
        for level in self.levels.iter_mut().take(steps + 2).skip(1) {
            if !level.formulas.contains(&lemma) {
                level.formulas.push(lemma);
                level.solver.assert(terms, lemma)?;
            }
        }
        Ok(())
    }
}
