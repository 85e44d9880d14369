//! Engines and transformations against explicit search, on seeded random systems.
//!
//! `QUOD_FUZZ_SYSTEMS` sets how many systems each test tries.

mod explicit;
mod generate;

use quod::check::Checkable;
use quod::model::{Context, Outcome, Safety};
use quod::term::Terms;
use quod::{Goal, Stage};

/// Deep enough for nearly every trace of these systems.
const BOUND: usize = 10;

fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("QUOD_FUZZ_SYSTEMS").map_or(usual, |count| count.parse().unwrap())
}

/// Whether the stage finds a violation; `None` if it gives up. Its witness must be accepted.
fn verdict(model: &Safety, stage: &Stage, context: &mut Context, seed: u64) -> Option<bool> {
    let mut engine = model.engine(stage, &context.terms, &Default::default()).unwrap();
    let outcome = engine
        .run(model, context)
        .unwrap_or_else(|stopped| panic!("seed {seed}, {stage}: {stopped}"));
    model.check(&outcome, context).unwrap_or_else(|why| panic!("seed {seed}, {stage}: {why:?}"));
    match outcome {
        Outcome::Holds(_) => Some(false),
        Outcome::Violated(_) => Some(true),
        Outcome::Unknown(_) => None,
    }
}

#[test]
fn bit_level_stages_agree_with_explicit_search() {
    let mut violated = 0;
    for seed in seeds(300) {
        let mut context = Context::new(Terms::new());
        let model = generate::safety(seed, &mut context.terms);
        let expected = explicit::is_violated(&model, &mut context.terms);
        violated += u64::from(expected);
        for engine in ["sim", "bmc", "kind", "kind-step", "ic3", "ic3-signals", "ic3-local"] {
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
