//! Reading XML, with limits that keep any file from exhausting the stack or the memory.

use crate::{Diagnostic, Source};
use roxmltree::{Document, Node, ParsingOptions};

const MAX_NESTING: usize = 512;

/// A well-formed XML file.
pub struct Xml<'a> {
    source: &'a Source,
    document: Document<'a>,
}

/// An element, which knows its place in the file. Names are local: namespaces are ignored.
#[derive(Clone, Copy)]
pub struct Element<'a> {
    source: &'a Source,
    node: Node<'a, 'a>,
}

impl<'a> Xml<'a> {
    /// Parses `source`.
    pub fn parse(source: &'a Source) -> Result<Self, Diagnostic> {
        let text = source.text()?;
        check_limits(text).map_err(|(offset, why)| source.error(offset, why))?;
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let document = Document::parse_with_options(text, options).map_err(|error| {
            let (place, message) = (error.pos(), error.to_string());
            let lines = text.split_inclusive('\n').take(place.row as usize - 1);
            let start: usize = lines.map(str::len).sum();
            let columns = text[start..].chars().take(place.col as usize - 1);
            let offset = match message.contains(&format!(" at {place}")) {
                true => start + columns.map(char::len_utf8).sum::<usize>(),
                false => text.trim_end().len(),
            };
            let message = message.replace(&format!(" at {place}"), "");
            source.error(offset, format!("malformed XML: {message}"))
        })?;
        Ok(Self { source, document })
    }

    /// The outermost element.
    pub fn root(&self) -> Element<'_> {
        Element { source: self.source, node: self.document.root_element() }
    }
}

/// The parser recurses into elements, and entities can make a small file stand for a huge one.
fn check_limits(text: &str) -> Result<(), (usize, String)> {
    let (mut depth, mut offset) = (0_usize, 0);
    while let Some(found) = text[offset..].find('<') {
        offset += found;
        let rest = &text[offset..];
        let brackets = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")];
        if let Some((open, close)) = brackets.iter().find(|(open, _)| rest.starts_with(open)) {
            let Some(length) = rest[open.len()..].find(close) else { break };
            offset += open.len() + length;
            continue;
        } else if rest.starts_with("<!ENTITY") {
            return Err((offset, "XML entities may not be declared".into()));
        }
        let mut quote = None;
        let end = rest.bytes().skip(1).position(|byte| {
            match byte {
                b'"' | b'\'' if quote.is_none() => quote = Some(byte),
                _ if quote == Some(byte) => quote = None,
                _ => {}
            }
            quote.is_none() && matches!(byte, b'>' | b'<')
        });
        let Some(end) = end else { break };
        if rest.starts_with("</") {
            depth = depth.saturating_sub(1);
        } else if !rest.starts_with("<!") && rest.as_bytes()[end] != b'/' {
            depth += 1;
        }
        if depth > MAX_NESTING {
            return Err((offset, format!("XML nested more than {MAX_NESTING} deep")));
        }
        offset += end + 1;
    }
    Ok(())
}

impl<'a> Element<'a> {
    /// The tag's name.
    pub fn name(self) -> &'a str {
        self.node.tag_name().name()
    }

    /// The namespace of the tag, if it has one.
    pub fn namespace(self) -> Option<&'a str> {
        self.node.tag_name().namespace()
    }

    /// Where it starts.
    pub fn offset(self) -> usize {
        self.node.range().start
    }

    /// The elements directly inside it.
    pub fn children(self) -> impl DoubleEndedIterator<Item = Self> + Clone {
        self.node.children().filter(Node::is_element).map(move |node| Self { node, ..self })
    }

    /// The first child with this name.
    pub fn child(self, name: &str) -> Option<Self> {
        self.children().find(|child| child.name() == name)
    }

    /// The first child with this name, which must exist.
    pub fn expect_child(self, name: &str) -> Result<Self, Diagnostic> {
        self.child(name).ok_or_else(|| self.error(format!("<{}> needs a <{name}>", self.name())))
    }

    /// Its children, which must be `N`.
    pub fn operands<const N: usize>(self) -> Result<[Self; N], Diagnostic> {
        Vec::from_iter(self.children()).try_into().map_err(|found: Vec<Self>| {
            self.error(format!("<{}> must hold {N} element(s), not {}", self.name(), found.len()))
        })
    }

    /// The value of an attribute.
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.node.attribute(name)
    }

    /// The value of an attribute that must exist.
    pub fn expect_attribute(self, name: &str) -> Result<&'a str, Diagnostic> {
        let missing = || self.error(format!("<{}> needs the attribute `{name}`", self.name()));
        self.attribute(name).ok_or_else(missing)
    }

    /// The names of its attributes that are in no namespace.
    pub fn attribute_names(self) -> impl Iterator<Item = &'a str> {
        self.node.attributes().filter(|one| one.namespace().is_none()).map(|one| one.name())
    }

    /// The text directly inside it, without the blanks around it.
    pub fn text(self) -> String {
        let pieces = self.node.children().filter(Node::is_text).filter_map(|node| node.text());
        pieces.collect::<String>().trim().to_owned()
    }

    /// A message that points at it.
    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        self.source.error(self.offset(), message)
    }

    /// The message that it does not belong where it is.
    pub fn unsupported(self) -> Diagnostic {
        self.error(format!("<{}> is not supported here", self.name()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(text: &str) -> String {
        Xml::parse(&Source::new("a.xml", text)).err().expect("a refusal").to_string()
    }

    #[test]
    fn faults_are_shown_in_their_line() {
        assert!(refusal("<a>\n<b></a>").starts_with("a.xml:2:4: error: malformed XML"));
        assert!(refusal("<a>\n<b/>\n").starts_with("a.xml:2:5: error: malformed XML"));
    }

    #[test]
    fn entities_and_deep_nesting_are_refused() {
        assert!(refusal("<!DOCTYPE a [<!ENTITY b 'c'>]><a>&b;</a>").contains("entities"));
        assert!(refusal(&"<a b='/>'>".repeat(100_000)).contains("nested more than"));
        let flat = format!("<!DOCTYPE a><a>{}</a>", "<b c='>'/><!-- <d> --><e></e>".repeat(1000));
        assert_eq!(Xml::parse(&Source::new("", flat)).unwrap().root().children().count(), 2000);
    }
}
