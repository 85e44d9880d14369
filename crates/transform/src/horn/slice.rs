//! Removing the parameters whose values no constraint ever reads.

use quod_base::{Map, Set, Stopped};
use quod_model::{Context, Derivation, Horn, Lift, Solution, Transform};
use quod_term::{Evaluator, Term, Value};

/// Removes the parameters of predicates that cannot matter.
#[derive(Clone, Copy, Debug, Default)]
pub struct Slice;

/// Which parameters [`Slice`] kept, by predicate and position.
pub struct Sliced(Vec<Vec<bool>>);

impl Transform<Horn> for Slice {
    type Target = Horn;
    type Lift = Sliced;

    fn apply(&self, source: &Horn, context: &mut Context) -> Result<(Horn, Sliced), Stopped> {
        let (terms, sources) = (&context.terms, source.sources());
        let mut kept: Vec<Vec<bool>> = source
            .predicates
            .iter()
            .map(|predicate| vec![false; predicate.parameters.len()])
            .collect();
        let mut pending: Vec<usize> = (0..source.clauses.len()).collect();
        while let Some(clause) = pending.pop().map(|position| &source.clauses[position]) {
            context.budget.poll()?;
            let mut roots = vec![clause.constraint];
            if let Some(head) = &clause.head {
                roots.extend(
                    head.arguments
                        .iter()
                        .zip(&kept[head.predicate])
                        .filter(|pair| *pair.1)
                        .map(|pair| *pair.0),
                );
            }
            let mut passed = Set::default();
            let arguments = clause.premises.iter().flat_map(|premise| &premise.arguments);
            roots.extend(
                arguments
                    .filter(|&&argument| !terms.is_variable(argument) || !passed.insert(argument)),
            );
            let read: Set<Term> = terms.subterms(roots).into_iter().collect();
            for premise in &clause.premises {
                let mut changed = false;
                for (argument, kept) in premise.arguments.iter().zip(&mut kept[premise.predicate]) {
                    changed |= read.contains(argument) && !std::mem::replace(kept, true);
                }
                pending.extend(sources[premise.predicate].iter().filter(|_| changed));
            }
        }
        let cut = |list: &mut Vec<Term>, predicate: usize| {
            let mut kept = kept[predicate].iter();
            list.retain(|_| kept.next() == Some(&true));
        };
        let mut horn = source.clone();
        horn.predicates
            .iter_mut()
            .zip(0..)
            .for_each(|(predicate, number)| cut(&mut predicate.parameters, number));
        for clause in &mut horn.clauses {
            clause
                .premises
                .iter_mut()
                .chain(&mut clause.head)
                .for_each(|used| cut(&mut used.arguments, used.predicate));
        }
        Ok((horn, Sliced(kept)))
    }
}

impl Lift<Horn, Horn> for Sliced {
    /// The values of the removed arguments are computed forwards.
    fn refutation(
        &self,
        source: &Horn,
        _: &Horn,
        mut derivation: Derivation,
        context: &mut Context,
    ) -> Result<Derivation, Stopped> {
        let (mut evaluators, mut facts) = (Map::default(), Vec::<Vec<Value>>::new());
        for inference in &mut derivation.0 {
            let clause = &source.clauses[inference.clause];
            for (premise, &earlier) in clause.premises.iter().zip(&inference.premises) {
                let variables = self.removed(premise);
                inference.values.retain(|(variable, _)| !variables.contains(variable));
                inference.values.extend(variables.into_iter().zip(facts[earlier].iter().cloned()));
            }
            let removed = clause.head.as_ref().map(|head| self.removed(head)).unwrap_or_default();
            let evaluator = evaluators
                .entry(inference.clause)
                .or_insert_with(|| Evaluator::new(&context.terms, removed.clone()));
            evaluator.assign(&context.terms, &inference.values);
            facts.push(removed.iter().map(|&argument| evaluator.get(argument).clone()).collect());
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

impl Sliced {
    fn removed(&self, used: &quod_model::Application) -> Vec<Term> {
        used.arguments
            .iter()
            .zip(&self.0[used.predicate])
            .filter(|pair| !*pair.1)
            .map(|pair| *pair.0)
            .collect()
    }
}
