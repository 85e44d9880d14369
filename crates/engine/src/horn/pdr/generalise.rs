//! Making a blocked cube larger, and so its lemma stronger.

use super::{Cube, Search};
use quod_base::Stopped;
use quod_smt::{farkas, implicant};
use quod_term::{Comparison, Term};

impl Search<'_> {
    /// Enlarges a blocked cube, given with its level, as long as it stays blocked at `needed`.
    pub(super) fn generalise(
        &mut self,
        node: usize,
        mut best: (Cube, usize),
        needed: usize,
    ) -> Result<(Cube, usize), Stopped> {
        if self.context.seed % 2 == 1 {
            best = self.combine(node, &best.0, needed)?.unwrap_or(best);
            return self.drop_literals(node, best, needed);
        }
        best = self.drop_literals(node, best, needed)?;
        Ok(self.combine(node, &best.0, needed)?.unwrap_or(best))
    }

    /// The assumption that premises with the node's own predicate are outside `cube`.
    fn hypothesis(&mut self, node: usize, cube: &[Term]) -> Term {
        let terms = &mut self.context.terms;
        let inside = terms.and(cube.iter().copied());
        let own = self.nodes[node].slots.iter_mut().filter(|slot| slot.predicate == node);
        let cases: Vec<Term> = own
            .map(|slot| {
                let inside = slot.inward.apply(terms, inside);
                terms.and([slot.active, inside])
            })
            .collect();
        let any = terms.or(cases);
        terms.not(any)
    }

    /// Blocks `cube` by induction, if that works at `level`.
    pub(super) fn blocked(
        &mut self,
        node: usize,
        cube: &[Term],
        level: usize,
    ) -> Result<Option<(Cube, usize)>, Stopped> {
        let assumptions = [&[self.hypothesis(node, cube)], cube].concat();
        if self.check(node, level, &assumptions, false)? {
            Ok(None)
        } else {
            self.core(node, cube).map(Some)
        }
    }

    fn drop_literals(
        &mut self,
        node: usize,
        mut best: (Cube, usize),
        level: usize,
    ) -> Result<(Cube, usize), Stopped> {
        for literal in best.0.clone().into_iter().rev() {
            let rest: Cube = best.0.iter().copied().filter(|&other| other != literal).collect();
            if (1..best.0.len()).contains(&rest.len()) && self.example(node, &rest, level).is_none()
            {
                match self.blocked(node, &rest, level)? {
                    Some(larger) => best = larger,
                    None => _ = self.keep_example(node, level)?,
                }
            }
        }
        Ok(best)
    }

    /// Replaces the inequalities of a blocked cube by sums of them. Each model that is still in the
    /// way lies in a polyhedron that contradicts the cube, and Farkas' lemma gives the sum that does.
    fn combine(
        &mut self,
        node: usize,
        cube: &[Term],
        level: usize,
    ) -> Result<Option<(Cube, usize)>, Stopped> {
        let (bounds, mut result): (Cube, Cube) = cube
            .iter()
            .partition(|&&literal| Comparison::of(&self.context.terms, literal).is_some());
        if bounds.len() < 2 {
            return Ok(None);
        }
        let outside = self.hypothesis(node, cube);
        loop {
            result.sort_unstable();
            if let Some(found) = self.blocked(node, &result, level)? {
                return Ok(Some(found));
            }
            if result.len() >= cube.len() {
                return Ok(None);
            }
            let (rule, mut model) = self.model(node, None)?;
            let mut formulas = vec![self.nodes[node].rules[rule].formula];
            for slot in self.nodes[node].rules[rule].slots.clone() {
                formulas.push(self.frame_at(node, slot, level - 1));
                model.insert(self.nodes[node].slots[slot].active, quod_term::Value::Bool(true));
            }
            formulas.push(outside);
            let terms = &mut self.context.terms;
            let broken: Cube =
                bounds.iter().copied().filter(|&bound| !model.holds(terms, bound)).collect();
            let polyhedron = implicant(terms, &mut model, &formulas);
            let sum = farkas(terms, &bounds, &polyhedron, &self.context.budget)?;
            let Some(&next) = sum.as_ref().or(broken.first()) else { return Ok(None) };
            result.push(next);
            if result.len() == cube.len() && result.iter().all(|literal| cube.contains(literal)) {
                return Ok(None);
            }
        }
    }
}
