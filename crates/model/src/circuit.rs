//! Sequential circuits of and-gates: what the bit-level engines work on.

use crate::{Model, Start};
use quod_sat::{Aig, Lit};

/// One bit of state.
#[derive(Clone, Copy, Debug)]
pub struct Latch {
    /// The graph input that carries its present value.
    pub state: Lit,
    /// Its next value.
    pub next: Lit,
    /// Its first value, or `None` if it starts free.
    pub reset: Option<bool>,
}

/// Can a run that keeps the constraints at every moment reach one at which `bad` is true?
#[derive(Clone, Default)]
pub struct Circuit {
    /// The gates. Each of its inputs is one of `inputs` or the state of one of `latches`.
    pub aig: Aig,
    /// Bits that are chosen anew at every moment.
    pub inputs: Vec<Lit>,
    /// The state.
    pub latches: Vec<Latch>,
    /// Conditions on every moment.
    pub constraints: Vec<Lit>,
    /// The signal that must never be true.
    pub bad: Lit,
    /// Further signals, which every reduction keeps.
    pub watched: Vec<Lit>,
}

/// A run that ends in a bad moment.
#[derive(Clone, Debug, Default)]
pub struct CircuitTrace {
    /// Every latch's first value.
    pub initial: Vec<bool>,
    /// For each moment, every input's value.
    pub inputs: Vec<Vec<bool>>,
}

/// An [`crate::Invariant`] whose conjuncts are clauses over the circuit's signals.
#[derive(Clone, Debug)]
pub struct CircuitInvariant {
    /// Clauses over latches, inputs and gates.
    pub clauses: Vec<Vec<Lit>>,
    /// Further and-gates that the clauses read. Their variables follow those of the circuit.
    pub gates: Vec<[Lit; 2]>,
    /// The `k` of k-induction.
    pub depth: usize,
}

impl Default for CircuitInvariant {
    fn default() -> Self {
        Self { clauses: Vec::new(), gates: Vec::new(), depth: 1 }
    }
}

impl Model for Circuit {
    type Proof = CircuitInvariant;
    type Refutation = CircuitTrace;
}

impl Circuit {
    /// For each variable of the graph, the next value of the latch that it is the state of.
    pub fn next_table(&self) -> Vec<Option<Lit>> {
        let mut table = vec![None; self.aig.count()];
        self.latches.iter().for_each(|latch| table[latch.state.variable()] = Some(latch.next));
        table
    }
}

const ABSENT: Lit = Lit::from_code(u32::MAX);

/// Copies of a circuit's signals for successive moments, made only as far as they are asked for.
pub struct CircuitUnroller<'a> {
    /// The graph that holds the copies. Constants propagate and equal gates merge as it grows.
    pub aig: Aig,
    circuit: &'a Circuit,
    next: Vec<Option<Lit>>,
    moments: Vec<Vec<Lit>>,
}

impl<'a> CircuitUnroller<'a> {
    /// An unrolling with no copies yet.
    pub fn new(circuit: &'a Circuit, start: Start) -> Self {
        let mut unroller =
            Self { aig: Aig::default(), circuit, next: circuit.next_table(), moments: Vec::new() };
        unroller.at(Lit::FALSE, 0);
        for latch in circuit.latches.iter().filter(|_| start == Start::Initial) {
            unroller.moments[0][latch.state.variable()] = latch.reset.map_or(ABSENT, Lit::from);
        }
        unroller
    }

    /// The copy of `signal` at `moment`.
    pub fn at(&mut self, signal: Lit, moment: usize) -> Lit {
        while self.moments.len() <= moment {
            self.moments.push(vec![ABSENT; self.circuit.aig.count()]);
            self.moments.last_mut().expect("just pushed")[0] = Lit::FALSE;
        }
        let mut pending = vec![(signal.variable(), moment)];
        while let Some(&(variable, moment)) = pending.last() {
            if self.known(Lit::of(variable), moment).is_some() {
                pending.pop();
                continue;
            }
            let mut need = |signal: Lit, moment: usize| {
                let known = self.known(signal, moment);
                pending.extend(known.is_none().then_some((signal.variable(), moment)));
                known
            };
            let copy = match (self.circuit.aig.fanins(variable), self.next[variable]) {
                (Some([left, right]), _) => match need(left, moment) {
                    Some(Lit::FALSE) => Some(Lit::FALSE),
                    Some(left) => need(right, moment).map(|right| self.aig.and(left, right)),
                    None => None,
                },
                (None, Some(next)) if moment > 0 => need(next, moment - 1),
                (None, _) => Some(self.aig.input()),
            };
            self.moments[moment][variable] = copy.unwrap_or(ABSENT);
        }
        signal.through(&self.moments[moment])
    }

    /// The copy of `signal` at `moment`, if it has been made.
    pub fn known(&self, signal: Lit, moment: usize) -> Option<Lit> {
        let copies = self.moments.get(moment)?;
        (copies[signal.variable()] != ABSENT).then(|| signal.through(copies))
    }

    /// The first `length` moments of the run in which the graph's inputs have these values.
    pub fn trace(&self, length: usize, mut value: impl FnMut(Lit) -> bool) -> CircuitTrace {
        let mut read =
            |signal: Lit, moment: usize| self.known(signal, moment).is_some_and(&mut value);
        let initial = self.circuit.latches.iter().map(|latch| read(latch.state, 0)).collect();
        let inputs = (0..length)
            .map(|moment| self.circuit.inputs.iter().map(|&input| read(input, moment)).collect());
        CircuitTrace { initial, inputs: inputs.collect() }
    }
}
