//! Properties that are given apart from their chart.

use crate::chart::{Chart, Constant, Expression, StateId};
use crate::expression::{Condition, Dialect, Parser, Scope, tokens};
use quod_base::{Diagnostic, Source, Span, TokenKind};
use quod_model::Classified;

/// The one of `names` that is `wanted`, or else the only one that ends in it after a dot.
fn by_ending<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
    wanted: &str,
    what: &str,
) -> Result<usize, String> {
    let fits = |name: &str| name.strip_suffix(wanted).is_some_and(|start| start.ends_with('.'));
    let found: Vec<(usize, &str)> =
        names.clone().enumerate().filter(|(_, name)| fits(name)).collect();
    match (names.clone().position(|name| name == wanted), &found[..]) {
        (Some(position), _) | (None, &[(position, _)]) => Ok(position),
        (None, []) => Err(format!("the chart has no {what} `{wanted}`")),
        (None, [first, second, ..]) => {
            Err(format!("`{wanted}` may mean `{}` or `{}`", first.1, second.1))
        }
    }
}

/// In a property, a name may be shortened to any ending that is clear.
impl Scope for &Chart {
    fn value(&mut self, path: &[String]) -> Result<Expression, String> {
        let name = path.join(".");
        let found = by_ending(
            self.variables.iter().map(|variable| variable.name.as_str()),
            &name,
            "variable",
        );
        found.map(Expression::Variable).or_else(|why| match &name[..] {
            "stable" => Ok(Expression::Stable),
            "undefined" => Ok(Expression::Constant(Constant::Undefined)),
            _ => {
                // The literal of an enumeration.
                let (literal, mut is_known) =
                    (Constant::Text(path[path.len() - 1].as_str().into()), false);
                for expression in self.expressions().into_iter().filter(|_| self.is_unordered) {
                    expression.walk(&mut |part| match part {
                        Expression::Constant(constant) => is_known |= *constant == literal,
                        Expression::Any(domain) => is_known |= domain.constants.contains(&literal),
                        _ => {}
                    });
                }
                is_known.then_some(Expression::Constant(literal)).ok_or(why)
            }
        })
    }

    fn state(&mut self, path: &[String]) -> Result<Option<StateId>, String> {
        by_ending(self.states.iter().map(|state| state.name.as_str()), &path.join("."), "state")
            .map(Some)
    }
}

/// Reads a property of `chart`. One without a temporal operator is an invariant.
pub fn read_formula(
    source: &Source,
    mut chart: &Chart,
) -> Result<Classified<Condition>, Diagnostic> {
    let mut tokens = tokens(source)?;
    let first = tokens.peek();
    let formula = Parser {
        tokens: &mut tokens,
        scope: &mut chart,
        dialect: Dialect::Property,
        span: Some(Span::default()),
    }
    .formula()?;
    tokens.expect_kind(TokenKind::End, "an operator")?;
    let formula = if formula.is_plain() { formula.under("AG") } else { formula };
    formula.classify(false).map_err(|why| tokens.error(first, why))
}
