//! The syntax of expressions, and the fitting of their types.

use crate::names::{Type, Typed};
use crate::operator::{Binary, Unary};
use crate::reader::{Dialect, Read, Reader};
use quod_base::{Grammar, Grouping, Token, Tokens};
use quod_model::Notation;
use quod_term::{BitsOp, IBig, Op, Sort, Substitution, Term, Value};

pub(crate) enum Meaning {
    /// One reading for each type that the text can have: enumerations may share a literal.
    Data(Vec<Typed>),
    /// A node of the temporal formula, and whether it is an `U` or the like without parentheses.
    Temporal(usize, bool),
}

pub(crate) struct Expression<'a> {
    /// What a message about it points at.
    pub token: Token<'a>,
    pub meaning: Meaning,
}

impl<'a> Expression<'a> {
    pub fn new(token: Token<'a>, value: impl Into<Typed>) -> Self {
        Self { token, meaning: Meaning::Data(vec![value.into()]) }
    }

    pub fn readings(&self) -> &[Typed] {
        match &self.meaning {
            Meaning::Data(readings) => readings,
            Meaning::Temporal(..) => &[],
        }
    }
}

pub(crate) enum Operator<'a> {
    Unary(Unary),
    Binary(Binary),
    /// `if c then a else`, which is a prefix of the last branch.
    Else(Term, Expression<'a>),
}

impl<'a> Grammar<'a> for Reader<'a> {
    type Value = Expression<'a>;
    type Operator = (Token<'a>, Operator<'a>);

    fn tokens(&mut self) -> &mut Tokens<'a> {
        &mut self.tokens
    }

    fn prefix(&mut self) -> Read<Option<(Self::Operator, u8)>> {
        let token = self.tokens.peek();
        if self.tokens.accept("if") {
            let condition = self.condition()?;
            self.tokens.expect("then")?;
            let then = self.expression()?;
            self.tokens.expect("else")?;
            return Ok(Some(((token, Operator::Else(condition, then)), 0)));
        }
        let found = self.unary_operator()?;
        Ok(found.map(|(operator, level)| ((token, Operator::Unary(operator)), level)))
    }

    fn atom(&mut self) -> Read<Expression<'a>> {
        self.name_or_literal()
    }

    fn postfix(&mut self, mut operand: Expression<'a>) -> Read<Expression<'a>> {
        if let Meaning::Temporal(_, bare) = &mut operand.meaning {
            *bare = false;
        }
        loop {
            let token = self.tokens.peek();
            let value = if self.tokens.accept("[") {
                let whole = self.data(&operand)?;
                let value = self.access(token, whole)?;
                self.tokens.expect("]")?;
                value
            } else if self.tokens.accept("'") {
                let value = self.data(&operand)?;
                self.prime(token, value.term)?.into()
            } else {
                return Ok(operand);
            };
            operand = Expression::new(operand.token, value);
        }
    }

    fn infix(&mut self) -> Read<Option<(Self::Operator, u8, Grouping)>> {
        let token = self.tokens.peek();
        let found = self.binary_operator();
        Ok(found.map(|(operator, level, grouping)| {
            ((token, Operator::Binary(operator)), level, grouping)
        }))
    }

    fn unary(
        &mut self,
        (token, operator): Self::Operator,
        operand: Expression<'a>,
    ) -> Read<Expression<'a>> {
        match operator {
            Operator::Else(condition, then) => {
                let pairs = self.unify(token, &then, &operand)?;
                let choose = |(then, otherwise): (Typed, Typed)| Typed {
                    term: self.terms.ite(condition, then.term, otherwise.term),
                    ..then
                };
                Ok(Expression {
                    token,
                    meaning: Meaning::Data(pairs.into_iter().map(choose).collect()),
                })
            }
            Operator::Unary(operator) => self.apply_unary(token, operator, &operand),
            Operator::Binary(_) => unreachable!("not a prefix"),
        }
    }

    fn binary(
        &mut self,
        (token, operator): Self::Operator,
        left: Expression<'a>,
        right: Expression<'a>,
    ) -> Read<Expression<'a>> {
        let Operator::Binary(operator) = operator else { unreachable!("not an infix") };
        self.apply_binary(token, operator, &left, &right)
    }
}

impl<'a> Reader<'a> {
    /// An expression of the type `wanted`.
    pub fn typed(&mut self, wanted: &Type) -> Read<Term> {
        let expression = self.expression()?;
        self.fit(&expression, wanted)
    }

    pub fn condition(&mut self) -> Read<Term> {
        self.typed(&Sort::Bool.into())
    }

    /// The first reading of `expression`.
    pub fn data(&self, expression: &Expression<'a>) -> Read<Typed> {
        let first = expression.readings().first().cloned();
        first.ok_or_else(|| {
            self.tokens.error(expression.token, "expected a value, found a temporal formula")
        })
    }

