//! Sequences, of which only the start may be known.

use super::lazy::Suspension;
use super::{Bindings, Data, Evaluated, Evaluator, Halt, Value, Values, within_limit};
use crate::syntax::{Form, Id};
use quod_base::deeper;

/// How many members of an endless range are made at a time.
const STRIDE: i64 = 16;

/// What is left of a sequence that is being read.
pub(super) struct Cursor {
    known: Values,
    taken: usize,
    rest: Option<Value>,
}

impl Cursor {
    pub fn new(sequence: Value) -> Self {
        Self { known: Values::default(), taken: 0, rest: Some(sequence) }
    }

    /// The next member, which may not be evaluated yet.
    pub fn next(&mut self, evaluator: &mut Evaluator) -> Evaluated<Option<Value>> {
        while self.taken == self.known.len() {
            let Some(rest) = self.rest else { return Ok(None) };
            evaluator.poll()?;
            ((self.known, self.rest), self.taken) = (evaluator.split(rest)?, 0);
        }
        self.taken += 1;
        Ok(Some(self.known[self.taken - 1]))
    }

    pub fn remainder(&self, evaluator: &mut Evaluator) -> Value {
        evaluator.stream(&self.known[self.taken..], self.rest)
    }
}

impl Evaluator {
    /// `members`, and then the sequence `rest`.
    pub(super) fn stream(&mut self, members: &[Value], rest: Option<Value>) -> Value {
        match rest {
            Some(rest) if members.is_empty() => rest,
            None if !members.iter().any(|&member| self.is_lazy(member)) => {
                self.make(Data::Sequence(members.into()))
            }
            _ => self.make(Data::Stream(members.into(), rest)),
        }
    }

    /// The first members of `sequence`, and what follows them. If something does, there is a member.
    fn split(&mut self, sequence: Value) -> Evaluated<(Values, Option<Value>)> {
        let sequence = self.needed(sequence)?;
        match self.data(sequence) {
            Data::Sequence(members) => Ok((members.clone(), None)),
            Data::Stream(members, rest) => Ok((members.clone(), *rest)),
            _ => self.expected("a sequence", sequence),
        }
    }

    /// All members, which may not be evaluated yet.
    pub(super) fn spine(&mut self, sequence: Value) -> Evaluated<Vec<Value>> {
        let (mut members, mut rest) = (Vec::new(), Some(sequence));
        while let Some(more) = rest {
            self.poll()?;
            let known;
            (known, rest) = self.split(more)?;
            members.extend_from_slice(&known);
            within_limit(members.len())?;
        }
        Ok(members)
    }

    pub(super) fn length(&mut self, sequence: Value) -> Evaluated<i64> {
        Ok(match self.data(sequence) {
            Data::Sequence(members) => members.len(),
            _ => self.spine(sequence)?.len(),
        } as i64)
    }

    /// The range from `first` to `last`, which is not empty.
    pub(super) fn counting(&mut self, first: i64, last: i64) -> Value {
        let end = last.min(first.saturating_add(STRIDE));
        let members = self.integers(first, end);
        let rest = (end < last).then(|| self.suspend(Suspension::Range(end + 1, last)));
        self.stream(&members, rest)
    }

    pub(super) fn join(&mut self, left: Value, right: Value) -> Evaluated {
        let (start, middle) = self.split(left)?;
        let right = self.settled(right);
        let (end, rest) = match (middle, self.data(right)) {
            (Some(middle), _) => {
                (Values::default(), Some(self.suspend(Suspension::Joined(middle, right))))
            }
            (_, Data::Suspended(_) | Data::Later(_) | Data::Failure(..)) => {
                (Values::default(), Some(right))
            }
            _ => self.split(right)?,
        };
        within_limit(start.len() + end.len())?;
        Ok(self.stream(&[start, end].concat(), rest))
    }

    pub(super) fn flatten(&mut self, sequences: Value) -> Evaluated {
        let ((parts, rest), mut members) = (self.split(sequences)?, Vec::new());
        for (position, &part) in parts.iter().enumerate() {
            if self.is_lazy(part) {
                let later = self.stream(&parts[position + 1..], rest);
                let later = self.suspend(Suspension::Flattened(later));
                let rest = self.suspend(Suspension::Joined(part, later));
                return Ok(self.stream(&members, Some(rest)));
            }
            members.extend_from_slice(&self.sequence(part)?);
            within_limit(members.len())?;
        }
        let rest = rest.map(|rest| self.suspend(Suspension::Flattened(rest)));
        Ok(self.stream(&members, rest))
    }

    /// Adds to `members` what the statements of `comprehension` from `operand` on give, and returns
    /// the rest if some is put off.
    pub(super) fn produce(
        &mut self,
        comprehension: Id,
        operand: usize,
        bindings: &mut Bindings,
        members: &mut Vec<Value>,
    ) -> Evaluated<Option<Value>> {
        let script = self.script.clone();
        let node = &script.nodes[comprehension];
        let Some(&statement) = node.operands.get(operand) else {
            let Form::Collect(_, count) = node.form else { unreachable!("a comprehension") };
            for &head in &node.operands[..count] {
                members.push(self.lazily(head, bindings)?);
            }
            return within_limit(members.len()).map(|()| None);
        };
        if let Some((_, source)) = script.generator(statement) {
            let mut drawn = self.shallow(source, bindings)?;
            if matches!(self.data(drawn), Data::Set(_) | Data::Huge(_)) {
                let ordered = self.in_order(drawn).map_err(|halt| halt.at(source))?;
                drawn = self.make(Data::Sequence(ordered));
            }
            self.draw(comprehension, operand, drawn, bindings, members)
        } else if self.truth(statement, bindings)? {
            deeper(|| self.produce(comprehension, operand + 1, bindings, members))
        } else {
            Ok(None)
        }
    }

    /// The same, where the generator at `operand` draws on `source`.
    pub(super) fn draw(
        &mut self,
        comprehension: Id,
        operand: usize,
        source: Value,
        bindings: &mut Bindings,
        members: &mut Vec<Value>,
    ) -> Evaluated<Option<Value>> {
        let statement = self.script.nodes[comprehension].operands[operand];
        let (pattern, written) = self.script.generator(statement).expect("a generator");
        let (known, rest) = self.split(source).map_err(|halt| halt.at(written))?;
        let (length, mut unread, mut inner) = (bindings.len(), &known[..], None);
        while let (Some((&drawn, later)), None) = (unread.split_first(), inner) {
            self.poll()?;
            let (count, is_first) = (members.len(), unread.len() == known.len());
            let mut turn = |this: &mut Self| match this.matches(pattern, drawn, bindings)? {
                true => deeper(|| this.produce(comprehension, operand + 1, bindings, members)),
                false => Ok(None),
            };
            // Only the first turn is sure to be needed.
            let result = if is_first { turn(self) } else { self.speculate(turn) };
            bindings.truncate(length);
            match result {
                Err(Halt::Failure(..) | Halt::Postponed) if !is_first => {
                    members.truncate(count);
                    break;
                }
                other => (inner, unread) = (other?, later),
            }
        }
        if unread.is_empty() && rest.is_none() {
            return Ok(inner);
        }
        let (source, bindings) = (self.stream(unread, rest), bindings[..].into());
        let later = self.suspend(Suspension::Drawing { comprehension, operand, source, bindings });
        Ok(Some(inner.map_or(later, |inner| self.suspend(Suspension::Joined(inner, later)))))
    }
}
