//! The engines for threads against a plain search of all interleavings of small random programs.

use fastrand::Rng;
use quod::code::{Fault, Faults, Question};
use quod::model::{Context, Outcome};
use quod::term::Terms;
use quod::{Budget, Goal, Source, Stage};
use std::collections::HashSet;
use std::time::Duration;

/// One step. Each thread has one register; there are three variables and two locks.
#[derive(Clone, Copy, Debug)]
enum Step {
    Read(usize),
    Write(usize, u8),
    /// Adds to a variable in one step, if it has this value.
    Swap(usize, u8),
    Choose,
    Lock(usize),
    Unlock(usize),
    /// Skips the next step unless the register has this value.
    If(u8),
    Spin(usize),
    Assume(u8),
    Assert(u8),
    Join(usize),
}

fn thread(random: &mut Rng, is_careful: bool) -> Vec<Step> {
    let mut steps = Vec::new();
    for _ in 0..random.usize(1..4) {
        let (variable, value) = (random.usize(..3).min(random.usize(..3)), random.u8(..3));
        let mut own = match random.u32(..9) {
            0 | 1 => vec![Step::Read(variable), Step::Write(variable, 1)],
            2 => vec![Step::Write(variable, value)],
            3 => vec![Step::Swap(variable, value)],
            4 => vec![Step::Read(variable), Step::Assert(random.u8(1..3))],
            5 => vec![Step::Read(variable), Step::If(value), Step::Write(variable, 2)],
            6 => vec![Step::Choose, Step::Write(variable, 0)],
            7 if !is_careful => vec![Step::Spin(variable)],
            _ => vec![Step::Read(variable), Step::Assume(value + 1)],
        };
        let first =
            if is_careful && random.u32(..8) > 0 { variable % 2 } else { random.usize(..4) };
        for lock in [first, first ^ 1]
            .into_iter()
            .filter(|&lock| lock < 2)
            .take(1 + usize::from(random.u32(..3) == 0))
        {
            own = [vec![Step::Lock(lock)], own, vec![Step::Unlock(lock)]].concat();
        }
        steps.extend(own);
    }
    steps
}

fn text(threads: &[Vec<Step>]) -> String {
    let step = |step: &Step| match *step {
        Step::Read(variable) => format!("r = v[{variable}];"),
        Step::Write(variable, added) => format!("v[{variable}] = (r + {added}) & 3;"),
        Step::Swap(variable, value) => {
            format!("r = __sync_val_compare_and_swap(v + {variable}, {value}, {value} + 1);")
        }
        Step::Choose => "r = __VERIFIER_nondet_bool();".into(),
        Step::Lock(lock) => format!("pthread_mutex_lock(m[{lock}]);"),
        Step::Unlock(lock) => format!("pthread_mutex_unlock(m[{lock}]);"),
        Step::If(value) => format!("if (r == {value})"),
        Step::Spin(variable) => format!("while (v[{variable}] == 0);"),
        Step::Assume(value) => format!("if (r == {value}) abort();"),
        Step::Assert(value) => format!("assert(r != {value});"),
        Step::Join(thread) => format!("pthread_join(t{thread}, 0);"),
    };
    let body = |steps: &Vec<Step>| steps.iter().map(step).collect::<Vec<_>>().join("\n");
    let mut text = "int v[3], m[2][10];\n".to_owned();
    let mut starts = String::new();
    for (number, steps) in threads.iter().enumerate().skip(1) {
        text += &format!("void *f{number}(void *a) {{ int r = 0;\n{}\nreturn 0; }}\n", body(steps));
        starts +=
            &format!("unsigned long t{number}; pthread_create(&t{number}, 0, f{number}, 0);\n");
    }
    text + &format!("int main(void) {{ int r = 0;\n{starts}{}\n}}\n", body(&threads[0]))
}

