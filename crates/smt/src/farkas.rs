//! Farkas' lemma: linear constraints without a rational solution have a weighted sum that is plainly
//! false. The part of that sum that one side contributes separates it from the other.

use quod_base::{Budget, Map, Stopped};
use quod_term::{Comparison, Linear, RBig, Sign, Term, Terms};
use std::collections::BTreeMap;

/// One inequality that the literals `own` imply and that contradicts the literals `other`, or
/// `None` if their linear parts have a common rational solution.
///
/// It is a weighted sum of `own`, and mentions only atoms that both sides do: an interpolant.
pub fn farkas(
    terms: &mut Terms,
    own: &[Term],
    other: &[Term],
    budget: &Budget,
) -> Result<Option<Term>, Stopped> {
    let linear = |literals: &[Term]| -> Vec<Comparison> {
        literals.iter().filter_map(|&literal| Comparison::of(terms, literal)).collect()
    };
    let mut rows = linear(own);
    let count = rows.len();
    rows.extend(connected(&rows, linear(other)));
    let Some(weights) = refute(&rows, budget)? else { return Ok(None) };
    let (mut sum, mut sign) = (Linear::default(), Sign::NotPositive);
    for (position, weight) in weights.into_iter().filter(|&(position, _)| position < count) {
        sum = sum.plus(&weight, &rows[position].sum);
        if rows[position].sign == Sign::Negative {
            sign = Sign::Negative;
        }
    }
    Ok(Some(Comparison::literal(terms, sum, sign)))
}

/// Those of `others` that a chain of shared atoms links with `seeds`.
fn connected(seeds: &[Comparison], others: Vec<Comparison>) -> Vec<Comparison> {
    let atoms = |row: &Comparison| row.sum.parts.iter().map(|part| part.0).collect::<Vec<_>>();
    let mut users: Map<Term, Vec<usize>> = Map::default();
    for (position, row) in others.iter().enumerate() {
        atoms(row).into_iter().for_each(|atom| users.entry(atom).or_default().push(position));
    }
    let mut others: Vec<Option<Comparison>> = others.into_iter().map(Some).collect();
    let (mut pending, mut found): (Vec<Term>, _) =
        (seeds.iter().flat_map(atoms).collect(), Vec::new());
    while let Some(atom) = pending.pop() {
        for row in
            users.remove(&atom).into_iter().flatten().filter_map(|position| others[position].take())
        {
            pending.extend(atoms(&row));
            found.push(row);
        }
    }
    found
}

/// A row of the tableau: it says that `sum` plus the weighted slacks of constraints is zero. A
/// constraint's slack is the negative of its own sum.
#[derive(Clone)]
struct Row {
    sum: Linear,
    slacks: BTreeMap<usize, RBig>,
}

impl Row {
    fn add(&mut self, factor: &RBig, other: &Self) {
        self.sum = self.sum.plus(factor, &other.sum);
        for (&slack, weight) in &other.slacks {
            let own = self.slacks.entry(slack).or_default();
            *own += factor * weight;
            if own.is_zero() {
                self.slacks.remove(&slack);
            }
        }
    }
}

/// Weights for `constraints` under which their sum is false. The atoms are free, so Gaussian
/// elimination removes them; the simplex method with Bland's rule does the rest on the slacks.
fn refute(
    constraints: &[Comparison],
    budget: &Budget,
) -> Result<Option<BTreeMap<usize, RBig>>, Stopped> {
    let row = |(slack, constraint): (usize, &Comparison)| {
        (slack, Row { sum: constraint.sum.clone(), slacks: BTreeMap::from([(slack, RBig::ONE)]) })
    };
    let mut rows: Vec<(usize, Row)> = constraints.iter().enumerate().map(row).collect();
    let is_fixed = |slack: usize| constraints[slack].sign == Sign::Zero;
    rows.sort_by_key(|(slack, row)| (!is_fixed(*slack), row.sum.parts.len()));
    while let Some(position) = rows.iter().position(|(_, row)| !row.sum.parts.is_empty()) {
        budget.poll()?;
        let (_, pivot) = rows.remove(position);
        let (atom, coefficient) = &pivot.sum.parts[0];
        for (_, row) in &mut rows {
            if let Some(own) = row.sum.coefficient(*atom) {
                row.add(&-(own / coefficient), &pivot);
            }
        }
    }
    // Each row has its basic slack with weight one. The others rest at their least: zero, or an
    // infinitesimal for a strict constraint.
    loop {
        budget.poll()?;
        let excess = |row: &Row| {
            let strict =
                row.slacks.iter().filter(|&(&slack, _)| constraints[slack].sign == Sign::Negative);
            (row.sum.constant.clone(), strict.fold(RBig::ZERO, |sum, (_, weight)| sum + weight))
                .cmp(&(RBig::ZERO, RBig::ZERO))
        };
        let broken = rows.iter().enumerate().filter(|(_, (basic, row))| {
            excess(row).is_gt() || is_fixed(*basic) && excess(row).is_lt()
        });
        let Some((position, (_, row))) = broken.min_by_key(|(_, (basic, _))| *basic) else {
            return Ok(None);
        };
        let direction = if excess(row).is_gt() { RBig::ONE } else { RBig::NEG_ONE };
        let helps = |&(&slack, weight): &(&usize, &RBig)| {
            !is_fixed(slack) && weight * &direction < RBig::ZERO
        };
        let Some((&entering, weight)) = row.slacks.iter().find(helps) else {
            return Ok(Some(
                row.slacks.iter().map(|(&slack, weight)| (slack, weight * &direction)).collect(),
            ));
        };
        let mut pivot = Row { sum: Linear::default(), slacks: BTreeMap::new() };
        pivot.add(&(RBig::ONE / weight), row);
        for (_, row) in &mut rows {
            if let Some(own) = row.slacks.get(&entering) {
                row.add(&-own.clone(), &pivot);
            }
        }
        rows[position] = (entering, pivot);
    }
}
