//! Counterexamples to many properties from one circuit: a portfolio would start anew for each.

use crate::bounded::solver_for;
use crate::simulation::record;
use quod_base::{Budget, Stopped};
use quod_model::{
    Circuit, CircuitTrace, CircuitUnroller, Context, Lift, Safety, Simulator, Start, Trace,
};
use quod_sat::Lit;
use quod_term::Term;
use quod_transform::Blast;
use std::time::{Duration, Instant};

/// A method is given up after this long without a find, or after half the time that it has had.
const PATIENCE: Duration = Duration::from_millis(60);
const LONGEST_SIMULATION: usize = 2000;

struct Harvest<'a> {
    circuit: &'a Circuit,
    /// The bad signals that no run has met yet.
    open: Vec<Lit>,
    runs: Vec<CircuitTrace>,
    whole: Budget,
    /// Ends when the patience does.
    budget: Budget,
    started: Instant,
}

/// Runs of the model's system that each end in one of `bads`, and together meet all that are easy
/// to meet.
pub fn harvest(
    model: &Safety,
    bads: &[Term],
    context: &mut Context,
) -> Result<Vec<Trace>, Stopped> {
    let (circuit, bits) = Blast::watching(model, bads, context)?;
    let mut harvest = Harvest {
        circuit: &circuit,
        open: circuit.watched.clone(),
        runs: Vec::new(),
        whole: context.budget.clone(),
        budget: context.budget.clone(),
        started: Instant::now(),
    };
    for method in [Harvest::simulate, Harvest::unroll] {
        harvest.started = Instant::now();
        harvest.renew_patience();
        match method(&mut harvest) {
            Ok(()) | Err(Stopped::Timeout) => {}
            Err(stopped) => return Err(stopped),
        }
    }
    harvest.runs.into_iter().map(|run| bits.refutation(model, &circuit, run, context)).collect()
}

impl Harvest<'_> {
    fn renew_patience(&mut self) {
        self.budget = self.whole.within(PATIENCE.max(self.started.elapsed() / 2));
    }

    fn simulate(&mut self) -> Result<(), Stopped> {
        let mut simulator = Simulator::new(self.circuit, 0);
        // The lanes that have met a bad signal, which are preferred, and how long each must be.
        let (mut used, mut lengths) = (0u64, [0; 64]);
        for length in 1..=LONGEST_SIMULATION {
            let before = self.open.len();
            self.open.retain(|&bad| {
                let hits = simulator.legal() & simulator.value(bad);
                if let Some(lanes) = [hits & used, hits].into_iter().find(|&lanes| lanes != 0) {
                    used |= 1 << lanes.trailing_zeros();
                    lengths[lanes.trailing_zeros() as usize] = length;
                }
                hits == 0
            });
            if self.open.len() < before {
                self.renew_patience();
            }
            if self.open.is_empty() || self.budget.poll().is_err() {
                break;
            }
            simulator.step();
        }
        let lanes = (0..).zip(lengths).filter(|&(_, length)| length > 0);
        self.runs.extend(lanes.map(|(lane, length)| record(self.circuit, 0, lane, length)));
        Ok(())
    }

    fn unroll(&mut self) -> Result<(), Stopped> {
        let (mut unroller, mut solver) =
            (CircuitUnroller::new(self.circuit, Start::Initial), solver_for(Start::Initial));
        for moment in 0.. {
            for &constraint in &self.circuit.constraints {
                let constraint = unroller.at(constraint, moment);
                solver.add_clause(&unroller.aig, &[constraint]);
            }
            loop {
                if self.open.is_empty() {
                    return Ok(());
                }
                let copies = Vec::from_iter(self.open.iter().map(|&bad| unroller.at(bad, moment)));
                let any = unroller.aig.any(&copies);
                if !solver.solve(&unroller.aig, &[any], &self.budget)? {
                    break;
                }
                // The solver has merged gates, so only the inputs' values are known.
                let mut words = Vec::from_iter(
                    (0..unroller.aig.count()).map(|leaf| u64::from(solver.value(Lit::of(leaf)))),
                );
                unroller.aig.simulate(&mut words);
                let is_true = |signal: Lit| quod_sat::Aig::word(&words, signal) & 1 == 1;
                let mut is_met = copies.into_iter().map(is_true);
                self.open.retain(|_| is_met.next() == Some(false));
                self.runs.push(unroller.trace(moment + 1, is_true));
                self.renew_patience();
            }
        }
        unreachable!("the patience ends first")
    }
}
