//! A SAT solver for very many small queries about one circuit, as IC3 asks them (after Su, Yang,
//! Ci, Li, Bu and Huang, "Deeply Optimizing the SAT Solver for the IC3 Algorithm").
//!
//! A gate outside the cone of a query can always take the value that its inputs give it. So the
//! solver decides and propagates only inside a *domain*: the cones of the query and of the added
//! clauses. A gate's clauses are loaded when it first enters a domain. A query may have one clause
//! of its own, which leaves no trace afterwards.

mod analyze;
mod clauses;
mod propagate;
mod queue;
mod search;

use crate::{Definitions, Lit};
use clauses::{BINARY, Clauses, Kind, NO_REASON, Watch};
use queue::Queue;
use quod_base::{Budget, Stopped};
use std::rc::Rc;

// The values of literals. A clause with a positive value in it needs no attention.
const FALSE: i8 = -1;
const OPEN: i8 = 0;
const TRUE: i8 = 1;
const OUTSIDE: i8 = 2;

const UNLOADED: Lit = Lit::from_code(u32::MAX);
/// Assumed first by a query with a clause of its own, and negated in that clause.
const ACTIVATION: Lit = Lit::from_code(2);

#[derive(Clone, Copy)]
struct Assignment {
    level: u32,
    reason: u32,
}

/// What a query asks, apart from its assumptions.
#[derive(Clone, Copy, Default)]
pub struct Query<'a> {
    /// A clause that holds for this query only. Empty for none.
    pub clause: &'a [Lit],
    /// Keeps the last query's domain and extends it, which is cheaper if the two nearly agree.
    pub same_domain: bool,
    /// Gives up after this many conflicts.
    pub conflicts: Option<u64>,
}

/// An incremental solver over [`Definitions`]. Inside, variables are renumbered as they are loaded.
pub struct ConeSolver {
    definitions: Rc<Definitions>,
    local: Vec<Lit>,
    global: Vec<Lit>,
    input_starts: Vec<u32>,
    inputs: Vec<u32>,

    values: Vec<i8>,
    assignments: Vec<Assignment>,
    phases: Vec<bool>,
    trail: Vec<Lit>,
    level_starts: Vec<u32>,
    propagated: usize,
    contradictory: bool,

    clauses: Clauses,
    queue: Queue,
    /// The cones of the added clauses, which are part of every domain.
    permanent: Vec<u32>,
    is_permanent: Vec<bool>,
    /// The rest of the present domain.
    domain: Vec<u32>,

    assumptions: Vec<Lit>,
    marks: Vec<u8>,
    marked: Vec<u32>,
    core: Vec<Lit>,
    scratch: Vec<Lit>,
}

impl ConeSolver {
    /// A solver that knows only the definitions.
    pub fn new(definitions: Rc<Definitions>) -> Self {
        let mut solver = Self {
            local: vec![UNLOADED; definitions.count()],
            definitions,
            global: Vec::new(),
            input_starts: vec![0],
            inputs: Vec::new(),
            values: Vec::new(),
            assignments: Vec::new(),
            phases: Vec::new(),
            trail: Vec::new(),
            level_starts: Vec::new(),
            propagated: 0,
            contradictory: false,
            clauses: Clauses::default(),
            queue: Queue::default(),
            permanent: Vec::new(),
            is_permanent: Vec::new(),
            domain: Vec::new(),
            assumptions: Vec::new(),
            marks: Vec::new(),
            marked: Vec::new(),
            core: Vec::new(),
            scratch: Vec::new(),
        };
        solver.local[0] = solver.new_variable(0);
        solver.assign(Lit::TRUE, NO_REASON);
        solver.new_variable(0);
        solver.values[ACTIVATION.code()..].fill(OPEN);
        solver
    }

