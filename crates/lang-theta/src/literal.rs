//! Names and literals in expressions.

use crate::expression::{Expression, Meaning};
use crate::names::{Type, Typed};
use crate::reader::{Dialect, Read, Reader};
use quod_base::{Grammar, Token, TokenKind};
use quod_term::{ArraySort, IBig, Op, RBig, Term, UBig, Value};

/// Reading a longer number would take noticeable time.
const MAX_DIGITS: usize = 100_000;

impl<'a> Reader<'a> {
    pub fn name_or_literal(&mut self) -> Read<Expression<'a>> {
        let token = self.tokens.peek();
        match (token.kind, token.text) {
            (_, "true" | "false") => {
                Ok(Expression::new(token, Term::from(self.tokens.take().text == "true")))
            }
            (_, "[") => self.array(),
            // The type after `bv_zero_extend` is read as an operand of that type.
            (_, "bv") if self.tokens.previous().text.ends_with("_extend") => {
                let sort = self.read_type()?.sort;
                Ok(Expression::new(token, self.terms.constant(Value::zero(sort))))
            }
            (TokenKind::Number, _) => Ok(Expression::new(token, self.number()?)),
            (TokenKind::Word | TokenKind::Quoted, _) => self.named(),
            (TokenKind::Symbol | TokenKind::End, _) => Err(self.tokens.expected("an expression")),
        }
    }

    fn named(&mut self) -> Read<Expression<'a>> {
        let token = self.tokens.take();
        let mut name = token.text.trim_matches('"').to_owned();
        // Each bit of a circuit's vector may be a signal of its own, called `name[3]`.
        while !self.names.has(&name) && self.tokens.peek().text == "[" && self.dialect.is_property()
        {
            name.extend([(); 3].map(|()| self.tokens.take().text));
        }
        let readings = self.names.readings(&name, self.terms);
        match name.as_str() {
            _ if !readings.is_empty() => Ok(Expression { token, meaning: Meaning::Data(readings) }),
            "forall" | "exists" => self.fail(token, "quantifiers are not supported"),
            _ => self.fail(token, format!("`{name:.80}` is not declared")),
        }
    }

    fn digits(&self, token: Token<'_>, digits: &str, radix: u32) -> Read<UBig> {
        if digits.len() > MAX_DIGITS {
            return self.fail(token, format!("a number may have at most {MAX_DIGITS} digits"));
        }
        UBig::from_str_radix(digits, radix).or_else(|_| self.fail(token, "this is not a number"))
    }

    fn natural(&mut self) -> Read<UBig> {
        let token = self.tokens.expect_kind(TokenKind::Number, "a number")?;
        let hexadecimal = token.text.strip_prefix("0x");
        self.digits(
            token,
            hexadecimal.unwrap_or(token.text),
            if hexadecimal.is_some() { 16 } else { 10 },
        )
    }

    fn number(&mut self) -> Read<Term> {
        if self.tokens.ahead(1).text == "'" && self.dialect != Dialect::Sts {
            let (token, vector) = (self.tokens.peek(), self.vector()?);
            if !self.tokens.accept(".") {
                return Ok(vector);
            }
            let fraction = self.vector()?;
            return self.float(token, [vector, fraction]);
        }
        let number = self.natural()?;
        if !matches!(self.dialect, Dialect::Sts | Dialect::Cfa) || !self.tokens.accept("%") {
            return Ok(self.terms.int(number));
        }
        let (token, denominator) = (self.tokens.peek(), self.natural()?);
        if denominator.is_zero() {
            return self.fail(token, "a denominator cannot be zero");
        }
        Ok(self.terms.constant(Value::real(RBig::from_parts(number.into(), denominator))))
    }

    /// `4'b0101`, `4'd5`, `4'd-3` or `8'x1f`.
    fn vector(&mut self) -> Read<Term> {
        let width = self.size(1)?;
        self.tokens.expect("'")?;
        let token = self.tokens.expect_kind(TokenKind::Word, "`b`, `d` or `x` and digits")?;
        let number: IBig = match token.text.split_at(1) {
            ("d", "") if self.tokens.accept("-") => -IBig::from(self.natural()?),
            ("d", "") if self.tokens.accept("+") => self.natural()?.into(),
            ("b", digits) => self.digits(token, digits, 2)?.into(),
            ("d", digits) => self.digits(token, digits, 10)?.into(),
            ("x", digits) => self.digits(token, digits, 16)?.into(),
            _ => return self.fail(token, "expected `b`, `d` or `x` and digits"),
        };
        if !fits(&number, width) {
            return self.fail(token, format!("this does not fit in {width} bits"));
        }
        Ok(self.terms.bits(width, number))
    }

    /// `[0 <- a, 1 <- b, default <- c]`, with `<type>` before `default` for the type of the indices.
    fn array(&mut self) -> Read<Expression<'a>> {
        let token = self.tokens.expect("[")?;
        let mut entries = Vec::new();
        while !matches!(self.tokens.peek().text, "<" | "default") {
            let index = self.expression()?;
            self.tokens.expect("<-")?;
            entries.push((index, self.expression()?));
            self.tokens.expect(",")?;
        }
        let index_types = if self.tokens.accept("<") {
            let given = self.read_type()?;
            self.tokens.expect(">")?;
            vec![given]
        } else if let Some((first, _)) = entries.first() {
            self.types(first)?
        } else {
            return self
                .fail(token, "give the type of the indices, as in `[<integer>default <- 0]`");
        };
        self.tokens.expect("default")?;
        self.tokens.expect("<-")?;
        let default = self.expression()?;
        self.tokens.expect("]")?;

        let (mut readings, mut mismatch) = (Vec::new(), None);
        for element in self.types(&default)? {
            for index in &index_types {
                match self.array_of(index, &element, &entries, &default) {
                    Ok(reading) => readings.push(reading),
                    Err(error) => drop(mismatch.get_or_insert(error)),
                }
            }
        }
        match mismatch {
            Some(error) if readings.is_empty() => Err(error),
            _ => Ok(Expression { token, meaning: Meaning::Data(readings) }),
        }
    }

    fn types(&self, expression: &Expression<'a>) -> Read<Vec<Type>> {
        self.data(expression)?;
        Ok(expression.readings().iter().map(|reading| reading.type_in(self.terms)).collect())
    }

    fn array_of(
        &mut self,
        index: &Type,
        element: &Type,
        entries: &[(Expression<'a>, Expression<'a>)],
        default: &Expression<'a>,
    ) -> Read<Typed> {
        let default = self.fit(default, element)?;
        let mut term = self.terms.fill(ArraySort::new(index.sort, element.sort), default);
        for (place, value) in entries {
            let arguments = [term, self.fit(place, index)?, self.fit(value, element)?];
            term = self.terms.apply(Op::Store, &arguments);
        }
        Ok(Typed { term, notation: Type::array(index.clone(), element.clone()).notation })
    }
}

/// Whether `width` bits hold `number`, signed or not.
pub(crate) fn fits(number: &IBig, width: u32) -> bool {
    let range = IBig::ONE << width as usize;
    *number < range && number * 2 >= -range
}
