//! One parser for the expressions of ECMAScript and SysML, and for properties over them.

use crate::chart::{Constant, Expression, Operator, StateId};
use quod_base::{Diagnostic, Grammar, Grouping, Lexicon, Source, Span, Token, TokenKind, Tokens};
use quod_model::{Logic, TEMPORAL_PREFIXES};

const MAX_DEPTH: usize = 256;
/// ECMAScript's numbers are exact up to here.
const LARGEST_NUMBER: i64 = 1 << 53;

const LEXICON: Lexicon = Lexicon {
    symbols: &[
        "(", ")", "[", "]", "{", "}", ",", ";", ".", "?", ":", "::", ":=", ":>", ":>>", "::>", "!",
        "&&", "&", "||", "|", "->", "<=", "<", ">=", ">", "===", "==", "=", "!==", "!=", "+", "-",
        "*", "/", "%", "~", "#", "@", "^", "++", "--", "<<", ">>",
    ],
    word_characters: "$",
};

/// A condition on the configuration and the data of a chart.
#[derive(Clone, Debug)]
pub struct Condition(pub(crate) Expression);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Script,
    Sysml,
    Property,
}

/// What names mean.
pub(crate) trait Scope {
    fn value(&mut self, path: &[String]) -> Result<Expression, String>;

    /// `None` if that is no error, and such a state is just never active.
    fn state(&mut self, path: &[String]) -> Result<Option<StateId>, String>;
}

/// Text in single quotes is one token too, and a number may have a fraction.
pub(crate) fn tokens(source: &Source) -> Result<Tokens<'_>, Diagnostic> {
    Tokens::scanned(source, |rest, first| {
        let run = |from: usize, part: fn(char) -> bool| {
            from + rest[from..].find(|one| !part(one)).unwrap_or(rest.len() - from)
        };
        if first == '\'' || first == '"' {
            let mut is_escaped = false;
            let ends = |one: char| {
                let was_escaped = is_escaped;
                is_escaped = !was_escaped && one == '\\';
                !was_escaped && one == first
            };
            Ok((
                Some(TokenKind::Quoted),
                rest[1..].find(ends).ok_or("this quotation never ends")? + 2,
            ))
        } else if let Some(note) = rest.strip_prefix("//*").and_then(|note| note.find("*/")) {
            Ok((None, note + 5))
        } else if first.is_ascii_digit() {
            let whole = run(0, |one| one.is_ascii_alphanumeric());
            let has_fraction = rest[whole..]
                .strip_prefix('.')
                .is_some_and(|after| after.starts_with(|one: char| one.is_ascii_digit()));
            Ok((
                Some(TokenKind::Number),
                if has_fraction {
                    run(whole + 1, |one| one.is_ascii_alphanumeric())
                } else {
                    whole
                },
            ))
        } else if first.is_alphabetic() || first == '_' || first == '$' {
            Ok((
                Some(TokenKind::Word),
                run(0, |one| one.is_alphanumeric() || one == '_' || one == '$'),
            ))
        } else {
            LEXICON.scan(rest, first)
        }
    })
}

/// A word, or what stands between quotes.
pub(crate) fn unquoted(token: Token<'_>) -> String {
    if token.kind != TokenKind::Quoted {
        return token.text.into();
    }
    let (mut text, mut rest) = (String::new(), token.text[1..token.text.len() - 1].chars());
    while let Some(next) = rest.next() {
        text.push(match (next, if next == '\\' { rest.next() } else { None }) {
            (_, Some('n')) => '\n',
            (_, Some('t')) => '\t',
            (_, Some('r')) => '\r',
            (_, Some(letter @ ('x' | 'u'))) => {
                let digits: String =
                    rest.by_ref().take(if letter == 'x' { 2 } else { 4 }).collect();
                u32::from_str_radix(&digits, 16)
                    .ok()
                    .and_then(char::from_u32)
                    .unwrap_or(char::REPLACEMENT_CHARACTER)
            }
            (_, escaped) => escaped.unwrap_or(next),
        });
    }
    text
}

