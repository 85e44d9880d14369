//! Exclusive-ors and multiplexers, recognised in and-gates, and their clauses.
//!
//! Encoding them whole spares two variables each, and lets a solver propagate through them.

use crate::{Aig, Lit};
use smallvec::{SmallVec, smallvec};

/// The function of one variable of an [`Aig`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    /// A free input, or the constant.
    Leaf,
    /// Conjunction.
    And(Lit, Lit),
    /// Exclusive or.
    Xor(Lit, Lit),
    /// Condition, value if it is true, value if it is false.
    Mux(Lit, Lit, Lit),
}

impl Aig {
    /// The largest gate that `variable` is the output of.
    pub fn gate(&self, variable: usize) -> Gate {
        let Some([left, right]) = self.fanins(variable) else { return Gate::Leaf };
        let negated_gate =
            |literal: Lit| self.fanins(literal.variable()).filter(|_| literal.is_negated());
        if let (Some([a, b]), Some([c, d])) = (negated_gate(left), negated_gate(right)) {
            if a == !c && b == !d {
                return Gate::Xor(a, b);
            }
            for (condition, then, opposite, otherwise) in
                [(a, b, c, d), (a, b, d, c), (b, a, c, d), (b, a, d, c)]
            {
                if condition == !opposite {
                    return Gate::Mux(condition, !then, !otherwise);
                }
            }
        }
        Gate::And(left, right)
    }
}

impl Gate {
    /// The literals that the gate reads.
    pub fn inputs(self) -> SmallVec<[Lit; 3]> {
        match self {
            Self::Leaf => smallvec![],
            Self::And(left, right) | Self::Xor(left, right) => smallvec![left, right],
            Self::Mux(condition, then, otherwise) => smallvec![condition, then, otherwise],
        }
    }

    /// Gives `add` the clauses which say that `output` is this gate's value.
    pub fn clauses(self, output: Lit, mut add: impl FnMut(&[Lit])) {
        let mut choice = |condition: Lit, value: Lit| {
            add(&[!output, !condition, value]);
            add(&[output, !condition, !value]);
        };
        match self {
            Self::Leaf => {}
            Self::Xor(left, right) => {
                choice(left, !right);
                choice(!left, right);
            }
            Self::Mux(condition, then, otherwise) => {
                choice(condition, then);
                choice(!condition, otherwise);
            }
            Self::And(left, right) => {
                add(&[!output, left]);
                add(&[!output, right]);
                add(&[output, !left, !right]);
            }
        }
    }
}
