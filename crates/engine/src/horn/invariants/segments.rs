//! Candidates for claims about all elements of arrays, in clauses whose predicates have an arbitrary
//! index as their last parameter.
//!
//! A loop that walks an array cuts it into *segments*: what lies before its start, what it has
//! passed, what it has yet to reach, and what lies beyond its end. Those are the phases of the index.

use super::templates::{Templates, is_atom};
use quod_base::{Budget, Map, OrderedMap, OrderedSet, Set, Stopped};
use quod_model::{Application, Clause, Horn};
use quod_term::{Comparison, Linear, NumberOp, Op, RBig, Sign, Sort, Substitution, Term, Terms};

/// For each predicate, of each kind of candidate.
const MOST_CANDIDATES: usize = 16;
/// With at most this many numbers, each element is compared with each.
const MOST_COMPARED: usize = 12;
/// Up to this stride, the index has a phase for each remainder.
const WIDEST_STRIDE: i64 = 8;

/// Formulas over the parameters of one predicate.
#[derive(Default)]
struct Candidates {
    conditions: OrderedSet<Term>,
    /// What a query says of the element at the index.
    failures: OrderedSet<Term>,
}

impl Candidates {
    fn kinds(&mut self) -> [&mut OrderedSet<Term>; 2] {
        [&mut self.conditions, &mut self.failures]
    }
}

/// Variables among the arguments of `used` but the last, each with its parameter.
fn names(horn: &Horn, terms: &Terms, used: &Application) -> Map<Term, Term> {
    let parameters = &horn.predicates[used.predicate].parameters;
    let pairs = used.arguments.iter().copied().zip(parameters.iter().copied());
    pairs
        .take(parameters.len().saturating_sub(1))
        .filter(|pair| terms.is_variable(pair.0))
        .collect()
}

/// `term` under `names`, if those cover its variables.
fn renamed(terms: &mut Terms, names: &Map<Term, Term>, term: Term) -> Option<Term> {
    let is_covered = terms.variables([term]).iter().all(|variable| names.contains_key(variable));
    is_covered.then(|| Substitution::new(names.clone()).apply(terms, term))
}

fn is_indexed(terms: &Terms, parameter: Term) -> bool {
    matches!(terms.sort(parameter), Sort::Array(array) if array.index() == Sort::Int)
}

fn index_of(terms: &Terms, parameters: &[Term]) -> Option<Term> {
    let has_array = parameters.iter().any(|&parameter| is_indexed(terms, parameter));
    parameters.last().copied().filter(|&last| has_array && terms.sort(last) == Sort::Int)
}

/// What the clauses that start from one predicate do, over its parameters.
#[derive(Default)]
struct Walk {
    /// The least and the greatest constant that goes with each sum in an index.
    accesses: OrderedMap<Linear, (RBig, RBig)>,
    /// The parameters that a loop changes, each with whether it counts down.
    counters: Map<Term, bool>,
    /// Parameters, each with a value that it has when the loop is entered.
    starts: Vec<(Term, Term)>,
    /// Of the clauses that are not queries. They branch on an atom that is here with both signs.
    literals: OrderedSet<Term>,
    /// The conjuncts of each query.
    failures: Vec<Vec<Term>>,
}

impl Walk {
    fn note(&mut self, horn: &Horn, terms: &mut Terms, clause: &Clause, used: &Application) {
        let (names, subterms) = (names(horn, terms, used), terms.subterms(clause.roots()));
        // What a loop has passed is what it has written, if it writes.
        let writes = subterms.iter().any(|&term| terms.op(term) == Op::Store);
        let access = if writes { Op::Store } else { Op::Select };
        let mut literals = vec![clause.constraint];
        for term in subterms {
            match (terms.op(term), &terms.arguments(term).to_vec()[..]) {
                (Op::And | Op::Or, parts) => literals.extend(parts),
                (Op::Ite, &[condition, ..]) => literals.extend([condition, terms.not(condition)]),
                (op, &[_, place, ..]) if op == access && terms.sort(place) == Sort::Int => {
                    let Some(place) = renamed(terms, &names, place) else { continue };
                    let mut sum = Linear::of(terms, place);
                    let offset = std::mem::take(&mut sum.constant);
                    let both = (offset.clone(), offset.clone());
                    let (least, most) = self.accesses.entry(sum).or_insert(both);
                    (*least, *most) = (offset.clone().min(least.clone()), offset.max(most.clone()));
                }
                _ => {}
            }
        }
        let Some(head) = &clause.head else {
            let parts = terms.conjuncts(clause.constraint).into_iter();
            self.failures.push(parts.filter_map(|part| renamed(terms, &names, part)).collect());
            return;
        };
        literals.retain(|&literal| {
            let atom = terms.signed(literal, terms.op(literal) != Op::Not);
            is_atom(terms, atom)
        });
        self.literals.extend(literals.into_iter().filter_map(|one| renamed(terms, &names, one)));
        for (&old, &new) in used.arguments.iter().zip(&head.arguments) {
            if let Some(&parameter) = names.get(&old)
                && (head.predicate == used.predicate && old != new && terms.sort(old) == Sort::Int)
            {
                let step = Linear::difference(terms, new, old);
                self.counters
                    .insert(parameter, step.parts.is_empty() && step.constant < RBig::ZERO);
            }
        }
    }

