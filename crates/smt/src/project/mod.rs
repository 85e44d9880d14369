//! Model-based projection (Komuravelli, Gurfinkel and Chaki): of the many cases that eliminating
//! variables from a formula leads to, only the one that a given model falls in is built.

mod arrays;
mod implicant;
mod numbers;

pub use implicant::implicant;

use crate::Valuation;
use quod_base::Set;
use quod_term::{
    BitsOp, Comparison, Linear, NumberOp, Op, RBig, Sign, Sort, Substitution, Term, Terms,
};

/// Literals over the variables that `keep` accepts. They are true in `model`, and each of their
/// solutions extends to one of `formulas`, which must be true in `model`.
///
/// Linear arithmetic and arrays are eliminated symbolically, and so is any variable that an
/// equation defines. What is left takes its value in the model, which is sound but less general.
pub fn project(
    terms: &mut Terms,
    model: &mut Valuation,
    formulas: &[Term],
    keep: &dyn Fn(Term) -> bool,
) -> Vec<Term> {
    let literals = implicant(terms, model, formulas);
    let doomed = terms
        .variables(literals.iter().copied())
        .into_iter()
        .filter(|&variable| !keep(variable))
        .collect();
    let mut cube = Cube { terms, model, literals, doomed };
    cube.drop_free_truths();
    cube.eliminate_arrays();
    // Each round removes a variable that is not a number, or one that is inside an atom.
    loop {
        cube.name_quotients();
        let stuck = cube.stuck_variables();
        if stuck.is_empty() {
            break;
        }
        let solved = stuck.iter().find_map(|&variable| Some((variable, cube.solve(variable)?)));
        let (variable, image) = solved.unwrap_or_else(|| (stuck[0], cube.constant(stuck[0])));
        cube.replace([(variable, image)]);
    }
    numbers::eliminate(cube)
}

/// Literals that are true in a model, and the variables to remove from them.
struct Cube<'a> {
    terms: &'a mut Terms,
    model: &'a mut Valuation,
    literals: Vec<Term>,
    doomed: Set<Term>,
}

