//! An initial condition that reads inputs also binds the first step, which a set of states cannot
//! say. A flag for the first moment moves that part into the constraints.

use quod_base::{Set, Stopped};
use quod_model::{Context, Invariant, Lift, Safety, System, Trace, Transform, Variable};
use quod_term::{Sort, Substitution, Term};
use std::sync::Arc;

pub struct FlagFirstMoment;

/// The flag and what it implies, if one was needed.
pub struct Flag(Option<(Term, Term)>);

impl Transform<Safety> for FlagFirstMoment {
    type Target = Safety;
    type Lift = Flag;

    fn apply(&self, model: &Safety, context: &mut Context) -> Result<(Safety, Flag), Stopped> {
        let terms = &mut context.terms;
        let (initial, inputs) =
            (model.system.initial_condition(terms), Set::from_iter(&model.system.inputs));
        let reads_input =
            |&term: &Term| terms.variables([term]).iter().any(|one| inputs.contains(one));
        let tied: Vec<Term> = terms.conjuncts(initial).into_iter().filter(reads_input).collect();
        if tied.is_empty() {
            return Ok((model.clone(), Flag(None)));
        }
        let (first, tied) = (terms.variable("first", Sort::Bool), terms.and(tied));
        let mut system = System::clone(&model.system);
        system.variables.push(Variable { term: first, initial: Some(Term::TRUE) });
        system.constraints.push(terms.implies(first, tied));
        system.actions.iter_mut().for_each(|action| action.updates.push((first, Term::FALSE)));
        Ok((Safety { system: Arc::new(system), bad: model.bad }, Flag(Some((first, tied)))))
    }
}

impl Lift<Safety, Safety> for Flag {
    fn refutation(
        &self,
        _: &Safety,
        _: &Safety,
        trace: Trace,
        _: &mut Context,
    ) -> Result<Trace, Stopped> {
        Ok(trace)
    }

    fn proof(
        &self,
        _: &Safety,
        _: &Safety,
        proof: Invariant,
        context: &mut Context,
    ) -> Result<Invariant, Stopped> {
        let Some((first, tied)) = self.0 else { return Ok(proof) };
        let terms = &mut context.terms;
        let whole = terms.and(proof.conjuncts);
        let [at_first, later] = [Term::TRUE, Term::FALSE]
            .map(|truth| Substitution::new([(first, truth)]).apply(terms, whole));
        let at_first = terms.and([at_first, tied]);
        Ok(Invariant { conjuncts: vec![terms.or([at_first, later])], depth: proof.depth })
    }
}
