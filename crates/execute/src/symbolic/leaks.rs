//! Which objects the pointers of a state lead to.

use super::{Content, Executor, Frame, State, Stepped, declined};
use crate::algebra::Value;
use quod_base::{Map, OrderedMap};
use quod_code::{Fault, Kind, Region};
use quod_term::Term;

/// Reachability is a formula of cubic size in the objects for which it is in doubt.
const MOST_IN_DOUBT: usize = 128;

impl Executor<'_> {
    /// The pointers in live registers. At the `end` of a run only variables count.
    pub fn roots(&self, top: &Frame, all_globals: &[Value], end: bool) -> Vec<Value> {
        let (flow, mut roots) = (&self.question.flow, self.other_roots.clone());
        for (position, frame) in top.stack().enumerate() {
            let live = if end && position == 0 {
                flow.roots(frame.site.procedure)
            } else {
                flow.live(frame.site)
            };
            let registers = &self.code.procedures[frame.site.procedure as usize].registers;
            roots.extend(
                live.iter()
                    .map(|number| number as usize)
                    .filter(|&number| registers[number].kind == Kind::Pointer)
                    .map(|number| frame.registers[number]),
            );
        }
        let globals = flow
            .globals
            .iter()
            .map(|number| number as usize)
            .filter(|&number| self.global_kinds[number] == Kind::Pointer);
        roots.extend(globals.map(|number| all_globals[number]));
        roots
    }

    fn pointers(content: &Content) -> Vec<Value> {
        let Content::Cells { cells, .. } = content else { return Vec::new() };
        cells
            .entries()
            .into_iter()
            .filter(|entry| entry.1.0 == Kind::Pointer)
            .map(|entry| entry.1.1)
            .collect()
    }

    /// Whether a variable or a cell may still point to a dead object.
    pub(super) fn is_mentioned(&mut self, state: &State, object: u32) -> bool {
        let mut pointers = self.roots(&state.frame, &state.globals, true);
        let procedure = &self.code.procedures[state.frame.site.procedure as usize];
        let variables = procedure
            .registers
            .iter()
            .zip(&state.frame.registers)
            .filter(|pair| pair.0.kind == Kind::Pointer && pair.0.name.is_some());
        pointers.extend(variables.map(|pair| *pair.1));
        pointers.extend(
            state.objects.entries().into_iter().flat_map(|entry| Self::pointers(&entry.1.content)),
        );
        self.addresses.find(object).is_some()
            || pointers.into_iter().any(|pointer| {
                self.targets(state, self.algebra.parts(pointer).0)
                    .iter()
                    .any(|target| target.0 == object)
            })
    }

    /// Demands what the question wants of the heap, at the `end` of a run or at the head of a loop.
    pub fn check_heap(&mut self, state: &mut State, end: bool) -> Stepped<()> {
        let (tracks, cleans) = (
            self.question.wanted.contains(Fault::Leak),
            end && self.question.wanted.contains(Fault::Unreleased),
        );
        if !tracks && !cleans {
            return Ok(());
        }
        let heap: Vec<(u32, Term)> = state
            .objects
            .entries()
            .into_iter()
            .filter(|entry| entry.1.region == Region::Heap)
            .map(|entry| (entry.0 as u32, entry.1.live))
            .collect();
        if tracks && !heap.is_empty() {
            let reached = self.reached(state, end)?;
            let kept: Vec<Term> = heap
                .iter()
                .map(|&(number, live)| {
                    self.algebra
                        .terms
                        .implies(live, reached.get(&number).copied().unwrap_or(Term::FALSE))
                })
                .collect();
            let is_exposed = heap.iter().any(|entry| self.addresses.find(entry.0).is_some());
            let kept = self.algebra.terms.and(kept);
            self.demand(state, kept, (!is_exposed).then_some(Fault::Leak))?;
        }
        if cleans {
            let any = self.algebra.terms.or(heap.iter().map(|entry| entry.1));
            let none = self.algebra.terms.not(any);
            self.demand(state, none, Some(Fault::Unreleased))?;
        }
        Ok(())
    }

    /// For each object, the condition under which pointers lead to it.
    fn reached(&mut self, state: &State, end: bool) -> Stepped<Map<u32, Term>> {
        // Object 0 stands for all that is no heap object.
        let mut edges: OrderedMap<u32, Vec<(u32, Term)>> = OrderedMap::default();
        let objects = state.objects.entries();
        let sources = objects.iter().filter(|entry| entry.1.writable).map(|&(number, object)| {
            (
                if object.region == Region::Heap { number as u32 } else { 0 },
                object.live,
                Self::pointers(&object.content),
            )
        });
        for (source, live, pointers) in
            [(0, Term::TRUE, self.roots(&state.frame, &state.globals, end))]
                .into_iter()
                .chain(sources)
        {
            self.steps += 1 + pointers.len() as u64;
            for pointer in pointers {
                for (target, when) in self.targets(state, self.algebra.parts(pointer).0) {
                    let is_heap = state
                        .objects
                        .get(target.into())
                        .is_some_and(|object| object.region == Region::Heap);
                    edges
                        .entry(source)
                        .or_default()
                        .extend(is_heap.then(|| (target, self.algebra.terms.and([live, when]))));
                }
            }
        }
        let (mut reached, mut pending) = (Map::default(), vec![0]);
        while let Some(source) = pending.pop() {
            if reached.insert(source, Term::TRUE).is_none() {
                pending.extend(
                    edges
                        .get(&source)
                        .into_iter()
                        .flatten()
                        .filter(|edge| edge.1 == Term::TRUE)
                        .map(|edge| edge.0),
                );
            }
        }
        let mut open: OrderedMap<u32, Vec<(u32, Term)>> = OrderedMap::default();
        for (&source, &(target, when)) in
            edges.iter().flat_map(|(source, edges)| edges.iter().map(move |edge| (source, edge)))
        {
            if !reached.contains_key(&target) && source != target {
                open.entry(target).or_default().push((source, when));
            }
        }
        if open.len() > MOST_IN_DOUBT {
            return declined("too many heap objects may or may not be lost");
        }
        // No shortest path is longer than the objects in doubt are many.
        for _ in 0..open.len() {
            for (&target, sources) in &open {
                let way = |&(source, when): &(u32, Term)| {
                    self.algebra
                        .terms
                        .and([when, reached.get(&source).copied().unwrap_or(Term::FALSE)])
                };
                let ways: Vec<Term> = sources.iter().map(way).collect();
                reached.insert(target, self.algebra.terms.or(ways));
            }
        }
        Ok(reached)
    }
}
