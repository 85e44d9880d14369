//! Control-flow automata.

use crate::automaton::{Automaton, Counter, Rest};
use crate::names::Typed;
use crate::reader::{Dialect, Read, Reader, show};
use quod_base::{Diagnostic, OrderedSet, Source, Span, Token};
use quod_model::program::{Edge, Location, Procedure, Program, Statement};
use quod_model::{Claim, Design, Enumeration, Notation, Property, Variable};
use quod_term::{Sort, Term, Terms};
use std::sync::Arc;

#[derive(Default)]
struct Process<'a> {
    variables: Vec<(Token<'a>, Typed)>,
    /// The declared locations, which are the first of `body`.
    locations: OrderedSet<&'a str>,
    init: Option<Location>,
    last: Option<Location>,
    error: Option<(Location, Span)>,
    body: Procedure,
}

/// Reads a CFA. Its own property, `error`, is that the error location cannot be reached.
pub fn read(source: &Source, terms: &mut Terms) -> Result<Automaton, Diagnostic> {
    let reader = &mut Reader::new(source, terms, Dialect::Cfa)?;
    let mut globals = Process::default();
    let declarations = reader.read_ahead(&["var"], |reader| globals.declaration(reader))?;
    let mut main = None;
    loop {
        reader.skip(&declarations);
        let token = reader.tokens.peek();
        if token.text.is_empty() {
            break;
        }
        let is_main = reader.tokens.accept("main");
        let process = Process::read(reader)?;
        if is_main && main.replace(process).is_some() {
            return reader.fail(token, "there is a main process already");
        }
    }
    let mut main = main.ok_or_else(|| reader.tokens.expected("a `main process`"))?;
    globals
        .variables
        .retain(|(name, _)| main.variables.iter().all(|(own, _)| own.text != name.text));
    main.variables.splice(..0, globals.variables);
    Ok(main.finish(reader.terms))
}

impl<'a> Process<'a> {
    fn read(reader: &mut Reader<'a>) -> Read<Self> {
        reader.tokens.expect("process")?;
        let (name, mut process) = (reader.name()?, Self::default());
        process.body.name = name.text.into();
        reader.names.open_scope();
        if reader.tokens.accept("(") {
            reader.list(")", |reader| process.variable(reader))?;
        }
        reader.tokens.expect("{")?;
        let keywords = ["var", "loc", "init", "final", "error"];
        let declarations = reader.read_ahead(&keywords, |reader| process.declaration(reader))?;
        loop {
            reader.skip(&declarations);
            if reader.tokens.accept("}") {
                break;
            }
            process.edge(reader)?;
        }
        reader.names.close_scope();
        if process.init.is_none() {
            return reader.fail(name, "this process has no `init loc`");
        }
        Ok(process)
    }

    fn variable(&mut self, reader: &mut Reader<'a>) -> Read<()> {
        let (name, variable) = reader.declaration()?;
        self.variables.push((name, variable.clone()));
        reader.declare(name, variable)
    }

    fn declaration(&mut self, reader: &mut Reader<'a>) -> Read<()> {
        let keyword = reader.tokens.take();
        match keyword.text {
            "var" => return self.variable(reader),
            "loc" => {}
            _ => drop(reader.tokens.expect("loc")?),
        }
        let name = reader.name()?;
        if !self.locations.insert(name.text) {
            return reader.fail(name, format!("`{}` is declared twice", name.text));
        }
        let location = self.body.location(Some(name.text));
        let repeated = match keyword.text {
            "init" => self.init.replace(location).is_some(),
            "final" => self.last.replace(location).is_some(),
            "error" => self.error.replace((location, name.span)).is_some(),
            _ => false,
        };
        if repeated {
            return reader
                .fail(keyword, format!("a process may have only one `{} loc`", keyword.text));
        }
        Ok(())
    }

    fn location(&self, reader: &mut Reader<'a>) -> Read<Location> {
        let name = reader.name()?;
        let found = self.locations.get_index_of(name.text);
        found.ok_or_else(|| {
            reader.tokens.error(name, format!("there is no location `{}`", name.text))
        })
    }

    fn edge(&mut self, reader: &mut Reader<'a>) -> Read<()> {
        let (start, mut source) = (reader.tokens.peek(), self.location(reader)?);
        if [self.last, self.error.map(|(location, _)| location)].contains(&Some(source)) {
            return reader.fail(start, "no edge may leave a final or error location");
        }
        reader.tokens.expect("->")?;
        let target = self.location(reader)?;
        let mut statements = Vec::new();
        if reader.tokens.accept("{") {
            while !reader.tokens.accept("}") {
                statements.push((reader.tokens.peek().span, statement(reader)?));
            }
        }
        let (span, last) = statements.pop().unwrap_or((start.span, Statement::Assume(Term::TRUE)));
        for (span, statement) in statements {
            source = self.body.extend(source, statement, span);
        }
        self.body.connect(source, target, last, span);
        Ok(())
    }

    fn finish(mut self, terms: &mut Terms) -> Automaton {
        let init = self.init.expect("checked");
        // LTL does not see the state before the first edge, though the run may come back to `init`.
        self.body.entry = self.body.location(Some(self.locations[init]));
        let first = self.body.edges.iter().filter(|edge| edge.source == init);
        let first: Vec<Edge> =
            first.map(|edge| Edge { source: self.body.entry, ..edge.clone() }).collect();
        self.body.edges.extend(first);

        let literals = self.locations.iter().map(|&name| name.to_owned()).collect();
        let names = Arc::new(Enumeration { name: "loc".into(), literals });
        let codes: Vec<Term> =
            (0..self.locations.len()).map(|code| terms.constant(names.value(code))).collect();
        let (variable, error) =
            (terms.variable("loc", names.sort()), terms.variable("error", Sort::Bool));
        let (mut design, mut program) = (Design::default(), Program::default());
        show(&mut design, "loc", &Typed { term: variable, notation: Notation::Literals(names) });
        for (name, variable) in &self.variables {
            show(&mut design, name.text, variable);
            program.globals.push(Variable { term: variable.term, initial: None });
        }
        if let Some((location, span)) = self.error {
            self.body.extend(
                location,
                Statement::Check { condition: Term::FALSE, failure: 0 },
                span,
            );
            program.failures.push(self.locations[location].into());
            design.properties.push(Property {
                name: "error".into(),
                label: None,
                claim: Claim::Never(error),
            });
        }
        program.procedures.push(self.body);
        let rests = (0..codes.len()).map(|location| Rest { location, written: None }).collect();
        Automaton {
            design,
            program,
            rests,
            counter: Some(Counter { variable, entry: codes[init], codes, error }),
        }
    }
}

fn statement(reader: &mut Reader<'_>) -> Read<Statement> {
    let token = reader.tokens.peek();
    if reader.tokens.accept("assume") {
        reader.condition().map(Statement::Assume)
    } else if reader.tokens.accept("havoc") {
        Ok(Statement::Havoc(reader.variable()?.term))
    } else if token.text == "return" {
        reader.fail(token, "`return` is not supported: a process cannot be called")
    } else {
        let variable = reader.variable()?;
        reader.tokens.expect(":=")?;
        Ok(Statement::Assign(variable.term, reader.typed(&variable.type_in(reader.terms))?))
    }
}
