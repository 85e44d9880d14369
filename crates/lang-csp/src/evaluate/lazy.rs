//! Laziness, by speculation (Ennals and Peyton Jones, 2003).
//!
//! What need not be known yet is still computed at once, so that equal arguments give equal states.
//! Only if that nests too deep, or needs something that has been put off, is it put off as well.
//! A tuple or a sequence with such a part has a form of its own, which [`Evaluator::strict`] removes.

use super::{Bindings, Data, Evaluated, Evaluator, Halt, MAX_DEPTH, Value, Values, look_up};
use crate::syntax::{Form, Id, Symbol};
use quod_base::{Stopped, deeper};

/// How deep calls may nest for the sake of a value that may never be needed.
const SPECULATIVE_DEPTH: usize = 500;

/// Work that has been put off.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Suspension {
    /// An expression, with the values of its free variables.
    Expression(Id, Values),
    /// The integers from the first to the last.
    Range(i64, i64),
    /// One sequence after another.
    Joined(Value, Value),
    /// The members of a sequence of sequences.
    Flattened(Value),
    /// What a comprehension gives while the generator at `operand` draws on `source`.
    Drawing { comprehension: Id, operand: usize, source: Value, bindings: Box<[(Symbol, Value)]> },
}

impl Evaluator {
    pub(super) fn suspend(&mut self, work: Suspension) -> Value {
        self.make(Data::Suspended(work.into()))
    }

    /// Whether a part of `value` is not known yet, or has failed.
    #[inline]
    pub(super) fn is_lazy(&self, value: Value) -> bool {
        use Data::*;
        matches!(
            self.data(value),
            Suspended(_) | Later(_) | Failure(..) | Stream(..) | LazyTuple(_)
        )
    }

    /// Runs `work`, which may end in [`Halt::Postponed`] but not go on for ever.
    pub(super) fn speculate<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Evaluated<T>,
    ) -> Evaluated<T> {
        if self.speculation.is_some() {
            return work(self);
        }
        self.speculation = Some(self.depth + SPECULATIVE_DEPTH);
        let result = work(self);
        self.speculation = None;
        result
    }

    /// What stands for `expression` until it is needed: its value, its failure or the work on it.
    pub fn lazily(&mut self, expression: Id, bindings: &mut Bindings) -> Evaluated {
        if let Form::Local(symbol) = self.script.nodes[expression].form {
            return Ok(self.settled(look_up(bindings, symbol)));
        }
        let length = bindings.len();
        let result = self.speculate(|this| this.shallow(expression, bindings));
        bindings.truncate(length);
        match result {
            Err(Halt::Failure(blamed, why)) => {
                Ok(self.make(Data::Failure(blamed.unwrap_or(expression), why)))
            }
            Err(Halt::Postponed) => {
                let values = self.captured(expression, bindings);
                Ok(self.suspend(Suspension::Expression(expression, values)))
            }
            other => other,
        }
    }

    /// The most evaluated form of `value` that is known. States hold this, so that they forget how
    /// their values were computed.
    #[inline]
    pub(super) fn settled(&self, mut value: Value) -> Value {
        // From a suspension to its outermost form, and from that to the strict one.
        for _ in 0..if self.forced.is_empty() { 0 } else { 2 } {
            value = self.forced.get(&value).copied().unwrap_or(value);
        }
        value
    }

    pub(super) fn captured(&self, expression: Id, bindings: &Bindings) -> Values {
        let free = self.script.nodes[expression].free.iter();
        free.map(|&symbol| self.settled(look_up(bindings, symbol))).collect()
    }

    /// The bindings from which `values` were [captured](Self::captured).
    pub fn restored(&self, expression: Id, values: &[Value]) -> Bindings {
        self.script.nodes[expression].free.iter().copied().zip(values.iter().copied()).collect()
    }

    /// `value` as far as its outermost form. It stays [`Data::Later`] while its call is under way.
    #[inline]
    pub fn needed(&mut self, value: Value) -> Evaluated {
        match self.data(value) {
            Data::Suspended(_) | Data::Later(_) | Data::Failure(..) => self.force(value),
            _ => Ok(value),
        }
    }

    fn force(&mut self, first: Value) -> Evaluated {
        let mut value = first;
        loop {
            self.poll()?;
            value = match self.data(value).clone() {
                Data::Failure(blamed, why) => return Err(Halt::Failure(Some(blamed), why)),
                Data::Later(call) => match self.called_if_complete(call)? {
                    same if same == value => return Ok(value),
                    result => result,
                },
                Data::Suspended(_) if let Some(&known) = self.forced.get(&value) => known,
                Data::Suspended(_) if self.speculation.is_some() => return Err(Halt::Postponed),
                Data::Suspended(_) if self.depth >= MAX_DEPTH => {
                    let why = format!("values wait for one another more than {MAX_DEPTH} deep");
                    return Err(Stopped::Declined(why).into());
                }
                Data::Suspended(work) => {
                    self.depth += 1;
                    let result = deeper(|| self.resume(&work));
                    self.depth -= 1;
                    *self.forced.entry(value).or_insert(result?)
                }
                _ => break,
            };
        }
        self.forced.insert(first, value);
        Ok(value)
    }

    fn resume(&mut self, work: &Suspension) -> Evaluated {
        match *work {
            Suspension::Expression(expression, ref values) => {
                self.shallow(expression, &mut self.restored(expression, values))
            }
            Suspension::Range(first, last) => Ok(self.counting(first, last)),
            Suspension::Joined(left, right) => self.join(left, right),
            Suspension::Flattened(sequences) => self.flatten(sequences),
            Suspension::Drawing { comprehension, operand, source, ref bindings } => {
                let mut members = Vec::new();
                let rest = self.draw(
                    comprehension,
                    operand,
                    source,
                    &mut bindings.to_vec(),
                    &mut members,
                )?;
                Ok(self.stream(&members, rest))
            }
        }
    }

    pub(super) fn tuple(&mut self, parts: Values) -> Value {
        let is_lazy = parts.iter().any(|&part| self.is_lazy(part));
        self.make(if is_lazy { Data::LazyTuple(parts) } else { Data::Tuple(parts) })
    }

    /// `value` with all its parts evaluated, so that its handle tells it from other values.
    #[inline]
    pub fn strict(&mut self, value: Value) -> Evaluated {
        if self.is_lazy(value) { deeper(|| self.complete(value)) } else { Ok(value) }
    }

    fn complete(&mut self, value: Value) -> Evaluated {
        let value = self.needed(value)?;
        let (parts, make): (_, fn(Values) -> Data) = match self.data(value).clone() {
            _ if let Some(&known) = self.forced.get(&value).filter(|&&own| !self.is_lazy(own)) => {
                return Ok(known);
            }
            Data::LazyTuple(parts) => (parts.to_vec(), Data::Tuple),
            Data::Stream(..) => (self.spine(value)?, Data::Sequence),
            _ => return Ok(value),
        };
        if self.depth >= MAX_DEPTH {
            return Err(
                Stopped::Declined(format!("a value is nested more than {MAX_DEPTH} deep")).into()
            );
        }
        self.depth += 1;
        let parts: Evaluated<Values> = parts.into_iter().map(|part| self.strict(part)).collect();
        self.depth -= 1;
        let parts = parts?;
        let is_final = !parts.iter().any(|&part| self.is_lazy(part));
        let whole = self.make(make(parts));
        self.forced.extend(is_final.then_some((value, whole)));
        Ok(whole)
    }
}
