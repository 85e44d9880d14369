//! Liveness from the source text to the verdict, against explicit search. `QUOD_FUZZ_SYSTEMS` sets
//! how many random models each test tries.

mod oracle;

use oracle::{Formula, Graph, States, members};
use quod::{Format, Observer, Options, Portfolio, Source, Stage, Task, Verdict};

/// Fails the test at any warning, such as that of a rejected witness.
struct Strict;

impl Observer for Strict {
    fn warning(&mut self, message: &str) {
        panic!("{message}");
    }
}

fn any_of(states: States, is: impl Fn(usize) -> String) -> String {
    members(states).map(is).chain(["false".into()]).collect::<Vec<_>>().join(" || ")
}

/// The state is `s`. The loop in `trans` has moments that LTL must not see.
fn xsts(graph: &Graph) -> String {
    let one_of = |states| any_of(states, |state| format!("s == {state}"));
    let moves = graph.successors.iter().enumerate().map(|(state, &next)| {
        format!("{{ assume s == {state}; havoc s; assume {}; }}", one_of(next))
    });
    let step = moves.collect::<Vec<_>>().join(" or ");
    let detour = "local var old : integer = s; s := 7; for i from 0 to old % 2 do {} s := old;";
    format!(
        "var s : integer trans {{ {detour} choice {step} }} init {{ assume {}; }} env {step}",
        one_of(graph.initial)
    )
}

/// The state is the location.
fn cfa(graph: &Graph) -> String {
    let mut text = "main process p { init loc start ".to_owned();
    text.extend((0..8).map(|state| format!("loc L{state} ")));
    text.extend(members(graph.initial).map(|state| format!("start -> L{state} ")));
    for (state, &next) in graph.successors.iter().enumerate() {
        text.extend(members(next).map(|next| format!("L{state} -> L{next} ")));
    }
    text + "}"
}

/// The state is `s`, and sets of states are tables that it indexes. `ticks` is outside every cone.
fn btor2(graph: &Graph) -> String {
    let mut lines: Vec<String> = [
        "sort bitvec 1",
        "sort bitvec 3",
        "sort bitvec 64",
        "state 2 s",
        "input 2",
        "next 2 4 5",
        "state 2 ticks",
        "inc 2 7",
        "next 2 7 8",
        "state 1 first",
        "one 1",
        "init 1 10 11",
        "next 1 10 -11",
        "uext 3 4 61",
        "sort bitvec 6",
        "concat 15 4 5",
        "uext 3 16 58",
    ]
    .map(String::from)
    .into();
    let look_up = |lines: &mut Vec<String>, table: u64, index: usize| {
        let id = lines.len() + 1;
        lines.extend([
            format!("constd 3 {table}"),
            format!("srl 3 {id} {index}"),
            format!("slice 1 {} 0 0", id + 1),
        ]);
        id + 2
    };
    let edges = graph.successors.iter().rev().fold(0, |table, &next| table << 8 | u64::from(next));
    let [is_edge, is_initial] = [(edges, 17), (graph.initial.into(), 14)]
        .map(|(table, index)| look_up(&mut lines, table, index));
    lines.push(format!("implies 1 10 {is_initial}"));
    lines.extend([lines.len(), is_edge].map(|condition| format!("constraint {condition}")));
    for &states in &graph.fairness {
        let condition = look_up(&mut lines, states.into(), 14);
        lines.push(format!("fair {condition}"));
    }
    lines.iter().zip(1..).map(|(line, id)| format!("{id} {line}\n")).collect()
}

/// Each of `stages` is its transformations and engine. All but `bmc` must decide every model.
fn compare(format: Format, seeds: u64, stages: &[&str]) {
    let seeds = std::env::var("QUOD_FUZZ_SYSTEMS").map_or(seeds, |count| count.parse().unwrap());
    let mut verdicts = Vec::new();
    for seed in 0..seeds {
        let random = &mut fastrand::Rng::with_seed(seed * 8 + format as u64);
        let (graph, formula) =
            (Graph::random(random, format == Format::Btor2), Formula::random(random));
        let (model, prefix) = match format {
            Format::Xsts => (xsts(&graph), "s = "),
            Format::Cfa => (cfa(&graph), "loc = L"),
            _ => (btor2(&graph), "s = "),
        };
        let text = formula.text(|states| any_of(states, |state| format!("{prefix}{state}")));
        let holds = formula.holds_on(&graph);
        verdicts.push(holds);
        for stage in stages {
            let mut transform: Vec<String> = stage.split(',').map(Into::into).collect();
            let engine = transform.pop().unwrap();
            let expected = match (holds, engine.as_str()) {
                (false, _) => Verdict::Violated,
                (true, "bmc") => Verdict::Unknown,
                (true, _) => Verdict::Holds,
            };
            let bound = (engine == "bmc").then_some(if holds { 8 } else { 64 });
            let portfolio =
                Some(Portfolio::single(Stage { engine, transform, bound, ..Stage::default() }));
            let mut task = Task::load(
                Source::new("model", model.as_str()),
                format,
                std::slice::from_ref(&text),
            )
            .unwrap();
            let answer = task
                .check(&Options { portfolio, ..Options::default() }, &mut Strict)
                .unwrap()
                .remove(0);
            assert_eq!(
                answer.verdict, expected,
                "{stage}, seed {seed}: {text}\n{model}\n{:?}",
                answer.reason
            );
            assert_eq!(quod::render::evidence(&task, &answer).contains("for ever"), !holds);
        }
    }
    assert!(verdicts.contains(&true) && verdicts.contains(&false));
}

const ON_BITS: &[&str] = &[
    "bmc",
    "bdd",
    "l2s,ic3",
    "k-liveness",
    "rlive",
    "stabilize,l2s,ic3",
    "sweep,l2s,ic3",
    "sweep,stabilize,k-liveness,ic3",
    "sweep,bdd",
    "stabilize,k-liveness,ic3",
    "k-liveness,ic3-local",
];

#[test]
fn circuits_with_fairness() {
    compare(Format::Btor2, 100, ON_BITS);
}

#[test]
fn automata() {
    compare(Format::Cfa, 100, ON_BITS);
}

#[test]
fn integers_with_hidden_moments() {
    compare(Format::Xsts, 16, &["bmc", "stabilize,k-liveness,ic3", "rlive"]);
}
