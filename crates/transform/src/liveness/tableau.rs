//! LTL as a monitor of obligations (after Claessen, Een and Sterin, 2013). The negated formula is
//! demanded at the first moment, and each operator passes demands to its operands and to the next
//! moment. The monitor guesses only where no operand is a plain condition that it can look at.

use super::Monitor;
use quod_model::{Formula, Liveness, Node, System};
use quod_term::{Term, Terms};

struct Tableau<'a> {
    formula: &'a Formula,
    terms: &'a mut Terms,
    monitor: Monitor,
    /// For each node, the conditions under which it must be false now, and those for true.
    demands: Vec<[Vec<Term>; 2]>,
    justice: Vec<Term>,
}

/// The question whose fair runs are those of `system` that violate `formula`. It has the system's
/// own actions, variables and inputs, and a few more.
pub fn tableau(system: &System, formula: &Formula, terms: &mut Terms) -> Liveness {
    let demands = vec![Default::default(); formula.nodes.len()];
    let mut tableau =
        Tableau { formula, terms, monitor: Monitor::new(system), demands, justice: Vec::new() };
    let first = tableau.monitor.flag(tableau.terms, "ltl.first", true);
    tableau.carry(first, Term::FALSE);
    tableau.demand(formula.nodes.len() - 1, false, &[first]);
    for node in (0..formula.nodes.len()).rev() {
        for truth in [false, true] {
            let demanded = tableau.terms.or(tableau.demands[node][usize::from(truth)].clone());
            if demanded != Term::FALSE {
                tableau.meet(node, truth, demanded);
            }
        }
    }
    if tableau.justice.is_empty() {
        tableau.justice.push(formula.observed);
    }
    Liveness { system: tableau.monitor.finish().into(), justice: tableau.justice }
}

impl Tableau<'_> {
    fn demand(&mut self, node: usize, truth: bool, when: &[Term]) {
        self.demands[node][usize::from(truth)].push(self.terms.and(when.iter().copied()));
    }

    /// Gives `flag` its value at the next observed moment.
    fn carry(&mut self, flag: Term, next: Term) {
        self.monitor.updates.push((flag, self.terms.ite(self.formula.observed, next, flag)));
    }

    /// The condition that `node` has this truth, if it is an atom.
    fn known(&mut self, node: usize, truth: bool) -> Option<Term> {
        let Node::Atom(atom) = self.formula.nodes[node] else { return None };
        Some(self.terms.signed(atom, truth))
    }

    /// The moments at which to demand this truth of `node` rather than do something else, and the
    /// other moments.
    fn choose(&mut self, node: usize, truth: bool) -> (Term, Term) {
        let chosen =
            self.known(node, truth).unwrap_or_else(|| self.monitor.guess(self.terms, "ltl.choice"));
        (chosen, self.terms.not(chosen))
    }

    /// Demands this truth of `node` where it has been chosen. An atom has it there already.
    fn demand_chosen(&mut self, node: usize, truth: bool, when: &[Term]) {
        if self.known(node, truth).is_none() {
            self.demand(node, truth, when);
        }
    }

    fn meet(&mut self, node: usize, truth: bool, demanded: Term) {
        match self.formula.nodes[node] {
            Node::Atom(atom) => {
                let due = self.terms.and([self.formula.observed, demanded]);
                let met = self.terms.signed(atom, truth);
                self.monitor.system.constraints.push(self.terms.implies(due, met));
            }
            Node::Not(operand) => self.demand(operand, !truth, &[demanded]),
            Node::And(left, right) if truth => {
                [left, right].into_iter().for_each(|side| self.demand(side, true, &[demanded]))
            }
            Node::And(left, right) => {
                let (first, second) =
                    if self.known(right, false).is_some() { (right, left) } else { (left, right) };
                let (chosen, otherwise) = self.choose(first, false);
                self.demand_chosen(first, false, &[demanded, chosen]);
                self.demand(second, false, &[demanded, otherwise]);
            }
            Node::Next(operand) => {
                let pending = self.monitor.flag(self.terms, format!("ltl.next{node}"), false);
                self.carry(pending, demanded);
                self.demand(operand, truth, &[pending]);
            }
            Node::Until(left, right) => {
                let pending = self.monitor.flag(self.terms, format!("ltl.pending{node}"), false);
                let active = self.terms.or([demanded, pending]);
                // A true `a U b` ends with `b` true; a false one may end with `a` false.
                let ending = if truth { right } else { left };
                let (ends, lasts) = self.choose(ending, truth);
                let deferred = self.terms.and([active, lasts]);
                self.demand_chosen(ending, truth, &[active, ends]);
                self.carry(pending, deferred);
                if truth {
                    self.demand(left, true, &[deferred]);
                    let settled = self.terms.not(deferred);
                    self.justice.push(self.terms.and([self.formula.observed, settled]));
                } else {
                    self.demand(right, false, &[active]);
                }
            }
        }
    }
}
