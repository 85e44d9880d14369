//! Every word-level engine behind every transformation. The outside tier includes this file too.
//!
//! With `QUOD_FUZZ_STRIDE` set to n, each system gets every n-th combination, in rotation.

use super::run::{BOUND, seeds, verdict};
use super::{explicit, generate, programs};
use quod::model::Context;
use quod::term::Terms;
use quod::{Budget, Stage};
use std::time::Duration;

const ENGINES: &[&str] = &[
    "bmc",
    "kind",
    "imc",
    "ic3",
    "pdkind",
    "trl",
    "gsat",
    "cegar-expl",
    "cegar-pred-bool",
    "cegar-pred-cart",
];
const TRANSFORMS: [&[&str]; 5] =
    [&[], &["reverse"], &["abstract"], &["reverse", "abstract"], &["abstract", "reverse"]];

/// Even seeds are systems of bit-vectors and arrays, and odd ones programs over integers.
pub fn agree_with_explicit_search(solver: &str, usual_systems: u64) {
    let stride = std::env::var("QUOD_FUZZ_STRIDE").map_or(1, |stride| stride.parse().unwrap());
    // Refinement over integers need not end. That is no fault, but it must not hang the test.
    let seconds = std::env::var("QUOD_FUZZ_SECONDS").map_or(20, |seconds| seconds.parse().unwrap());
    let patience = Duration::from_secs(seconds);
    let (mut violated, mut runs, mut answers) = (0, 0, 0);
    for seed in seeds(usual_systems) {
        let mut terms = Terms::new();
        let model = [generate::safety, programs::safety][seed as usize % 2](seed, &mut terms);
        let expected = explicit::is_violated(&model, &mut terms);
        violated += u64::from(expected);
        let stages = ENGINES.iter().flat_map(|one| TRANSFORMS.map(|all| (one, all)));
        for (&engine, transform) in stages.skip(seed as usize / 2 % stride).step_by(stride) {
            let stage = Stage {
                engine: engine.into(),
                transform: transform.iter().map(|&name| name.into()).collect(),
                solver: Some(solver.into()),
                bound: Some(BOUND).filter(|_| ["bmc", "kind", "trl", "gsat"].contains(&engine)),
                ..Stage::default()
            };
            let budget = Budget::unlimited().within(patience);
            let mut context = Context { budget: budget.clone(), ..Context::new(terms.clone()) };
            let found = verdict(&model, &stage, &mut context, seed);
            assert!(found.is_none_or(|found| found == expected), "seed {seed}, {stage}");
            let may_give_up = stage.bound.is_some() || engine == "cegar-expl";
            if found.is_none() && !may_give_up {
                assert!(budget.poll().is_err(), "seed {seed}: {stage} gave up");
                println!("seed {seed}: {stage} ran out of time");
            }
            (runs, answers) = (runs + 1, answers + u64::from(found.is_some()));
        }
    }
    println!("{solver}: {violated} systems violated; {answers} answers in {runs} runs");
    assert!(violated > 0 && answers * 4 > runs * 3, "{violated} violated, {answers} of {runs}");
}
