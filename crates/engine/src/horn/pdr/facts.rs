//! Sets of arguments that are known to be derivable, and the derivations behind them.

use super::Search;
use quod_base::{Map, Set, Stopped};
use quod_model::{Derivation, Inference};
use quod_smt::{Valuation, project};
use quod_term::{Term, Value};

/// Every solution of `formula` follows by `rule` from some solutions of the facts `premises`.
pub struct Fact {
    formula: Term,
    rule: usize,
    premises: Vec<usize>,
}

/// A node, and values of its parameters.
type Goal = (usize, Vec<Value>);

impl Search<'_> {
    pub(super) fn add_fact(
        &mut self,
        node: usize,
        rule: usize,
        premises: Vec<usize>,
        formulas: &[Term],
        model: &mut Valuation,
    ) -> usize {
        let (terms, own) = (&mut self.context.terms, &mut self.nodes[node]);
        let kept: Set<Term> = own.parameters.iter().copied().collect();
        let literals = project(terms, model, formulas, &|variable| kept.contains(&variable));
        own.facts.push(Fact { formula: terms.and(literals), rule, premises });
        own.facts.len() - 1
    }

    /// A fact of a slot's predicate, over the slot's variables.
    pub(super) fn fact_at(&mut self, node: usize, slot: usize, fact: usize) -> Term {
        let formula = self.nodes[self.nodes[node].slots[slot].predicate].facts[fact].formula;
        self.nodes[node].slots[slot].inward.apply(&mut self.context.terms, formula)
    }

    /// A fact that the slot's values in `model` satisfy.
    pub(super) fn fact_in_model(
        &mut self,
        node: usize,
        slot: usize,
        model: &mut Valuation,
    ) -> Option<usize> {
        (0..self.nodes[self.nodes[node].slots[slot].predicate].facts.len()).find(|&fact| {
            let formula = self.fact_at(node, slot, fact);
            model.holds(&self.context.terms, formula)
        })
    }

    /// A fact that meets `cube`.
    pub(super) fn known_fact(
        &mut self,
        node: usize,
        cube: &[Term],
    ) -> Result<Option<usize>, Stopped> {
        let (terms, own) = (&mut self.context.terms, &self.nodes[node]);
        if own.facts.is_empty() {
            return Ok(None);
        }
        let solver = match &mut self.fact_solver {
            Some((solver, checks)) if *checks > 0 => {
                *checks -= 1;
                solver
            }
            old => {
                let sample = self.nodes.iter().flat_map(|node| {
                    node.rules.iter().map(|rule| rule.formula).chain(node.parameters.clone())
                });
                &mut old
                    .insert((
                        self.context
                            .solver
                            .start_incremental(terms, &sample.collect::<Vec<_>>())?,
                        200,
                    ))
                    .0
            }
        };
        let any = terms.or(own.facts.iter().map(|fact| fact.formula));
        if !solver.check(terms, &[cube, &[any]].concat(), &self.context.budget)? {
            return Ok(None);
        }
        let mut model = Valuation::read(&mut **solver, terms, &own.parameters)?;
        Ok(own.facts.iter().position(|fact| model.holds(terms, fact.formula)))
    }

    /// The assumptions that a rule is followed, with facts in place of lemmas where they are given.
    pub(super) fn following(
        &mut self,
        node: usize,
        rule: usize,
        facts: &[Option<usize>],
    ) -> Vec<Term> {
        let mut assumptions = vec![self.nodes[node].rules[rule].tag];
        for (slot, fact) in self.nodes[node].rules[rule].slots.clone().into_iter().zip(facts) {
            assumptions.push(match fact {
                Some(fact) => self.fact_at(node, slot, *fact),
                None => self.nodes[node].slots[slot].active,
            });
        }
        assumptions
    }

    /// A derivation of a fact of the queries. Equal goals are derived once.
    pub(super) fn derivation(&mut self, fact: usize) -> Result<Derivation, Stopped> {
        enum Work {
            Derive(Goal, usize),
            Finish(Goal, Inference, Vec<Goal>),
        }
        let (mut derivation, mut places) = (Derivation::default(), Map::<Goal, usize>::default());
        let mut work = vec![Work::Derive((self.nodes.len() - 1, Vec::new()), fact)];
        while let Some(next) = work.pop() {
            match next {
                Work::Derive(goal, _) if places.contains_key(&goal) => {}
                Work::Derive(goal, fact) => {
                    let (inference, premises) = self.infer(&goal, fact)?;
                    work.push(Work::Finish(
                        goal,
                        inference,
                        premises.iter().map(|premise| premise.0.clone()).collect(),
                    ));
                    work.extend(premises.into_iter().map(|(goal, fact)| Work::Derive(goal, fact)));
                }
                Work::Finish(goal, Inference { clause, values, .. }, premises) => {
                    let premises = premises.iter().map(|premise| places[premise]).collect();
                    places.insert(goal, derivation.infer(clause, premises, values));
                }
            }
        }
        Ok(derivation)
    }

    /// The inference that derives `goal` as `fact` says, and its premises, each with its fact.
    fn infer(
        &mut self,
        goal: &Goal,
        fact: usize,
    ) -> Result<(Inference, Vec<(Goal, usize)>), Stopped> {
        let node = goal.0;
        let Fact { rule, ref premises, .. } = self.nodes[node].facts[fact];
        let facts: Vec<Option<usize>> = premises.iter().copied().map(Some).collect();
        let mut assumptions = self.following(node, rule, &facts);
        let values: Vec<Term> =
            goal.1.iter().map(|value| self.context.terms.constant(value.clone())).collect();
        assumptions.push(self.context.terms.all_equal(&self.nodes[node].parameters, &values));
        if !self.check(node, 1, &assumptions, true)? {
            return Err(Stopped::Failed("a fact has no derivation".into()));
        }
        let (_, mut model) = self.model(node, Some(rule))?;
        let (own, mut value) = (&self.nodes[node], |&variable: &Term| {
            model.value(&self.context.terms, variable).clone()
        });
        let rule = &own.rules[rule];
        let values = rule.names.iter().map(|(old, new)| (*old, value(new))).collect();
        let goals = rule.slots.iter().map(|&slot| {
            (own.slots[slot].predicate, own.slots[slot].variables.iter().map(&mut value).collect())
        });
        Ok((
            Inference { clause: rule.clause, premises: Vec::new(), values },
            goals.zip(facts.into_iter().flatten()).collect(),
        ))
    }
}
