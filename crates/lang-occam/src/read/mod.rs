//! From files to one list of tokens: directives, annotations, and lines that go on.

mod condition;
mod files;
mod lexer;

pub(crate) use files::{At, Files, Refusal};
pub(crate) use lexer::{Kind, Token};

use condition::Definitions;
use lexer::Lexer;
use quod_base::{Set, Source};
use std::path::PathBuf;

const MAX_INCLUSION_DEPTH: usize = 32;
/// What a program may ask about the machine.
const TARGET: [&str; 3] =
    ["TARGET.BITS.PER.WORD=32", "TARGET.BYTES.PER.WORD=4", "TARGET.LITTLEENDIAN"];
const MAX_TOKENS: usize = 5_000_000;
pub(crate) const ANNOTATIONS: [&str; 3] = ["--#ASSERT", "--#LABEL", "--#CLAIM"];
/// A line that ends in one of these goes on in the next.
const CONTINUING: &str = ", ; := :: & ( [ | + - * / \\ /\\ \\/ >< << >> = <> < <= > >= ~ AND OR \
    NOT PLUS MINUS TIMES REM AFTER BITAND BITOR BITNOT FROM FOR STEP IS RETYPES RESHAPES";

/// An `#IF` whose `#ENDIF` is still to come.
struct Conditional {
    at: At,
    active: bool,
    /// Whether no later branch may be taken.
    settled: bool,
}

struct Reader<'a> {
    files: &'a mut Files,
    folders: &'a [PathBuf],
    definitions: Definitions,
    /// The libraries that are in scope to the end of the program.
    used: Set<String>,
    tokens: Vec<Token>,
    /// The position of the last [`Kind::Line`].
    line_start: usize,
}

/// The tokens of the predefined library and then of `source`. `definitions` are values of `-D`.
pub(crate) fn program(
    source: Source,
    folders: &[PathBuf],
    definitions: &[String],
    files: &mut Files,
) -> Result<Vec<Token>, Refusal> {
    let main = files.add(source, false);
    let mut reader = Reader {
        files,
        folders,
        definitions: Definitions::default(),
        used: Set::default(),
        tokens: Vec::new(),
        line_start: 0,
    };
    let predefined = reader.files.add_predefined();
    reader.file(predefined, 0, 0)?;
    for definition in TARGET.into_iter().chain(definitions.iter().map(String::as_str)) {
        let file = reader.files.add(Source::new("-D", definition.replacen('=', " ", 1)), false);
        let tokens = argument(file, false, reader.files)?;
        reader.define(&tokens[..tokens.len() - 1], tokens[0].at)?;
    }
    let at = reader.file(main, 0, 0)?;
    reader.tokens.push(Token { kind: Kind::End, at, column: 0 });
    Ok(reader.tokens)
}

/// The tokens of a text from the command line.
pub(crate) fn argument(file: u32, is_claim: bool, files: &Files) -> Result<Vec<Token>, Refusal> {
    let (text, mut tokens) = (files.text(file), Vec::new());
    let mut lexer = Lexer::new(&text, file);
    while !lexer.is_done() {
        lexer.tokens(is_claim, &mut tokens)?;
        lexer.next_line();
    }
    tokens.push(Token { kind: Kind::End, at: lexer.at, column: 0 });
    Ok(tokens)
}

