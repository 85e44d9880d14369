//! Linear clauses as a system: predicates are places, and clauses are actions.

use quod_base::{Map, OrderedMap, Set, Stopped};
use quod_model::{
    Action, Clause, Context, Derivation, Horn, Invariant, Lift, Safety, Solution, System, Trace,
    Transform, Variable,
};
use quod_term::{Rewriter, Sort, Substitution, Term, Terms, Value};
use std::sync::Arc;

/// Translates linear Horn clauses into a safety question.
#[derive(Clone, Copy, Debug, Default)]
pub struct ToSystem;

/// How [`ToSystem`] laid the clauses out.
pub struct Layout {
    counter: Term,
    /// For each predicate in use: the counter's value, and the variables that hold its arguments.
    places: Map<usize, (Term, Vec<Term>)>,
    /// For each clause: when it applies, and its variables, each with its name in the system.
    clauses: Vec<(Term, Vec<(Term, Term)>)>,
    /// The clause of each action.
    actions: Vec<usize>,
}

impl Transform<Horn> for ToSystem {
    type Target = Safety;
    type Lift = Layout;

    fn apply(&self, horn: &Horn, context: &mut Context) -> Result<(Safety, Layout), Stopped> {
        if !horn.is_linear() {
            return Err(Stopped::Declined(
                "this engine needs clauses with at most one premise".into(),
            ));
        }
        let terms = &mut context.terms;
        let (mut layout, state) = Layout::new(horn, terms);
        let mut system = System {
            variables: state.iter().map(|&term| Variable { term, initial: None }).collect(),
            ..System::default()
        };
        let (state, mut starts, mut bad): (Set<Term>, _, _) =
            (state.into_iter().collect(), Vec::new(), Vec::new());
        for (number, given) in horn.clauses.iter().enumerate() {
            context.budget.poll()?;
            let (copy, copies) = given.instantiate(terms);
            let from = given.premises.first().map(|premise| &layout.places[&premise.predicate]);
            let (clause, renamed) =
                copy.with_premise_variables(terms, from.map_or(&[], |place| &place.1));
            let names: Vec<(Term, Term)> = copies
                .into_iter()
                .map(|(old, new)| (old, *renamed.get(&new).unwrap_or(&new)))
                .collect();
            system
                .inputs
                .extend(names.iter().map(|pair| pair.1).filter(|name| !state.contains(name)));
            let here = from.map_or(Term::TRUE, |place| terms.equal(layout.counter, place.0));
            let mut guard = terms.and([here, clause.constraint]);
            let updates = layout.updates(&clause, &system.variables, terms);
            match (from, &clause.head) {
                (Some(_), Some(_)) => {
                    system.actions.push(Action {
                        label: format!("clause {}", number + 1),
                        guard,
                        updates,
                    });
                    layout.actions.push(number);
                }
                (Some(_), None) => bad.push(guard),
                (None, _) => {
                    let (variables, values): (Vec<Term>, Vec<Term>) = updates.into_iter().unzip();
                    let set = terms.all_equal(&variables, &values);
                    guard = terms.and([guard, set]);
                    starts.push((
                        guard,
                        variables.into_iter().zip(values).collect::<Map<Term, Term>>(),
                    ));
                }
            }
            layout.clauses.push((guard, names));
        }
        if let Some((failed, _)) = layout.places.get(&FAILED) {
            bad.push(terms.equal(layout.counter, *failed));
        }
        // Engines on bits do far better with first values than with a condition on the first state.
        let mut rewriter = Rewriter::default();
        for variable in &mut system.variables {
            let first = starts.first().and_then(|start| start.1.get(&variable.term)).copied();
            let agree = |first: &Term| {
                starts.iter().all(|start| start.1.get(&variable.term) == Some(first))
            };
            variable.initial = first.filter(|first| terms.value(*first).is_some() && agree(first));
            variable.initial.into_iter().for_each(|first| rewriter.replace(variable.term, first));
        }
        let start = terms.or(starts.into_iter().map(|start| start.0));
        system.init = vec![rewriter.apply(terms, start)];
        Ok((Safety { system: Arc::new(system), bad: terms.or(bad) }, layout))
    }
}

/// The place that a query without a premise starts in.
const FAILED: usize = usize::MAX;

impl Layout {
    /// Also gives the state variables. Predicates share them, sort by sort.
    fn new(horn: &Horn, terms: &mut Terms) -> (Self, Vec<Term>) {
        let mut used: Vec<usize> =
            horn.clauses.iter().flat_map(Clause::applications).map(|used| used.predicate).collect();
        used.extend(
            horn.clauses
                .iter()
                .any(|clause| clause.applications().next().is_none())
                .then_some(FAILED),
        );
        used.sort_unstable();
        used.dedup();
        let numeric = horn.roots().iter().any(|&term| !terms.sort(term).is_finite());
        let width = used.len().max(2).next_power_of_two().ilog2();
        let code = |terms: &mut Terms, number: usize| {
            if numeric { terms.int(number) } else { terms.bits(width, number) }
        };
        let first = code(terms, 0);
        let counter =
            if used.len() > 1 { terms.variable("predicate", terms.sort(first)) } else { first };
        let (mut pools, mut places) = (OrderedMap::<Sort, Vec<Term>>::default(), Map::default());
        for (number, &predicate) in used.iter().enumerate() {
            let mut taken: Map<Sort, usize> = Map::default();
            let hold = |&parameter: &Term| {
                let (pool, taken) = (
                    pools.entry(terms.sort(parameter)).or_default(),
                    taken.entry(terms.sort(parameter)).or_default(),
                );
                if pool.len() == *taken {
                    pool.push(terms.copy(parameter, ""));
                }
                *taken += 1;
                pool[*taken - 1]
            };
            let variables = horn
                .predicates
                .get(predicate)
                .into_iter()
                .flat_map(|own| &own.parameters)
                .map(hold)
                .collect();
            places.insert(predicate, (code(terms, number), variables));
        }
        let state =
            pools.into_values().flatten().chain((used.len() > 1).then_some(counter)).collect();
        (Self { counter, places, clauses: Vec::new(), actions: Vec::new() }, state)
    }

