//! Engines and transformations against explicit search, on seeded random systems.
//!
//! `QUOD_FUZZ_SYSTEMS` sets how many systems each test tries.

mod explicit;
mod generate;
mod horn;
mod programs;
mod run;
mod words;

use quod::Stage;
use quod::model::Context;
use quod::term::Terms;
use run::{BOUND, seeds, verdict};

#[test]
fn bit_level_stages_agree_with_explicit_search() {
    let mut violated = 0;
    for seed in seeds(300) {
        let mut context = Context::new(Terms::new());
        let model = generate::safety(seed, &mut context.terms);
        let expected = explicit::is_violated(&model, &mut context.terms);
        violated += u64::from(expected);
        for engine in
            ["sim", "bmc", "kind", "kind-step", "ic3", "ic3-ctg", "ic3-signals", "ic3-local"]
        {
            for transform in [vec![], vec!["sweep".to_owned()]] {
                let stage = Stage {
                    engine: engine.into(),
                    transform,
                    bound: Some(BOUND),
                    ..Stage::default()
                };
                match verdict(&model, &stage, &mut context, seed) {
                    Some(found) => assert_eq!(found, expected, "seed {seed}, {stage}"),
                    None => assert!(!engine.starts_with("ic3"), "seed {seed}: {stage} gave up"),
                }
            }
        }
    }
    assert!(
        (seeds(300).end / 4..seeds(300).end * 3 / 4).contains(&violated),
        "both verdicts must be common: {violated}"
    );
}

#[test]
fn word_level_stages_on_z3_agree_with_explicit_search() {
    words::agree_with_explicit_search("z3", 16);
}

#[test]
fn word_level_stages_on_the_automatic_solver_agree_with_explicit_search() {
    words::agree_with_explicit_search("auto", 16);
}
