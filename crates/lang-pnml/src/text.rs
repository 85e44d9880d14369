//! Formulas as people type them.

use crate::logic::{Asked, Fact, Linear, Logic};
use crate::{Document, Property, tokens};
use quod_base::{Diagnostic, Grammar, Grouping, Lexicon, Source, Token, TokenKind, Tokens};
use quod_model::TEMPORAL_PREFIXES;

const LEXICON: Lexicon = Lexicon {
    symbols: &[
        "(", ")", "[", "]", ",", "!", "&&", "&", "||", "|", "->", "<=", "<", ">=", ">", "==", "=",
        "!=", "+", "-", "*",
    ],
    word_characters: ".",
};
const MAX_DEPTH: usize = 256;

enum Value {
    Number(Linear),
    /// With its depth.
    Formula(Logic, usize),
}

struct Reader<'a> {
    tokens: Tokens<'a>,
    document: &'a Document,
}

/// Reads a formula of CTL or LTL, or `bound(...)`, about `document`.
pub fn read_formula(source: &Source, document: &Document) -> Result<Property, Diagnostic> {
    let mut reader = Reader { tokens: Tokens::new(source, &LEXICON)?, document };
    let first = reader.tokens.peek();
    let asked = if first.text == "bound" && reader.tokens.ahead(1).text == "(" {
        reader.tokens.position += 2;
        match reader.expression()? {
            Value::Number(Linear { places, constant: 0 }) => {
                reader.tokens.expect(")")?;
                Asked::Bound(places)
            }
            _ => return Err(reader.tokens.error(first, "`bound` takes a sum of places")),
        }
    } else {
        let whole = reader.expression()?;
        let formula = reader.formula(whole, first)?.0;
        formula
            .classify(false)
            .map(Asked::Formula)
            .map_err(|why| reader.tokens.error(first, why))?
    };
    reader.tokens.expect_kind(TokenKind::End, "an operator")?;
    Ok(Property { name: source.text()?.trim().to_owned(), asked })
}

impl Reader<'_> {
    /// A sum of places, used as a condition, says that it is positive.
    fn formula(&self, value: Value, at: Token<'_>) -> Result<(Logic, usize), Diagnostic> {
        match value {
            Value::Formula(_, depth) if depth > MAX_DEPTH => {
                Err(self.tokens.error(at, format!("nested more than {MAX_DEPTH} deep")))
            }
            Value::Formula(formula, depth) => Ok((formula, depth)),
            Value::Number(sum) => match sum.compare(">", Linear::number(0)) {
                Ok(formula) => Ok((formula, 0)),
                Err(why) => Err(self.tokens.error(at, why)),
            },
        }
    }

    fn number(&self, value: Value, at: Token<'_>) -> Result<Linear, Diagnostic> {
        let Value::Number(number) = value else {
            return Err(self.tokens.error(at, format!("`{}` takes numbers", at.text)));
        };
        Ok(number)
    }

    fn name(
        &mut self,
        what: &str,
        find: impl Fn(&Document, &str) -> Result<usize, String>,
    ) -> Result<usize, Diagnostic> {
        if !matches!(self.tokens.peek().kind, TokenKind::Word | TokenKind::Quoted) {
            return Err(self.tokens.expected(what));
        }
        let token = self.tokens.take();
        find(self.document, token.text.trim_matches('"'))
            .map_err(|why| self.tokens.error(token, why))
    }
}

