//! A safety question as linear clauses. A variable that acts as a program counter becomes predicates.

use crate::{control_variables, pinned};
use quod_base::{Map, OrderedSet, Set, Stopped};
use quod_model::{
    Application, Clause, Context, Derivation, Horn, Interpretation, Invariant, Lift, Predicate,
    Safety, Solution, Step, System, Trace, Transform,
};
use quod_term::{Rewriter, Substitution, Term, Terms};

/// How many clauses splitting on a counter may lead to.
const MOST_CLAUSES: usize = 100_000;

/// Translates a safety question into Horn clauses.
#[derive(Clone, Copy, Debug, Default)]
pub struct ToHorn;

/// How [`ToHorn`] built the clauses. They use the system's own variables and inputs.
pub struct Clausal {
    /// The program counter, or the constant true for lack of one.
    counter: Term,
    /// Its value at each predicate.
    places: OrderedSet<Term>,
    /// The other variables, then the inputs that the first state depends on.
    state: Vec<Term>,
    /// The action of each clause that has one.
    actions: Map<usize, usize>,
}

/// The control variable with the most values among those with a known first one, and its values, that first.
fn program_counter(system: &System, terms: &Terms) -> Option<(Term, OrderedSet<Term>)> {
    let candidates = control_variables(system, terms).into_iter().filter_map(|counter| {
        let first = system.variables.iter().find(|variable| variable.term == counter)?.initial;
        let first = first.or_else(|| {
            system.init.iter().find_map(|&part| pinned(terms, part).remove(&counter))
        })?;
        let updates = system
            .actions
            .iter()
            .flat_map(|action| &action.updates)
            .filter(|update| update.0 == counter);
        let places: OrderedSet<Term> =
            [first].into_iter().chain(updates.map(|update| update.1)).collect();
        let open = system
            .actions
            .iter()
            .filter(|action| !pinned(terms, action.guard).contains_key(&counter))
            .count();
        let constant = places.iter().all(|&place| terms.value(place).is_some());
        (constant && open * places.len() <= MOST_CLAUSES).then_some((counter, places))
    });
    candidates.max_by_key(|(_, places)| places.len())
}

impl Transform<Safety> for ToHorn {
    type Target = Horn;
    type Lift = Clausal;

    fn apply(&self, safety: &Safety, context: &mut Context) -> Result<(Horn, Clausal), Stopped> {
        let (system, terms) = (&*safety.system, &mut context.terms);
        let (counter, places) = program_counter(system, terms)
            .unwrap_or((Term::TRUE, OrderedSet::from_iter([Term::TRUE])));
        let (start, legal) =
            (system.initial_condition(terms), terms.and(system.constraints.iter().copied()));
        // The first moment's inputs serve both its initial condition and its step.
        let elsewhere = system
            .actions
            .iter()
            .flat_map(|action| action.updates.iter().map(|update| update.1).chain([action.guard]));
        let later: Set<Term> =
            terms.variables(elsewhere.chain([legal, safety.bad])).into_iter().collect();
        let first: Set<Term> = terms.variables([start]).into_iter().collect();
        let carried: Vec<Term> = system
            .inputs
            .iter()
            .copied()
            .filter(|input| first.contains(input) && later.contains(input))
            .collect();
        let renewed: Vec<(Term, Term)> =
            carried.iter().map(|&input| (input, terms.copy(input, "'"))).collect();
        let state: Vec<Term> = system
            .variables
            .iter()
            .map(|variable| variable.term)
            .filter(|&term| term != counter)
            .chain(carried)
            .collect();
        let parameters: Vec<Term> =
            state.iter().map(|&variable| terms.copy(variable, "")).collect();
        let predicates = (0..places.len()).map(|place| Predicate {
            name: format!("place{place}"),
            parameters: parameters.clone(),
        });
        let mut horn = Horn { predicates: predicates.collect(), ..Horn::default() };
        let at = |predicate| Application { predicate, arguments: state.clone() };
        let mut rewriters: Vec<Rewriter> = places.iter().map(|_| Rewriter::default()).collect();
        rewriters
            .iter_mut()
            .zip(&places)
            .for_each(|(rewriter, &place)| rewriter.replace(counter, place));
        let mut add = |terms: &mut Terms, place: usize, clause: Clause| {
            horn.clauses.push(clause.map(|term| rewriters[place].apply(terms, term)));
            horn.clauses.len() - 1
        };
        add(terms, 0, Clause { premises: Vec::new(), constraint: start, head: Some(at(0)) });
        let mut actions = Map::default();
        for (number, action) in system.actions.iter().enumerate() {
            let next: Map<Term, Term> = action.updates.iter().chain(&renewed).copied().collect();
            let from = pinned(terms, action.guard)
                .remove(&counter)
                .map(|value| places.get_index_of(&value));
            for place in
                from.map_or(0..places.len(), |only| only.map_or(0..0, |place| place..place + 1))
            {
                context.budget.poll()?;
                let predicate = next
                    .get(&counter)
                    .and_then(|value| places.get_index_of(value))
                    .unwrap_or(place);
                let head = Application {
                    predicate,
                    arguments: state.iter().map(|old| *next.get(old).unwrap_or(old)).collect(),
                };
                let constraint = terms.and([legal, action.guard]);
                actions.insert(
                    add(
                        terms,
                        place,
                        Clause { premises: vec![at(place)], constraint, head: Some(head) },
                    ),
                    number,
                );
            }
        }
        let constraint = terms.and([legal, safety.bad]);
        for place in 0..places.len() {
            context.budget.poll()?;
            add(terms, place, Clause { premises: vec![at(place)], constraint, head: None });
        }
        Ok((horn, Clausal { counter, places, state, actions }))
    }
}

