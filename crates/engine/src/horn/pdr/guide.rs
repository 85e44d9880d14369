//! Global guidance (Vediramana Krishnan, Chen, Shoham and Gurfinkel). A run of lemmas that differ
//! only in their constants is a search that diverges, and suggests the one lemma that would end it.

use super::{Cube, Obligation, Search};
use quod_base::Stopped;
use quod_term::{Comparison, RBig, Sign, Term, Terms};

/// How many obligations a conjecture may cost.
const PATIENCE: usize = 24;

/// A cube without the constants of its inequalities.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shape {
    bounds: Vec<Comparison>,
    others: Vec<Term>,
}

fn split(terms: &Terms, cube: &[Term]) -> (Shape, Vec<RBig>) {
    let (mut bounds, mut others) = (Vec::new(), Vec::new());
    for &literal in cube {
        match Comparison::of(terms, literal).filter(|bound| bound.sign != Sign::Zero) {
            Some(bound) => bounds.push(bound),
            None => others.push(literal),
        }
    }
    bounds.sort_by(|left, right| left.sum.parts.cmp(&right.sum.parts));
    let constants =
        bounds.iter_mut().map(|bound| std::mem::take(&mut bound.sum.constant)).collect();
    (Shape { bounds, others }, constants)
}

impl Shape {
    /// The union of the cubes whose constants lie on the ray from `start` through `end`, by
    /// Fourier-Motzkin elimination of the distance along it.
    fn sweep(&self, terms: &mut Terms, start: &[RBig], end: &[RBig]) -> Cube {
        let mut rows: Vec<(Comparison, RBig)> = self
            .bounds
            .iter()
            .cloned()
            .zip(end.iter().zip(start).map(|(end, start)| end - start))
            .collect();
        rows.iter_mut()
            .zip(start)
            .for_each(|((bound, _), constant)| bound.sum.constant = constant.clone());
        let mut cube = self.others.clone();
        for (bound, slope) in rows.iter().filter(|row| row.1 >= RBig::ZERO) {
            cube.push(bound.term(terms));
            for (other, fall) in rows.iter().filter(|row| row.1 < RBig::ZERO && !slope.is_zero()) {
                let sign = if other.sign == Sign::Negative { other.sign } else { bound.sign };
                cube.push(Comparison::literal(
                    terms,
                    bound.sum.plus(&-(slope / fall), &other.sum),
                    sign,
                ));
            }
        }
        cube.retain(|&literal| literal != Term::TRUE);
        cube
    }
}

impl Search<'_> {
    /// Follows up `lemma`, which has just blocked `cube` at `level`.
    pub(super) fn guide(
        &mut self,
        node: usize,
        lemma: &[Term],
        cube: &[Term],
        level: usize,
    ) -> Result<(), Stopped> {
        let terms = &mut self.context.terms;
        let (shape, constants) = split(terms, lemma);
        let seen = self.nodes[node].shapes.entry(shape.clone()).or_default();
        if seen.contains(&constants) {
            return Ok(());
        }
        seen.push(constants);
        let [.., _, previous, last] = &seen[..] else { return Ok(()) };
        let moving =
            shape.bounds.iter().zip(previous.iter().zip(last)).filter(|(_, (old, new))| old != new);
        let moving: Vec<&Comparison> = moving.map(|(bound, _)| bound).collect();
        let mut conjectures = Vec::new();
        if let [bound] = moving[..] {
            // The obligation may be blocked for a reason that does not involve the moving bound.
            let differs = |literal: &Term| {
                Comparison::of(terms, *literal).is_none_or(|own| own.sum.parts != bound.sum.parts)
            };
            conjectures.extend(
                Some(cube.iter().copied().filter(differs).collect::<Cube>())
                    .filter(|rest| rest.len() < cube.len()),
            );
        } else {
            conjectures.push(shape.sweep(terms, previous, last));
        }
        for mut conjecture in conjectures.into_iter().filter(|conjecture| !conjecture.is_empty()) {
            conjecture.sort_unstable();
            conjecture.dedup();
            if self.conjectured.insert((node, conjecture.clone()))
                && self.known_fact(node, &conjecture)?.is_none()
            {
                self.settle(Obligation::new(node, conjecture, level), Some(PATIENCE))?;
            }
        }
        Ok(())
    }
}
