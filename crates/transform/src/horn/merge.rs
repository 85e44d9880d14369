//! Parallel clauses, which have the same predicates in the same places, as one with a disjunction.

use quod_base::{OrderedMap, Stopped};
use quod_model::{Clause, Context, Derivation, Horn, Lift, Solution, Transform};
use quod_smt::Valuation;
use quod_term::{Term, Terms};

/// Merges parallel clauses.
#[derive(Clone, Copy, Debug, Default)]
pub struct Merge;

/// For each clause that [`Merge`] made, the cases that it has.
pub struct Merged(Vec<Vec<Case>>);

/// A clause of the source within a merged one.
struct Case {
    clause: usize,
    /// When it applies.
    condition: Term,
    /// Its variables, each with its name in the merged clause.
    names: Vec<(Term, Term)>,
}

impl Transform<Horn> for Merge {
    type Target = Horn;
    type Lift = Merged;

    fn apply(&self, source: &Horn, context: &mut Context) -> Result<(Horn, Merged), Stopped> {
        let mut groups: OrderedMap<_, Vec<usize>> = OrderedMap::default();
        for (number, clause) in source.clauses.iter().enumerate() {
            let premises: Vec<usize> = clause.premises.iter().map(|one| one.predicate).collect();
            groups.entry((premises, clause.target())).or_default().push(number);
        }
        let (mut clauses, mut cases) = (Vec::new(), Vec::new());
        for group in groups.into_values() {
            context.budget.poll()?;
            let (clause, own) = merge(source, &group, &mut context.terms);
            clauses.push(clause);
            cases.push(own);
        }
        Ok((Horn { clauses, ..source.clone() }, Merged(cases)))
    }
}

fn merge(source: &Horn, group: &[usize], terms: &mut Terms) -> (Clause, Vec<Case>) {
    let first = &source.clauses[group[0]];
    if let &[clause] = group {
        let names = terms.variables(first.roots()).into_iter().map(|one| (one, one)).collect();
        return (first.clone(), vec![Case { clause, condition: Term::TRUE, names }]);
    }
    let parameters = |predicate: usize| &source.predicates[predicate].parameters;
    let shared = first.premises.iter().flat_map(|premise| parameters(premise.predicate));
    let shared: Vec<Term> = shared.map(|&parameter| terms.copy(parameter, "")).collect();
    let (mut copies, mut cases) = (Vec::new(), Vec::new());
    for &clause in group {
        let (copy, mut names) = source.clauses[clause].instantiate(terms);
        let (copy, renamed) = copy.with_premise_variables(terms, &shared);
        names.iter_mut().for_each(|(_, name)| *name = *renamed.get(name).unwrap_or(name));
        cases.push(Case { clause, condition: copy.constraint, names });
        copies.push(copy);
    }
    let mut merged = copies[0].clone();
    if let Some(head) = &mut merged.head {
        for (position, argument) in head.arguments.iter_mut().enumerate() {
            let heads = copies.iter().flat_map(|copy| &copy.head);
            let values: Vec<Term> = heads.map(|head| head.arguments[position]).collect();
            if values.iter().any(|value| value != argument) {
                *argument = terms.copy(parameters(head.predicate)[position], "'");
                for (case, value) in cases.iter_mut().zip(values) {
                    let same = terms.equal(*argument, value);
                    case.condition = terms.and([case.condition, same]);
                }
            }
        }
    }
    merged.constraint = terms.or(cases.iter().map(|case| case.condition));
    (merged, cases)
}

impl Lift<Horn, Horn> for Merged {
    fn refutation(
        &self,
        _: &Horn,
        _: &Horn,
        mut derivation: Derivation,
        context: &mut Context,
    ) -> Result<Derivation, Stopped> {
        let terms = &context.terms;
        for inference in &mut derivation.0 {
            context.budget.poll()?;
            let mut model = Valuation::new(std::mem::take(&mut inference.values));
            let case = self.0[inference.clause]
                .iter()
                .find(|case| model.holds(terms, case.condition))
                .ok_or_else(|| Stopped::Failed("no case of a merged clause applies".into()))?;
            let value = |&(old, new): &(Term, Term)| (old, model.value(terms, new).clone());
            inference.values = case.names.iter().map(value).collect();
            inference.clause = case.clause;
        }
        Ok(derivation)
    }

    fn proof(
        &self,
        _: &Horn,
        _: &Horn,
        solution: Solution,
        _: &mut Context,
    ) -> Result<Solution, Stopped> {
        Ok(solution)
    }
}
