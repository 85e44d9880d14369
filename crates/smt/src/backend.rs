//! What solvers outside quod have in common. They assume only literals and are asked only for the
//! values of variables; [`Driver`] makes a whole [`Solver`] of that.

use crate::Solver;
use crate::total::Total;
use quod_base::{Budget, Map, OrderedMap, Set, Stopped};
use quod_term::{Op, Sort, Term, Terms, Value};

/// The calls of [`Solver`], cut down to what SMT-LIB demands of every solver.
pub(crate) trait Backend {
    /// Constant arrays with at most this many indices are given to the solver element by element.
    const MAX_TABLE: u64 = 0;

    fn assert(&mut self, terms: &mut Terms, formula: Term) -> Result<(), Stopped>;

    /// Each of `literals` is a Boolean variable or its negation.
    fn check(
        &mut self,
        terms: &mut Terms,
        literals: &[Term],
        budget: &Budget,
    ) -> Result<bool, Stopped>;

    /// The values of `variables`, which the solver may never have seen.
    fn values(&mut self, terms: &mut Terms, variables: &[Term]) -> Result<Vec<Value>, Stopped>;

    /// Those literals of the last check that made it unsatisfiable.
    fn core(&mut self) -> Result<Set<Term>, Stopped>;

    fn push(&mut self) -> Result<(), Stopped>;

    fn pop(&mut self) -> Result<(), Stopped>;
}

pub(crate) struct Driver<B> {
    backend: B,
    total: Total,
    /// For each formula that has been assumed, a variable that implies it.
    proxies: OrderedMap<Term, Term>,
    /// How many proxies there were when each open scope began.
    scopes: Vec<usize>,
    /// The last assumptions, each with its literal.
    assumed: Vec<(Term, Term)>,
    /// The values in the last model that have been asked for.
    model: Map<Term, Value>,
}

impl<B: Backend> Driver<B> {
    pub fn new(backend: B) -> Self {
        Self {
            backend,
            total: Total::default(),
            proxies: OrderedMap::default(),
            scopes: Vec::new(),
            assumed: Vec::new(),
            model: Map::default(),
        }
    }

    fn literal(&mut self, terms: &mut Terms, formula: Term) -> Result<Term, Stopped> {
        let atom = if terms.op(formula) == Op::Not { terms.arguments(formula)[0] } else { formula };
        if terms.is_variable(atom) {
            return Ok(formula);
        }
        if let Some(&proxy) = self.proxies.get(&formula) {
            return Ok(proxy);
        }
        let proxy = terms.variable("assumed", Sort::Bool);
        let meaning = terms.implies(proxy, formula);
        self.assert(terms, meaning)?;
        self.proxies.insert(formula, proxy);
        Ok(proxy)
    }
}

impl<B: Backend> Solver for Driver<B> {
    fn assert(&mut self, terms: &mut Terms, formula: Term) -> Result<(), Stopped> {
        let formula = self.total.apply(terms, formula, B::MAX_TABLE);
        if formula == Term::TRUE { Ok(()) } else { self.backend.assert(terms, formula) }
    }

    fn check(
        &mut self,
        terms: &mut Terms,
        assumptions: &[Term],
        budget: &Budget,
    ) -> Result<bool, Stopped> {
        budget.poll()?;
        self.model.clear();
        self.assumed.clear();
        for &assumption in assumptions.iter().filter(|&&assumption| assumption != Term::TRUE) {
            let literal = self.literal(terms, assumption)?;
            self.assumed.push((assumption, literal));
        }
        let literals: Vec<Term> = self.assumed.iter().map(|&(_, literal)| literal).collect();
        self.backend.check(terms, &literals, budget)
    }

    /// Compound terms are computed here, so they have quod's meaning whatever the solver's is.
    fn value(&mut self, terms: &mut Terms, term: Term) -> Result<Value, Stopped> {
        if let Some(known) = terms.value(term).or_else(|| self.model.get(&term)) {
            return Ok(known.clone());
        }
        let (variables, others): (Vec<Term>, Vec<Term>) = terms
            .subterms_until([term], |below| self.model.contains_key(&below))
            .into_iter()
            .partition(|&below| terms.is_variable(below));
        let values = self.backend.values(terms, &variables)?;
        self.model.extend(variables.into_iter().zip(values));
        for below in others {
            let arguments = terms.arguments(below);
            let value = terms.value(below).cloned().unwrap_or_else(|| {
                let argument = |position: usize| &self.model[&arguments[position]];
                terms.op(below).evaluate(arguments.len(), argument)
            });
            self.model.insert(below, value);
        }
        Ok(self.model[&term].clone())
    }

    fn core(&mut self) -> Result<Vec<Term>, Stopped> {
        if self.assumed.is_empty() {
            return Ok(Vec::new());
        }
        let core = self.backend.core()?;
        let needed = self.assumed.iter().filter(|(_, literal)| core.contains(literal));
        Ok(needed.map(|&(assumption, _)| assumption).collect())
    }

    fn push(&mut self) -> Result<(), Stopped> {
        self.scopes.push(self.proxies.len());
        self.backend.push()
    }

    fn pop(&mut self) -> Result<(), Stopped> {
        self.proxies.truncate(self.scopes.pop().expect("an open scope"));
        self.total = Total::default();
        self.backend.pop()
    }
}
