//! The grammar of expressions.

use super::{Meaning, Parsed, Parser};
use crate::lexer::Class;
use crate::syntax::{Expression, Form, Statement};
use crate::types::{Shape, Signature, Type};
use quod_lower::Nesting;

/// How tightly a binary operator binds.
fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "||" => 1,
        "&&" => 2,
        "|" => 3,
        "^" => 4,
        "&" => 5,
        "==" | "!=" => 6,
        "<" | ">" | "<=" | ">=" => 7,
        "<<" | ">>" => 8,
        "+" | "-" => 9,
        "*" | "/" | "%" => 10,
        _ => return None,
    })
}

impl<'a> Parser<'a> {
    /// `expression` as the text from `start` to here.
    fn spanning(&self, start: u32, expression: Expression) -> Expression {
        Expression { span: (start, self.position), ..expression }
    }

    pub(super) fn expression(&mut self) -> Parsed<Expression> {
        self.nested(|parser| {
            let (start, mut left) = (parser.position, parser.assignment()?);
            while parser.eat(",") {
                parser.deepen()?;
                let right = parser.assignment()?;
                let right = parser.value(right);
                left = parser.spanning(start, parser.then(left, right));
            }
            Ok(left)
        })
    }

    pub(super) fn assignment(&mut self) -> Parsed<Expression> {
        let (start, target) = (self.position, self.conditional()?);
        let (at, text) = (self.position, self.peek().text);
        let Some(operator) =
            text.strip_suffix('=').filter(|_| self.peek().class == Class::Punctuator)
        else {
            return Ok(target);
        };
        self.advance();
        let value = self.nested(Self::assignment)?;
        let whole = if operator.is_empty() {
            self.assign(target, value, at)?
        } else {
            self.update(target, operator, value, false, at)?
        };
        Ok(self.spanning(start, whole))
    }

    pub(super) fn conditional(&mut self) -> Parsed<Expression> {
        let (start, mut condition) = (self.position, self.nested(|parser| parser.binary(1))?);
        let at = self.position;
        if !self.eat("?") {
            return Ok(condition);
        }
        let then = if !self.sees(":") {
            self.expression()?
        } else if self.constant(&condition).is_some() {
            condition.clone()
        } else {
            condition = self.value(condition);
            let kept = self.automatic("", condition.of_type, at);
            let kept = self.use_variable(kept, at);
            condition = self.assign(kept.clone(), condition, at)?;
            kept
        };
        self.expect(":")?;
        let otherwise = self.nested(Self::conditional)?;
        let whole = self.choice(condition, then, otherwise, at)?;
        Ok(self.spanning(start, whole))
    }

    fn binary(&mut self, weakest: u8) -> Parsed<Expression> {
        let (start, mut left) = (self.position, self.unary()?);
        while let Some(level) = precedence(self.peek().text).filter(|&level| level >= weakest) {
            self.deepen()?;
            let (at, operator) = (self.position, self.advance().text);
            let right = self.nested(|parser| parser.binary(level + 1))?;
            let whole = self.operate(operator, left, right, at)?;
            left = self.spanning(start, whole);
        }
        Ok(left)
    }

    fn sees_type_in_parentheses(&self) -> bool {
        self.sees("(") && self.starts_type(self.position + 1)
    }

    fn unary(&mut self) -> Parsed<Expression> {
        let (at, operator) = (self.position, self.peek().text);
        let whole = match operator {
            "+" | "-" | "~" | "!" | "*" | "&" | "++" | "--" | "__extension__" | "__real__"
            | "__imag__" => {
                self.advance();
                let operand = self.nested(Self::unary)?;
                self.prefix(operator, operand, at)?
            }
            "&&" => {
                self.position += 1;
                self.word()?;
                self.make(Form::Unmodelled("the address of a label".into()), Type::VOID_POINTER, at)
            }
            "sizeof" | "_Alignof" | "__alignof__" => self.nested(Self::measure)?,
            _ if self.sees_type_in_parentheses() => {
                let (lengths, of_type) = self.parenthesised_type()?;
                let whole = if self.sees("{") {
                    let literal = self.compound_literal(of_type, at)?;
                    self.postfix(at, literal)?
                } else {
                    let operand = self.nested(Self::unary)?;
                    self.cast(operand, of_type, at)?
                };
                lengths.into_iter().rfold(whole, |rest, length| self.then(length, rest))
            }
            _ => {
                let primary = self.primary()?;
                self.nested(|parser| parser.postfix(at, primary))?
            }
        };
        Ok(self.spanning(at, whole))
    }

    /// A type, after the assignments of its array lengths.
    fn parenthesised_type(&mut self) -> Parsed<(Vec<Expression>, Type)> {
        let earlier = self.lengths.len();
        self.expect("(")?;
        let of_type = self.type_name()?;
        self.expect(")")?;
        Ok((self.lengths.split_off(earlier), of_type))
    }

    fn compound_literal(&mut self, of_type: Type, at: u32) -> Parsed<Expression> {
        let variable = self.automatic("", of_type, at);
        let initializer = self.initialize(variable)?;
        let mut literal = self.use_variable(variable, at);
        self.size_of(literal.of_type, at)?;
        match &mut self.unit.variables[variable.0] {
            own if own.is_static => own.initializer = Some(initializer),
            _ => literal.form = Form::Literal(variable, initializer),
        }
        Ok(literal)
    }

