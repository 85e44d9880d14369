//! Declarations, abbreviations, definitions and annotations.

use super::{Parsed, Parser, STEP};
use crate::read::{ANNOTATIONS, Kind};
use crate::syntax::{Formal, Function, Mode, Name, Procedure, Role, Scoped};
use crate::syntax::{Specification, Specified, TypeSyntax, Valof};
use std::sync::Arc;

impl Parser<'_> {
    pub(super) fn is_before_annotation(&self) -> bool {
        self.peek().kind == Kind::Line && ANNOTATIONS.iter().any(|mark| self.ahead(1).is(mark))
    }

    /// The marks in the next line, with the empty text for every other token.
    fn next_line(&self) -> impl Iterator<Item = &'static str> {
        (1..).map_while(|distance| match self.ahead(distance).kind {
            Kind::Line | Kind::End => None,
            Kind::Mark(mark) => Some(mark),
            _ => Some(""),
        })
    }

    fn is_before_specification(&self) -> bool {
        let opens = ["PROC", "FUNCTION", "PROTOCOL", "DATA", "VAL", "INITIAL", "IS", "CHAN"];
        self.is_before_annotation()
            || self.next_line().any(|mark| opens.contains(&mark))
            || self.next_line().last() == Some(":") && !self.ahead(1).is(":")
    }

    pub(super) fn specifications(&mut self, column: u32) -> Parsed<Vec<Specification>> {
        let mut specifications = Vec::new();
        while self.has_line(column) && self.is_before_specification() {
            specifications.push(self.specification(column)?);
        }
        Ok(specifications)
    }

    pub(super) fn specification(&mut self, column: u32) -> Parsed<Specification> {
        let is_function = self.next_line().any(|mark| mark == "FUNCTION");
        self.line(column)?;
        let at = self.at();
        self.eat("INLINE");
        let what = if self.eat("--#ASSERT") {
            self.unit.has_assertions = true;
            Specified::Assert(self.expression()?)
        } else if self.eat("--#LABEL") {
            let name = self.name()?.text;
            self.unit.labels.push(name.clone());
            Specified::Label(name)
        } else if self.eat("--#CLAIM") {
            self.unit.claims.push(at);
            Specified::Claim(self.unit.claims.len() - 1, self.claim()?)
        } else {
            let what = self.definition(column, is_function)?;
            self.expect(":").map(|()| what)?
        };
        self.end_of_line().map(|()| Specification { at, what })
    }

    /// A specification up to its colon.
    fn definition(&mut self, column: u32, is_function: bool) -> Parsed<Specified> {
        if is_function {
            self.function(column)
        } else if self.eat("PROC") {
            let name = self.name()?;
            let procedure = self.in_scope(|parser| {
                Ok(Procedure { formals: parser.formals()?, body: parser.body(column + STEP)? })
            })?;
            self.line(column)?;
            Ok(Specified::Procedure(self.declare(&name, Role::Routine), procedure))
        } else if self.eat("PROTOCOL") {
            self.protocol(column)
        } else if self.eat("DATA") {
            self.data_type(column)
        } else if self.eat("PLACE") {
            let placed = self.operand()?;
            let address = self.eat("AT").then(|| self.expression()).transpose()?;
            if address.is_none()
                && !(self.eat("IN") && (self.eat("WORKSPACE") || self.eat("VECSPACE")))
            {
                return Err(self.unexpected("`AT`, `IN WORKSPACE` or `IN VECSPACE`"));
            }
            Ok(Specified::Place(placed, address))
        } else {
            self.objects()
        }
    }

    fn mode(&mut self) -> Option<Mode> {
        [("VAL", Mode::Value), ("INITIAL", Mode::Initial), ("RESULT", Mode::Reference)]
            .into_iter()
            .find_map(|(mark, mode)| self.eat(mark).then_some(mode))
    }

    /// A declaration or an abbreviation.
    fn objects(&mut self) -> Parsed<Specified> {
        let mode = self.mode();
        let is_bare = ["IS", "?", "!"].iter().any(|mark| self.ahead(1).is(mark));
        let specifier = (!is_bare).then(|| self.type_syntax()).transpose()?;
        let mut names = self.list(",", Self::name)?;
        let direction = self.direction();
        let is_retype = matches!(self.mark(), "RETYPES" | "RESHAPES");
        match specifier {
            Some(specifier) if mode.is_none() && self.mark() == ":" => {
                self.distinct(names.iter())?;
                let declared = names.iter().map(|name| self.declare(name, Role::Object));
                Ok(Specified::Objects(specifier, declared.collect()))
            }
            _ if names.len() == 1 && (is_retype || self.mark() == "IS") => {
                self.position += 1;
                let actual = self.actual()?;
                let formal = Formal {
                    name: self.declare(&names.remove(0), Role::Object),
                    mode: mode.unwrap_or(Mode::Reference),
                    specifier: specifier.map(Arc::new),
                    direction,
                };
                let build = if is_retype { Specified::Retype } else { Specified::Abbreviation };
                Ok(build(formal, actual))
            }
            _ => Err(self.unexpected(if mode.is_some() { "`IS`" } else { "`:`" })),
        }
    }

    fn distinct<'n>(&self, mut names: impl Iterator<Item = &'n Name>) -> Parsed<()> {
        let mut seen = quod_base::Set::default();
        match names.find(|name| !seen.insert(&name.text)) {
            Some(name) => Err(name.at.refuse(format!("`{}` is listed twice", name.text))),
            None => Ok(()),
        }
    }

    fn formals(&mut self) -> Parsed<Vec<Formal>> {
        self.expect("(")?;
        if self.eat(")") {
            return Ok(Vec::new());
        }
        let mut last: Option<(Mode, Arc<TypeSyntax>)> = None;
        let formals = self.list(",", |parser| {
            let is_bare = [",", ")", "?", "!"].iter().any(|mark| parser.ahead(1).is(mark));
            let shared = match last.take().filter(|_| is_bare) {
                Some(shared) => shared,
                None => (parser.mode().unwrap_or(Mode::Reference), parser.type_syntax()?.into()),
            };
            last = Some(shared.clone());
            Ok((shared, parser.name()?, parser.direction()))
        })?;
        self.expect(")")?;
        self.distinct(formals.iter().map(|(_, name, _)| name))?;
        let declare = |((mode, specifier), name, direction)| Formal {
            name: self.declare(&name, Role::Parameter),
            mode,
            specifier: Some(specifier),
            direction,
        };
        Ok(formals.into_iter().map(declare).collect())
    }

    fn function(&mut self, column: u32) -> Parsed<Specified> {
        let results = self.list(",", Self::type_syntax)?;
        self.eat("INLINE");
        self.expect("FUNCTION")?;
        if matches!(self.peek().kind, Kind::Text(_)) {
            return Err(self.at().refuse("user-defined operators are not part of occam 2.5"));
        }
        let name = self.name()?;
        let function = self.in_scope(|parser| {
            let (formals, at) = (parser.formals()?, parser.at());
            let body = if parser.eat("IS") {
                let item = parser.list(",", Self::expression)?;
                let results = Scoped { specifications: Vec::new(), at, item };
                let item = Valof { specifications: Vec::new(), body: None, results };
                Scoped { specifications: Vec::new(), at, item }
            } else {
                let body = parser.valof(column + STEP)?;
                parser.line(column).map(|()| body)?
            };
            Ok(Function { formals, results, body })
        })?;
        Ok(Specified::Function(self.declare(&name, Role::Routine), function))
    }

    fn protocol(&mut self, column: u32) -> Parsed<Specified> {
        let name = self.name()?;
        if self.eat("IS") {
            if self.eat("ANY") {
                return Ok(Specified::Any(self.declare(&name, Role::Protocol)));
            }
            let items = self.list(";", Self::simple_protocol)?;
            return Ok(Specified::Sequential(self.declare(&name, Role::Protocol), items));
        }
        self.line(column + STEP)?;
        self.expect("CASE")?;
        let variants = self.block(column + 2 * STEP, |parser| {
            parser.line(column + 2 * STEP)?;
            let tag = parser.name()?;
            let items = parser.eat(";").then(|| parser.list(";", Self::simple_protocol));
            Ok((tag, items.transpose()?.unwrap_or_default()))
        })?;
        self.distinct(variants.iter().map(|(tag, _)| tag))?;
        self.line(column)?;
        Ok(Specified::Variants(self.declare(&name, Role::Protocol), variants))
    }

    fn data_type(&mut self, column: u32) -> Parsed<Specified> {
        self.expect("TYPE")?;
        let name = self.name()?;
        if self.eat("IS") {
            let base = self.type_syntax()?;
            return Ok(Specified::Type(self.declare(&name, Role::Type), base));
        }
        self.line(column + STEP)?;
        let packed = self.eat("PACKED");
        self.expect("RECORD")?;
        let fields = self.block(column + 2 * STEP, |parser| {
            parser.line(column + 2 * STEP)?;
            let field = (parser.type_syntax()?, parser.list(",", Self::name)?);
            parser.expect(":").map(|()| field)
        })?;
        self.distinct(fields.iter().flat_map(|(_, names)| names))?;
        self.line(column)?;
        Ok(Specified::Record { name: self.declare(&name, Role::Type), packed, fields })
    }
}
