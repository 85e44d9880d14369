//! Properties that are given apart from their model.

use crate::names::Typed;
use crate::reader::{Dialect, Read, Reader};
use quod_base::{Diagnostic, Grammar, Source};
use quod_model::{Claim, Design, Formula};
use quod_term::{Term, Terms};

/// Reads an invariant, `prop { ... }`, or an LTL or CTL formula over the signals of `design`.
pub fn read(source: &Source, design: &Design, terms: &mut Terms) -> Result<Claim, Diagnostic> {
    let reader = &mut Reader::new(source, terms, Dialect::Temporal)?;
    for (names, term) in &design.signals {
        let notation = design.notation(*term);
        reader.names.learn(notation);
        // Yosys lists all the names of a signal, separated by spaces.
        for name in names.split_whitespace().chain([names.as_str()]) {
            reader.names.declare(name, Typed { term: *term, notation: notation.clone() });
        }
    }
    let claim = if (reader.tokens.peek().text, reader.tokens.ahead(1).text) == ("prop", "{") {
        reader.dialect = Dialect::Invariant;
        reader.invariant()?
    } else {
        let expression = reader.expression()?;
        let whole = reader.truth(&expression)?;
        reader.node(whole);
        if reader.quantifiers.is_empty() {
            Claim::Temporal(Formula {
                nodes: std::mem::take(&mut reader.nodes),
                observed: Term::TRUE,
            })
        } else {
            let formula = reader.branching(expression.token)?;
            if design.system.reads_inputs(reader.terms, formula.atoms().copied()) {
                return reader
                    .fail(expression.token, "CTL speaks of states, and cannot read an input");
            }
            Claim::Branching(formula)
        }
    };
    reader.end()?;
    Ok(claim)
}

impl Reader<'_> {
    /// `prop { ... }`.
    pub(crate) fn invariant(&mut self) -> Read<Claim> {
        self.tokens.expect("prop")?;
        self.tokens.expect("{")?;
        let good = self.condition()?;
        self.tokens.expect("}")?;
        Ok(Claim::Never(self.terms.not(good)))
    }
}
