//! Input files, and messages that point into them.

use std::collections::BTreeSet;
use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// The most bytes of one input file.
const LARGEST_FILE: u64 = 1 << 30;
/// How many characters of a long line a message shows on each side of the caret.
const EXCERPT: usize = 60;

static PATHS_READ: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// A refusal of the user's input, with its place and cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    place: String,
    message: String,
    excerpt: String,
}

impl Diagnostic {
    /// A message about a whole file or a command-line argument.
    pub fn about(place: impl fmt::Display, message: impl Into<String>) -> Self {
        Self { place: place.to_string(), message: message.into(), excerpt: String::new() }
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: error: {}{}", self.place, self.message, self.excerpt)
    }
}

impl std::error::Error for Diagnostic {}

/// A named input. Offsets count bytes from the start, after any byte-order mark.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    bytes: Vec<u8>,
}

impl Source {
    /// An input held in memory.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        let mut bytes = bytes.into();
        if bytes.starts_with("\u{feff}".as_bytes()) {
            bytes.drain(..3);
        } else if let [order @ 0xff, 0xfe, rest @ ..] | [order @ 0xfe, 0xff, rest @ ..] = &bytes[..]
        {
            // UTF-16, as Windows programs save "Unicode".
            let unit = if *order == 0xff { u16::from_le_bytes } else { u16::from_be_bytes };
            let units: Vec<u16> = rest.as_chunks().0.iter().map(|&pair| unit(pair)).collect();
            bytes = String::from_utf16_lossy(&units).into_bytes();
        }
        Self { name: name.into(), bytes }
    }

    /// Reads a file.
    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        PATHS_READ.lock().unwrap_or_else(PoisonError::into_inner).insert(path.into());
        let read = || {
            let (file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
            // A pipe or a device has no length.
            let length = file.metadata()?.len();
            if length <= LARGEST_FILE {
                bytes.reserve(length as usize);
                file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?;
            }
            match length.max(bytes.len() as u64) {
                ..=LARGEST_FILE => Ok(Self::new(path.display().to_string(), bytes)),
                _ => Err(std::io::Error::other("the file is larger than 1 GiB")),
            }
        };
        read().map_err(|error| Diagnostic::about(path.display(), format!("cannot read: {error}")))
    }

    /// Every path that this process has given to [`Self::read`], so that no output need replace an
    /// input, even one that only another input names.
    pub fn paths_read() -> BTreeSet<PathBuf> {
        PATHS_READ.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// This input with every byte that is not UTF-8 replaced, so that [`Self::text`] is whole, and
    /// with every line ending in `\n`, so that no comment swallows the lines after it.
    #[must_use]
    pub fn into_text(self) -> Self {
        let text = String::from_utf8_lossy(&self.bytes).replace("\r\n", "\n").replace('\r', "\n");
        Self { bytes: text.into_bytes(), ..self }
    }

    /// The name that messages show.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The content.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The content as text. Fails on bytes that are not UTF-8; [`Self::into_text`] removes those.
    pub fn text(&self) -> Result<&str, Diagnostic> {
        std::str::from_utf8(&self.bytes)
            .map_err(|error| self.error(error.valid_up_to(), "not UTF-8 text"))
    }

    /// The line, counted from 1, that holds `offset`.
    pub fn line(&self, offset: usize) -> usize {
        1 + self.bytes[..offset.min(self.bytes.len())].iter().filter(|&&byte| byte == b'\n').count()
    }

    /// A message that shows the line at `offset` with a caret under it.
    pub fn error(&self, offset: usize, message: impl Into<String>) -> Diagnostic {
        let (before, after) = self.bytes.split_at(offset.min(self.bytes.len()));
        let before = printable(before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default());
        let after = printable(after.split(|&byte| byte == b'\n').next().unwrap_or_default());
        let shown = &before[before.len().saturating_sub(EXCERPT)..];
        let text: String = shown.iter().chain(after.iter().take(EXCERPT)).collect();
        Diagnostic {
            place: format!("{}:{}:{}", self.name, self.line(offset), before.len() + 1),
            message: message.into().chars().map(printable_character).collect(),
            excerpt: format!("\n  {}\n  {}^", text.trim_end(), " ".repeat(shown.len())),
        }
    }

    /// A message about a part of the input that is not text.
    pub fn error_at_byte(&self, offset: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::about(format!("{}: byte {offset}", self.name), message)
    }
}

fn printable(bytes: &[u8]) -> Vec<char> {
    String::from_utf8_lossy(bytes).chars().map(printable_character).collect()
}

/// Control characters would move the caret, or drive the user's terminal.
fn printable_character(character: char) -> char {
    if character.is_control() { ' ' } else { character }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_caret_counts_characters() {
        let source = Source::new("a.txt", "\u{feff}one\r\n\té x\r\n");
        assert_eq!(source.error(9, "no x").to_string(), "a.txt:2:4: error: no x\n   é x\n     ^");
    }

    #[test]
    fn utf_16_with_a_mark_is_text() {
        for bytes in [[0xff, 0xfe, 0xe9, 0, b'x', 0], [0xfe, 0xff, 0, 0xe9, 0, b'x']] {
            assert_eq!(Source::new("a", bytes).text(), Ok("éx"));
        }
    }

    #[test]
    fn a_long_line_is_cut_around_the_caret() {
        let source = Source::new("a", "x".repeat(10_000));
        let message = source.error(5000, "here").to_string();
        assert!(message.starts_with("a:1:5001: ") && message.len() < 300);
    }
}
