//! The tokens of one line.

use super::{At, Refusal};
use std::fmt;
use std::sync::Arc;

const KEYWORDS: &str = "AFTER ALT AND ANY AT BITAND BITNOT BITOR BOOL BYTE BYTESIN CASE CHAN DATA \
    ELSE FALSE FOR FROM FUNCTION IF IN INITIAL INLINE INT INT16 INT32 INT64 IS MINUS MOSTNEG \
    MOSTPOS NOT OF OFFSETOF OR PACKED PAR PLACE PLACED PLUS PORT PRI PROC PROCESSOR PROTOCOL \
    REAL32 REAL64 RECORD REM RESHAPES RESULT RETYPES ROUND SEQ SIZE SKIP STEP STOP TIMER TIMES \
    TRUE TRUNC TYPE VAL VALOF VECSPACE WHILE WORKSPACE";
const SYMBOLS: [&str; 32] = [
    ":=", "::", "<=", ">=", "<>", "<<", ">>", "><", "/\\", "\\/", "##", "??", "+", "-", "*", "/",
    "\\", "=", "<", ">", "~", "(", ")", "[", "]", ",", ";", ":", "&", "?", "!", "|",
];
/// What a claim may hold besides the tokens of a program.
const CLAIM_MARKS: [&str; 5] = ["always", "eventually", "can-reach", "leads-to", "@"];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    /// The start of a line that does not continue another. Its column is the indentation.
    Line,
    /// A keyword or a symbol.
    Mark(&'static str),
    Name(Arc<str>),
    Integer {
        value: u64,
        hexadecimal: bool,
    },
    Real(Arc<str>),
    Character(u8),
    Text(Arc<[u8]>),
    End,
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line => out.write_str("the end of the line"),
            Self::Mark(mark) => write!(out, "`{mark}`"),
            Self::Name(text) | Self::Real(text) => write!(out, "`{text}`"),
            Self::Integer { value, .. } => write!(out, "`{value}`"),
            Self::Character(_) => out.write_str("a character"),
            Self::Text(_) => out.write_str("a string"),
            Self::End => out.write_str("the end of the file"),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    pub at: At,
    pub column: u32,
}

impl Token {
    pub fn is(&self, mark: &str) -> bool {
        matches!(self.kind, Kind::Mark(own) if own == mark)
    }
}

