//! Invariants about all elements of arrays, found without quantifiers (Bjørner, McMillan and
//! Rybalchenko): each predicate with an array gets one more parameter, an arbitrary index.

use quod_base::Stopped;
use quod_model::{
    Application, Clause, Context, Derivation, Horn, Lift, Solution, Transform, array_indices,
};
use quod_term::{Sort, Term};

/// At how many indices one premise is used. Each costs the engine a premise more.
const MOST_INSTANCES: usize = 4;

/// Gives predicates over arrays an index as a further parameter.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quantify;

/// What [`Quantify`] did.
pub struct Quantified {
    parameter: Term,
    /// For each clause, the position of the first instance of each of its premises.
    firsts: Vec<Vec<usize>>,
}

impl Transform<Horn> for Quantify {
    type Target = Horn;
    type Lift = Quantified;

    fn apply(&self, source: &Horn, context: &mut Context) -> Result<(Horn, Quantified), Stopped> {
        let terms = &mut context.terms;
        let index_sort = |predicate: usize| {
            source.predicates[predicate].parameters.iter().find_map(|&parameter| {
                match terms.sort(parameter) {
                    Sort::Array(array) => Some(array.index()),
                    _ => None,
                }
            })
        };
        let sorts: Vec<Option<Sort>> = (0..source.predicates.len()).map(index_sort).collect();
        let mut premises = source.clauses.iter().flat_map(|clause| &clause.premises);
        let sort = premises
            .find_map(|premise| sorts[premise.predicate])
            .ok_or_else(|| Stopped::Declined("no predicate has an array".into()))?;
        let [parameter, index] = ["index"; 2].map(|name| terms.variable(name, sort));
        let (mut horn, mut firsts) = (Horn { clauses: Vec::new(), ..source.clone() }, Vec::new());
        for (predicate, _) in
            horn.predicates.iter_mut().zip(&sorts).filter(|pair| *pair.1 == Some(sort))
        {
            predicate.parameters.push(parameter);
        }
        for clause in &source.clauses {
            context.budget.poll()?;
            let at = |used: &Application, place: Term| {
                let more = (sorts[used.predicate] == Some(sort)).then_some(place);
                Application {
                    arguments: used.arguments.iter().copied().chain(more).collect(),
                    ..*used
                }
            };
            let mut places = array_indices(terms, clause.roots(), index);
            let read = terms
                .subterms(clause.roots())
                .into_iter()
                .filter(|&term| terms.op(term) == quod_term::Op::Select);
            let read: Vec<Term> = read.map(|term| terms.arguments(term)[1]).collect();
            places.retain(|place| read.contains(place));
            if places.is_empty()
                || clause.target().is_some_and(|target| sorts[target] == Some(sort))
            {
                places.insert(0, index);
            }
            places.truncate(MOST_INSTANCES);
            let (mut premises, mut starts) = (Vec::new(), Vec::new());
            for premise in &clause.premises {
                starts.push(premises.len());
                let mut instances: Vec<Application> =
                    places.iter().map(|&place| at(premise, place)).collect();
                instances.dedup();
                premises.extend(instances);
            }
            firsts.push(starts);
            horn.clauses.push(Clause {
                premises,
                constraint: clause.constraint,
                head: clause.head.as_ref().map(|head| at(head, index)),
            });
        }
        Ok((horn, Quantified { parameter, firsts }))
    }
}

impl Lift<Horn, Horn> for Quantified {
    fn refutation(
        &self,
        _: &Horn,
        _: &Horn,
        mut derivation: Derivation,
        _: &mut Context,
    ) -> Result<Derivation, Stopped> {
        for inference in &mut derivation.0 {
            inference.premises = self.firsts[inference.clause]
                .iter()
                .map(|&first| inference.premises[first])
                .collect();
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
        if matches!(&solution, Solution::Model(model) if model.index.is_some()) {
            return Err(Stopped::Declined("a model can speak of only one index".into()));
        }
        Ok(solution.map(|model| model.index = Some(self.parameter)))
    }
}
