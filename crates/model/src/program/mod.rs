//! Programs: procedures as control-flow automata, their interpreter, and their lowering to systems.

mod block;
mod branch;
mod inline;
mod interpret;
mod lower;
#[cfg(test)]
mod tests;

pub use inline::NotInlined;
pub use interpret::{Effect, State};
pub use lower::Lowered;

use crate::Variable;
use quod_base::Span;
use quod_term::{Substitution, Term, Terms};

/// A position among the locations of one procedure.
pub type Location = usize;

/// What an edge does.
#[derive(Clone, Debug)]
pub enum Statement {
    /// Gives a variable the value of a term.
    Assign(Term, Term),
    /// Gives a variable any value.
    Havoc(Term),
    /// The edge can be taken only if this holds.
    Assume(Term),
    /// Ends the run with a failure unless the condition holds.
    Check {
        /// What must hold.
        condition: Term,
        /// A position in [`Program::failures`].
        failure: usize,
    },
    /// Runs a procedure to its exit. Its locals start with any value.
    Call {
        /// A position in [`Program::procedures`].
        procedure: usize,
        /// The values of its parameters.
        arguments: Vec<Term>,
        /// The variables that receive its results.
        results: Vec<Term>,
    },
}

/// A way from one location to another.
#[derive(Clone, Debug)]
pub struct Edge {
    /// Where it starts.
    pub source: Location,
    /// Where it ends.
    pub target: Location,
    /// What it does.
    pub statement: Statement,
    /// Where the source says so.
    pub span: Span,
}

/// A control-flow automaton.
#[derive(Clone, Debug, Default)]
pub struct Procedure {
    /// What messages call it.
    pub name: String,
    /// The variables of which each call has its own, parameters and results included.
    pub locals: Vec<Term>,
    /// The locals that receive a call's arguments.
    pub parameters: Vec<Term>,
    /// The locals that hold what it returns.
    pub results: Vec<Term>,
    /// Each location's name, if the source gives it one.
    pub locations: Vec<Option<String>>,
    /// Where it starts.
    pub entry: Location,
    /// Where it returns, if it does. No edge leaves this location.
    pub exit: Option<Location>,
    /// The edges. Any of those that leave a location may be taken.
    pub edges: Vec<Edge>,
}

/// Procedures over shared variables. A run starts in the first procedure.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The shared variables. An initial value may read the variables before it.
    pub globals: Vec<Variable>,
    /// Conditions on their first values.
    pub init: Vec<Term>,
    /// The procedures.
    pub procedures: Vec<Procedure>,
    /// The names of the ways in which a run can fail.
    pub failures: Vec<String>,
}

impl Procedure {
    /// Adds a location.
    pub fn location(&mut self, name: Option<&str>) -> Location {
        self.locations.push(name.map(str::to_owned));
        self.locations.len() - 1
    }

    /// Adds an edge.
    pub fn connect(
        &mut self,
        source: Location,
        target: Location,
        statement: Statement,
        span: Span,
    ) {
        self.edges.push(Edge { source, target, statement, span });
    }

    /// Adds an edge to a new location, and gives that.
    pub fn extend(&mut self, source: Location, statement: Statement, span: Span) -> Location {
        let target = self.location(None);
        self.connect(source, target, statement, span);
        target
    }

    /// A copy with fresh locals. Whatever runs a procedure's body a second time starts here.
    #[must_use]
    pub fn instantiate(&self, terms: &mut Terms) -> Self {
        let mut fresh =
            Substitution::new(self.locals.iter().map(|&local| (local, terms.copy(local, ""))));
        let mut copy = self.clone();
        let mut rename = |term: &mut Term| *term = fresh.apply(terms, *term);
        copy.locals
            .iter_mut()
            .chain(&mut copy.parameters)
            .chain(&mut copy.results)
            .for_each(&mut rename);
        for edge in &mut copy.edges {
            match &mut edge.statement {
                Statement::Assign(variable, value) => {
                    [variable, value].into_iter().for_each(&mut rename)
                }
                Statement::Havoc(term)
                | Statement::Assume(term)
                | Statement::Check { condition: term, .. } => rename(term),
                Statement::Call { arguments, results, .. } => {
                    arguments.iter_mut().chain(results).for_each(&mut rename)
                }
            }
        }
        copy
    }
}
