//! The expressions of `#if`, over values that depend on the switches.

use quod_base::OrderedMap;
use quod_sat::{Aig, Lit};
use std::rc::Rc;

const MAX_NESTING: usize = 256;
/// The most pairs of operands that one operator is applied to.
const MOST_CASES: usize = 1 << 14;

/// From loosest to tightest.
const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// A value of `intmax_t` or `uintmax_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    bits: i64,
    is_unsigned: bool,
}

impl From<bool> for Number {
    fn from(truth: bool) -> Self {
        Self { bits: truth.into(), is_unsigned: false }
    }
}

/// Values, each with the condition for it. `None` is a division by zero.
pub type Cases = Vec<(Option<Number>, Lit)>;

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Name(Rc<str>),
    /// An operator, a number or anything else.
    Text(Rc<str>),
    Value(Rc<Cases>),
}

impl Token {
    pub fn truth(condition: Lit) -> Self {
        Self::Value(Rc::new(truth(condition)))
    }

    pub fn text(&self) -> &str {
        let (Self::Name(text) | Self::Text(text)) = self else { return "" };
        text
    }
}

fn truth(condition: Lit) -> Cases {
    let both = [(Some(true.into()), condition), (Some(false.into()), !condition)];
    both.into_iter().filter(|case| case.1 != Lit::FALSE).collect()
}

pub fn tokens(text: &str) -> Vec<Token> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let in_word = |one: char| one.is_alphanumeric() || one == '_' || one == '$';
        let is_pair = |pair: &&str| pair.len() == 2 && rest.starts_with(pair);
        let length = if in_word(first) {
            rest.find(|one| !in_word(one)).unwrap_or(rest.len())
        } else if first == '\''
            && let Some(end) = rest
                .get(2 + usize::from(rest.starts_with("'\\"))..)
                .and_then(|tail| tail.find('\''))
        {
            end + 3 + usize::from(rest.starts_with("'\\"))
        } else if LEVELS.iter().copied().flatten().chain(&["##"]).any(is_pair) {
            2
        } else {
            first.len_utf8()
        };
        let kind =
            if in_word(first) && !first.is_ascii_digit() { Token::Name } else { Token::Text };
        tokens.push(kind(rest[..length].into()));
        rest = rest[length..].trim_start();
    }
    tokens
}

/// The value of an integer or character constant.
pub fn number(text: &str) -> Option<Number> {
    if let Some(quoted) = text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
        let byte = match quoted.as_bytes() {
            &[only] => only,
            [b'\\', b'x', ..] => u8::from_str_radix(&quoted[2..], 16).ok()?,
            [b'\\', b'0'..=b'7', ..] => u8::from_str_radix(&quoted[1..], 8).ok()?,
            &[b'\\', letter] => {
                b"abtnvfr".iter().position(|&one| one == letter).map_or(letter, |at| 7 + at as u8)
            }
            _ => return None,
        };
        return Some(Number { bits: (byte as i8).into(), is_unsigned: false });
    }
    let lower = text.to_lowercase();
    let digits = lower.trim_end_matches(['u', 'l']);
    let bits = match digits.as_bytes() {
        [b'0', b'x', ..] => u64::from_str_radix(&digits[2..], 16),
        [b'0', b'b', ..] => u64::from_str_radix(&digits[2..], 2),
        [b'0', ..] => u64::from_str_radix(digits, 8),
        _ => digits.parse(),
    };
    bits.ok().map(|bits| Number {
        bits: bits as i64,
        is_unsigned: lower.contains('u') || (bits as i64) < 0,
    })
}

impl Number {
    fn wide(self, is_unsigned: bool) -> i128 {
        if is_unsigned { (self.bits as u64).into() } else { self.bits.into() }
    }

    fn apply(self, operator: &str, other: Self) -> Option<Self> {
        let is_unsigned = self.is_unsigned || other.is_unsigned;
        let (left, right) = (self.wide(is_unsigned), other.wide(is_unsigned));
        let result = match operator {
            "<<" | ">>" => {
                let (value, by) =
                    (self.wide(self.is_unsigned), other.wide(other.is_unsigned).clamp(-64, 64));
                let shifted = if (operator == "<<") == (by >= 0) {
                    value << by.abs()
                } else {
                    value >> by.abs()
                };
                return Some(Self { bits: shifted as i64, ..self });
            }
            "==" => return Some((left == right).into()),
            "!=" => return Some((left != right).into()),
            "<" => return Some((left < right).into()),
            "<=" => return Some((left <= right).into()),
            ">" => return Some((left > right).into()),
            ">=" => return Some((left >= right).into()),
            "|" => left | right,
            "^" => left ^ right,
            "&" => left & right,
            "+" => left + right,
            "-" => left - right,
            "*" => left.wrapping_mul(right),
            "/" => left.checked_div(right)?,
            _ => left.checked_rem(right)?,
        };
        Some(Self { bits: result as i64, is_unsigned })
    }
}

struct Evaluator<'a> {
    rest: &'a [Token],
    aig: &'a mut Aig,
}

/// The conditions under which an expression without macros is true, and divides by zero.
pub fn evaluate(tokens: &[Token], aig: &mut Aig) -> Result<(Lit, Lit), String> {
    let mut evaluator = Evaluator { rest: tokens, aig };
    let cases = evaluator.conditional(0)?;
    match evaluator.rest.first() {
        Some(extra) => Err(format!("expected an operator, found `{}`", extra.text())),
        None => Ok(evaluator.test(&cases)),
    }
}

