//! Two states at one instruction made into one.

use super::history::Event;
use super::{Content, Executor, Frame, State, Stepped, declined};
use crate::algebra::{Algebra, Value};
use quod_code::Kind;
use quod_term::Term;
use std::rc::Rc;

/// The most bytes of zeros that are written out to match an object that has none.
const MOST_ZEROS: u128 = 1 << 16;

/// What stands for two different terms of the two states. Arrays have no kind.
pub(crate) trait Joiner<'a>:
    FnMut(&mut Algebra<'a>, Option<Kind>, Term, Term) -> Term
{
}

impl<'a, T: FnMut(&mut Algebra<'a>, Option<Kind>, Term, Term) -> Term> Joiner<'a> for T {}

impl<'a> Executor<'a> {
    /// Adds the runs of `other` to `state`.
    pub fn merge(&mut self, state: &mut State, mut other: State) -> Stepped<()> {
        let before = state.guard.clone();
        let first = self.unite(&mut state.guard, &other.guard);
        // What is read in order to join them is read under their own guards.
        let united = std::mem::replace(&mut state.guard, before.clone());
        self.join(state, &mut other, &mut |algebra: &mut Algebra<'a>, _, one, other| {
            algebra.choice(first, one, other)
        })?;
        state.guard = united;
        if state.history != other.history {
            self.record(&mut state.history, Event::Join(first, other.history));
        }
        Ok(())
    }

    /// Replaces each term of `state` that `other` does not share by what `joiner` makes of the two.
    pub fn join(
        &mut self,
        state: &mut State,
        other: &mut State,
        joiner: &mut impl Joiner<'a>,
    ) -> Stepped<()> {
        self.join_frames(&mut state.frame, &other.frame, joiner);
        if !Rc::ptr_eq(&state.globals, &other.globals) {
            for number in 0..state.globals.len() {
                let (one, theirs) = (state.globals[number], other.globals[number]);
                if one != theirs
                    && (number >= self.code.globals.len()
                        || self.question.flow.globals.contains(number as u32))
                {
                    Rc::make_mut(&mut state.globals)[number] =
                        self.algebra.combine(self.global_kinds[number], one, theirs, joiner);
                }
            }
        }
        for number in state.objects.differences(&other.objects) {
            self.join_objects(state, other, number, joiner)?;
        }
        Ok(())
    }

    fn join_frames(
        &mut self,
        mut frame: &mut Frame,
        mut other: &Frame,
        joiner: &mut impl Joiner<'a>,
    ) {
        loop {
            let (live, registers) = (
                self.question.flow.live(frame.site),
                &self.code.procedures[frame.site.procedure as usize].registers,
            );
            for (number, (own, &theirs)) in frame
                .registers
                .iter_mut()
                .zip(&other.registers)
                .enumerate()
                .filter(|(_, pair)| *pair.0 != *pair.1)
            {
                *own = if live.contains(number as u32) {
                    self.algebra.combine(registers[number].kind, *own, theirs, joiner)
                } else {
                    Value::ZERO
                };
            }
            match (&mut frame.caller, &other.caller) {
                (Some(own), Some(theirs)) if !Rc::ptr_eq(own, theirs) => {
                    (frame, other) = (Rc::make_mut(own), theirs)
                }
                _ => return,
            }
        }
    }

    fn join_objects(
        &mut self,
        state: &mut State,
        other: &mut State,
        key: u64,
        joiner: &mut impl Joiner<'a>,
    ) -> Stepped<()> {
        let [own, theirs] = [&state, &other].map(|state| state.objects.get(key).cloned());
        let lives =
            [&own, &theirs].map(|object| object.as_ref().map_or(Term::FALSE, |object| object.live));
        let live = if lives[0] == lives[1] {
            lives[0]
        } else {
            joiner(&mut self.algebra, Some(Kind::BOOL), lives[0], lives[1])
        };
        let (own, theirs) = match (own, theirs) {
            (Some(own), Some(theirs)) => (own, theirs),
            (own, theirs) => {
                state.objects.insert(
                    key,
                    super::cells::Object { live, ..own.or(theirs).expect("a difference") },
                );
                return Ok(());
            }
        };
        let (number, size) =
            (key as u32, self.algebra.combine(Kind::SIZE, own.size, theirs.size, joiner));
        let unit = match (&own.content, &theirs.content) {
            (Content::Array { unit, .. }, _) | (_, Content::Array { unit, .. }) => Some(*unit),
            (Content::Cells { zeroed: one, .. }, Content::Cells { zeroed: two, .. })
                if one != two =>
            {
                let (zeroed, size) =
                    if *one { (&mut *state, own.size) } else { (&mut *other, theirs.size) };
                match size.known().filter(|&size| size <= MOST_ZEROS) {
                    Some(size) => {
                        self.write_out_zeros(zeroed, number, size as u64).map(|()| None)?
                    }
                    None => Some(Kind::BYTE),
                }
            }
            _ => None,
        };
        if let Some(unit) = unit {
            let (one, two) =
                (self.make_array(state, number, unit)?, self.make_array(other, number, unit)?);
            if one.0.bits() != two.0.bits()
                || one.0 != two.0 && self.algebra.encoding != crate::Encoding::Bits
            {
                return declined("two paths use one array with different types");
            }
            let elements =
                if one.1 == two.1 { one.1 } else { joiner(&mut self.algebra, None, one.1, two.1) };
            state.objects.edit(key).content = Content::Array { unit: one.0, elements };
        } else {
            self.join_cells(state, other, number, joiner)?;
        }
        let object = state.objects.edit(key);
        (object.live, object.size) = (live, size);
        Ok(())
    }

    fn write_out_zeros(&mut self, state: &mut State, number: u32, size: u64) -> Stepped<()> {
        for (offset, kind) in self.pieces(state, (number, 0), size)? {
            let value = self.read_at(state, number, offset, kind)?;
            self.write_at(state, number, offset, kind, value)?;
        }
        if let Content::Cells { zeroed, .. } = &mut state.objects.edit(number.into()).content {
            *zeroed = false;
        }
        Ok(())
    }

    fn join_cells(
        &mut self,
        state: &mut State,
        other: &mut State,
        number: u32,
        joiner: &mut impl Joiner<'a>,
    ) -> Stepped<()> {
        let (Content::Cells { cells: own, .. }, Content::Cells { cells: theirs, .. }) =
            (Self::content(state, number), Self::content(other, number))
        else {
            unreachable!("cells")
        };
        let mut places: Vec<(u64, Kind)> = Vec::new();
        for offset in own.differences(theirs) {
            let cells = [own.get(offset), theirs.get(offset)];
            places.extend(
                cells
                    .into_iter()
                    .flatten()
                    .filter(|_| cells[0] != cells[1])
                    .map(|cell| (offset, cell.0)),
            );
        }
        // Where the two sides are cut up differently, the wider cell wins, and else the pointer.
        places.sort_by_key(|&(offset, kind)| {
            (offset, std::cmp::Reverse(self.code.size_of(kind)), kind != Kind::Pointer)
        });
        self.steps += places.len() as u64;
        let mut done = 0;
        for (mut offset, mut kind) in places {
            let end = offset + self.code.size_of(kind);
            if end <= done {
                continue;
            } else if offset < done {
                (offset, kind) = (done, Kind::unsigned(8 * (end - done) as u32));
            }
            let (one, two) = (
                self.read_at(state, number, offset, kind)?,
                self.read_at(other, number, offset, kind)?,
            );
            let value = self.algebra.combine(kind, one, two, joiner);
            self.write_at(state, number, offset, kind, value)?;
            done = end;
        }
        Ok(())
    }

    /// Replaces each term of `state` that can still matter and is no constant by its `image`, which is
    /// also told the name of a variable that holds it.
    pub fn replace_terms(
        &mut self,
        state: &mut State,
        image: &mut impl FnMut(&mut Self, Option<Kind>, Term, Option<&str>) -> Term,
    ) {
        let (code, flow) = (self.code, &*self.question.flow);
        let mut value = |this: &mut Self, kind: Kind, value: Value, name: Option<&str>| {
            let mut part = |this: &mut Self, kind, term: Term| {
                if this.algebra.terms.value(term).is_some() {
                    term
                } else {
                    image(this, kind, term, name)
                }
            };
            match value {
                Value::Known(_) => value,
                Value::Open(term) if this.algebra.sort(kind) != this.algebra.terms.sort(term) => {
                    Value::Open(part(this, None, term))
                }
                Value::Open(term) => Value::Open(part(this, Some(kind), term)),
                Value::Pointer(object, offset) => Value::Pointer(
                    part(this, Some(crate::algebra::OBJECT), object),
                    part(this, Some(kind), offset),
                ),
            }
        };
        let (mut frame, mut is_top) = (Some(&mut state.frame), true);
        while let Some(own) = frame {
            let (live, registers) =
                (flow.live(own.site), &code.procedures[own.site.procedure as usize].registers);
            for ((held, register), number) in own.registers.iter_mut().zip(registers).zip(0..) {
                let name = register.name.filter(|_| is_top).map(|name| code.text(name));
                *held = if live.contains(number) {
                    value(self, register.kind, *held, name)
                } else {
                    Value::ZERO
                };
            }
            (own.key, own.entry) = (None, 0);
            (frame, is_top) = (own.caller.as_mut().map(Rc::make_mut), false);
        }
        for (number, held) in Rc::make_mut(&mut state.globals).iter_mut().enumerate() {
            let name =
                code.globals.get(number).and_then(|global| global.name).map(|name| code.text(name));
            *held = value(self, self.global_kinds[number], *held, name);
        }
        let keys: Vec<u64> = state
            .objects
            .entries()
            .into_iter()
            .filter(|entry| entry.1.writable || matches!(entry.1.content, Content::Array { .. }))
            .map(|entry| entry.0)
            .collect();
        for key in keys {
            let mut object = state.objects.get(key).expect("a key").clone();
            let live = value(self, Kind::BOOL, self.algebra.value(object.live, Kind::BOOL), None);
            (object.live, object.size) =
                (self.algebra.term(live, Kind::BOOL), value(self, Kind::SIZE, object.size, None));
            match &mut object.content {
                Content::Array { elements, unit } => {
                    let Value::Open(replaced) = value(self, *unit, Value::Open(*elements), None)
                    else {
                        unreachable!("an array")
                    };
                    *elements = replaced;
                }
                Content::Cells { cells, .. } => {
                    let open: Vec<_> = cells
                        .entries()
                        .into_iter()
                        .filter(|entry| entry.1.1.known().is_none())
                        .map(|entry| (entry.0, *entry.1))
                        .collect();
                    open.into_iter().for_each(|(offset, (kind, held))| {
                        cells.insert(offset, (kind, value(self, kind, held, None)))
                    });
                }
            }
            state.objects.insert(key, object);
        }
    }
}
