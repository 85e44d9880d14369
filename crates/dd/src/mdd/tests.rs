//! Diagrams against plain sets of vectors.

use super::*;
use fastrand::Rng;
use quod_base::{Budget, Stopped};
use std::collections::BTreeSet;

const LEVELS: usize = 4;
const VALUES: u32 = 3;

type Plain = BTreeSet<Vec<u32>>;

fn random_set(random: &mut Rng, most: usize) -> Plain {
    let count = random.usize(..most);
    (0..count).map(|_| (0..LEVELS).map(|_| random.u32(..VALUES)).collect()).collect()
}

fn diagram<'a>(forest: &mut Forest, plain: impl IntoIterator<Item = &'a Vec<u32>>) -> Vectors {
    plain.into_iter().fold(Vectors::EMPTY, |set, vector| {
        let one = forest.singleton(vector);
        forest.union(set, one)
    })
}

/// Step n changes the value `from` to `to` at `level`, and goes on with `next`.
#[derive(Default)]
struct Rules {
    steps: Vec<(u32, u32, u32, Step)>,
    events: [Vec<Step>; LEVELS + 1],
}

impl Rules {
    fn random(random: &mut Rng) -> Self {
        let mut rules = Self::default();
        for _ in 0..random.usize(1..12) {
            let mut next = Step::KEEP;
            for level in 1..=LEVELS as u32 {
                if random.u8(..3) == 0 {
                    rules.steps.push((level, random.u32(..VALUES), random.u32(..VALUES), next));
                    next = Step(rules.steps.len() as u32);
                }
            }
            if next != Step::KEEP {
                rules.events[rules.level(next) as usize].push(next);
            }
        }
        rules
    }

    fn fire(&self, mut step: Step, vector: &[u32]) -> Option<Vec<u32>> {
        let mut vector = vector.to_vec();
        while step != Step::KEEP {
            let (level, from, to, next) = self.steps[step.0 as usize - 1];
            (std::mem::replace(&mut vector[level as usize - 1], to) == from).then_some(())?;
            step = next;
        }
        Some(vector)
    }

    fn closure(&self, start: &Plain, allowed: impl Fn(&Vec<u32>) -> bool) -> Plain {
        let (mut found, mut pending) = (Plain::new(), Vec::from_iter(start.clone()));
        while let Some(vector) = pending.pop() {
            if allowed(&vector) && found.insert(vector.clone()) {
                pending.extend(
                    self.events.iter().flatten().filter_map(|&one| self.fire(one, &vector)),
                );
            }
        }
        found
    }
}

impl Relation for Rules {
    fn events(&self, level: u32) -> &[Step] {
        &self.events[level as usize]
    }

    fn level(&self, step: Step) -> u32 {
        self.steps[step.0 as usize - 1].0
    }

    fn successors(
        &mut self,
        step: Step,
        edge: Edge,
        _: &Forest,
        out: &mut Vec<(u32, Step)>,
    ) -> Result<(), Stopped> {
        let (_, from, to, next) = self.steps[step.0 as usize - 1];
        out.extend((edge.value == from).then_some((to, next)));
        Ok(())
    }
}

#[test]
fn set_algebra_counts_and_sums_agree_with_plain_sets() {
    let (forest, budget) = (&mut Forest::default(), &Budget::unlimited());
    for seed in 0..300 {
        let random = &mut Rng::with_seed(seed);
        let (one, other) = (random_set(random, 50), random_set(random, 50));
        let mut sets = [diagram(forest, &one), diagram(forest, &other)];
        forest.collect(&mut sets);
        let [left, right] = sets;
        assert_eq!(forest.union(left, right), diagram(forest, one.union(&other)));
        assert_eq!(forest.intersection(left, right), diagram(forest, one.intersection(&other)));
        assert_eq!(forest.difference(left, right), diagram(forest, one.difference(&other)));
        assert_eq!(forest.count(left, |_, _| None, budget), Ok(one.len().into()));

        let factors = [0, random.i128(-2..3), random.i128(-2..3), 1];
        let summand = |level: u32, value: u32| factors[level as usize - 1] * i128::from(value);
        let sum =
            |vector: &Vec<u32>| (1..).zip(vector).map(|(at, &one)| summand(at, one)).sum::<i128>();
        let small = diagram(forest, one.iter().filter(|vector| sum(vector) <= 1));
        assert_eq!(forest.at_most(left, (summand, 2), 1, budget), Ok(small));
        if let Some(most) = one.iter().map(sum).max() {
            assert_eq!(forest.maximum(left, (summand, 2), budget), Ok(most));
        }
    }
}

#[test]
fn saturation_finds_what_a_search_finds_and_the_way_there() {
    let budget = &Budget::unlimited();
    for seed in 0..500 {
        let (forest, random) = (&mut Forest::default(), &mut Rng::with_seed(seed));
        let (first, allowed) = (random_set(random, 5), random_set(random, 200));
        let (start, within) = (diagram(forest, &first), diagram(forest, &allowed));
        let mut saturation = Saturation::new(Rules::random(random), Mode::Closure);
        let inside = saturation.relation.closure(&first, |vector| allowed.contains(vector));
        let found = saturation.apply(forest, (start, Step::KEEP), Some(within), budget);
        assert_eq!(found, Ok(diagram(forest, &inside)), "seed {seed}");
        let all = saturation.relation.closure(&first, |_| true);
        let found = saturation.apply(forest, (start, Step::KEEP), None, budget);
        assert_eq!(found, Ok(diagram(forest, &all)), "seed {seed}");
        for goal in all {
            let (mut vector, mut events) = (goal.clone(), Vec::new());
            saturation
                .trace_back(forest, start, &mut vector, budget, |event, _| events.push(event))
                .unwrap();
            assert!(first.contains(&vector));
            let end =
                events.iter().try_rfold(vector, |at, &event| saturation.relation.fire(event, &at));
            assert_eq!(end, Some(goal), "seed {seed}");
        }
    }
}

#[test]
fn very_many_levels_do_not_overflow_the_stack() {
    let (forest, mut vector) = (&mut Forest::default(), vec![0; 200_000]);
    let one = forest.singleton(&vector);
    vector[0] = 1;
    let other = forest.singleton(&vector);
    let both = forest.union(one, other);
    assert_eq!(forest.count(both, |_, _| None, &Budget::unlimited()), Ok(2u8.into()));
}

#[test]
fn a_shuffled_chain_is_laid_out_straight() {
    let mut names: Vec<usize> = (0..60).collect();
    Rng::with_seed(1).shuffle(&mut names);
    let graph = Hypergraph::new(61, names.windows(2).map(|pair| (pair.to_vec(), 1.0)));
    assert_eq!(graph.cost(&graph.sloan(2)), 59.0);
    assert_eq!(graph.cost(&graph.cluster()), 59.0);
    let given: Vec<usize> = (0..61).collect();
    assert!(
        graph.cost(&graph.force(given.clone(), &Budget::unlimited())) < graph.cost(&given) / 3.0
    );
    assert!(
        graph.cost(&graph.sift(given.clone(), &Budget::unlimited())) < graph.cost(&given) / 3.0
    );
    for mut order in graph.orders(Vec::new(), &Budget::unlimited()) {
        order.sort_unstable();
        assert_eq!(order, given);
    }
}