impl Reader<'_> {
    /// Reads a file as if it were indented by `indentation`, and gives the place of its end.
    fn file(&mut self, file: u32, indentation: u32, depth: usize) -> Result<At, Refusal> {
        let text = self.files.text(file);
        let (mut lexer, mut open) = (Lexer::new(&text, file), Vec::<Conditional>::new());
        if u32::try_from(text.len()).is_err() {
            return Err(lexer.at.refuse("the file is larger than 4 GB"));
        }
        while !lexer.is_done() {
            lexer.skip_blanks();
            lexer.column += indentation;
            let word = lexer
                .rest_of_line()
                .strip_prefix('#')
                .map(|rest| &rest[..rest.bytes().take_while(u8::is_ascii_alphanumeric).count()]);
            match word.filter(|word| !word.bytes().all(|byte| byte.is_ascii_hexdigit())) {
                Some(word) => self.directive(word, &mut lexer, &mut open, depth)?,
                None if open.iter().all(|conditional| conditional.active) => {
                    self.line(&mut lexer)?
                }
                None => {}
            }
            if self.tokens.len() > MAX_TOKENS {
                return Err(lexer.at.refuse(format!("the program has over {MAX_TOKENS} tokens")));
            }
            lexer.next_line();
        }
        match open.pop() {
            Some(conditional) => Err(conditional.at.refuse("this `#IF` has no `#ENDIF`")),
            None => Ok(lexer.at),
        }
    }

    fn line(&mut self, lexer: &mut Lexer<'_>) -> Result<(), Refusal> {
        let (start, mut code) =
            (Token { kind: Kind::Line, at: lexer.at, column: lexer.column }, Vec::new());
        lexer.tokens(false, &mut code)?;
        let comment = lexer.rest_of_line().split([' ', '\t', '(']).next();
        if let Some(mark) = ANNOTATIONS.into_iter().find(|&mark| Some(mark) == comment) {
            if mark == "--#ASSERT" && !code.is_empty() {
                return Err(lexer.at.refuse("`--#ASSERT` needs a line of its own"));
            }
            let annotation = Token { kind: Kind::Mark(mark), at: lexer.at, column: start.column };
            self.tokens.extend([start.clone(), annotation]);
            lexer.advance(mark.len());
            lexer.tokens(mark == "--#CLAIM", &mut self.tokens)?;
        }
        if code.is_empty() {
            return Ok(());
        }
        if !self.goes_on() {
            self.line_start = self.tokens.len();
            self.tokens.push(start);
        }
        let mut code = code.into_iter();
        while let Some(mut token) = code.next() {
            if token.is("##") {
                let value = code.next().and_then(|name| match name.kind {
                    Kind::Name(name) => self.definitions.get(&name)?.clone(),
                    _ => None,
                });
                token.kind = value
                    .ok_or_else(|| token.at.refuse("`##` takes a name that has a defined value"))?;
            }
            self.tokens.push(token);
        }
        self.open_value_process();
        Ok(())
    }

    fn goes_on(&self) -> bool {
        self.tokens.last().is_some_and(|last| {
            matches!(last.kind, Kind::Mark(mark) if CONTINUING.split(' ').any(|own| own == mark))
        })
    }

    /// A value process starts in the middle of a line, after a parenthesis. It gets a line of its own.
    fn open_value_process(&mut self) {
        if !self.tokens.last().is_some_and(|last| last.is("VALOF") || last.is(":")) {
            return;
        }
        let mut closed = 0;
        for position in (self.line_start..self.tokens.len()).rev() {
            closed += i32::from(self.tokens[position].is(")"));
            closed -= i32::from(self.tokens[position].is("("));
            if closed < 0 {
                self.line_start = position + 1;
                let start = Token { kind: Kind::Line, ..self.tokens[position + 1] };
                return self.tokens.insert(position + 1, start);
            }
        }
    }

    fn directive(
        &mut self,
        word: &str,
        lexer: &mut Lexer<'_>,
        open: &mut Vec<Conditional>,
        depth: usize,
    ) -> Result<(), Refusal> {
        let (at, column) = (lexer.at, lexer.column);
        lexer.advance(1 + word.len());
        let rest = lexer.rest_of_line().trim();
        let mut arguments = || {
            let mut tokens = Vec::new();
            lexer.tokens(false, &mut tokens).map(|()| tokens)
        };
        let active = open.iter().all(|conditional| conditional.active);
        if word == "IF" {
            open.push(Conditional { at, active: false, settled: !active });
        }
        match word {
            "IF" | "ELIF" | "ELSE" | "ENDIF" => {
                let mut last =
                    open.pop().ok_or_else(|| at.refuse(format!("`#{word}` has no `#IF`")))?;
                if word != "ENDIF" {
                    last.active = !last.settled
                        && (word == "ELSE"
                            || condition::holds(&arguments()?, &self.definitions, at)?);
                    last.settled |= last.active;
                    open.push(last);
                }
            }
            _ if !active => {}
            "DEFINE" => self.define(&arguments()?, at)?,
            "UNDEF" => match &arguments()?[..] {
                [Token { kind: Kind::Name(name), .. }] => drop(self.definitions.remove(name)),
                _ => return Err(at.refuse("`#UNDEF` takes a name")),
            },
            "INCLUDE" | "USE" | "IMPORT" => {
                let [Token { kind: Kind::Text(name), .. }] = &arguments()?[..] else {
                    return Err(at.refuse(format!("`#{word}` takes a file name in quotes")));
                };
                self.include(&String::from_utf8_lossy(name), word != "INCLUDE", at, column, depth)?;
            }
            "ERROR" => return Err(at.refuse(format!("#ERROR {rest}"))),
            "PRAGMA" if rest.starts_with("EXTERNAL") => {
                return Err(
                    at.refuse("code that is not occam cannot be checked; write a model of it")
                );
            }
            "PRAGMA" if let Some(names) = rest.strip_prefix("PERMITALIASES") => {
                let names = names.split("--").next().unwrap_or_default().split(',');
                self.files.aliased.extend(names.map(|name| name.trim().to_owned()));
            }
            // None of these changes what a program does. The usage rules hold in spite of
            // `#PRAGMA SHARED`, so a program that needs it is refused where it does.
            "PRAGMA" | "RELAX" | "OPTION" | "COMMENT" | "WARNING" => {}
            _ => return Err(at.refuse(format!("unknown directive `#{word}`"))),
        }
        Ok(())
    }

    fn define(&mut self, tokens: &[Token], at: At) -> Result<(), Refusal> {
        let kinds: Vec<&Kind> = tokens.iter().map(|token| &token.kind).collect();
        let (name, value) = match kinds[..] {
            [Kind::Name(name)] => (name, None),
            [
                Kind::Name(name),
                value @ (Kind::Integer { .. } | Kind::Text(_) | Kind::Mark("TRUE" | "FALSE")),
            ] => (name, Some(value.clone())),
            _ => return Err(at.refuse("expected a name, and perhaps a number or a string")),
        };
        self.definitions.insert(name.clone(), value);
        Ok(())
    }

    fn include(
        &mut self,
        name: &str,
        is_library: bool,
        at: At,
        column: u32,
        depth: usize,
    ) -> Result<(), Refusal> {
        if depth == MAX_INCLUSION_DEPTH {
            return Err(at.refuse(format!("files include one another over {depth} deep")));
        }
        let (file, is_library) = self.files.find(name, is_library, at, self.folders)?;
        if is_library {
            let key = self.files.name(file).to_owned();
            if self.used.contains(&key) {
                return Ok(());
            }
            self.used.extend((column == 0).then_some(key));
        }
        self.file(file, column, depth + 1).map(drop)
    }
}
