//! Smaller copies of a circuit: its cone of influence, with equal signals merged.

use quod_base::Stopped;
use quod_model::{Circuit, CircuitInvariant, CircuitTrace, Context, Latch, Lift, Transform};
use quod_sat::Lit;

/// Keeps only what the bad signal and the constraints depend on, at any later moment.
pub struct Cone;

impl Transform<Circuit> for Cone {
    type Target = Circuit;
    type Lift = Reduction;

    fn apply(&self, circuit: &Circuit, _: &mut Context) -> Result<(Circuit, Reduction), Stopped> {
        Ok(Reduction::cone(circuit))
    }
}

/// How a circuit relates to the larger one that it was made from.
pub struct Reduction {
    /// How many variables the large circuit has.
    count: usize,
    /// For each variable of the small circuit, an equal signal of the large one or of `facts`.
    origin: Vec<Lit>,
    /// The merges. They go back into every invariant.
    facts: CircuitInvariant,
}

impl Reduction {
    /// The cone of influence. Its inputs come first, then its latches, then its gates.
    pub(crate) fn cone(circuit: &Circuit) -> (Circuit, Self) {
        Self::copy(circuit, &(0..circuit.aig.count()).map(Lit::of).collect::<Vec<_>>())
    }

    /// The circuit with each variable replaced by its `representative`: itself, or a literal of a
    /// smaller variable that represents itself. Together, the equalities must be inductive without
    /// the constraints of the moment that they speak of, or a constraint could simplify itself away.
    pub(crate) fn merge(circuit: &Circuit, representative: &[Lit]) -> (Circuit, Self) {
        let (merged, mut reduction) = Self::copy(circuit, representative);
        for (variable, &other) in representative
            .iter()
            .enumerate()
            .filter(|&(variable, &other)| other != Lit::of(variable))
        {
            let clauses = [vec![Lit::of(variable), !other], vec![!Lit::of(variable), other]];
            reduction
                .facts
                .clauses
                .extend(clauses.into_iter().filter(|clause| !clause.contains(&Lit::TRUE)));
        }
        // Constants that the merges set free may have cut off more.
        let (small, cone) = Self::cone(&merged);
        (small, reduction.then(cone))
    }

    /// The way back to `circuit` from `extended`, which only has more gates.
    pub(crate) fn extension(circuit: &Circuit, extended: &Circuit) -> Self {
        let (count, all) = (circuit.aig.count(), extended.aig.count());
        let gates = (count..all).filter_map(|gate| extended.aig.fanins(gate)).collect();
        let facts = CircuitInvariant { gates, ..CircuitInvariant::default() };
        Self { count, origin: (0..all).map(Lit::of).collect(), facts }
    }

    /// This reduction followed by `next`.
    pub(crate) fn then(self, next: Self) -> Self {
        let (facts, table) = self.with_facts(&next.facts);
        let origin = next.origin.iter().map(|signal| signal.through(&table)).collect();
        Self { count: self.count, origin, facts }
    }

    /// An invariant of the small circuit as one of the large, and the signal for each of its variables.
    fn with_facts(&self, invariant: &CircuitInvariant) -> (CircuitInvariant, Vec<Lit>) {
        let (mut whole, mut table) = (self.facts.clone(), self.origin.clone());
        for gate in &invariant.gates {
            table.push(Lit::of(self.count + whole.gates.len()));
            whole.gates.push(gate.map(|fanin| fanin.through(&table)));
        }
        let moved = |clause: &Vec<Lit>| clause.iter().map(|own| own.through(&table)).collect();
        whole.clauses.extend(invariant.clauses.iter().map(moved));
        whole.depth = whole.depth.max(invariant.depth);
        (whole, table)
    }

    fn copy(circuit: &Circuit, representative: &[Lit]) -> (Circuit, Self) {
        let next = circuit.next_table();
        let mut needed = vec![false; circuit.aig.count()];
        let mut pending = [&[circuit.bad][..], &circuit.constraints, &circuit.watched].concat();
        while let Some(literal) = pending.pop() {
            let variable = literal.through(representative).variable();
            if !std::mem::replace(&mut needed[variable], true) {
                pending.extend(
                    circuit.aig.fanins(variable).into_iter().flatten().chain(next[variable]),
                );
            }
        }

        let (mut small, mut origin) = (Circuit::default(), vec![Lit::FALSE]);
        let mut image = vec![Lit::FALSE; needed.len()];
        let inputs = circuit.inputs.iter().copied().filter(|input| needed[input.variable()]);
        let latches = circuit.latches.iter().filter(|latch| needed[latch.state.variable()]);
        for leaf in inputs.clone().chain(latches.clone().map(|latch| latch.state)) {
            image[leaf.variable()] = small.aig.input();
            origin.push(leaf);
        }
        for gate in (0..needed.len()).filter(|&gate| needed[gate]) {
            if let Some(fanins) = circuit.aig.fanins(gate) {
                let [left, right] =
                    fanins.map(|fanin| fanin.through(representative).through(&image));
                image[gate] = small.aig.and(left, right);
                origin.resize(small.aig.count(), Lit::of(gate));
            }
        }
        let copy = |literal: Lit| literal.through(representative).through(&image);
        small.inputs = inputs.map(copy).collect();
        small.latches = latches
            .map(|latch| Latch { state: copy(latch.state), next: copy(latch.next), ..*latch })
            .collect();
        small.constraints = circuit
            .constraints
            .iter()
            .copied()
            .map(copy)
            .filter(|&constraint| constraint != Lit::TRUE)
            .collect();
        small.bad = copy(circuit.bad);
        small.watched = circuit.watched.iter().copied().map(copy).collect();
        (small, Self { count: needed.len(), origin, facts: CircuitInvariant::default() })
    }
}

impl Lift<Circuit, Circuit> for Reduction {
    fn refutation(
        &self,
        large: &Circuit,
        small: &Circuit,
        run: CircuitTrace,
        _: &mut Context,
    ) -> Result<CircuitTrace, Stopped> {
        let mut values = vec![false; large.aig.count()];
        for (latch, value) in small.latches.iter().zip(run.initial) {
            values[self.origin[latch.state.variable()].variable()] = value;
        }
        let initial = large
            .latches
            .iter()
            .map(|latch| latch.reset.unwrap_or(values[latch.state.variable()]))
            .collect();
        let inputs = run.inputs.into_iter().map(|moment| {
            for (input, value) in small.inputs.iter().zip(moment) {
                values[self.origin[input.variable()].variable()] = value;
            }
            large.inputs.iter().map(|input| values[input.variable()]).collect()
        });
        Ok(CircuitTrace { initial, inputs: inputs.collect() })
    }

    fn proof(
        &self,
        _: &Circuit,
        _: &Circuit,
        proof: CircuitInvariant,
        _: &mut Context,
    ) -> Result<CircuitInvariant, Stopped> {
        Ok(self.with_facts(&proof).0)
    }
}
