//! The statements of XSTS, and their control flow.

use crate::names::Typed;
use crate::reader::{Read, Reader};
use quod_base::Span;
use quod_model::program::{Location, Procedure, Statement};
use quod_term::{NumberOp, Op, Sort, Term, Terms};

/// A loop with constant bounds is written out if that takes at most this many edges.
const MAX_UNROLLED: usize = 20_000;

pub(crate) enum Code {
    Basic(Statement, Span),
    Sequence(Vec<Code>, Span),
    Choice(Vec<Code>),
    /// Conditions with their branches, and what runs if none holds.
    If(Vec<(Term, Span, Code)>, Box<Code>),
    For(Box<Loop>),
}

pub(crate) struct Loop {
    variable: Term,
    bounds: [Term; 2],
    body: Code,
    span: Span,
}

impl Reader<'_> {
    /// Statements joined by `or`.
    pub fn alternatives(&mut self, locals: &mut Vec<Term>) -> Read<Code> {
        let mut branches = vec![self.scoped(locals)?];
        while self.tokens.accept("or") {
            branches.push(self.scoped(locals)?);
        }
        Ok(Code::Choice(branches))
    }

    fn scoped(&mut self, locals: &mut Vec<Term>) -> Read<Code> {
        self.tokens.descend()?;
        self.names.open_scope();
        let span = self.tokens.peek().span;
        let code = if self.tokens.accept("{") {
            let mut parts = Vec::new();
            while !self.tokens.accept("}") {
                parts.push(self.statement(locals)?);
            }
            Code::Sequence(parts, span)
        } else {
            self.statement(locals)?
        };
        self.names.close_scope();
        self.tokens.ascend();
        Ok(code)
    }

    fn statement(&mut self, locals: &mut Vec<Term>) -> Read<Code> {
        match self.tokens.peek().text {
            "{" => self.scoped(locals),
            "if" => self.conditional(locals),
            _ if self.tokens.accept("choice") => self.alternatives(locals),
            _ if self.tokens.accept("for") => self.repetition(locals),
            _ => {
                let code = self.simple(locals)?;
                self.tokens.expect(";")?;
                Ok(code)
            }
        }
    }

    fn simple(&mut self, locals: &mut Vec<Term>) -> Read<Code> {
        let span = self.tokens.peek().span;
        if self.tokens.accept("assume") {
            return Ok(Code::Basic(Statement::Assume(self.condition()?), span));
        }
        if self.tokens.accept("havoc") {
            let variable = self.variable()?;
            return Ok(self.havoc(&variable, span));
        }
        if self.tokens.accept("local") {
            self.tokens.expect("var")?;
            let (name, variable) = self.declaration()?;
            let code = match self.initial_value(&variable)? {
                Some(value) => Code::Basic(Statement::Assign(variable.term, value), span),
                None => self.havoc(&variable, span),
            };
            locals.push(variable.term);
            return self.declare(name, variable).and(Ok(code));
        }
        if self.tokens.peek().kind != quod_base::TokenKind::Word {
            return Err(self.tokens.expected("a statement"));
        }
        let variable = self.variable()?;
        let (mut wanted, mut index) = (variable.type_in(self.terms), None);
        if let Some((indices, elements)) = wanted.parts().filter(|_| self.tokens.accept("[")) {
            (wanted, index) = (elements, Some(self.typed(&indices)?));
            self.tokens.expect("]")?;
        }
        self.tokens.expect(":=")?;
        let value = self.typed(&wanted)?;
        let value = index
            .map_or(value, |index| self.terms.apply(Op::Store, &[variable.term, index, value]));
        Ok(Code::Basic(Statement::Assign(variable.term, value), span))
    }

    /// The `= value` after a declaration, if there is one.
    pub fn initial_value(&mut self, variable: &Typed) -> Read<Option<Term>> {
        self.tokens.accept("=").then(|| self.typed(&variable.type_in(self.terms))).transpose()
    }

    fn havoc(&mut self, variable: &Typed, span: Span) -> Code {
        let parts =
            [Statement::Havoc(variable.term), Statement::Assume(variable.is_legal(self.terms))];
        Code::Sequence(parts.map(|part| Code::Basic(part, span)).into(), span)
    }

    fn conditional(&mut self, locals: &mut Vec<Term>) -> Read<Code> {
        let mut arms = Vec::new();
        loop {
            let span = self.tokens.expect("if")?.span;
            self.tokens.expect("(")?;
            let condition = self.condition()?;
            self.tokens.expect(")")?;
            arms.push((condition, span, self.scoped(locals)?));
            if !self.tokens.accept("else") {
                return Ok(Code::If(arms, Box::new(Code::Sequence(Vec::new(), span))));
            }
            if self.tokens.peek().text != "if" {
                return Ok(Code::If(arms, Box::new(self.scoped(locals)?)));
            }
        }
    }

    fn repetition(&mut self, locals: &mut Vec<Term>) -> Read<Code> {
        let name = self.name()?;
        let mut bounds = [Term::FALSE; 2];
        for (bound, keyword) in bounds.iter_mut().zip(["from", "to"]) {
            self.tokens.expect(keyword)?;
            *bound = self.typed(&Sort::Int.into())?;
        }
        self.tokens.expect("do")?;
        let variable = self.terms.variable(name.text, Sort::Int);
        locals.push(variable);
        self.names.open_scope();
        self.declare(name, variable.into())?;
        let body = self.scoped(locals)?;
        self.names.close_scope();
        Ok(Code::For(Box::new(Loop { variable, bounds, body, span: name.span })))
    }
}

