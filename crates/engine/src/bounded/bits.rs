//! Runs of a circuit in CaDiCaL.

use super::{Unrollable, Unrolling};
use quod_base::Stopped;
use quod_model::{Circuit, CircuitInvariant, CircuitTrace, CircuitUnroller, Context, Start};
use quod_sat::{AigSolver, Lit};

pub struct Run<'a> {
    circuit: &'a Circuit,
    unroller: CircuitUnroller<'a>,
    solver: AigSolver,
    last: usize,
}

impl Unrollable for Circuit {
    type Run<'a> = Run<'a>;

    fn unroll(&self, start: Start, _: &mut Context) -> Result<Run<'_>, Stopped> {
        let mut run = Run {
            circuit: self,
            unroller: CircuitUnroller::new(self, start),
            solver: AigSolver::new(&[]),
            last: 0,
        };
        run.constrain();
        Ok(run)
    }

    fn inductive_at(depth: usize) -> CircuitInvariant {
        CircuitInvariant { clauses: Vec::new(), depth }
    }
}

impl Run<'_> {
    fn demand(&mut self, signal: Lit) {
        let literal = self.unroller.at(signal, self.last);
        self.solver.add_clause(&self.unroller.aig, &[literal]);
    }

    fn constrain(&mut self) {
        self.circuit.constraints.iter().for_each(|&constraint| self.demand(constraint));
    }
}

impl Unrolling<Circuit> for Run<'_> {
    fn can_be_bad(&mut self, context: &mut Context) -> Result<bool, Stopped> {
        let bad = self.unroller.at(self.circuit.bad, self.last);
        self.solver.solve(&self.unroller.aig, &[bad], &context.budget)
    }

    fn extend(&mut self, _: &mut Context) -> Result<(), Stopped> {
        self.demand(!self.circuit.bad);
        self.last += 1;
        self.constrain();
        Ok(())
    }

    fn refutation(&mut self, _: &mut Context) -> Result<CircuitTrace, Stopped> {
        Ok(self.unroller.trace(self.last + 1, |literal| self.solver.value(literal)))
    }
}
