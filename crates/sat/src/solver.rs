//! A SAT solver over a growing graph, which encodes only the gates that it is asked about.

use crate::{Aig, Cadical, Lit};
use quod_base::{Budget, Stopped};

const ABSENT: Lit = Lit::from_code(u32::MAX);

/// CaDiCaL, speaking in the literals of one [`Aig`], which every call must be given.
pub struct AigSolver {
    solver: Cadical,
    encoded: Vec<Lit>,
    variables: usize,
}

impl AigSolver {
    /// A solver without clauses; see [`Cadical::new`] for `options`.
    pub fn new(options: &[(&str, i32)]) -> Self {
        Self { solver: Cadical::new(options), encoded: vec![Lit::FALSE], variables: 1 }
    }

    /// Adds a clause for good.
    pub fn add_clause(&mut self, aig: &Aig, clause: &[Lit]) {
        if !clause.contains(&Lit::TRUE) {
            self.encode(aig, clause);
            self.solver.add_clause(clause.iter().map(|literal| literal.through(&self.encoded)));
        }
    }

    /// Whether the clauses and `assumptions` can all be true.
    pub fn solve(
        &mut self,
        aig: &Aig,
        assumptions: &[Lit],
        budget: &Budget,
    ) -> Result<bool, Stopped> {
        self.encode(aig, assumptions);
        let assumptions: Vec<Lit> =
            assumptions.iter().map(|literal| literal.through(&self.encoded)).collect();
        self.solver.solve(&assumptions, budget)
    }

    /// The value of an input or an assumption after a satisfiable call. An input that no clause
    /// reads is false.
    pub fn value(&mut self, literal: Lit) -> bool {
        match self.encoded.get(literal.variable()) {
            None | Some(&ABSENT) => literal.is_negated(),
            Some(_) => self.solver.value(literal.through(&self.encoded)),
        }
    }

    /// Whether an unsatisfiable call needed this assumption.
    pub fn failed(&mut self, assumption: Lit) -> bool {
        self.solver.failed(assumption.through(&self.encoded))
    }

    fn encode(&mut self, aig: &Aig, roots: &[Lit]) {
        self.encoded.resize(aig.count(), ABSENT);
        let mut pending: Vec<usize> = roots.iter().map(|literal| literal.variable()).collect();
        while let Some(&variable) = pending.last() {
            if self.encoded[variable] != ABSENT {
                pending.pop();
                continue;
            }
            let gate = aig.gate(variable);
            let waiting = pending.len();
            let inputs = gate.inputs().into_iter().map(Lit::variable);
            pending.extend(inputs.filter(|&input| self.encoded[input] == ABSENT));
            if pending.len() == waiting {
                self.encoded[variable] = Lit::of(self.variables);
                self.variables += 1;
                gate.clauses(Lit::of(variable), |clause| {
                    self.solver
                        .add_clause(clause.iter().map(|literal| literal.through(&self.encoded)));
                });
            }
        }
    }
}
