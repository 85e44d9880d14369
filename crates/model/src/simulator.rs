//! Random runs of a circuit, 64 at a time: bit `n` of every word belongs to run `n`.

use crate::Circuit;
use fastrand::Rng;
use quod_sat::{Aig, Lit};

/// How often the inputs of a run that breaks a constraint are drawn again.
const RETRIES: usize = 4;

/// The present moment of 64 runs from initial states.
pub struct Simulator<'a> {
    circuit: &'a Circuit,
    random: Rng,
    words: Vec<u64>,
    next: Vec<u64>,
    /// For each input, the runs in which it is mostly false, and those in which it is mostly true.
    /// Resets and enables need such runs: evenly random, they would undo all progress.
    leanings: Vec<[u64; 2]>,
    arrived: u64,
    legal: u64,
}

impl<'a> Simulator<'a> {
    /// The first moment. Equal seeds give equal runs.
    pub fn new(circuit: &'a Circuit, seed: u64) -> Self {
        let (mut random, mut words) = (Rng::with_seed(seed), vec![0; circuit.aig.count()]);
        for latch in &circuit.latches {
            words[latch.state.variable()] = fixed_or_random(latch.reset, &mut random);
        }
        let mut leaning = |_| {
            let (leans, upwards) = (random.u64(..) & !0xffff, random.u64(..));
            [leans & !upwards, leans & upwards]
        };
        let leanings = circuit.inputs.iter().map(&mut leaning).collect();
        let mut simulator =
            Self { circuit, random, words, next: Vec::new(), leanings, arrived: !0, legal: !0 };
        simulator.choose_inputs();
        simulator
    }

    /// The runs that have kept the constraints so far, this moment included.
    pub fn legal(&self) -> u64 {
        self.legal
    }

    /// The runs that kept the constraints up to the moment before this one.
    pub fn arrived(&self) -> u64 {
        self.arrived
    }

    /// The runs in which `signal` is true now.
    pub fn value(&self, signal: Lit) -> u64 {
        Aig::word(&self.words, signal)
    }

    /// The value of every variable.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// Goes to the next moment.
    pub fn step(&mut self) {
        self.clock();
        self.choose_inputs();
    }

    /// Goes to the next moment, in which inputs have the values that `fixed` gives, or random ones.
    pub fn step_with(&mut self, fixed: impl Fn(Lit) -> Option<bool>) {
        self.clock();
        self.set(self.circuit.inputs.iter().copied(), fixed);
    }

    /// Starts all runs anew, from latches and inputs with the values that `fixed` gives, or random ones.
    pub fn jump(&mut self, fixed: impl Fn(Lit) -> Option<bool>) {
        self.arrived = !0;
        let circuit = self.circuit;
        self.set(
            circuit.latches.iter().map(|latch| latch.state).chain(circuit.inputs.iter().copied()),
            fixed,
        );
    }

    fn clock(&mut self) {
        self.arrived = self.legal;
        self.next.clear();
        self.next
            .extend(self.circuit.latches.iter().map(|latch| Aig::word(&self.words, latch.next)));
        self.circuit
            .latches
            .iter()
            .zip(&self.next)
            .for_each(|(latch, &next)| self.words[latch.state.variable()] = next);
    }

    fn set(&mut self, leaves: impl Iterator<Item = Lit>, fixed: impl Fn(Lit) -> Option<bool>) {
        leaves.for_each(|leaf| {
            self.words[leaf.variable()] = fixed_or_random(fixed(leaf), &mut self.random)
        });
        self.evaluate();
    }

    fn evaluate(&mut self) {
        self.circuit.aig.simulate(&mut self.words);
        self.legal = self
            .circuit
            .constraints
            .iter()
            .fold(self.arrived, |legal, &constraint| legal & self.value(constraint));
    }

    fn choose_inputs(&mut self) {
        let mut open = !0;
        for retry in 0..=RETRIES {
            // All inputs of a run leave their leaning at once, at about one moment in 32.
            let steady =
                if retry > 0 { 0 } else { (0..5).fold(0, |any, _| any | self.random.u64(..)) };
            for (input, [low, high]) in self.circuit.inputs.iter().zip(&self.leanings) {
                let (word, drawn) = (
                    &mut self.words[input.variable()],
                    self.random.u64(..) & !(low & steady) | high & steady,
                );
                *word = *word & !open | drawn & open;
            }
            self.evaluate();
            open = self.arrived & !self.legal;
            if open == 0 {
                break;
            }
        }
    }
}

fn fixed_or_random(fixed: Option<bool>, random: &mut Rng) -> u64 {
    fixed.map_or_else(|| random.u64(..), |value| u64::from(value).wrapping_neg())
}
