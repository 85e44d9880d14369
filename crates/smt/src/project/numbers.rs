//! Eliminating numbers from linear literals: by an equation, or else by the bound that is tightest
//! in the model (Loos and Weispfenning for reals, Cooper for integers).

use super::Cube;
use crate::Valuation;
use dashu_base::{Abs, Gcd, RemEuclid};
use quod_base::{Map, OrderedMap, OrderedSet};
use quod_term::{Comparison, IBig, Linear, NumberOp, RBig, Sign, Sort, Term, Terms};

struct Rows<'a> {
    terms: &'a mut Terms,
    model: &'a mut Valuation,
    comparisons: Vec<Comparison>,
    /// Each sum is a multiple of its number.
    multiples: Vec<(Linear, IBig)>,
}

/// The literals of `cube` without its doomed variables, all of which must be atoms of comparisons.
pub(super) fn eliminate(cube: Cube<'_>) -> Vec<Term> {
    let Cube { terms, model, literals, doomed } = cube;
    let mut rows = Rows { terms, model, comparisons: Vec::new(), multiples: Vec::new() };
    let mut result = OrderedSet::default();
    for literal in literals {
        match Comparison::of(rows.terms, literal) {
            Some(comparison) => rows.comparisons.push(comparison),
            None => drop(result.insert(literal)),
        }
    }
    rows.tighten();
    while let Some((position, variable)) = rows.best_equation(|atom| doomed.contains(&atom)) {
        let equation = rows.comparisons.swap_remove(position).sum;
        rows.substitute(variable, &equation);
    }
    loop {
        let sums = rows
            .comparisons
            .iter()
            .map(|row| &row.sum)
            .chain(rows.multiples.iter().map(|row| &row.0));
        let mut uses: OrderedMap<Term, usize> = OrderedMap::default();
        for (atom, _) in sums.flat_map(|sum| &sum.parts).filter(|part| doomed.contains(&part.0)) {
            *uses.entry(*atom).or_default() += 1;
        }
        let Some((variable, _)) = uses.into_iter().min_by_key(|&(_, count)| count) else { break };
        rows.eliminate_bounded(variable);
    }
    rows.tighten();
    result.extend(rows.comparisons.iter().map(|row| row.term(rows.terms)));
    for (mut sum, divisor) in rows.multiples {
        let rest =
            rows.terms.int((-std::mem::take(&mut sum.constant).floor()).rem_euclid(&divisor));
        let arguments = [sum.term(rows.terms, Sort::Int), rows.terms.int(divisor)];
        let remainder = rows.terms.apply(NumberOp::Modulo, &arguments);
        let remainder = rows.terms.simplify_root(remainder);
        result.insert(rows.terms.equal(remainder, rest));
    }
    result.into_iter().filter(|&literal| literal != Term::TRUE).collect()
}