    fn candidates(&self, terms: &mut Terms, index: Term) -> Candidates {
        let (mut found, zero) = (Candidates::default(), terms.int(0));
        let below = |terms: &mut Terms, limit: Term| {
            Comparison::literal(terms, Linear::difference(terms, index, limit), Sign::Negative)
        };
        found.conditions.insert(below(terms, zero));
        for (sum, (least, most)) in self.accesses.iter().filter(|access| !access.0.parts.is_empty())
        {
            let counted = sum.parts.iter().find(|part| self.counters.contains_key(&part.0));
            let descends =
                counted.is_some_and(|part| self.counters[&part.0] != (part.1 < RBig::ZERO));
            let constant = if descends { most + RBig::ONE } else { least.clone() };
            let front = Linear { constant, ..sum.clone() }.term(terms, Sort::Int);
            found.conditions.insert(below(terms, front));
            let solitary = sum.parts.first().filter(|part| terms.is_variable(part.0));
            let Some((counter, stride)) = counted.or(solitary) else { continue };
            for &(_, start) in self.starts.iter().filter(|start| start.0 == *counter) {
                let first = Substitution::new([(*counter, start)]).apply(terms, front);
                found.conditions.insert(below(terms, first));
            }
            // The counter's value in the round that accesses the index.
            let rest = Linear { constant: least.clone(), ..sum.clone() }
                .plus(&-stride.clone(), &Linear::atom(*counter));
            let distance = Linear::atom(index).plus(&RBig::NEG_ONE, &rest);
            let width = i64::try_from(stride.floor()).unwrap_or(i64::MAX);
            let round = if width.unsigned_abs() == 1 {
                distance.times(stride).term(terms, Sort::Int)
            } else {
                let parts = [distance.term(terms, Sort::Int), terms.int(stride.floor())];
                for remainder in (1..width).take_while(|_| width <= WIDEST_STRIDE) {
                    let sides = [terms.apply(NumberOp::Modulo, &parts), terms.int(remainder)];
                    found.conditions.insert(terms.equal(sides[0], sides[1]));
                }
                terms.apply(NumberOp::Divide, &parts)
            };
            let mut at_index = Substitution::new([(*counter, round)]);
            for &atom in &self.literals {
                let (opposite, variables) = (terms.not(atom), terms.variables([atom]));
                let is_branch = is_atom(terms, atom) && self.literals.contains(&opposite);
                if is_branch
                    && variables.contains(counter)
                    && variables.iter().all(|&variable| !is_indexed(terms, variable))
                {
                    found.conditions.insert(at_index.apply(terms, atom));
                }
            }
            for mut parts in self.failures.iter().cloned() {
                parts.retain(|&part| {
                    let variables = terms.variables([part]);
                    variables == [*counter] || variables.iter().any(|&one| is_indexed(terms, one))
                });
                let failure = terms.and(parts);
                found.failures.insert(at_index.apply(terms, failure));
            }
        }
        found
    }
}

/// The parameters of `used` that `head` takes over, whole or as an array with new elements.
fn inherited(
    horn: &Horn,
    terms: &Terms,
    used: &Application,
    head: &Application,
) -> Vec<(Term, Term)> {
    let (names, parameters) =
        (names(horn, terms, used), &horn.predicates[head.predicate].parameters);
    let source = |(&(mut argument), &parameter): (&Term, &Term)| {
        while let (Op::Store, &[inner, ..]) | (Op::Ite, &[_, inner, _]) =
            (terms.op(argument), terms.arguments(argument))
            && is_indexed(terms, argument)
        {
            argument = inner;
        }
        Some((*names.get(&argument)?, parameter))
    };
    let index = |predicate: usize| index_of(terms, &horn.predicates[predicate].parameters);
    let indices = index(used.predicate).zip(index(head.predicate));
    head.arguments.iter().zip(parameters).filter_map(source).chain(indices).collect()
}

