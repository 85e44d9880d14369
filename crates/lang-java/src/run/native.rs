//! The native methods of `Model.java`, which says what each does.

use super::arithmetic::{Operand, decimal};
use super::machine::{Machine, Trap, enter};
use super::state::Record;
use super::view::{AWAITED, FIRST_FRAME, HASH_SHIFT, OBJECT, SHARED, TIMED, TOP, UNTIMED, WAITING};
use crate::code::{HASHES, HEAP, Native, Slot};

const MOST_THREADS: usize = 4096;
const LONGEST_STRING: usize = 1 << 20;

impl Machine<'_> {
    fn string(&mut self, units: impl IntoIterator<Item = u16>) -> Result<Slot, Trap> {
        let units = Vec::from_iter(units);
        if units.len() > LONGEST_STRING {
            return Err(self.decline(&format!("a string has over {LONGEST_STRING} characters")));
        }
        let text = self.constants.text(units);
        Ok(self.allocate(vec![self.program.known.string.into(), text]))
    }

    fn spawn(&mut self, object: Slot) -> Result<(), Trap> {
        let is_free =
            |(own, record): (usize, &Record)| own != self.thread && record.slots().is_empty();
        let number = self
            .state
            .threads
            .iter()
            .enumerate()
            .position(is_free)
            .unwrap_or(self.state.threads.len());
        if number >= MOST_THREADS {
            return Err(self.decline(&format!("over {MOST_THREADS} threads are started")));
        }
        let mut stack = vec![0; FIRST_FRAME];
        stack[OBJECT] = object;
        stack.push(object);
        enter(self.program, &mut stack, self.program.known.live);
        self.publish(object);
        self.state
            .threads
            .resize(self.state.threads.len().max(number + 1), Record::new(Vec::new()));
        self.state.threads[number] = Record::new(stack);
        self.started.push(number);
        self.is_alone = false;
        Ok(())
    }

    /// Runs the method whose arguments start at `first`, and pushes its result.
    pub(super) fn native(
        &mut self,
        native: Native,
        first: usize,
        outcome: u32,
    ) -> Result<(), Trap> {
        let [one, two, three] =
            [0, 1, 2].map(|position| self.stack.get(first + position).copied().unwrap_or(0));
        let view = self.view();
        let result = match native {
            Native::Step | Native::When => 0,
            Native::Choose => outcome.into(),
            Native::Current => {
                self.stack[OBJECT] |= one;
                self.stack[OBJECT]
            }
            Native::Spawn => self.spawn(one).map(|()| 0)?,
            Native::Exit => {
                self.state.threads.fill(Record::new(Vec::new()));
                self.state.locks.change().clear();
                self.started.clear();
                self.stack[TOP] = 0;
                0
            }
            Native::Fail => {
                self.fail(one);
                0
            }
            Native::Place => view.place(&self.stack).0.unwrap_or(u32::MAX).into(),
            Native::Holds => (view.holder(one) == Some(self.thread)).into(),
            Native::IsInUse => {
                (view.holder(one).is_some() || !view.waiters(one).0.is_empty()).into()
            }
            Native::Release => {
                (self.stack[AWAITED], self.stack[WAITING]) =
                    (one, if two == 0 { UNTIMED } else { TIMED });
                self.lock(one, i64::MIN)
            }
            Native::Regain => {
                self.lock(one, two as i64);
                self.stack[AWAITED] = 0;
                (std::mem::take(&mut self.stack[WAITING]) == 0).into()
            }
            Native::Wake => {
                let (waiters, _) = view.waiters(one);
                for (&waiter, _) in
                    waiters.iter().zip(0..).filter(|&(_, position)| two != 0 || position == outcome)
                {
                    self.state.threads[waiter].change()[WAITING] = 0;
                }
                0
            }
            Native::Mentions => {
                view.text(one).split(' ').any(|name| self.program.mentioned.contains(name)).into()
            }
            Native::Unmodelled => return Err(self.unmodelled(&view.text(one))),
            Native::Intern => {
                let object = [&[view.class_number(one).into()], &view.object(one)[1..]].concat();
                self.constants.intern(object)
            }
            Native::ClassOf => {
                let class = view.class_number(one);
                self.constants.intern(vec![self.program.known.class.into(), class.into()])
            }
            Native::NameOf => {
                let class = &self.program.classes[one as usize];
                let name = self
                    .program
                    .full_names
                    .get(&class.name)
                    .unwrap_or(&class.name)
                    .replace('/', ".");
                self.string(name.encode_utf16())?
            }
            Native::Hash if one & HEAP == 0 => {
                let slots = view.object(one);
                let own = if slots[0] == self.program.known.string.into() {
                    view.units(one).len() as Slot
                } else {
                    slots.last().copied().unwrap_or(0)
                };
                (slots[0] << 16 ^ own ^ 1 << 30) & 0x7fff_ffff
            }
            Native::Hash => {
                if view.object(one)[0] >> HASH_SHIFT == 0 {
                    self.state.globals.change()[HASHES] += 1;
                    let hash = self.state.globals.slots()[HASHES];
                    self.change(one)[0] |= hash << HASH_SHIFT;
                }
                self.view().object(one)[0] >> HASH_SHIFT
            }
            Native::Copy => {
                let mut slots = view.object(one).to_vec();
                slots[0] %= SHARED;
                self.allocate(slots)
            }
            Native::Blank => self.array(view.class_number(one), &[two])?,
            Native::Same => {
                self.stack.extend_from_within(first..);
                return Ok(());
            }
            Native::Text => self.string(Vec::from_iter(
                view.object(one)[1 + two as usize..][..three as usize]
                    .iter()
                    .map(|&unit| unit as u16),
            ))?,
            Native::Length => view.units(one).len() as Slot,
            Native::CharAt => view.units(one)[two as usize].into(),
            Native::Concat => self.string([view.units(one), view.units(two)].concat())?,
            Native::Decimal => {
                let number = f64::from_bits(one << 32 | two);
                self.string(
                    decimal(&if three == 0 {
                        format!("{number:e}")
                    } else {
                        format!("{:e}", number as f32)
                    })
                    .encode_utf16(),
                )?
            }
            Native::Real => {
                let operation =
                    [f64::sqrt, f64::floor, f64::ceil, f64::round_ties_even][three as usize];
                operation(f64::from_bits(one << 32 | two)).push(&mut self.stack);
                return Ok(());
            }
        };
        self.stack.push(result);
        Ok(())
    }
}
