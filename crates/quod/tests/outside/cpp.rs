//! `quod switches` against the C preprocessor, on random trees and under every set of switches.

use crate::common::Scratch;
use fastrand::Rng;
use std::collections::BTreeSet;

const SWITCHES: [&str; 3] = ["A", "B", "C"];
const NAMES: [&str; 6] = ["S_A", "S_B", "S_C", "X", "Y", "Z"];
const OPERATORS: [&str; 16] =
    ["&&", "||", "&&", "||", "+", "-", "*", "<", ">=", "==", "!=", "&", "|", "^", ">", "<="];

fn expression(depth: usize, random: &mut Rng) -> String {
    let (name, kind) =
        (NAMES[random.usize(..NAMES.len())], random.usize(..if depth == 0 { 3 } else { 14 }));
    let (operator, number) = (
        OPERATORS[random.usize(..OPERATORS.len())],
        ["0", "1", "2", "3u", "0x10", "010L", "'a'"][random.usize(..7)],
    );
    let mut inner = || expression(depth - 1, random);
    match kind {
        0 => number.into(),
        1 | 2 => name.into(),
        3 => format!("defined {name}"),
        4 => format!("!defined({name})"),
        5 => format!("({} ? {} : {})", inner(), inner(), inner()),
        6 => format!("LESS(({name}) + 0, {number})"),
        7 => format!("- ~({}) / 2 % 3 * (1 << 1 >> S_A)", inner()),
        8 => format!("JOIN(S_, A) /* a\n comment */ {operator} \\\n {}", inner()),
        _ => format!("{} {operator} {}", inner(), inner()),
    }
}

/// Each line of code is a name of its own.
fn block(depth: usize, may_include: bool, count: &mut usize, random: &mut Rng) -> String {
    let mut text = String::new();
    for _ in 0..random.usize(2..6) {
        let name = NAMES[random.usize(2..NAMES.len())];
        match random.usize(..if depth == 0 { 6 } else { 10 }) {
            0 | 1 => {
                *count += 1;
                text += &format!("line{count}; // #endif\n/* no code\n#endif */\n");
            }
            2 => text += &format!("#undef {name}\n"),
            3 | 4 => {
                text += &format!(
                    "#undef {name}\n#define {name} {} + {}\n",
                    NAMES[random.usize(..6)],
                    random.u8(..2)
                )
            }
            5 if may_include => text += "#include \"b.h\"\n",
            5 => {}
            _ => {
                let mut heads = vec![match random.u8(..5) {
                    0 => format!("ifdef {name}"),
                    1 => format!("ifndef {name}"),
                    _ => format!("if {}", expression(2, random)),
                }];
                heads.extend(random.bool().then(|| format!("elif {}", expression(2, random))));
                heads.extend(random.bool().then(|| "else".to_owned()));
                heads.iter().for_each(|head| {
                    text += &format!(" # {head}\n{}", block(depth - 1, may_include, count, random))
                });
                text += "#endif\n";
            }
        }
    }
    text
}

#[test]
fn compiled_and_dead_lines_are_those_of_cpp() {
    let mut partly_dead = 0;
    for seed in 0..40 {
        let (random, mut count) = (&mut Rng::with_seed(seed), 0);
        let header = ["#pragma once\n", ""][seed as usize % 2].to_owned()
            + &block(2, false, &mut count, random);
        let main = "#define LESS(a, b) a < b\n#define JOIN(a, b) a ## b\n".to_owned()
            + &block(3, true, &mut count, random);
        let scratch =
            Scratch::with(&[("a.c", &main), ("b.h", &header), ("files.tsv", "a.c\t1\nb.h\t0\n")]);
        let (mut arguments, mut compiled, mut live) = (Vec::new(), Vec::new(), BTreeSet::new());
        for set in 0..1 << SWITCHES.len() {
            let on: Vec<&str> = (0..SWITCHES.len())
                .filter(|bit| set >> bit & 1 == 1)
                .map(|bit| SWITCHES[bit])
                .collect();
            std::fs::write(scratch.path(&set.to_string()), on.join(" ")).unwrap();
            arguments.push(format!("--set={set}"));
            let defines: Vec<String> = on.iter().map(|switch| format!("-DS_{switch}")).collect();
            let run = scratch.run(
                "cpp",
                &Vec::from_iter(defines.iter().map(String::as_str).chain(["-P", "-w", "a.c"])),
            );
            assert_eq!(run.status, 0, "{run:?}");
            let lines: BTreeSet<String> = run.out.split_whitespace().map(Into::into).collect();
            compiled.push(lines.len());
            live.extend(lines);
        }
        let usual = ["switches", ".", "--prefix=S_", "--files=files.tsv", "--json"];
        let run = scratch
            .quod(&Vec::from_iter(usual.into_iter().chain(arguments.iter().map(String::as_str))));
        assert_eq!(run.err, "", "seed {seed}");
        let found: serde_json::Value = serde_json::from_str(&run.out).unwrap();
        let expected = serde_json::json!([count, count - live.len(), compiled]);
        assert_eq!(
            serde_json::json!([found["code_lines"], found["dead"], found["compiled"]]),
            expected,
            "seed {seed}\n{main}\n{header}"
        );
        partly_dead += usize::from((1..count).contains(&live.len()));
    }
    assert!(partly_dead > 20);
}
