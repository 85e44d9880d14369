//! The states in which the parts of a CTL formula hold, and a path that explains a failure.

use super::machine::Machine;
use super::path::Path;
use quod_base::Stopped;
use quod_dd::bdd::Bdd;
use quod_model::{Ctl, CtlNode};
use quod_term::{Term, Terms};

/// The states that count, and how paths may end in them.
#[derive(Clone)]
pub(super) struct Universe {
    /// Those that start a path.
    pub states: Bdd,
    /// Those in which a path may end.
    pub ends: Bdd,
    /// Whether all of `states` are reachable.
    pub is_reachable: bool,
}

pub(super) struct Labelling<'a> {
    formula: &'a Ctl,
    universe: Universe,
    labels: Vec<Option<Bdd>>,
}

impl<'a> Labelling<'a> {
    pub fn new(formula: &'a Ctl, universe: Universe) -> Self {
        Self { formula, universe, labels: vec![None; formula.nodes.len()] }
    }

    /// The states in which `node` has this truth.
    fn states(
        &mut self,
        machine: &mut Machine,
        terms: &Terms,
        node: usize,
        truth: bool,
    ) -> Result<Bdd, Stopped> {
        let all = &self.universe.states;
        for part in self.formula.parts(node) {
            let label =
                |operand: usize| self.labels[operand].as_ref().expect("operands come first");
            self.labels[part] = Some(match self.formula.nodes[part] {
                _ if self.labels[part].is_some() => continue,
                CtlNode::Atom(atom) => {
                    let condition = machine.encoding.formula(terms, atom)?;
                    machine.and(all, &condition)?
                }
                CtlNode::Not(operand) => machine.and(all, &label(operand).not())?,
                CtlNode::And(left, right) => machine.and(label(left), label(right))?,
                CtlNode::ExistsNext(operand) => machine.before(label(operand), all)?,
                CtlNode::ExistsUntil(way, goal) => machine.until(label(way), label(goal))?,
                CtlNode::ExistsAlways(operand) => {
                    let (endless, end) = (
                        machine.for_ever(label(operand))?,
                        machine.and(label(operand), &self.universe.ends)?,
                    );
                    let ending = machine.until(label(operand), &end)?;
                    machine.or(&endless, &ending)?
                }
            });
        }
        let label = self.labels[node].clone().expect("just computed");
        if truth { Ok(label) } else { machine.and(all, &label.not()) }
    }

    /// A conjunct of the formula that is false, and initial states among which it fails.
    pub fn failure(
        &mut self,
        machine: &mut Machine,
        terms: &Terms,
    ) -> Result<Option<(usize, Bdd)>, Stopped> {
        let (nodes, initial) = (&self.formula.nodes, machine.initial.clone());
        let (mut pending, mut seen) = (vec![self.formula.root()], vec![false; nodes.len()]);
        while let Some(node) = pending.pop() {
            match nodes[node] {
                _ if std::mem::replace(&mut seen[node], true) => {}
                CtlNode::And(left, right) => pending.extend([right, left]),
                // `AG` needs no fixed point of its own.
                CtlNode::Not(operand)
                    if let CtlNode::ExistsUntil(way, goal) = nodes[operand]
                        && nodes[way] == CtlNode::Atom(Term::TRUE)
                        && self.universe.is_reachable =>
                {
                    if !self.states(machine, terms, goal, true)?.is_false() {
                        return Ok(Some((node, initial)));
                    }
                }
                _ => {
                    let failing = self.states(machine, terms, node, false)?;
                    let failing = machine.and(&failing, &initial)?;
                    if !failing.is_false() {
                        return Ok(Some((node, failing)));
                    }
                }
            }
        }
        Ok(None)
    }

    /// For each node, how much a path can show of its being false, and of its being true.
    fn interest(&self) -> Vec<[u8; 2]> {
        let mut interest: Vec<[u8; 2]> = Vec::new();
        for node in &self.formula.nodes {
            interest.push(match *node {
                CtlNode::Atom(_) => [0, 0],
                CtlNode::Not(operand) => [interest[operand][1], interest[operand][0]],
                CtlNode::And(left, right) => {
                    [0, 1].map(|truth| interest[left][truth].max(interest[right][truth]))
                }
                _ => [1, 2],
            });
        }
        interest
    }

    /// Extends `path` to show why `node` is false, as far as one path can. Says what is left.
    pub fn explain(
        &mut self,
        path: &mut Path<'_>,
        terms: &Terms,
        mut node: usize,
    ) -> Result<Option<String>, Stopped> {
        let (interest, mut truth) = (self.interest(), false);
        loop {
            let at = path.steps();
            node = match (self.formula.nodes[node], truth) {
                (CtlNode::Atom(_), _) => return Ok(None),
                (CtlNode::Not(operand), _) => {
                    truth = !truth;
                    operand
                }
                (CtlNode::And(left, right), true) => {
                    if interest[left][1] > interest[right][1] {
                        left
                    } else {
                        right
                    }
                }
                (CtlNode::And(left, right), false) => {
                    let fails = self.states(path.machine, terms, left, false)?;
                    if path.narrow(&fails)? { left } else { right }
                }
                (CtlNode::ExistsNext(operand), true) => {
                    let goal = self.states(path.machine, terms, operand, true)?;
                    path.step(&[&goal], None)?;
                    operand
                }
                (CtlNode::ExistsUntil(way, goal), true) => {
                    let way = self.states(path.machine, terms, way, true)?;
                    let end = self.states(path.machine, terms, goal, true)?;
                    path.walk(&way, &end)?;
                    goal
                }
                (CtlNode::ExistsAlways(operand), true) => {
                    let mut region = self.states(path.machine, terms, node, true)?;
                    if !self.universe.ends.is_false() {
                        let way = self.states(path.machine, terms, operand, true)?;
                        region = path.machine.for_ever(&way)?;
                        if !path.narrow(&region)? {
                            let end = path.machine.and(&way, &self.universe.ends)?;
                            path.walk(&way, &end)?;
                            return Ok(Some(format!(
                                "the run ends at step {}, which has no successor",
                                path.steps()
                            )));
                        }
                    }
                    path.circle(&region)?;
                    return Ok(None);
                }
                (CtlNode::ExistsNext(operand), false)
                    if self.formula.nodes[operand] == CtlNode::Atom(Term::TRUE) =>
                {
                    return Ok(Some(format!("step {at} has no successor")));
                }
                (CtlNode::ExistsNext(_), false) => {
                    return Ok(Some(format!("no successor of step {at} is as the formula asks")));
                }
                (CtlNode::ExistsUntil(..), false) => {
                    return Ok(Some(format!(
                        "the goal is lost at step {at}: no path from there reaches it"
                    )));
                }
                (CtlNode::ExistsAlways(_), false) => {
                    return Ok(Some(format!(
                        "no path from step {at} keeps the condition for ever"
                    )));
                }
            };
        }
    }
}
