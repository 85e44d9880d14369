//! A process as sequential leaves and rules, whose state is one small number for each leaf.
//!
//! A leaf that is small is compressed first. One that is not, perhaps because it is infinite but for
//! its partners, is explored on demand, and the rules are made anew when it shows a new event.

use super::rules::{Rule, Shape};
use super::step::run_of;
use super::{Engine, Process, Term};
use crate::evaluate::{Evaluated, Value, fail};
use quod_base::{OrderedMap, OrderedSet};
use quod_model::{Move, StepKind, Successors};
use std::ops::Range;

/// The choice of a move that no rule makes.
const NO_RULE: u32 = u32::MAX;

/// A rule, with the positions of the edges that it can take.
type Trigger = (u32, Range<u32>);

struct Row {
    edges: Box<[(Value, u32)]>,
    /// The rules that are tried when the leaf is in this state.
    triggers: Option<Box<[Trigger]>>,
}

#[derive(Default)]
struct Leaf {
    states: OrderedSet<Process>,
    rows: Vec<Option<Row>>,
    /// Each visible event with the number of known states that offer it, and the rules that it triggers.
    alphabet: OrderedMap<Value, (usize, Vec<u32>)>,
    /// The process before its compression.
    origin: Option<Process>,
}

pub(crate) struct Network {
    shape: Vec<Shape>,
    leaves: Vec<Leaf>,
    /// The first part of each is its trigger: the one that is offered least often.
    rules: Vec<Rule>,
    is_stale: bool,
    /// The levels of a priority order on the whole.
    priorities: Option<Value>,
    unfiltered: Successors,
    /// For each part of the rule at hand, its edges and the one that is being taken.
    picks: Vec<(Range<usize>, usize)>,
}

impl Leaf {
    /// Finds the edges of `state`, and says whether one has a new event.
    fn expand(&mut self, engine: &mut Engine, state: usize) -> Evaluated<bool> {
        let transitions = engine.transitions(self.states[state])?;
        let edges: Box<[(Value, u32)]> = transitions
            .iter()
            .map(|&(event, next)| (event, self.states.insert_full(next).0 as u32))
            .collect();
        let known = self.alphabet.len();
        for same in
            edges.chunk_by(|left, right| left.0 == right.0).filter(|same| same[0].0 > Value::TICK)
        {
            self.alphabet.entry(same[0].0).or_default().0 += 1;
        }
        self.rows.resize_with(self.states.len(), || None);
        self.rows[state] = Some(Row { edges, triggers: None });
        Ok(self.alphabet.len() > known)
    }

    #[inline]
    fn row(&self, state: u32) -> &Row {
        self.rows[state as usize].as_ref().expect("it has been expanded")
    }
}

impl Network {
    pub fn new(engine: &mut Engine, process: Process) -> Evaluated<Self> {
        let (priorities, process) = match *engine.term(process) {
            Term::Prioritise(levels, inner) => (Some(levels), inner),
            _ => (None, process),
        };
        let (mut shape, mut leaves) = (Vec::new(), Vec::new());
        engine.flatten(process, false, &mut shape, &mut leaves);
        let mut network = Self::of_leaves(engine, shape, &leaves, priorities)?;
        if !network.make_rules(engine)? {
            network = Self::of_leaves(engine, vec![Shape::Leaf(0)], &[process], priorities)?;
        }
        Ok(network)
    }

    fn of_leaves(
        engine: &mut Engine,
        shape: Vec<Shape>,
        processes: &[Process],
        priorities: Option<Value>,
    ) -> Evaluated<Self> {
        let mut leaves = Vec::new();
        for &process in processes {
            let mut leaf = Leaf { origin: Some(process), rows: vec![None], ..Leaf::default() };
            leaf.states.insert(engine.compress_if_small(process)?);
            let mut state = 0;
            while leaf.states.get_index(state).is_some_and(|&process| engine.is_explored(process)) {
                leaf.expand(engine, state)?;
                state += 1;
            }
            leaves.push(leaf);
        }
        let (rules, unfiltered, picks) = Default::default();
        Ok(Self { shape, leaves, rules, is_stale: true, priorities, unfiltered, picks })
    }

    /// Says whether the rules are few enough.
    fn make_rules(&mut self, engine: &mut Engine) -> Evaluated<bool> {
        let alphabets: Vec<Vec<Value>> =
            self.leaves.iter().map(|leaf| leaf.alphabet.keys().copied().collect()).collect();
        let Some(rules) = engine.rules(&self.shape, &alphabets)? else { return Ok(false) };
        for leaf in &mut self.leaves {
            leaf.alphabet.values_mut().for_each(|(_, triggered)| triggered.clear());
            leaf.rows.iter_mut().flatten().for_each(|row| row.triggers = None);
        }
        (self.rules, self.is_stale) = (rules, false);
        for (number, rule) in self.rules.iter_mut().enumerate() {
            rule.parts.sort_by_cached_key(|(leaf, event)| {
                let leaf = &self.leaves[*leaf as usize];
                (leaf.alphabet[event].0 << 16) / leaf.states.len()
            });
            let (leaf, event) = rule.parts[0];
            self.leaves[leaf as usize].alphabet[&event].1.push(number as u32);
        }
        Ok(true)
    }

    pub fn initial(&self) -> Vec<u32> {
        vec![0; self.leaves.len()]
    }

