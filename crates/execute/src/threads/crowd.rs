//! Proofs for any number of threads. Two threads in the same local state become a *crowd*, from which
//! new ones can step out for ever: more threads can only do more. So each state lists the local states
//! that go with one shared state, as a thread-modular invariant does. Data that takes many values is
//! kept as a range, and locks, which take few, stay exact.

use super::interleave::Path;
use super::{OWNER_SHIFT, Thread};
use crate::algebra::Value;
use crate::fingerprint::Walk;
use crate::ranges::Ranges;
use crate::symbolic::{Content, Executor, Guard, State};
use quod_base::{Map, Set};
use quod_code::{Access, Code, Footprint, Instruction, Kind, Operation, pointer, split_pointer};
use std::collections::BTreeSet;
use std::rc::Rc;

/// A variable is widened once it has had more values than this.
const MOST_VALUES: usize = 6;

/// A variable, as far as widening tells them apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Register(u32, u32),
    Global(u32),
    /// An offset in a static, or in any other object.
    Cell(Option<u32>, u64),
}

pub(super) struct Crowds {
    /// Where ranges start: at and after the numbers that the program compares with.
    cuts: BTreeSet<i128>,
    values: Map<Holder, Set<(i128, i128)>>,
}

type Image<'i, 'a> = dyn FnMut(&mut Executor<'a>, Holder, Kind, Value) -> Value + 'i;

fn map_thread<'a>(executor: &mut Executor<'a>, thread: &mut Thread, image: &mut Image<'_, 'a>) {
    let (code, flow, mut frame) =
        (executor.code, &*executor.question.flow, Some(&mut thread.frame));
    while let Some(own) = frame {
        let procedure = own.site.procedure;
        for number in flow.live(own.site).iter() {
            let (held, kind) = (
                &mut own.registers[number as usize],
                code.procedures[procedure as usize].registers[number as usize].kind,
            );
            *held = image(executor, Holder::Register(procedure, number), kind, *held);
        }
        own.depth = (thread.number as usize) << OWNER_SHIFT | own.depth as u32 as usize;
        frame = own.caller.as_mut().map(Rc::make_mut);
    }
    for number in flow.globals.iter() {
        let held = &mut Rc::make_mut(&mut thread.globals)[number as usize];
        *held = image(executor, Holder::Global(number), code.globals[number as usize].kind, *held);
    }
}

fn map_object<'a>(
    executor: &mut Executor<'a>,
    state: &mut State,
    number: u32,
    image: &mut Image<'_, 'a>,
) {
    let Some(object) = state.objects.get(number.into()).filter(|object| object.writable) else {
        return;
    };
    let owner = Some(number).filter(|&number| number as usize <= executor.code.statics.len());
    let content = match &object.content {
        &Content::Array { unit, elements } => {
            let terms = &mut *executor.algebra.terms;
            Content::Array { unit, elements: terms.variable("", terms.sort(elements)) }
        }
        Content::Cells { cells, zeroed } => {
            let mut changed = cells.clone();
            for (offset, &(kind, value)) in cells.entries() {
                let new = image(executor, Holder::Cell(owner, offset), kind, value);
                if new != value {
                    changed.insert(offset, (kind, new));
                }
            }
            Content::Cells { cells: changed, zeroed: *zeroed }
        }
    };
    state.objects.edit(number.into()).content = content;
}

/// The least and the greatest that an integer can be, read with a sign.
fn bounds(executor: &mut Executor<'_>, guard: &Guard, kind: Kind, value: Value) -> (i128, i128) {
    let signed = Kind::signed(kind.bits());
    match value {
        Value::Known(bits) => (signed.extend(bits), signed.extend(bits)),
        Value::Open(term) if kind != Kind::BOOL => {
            executor.interval(guard, term, &mut 400).unwrap_or(signed.range())
        }
        _ => signed.range(),
    }
}

/// A new unknown in a range.
fn within(
    executor: &mut Executor<'_>,
    guard: &mut Guard,
    kind: Kind,
    (low, high): (i128, i128),
) -> Value {
    if low == high {
        return Value::Known(low as u128 & kind.mask());
    }
    let variable = executor.algebra.variable("", kind);
    if (low, high) != Kind::signed(kind.bits()).range() {
        guard.facts.insert(
            variable.index() as u64,
            Ranges::between(0, (high - low) as u64).moved(low as u64, kind.mask() as u64),
        );
    }
    Value::Open(variable)
}

