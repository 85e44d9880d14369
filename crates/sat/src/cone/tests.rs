//! The cone solver, on eliminated definitions, against CaDiCaL on the plain graph.

use super::*;
use crate::{Aig, AigSolver};
use fastrand::Rng;

fn pick(random: &mut Rng, from: &[Lit], count: usize) -> Vec<Lit> {
    (0..count).map(|_| from[random.usize(..from.len())] ^ random.bool()).collect()
}

fn random_graph(random: &mut Rng, inputs: usize) -> (Aig, Vec<Lit>) {
    let mut aig = Aig::default();
    let mut signals: Vec<Lit> = (0..inputs).map(|_| aig.input()).collect();
    for _ in 0..inputs * 4 {
        let [a, b, c] = pick(random, &signals, 3)[..] else { unreachable!() };
        signals.push(match random.u8(..4) {
            0 => aig.xor(a, b),
            1 => aig.ite(a, b, c),
            _ => aig.and(a, b),
        });
    }
    let mut kept = pick(random, &signals, inputs);
    kept.extend(&signals[..inputs]);
    (aig, kept)
}

/// Asks both solvers the same queries, and checks each model and core.
fn compare(seed: u64, inputs: usize, clauses_per_query: usize, queries: usize) {
    let (random, budget) = (&mut Rng::with_seed(seed), Budget::unlimited());
    let (mut aig, kept) = random_graph(random, inputs);
    let (definitions, origin) = Definitions::encode(&aig, &kept, &budget).unwrap();
    let image = |literal: Lit| {
        Lit::of(origin.binary_search(&literal.positive()).unwrap()) ^ literal.is_negated()
    };
    let images = |literals: &[Lit]| literals.iter().copied().map(image).collect::<Vec<_>>();
    let (mut ours, mut reference) = (ConeSolver::new(Rc::new(definitions)), AigSolver::new(&[]));
    let mut added = Vec::new();
    for _ in 0..queries {
        if random.u8(..10) == 0 {
            ours.forget_added();
            added.iter().for_each(|clause: &Vec<Lit>| ours.add_clause(images(clause)));
        }
        for _ in 0..clauses_per_query {
            added.push(pick(random, &kept, 3));
            ours.add_clause(images(&added[added.len() - 1]));
            reference.add_clause(&aig, &added[added.len() - 1]);
        }
        let [assumptions, clause] =
            [random.usize(..5), random.usize(..4)].map(|count| pick(random, &kept, count));
        let own = if clause.is_empty() { Lit::TRUE } else { aig.any(&clause) };
        let query = Query { clause: &images(&clause), same_domain: random.bool(), conflicts: None };
        if ours.solve(&images(&assumptions), query, &budget).unwrap().unwrap() {
            let mut words: Vec<u64> =
                [0].into_iter().chain((1..aig.count()).map(|_| random.u64(..))).collect();
            for literal in ours.model().map(|literal| literal.through(&origin)) {
                words[literal.variable()] = if literal.is_negated() { 0 } else { !0 };
            }
            aig.simulate(&mut words);
            let holds = |clause: &[Lit]| {
                clause.iter().fold(0, |any, &literal| any | Aig::word(&words, literal)) == !0
            };
            assert!(added.iter().all(|clause| holds(clause)), "seed {seed}");
            assert!(
                assumptions.iter().chain([&own]).all(|&literal| holds(&[literal])),
                "seed {seed}"
            );
        } else {
            let core: Vec<Lit> = assumptions
                .into_iter()
                .filter(|&literal| ours.failed(image(literal)))
                .chain([own])
                .collect();
            assert!(!reference.solve(&aig, &core, &budget).unwrap(), "seed {seed}");
        }
    }
}

#[test]
fn models_and_cores_are_right_on_small_circuits() {
    (0..300).for_each(|seed| compare(seed, 8, 1, 40));
}

#[test]
fn models_and_cores_are_right_when_the_search_restarts_and_forgets() {
    (0..3).for_each(|seed| compare(seed, 110, 6, 100));
}
