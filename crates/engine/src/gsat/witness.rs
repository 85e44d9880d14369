//! From diagrams and vectors back to formulas and runs.

use super::unfold::{ANY, Unfolding};
use quod_base::{Map, OrderedMap, Set, Stopped};
use quod_dd::mdd::{Forest, Vectors, deep};
use quod_model::{Context, Safety, Step, Trace};
use quod_term::{Substitution, Term, Value};

impl Unfolding<'_> {
    /// A vector of `set` that stands for a state in which some inputs satisfy `formula`.
    pub fn find(
        &mut self,
        forest: &Forest,
        set: Vectors,
        formula: Term,
        tried: &mut Set<(Vectors, Term)>,
    ) -> Result<Option<Vec<u32>>, Stopped> {
        if set == Vectors::EMPTY || formula == Term::FALSE || !tried.insert((set, formula)) {
            return Ok(None);
        }
        self.context.budget.poll()?;
        if self.reads(formula).level == 0 {
            let holds = self.choices.is_satisfiable(formula, self.context)?;
            return Ok(holds.then(|| forest.member(set)));
        }
        for edge in forest.edges(set) {
            let rest = self.assign(formula, forest.level(set), edge.value);
            if let Some(mut vector) = deep(|| self.find(forest, edge.child, rest, tried))? {
                vector.push(edge.value);
                return Ok(Some(vector));
            }
        }
        Ok(None)
    }

    /// The formula that the state is in `set`.
    pub fn formula(&mut self, forest: &Forest, set: Vectors) -> Result<Term, Stopped> {
        formula_of(forest, set, self.context, |position, value| match value {
            ANY => self.variables[position],
            _ => self.domains[position][value as usize],
        })
    }

    /// The run that ends in a bad state of `last`. `path` has the actions that lead there, latest
    /// first, each with the vector that it starts from. Where a vector leaves a value open, the
    /// moments after it decide.
    pub fn run(
        &mut self,
        model: &Safety,
        last: Vec<u32>,
        path: Vec<(usize, Vec<u32>)>,
    ) -> Result<Trace, Stopped> {
        let (system, mut steps) = (&model.system, Vec::new());
        let mut later: Map<Term, Term> = Map::default();
        let path = path.into_iter().map(|(action, vector)| (Some(action), vector));
        for (action, vector) in [(None, last)].into_iter().chain(path) {
            self.context.budget.poll()?;
            let (terms, taken) = (&mut self.context.terms, action.map(|one| &system.actions[one]));
            let mut demands = system.constraints.clone();
            demands.push(taken.map_or(model.bad, |action| action.guard));
            let mut state = later;
            for (variable, value) in taken.iter().flat_map(|action| &action.updates) {
                demands.extend(state.remove(variable).map(|after| terms.equal(*value, after)));
            }
            for (position, &value) in vector.iter().enumerate().filter(|&(_, &value)| value != ANY)
            {
                state.insert(self.variables[position], self.domains[position][value as usize]);
            }
            let demands = terms.and(demands);
            let demands = Substitution::new(state.clone()).apply(terms, demands);
            let solution = self.choices.solution(demands, self.context)?;
            let failed = || Stopped::Failed("a saturated step cannot be taken".into());
            let mut chosen: OrderedMap<Term, Value> =
                solution.ok_or_else(failed)?.into_iter().collect();
            for &variable in &self.variables {
                let terms = &mut self.context.terms;
                state.entry(variable).or_insert_with(|| {
                    let value = chosen.swap_remove(&variable);
                    terms.constant(value.unwrap_or_else(|| Value::zero(terms.sort(variable))))
                });
            }
            steps.push(Step { inputs: chosen.into_iter().collect(), action: action.unwrap_or(0) });
            later = state;
        }
        steps.reverse();
        let value = |term: Term| Some((term, self.context.terms.value(later[&term])?.clone()));
        let free = system.variables.iter().filter(|variable| variable.initial.is_none());
        Ok(Trace {
            initial: free.filter_map(|one| value(one.term)).collect(),
            steps,
            loop_start: None,
        })
    }
}

/// The formula that the state is in `set`. `term` gives the constant for a value at a position, and
/// for the value 0, which stands for all, the variable itself.
pub fn formula_of(
    forest: &Forest,
    set: Vectors,
    context: &mut Context,
    term: impl Fn(usize, u32) -> Term,
) -> Result<Term, Stopped> {
    let terms = &mut context.terms;
    let mut formulas = Map::from_iter([(Vectors::EMPTY, Term::FALSE), (Vectors::UNIT, Term::TRUE)]);
    for node in forest.nodes_of(&[set]) {
        context.budget.poll()?;
        let position = forest.level(node) as usize - 1;
        let variable = term(position, ANY);
        let mut tests: OrderedMap<Term, Vec<Term>> = OrderedMap::default();
        for edge in forest.edges(node) {
            let value = term(position, edge.value);
            tests.entry(formulas[&edge.child]).or_default().push(terms.equal(variable, value));
        }
        let all = terms.sort(variable).value_count();
        let way = |(below, tests): (Term, Vec<Term>)| {
            let here = if all == Some(tests.len() as u64) { Term::TRUE } else { terms.or(tests) };
            terms.and([here, below])
        };
        let ways: Vec<Term> = tests.into_iter().map(way).collect();
        formulas.insert(node, terms.or(ways));
    }
    Ok(formulas[&set])
}
