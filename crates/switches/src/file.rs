//! One source file, split into directives and the lines of code between them.

use quod_base::{Diagnostic, Source};
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Language {
    C,
    FreeFortran,
    FixedFortran,
    /// A header, which either language may include.
    Either,
}

fn language(path: &Path) -> Option<Language> {
    Some(match path.extension()?.to_str()?.to_lowercase().as_str() {
        "c" | "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" | "cu" => Language::C,
        "f90" | "f95" | "f03" | "f08" | "f18" | "fpp" => Language::FreeFortran,
        "f" | "for" | "f77" | "ftn" => Language::FixedFortran,
        "h" | "inc" | "fh" => Language::Either,
        _ => return None,
    })
}

/// Whether the extension is one of Fortran or C.
pub fn is_source(path: &Path) -> bool {
    language(path).is_some()
}

pub struct Directive {
    /// Counted from 1.
    pub line: usize,
    pub offset: usize,
    pub name: String,
    /// Without comments and line breaks.
    pub rest: String,
}

impl Directive {
    pub fn opens(&self) -> bool {
        matches!(&self.name[..], "if" | "ifdef" | "ifndef")
    }

    pub fn continues(&self) -> bool {
        matches!(&self.name[..], "elif" | "elifdef" | "elifndef" | "else")
    }
}

pub struct File {
    pub source: Source,
    pub directives: Vec<Directive>,
    /// The numbers of the code lines before the first directive, and after each.
    pub stretches: Vec<Vec<usize>>,
    pub lines: usize,
}

/// Adds `line` to `out` without its comments, as C has them.
fn strip_comments(
    mut line: &str,
    in_comment: &mut bool,
    has_line_comments: bool,
    out: &mut String,
) {
    let mut quote = None;
    while let Some(first) = line.chars().next() {
        let mut length = first.len_utf8();
        match (first, quote) {
            _ if *in_comment => {
                let end = line.find("*/");
                (*in_comment, length) = (end.is_none(), end.map_or(line.len(), |end| end + 2));
                line = &line[length..];
                continue;
            }
            ('/', None) if line.starts_with("//") && has_line_comments => return,
            ('/', None) if line.starts_with("/*") => {
                (*in_comment, line) = (true, &line[2..]);
                out.push(' ');
                continue;
            }
            ('\\', Some(_)) => length += line[1..].chars().next().map_or(0, char::len_utf8),
            ('"' | '\'', None) => quote = Some(first),
            _ if quote == Some(first) => quote = None,
            _ => {}
        }
        out.push_str(&line[..length]);
        line = &line[length..];
    }
}

impl File {
    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        let source = Source::read(path)?.into_text();
        let text = source.text()?;
        let count = |test: fn(&str) -> bool| text.lines().filter(|line| test(line.trim())).count();
        let language = match language(path) {
            Some(Language::Either) | None => {
                let looks_fortran = count(|line| line.starts_with('!'))
                    > count(|line| line.ends_with(';') || line.starts_with('/'));
                if looks_fortran { Language::FreeFortran } else { Language::C }
            }
            Some(known) => known,
        };
        let (mut directives, mut stretches, mut in_comment) = (Vec::new(), vec![Vec::new()], false);
        let (mut lines, mut plain, is_c) =
            ((1..).zip(text.lines()), String::new(), language == Language::C);
        while let Some((number, line)) = lines.next() {
            plain.clear();
            let start = line.trim_start();
            // In fixed form, any character in column 6 continues a statement.
            let is_continuation = language == Language::FixedFortran && line.starts_with("     #");
            if is_c || start.starts_with('#') && !is_continuation {
                strip_comments(line, &mut in_comment, is_c, &mut plain);
            }
            if plain.trim_start().starts_with('#') {
                while let Some(joined) = plain
                    .trim_end()
                    .strip_suffix('\\')
                    .map(str::len)
                    .or(in_comment.then_some(plain.len()))
                    && let Some((_, next)) = lines.next()
                {
                    plain.truncate(joined);
                    strip_comments(next, &mut in_comment, is_c, &mut plain);
                }
                let body = plain.trim_start()[1..].trim();
                let (name, rest) = body.split_at(
                    body.find(|one: char| !one.is_ascii_alphabetic()).unwrap_or(body.len()),
                );
                let offset = start.as_ptr().addr() - text.as_ptr().addr();
                directives.push(Directive {
                    line: number,
                    offset,
                    name: name.into(),
                    rest: rest.trim().into(),
                });
                stretches.push(Vec::new());
                continue;
            }
            let is_code = match language {
                Language::C => !plain.trim().is_empty(),
                Language::FixedFortran if line.starts_with(['c', 'C', '*']) => false,
                _ => !start.is_empty() && !start.starts_with('!'),
            };
            stretches.last_mut().expect("a first stretch").extend(is_code.then_some(number));
        }
        let file = Self { lines: text.lines().count(), source, directives, stretches };
        file.check_balance().map(|()| file)
    }

    fn check_balance(&self) -> Result<(), Diagnostic> {
        let mut open: Vec<&Directive> = Vec::new();
        for directive in &self.directives {
            let refuse = |why: &str| {
                Err(self.source.error(directive.offset, format!("this #{} {why}", directive.name)))
            };
            if directive.continues() || directive.name == "endif" {
                match open.pop() {
                    None => return refuse("has no #if"),
                    Some(earlier) if earlier.name == "else" && directive.continues() => {
                        return refuse("follows an #else");
                    }
                    Some(_) => {}
                }
            }
            open.extend((directive.opens() || directive.continues()).then_some(directive));
        }
        open.pop().map_or(Ok(()), |last| {
            Err(self.source.error(last.offset, format!("this #{} has no #endif", last.name)))
        })
    }

    /// The stretch that holds this line, or that follows the directive there.
    pub fn stretch_of(&self, line: usize) -> usize {
        self.directives.partition_point(|directive| directive.line <= line)
    }
}