    pub fn fit(&mut self, expression: &Expression<'a>, wanted: &Type) -> Read<Term> {
        let found = self.data(expression)?.type_in(self.terms);
        self.try_fit(expression, wanted).ok_or_else(|| {
            self.tokens.error(
                expression.token,
                format!("expected a value of type {wanted}, found {found}"),
            )
        })
    }

    pub fn try_fit(&mut self, expression: &Expression<'a>, wanted: &Type) -> Option<Term> {
        let readings = expression.readings();
        if let Some(exact) = readings.iter().find(|reading| reading.type_in(self.terms) == *wanted)
        {
            return Some(exact.term);
        }
        let Some(Value::Int(number)) = self.terms.value(readings.first()?.term).cloned() else {
            return None;
        };
        // Circuits have no integers, so their properties write constants as numbers.
        let adapts = self.dialect.is_property() && wanted.notation == Notation::Plain;
        let fits = |width: u32| adapts && crate::literal::fits(&number, width);
        match wanted.sort {
            Sort::Real => Some(self.terms.number(Sort::Real, number)),
            Sort::Bool if fits(1) && number >= IBig::ZERO => Some(number.is_one().into()),
            Sort::Bits(width) if fits(width) => Some(self.terms.bits(width, number)),
            _ => None,
        }
    }

    /// The pairs of readings that have one type. There is at least one.
    pub fn unify(
        &mut self,
        token: Token<'a>,
        left: &Expression<'a>,
        right: &Expression<'a>,
    ) -> Read<Vec<(Typed, Typed)>> {
        let types = [self.data(left)?, self.data(right)?].map(|first| first.type_in(self.terms));
        let (mut pairs, mut tried) = (Vec::new(), Vec::new());
        for reading in left.readings().iter().chain(right.readings()) {
            let common = reading.type_in(self.terms);
            if !tried.contains(&common)
                && let (Some(left), Some(right)) =
                    (self.try_fit(left, &common), self.try_fit(right, &common))
            {
                let typed = |term| Typed { term, notation: common.notation.clone() };
                pairs.push((typed(left), typed(right)));
            }
            tried.push(common);
        }
        if pairs.is_empty() {
            let message =
                format!("`{}` needs one type, not {} and {}", token.text, types[0], types[1]);
            return self.fail(token, message);
        }
        Ok(pairs)
    }

    /// What stands in square brackets after `whole`.
    fn access(&mut self, bracket: Token<'a>, whole: Typed) -> Read<Typed> {
        let own = whole.type_in(self.terms);
        if let (Sort::Bits(width), Notation::Plain) = (own.sort, &own.notation) {
            return self.part_of_vector(whole.term, width).map(Typed::from);
        }
        let Some((index, element)) = own.parts() else {
            return self.fail(bracket, format!("a value of type {own} has no elements"));
        };
        let index = self.typed(&index)?;
        if self.tokens.accept("<-") {
            let value = self.typed(&element)?;
            return Ok(Typed {
                term: self.terms.apply(Op::Store, &[whole.term, index, value]),
                ..whole
            });
        }
        let term = self.terms.apply(Op::Select, &[whole.term, index]);
        let mut value = Typed { term, notation: element.notation };
        // No formula can keep all of an unknown array's elements in range, so each read does.
        let legal = value.is_legal(self.terms);
        if legal != Term::TRUE {
            let first = self.terms.constant(Value::zero(element.sort));
            value.term = self.terms.ite(legal, term, first);
        }
        Ok(value)
    }

    /// `until:from`, which leaves out bit `until`; in a property, one bit as a truth value.
    fn part_of_vector(&mut self, vector: Term, width: u32) -> Read<Term> {
        let (token, first) = (self.tokens.peek(), self.size(0)?);
        if self.dialect.is_property() {
            // Theta leaves out the upper bit of a range and Verilog does not, so neither is assumed.
            if self.tokens.peek().text == ":" {
                return self.fail(
                    token,
                    "a property cannot take a range of bits; use `bvand` or `bvlshr`",
                );
            }
            if first >= width {
                return self.fail(token, format!("the vector has only {width} bits"));
            }
            return Ok(self.terms.bit(vector, first));
        }
        self.tokens.expect(":")?;
        let low = self.size(0)?;
        if first <= low || first > width {
            return self.fail(token, format!("`[until:from]` needs from < until <= {width}"));
        }
        Ok(self.terms.apply(BitsOp::Extract { high: first - 1, low }, &[vector]))
    }

    fn prime(&mut self, token: Token<'a>, term: Term) -> Read<Term> {
        let Some(primed) = &self.primed else {
            let place = if self.dialect == Dialect::Sts { "a `transition`" } else { "an STS" };
            return self.fail(token, format!("a prime may stand only in {place}"));
        };
        let read = self.terms.variables([term]);
        let next = |variable: &Term| Some((*variable, *primed.get(variable)?));
        let pairs: Vec<(Term, Term)> = read.iter().filter_map(next).collect();
        if read.iter().any(|&variable| self.terms.name(variable).ends_with('\'')) {
            return self.fail(token, "a second prime is not supported");
        }
        Ok(Substitution::new(pairs).apply(self.terms, term))
    }
}
