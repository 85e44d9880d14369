//! The operators: their spellings, levels and meanings.

use crate::expression::{Expression, Meaning};
use crate::names::Typed;
use crate::reader::{Dialect, Read, Reader};
use crate::temporal::Connective;
use quod_base::{Grouping, Token};
use quod_model::Notation;
use quod_term::{BitsOp, FloatOp, NumberOp, Op, Sort, Term, Terms, Value};

#[derive(Clone, Copy)]
pub(crate) enum Unary {
    Not,
    Plus,
    Minus,
    Bits(BitsOp),
    Float(FloatOp),
    /// The letters of the token, each `A`, `E`, `F`, `G` or `X`.
    Temporal,
}

#[derive(Clone, Copy)]
pub(crate) enum Binary {
    Logic(Connective),
    Equal(bool),
    /// An order: whether its operands are swapped, and whether it is strict.
    Order(Kind, bool, bool),
    Arithmetic(Arithmetic),
    Bits(BitsOp),
    Float(FloatOp),
    /// The greater of two floats, or the smaller.
    Greatest(bool),
    /// A rotation to the left, or to the right.
    RotateLeft(bool),
    /// An extension, signed or not. The right operand stands for the type that follows.
    Extend(bool),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Natural,
    Unsigned,
    Signed,
}

#[derive(Clone, Copy)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Remainder,
}

const NOT: u8 = 7;
const UNARY: u8 = 21;

/// The operators that every language has, under one spelling or another.
fn common(text: &str, dialect: Dialect) -> Option<(Binary, u8, Grouping)> {
    use {Arithmetic::*, Connective::*};
    let words = dialect != Dialect::Xsts;
    let logic = |connective, level, grouping| (Binary::Logic(connective), level, grouping);
    let arithmetic = |operator, level| (Binary::Arithmetic(operator), level, Grouping::Left);
    let order = |swap, strict| (Binary::Order(Kind::Natural, swap, strict), 11, Grouping::None);
    let (property, temporal) = (dialect.is_property(), dialect == Dialect::Temporal);
    Some(match text {
        "iff" | "<->" => logic(Iff, 1, Grouping::Right),
        "equal" if dialect == Dialect::Sts => logic(Iff, 1, Grouping::Right),
        "=>" => logic(Implies, 2, Grouping::Right),
        "imply" if words => logic(Implies, 2, Grouping::Right),
        "->" if property => logic(Implies, 2, Grouping::Right),
        "||" | "|" => logic(Or, 4, Grouping::Left),
        "or" if words => logic(Or, 4, Grouping::Left),
        "xor" => logic(Xor, 5, Grouping::Left),
        "&&" | "&" => logic(And, 6, Grouping::Left),
        "and" if words => logic(And, 6, Grouping::Left),
        "U" if temporal => logic(Until, 8, Grouping::None),
        "W" if temporal => logic(WeakUntil, 8, Grouping::None),
        "R" if temporal => logic(Release, 8, Grouping::None),
        "M" if temporal => logic(StrongRelease, 8, Grouping::None),
        "==" | "=" => (Binary::Equal(true), 10, Grouping::None),
        "!=" | "/=" => (Binary::Equal(false), 10, Grouping::None),
        "<" => order(false, true),
        "<=" => order(false, false),
        ">" => order(true, true),
        ">=" => order(true, false),
        "+" => arithmetic(Add, 16),
        "-" => arithmetic(Subtract, 16),
        "*" => arithmetic(Multiply, 17),
        "/" => arithmetic(Divide, 17),
        "%" if property || !words => arithmetic(Modulo, 17),
        "mod" if words => arithmetic(Modulo, 17),
        "rem" => arithmetic(Remainder, 17),
        _ => return None,
    })
}

fn on_vectors(text: &str) -> Option<(Binary, u8)> {
    let order = |kind, rest: &str| {
        let known = ["lt", "le", "gt", "ge"].contains(&rest);
        known.then(|| (Binary::Order(kind, rest.starts_with('g'), rest.ends_with('t')), 11))
    };
    let (op, level) = match text {
        "bvor" => (BitsOp::Or, 12),
        "bvxor" => (BitsOp::Xor, 13),
        "bvand" => (BitsOp::And, 14),
        "bvshl" => (BitsOp::ShiftLeft, 15),
        "bvlshr" => (BitsOp::ShiftRight, 15),
        "bvashr" => (BitsOp::SignedShiftRight, 15),
        "bvrol" | "bvror" => return Some((Binary::RotateLeft(text == "bvrol"), 15)),
        "bvadd" => (BitsOp::Add, 16),
        "bvsub" => (BitsOp::Subtract, 16),
        "bvmul" => (BitsOp::Multiply, 17),
        "bvudiv" => (BitsOp::UnsignedDivide, 17),
        "bvsdiv" => (BitsOp::SignedDivide, 17),
        "bvurem" => (BitsOp::UnsignedRemainder, 17),
        "bvsrem" => (BitsOp::SignedRemainder, 17),
        "bvsmod" => (BitsOp::SignedModulo, 17),
        "++" => (BitsOp::Concat, 18),
        "bv_zero_extend" | "bv_sign_extend" => {
            return Some((Binary::Extend(text == "bv_sign_extend"), 19));
        }
        _ => {
            let unsigned = text.strip_prefix("bvu").and_then(|rest| order(Kind::Unsigned, rest));
            return unsigned.or_else(|| order(Kind::Signed, text.strip_prefix("bvs")?));
        }
    };
    Some((Binary::Bits(op), level))
}

