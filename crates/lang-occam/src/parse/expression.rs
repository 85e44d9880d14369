//! Expressions and types. Operators have no precedence, so an expression has one of them.

use super::{Parsed, Parser, STEP};
use crate::read::Kind;
use crate::scalar::Operator;
use crate::syntax::{Expression, Form, Literal, ProtocolUse, Role, Rounding};
use crate::syntax::{Scoped, SimpleProtocol, TypeSyntax, Valof};
use crate::types::{Direction, Primitive};

impl Parser<'_> {
    /// Whether a type starts at `distance`, rather than a table or a name.
    pub(super) fn is_at_type(&self, mut distance: usize) -> bool {
        let mut open = 0;
        loop {
            match self.ahead(distance).kind {
                Kind::Line | Kind::End => return false,
                Kind::Mark("[") => open += 1,
                Kind::Mark("]") if open > 0 => open -= 1,
                _ if open > 0 => {}
                Kind::Mark("CHAN" | "TIMER" | "PORT") => return true,
                Kind::Mark(mark) => return Primitive::named(mark).is_some(),
                _ => return self.role(distance) == Some(Role::Type),
            }
            distance += 1;
        }
    }

    pub(super) fn type_syntax(&mut self) -> Parsed<TypeSyntax> {
        self.nested(|parser| {
            if parser.eat("[") {
                let length = (parser.mark() != "]").then(|| parser.boxed()).transpose()?;
                parser.expect("]")?;
                Ok(TypeSyntax::Array(length, parser.type_syntax()?.into()))
            } else if parser.eat("CHAN") {
                parser.eat("OF");
                Ok(TypeSyntax::Channel(parser.protocol_use()?.into()))
            } else if parser.eat("PORT") {
                parser.eat("OF");
                Ok(TypeSyntax::Port(parser.type_syntax()?.into()))
            } else if parser.eat("TIMER") {
                Ok(TypeSyntax::Timer)
            } else if let Some(primitive) = Primitive::named(parser.mark()) {
                parser.position += 1;
                Ok(TypeSyntax::Primitive(primitive))
            } else if parser.role(0) == Some(Role::Type) {
                parser.name().map(TypeSyntax::Named)
            } else {
                Err(parser.unexpected("a type"))
            }
        })
    }

    fn protocol_use(&mut self) -> Parsed<ProtocolUse> {
        if self.eat("ANY") {
            Ok(ProtocolUse::Any)
        } else if self.role(0) == Some(Role::Protocol) {
            Ok(ProtocolUse::Named(self.name()?.declared.expect("it has a role")))
        } else {
            self.simple_protocol().map(ProtocolUse::Simple)
        }
    }

    pub(super) fn simple_protocol(&mut self) -> Parsed<SimpleProtocol> {
        let first = self.type_syntax()?;
        Ok(match self.eat("::") {
            true => SimpleProtocol { count: Some(first), data: self.type_syntax()? },
            false => SimpleProtocol { count: None, data: first },
        })
    }

    fn boxed(&mut self) -> Parsed<Box<Expression>> {
        self.expression().map(Box::new)
    }

    pub(super) fn expression(&mut self) -> Parsed<Expression> {
        let at = self.at();
        let form = match self.monadic()? {
            Some(form) => form,
            None => {
                let left = self.operand()?;
                let mark = self.mark();
                if let Some(operator) = Operator::named(mark) {
                    self.position += 1;
                    Form::Dyadic(operator, left.into(), self.last_operand()?.into())
                } else if matches!(mark, "AND" | "OR") {
                    let mut parts = vec![left];
                    while self.eat(mark) {
                        parts.push(self.last_operand()?);
                    }
                    Form::Junction(mark == "AND", parts)
                } else {
                    return Ok(left);
                }
            }
        };
        if Operator::named(self.mark()).is_some() || matches!(self.mark(), "AND" | "OR") {
            return Err(self.at().refuse("operators have no precedence in occam; add parentheses"));
        }
        Ok(Expression { at, form })
    }

    /// After an operator, a monadic operator can mean only one thing, and so needs no parentheses.
    fn last_operand(&mut self) -> Parsed<Expression> {
        let at = self.at();
        self.monadic()?.map_or_else(|| self.operand(), |form| Ok(Expression { at, form }))
    }

    fn monadic(&mut self) -> Parsed<Option<Form>> {
        let mark = self.mark();
        let is_negative_number =
            mark == "-" && matches!(self.ahead(1).kind, Kind::Integer { hexadecimal: false, .. });
        if mark != "[" && self.is_at_type(0) {
            let target = self.type_syntax()?;
            let rounding = [("ROUND", Rounding::Round), ("TRUNC", Rounding::Truncate)]
                .into_iter()
                .find_map(|(mark, rounding)| self.eat(mark).then_some(rounding));
            let operand = self.nested(Self::last_operand)?;
            return Ok(Some(Form::Convert(target, rounding, operand.into())));
        }
        let monadic = ["-", "MINUS", "NOT", "~", "BITNOT", "SIZE", "MOSTPOS", "MOSTNEG"];
        if is_negative_number || !monadic.contains(&mark) {
            return Ok(None);
        }
        self.position += 1;
        Ok(Some(match mark {
            "MOSTPOS" | "MOSTNEG" => Form::Most(mark == "MOSTPOS", self.type_syntax()?),
            "SIZE" => {
                let operand = self.type_or(Self::operand)?;
                if self.ahead(1).is(")") || self.ahead(1).kind == Kind::Line {
                    self.direction();
                }
                Form::Size(operand)
            }
            "NOT" => Form::Not(self.operand()?.into()),
            "-" => Form::Negate(Operator::Subtract, self.operand()?.into()),
            "MINUS" => Form::Negate(Operator::Minus, self.operand()?.into()),
            _ => Form::Complement(self.operand()?.into()),
        }))
    }

    fn type_or(&mut self, rule: fn(&mut Self) -> Parsed<Expression>) -> Parsed<Box<Expression>> {
        if !self.is_at_type(0) {
            return rule(self).map(Box::new);
        }
        Ok(Expression { at: self.at(), form: Form::Type(self.type_syntax()?) }.into())
    }

    pub(super) fn operand(&mut self) -> Parsed<Expression> {
        let (at, depth) = (self.at(), self.depth);
        self.deepen()?;
        let mut operand = self.primary()?;
        while self.eat("[") {
            self.deepen()?;
            operand = Expression { at, form: Form::Subscript(operand.into(), self.boxed()?) };
            self.expect("]")?;
        }
        self.depth = depth;
        Ok(operand)
    }

    /// An expression, or a channel with its direction.
    pub(super) fn actual(&mut self) -> Parsed<Expression> {
        let inner = self.expression()?;
        Ok(match self.direction() {
            Some(direction) => {
                Expression { at: inner.at, form: Form::Directed(inner.into(), direction) }
            }
            None => inner,
        })
    }

    pub(super) fn direction(&mut self) -> Option<Direction> {
        [("?", Direction::Input), ("!", Direction::Output)]
            .into_iter()
            .find_map(|(mark, direction)| self.eat(mark).then_some(direction))
    }

    fn primary(&mut self) -> Parsed<Expression> {
        let (at, start) = (self.at(), self.position);
        let is_negative = matches!(self.ahead(1).kind, Kind::Integer { .. }) && self.eat("-");
        let kind = &self.peek().kind;
        self.position += usize::from(!matches!(kind, Kind::Name(_)));
        let form = match kind {
            Kind::Name(_) => self.named()?,
            &Kind::Integer { value, hexadecimal } => {
                let value = i128::from(value) * if is_negative { -1 } else { 1 };
                self.decorated(Literal::Integer { value, hexadecimal })?
            }
            Kind::Real(text) => self.decorated(Literal::Real(text.to_string()))?,
            Kind::Character(byte) => self.decorated(Literal::Character(*byte))?,
            Kind::Text(bytes) => self.decorated(Literal::Text(bytes.clone()))?,
            Kind::Mark(truth @ ("TRUE" | "FALSE")) => {
                self.decorated(Literal::Truth(*truth == "TRUE"))?
            }
            Kind::Mark("@") => Form::Label(self.name()?.text),
            Kind::Mark("[") => self.bracketed()?,
            Kind::Mark("(") => {
                let inner = match self.peek().kind {
                    Kind::Line => {
                        Expression { at, form: Form::Valof(self.valof(self.peek().column)?.into()) }
                    }
                    _ => self.expression()?,
                };
                return self.expect(")").map(|()| inner);
            }
            Kind::Mark("BYTESIN") => {
                self.expect("(")?;
                let operand = self.type_or(Self::expression)?;
                self.expect(")").map(|()| Form::BytesIn(operand))?
            }
            Kind::Mark("OFFSETOF") => {
                self.expect("(")?;
                let record = self.type_syntax()?;
                self.expect(",")?;
                let field = self.name()?;
                self.expect(")").map(|()| Form::OffsetOf(record, field))?
            }
            Kind::Mark(_) | Kind::Line | Kind::End => {
                self.position = start;
                return Err(self.unexpected("a value"));
            }
        };
        Ok(Expression { at, form })
    }

    fn named(&mut self) -> Parsed<Form> {
        let name = self.name()?;
        if !self.eat("(") {
            return Ok(Form::Name(name));
        }
        let actuals = if self.mark() == ")" { Vec::new() } else { self.list(",", Self::actual)? };
        self.expect(")").map(|()| Form::Call(name, actuals))
    }

    fn decorated(&mut self, literal: Literal) -> Parsed<Form> {
        if !self.eat("(") {
            return Ok(Form::Literal(literal, None));
        }
        let decoration = self.type_syntax()?;
        self.expect(")").map(|()| Form::Literal(literal, Some(decoration)))
    }

    /// What follows `[`: a table or a slice.
    fn bracketed(&mut self) -> Parsed<Form> {
        if self.eat("]") {
            return self.decorated(Literal::Table(Vec::new()));
        }
        let inside = self.tokens[self.position..].iter();
        let mut inside = inside.take_while(|token| token.kind != Kind::Line && !token.is(","));
        if self.ahead(1).is("=") && inside.any(|token| token.is("|")) {
            return self.in_scope(|parser| {
                let replicator = parser.replicator()?;
                parser.expect("|")?;
                let element = parser.boxed()?;
                parser.expect("]").map(|()| Form::Comprehension(replicator.into(), element))
            });
        }
        let mut elements = self.list(",", Self::actual)?;
        if elements.len() > 1 || !matches!(self.mark(), "FROM" | "FOR") {
            self.expect("]")?;
            return self.decorated(Literal::Table(elements));
        }
        let from = self.eat("FROM").then(|| self.boxed()).transpose()?;
        let count = self.eat("FOR").then(|| self.boxed()).transpose()?;
        self.expect("]").map(|()| Form::Slice { array: elements.remove(0).into(), from, count })
    }

    pub(super) fn valof(&mut self, column: u32) -> Parsed<Scoped<Valof>> {
        self.scoped(column, |parser| {
            parser.expect("VALOF")?;
            // The specifications of the body reach as far as the result.
            let specifications = parser.specifications(column + STEP)?;
            let body = parser.body(column + STEP)?;
            let results = parser.scoped(column + STEP, |parser| {
                parser.expect("RESULT")?;
                parser.list(",", Self::expression)
            })?;
            Ok(Valof { specifications, body: Some(body), results })
        })
    }
}
