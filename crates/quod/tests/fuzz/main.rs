//! Engines and transformations against explicit search, on seeded random systems.
//!
//! `QUOD_FUZZ_SYSTEMS` sets how many systems each test tries.

mod branching;
mod code;
mod csp;
mod explicit;
mod generate;
mod horn;
mod occam;
mod processes;
mod programs;
mod run;
mod threads;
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

/// Only integers that take endlessly many values, as they do backwards, may make it give up.
#[test]
fn saturation_agrees_with_explicit_search() {
    for seed in seeds(200) {
        let mut terms = Terms::new();
        let model = [generate::safety, programs::safety][seed as usize % 2](seed, &mut terms);
        let expected = explicit::is_violated(&model, &mut terms);
        for transform in [&[][..], &["reverse"], &["abstract"], &["reverse", "abstract"]] {
            let is_infinite = seed % 2 == 1 && !transform.is_empty();
            if is_infinite && seed % 8 != 1 {
                continue;
            }
            let stage = Stage {
                engine: "gsat".into(),
                transform: transform.iter().map(|&name| name.into()).collect(),
                bound: is_infinite.then_some(8),
                ..Stage::default()
            };
            let mut context = Context { seed, ..Context::new(terms.clone()) };
            if is_infinite {
                context.budget = context.budget.within(std::time::Duration::from_secs(2));
            }
            let found = verdict(&model, &stage, &mut context, seed);
            assert!(found.map_or(is_infinite, |found| found == expected), "seed {seed}, {stage}");
        }
    }
}

/// Only an integer that may have any value may make it give up.
#[test]
fn the_explicit_engine_agrees_with_plain_search() {
    let mut decided = 0;
    for seed in seeds(300) {
        let mut context = Context::new(Terms::new());
        let model =
            [generate::safety, programs::safety][seed as usize % 2](seed, &mut context.terms);
        let expected = explicit::is_violated(&model, &mut context.terms);
        let stage = Stage { engine: "explicit".into(), ..Stage::default() };
        let found = verdict(&model, &stage, &mut context, seed);
        assert!(found.map_or(seed % 2 == 1, |found| found == expected), "seed {seed}");
        decided += u64::from(found.is_some());
    }
    assert!(decided > seeds(300).end / 2);
}
