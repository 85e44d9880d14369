//! Applications of rules that the solver's models have shown. Most attempts to enlarge a cube or to
//! raise a lemma fail, and an earlier model often shows that by evaluation, without a query.

use super::Search;
use super::node::Node;
use quod_base::Stopped;
use quod_smt::Valuation;
use quod_term::{Term, Terms};
use std::cell::RefCell;
use std::rc::Rc;

/// How many examples a node keeps. Those that have helped last come first.
const KEPT: usize = 64;

/// The arguments of a rule's head and premises.
#[derive(Clone)]
pub struct Example(Rc<RefCell<Application>>);

struct Application {
    head: Valuation,
    premises: Vec<Premise>,
    /// The lemmas that have been looked at allow the premises in checks from this level on.
    level: usize,
}

struct Premise {
    predicate: usize,
    arguments: Valuation,
    /// Up to when the predicate's lemmas have been looked at, by its clock.
    stamp: usize,
}

impl Example {
    /// Whether this leads from outside `cube` into it, in a check of `node` at `level`.
    pub fn enters(
        &self,
        terms: &Terms,
        nodes: &[Node],
        node: usize,
        cube: &[Term],
        level: usize,
    ) -> bool {
        let Application { head, premises, level: lowest } = &mut *self.0.borrow_mut();
        let is_inside =
            |values: &mut Valuation| cube.iter().all(|&literal| values.holds(terms, literal));
        if *lowest > level || !is_inside(head) {
            return false;
        }
        premises.iter_mut().all(|premise| {
            // A copy, or every example would come to hold the value of every lemma.
            let mut arguments = premise.arguments.clone();
            let own = &nodes[premise.predicate];
            let since = std::mem::replace(&mut premise.stamp, own.clock);
            for lemma in own.lemmas.iter().rev().take_while(|lemma| lemma.stamp > since) {
                // A check takes its premises from the level below it.
                let above = lemma.level.saturating_add(2);
                if above > *lowest && !arguments.holds(terms, lemma.formula) {
                    *lowest = above;
                }
            }
            *lowest <= level && (premise.predicate != node || !is_inside(&mut arguments))
        })
    }
}

impl Search<'_> {
    /// A recent example which shows that induction cannot block `cube` at `level`.
    pub(super) fn example(&mut self, node: usize, cube: &[Term], level: usize) -> Option<Example> {
        let enters =
            |example: &Example| example.enters(&self.context.terms, &self.nodes, node, cube, level);
        let position = self.nodes[node].examples.iter().position(enters)?;
        let examples = &mut self.nodes[node].examples;
        examples[..=position].rotate_right(1);
        Some(examples[0].clone())
    }

    /// After a successful check at `level`: keeps its model as an example.
    pub(super) fn keep_example(&mut self, node: usize, level: usize) -> Result<Example, Stopped> {
        let (rule, mut premises) = (self.chosen_rule(node)?, Vec::new());
        for slot in self.nodes[node].rules[rule].slots.clone() {
            let slot = &self.nodes[node].slots[slot];
            let (predicate, variables) = (slot.predicate, slot.variables.clone());
            let arguments = self.arguments(node, predicate, variables)?;
            premises.push(Premise { predicate, arguments, stamp: self.nodes[predicate].clock });
        }
        let head = self.arguments(node, node, self.nodes[node].parameters.clone())?;
        let level = if premises.is_empty() { 0 } else { level };
        let example = Example(Rc::new(Application { head, premises, level }.into()));
        let examples = &mut self.nodes[node].examples;
        examples.truncate(KEPT - 1);
        examples.insert(0, example.clone());
        Ok(example)
    }

    /// The values of `variables` in the last model of `node`, as arguments of `predicate`.
    fn arguments(
        &mut self,
        node: usize,
        predicate: usize,
        variables: Vec<Term>,
    ) -> Result<Valuation, Stopped> {
        let (solver, terms) = (self.nodes[node].solver(), &mut self.context.terms);
        let values = variables.into_iter().map(|variable| solver.value(terms, variable));
        let values: Vec<_> = values.collect::<Result<_, _>>()?;
        Ok(Valuation::new(self.nodes[predicate].parameters.iter().copied().zip(values)))
    }
}
