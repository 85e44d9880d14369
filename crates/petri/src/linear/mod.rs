//! LTL on nets: a depth-first search of the product with the formula's tableau, which stops at the
//! first component that holds an accepted cycle (Couvreur, 1999).

mod tableau;

use crate::agenda::{Item, Kind};
use crate::indexed::Indexed;
use crate::markings::{Markings, State};
use crate::reduce::Reduced;
use crate::turn::{Job, Turn};
use fastrand::Rng;
use quod_base::{Budget, Map, Stopped};
use quod_model::Formula;
use quod_model::net::{Condition, Firing, Run, Tokens};
use std::collections::VecDeque;
use std::sync::Arc;
use tableau::{Marks, Tableau, Way};

/// How many pairs the first of the searches that start afresh may visit.
const FIRST_PROBE: usize = 64;

/// A marking and a state of the tableau.
type Pair = (State, u32);

/// A step of the product. Without a transition, it stays in a dead marking.
type Step = (Option<u32>, Way);

/// The number of a pair whose component is finished.
const DONE: usize = usize::MAX;

struct Frame {
    pair: Pair,
    via: Option<u32>,
    /// Where its untried steps start in the list.
    untried: usize,
}

struct Product {
    tableau: Tableau,
    markings: Markings,
    marking: Vec<Tokens>,
    /// For each pair that has been seen, its position among the `live` ones.
    numbers: Map<Pair, usize>,
    live: Vec<Pair>,
    /// The first pair of each open component, the marks inside it, and those of the step to it.
    roots: Vec<(usize, Marks, Marks)>,
    frames: Vec<Frame>,
    untried: Vec<Step>,
    random: Rng,
}

fn firings(steps: impl Iterator<Item = Option<u32>>) -> Vec<Firing> {
    steps.flatten().map(|transition| Firing::once(transition as usize)).collect()
}

impl Product {
    fn new(net: &Indexed, formula: Formula<Condition>, seed: u64) -> Result<Self, Stopped> {
        let mut product = Self {
            tableau: Tableau::new(formula)?,
            markings: Markings::new(&net.net.initial),
            marking: net.net.initial.clone(),
            numbers: Map::default(),
            live: Vec::new(),
            roots: Vec::new(),
            frames: Vec::new(),
            untried: Vec::new(),
            random: Rng::with_seed(seed),
        };
        product.enter(net, (0, Tableau::START), None, 0)?;
        Ok(product)
    }

    fn steps(&mut self, net: &Indexed, (state, obligations): Pair) -> Result<Vec<Step>, Stopped> {
        self.markings.load(state, &mut self.marking);
        let ways = self.tableau.ways(obligations, &self.marking)?;
        let mut moves: Vec<Option<u32>> =
            net.enabled(&self.marking).map(|one| Some(one as u32)).collect();
        moves.extend(moves.is_empty().then_some(None));
        Ok(ways.iter().rev().flat_map(|&way| moves.iter().map(move |&one| (one, way))).collect())
    }

    /// Where `step` leads from `state`, whose marking is the present one.
    fn target(
        &mut self,
        net: &Indexed,
        state: State,
        (transition, way): Step,
    ) -> Result<Pair, Stopped> {
        let Some(transition) = transition.map(|one| one as usize) else {
            return Ok((state, way.0));
        };
        net.fire(transition, &mut self.marking)?;
        let (next, _) = self.markings.insert(state, &net.effects[transition], &self.marking)?;
        net.undo(transition, &mut self.marking);
        Ok((next, way.0))
    }

    fn enter(
        &mut self,
        net: &Indexed,
        pair: Pair,
        via: Option<u32>,
        marks: Marks,
    ) -> Result<(), Stopped> {
        self.numbers.insert(pair, self.live.len());
        self.roots.push((self.live.len(), 0, marks));
        self.live.push(pair);
        self.frames.push(Frame { pair, via, untried: self.untried.len() });
        let (mut steps, mut closing) = (self.steps(net, pair)?, Vec::new());
        steps
            .chunk_by_mut(|one, other| one.1 == other.1)
            .for_each(|same| self.random.shuffle(same));
        // Steps back into the stack go first: in a large net, a path may never find them again.
        for step in steps {
            let target = self.target(net, pair.0, step)?;
            match self.numbers.get(&target) {
                Some(&DONE) => {}
                Some(_) => closing.push(step),
                None => self.untried.push(step),
            }
        }
        self.untried.extend(closing);
        Ok(())
    }

