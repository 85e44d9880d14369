//! rlive (Xia, Cimatti, Griggio and Li, 2024): a depth-first search over the states in which a
//! round of fairness has just ended, with a safety engine for each hop. When no further round can
//! end, the engine's invariant is a *shoal*: states from which no fair run starts. Later hops avoid
//! all shoals. Every round that ends in a shoal leads to an older one, so the number of shoals
//! bounds the number of rounds, and the proof is one of k-liveness.

use quod_base::{OrderedMap, Stopped};
use quod_model::{Context, Engine, Invariant, Liveness, Outcome, Reduced, Safety, System, Trace};
use quod_term::{Substitution, Term, Terms, Value};
use quod_transform::{count_rounds, in_rounds};
use std::sync::Arc;

/// The search. Its engine is run on a new model for each hop, and must give 1-inductive invariants.
pub struct Rlive<E>(pub E);

impl<E: Engine<Safety>> Engine<Liveness> for Rlive<E> {
    fn run(
        &mut self,
        model: &Liveness,
        context: &mut Context,
    ) -> Result<Outcome<Liveness>, Stopped> {
        let rounds = in_rounds(model, &mut context.terms);
        let (Safety { system, .. }, flags) = count_rounds(&rounds, 1, &mut context.terms);
        let (ended, state): (Term, Vec<Term>) =
            (flags[0], rounds.system.variables.iter().map(|variable| variable.term).collect());
        // The unions of the first 0, 1, 2, ... shoals.
        let mut dead = vec![Term::FALSE];
        // The states on the search's path, each with the length of `run` before the hop to it.
        let (mut path, mut run): (OrderedMap<Vec<Value>, usize>, _) =
            (OrderedMap::default(), Trace::default());
        loop {
            context.budget.poll()?;
            let start = path.last().map(|(values, _)| &values[..]);
            let hop = hop(&system, start, dead[dead.len() - 1], ended, &mut context.terms);
            match self.0.run(&hop, context)? {
                Outcome::Violated(mut trace) => {
                    let mut reached = Vec::new();
                    trace
                        .replay(&hop.system, &context.terms, &state, |moment| {
                            reached = moment.values.into_iter().cloned().collect()
                        })
                        .map_err(Stopped::Failed)?;
                    let (before, last) = (run.steps.len(), trace.steps.pop());
                    run.steps.append(&mut trace.steps);
                    if path.is_empty() {
                        run.initial = trace.initial;
                    }
                    if path.insert(reached, before).is_some() {
                        run.steps.extend(last);
                        let lasso =
                            model.lasso_in(&run, &context.terms).map_err(Stopped::Failed)?;
                        return lasso.map(Outcome::Violated).ok_or_else(|| {
                            Stopped::Failed("the loop is not fair; this is a bug in quod".into())
                        });
                    }
                }
                Outcome::Holds(invariant) => {
                    let terms = &mut context.terms;
                    let (whole, depth) = (terms.and(invariant.conjuncts), invariant.depth);
                    let shoal = Substitution::new([(ended, Term::FALSE)]).apply(terms, whole);
                    let reads_input =
                        || terms.variables([shoal]).iter().any(|read| system.inputs.contains(read));
                    if depth > 1 || !path.is_empty() && reads_input() {
                        return Ok(Outcome::Unknown(
                            "rlive needs invariants that are 1-inductive and read no input".into(),
                        ));
                    }
                    dead.push(terms.or([dead[dead.len() - 1], shoal]));
                    let Some((_, before)) = path.pop() else {
                        return Ok(Outcome::Holds(proof(&rounds, &dead, terms)));
                    };
                    run.steps.truncate(before);
                }
                Outcome::Unknown(reason) => return Ok(Outcome::Unknown(reason)),
            }
        }
    }
}

/// Can a round end after `start`, or after an initial state, on a run that stays out of `dead`?
fn hop(
    system: &System,
    start: Option<&[Value]>,
    dead: Term,
    ended: Term,
    terms: &mut Terms,
) -> Safety {
    let mut system = system.clone();
    system.constraints.push(terms.not(dead));
    if let Some(values) = start {
        system.init.clear();
        for (variable, value) in system.variables.iter_mut().zip(values) {
            variable.initial = Some(terms.constant(value.clone()));
        }
    }
    Safety { system: Arc::new(system), bad: ended }
}

/// The last of `dead` holds every reachable state, and each round moves a run one down the list.
fn proof(rounds: &Liveness, dead: &[Term], terms: &mut Terms) -> Reduced {
    let (product, flags) = count_rounds(rounds, dead.len() - 1, terms);
    let counts = [Term::TRUE].into_iter().chain(flags);
    let conjuncts = counts
        .zip(dead.iter().rev())
        .map(|(reached, &inside)| terms.implies(reached, inside))
        .collect();
    Reduced {
        certificate: Some((product, Invariant { conjuncts, depth: 1 })),
        steps: vec!["k-liveness".into()],
    }
}
