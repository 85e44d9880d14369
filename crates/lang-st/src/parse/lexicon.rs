//! The spelling of Structured Text and SCL.

use crate::syntax::{Read, key};
use quod_base::{Lexicon, Source, TokenKind, Tokens};
use std::cell::Cell;

pub(super) const ASSERT: &str = "//#ASSERT";

/// This bounds how far the search for the end of an open comment goes.
const DEEPEST_COMMENT: usize = 32;

const LEXICON: Lexicon = Lexicon {
    symbols: &[
        "(", ")", "[", "]", ",", ";", ":", ":=", "=>", "?=", "+=", "-=", "*=", "/=", ".", "..",
        "^", "&", "=", "<>", "<", "<=", ">", ">=", "+", "-", "*", "**", "/", "->",
    ],
    word_characters: "",
};

const BEFORE_OPERAND: &[&str] = &[
    "IF", "ELSIF", "CASE", "FOR", "TO", "BY", "WHILE", "UNTIL", "NOT", "AND", "AND_THEN", "OR",
    "OR_ELSE", "XOR", "MOD",
];

/// Which of SCL's remarks may start at a place. Where none may, its keyword is a name.
#[derive(Clone, Copy)]
struct Remarks {
    region: bool,
    title: bool,
}

pub(super) fn tokens(source: &Source) -> Read<Tokens<'_>> {
    let (has_regions, awaits_operand) =
        (key(source.text()?).contains("END_REGION"), Cell::new(false));
    Tokens::scanned(source, |rest, first| {
        let is_free = !awaits_operand.get();
        let (kind, length) =
            scan(rest, first, Remarks { region: is_free && has_regions, title: is_free })?;
        let text = &rest[..length];
        awaits_operand.set(match kind {
            None => !is_free || text == "#",
            Some(TokenKind::Symbol) => ![";", ":", ")", "]", "^"].contains(&text),
            Some(_) => BEFORE_OPERAND.iter().any(|word| word.eq_ignore_ascii_case(text)),
        });
        Ok((kind, length))
    })
}

/// The class and length of what `rest` starts with. Every literal is a number or is quoted.
fn scan(rest: &str, first: char, remarks: Remarks) -> Result<(Option<TokenKind>, usize), String> {
    let bytes = rest.as_bytes();
    let run = |start: usize, part: &dyn Fn(&[u8]) -> bool| {
        (start..bytes.len()).find(|&end| !part(&bytes[end..])).unwrap_or(bytes.len())
    };
    let line = || rest.find('\n').unwrap_or(rest.len());
    let word =
        run(0, &|tail| tail[0].is_ascii_alphanumeric() || tail[0] == b'_' || !tail[0].is_ascii());
    let is_assertion =
        || rest.get(..ASSERT.len()).is_some_and(|start| start.eq_ignore_ascii_case(ASSERT));
    Ok(match first {
        _ if first.is_whitespace() => (None, first.len_utf8()),
        '/' if is_assertion() => (Some(TokenKind::Symbol), ASSERT.len()),
        '(' if rest.starts_with("(*") => (None, comment(bytes, b"(*", b"*)")?),
        '(' if rest.starts_with("(/*") => (None, comment(bytes, b"(/", b"/)")?),
        '{' => (None, rest.find('}').ok_or("this pragma never ends")? + 1),
        '#' => (None, 1),
        '\'' | '"' => (Some(TokenKind::Quoted), string(bytes, 0)?),
        '%' => {
            let in_address = |tail: &[u8]| {
                tail[0].is_ascii_alphanumeric()
                    || matches!(tail, [b'*', ..] | [b'.', b'0'..=b'9', ..])
            };
            (Some(TokenKind::Word), run(1, &in_address))
        }
        _ if word == 0 => return LEXICON.scan(rest, first),
        _ if matches!(bytes[word..], [b'#', b'\'' | b'"', ..]) => {
            (Some(TokenKind::Quoted), string(bytes, word + 1)?)
        }
        _ if bytes.get(word) == Some(&b'#') => {
            let prefix = rest[..word].to_ascii_uppercase();
            let is_moment = ["D", "LD", "DT", "LDT", "TOD", "LTOD", "DTL"].contains(&&*prefix)
                || prefix.contains("DATE")
                || prefix.contains("DAY");
            let in_literal = |tail: &[u8]| match tail {
                [b'.', next, ..] => next.is_ascii_alphanumeric(),
                [b':', next, ..] => is_moment && next.is_ascii_digit(),
                [b'-' | b'+', next, ..] => {
                    let before = bytes[bytes.len() - tail.len() - 1].to_ascii_uppercase();
                    next.is_ascii_digit()
                        && (is_moment
                            || before == b'#'
                            || before == b'E' && prefix.ends_with("REAL"))
                }
                _ => tail[0].is_ascii_alphanumeric() || b"_#".contains(&tail[0]),
            };
            (Some(TokenKind::Number), run(word, &in_literal))
        }
        '0'..='9' => {
            let digits =
                |start: usize| run(start, &|tail| tail[0].is_ascii_digit() || tail[0] == b'_');
            let whole = digits(0);
            let end = if let [b'.', b'0'..=b'9', ..] = bytes[whole..] {
                digits(whole + 1)
            } else {
                whole
            };
            (
                Some(TokenKind::Number),
                match bytes[end..] {
                    [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => digits(end + 2),
                    [b'e' | b'E', b'0'..=b'9', ..] => digits(end + 1),
                    _ => end,
                },
            )
        }
        // SCL lets any text follow these on their line.
        _ if remarks.region
            && rest[..word].eq_ignore_ascii_case("REGION")
            && !rest[word..].trim_start().starts_with([':', '.', '[', '=', ';', ',', ')']) =>
        {
            let text = &rest[..line()];
            (None, text.find("(/*").unwrap_or(text.len()))
        }
        _ if remarks.region && rest[..word].eq_ignore_ascii_case("END_REGION") => {
            let ends = ["//", "(*", "(/*", ";"].map(|end| rest[..line()].find(end));
            (None, ends.into_iter().flatten().min().unwrap_or(line()))
        }
        _ if remarks.title
            && &rest[..word] == "TITLE"
            && rest[word..].trim_start().starts_with('=') =>
        {
            (None, line())
        }
        _ => (Some(TokenKind::Word), word),
    })
}

/// Comments nest, unless that would leave one open.
fn comment(text: &[u8], open: &[u8], close: &[u8]) -> Result<usize, String> {
    let (mut depth, mut end, mut first_end) = (1, 2, None);
    while let Some(pair) = text.get(end..end + 2).filter(|_| (1..=DEEPEST_COMMENT).contains(&depth))
    {
        first_end = first_end.or((pair == close).then_some(end + 2));
        (depth, end) = if pair == close {
            (depth - 1, end + 2)
        } else if pair == open {
            (depth + 1, end + 2)
        } else {
            (depth, end + 1)
        };
    }
    (depth == 0).then_some(end).or(first_end).ok_or_else(|| "this comment never ends".into())
}

/// The end of the string whose quote is at `start`.
fn string(text: &[u8], start: usize) -> Result<usize, String> {
    let mut end = start + 1;
    loop {
        end += match text.get(end..) {
            Some([b'$', _, ..]) => 2,
            Some([b'\'', b'\'', ..]) if text[start] == b'\'' => 2,
            Some([own, ..]) if *own == text[start] => return Ok(end + 1),
            Some([_, ..]) => 1,
            _ => return Err("this string never ends".into()),
        };
    }
}
