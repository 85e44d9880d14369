//! The candidates for each predicate's invariant, taken from the clauses.

use quod_base::{Budget, Map, OrderedMap, OrderedSet, Stopped};
use quod_model::{Application, Clause, Horn};
use quod_term::{Comparison, Linear, NumberOp, Op, RBig, Sign, Sort, Substitution, Term, Terms};
use std::collections::BTreeSet;

/// With at most this many numbers, sums and differences of two are bounded too.
const MOST_PAIRED: usize = 8;
const MOST_CONDITIONS: usize = 12;
const MOST_MINED: usize = 200;

#[derive(Default)]
pub struct Templates {
    /// The parameters that are numbers.
    pub numbers: Vec<Term>,
    /// Sums to bound from above, each with the bounds that the clauses suggest.
    pub sums: OrderedMap<Linear, BTreeSet<RBig>>,
    /// Other formulas that may always be true, or always false.
    pub atoms: OrderedSet<Term>,
    /// The formulas that tell phases apart.
    pub conditions: OrderedSet<Term>,
    /// Whether the clauses take remainders, which makes congruences worth their cost.
    pub congruences: bool,
}

impl Templates {
    fn new(terms: &mut Terms, parameters: &[Term]) -> Self {
        let (numbers, others): (Vec<Term>, Vec<Term>) =
            parameters.iter().partition(|&&parameter| terms.sort(parameter).is_number());
        let mut own = Self { congruences: numbers.len() <= MOST_PAIRED, ..Self::default() };
        for (position, &number) in numbers.iter().enumerate() {
            own.bound(Linear::atom(number));
            for &other in numbers[..position].iter().filter(|&&other| {
                numbers.len() <= MOST_PAIRED && terms.sort(other) == terms.sort(number)
            }) {
                own.bound(Linear::atom(number).plus(&RBig::NEG_ONE, &Linear::atom(other)));
                own.bound(Linear::atom(number).plus(&RBig::ONE, &Linear::atom(other)));
            }
        }
        for (position, &parameter) in others.iter().enumerate() {
            let sort = terms.sort(parameter);
            own.atoms.extend((sort == Sort::Bool).then_some(parameter));
            for &other in others[..position].iter().filter(|_| others.len() <= 2 * MOST_PAIRED) {
                own.atoms
                    .extend((terms.sort(other) == sort).then(|| terms.equal(parameter, other)));
            }
        }
        Self { numbers, ..own }
    }

    /// Notes that it may matter how `sum` compares with zero.
    fn bound(&mut self, sum: Linear) {
        for mut side in [sum.times(&RBig::NEG_ONE), sum] {
            let limit = -std::mem::take(&mut side.constant);
            self.sums.entry(side).or_default().extend([
                &limit - RBig::ONE,
                &limit + RBig::ONE,
                limit,
            ]);
        }
    }

    /// Takes in an atom over the parameters.
    fn note(&mut self, terms: &mut Terms, atom: Term, branches: bool) {
        let mut conditions = vec![atom];
        match Comparison::of(terms, atom) {
            Some(comparison) if comparison.sum.parts.is_empty() => return,
            Some(comparison) => {
                let is_remainder =
                    |part: &(Term, RBig)| terms.op(part.0) == NumberOp::Modulo.into();
                if comparison.sign != Sign::Zero || !comparison.sum.parts.iter().any(is_remainder) {
                    conditions = comparison
                        .clone()
                        .inequalities()
                        .iter()
                        .map(|half| half.term(terms))
                        .collect();
                }
                if self.sums.len() < 2 * (self.numbers.len() + MOST_MINED) {
                    self.bound(comparison.sum);
                }
            }
            None => self.atoms.extend((self.atoms.len() < MOST_MINED).then_some(atom)),
        }
        for condition in conditions.into_iter().filter(|_| branches) {
            self.conditions.insert(terms.signed(condition, terms.op(condition) != Op::Not));
        }
    }
}

pub fn is_atom(terms: &Terms, term: Term) -> bool {
    terms.sort(term) == Sort::Bool
        && terms.value(term).is_none()
        && terms.arguments(term).first().is_none_or(|&first| terms.sort(first) != Sort::Bool)
}

/// The atoms of `clause` that speak only of the arguments of `used`, over the parameters.
fn atoms_of(
    terms: &mut Terms,
    clause: &Clause,
    used: &Application,
    parameters: &[Term],
) -> Vec<Term> {
    let names: Map<Term, Term> = used
        .arguments
        .iter()
        .copied()
        .zip(parameters.iter().copied())
        .filter(|pair| terms.value(pair.0).is_none())
        .collect();
    let (mut closed, mut renaming) =
        (Map::<Term, bool>::default(), Substitution::new(names.clone()));
    let mut atoms = terms.subterms(clause.roots());
    atoms.retain(|&term| {
        let inside = !terms.is_variable(term)
            && terms.op(term) != Op::Ite
            && terms.arguments(term).iter().all(|part| closed[part]);
        closed.insert(term, inside || names.contains_key(&term));
        closed[&term] && is_atom(terms, term)
    });
    atoms.into_iter().map(|atom| renaming.apply(terms, atom)).collect()
}

/// The templates of each predicate, with conditions only if `phases`.
pub fn mine(
    horn: &Horn,
    terms: &mut Terms,
    phases: bool,
    budget: &Budget,
) -> Result<Vec<Templates>, Stopped> {
    let mut all: Vec<Templates> = horn
        .predicates
        .iter()
        .map(|predicate| Templates::new(terms, &predicate.parameters))
        .collect();
    for clause in &horn.clauses {
        for (position, used) in clause.applications().enumerate() {
            budget.poll()?;
            let (own, parameters) =
                (&mut all[used.predicate], &horn.predicates[used.predicate].parameters);
            let loops = position < clause.premises.len() && clause.head.is_some();
            for atom in atoms_of(terms, clause, used, parameters) {
                own.note(terms, atom, phases && loops);
            }
            for (&parameter, &argument) in parameters.iter().zip(&used.arguments) {
                if terms.value(argument).is_some() {
                    let atom = terms.equal(parameter, argument);
                    own.note(terms, atom, false);
                }
            }
        }
    }
    let divides =
        terms.subterms(horn.roots()).iter().any(|&term| terms.op(term) == NumberOp::Modulo.into());
    for own in &mut all {
        own.congruences |= divides;
        // Several Boolean parameters are likely to be the control state, which says enough.
        let flags =
            own.conditions.iter().filter(|&&condition| terms.is_variable(condition)).count();
        if flags > 2 || own.conditions.len() > MOST_CONDITIONS {
            own.conditions.retain(|&condition| terms.is_variable(condition));
            own.conditions.truncate(MOST_CONDITIONS);
        }
    }
    Ok(all)
}