impl Evaluator<'_> {
    fn accept(&mut self, text: &str) -> bool {
        let is_next = self.rest.first().is_some_and(|token| token.text() == text);
        self.rest = &self.rest[usize::from(is_next)..];
        is_next
    }

    fn expect(&mut self, text: &str) -> Result<(), String> {
        self.accept(text).then_some(()).ok_or_else(|| format!("expected `{text}`"))
    }

    fn test(&mut self, cases: &Cases) -> (Lit, Lit) {
        let mut when = |test: fn(Option<Number>) -> bool| {
            self.aig
                .any(&Vec::from_iter(cases.iter().filter(|case| test(case.0)).map(|case| case.1)))
        };
        (when(|value| value.is_some_and(|number| number.bits != 0)), when(|value| value.is_none()))
    }

    /// Joins the cases that have one value, and drops those that plainly never occur.
    fn merged(&mut self, cases: impl IntoIterator<Item = (Option<Number>, [Lit; 2])>) -> Cases {
        let mut merged = OrderedMap::default();
        for (value, [one, other]) in cases {
            let (both, known) =
                (self.aig.and(one, other), merged.entry(value).or_insert(Lit::FALSE));
            *known = self.aig.or(*known, both);
        }
        merged.into_iter().filter(|case| case.1 != Lit::FALSE).collect()
    }

    fn conditional(&mut self, depth: usize) -> Result<Cases, String> {
        let condition = self.binary(0, depth)?;
        if !self.accept("?") {
            return Ok(condition);
        }
        let then = self.conditional(depth + 1)?;
        self.expect(":")?;
        let (otherwise, (is_true, fails)) = (self.conditional(depth + 1)?, self.test(&condition));
        let is_unsigned =
            then.iter().chain(&otherwise).any(|case| case.0.is_some_and(|one| one.is_unsigned));
        let branches = [
            (then, is_true),
            (otherwise, self.aig.and(!is_true, !fails)),
            (vec![(None, Lit::TRUE)], fails),
        ];
        let cases = branches.into_iter().flat_map(|(cases, taken)| {
            cases.into_iter().map(move |(value, when)| {
                (value.map(|one| Number { is_unsigned, ..one }), [when, taken])
            })
        });
        Ok(self.merged(cases))
    }

    /// An expression whose operators have at least the level `lowest`.
    fn binary(&mut self, lowest: usize, depth: usize) -> Result<Cases, String> {
        let mut left = self.unary(depth)?;
        while let Some((token, rest)) = self.rest.split_first()
            && let Some(level) =
                (lowest..LEVELS.len()).find(|&level| LEVELS[level].contains(&token.text()))
        {
            self.rest = rest;
            let right = self.binary(level + 1, depth + 1)?;
            if left.len() * right.len() > MOST_CASES {
                return Err("the expression has too many values".into());
            }
            left = if level <= 1 {
                let ((one, first_fails), (other, second_fails)) =
                    (self.test(&left), self.test(&right));
                let result =
                    if level == 0 { self.aig.or(one, other) } else { self.aig.and(one, other) };
                let second_fails = self.aig.and(one ^ (level == 0), second_fails);
                let fails = self.aig.or(first_fails, second_fails);
                let values = truth(result).into_iter().map(|(value, when)| (value, [when, !fails]));
                self.merged(values.chain([(None, [fails; 2])]))
            } else {
                let pairs = left.iter().flat_map(|one| right.iter().map(move |other| (one, other)));
                let result =
                    |one: Option<Number>, other: Option<Number>| one?.apply(token.text(), other?);
                self.merged(pairs.map(|(one, other)| (result(one.0, other.0), [one.1, other.1])))
            };
        }
        Ok(left)
    }

    fn unary(&mut self, depth: usize) -> Result<Cases, String> {
        let (token, rest) = self.rest.split_first().ok_or("the expression ends too early")?;
        self.rest = rest;
        let change: fn(Number) -> Number = match token {
            _ if depth > MAX_NESTING => return Err(format!("nested more than {MAX_NESTING} deep")),
            Token::Value(cases) => return Ok(cases.to_vec()),
            Token::Name(name) if self.accept("(") => {
                return Err(format!("`{name}` is not a macro with arguments"));
            }
            Token::Name(_) => return Ok(truth(Lit::FALSE)),
            Token::Text(text) => match &text[..] {
                "(" => {
                    let inner = self.conditional(depth + 1)?;
                    return self.expect(")").map(|()| inner);
                }
                "+" => |one| one,
                "-" => |one| Number { bits: one.bits.wrapping_neg(), ..one },
                "~" => |one| Number { bits: !one.bits, ..one },
                "!" => |one| (one.bits == 0).into(),
                _ => {
                    return Ok(vec![(
                        Some(number(text).ok_or(format!("expected a number, found `{text}`"))?),
                        Lit::TRUE,
                    )]);
                }
            },
        };
        let operand = self.unary(depth + 1)?;
        Ok(self.merged(operand.into_iter().map(|(value, when)| (value.map(change), [when; 2]))))
    }
}
