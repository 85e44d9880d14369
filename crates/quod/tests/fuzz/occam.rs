//! The occam front end and the searches, against an interpreter that leaves nothing out.

#[path = "../common/occam.rs"]
mod programs;

use crate::run::seeds;
use programs::{PROPERTIES, generate};
use quod::{Format, Options, Portfolio, Source, Stage, Task, Verdict};

#[test]
fn every_search_agrees_with_the_plain_interpreter() {
    let mut holding = [0; 5];
    for seed in seeds(600) {
        let program = generate(seed, true);
        for (position, expected) in program.verdicts().into_iter().enumerate() {
            holding[position] += u64::from(expected);
            let source = Source::new("random.occ", program.text());
            let mut task =
                Task::load(source, Format::Occam, &[PROPERTIES[position].into()]).unwrap();
            let engines = ["explicit", "explicit-full", "saturation"];
            for engine in &engines[..if position < 3 { 3 } else { 2 }] {
                let stage = Stage { engine: (*engine).into(), ..Stage::default() };
                let options =
                    Options { portfolio: Some(Portfolio::single(stage)), ..Options::default() };
                let answer = task.check(&options, &mut ()).unwrap().remove(0);
                let wanted = if expected { Verdict::Holds } else { Verdict::Violated };
                assert_eq!(
                    answer.verdict,
                    wanted,
                    "seed {seed}, {engine}: {answer:?}\n{}",
                    program.text()
                );
            }
        }
    }
    let all = seeds(600).end;
    assert!(holding.iter().all(|count| (all / 40..all * 39 / 40).contains(count)), "{holding:?}");
}

#[test]
fn a_loop_that_is_said_to_starve_a_claim_is_fair() {
    let mut verdicts = Vec::new();
    for seed in seeds(300) {
        let claims = [
            "eventually v0 = 1",
            "v1 = 1 leads-to v0 = 1",
            "always can-reach v0 = 1",
            "can-reach v0 = 1",
        ];
        let source = Source::new("random.occ", generate(seed, true).text());
        let mut task = Task::load(source, Format::Occam, &claims.map(String::from)).unwrap();
        let answers = task.check(&Options::default(), &mut ()).unwrap();
        assert!(
            answers.iter().all(|answer| answer.verdict != Verdict::Unknown),
            "seed {seed}: {answers:?}"
        );
        let holds: Vec<bool> =
            answers.iter().map(|answer| answer.verdict == Verdict::Holds).collect();
        assert!(holds[3] || !holds[0] && !holds[2], "seed {seed}");
        verdicts.push(holds[0]);
    }
    assert!(verdicts.contains(&true) && verdicts.contains(&false));
}
