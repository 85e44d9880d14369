//! A model that outlives the solver's next check.

use crate::Solver;
use quod_base::{Map, Stopped};
use quod_term::{Linear, RBig, Term, Terms, Value};

/// Values of variables, and of the terms that have been computed from them.
#[derive(Clone, Debug, Default)]
pub struct Valuation(Map<Term, Value>);

impl Valuation {
    /// These values of variables. Every other variable is [`Value::zero`].
    pub fn new(values: impl IntoIterator<Item = (Term, Value)>) -> Self {
        Self(values.into_iter().collect())
    }

    /// The values that the last model of `solver` gives to the variables in `roots`.
    pub fn read(
        solver: &mut dyn Solver,
        terms: &mut Terms,
        roots: &[Term],
    ) -> Result<Self, Stopped> {
        let variables = terms.variables(roots.iter().copied());
        let read = |variable| Ok((variable, solver.value(terms, variable)?));
        Ok(Self(variables.into_iter().map(read).collect::<Result<_, Stopped>>()?))
    }

    /// Gives a value to a variable that no earlier [`Self::value`] has met.
    pub fn insert(&mut self, variable: Term, value: Value) {
        self.0.insert(variable, value);
    }

    /// The value of `term`.
    pub fn value(&mut self, terms: &Terms, term: Term) -> &Value {
        if !self.0.contains_key(&term) {
            for below in terms.subterms_until([term], |below| self.0.contains_key(&below)) {
                let arguments = terms.arguments(below);
                let value = match terms.value(below) {
                    Some(value) => value.clone(),
                    None if arguments.is_empty() => Value::zero(terms.sort(below)),
                    None => terms
                        .op(below)
                        .evaluate(arguments.len(), |position| &self.0[&arguments[position]]),
                };
                self.0.insert(below, value);
            }
        }
        &self.0[&term]
    }

    /// Whether `formula` is true.
    pub fn holds(&mut self, terms: &Terms, formula: Term) -> bool {
        self.value(terms, formula).is_true()
    }

    /// The value of `sum`.
    pub fn sum(&mut self, terms: &Terms, sum: &Linear) -> RBig {
        sum.evaluate(|atom| self.value(terms, atom).to_rational())
    }
}