    /// The values that the head of `clause` gives to the state.
    fn updates(&self, clause: &Clause, state: &[Variable], terms: &mut Terms) -> Vec<(Term, Term)> {
        let arguments = clause.head.as_ref().map_or(&[][..], |head| &head.arguments);
        let mut updates = self
            .state_at(clause.target().unwrap_or(FAILED), arguments, state, terms)
            .unwrap_or_default();
        updates.retain(|(old, new)| old != new);
        updates
    }

    /// The state in which `predicate` holds of `arguments`. The variables that it does not use are
    /// zero, so that an invariant speaks of its arguments alone.
    fn state_at(
        &self,
        predicate: usize,
        arguments: &[Term],
        state: &[Variable],
        terms: &mut Terms,
    ) -> Option<Vec<(Term, Term)>> {
        let (code, variables) = self.places.get(&predicate)?;
        let given: Map<Term, Term> = variables
            .iter()
            .copied()
            .zip(arguments.iter().copied())
            .chain([(self.counter, *code)])
            .collect();
        let mut value = |term: Term| {
            given
                .get(&term)
                .copied()
                .unwrap_or_else(|| terms.constant(Value::zero(terms.sort(term))))
        };
        Some(state.iter().map(|variable| (variable.term, value(variable.term))).collect())
    }
}

impl Lift<Horn, Safety> for Layout {
    fn refutation(
        &self,
        horn: &Horn,
        safety: &Safety,
        trace: Trace,
        context: &mut Context,
    ) -> Result<Derivation, Stopped> {
        let (mut observed, mut offsets) = (Vec::new(), Vec::new());
        for (guard, names) in &self.clauses {
            offsets.push(observed.len());
            observed.extend([*guard].into_iter().chain(names.iter().map(|pair| pair.1)));
        }
        let mut derivation = Derivation::default();
        let replayed = trace.replay(&safety.system, &context.terms, &observed, |moment| {
            let applies = |starts: bool| {
                let fits = |clause: &Clause| {
                    clause.premises.is_empty() == starts && (starts || clause.head.is_none())
                };
                (0..offsets.len()).find(|&number| {
                    fits(&horn.clauses[number]) && moment.values[offsets[number]].is_true()
                })
            };
            let last = moment.number + 1 == trace.steps.len();
            let step = if last {
                applies(false)
            } else {
                self.actions.get(trace.steps[moment.number].action).copied()
            };
            for clause in
                (moment.number == 0).then(|| applies(true)).flatten().into_iter().chain(step)
            {
                let values =
                    self.clauses[clause].1.iter().zip(&moment.values[offsets[clause] + 1..]);
                let premises = derivation.0.len().checked_sub(1).into_iter().collect();
                derivation.infer(
                    clause,
                    premises,
                    values.map(|(pair, &value)| (pair.0, value.clone())).collect(),
                );
            }
        });
        replayed.map_err(Stopped::Failed)?;
        Ok(derivation)
    }

    /// Only an ordinary inductive invariant of the state is a model. [`ToSystem::lifts`] tells.
    fn proof(
        &self,
        horn: &Horn,
        safety: &Safety,
        invariant: Invariant,
        context: &mut Context,
    ) -> Result<Solution, Stopped> {
        let terms = &mut context.terms;
        if !ToSystem::lifts(safety, &invariant, terms) {
            return Err(Stopped::Declined("the invariant is not a model of the clauses".into()));
        }
        let safe = terms.not(safety.bad);
        let good = terms.and(invariant.conjuncts.into_iter().chain([safe]));
        Ok(self.model(horn, safety, good, terms))
    }
}

impl Layout {
    /// The model of the clauses that an inductive invariant of the state, which excludes bad states, gives.
    pub fn model(
        &self,
        horn: &Horn,
        safety: &Safety,
        invariant: Term,
        terms: &mut Terms,
    ) -> Solution {
        Solution::from_formulas(horn.predicates.iter().enumerate().map(|(number, predicate)| {
            let state =
                self.state_at(number, &predicate.parameters, &safety.system.variables, terms);
            state.map_or(Term::FALSE, |state| Substitution::new(state).apply(terms, invariant))
        }))
    }
}

impl ToSystem {
    /// Whether `invariant` can be lifted to a model of the clauses.
    pub fn lifts(safety: &Safety, invariant: &Invariant, terms: &Terms) -> bool {
        let inputs: Set<Term> = safety.system.inputs.iter().copied().collect();
        let mentioned = terms.variables(invariant.conjuncts.iter().copied().chain([safety.bad]));
        invariant.depth <= 1 && !mentioned.iter().any(|variable| inputs.contains(variable))
    }
}
