//! Proofs that are a second circuit, as Certifaiger defines them.

use crate::{Accepted, Checkable, NotAccepted};
use quod_base::Set;
use quod_model::{Context, Invariant, Safety, System};
use quod_term::{Substitution, Term, Terms};

/// Checks that `witness` can follow every run of `model` on the variables and inputs that the two
/// share, that its property implies the model's, and that its property is inductive.
///
/// Both must be circuits: one action without a guard, and no initial conditions but acyclic initial values.
pub fn check_certificate(
    model: &Safety,
    witness: &Safety,
    context: &mut Context,
) -> Result<Accepted, NotAccepted> {
    let terms = &mut context.terms;
    let leaves = |system: &System| -> Vec<Term> {
        system.variables.iter().map(|variable| variable.term).chain(system.inputs.clone()).collect()
    };
    let (ours, theirs) = (leaves(&model.system), leaves(&witness.system));
    let in_model: Set<Term> = ours.iter().copied().collect();
    let shared: Set<Term> = theirs.iter().copied().filter(|leaf| in_model.contains(leaf)).collect();
    let mut next =
        Substitution::new(ours.into_iter().chain(theirs).map(|leaf| (leaf, terms.copy(leaf, "'"))));
    let [ours, theirs] =
        [model, witness].map(|circuit| Parts::new(circuit, &shared, &mut next, terms));

    let checks = [
        (
            "does not start wherever the model can",
            [&ours.resets[..], &[ours.legal]].concat(),
            [&theirs.resets[..], &[theirs.legal]].concat(),
        ),
        (
            "cannot follow every step of the model",
            [&ours.steps[..], &theirs.own_steps, &[ours.legal, ours.legal_next, theirs.legal]]
                .concat(),
            [&theirs.steps[..], &[theirs.legal_next]].concat(),
        ),
        (
            "has a property that does not imply the model's",
            vec![ours.legal, theirs.legal, theirs.good],
            vec![ours.good],
        ),
    ];
    for (fault, premises, conclusions) in checks {
        let mut solver = context.solver.start(terms, &[&premises[..], &conclusions].concat())?;
        premises.into_iter().try_for_each(|premise| solver.assert(terms, premise))?;
        for conclusion in conclusions {
            let negation = terms.not(conclusion);
            if solver.check(terms, &[negation], &context.budget)? {
                return Err(NotAccepted::Rejected(format!("the witness circuit {fault}")));
            }
        }
    }
    let conjuncts = terms.conjuncts(theirs.good);
    witness.check_proof(&Invariant { conjuncts, depth: 1 }, context)
}

/// A circuit's formulas.
struct Parts {
    /// The resets of the shared latches.
    resets: Vec<Term>,
    /// The next values of the shared latches.
    steps: Vec<Term>,
    /// The next values of the others.
    own_steps: Vec<Term>,
    legal: Term,
    legal_next: Term,
    good: Term,
}

impl Parts {
    fn new(
        circuit: &Safety,
        shared: &Set<Term>,
        next: &mut Substitution,
        terms: &mut Terms,
    ) -> Self {
        let system = &circuit.system;
        let latches = system.variables.iter().filter(|variable| shared.contains(&variable.term));
        let resets =
            latches.filter_map(|latch| Some(terms.equal(latch.term, latch.initial?))).collect();
        let (mut steps, mut own_steps) = (Vec::new(), Vec::new());
        for &(latch, value) in &system.actions[0].updates {
            let later = next.apply(terms, latch);
            if shared.contains(&latch) { &mut steps } else { &mut own_steps }
                .push(terms.equal(later, value));
        }
        let legal = terms.and(system.constraints.iter().copied());
        Self {
            resets,
            steps,
            own_steps,
            legal,
            legal_next: next.apply(terms, legal),
            good: terms.not(circuit.bad),
        }
    }
}
