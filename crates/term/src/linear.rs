//! Linear sums and comparisons in normal form.

use crate::{IBig, NumberOp, Op, RBig, Sort, Term, Terms, UBig, Value};
use dashu_base::{Gcd, UnsignedAbs};
use std::collections::BTreeMap;

/// A constant plus multiples of *atoms*: terms that are neither sums nor multiples.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linear {
    /// The atoms in order, with coefficients that are not zero.
    pub parts: Vec<(Term, RBig)>,
    /// The constant.
    pub constant: RBig,
}

impl Linear {
    /// The sum that is just `atom`.
    pub fn atom(atom: Term) -> Self {
        Self { parts: vec![(atom, RBig::ONE)], constant: RBig::ZERO }
    }

    /// The normal form of an integer or real term.
    pub fn of(terms: &Terms, term: Term) -> Self {
        Self::sum(terms, BTreeMap::from([(term, RBig::ONE)]))
    }

    /// The normal form of `left - right`.
    pub fn difference(terms: &Terms, left: Term, right: Term) -> Self {
        if left == right {
            return Self::default();
        }
        Self::sum(terms, BTreeMap::from([(left, RBig::ONE), (right, RBig::NEG_ONE)]))
    }

    /// Users come before their arguments here, so a shared subterm is opened once.
    fn sum(terms: &Terms, mut pending: BTreeMap<Term, RBig>) -> Self {
        let mut sum = Self::default();
        let number = |term| terms.value(term).map(Value::to_rational);
        while let Some((term, factor)) = pending.pop_last() {
            let mut add = |term, factor: RBig| *pending.entry(term).or_default() += factor;
            let arguments = terms.arguments(term);
            let mut unknowns = arguments.iter().filter(|&&part| terms.value(part).is_none());
            match (terms.op(term), unknowns.next(), unknowns.next()) {
                _ if factor.is_zero() => {}
                (Op::Constant(_), ..) => sum.constant += factor * number(term).expect("a constant"),
                (Op::Number(NumberOp::Add), ..) => {
                    arguments.iter().for_each(|&part| add(part, factor.clone()))
                }
                (Op::Number(NumberOp::Multiply), Some(&only), None) => {
                    add(
                        only,
                        arguments
                            .iter()
                            .filter_map(|&part| number(part))
                            .fold(factor, |all, next| all * next),
                    );
                }
                (Op::Number(NumberOp::Divide), ..) if terms.sort(term) == Sort::Real => {
                    match number(arguments[1]) {
                        Some(divisor) if divisor.is_zero() => {}
                        Some(divisor) => add(arguments[0], factor / divisor),
                        None => sum.parts.push((term, factor)),
                    }
                }
                _ => sum.parts.push((term, factor)),
            }
        }
        sum.parts.reverse();
        sum
    }

    /// The coefficient of `atom`, unless that is zero.
    pub fn coefficient(&self, atom: Term) -> Option<&RBig> {
        self.parts
            .binary_search_by_key(&atom, |part| part.0)
            .ok()
            .map(|position| &self.parts[position].1)
    }

    /// This sum times `factor`.
    #[must_use]
    pub fn times(&self, factor: &RBig) -> Self {
        Self::default().plus(factor, self)
    }

    /// This sum plus `factor` times `other`.
    #[must_use]
    pub fn plus(&self, factor: &RBig, other: &Self) -> Self {
        let mut parts = Vec::with_capacity(self.parts.len() + other.parts.len());
        let mut own = self.parts.iter().peekable();
        for (atom, coefficient) in &other.parts {
            parts.extend(std::iter::from_fn(|| own.next_if(|part| part.0 < *atom)).cloned());
            let mut total = factor * coefficient;
            if let Some((_, more)) = own.next_if(|part| part.0 == *atom) {
                total += more;
            }
            if !total.is_zero() {
                parts.push((*atom, total));
            }
        }
        parts.extend(own.cloned());
        Self { parts, constant: &self.constant + factor * &other.constant }
    }

    /// The value when `atom` gives those of the atoms.
    pub fn evaluate(&self, mut atom: impl FnMut(Term) -> RBig) -> RBig {
        self.parts
            .iter()
            .fold(self.constant.clone(), |sum, (term, factor)| sum + factor * atom(*term))
    }

    /// The positive factor that makes the coefficients coprime integers.
    pub fn primitive_factor(&self) -> RBig {
        let (mut divisor, mut multiple) = (UBig::ZERO, UBig::ONE);
        for (_, coefficient) in &self.parts {
            divisor = divisor.gcd(coefficient.numerator().unsigned_abs());
            multiple =
                &multiple / (&multiple).gcd(coefficient.denominator()) * coefficient.denominator();
        }
        RBig::from_parts(multiple.into(), divisor.max(UBig::ONE))
    }

