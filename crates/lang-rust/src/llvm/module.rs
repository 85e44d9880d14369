//! An index of a module's text. Only what a harness reaches is read further.

use super::text::{Line, bare, unescape};
use quod_base::{Map, Set, Source};
use std::path::{Path, PathBuf};

/// A statement, which may take several lines, and the number of its first.
pub(super) type Statement<'a> = (&'a str, u32);

pub(crate) struct Function<'a> {
    pub(super) header: Statement<'a>,
    pub(super) body: Vec<Statement<'a>>,
}

pub(crate) struct Module<'a> {
    pub functions: Map<&'a str, Function<'a>>,
    /// What follows the `=` of each.
    pub(super) globals: Map<&'a str, &'a str>,
    pub(super) types: Map<&'a str, &'a str>,
    pub(super) metadata: Map<&'a str, &'a str>,
    /// What the user has given, and whether that is the module's own text.
    pub(super) source: &'a Source,
    pub(super) is_source: bool,
    /// The folder of the package, as the user has named it.
    home: PathBuf,
}

impl<'a> Module<'a> {
    pub fn index(text: &'a str, source: &'a Source, is_source: bool, home: PathBuf) -> Self {
        let (functions, globals, types, metadata) = Default::default();
        let mut module = Self { functions, globals, types, metadata, source, is_source, home };
        let (mut open, mut start, mut end) = (None::<(&str, Function<'_>)>, 0, 0);
        for (whole, number) in text.split_inclusive('\n').zip(1..) {
            let (line, from) = (whole.trim_end(), end);
            end += whole.len();
            let mut tokens = Line::new(line);
            match (&mut open, tokens.take()) {
                (_, "") => {}
                (Some(_), "}") => module.functions.extend(open.take()),
                (Some((_, function)), first) => {
                    let goes_on = |last: &&mut Statement<'_>| {
                        matches!(first, "to" | "cleanup" | "catch" | "filter")
                            && tokens.peek() != ":"
                            || last.0.trim_start().starts_with("switch")
                                && !last.0.lines().next_back().is_some_and(|own| {
                                    own.trim_start().starts_with(']') || own.ends_with(']')
                                })
                    };
                    match function.body.last_mut().filter(goes_on) {
                        Some(last) => last.0 = &text[start..from + line.len()],
                        None => (start, ()) = (from, function.body.push((line, number))),
                    }
                }
                (None, "define") => {
                    let name = tokens.tokens().find(|token| token.starts_with('@'));
                    open = Some((
                        bare(name.unwrap_or("")),
                        Function { header: (line, number), body: Vec::new() },
                    ));
                }
                (None, name) => {
                    match (name.as_bytes()[0], line.trim_start()[name.len()..].strip_prefix(" = "))
                    {
                        (b'@', Some(rest)) if rest.starts_with("external") => {
                            _ = module.globals.entry(bare(name)).or_insert(rest)
                        }
                        (b'@', Some(rest)) => _ = module.globals.insert(bare(name), rest),
                        (b'%', Some(rest)) => {
                            _ = module.types.insert(name, rest.trim_start_matches("type "))
                        }
                        (b'!', Some(rest)) => _ = module.metadata.insert(name, rest),
                        _ => {}
                    }
                }
            }
        }
        module
    }

    /// The value of a field of the metadata called `node`.
    pub(super) fn field(&self, node: &str, name: &str) -> Option<&'a str> {
        Line::new(self.metadata.get(node)?).tokens().skip_while(|&token| token != name).nth(2)
    }

    /// The metadata that says where a statement comes from.
    pub(super) fn origin(statement: &str) -> Option<&str> {
        Some(Line::new(statement.rsplit_once("!dbg ")?.1).take())
    }

    /// The path of the file of a scope, unless that belongs to the compiler or to quod.
    pub(super) fn path(&self, scope: &str) -> Option<PathBuf> {
        let file = self.field(scope, "file")?;
        let [name, folder] = ["filename", "directory"].map(|field| {
            PathBuf::from(&*String::from_utf8_lossy(&unescape(
                self.field(file, field).unwrap_or(""),
            )))
        });
        let is_foreign = name.starts_with("/rustc")
            || folder.starts_with("/rustc")
            || name.ends_with("kani.rs") && name.iter().chain(&folder).any(|part| part == "quod")
            || name.iter().any(|part| part == "rustlib");
        let (near, full) = (self.home.join(&name), folder.join(&name));
        let is_near = name == Path::new(self.source.name())
            || near
                .canonicalize()
                .is_ok_and(|near| full.canonicalize().is_ok_and(|full| full == near));
        Some(if is_near { near } else { full })
            .filter(|path| !is_foreign && (is_near || path.is_file()))
    }

    /// The file that a function comes from.
    pub fn file_name(&self, symbol: &str) -> Option<PathBuf> {
        self.path(Self::origin(self.functions[symbol].header.0)?)
    }
}

/// One text for several modules. The names that are private to each get its number.
pub(crate) fn link(modules: &[String]) -> String {
    let mut linked = String::new();
    for (text, number) in modules.iter().zip(0..) {
        let is_private = |line: &&str| {
            line.starts_with('%')
                || line.starts_with('@')
                    && (line.contains(" = private ") || line.contains(" = internal "))
        };
        let private: Set<&str> =
            text.lines().filter(is_private).map(|line| Line::new(line).take()).collect();
        for line in text.lines() {
            for token in Line::new(line).tokens() {
                let is_metadata = token
                    .strip_prefix('!')
                    .is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()));
                match is_metadata || token.starts_with(['%', '@']) && private.contains(token) {
                    true => linked.extend([
                        &token[..1],
                        &format!("m{number}."),
                        &bare(token).trim_start_matches('!').bytes().map(plain).collect::<String>(),
                    ]),
                    false => linked += token,
                }
                linked.push(' ');
            }
            linked.push('\n');
        }
    }
    linked
}

/// A byte of a name, in characters that need no quotes.
fn plain(byte: u8) -> String {
    if byte.is_ascii_alphanumeric() || byte == b'_' {
        char::from(byte).into()
    } else {
        format!("${byte:x}")
    }
}
