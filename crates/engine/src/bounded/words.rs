//! Runs of a system in an SMT solver.

use super::{Unrollable, Unrolling};
use quod_base::Stopped;
use quod_model::{Context, Invariant, Links, Safety, Start, Trace, Unroller};
use quod_smt::Solver;
use quod_term::{Term, Terms};

pub struct Run {
    unroller: Unroller,
    solver: Box<dyn Solver>,
    bad: Term,
    last: usize,
}

impl Unrollable for Safety {
    type Run<'a> = Run;

    fn unroll(&self, start: Start, context: &mut Context) -> Result<Run, Stopped> {
        let terms = &mut context.terms;
        let solver = context.solver.start(terms, &self.roots())?;
        let mut run = Run {
            unroller: Unroller::new(&self.system, terms, start, Links::Equate),
            solver,
            bad: self.bad,
            last: 0,
        };
        let reaches = run.unroller.reaches(terms, 0);
        run.solver.assert(terms, reaches)?;
        Ok(run)
    }

    fn inductive_at(depth: usize) -> Invariant {
        Invariant { conjuncts: Vec::new(), depth }
    }
}

impl Run {
    fn last_is_bad(&mut self, terms: &mut Terms) -> Term {
        self.unroller.at(terms, self.bad, self.last)
    }
}

impl Unrolling<Safety> for Run {
    fn can_be_bad(&mut self, context: &mut Context) -> Result<bool, Stopped> {
        let terms = &mut context.terms;
        let bad = self.last_is_bad(terms);
        let links = self.unroller.take_links(terms);
        self.solver.assert(terms, links)?;
        self.solver.check(terms, &[bad], &context.budget)
    }

    fn extend(&mut self, context: &mut Context) -> Result<(), Stopped> {
        let terms = &mut context.terms;
        let bad = self.last_is_bad(terms);
        self.last += 1;
        let parts = [terms.not(bad), self.unroller.reaches(terms, self.last)];
        parts.into_iter().try_for_each(|part| self.solver.assert(terms, part))
    }

    fn refutation(&mut self, context: &mut Context) -> Result<Trace, Stopped> {
        self.unroller.trace(&mut context.terms, &mut *self.solver, self.last + 1)
    }
}