    /// Adds a clause for good, or until [`Self::forget_added`].
    pub fn add_clause(&mut self, clause: impl IntoIterator<Item = Lit>) {
        self.end_query();
        let clause: Vec<Lit> = clause.into_iter().map(|literal| self.load(literal)).collect();
        let mut next = self.permanent.len();
        clause.iter().for_each(|literal| self.make_permanent(literal.variable()));
        while let Some(&variable) = self.permanent.get(next) {
            next += 1;
            self.input_range(variable as usize)
                .for_each(|input| self.make_permanent(self.inputs[input] as usize));
        }
        self.add_at_root(clause, Kind::Added);
    }

    /// Drops the added clauses, but not what was learnt from them. The caller must add clauses that
    /// imply them all before it asks again.
    pub fn forget_added(&mut self) {
        self.end_query();
        self.collect(true);
    }

    /// Whether the added clauses, `assumptions` and the query's clause can all be true; `None` if
    /// the query's conflicts ran out. The core leans towards the first assumptions.
    pub fn solve(
        &mut self,
        assumptions: &[Lit],
        query: Query<'_>,
        budget: &Budget,
    ) -> Result<Option<bool>, Stopped> {
        self.end_query();
        if self.clauses.is_untidy() {
            self.collect(false);
        }
        self.assumptions.clear();
        self.assumptions.extend((!query.clause.is_empty()).then_some(ACTIVATION));
        for &literal in assumptions {
            let literal = self.load(literal);
            self.assumptions.push(literal);
        }
        let mut clause: Vec<Lit> = query.clause.iter().map(|&literal| self.load(literal)).collect();
        self.propagate_at_root();
        self.set_domain(&clause, query.same_domain);
        if !clause.is_empty() && self.simplify(&mut clause) {
            if clause.is_empty() {
                return Ok(Some(false));
            }
            clause.push(!ACTIVATION);
            self.clauses.add(&clause, Kind::Temporary);
        }
        self.search(query.conflicts.unwrap_or(u64::MAX), budget)
    }

    /// The value of `literal` after a satisfiable query; `None` outside the domain. Free variables
    /// outside it may take any values.
    #[inline]
    pub fn value(&self, literal: Lit) -> Option<bool> {
        match self
            .values
            .get(self.local[literal.variable()].code() ^ usize::from(literal.is_negated()))
        {
            Some(&TRUE) => Some(true),
            Some(&FALSE) => Some(false),
            _ => None,
        }
    }

