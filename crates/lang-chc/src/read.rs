//! The commands of a file.

use crate::clauses::Clausifier;
use quod_base::{Diagnostic, Map, Source};
use quod_model::{Application, Clause, Horn, Predicate};
use quod_term::smtlib::{Expression, Expressions, Reader, TextError};
use quod_term::{Sort, Term, Terms};

/// A file of Horn clauses.
#[derive(Clone, Debug, Default)]
pub struct Chc {
    /// The clauses, as they are written.
    pub horn: Horn,
    /// For each clause, the line of its command.
    pub lines: Vec<usize>,
    /// Whether the file asks with `query`, to which `sat` means that there is a derivation.
    pub asks_query: bool,
}

/// Reads a file.
pub fn read(source: &Source, terms: &mut Terms) -> Result<Chc, Diagnostic> {
    let text = source.text()?;
    let chc = commands(text, terms).map_err(|error| source.error(error.offset, error.message))?;
    chc.ok_or_else(|| Diagnostic::about(source.name(), "the file has no clauses"))
}

struct File<'a> {
    chc: Chc,
    reader: Reader<'a>,
    clausifier: Clausifier,
    predicates: Map<&'a str, usize>,
}

fn commands(text: &str, terms: &mut Terms) -> Result<Option<Chc>, TextError> {
    let all = Expressions::parse(text)?;
    let mut file = File {
        chc: Chc::default(),
        reader: Reader::default(),
        clausifier: Clausifier::default(),
        predicates: Map::default(),
    };
    (file.reader.open_division, file.chc.horn.open_division) = (true, true);
    let (mut checked, mut any, mut line, mut counted) = (false, false, 1, 0);
    for command in all.roots().take_while(|command| command.head() != "exit") {
        line += text[counted..command.offset()].matches('\n').count();
        counted = command.offset();
        match command.head() {
            "assert" | "rule" | "query" if checked => {
                return Err(command.error("clauses after `check-sat` are not supported"));
            }
            "assert" | "rule" | "query" => {
                any = true;
                file.assertion(terms, command)?;
                file.chc.lines.resize(file.chc.horn.clauses.len(), line);
            }
            "check-sat" => checked = true,
            "declare-fun" | "declare-const" | "declare-rel" | "declare-var" => {
                file.declaration(terms, command)?
            }
            "define-fun" => {
                file.new_name(command)?;
                file.reader.define_function(terms, command)?;
            }
            "define-sort" => file.reader.define_sort(command)?,
            "set-logic" | "set-info" | "set-option" | "get-model" | "get-proof" | "get-info"
            | "echo" => {}
            "" => return Err(command.error("expected a command")),
            "declare-datatypes" | "declare-datatype" | "declare-sort" => {
                return Err(command.error("datatypes and uninterpreted sorts are not supported"));
            }
            other => return Err(command.error(format!("the command `{other}` is not supported"))),
        }
    }
    Ok(any.then_some(file.chc))
}

impl<'a> File<'a> {
    fn new_name(&self, command: Expression<'a>) -> Result<&'a str, TextError> {
        let text = command.items().nth(1).ok_or_else(|| command.error("expected a name"))?;
        match text.symbol()? {
            name if self.reader.knows(name) => {
                Err(text.error(format!("`{name}` is declared twice")))
            }
            name => Ok(name),
        }
    }

    fn declaration(&mut self, terms: &mut Terms, command: Expression<'a>) -> Result<(), TextError> {
        let (name, items) = (self.new_name(command)?, command.items().skip(2).collect::<Vec<_>>());
        let (list, result) = match (command.head(), &items[..]) {
            ("declare-var", &[sort]) => {
                let variable = terms.variable(name, self.reader.sort(sort)?);
                self.reader.bind(name, variable);
                return Ok(());
            }
            ("declare-const", &[sort]) => (None, self.reader.sort(sort)?),
            ("declare-fun", &[list, sort]) if list.is_list() => {
                (Some(list), self.reader.sort(sort)?)
            }
            ("declare-rel", &[list, ..]) if list.is_list() => (Some(list), Sort::Bool),
            _ => return Err(command.error("this declaration is malformed")),
        };
        if result != Sort::Bool {
            return Err(command.error(format!(
                "`{name}` is not a predicate: Horn clauses allow no other unknowns"
            )));
        }
        let sorts = list.into_iter().flat_map(Expression::items).map(|sort| self.reader.sort(sort));
        let sorts = sorts.collect::<Result<Vec<Sort>, _>>()?;
        let parameters = sorts
            .iter()
            .zip(0..)
            .map(|(&sort, number)| terms.variable(format!("x{number}"), sort))
            .collect();
        let number = self.chc.horn.predicates.len();
        self.reader.declare_function(name, number, sorts, Sort::Bool);
        self.predicates.insert(name, number);
        self.chc.horn.predicates.push(Predicate { name: name.into(), parameters });
        Ok(())
    }

    fn assertion(&mut self, terms: &mut Terms, command: Expression<'a>) -> Result<(), TextError> {
        let text = match command.head() {
            "assert" => command.exactly::<2>("`(assert formula)`")?[1],
            _ => command.items().nth(1).ok_or_else(|| command.error("expected a formula"))?,
        };
        let is_query = command.head() == "query";
        self.chc.asks_query |= is_query;
        let horn = &mut self.chc.horn;
        if let Some(&predicate) =
            text.symbol().ok().filter(|_| is_query).and_then(|name| self.predicates.get(name))
        {
            let arguments = horn.predicates[predicate]
                .parameters
                .iter()
                .map(|&parameter| terms.copy(parameter, ""))
                .collect();
            horn.clauses.push(Clause {
                premises: vec![Application { predicate, arguments }],
                constraint: Term::TRUE,
                head: None,
            });
            return Ok(());
        }
        let formula = self.reader.term_of_sort(terms, text, Sort::Bool)?;
        let clauses = self.clausifier.clauses(terms, &self.reader.opaque, formula, !is_query);
        horn.clauses.extend(clauses.map_err(|why| command.error(why))?);
        Ok(())
    }
}
