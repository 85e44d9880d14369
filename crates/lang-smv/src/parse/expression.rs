//! Expressions and formulas, with NuSMV's precedence.

use super::Parser;
use crate::number::word_width;
use crate::syntax::{Connective, Form, Id, Logic, Read};
use quod_base::{Grammar, Grouping, Token, TokenKind, Tokens};
use quod_term::{IBig, UBig, Value};

const TEMPORAL: u8 = 7;
const TIGHTEST: u8 = 16;
/// Bounded operators are unrolled.
const MAX_BOUND: i128 = 10_000;

/// The functions, each with its number of arguments; 0 stands for any number.
const FUNCTIONS: &[(&str, usize)] = &[
    ("next", 1),
    ("abs", 1),
    ("floor", 1),
    ("min", 2),
    ("max", 2),
    ("count", 0),
    ("toint", 1),
    ("bool", 1),
    ("word1", 1),
    ("signed", 1),
    ("unsigned", 1),
    ("extend", 2),
    ("resize", 2),
    ("sizeof", 1),
    ("uwconst", 2),
    ("swconst", 2),
    ("READ", 2),
    ("WRITE", 3),
    ("CONSTARRAY", 2),
    ("typeof", 1),
];

pub(super) fn is_function(name: &str) -> bool {
    FUNCTIONS.iter().any(|&(known, _)| known == name)
}

/// An operator, with the operand that stands inside it if it is `? :`.
type Operator<'a> = (Token<'a>, Form<'a>, Option<Id>);

impl<'a> Grammar<'a> for Parser<'a, '_> {
    type Value = Id;
    type Operator = Operator<'a>;

    fn tokens(&mut self) -> &mut Tokens<'a> {
        &mut self.tokens
    }

    fn prefix(&mut self) -> Read<Option<(Operator<'a>, u8)>> {
        let token = self.tokens.take();
        let (form, level) = match token.text {
            "!" => (Form::Not, TIGHTEST),
            "-" => (Form::Negate, TIGHTEST),
            "+" if self.tokens.peek().kind == TokenKind::Number => return Ok(None),
            "EX" | "AX" | "EF" | "AF" | "EG" | "AG" if self.is_temporal => {
                (Form::Temporal(Logic::Ctl, None), TEMPORAL)
            }
            "EBF" | "ABF" | "EBG" | "ABG" if self.is_temporal => {
                (Form::Temporal(Logic::Ctl, Some(self.steps("..")?)), TEMPORAL)
            }
            "X" | "Y" | "Z" if self.is_temporal => (Form::Temporal(Logic::Ltl, None), TEMPORAL),
            "F" | "G" | "O" | "H" if self.is_temporal => {
                let steps = self.tokens.accept("[").then(|| self.steps(",")).transpose()?;
                steps.map(|_| self.tokens.expect("]")).transpose()?;
                (Form::Temporal(Logic::Ltl, steps), TEMPORAL)
            }
            _ => {
                self.tokens.position -= 1;
                return Ok(None);
            }
        };
        Ok(Some(((token, form, None), level)))
    }

    fn atom(&mut self) -> Read<Id> {
        if self.at_section() {
            return Err(self.tokens.expected("an expression"));
        }
        let (token, following) = (self.tokens.take(), self.tokens.peek().text);
        let (form, operands) = match token.text {
            "TRUE" | "FALSE" => (Form::Truth(token.text == "TRUE"), Vec::new()),
            "{" | "[" if following != "}" && following != "]" => match token.text {
                "{" => (Form::Set, self.list("}", Self::expression)?),
                _ => (Form::Array, self.list("]", Self::expression)?),
            },
            "case" => {
                let mut operands = Vec::new();
                while operands.is_empty() || !self.tokens.accept("esac") {
                    operands.extend([self.until(":")?, self.until(";")?]);
                }
                (Form::Case, operands)
            }
            "A" | "E" if self.is_temporal && following == "[" => self.quantified()?,
            "CONSTARRAY" if following == "(" && self.tokens.ahead(1).text == "array" => {
                self.tokens.take();
                let kind = self.kind()?;
                self.tokens.expect(",")?;
                (Form::Filled(kind.into()), vec![self.until(")")?])
            }
            _ if token.kind == TokenKind::Word && following == "(" => {
                (Form::Call, self.arguments(token)?)
            }
            _ if token.kind == TokenKind::Word && token.text != "esac" => (Form::Name, Vec::new()),
            _ if token.kind == TokenKind::Number => {
                (literal(token.text).map_err(|why| self.tokens.error(token, why))?, Vec::new())
            }
            _ => {
                self.tokens.position -= 1;
                return Err(self.tokens.expected("an expression"));
            }
        };
        Ok(self.add(token, form, operands))
    }

    fn postfix(&mut self, mut operand: Id) -> Read<Id> {
        loop {
            let token = self.tokens.peek();
            operand = if self.tokens.accept(".") {
                let is_number = self.tokens.peek().kind == TokenKind::Number;
                let field = if is_number { self.tokens.take() } else { self.name()? };
                self.add(field, Form::Field, vec![operand])
            } else if self.tokens.accept("[") {
                let mut operands = vec![operand, self.expression()?];
                operands.extend(self.tokens.accept(":").then(|| self.expression()).transpose()?);
                self.tokens.expect("]")?;
                self.add(
                    token,
                    if operands.len() == 2 { Form::Index } else { Form::Slice },
                    operands,
                )
            } else {
                return Ok(operand);
            };
        }
    }

    fn infix(&mut self) -> Read<Option<(Operator<'a>, u8, Grouping)>> {
        use Connective::*;
        let token = self.tokens.peek();
        let (form, level) = match token.text {
            "->" => (Form::Connective(Implies), 1),
            "<->" => (Form::Connective(Iff), 2),
            "?" => (Form::Case, 3),
            "|" => (Form::Connective(Or), 4),
            "xor" => (Form::Connective(Xor), 4),
            "xnor" => (Form::Connective(Iff), 4),
            "&" => (Form::Connective(And), 5),
            "U" | "V" | "S" | "T" if self.is_temporal && !self.is_quantified => {
                (Form::Temporal(Logic::Ltl, None), 6)
            }
            "=" | "!=" | "<" | "<=" | ">" | ">=" => (Form::Infix, 8),
            "in" => (Form::Infix, 9),
            "union" => (Form::Infix, 10),
            ".." => (Form::Infix, 11),
            "<<" | ">>" => (Form::Infix, 12),
            "+" | "-" => (Form::Infix, 13),
            "*" | "/" | "mod" => (Form::Infix, 14),
            "::" => (Form::Infix, 15),
            _ => return Ok(None),
        };
        self.tokens.take();
        let inner = (token.text == "?").then(|| self.until(":")).transpose()?;
        let grouping =
            if matches!(token.text, "->" | "?") { Grouping::Right } else { Grouping::Left };
        Ok(Some(((token, form, inner), level, grouping)))
    }

    fn unary(&mut self, (token, form, _): Operator<'a>, operand: Id) -> Read<Id> {
        Ok(self.add(token, form, vec![operand]))
    }

    fn binary(&mut self, (token, form, inner): Operator<'a>, left: Id, right: Id) -> Read<Id> {
        Ok(self.add(token, form, [left].into_iter().chain(inner).chain([right]).collect()))
    }
}

