//! A number that is the same for two states if they stand for the same concrete states: the names of
//! variables and objects do not count, nor does anything that can no longer be read.

use crate::algebra::{OBJECT, Value};
use crate::symbolic::{Content, Executor, Frame, State};
use quod_base::{Map, OrderedSet, Set};
use quod_code::{Digest, Footprint, Kind};
use quod_term::{Op, Sort, Term};
use std::hash::{Hash, Hasher};

/// Feeds the parts of a state to a digest.
pub(crate) struct Walk<'e, 'a> {
    executor: &'e mut Executor<'a>,
    state: &'e State,
    pub digest: Digest,
    /// Whether it counts which thread has made an object.
    pub knows_owners: bool,
    /// In the order in which they are met.
    objects: OrderedSet<u32>,
    terms: Map<Term, usize>,
    variables: Set<Term>,
    work: u64,
    /// How many of the objects have had their content walked, once the statics have.
    walked: Option<usize>,
    /// If this is given, each object is added to it whenever it is met.
    mentions: Option<Vec<u32>>,
    /// Whether a pointer has been met whose object is not known.
    is_vague: bool,
}

/// A thread apart from all that has been walked before it.
pub(crate) struct Apart {
    pub print: u128,
    /// The objects that only it leads to, and the others that it points to.
    pub own: Vec<u32>,
    pub others: Vec<u32>,
    /// Whether those are known exactly, and have known sizes.
    pub is_separate: bool,
}

impl<'e, 'a> Walk<'e, 'a> {
    pub fn new(executor: &'e mut Executor<'a>, state: &'e State) -> Self {
        let (digest, objects, terms, variables, work, walked, mentions, is_vague) =
            Default::default();
        Self {
            executor,
            state,
            digest,
            knows_owners: true,
            objects,
            terms,
            variables,
            work,
            walked,
            mentions,
            is_vague,
        }
    }

    /// Statics, and objects that have an address, cannot be exchanged for others.
    fn is_fixed(&self, number: u32) -> bool {
        number as usize <= self.executor.code.statics.len()
            || self.executor.addresses.find(number).is_some()
    }

    pub fn object(&mut self, number: u32) {
        self.mentions.iter_mut().for_each(|all| all.push(number));
        if self.is_fixed(number) {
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
                _ => (self.is_vague, ()) = (true, self.value(object, OBJECT)),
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
        let depth = if self.knows_owners { object.depth } else { object.depth as u32 as usize };
        (object.region, depth).hash(&mut self.digest);
        self.is_vague |= object.size.known().is_none() || object.live != Term::TRUE;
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

    /// The live registers of a thread.
    pub fn thread(&mut self, top: &Frame, globals: &[Value]) {
        let (code, flow) = (self.executor.code, &*self.executor.question.flow);
        for frame in top.stack() {
            (frame.site, frame.caller.is_some()).hash(&mut self.digest);
            let registers = &code.procedures[frame.site.procedure as usize].registers;
            for number in flow.live(frame.site).iter().map(|number| number as usize) {
                self.value(frame.registers[number], registers[number].kind);
            }
        }
        for number in flow.globals.iter().map(|number| number as usize) {
            self.value(globals[number], code.globals[number].kind);
        }
    }

    /// The objects that have not been walked and can be reached.
    pub fn memory(&mut self) {
        if self.walked.is_none() {
            let (executor, objects) = (&*self.executor, &self.state.objects);
            let statics =
                executor.code.statics.iter().zip(1..).filter(|own| own.0.constant.is_none());
            let exposed = executor.addresses.exposed().iter().map(|entry| entry.0);
            let exposed = exposed.filter(|&number| objects.get(number.into()).is_some());
            for number in statics.map(|own| own.1).chain(exposed).collect::<Vec<u32>>() {
                number.hash(&mut self.digest);
                self.content(number);
            }
        }
        let mut next = self.walked.unwrap_or(0);
        while let Some(&number) = self.objects.get_index(next) {
            self.content(number);
            next += 1;
        }
        self.walked = Some(next);
    }

    /// The accesses to objects that have been met. No other can be made again.
    pub fn footprint(&mut self, footprint: &Footprint) {
        let mut sum = 0u128;
        for access in footprint.iter() {
            let met = self.objects.get_index_of(&access.object);
            let object =
                if self.is_fixed(access.object) { Some(Err(access.object)) } else { met.map(Ok) };
            let mut digest = Digest::default();
            (object, access.start, access.end, access.writes).hash(&mut digest);
            sum = sum.wrapping_add(if object.is_some() { digest.value() } else { 0 });
        }
        sum.hash(&mut self.digest);
    }

    /// The objects that have been met after the first `count`, but for those with fixed numbers.
    pub fn met_since(&self, count: usize) -> Vec<u32> {
        self.objects.iter().skip(count).copied().collect()
    }

    /// Walks a thread, and then forgets that it has.
    pub fn apart(&mut self, top: &Frame, globals: &[Value], footprint: &Footprint) -> Apart {
        let (count, terms) = (self.objects.len(), self.terms.clone());
        (self.digest, self.mentions, self.is_vague) = (Digest::default(), Some(Vec::new()), false);
        self.thread(top, globals);
        self.memory();
        self.footprint(footprint);
        let (own, mut others) = (self.met_since(count), self.mentions.take().unwrap_or_default());
        others.retain(|number| !own.contains(number));
        self.objects.truncate(count);
        (self.terms, self.walked) = (terms, Some(count));
        Apart { print: self.digest.value(), own, others, is_separate: !self.is_vague }
    }

    /// The fingerprint, and the relations that can still matter.
    pub fn finish(&mut self) -> (u128, Vec<Term>) {
        self.memory();
        // Whether a lost object lives matters only to the question whether all are released.
        if self.executor.question.wanted.contains(quod_code::Fault::Unreleased) {
            self.state.objects.entries().len().hash(&mut self.digest);
        }
        let relations = self.executor.connected(&self.state.guard, &mut self.variables);
        relations.iter().for_each(|&literal| self.term(literal));
        (self.digest.value(), relations)
    }
}

/// The fingerprint of a state at the head of a loop, and a measure of the time that it took. The state
/// forgets the relations that can no longer matter.
pub(crate) fn fingerprint(executor: &mut Executor<'_>, state: &mut State) -> (u128, u64) {
    let mut walk = Walk::new(executor, state);
    walk.thread(&state.frame, &state.globals);
    let ((print, relations), work) = (walk.finish(), walk.work);
    executor.keep_relations(&mut state.guard, &relations);
    (print, work)
}
