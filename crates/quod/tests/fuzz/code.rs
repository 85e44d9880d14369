//! The engines for programs against the interpreter, on random C programs with few inputs.

use fastrand::Rng;
use quod::code::{Code, End, Fault, Faults, Machine, Operand, Question, Run};
use quod::model::{Context, Outcome};
use quod::term::Terms;
use quod::{Budget, Goal, Source, Stage};
use std::sync::Arc;
use std::time::Duration;

const STAGES: [(&str, &[&str]); 7] = [
    ("paths", &[]),
    ("paths", &["ranges"]),
    ("bmc", &[]),
    ("ic3", &["integers"]),
    ("ic3", &["integers", "segments"]),
    ("ic3", &["wrapping", "invariants"]),
    ("ic3", &["bits", "system"]),
];

const START: &str = "struct node { struct node *next; int value; short pair[2]; };
    unsigned sum; int g = 3, wide[300]; struct node first, second = {&first, 2};
    int twice(int *p, int n) { *p += n; return n > 1 ? twice(p, n - 2) : *p; }
    int steps(int n) { g++; return n < 1 ? g : steps(n - 1) + 2; }
    int main() {
      int a = __VERIFIER_nondet_uint() & 3, b = __VERIFIER_nondet_int(); char c = __VERIFIER_nondet_bool();
      if (b < -1 || b > 2) return 0;
      int x = 1, y = 5, row[4] = {1, 2}, *p = &x; unsigned u = -2;
      union { unsigned whole; unsigned char bytes[4]; short halves[2]; } cell = {0x01020304};
      struct node *n = &second, *held = 0;\n";

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn place(random: &mut Rng, depth: u32) -> String {
    let forms = [
        "x",
        "y",
        "u",
        "g",
        "*p",
        "n->value",
        "cell.whole",
        "row[# & 3]",
        "cell.bytes[# & 3]",
        "cell.halves[# & 1]",
        "n->pair[# & 1]",
        "wide[# & 255]",
        "((char *)wide)[# & 15]",
    ];
    pick(random, &forms[..if depth == 0 { 7 } else { forms.len() }])
        .replace('#', &expression(random, depth.saturating_sub(1)))
}

fn expression(random: &mut Rng, depth: u32) -> String {
    match random.u32(..if depth == 0 { 2 } else { 7 }) {
        0 => pick(random, &["a", "b", "c", "a", "b", "x", "y", "u"]).into(),
        1 => pick(random, &["0", "1", "2", "-1", "3", "255", "a", "b", "2147483647"]).into(),
        2 => format!("({})", place(random, depth)),
        3 => format!(
            "({} {})",
            expression(random, depth - 1),
            pick(random, &["/ 2", "% 4", "% 3", "/ -3", ">> 1", "<< 2", "* 5", "& 6", "| 9"])
        ),
        4 => format!(
            "({}){}",
            pick(random, &["char", "unsigned", "unsigned short", "long long"]),
            expression(random, depth - 1)
        ),
        _ => format!(
            "({} {} {})",
            expression(random, depth - 1),
            pick(random, &["+", "-", "+", "*", "<", "==", "!=", "&&", "||", "^", ">="]),
            expression(random, depth - 1)
        ),
    }
}

fn statements(random: &mut Rng, depth: u32, count: usize) -> String {
    let one = |_| {
        let (value, small) = (expression(random, 2), expression(random, 1));
        match random.u32(..if depth == 0 { 7 } else { 11 }) {
            0..4 => {
                format!("{} {} {value};\n", place(random, 1), pick(random, &["=", "=", "+=", "-="]))
            }
            4..7 => {
                pick(
                    random,
                    &[
                        "p = &y;",
                        "p = &row[# & 3];",
                        "p = &n->value;",
                        "p = wide + (# & 7);",
                        "p = (int *)((long)p + 0);",
                        "p = row + b + 2;",
                        "n = n->next ? n->next : &second;",
                        "first = *n;",
                        "memset(row, #, 6);",
                        "memset(&first, 0, sizeof first);",
                        "memmove(row + 1, row, 4 * a);",
                        "if (!held) { n = held = calloc(1, sizeof *n); n->next = &first; }",
                        "if (n != held) free(held);",
                        "n = &second; free(held); held = 0;",
                        "first.next = held; held = 0;",
                        "y = twice(p, # & 3);",
                        "x = steps(# & 3);",
                        "y = 12 / (b + 2 - c);",
                    ],
                )
                .replace('#', &small)
                    + "\n"
            }
            7..9 => format!(
                "if ({value}) {{ {} }} else {{ {} }}\n",
                statements(random, depth - 1, 2),
                statements(random, depth - 1, 1)
            ),
            9 => format!(
                "for (int i = 0; i < a + {}; i++) {{ {} }}\n",
                random.u32(..3),
                statements(random, depth - 1, 2)
            ),
            _ => format!(
                "for (int i = 0; i < 3; i++) {{ if ({small}) {}; {} }}\n",
                pick(random, &["break", "continue"]),
                statements(random, depth - 1, 1)
            ),
        }
    };
    (0..count).map(one).collect()
}

fn compile(body: &str, test: &str) -> Arc<Code> {
    let text = format!(
        "{START}{body}sum = x + 3 * y + u + g + *p + n->value + n->pair[1] + cell.whole + row[2] + wide[1];\nif ({test}) reach_error();\nfree(held); }}"
    );
    quod_lang_c::read(&[Source::new("p.i", text.clone())], &Default::default())
        .unwrap_or_else(|error| panic!("{error}"))
        .code
        .into()
}

/// How each run ends, and its `sum`.
fn all_runs(question: &Question) -> Vec<(End, u128)> {
    let sum = question
        .code
        .globals
        .iter()
        .position(|global| global.name.is_some_and(|name| question.code.text(name) == "sum"))
        .unwrap();
    let inputs =
        (0..32u128).map(|number| [number & 3, (number >> 2 & 3).wrapping_sub(1), number >> 4]);
    let run = |inputs: [u128; 3]| {
        let havocs = question.code.instructions().filter(|(site, one)| {
            matches!(
                one,
                quod::code::Instruction::Havoc { origin: quod::code::Origin::Input(_), .. }
            ) && question.code.procedures[site.procedure as usize].name == "main"
        });
        let choices = havocs
            .zip(inputs)
            .filter(|((site, _), _)| question.flow.needed(*site))
            .map(|pair| pair.1)
            .collect();
        let (run, mut machine) = (Run { choices, ..Run::default() }, Machine::new(question));
        (
            machine.finish(&mut run.oracle(), &Budget::unlimited()).unwrap(),
            machine.get(Operand::Global(sum as u32)),
        )
    };
    inputs.map(run).collect()
}

#[test]
fn engines_for_programs_agree_with_the_interpreter() {
    let count = crate::run::seeds(80).end;
    let mut decided = [0; STAGES.len()];
    for seed in 0..count {
        let mut random = Rng::with_seed(seed);
        let length = random.usize(1..6);
        let body = statements(&mut random, 2, length);
        let wanted = [
            Fault::ErrorCall,
            Fault::Overflow,
            Fault::InvalidAccess,
            Fault::InvalidFree,
            Fault::Leak,
            Fault::DivisionByZero,
        ];
        let wanted = Faults::of(
            wanted.into_iter().filter(|&fault| fault == Fault::ErrorCall || random.u32(..3) == 0),
        );
        // The test allows just the sums that occur, or all but one of them.
        let mut sums: Vec<u128> =
            all_runs(&Question::new(compile(&body, "sum == 77777"), wanted, false))
                .iter()
                .map(|run| run.1)
                .collect();
        sums.sort_unstable();
        sums.dedup();
        sums.extend(sums.clone().into_iter().take(1));
        if random.u32(..3) == 0 {
            sums.swap_remove(random.usize(..sums.len()));
        }
        let test =
            sums.iter().map(|sum| format!("(sum != {sum}u)")).collect::<Vec<_>>().join(" & ");
        let question = Question::new(compile(&body, &test), wanted, false);
        let fails = all_runs(&question).iter().any(|run| run.0.refutes(&question));
        for (position, (engine, transform)) in STAGES.into_iter().enumerate() {
            let stage = Stage {
                engine: engine.into(),
                transform: transform.iter().map(|&name| name.into()).collect(),

                ..Stage::default()
            };
            let mut context = Context::new(Terms::new());
            context.budget = Budget::unlimited().within(Duration::from_millis(if position < 3 {
                60_000
            } else {
                150
            }));
            match question.engine(&stage, &context.terms, &()).unwrap().run(&question, &mut context)
            {
                Ok(Outcome::Holds(_)) => {
                    assert!(!fails, "seed {seed}: {stage} proves, with {wanted:?}:\n{body}")
                }
                Ok(Outcome::Violated(_)) => {
                    assert!(fails, "seed {seed}: {stage} refutes, with {wanted:?}:\n{body}")
                }
                Err(quod::Stopped::Failed(why)) => panic!("seed {seed}: {stage}: {why}\n{body}"),
                _ => continue,
            }
            decided[position] += 1;
        }
    }
    println!("decided: {decided:?}");
    assert!(decided[0] > count / 2 && decided[2] > count / 2, "{decided:?}");
}
