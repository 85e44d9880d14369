//! The spelling of SMV.

use quod_base::{Lexicon, TokenKind};

/// The words that start a section of a module.
pub(crate) const SECTIONS: &[&str] = &[
    "MODULE",
    "VAR",
    "IVAR",
    "FROZENVAR",
    "DEFINE",
    "MDEFINE",
    "CONSTANTS",
    "ASSIGN",
    "INIT",
    "INVAR",
    "TRANS",
    "FAIRNESS",
    "JUSTICE",
    "COMPASSION",
    "SPEC",
    "CTLSPEC",
    "LTLSPEC",
    "INVARSPEC",
    "PSLSPEC",
    "COMPUTE",
    "ISA",
];

/// The other words that some version of NuSMV keeps for itself.
const RESERVED: &str = "NAME CONSTRAINT SIMPWFF NEXTWFF CTLWFF LTLWFF PSLWFF COMPWFF COMPID ITYPE IN \
    MIN MAX MIRROR PRED PREDICATES FUN process array of boolean integer Integer real Real word Word \
    word1 bool toint signed unsigned extend resize sizeof uwconst swconst EX AX EF AF EG AG E F O G H \
    X Y Z A U S V T BU EBF ABF EBG ABG case esac mod next init union in xor xnor self TRUE FALSE count \
    abs max min floor READ WRITE CONSTARRAY typeof running main sin cos tan exp ln pow sqrt pi asin \
    acos atan time";

/// Whether NuSMV may refuse `word` as a name.
pub(crate) fn is_reserved(word: &str) -> bool {
    SECTIONS.contains(&word) || RESERVED.split(' ').any(|reserved| reserved == word)
}

const LEXICON: Lexicon = Lexicon {
    symbols: &[
        "(", ")", "[", "]", "{", "}", ",", ";", ":", ":=", "::", ".", "..", "?", "!", "&", "|",
        "->", "<->", "=", "!=", "<", "<=", ">", ">=", "<<", ">>", "+", "-", "*", "/", "@", "~",
        "^", "%",
    ],
    word_characters: "",
};

/// The class and length of what `rest` starts with. A name may hold `-`, as in `e-1`.
pub(crate) fn scan(rest: &str, first: char) -> Result<(Option<TokenKind>, usize), String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let run = |part: &dyn Fn(&[u8]) -> bool| {
        (1..rest.len()).find(|&end| !part(&rest.as_bytes()[end..])).unwrap_or(rest.len())
    };
    Ok(match first {
        '-' if rest.starts_with("--") => (None, rest.find('\n').unwrap_or(rest.len())),
        '/' if let Some(comment) = rest.strip_prefix("/--") => {
            (None, comment.find("--/").ok_or("this comment never ends")? + 6)
        }
        '/' => (Some(TokenKind::Symbol), 1),
        '#' => return Err("quod runs no preprocessor; run `cpp -P` on the file first".into()),
        '0'..='9' => (Some(TokenKind::Number), run(&|tail| is_plain(tail[0]))),
        'a'..='z' | 'A'..='Z' | '_' => {
            let in_name = |tail: &[u8]| match tail {
                [b'-', b'-' | b'>', ..] => false,
                _ => is_plain(tail[0]) || b"$#-".contains(&tail[0]),
            };
            (Some(TokenKind::Word), run(&in_name))
        }
        _ => return LEXICON.scan(rest, first),
    })
}
