//! The outline of a SysML file: its elements, with their names, types and members.
//!
//! Most of the language has nothing to do with state machines, so the outline only follows brackets.
//! What a machine does use is parsed strictly, from the positions that the outline keeps.

use crate::expression::unquoted;
use quod_base::{Diagnostic, Token, TokenKind, Tokens};

pub type Path = Vec<String>;

const MODIFIERS: [&str; 22] = [
    "private",
    "public",
    "protected",
    "abstract",
    "ref",
    "in",
    "out",
    "inout",
    "readonly",
    "constant",
    "derived",
    "individual",
    "variation",
    "variant",
    "end",
    "then",
    "exhibit",
    "perform",
    "assert",
    "require",
    "standard",
    "library",
];
const DECLARATIONS: [&str; 16] = [
    "package",
    "part",
    "item",
    "attribute",
    "port",
    "state",
    "action",
    "enum",
    "constraint",
    "verification",
    "subject",
    "objective",
    "connection",
    "interface",
    "flow",
    "binding",
];
/// Words that start a member without a name.
const STATEMENTS: [&str; 17] = [
    "entry",
    "do",
    "exit",
    "transition",
    "accept",
    "first",
    "if",
    "succession",
    "connect",
    "bind",
    "import",
    "assign",
    "send",
    "verify",
    "metadata",
    "alias",
    "@",
];
const RELATIONS: [&str; 10] = [
    "defined",
    "specializes",
    "subsets",
    "redefines",
    "default",
    "parallel",
    "of",
    "from",
    "connect",
    "bind",
];

#[derive(Clone)]
pub struct Element<'a> {
    pub token: Token<'a>,
    /// The positions of its first token, and of the first after its `{`.
    pub start: usize,
    pub body: Option<usize>,
    pub parent: usize,
    pub modifiers: Vec<&'a str>,
    /// Empty for a feature without one.
    pub keyword: &'a str,
    pub is_definition: bool,
    pub name: Option<String>,
    /// Its types, and what it specialises.
    pub bases: Vec<Path>,
    pub redefined: Option<String>,
    /// The position of its value, and whether `=` binds it for good.
    pub value: Option<(usize, bool)>,
    /// What `=` binds it to, if that is just a name.
    pub bound_to: Option<Path>,
    pub is_parallel: bool,
    pub is_many: bool,
    /// Whether `assign` or `send` occurs in it.
    pub acts: bool,
    /// The ends of a connection, the source first.
    pub ends: Vec<Path>,
    pub members: Vec<usize>,
}

impl Element<'_> {
    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }

    /// The name by which it is found.
    pub fn called(&self) -> Option<&str> {
        let referenced =
            self.bases.first().filter(|_| self.has("exhibit")).and_then(|path| path.last());
        self.name.as_ref().or(self.redefined.as_ref()).or(referenced).map(String::as_str)
    }
}

pub fn is_name(token: Token<'_>) -> bool {
    token.kind == TokenKind::Word || token.text.starts_with('\'')
}

pub fn path(tokens: &mut Tokens<'_>) -> Result<Path, Diagnostic> {
    let mut path = Vec::new();
    while path.is_empty() || tokens.accept(".") || tokens.accept("::") {
        if !is_name(tokens.peek()) {
            return Err(tokens.expected("a name"));
        }
        path.push(unquoted(tokens.take()));
    }
    Ok(path)
}

/// Passes over `doc` and `comment`, which end with a comment rather than a semicolon.
pub fn skip_documentation(tokens: &mut Tokens<'_>, text: &str) {
    while ["doc", "comment", "rep", "language", "locale"].contains(&tokens.peek().text) {
        let gap = |one: Token<'_>, next: Token<'_>| {
            text.get(one.span.offset + one.text.len()..next.span.offset)
                .is_none_or(|gap| gap.contains("/*"))
        };
        while !gap(tokens.take(), tokens.peek()) && tokens.peek().kind != TokenKind::End {}
    }
}

/// Takes one token, or all up to the bracket that closes it.
pub fn skip(tokens: &mut Tokens<'_>) -> Result<(), Diagnostic> {
    let (first, mut depth) = (tokens.peek(), 0);
    loop {
        let token = tokens.take();
        depth += i32::from(["(", "[", "{"].contains(&token.text))
            - i32::from([")", "]", "}"].contains(&token.text));
        match depth {
            _ if token.kind == TokenKind::End => {
                return Err(tokens.error(first, format!("this `{}` is never closed", first.text)));
            }
            0 => return Ok(()),
            ..0 => return Err(tokens.error(token, format!("this `{}` closes nothing", token.text))),
            _ => {}
        }
    }
}

/// All elements. The first stands for the file.
pub fn outline<'a>(tokens: &mut Tokens<'a>, text: &str) -> Result<Vec<Element<'a>>, Diagnostic> {
    let mut elements = vec![Element { keyword: "package", ..blank(tokens, 0) }];
    members(tokens, text, 0, &mut elements)?;
    tokens.expect_kind(TokenKind::End, "an element")?;
    Ok(elements)
}

fn blank<'a>(tokens: &Tokens<'a>, parent: usize) -> Element<'a> {
    Element {
        token: tokens.peek(),
        start: tokens.position,
        body: None,
        parent,
        modifiers: Vec::new(),
        keyword: "",
        is_definition: false,
        name: None,
        bases: Vec::new(),
        redefined: None,
        value: None,
        bound_to: None,
        is_parallel: false,
        is_many: false,
        acts: false,
        ends: Vec::new(),
        members: Vec::new(),
    }
}

