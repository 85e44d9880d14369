//! Any solver that speaks SMT-LIB 2, as a child process.

mod command;
mod session;

pub use command::SolverCommand;

use crate::backend::Backend;
use quod_base::{Budget, OrderedSet, Set, Stopped};
use quod_term::smtlib::{Expression, Expressions, Printer, Reader};
use quod_term::{Op, Term, Terms, Value};
use session::Session;

const PREAMBLE: &str = "(set-option :print-success false)\n(set-option :produce-models true)\n\
                        (set-option :produce-unsat-assumptions true)\n(set-logic ALL)\n";

pub(crate) struct Process {
    command: SolverCommand,
    /// `None` after a question that went unanswered. The next check starts a new process.
    session: Option<Session>,
    /// The commands that lead to the present state, and how much of them the process has.
    script: String,
    sent: usize,
    /// Scopes that the process has, and that are closed since.
    closed: usize,
    /// For each open scope, the length of the script and the number of declarations before it.
    scopes: Vec<(usize, usize)>,
    declared: OrderedSet<Term>,
    printer: Printer,
    /// The literals of the last check, each with the symbol of its variable and its sign.
    assumed: Vec<(Term, String, bool)>,
    /// That of the last check, which also limits the questions about it.
    budget: Budget,
}

/// Users' names never reach the solver.
fn symbol(variable: Term) -> String {
    format!("v{}", variable.index())
}

impl Process {
    pub fn new(command: &SolverCommand) -> Result<Self, Stopped> {
        Ok(Self {
            command: command.clone(),
            session: Some(Session::get(command)?),
            script: PREAMBLE.into(),
            sent: 0,
            closed: 0,
            scopes: Vec::new(),
            declared: OrderedSet::default(),
            printer: Printer::default(),
            assumed: Vec::new(),
            budget: Budget::unlimited(),
        })
    }

    fn text(&mut self, terms: &Terms, term: Term) -> String {
        for variable in terms.variables([term]) {
            if self.declared.insert(variable) {
                let symbol = symbol(variable);
                self.script += &format!("(declare-fun {symbol} () {})\n", terms.sort(variable));
                self.printer.set_symbol(variable, symbol);
            }
        }
        self.printer.term(terms, term)
    }

    /// Brings the process up to date, asks `question`, and gives what `read` makes of the answer.
    fn ask<T>(
        &mut self,
        question: &str,
        read: impl FnOnce(Expression<'_>) -> Option<T>,
    ) -> Result<T, Stopped> {
        let mut session = match self.session.take() {
            Some(session) => session,
            None => {
                (self.sent, self.closed) = (0, 0);
                Session::get(&self.command)?
            }
        };
        let pops = "(pop 1)\n".repeat(std::mem::take(&mut self.closed));
        let commands = [&pops, &self.script[self.sent..], question, "\n"].concat();
        self.sent = self.script.len();
        let answer = session.ask(&commands, &self.budget)?;
        let parsed = Expressions::parse(&answer).ok();
        let result = parsed.as_ref().and_then(|parsed| read(parsed.roots().next()?));
        let result = result.ok_or_else(|| session.unexpected(&answer))?;
        self.session = Some(session);
        Ok(result)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.session.take().into_iter().for_each(Session::retire);
    }
}

impl Backend for Process {
    /// cvc5 takes no constant array of an unknown, and cannot compare two constant arrays.
    const MAX_TABLE: u64 = 256;

    fn assert(&mut self, terms: &mut Terms, formula: Term) -> Result<(), Stopped> {
        let text = self.text(terms, formula);
        self.script += &format!("(assert {text})\n");
        Ok(())
    }

    fn check(
        &mut self,
        terms: &mut Terms,
        literals: &[Term],
        budget: &Budget,
    ) -> Result<bool, Stopped> {
        self.budget = budget.clone();
        let describe = |&literal: &Term| match (terms.op(literal), terms.arguments(literal)) {
            (Op::Not, &[variable]) => (literal, symbol(variable), true),
            _ => (literal, symbol(literal), false),
        };
        self.assumed = literals.iter().map(describe).collect();
        let texts: Vec<String> = literals.iter().map(|&one| self.text(terms, one)).collect();
        let question = match literals {
            [] => "(check-sat)".into(),
            _ => format!("(check-sat-assuming ({}))", texts.join(" ")),
        };
        let answer = self.ask(&question, |answer| match answer.text() {
            "sat" | "unsat" => Some(Some(answer.text() == "sat")),
            "unknown" => Some(None),
            _ => None,
        })?;
        let program = &self.command.program;
        answer.ok_or_else(|| Stopped::Declined(format!("`{program}` cannot decide a query")))
    }

    fn values(&mut self, terms: &mut Terms, variables: &[Term]) -> Result<Vec<Value>, Stopped> {
        let known = variables.iter().copied().filter(|variable| self.declared.contains(variable));
        let known: Vec<Term> = known.collect();
        let mut values = Vec::new();
        if !known.is_empty() {
            let symbols: Vec<String> = known.iter().map(|&variable| symbol(variable)).collect();
            values = self.ask(&format!("(get-value ({}))", symbols.join(" ")), |answer| {
                let mut pairs = answer.is_list().then(|| answer.items())?;
                let read = |(&variable, symbol): (&Term, &String)| {
                    let [name, value] = pairs.next()?.exactly("a pair").ok()?;
                    let sort = (name.symbol().ok()? == symbol).then(|| terms.sort(variable))?;
                    Reader::default().value(terms, value, sort).ok()
                };
                known.iter().zip(&symbols).map(read).collect()
            })?;
        }
        let mut values = values.into_iter();
        let value = |variable: &Term| {
            let given = self.declared.contains(variable).then(|| values.next()).flatten();
            given.unwrap_or_else(|| Value::zero(terms.sort(*variable)))
        };
        Ok(variables.iter().map(value).collect())
    }

    fn core(&mut self) -> Result<Set<Term>, Stopped> {
        let assumed = self.assumed.clone();
        self.ask("(get-unsat-assumptions)", |answer| {
            let find = |item: Expression<'_>| {
                let variable = if item.head() == "not" { item.items().nth(1)? } else { item };
                let sought = (variable.symbol().ok()?, item.is_list());
                assumed.iter().find(|one| (one.1.as_str(), one.2) == sought).map(|one| one.0)
            };
            answer.is_list().then(|| answer.items().map(find).collect())?
        })
    }

    fn push(&mut self) -> Result<(), Stopped> {
        self.scopes.push((self.script.len(), self.declared.len()));
        self.script += "(push 1)\n";
        Ok(())
    }

    fn pop(&mut self) -> Result<(), Stopped> {
        let (length, declarations) = self.scopes.pop().expect("an open scope");
        self.closed += usize::from(self.sent > length);
        self.sent = self.sent.min(length);
        self.script.truncate(length);
        self.declared.truncate(declarations);
        Ok(())
    }
}
