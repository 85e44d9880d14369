//! Simpler formulas, and formulas of LTL, that say the same as a CTL formula.

use super::{Ctl, CtlNode, Paths};
use crate::{Formula, Node};
use quod_base::OrderedSet;
use quod_term::{Term, Terms};

/// A formula in which equal parts are one node, and parts without a quantifier are atoms.
struct Simplifier<'a> {
    nodes: OrderedSet<CtlNode>,
    paths: Paths,
    terms: &'a mut Terms,
}

impl Simplifier<'_> {
    /// The condition of `node`, if that is `EF` of a condition.
    fn sought(&self, node: usize) -> Option<Term> {
        let CtlNode::ExistsUntil(way, goal) = self.nodes[node] else { return None };
        match (self.nodes[way], self.nodes[goal]) {
            (CtlNode::Atom(Term::TRUE), CtlNode::Atom(goal)) => Some(goal),
            _ => None,
        }
    }

    /// Only states that start a path count, so in each of them `EG true` holds.
    fn add(&mut self, node: CtlNode) -> usize {
        use CtlNode::*;
        let at = |operand: usize| self.nodes[operand];
        let is_constant = |operand| matches!(at(operand), Atom(Term::FALSE | Term::TRUE));
        let simpler = match node {
            Not(operand) => match at(operand) {
                Atom(atom) => Atom(self.terms.not(atom)),
                Not(inner) => return inner,
                _ => node,
            },
            And(left, right) => match (at(left), at(right)) {
                (Atom(left), Atom(right)) => Atom(self.terms.and([left, right])),
                (Atom(Term::TRUE), other) | (other, Atom(Term::TRUE)) => other,
                (Atom(Term::FALSE), _) | (_, Atom(Term::FALSE)) => Atom(Term::FALSE),
                (Not(left), Not(right))
                    if let (Some(left), Some(right)) = (self.sought(left), self.sought(right)) =>
                {
                    let either = self.terms.or([left, right]);
                    let [way, goal] = [Term::TRUE, either].map(|atom| self.add(Atom(atom)));
                    Not(self.add(ExistsUntil(way, goal)))
                }
                _ => node,
            },
            ExistsUntil(way, goal) if at(way) == Atom(Term::FALSE) => return goal,
            ExistsNext(operand)
                if self.paths == Paths::Maximal && at(operand) != Atom(Term::FALSE) =>
            {
                node
            }
            ExistsNext(operand) | ExistsUntil(_, operand) | ExistsAlways(operand)
                if is_constant(operand) =>
            {
                return operand;
            }
            Atom(_) | ExistsNext(_) | ExistsUntil(..) | ExistsAlways(_) => node,
        };
        self.nodes.insert_full(simpler).0
    }
}

impl<A> CtlNode<A> {
    /// The positions of the operands.
    pub fn operands(&self) -> Vec<usize> {
        match *self {
            Self::Atom(_) => Vec::new(),
            Self::Not(only) | Self::ExistsNext(only) | Self::ExistsAlways(only) => vec![only],
            Self::And(left, right) | Self::ExistsUntil(left, right) => vec![left, right],
        }
    }

    fn renumbered(self, places: &[usize]) -> Self {
        match self {
            Self::Atom(_) => self,
            Self::Not(only) => Self::Not(places[only]),
            Self::ExistsNext(only) => Self::ExistsNext(places[only]),
            Self::ExistsAlways(only) => Self::ExistsAlways(places[only]),
            Self::And(left, right) => Self::And(places[left], places[right]),
            Self::ExistsUntil(left, right) => Self::ExistsUntil(places[left], places[right]),
        }
    }
}

impl Ctl {
    /// The positions of `node` and all below it, in order.
    pub fn parts(&self, node: usize) -> Vec<usize> {
        let mut used = vec![false; node + 1];
        used[node] = true;
        for position in (0..=node).rev() {
            if used[position] {
                self.nodes[position].operands().into_iter().for_each(|below| used[below] = true);
            }
        }
        (0..=node).filter(|&position| used[position]).collect()
    }

