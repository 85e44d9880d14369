//! CTL: formulas in which each temporal operator has a path quantifier.

use crate::reader::{Read, Reader};
use crate::temporal::Truth;
use quod_base::Token;
use quod_model::{Ctl, Node, Paths};

impl<'a> Reader<'a> {
    /// Lets the operator on top of `formula` range over all paths, or over some.
    pub fn quantify(&mut self, token: Token<'a>, formula: Truth, mut all: bool) -> Read<()> {
        let mut node = self.node(formula);
        while let Node::Not(operand) = self.nodes[node] {
            (node, all) = (operand, !all);
        }
        let is_temporal = matches!(self.nodes[node], Node::Next(_) | Node::Until(..));
        if !is_temporal || self.quantifiers.insert(node, all).is_some() {
            return self
                .fail(token, "`A` and `E` need a temporal operator, as in `AG p` or `E(p U q)`");
        }
        Ok(())
    }

    /// The formula that has been read, which starts at `token`.
    pub fn branching(&mut self, token: Token<'a>) -> Read<Ctl> {
        let (mut formula, mut places) = (Ctl::new(Paths::Infinite), Vec::new());
        for (position, &node) in self.nodes.iter().enumerate() {
            places.push(match (node, self.quantifiers.get(&position)) {
                (Node::Atom(atom), _) => formula.atom(atom),
                (Node::Not(operand), _) => formula.not(places[operand]),
                (Node::And(left, right), _) => formula.and(places[left], places[right]),
                (Node::Next(operand), Some(true)) => formula.all_next(places[operand]),
                (Node::Next(operand), Some(false)) => formula.exists_next(places[operand]),
                (Node::Until(way, goal), Some(true)) => {
                    formula.all_until(places[way], places[goal])
                }
                (Node::Until(way, goal), Some(false)) => {
                    formula.exists_until(places[way], places[goal])
                }
                (_, None) => {
                    return self
                        .fail(token, "in CTL, every temporal operator needs its `A` or `E`");
                }
            });
        }
        Ok(formula.simplified(self.terms))
    }
}
