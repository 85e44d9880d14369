//! The search for stabilizing constraints on a circuit. Every signal that reads only latches is a
//! candidate, and each model is simulated with 63 variations, which spares most queries.

use super::stabilize::Facts;
use super::sweep::blasted;
use fastrand::Rng;
use quod_base::{Budget, Stopped};
use quod_model::{Circuit, CircuitUnroller, Context, Liveness, Start};
use quod_sat::{Aig, ConeSolver, Definitions, Lit, Query};
use std::rc::Rc;

/// A query that takes more conflicts than this shows nothing.
const CONFLICTS: u64 = 300;

struct Candidate {
    signal: Lit,
    /// Its copies before and after a step.
    now: Lit,
    next: Lit,
    is_latch: bool,
    /// Whether it ends up constant, and then with which value if that is known.
    fact: Option<Option<bool>>,
    /// Whether, given the facts, it has been seen to fall and to rise.
    changes: [bool; 2],
    /// For each value, the conditions that it has been seen to go with.
    meets: [u64; 2],
}

/// One step of the circuit, late in a fair run.
struct Step {
    aig: Aig,
    solver: ConeSolver,
    /// All that the solver has been told.
    clauses: Vec<[Lit; 2]>,
    /// At most 64.
    conditions: Vec<Lit>,
    candidates: Vec<Candidate>,
    words: Vec<u64>,
    random: Rng,
    budget: Budget,
}

pub(super) fn search(
    model: &Liveness,
    facts: &mut Facts,
    context: &mut Context,
) -> Result<(), Stopped> {
    let (_, circuit, bits) = blasted(model, context)?;
    let mut step = Step::new(&circuit, bits.latches_of_its_own(), context.budget.clone());
    let ended = step.settle();
    step.candidates.retain(|candidate| candidate.fact.is_some());
    let found = step.candidates.iter().map(|candidate| candidate.signal);
    let signals = bits.signals(&circuit, found, &mut context.terms);
    facts.extend(
        step.candidates.iter().filter_map(|own| Some((signals[own.signal.variable()], own.fact?))),
    );
    ended
}

impl Step {
    /// No candidate reads an input or one of `hidden`.
    fn new(circuit: &Circuit, hidden: impl Iterator<Item = Lit>, budget: Budget) -> Self {
        let mut is_state = vec![false; circuit.aig.count()];
        circuit.latches.iter().for_each(|latch| is_state[latch.state.variable()] = true);
        hidden.for_each(|latch| is_state[latch.variable()] = false);
        let (mut unroller, mut candidates) =
            (CircuitUnroller::new(circuit, Start::Anywhere), Vec::new());
        for variable in 1..circuit.aig.count() {
            let fanins = circuit.aig.fanins(variable);
            is_state[variable] |=
                fanins.is_some_and(|fanins| fanins.iter().all(|fanin| is_state[fanin.variable()]));
            if is_state[variable] {
                let signal = Lit::of(variable);
                let [now, next] = [0, 1].map(|moment| unroller.at(signal, moment));
                let (is_latch, changes, meets) = (fanins.is_none(), [false; 2], [0; 2]);
                candidates.push(Candidate {
                    signal,
                    now,
                    next,
                    is_latch,
                    fact: None,
                    changes,
                    meets,
                });
            }
        }
        let constraints: Vec<Lit> = (circuit.constraints.iter())
            .flat_map(|&constraint| [0, 1].map(|moment| unroller.at(constraint, moment)))
            .collect();
        let conditions = circuit.watched.iter().take(64).map(|&own| unroller.at(own, 0)).collect();
        let mut step = Self {
            solver: ConeSolver::new(Rc::new(Definitions::plain(&unroller.aig))),
            words: vec![0; unroller.aig.count()],
            aig: unroller.aig,
            clauses: Vec::new(),
            conditions,
            candidates,
            random: Rng::with_seed(0),
            budget,
        };
        constraints.into_iter().for_each(|constraint| step.demand([constraint; 2]));
        step
    }

    fn demand(&mut self, clause: [Lit; 2]) {
        self.solver.add_clause(clause);
        self.clauses.push(clause);
    }

    /// Each new fact calls for another pass, so the many gates wait until the latches are done.
    fn settle(&mut self) -> Result<(), Stopped> {
        let mut with_gates = false;
        loop {
            let known = self.clauses.len();
            for position in 0..self.candidates.len() {
                if with_gates || self.candidates[position].is_latch {
                    self.examine(position)?;
                }
            }
            let is_quiet = self.clauses.len() == known;
            if is_quiet && with_gates {
                return Ok(());
            }
            with_gates = is_quiet;
            for candidate in self.candidates.iter_mut().filter(|_| !is_quiet) {
                (candidate.changes, candidate.meets) = ([false; 2], [0; 2]);
            }
        }
    }

    fn examine(&mut self, position: usize) -> Result<(), Stopped> {
        let Candidate { now, next, .. } = self.candidates[position];
        for value in [false, true] {
            let own = &self.candidates[position];
            if own.fact.is_none()
                && !own.changes[usize::from(value)]
                && !self.is_possible([now ^ value, next ^ !value])?
            {
                self.candidates[position].fact = Some(None);
                self.demand([now, !next]);
                self.demand([!now, next]);
            }
        }
        for value in [false, true] {
            for number in 0..self.conditions.len() {
                let own = &self.candidates[position];
                if own.fact == Some(None)
                    && own.meets[usize::from(value)] >> number & 1 == 0
                    && !self.is_possible([now ^ !value, self.conditions[number]])?
                {
                    self.candidates[position].fact = Some(Some(!value));
                    self.demand([now ^ value; 2]);
                }
            }
        }
        Ok(())
    }

    fn is_possible(&mut self, signals: [Lit; 2]) -> Result<bool, Stopped> {
        self.budget.poll()?;
        let query = Query { conflicts: Some(CONFLICTS), ..Query::default() };
        let answer = self.solver.solve(&signals, query, &self.budget)?;
        if answer == Some(true) {
            self.observe();
        }
        Ok(answer != Some(false))
    }

    /// Notes what the solver's model shows, and those of its variations that keep the clauses.
    fn observe(&mut self) {
        for leaf in (1..self.words.len()).filter(|&leaf| self.aig.fanins(leaf).is_none()) {
            self.words[leaf] = match self.solver.value(Lit::of(leaf)) {
                Some(value) => {
                    u64::from(value).wrapping_neg()
                        ^ 1 << self.random.u32(1..64) & self.random.u64(..)
                }
                None => self.random.u64(..),
            };
        }
        self.aig.simulate(&mut self.words);
        let word = |signal: Lit| Aig::word(&self.words, signal);
        let legal =
            self.clauses.iter().fold(!0, |legal, &[one, other]| legal & (word(one) | word(other)));
        for own in &mut self.candidates {
            let (now, next) = (word(own.now), word(own.next));
            own.changes[0] |= legal & now & !next != 0;
            own.changes[1] |= legal & !now & next != 0;
            for (number, &condition) in
                self.conditions.iter().enumerate().filter(|_| own.fact == Some(None))
            {
                own.meets[0] |= u64::from(legal & word(condition) & !now != 0) << number;
                own.meets[1] |= u64::from(legal & word(condition) & now != 0) << number;
            }
        }
    }
}
