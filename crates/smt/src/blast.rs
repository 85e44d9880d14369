//! Bit-blasting: terms of finite sorts become gates. Arrays are laid out element by element.

use crate::arithmetic::{self as word, sign};
use crate::float;
use quod_base::{Budget, Map, Stopped};
use quod_sat::{Aig, Lit};
use quod_term::{BitsOp, FloatOp, Op, Sort, Term, Terms};
use std::ops::Range;

/// The most bits that one term may have.
const MAX_BITS: u64 = 1 << 20;
/// The most gates, and the most remembered bits, that one graph may have.
const MAX_SIZE: usize = 1 << 26;

/// Translates terms into one growing graph, each term once.
#[derive(Default)]
pub struct Blaster {
    /// The gates built so far. Each variable met has become inputs.
    pub aig: Aig,
    /// What those inputs must satisfy to encode values: a NaN has only one encoding. Whoever uses
    /// the gates must demand these.
    pub conditions: Vec<Lit>,
    budget: Budget,
    places: Map<Term, Range<u32>>,
    bits: Vec<Lit>,
}

impl Blaster {
    /// A blaster that polls `budget` between terms.
    pub fn new(budget: Budget) -> Self {
        Self { budget, ..Self::default() }
    }

    /// Whether terms of this sort can be blasted.
    pub fn handles(sort: Sort) -> bool {
        sort.bit_count().is_some_and(|bits| bits <= MAX_BITS)
    }

    /// The bits of `term`, if it has been blasted, in the order of [`quod_term::Value::to_bits`].
    pub fn known(&self, term: Term) -> Option<&[Lit]> {
        self.places.get(&term).map(|place| &self.bits[place.start as usize..place.end as usize])
    }

    /// The bits of `term`.
    pub fn blast(&mut self, terms: &Terms, term: Term) -> Result<&[Lit], Stopped> {
        if !self.places.contains_key(&term) {
            self.blast_in_order(
                terms,
                &terms.subterms_until([term], |term| self.places.contains_key(&term)),
            )?;
        }
        Ok(self.known(term).expect("just blasted"))
    }

    /// The literal of a formula.
    pub fn literal(&mut self, terms: &Terms, formula: Term) -> Result<Lit, Stopped> {
        Ok(self.blast(terms, formula)?[0])
    }

    /// Blasts new terms, each of which comes after its arguments.
    pub fn blast_in_order(&mut self, terms: &Terms, order: &[Term]) -> Result<(), Stopped> {
        self.places.reserve(order.len());
        for &term in order {
            let start = self.bits.len() as u32;
            if let Some(literal) = self.connective(terms, term) {
                self.bits.push(literal);
            } else {
                self.budget.poll()?;
                let bits = self.word(terms, term)?;
                self.bits.extend(bits);
            }
            self.places.insert(term, start..self.bits.len() as u32);
        }
        Ok(())
    }

    /// The short way for the terms that make up nearly all of a bit-level circuit.
    fn connective(&mut self, terms: &Terms, term: Term) -> Option<Lit> {
        let literal = |argument: &Term| self.bits[self.places[argument].start as usize];
        match (terms.op(term), terms.arguments(term)) {
            (Op::Not, [inner]) => Some(!literal(inner)),
            (Op::And, [left, right]) => Some(self.aig.and(literal(left), literal(right))),
            (Op::Or, [left, right]) => Some(self.aig.or(literal(left), literal(right))),
            _ => None,
        }
    }

    fn word(&mut self, terms: &Terms, term: Term) -> Result<Vec<Lit>, Stopped> {
        let sort = terms.sort(term);
        let Some(width) =
            sort.bit_count().filter(|_| Self::handles(sort)).map(|bits| bits as usize)
        else {
            return Err(Stopped::Declined(format!(
                "values of sort {sort} cannot be turned into bits"
            )));
        };
        if self.aig.count().max(self.bits.len()) + gate_estimate(terms, term, width) > MAX_SIZE {
            return Err(Stopped::Declined(format!(
                "turning the model into bits needs over {MAX_SIZE} gates"
            )));
        }
        let place = |argument| &self.places[argument];
        let arguments: Vec<&[Lit]> = (terms.arguments(term).iter().map(place))
            .map(|place| &self.bits[place.start as usize..place.end as usize])
            .collect();
        let aig = &mut self.aig;
        Ok(match terms.op(term) {
            Op::Variable(_) => {
                let bits: Vec<Lit> = (0..width).map(|_| aig.input()).collect();
                self.conditions.extend(float::conditions(aig, sort, &bits));
                bits
            }
            Op::Constant(_) => terms
                .value(term)
                .expect("a constant")
                .to_bits()
                .into_iter()
                .map(Lit::from)
                .collect(),
            Op::Not => word::invert(arguments[0]),
            Op::And => vec![aig.all(&arguments.concat())],
            Op::Or => vec![aig.any(&arguments.concat())],
            Op::Equal => vec![word::equal(aig, arguments[0], arguments[1])],
            Op::Ite => word::choose(aig, arguments[0][0], arguments[1], arguments[2]),
            Op::Bits(op) => operation(aig, op, arguments[0], arguments[arguments.len() - 1]),
            Op::Float(op) => {
                float::operation(aig, op, terms.sort(terms.arguments(term)[0]), &arguments)
            }
            Op::Select => word::select(aig, arguments[0], arguments[1]),
            Op::Store => word::store(aig, arguments[0], arguments[1], arguments[2], Lit::TRUE),
            Op::Fill => arguments[1].repeat(width / arguments[1].len()),
            Op::Number(_) => unreachable!("numbers are declined before their users"),
        })
    }
}