    /// `sizeof` and its kin.
    fn measure(&mut self) -> Parsed<Expression> {
        let (at, operator) = (self.position, self.advance().text);
        let (lengths, mut of_type) = if self.sees_type_in_parentheses() {
            self.parenthesised_type()?
        } else {
            (Vec::new(), self.unary()?.of_type)
        };
        if self.sees("{") {
            let literal = self.compound_literal(of_type, at)?;
            of_type = self.postfix(at, literal)?.of_type;
        }
        if operator == "sizeof" {
            let size = self.size_of(of_type, at)?;
            return Ok(lengths.into_iter().rfold(size, |rest, length| self.then(length, rest)));
        }
        // On i386, a scalar of 8 bytes is aligned to 4 only as a member.
        let is_wide = operator == "__alignof__"
            && self.types().is_arithmetic(of_type)
            && self.types().size(of_type) == Some(8);
        Ok(self.size_constant(if is_wide { 8 } else { self.types().alignment(of_type) }, at))
    }

    fn postfix(&mut self, start: u32, mut operand: Expression) -> Parsed<Expression> {
        while let operator @ ("[" | "(" | "." | "->" | "++" | "--") = self.peek().text {
            self.deepen()?;
            let at = self.position;
            self.advance();
            let whole = match operator {
                "[" => {
                    let index = self.expression()?;
                    self.expect("]")?;
                    let address = self.operate("+", operand, index, at)?;
                    self.prefix("*", address, at)?
                }
                "(" => {
                    let arguments = self.arguments()?;
                    self.call(operand, arguments)?
                }
                "." | "->" => {
                    let whole =
                        if operator == "." { operand } else { self.prefix("*", operand, at)? };
                    self.member(whole)?
                }
                _ => self.update(operand, &operator[1..], self.int(1, at), true, at)?,
            };
            operand = self.spanning(start, whole);
        }
        Ok(operand)
    }

    /// Reads the name of a member of `whole`.
    pub(super) fn member(&mut self, whole: Expression) -> Parsed<Expression> {
        let (at, name) = (self.position, self.word()?);
        match self.types().member(whole.of_type, name) {
            Some((part, _)) => Ok(self.make(Form::Member(whole.into(), part), part.of_type, at)),
            None => self.fail(at, format!("there is no member `{name}` here")),
        }
    }

    /// What follows the `(` of a call.
    pub(super) fn arguments(&mut self) -> Parsed<Vec<Expression>> {
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() && !self.eat(",") {
                return self.expected("`,` or `)`");
            }
            arguments.push(self.nested(Self::assignment)?);
        }
        Ok(arguments)
    }

    fn primary(&mut self) -> Parsed<Expression> {
        let at = self.position;
        match self.peek().class {
            Class::Number => self.number(),
            Class::Character => self.character(),
            Class::Text => Ok(self.string()),
            Class::Word if !self.starts_type(at) => self.nested(Self::name),
            _ if self.eat("(") => {
                let inner = if self.eat("{") {
                    self.nested(|parser| parser.statement_expression(at))?
                } else {
                    self.expression()?
                };
                self.expect(")").map(|()| inner)
            }
            _ => self.expected("an expression"),
        }
    }

    fn statement_expression(&mut self, at: u32) -> Parsed<Expression> {
        if self.inside.scope.is_none() {
            return self.fail(at, "statements can stand only inside a function");
        }
        let mut statements = Vec::new();
        let (scope, ()) = self.scoped(|parser| parser.block_items(&mut statements))?;
        let last = match statements.pop_if(|last| matches!(last, Statement::Expression(_))) {
            Some(Statement::Expression(last)) => Some(self.value(last)),
            _ => None,
        };
        let of_type = last.as_ref().map_or(Type::VOID, |last| last.of_type);
        // A record must outlive the scope that it was made in.
        let last = match last {
            Some(last) if self.types().record(of_type).is_some() => {
                let kept = self.automatic("", of_type, at);
                let kept = self.use_variable(kept, at);
                Some(self.assign(kept, last, at)?)
            }
            last => last,
        };
        Ok(self.make(Form::Block(scope, statements, last.map(Box::new)), of_type, at))
    }

    fn name(&mut self) -> Parsed<Expression> {
        let (at, name) = (self.position, self.advance().text);
        if let Some(special) = self.builtin(name, at)? {
            return Ok(special);
        }
        let known =
            self.meaning(name).or_else(|| self.sees("(").then(|| self.undeclared_function(name)));
        match known {
            Some(Meaning::Variable(variable)) => Ok(self.use_variable(variable, at)),
            Some(Meaning::Function(function, of_type)) => {
                self.unit.functions[function.0].uses += usize::from(!self.in_library);
                Ok(self.make(Form::Function(function), of_type, at))
            }
            Some(Meaning::Enumerator(bits, of_type)) => {
                Ok(self.make(Form::Number(bits), of_type, at))
            }
            _ => self.fail(at, format!("`{name}` is not declared")),
        }
    }

    /// A function that is called without a declaration. As in gcc, the library's keep their types.
    fn undeclared_function(&mut self, name: &'a str) -> Meaning {
        let plain = name
            .strip_prefix("__builtin_")
            .filter(|_| !self.linked.contains_key(name))
            .unwrap_or(name);
        if let Some(&known @ Meaning::Function(function, _)) = self.linked.get(plain) {
            self.unit.functions[function.0].is_mentioned |= !self.in_library;
            return known;
        }
        let of_type = self.unit.types.intern(Shape::Function(
            Signature { result: Type::INT, parameters: None, variadic: false }.into(),
        ));
        Meaning::Function(self.declare_function(name, of_type, false), of_type)
    }
}