pub(crate) struct Parser<'a, 'b> {
    pub tokens: &'b mut Tokens<'a>,
    pub scope: &'b mut dyn Scope,
    pub dialect: Dialect,
    /// Where messages about the expression point, if not at its own tokens.
    pub span: Option<Span>,
}

/// A formula with its depth. What has no temporal operator is one atom.
pub(crate) struct Parsed(Logic<Condition>, usize);

fn plain(expression: Expression) -> Parsed {
    Parsed(Logic::Atom(Condition(expression)), 0)
}

impl<'a> Parser<'a, '_> {
    /// An expression without temporal operators.
    pub fn value(&mut self) -> Result<Expression, Diagnostic> {
        let (first, parsed) = (self.tokens.peek(), self.expression()?);
        self.data(parsed, first)
    }

    pub fn formula(&mut self) -> Result<Logic<Condition>, Diagnostic> {
        Ok(self.expression()?.0)
    }

    fn data(&self, parsed: Parsed, at: Token<'_>) -> Result<Expression, Diagnostic> {
        let Logic::Atom(Condition(expression)) = parsed.0 else {
            return Err(self
                .tokens
                .error(at, "a temporal formula has no value that this could use"));
        };
        Ok(expression)
    }

    fn nested(
        &self,
        logic: Logic<Condition>,
        depth: usize,
        at: Token<'_>,
    ) -> Result<Parsed, Diagnostic> {
        let too_deep = || self.tokens.error(at, format!("nested more than {MAX_DEPTH} deep"));
        (depth < MAX_DEPTH).then_some(Parsed(logic, depth + 1)).ok_or_else(too_deep)
    }

    fn apply(
        &self,
        operator: Operator,
        operands: Vec<Parsed>,
        at: Token<'_>,
    ) -> Result<Parsed, Diagnostic> {
        let depth = operands.iter().map(|operand| operand.1).max().unwrap_or(0);
        let is_temporal = operands.iter().any(|operand| !matches!(operand.0, Logic::Atom(_)));
        let logic = match operator {
            Operator::And if is_temporal => {
                Logic::And(operands.into_iter().map(|one| one.0).collect())
            }
            Operator::Or if is_temporal => {
                Logic::Or(operands.into_iter().map(|one| one.0).collect())
            }
            Operator::Not if is_temporal => {
                operands.into_iter().next().expect("an operand").0.negated()
            }
            _ => {
                let operands =
                    operands.into_iter().map(|one| self.data(one, at)).collect::<Result<_, _>>()?;
                plain(Expression::Apply(operator, operands, self.span.unwrap_or(at.span))).0
            }
        };
        self.nested(logic, depth, at)
    }

    fn is_name(&self, token: Token<'_>) -> bool {
        token.kind == TokenKind::Word
            || self.dialect == Dialect::Sysml && token.text.starts_with('\'')
    }

    /// Names with dots between. `a['b']` is `a.b`.
    pub fn path(&mut self) -> Result<Vec<String>, Diagnostic> {
        let mut path = Vec::new();
        loop {
            if !matches!(self.tokens.peek().kind, TokenKind::Word | TokenKind::Quoted) {
                return Err(self.tokens.expected("a name"));
            }
            path.push(unquoted(self.tokens.take()));
            while self.tokens.peek().text == "["
                && self.tokens.ahead(1).kind == TokenKind::Quoted
                && self.tokens.ahead(2).text == "]"
            {
                path.push(unquoted(self.tokens.ahead(1)));
                self.tokens.position += 3;
            }
            if !self.tokens.accept(".") && !self.tokens.accept("::") {
                return Ok(path);
            }
        }
    }

    fn call(&mut self, name: &str, at: Token<'a>) -> Result<Parsed, Diagnostic> {
        if name == "In" || name == "isStateActive" && self.dialect != Dialect::Script {
            let token = self.tokens.peek();
            if self.dialect == Dialect::Script && token.kind != TokenKind::Quoted {
                return Err(self
                    .tokens
                    .error(token, "`In` is supported only with a string constant"));
            }
            let path = self.path()?;
            let state = self.scope.state(&path).map_err(|why| self.tokens.error(token, why))?;
            self.tokens.expect(")")?;
            return Ok(plain(
                state.map_or(Expression::Constant(Constant::Truth(false)), Expression::In),
            ));
        }
        let mut operands = vec![self.expression()?];
        while self.tokens.accept(",") {
            operands.push(self.expression()?);
        }
        self.tokens.expect(")")?;
        let function = if self.dialect == Dialect::Script {
            name.strip_prefix("Math.")
        } else {
            name.rsplit('.').next()
        };
        let operator = match (function.unwrap_or_default(), &mut operands[..]) {
            ("abs", [_]) => Operator::Absolute,
            ("min", [_, _]) => Operator::Minimum,
            ("max", [_, _]) => Operator::Maximum,
            (
                "floor",
                [
                    Parsed(
                        Logic::Atom(Condition(Expression::Apply(operator @ Operator::Divide, ..))),
                        _,
                    ),
                ],
            ) => {
                *operator = Operator::FloorDivide;
                Operator::ToNumber
            }
            ("floor", [_]) => Operator::ToNumber,
            (word @ ("eventually" | "mustAlways"), [_]) if self.dialect == Dialect::Sysml => {
                let Parsed(logic, depth) = operands.remove(0);
                return self.nested(
                    logic.under(if word == "eventually" { "EF" } else { "AG" }),
                    depth,
                    at,
                );
            }
            _ => {
                return Err(self
                    .tokens
                    .error(at, format!("the function `{name}` is not supported")));
            }
        };
        self.apply(operator, operands, at)
    }
}