/// Roughly the gates of the operators that are not linear in their width.
fn gate_estimate(terms: &Terms, term: Term, width: usize) -> usize {
    use BitsOp::*;
    match terms.op(term) {
        Op::Float(FloatOp::Remainder) if let Sort::Float(format) = terms.sort(term) => {
            (20 * width) << format.exponent()
        }
        Op::Bits(
            Multiply | UnsignedDivide | UnsignedRemainder | SignedDivide | SignedRemainder
            | SignedModulo,
        ) => 5 * width * width,
        _ => width,
    }
}

/// `right` is `left` again for an operator with one argument.
fn operation(aig: &mut Aig, op: BitsOp, left: &[Lit], right: &[Lit]) -> Vec<Lit> {
    match op {
        BitsOp::Not => word::invert(left),
        BitsOp::And => word::bitwise(aig, left, right, Aig::and),
        BitsOp::Or => word::bitwise(aig, left, right, Aig::or),
        BitsOp::Xor => word::bitwise(aig, left, right, Aig::xor),
        BitsOp::Negate => word::negate_if(aig, Lit::TRUE, left),
        BitsOp::Add => word::add(aig, left, right, Lit::FALSE).0,
        BitsOp::Subtract => word::subtract(aig, left, right).0,
        BitsOp::Multiply => word::multiply(aig, left, right),
        BitsOp::UnsignedDivide => word::divide(aig, left, right).0,
        BitsOp::UnsignedRemainder => word::divide(aig, left, right).1,
        BitsOp::SignedDivide => word::signed_divide(aig, left, right).0,
        BitsOp::SignedRemainder => word::signed_divide(aig, left, right).1,
        BitsOp::SignedModulo => word::signed_modulo(aig, left, right),
        BitsOp::ShiftLeft => word::shift_left(aig, left, right),
        BitsOp::ShiftRight => word::shift_right(aig, left, right, Lit::FALSE),
        BitsOp::SignedShiftRight => word::shift_right(aig, left, right, sign(left)),
        BitsOp::UnsignedLess => vec![word::less(aig, left, right)],
        BitsOp::SignedLess => vec![word::signed_less(aig, left, right)],
        BitsOp::Concat => [right, left].concat(),
        BitsOp::Extract { high, low } => left[low as usize..=high as usize].to_vec(),
        BitsOp::ZeroExtend(more) => [left, &vec![Lit::FALSE; more as usize]].concat(),
        BitsOp::SignExtend(more) => [left, &vec![sign(left); more as usize]].concat(),
        BitsOp::ToInt | BitsOp::FromInt(_) => {
            unreachable!("integers are declined before their users")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use quod_term::Value;

    /// Compares the gates of `op` with the evaluator, on every combination of arguments.
    fn agrees(op: Op, sorts: &[Sort]) {
        let mut terms = Terms::new();
        let variables: Vec<Term> = sorts.iter().map(|&sort| terms.variable("x", sort)).collect();
        let term = terms.apply(op, &variables);
        let mut blaster = Blaster::default();
        let outputs = blaster.blast(&terms, term).unwrap().to_vec();
        let inputs = blaster
            .aig
            .count()
            .min(sorts.iter().map(|sort| sort.bit_count().unwrap() as usize).sum());
        for pattern in 0..1u64 << inputs {
            let mut words = vec![0; blaster.aig.count()];
            (0..inputs).for_each(|input| words[input + 1] = pattern >> input & 1);
            blaster.aig.simulate(&mut words);
            let value = |term, bits: &[Lit]| {
                let bits: Vec<bool> =
                    bits.iter().map(|&bit| Aig::word(&words, bit) & 1 == 1).collect();
                Value::from_bits(terms.sort(term), &bits)
            };
            let expected =
                terms.evaluate(term, |variable| value(variable, blaster.known(variable).unwrap()));
            assert_eq!(value(term, &outputs), expected, "{op:?} on {sorts:?}, pattern {pattern:b}");
        }
    }

    #[test]
    fn every_bit_vector_operator_agrees_with_the_evaluator() {
        use BitsOp::*;
        for width in 1..=5 {
            let sort = Sort::Bits(width);
            for op in [
                Not,
                Negate,
                Extract { high: width - 1, low: width / 2 },
                ZeroExtend(2),
                SignExtend(2),
            ] {
                agrees(op.into(), &[sort]);
            }
            let division =
                [UnsignedDivide, UnsignedRemainder, SignedDivide, SignedRemainder, SignedModulo];
            let others = [And, Or, Xor, Add, Subtract, Multiply, UnsignedLess, SignedLess, Concat];
            for op in
                division.into_iter().chain([ShiftLeft, ShiftRight, SignedShiftRight]).chain(others)
            {
                agrees(op.into(), &[sort, sort]);
            }
            agrees(Op::Equal, &[sort, sort]);
            agrees(Op::Ite, &[Sort::Bool, sort, sort]);
        }
    }

    #[test]
    fn array_operators_agree_with_the_evaluator() {
        let (index, element) = (Sort::Bits(2), Sort::Bits(2));
        agrees(Op::Select, &[Sort::array(index, element), index]);
        agrees(Op::Store, &[Sort::array(index, element), index, element]);
        agrees(Op::Equal, &[Sort::array(index, Sort::Bool); 2]);
    }
}
