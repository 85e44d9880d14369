//! A number that is the same for two states if they stand for the same concrete states: the names of
//! variables and objects do not count, nor does anything that can no longer be read.

use crate::algebra::{OBJECT, Value};
use crate::symbolic::{Content, Executor, State};
use quod_base::{Map, OrderedSet, Set};
use quod_code::{Digest, Kind};
use quod_term::{Op, Sort, Term};
use std::hash::{Hash, Hasher};

struct Walk<'e, 'a> {
    executor: &'e mut Executor<'a>,
    state: &'e State,
    digest: Digest,
    /// In the order in which they are met.
    objects: OrderedSet<u32>,
    terms: Map<Term, usize>,
    variables: Set<Term>,
    work: u64,
}

impl Walk<'_, '_> {
    fn object(&mut self, number: u32) {
        // Statics, and objects that have an address, cannot be exchanged for others.
        let is_fixed = number as usize <= self.executor.code.statics.len()
            || self.executor.addresses.find(number).is_some();
        if is_fixed {
            (0u64, u64::from(number))
        } else {
            (1, self.objects.insert_full(number).0 as u64)
        }
        .hash(&mut self.digest);
    }

    fn term(&mut self, root: Term) {
        let mut pending = vec![root];
        while let Some(term) = pending.pop() {
            let (terms, next) = (&*self.executor.algebra.terms, self.terms.len());
            self.work += 4;
            let number = *self.terms.entry(term).or_insert(next);
            number.hash(&mut self.digest);
            match terms.op(term) {
                _ if number < next => {}
                Op::Variable(_) => {
                    (terms.sort(term), self.state.guard.facts.get(term.index() as u64))
                        .hash(&mut self.digest);
                    self.variables.insert(term);
                }
                Op::Constant(_) if terms.sort(term) == Sort::Bits(OBJECT.bits()) => {
                    let number =
                        self.executor.algebra.value(term, OBJECT).known().expect("a constant");
                    // An integer of this width counts too, so the number itself must be the same.
                    number.hash(&mut self.digest);
                    self.object(number as u32);
                }
                op => {
                    (op, terms.arguments(term).len()).hash(&mut self.digest);
                    pending.extend(terms.arguments(term));
                }
            }
        }
    }

    fn value(&mut self, value: Value, kind: Kind) {
        self.work += 1;
        let value = if value.known().is_some() {
            value
        } else {
            self.executor.settle(&self.state.guard, value, kind)
        };
        if kind == Kind::Pointer {
            let (object, offset) = self.executor.algebra.parts(value);
            match object {
                Value::Known(number) => self.object(number as u32),
                _ => self.value(object, OBJECT),
            }
            return self.value(offset, Kind::OFFSET);
        }
        match value {
            Value::Known(bits) => (2u64, bits as u64, (bits >> 64) as u64).hash(&mut self.digest),
            Value::Open(term) => {
                self.digest.write_u64(3);
                self.term(term);
            }
            Value::Pointer(..) => unreachable!("no pointer"),
        }
    }

    fn content(&mut self, number: u32) {
        let Some(object) = self.state.objects.get(number.into()) else {
            return self.digest.write_u64(4);
        };
        (object.region, object.depth).hash(&mut self.digest);
        self.value(object.size, Kind::SIZE);
        self.term(object.live);
        match &object.content {
            Content::Array { unit, elements } => {
                unit.hash(&mut self.digest);
                self.term(*elements);
            }
            Content::Cells { cells, zeroed } => {
                let cells = cells.entries();
                (zeroed, cells.len()).hash(&mut self.digest);
                for (offset, &(kind, value)) in cells {
                    (offset, kind).hash(&mut self.digest);
                    self.value(value, kind);
                }
            }
        }
    }
}

/// The fingerprint of a state at the head of a loop, and a measure of the time that it took. The state
/// forgets the relations that can no longer matter.
pub(crate) fn fingerprint(executor: &mut Executor<'_>, state: &mut State) -> (u128, u64) {
    let (code, flow) = (executor.code, &*executor.question.flow);
    let (objects, terms, variables) = Default::default();
    let mut walk =
        Walk { executor, state, digest: Digest::default(), objects, terms, variables, work: 0 };
    for frame in state.frame.stack() {
        frame.site.hash(&mut walk.digest);
        let registers = &code.procedures[frame.site.procedure as usize].registers;
        flow.live(frame.site).iter().for_each(|number| {
            walk.value(frame.registers[number as usize], registers[number as usize].kind)
        });
    }
    flow.globals.iter().for_each(|number| {
        walk.value(state.globals[number as usize], code.globals[number as usize].kind)
    });
    let statics =
        code.statics.iter().zip(1..).filter(|own| own.0.constant.is_none()).map(|own| own.1);
    let exposed = walk
        .executor
        .addresses
        .exposed()
        .iter()
        .map(|entry| entry.0)
        .filter(|&number| state.objects.get(number.into()).is_some());
    for number in statics.chain(exposed).collect::<Vec<u32>>() {
        number.hash(&mut walk.digest);
        walk.content(number);
    }
    let mut next = 0;
    while let Some(&number) = walk.objects.get_index(next) {
        walk.content(number);
        next += 1;
    }
    // Whether a lost object lives matters only to the question whether all are released.
    if walk.executor.question.wanted.contains(quod_code::Fault::Unreleased) {
        state.objects.entries().len().hash(&mut walk.digest);
    }
    let relations = walk.executor.connected(&state.guard, &mut walk.variables);
    relations.iter().for_each(|&literal| walk.term(literal));
    let (digest, work) = (walk.digest, walk.work);
    executor.keep_relations(&mut state.guard, &relations);
    (digest.value(), work)
}
