//! Random simulation of a circuit, 64 runs at a time. It finds deep bugs that need no luck.

use fastrand::Rng;
use quod_base::Stopped;
use quod_model::{Circuit, CircuitTrace, Context, Engine, Outcome, Simulator};

const FIRST_LENGTH: usize = 64;

/// Tries ever longer random runs. It proves nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Simulation {
    /// The greatest number of steps in a run.
    pub bound: Option<usize>,
}

impl Engine<Circuit> for Simulation {
    fn run(
        &mut self,
        circuit: &Circuit,
        context: &mut Context,
    ) -> Result<Outcome<Circuit>, Stopped> {
        let (mut seeds, mut length) = (Rng::with_seed(context.seed), FIRST_LENGTH);
        let longest = self.bound.map_or(usize::MAX, |bound| bound.saturating_add(1));
        loop {
            let seed = seeds.u64(..);
            let (mut simulator, mut survived) = (Simulator::new(circuit, seed), true);
            for moment in 0..length.min(longest) {
                context.budget.poll()?;
                let hits = simulator.legal() & simulator.value(circuit.bad);
                if hits != 0 {
                    return Ok(Outcome::Violated(record(
                        circuit,
                        seed,
                        hits.trailing_zeros(),
                        moment + 1,
                    )));
                }
                if simulator.legal() == 0 {
                    survived = false;
                    break;
                }
                simulator.step();
            }
            if length >= longest {
                return Ok(Outcome::Unknown(format!(
                    "random runs of {} steps found no counterexample",
                    longest - 1
                )));
            }
            context.progress(format_args!("runs of {length} steps"));
            if survived || self.bound.is_some() {
                length = length.saturating_mul(2);
            }
        }
    }
}

/// Repeats a simulation to note the choices of one of its runs, so that the search stores none.
pub(crate) fn record(circuit: &Circuit, seed: u64, lane: u32, length: usize) -> CircuitTrace {
    let mut simulator = Simulator::new(circuit, seed);
    let initial =
        circuit.latches.iter().map(|latch| simulator.value(latch.state) >> lane & 1 == 1).collect();
    let inputs = (0..length).map(|_| {
        let inputs =
            circuit.inputs.iter().map(|&input| simulator.value(input) >> lane & 1 == 1).collect();
        simulator.step();
        inputs
    });
    CircuitTrace { initial, inputs: inputs.collect() }
}
