//! Models as graphs for Graphviz.

use crate::render::{Infix, operator_name};
use quod_base::Set;
use quod_model::program::{Procedure, Statement};
use quod_model::{Design, Notation};
use quod_term::{Term, Terms};

/// `text` in quotes, with nothing in it that DOT would interpret but line breaks.
pub(crate) fn quoted(text: &str) -> String {
    let escaped =
        text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n");
    format!("\"{}\"", escaped.replace(char::is_control, " "))
}

pub(crate) fn graph(lines: Vec<String>) -> String {
    format!(
        "digraph model {{\n{}}}\n",
        lines.iter().map(|line| format!("  {line};\n")).collect::<String>()
    )
}

/// The control flow of `body`. Statements that follow one another share an edge.
pub(super) fn control_flow(design: &Design, body: &Procedure, terms: &Terms) -> String {
    let count = body.locations.len();
    let (mut arriving, mut leaving) = (vec![0; count], vec![Vec::new(); count]);
    for edge in &body.edges {
        arriving[edge.target] += 1;
        leaving[edge.source].push(edge);
    }
    let is_passed = |location: usize| {
        body.locations[location].is_none()
            && arriving[location] == 1
            && leaving[location].len() == 1
    };
    let read = body.edges.iter().filter_map(|edge| match edge.statement {
        Statement::Assign(_, term)
        | Statement::Assume(term)
        | Statement::Check { condition: term, .. } => Some(term),
        Statement::Havoc(_) | Statement::Call { .. } => None,
    });
    let printer = Infix::new(design, terms, &read.collect::<Vec<_>>());
    let show = |term: Term| printer.show(term, &Notation::Plain);
    let mut lines = Vec::new();
    for location in (0..count).filter(|&location| {
        !is_passed(location) && arriving[location] + leaving[location].len() > 0
    }) {
        let look = body.locations[location]
            .as_deref()
            .map_or("shape=point".into(), |name| format!("label={}", quoted(name)));
        lines.push(format!(
            "n{location} [{look}{}]",
            if location == body.entry { ", style=bold" } else { "" }
        ));
        for &first in &leaving[location] {
            let path: Vec<_> = std::iter::successors(Some(first), |edge| {
                is_passed(edge.target).then(|| leaving[edge.target][0])
            })
            .collect();
            let statements = path.iter().filter_map(|edge| match edge.statement {
                Statement::Assume(Term::TRUE) => None,
                Statement::Assume(condition) => Some(format!("assume {}", show(condition))),
                Statement::Assign(variable, value) => Some(format!(
                    "{} := {}",
                    show(variable),
                    printer.show(value, design.notation(variable))
                )),
                Statement::Havoc(variable) => Some(format!("havoc {}", show(variable))),
                Statement::Check { condition, .. } => Some(format!("check {}", show(condition))),
                Statement::Call { procedure, .. } => Some(format!("call {procedure}")),
            });
            let label = quoted(&statements.collect::<Vec<_>>().join("\n"));
            lines.push(format!("n{location} -> n{} [label={label}]", path[path.len() - 1].target));
        }
    }
    graph(lines)
}

/// The data flow of a system: a node for each term, and a dashed edge for each update.
pub(super) fn data_flow(design: &Design, terms: &Terms) -> String {
    let system = &design.system;
    let state: Set<Term> = system.variables.iter().map(|variable| variable.term).collect();
    let mut uses: Vec<(&str, Vec<Term>)> = vec![
        ("initial", system.init.clone()),
        ("constraint", system.constraints.clone()),
        ("fair", system.fairness.clone()),
    ];
    let guards = system.actions.iter().map(|action| action.guard);
    uses.push(("guard", guards.filter(|&guard| guard != Term::TRUE).collect()));
    uses.extend(
        design.properties.iter().map(|property| (property.name.as_str(), property.claim.roots())),
    );
    let mut lines = Vec::new();
    for term in terms
        .subterms(system.roots().into_iter().chain(uses.iter().flat_map(|(_, read)| read.clone())))
    {
        let (label, shape) = match terms.value(term) {
            Some(value) => (value.to_string(), "plain"),
            None if terms.is_variable(term) => {
                (terms.name(term).into(), if state.contains(&term) { "box" } else { "invtriangle" })
            }
            None => (operator_name(terms.op(term)), "ellipse"),
        };
        lines.push(format!("n{} [label={}, shape={shape}]", term.index(), quoted(&label)));
        for (argument, position) in terms.arguments(term).iter().zip(1..) {
            lines.push(format!(
                "n{} -> n{} [headlabel={position}]",
                argument.index(),
                term.index()
            ));
        }
    }
    let initial = system
        .variables
        .iter()
        .filter_map(|variable| Some(((variable.term, variable.initial?), "dotted")));
    let updates =
        system.actions.iter().flat_map(|action| &action.updates).map(|&update| (update, "dashed"));
    lines.extend(initial.chain(updates).map(|((variable, value), style)| {
        format!("n{} -> n{} [style={style}]", value.index(), variable.index())
    }));
    for (number, (name, read)) in uses.iter().enumerate().filter(|(_, (_, read))| !read.is_empty())
    {
        lines.push(format!("u{number} [label={}, shape=octagon]", quoted(name)));
        lines.extend(read.iter().map(|term| format!("n{} -> u{number}", term.index())));
    }
    graph(lines)
}
