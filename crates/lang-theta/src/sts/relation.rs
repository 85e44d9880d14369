//! From formulas over present and next values to actions. An equation that gives a next value
//! becomes an update, and only the other next values are inputs.

use quod_base::{Map, OrderedMap, Set};
use quod_model::{Action, System, Variable};
use quod_term::{Op, Substitution, Term, Terms};

/// A disjunction with more cases than this stays one action.
const MAX_ACTIONS: usize = 256;

/// An STS as its source states it.
#[derive(Clone, Default)]
pub(super) struct Relational {
    /// The variables, and the constants that have no given value.
    pub variables: Vec<Term>,
    /// Each variable with the unknown for its next value.
    pub primed: OrderedMap<Term, Term>,
    pub initial: Vec<Term>,
    pub invariants: Vec<Term>,
    pub transitions: Vec<Term>,
}

impl Relational {
    /// Makes this the behaviour of `system` wherever `active` holds.
    pub fn add_to(&self, system: &mut System, active: Term, terms: &mut Terms) {
        let mut guarded = |conditions: &[Term]| {
            let all = terms.and(conditions.iter().copied());
            let all = terms.implies(active, all);
            terms.conjuncts(all)
        };
        system.constraints.extend(guarded(&self.invariants));
        let initial = guarded(&self.initial);
        let mut first: Map<Term, Term> = Map::default();
        for condition in initial {
            let is_new = |&(variable, value): &(Term, Term)| {
                terms.value(value).is_some() && !first.contains_key(&variable)
            };
            match equations(terms, condition).into_iter().find(is_new) {
                Some((variable, value)) => drop(first.insert(variable, value)),
                None => system.init.push(condition),
            }
        }
        let known: Set<Term> = system.variables.iter().map(|variable| variable.term).collect();
        let new = self.variables.iter().filter(|variable| !known.contains(variable));
        system
            .variables
            .extend(new.map(|&term| Variable { term, initial: first.get(&term).copied() }));

        let relation = terms.and(self.transitions.iter().copied());
        let cases = terms.disjuncts(relation);
        let cases = if (1..=MAX_ACTIONS).contains(&cases.len()) { cases } else { vec![relation] };
        let mut read = Vec::new();
        for case in cases {
            let action = self.action(terms, case, active);
            read.extend(action.updates.iter().map(|&(_, value)| value).chain([action.guard]));
            system.actions.push(action);
        }
        let mut read: Set<Term> = terms.variables(read).into_iter().collect();
        read.retain(|unknown| !system.inputs.contains(unknown));
        system.inputs.extend(self.primed.values().filter(|next| read.contains(next)));
    }

    fn action(&self, terms: &mut Terms, relation: Term, active: Term) -> Action {
        let unknowns: Set<Term> = self.primed.values().copied().collect();
        let mut solved: Map<Term, Term> = Map::default();
        for conjunct in terms.conjuncts(relation) {
            for (next, value) in equations(terms, conjunct) {
                if unknowns.contains(&next)
                    && !terms.variables([value]).iter().any(|read| unknowns.contains(read))
                {
                    solved.entry(next).or_insert(value);
                }
            }
        }
        let mut solved = Substitution::new(solved);
        let rest = solved.apply(terms, relation);
        let updates =
            self.primed.iter().map(|(&variable, &next)| (variable, solved.apply(terms, next)));
        let updates = updates.filter(|(variable, value)| variable != value).collect();
        Action { label: String::new(), guard: terms.and([active, rest]), updates }
    }
}

/// The ways to read `formula` as `variable = value`.
fn equations(terms: &Terms, formula: Term) -> Vec<(Term, Term)> {
    let mut sides = match (terms.op(formula), terms.arguments(formula)) {
        (Op::Equal, &[left, right]) => vec![(left, right), (right, left)],
        (Op::Not, &[inner]) => vec![(inner, Term::FALSE)],
        _ => vec![(formula, Term::TRUE)],
    };
    sides.retain(|&(variable, _)| terms.is_variable(variable));
    sides
}