    /// After termination a state has no words.
    pub fn successors(
        &mut self,
        engine: &mut Engine,
        state: &[u32],
        out: &mut Successors,
    ) -> Evaluated<()> {
        let Some(levels) = self.priorities else { return self.steps(engine, state, out) };
        let mut all = std::mem::take(&mut self.unfiltered);
        all.clear();
        self.steps(engine, state, &mut all)?;
        let level = |step: &Move| {
            engine.evaluator.level(
                levels,
                if step.kind == StepKind::Visible { Value(step.label) } else { Value::TAU },
            )
        };
        let levels = all.moves().iter().map(level).collect::<Evaluated<Vec<_>>>()?;
        let urgent = levels.iter().flatten().min().copied();
        for ((step, next), _) in
            all.iter().zip(levels).filter(|&(_, level)| level.is_none() || level == urgent)
        {
            out.push(step, next);
        }
        self.unfiltered = all;
        Ok(())
    }

    fn prepare(&mut self, engine: &mut Engine, state: &[u32]) -> Evaluated<()> {
        for (leaf, &local) in self.leaves.iter_mut().zip(state) {
            if leaf.rows[local as usize].is_none() {
                self.is_stale |= leaf.expand(engine, local as usize)?;
            }
        }
        if self.is_stale && !self.make_rules(engine)? {
            return fail("the processes can synchronise in too many ways");
        }
        for (leaf, &local) in self.leaves.iter_mut().zip(state) {
            if let Some(Row { edges, triggers: triggers @ None }) = &mut leaf.rows[local as usize] {
                let (mut found, mut start) = (Vec::new(), 0);
                for same in edges.chunk_by(|left, right| left.0 == right.0) {
                    let (rules, end) = (
                        leaf.alphabet.get(&same[0].0).map_or(&[][..], |(_, rules)| rules),
                        start + same.len() as u32,
                    );
                    found.extend(rules.iter().map(|&rule| (rule, start..end)));
                    start = end;
                }
                *triggers = Some(found.into());
            }
        }
        Ok(())
    }

    fn steps(&mut self, engine: &mut Engine, state: &[u32], out: &mut Successors) -> Evaluated<()> {
        self.prepare(engine, state)?;
        let (leaves, picks) = (&self.leaves, &mut self.picks);
        let edges = |leaf: u32| &leaves[leaf as usize].row(state[leaf as usize]).edges[..];
        let mut has_ended = !state.is_empty();
        for (position, (leaf, &local)) in leaves.iter().zip(state).enumerate() {
            let row = leaf.row(local);
            has_ended = has_ended && leaf.states[local as usize] == Process::ENDED;
            // A leaf that terminates does so alone, and then waits for the others.
            for &(_, next) in row.edges.iter().take_while(|&&(event, _)| event <= Value::TICK) {
                let step = Move {
                    kind: StepKind::Internal,
                    label: Value::TAU.0,
                    choice: NO_RULE,
                    actors: [position as u32; 2],
                };
                out.push(step, state)[position] = next;
            }
            'rules: for (number, own) in row.triggers.iter().flatten() {
                let rule = &self.rules[*number as usize];
                picks.clear();
                picks.push((own.start as usize..own.end as usize, own.start as usize));
                for &(other, event) in &rule.parts[1..] {
                    let run = run_of(edges(other), event);
                    if run.is_empty() {
                        continue 'rules;
                    }
                    picks.push((run.clone(), run.start));
                }
                let kind = if rule.is_hidden { StepKind::Internal } else { StepKind::Visible };
                let step = Move { kind, label: rule.event.0, choice: *number, actors: rule.ends };
                loop {
                    let next = out.push(step, state);
                    for (&(leaf, _), &(_, pick)) in rule.parts.iter().zip(picks.iter()) {
                        next[leaf as usize] = edges(leaf)[pick].1;
                    }
                    let carries = |(run, pick): &mut (Range<usize>, usize)| {
                        *pick = if *pick + 1 == run.end { run.start } else { *pick + 1 };
                        *pick == run.start
                    };
                    if picks.iter_mut().all(carries) {
                        break;
                    }
                    engine.evaluator.poll()?;
                }
            }
        }
        if has_ended {
            out.push(
                Move { choice: NO_RULE, ..Move::new(StepKind::Termination, Value::TICK.0) },
                &[],
            );
        }
        Ok(())
    }

    /// The leaves that take part in `step`, with their own events.
    pub fn parts(&self, step: Move) -> &[(u32, Value)] {
        self.rules.get(step.choice as usize).map_or(&[], |rule| &rule.parts)
    }

    /// For each leaf, its name and the events that it offers in `state`.
    pub fn components(&self, engine: &Engine, state: &[u32]) -> Vec<(String, Vec<Value>)> {
        let describe = |(position, leaf): (usize, &Leaf)| {
            let mut process = leaf.origin.expect("a leaf has one");
            while let (None, &Term::Relabel(_, inner)) =
                (engine.names.get(&process), engine.term(process))
            {
                process = inner;
            }
            let name = engine.names.get(&process).map(|&call| engine.evaluator.sketch(call));
            let row = state.get(position).and_then(|&local| leaf.rows[local as usize].as_ref());
            let mut offers: Vec<Value> =
                row.iter().flat_map(|row| &row.edges).map(|&(event, _)| event).collect();
            offers.dedup();
            offers.extend(
                state
                    .get(position)
                    .filter(|&&local| leaf.states[local as usize] == Process::ENDED)
                    .map(|_| Value::TICK),
            );
            (name.unwrap_or_else(|| format!("component {}", position + 1)), offers)
        };
        self.leaves.iter().enumerate().map(describe).collect()
    }
}
