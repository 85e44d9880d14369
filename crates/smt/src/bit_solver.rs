//! The solver for finite sorts: the bit-blaster on CaDiCaL.

use crate::{Blaster, Solver};
use quod_base::{Budget, Stopped};
use quod_sat::{AigSolver, Lit};
use quod_term::{Op, Term, Terms, Value};

/// Decides formulas over truth values, bit-vectors and small arrays.
pub struct BitSolver {
    blaster: Blaster,
    solver: AigSolver,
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
            scopes: Vec::new(),
            assumed: Vec::new(),
        }
    }
}

impl BitSolver {
    /// Literals whose disjunction is `formula` if `positive`, and else its negation. A clause thus
    /// needs no gates.
    fn clause(
        &mut self,
        terms: &Terms,
        mut formula: Term,
        mut positive: bool,
    ) -> Result<Vec<Lit>, Stopped> {
        if terms.op(formula) == Op::Not {
            (formula, positive) = (terms.arguments(formula)[0], !positive);
        }
        let splits = terms.op(formula) == if positive { Op::Or } else { Op::And };
        let parts = if splits { terms.arguments(formula) } else { &[formula][..] };
        parts.iter().map(|&part| Ok(self.blaster.literal(terms, part)? ^ !positive)).collect()
    }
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
        for condition in std::mem::take(&mut self.blaster.conditions) {
            self.solver.add_clause(&self.blaster.aig, &[condition]);
        }
        self.solver.solve(&self.blaster.aig, &literals, budget)
    }

    fn value(&mut self, terms: &mut Terms, term: Term) -> Result<Value, Stopped> {
        let mut variable = |variable: Term| match self.blaster.known(variable) {
            Some(bits) => {
                let bits: Vec<bool> = bits.iter().map(|&bit| self.solver.value(bit)).collect();
                Value::from_bits(terms.sort(variable), &bits)
            }
            None => Value::zero(terms.sort(variable)),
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