impl Rows<'_> {
    /// Keeps the tightest of parallel bounds, and makes an equation of two that meet.
    fn tighten(&mut self) {
        let mut kept: Vec<Comparison> = Vec::new();
        let mut places: Map<Vec<(Term, RBig)>, usize> = Map::default();
        for row in std::mem::take(&mut self.comparisons)
            .into_iter()
            .filter(|row| !row.sum.parts.is_empty())
        {
            let opposite = row.sum.times(&RBig::NEG_ONE);
            let strength = |row: &Comparison| {
                (row.sign == Sign::Zero, row.sum.constant.clone(), row.sign == Sign::Negative)
            };
            match (places.get(&row.sum.parts), places.get(&opposite.parts)) {
                (_, Some(&place)) if kept[place].sign == Sign::Zero => {}
                (_, Some(&place)) if kept[place].sum == opposite || row.sign == Sign::Zero => {
                    kept[place] = Comparison::new(self.terms, opposite, Sign::Zero);
                }
                (Some(&place), _) if strength(&row) > strength(&kept[place]) => kept[place] = row,
                (Some(_), _) => {}
                (None, _) => {
                    places.insert(row.sum.parts.clone(), kept.len());
                    kept.push(row);
                }
            }
        }
        self.comparisons = kept;
    }

    /// An equation with a doomed variable. A unit coefficient is best, as it needs no divisibility.
    fn best_equation(&self, doomed: impl Fn(Term) -> bool) -> Option<(usize, Term)> {
        let mut best = None;
        for (position, row) in
            self.comparisons.iter().enumerate().filter(|(_, row)| row.sign == Sign::Zero)
        {
            for (atom, coefficient) in row.sum.parts.iter().filter(|part| doomed(part.0)) {
                if coefficient.clone().abs().is_one() {
                    return Some((position, *atom));
                }
                best.get_or_insert((position, *atom));
            }
        }
        best
    }

    /// Removes `variable` by means of `equation = 0`, which the model need not satisfy as long as
    /// it satisfies the result.
    fn substitute(&mut self, variable: Term, equation: &Linear) {
        let pivot = equation.coefficient(variable).expect("the variable is in its equation");
        let size = pivot.clone().abs();
        for row in &mut self.comparisons {
            if let Some(own) = row.sum.coefficient(variable) {
                *row =
                    Comparison::new(self.terms, row.sum.plus(&-(own / pivot), equation), row.sign);
            }
        }
        for (sum, divisor) in &mut self.multiples {
            if let Some(own) = sum.coefficient(variable) {
                *sum = sum.plus(&-(own / pivot), equation).times(&size);
                *divisor *= size.numerator();
            }
        }
        if self.terms.sort(variable) == Sort::Int && !size.is_one() {
            self.multiples
                .push((equation.plus(&-pivot.clone(), &Linear::atom(variable)), size.floor()));
        }
    }

    fn eliminate_bounded(&mut self, variable: Term) {
        let mut sides: [Vec<Comparison>; 2] = Default::default();
        for row in &self.comparisons {
            match row.sum.coefficient(variable) {
                Some(_) if row.sign == Sign::Zero => {
                    return self.substitute(variable, &row.sum.clone());
                }
                Some(coefficient) => {
                    sides[usize::from(*coefficient > RBig::ZERO)].push(row.clone())
                }
                None => {}
            }
        }
        let size = |row: &Comparison| row.sum.coefficient(variable).expect("a bound").clone().abs();
        let divisors = self.multiples.iter().filter(|(sum, _)| sum.coefficient(variable).is_some());
        let period = divisors
            .fold(IBig::ONE, |period, (_, divisor)| &period / (&period).gcd(divisor) * divisor);
        let integral = self.terms.sort(variable) == Sort::Int;
        let all_unit = |side: &Vec<Comparison>| side.iter().all(|row| size(row).is_one());
        sides.sort_by_key(|side| (!side.is_empty(), integral && !all_unit(side), side.len()));
        let mut slack = |row: &Comparison| {
            (-self.model.sum(self.terms, &row.sum) / size(row), row.sign != Sign::Negative)
        };
        let Some(tightest) = sides[0].iter().min_by_key(|row| slack(row)) else {
            // Unbounded on one side: only the variable's remainder matters.
            self.comparisons.retain(|row| row.sum.coefficient(variable).is_none());
            let mut equation = Linear::atom(variable);
            equation.constant = -self.model.sum(self.terms, &equation);
            return self.substitute(variable, &equation);
        };
        if integral {
            let mut equation = tightest.sum.clone();
            let slack = -self.model.sum(self.terms, &equation).floor();
            equation.constant += RBig::from(slack.rem_euclid(period * size(tightest).numerator()));
            return self.substitute(variable, &equation);
        }
        self.comparisons.retain(|row| row.sum.coefficient(variable).is_none());
        let strict = tightest.sign == Sign::Negative;
        for (side, rows) in sides.iter().enumerate() {
            for row in rows {
                let (factor, own) = (size(row) / size(tightest), row.sign == Sign::Negative);
                let (factor, strict) =
                    if side == 0 { (-factor, own && !strict) } else { (factor, own || strict) };
                let sign = if strict { Sign::Negative } else { Sign::NotPositive };
                self.comparisons.push(Comparison::new(
                    self.terms,
                    row.sum.plus(&factor, &tightest.sum),
                    sign,
                ));
            }
        }
    }
}
