//! The spelling of CSPm.

use quod_base::{Lexicon, TokenKind};

pub(super) const KEYWORDS: &[&str] = &[
    "and",
    "assert",
    "channel",
    "datatype",
    "else",
    "endmodule",
    "exports",
    "external",
    "if",
    "include",
    "instance",
    "let",
    "module",
    "nametype",
    "not",
    "or",
    "print",
    "subtype",
    "then",
    "transparent",
    "within",
];

const LEXICON: Lexicon = Lexicon {
    symbols: &[
        "(", ")", "{", "}", "[", "]", "{|", "|}", "[|", "|]", "|>", "[[", "]]", "[+", "+]", "/+",
        "+\\", ",", ";", ":", "::", ":[", ".", "..", "?", "!", "$", "&", "@", "@@", "#", "^", "+",
        "-", "*", "/", "%", "=", "==", "!=", "<", "<=", ">", ">=", "->", "=>", "<-", "<->", "|",
        "||", "|||", "|~|", "[]", "[>", "/\\", "\\", "[T=", "[F=", "[FD=", "[R=", "[RD=", "[V=",
        "[VD=",
    ],
    word_characters: "'",
};

/// The class and length of what `rest` starts with.
pub(super) fn scan(rest: &str, first: char) -> Result<(Option<TokenKind>, usize), String> {
    Ok(match first {
        '-' if rest.starts_with("--") => (None, rest.find('\n').unwrap_or(rest.len())),
        '{' if rest.starts_with("{-") => {
            (None, block_comment(rest.as_bytes()).ok_or("this comment never ends")?)
        }
        // A sequence may end right before a comparison.
        '>' if rest.starts_with(">==") => (Some(TokenKind::Symbol), 1),
        '/' if rest.starts_with("//") || rest.starts_with("/*") => (Some(TokenKind::Symbol), 1),
        '\'' => match rest.char_indices().nth(2) {
            Some((end, '\'')) => (Some(TokenKind::Quoted), end + 1),
            _ => return Err("expected one character in quotes".into()),
        },
        _ => return LEXICON.scan(rest, first),
    })
}

/// Block comments nest.
fn block_comment(text: &[u8]) -> Option<usize> {
    let (mut depth, mut end) = (1, 2);
    while depth > 0 {
        (depth, end) = match text.get(end..end + 2)? {
            b"{-" => (depth + 1, end + 2),
            b"-}" => (depth - 1, end + 2),
            _ => (depth, end + 1),
        };
    }
    Some(end)
}