    /// A run that violates the formula, or `None` if there is none. It stops, with a timeout, when
    /// it has seen `most` pairs.
    fn search(
        &mut self,
        net: &Indexed,
        most: usize,
        turn: &Turn<'_>,
    ) -> Result<Option<Run>, Stopped> {
        while let Some(&Frame { pair, untried, .. }) = self.frames.last() {
            if self.untried.len() == untried {
                self.frames.pop();
                if let Some((first, ..)) = self.roots.pop_if(|root| root.0 == self.numbers[&pair]) {
                    self.numbers.extend(self.live.drain(first..).map(|pair| (pair, DONE)));
                }
                self.frames
                    .last()
                    .into_iter()
                    .for_each(|top| self.markings.load(top.pair.0, &mut self.marking));
                continue;
            } else if self.numbers.len() >= most {
                return Err(Stopped::Timeout);
            }
            turn.budget.poll()?;
            let step @ (via, (obligations, mut marks)) =
                self.untried.pop().expect("one is untried");
            if obligations == Tableau::FREE {
                let run = firings(self.frames.iter().map(|frame| frame.via));
                let is_dead =
                    via.is_none() || self.frames[1..].iter().any(|frame| frame.via.is_none());
                return Ok(Some(Run { loop_start: is_dead.then_some(run.len()), firings: run }));
            }
            let target = self.target(net, pair.0, step)?;
            match self.numbers.get(&target) {
                None => self.enter(net, target, via, marks)?,
                Some(&DONE) => {}
                Some(&number) => {
                    while let Some((_, inside, entry)) = self.roots.pop_if(|root| root.0 > number) {
                        marks |= inside | entry;
                    }
                    let root = self.roots.last_mut().expect("a live pair has a root");
                    root.1 |= marks;
                    if root.1 == Marks::MAX {
                        return self.lasso(net, &turn.whole).map(Some);
                    }
                }
            }
        }
        Ok(None)
    }

    /// The path to the newest component, and a cycle in it that collects all marks.
    fn lasso(&mut self, net: &Indexed, budget: &Budget) -> Result<Run, Stopped> {
        let first = self.roots.last().expect("an accepting component").0;
        let root = self.live[first];
        let depth =
            self.frames.iter().position(|frame| frame.pair == root).expect("a root has a frame");
        let mut run = firings(self.frames[..=depth].iter().map(|frame| frame.via));
        let (loop_start, mut at, mut collected) = (Some(run.len()), root, 0);
        while collected != Marks::MAX || at != root {
            let (mut origins, mut pending) =
                (Map::<Pair, (Pair, Option<u32>)>::default(), VecDeque::from([at]));
            let (mut pair, last, target) = 'search: loop {
                budget.poll()?;
                let pair = pending.pop_front().expect("the component has the marks");
                for step in self.steps(net, pair)? {
                    let target = self.target(net, pair.0, step)?;
                    if !self
                        .numbers
                        .get(&target)
                        .is_some_and(|number| (first..DONE).contains(number))
                    {
                        continue;
                    } else if step.1.1 & !collected != 0
                        || collected == Marks::MAX && target == root
                    {
                        break 'search (pair, step, target);
                    } else if target != at && !origins.contains_key(&target) {
                        origins.insert(target, (pair, step.0));
                        pending.push_back(target);
                    }
                }
            };
            let mut path = vec![last.0];
            while let Some(&(earlier, via)) = origins.get(&pair) {
                path.push(via);
                pair = earlier;
            }
            run.extend(firings(path.into_iter().rev()));
            (at, collected) = (target, collected | last.1.1);
        }
        Ok(Run { firings: run, loop_start })
    }
}

/// The search for one formula. Beside the search that is complete, short ones start afresh, in case
/// its first choices have led it into a large part that holds no violation.
pub struct Refuting {
    item: Arc<Item>,
    complete: Option<Product>,
    probes: u64,
    probed: usize,
}

impl Refuting {
    pub fn new(item: Arc<Item>) -> Self {
        Self { item, complete: None, probes: 0, probed: 0 }
    }
}

impl Job for Refuting {
    fn run(&mut self, turn: &Turn<'_>) -> Result<(), Stopped> {
        let Kind::Linear(formula) = &self.item.kind else { return Ok(()) };
        let net: Arc<Reduced> = turn.own_net(&self.item);
        let start =
            |seed| Product::new(&net.indexed, formula.map(|atom| net.translate(atom)), seed);
        let complete = match &mut self.complete {
            Some(complete) => complete,
            None => self.complete.insert(start(turn.stage.seed)?),
        };
        let violation = loop {
            let found = if complete.numbers.len() < 2 * self.probed + FIRST_PROBE {
                complete.search(&net.indexed, 2 * self.probed + FIRST_PROBE, turn)
            } else {
                self.probes += 1;
                let most = FIRST_PROBE << (self.probes.trailing_zeros() % 20);
                self.probed += most;
                start(turn.stage.seed + self.probes)?.search(&net.indexed, most, turn)
            };
            match found {
                Err(Stopped::Timeout) => turn.budget.poll()?,
                found => break found?,
            }
        };
        let trusted: &[&str] = if violation.is_none() { &["ltl", "explicit search"] } else { &[] };
        turn.decided(&self.item, &net, violation.is_none(), violation, trusted);
        Ok(())
    }

    fn bytes(&self) -> usize {
        let bytes =
            |one: &Product| one.markings.bytes() + 96 * one.numbers.len() + 48 * one.untried.len();
        self.complete.as_ref().map_or(0, bytes)
    }
}
