//! Splitting text into tokens, and the cursor with which parsers walk them.

use crate::{Diagnostic, Source};

/// How deep a parser may recurse. Parentheses and chains of operators do not count.
const MAX_NESTING: usize = 256;

/// A place in a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The first byte.
    pub offset: usize,
    /// The line, counted from 1.
    pub line: usize,
}

/// The spelling of a language's tokens. Comments are those of C.
pub struct Lexicon {
    /// Operators and punctuation. The longest that fits is taken.
    pub symbols: &'static [&'static str],
    /// What a word may hold besides letters, digits and underscores.
    pub word_characters: &'static str,
}

/// The classes of token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A name or a keyword.
    Word,
    /// A word that starts with a digit.
    Number,
    /// One of the lexicon's symbols.
    Symbol,
    /// Text in double quotes, which the token's text includes.
    Quoted,
    /// The end of the input.
    End,
}

/// A piece of the input.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    /// Its class.
    pub kind: TokenKind,
    /// Its spelling.
    pub text: &'a str,
    /// Its place.
    pub span: Span,
}

/// The tokens of a source, and a position among them.
pub struct Tokens<'a> {
    source: &'a Source,
    tokens: Vec<Token<'a>>,
    /// The index of the next token. A parser may set it to one that it has seen before.
    pub position: usize,
    nesting: usize,
}

impl Lexicon {
    /// The class and length of what `rest` starts with; no class for blanks and comments.
    pub fn scan(&self, rest: &str, first: char) -> Result<(Option<TokenKind>, usize), String> {
        let run = |part: &dyn Fn(char) -> bool| rest.find(|next| !part(next)).unwrap_or(rest.len());
        let in_word = |next: char| {
            next.is_ascii_alphanumeric() || next == '_' || self.word_characters.contains(next)
        };
        Ok(if first.is_whitespace() {
            (None, run(&char::is_whitespace))
        } else if rest.starts_with("//") {
            (None, run(&|next| next != '\n' && next != '\r'))
        } else if let Some(comment) = rest.strip_prefix("/*") {
            (None, comment.find("*/").ok_or("this comment never ends")? + 4)
        } else if let Some(quoted) = rest.strip_prefix('"') {
            (Some(TokenKind::Quoted), quoted.find('"').ok_or("this quotation never ends")? + 2)
        } else if first.is_ascii_digit() {
            (Some(TokenKind::Number), run(&|next| next.is_ascii_alphanumeric()))
        } else if in_word(first) {
            (Some(TokenKind::Word), run(&in_word))
        } else {
            let fitting = self.symbols.iter().filter(|&symbol| rest.starts_with(symbol));
            let length = fitting.map(|symbol| symbol.len()).max();
            (
                Some(TokenKind::Symbol),
                length.ok_or_else(|| format!("unexpected character {first:?}"))?,
            )
        })
    }
}

impl<'a> Tokens<'a> {
    /// Splits `source`.
    pub fn new(source: &'a Source, lexicon: &Lexicon) -> Result<Self, Diagnostic> {
        Self::scanned(source, |rest, first| lexicon.scan(rest, first))
    }

    /// Splits `source` with a language's own `scan`, which does what [`Lexicon::scan`] does.
    pub fn scanned(
        source: &'a Source,
        scan: impl Fn(&str, char) -> Result<(Option<TokenKind>, usize), String>,
    ) -> Result<Self, Diagnostic> {
        let text = source.text()?;
        let (mut tokens, mut span) = (Vec::new(), Span { offset: 0, line: 1 });
        let mut end = span;
        while let Some(first) = text[span.offset..].chars().next() {
            let rest = &text[span.offset..];
            let (kind, length) = scan(rest, first).map_err(|why| source.error(span.offset, why))?;
            let text = &rest[..length];
            tokens.extend(kind.map(|kind| Token { kind, text, span }));
            span =
                Span { offset: span.offset + length, line: span.line + text.matches('\n').count() };
            end = if kind.is_some() { span } else { end };
        }
        tokens.push(Token { kind: TokenKind::End, text: "", span: end });
        Ok(Self { source, tokens, position: 0, nesting: 0 })
    }

    /// The next token.
    pub fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    /// The token that comes `distance` after the next.
    pub fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    /// The token that was taken last, or else the first.
    pub fn previous(&self) -> Token<'a> {
        self.tokens[self.position.saturating_sub(1).min(self.tokens.len() - 1)]
    }

    /// Takes the next token.
    pub fn take(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += 1;
        token
    }

    /// Takes the next token if it is spelled `text`.
    pub fn accept(&mut self, text: &str) -> bool {
        let found = self.peek().text == text;
        self.position += usize::from(found);
        found
    }

    /// Takes the next token, which must be spelled `text`.
    pub fn expect(&mut self, text: &str) -> Result<Token<'a>, Diagnostic> {
        if self.peek().text != text {
            return Err(self.expected(&format!("`{text}`")));
        }
        Ok(self.take())
    }

    /// Takes the next token, which must be of `kind`. A message calls it `what`.
    pub fn expect_kind(&mut self, kind: TokenKind, what: &str) -> Result<Token<'a>, Diagnostic> {
        if self.peek().kind != kind {
            return Err(self.expected(what));
        }
        Ok(self.take())
    }

    /// The tokens that were taken from `start` on, on one line that is cut after `length`.
    pub fn text_since(&self, start: usize, length: usize) -> String {
        let (mut text, mut reached) = (String::new(), usize::MAX);
        for token in self.tokens.iter().take(self.position).skip(start) {
            if text.len() >= length {
                return text + " ...";
            }
            text.extend((token.span.offset > reached).then_some(' '));
            text += token.text;
            reached = token.span.offset + token.text.len();
        }
        text
    }

    /// The message that `what` should come next.
    pub fn expected(&self, what: &str) -> Diagnostic {
        let found = self.peek();
        let shown = match found.kind {
            TokenKind::End => "the end of the input".to_owned(),
            _ => format!("`{:.40}`", found.text),
        };
        self.error(found, format!("expected {what}, found {shown}"))
    }

    /// A message that points at `token`.
    pub fn error(&self, token: Token<'_>, message: impl Into<String>) -> Diagnostic {
        self.source.error(token.span.offset, message)
    }

    /// Called before a parser recurses, so that no input overflows the stack.
    pub fn descend(&mut self) -> Result<(), Diagnostic> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(self.error(self.peek(), format!("nested more than {MAX_NESTING} deep")));
        }
        Ok(())
    }

    /// Called when the recursion that [`Self::descend`] allowed has returned.
    pub fn ascend(&mut self) {
        self.nesting -= 1;
    }
}