impl Lift<Safety, Horn> for Clausal {
    fn refutation(
        &self,
        safety: &Safety,
        _: &Horn,
        derivation: Derivation,
        context: &mut Context,
    ) -> Result<Trace, Stopped> {
        let inputs: Set<Term> = safety.system.inputs.iter().copied().collect();
        let mut chain: Vec<_> = std::iter::successors(derivation.0.last(), |last| {
            Some(&derivation.0[*last.premises.first()?])
        })
        .collect();
        let start = chain.pop().ok_or_else(|| Stopped::Failed("the derivation is empty".into()))?;
        let own_inputs = |values: &[(Term, quod_term::Value)]| {
            values.iter().filter(|pair| inputs.contains(&pair.0)).cloned().collect::<Vec<_>>()
        };
        let step = |inference: &&quod_model::Inference| Step {
            inputs: own_inputs(&inference.values),
            action: self.actions.get(&inference.clause).copied().unwrap_or(0),
        };
        let mut steps: Vec<Step> = chain.iter().rev().map(step).collect();
        let mut initial: Vec<_> =
            start.values.iter().filter(|pair| !inputs.contains(&pair.0)).cloned().collect();
        if self.counter != Term::TRUE {
            initial.push((
                self.counter,
                context.terms.value(self.places[0]).expect("a constant").clone(),
            ));
        }
        steps[0].inputs.extend(own_inputs(&start.values));
        Ok(Trace { initial, steps, loop_start: None })
    }

    fn proof(
        &self,
        _: &Safety,
        horn: &Horn,
        solution: Solution,
        context: &mut Context,
    ) -> Result<Invariant, Stopped> {
        let declined = || {
            Stopped::Declined("the model of the clauses is not a quantifier-free invariant".into())
        };
        let Solution::Model(Interpretation { definitions, index: None }) = solution else {
            return Err(declined());
        };
        let terms = &mut context.terms;
        let mut renaming = Substitution::new(
            horn.predicates[0].parameters.iter().copied().zip(self.state.iter().copied()),
        );
        let heres: Vec<Term> =
            self.places.iter().map(|&place| terms.equal(self.counter, place)).collect();
        let mut parts = vec![terms.or(heres.iter().copied())];
        for (here, definition) in heres.into_iter().zip(definitions) {
            let formula = renaming.apply(terms, definition.ok_or_else(declined)?);
            parts.push(terms.implies(here, formula));
        }
        Ok(Invariant { conjuncts: vec![terms.and(parts)], depth: 1 })
    }
}
