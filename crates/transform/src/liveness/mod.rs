//! From LTL to fair runs, and from fair runs to safety. Each adds a monitor to the system.

mod count;
mod l2s;
mod settle;
mod stabilize;
mod sweep;
mod tableau;

pub use count::{count_rounds, in_rounds};
pub use l2s::LivenessToSafety;
pub use stabilize::Stabilize;
pub use sweep::SweepFair;
pub use tableau::tableau;

use quod_model::{System, Variable};
use quod_term::{Sort, Term, Terms};

/// State that watches a system, and steps whenever that does.
struct Monitor {
    system: System,
    updates: Vec<(Term, Term)>,
}

impl Monitor {
    fn new(system: &System) -> Self {
        Self { system: system.clone(), updates: Vec::new() }
    }

    /// A new truth variable.
    fn flag(&mut self, terms: &mut Terms, name: impl Into<Box<str>>, initial: bool) -> Term {
        let term = terms.variable(name, Sort::Bool);
        self.system.variables.push(Variable { term, initial: Some(initial.into()) });
        term
    }

    /// A new truth input.
    fn guess(&mut self, terms: &mut Terms, name: &str) -> Term {
        let term = terms.variable(name, Sort::Bool);
        self.system.inputs.push(term);
        term
    }

    /// A flag that is set after the first moment at which `event` holds, and the formula that it
    /// is set now or will be next.
    fn latch(&mut self, terms: &mut Terms, name: impl Into<Box<str>>, event: Term) -> (Term, Term) {
        let flag = self.flag(terms, name, false);
        let next = terms.or([flag, event]);
        self.updates.push((flag, next));
        (flag, next)
    }

    fn finish(mut self) -> System {
        self.system.actions.iter_mut().for_each(|action| action.updates.extend(&self.updates));
        self.system
    }
}
