//! Replacing calls by copies of the procedures that they call.

use super::{Edge, Procedure, Program, Statement};
use quod_base::Span;
use quod_term::{Term, Terms};

/// Calls in calls can double the size at each level.
const MAX_EDGES: usize = 1 << 22;

/// A call that cannot be replaced by a copy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NotInlined {
    /// The call.
    pub span: Span,
    /// Why not.
    pub reason: String,
}

impl Program {
    /// The first procedure without calls. Its own locations keep their numbers.
    pub(super) fn inline(&self, terms: &mut Terms) -> Result<Procedure, NotInlined> {
        let mut flat = self.procedures[0].clone();
        // Each body that waits to be copied, with the procedures that are active in it.
        let mut pending = vec![(std::mem::take(&mut flat.edges), vec![0])];
        while let Some((edges, active)) = pending.pop() {
            for edge in edges {
                let Statement::Call { procedure, arguments, results } = &edge.statement else {
                    flat.edges.push(edge);
                    continue;
                };
                let (span, name) = (edge.span, &self.procedures[*procedure].name);
                if active.contains(procedure) {
                    return Err(NotInlined { span, reason: format!("`{name}` is recursive") });
                }
                if flat.edges.len() > MAX_EDGES {
                    let reason =
                        format!("inlining `{name}` gives more than {MAX_EDGES} statements");
                    return Err(NotInlined { span, reason });
                }
                let callee = self.procedures[*procedure].instantiate(terms);
                let body = flat.splice(&edge, callee, arguments, results);
                pending.push((body, [&active[..], &[*procedure]].concat()));
            }
        }
        Ok(flat)
    }
}

impl Procedure {
    /// Adds the locations of `callee`, and the edges into and out of it. Gives its own edges.
    fn splice(
        &mut self,
        call: &Edge,
        callee: Self,
        arguments: &[Term],
        results: &[Term],
    ) -> Vec<Edge> {
        let base = self.locations.len();
        self.locations.extend(callee.locations);
        self.locals.extend(&callee.locals);
        let assign = |(&variable, &value)| Statement::Assign(variable, value);
        let mut path = |source, statements: Vec<Statement>, target| {
            let last = (statements.into_iter())
                .fold(source, |at, statement| self.extend(at, statement, call.span));
            self.connect(last, target, Statement::Assume(Term::TRUE), call.span);
        };
        let unset = callee.locals.iter().filter(|local| !callee.parameters.contains(local));
        let entering = unset.copied().map(Statement::Havoc);
        let entering = entering.chain(callee.parameters.iter().zip(arguments).map(assign));
        path(call.source, entering.collect(), base + callee.entry);
        if let Some(exit) = callee.exit {
            path(
                base + exit,
                results.iter().zip(&callee.results).map(assign).collect(),
                call.target,
            );
        }
        let shift =
            |edge: Edge| Edge { source: base + edge.source, target: base + edge.target, ..edge };
        callee.edges.into_iter().map(shift).collect()
    }
}
