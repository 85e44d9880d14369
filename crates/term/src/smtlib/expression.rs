//! S-expressions, held flat so that neither reading nor dropping them recurses.

use std::fmt;

/// What is wrong with a text, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextError {
    /// The byte at which the fault starts.
    pub offset: usize,
    /// The cause.
    pub message: String,
}

impl fmt::Display for TextError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for TextError {}

/// Nodes are stored in the order of the text, so a list's items follow it.
#[derive(Clone, Copy)]
struct Node {
    start: u32,
    end: u32,
    /// The first node that is not part of this one.
    after: u32,
}

/// All the s-expressions of a text.
pub struct Expressions<'a> {
    text: &'a str,
    nodes: Vec<Node>,
}

/// An atom or a list.
#[derive(Clone, Copy)]
pub struct Expression<'a> {
    all: &'a Expressions<'a>,
    node: u32,
}

impl<'a> Expressions<'a> {
    /// Splits `text` into s-expressions.
    pub fn parse(text: &'a str) -> Result<Self, TextError> {
        let fail = |offset, message: &str| TextError { offset, message: message.into() };
        if u32::try_from(text.len()).is_err() {
            return Err(fail(0, "the text is longer than 4 GB"));
        }
        let bytes = text.as_bytes();
        let find = |from: usize, wanted: u8| {
            bytes[from..].iter().position(|&byte| byte == wanted).map(|found| from + found + 1)
        };
        let (mut nodes, mut open, mut position) = (Vec::<Node>::new(), Vec::new(), 0);
        while let Some(&byte) = bytes.get(position) {
            let start = position;
            position += 1;
            match byte {
                b' ' | b'\t'..=b'\r' => continue,
                b';' => {
                    position +=
                        bytes[position..].iter().take_while(|byte| !b"\r\n".contains(byte)).count();
                    continue;
                }
                b')' => {
                    let list: usize =
                        open.pop().ok_or_else(|| fail(start, "this `)` closes nothing"))?;
                    nodes[list] =
                        Node { end: position as u32, after: nodes.len() as u32, ..nodes[list] };
                    continue;
                }
                b'(' => open.push(nodes.len()),
                b'|' => {
                    position = find(position, b'|')
                        .ok_or_else(|| fail(start, "this `|` is never closed"))?
                }
                b'"' => loop {
                    position = find(position, b'"')
                        .ok_or_else(|| fail(start, "this string is never closed"))?;
                    if bytes.get(position) != Some(&b'"') {
                        break;
                    }
                    position += 1;
                },
                _ => {
                    let ends = |byte: &u8| {
                        matches!(byte, b' ' | b'\t'..=b'\r' | b'(' | b')' | b';' | b'|' | b'"')
                    };
                    position +=
                        bytes[position..].iter().position(ends).unwrap_or(bytes.len() - position);
                }
            }
            nodes.push(Node {
                start: start as u32,
                end: position as u32,
                after: nodes.len() as u32 + 1,
            });
        }
        match open.first() {
            Some(&list) => Err(fail(nodes[list].start as usize, "this `(` is never closed")),
            None => Ok(Self { text, nodes }),
        }
    }

    /// The outermost expressions.
    pub fn roots(&'a self) -> impl Iterator<Item = Expression<'a>> {
        self.between(0, self.nodes.len() as u32)
    }

    fn between(&'a self, first: u32, after: u32) -> impl Iterator<Item = Expression<'a>> {
        let inside = move |node: u32| (node < after).then_some(node);
        std::iter::successors(inside(first), move |&node| inside(self.nodes[node as usize].after))
            .map(|node| Expression { all: self, node })
    }
}

impl<'a> Expression<'a> {
    /// The byte at which it starts.
    pub fn offset(self) -> usize {
        self.all.nodes[self.node as usize].start as usize
    }

    /// Its text, as written.
    pub fn text(self) -> &'a str {
        &self.all.text[self.offset()..self.all.nodes[self.node as usize].end as usize]
    }

    /// Whether it is a list.
    pub fn is_list(self) -> bool {
        self.all.text.as_bytes()[self.offset()] == b'('
    }

    /// The items of a list. An atom has none.
    pub fn items(self) -> impl Iterator<Item = Expression<'a>> {
        self.all.between(self.node + 1, self.all.nodes[self.node as usize].after)
    }

    /// The items of a list of exactly `N`; otherwise an error that says that `form` was expected.
    pub fn exactly<const N: usize>(self, form: &str) -> Result<[Self; N], TextError> {
        let (mut items, mut count) = ([self; N], 0);
        for item in self.items().take(N + 1) {
            if count < N {
                items[count] = item;
            }
            count += 1;
        }
        if count == N && self.is_list() {
            Ok(items)
        } else {
            Err(self.error(format!("expected {form}")))
        }
    }

    /// The name of a symbol, without its bars.
    pub fn symbol(self) -> Result<&'a str, TextError> {
        let text = self.text();
        match text.as_bytes()[0] {
            b'|' => Ok(&text[1..text.len() - 1]),
            b'(' | b'"' | b'#' | b'0'..=b'9' => Err(self.error("expected a name")),
            _ => Ok(text),
        }
    }

    /// The first item of a list as it is written, if that is an atom; otherwise nothing.
    pub fn head(self) -> &'a str {
        self.items().next().filter(|first| !first.is_list()).map_or("", Self::text)
    }

    /// An error that points here.
    pub fn error(self, message: impl Into<String>) -> TextError {
        TextError { offset: self.offset(), message: message.into() }
    }
}
