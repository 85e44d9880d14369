//! Compression by branching bisimulation that keeps divergence (van Glabbeek and Weijland), which
//! every model of CSP respects. Blocks are split by signatures (Blom and Orzan, 2003).

use super::{Engine, Network, Process, Term};
use crate::evaluate::{Evaluated, Halt, Value};
use quod_base::{Budget, OrderedSet, Stopped, visit_components};
use quod_model::store::Store;
use quod_model::{StepKind, Successors};

/// How much work a leaf is worth before it is left to be explored on demand.
const LEAF_WORK: usize = 1 << 18;
/// Splitting is given up after this many looks at each edge, or this many in all if that is more.
const ROUNDS: usize = 200;
const SPLITTING_WORK: usize = 1 << 24;

/// A transition system whose first state is initial.
#[derive(Default)]
pub(super) struct Machine {
    ends: Vec<usize>,
    edges: Vec<(Value, u32)>,
}

impl Machine {
    pub fn edges(&self, state: u32) -> &[(Value, u32)] {
        &self.edges
            [if state == 0 { 0 } else { self.ends[state as usize - 1] }..self.ends[state as usize]]
    }

    fn add(&mut self, edges: impl IntoIterator<Item = (Value, u32)>) {
        self.edges.extend(edges);
        self.ends.push(self.edges.len());
    }

    /// For each state, its strongly connected component under tau. Tau never leads to a greater
    /// number.
    fn components(&self) -> Vec<u32> {
        let (mut numbers, mut found) = (vec![0; self.ends.len()], 0);
        let silently = |state: usize| {
            let edges = self.edges(state as u32).iter();
            edges.filter(|edge| edge.0 == Value::TAU).map(|edge| edge.1 as usize)
        };
        visit_components(self.ends.len(), silently, |members| {
            members.iter().for_each(|&member| numbers[member] = found);
            found += 1;
        });
        numbers
    }

    /// One state for each of `blocks`. A tau inside a block stays only if `keeps` says so of its ends.
    fn quotient(&self, blocks: &[u32], keeps: impl Fn(u32, u32) -> bool) -> Self {
        let mut rows = vec![Vec::new(); blocks.iter().max().map_or(0, |&last| last as usize + 1)];
        for (state, &block) in (0..).zip(blocks) {
            let stays = |&&(event, next): &&(Value, u32)| {
                event != Value::TAU || blocks[next as usize] != block || keeps(state, next)
            };
            rows[block as usize].extend(
                self.edges(state)
                    .iter()
                    .filter(stays)
                    .map(|&(event, next)| (event, blocks[next as usize])),
            );
        }
        let mut quotient = Self::default();
        for mut row in rows {
            row.sort_unstable();
            row.dedup();
            quotient.add(row);
        }
        quotient
    }

    /// An equivalent machine that is the least, unless that takes too long; and its initial state.
    fn minimised(&self, budget: &Budget) -> Result<(Self, u32), Stopped> {
        let components = self.components();
        // Now a state diverges within its block exactly if it can get to a tau loop there.
        let acyclic = self.quotient(&components, |_, _| true);
        let (mut blocks, mut count, mut work) = (vec![0u32; acyclic.ends.len()], 1, 0);
        while work < SPLITTING_WORK.max(ROUNDS * acyclic.edges.len()) {
            budget.poll()?;
            let mut signatures: OrderedSet<(u32, Vec<(Value, u32)>)> = OrderedSet::default();
            let mut finer: Vec<u32> = Vec::with_capacity(blocks.len());
            for (state, &block) in (0..).zip(&blocks) {
                let mut signature = Vec::new();
                for &(event, next) in acyclic.edges(state) {
                    match event == Value::TAU && blocks[next as usize] == block && next != state {
                        true => signature
                            .extend_from_slice(&signatures[finer[next as usize] as usize].1),
                        false => signature.push((event, blocks[next as usize])),
                    }
                }
                work += 1 + signature.len();
                signature.sort_unstable();
                signature.dedup();
                finer.push(signatures.insert_full((block, signature)).0 as u32);
            }
            if signatures.len() == count {
                return Ok((
                    acyclic.quotient(&blocks, |state, next| state == next),
                    blocks[components[0] as usize],
                ));
            }
            (blocks, count) = (finer, signatures.len());
        }
        Ok((acyclic, components[0]))
    }
}

impl Engine {
    /// Whether the transitions of `process` cost next to nothing.
    pub(super) fn is_explored(&self, process: Process) -> bool {
        matches!(self.term(process), Term::Machine(..) | Term::Ended)
            || matches!(self.transitions.get(process.0 as usize), Some(Some(_)))
    }

    fn install(&mut self, process: Process, machine: &Machine) -> Evaluated<Process> {
        let (least, initial) = machine.minimised(&self.evaluator.budget)?;
        self.machines.push(least);
        let compressed = self.make(Term::Machine(self.machines.len() as u32 - 1, initial));
        self.compressed.insert(process, compressed);
        if let Some(&name) = self.names.get(&process) {
            self.names.insert(compressed, name);
        }
        Ok(compressed)
    }

    /// The least equivalent of `process` if that has few states and none fails, or else itself.
    pub(super) fn compress_if_small(&mut self, process: Process) -> Evaluated<Process> {
        if let Term::Machine(..) | Term::Ended = self.term(process) {
            return Ok(process);
        } else if let Some(&known) = self.compressed.get(&process) {
            return Ok(known);
        }
        let (mut states, mut machine) = (OrderedSet::from_iter([process]), Machine::default());
        let limit = self.work + self.evaluator.work() / 8 + LEAF_WORK;
        while let Some(&state) = states.get_index(machine.ends.len()) {
            match self.transitions(state) {
                Ok(edges)
                    if self.work + self.evaluator.work() / 8 < limit
                        && machine.edges.len() < LEAF_WORK =>
                {
                    machine.add(
                        edges
                            .iter()
                            .map(|&(event, next)| (event, states.insert_full(next).0 as u32)),
                    )
                }
                Err(stopped @ Halt::Stopped(_)) => return Err(stopped),
                _ => return Ok(process),
            }
        }
        self.install(process, &machine)
    }

    /// The least equivalent of `process`, however many states that has.
    pub(super) fn compress(&mut self, process: Process) -> Evaluated<Process> {
        if let Some(&known) = self.compressed.get(&process) {
            return Ok(known);
        }
        let mut network = Network::new(self, process)?;
        let (mut states, mut machine) = (Store::default(), Machine::default());
        let (mut state, mut steps) = (network.initial(), Successors::default());
        states.number(&state);
        while machine.ends.len() < states.len() {
            self.evaluator.poll()?;
            states.read(machine.ends.len() as u32, &mut state);
            steps.clear();
            network.successors(self, &state, &mut steps)?;
            machine.add(steps.iter().map(|(step, next)| {
                (
                    if step.kind == StepKind::Internal { Value::TAU } else { Value(step.label) },
                    states.number(next),
                )
            }));
        }
        self.install(process, &machine)
    }
}
