//! The solver for finite sorts: the bit-blaster on CaDiCaL.

use crate::wide_arrays::WideArrays;
use crate::{Blaster, Solver, is_wide_array};
use quod_base::{Budget, Stopped};
use quod_sat::{AigSolver, Lit};
use quod_term::{Op, Sort, Term, Terms, Value};

/// Decides formulas over truth values, bit-vectors, floats and arrays of them.
pub struct BitSolver {
    blaster: Blaster,
    solver: AigSolver,
    arrays: WideArrays,
    /// One literal for each open scope; the scope's clauses bind only while it is assumed.
    scopes: Vec<Lit>,
    /// The last assumptions, each with the literals whose conjunction it is.
    assumed: Vec<(Term, Vec<Lit>)>,
}

impl Default for BitSolver {
    fn default() -> Self {
        Self {
            blaster: Blaster::default(),
            solver: AigSolver::new(&[]),
            arrays: WideArrays::default(),
            scopes: Vec::new(),
            assumed: Vec::new(),
        }
    }
}

impl BitSolver {
    /// Whether this solver decides formulas with terms of `sort`.
    pub fn handles(sort: Sort) -> bool {
        Blaster::handles(sort) || is_wide_array(sort)
    }

    /// Literals whose disjunction is `formula` if `positive`, and else its negation. A clause thus
    /// needs no gates.
    fn clause(
        &mut self,
        terms: &mut Terms,
        formula: Term,
        mut positive: bool,
    ) -> Result<Vec<Lit>, Stopped> {
        let mut formula = self.arrays.reduce(terms, formula);
        if terms.op(formula) == Op::Not {
            (formula, positive) = (terms.arguments(formula)[0], !positive);
        }
        let splits = terms.op(formula) == if positive { Op::Or } else { Op::And };
        let parts = if splits { terms.arguments(formula) } else { &[formula][..] };
        parts.iter().map(|&part| Ok(self.blaster.literal(terms, part)? ^ !positive)).collect()
    }
}

/// The value that the bits of `variable` have in the last model.
fn read(blaster: &Blaster, solver: &mut AigSolver, terms: &Terms, variable: Term) -> Value {
    let Some(bits) = blaster.known(variable) else { return Value::zero(terms.sort(variable)) };
    let bits: Vec<bool> = bits.iter().map(|&bit| solver.value(bit)).collect();
    Value::from_bits(terms.sort(variable), &bits)
}

impl Solver for BitSolver {
    fn assert(&mut self, terms: &mut Terms, formula: Term) -> Result<(), Stopped> {
        for conjunct in terms.conjuncts(formula) {
            let mut clause = self.clause(terms, conjunct, true)?;
            clause.extend(self.scopes.last().map(|&scope| !scope));
            self.solver.add_clause(&self.blaster.aig, &clause);
        }
        Ok(())
    }

    fn check(
        &mut self,
        terms: &mut Terms,
        assumptions: &[Term],
        budget: &Budget,
    ) -> Result<bool, Stopped> {
        self.assumed.clear();
        let mut literals = self.scopes.clone();
        for &assumption in assumptions {
            let cube: Vec<Lit> = self
                .clause(terms, assumption, false)?
                .into_iter()
                .map(|literal| !literal)
                .collect();
            literals.extend(&cube);
            self.assumed.push((assumption, cube));
        }
        loop {
            for lemma in std::mem::take(&mut self.arrays.lemmas) {
                let lemma = self.blaster.literal(terms, lemma)?;
                self.blaster.conditions.push(lemma);
            }
            for condition in std::mem::take(&mut self.blaster.conditions) {
                self.solver.add_clause(&self.blaster.aig, &[condition]);
            }
            if !self.solver.solve(&self.blaster.aig, &literals, budget)? {
                return Ok(false);
            }
            let value = |terms: &Terms, one| read(&self.blaster, &mut self.solver, terms, one);
            self.arrays.refine(terms, value)?;
            if self.arrays.lemmas.is_empty() {
                return Ok(true);
            }
        }
    }

    fn value(&mut self, terms: &mut Terms, term: Term) -> Result<Value, Stopped> {
        let mut variable = |variable: Term| match self.arrays.model.get(&variable) {
            Some(array) => array.clone(),
            None => read(&self.blaster, &mut self.solver, terms, variable),
        };
        Ok(if terms.is_variable(term) { variable(term) } else { terms.evaluate(term, variable) })
    }

    fn core(&mut self) -> Result<Vec<Term>, Stopped> {
        let needed = self
            .assumed
            .iter()
            .filter(|(_, cube)| cube.iter().any(|&literal| self.solver.failed(literal)));
        Ok(needed.map(|&(assumption, _)| assumption).collect())
    }

    fn push(&mut self) -> Result<(), Stopped> {
        self.scopes.push(self.blaster.aig.input());
        Ok(())
    }

    fn pop(&mut self) -> Result<(), Stopped> {
        let scope = self.scopes.pop().expect("an open scope");
        self.solver.add_clause(&self.blaster.aig, &[!scope]);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use quod_term::{BitsOp, Sort};

    #[test]
    fn scopes_models_and_cores() -> Result<(), Stopped> {
        let (terms, budget, mut solver) =
            (&mut Terms::new(), Budget::unlimited(), BitSolver::default());
        let (x, unrelated) = (terms.variable("x", Sort::Bits(8)), terms.variable("p", Sort::Bool));
        let (three, nine) = (terms.bits(8, 3), terms.bits(8, 9));
        let triple = terms.apply(BitsOp::Multiply, &[x, three]);
        let (equation, wrong) = (terms.equal(triple, nine), terms.equal(x, nine));
        solver.push()?;
        solver.assert(terms, equation)?;
        assert!(solver.check(terms, &[], &budget)?);
        assert_eq!(solver.value(terms, x)?, Value::bits(8, 3));
        assert!(!solver.check(terms, &[unrelated, wrong], &budget)?);
        assert_eq!(solver.core()?, [wrong]);
        solver.pop()?;
        assert!(solver.check(terms, &[wrong], &budget)?);
        Ok(())
    }
}
