//! The values of formulas. One that is not known is a range, and what that leaves open is guessed.

use crate::code::{Cell, Code, FEW, Fault, Formula, Location, Node};
use crate::scalar::{Operator, Scalar};

/// Why a computation does not go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Halt {
    Fault(Fault),
    /// It needs a guess among so many outcomes.
    Guess(u32),
    /// It needs a number of which too little is known.
    Vague,
    /// A claim reads a variable that has no value.
    Absent,
}

/// The least and the greatest value that something may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Span(i64, i64);

impl Span {
    fn of(value: i64) -> Self {
        Self(value, value)
    }

    fn any(scalar: Scalar) -> Self {
        Self(scalar.range().0, scalar.range().1)
    }

    pub fn known(self) -> Option<i64> {
        (self.0 == self.1).then_some(self.0)
    }
}

/// What formulas are evaluated in.
pub(super) trait World {
    fn code(&self) -> &Code;

    fn variable(&self, variable: u32) -> Result<&[Cell], Halt>;

    /// The outcome of the next guess among `count`.
    fn guess(&mut self, count: u32) -> Result<u32, Halt>;

    /// The truth of a node that only claims have.
    fn observe(&self, node: &Node) -> bool;

    /// What `cells`, of which some are not known, stand for.
    fn vague(&self, _cells: &[Cell]) -> Result<(), Halt> {
        Ok(())
    }

    fn number(&mut self, formula: &Formula) -> Result<i64, Halt> {
        self.value(formula)?.known().ok_or(Halt::Vague)
    }

    fn truth(&mut self, formula: &Formula) -> Result<bool, Halt> {
        match self.value(formula)?.known() {
            Some(value) => Ok(value != 0),
            None => Ok(self.guess(2)? == 0),
        }
    }

    fn read(&mut self, location: &Location, size: usize) -> Result<&[Cell], Halt> {
        let offset = self.number(&location.offset)? as usize;
        let cells =
            location.variable.map_or(Ok(&self.code().constants[..]), |own| self.variable(own))?;
        cells.get(offset..).and_then(|rest| rest.get(..size)).ok_or(Halt::Vague)
    }

    #[inline]
    fn value(&mut self, formula: &Formula) -> Result<Span, Halt> {
        match formula {
            Formula::Constant(value) => Ok(Span::of(*value)),
            Formula::Node(node) => self.compute(node),
        }
    }

    fn compute(&mut self, node: &Node) -> Result<Span, Halt> {
        match node {
            Node::Load(scalar, location) => {
                let cells = self.read(location, scalar.size())?;
                if let Some(value) = scalar.read(cells) {
                    return Ok(Span::of(value));
                }
                let cells = cells.to_vec();
                self.vague(&cells).map(|()| Span::any(*scalar))
            }
            &Node::Dyadic(operator, scalar, [ref left, ref right]) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                match left.known().zip(right.known()) {
                    Some((left, right)) => {
                        operator.apply(scalar, left, right).map(Span::of).map_err(Halt::Fault)
                    }
                    None => self.risk(estimate(operator, scalar, left, right)),
                }
            }
            &Node::Convert { from, to, rounding, ref operand } => {
                let (span, room) = (self.value(operand)?, Span::any(to));
                match span.known() {
                    Some(value) => {
                        from.convert(to, rounding, value).map(Span::of).map_err(Halt::Fault)
                    }
                    None if Scalar::always_fits(from, to) && to.is_real() => Ok(room),
                    None if from.is_real() => self.risk((room, Some(Fault::Overflow))),
                    None if room.0 <= span.0 && span.1 <= room.1 => Ok(span),
                    None => self.risk((room, Some(Fault::Overflow))),
                }
            }
            Node::Below(fault, [value, limit]) => {
                let (span, limit) = (self.value(value)?, self.number(limit)?);
                let (first, last) = (span.0.max(0), span.1.min(limit.saturating_sub(1)));
                if first > last {
                    return Err(Halt::Fault(*fault));
                } else if last - first >= FEW as i64 {
                    return Err(Halt::Vague);
                }
                let count = (last - first + 1) as u32 + u32::from(Span(first, last) != span);
                let value = first + if count == 1 { 0 } else { self.guess(count)?.into() };
                (value <= last).then_some(Span::of(value)).ok_or(Halt::Fault(*fault))
            }
            Node::Junction(is_and, parts) => {
                let mut otherwise = Ok(Span::of((*is_and).into()));
                for part in parts {
                    match self.truth(part) {
                        Ok(truth) if truth == *is_and => {}
                        Err(Halt::Absent) => otherwise = Err(Halt::Absent),
                        other => return other.map(|truth| Span::of(truth.into())),
                    }
                }
                otherwise
            }
            Node::Pick(table, position) => {
                let position = self.number(position)? as usize;
                self.value(table.get(position).ok_or(Halt::Vague)?)
            }
            Node::Clock => Ok(Span::any(Scalar::Int32)),
            Node::At(_) | Node::Used(_) => Ok(Span::of(self.observe(node).into())),
        }
    }

    fn risk(&mut self, (span, fault): (Span, Option<Fault>)) -> Result<Span, Halt> {
        match fault {
            Some(fault) if self.guess(2)? == 1 => Err(Halt::Fault(fault)),
            _ => Ok(span),
        }
    }
}

