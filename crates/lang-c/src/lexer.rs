//! Tokens of preprocessed C, each with its place in the file that the user wrote.

use quod_base::{Diagnostic, Map, Source};
use quod_code::Place;
use quod_lower::{marked_name, marked_source};

/// Longest first.
const PUNCTUATORS: [&str; 23] = [
    "<<=", ">>=", "...", "==", "!=", "<=", ">=", "->", "+=", "-=", "*=", "/=", "++", "--", "%=",
    "&=", "|=", "^=", "&&", "||", "<<", ">>", "##",
];
const LONGEST_QUOTE: usize = 72;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Word,
    Number,
    Character,
    Text,
    Punctuator,
    /// The end of one translation unit.
    End,
}

#[derive(Clone, Copy)]
pub(crate) struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub place: Place,
    spaced: bool,
}

/// The tokens of all translation units, one after the other.
#[derive(Default)]
pub(crate) struct Tokens<'a> {
    pub list: Vec<Token<'a>>,
    pub files: Vec<Source>,
    /// Each position from which `#pragma pack` sets the greatest alignment, or lifts it.
    pub packing: Vec<(usize, Option<u64>)>,
    line_starts: Vec<Vec<usize>>,
    numbers: Map<String, u32>,
}

/// GNU's other spellings of keywords.
fn usual_spelling(word: &str) -> &str {
    let Some(rest) = word.strip_prefix("__") else { return word };
    match rest.strip_suffix("__").unwrap_or(rest) {
        plain @ ("const" | "volatile" | "signed" | "restrict" | "inline" | "typeof") => plain,
        "asm" => "__asm__",
        "attribute" => "__attribute__",
        "alignof" => "__alignof__",
        "complex" => "_Complex",
        "thread" => "_Thread_local",
        _ => word,
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

/// The class and length of the token at the start of `text`.
fn scan(text: &str) -> Result<(Class, usize), &'static str> {
    let bytes = text.as_bytes();
    let word = bytes.iter().take_while(|&&byte| is_word_byte(byte)).count();
    let quote = bytes.get(word).filter(|_| matches!(&text[..word], "" | "L" | "u" | "U" | "u8"));
    if let Some(&quote @ (b'"' | b'\'')) = quote {
        let mut end = word + 1;
        while bytes.get(end).ok_or("this quote is never closed")? != &quote {
            end += match bytes[end] {
                b'\n' => return Err("this quote is never closed"),
                b'\\' => 2,
                _ => 1,
            };
        }
        return Ok((if quote == b'"' { Class::Text } else { Class::Character }, end + 1));
    }
    if let [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] = bytes {
        let goes_on = |pair: &&[u8]| {
            is_word_byte(pair[1])
                || matches!(pair, [_, b'.'] | [b'e' | b'E' | b'p' | b'P', b'+' | b'-'])
        };
        return Ok((Class::Number, 1 + bytes.windows(2).take_while(goes_on).count()));
    }
    match PUNCTUATORS.iter().find(|&known| word == 0 && text.starts_with(known)) {
        Some(known) => Ok((Class::Punctuator, known.len())),
        None if word > 0 => Ok((Class::Word, word)),
        None if b"+-*/%&|^~!<>=?:;,.()[]{}".contains(&bytes[0]) => Ok((Class::Punctuator, 1)),
        None => Err("this character is no part of C"),
    }
}

impl<'a> Tokens<'a> {
    /// Adds the translation unit `text`, which is `source` itself or else `preprocessed` from it.
    pub fn add(
        &mut self,
        source: &Source,
        text: &'a str,
        preprocessed: bool,
    ) -> Result<(), Diagnostic> {
        let mut place =
            Place { file: self.file(source.name(), || source.clone()), line: 1, column: 1 };
        let (mut rest, mut line_start, mut spaced, mut first) = (text, 0, false, true);
        let (mut cursor, mut packs) = ((place.file, 0, 0), Vec::new());
        self.packing.push((self.list.len(), None));
        while let Some(&byte) = rest.as_bytes().first() {
            let offset = text.len() - rest.len();
            place.column = (offset - line_start) as u32 + 1;
            let line_length = || rest.find('\n').unwrap_or(rest.len());
            let skipped = match byte {
                b'\\' if rest.starts_with("\\\n") => 2,
                b' ' | b'\t'..=b'\r' => 1,
                b'/' if rest.starts_with("//") => line_length(),
                b'/' if rest.starts_with("/*") => {
                    rest[2..]
                        .find("*/")
                        .ok_or_else(|| self.error_at(place, "this comment is never closed"))?
                        + 4
                }
                b'#' if first => {
                    self.directive(
                        rest[1..line_length()].trim(),
                        &mut place,
                        preprocessed,
                        &mut packs,
                    )?;
                    line_length()
                }
                _ => {
                    let (class, length) = scan(rest).map_err(|why| self.error_at(place, why))?;
                    let mut token =
                        Token { class, text: usual_spelling(&rest[..length]), place, spaced };
                    if preprocessed {
                        token.place.column = self.true_column(&rest[..length], place, &mut cursor);
                    }
                    self.list.push(token);
                    (rest, spaced, first) = (&rest[length..], false, false);
                    continue;
                }
            };
            for (position, _) in rest[..skipped].match_indices('\n') {
                (place.line, line_start, first) =
                    (place.line.wrapping_add(1), offset + position + 1, true);
            }
            (rest, spaced) = (&rest[skipped..], true);
        }
        let place = self
            .list
            .last()
            .filter(|last| last.class != Class::End)
            .map_or(place, |last| last.place);
        self.list.push(Token { class: Class::End, text: "", place, spaced: true });
        Ok(())
    }

    fn directive(
        &mut self,
        line: &str,
        place: &mut Place,
        preprocessed: bool,
        packs: &mut Vec<Option<u64>>,
    ) -> Result<(), Diagnostic> {
        let mut words =
            line.split(|mark: char| !mark.is_alphanumeric()).filter(|word| !word.is_empty());
        match words.next().unwrap_or("line") {
            "pragma" if words.next() == Some("pack") => {
                let (words, before): (Vec<&str>, _) =
                    (words.collect(), self.packing.last().expect("a start").1);
                let limit =
                    words.last().and_then(|word| word.parse().ok()).filter(|&limit| limit > 0);
                packs.extend((words.first() == Some(&"push")).then_some(before));
                let now = match words.first() {
                    Some(&"pop") => packs.pop().flatten(),
                    Some(&"push") => limit.or(before),
                    _ => limit,
                };
                self.packing.push((self.list.len(), now));
            }
            "pragma" | "line" | "ident" => {}
            number if let Ok(number) = number.parse::<u32>() => {
                if let Some(name) = marked_name(line).filter(|_| preprocessed) {
                    let read = || marked_source(&name);
                    (place.file, place.line) = (self.file(&name, read), number.wrapping_sub(1));
                }
            }
            _ => {
                return Err(self
                    .error_at(*place, "a .i file must already be preprocessed; name this one .c"));
            }
        }
        Ok(())
    }

    fn file(&mut self, name: &str, read: impl FnOnce() -> Source) -> u32 {
        *self.numbers.entry(name.into()).or_insert_with(|| {
            let source = read();
            let ends =
                source.bytes().iter().zip(1..).filter(|pair| *pair.0 == b'\n').map(|pair| pair.1);
            self.line_starts
                .push([0].into_iter().chain(ends).chain([source.bytes().len()]).collect());
            self.files.push(source);
            self.files.len() as u32 - 1
        })
    }

    /// The column of a token before preprocessing. `cursor` is where the last one was found. What a
    /// macro has made gets the column of the macro.
    fn true_column(&self, text: &str, place: Place, cursor: &mut (u32, u32, usize)) -> u32 {
        let starts =
            self.line_starts[place.file as usize].get((place.line as usize).wrapping_sub(1)..);
        let Some(&[start, end, ..]) = starts else { return place.column };
        if (cursor.0, cursor.1) != (place.file, place.line) {
            *cursor = (place.file, place.line, start);
        }
        let line = &self.files[place.file as usize].bytes()[..end];
        let next = end - line[cursor.2..].trim_ascii_start().len();
        let after_word = end
            - line[next + line[next..].iter().take_while(|&&byte| is_word_byte(byte)).count()..]
                .trim_ascii_start()
                .len();
        let is_plain_macro = line.get(after_word) != Some(&b'(');
        match [next, after_word]
            .into_iter()
            .take(1 + usize::from(is_plain_macro))
            .find(|&at| line[at..].starts_with(text.as_bytes()))
        {
            Some(found) => {
                cursor.2 = found + text.len();
                (found - start) as u32 + 1
            }
            None => (next - start) as u32 + 1,
        }
    }

    fn error_at(&self, place: Place, message: impl Into<String>) -> Diagnostic {
        let file = &self.files[place.file as usize];
        match self.line_starts[place.file as usize]
            .get((place.line as usize).wrapping_sub(1))
            .filter(|_| !file.bytes().is_empty())
        {
            Some(start) => file.error(start + place.column as usize - 1, message),
            None => Diagnostic::about(format!("{}:{}", file.name(), place.line), message),
        }
    }

    /// A message about the token at `position`.
    pub fn error(&self, position: u32, message: impl Into<String>) -> Diagnostic {
        self.error_at(self.list[position as usize].place, message)
    }

    /// The text from the token at `first` up to that at `end`, cut short if it is long.
    pub fn quote(&self, (first, end): (u32, u32)) -> String {
        let mut text = String::new();
        for token in &self.list[first as usize..end as usize] {
            if text.len() + token.text.len() > LONGEST_QUOTE {
                return text + " ...";
            }
            text += if token.spaced && !text.is_empty() { " " } else { "" };
            text += token.text;
        }
        text
    }
}
