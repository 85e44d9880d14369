//! Formulas of linear temporal logic, and their meaning on a lasso.

use quod_term::Term;

/// One operator of a [`Formula`]. Its operands are positions of earlier nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node<A = Term> {
    /// A condition on the present moment.
    Atom(A),
    /// Negation.
    Not(usize),
    /// Conjunction.
    And(usize, usize),
    /// The operand holds at the next moment.
    Next(usize),
    /// The second operand holds now or later, and the first holds until then.
    Until(usize, usize),
}

/// An LTL formula with atoms of type `A`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Formula<A = Term> {
    /// The operators. The last is the whole formula.
    pub nodes: Vec<Node<A>>,
    /// The moments that the formula sees; it skips all others. A run that has only finitely many
    /// of them does not count.
    pub observed: A,
}

impl<A: Clone> Formula<A> {
    /// The conditions of the atoms, in the order of the nodes.
    pub fn atoms(&self) -> Vec<A> {
        let atom =
            |node: &Node<A>| if let Node::Atom(atom) = node { Some(atom.clone()) } else { None };
        self.nodes.iter().filter_map(atom).collect()
    }

    /// The same formula with each condition replaced by its image.
    pub fn map<B>(&self, mut image: impl FnMut(&A) -> B) -> Formula<B> {
        let node = |node: &Node<A>| match *node {
            Node::Atom(ref atom) => Node::Atom(image(atom)),
            Node::Not(operand) => Node::Not(operand),
            Node::And(left, right) => Node::And(left, right),
            Node::Next(operand) => Node::Next(operand),
            Node::Until(left, right) => Node::Until(left, right),
        };
        Formula { nodes: self.nodes.iter().map(node).collect(), observed: image(&self.observed) }
    }

    /// Whether the formula holds on the word that runs through `moments` and then repeats those
    /// from `loop_start` on. Each moment gives the truth of [`Self::atoms`].
    pub fn holds_on(&self, moments: &[Vec<bool>], loop_start: usize) -> bool {
        let length = moments.len();
        let after = |moment: usize| if moment + 1 == length { loop_start } else { moment + 1 };
        let (mut truth, mut atoms): (Vec<Vec<bool>>, _) = (Vec::new(), 0);
        for node in &self.nodes {
            let mut own = vec![false; length];
            // The first pass settles the start of the loop, and the second everything else.
            for moment in (0..length).chain(0..length).rev() {
                own[moment] = match *node {
                    Node::Atom(_) => moments[moment][atoms],
                    Node::Not(operand) => !truth[operand][moment],
                    Node::And(left, right) => truth[left][moment] && truth[right][moment],
                    Node::Next(operand) => truth[operand][after(moment)],
                    Node::Until(left, right) => {
                        truth[right][moment] || truth[left][moment] && own[after(moment)]
                    }
                };
            }
            atoms += usize::from(matches!(node, Node::Atom(_)));
            truth.push(own);
        }
        truth.last().expect("a formula has a node")[0]
    }
}
