//! The words of a line. Models and witnesses are both lines of words, with `;` before a comment.

use quod_base::{Diagnostic, Source};
use std::str::{FromStr, SplitAsciiWhitespace};

/// A cursor over one line that is not blank.
pub struct Line<'a> {
    source: &'a Source,
    words: SplitAsciiWhitespace<'a>,
    /// The word that was read last, or the end of the line.
    last: &'a str,
    has_symbol: bool,
}

/// The lines of `source` that hold more than a comment.
pub fn lines(source: &Source) -> Result<impl Iterator<Item = Line<'_>>, Diagnostic> {
    let code = source.text()?.lines().map(|line| line.split(';').next().unwrap_or_default().trim());
    Ok(code.filter(|code| !code.is_empty()).map(move |code| Line {
        source,
        words: code.split_ascii_whitespace(),
        last: code,
        has_symbol: false,
    }))
}

impl<'a> Line<'a> {
    /// The offset of the word that was read last.
    pub fn offset(&self) -> usize {
        self.last.as_ptr().addr() - self.source.bytes().as_ptr().addr()
    }

    /// A message about the word that was read last.
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.source.error(self.offset(), message)
    }

    /// The next word, if any.
    pub fn optional(&mut self) -> Option<&'a str> {
        let word = self.words.next();
        self.last = word.unwrap_or(&self.last[self.last.len()..]);
        word
    }

    /// The name that may end a line.
    pub fn symbol(&mut self) -> Option<&'a str> {
        self.has_symbol = true;
        self.optional()
    }

    /// Fails if more than a symbol is left, since that may be a second line joined to this one.
    pub fn finish(&mut self) -> Result<(), Diagnostic> {
        if !self.has_symbol {
            self.symbol();
        }
        self.optional()
            .map_or(Ok(()), |_| Err(self.error("expected the end of the line after one symbol")))
    }

    /// The next word, which must be `what`.
    pub fn word(&mut self, what: &str) -> Result<&'a str, Diagnostic> {
        self.optional().ok_or_else(|| self.error(format!("the line ends where {what} should be")))
    }

    /// The next word as a number.
    pub fn number<T: FromStr>(&mut self, what: &str) -> Result<T, Diagnostic> {
        self.word(what)?.parse().map_err(|_| self.error(format!("expected {what}")))
    }
}
