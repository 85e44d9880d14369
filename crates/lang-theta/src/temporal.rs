//! The connectives, over conditions and temporal formulas alike.

use crate::expression::{Expression, Meaning};
use crate::operator::Unary;
use crate::reader::{Read, Reader};
use quod_base::Token;
use quod_model::Node;
use quod_term::{Sort, Term};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Connective {
    And,
    Or,
    Xor,
    Implies,
    Iff,
    Until,
    WeakUntil,
    Release,
    StrongRelease,
}

/// What has no temporal operator stays one term, so that it becomes one atom.
#[derive(Clone, Copy)]
pub(crate) enum Truth {
    Now(Term),
    Node(usize),
}

impl<'a> Reader<'a> {
    pub fn truth(&mut self, expression: &Expression<'a>) -> Read<Truth> {
        match expression.meaning {
            Meaning::Temporal(node, _) => Ok(Truth::Node(node)),
            Meaning::Data(_) => self.fit(expression, &Sort::Bool.into()).map(Truth::Now),
        }
    }

    /// The node of `truth`.
    pub fn node(&mut self, truth: Truth) -> usize {
        match truth {
            Truth::Now(term) => {
                self.nodes.push(Node::Atom(term));
                self.nodes.len() - 1
            }
            Truth::Node(node) => node,
        }
    }

    fn push(&mut self, node: Node) -> Truth {
        self.nodes.push(node);
        Truth::Node(self.nodes.len() - 1)
    }

    fn not(&mut self, truth: Truth) -> Truth {
        match truth {
            Truth::Now(term) => Truth::Now(self.terms.not(term)),
            Truth::Node(node) => self.push(Node::Not(node)),
        }
    }

    fn pair(&mut self, make: fn(usize, usize) -> Node, left: Truth, right: Truth) -> Truth {
        let node = make(self.node(left), self.node(right));
        self.push(node)
    }

    fn connect(&mut self, connective: Connective, left: Truth, right: Truth) -> Truth {
        use Connective::*;
        match (connective, left, right) {
            (And, Truth::Now(left), Truth::Now(right)) => Truth::Now(self.terms.and([left, right])),
            (Or, Truth::Now(left), Truth::Now(right)) => Truth::Now(self.terms.or([left, right])),
            (Iff, Truth::Now(left), Truth::Now(right)) => Truth::Now(self.terms.equal(left, right)),
            (And, ..) => self.pair(Node::And, left, right),
            (Until, ..) => self.pair(Node::Until, left, right),
            (Or | Release | WeakUntil, ..) => {
                let dual = match connective {
                    Or => And,
                    Release => Until,
                    _ => StrongRelease,
                };
                let (left, right) = (self.not(left), self.not(right));
                let opposite = self.connect(dual, left, right);
                self.not(opposite)
            }
            (Implies, ..) => {
                let unless = self.not(left);
                self.connect(Or, unless, right)
            }
            (Iff, ..) => {
                let (there, back) =
                    (self.connect(Implies, left, right), self.connect(Implies, right, left));
                self.connect(And, there, back)
            }
            (Xor, ..) => {
                let same = self.connect(Iff, left, right);
                self.not(same)
            }
            (StrongRelease, ..) => {
                let both = self.connect(And, left, right);
                self.connect(Until, right, both)
            }
        }
    }

    pub fn unary_logic(
        &mut self,
        token: Token<'a>,
        operator: Unary,
        operand: &Expression<'a>,
    ) -> Read<Expression<'a>> {
        // Theta reads `not a U b` as `not (a U b)`, and other tools as `(not a) U b`.
        if let Meaning::Temporal(_, true) = operand.meaning {
            let message = format!(
                "write parentheses to show whether `not` or `{}` binds first",
                operand.token.text
            );
            return self.fail(operand.token, message);
        }
        let mut truth = self.truth(operand)?;
        let Unary::Temporal = operator else {
            return Ok(expression(token, self.not(truth), false));
        };
        for letter in token.text.chars().rev() {
            truth = match letter {
                'A' | 'E' => self.quantify(token, truth, letter == 'A').map(|()| truth)?,
                'F' => self.connect(Connective::Until, Truth::Now(Term::TRUE), truth),
                'G' => self.connect(Connective::Release, Truth::Now(Term::FALSE), truth),
                _ => {
                    let operand = self.node(truth);
                    self.push(Node::Next(operand))
                }
            };
        }
        Ok(expression(token, truth, false))
    }

    pub fn binary_logic(
        &mut self,
        token: Token<'a>,
        connective: Connective,
        left: &Expression<'a>,
        right: &Expression<'a>,
    ) -> Read<Expression<'a>> {
        use Connective::*;
        let (left, right) = (self.truth(left)?, self.truth(right)?);
        let bare = matches!(connective, Until | WeakUntil | Release | StrongRelease);
        Ok(expression(token, self.connect(connective, left, right), bare))
    }
}

fn expression(token: Token<'_>, truth: Truth, bare: bool) -> Expression<'_> {
    match truth {
        Truth::Now(term) => Expression::new(token, term),
        Truth::Node(node) => Expression { token, meaning: Meaning::Temporal(node, bare) },
    }
}