/// A value that covers `value` and is related to no other. `widen` may enlarge the range of an integer.
fn loosen(
    executor: &mut Executor<'_>,
    guard: &mut Guard,
    sizes: &State,
    kind: Kind,
    value: Value,
    widen: impl FnOnce(Kind, (i128, i128)) -> (i128, i128),
) -> Value {
    match kind {
        Kind::Int { bits: ..=64, .. } => {
            let range = widen(kind, bounds(executor, guard, kind, value));
            within(executor, guard, kind, range)
        }
        Kind::Pointer => {
            let (object, offset) = executor.algebra.parts(value);
            let size =
                object.known().and_then(|number| sizes.objects.get(number as u64)?.size.known());
            let offset = match (offset, size, bounds(executor, guard, Kind::OFFSET, offset)) {
                (Value::Known(_), ..) if object != Value::ZERO => offset,
                // It stays at an element of its array.
                (Value::Open(term), Some(size), (0.., high)) if high < size as i128 => {
                    let (stride, first) = executor.algebra.congruence(term, 6);
                    let index = within(
                        executor,
                        guard,
                        Kind::OFFSET,
                        (0, (size as i128 - 1 - first) / i128::from(stride)),
                    );
                    executor.algebra.displaced(
                        Value::Known(first as u128),
                        index,
                        Value::Known(stride.into()),
                    )
                }
                _ => loosen(executor, guard, sizes, Kind::OFFSET, offset, widen),
            };
            executor.algebra.pointer(object, offset)
        }
        _ => executor.arbitrary(kind),
    }
}

impl Crowds {
    pub fn new(code: &Code) -> Self {
        let mut cuts = BTreeSet::from([0]);
        for (_, instruction) in code.instructions() {
            if let &Instruction::Compute {
                operation:
                    Operation::Less | Operation::LessEqual | Operation::Equal | Operation::NotEqual,
                kind: kind @ Kind::Int { bits: ..=64, .. },
                operands,
                ..
            } = instruction
            {
                let compared = operands.into_iter().filter_map(|own| code.constant(own));
                cuts.extend(
                    compared
                        .map(|bits| Kind::signed(kind.bits()).extend(bits))
                        .flat_map(|own| [own, own + 1]),
                );
            }
        }
        Self { cuts, values: Map::default() }
    }

    fn widen(&mut self, holder: Holder, kind: Kind, (low, high): (i128, i128)) -> (i128, i128) {
        let (seen, (least, greatest)) =
            (self.values.entry(holder).or_default(), Kind::signed(kind.bits()).range());
        if seen.contains(&(low, high)) || seen.len() < MOST_VALUES && seen.insert((low, high)) {
            return (low, high);
        }
        let (start, next) =
            (self.cuts.range(..=low).next_back(), self.cuts.range(high + 1..).next());
        (
            start.map_or(least, |&own| own.max(least)),
            next.map_or(greatest, |&own| (own - 1).min(greatest)),
        )
    }

    /// Widens the data of a state in which no thread runs, and gathers its threads into crowds.
    pub fn abstract_path<'a>(&mut self, executor: &mut Executor<'a>, path: &mut Path) {
        let (mut guard, before) = (path.state.guard.clone(), path.state.clone());
        let mut image = |executor: &mut Executor<'a>, holder, kind, value| {
            loosen(executor, &mut guard, &before, kind, value, |kind, range| {
                self.widen(holder, kind, range)
            })
        };
        path.parked.iter_mut().for_each(|thread| map_thread(executor, thread, &mut image));
        let mut walk = Walk::new(executor, &path.state);
        path.parked.iter().for_each(|thread| walk.thread(&thread.frame, &thread.globals));
        walk.memory();
        let (reached, statics) = (walk.met_since(0), executor.code.statics.len() as u32);
        (1..=statics)
            .chain(reached.iter().copied())
            .for_each(|number| map_object(executor, &mut path.state, number, &mut image));
        path.state.guard = guard;
        let is_lost = |&number: &u64| {
            number > statics.into()
                && !reached.contains(&(number as u32))
                && executor.addresses.find(number as u32).is_none()
        };
        let lost: Vec<u64> =
            path.state.objects.entries().into_iter().map(|own| own.0).filter(is_lost).collect();
        lost.into_iter().for_each(|number| path.state.objects.remove(number));
        gather(executor, path);
    }
}

