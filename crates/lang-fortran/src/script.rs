//! Source lines made into statements. Comments, continuation marks and blanks are dropped, so that
//! one parser reads both source forms.

use quod_base::{Diagnostic, Source};
use quod_code::Place;
use quod_lower::{marked_name, marked_source};
use std::path::{Path, PathBuf};

/// How deep `INCLUDE` lines may nest.
const DEEPEST_INCLUDE: usize = 50;
/// How many characters the statements of a program may have, with all that it includes.
const MOST_CHARACTERS: usize = 1 << 26;
/// How many characters of the source a remark shows.
const LONGEST_QUOTE: usize = 100;

/// A stretch of [`Script::bytes`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

/// One statement.
#[derive(Clone, Copy)]
pub(crate) struct Line {
    pub label: Option<u32>,
    pub span: Span,
    /// Whether a blank ends a name.
    pub is_free: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    Free,
    /// Statements end after this column.
    Fixed(usize),
}

#[derive(Clone, Copy)]
struct Mark {
    place: Place,
    written: u8,
    follows_blank: bool,
}

/// The statements of all files.
#[derive(Default)]
pub(crate) struct Script {
    pub files: Vec<Source>,
    /// In lower case, except within quotes.
    pub bytes: Vec<u8>,
    marks: Vec<Mark>,
}

impl Script {
    /// The statements of `source`, or of what the preprocessor has made of it.
    pub fn add(
        &mut self,
        source: &Source,
        preprocessed: Option<&str>,
        layout: Layout,
        includes: &[PathBuf],
    ) -> Result<Vec<Line>, Diagnostic> {
        let start = self.bytes.len();
        let mut reader = Reader {
            script: self,
            layout,
            includes,
            lines: Vec::new(),
            start,
            quote: None,
            follows_blank: false,
            goes_on: false,
            depth: 0,
        };
        reader.file(source, preprocessed)?;
        Ok(reader.lines)
    }

    pub fn place(&self, span: Span) -> Place {
        self.marks.get(span.start as usize).map_or_else(Place::default, |mark| mark.place)
    }

    pub fn follows_blank(&self, position: usize) -> bool {
        self.marks[position].follows_blank
    }

    pub fn slice(&self, span: Span) -> &[u8] {
        &self.bytes[span.start as usize..span.end as usize]
    }

    /// The text as it is written, on one line.
    pub fn quote(&self, span: Span) -> String {
        let (marks, mut text) = (&self.marks[span.start as usize..span.end as usize], Vec::new());
        for mark in marks.iter().take(LONGEST_QUOTE) {
            text.extend((mark.follows_blank && !text.is_empty()).then_some(b' '));
            text.push(mark.written);
        }
        String::from_utf8_lossy(&text).into_owned()
            + if marks.len() > LONGEST_QUOTE { "..." } else { "" }
    }

    pub fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        self.error_at(self.place(span), message)
    }

    fn error_at(&self, place: Place, message: impl Into<String>) -> Diagnostic {
        let file = &self.files[place.file as usize];
        let mut lines = file.bytes().split_inclusive(|&byte| byte == b'\n').map(<[u8]>::len);
        let before: usize = lines.by_ref().take((place.line as usize).saturating_sub(1)).sum();
        let within = (place.column as usize).min(lines.next().unwrap_or(0));
        file.error(before + within.saturating_sub(1), message)
    }

    fn number(&mut self, name: &str, read: impl FnOnce() -> Source) -> u32 {
        self.files.iter().position(|file| file.name() == name).unwrap_or_else(|| {
            self.files.push(read());
            self.files.len() - 1
        }) as u32
    }
}

struct Reader<'a> {
    script: &'a mut Script,
    layout: Layout,
    includes: &'a [PathBuf],
    lines: Vec<Line>,
    /// Where the unfinished statement starts.
    start: usize,
    quote: Option<u8>,
    follows_blank: bool,
    /// Whether the last line has ended with `&`.
    goes_on: bool,
    depth: usize,
}

fn is_remark(rest: &[u8]) -> bool {
    rest.trim_ascii_start().first().is_none_or(|&first| first == b'!')
}