    /// An equivalent formula without double negations, constant operands or unused nodes, in which
    /// each part that has no quantifier is one atom.
    #[must_use]
    pub fn simplified(&self, terms: &mut Terms) -> Self {
        let mut simplifier = Simplifier { nodes: OrderedSet::default(), paths: self.paths, terms };
        let mut places = Vec::new();
        for node in &self.nodes {
            places.push(simplifier.add(node.renumbered(&places)));
        }
        let all = Self { nodes: simplifier.nodes.into_iter().collect(), paths: self.paths };
        let (mut kept, root) = (Self::new(self.paths), places[self.root()]);
        places = vec![0; all.nodes.len()];
        for position in all.parts(root) {
            places[position] = kept.push(all.nodes[position].renumbered(&places));
        }
        kept
    }

    /// An equivalent LTL formula, if one path is plainly enough to refute this one (after Maidl,
    /// "The Common Fragment of CTL and LTL").
    pub fn linear(&self) -> Option<Formula> {
        let is_atom = |node: usize| matches!(self.nodes[node], CtlNode::Atom(_));
        // For each node, whether one path can show that it is false, and that it is true.
        let mut shows: Vec<[bool; 2]> = Vec::new();
        let (mut nodes, mut places) = (vec![Node::Atom(Term::TRUE)], Vec::<usize>::new());
        for &node in &self.nodes {
            let (own, linear) = match node {
                CtlNode::Atom(atom) => ([true; 2], Node::Atom(atom)),
                CtlNode::Not(only) => ([shows[only][1], shows[only][0]], Node::Not(places[only])),
                CtlNode::And(left, right) => {
                    let [fails, holds] =
                        [0, 1].map(|truth| shows[left][truth] && shows[right][truth]);
                    let own = [fails, holds && (is_atom(left) || is_atom(right))];
                    (own, Node::And(places[left], places[right]))
                }
                CtlNode::ExistsNext(only) => ([false, shows[only][1]], Node::Next(places[only])),
                CtlNode::ExistsUntil(way, goal) => (
                    [false, is_atom(way) && shows[goal][1]],
                    Node::Until(places[way], places[goal]),
                ),
                CtlNode::ExistsAlways(only) => {
                    nodes.extend([Node::Not(places[only]), Node::Until(0, nodes.len())]);
                    ([false, is_atom(only)], Node::Not(nodes.len() - 1))
                }
            };
            shows.push(own);
            places.push(nodes.len());
            nodes.push(linear);
        }
        (self.paths == Paths::Infinite && shows[self.root()][0])
            .then_some(Formula { nodes, observed: Term::TRUE })
    }

    /// The formula that says of a system what this one says of the states at which `seen` holds, if
    /// all others are skipped. Each path must meet `seen` for ever.
    #[must_use]
    pub fn skipping(&self, seen: Term, terms: &mut Terms) -> Self {
        let (mut formula, mut places) = (Self::new(self.paths), Vec::new());
        let seen = formula.atom(seen);
        let skipped = formula.not(seen);
        let when_seen = |formula: &mut Self, node: usize| {
            let goal = formula.and(seen, node);
            formula.exists_until(skipped, goal)
        };
        for node in &self.nodes {
            let node = match node.renumbered(&places) {
                CtlNode::ExistsNext(operand) => {
                    CtlNode::ExistsNext(when_seen(&mut formula, operand))
                }
                CtlNode::ExistsUntil(way, goal) => {
                    CtlNode::ExistsUntil(formula.implies(seen, way), formula.and(seen, goal))
                }
                CtlNode::ExistsAlways(operand) => {
                    CtlNode::ExistsAlways(formula.implies(seen, operand))
                }
                plain => plain,
            };
            places.push(formula.push(node));
        }
        let fails = formula.not(formula.root());
        let fails = when_seen(&mut formula, fails);
        formula.not(fails);
        formula.simplified(terms)
    }
}