impl<'a> Reader<'a> {
    pub fn unary_operator(&mut self) -> Read<Option<(Unary, u8)>> {
        let text = self.tokens.peek().text;
        let is_temporal = self.dialect == Dialect::Temporal
            && !text.is_empty()
            && text.chars().all(|letter| "AEFGX".contains(letter));
        let found = match text {
            // A name such as `X` is an operator only where an operand follows.
            _ if self.names.has(text) && !(is_temporal && self.starts_operand(1)) => {
                return Ok(None);
            }
            _ if is_temporal => (Unary::Temporal, 9),
            "!" | "not" => (Unary::Not, NOT),
            "+" | "bvpos" => (Unary::Plus, UNARY),
            "-" => (Unary::Minus, UNARY),
            "bvneg" => (Unary::Bits(BitsOp::Negate), UNARY),
            "bvnot" => (Unary::Bits(BitsOp::Not), UNARY),
            _ => return Ok(self.unary_on_floats()?.map(|operator| (operator, UNARY))),
        };
        self.tokens.take();
        Ok(Some(found))
    }

    fn starts_operand(&self, distance: usize) -> bool {
        let text = self.tokens.ahead(distance).text;
        let word =
            text.starts_with(|first: char| first.is_alphanumeric() || "_$\"(!".contains(first));
        word && common(text, self.dialect).is_none() && on_vectors(text).is_none()
    }

    pub fn binary_operator(&mut self) -> Option<(Binary, u8, Grouping)> {
        let text = self.tokens.peek().text;
        let has_vectors = self.dialect == Dialect::Cfa || self.dialect.is_property();
        if has_vectors && let Some((operator, level)) = self.binary_on_floats() {
            return Some((operator, level, Grouping::Left));
        }
        let vector = on_vectors(text).filter(|_| has_vectors);
        let found =
            common(text, self.dialect).or(vector.map(|(op, level)| (op, level, Grouping::Left)));
        self.tokens.position += usize::from(found.is_some());
        found
    }

    pub fn apply_unary(
        &mut self,
        token: Token<'a>,
        operator: Unary,
        operand: &Expression<'a>,
    ) -> Read<Expression<'a>> {
        if matches!(operator, Unary::Not | Unary::Temporal) {
            return self.unary_logic(token, operator, operand);
        }
        let value = self.data(operand)?;
        let (term, own) = (value.term, value.type_in(self.terms));
        let result = match (operator, own.sort) {
            _ if own.notation != Notation::Plain => None,
            (Unary::Plus, Sort::Int | Sort::Real | Sort::Bits(_) | Sort::Float(_)) => Some(term),
            (Unary::Minus, Sort::Float(_)) => Some(self.terms.apply(FloatOp::Negate, &[term])),
            (Unary::Float(op), _) => self.terms.try_apply(op, &[term]).ok(),
            (Unary::Minus, Sort::Int | Sort::Real) => Some(self.terms.negate(term)),
            (Unary::Minus, _) => self.terms.try_apply(BitsOp::Negate, &[term]).ok(),
            (Unary::Bits(op), _) => self.terms.try_apply(op, &[term]).ok(),
            _ => None,
        };
        let refusal =
            || self.tokens.error(token, format!("`{}` does not apply to {own}", token.text));
        Ok(Expression::new(token, result.ok_or_else(refusal)?))
    }

    pub fn apply_binary(
        &mut self,
        token: Token<'a>,
        operator: Binary,
        left: &Expression<'a>,
        right: &Expression<'a>,
    ) -> Read<Expression<'a>> {
        let is_temporal = |side: &Expression<'_>| matches!(side.meaning, Meaning::Temporal(..));
        let (left, right): (Typed, Typed) = match operator {
            Binary::Logic(connective) => return self.binary_logic(token, connective, left, right),
            Binary::Equal(equal) if is_temporal(left) || is_temporal(right) => {
                let connective = if equal { Connective::Iff } else { Connective::Xor };
                return self.binary_logic(token, connective, left, right);
            }
            Binary::Bits(BitsOp::Concat) | Binary::Extend(_) => {
                (self.data(left)?, self.data(right)?)
            }
            _ => self.unify(token, left, right)?.swap_remove(0),
        };
        let own = left.type_in(self.terms);
        let result = match operator {
            Binary::Equal(_) if own.parts().is_some() && own.has_gaps() => {
                return self.fail(
                    token,
                    "whole arrays of enumerations cannot be compared; compare their elements",
                );
            }
            Binary::Equal(equal) => {
                let op =
                    if let Sort::Float(_) = own.sort { FloatOp::Equal.into() } else { Op::Equal };
                let same = self.terms.apply(op, &[left.term, right.term]);
                Some(self.terms.signed(same, equal))
            }
            _ if own.notation != Notation::Plain || right.notation != Notation::Plain => None,
            _ => operator.apply(self.terms, left.term, right.term, self.dialect.is_property()),
        };
        let other = right.type_in(self.terms);
        let refusal = || {
            self.tokens
                .error(token, format!("`{}` does not apply to {own} and {other}", token.text))
        };
        Ok(Expression::new(token, result.ok_or_else(refusal)?))
    }
}

