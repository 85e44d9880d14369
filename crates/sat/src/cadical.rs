//! CaDiCaL, behind quod's literals and budgets.

use crate::Lit;
use cadical_sys::{CaDiCal, Status, Terminator};
use quod_base::{Budget, Stopped};
use std::cell::RefCell;
use std::rc::Rc;

struct Poll(Rc<RefCell<Budget>>);

impl Terminator for Poll {
    fn terminated(&mut self) -> bool {
        self.0.borrow().poll().is_err()
    }
}

/// An incremental SAT solver. Variable 0 is false.
pub struct Cadical {
    solver: CaDiCal,
    budget: Rc<RefCell<Budget>>,
}

fn external(literal: Lit) -> i32 {
    let variable = literal.variable() as i32 + 1;
    if literal.is_negated() { -variable } else { variable }
}

impl Cadical {
    /// A solver without clauses, with CaDiCaL's `options` changed from their defaults.
    pub fn new(options: &[(&str, i32)]) -> Self {
        Self::configure(CaDiCal::new(), options)
    }

    /// Like [`Self::new`], on a fresh `solver` that may have a proof tracer.
    pub(crate) fn configure(mut solver: CaDiCal, options: &[(&str, i32)]) -> Self {
        // Factoring adds variables of its own, which would collide with ours. The search for
        // lucky assignments would visit the whole formula in every call.
        for &(name, value) in [("factor", 0), ("lucky", 0)].iter().chain(options) {
            solver.set(name, value);
        }
        let budget = Rc::default();
        solver.connect_terminator(Poll(Rc::clone(&budget)));
        let mut cadical = Self { solver, budget };
        cadical.add_clause([Lit::TRUE]);
        cadical
    }

    /// Adds a clause for good.
    pub fn add_clause(&mut self, clause: impl IntoIterator<Item = Lit>) {
        clause.into_iter().for_each(|literal| self.solver.add(external(literal)));
        self.solver.add(0);
    }

    /// Whether the clauses and `assumptions` can all be true.
    pub fn solve(&mut self, assumptions: &[Lit], budget: &Budget) -> Result<bool, Stopped> {
        budget.poll()?;
        self.budget.replace(budget.clone());
        assumptions.iter().for_each(|&literal| self.solver.assume(external(literal)));
        match self.solver.solve() {
            Status::SATISFIABLE => Ok(true),
            Status::UNSATISFIABLE => Ok(false),
            Status::UNKNOWN => {
                budget.poll().and(Err(Stopped::Failed("CaDiCaL gave no answer".into())))
            }
        }
    }

    /// The value of `literal` after a satisfiable call.
    pub fn value(&mut self, literal: Lit) -> bool {
        (self.solver.val(external(literal.positive())) > 0) != literal.is_negated()
    }

    /// Whether an unsatisfiable call needed this assumption.
    pub fn failed(&mut self, assumption: Lit) -> bool {
        self.solver.failed(external(assumption))
    }
}
