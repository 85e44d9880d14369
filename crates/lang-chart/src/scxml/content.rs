//! Executable content, and the expressions of the ECMAScript data model.

use super::{Reader, SESSION, only_attributes, parts};
use crate::chart::{Action, Block, Constant, Expression, Field, Payload, Send, StateId};
use crate::expression::{Dialect, Parser, Scope, tokens};
use quod_base::{Diagnostic, Element, Source, TokenKind};

pub const SYSTEM_VARIABLES: [&str; 5] = ["_event", "_sessionid", "_name", "_ioprocessors", "_x"];
/// Alone, each of these is a syntax error, which the chart is told of when it is evaluated.
const RESERVED: [&str; 14] = [
    "return", "break", "continue", "if", "else", "for", "while", "do", "var", "case", "switch",
    "throw", "try", "catch",
];
/// Names that ECMAScript or its hosts give a meaning.
const GLOBALS: [&str; 20] = [
    "this",
    "new",
    "function",
    "void",
    "delete",
    "Infinity",
    "Math",
    "Date",
    "JSON",
    "Number",
    "String",
    "Boolean",
    "Array",
    "Object",
    "RegExp",
    "window",
    "console",
    "globalThis",
    "_ioprocessors",
    "_x",
];

impl Scope for &Reader<'_> {
    fn value(&mut self, path: &[String]) -> Result<Expression, String> {
        let (names, undefined) = (
            Vec::from_iter(path.iter().map(String::as_str)),
            Expression::Constant(Constant::Undefined),
        );
        let variable = self.chart.variables.iter().position(|variable| variable.name == names[0]);
        let field = |field| Expression::Event(Some(field));
        Ok(match (&names[..], variable) {
            ([_], Some(variable)) => Expression::Variable(variable),
            (["undefined"], _) => undefined,
            (["NaN"], _) => Expression::Constant(Constant::NotANumber),
            (["_sessionid"], _) => Expression::text(SESSION),
            (["_name"], _) => {
                self.elements[0].attribute("name").map_or(undefined, Expression::text)
            }
            (["_event"], _) => Expression::Event(None),
            (["_event", "name"], _) => field(Field::Name),
            (["_event", "type"], _) => field(Field::Type),
            (["_event", "sendid"], _) => field(Field::SendId),
            (["_event", "origin"], _) => field(Field::Origin),
            (["_event", "origintype"], _) => field(Field::OriginType),
            (["_event", "invokeid"], _) => undefined,
            (["_event", "data"], _) => field(Field::Data),
            (["_event", "data", member], _) if *member != "length" => {
                field(Field::Member((*member).into()))
            }
            ([first, ..], None)
                if !GLOBALS.contains(first) && !SYSTEM_VARIABLES.contains(first) =>
            {
                Expression::Failure
            }
            _ => return Err(format!("`{}` is not supported", names.join("."))),
        })
    }

    fn state(&mut self, path: &[String]) -> Result<Option<StateId>, String> {
        Ok(self.ids.get(&path.join(".")[..]).copied())
    }
}