impl<'a> Grammar<'a> for Parser<'a, '_> {
    type Value = Parsed;
    /// With the middle operand of `?:`.
    type Operator = (Token<'a>, Option<Parsed>);

    fn tokens(&mut self) -> &mut Tokens<'a> {
        self.tokens
    }

    fn prefix(&mut self) -> Result<Option<(Self::Operator, u8)>, Diagnostic> {
        let (next, is_property) = (self.tokens.ahead(1), self.dialect == Dialect::Property);
        let has_operand = match next.kind {
            TokenKind::Symbol => ["(", "[", "!"].contains(&next.text),
            kind => kind != TokenKind::End && !["U", "and", "or"].contains(&next.text),
        };
        let level = match self.tokens.peek().text {
            "!" | "-" | "+" => 11,
            "typeof" if self.dialect != Dialect::Sysml => 11,
            "not" if self.dialect != Dialect::Script => 11,
            word if is_property && has_operand && TEMPORAL_PREFIXES.contains(&word) => 6,
            _ => return Ok(None),
        };
        Ok(Some(((self.tokens.take(), None), level)))
    }

    fn atom(&mut self) -> Result<Parsed, Diagnostic> {
        let token = self.tokens.peek();
        if self.is_name(token) && !["true", "false", "null"].contains(&token.text) {
            let path = self.path()?;
            if self.tokens.accept("(") {
                return self.call(&path.join("."), token);
            }
            return self.scope.value(&path).map(plain).map_err(|why| self.tokens.error(token, why));
        } else if self.dialect == Dialect::Property && self.tokens.accept("[") {
            let inner = self.expression()?;
            return self.tokens.expect("]").map(|_| inner);
        }
        let constant = match (token.kind, token.text) {
            (TokenKind::Word, "null") => Constant::Null,
            (TokenKind::Word, word) => Constant::Truth(word == "true"),
            (TokenKind::Quoted, _) => Constant::Text(unquoted(token).into()),
            (TokenKind::Number, digits) => {
                let whole = digits
                    .split_once('.')
                    .filter(|parts| parts.1.bytes().all(|digit| digit == b'0'))
                    .map_or(digits, |parts| parts.0);
                let number = whole
                    .strip_prefix("0x")
                    .map_or_else(|| whole.parse(), |hex| i64::from_str_radix(hex, 16));
                let is_octal =
                    whole.len() > 1 && whole.starts_with('0') && !whole.starts_with("0x");
                let number = number.ok().filter(|&number| number <= LARGEST_NUMBER && !is_octal);
                Constant::Number(number.ok_or_else(|| {
                    self.tokens.error(
                        token,
                        format!("only integers up to 2^53 are supported, not `{digits}`"),
                    )
                })?)
            }
            (_, "[") => return Err(self.tokens.error(token, "arrays are not supported")),
            (_, "{") => return Err(self.tokens.error(token, "objects are not supported")),
            _ => return Err(self.tokens.expected("an expression")),
        };
        self.tokens.take();
        Ok(plain(Expression::Constant(constant)))
    }

