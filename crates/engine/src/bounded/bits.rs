//! Runs of a circuit in CaDiCaL.

use super::{Unrollable, Unrolling};
use quod_base::Stopped;
use quod_model::{Circuit, CircuitInvariant, CircuitTrace, CircuitUnroller, Context, Start};
use quod_sat::{AigSolver, Lit};

/// An unrolling is large and at first easy, so simplifying it pays only after many conflicts.
const LATE_SIMPLIFICATION: [(&str, i32); 2] = [("inprobeint", 10_000), ("elimint", 20_000)];
/// Runs from initial states are found fastest by few restarts that keep the trail, and by zeros.
const STEADY_SEARCH: [(&str, i32); 5] =
    [("stabilizeonly", 1), ("ilb", 2), ("phase", 0), ("rephase", 0), ("target", 0)];

/// A solver that suits the runs which begin at `start`.
pub(crate) fn solver_for(start: Start) -> AigSolver {
    match start {
        Start::Initial => AigSolver::new(&[&LATE_SIMPLIFICATION[..], &STEADY_SEARCH].concat()),
        Start::Anywhere => AigSolver::new(&LATE_SIMPLIFICATION),
    }
}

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
            solver: solver_for(start),
            last: 0,
        };
        run.constrain();
        Ok(run)
    }

    fn inductive_at(depth: usize) -> CircuitInvariant {
        CircuitInvariant { depth, ..CircuitInvariant::default() }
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