impl Binary {
    /// With `unsigned`, the operators of numbers read bit-vectors as unsigned.
    fn apply(self, terms: &mut Terms, left: Term, right: Term, unsigned: bool) -> Option<Term> {
        let sort = terms.sort(left);
        match (self, sort) {
            (Self::Order(kind, true, strict), _) => {
                Self::Order(kind, false, strict).apply(terms, right, left, unsigned)
            }
            (Self::Order(Kind::Natural, _, strict), Sort::Int | Sort::Real) => {
                Some(terms.apply(
                    if strict { NumberOp::Less } else { NumberOp::LessEqual },
                    &[left, right],
                ))
            }
            (Self::Order(Kind::Natural, _, strict), Sort::Float(_)) => Some(
                terms
                    .apply(if strict { FloatOp::Less } else { FloatOp::LessEqual }, &[left, right]),
            ),
            (Self::Arithmetic(operator), Sort::Float(_)) => {
                Some(terms.apply(operator.on_floats()?, &[left, right]))
            }
            (Self::Float(op), _) => terms.try_apply(op, &[left, right]).ok(),
            (Self::Greatest(true), Sort::Float(_)) => Some(terms.float_maximum(left, right)),
            (Self::Greatest(false), Sort::Float(_)) => Some(terms.float_minimum(left, right)),
            (Self::Order(kind, _, strict), Sort::Bits(_)) if unsigned || kind != Kind::Natural => {
                let less =
                    if kind == Kind::Signed { BitsOp::SignedLess } else { BitsOp::UnsignedLess };
                let compared =
                    terms.apply(less, &if strict { [left, right] } else { [right, left] });
                Some(terms.signed(compared, strict))
            }
            (Self::Arithmetic(operator), Sort::Int | Sort::Real) => {
                operator.on_numbers(terms, left, right)
            }
            (Self::Arithmetic(operator), _) => {
                terms.try_apply(operator.on_vectors(unsigned)?, &[left, right]).ok()
            }
            (Self::Bits(op), _) => terms.try_apply(op, &[left, right]).ok(),
            (Self::RotateLeft(leftward), Sort::Bits(width)) => {
                let whole = terms.bits(width, width);
                let distance = terms.apply(BitsOp::UnsignedRemainder, &[right, whole]);
                let rest = terms.apply(BitsOp::Subtract, &[whole, distance]);
                let (up, down) = if leftward { (distance, rest) } else { (rest, distance) };
                let parts = [
                    terms.apply(BitsOp::ShiftLeft, &[left, up]),
                    terms.apply(BitsOp::ShiftRight, &[left, down]),
                ];
                Some(terms.apply(BitsOp::Or, &parts))
            }
            (Self::Extend(signed), Sort::Bits(width)) => {
                let Sort::Bits(wanted) = terms.sort(right) else { return None };
                let extend = if signed { BitsOp::SignExtend } else { BitsOp::ZeroExtend };
                Some(terms.apply(extend(wanted.checked_sub(width)?), &[left]))
            }
            _ => None,
        }
    }
}

impl Arithmetic {
    fn on_numbers(self, terms: &mut Terms, left: Term, right: Term) -> Option<Term> {
        let op = match self {
            Self::Add => NumberOp::Add,
            Self::Subtract => return Some(terms.subtract(left, right)),
            Self::Multiply => NumberOp::Multiply,
            Self::Divide => NumberOp::Divide,
            Self::Modulo => NumberOp::Modulo,
            // Theta's `rem` is Z3's: the Euclidean remainder with the sign of the divisor.
            Self::Remainder => {
                let modulo = terms.try_apply(NumberOp::Modulo, &[left, right]).ok()?;
                let (zero, negated) = (terms.constant(Value::int(0)), terms.negate(modulo));
                let negative = terms.apply(NumberOp::Less, &[right, zero]);
                return Some(terms.ite(negative, negated, modulo));
            }
        };
        terms.try_apply(op, &[left, right]).ok()
    }

    fn on_vectors(self, unsigned: bool) -> Option<BitsOp> {
        match self {
            Self::Add => Some(BitsOp::Add),
            Self::Subtract => Some(BitsOp::Subtract),
            Self::Multiply => Some(BitsOp::Multiply),
            Self::Divide => unsigned.then_some(BitsOp::UnsignedDivide),
            Self::Modulo | Self::Remainder => unsigned.then_some(BitsOp::UnsignedRemainder),
        }
    }
}
