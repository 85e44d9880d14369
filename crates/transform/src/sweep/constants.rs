//! Latches that keep their first value whatever the inputs and the other latches do.

use quod_model::Circuit;
use quod_sat::Lit;

/// Each variable's representative: its value if it is such a latch, and else itself. A signal turns
/// unknown at most once, so the work is linear.
pub fn find(circuit: &Circuit) -> Vec<Lit> {
    let (count, next) = (circuit.aig.count(), circuit.next_table());
    let mut values: Vec<Option<bool>> = vec![None; count];
    values[0] = Some(false);
    circuit.latches.iter().for_each(|latch| values[latch.state.variable()] = latch.reset);
    let value = |values: &[Option<bool>], signal: Lit| {
        Some(values[signal.variable()]? != signal.is_negated())
    };
    let and = |values: &[Option<bool>], fanins: [Lit; 2]| match fanins.map(|own| value(values, own))
    {
        [Some(false), _] | [_, Some(false)] => Some(false),
        [left, right] => left.and(right),
    };
    let mut readers: Vec<Vec<usize>> = vec![Vec::new(); count];
    for variable in 1..count {
        let fanins = circuit.aig.fanins(variable);
        if let Some(fanins) = fanins {
            values[variable] = and(&values, fanins);
        }
        if values[variable].is_some() {
            let read = fanins.into_iter().flatten().chain(next[variable]);
            read.for_each(|signal| readers[signal.variable()].push(variable));
        }
    }

    let latches = || circuit.latches.iter().map(|latch| latch.state.variable());
    let mut doubtful: Vec<usize> = latches().collect();
    while let Some(variable) = doubtful.pop() {
        let computed = match circuit.aig.fanins(variable) {
            Some(fanins) => and(&values, fanins),
            None => next[variable].and_then(|next| value(&values, next)),
        };
        if values[variable].take_if(|known| Some(*known) != computed).is_some() {
            doubtful.append(&mut readers[variable]);
        }
    }
    let mut representative: Vec<Lit> = (0..count).map(Lit::of).collect();
    for latch in latches() {
        representative[latch] = values[latch].map_or(Lit::of(latch), Lit::from);
    }
    representative
}