fn gather(executor: &mut Executor<'_>, path: &mut Path) {
    let mut walk = Walk::new(executor, &path.state);
    walk.knows_owners = false;
    for thread in &path.parked {
        match &thread.crowd {
            Some(crowd) => crowd.1.iter().for_each(|&number| walk.object(number)),
            None if thread.number == 0 => walk.thread(&thread.frame, &thread.globals),
            None => {}
        }
    }
    walk.memory();
    let mut each: Vec<_> = path
        .parked
        .iter()
        .map(|thread| {
            (walk.apart(&thread.frame, &thread.globals, &thread.footprint), thread.clone())
        })
        .collect();
    each.sort_by_key(|(own, thread)| (thread.number != 0, own.print, thread.crowd.is_none()));
    let mut users: Map<u32, usize> = Map::default();
    each.iter()
        .flat_map(|own| &own.0.own)
        .for_each(|&number| *users.entry(number).or_default() += 1);
    let (mut threads, mut last) = (Vec::<Thread>::new(), None);
    for (apart, thread) in each {
        let is_alone = thread.number != 0
            && apart.is_separate
            && apart.own.iter().all(|number| users[number] == 1);
        match threads.last_mut().filter(|_| is_alone) {
            Some(first)
                if let Some((_, objects)) =
                    last.as_ref().filter(|last: &&(u128, _)| last.0 == apart.print) =>
            {
                first.crowd.get_or_insert_with(|| Rc::clone(objects));
            }
            _ => {
                last = is_alone.then(|| (apart.print, Rc::new((apart.own, apart.others))));
                threads.push(thread);
            }
        }
    }
    path.parked = threads;
}

/// A thread that steps out of the crowd at `position`, with objects of its own.
pub(super) fn member<'a>(executor: &mut Executor<'a>, path: &mut Path, position: usize) -> Thread {
    path.spawned += 1;
    let mut thread = Thread { number: path.spawned, ..path.parked[position].clone() };
    let (crowd, mut guard) = (thread.crowd.take().expect("a crowd"), path.state.guard.clone());
    let before = path.state.clone();
    let copies: Vec<(u32, u32)> =
        crowd.0.iter().map(|&number| (number, executor.new_object())).collect();
    let copy = |number: u32| copies.iter().find(|own| own.0 == number).map_or(number, |own| own.1);
    let mut image = |executor: &mut Executor<'a>, _, kind, value| match (kind, value) {
        (Kind::Pointer, Value::Known(bits)) => {
            Value::Known(pointer(copy(split_pointer(bits).0), bits as u64))
        }
        (Kind::Pointer, _) => {
            let loose = loosen(executor, &mut guard, &before, kind, value, |_, range| range);
            let (object, offset) = executor.algebra.parts(loose);
            executor.algebra.pointer(
                object.known().map_or(object, |number| Value::Known(copy(number as u32).into())),
                offset,
            )
        }
        (_, Value::Known(_)) => value,
        _ => loosen(executor, &mut guard, &before, kind, value, |_, range| range),
    };
    map_thread(executor, &mut thread, &mut image);
    for &(number, copy) in &copies {
        let Some(mut object) = path.state.objects.get(number.into()).cloned() else { continue };
        object.depth = (thread.number as usize) << OWNER_SHIFT | object.depth as u32 as usize;
        path.state.objects.insert(copy.into(), object);
        map_object(executor, &mut path.state, copy, &mut image);
    }
    let mut footprint = Footprint::default();
    thread
        .footprint
        .entries()
        .for_each(|(own, site)| footprint.add(Access { object: copy(own.object), ..own }, site));
    (path.state.guard, thread.footprint) = (guard, Rc::new(footprint));
    thread
}
