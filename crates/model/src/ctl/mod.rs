//! Formulas of computation tree logic.

mod reduce;

use quod_term::Term;
use serde::{Deserialize, Serialize};

/// One operator of a [`Ctl`] formula. Its operands are positions of earlier nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CtlNode<A = Term> {
    /// A condition on the state.
    Atom(A),
    /// Negation.
    Not(usize),
    /// Conjunction.
    And(usize, usize),
    /// `EX`: the operand holds in the second state of some path.
    ExistsNext(usize),
    /// `E[a U b]`: on some path the second operand holds at last, and the first until then.
    ExistsUntil(usize, usize),
    /// `EG`: the operand holds all along some path.
    ExistsAlways(usize),
}

/// The paths that quantifiers range over, which settles what a dead end means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Paths {
    /// Fair infinite ones, as in SMV. A state that starts none does not count, even as an initial
    /// state.
    Infinite,
    /// Those, and finite ones that end in a state without successors, as in Petri nets. There
    /// `EX` is false, and `EG a` means `a`.
    Maximal,
}

/// A CTL formula with atoms of type `A`. It holds of a model if it does in every initial state.
///
/// Each method adds an operator and gives its position, for use as an operand.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ctl<A = Term> {
    /// The operators. The last is the whole formula.
    pub nodes: Vec<CtlNode<A>>,
    /// What its quantifiers range over.
    pub paths: Paths,
}

impl<A> Ctl<A> {
    /// A formula that has no operator yet.
    pub fn new(paths: Paths) -> Self {
        Self { nodes: Vec::new(), paths }
    }

    /// The position of the whole formula.
    pub fn root(&self) -> usize {
        self.nodes.len() - 1
    }

    /// The atoms, in the order of the nodes.
    pub fn atoms(&self) -> impl Iterator<Item = &A> {
        self.nodes
            .iter()
            .filter_map(|node| if let CtlNode::Atom(atom) = node { Some(atom) } else { None })
    }

    /// `node` without the negations on top of it, and whether their number is even.
    pub fn unsigned(&self, mut node: usize) -> (usize, bool) {
        let mut positive = true;
        while let CtlNode::Not(operand) = self.nodes[node] {
            (node, positive) = (operand, !positive);
        }
        (node, positive)
    }

    /// Any operator.
    pub fn push(&mut self, node: CtlNode<A>) -> usize {
        self.nodes.push(node);
        self.root()
    }

    /// A condition on the state.
    pub fn atom(&mut self, atom: A) -> usize {
        self.push(CtlNode::Atom(atom))
    }

    /// Negation.
    pub fn not(&mut self, operand: usize) -> usize {
        self.push(CtlNode::Not(operand))
    }

    /// Conjunction.
    pub fn and(&mut self, left: usize, right: usize) -> usize {
        self.push(CtlNode::And(left, right))
    }

    /// Disjunction.
    pub fn or(&mut self, left: usize, right: usize) -> usize {
        let unless = self.not(left);
        self.implies(unless, right)
    }

    /// Implication.
    pub fn implies(&mut self, premise: usize, conclusion: usize) -> usize {
        self.dual(conclusion, |formula, fails| formula.and(premise, fails))
    }

    /// `EX`.
    pub fn exists_next(&mut self, operand: usize) -> usize {
        self.push(CtlNode::ExistsNext(operand))
    }

    /// `E[left U right]`.
    pub fn exists_until(&mut self, left: usize, right: usize) -> usize {
        self.push(CtlNode::ExistsUntil(left, right))
    }

    /// `EG`.
    pub fn exists_always(&mut self, operand: usize) -> usize {
        self.push(CtlNode::ExistsAlways(operand))
    }

    /// `AX`.
    pub fn all_next(&mut self, operand: usize) -> usize {
        self.dual(operand, Self::exists_next)
    }

    /// `AF`.
    pub fn all_eventually(&mut self, operand: usize) -> usize {
        self.dual(operand, Self::exists_always)
    }

    /// `A[left U right]`.
    pub fn all_until(&mut self, left: usize, right: usize) -> usize {
        let (broken, waiting) = (self.not(left), self.not(right));
        let neither = self.and(broken, waiting);
        let too_early = self.exists_until(waiting, neither);
        let (in_time, arrives) = (self.not(too_early), self.all_eventually(right));
        self.and(in_time, arrives)
    }

    fn dual(&mut self, operand: usize, operator: impl FnOnce(&mut Self, usize) -> usize) -> usize {
        let negated = self.not(operand);
        let opposite = operator(self, negated);
        self.not(opposite)
    }
}

impl<A: From<bool>> Ctl<A> {
    /// `EF`.
    pub fn exists_eventually(&mut self, operand: usize) -> usize {
        let anything = self.atom(true.into());
        self.exists_until(anything, operand)
    }

    /// `AG`.
    pub fn all_always(&mut self, operand: usize) -> usize {
        self.dual(operand, Self::exists_eventually)
    }
}
