//! The methods for Petri nets, with and without reductions, against plain enumeration.

mod generate;
mod graph;

use fastrand::Rng;
use graph::Graph;
use quod_base::Budget;
use quod_check::check_run;
use quod_model::net::{Net, Question};
use quod_petri::{Event, Method, Plan, Stage, Value, solve};
use std::time::Duration;

/// Nets with few enough markings to list, each with its graph and a source of questions.
fn nets(usual: usize) -> impl Iterator<Item = (u64, Net, Graph, Rng)> {
    let count = std::env::var("QUOD_FUZZ_SYSTEMS").map_or(usual, |text| text.parse().unwrap());
    let bounded = (0..).filter_map(|seed| {
        let mut random = Rng::with_seed(seed);
        let net = generate::net(&mut random);
        let graph = Graph::of(&net).filter(|graph| graph.markings.len() > 3 || seed % 16 == 0)?;
        Some((seed, net, graph, random))
    });
    bounded.take(count)
}

#[derive(Default, Debug)]
struct Tally {
    answered: usize,
    reduced: usize,
    open: usize,
}

impl Tally {
    /// Asks all `questions` at once, and compares each answer and checks each run.
    fn compare(
        &mut self,
        (seed, net, graph): (u64, &Net, &Graph),
        questions: &[Question],
        methods: &[Method],
        reduces: bool,
    ) {
        let stages = methods.iter().map(|&method| Stage::new(&format!("{method:?}"), method));
        let plan = Plan { stages: stages.collect(), reduces, threads: 1 };
        let mut heard = vec![0; questions.len()];
        // The limit only keeps a fault from becoming a test that never ends.
        solve(
            net.clone(),
            questions,
            &plan,
            &Budget::unlimited().within(Duration::from_secs(60)),
            |event| {
                match event {
                    Event::Warning(message) => panic!("seed {seed}: {message}"),
                    Event::Tick => {}
                    Event::Answer(number, finding) => {
                        let question = &questions[number];
                        let context =
                            format!("seed {seed}, {plan:?}\n{net:?}\n{question:?}\n{finding:?}");
                        heard[number] += 1;
                        if let Value::Unknown(_) = finding.value {
                            self.open += 1;
                            return true;
                        }
                        assert_eq!(finding.value, graph.answer(question), "{context}");
                        let checked = finding
                            .run
                            .as_ref()
                            .map_or(Ok(false), |run| check_run(net, question, run));
                        let needs_run = matches!(
                            (question, &finding.value),
                            (Question::Reachable(_), Value::Truth(true))
                                | (Question::Never(_) | Question::Linear(_), Value::Truth(false))
                        );
                        assert_eq!(checked, Ok(needs_run), "{context}");
                        self.answered += 1;
                        self.reduced +=
                            usize::from(finding.trusted.iter().any(|step| step == "reductions"));
                    }
                }
                true
            },
        );
        assert!(heard.iter().all(|&times| times == 1), "seed {seed}");
    }
}

fn reachability(net: &Net, random: &mut Rng) -> Vec<Question> {
    let mut condition = || generate::condition(net, 2, random);
    vec![
        Question::Never(net.deadlock()),
        Question::Reachable(condition()),
        Question::Never(condition()),
    ]
}

#[test]
fn reductions_and_stubborn_sets_agree_with_unreduced_search() {
    let mut tally = Tally::default();
    for (seed, net, graph, mut random) in nets(2000) {
        let questions = reachability(&net, &mut random);
        for reduces in [false, true] {
            tally.compare((seed, &net, &graph), &questions, &[Method::Search], reduces);
        }
    }
    assert!(tally.open == 0 && tally.reduced > tally.answered / 20, "{tally:?}");
}

#[test]
fn saturation_counts_reaches_and_bounds() {
    let mut tally = Tally::default();
    for (seed, net, graph, mut random) in nets(1000) {
        let mut questions = reachability(&net, &mut random);
        questions.extend([Question::Count, Question::Bound(generate::sum(&net, &mut random))]);
        tally.compare((seed, &net, &graph), &questions, &[Method::Saturation], seed % 4 > 0);
    }
    assert_eq!(tally.open, 0);
}

#[test]
fn both_methods_for_ctl_agree_with_labelling() {
    let mut tally = Tally::default();
    for (seed, net, graph, mut random) in nets(600) {
        let questions =
            [(); 4].map(|()| Question::Branching(generate::branching(&net, &mut random)));
        for method in [Method::Search, Method::Saturation] {
            tally.compare((seed, &net, &graph), &questions, &[method], seed % 4 > 0);
        }
    }
    assert_eq!(tally.open, 0);
}

#[test]
fn the_search_for_ltl_agrees_with_a_full_tableau() {
    let mut tally = Tally::default();
    for (seed, net, graph, mut random) in nets(500) {
        let questions = [(); 3].map(|()| Question::Linear(generate::linear(&net, &mut random)));
        tally.compare((seed, &net, &graph), &questions, &[Method::Search], true);
    }
    assert_eq!(tally.open, 0);
}

#[test]
fn the_state_equation_is_never_wrong_and_mostly_enough() {
    let mut tally = Tally::default();
    for (seed, net, graph, mut random) in nets(150) {
        let mut questions = reachability(&net, &mut random);
        questions.push(Question::Branching(generate::branching(&net, &mut random)));
        tally.compare((seed, &net, &graph), &questions, &[Method::Equation], seed % 2 == 0);
    }
    assert!(tally.answered > 4 * tally.open, "{tally:?}");
}

#[test]
fn walks_reach_what_can_be_reached() {
    let mut tally = Tally::default();
    for (seed, net, graph, mut random) in nets(500) {
        let mut questions = reachability(&net, &mut random);
        let is_reached = |question: &Question| {
            (graph.answer(question) == Value::Truth(true))
                == matches!(question, Question::Reachable(_))
        };
        questions.retain(is_reached);
        tally.compare((seed, &net, &graph), &questions, &[Method::Walk], seed % 2 == 0);
    }
    assert_eq!(tally.open, 0);
}
