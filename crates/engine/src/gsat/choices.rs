//! The real choices that are left when a formula reads only inputs. A few are tried out one by
//! one; only the others need a solver.

use quod_base::{Map, OrderedSet, Stopped};
use quod_model::Context;
use quod_smt::Solver;
use quod_term::{Evaluator, Term, Terms, Value};
use std::ops::ControlFlow;

/// The most operations that trying all assignments may take.
const MOST_OPERATIONS: u64 = 1 << 14;

pub struct Choices {
    /// Tells a new solver which theories it needs.
    sample: Vec<Term>,
    solver: Option<Box<dyn Solver>>,
    satisfiable: Map<Term, bool>,
}

/// Shows `visit` every assignment to the variables of `roots`, unless they are too many.
fn try_all(
    terms: &Terms,
    roots: [Term; 2],
    mut visit: impl FnMut(&Evaluator) -> ControlFlow<()>,
) -> Option<()> {
    let parts = terms.subterms(roots);
    let variables: Vec<Term> =
        parts.iter().copied().filter(|&one| terms.is_variable(one)).collect();
    let times = |count: u64, &one: &Term| count.checked_mul(terms.sort(one).value_count()?);
    let count = variables.iter().try_fold(1, times)?;
    (count <= 4 || count.checked_mul(parts.len() as u64)? <= MOST_OPERATIONS).then_some(())?;
    let values: Vec<Vec<Value>> =
        variables.iter().map(|&one| Value::all(terms.sort(one)).collect()).collect();
    let mut evaluator = Evaluator::new(terms, roots);
    for mut number in 0..count as usize {
        for (&variable, values) in variables.iter().zip(&values) {
            evaluator.set(variable, values[number % values.len()].clone());
            number /= values.len();
        }
        evaluator.run();
        if evaluator.get(roots[0]).is_true() && visit(&evaluator).is_break() {
            break;
        }
    }
    Some(())
}

impl Choices {
    pub fn new(sample: Vec<Term>) -> Self {
        Self { sample, solver: None, satisfiable: Map::default() }
    }

    /// Runs `query` on a solver that holds `formula`.
    fn ask<T>(
        &mut self,
        formula: Term,
        context: &mut Context,
        query: impl FnOnce(&mut dyn Solver, &mut Context) -> Result<T, Stopped>,
    ) -> Result<T, Stopped> {
        let solver = match &mut self.solver {
            Some(solver) => solver,
            None => {
                self.solver.insert(context.solver.start_incremental(&context.terms, &self.sample)?)
            }
        };
        solver.push()?;
        solver.assert(&mut context.terms, formula)?;
        let result = query(&mut **solver, context)?;
        solver.pop()?;
        Ok(result)
    }

    /// Values for the variables of `formula` that make it true.
    pub fn solution(
        &mut self,
        formula: Term,
        context: &mut Context,
    ) -> Result<Option<Vec<(Term, Value)>>, Stopped> {
        let (variables, mut found) = (context.terms.variables([formula]), None);
        let tried = try_all(&context.terms, [formula; 2], |evaluator| {
            found = Some(variables.iter().map(|&one| (one, evaluator.get(one).clone())).collect());
            ControlFlow::Break(())
        });
        if tried.is_some() {
            return Ok(found);
        }
        self.ask(formula, context, |solver, context| {
            let satisfiable = solver.check(&mut context.terms, &[], &context.budget)?;
            let value = |&one: &Term| Ok((one, solver.value(&mut context.terms, one)?));
            satisfiable.then(|| variables.iter().map(value).collect()).transpose()
        })
    }

    pub fn is_satisfiable(
        &mut self,
        formula: Term,
        context: &mut Context,
    ) -> Result<bool, Stopped> {
        if let Some(constant) = context.terms.value(formula) {
            return Ok(constant.is_true());
        } else if let Some(&known) = self.satisfiable.get(&formula) {
            return Ok(known);
        }
        let satisfiable = self.solution(formula, context)?.is_some();
        self.satisfiable.insert(formula, satisfiable);
        Ok(satisfiable)
    }

    /// The values that `term` takes where `guard` holds, and whether those are all. The solver is
    /// asked for at most `most`.
    pub fn values(
        &mut self,
        guard: Term,
        term: Term,
        most: usize,
        context: &mut Context,
    ) -> Result<(Vec<Term>, bool), Stopped> {
        let mut found = OrderedSet::default();
        let tried = try_all(&context.terms, [guard, term], |evaluator| {
            found.insert(evaluator.get(term).clone());
            ControlFlow::Continue(())
        });
        if tried.is_some() {
            return Ok((
                found.into_iter().map(|value| context.terms.constant(value)).collect(),
                true,
            ));
        }
        self.ask(guard, context, |solver, Context { terms, budget, .. }| {
            // A solver may have no value for what it has never seen.
            let (name, mut found) = (terms.variable("value", terms.sort(term)), Vec::new());
            let definition = terms.equal(name, term);
            solver.assert(terms, definition)?;
            while solver.check(terms, &[], budget)? {
                if found.len() == most {
                    return Ok((found, false));
                }
                let value = solver.value(terms, name)?;
                found.push(terms.constant(value));
                let another = terms.different(name, found[found.len() - 1]);
                solver.assert(terms, another)?;
            }
            Ok((found, true))
        })
    }
}