    fn postfix(&mut self, operand: Parsed) -> Result<Parsed, Diagnostic> {
        Ok(operand)
    }

    fn infix(&mut self) -> Result<Option<(Self::Operator, u8, Grouping)>, Diagnostic> {
        let (has_words, is_property) =
            (self.dialect != Dialect::Script, self.dialect == Dialect::Property);
        let (level, grouping) = match self.tokens.peek().text {
            "U" if is_property => (0, Grouping::Right),
            "?" => {
                let (token, middle) = (self.tokens.take(), self.expression()?);
                return self
                    .tokens
                    .expect(":")
                    .map(|_| Some(((token, Some(middle)), 1, Grouping::Right)));
            }
            "->" if is_property => (2, Grouping::Right),
            "implies" if has_words => (2, Grouping::Right),
            "||" => (3, Grouping::Left),
            "or" | "|" if has_words => (3, Grouping::Left),
            "xor" if has_words => (4, Grouping::Left),
            "&&" => (5, Grouping::Left),
            "and" | "&" if has_words => (5, Grouping::Left),
            "==" | "!=" | "===" | "!==" => (7, Grouping::Left),
            "=" if is_property => (7, Grouping::Left),
            "<" | "<=" | ">" | ">=" => (8, Grouping::Left),
            "+" | "-" => (9, Grouping::Left),
            "*" | "/" | "%" => (10, Grouping::Left),
            _ => return Ok(None),
        };
        Ok(Some(((self.tokens.take(), None), level, grouping)))
    }

    fn unary(&mut self, (token, _): Self::Operator, operand: Parsed) -> Result<Parsed, Diagnostic> {
        let operator = match token.text {
            "!" | "not" => Operator::Not,
            "-" => Operator::Negate,
            "+" => Operator::ToNumber,
            "typeof" => Operator::TypeOf,
            prefix => return self.nested(operand.0.under(prefix), operand.1, token),
        };
        self.apply(operator, vec![operand], token)
    }

    fn binary(
        &mut self,
        (token, middle): Self::Operator,
        left: Parsed,
        right: Parsed,
    ) -> Result<Parsed, Diagnostic> {
        let not = |operand| self.apply(Operator::Not, vec![operand], token);
        let (operator, operands) = match token.text {
            "U" => {
                return self.nested(
                    Logic::Until(Box::new([left.0, right.0])),
                    left.1.max(right.1),
                    token,
                );
            }
            "?" => {
                (Operator::Conditional, [left].into_iter().chain(middle).chain([right]).collect())
            }
            "->" | "implies" => (Operator::Or, vec![not(left)?, right]),
            "!=" | "xor" => return not(self.apply(Operator::Equal, vec![left, right], token)?),
            "!==" => return not(self.apply(Operator::Identical, vec![left, right], token)?),
            ">" => (Operator::Less, vec![right, left]),
            ">=" => (Operator::LessEqual, vec![right, left]),
            text => {
                let operator = match text {
                    "||" | "or" | "|" => Operator::Or,
                    "&&" | "and" | "&" => Operator::And,
                    "==" | "=" => Operator::Equal,
                    "===" => Operator::Identical,
                    "<" => Operator::Less,
                    "<=" => Operator::LessEqual,
                    "+" => Operator::Add,
                    "-" => Operator::Subtract,
                    "*" => Operator::Multiply,
                    "/" => Operator::Divide,
                    _ => Operator::Remainder,
                };
                (operator, vec![left, right])
            }
        };
        self.apply(operator, operands, token)
    }
}
