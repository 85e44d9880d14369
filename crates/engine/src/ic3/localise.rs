//! Localisation: IC3 starts with every latch cut loose and without constraints, and gets back only
//! what is needed to refute a false counterexample (Ho, Mishchenko, Brayton and Eén, "Enhancing
//! PDR/IC3 with Localization Abstraction"). Lemmas stay valid as those return.

use quod_base::{Budget, Stopped};
use quod_model::{Circuit, CircuitTrace, CircuitUnroller, Latch, Start};
use quod_sat::Lit;

/// Latches and constraints, by their positions in the circuit.
pub struct Parts {
    pub latches: Vec<usize>,
    pub constraints: Vec<usize>,
}

/// What a counterexample of the abstraction turned out to be.
pub enum Finding {
    Real(CircuitTrace),
    /// No run of its length is bad, because of these.
    Needs(Parts),
}

/// Looks for a run of `circuit` from `resets` that is as long as `run` and ends in a bad moment.
pub fn examine(
    circuit: &Circuit,
    resets: &[Option<bool>],
    hidden: &Parts,
    run: &CircuitTrace,
    budget: &Budget,
) -> Result<Finding, Stopped> {
    let (mut switched, switches) = with_switches(circuit, hidden);
    switched.latches.iter_mut().zip(resets).for_each(|(latch, &reset)| latch.reset = reset);
    let (mut unroller, mut solver) = (
        CircuitUnroller::new(&switched, Start::Initial),
        crate::bounded::solver_for(Start::Initial),
    );
    let length = run.inputs.len();
    let constraints = (0..length).flat_map(|moment| {
        switched.constraints.iter().map(move |&constraint| (constraint, moment))
    });
    for (signal, moment) in constraints.chain([(switched.bad, length - 1)]) {
        budget.poll()?;
        let literal = unroller.at(signal, moment);
        solver.add_clause(&unroller.aig, &[literal]);
    }
    let switches: Vec<Lit> = switches.into_iter().map(|switch| unroller.at(switch, 0)).collect();
    if !solver.solve(&unroller.aig, &switches, budget)? {
        let mut failed = switches.into_iter().map(|switch| solver.failed(switch));
        let [latches, constraints] = [&hidden.latches, &hidden.constraints]
            .map(|all| all.iter().copied().filter(|_| failed.next() == Some(true)).collect());
        return Ok(Finding::Needs(Parts { latches, constraints }));
    }
    let mut run = unroller.trace(length, |literal| solver.value(literal));
    run.initial.truncate(circuit.latches.len());
    run.inputs.iter_mut().for_each(|inputs| inputs.truncate(circuit.inputs.len()));
    Ok(Finding::Real(run))
}

/// The circuit in which each hidden latch is read only while its switch, a new latch that never
/// changes, is on. A new input is read otherwise. Hidden constraints get the last switches.
fn with_switches(circuit: &Circuit, hidden: &Parts) -> (Circuit, Vec<Lit>) {
    let (mut switched, mut image) = (Circuit::default(), vec![Lit::FALSE; circuit.aig.count()]);
    for input in &circuit.inputs {
        image[input.variable()] = switched.aig.input();
        switched.inputs.push(image[input.variable()]);
    }
    for latch in &circuit.latches {
        image[latch.state.variable()] = switched.aig.input();
        switched.latches.push(Latch { state: image[latch.state.variable()], ..*latch });
    }
    let mut switches = Vec::new();
    for &position in &hidden.latches {
        let (switch, loose) = (switched.aig.input(), switched.aig.input());
        let read = &mut image[circuit.latches[position].state.variable()];
        *read = switched.aig.ite(switch, *read, loose);
        switched.inputs.push(loose);
        switches.push(switch);
    }
    for gate in 0..image.len() {
        if let Some([left, right]) = circuit.aig.fanins(gate) {
            image[gate] = switched.aig.and(left.through(&image), right.through(&image));
        }
    }
    switched.latches.iter_mut().for_each(|latch| latch.next = latch.next.through(&image));
    switched.constraints =
        circuit.constraints.iter().map(|constraint| constraint.through(&image)).collect();
    for &position in &hidden.constraints {
        let switch = switched.aig.input();
        switched.constraints[position] = switched.aig.or(!switch, switched.constraints[position]);
        switches.push(switch);
    }
    switched.latches.extend(switches.iter().map(|&switch| Latch {
        state: switch,
        next: switch,
        reset: None,
    }));
    switched.bad = circuit.bad.through(&image);
    (switched, switches)
}