/// Hands candidates on to the predicates before and after, as far as those have their variables.
fn spread(
    horn: &Horn,
    terms: &mut Terms,
    all: &mut [Candidates],
    budget: &Budget,
) -> Result<(), Stopped> {
    let mut links: Vec<(usize, usize, Map<Term, Term>)> = Vec::new();
    for clause in &horn.clauses {
        let Some(head) = &clause.head else { continue };
        let mut seen = Set::from_iter([head.predicate]);
        for used in clause.premises.iter().filter(|used| seen.insert(used.predicate)) {
            let pairs = inherited(horn, terms, used, head);
            links.push((used.predicate, head.predicate, pairs.iter().copied().collect()));
            links.push((
                head.predicate,
                used.predicate,
                pairs.iter().map(|&(old, new)| (new, old)).collect(),
            ));
        }
    }
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        for (from, to, names) in &links {
            budget.poll()?;
            let [from, to] = all.get_disjoint_mut([*from, *to]).expect("two predicates");
            for (given, own) in from.kinds().into_iter().zip(to.kinds()) {
                for &term in &*given {
                    has_grown |= own.len() < MOST_CANDIDATES
                        && renamed(terms, names, term).is_some_and(|term| own.insert(term));
                }
            }
        }
    }
    Ok(())
}

fn templates(terms: &mut Terms, parameters: &[Term], mut found: Candidates) -> Templates {
    found.kinds().into_iter().for_each(|kind| kind.truncate(MOST_CANDIDATES));
    let Candidates { conditions, failures: mut atoms } = found;
    let of_sort = |terms: &Terms, sort: Sort| -> Vec<Term> {
        parameters.iter().copied().filter(|&parameter| terms.sort(parameter) == sort).collect()
    };
    let mut numbers = of_sort(terms, Sort::Int);
    let index = index_of(terms, parameters);
    let elements: Vec<Term> = of_sort(terms, Sort::array(Sort::Int, Sort::Int))
        .into_iter()
        .filter_map(|array| Some(terms.apply(Op::Select, &[array, index?])))
        .collect();
    let compares = numbers.len() + elements.len() <= MOST_COMPARED;
    for element in elements {
        for other in numbers.iter().copied().filter(|_| compares).chain([terms.int(0)]) {
            for [left, right] in [[element, other], [other, element]] {
                let difference = Linear::difference(terms, left, right);
                atoms.insert(Comparison::literal(terms, difference, Sign::NotPositive));
            }
        }
        numbers.push(element);
    }
    numbers.sort_unstable();
    Templates { numbers, atoms, conditions, ..Templates::default() }
}

/// The templates of each predicate.
pub fn mine(horn: &Horn, terms: &mut Terms, budget: &Budget) -> Result<Vec<Templates>, Stopped> {
    let mut walks: Vec<Walk> = Vec::new();
    walks.resize_with(horn.predicates.len(), Default::default);
    for clause in &horn.clauses {
        budget.poll()?;
        let mut seen = Set::default();
        for used in clause.premises.iter().filter(|used| seen.insert(used.predicate)) {
            walks[used.predicate].note(horn, terms, clause, used);
        }
        let Some(head) = clause.head.as_ref().filter(|head| !seen.contains(&head.predicate)) else {
            continue;
        };
        let (names, parameters) =
            (names(horn, terms, head), &horn.predicates[head.predicate].parameters);
        for (&parameter, &argument) in parameters.iter().zip(&head.arguments) {
            let start = renamed(terms, &names, argument);
            walks[head.predicate].starts.extend(start.map(|start| (parameter, start)));
        }
    }
    let mut all = Vec::new();
    for (predicate, walk) in horn.predicates.iter().zip(&walks) {
        budget.poll()?;
        let index = index_of(terms, &predicate.parameters);
        all.push(index.map(|index| walk.candidates(terms, index)).unwrap_or_default());
    }
    spread(horn, terms, &mut all, budget)?;
    let pairs = horn.predicates.iter().zip(all);
    Ok(pairs.map(|(predicate, found)| templates(terms, &predicate.parameters, found)).collect())
}
