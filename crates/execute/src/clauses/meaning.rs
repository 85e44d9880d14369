//! What derivations and models of the clauses say about the program.

use super::Clauses;
use crate::symbolic::Recorder;
use quod_code::{Fact, Question, Run};
use quod_model::{Derivation, Interpretation};
use quod_smt::Valuation;
use quod_term::{Term, Terms};

impl Clauses {
    /// The run that a derivation stands for.
    pub fn run(&self, question: &Question, derivation: &Derivation, terms: &Terms) -> Run {
        enum Task {
            /// An inference and all before it; if the flag is set, only back to its procedure's start.
            Expand(usize, bool),
            Record(usize),
        }
        let (mut recorder, mut tasks) =
            (Recorder::new(&question.code), vec![Task::Expand(derivation.0.len() - 1, false)]);
        while let Some(task) = tasks.pop() {
            let (Task::Expand(position, _) | Task::Record(position)) = task;
            let (inference, passage) =
                (&derivation.0[position], &self.passages[derivation.0[position].clause]);
            if let Task::Expand(_, is_call) = task {
                tasks.push(Task::Record(position));
                let callee = inference.premises.get(1).filter(|_| passage.has_call);
                let chooses = question
                    .flow
                    .effects
                    .iter()
                    .any(|effects| effects.recursive && effects.chooses);
                tasks.extend(callee.filter(|_| chooses).map(|&callee| Task::Expand(callee, true)));
                tasks.extend(
                    inference
                        .premises
                        .first()
                        .filter(|_| !(is_call && passage.starts_procedure))
                        .map(|&before| Task::Expand(before, is_call)),
                );
            } else {
                let mut model = Valuation::new(inference.values.iter().cloned());
                let way = passage
                    .ways
                    .iter()
                    .find(|way| model.holds(terms, way.0))
                    .unwrap_or(&passage.ways[0]);
                recorder.add(&self.events, way.1, terms, &mut model);
            }
        }
        recorder.run
    }

    /// What a model, and for each predicate a ranking, say in the source's terms.
    pub fn facts(
        &self,
        model: &Interpretation,
        rankings: &[Vec<Term>],
        terms: &mut Terms,
    ) -> Vec<Fact> {
        let is_named = |terms: &Terms, term: Term| {
            terms
                .variables([term])
                .iter()
                .all(|&variable| !terms.name(variable).is_empty() && Some(variable) != model.index)
        };
        let mut facts = Vec::new();
        for (predicate, &(site, constants)) in self
            .places
            .iter()
            .enumerate()
            .filter_map(|(predicate, place)| Some((predicate, place.as_ref()?)))
        {
            let formula = model.definitions[predicate].unwrap_or(Term::TRUE);
            let parts: Vec<Term> = terms
                .conjuncts(formula)
                .into_iter()
                .filter(|&part| is_named(terms, part))
                .collect();
            let ranking = rankings
                .get(predicate)
                .filter(|ranks| ranks.iter().all(|&rank| is_named(terms, rank)))
                .cloned()
                .unwrap_or_default();
            facts.push(Fact {
                site,
                invariant: terms.and(parts.into_iter().chain(terms.conjuncts(constants))),
                ranking,
            });
        }
        facts
    }
}