impl Reader<'_> {
    fn expression(&self, element: Element<'_>, text: &str) -> Result<Expression, Diagnostic> {
        let source = Source::new("", text.trim().trim_end_matches(';'));
        let refuse =
            |why: Diagnostic| element.error(format!("in `{:.60}`: {}", text.trim(), why.message()));
        let mut tokens = match tokens(&source) {
            _ if RESERVED.contains(&text.trim()) => return Ok(Expression::Failure),
            Err(why) if why.message().contains("quotation never ends") && !text.contains('/') => {
                return Ok(Expression::Failure);
            }
            other => other.map_err(refuse)?,
        };
        let parser = &mut Parser {
            tokens: &mut tokens,
            scope: &mut &*self,
            dialect: Dialect::Script,
            span: Some(self.span(element)),
        };
        let value = parser.value().map_err(refuse)?;
        match tokens.peek() {
            end if end.kind == TokenKind::End => Ok(value),
            other => Err(refuse(tokens.error(other, format!("`{}` is not supported", other.text)))),
        }
    }

    pub(super) fn attribute(
        &self,
        element: Element<'_>,
        name: &str,
    ) -> Result<Option<Expression>, Diagnostic> {
        element
            .attribute(name)
            .filter(|text| !text.trim().is_empty())
            .map(|text| self.expression(element, text))
            .transpose()
    }

    /// The expression in an attribute, or else the element's text as JSON or as a string.
    pub(super) fn value(
        &self,
        element: Element<'_>,
        attribute: &str,
    ) -> Result<Option<Expression>, Diagnostic> {
        let text = element.text();
        let is_json = text.parse::<f64>().is_ok() && text.contains(char::is_numeric)
            || text.starts_with(['"', '[', '{'])
            || ["true", "false", "null"].contains(&&text[..]);
        match element.children().next() {
            Some(child) => Err(child.error("XML values are not supported")),
            None if text.is_empty() => self.attribute(element, attribute),
            None if element.attribute(attribute).is_some() => {
                Err(element.error(format!("<{}> has both `{attribute}` and text", element.name())))
            }
            None if is_json => self.expression(element, &text).map(Some),
            None => {
                Ok(Some(Expression::text(&text.split_whitespace().collect::<Vec<_>>().join(" "))))
            }
        }
    }

    /// The attribute `name` as a string, or the one with `expr` after it as an expression.
    fn text_or_expression(
        &self,
        element: Element<'_>,
        name: &str,
    ) -> Result<Option<Expression>, Diagnostic> {
        match (element.attribute(name), self.attribute(element, &format!("{name}expr"))?) {
            (Some(_), Some(_)) => {
                Err(element
                    .error(format!("<{}> has both `{name}` and `{name}expr`", element.name())))
            }
            (text, expression) => Ok(text.map(Expression::text).or(expression)),
        }
    }

    pub(super) fn block<'a>(
        &self,
        elements: impl Iterator<Item = Element<'a>>,
    ) -> Result<Block, Diagnostic> {
        elements.map(|element| self.action(element)).collect()
    }

    fn action(&self, element: Element<'_>) -> Result<Action, Diagnostic> {
        let (span, needs) = (self.span(element), |what: &str| {
            element.error(format!("<{}> needs {what}", element.name()))
        });
        let known: &[&str] = match element.name() {
            "raise" => &["event"],
            "log" => &["label", "expr"],
            "assign" => &["location", "expr"],
            "cancel" => &["sendid", "sendidexpr"],
            "if" => &["cond"],
            "send" => &[
                "event",
                "eventexpr",
                "target",
                "targetexpr",
                "type",
                "typeexpr",
                "id",
                "delay",
                "delayexpr",
                "namelist",
            ],
            name @ ("script" | "foreach") => {
                return Err(element.error(format!("<{name}> is not supported")));
            }
            _ => return Err(element.unsupported()),
        };
        only_attributes(element, known)?;
        Ok(match element.name() {
            "raise" => Action::Raise(
                element.expect_attribute("event")?.trim().into(),
                Payload::default(),
                span,
            ),
            "log" => Action::Log(self.attribute(element, "expr")?.unwrap_or(Expression::text(""))),
            "cancel" => Action::Cancel(
                self.text_or_expression(element, "sendid")?.ok_or_else(|| needs("`sendid`"))?,
            ),
            "assign" => {
                let location = element.expect_attribute("location")?.trim();
                let is_fixed =
                    SYSTEM_VARIABLES.iter().any(|name| location.split('.').next() == Some(name));
                let variable = match if is_fixed {
                    Expression::Failure
                } else {
                    self.expression(element, location)?
                } {
                    Expression::Variable(variable) => Some(variable),
                    Expression::Failure => None,
                    _ => return Err(element.error(format!("`{location}` is not a variable"))),
                };
                Action::Assign(
                    variable,
                    self.value(element, "expr")?.ok_or_else(|| needs("`expr`"))?,
                    span,
                )
            }
            "if" => {
                let condition = |head: Element<'_>| {
                    self.attribute(head, "cond")?
                        .ok_or_else(|| head.error(format!("<{}> needs `cond`", head.name())))
                };
                let mut branches = vec![(condition(element)?, Block::new())];
                for child in parts(element) {
                    match child.name() {
                        "elseif" => branches.push((condition(child)?, Block::new())),
                        "else" => branches
                            .push((Expression::Constant(Constant::Truth(true)), Block::new())),
                        _ => {
                            branches.last_mut().expect("a first branch").1.push(self.action(child)?)
                        }
                    }
                }
                Action::If(branches)
            }
            _ => Action::Send(Box::new(Send {
                event: self
                    .text_or_expression(element, "event")?
                    .ok_or_else(|| needs("`event`"))?,
                target: self.text_or_expression(element, "target")?,
                processor: self.text_or_expression(element, "type")?,
                delay: self.text_or_expression(element, "delay")?,
                id: element.attribute("id").map(Into::into),
                payload: self.payload(element)?,
                span,
            })),
        })
    }

    pub(super) fn payload(&self, element: Element<'_>) -> Result<Payload, Diagnostic> {
        let mut payload = Payload::default();
        for name in element.attribute("namelist").unwrap_or_default().split_whitespace() {
            payload.members.push((name.into(), self.expression(element, name)?));
        }
        for child in parts(element) {
            match child.name() {
                "param" if payload.content.is_none() => {
                    only_attributes(child, &["name", "expr", "location"])?;
                    let value =
                        self.attribute(child, "expr")?.or(self.attribute(child, "location")?);
                    let value =
                        value.ok_or_else(|| child.error("<param> needs `expr` or `location`"))?;
                    payload.members.push((child.expect_attribute("name")?.into(), value));
                }
                "content" if payload.members.is_empty() => {
                    only_attributes(child, &["expr"])?;
                    payload.content = self.value(child, "expr")?;
                }
                _ => return Err(child.unsupported()),
            }
        }
        Ok(payload)
    }
}
