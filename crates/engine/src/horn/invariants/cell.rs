//! The strongest conjunction of templates that some points satisfy, weakened so that it settles soon.

use super::templates::Templates;
use quod_smt::Valuation;
use quod_term::{Comparison, IBig, Linear, NumberOp, RBig, Sign, Sort, Term, Terms};

/// A bound moves just as far as it must until its moves have cost this much. Then it jumps to the
/// values that the clauses suggest.
pub const PATIENCE: usize = 8;

pub struct Cell {
    /// Sums that are zero, for integers and for reals: the affine hull of the points.
    equalities: [Vec<Linear>; 2],
    /// A template's position, its upper bound, and what its moves have cost.
    bounds: Vec<(usize, RBig, usize)>,
    /// A parameter, its first value, and what divides its differences from that.
    congruences: Vec<(Term, IBig, IBig)>,
    literals: Vec<Term>,
    pub formula: Term,
}

impl Cell {
    /// The cell of one point.
    pub fn new(terms: &mut Terms, templates: &Templates, point: &mut Valuation) -> Self {
        let (mut equalities, mut congruences) = (<[Vec<Linear>; 2]>::default(), Vec::new());
        for &number in &templates.numbers {
            let (value, real) =
                (point.value(terms, number).to_rational(), terms.sort(number) == Sort::Real);
            congruences.extend(
                (templates.congruences && !real).then(|| (number, value.floor(), IBig::ZERO)),
            );
            equalities[usize::from(real)].push(Linear { constant: -value, ..Linear::atom(number) });
        }
        let bounds = templates
            .sums
            .keys()
            .enumerate()
            .map(|(position, sum)| (position, point.sum(terms, sum), 0))
            .collect();
        let literal = |&atom: &Term| {
            let truth = point.holds(terms, atom);
            terms.signed(atom, truth)
        };
        let literals = templates.atoms.iter().map(literal).collect();
        let mut cell = Self { equalities, bounds, congruences, literals, formula: Term::TRUE };
        cell.formula = cell.build(terms, templates);
        cell
    }

    /// Weakens the cell so that it holds `point`.
    pub fn include(
        &mut self,
        terms: &mut Terms,
        templates: &Templates,
        point: &mut Valuation,
        cost: usize,
    ) {
        for equalities in &mut self.equalities {
            let mut errors: Vec<RBig> =
                equalities.iter().map(|sum| point.sum(terms, sum)).collect();
            let Some(position) = errors.iter().position(|error| !error.is_zero()) else { continue };
            let (pivot, error) = (equalities.remove(position), errors.remove(position));
            for (sum, own) in equalities.iter_mut().zip(errors).filter(|(_, own)| !own.is_zero()) {
                *sum = sum.plus(&-(own / &error), &pivot);
            }
        }
        self.bounds.retain_mut(|(position, bound, moves)| {
            let (sum, suggested) = templates.sums.get_index(*position).expect("a template");
            let value = point.sum(terms, sum);
            if value <= *bound {
                return true;
            }
            *moves += cost;
            let next =
                if *moves <= PATIENCE { Some(&value) } else { suggested.range(&value..).next() };
            next.map(|next| *bound = next.clone()).is_some()
        });
        self.congruences.retain_mut(|(number, first, modulus)| {
            let mut rest = point.value(terms, *number).as_int() - &*first;
            while !rest.is_zero() {
                (*modulus, rest) = (rest.clone(), &*modulus % rest);
            }
            *modulus = modulus.clone().max(-&*modulus);
            !modulus.is_one()
        });
        self.literals.retain(|&literal| point.holds(terms, literal));
        self.formula = self.build(terms, templates);
    }

    /// `sum` without the parameters that the equalities determine. Each determines its last.
    fn reduce(&self, sum: &Linear) -> Linear {
        self.equalities.iter().flatten().fold(sum.clone(), |sum, equality| {
            let (atom, pivot) = equality.parts.last().expect("the equalities are independent");
            sum.coefficient(*atom)
                .map_or_else(|| sum.clone(), |own| sum.plus(&-(own / pivot), equality))
        })
    }

    fn build(&self, terms: &mut Terms, templates: &Templates) -> Term {
        let mut parts = self.literals.clone();
        parts.extend(
            self.equalities
                .iter()
                .flatten()
                .map(|sum| Comparison::literal(terms, sum.clone(), Sign::Zero)),
        );
        // Under the equalities many bounds speak of the same sum, and only the tightest is stated.
        let mut tightest: quod_base::OrderedMap<Vec<(Term, RBig)>, (RBig, Linear)> =
            Default::default();
        for (position, bound, _) in &self.bounds {
            let sum =
                Linear { constant: -bound.clone(), ..templates.sums.keys()[*position].clone() };
            let reduced = self.reduce(&sum);
            let Linear { parts, constant } = reduced.times(&reduced.primitive_factor());
            if !parts.is_empty() && tightest.get(&parts).is_none_or(|old| old.0 < constant) {
                tightest.insert(parts, (constant, sum));
            }
        }
        parts.extend(
            tightest
                .into_values()
                .map(|(_, sum)| Comparison::literal(terms, sum, Sign::NotPositive)),
        );
        for (number, first, modulus) in
            self.congruences.iter().filter(|congruence| !congruence.2.is_zero())
        {
            let [first, modulus] = [first, modulus].map(|number| terms.int(number.clone()));
            let [own, wanted] = [*number, first]
                .map(|dividend| terms.apply(NumberOp::Modulo, &[dividend, modulus]));
            parts.push(terms.equal(own, wanted));
        }
        terms.and(parts)
    }
}