impl<'a> Parser<'a, '_> {
    fn arguments(&mut self, function: Token<'a>) -> Read<Vec<Id>> {
        let name = function.text;
        let Some(&(_, count)) = FUNCTIONS.iter().find(|&&(known, _)| known == name) else {
            return Err(self.tokens.error(function, format!("there is no function `{name}`")));
        };
        self.tokens.take();
        let arguments = self.list(")", Self::expression)?;
        if arguments.is_empty() || count > 0 && arguments.len() != count {
            let wanted = ["arguments", "one argument", "two arguments", "three arguments"][count];
            return Err(self.tokens.error(function, format!("`{name}` takes {wanted}")));
        }
        Ok(arguments)
    }

    /// `[a U b]` or `[a BU 2..5 b]`.
    fn quantified(&mut self) -> Read<(Form<'a>, Vec<Id>)> {
        self.tokens.take();
        let outer = std::mem::replace(&mut self.is_quantified, true);
        let way = self.expression()?;
        let steps = self.tokens.accept("BU").then(|| self.steps("..")).transpose()?;
        if steps.is_none() {
            self.tokens.expect("U")?;
        }
        let goal = self.until("]")?;
        self.is_quantified = outer;
        Ok((Form::Temporal(Logic::Ctl, steps), vec![way, goal]))
    }

    fn steps(&mut self, separator: &str) -> Read<(usize, usize)> {
        let bound = |tokens: &mut Tokens<'a>, least: usize| {
            let token = tokens.expect_kind(TokenKind::Number, "a number of steps")?;
            match literal(token.text) {
                Ok(Form::Integer(steps)) if (least as i128..=MAX_BOUND).contains(&steps) => {
                    Ok(steps as usize)
                }
                _ => {
                    Err(tokens.error(token, format!("expected from {least} to {MAX_BOUND} steps")))
                }
            }
        };
        let first = bound(&mut self.tokens, 0)?;
        self.tokens.expect(separator)?;
        Ok((first, bound(&mut self.tokens, first)?))
    }
}

/// An integer, or a word such as `0ub4_1010`, `0sd8_100` or `0h_ff`.
fn literal(text: &str) -> Result<Form<'static>, String> {
    if text.bytes().all(|digit| digit.is_ascii_digit()) {
        let number = text.parse::<u64>().map_err(|_| "this integer has more than 64 bits")?;
        return Ok(Form::Integer(number.into()));
    }
    let malformed = || "expected an integer, or a word such as 0ub4_1010".to_owned();
    let (head, digits) =
        text.strip_prefix('0').and_then(|rest| rest.split_once('_')).ok_or_else(malformed)?;
    let (is_signed, head) = (head.starts_with('s'), head.strip_prefix(['s', 'u']).unwrap_or(head));
    let (base, width) = head.split_at_checked(1).ok_or_else(malformed)?;
    let radix: u32 = match base {
        "b" | "B" => 2,
        "o" | "O" => 8,
        "d" | "D" => 10,
        "h" | "H" => 16,
        _ => return Err(malformed()),
    };
    let digits = digits.replace('_', "");
    let width = match width {
        "" if radix == 10 => return Err("a decimal word needs its width, as in 0ud8_12".into()),
        "" => word_width(digits.len() as i128 * i128::from(radix.ilog2()))?,
        written => word_width(written.parse().unwrap_or(0))?,
    };
    let number = UBig::from_str_radix(&digits, radix).map_err(|_| malformed())?;
    // The least signed word is written as the negative of its size.
    let limit = match is_signed && radix == 10 {
        true => (UBig::ONE << (width as usize - 1)) + UBig::ONE,
        false => UBig::ONE << width as usize,
    };
    if number >= limit {
        return Err(format!("this value does not fit into {width} bits"));
    }
    Ok(Form::Word(Value::bits(width, IBig::from(number)), is_signed))
}
