//! Extended symbolic transition systems.

use crate::automaton::{Automaton, Rest};
use crate::reader::{Dialect, Read, Reader, show};
use quod_base::{Diagnostic, OrderedSet, Source};
use quod_model::program::{Edge, Procedure, Program, Statement};
use quod_model::{Design, Enumeration, Notation, Property, Variable};
use quod_term::{Term, Terms};
use std::sync::Arc;

/// Reads an XSTS. Its own property, if it has one, is called `prop`.
pub fn read(source: &Source, terms: &mut Terms) -> Result<Automaton, Diagnostic> {
    let reader = &mut Reader::new(source, terms, Dialect::Xsts)?;
    let (mut design, mut program) = (Design::default(), Program::default());
    while reader.tokens.accept("type") {
        enumeration(reader)?;
    }
    while reader.tokens.accept("ctrl") || reader.tokens.peek().text == "var" {
        reader.tokens.expect("var")?;
        let (name, variable) = reader.declaration()?;
        let initial = reader.initial_value(&variable)?;
        let legal = initial.is_none().then(|| variable.is_legal(reader.terms));
        program.init.extend(legal.filter(|&legal| legal != Term::TRUE));
        program.globals.push(Variable { term: variable.term, initial });
        show(&mut design, name.text, &variable);
        reader.declare(name, variable)?;
    }

    // Each location is named after the step that leaves it.
    let mut body = Procedure::default();
    let [init, env, trans] = ["init", "env", "trans"].map(|name| body.location(Some(name)));
    body.entry = init;
    let mut first_edge = 0;
    for (keyword, from, to) in [("trans", trans, env), ("init", init, env), ("env", env, trans)] {
        reader.tokens.expect(keyword)?;
        let code = reader.alternatives(&mut body.locals)?;
        first_edge = body.edges.len();
        code.emit(&mut body, reader.terms, from, to);
    }
    if reader.tokens.peek().text == "prop" {
        design.properties.push(Property {
            name: "prop".into(),
            label: None,
            claim: reader.invariant()?,
        });
    }
    reader.end()?;

    // An invariant cannot see an `env` step that writes none of its variables.
    let written = Some(body.edges[first_edge..].iter().filter_map(written).collect());
    let rests = vec![Rest { location: env, written: None }, Rest { location: trans, written }];
    program.procedures.push(body);
    Ok(Automaton { design, program, rests, counter: None })
}

fn written(edge: &Edge) -> Option<Term> {
    match edge.statement {
        Statement::Assign(variable, _) | Statement::Havoc(variable) => Some(variable),
        Statement::Assume(_) => None,
        Statement::Check { .. } | Statement::Call { .. } => unreachable!("XSTS has neither"),
    }
}

fn enumeration(reader: &mut Reader<'_>) -> Read<()> {
    let name = reader.name()?;
    if reader.names.enumeration(name.text).is_some() {
        return reader.fail(name, format!("`{}` is declared twice", name.text));
    }
    reader.tokens.expect(":")?;
    reader.tokens.expect("{")?;
    let literals: OrderedSet<String> =
        reader.list("}", Reader::name)?.iter().map(|literal| literal.text.into()).collect();
    if literals.is_empty() {
        return reader.fail(name, "a type needs at least one literal");
    }
    let enumeration =
        Enumeration { name: name.text.into(), literals: literals.into_iter().collect() };
    reader.names.learn(&Notation::Literals(Arc::new(enumeration)));
    Ok(())
}
