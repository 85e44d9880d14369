//! The conditions of `#IF`.

use super::{At, Kind, Refusal, Token};
use quod_base::Map;
use std::sync::Arc;

const MAX_NESTING: usize = 64;

/// The preprocessor's names, each with its value if it has one.
pub(super) type Definitions = Map<Arc<str>, Option<Kind>>;

struct Condition<'a> {
    tokens: &'a [Token],
    definitions: &'a Definitions,
    at: At,
}

fn truth(truth: bool) -> Kind {
    Kind::Mark(if truth { "TRUE" } else { "FALSE" })
}

pub(super) fn holds(tokens: &[Token], definitions: &Definitions, at: At) -> Result<bool, Refusal> {
    let mut condition = Condition { tokens, definitions, at };
    let value = condition.expression(0)?;
    match condition.tokens.first() {
        Some(extra) => Err(extra.at.refuse(format!("unexpected {}", extra.kind))),
        None => condition.as_truth(&value),
    }
}

impl Condition<'_> {
    fn next(&mut self) -> Result<Kind, Refusal> {
        let first = self.tokens.split_off_first();
        let first = first.ok_or_else(|| self.at.refuse("the condition ends too soon"))?;
        self.at = first.at;
        Ok(first.kind.clone())
    }

    fn expect(&mut self, mark: &'static str) -> Result<(), Refusal> {
        let found = self.next()? == Kind::Mark(mark);
        found.then_some(()).ok_or_else(|| self.at.refuse(format!("expected `{mark}`")))
    }

    fn as_truth(&self, value: &Kind) -> Result<bool, Refusal> {
        match value {
            Kind::Mark(mark) => Ok(*mark == "TRUE"),
            _ => Err(self.at.refuse("expected a truth value")),
        }
    }

    fn expression(&mut self, depth: usize) -> Result<Kind, Refusal> {
        let mut left = self.operand(depth)?;
        while self.tokens.first().is_some_and(|token| !token.is(")")) {
            let (operator, at) = (self.next()?, self.at);
            let right = self.operand(depth)?;
            let order = match (&left, &right) {
                (Kind::Integer { value: left, .. }, Kind::Integer { value: right, .. }) => {
                    left.cmp(right)
                }
                (Kind::Text(left), Kind::Text(right)) => left.cmp(right),
                _ => self.as_truth(&left)?.cmp(&self.as_truth(&right)?),
            };
            left = truth(match operator {
                Kind::Mark("AND") => self.as_truth(&left)? & self.as_truth(&right)?,
                Kind::Mark("OR") => self.as_truth(&left)? | self.as_truth(&right)?,
                Kind::Mark("=") => order.is_eq(),
                Kind::Mark("<>") => order.is_ne(),
                Kind::Mark("<") => order.is_lt(),
                Kind::Mark("<=") => order.is_le(),
                Kind::Mark(">") => order.is_gt(),
                Kind::Mark(">=") => order.is_ge(),
                other => return Err(at.refuse(format!("{other} is no operator of `#IF`"))),
            });
        }
        Ok(left)
    }

    fn operand(&mut self, depth: usize) -> Result<Kind, Refusal> {
        if depth > MAX_NESTING {
            return Err(self.at.refuse(format!("nested more than {MAX_NESTING} deep")));
        }
        match self.next()? {
            Kind::Mark("(") => {
                let inner = self.expression(depth + 1)?;
                self.expect(")").map(|()| inner)
            }
            Kind::Mark("NOT") => {
                let inner = self.operand(depth + 1)?;
                Ok(truth(!self.as_truth(&inner)?))
            }
            Kind::Name(name) if &*name == "DEFINED" => {
                self.expect("(")?;
                let Kind::Name(name) = self.next()? else {
                    return Err(self.at.refuse("expected a name"));
                };
                self.expect(")").map(|()| truth(self.definitions.contains_key(&name)))
            }
            Kind::Name(name) => (self.definitions.get(&name).cloned().flatten())
                .ok_or_else(|| self.at.refuse(format!("`{name}` has no value from `#DEFINE`"))),
            value @ (Kind::Mark("TRUE" | "FALSE") | Kind::Integer { .. } | Kind::Text(_)) => {
                Ok(value)
            }
            other => Err(self.at.refuse(format!("expected a value, found {other}"))),
        }
    }
}