    /// The sum as a term of `sort`. For `Int`, all its numbers must be integers.
    pub fn term(&self, terms: &mut Terms, sort: Sort) -> Term {
        let mut parts = Vec::with_capacity(self.parts.len() + 1);
        for (atom, coefficient) in &self.parts {
            parts.push(if coefficient.is_one() {
                *atom
            } else {
                let factor = terms.rational(sort, coefficient);
                terms.apply(NumberOp::Multiply, &[factor, *atom])
            });
        }
        if parts.is_empty() || !self.constant.is_zero() {
            parts.push(terms.rational(sort, &self.constant));
        }
        if let [only] = parts[..] { only } else { terms.apply(NumberOp::Add, &parts) }
    }
}

impl Terms {
    /// `number` as a constant of `sort`. For `Int`, it must be an integer.
    pub fn rational(&mut self, sort: Sort, number: &RBig) -> Term {
        debug_assert!(sort == Sort::Real || number.denominator().is_one());
        self.constant(if sort == Sort::Real {
            Value::real(number.clone())
        } else {
            Value::Int(number.numerator().clone())
        })
    }
}

/// How a sum compares with zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    /// `= 0`.
    Zero,
    /// `<= 0`.
    NotPositive,
    /// `< 0`.
    Negative,
}

/// A comparison of a sum with zero. Its atoms have one sort.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Comparison {
    /// The sum.
    pub sum: Linear,
    /// What is said of it.
    pub sign: Sign,
}

impl Comparison {
    /// The normal form of `literal`, if that is an equation or a possibly negated inequality.
    pub fn of(terms: &Terms, literal: Term) -> Option<Self> {
        let positive = terms.op(literal) != Op::Not;
        let atom = if positive { literal } else { terms.arguments(literal)[0] };
        let &[left, right] = terms.arguments(atom) else { return None };
        let sign = match (terms.op(atom), positive) {
            (Op::Equal, true) if terms.sort(left).is_number() => Sign::Zero,
            (Op::Number(NumberOp::LessEqual), true) | (Op::Number(NumberOp::Less), false) => {
                Sign::NotPositive
            }
            (Op::Number(NumberOp::Less), true) | (Op::Number(NumberOp::LessEqual), false) => {
                Sign::Negative
            }
            _ => return None,
        };
        let (low, high) = if positive { (left, right) } else { (right, left) };
        Some(Self::new(terms, Linear::difference(terms, low, high), sign))
    }

    /// The normal form: coefficients are coprime integers, and a bound on integers is tight and not strict.
    pub fn new(terms: &Terms, mut sum: Linear, mut sign: Sign) -> Self {
        let Some((first, leading)) = sum.parts.first() else { return Self { sum, sign } };
        let integral = terms.sort(*first) == Sort::Int;
        let factor = sum.primitive_factor();
        let factor = if sign == Sign::Zero && *leading < RBig::ZERO { -factor } else { factor };
        if !factor.is_one() {
            sum = sum.times(&factor);
        }
        match sign {
            Sign::Zero if integral && !sum.constant.denominator().is_one() => sum.parts.clear(),
            Sign::NotPositive if integral => sum.constant = sum.constant.ceil().into(),
            Sign::Negative if integral => {
                (sum.constant, sign) =
                    ((sum.constant.floor() + IBig::ONE).into(), Sign::NotPositive)
            }
            _ => {}
        }
        Self { sum, sign }
    }

    /// The comparison as a literal. One and its opposite share an atom.
    pub fn term(&self, terms: &mut Terms) -> Term {
        let Some((first, leading)) = self.sum.parts.first() else {
            return Term::from(match self.sign {
                Sign::Zero => self.sum.constant.is_zero(),
                Sign::NotPositive => self.sum.constant <= RBig::ZERO,
                Sign::Negative => self.sum.constant < RBig::ZERO,
            });
        };
        let (sort, positive) = (terms.sort(*first), *leading > RBig::ZERO);
        let Self { mut sum, sign } = if positive {
            self.clone()
        } else {
            let opposite =
                if self.sign == Sign::Negative { Sign::NotPositive } else { Sign::Negative };
            Self::new(terms, self.sum.times(&RBig::NEG_ONE), opposite)
        };
        let bound = terms.rational(sort, &-std::mem::take(&mut sum.constant));
        let sides = [sum.term(terms, sort), bound];
        let atom = match sign {
            Sign::Zero => terms.apply(Op::Equal, &sides),
            Sign::NotPositive => terms.apply(NumberOp::LessEqual, &sides),
            Sign::Negative => terms.apply(NumberOp::Less, &sides),
        };
        terms.signed(atom, positive)
    }

    /// The literal that says `sign` of `sum`.
    pub fn literal(terms: &mut Terms, sum: Linear, sign: Sign) -> Term {
        Self::new(terms, sum, sign).term(terms)
    }

    /// The one or two inequalities that say the same.
    pub fn inequalities(self) -> Vec<Self> {
        if self.sign != Sign::Zero {
            return vec![self];
        }
        [self.sum.times(&RBig::NEG_ONE), self.sum]
            .map(|sum| Self { sum, sign: Sign::NotPositive })
            .into()
    }
}
