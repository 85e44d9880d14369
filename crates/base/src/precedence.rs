//! Parsing expressions by operator precedence. Operators and parentheses wait on a stack of their
//! own, so generated input may nest them to any depth.

use crate::{Diagnostic, Tokens};

/// How `a op b op c` is read when both operators have one level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    /// As `(a op b) op c`.
    Left,
    /// As `a op (b op c)`.
    Right,
    /// It is refused.
    None,
}

enum Waiting<O, V> {
    Parenthesis,
    Prefix(O, u8),
    Infix(O, u8, V),
}

/// The expressions of a language. An operator of a higher level binds more tightly.
pub trait Grammar<'a> {
    /// What an expression becomes.
    type Value;
    /// An operator that has been read.
    type Operator;

    /// The input.
    fn tokens(&mut self) -> &mut Tokens<'a>;

    /// Takes a prefix operator, if one comes next, and gives its level.
    fn prefix(&mut self) -> Result<Option<(Self::Operator, u8)>, Diagnostic>;

    /// Whether `(` always just groups. If not, it is left to [`Self::atom`], and its depth is limited.
    fn groups_with_parentheses(&self) -> bool {
        true
    }

    /// Takes a name or a literal.
    fn atom(&mut self) -> Result<Self::Value, Diagnostic>;

    /// Takes whatever postfix operators follow an atom or a closing parenthesis.
    fn postfix(&mut self, operand: Self::Value) -> Result<Self::Value, Diagnostic>;

    /// Takes an infix operator, if one comes next, and gives its level.
    fn infix(&mut self) -> Result<Option<(Self::Operator, u8, Grouping)>, Diagnostic>;

    /// Applies a prefix operator.
    fn unary(
        &mut self,
        operator: Self::Operator,
        operand: Self::Value,
    ) -> Result<Self::Value, Diagnostic>;

    /// Applies an infix operator.
    fn binary(
        &mut self,
        operator: Self::Operator,
        left: Self::Value,
        right: Self::Value,
    ) -> Result<Self::Value, Diagnostic>;

    /// Takes the longest expression that comes next.
    fn expression(&mut self) -> Result<Self::Value, Diagnostic> {
        self.tokens().descend()?;
        let mut stack = Vec::new();
        loop {
            if self.groups_with_parentheses() && self.tokens().accept("(") {
                stack.push(Waiting::Parenthesis);
                continue;
            }
            if let Some((operator, level)) = self.prefix()? {
                stack.push(Waiting::Prefix(operator, level));
                continue;
            }
            let mut value = self.atom()?;
            loop {
                value = self.postfix(value)?;
                let token = self.tokens().peek();
                let next = self.infix()?;
                while let Some(Waiting::Prefix(_, waiting) | Waiting::Infix(_, waiting, _)) =
                    stack.last()
                {
                    match next {
                        Some((_, level, _)) if level > *waiting => break,
                        Some((_, level, Grouping::Right)) if level == *waiting => break,
                        Some((_, level, Grouping::None)) if level == *waiting => {
                            let message = format!("`{}` needs parentheses here", token.text);
                            return Err(self.tokens().error(token, message));
                        }
                        _ => {}
                    }
                    value = match stack.pop() {
                        Some(Waiting::Prefix(operator, _)) => self.unary(operator, value)?,
                        Some(Waiting::Infix(operator, _, left)) => {
                            self.binary(operator, left, value)?
                        }
                        _ => unreachable!("an operator is on top"),
                    };
                }
                if let Some((operator, level, _)) = next {
                    stack.push(Waiting::Infix(operator, level, value));
                    break;
                }
                if stack.pop().is_none() {
                    self.tokens().ascend();
                    return Ok(value);
                }
                self.tokens().expect(")")?;
            }
        }
    }
}
