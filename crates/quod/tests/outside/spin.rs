//! occam's deadlocks against those that SPIN finds in the same programs.

#[path = "../common/occam.rs"]
#[allow(dead_code, reason = "the interpreter is for the first tier")]
mod programs;

use crate::common::Scratch;
use programs::{CHANNELS, Process, Test, VARIABLES, generate};

fn promela(process: &Process) -> String {
    let shown = |(variable, value): &Test| format!("v{variable} != {value}");
    match process {
        Process::Stop => "false".into(),
        Process::Assign(target, source) => format!("v{target} = (v{source} + 1) % 3"),
        Process::Output(channel, source) => format!("c{channel} ! true, v{source}"),
        Process::Sequence(parts) => {
            parts.iter().map(|part| promela(part) + "; ").collect::<String>() + "skip"
        }
        Process::Parallel(parts) => {
            let part = |(number, part): (usize, &std::rc::Rc<Process>)| {
                format!("active proctype p{number}() {{ {} }}\n", promela(part))
            };
            parts.iter().enumerate().map(part).collect()
        }
        Process::If(test, then, otherwise) => format!(
            "if :: {} -> {} :: else -> {} fi",
            shown(test),
            promela(then),
            promela(otherwise)
        ),
        Process::While(test, body) => {
            format!("do :: {} -> {} :: else -> break od; skip", shown(test), promela(body))
        }
        Process::Alt(guards) => {
            let guards = guards.iter().map(|(test, input, body)| {
                let test = test.as_ref().map_or("true".into(), shown);
                let guard = input.map_or(test.clone(), |(channel, target)| {
                    format!("c{channel} ? eval({test}), v{target}")
                });
                format!(":: {guard} -> {} ", promela(body))
            });
            format!("if {}fi", guards.collect::<String>())
        }
    }
}

#[test]
fn spin_finds_the_same_deadlocks() {
    let mut wanted = [4, 4];
    for seed in 0.. {
        let program = generate(seed, false);
        let variables = (0..VARIABLES).map(|own| format!("byte v{own};\n"));
        let channels = (0..CHANNELS).map(|own| format!("chan c{own} = [0] of {{ bool, byte }};\n"));
        let twin = variables.chain(channels).collect::<String>() + &promela(&program);
        let scratch = Scratch::with(&[("a.occ", &program.text()), ("a.pml", &twin)]);
        let run = scratch.quod(&["check", "a.occ", "--property", "deadlock-free"]);
        let left = &mut wanted[run.status as usize];
        if *left > 0 && twin.contains('!') && twin.contains('?') {
            *left -= 1;
            assert_eq!(scratch.run("spin", &["-a", "a.pml"]).status, 0, "{twin}");
            assert_eq!(scratch.run("cc", &["-w", "-DSAFETY", "-o", "pan", "pan.c"]).status, 0);
            let found = scratch.run(scratch.path("pan").to_str().unwrap(), &["-n", "-w16"]).out;
            assert!(
                found.contains(&format!("errors: {}", run.status)),
                "seed {seed}: {found}{}",
                run.out
            );
        }
        if wanted == [0, 0] {
            break;
        }
    }
}