impl Reader<'_> {
    fn file(&mut self, source: &Source, preprocessed: Option<&str>) -> Result<(), Diagnostic> {
        let file = self.script.number(source.name(), || source.clone());
        let mut place = Place { file, line: 0, column: 1 };
        for line in preprocessed.unwrap_or(source.text()?).trim_end_matches('\x1a').lines() {
            place.line = place.line.wrapping_add(1);
            match (line.strip_prefix('#'), self.layout) {
                (Some(marker), _) if preprocessed.is_some() => self.follow(marker, &mut place),
                (_, Layout::Free) => self.free(line.as_bytes(), place)?,
                (_, Layout::Fixed(width)) => self.fixed(line.as_bytes(), width, place)?,
            }
        }
        if self.goes_on {
            return Err(self.script.error_at(place, "the file ends within a statement"));
        }
        self.finish()
    }

    /// Follows the preprocessor's `# LINE "FILE"`.
    fn follow(&mut self, marker: &str, place: &mut Place) {
        let line = marker.split('"').next().and_then(|line| line.trim().parse::<u32>().ok());
        if let (Some(line), Some(name)) = (line, marked_name(marker)) {
            let read = || marked_source(&name);
            (place.file, place.line) = (self.script.number(&name, read), line.wrapping_sub(1));
        }
    }

    fn free(&mut self, line: &[u8], place: Place) -> Result<(), Diagnostic> {
        if is_remark(line) {
            return Ok(());
        }
        let indent = line.len() - line.trim_ascii_start().len();
        let is_joined = std::mem::take(&mut self.goes_on) && line[indent] == b'&';
        self.follows_blank |= !is_joined && self.quote.is_none();
        self.characters(line, indent + usize::from(is_joined), place)?;
        if self.goes_on { Ok(()) } else { self.finish() }
    }

    fn fixed(&mut self, line: &[u8], width: usize, place: Place) -> Result<(), Diagnostic> {
        let is_sixth = line.get(5) == Some(&b'!') && line.starts_with(b"     ");
        if is_remark(&line[..line.len().min(width)]) && !is_sixth || b"cC*dD".contains(&line[0]) {
            return Ok(());
        }
        let (label, start, continues) = match line.iter().take(6).position(|&byte| byte == b'\t') {
            Some(tab) if matches!(line.get(tab + 1), Some(b'1'..=b'9')) => (tab, tab + 2, true),
            Some(tab) => (tab, tab + 1, false),
            None => (line.len().min(5), 6, line.get(5).is_some_and(|mark| !b" 0".contains(mark))),
        };
        if let Some(column) = line[..label].iter().position(|byte| !b" 0123456789".contains(byte)) {
            let why =
                "in fixed form, columns 1 to 5 hold a label; a file in free form ends in .f90";
            return Err(self.script.error_at(Place { column: column as u32 + 1, ..place }, why));
        } else if !continues {
            self.finish()?;
            self.characters(&line[..label], 0, place)?;
        }
        let end = start + width - 6;
        self.characters(&line[..line.len().min(end)], start, place)?;
        if self.quote.is_some() {
            (line.len()..end.min(start + 66)).for_each(|_| self.push(b' ', place));
        }
        Ok(())
    }

    fn characters(&mut self, line: &[u8], start: usize, place: Place) -> Result<(), Diagnostic> {
        for (position, &byte) in line.iter().enumerate().skip(start) {
            let (rest, place) =
                (&line[position + 1..], Place { column: position as u32 + 1, ..place });
            match (byte, self.quote) {
                (b'&', quote)
                    if self.layout == Layout::Free
                        && (rest.trim_ascii().is_empty() || quote.is_none() && is_remark(rest)) =>
                {
                    self.goes_on = true;
                    break;
                }
                (_, Some(quote)) => {
                    self.push(byte, place);
                    self.quote = (byte != quote).then_some(quote);
                }
                (b'!', _) => break,
                (b';', _) => self.finish()?,
                (b' ' | b'\t' | b'\x0c', _) => self.follows_blank = true,
                _ => {
                    self.push(byte, place);
                    self.quote = matches!(byte, b'\'' | b'"').then_some(byte);
                }
            }
        }
        if self.script.bytes.len() > MOST_CHARACTERS {
            let why = format!("the program has more than {MOST_CHARACTERS} characters");
            return Err(self.script.error_at(place, why));
        }
        Ok(())
    }

    fn push(&mut self, written: u8, place: Place) {
        let follows_blank = std::mem::take(&mut self.follows_blank);
        self.script.marks.push(Mark { place, written, follows_blank });
        self.script.bytes.push(match self.quote {
            Some(_) => written,
            None => written.to_ascii_lowercase(),
        });
    }

    fn finish(&mut self) -> Result<(), Diagnostic> {
        let end = self.script.bytes.len();
        let start = std::mem::replace(&mut self.start, end);
        let text = &self.script.bytes[start..];
        let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let label = String::from_utf8_lossy(&text[..digits]).parse().ok();
        let span = Span { start: (start + digits) as u32, end: end as u32 };
        self.quote = None;
        match text.strip_prefix(b"include") {
            _ if text.is_empty() => {}
            _ if digits > 5 || digits == text.len() => {
                let why = "a label has at most five digits, and a statement after it";
                return Err(self.script.error(Span { start: start as u32, ..span }, why));
            }
            Some([b'\'' | b'"', name @ .., b'\'' | b'"']) if name != b"mpif.h" => {
                return self.include(String::from_utf8_lossy(name).into(), span);
            }
            _ => self.lines.push(Line { label, span, is_free: self.layout == Layout::Free }),
        }
        Ok(())
    }

    fn include(&mut self, name: String, span: Span) -> Result<(), Diagnostic> {
        if self.depth == DEEPEST_INCLUDE {
            let why = format!("INCLUDE lines nest more than {DEEPEST_INCLUDE} deep");
            return Err(self.script.error(span, why));
        }
        let own = Path::new(self.script.files[self.script.place(span).file as usize].name());
        let folders = own.parent().into_iter().chain(self.includes.iter().map(PathBuf::as_path));
        let Some(path) = folders.map(|folder| folder.join(&name)).find(|path| path.is_file())
        else {
            let why = format!("cannot find `{name}`; name its folder with -I");
            return Err(self.script.error(span, why));
        };
        self.depth += 1;
        self.file(&Source::read(&path)?.into_text(), None)?;
        self.depth -= 1;
        Ok(())
    }
}
