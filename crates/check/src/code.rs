//! Runs of imperative code, and rankings.

use crate::{Accepted, Checkable, NotAccepted};
use quod_code::{Proof, Question, Run};
use quod_model::{Chains, Context, Derivation, Ranking, Solution};

fn as_claimed(proof: &Proof) -> Accepted {
    Accepted {
        unchecked: !proof.certified,
        trusted: proof.trusted.clone(),
        notes: proof.notes.clone(),
    }
}

impl Checkable for Question {
    /// A certificate speaks of a translation of the code, and has been checked there.
    fn check_proof(&self, proof: &Proof, _: &mut Context) -> Result<Accepted, NotAccepted> {
        Ok(as_claimed(proof))
    }

    fn check_refutation(&self, run: &Run, context: &mut Context) -> Result<Accepted, NotAccepted> {
        if let Some(proof) = run.recurrence.as_ref().filter(|_| self.termination) {
            return Ok(as_claimed(proof));
        }
        match run.replay(self, &context.budget)? {
            end if end.refutes(self) => Ok(Accepted::default()),
            end => Err(NotAccepted::Rejected(format!("the run does not go wrong: {end:?}"))),
        }
    }
}

impl Checkable for Chains {
    fn check_proof(
        &self,
        ranking: &Ranking,
        context: &mut Context,
    ) -> Result<Accepted, NotAccepted> {
        self.0.check_proof(&Solution::Model(ranking.invariants.clone()), context)?;
        let terms = &mut context.terms;
        let is_own = |(ranks, predicate): (&Vec<_>, &quod_model::Predicate)| {
            terms
                .variables(ranks.iter().copied())
                .iter()
                .all(|variable| predicate.parameters.contains(variable))
        };
        if ranking.ranks.len() != self.0.predicates.len()
            || !ranking.ranks.iter().zip(&self.0.predicates).all(is_own)
        {
            return Err(NotAccepted::Rejected(
                "a rank is not over its predicate's parameters".into(),
            ));
        }
        let mut solver = context.solver.start(terms, &[])?;
        for link in self.cycles(&ranking.invariants, terms).iter().flatten() {
            let falls = self.falls(link, &ranking.ranks, terms);
            let stays = terms.not(falls);
            if solver.check(terms, &[link.condition, stays], &context.budget)? {
                return Err(NotAccepted::Rejected("a step does not make the ranks fall".into()));
            }
        }
        Ok(Accepted::default())
    }

    fn check_refutation(
        &self,
        derivation: &Derivation,
        context: &mut Context,
    ) -> Result<Accepted, NotAccepted> {
        self.0.check_refutation(derivation, context)
    }
}
