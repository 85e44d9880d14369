//! From a program to a system with one action for each large block.

use super::block::{Block, Blocks, Flow, Stop};
use super::{Location, NotInlined, Procedure, Program};
use crate::{Action, Enumeration, Passage, System, Variable};
use quod_base::{OrderedMap, OrderedSet};
use quod_term::{Substitution, Term, Terms};

/// A program as a system.
pub struct Lowered {
    /// The system. It has all the program's globals, and the locals that outlive a block.
    pub system: System,
    /// The variable that says at which cut point a run is, and the names of its values.
    pub counter: (Term, Enumeration),
    /// For each observed location, the formula that a run is there.
    pub at: Vec<Term>,
    /// For each of [`Program::failures`], the formula that the run has ended in it.
    pub failed: Vec<Term>,
    /// For each action, the statements that it may run.
    pub passages: Vec<Vec<Passage>>,
}

impl Program {
    /// Lowers the program. A run of the system has a moment for each visit to one of the `observed`
    /// locations of the first procedure; it has others only at the start, in loops and at a failure.
    pub fn lower(&self, terms: &mut Terms, observed: &[Location]) -> Result<Lowered, NotInlined> {
        let body = self.inline(terms)?;
        let mut builder = Blocks::new(&body, observed);
        let mut system = System {
            variables: self.globals.clone(),
            init: self.init.clone(),
            ..System::default()
        };
        system.variables.extend(body.locals.iter().map(|&term| Variable { term, initial: None }));
        let skipped = (!observed.contains(&body.entry))
            .then(|| skip_prologue(&mut system, &mut builder, body.entry, terms));
        let mut stops = OrderedSet::from_iter([skipped.flatten().unwrap_or(Stop::At(body.entry))]);
        let mut blocks = OrderedMap::default();
        let mut done = 0;
        while let Some(&stop) = stops.get_index(done) {
            if let Stop::At(location) = stop {
                let block = builder.run(terms, location, Flow::default());
                stops.extend(block.exits.keys());
                blocks.insert(stop, block);
            }
            done += 1;
        }

        let literals = stops.iter().map(|&stop| self.name(&body, stop)).collect();
        let names = Enumeration { name: "location".into(), literals };
        let counter = terms.variable("loc", names.sort());
        let codes: OrderedMap<Stop, Term> = stops
            .iter()
            .zip(0..)
            .map(|(&stop, code)| (stop, terms.constant(names.value(code))))
            .collect();
        let is_at = |terms: &mut Terms, stop: Stop| match codes.get(&stop) {
            Some(_) if codes.len() == 1 => Term::TRUE,
            Some(&code) => terms.equal(counter, code),
            None => Term::FALSE,
        };
        system.variables.push(Variable { term: counter, initial: Some(codes[0]) });
        let mut passages = Vec::new();
        for (stop, Block { exits, passages: own }) in blocks {
            let mut ends = Vec::new();
            for (exit, flows) in exits {
                ends.push(builder.merge(terms, flows));
                ends.last_mut().expect("just pushed").values.insert(counter, codes[&exit]);
            }
            if !ends.is_empty() {
                let (flow, here) = (builder.merge(terms, ends), is_at(terms, stop));
                system.actions.push(Action {
                    label: self.name(&body, stop),
                    guard: terms.and([here, builder.condition(&flow)]),
                    updates: flow.values.into_iter().collect(),
                });
                passages.push(own);
            }
        }
        system.inputs = builder.inputs.into_values().collect();
        system.propagate_constants(terms);
        let mut shown: Vec<Term> = self.globals.iter().map(|global| global.term).collect();
        shown.extend(passages.iter().flatten().map(|passage| passage.taken).chain([counter]));
        Ok(Lowered {
            system: system.cone(terms, &shown),
            at: observed.iter().map(|&location| is_at(terms, Stop::At(location))).collect(),
            failed: (0..self.failures.len()).map(|kind| is_at(terms, Stop::Failed(kind))).collect(),
            counter: (counter, names),
            passages,
        })
    }

    fn name(&self, body: &Procedure, stop: Stop) -> String {
        match stop {
            Stop::Failed(failure) => self.failures[failure].clone(),
            Stop::At(location) => body.locations[location].clone().unwrap_or_else(|| {
                let leaving = body.edges.iter().find(|edge| edge.source == location);
                format!("line {}", leaving.map_or(0, |edge| edge.span.line))
            }),
        }
    }
}

/// If the first block only sets variables up, turns it into initial values and says where it ends.
fn skip_prologue(
    system: &mut System,
    builder: &mut Blocks<'_>,
    entry: Location,
    terms: &mut Terms,
) -> Option<Stop> {
    let mut first = Flow::default();
    for variable in &system.variables {
        if let Some(initial) = variable.initial {
            let value = first.value(terms, initial);
            first.values.insert(variable.term, value);
        }
    }
    let init = terms.and(system.init.iter().copied());
    let init = first.value(terms, init);
    let mut exits = builder.run(terms, entry, first).exits;
    let (Stop::At(end), flows) = exits.pop().filter(|_| exits.is_empty())? else { return None };
    let flow = builder.merge(terms, flows);
    let init = terms.and([init, builder.condition(&flow)]);
    let values: Vec<Term> =
        system.variables.iter().map(|variable| flow.value(terms, variable.term)).collect();
    // An unknown that ends up in a variable becomes that variable's free first value.
    let mut holders = OrderedMap::default();
    for (variable, &value) in system.variables.iter().zip(&values) {
        if terms.is_variable(value) {
            holders.entry(value).or_insert(variable.term);
        }
    }
    let unknowns = terms.variables(values.iter().copied().chain([init]));
    if !unknowns.iter().all(|unknown| holders.contains_key(unknown)) {
        return None;
    }
    let mut held = Substitution::new(holders);
    for (variable, value) in system.variables.iter_mut().zip(values) {
        variable.initial = Some(held.apply(terms, value)).filter(|&value| value != variable.term);
    }
    let init = held.apply(terms, init);
    system.init = terms.conjuncts(init);
    Some(Stop::At(end))
}