    /// Every literal that is true after a satisfiable query.
    pub fn model(&self) -> impl Iterator<Item = Lit> + '_ {
        self.trail
            .iter()
            .filter(|literal| literal.variable() > 1)
            .map(|literal| literal.through(&self.global))
    }

    /// Whether the model would probably stay one if `literal`, which is true in it, were false. It
    /// is a cheap guess: clauses that do not watch the literal are not looked at.
    pub fn seems_irrelevant(&self, literal: Lit) -> bool {
        let literal = literal.through(&self.local);
        let is_satisfied_anyway = |watch: &Watch| {
            let others = self.clauses.literals(watch.clause & !BINARY);
            others.iter().any(|&other| other != literal && self.values[other.code()] > OPEN)
        };
        self.assignments[literal.variable()].level > 0
            && self.clauses.watches[literal.code()].iter().all(is_satisfied_anyway)
    }

    /// Whether an unsatisfiable query needed this assumption.
    #[inline]
    pub fn failed(&self, assumption: Lit) -> bool {
        let literal = assumption.through(&self.local);
        self.marks[literal.variable()] & analyze::core_mark(literal) != 0
    }

    fn end_query(&mut self) {
        self.queue.close();
        self.backtrack(0);
        self.clauses.drop_temporary();
        self.core.drain(..).for_each(|literal| self.marks[literal.variable()] = 0);
    }

    fn new_variable(&mut self, global: usize) -> Lit {
        self.global.push(Lit::of(global));
        self.input_starts.push(self.inputs.len() as u32);
        self.values.extend([OUTSIDE; 2]);
        self.assignments.push(Assignment { level: 0, reason: NO_REASON });
        self.phases.push(false);
        self.is_permanent.push(false);
        self.marks.push(0);
        self.clauses.grow();
        self.queue.grow();
        Lit::of(self.global.len() - 1)
    }

    /// The local name of `literal`, with its cone loaded.
    #[inline]
    fn load(&mut self, literal: Lit) -> Lit {
        if self.local[literal.variable()] == UNLOADED {
            self.load_cone(literal.variable());
        }
        literal.through(&self.local)
    }

    fn load_cone(&mut self, root: usize) {
        let definitions = self.definitions.clone();
        let mut pending = vec![root];
        while let Some(&variable) = pending.last() {
            let waiting = pending.len();
            let inputs = definitions.inputs(variable).iter().map(|&input| input as usize);
            pending.extend(inputs.clone().filter(|&input| self.local[input] == UNLOADED));
            if pending.len() == waiting
                && pending.pop().is_some()
                && self.local[variable] == UNLOADED
            {
                self.inputs.extend(inputs.map(|input| self.local[input].variable() as u32));
                self.local[variable] = self.new_variable(variable);
                for clause in definitions.clauses(variable) {
                    let mut local = std::mem::take(&mut self.scratch);
                    local.clear();
                    local.extend(clause.iter().map(|literal| literal.through(&self.local)));
                    self.scratch = self.add_at_root(local, Kind::Definition);
                }
            }
        }
    }

    /// Removes false and repeated literals. Returns false if the clause is already true.
    fn simplify(&self, clause: &mut Vec<Lit>) -> bool {
        clause.retain(|literal| self.values[literal.code()] != FALSE);
        clause.sort_unstable();
        clause.dedup();
        clause.iter().all(|literal| self.values[literal.code()] != TRUE)
            && clause.windows(2).all(|pair| pair[0] != !pair[1])
    }

    /// Gives the buffer back.
    fn add_at_root(&mut self, mut clause: Vec<Lit>, kind: Kind) -> Vec<Lit> {
        if self.simplify(&mut clause) {
            match clause[..] {
                [] => self.contradictory = true,
                [unit] => self.assign(unit, NO_REASON),
                _ => _ = self.clauses.add(&clause, kind),
            }
        }
        clause
    }

    #[inline]
    fn input_range(&self, variable: usize) -> std::ops::Range<usize> {
        self.input_starts[variable] as usize..self.input_starts[variable + 1] as usize
    }

    fn make_permanent(&mut self, variable: usize) {
        if !std::mem::replace(&mut self.is_permanent[variable], true) {
            self.permanent.push(variable as u32);
            self.change(variable, OUTSIDE, OPEN);
        }
    }

    /// Gives both literals of `variable` the value `to`, if they have the value `from`.
    #[inline]
    fn change(&mut self, variable: usize, from: i8, to: i8) -> bool {
        let values = &mut self.values[2 * variable..2 * variable + 2];
        let applies = values[0] == from;
        if applies {
            values.fill(to);
        }
        applies
    }

    /// The search stops at variables that are fixed: their values follow from the added clauses.
    fn set_domain(&mut self, clause: &[Lit], extend: bool) {
        let mut domain = std::mem::take(&mut self.domain);
        if !extend {
            for variable in domain.drain(..).map(|variable| variable as usize) {
                if !self.is_permanent[variable] {
                    self.change(variable, OPEN, OUTSIDE);
                }
            }
        }
        let mut next = domain.len();
        for position in 0..self.assumptions.len() + clause.len() {
            let literal = self
                .assumptions
                .get(position)
                .unwrap_or_else(|| &clause[position - self.assumptions.len()]);
            let variable = literal.variable();
            domain.extend(self.change(variable, OUTSIDE, OPEN).then_some(variable as u32));
        }
        while let Some(&variable) = domain.get(next) {
            next += 1;
            for input in self.input_range(variable as usize) {
                let input = self.inputs[input];
                if self.change(input as usize, OUTSIDE, OPEN) {
                    domain.push(input);
                }
            }
        }
        self.domain = domain;
    }

    fn collect(&mut self, forget_added: bool) {
        self.propagate_at_root();
        if !self.contradictory {
            self.clauses.collect(&self.values, forget_added);
            self.permanent.retain(|&variable| self.values[2 * variable as usize] == OPEN);
        }
    }
}

#[cfg(test)]
mod tests;