impl<'a> Grammar<'a> for Reader<'a> {
    type Value = Value;
    type Operator = Token<'a>;

    fn tokens(&mut self) -> &mut Tokens<'a> {
        &mut self.tokens
    }

    fn prefix(&mut self) -> Result<Option<(Token<'a>, u8)>, Diagnostic> {
        // A place may be called `A` or `F`; no operand follows it then.
        let next = self.tokens.ahead(1);
        let has_operand = match next.kind {
            TokenKind::Symbol => ["(", "[", "!"].contains(&next.text),
            kind => kind != TokenKind::End && !["U", "and", "or"].contains(&next.text),
        };
        let level = match self.tokens.peek().text {
            "-" => 9,
            "!" | "not" => 5,
            word if TEMPORAL_PREFIXES.contains(&word) && has_operand => 5,
            _ => return Ok(None),
        };
        Ok(Some((self.tokens.take(), level)))
    }

    fn atom(&mut self) -> Result<Value, Diagnostic> {
        let token = self.tokens.peek();
        if token.kind == TokenKind::Number {
            let number = tokens(self.tokens.take().text);
            return Ok(Value::Number(Linear::number(
                number.map_err(|why| self.tokens.error(token, why))?,
            )));
        } else if self.tokens.accept("[") {
            let inner = self.expression()?;
            return self.tokens.expect("]").map(|_| inner);
        }
        let formula = match token.text {
            "true" => Logic::And(Vec::new()),
            "false" => Logic::Or(Vec::new()),
            "deadlock" => Logic::Atom(Fact::Deadlock),
            "fireable" if self.tokens.ahead(1).text == "(" => {
                self.tokens.position += 2;
                let mut listed = vec![self.name("a transition", Document::transition)?];
                while self.tokens.accept(",") {
                    listed.push(self.name("a transition", Document::transition)?);
                }
                return self
                    .tokens
                    .expect(")")
                    .map(|_| Value::Formula(Logic::Atom(Fact::Fireable(listed)), 0));
            }
            _ => {
                let place = self.name("a place, a number or a formula", Document::place)?;
                return Ok(Value::Number(Linear { places: vec![(place, 1)], constant: 0 }));
            }
        };
        self.tokens.take();
        Ok(Value::Formula(formula, 0))
    }

    fn postfix(&mut self, operand: Value) -> Result<Value, Diagnostic> {
        Ok(operand)
    }

    fn infix(&mut self) -> Result<Option<(Token<'a>, u8, Grouping)>, Diagnostic> {
        let (level, grouping) = match self.tokens.peek().text {
            "U" => (0, Grouping::Right),
            "->" => (1, Grouping::Right),
            "||" | "|" | "or" => (2, Grouping::Left),
            "&&" | "&" | "and" => (3, Grouping::Left),
            "<=" | "<" | ">=" | ">" | "==" | "=" | "!=" => (6, Grouping::None),
            "+" | "-" => (7, Grouping::Left),
            "*" => (8, Grouping::Left),
            _ => return Ok(None),
        };
        Ok(Some((self.tokens.take(), level, grouping)))
    }

    fn unary(&mut self, operator: Token<'a>, operand: Value) -> Result<Value, Diagnostic> {
        if operator.text == "-" {
            return self.binary(operator, Value::Number(Linear::number(0)), operand);
        }
        let (operand, depth) = self.formula(operand, operator)?;
        let formula = match operator.text {
            "!" | "not" => operand.negated(),
            letters => operand.under(letters),
        };
        Ok(Value::Formula(formula, depth + 1))
    }

    fn binary(
        &mut self,
        operator: Token<'a>,
        left: Value,
        right: Value,
    ) -> Result<Value, Diagnostic> {
        if !["U", "->", "||", "|", "or", "&&", "&", "and"].contains(&operator.text) {
            let (left, right) = (self.number(left, operator)?, self.number(right, operator)?);
            let zero = Linear::number(0);
            let result = match operator.text {
                "+" => left.plus(1, right).map(Value::Number),
                "-" => left.plus(-1, right).map(Value::Number),
                "*" if left.places.is_empty() => zero.plus(left.constant, right).map(Value::Number),
                "*" if right.places.is_empty() => {
                    zero.plus(right.constant, left).map(Value::Number)
                }
                "*" => Err("places cannot be multiplied with each other"),
                relation => left.compare(relation, right).map(|atom| Value::Formula(atom, 0)),
            };
            return result.map_err(|why| self.tokens.error(operator, why));
        }
        let (left, left_depth) = self.formula(left, operator)?;
        let (right, right_depth) = self.formula(right, operator)?;
        let (formula, added) = match (operator.text, left) {
            ("&&" | "&" | "and", Logic::And(mut parts)) => {
                parts.push(right);
                (Logic::And(parts), 0)
            }
            ("||" | "|" | "or", Logic::Or(mut parts)) => {
                parts.push(right);
                (Logic::Or(parts), 0)
            }
            ("&&" | "&" | "and", left) => (Logic::And(vec![left, right]), 1),
            ("U", left) => (Logic::Until(Box::new([left, right])), 1),
            ("->", left) => (Logic::Or(vec![left.negated(), right]), 1),
            (_, left) => (Logic::Or(vec![left, right]), 1),
        };
        Ok(Value::Formula(formula, (left_depth + added).max(right_depth + 1)))
    }
}
