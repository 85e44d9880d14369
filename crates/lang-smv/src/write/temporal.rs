//! Claims as specifications.

use super::expression::Printer;
use quod_model::{Claim, Ctl, CtlNode, Formula, Node, Paths};
use quod_term::Term;

/// Shared parts of a formula are written out at each use.
const MAX_LENGTH: usize = 1 << 24;

pub(super) fn specification(claim: &Claim, printer: &Printer<'_>) -> Result<String, String> {
    Ok(match claim {
        Claim::Never(bad) => format!("INVARSPEC {}", negated(printer.text(*bad))),
        Claim::Justice(conditions) => {
            let rare = conditions.iter().map(|&often| format!("F G !{} | ", printer.text(often)));
            format!("LTLSPEC {}FALSE", rare.collect::<String>())
        }
        Claim::Temporal(formula) => format!("LTLSPEC {}", linear(formula, printer)?),
        Claim::Branching(formula) if formula.paths == Paths::Infinite => {
            format!("SPEC {}", branching(formula, printer)?)
        }
        Claim::Branching(_) => return Err("in SMV, paths that end do not count".into()),
        Claim::Satisfiable(_) => return Err("SMV cannot state Horn clauses".into()),
        Claim::Unsupported(reason) => return Err(reason.clone()),
    })
}

/// `text` is a name, or in parentheses, with perhaps a negation before it.
fn negated(text: &str) -> String {
    let inner = text.strip_prefix('!');
    inner.map_or_else(|| format!("!{text}"), str::to_owned)
}

fn bounded(text: String) -> Result<String, String> {
    (text.len() <= MAX_LENGTH).then_some(text).ok_or_else(|| "the formula is too long".into())
}

fn linear(formula: &Formula, printer: &Printer<'_>) -> Result<String, String> {
    let (seen, sees_all) = (printer.text(formula.observed), formula.observed == Term::TRUE);
    let when_seen =
        |text: &str| if sees_all { text.into() } else { format!("(!{seen} U ({seen} & {text}))") };
    let mut texts: Vec<String> = Vec::new();
    for &node in &formula.nodes {
        texts.push(bounded(match node {
            Node::Atom(atom) => printer.text(atom).into(),
            Node::Not(operand) => negated(&texts[operand]),
            Node::And(left, right) => format!("({} & {})", texts[left], texts[right]),
            Node::Next(operand) => format!("(X {})", when_seen(&texts[operand])),
            Node::Until(way, goal) if sees_all => format!("({} U {})", texts[way], texts[goal]),
            Node::Until(way, goal) => {
                format!("(({seen} -> {}) U ({seen} & {}))", texts[way], texts[goal])
            }
        })?);
    }
    let whole = when_seen(&texts[texts.len() - 1]);
    Ok(if sees_all { whole } else { format!("(G F {seen}) -> {whole}") })
}

fn branching(formula: &Ctl, printer: &Printer<'_>) -> Result<String, String> {
    let mut texts: Vec<String> = Vec::new();
    for &node in &formula.nodes {
        let is_true = |operand: usize| formula.nodes[operand] == CtlNode::Atom(Term::TRUE);
        let opposite = |operand: usize| match formula.nodes[operand] {
            CtlNode::Not(inner) => texts[inner].clone(),
            _ => negated(&texts[operand]),
        };
        texts.push(bounded(match node {
            CtlNode::Atom(atom) => printer.text(atom).into(),
            CtlNode::Not(operand) => match formula.nodes[operand] {
                CtlNode::ExistsNext(goal) => format!("(AX {})", opposite(goal)),
                CtlNode::ExistsAlways(goal) => format!("(AF {})", opposite(goal)),
                CtlNode::ExistsUntil(way, goal) if is_true(way) => {
                    format!("(AG {})", opposite(goal))
                }
                _ => negated(&texts[operand]),
            },
            CtlNode::And(left, right) => format!("({} & {})", texts[left], texts[right]),
            CtlNode::ExistsNext(operand) => format!("(EX {})", texts[operand]),
            CtlNode::ExistsAlways(operand) => format!("(EG {})", texts[operand]),
            CtlNode::ExistsUntil(way, goal) if is_true(way) => format!("(EF {})", texts[goal]),
            CtlNode::ExistsUntil(way, goal) => format!("(E [{} U {}])", texts[way], texts[goal]),
        })?);
    }
    let whole = &texts[formula.root()];
    let bare = whole.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    Ok(bare.unwrap_or(whole).into())
}