impl Code {
    /// Adds the paths from `source` to `target`. None returns to the one or leaves the other, so
    /// alternatives share both, and their guards meet at one fork.
    pub fn emit(
        &self,
        body: &mut Procedure,
        terms: &mut Terms,
        mut source: Location,
        target: Location,
    ) {
        match self {
            Self::Basic(statement, span) => body.connect(source, target, statement.clone(), *span),
            Self::Sequence(parts, span) => match parts.split_last() {
                None => body.connect(source, target, Statement::Assume(Term::TRUE), *span),
                Some((last, others)) => {
                    others.iter().for_each(|part| source = part.append(body, terms, source));
                    last.emit(body, terms, source, target);
                }
            },
            Self::Choice(branches) => {
                branches.iter().for_each(|branch| branch.emit(body, terms, source, target))
            }
            Self::If(arms, otherwise) => {
                for (condition, span, branch) in arms {
                    let start = body.extend(source, Statement::Assume(*condition), *span);
                    branch.emit(body, terms, start, target);
                    source = body.extend(source, Statement::Assume(terms.not(*condition)), *span);
                }
                otherwise.emit(body, terms, source, target);
            }
            Self::For(repeated) => repeated.emit(body, terms, source, target),
        }
    }

    fn append(&self, body: &mut Procedure, terms: &mut Terms, source: Location) -> Location {
        let target = body.location(None);
        self.emit(body, terms, source, target);
        target
    }

    /// About how many edges [`Self::emit`] adds.
    fn size(&self, terms: &Terms) -> usize {
        1 + match self {
            Self::Basic(..) => 0,
            Self::Sequence(parts, _) | Self::Choice(parts) => {
                parts.iter().map(|part| part.size(terms)).sum()
            }
            Self::If(arms, otherwise) => {
                otherwise.size(terms) + arms.iter().map(|arm| arm.2.size(terms)).sum::<usize>()
            }
            Self::For(repeated) => {
                let size = repeated.body.size(terms);
                size * repeated.rounds(size, terms).unwrap_or(1)
            }
        }
    }
}

impl Loop {
    /// How often a body of `size` is written out, if the loop is unrolled.
    fn rounds(&self, size: usize, terms: &Terms) -> Option<usize> {
        let [from, to] = self.bounds.map(|bound| terms.value(bound));
        let rounds = usize::try_from((to?.as_int() - from?.as_int()).max(0.into())).ok()?;
        (rounds <= MAX_UNROLLED / size).then_some(rounds)
    }

    /// The bounds are read once, and the body cannot change the count by writing the variable.
    fn emit(
        &self,
        body: &mut Procedure,
        terms: &mut Terms,
        mut source: Location,
        target: Location,
    ) {
        let ([from, to], span, one) = (self.bounds, self.span, terms.int(1));
        if let Some(rounds) = self.rounds(self.body.size(terms), terms) {
            let mut value = from;
            for _ in 0..rounds {
                let start = body.extend(source, Statement::Assign(self.variable, value), span);
                source = self.body.append(body, terms, start);
                value = terms.apply(NumberOp::Add, &[value, one]);
            }
            return body.connect(source, target, Statement::Assume(Term::TRUE), span);
        }
        let [count, limit] = [".count", ".limit"].map(|suffix| terms.copy(self.variable, suffix));
        body.locals.extend([count, limit]);
        let started = body.extend(source, Statement::Assign(count, from), span);
        let head = body.extend(started, Statement::Assign(limit, to), span);
        let more = terms.apply(NumberOp::Less, &[count, limit]);
        body.connect(head, target, Statement::Assume(terms.not(more)), span);
        let entered = body.extend(head, Statement::Assume(more), span);
        let start = body.extend(entered, Statement::Assign(self.variable, count), span);
        let end = self.body.append(body, terms, start);
        body.connect(
            end,
            head,
            Statement::Assign(count, terms.apply(NumberOp::Add, &[count, one])),
            span,
        );
    }
}
