//! The parser. Fortran reserves no words and fixed form ignores blanks, so it reads characters, not
//! tokens: a statement that has the shape of an assignment is one, and any other starts with a keyword.

mod declaration;
mod expression;
mod statement;
mod unit;

use crate::script::{Line, Script, Span};
use crate::syntax::Unit;
use quod_base::Diagnostic;
use quod_lower::Nesting;

type Parsed<T> = Result<T, Diagnostic>;

struct Parser<'a> {
    script: &'a Script,
    lines: &'a [Line],
    /// The number of the current statement.
    line: usize,
    at: usize,
    end: usize,
    depth: usize,
    /// The innermost unit, as far as it has been read.
    unit: Unit,
}

/// The program units of one file.
pub(crate) fn parse(script: &Script, lines: &[Line]) -> Parsed<Vec<Unit>> {
    let mut parser =
        Parser { script, lines, line: 0, at: 0, end: 0, depth: 0, unit: Unit::default() };
    parser.go_to(0);
    let mut units = Vec::new();
    while parser.line < lines.len() {
        units.push(parser.program_unit()?);
    }
    Ok(units)
}

impl Nesting for Parser<'_> {
    const DEEPEST: usize = crate::DEEPEST;

    fn depth(&mut self) -> &mut usize {
        &mut self.depth
    }

    fn refusal(&self, message: String) -> Diagnostic {
        let start = self.at.min(self.end.saturating_sub(1)) as u32;
        self.script.error(Span { start, end: start }, message)
    }
}

impl<'a> Parser<'a> {
    fn go_to(&mut self, line: usize) {
        self.line = line;
        if let Some(Line { span, .. }) = self.lines.get(line) {
            (self.at, self.end) = (span.start as usize, span.end as usize);
        }
    }

    /// Goes on to the next statement, when all of this one has been read.
    fn finish(&mut self) -> Parsed<()> {
        if !self.is_done() {
            return self.fail("expected the end of the statement");
        }
        self.go_to(self.line + 1);
        Ok(())
    }

    fn skip_statement(&mut self) {
        self.at = self.end;
    }

    fn rest(&self) -> &'a [u8] {
        &self.script.bytes[self.at..self.end]
    }

    fn is_done(&self) -> bool {
        self.at == self.end
    }

    fn sees(&self, text: &str) -> bool {
        self.rest().starts_with(text.as_bytes())
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.sees(text);
        self.at += if found { text.len() } else { 0 };
        found
    }

    /// Takes a keyword if a parenthesis follows, and leaves that.
    fn eat_before_list(&mut self, keyword: &str) -> bool {
        self.rest().get(keyword.len()) == Some(&b'(') && self.eat(keyword)
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { self.fail(format!("expected `{text}`")) }
    }

    fn fail<T>(&self, message: impl Into<String>) -> Parsed<T> {
        Err(self.refusal(message.into()))
    }

    fn since(&self, start: usize) -> Span {
        Span { start: start as u32, end: self.at as u32 }
    }

    /// What `look` finds; nothing is taken.
    fn ahead<T>(&mut self, look: impl FnOnce(&mut Self) -> T) -> T {
        let at = self.at;
        let found = look(self);
        self.at = at;
        found
    }

    /// What `take` finds; nothing is taken if it finds nothing.
    fn attempt<T>(&mut self, take: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let at = self.at;
        let found = take(self);
        self.at = if found.is_some() { self.at } else { at };
        found
    }

    /// Takes the characters that `belongs` accepts, up to a blank in free form.
    fn run(&mut self, belongs: impl Fn(u8) -> bool) -> &'a str {
        let (start, is_free) = (self.at, self.lines.get(self.line).is_some_and(|own| own.is_free));
        while self.rest().first().is_some_and(|&byte| belongs(byte))
            && !(is_free && self.at > start && self.script.follows_blank(self.at))
        {
            self.at += 1;
        }
        std::str::from_utf8(&self.script.bytes[start..self.at]).expect("ASCII")
    }

    fn word(&mut self) -> Option<&'a str> {
        self.rest().first().filter(|first| first.is_ascii_alphabetic())?;
        Some(self.run(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')))
    }

    fn name(&mut self) -> Parsed<String> {
        self.word().map_or_else(|| self.fail("expected a name"), |word| Ok(word.into()))
    }

    fn digits(&mut self) -> &'a str {
        self.run(|byte| byte.is_ascii_digit())
    }

    fn sees_digit(&self) -> bool {
        self.rest().first().is_some_and(u8::is_ascii_digit)
    }

    fn label(&mut self) -> Parsed<u32> {
        self.digits().parse().or_else(|_| self.fail("expected a label"))
    }

    /// Items with commas between them.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list in parentheses, which may be empty.
    fn enclosed<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect("(")?;
        let items = if self.sees(")") { Vec::new() } else { self.list(item)? };
        self.expect(")").map(|()| items)
    }

    /// Passes a character, or all of a quotation or of what brackets hold.
    fn skip(&mut self) {
        let (mut depth, mut quote) = (0, None);
        for &byte in self.rest() {
            self.at += 1;
            match (byte, quote) {
                (_, Some(open)) => quote = (byte != open).then_some(open),
                (b'\'' | b'"', _) => quote = Some(byte),
                (b'(' | b'[', _) => depth += 1,
                (b')' | b']', _) => depth -= 1,
                _ => {}
            }
            if depth <= 0 && quote.is_none() {
                break;
            }
        }
    }

    fn is_assignment(&mut self) -> bool {
        self.ahead(|this| {
            while this.word().is_some() {
                while this.sees("(") || this.sees("[") {
                    this.skip();
                }
                if this.eat("=") {
                    // `DO 10 I = 1, 2` has a comma.
                    while !this.is_done() && !this.sees(",") {
                        this.skip();
                    }
                    return this.is_done();
                } else if !this.eat("%") {
                    break;
                }
            }
            false
        })
    }

    /// Takes `NAME:`.
    fn construct_name(&mut self) -> Option<String> {
        self.attempt(|this| this.word().filter(|_| !this.sees("::") && this.eat(":")))
            .map(String::from)
    }

    /// Whether the statement starts with a keyword.
    fn has_keyword(&mut self) -> bool {
        !self.is_assignment() && self.ahead(Self::construct_name).is_none()
    }
}