/// A cursor in one file.
pub(crate) struct Lexer<'a> {
    text: &'a str,
    pub at: At,
    pub column: u32,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str, file: u32) -> Self {
        Self { text, at: At { file, offset: 0, line: 1 }, column: 0 }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at.offset as usize..]
    }

    pub fn is_done(&self) -> bool {
        self.rest().is_empty()
    }

    pub fn rest_of_line(&self) -> &'a str {
        self.rest().split('\n').next().unwrap_or_default()
    }

    pub fn advance(&mut self, bytes: usize) {
        self.at.offset += bytes as u32;
        self.column += bytes as u32;
    }

    pub fn next_line(&mut self) {
        self.advance((self.rest_of_line().len() + 1).min(self.rest().len()));
        (self.at.line, self.column) = (self.at.line + 1, 0);
    }

    /// A tab goes to the next multiple of eight columns, as it does for KRoC.
    pub fn skip_blanks(&mut self) {
        while let Some(blank @ (b' ' | b'\t' | b'\x0c')) = self.rest().bytes().next() {
            self.advance(1);
            if blank == b'\t' {
                self.column = self.column.next_multiple_of(8);
            }
        }
    }

    fn take(&mut self, belongs: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.bytes().take_while(|&byte| belongs(byte)).count();
        self.advance(length);
        &rest[..length]
    }

    /// Reads tokens up to a comment or the end of the line.
    pub fn tokens(&mut self, in_claim: bool, out: &mut Vec<Token>) -> Result<(), Refusal> {
        loop {
            self.skip_blanks();
            let (rest, at, column) = (self.rest(), self.at, self.column);
            if rest.is_empty() || rest.starts_with('\n') || rest.starts_with("--") {
                return Ok(());
            }
            out.push(Token { kind: self.token(in_claim)?, at, column });
        }
    }

    fn token(&mut self, in_claim: bool) -> Result<Kind, Refusal> {
        let (rest, at) = (self.rest(), self.at);
        let is_claim_mark = |mark: &&str| {
            rest.strip_prefix(mark)
                .is_some_and(|after| *mark == "@" || !after.bytes().next().is_some_and(is_in_name))
        };
        let first = rest.as_bytes()[0];
        let mut mark = CLAIM_MARKS.into_iter().filter(|_| in_claim).find(is_claim_mark);
        if first.is_ascii_punctuation() {
            mark = mark.or_else(|| SYMBOLS.into_iter().find(|symbol| rest.starts_with(symbol)));
        }
        if let Some(mark) = mark {
            self.advance(mark.len());
            return Ok(Kind::Mark(mark));
        }
        match first {
            b'a'..=b'z' => Ok(Kind::Name(self.take(is_in_name).into())),
            b'A'..=b'Z' => {
                let word = self.take(is_in_name);
                let keyword = KEYWORDS.split(' ').find(|&keyword| keyword == word);
                Ok(keyword.map_or_else(|| Kind::Name(word.into()), Kind::Mark))
            }
            b'0'..=b'9' => self.number(),
            b'#' => {
                self.advance(1);
                let value = u64::from_str_radix(self.take(|byte| byte.is_ascii_alphanumeric()), 16)
                    .map_err(|_| at.refuse("expected up to 16 hexadecimal digits after `#`"))?;
                Ok(Kind::Integer { value, hexadecimal: true })
            }
            b'"' => Ok(Kind::Text(self.quoted(b'"')?.into())),
            b'\'' => match self.quoted(b'\'')?[..] {
                [byte] => Ok(Kind::Character(byte)),
                _ => Err(at.refuse("a character literal holds one byte")),
            },
            _ => {
                let character = rest.chars().next().unwrap_or_default();
                Err(at.refuse(format!("unexpected character `{character}`")))
            }
        }
    }

    fn number(&mut self) -> Result<Kind, Refusal> {
        let (rest, at) = (self.rest(), self.at);
        let digits = self.take(|byte| byte.is_ascii_digit());
        if !self.rest().starts_with('.') {
            let value = digits.parse().map_err(|_| at.refuse("this number is too large"))?;
            return Ok(Kind::Integer { value, hexadecimal: false });
        }
        self.advance(1);
        self.take(|byte| byte.is_ascii_digit());
        if self.rest().starts_with('E') {
            self.advance(1);
            self.advance(usize::from(self.rest().starts_with(['+', '-'])));
            self.take(|byte| byte.is_ascii_digit());
        }
        Ok(Kind::Real(rest[..(self.at.offset - at.offset) as usize].into()))
    }

    fn quoted(&mut self, quote: u8) -> Result<Vec<u8>, Refusal> {
        let (start, mut bytes, mut counts) = (self.at, Vec::new(), false);
        self.advance(1);
        loop {
            bytes.extend(self.take(|byte| ![quote, b'*', b'\n'].contains(&byte)).bytes());
            let at = self.at;
            let (byte, length) = match self.rest().as_bytes() {
                [] | [b'\n', ..] => return Err(start.refuse("this quotation is never closed")),
                [b'*', b'c' | b'C', ..] => (b'\r', 2),
                [b'*', b'n' | b'N', ..] => (b'\n', 2),
                [b'*', b't' | b'T', ..] => (b'\t', 2),
                [b'*', b's' | b'S', ..] => (b' ', 2),
                [b'*', own @ (b'\'' | b'"' | b'*'), ..] => (*own, 2),
                [b'*', b'l' | b'L', ..] if bytes.is_empty() && quote == b'"' => {
                    counts = true;
                    (0, 2)
                }
                [b'*', b'#', ..] => {
                    let digits = self.rest().get(2..4).unwrap_or_default();
                    let byte = u8::from_str_radix(digits, 16);
                    (byte.map_err(|_| at.refuse("`*#` takes two hexadecimal digits"))?, 4)
                }
                [b'*', ..] if self.rest_of_line().trim_end() == "*" => {
                    self.next_line();
                    self.skip_blanks();
                    if !self.rest().starts_with('*') {
                        return Err(self.at.refuse("a broken string goes on after a `*`"));
                    }
                    self.advance(1);
                    continue;
                }
                [b'*', ..] => return Err(at.refuse("unknown escape; an asterisk is written `**`")),
                _ => break,
            };
            bytes.push(byte);
            self.advance(length);
        }
        self.advance(1);
        if counts {
            bytes[0] = u8::try_from(bytes.len() - 1)
                .map_err(|_| start.refuse("`*l` cannot count more than 255 bytes"))?;
        }
        Ok(bytes)
    }
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'_'
}