/// Whether an assertion can fail, two accesses can race, and all threads can wait.
fn faults(threads: &[Vec<Step>]) -> [bool; 3] {
    type State = (Vec<(usize, u8)>, [u8; 3], [bool; 2]);
    let first: State = (vec![(0, 0); threads.len()], [0; 3], [false; 2]);
    let (mut found, mut seen, mut waiting) = ([false; 3], HashSet::new(), vec![first]);
    while let Some(state) = waiting.pop() {
        if !seen.insert(state.clone()) {
            continue;
        }
        let next = |thread: usize| threads[thread].get(state.0[thread].0).copied();
        let access = |thread| match next(thread)? {
            Step::Read(variable) | Step::Spin(variable) => Some((variable, false, false)),
            Step::Write(variable, _) => Some((variable, true, false)),
            Step::Swap(variable, value) => Some((variable, state.1[variable] == value, true)),
            _ => None,
        };
        let accesses: Vec<_> = (0..threads.len()).filter_map(access).collect();
        found[1] |= accesses.iter().enumerate().any(|(position, one)| {
            accesses[..position]
                .iter()
                .any(|other| one.0 == other.0 && (one.1 || other.1) && !(one.2 && other.2))
        });
        let mut moves = next(0).is_none();
        for (thread, step) in (0..threads.len()).filter_map(|thread| Some((thread, next(thread)?)))
        {
            let (mut after, register) = (state.clone(), state.0[thread].1);
            after.0[thread].0 += 1;
            match step {
                Step::Lock(lock) if state.2[lock] => continue,
                Step::Join(other) if next(other).is_some() => continue,
                Step::Read(variable) => after.0[thread].1 = state.1[variable],
                Step::Write(variable, added) => after.1[variable] = (register + added) & 3,
                Step::Swap(variable, value) => {
                    after.0[thread].1 = state.1[variable];
                    after.1[variable] += u8::from(state.1[variable] == value);
                }
                Step::Choose => {
                    after.0[thread].1 = 1;
                    waiting.push(after.clone());
                    after.0[thread].1 = 0;
                }
                Step::Lock(lock) | Step::Unlock(lock) => {
                    after.2[lock] = matches!(step, Step::Lock(_))
                }
                Step::If(value) => after.0[thread].0 += usize::from(register != value),
                Step::Spin(variable) if state.1[variable] == 0 => after = state.clone(),
                Step::Assume(value) | Step::Assert(value) if register == value => {
                    found[0] |= matches!(step, Step::Assert(_));
                    after = state.clone();
                }
                Step::Spin(_) | Step::Assume(_) | Step::Assert(_) | Step::Join(_) => {}
            }
            moves = true;
            waiting.push(after);
        }
        found[2] |= !moves;
    }
    found
}

#[test]
fn engines_for_threads_agree_with_all_interleavings() {
    let (count, mut violated, mut decided) = (crate::run::seeds(40).end, [0; 3], [0; 4]);
    for seed in 0..count {
        let mut random = Rng::with_seed(seed);
        let mut threads: Vec<Vec<Step>> =
            (0..random.usize(2..4)).map(|_| thread(&mut random, seed % 2 == 0)).collect();
        let joins: Vec<Step> =
            (1..threads.len()).filter(|_| random.u32(..4) > 0).map(Step::Join).collect();
        threads[0].extend(joins.into_iter().chain([Step::Read(0), Step::Assert(random.u8(1..4))]));
        let (text, expected) = (text(&threads), faults(&threads));
        let program = quod_lang_c::read(&[Source::new("p.i", text.as_str())], &Default::default());
        let code = std::sync::Arc::new(program.unwrap_or_else(|why| panic!("{why}")).code);
        for (claim, fault) in
            [Fault::Assertion, Fault::Race, Fault::Deadlock].into_iter().enumerate()
        {
            let question =
                Question::new(code.clone(), Faults::of([fault, Fault::InvalidAccess]), false);
            violated[claim] += u64::from(expected[claim]);
            let stages = [
                ("paths", None, 60_000),
                ("bmc", None, 500),
                ("paths", Some("crowds"), 40),
                ("sim", None, 10),
            ];
            for (position, (engine, transform, time)) in stages.into_iter().enumerate() {
                let stage = Stage {
                    engine: engine.into(),
                    transform: Vec::from_iter(transform.map(String::from)),
                    bound: Some(2),
                    ..Stage::default()
                };
                let mut context = Context::new(Terms::new());
                context.budget = Budget::unlimited().within(Duration::from_millis(time));
                let fails = match question
                    .engine(&stage, &context.terms, &())
                    .unwrap()
                    .run(&question, &mut context)
                {
                    Ok(Outcome::Holds(_)) => false,
                    Ok(Outcome::Violated(run)) => run
                        .replay(&question, &Budget::unlimited())
                        .unwrap()
                        .refutes(&question)
                        .then_some(true)
                        .expect("a run that fails"),
                    Ok(Outcome::Unknown(why))
                        if position == 0 || position == 1 && !why.contains("rounds") =>
                    {
                        panic!("seed {seed}: {stage}, {fault:?}: {why}\n{text}")
                    }
                    _ => continue,
                };
                assert_eq!(fails, expected[claim], "seed {seed}: {stage}, {fault:?}:\n{text}");
                decided[position] += 1;
            }
        }
    }
    println!("violated {violated:?}, decided {decided:?}");
    assert!(
        violated.iter().all(|own| (1..count).contains(own))
            && decided[0] == 3 * count
            && decided[1] > count,
        "{violated:?} {decided:?}"
    );
}
