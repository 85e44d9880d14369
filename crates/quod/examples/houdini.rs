//! A new engine, run behind a transformation, with its answer checked.
//!
//! The engine is Houdini (Flanagan and Leino, 2001). It guesses that no two latches are ever set
//! together, and drops the guesses that a step can break. It knows only circuits, and yet it proves
//! an XSTS model: `Blast` makes the circuit, and lifts the proof back.

use quod::check::Checkable;
use quod::model::{Circuit, CircuitInvariant, CircuitUnroller, Claim, Context, Engine};
use quod::model::{Outcome, Safety, Start, Through};
use quod::sat::{AigSolver, Lit};
use quod::transform::Blast;
use quod::{Format, Source, Stopped, Task};

const RING: &str = "
    var a : boolean = true  var b : boolean = false  var c : boolean = false
    trans { local var token : boolean = c; c := b; b := a; a := token; }
    init {}  env {}  prop { !(a && b) }";

struct Houdini;

impl Engine<Circuit> for Houdini {
    fn run(
        &mut self,
        circuit: &Circuit,
        context: &mut Context,
    ) -> Result<Outcome<Circuit>, Stopped> {
        let mut guesses = vec![vec![!circuit.bad]];
        for (position, latch) in circuit.latches.iter().enumerate() {
            let earlier = circuit.latches[..position].iter();
            guesses.extend(earlier.map(|other| vec![!latch.state, !other.state]));
        }
        for (start, moment) in [(Start::Initial, 0), (Start::Anywhere, 1)] {
            while let Some(broken) = find_broken(circuit, &guesses, start, moment, context)? {
                if broken == 0 {
                    return Ok(Outcome::Unknown("the guesses do not imply the property".into()));
                }
                guesses.remove(broken);
            }
        }
        Ok(Outcome::Holds(CircuitInvariant { clauses: guesses, ..Default::default() }))
    }
}

/// A clause that can be false at `moment`, although all have held until then.
fn find_broken(
    circuit: &Circuit,
    clauses: &[Vec<Lit>],
    start: Start,
    moment: usize,
    context: &Context,
) -> Result<Option<usize>, Stopped> {
    let (mut run, mut solver) = (CircuitUnroller::new(circuit, start), AigSolver::new(&[]));
    for before in 0..moment {
        for clause in clauses {
            let held: Vec<Lit> = clause.iter().map(|&literal| run.at(literal, before)).collect();
            solver.add_clause(&run.aig, &held);
        }
    }
    for (position, clause) in clauses.iter().enumerate() {
        let broken: Vec<Lit> = clause.iter().map(|&literal| !run.at(literal, moment)).collect();
        if solver.solve(&run.aig, &broken, &context.budget)? {
            return Ok(Some(position));
        }
    }
    Ok(None)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut task = Task::load(Source::new("ring.xsts", RING), Format::Xsts, &[])?;
    let Claim::Never(bad) = task.properties()[0].claim else {
        return Err("not an invariant".into());
    };
    let model = Safety { system: task.design().system.clone(), bad };

    let outcome = Through(Blast, Houdini).run(&model, &mut task.context)?;
    // The checker sees the XSTS model's own system, and trusts neither `Blast` nor `Houdini`.
    model.check(&outcome, &mut task.context).map_err(|why| format!("{why:?}"))?;
    let Outcome::Holds(proof) = outcome else { return Err("no proof".into()) };
    println!("holds, by a checked invariant of {} clauses", proof.conjuncts.len());
    Ok(())
}

#[test]
fn it_proves_the_ring() {
    main().unwrap();
}