/// What the operator may give for operands in these ranges, and how it may fail.
fn estimate(operator: Operator, scalar: Scalar, left: Span, right: Span) -> (Span, Option<Fault>) {
    use Operator::*;
    let room = Span::any(scalar);
    let corners = |combine: fn(i128, i128) -> i128| {
        let all = [left.0, left.1]
            .map(|left| [right.0, right.1].map(|right| combine(left.into(), right.into())));
        let all = all.as_flattened().iter();
        let ends =
            [all.clone().min(), all.max()].map(|end| scalar.fit(*end.expect("four corners")).ok());
        Some(Span(ends[0]?, ends[1]?))
    };
    let exact = match operator {
        _ if operator.is_comparison() => {
            let outcomes = [
                (left.0 < right.1, 0),
                (left.0 <= right.1 && right.0 <= left.1, 1),
                (left.1 > right.0, 2),
            ];
            let can_be = |truth: i64| {
                scalar.is_real()
                    || operator == After
                    || outcomes
                        .iter()
                        .any(|&(may, own)| may && operator.apply(scalar, own, 1) == Ok(truth))
            };
            return (Span(i64::from(!can_be(0)), i64::from(can_be(1))), None);
        }
        _ if scalar.is_real() => return (room, Some(Fault::InvalidReal)),
        Divide | Remainder if right.0 <= 0 && 0 <= right.1 => {
            return (room, Some(Fault::DivisionByZero));
        }
        ShiftLeft | ShiftRight if right.0 < 0 || right.1 > 8 * scalar.size() as i64 => {
            return (room, Some(Fault::Shift));
        }
        Add | Plus => corners(|left, right| left + right),
        Subtract | Minus => corners(|left, right| left - right),
        Multiply | Times => corners(|left, right| left * right),
        Divide => corners(|left, right| left / right),
        Remainder => {
            let most = (right.0.unsigned_abs().max(right.1.unsigned_abs()) - 1) as i64;
            Some(Span(left.0.clamp(-most, 0), left.1.clamp(0, most)))
        }
        And => [left, right]
            .iter()
            .filter(|side| side.0 >= 0)
            .map(|side| side.1)
            .min()
            .map(|most| Span(0, most)),
        ShiftRight if right.0 > 0 => {
            ShiftRight.apply(scalar, scalar.wrap(-1), right.0).ok().map(|most| Span(0, most))
        }
        _ => None,
    };
    let is_checked = matches!(operator, Add | Subtract | Multiply | Divide);
    (exact.unwrap_or(room), (exact.is_none() && is_checked).then_some(Fault::Overflow))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_estimate_covers_every_outcome() {
        let mut random = fastrand::Rng::with_seed(7);
        let marks = "+ - * / \\ PLUS MINUS TIMES /\\ \\/ >< << >> = <> < <= > >= AFTER";
        for operator in marks.split(' ').filter_map(Operator::named) {
            for scalar in [Scalar::Byte, Scalar::Int16, Scalar::Int64].repeat(700) {
                let (least, greatest) = scalar.range();
                let mut span = || {
                    let mut end = || {
                        [least, greatest, random.i64(-9..=9).max(least)][random.usize(..6).min(2)]
                    };
                    let ends = [end(), end()];
                    let span = Span(ends[0].min(ends[1]), ends[0].max(ends[1]));
                    (span, [span.0, span.1, random.i64(span.0..=span.1)][random.usize(..3)])
                };
                let ((lefts, left), (rights, right)) = (span(), span());
                let (span, fault) = estimate(operator, scalar, lefts, rights);
                match operator.apply(scalar, left, right) {
                    Ok(value) => {
                        assert!((span.0..=span.1).contains(&value), "{left} {operator:?} {right}")
                    }
                    Err(_) => assert!(fault.is_some(), "{left} {operator:?} {right}"),
                }
                assert!(fault.is_none() || operator.can_fail(scalar, rights.known()));
            }
        }
    }
}