impl Cube<'_> {
    fn constant(&mut self, term: Term) -> Term {
        let value = self.model.value(self.terms, term).clone();
        self.terms.constant(value)
    }

    /// A new variable to eliminate, with the value of `term`.
    fn name(&mut self, term: Term) -> Term {
        let value = self.model.value(self.terms, term).clone();
        let variable = self.terms.variable("projected", value.sort());
        self.model.insert(variable, value);
        self.doomed.insert(variable);
        variable
    }

    fn mentions(&self, term: Term, variable: Term) -> bool {
        self.terms.subterms_until([term], |below| below < variable).first() == Some(&variable)
    }

    /// Replaces terms by others with the same value in the model.
    fn replace(&mut self, pairs: impl IntoIterator<Item = (Term, Term)>) {
        let mut images = Substitution::new(pairs);
        let mut changed = Vec::new();
        self.literals.retain(|&literal| {
            let image = images.apply(self.terms, literal);
            changed.extend(Some(image).filter(|&image| image != literal));
            image == literal
        });
        self.literals.extend(implicant(self.terms, self.model, &changed));
    }

    /// Removes the Boolean variables that are literals themselves, all at once.
    fn drop_free_truths(&mut self) {
        let mut truths = self.terms.variables(self.literals.iter().copied());
        truths.retain(|variable| {
            self.terms.sort(*variable) == Sort::Bool && self.doomed.contains(variable)
        });
        let pairs: Vec<_> = truths.into_iter().map(|truth| (truth, self.constant(truth))).collect();
        if !pairs.is_empty() {
            self.replace(pairs);
        }
    }

    /// The atoms of the comparisons, and the other literals whole.
    fn atoms(&self) -> Vec<Term> {
        let atoms = |&literal: &Term| match Comparison::of(self.terms, literal) {
            Some(comparison) => comparison.sum.parts.into_iter().map(|part| part.0).collect(),
            None => vec![literal],
        };
        self.literals.iter().flat_map(atoms).collect()
    }

    /// The variables to eliminate that linear arithmetic cannot reach.
    fn stuck_variables(&self) -> Vec<Term> {
        let compound = self
            .atoms()
            .into_iter()
            .filter(|&atom| !(self.terms.is_variable(atom) && self.terms.sort(atom).is_number()));
        let mut found = self.terms.variables(compound);
        found.retain(|variable| self.doomed.contains(variable));
        found
    }

    /// Replaces division by a constant with a variable for the quotient.
    fn name_quotients(&mut self) {
        loop {
            let terms = &*self.terms;
            let is_division = |&term: &Term| {
                matches!(terms.op(term), Op::Number(NumberOp::Divide | NumberOp::Modulo))
                    && terms.sort(term) == Sort::Int
                    && terms
                        .value(terms.arguments(term)[1])
                        .is_some_and(|divisor| !divisor.as_int().is_zero())
                    && Linear::of(terms, terms.arguments(term)[0])
                        .parts
                        .iter()
                        .any(|part| self.doomed.contains(&part.0))
            };
            let Some(division) =
                terms.subterms(self.literals.iter().copied()).into_iter().find(is_division)
            else {
                return;
            };
            let (dividend, divisor) = (terms.arguments(division)[0], terms.arguments(division)[1]);
            let size = terms.value(divisor).expect("a constant").to_rational();
            let pair = [NumberOp::Divide, NumberOp::Modulo]
                .map(|op| self.terms.apply(op, &[dividend, divisor]));
            let quotient = self.name(pair[0]);
            let rest =
                Linear::of(self.terms, dividend).plus(&-size.clone(), &Linear::atom(quotient));
            let mut excess = rest.clone();
            excess.constant -= size.clone().max(-size);
            self.literals.push(Comparison::literal(
                self.terms,
                rest.times(&RBig::NEG_ONE),
                Sign::NotPositive,
            ));
            self.literals.push(Comparison::literal(self.terms, excess, Sign::Negative));
            let rest = rest.term(self.terms, Sort::Int);
            self.replace([(pair[0], quotient), (pair[1], rest)]);
        }
    }

    /// A term without `variable` that can take its place: one that an equation gives, or else a
    /// bound that the model meets exactly.
    fn solve(&mut self, variable: Term) -> Option<Term> {
        let mut candidates: Vec<Term> = self
            .literals
            .iter()
            .copied()
            .filter(|&literal| self.mentions(literal, variable))
            .collect();
        candidates.sort_by_key(|&literal| self.terms.op(literal) != Op::Equal);
        candidates.into_iter().find_map(|literal| {
            let equation = match Comparison::of(self.terms, literal) {
                Some(bound) if self.model.sum(self.terms, &bound.sum).is_zero() => {
                    Comparison::literal(self.terms, bound.sum, Sign::Zero)
                }
                _ => literal,
            };
            solve_for(self.terms, equation, variable)
        })
    }
}

/// A term without `variable` such that `equation` says just that the two are equal.
pub fn solve_for(terms: &mut Terms, equation: Term, variable: Term) -> Option<Term> {
    let (Op::Equal, &[left, right]) = (terms.op(equation), terms.arguments(equation)) else {
        return None;
    };
    let mentions = |terms: &Terms, term| {
        terms.subterms_until([term], |below| below < variable).first() == Some(&variable)
    };
    let (sort, mut image) = (terms.sort(variable), right);
    if terms.sort(left).is_number() {
        let sum = Comparison::of(terms, equation)?.sum;
        let factor = RBig::NEG_ONE / sum.coefficient(variable)?;
        if sort == Sort::Int && !factor.denominator().is_one() {
            return None;
        }
        image = Linear::atom(variable).plus(&factor, &sum).term(terms, sort);
    } else {
        let mut side = left;
        if !mentions(terms, left) {
            (side, image) = (right, left);
        }
        while side != variable {
            (side, image) = match (terms.op(side), terms.arguments(side)) {
                (op @ (Op::Not | Op::Bits(BitsOp::Not | BitsOp::Negate)), &[inner]) => {
                    (inner, terms.apply(op, &[image]))
                }
                (Op::Bits(op @ (BitsOp::Add | BitsOp::Subtract)), &[first, second]) => {
                    match (op, mentions(terms, first)) {
                        (BitsOp::Add, true) => {
                            (first, terms.apply(BitsOp::Subtract, &[image, second]))
                        }
                        (BitsOp::Add, false) => {
                            (second, terms.apply(BitsOp::Subtract, &[image, first]))
                        }
                        (_, true) => (first, terms.apply(BitsOp::Add, &[image, second])),
                        (_, false) => (second, terms.apply(BitsOp::Subtract, &[first, image])),
                    }
                }
                _ => return None,
            };
        }
    }
    (!mentions(terms, image)).then_some(image)
}