fn members<'a>(
    tokens: &mut Tokens<'a>,
    text: &str,
    parent: usize,
    elements: &mut Vec<Element<'a>>,
) -> Result<(), Diagnostic> {
    tokens.descend()?;
    loop {
        skip_documentation(tokens, text);
        if tokens.peek().text == "}" || tokens.peek().kind == TokenKind::End {
            tokens.ascend();
            return Ok(());
        } else if tokens.accept(";") {
            continue;
        }
        let (number, element) = (elements.len(), head(tokens, parent)?);
        let mut awaits_target = ["transition", "accept", "if"].contains(&element.keyword);
        elements[parent].members.push(number);
        elements.push(element);
        while !tokens.accept(";") && tokens.peek().text != "}" {
            awaits_target &= tokens.peek().text != "then";
            if tokens.peek().kind == TokenKind::End {
                return Err(tokens.expected("`;`"));
            } else if !tokens.accept("{") {
                skip(tokens)?;
                continue;
            }
            elements[number].body.get_or_insert(tokens.position);
            members(tokens, text, number, elements)?;
            tokens.expect("}")?;
            if !(awaits_target && tokens.peek().text == "then") {
                break;
            }
        }
        let end = std::mem::replace(&mut tokens.position, elements[number].start);
        elements[number].acts = (0..end - tokens.position)
            .any(|distance| ["assign", "send"].contains(&tokens.ahead(distance).text));
        tokens.position = end;
    }
}

/// Reads what comes before an element's value or body.
fn head<'a>(tokens: &mut Tokens<'a>, parent: usize) -> Result<Element<'a>, Diagnostic> {
    let mut element = blank(tokens, parent);
    while MODIFIERS.contains(&tokens.peek().text) || tokens.peek().text == "#" {
        match tokens.take().text {
            "#" => drop(path(tokens)?),
            modifier => element.modifiers.push(modifier),
        }
    }
    let (first, second) = (tokens.peek(), tokens.ahead(1));
    let is_other_keyword = first.kind == TokenKind::Word
        && is_name(second)
        && !RELATIONS.contains(&first.text)
        && !RELATIONS.contains(&second.text);
    if DECLARATIONS.contains(&first.text) || STATEMENTS.contains(&first.text) || is_other_keyword {
        element.keyword = tokens.take().text;
    } else if element.has("exhibit") || element.has("perform") {
        element.keyword = if element.has("exhibit") { "state" } else { "action" };
        element.bases.extend(is_name(first).then(|| path(tokens)).transpose()?);
    }
    let is_connection = ["connect", "bind", "connection", "interface", "flow", "binding"]
        .contains(&element.keyword);
    if STATEMENTS.contains(&element.keyword) && !is_connection {
        return Ok(element);
    }
    element.is_definition = tokens.accept("def");
    if tokens.accept("<") {
        tokens.position += 2;
    }
    let is_end = is_connection
        && (STATEMENTS.contains(&element.keyword)
            || [".", "::", "to"].contains(&tokens.ahead(1).text));
    if is_name(tokens.peek()) && !RELATIONS.contains(&tokens.peek().text) && !is_end {
        element.name = Some(unquoted(tokens.take()));
    }
    let mut relation = if is_end { "to" } else { "" };
    while !["{", ";", "}"].contains(&tokens.peek().text) && tokens.peek().kind != TokenKind::End {
        let token = tokens.peek();
        match token.text {
            "=" | ":=" | "default" if !is_connection => {
                tokens.take();
                _ = token.text == "default" && (tokens.accept("=") || tokens.accept(":="));
                let (start, is_bound) = (tokens.position, token.text == "=");
                if is_bound && is_name(tokens.peek()) {
                    element.bound_to =
                        path(tokens).ok().filter(|_| [";", "{"].contains(&tokens.peek().text));
                }
                (element.value, tokens.position) = (Some((start, is_bound)), start);
                break;
            }
            ":" | ":>" | ":>>" | "::>" | "=" | "by" | "to" | "references" => {
                relation = tokens.take().text
            }
            "(" | ")" if is_connection => drop(tokens.take()),
            word if RELATIONS.contains(&word) => {
                relation = tokens.take().text;
                element.is_parallel |= word == "parallel";
            }
            "ordered" | "nonunique" => drop(tokens.take()),
            _ if is_name(token) && !relation.is_empty() => {
                let Ok(found) = path(tokens) else { continue };
                match relation {
                    "::>" | "references" if is_connection => {
                        *element.ends.last_mut().unwrap_or(&mut Vec::new()) = found
                    }
                    "connect" | "bind" | "from" | "to" | "=" => element.ends.push(found),
                    ":>>" | "redefines" => element.redefined = found.last().cloned(),
                    "of" => {}
                    _ => element.bases.push(found),
                }
                relation = if relation == "::>" && is_connection { "to" } else { relation };
            }
            _ => {
                element.is_many |=
                    token.text == "[" && (tokens.ahead(1).text, tokens.ahead(2).text) != ("1", "]");
                skip(tokens)?;
            }
        }
    }
    Ok(element)
}
