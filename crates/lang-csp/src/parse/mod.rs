//! Declarations. No layout marks their ends: each goes on for as long as it can.

mod expression;
mod lexicon;
mod module;

pub(crate) use module::{Instance, instantiate};

use crate::syntax::{Assertion, Body, Claim, Clause, Definition, Form, Id, Node, Operator, Place};
use crate::syntax::{Group, Read, Script, Tag};
use lexicon::{KEYWORDS, scan};
use quod_base::{Grammar, Source, Token, TokenKind, Tokens};
use quod_model::{Demand, Observation};
use std::path::Path;

const MAX_FILES: usize = 1 << 10;
const MAX_INCLUDE_DEPTH: usize = 32;
/// An assertion is shown by this many characters of its text.
const LABEL_LENGTH: usize = 100;

pub(crate) struct Parser<'a> {
    tokens: Tokens<'a>,
    script: &'a mut Script,
    file: usize,
    scope: usize,
    /// Whether the innermost open bracket is that of a sequence.
    in_sequence: bool,
    /// How many files include this one.
    depth: usize,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a Source, script: &'a mut Script, depth: usize) -> Read<Self> {
        script.sources.push(source.clone());
        let file = script.sources.len() - 1;
        Ok(Self { depth, ..Self::again(source, script, file)? })
    }

    /// A parser of one of the script's sources.
    fn again(source: &'a Source, script: &'a mut Script, file: usize) -> Read<Self> {
        let tokens = Tokens::scanned(source, scan)?;
        Ok(Self { tokens, script, file, scope: 0, in_sequence: false, depth: 0 })
    }

    pub fn file(&mut self) -> Read<()> {
        while self.tokens.peek().kind != TokenKind::End {
            self.declaration()?;
        }
        Ok(())
    }

    /// An expression, or an assertion without its keyword, that is all of the input.
    pub fn alone(&mut self, is_assertion: bool) -> Read<()> {
        if is_assertion {
            self.tokens.accept("assert");
            self.assertion()?;
        } else {
            let expression = self.expression()?;
            self.script.extras.push(expression);
        }
        self.tokens.expect_kind(TokenKind::End, "the end").map(drop)
    }

    fn place(&self, token: Token<'_>) -> Place {
        Place {
            file: self.file,
            offset: token.span.offset,
            line: token.span.line,
            scope: self.scope,
        }
    }

    fn add(&mut self, token: Token<'_>, form: Form, operands: Vec<Id>) -> Id {
        self.script.nodes.push(Node { form, operands, place: self.place(token), free: Vec::new() });
        self.script.nodes.len() - 1
    }

    fn define(&mut self, name: &str, place: Place, body: Body) -> usize {
        self.script.definitions.push(Definition {
            name: name.into(),
            place,
            body,
            captured: Vec::new(),
        });
        self.script.definitions.len() - 1
    }

    fn name(&mut self) -> Read<Token<'a>> {
        if KEYWORDS.contains(&self.tokens.peek().text) {
            return Err(self.tokens.expected("a name"));
        }
        self.tokens.expect_kind(TokenKind::Word, "a name")
    }

    /// One item or more.
    fn separated<T>(
        &mut self,
        separator: &str,
        mut item: impl FnMut(&mut Self) -> Read<T>,
    ) -> Read<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.tokens.accept(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn tag(&mut self, name: Token<'_>, fields: Option<Id>, datatype: Option<usize>) -> usize {
        let fields = fields.map(|fields| self.script.chain(fields, &Form::Operator(Operator::Dot)));
        let tag = Tag {
            name: name.text.into(),
            place: self.place(name),
            fields: fields.unwrap_or_default(),
            datatype,
        };
        self.script.tags.push(tag);
        self.script.tags.len() - 1
    }

    fn declaration(&mut self) -> Read<()> {
        let keyword = self.tokens.take();
        match keyword.text {
            "channel" => {
                let names = self.separated(",", Self::name)?;
                let fields = self.tokens.accept(":").then(|| self.expression()).transpose()?;
                names.into_iter().for_each(|name| _ = self.tag(name, fields, None));
            }
            "datatype" | "nametype" | "subtype" => {
                let name = self.name()?;
                self.tokens.expect("=")?;
                let definition = self.define(name.text, self.place(name), Body::Type(Vec::new()));
                let constructor = |parser: &mut Self| {
                    let name = parser.name()?;
                    let fields =
                        parser.tokens.accept(".").then(|| parser.expression()).transpose()?;
                    Ok(parser.tag(name, fields, Some(definition)))
                };
                self.script.definitions[definition].body = match keyword.text {
                    "datatype" => Body::Datatype(self.separated("|", constructor)?),
                    _ => Body::Type(self.separated("|", Self::expression)?),
                };
                self.script.globals.members.push(definition);
            }
            // The functions that these make known are known anyway.
            "transparent" | "external" => drop(self.separated(",", Self::name)?),
            "print" => drop(self.expression()?),
            "assert" => self.assertion()?,
            "include" => self.include()?,
            "module" => self.module()?,
            "instance" => self.instance()?,
            "Timed" if matches!(self.tokens.peek().text, "(" | "{") => self.timed_section()?,
            _ => {
                self.tokens.position -= 1;
                let mut globals = std::mem::take(&mut self.script.globals);
                self.definition(&mut globals)?;
                self.script.globals = globals;
            }
        }
        Ok(())
    }

    fn include(&mut self) -> Read<()> {
        let name = self.tokens.expect_kind(TokenKind::Quoted, "a file name in quotes")?;
        if self.depth >= MAX_INCLUDE_DEPTH || self.script.sources.len() >= MAX_FILES {
            return Err(self.tokens.error(name, "too many files include one another"));
        }
        let folder =
            Path::new(self.script.sources[self.file].name()).parent().unwrap_or(Path::new(""));
        let source = Source::read(&folder.join(name.text.trim_matches('"')));
        let source = source.map_err(|why| self.tokens.error(name, why.message()))?.into_text();
        Parser { scope: self.scope, ..Parser::new(&source, self.script, self.depth + 1)? }.file()
    }

    fn timed_section(&mut self) -> Read<()> {
        if self.tokens.accept("(") {
            self.until(")")?;
        }
        self.tokens.expect("{")?;
        self.tokens.descend()?;
        let first = self.script.globals.members.len();
        while !self.tokens.accept("}") {
            self.declaration()?;
        }
        self.tokens.ascend();
        for &definition in &self.script.globals.members[first..] {
            if let body @ Body::Clauses(_) = &mut self.script.definitions[definition].body {
                *body = Body::Unsupported("quod does not check what a `Timed` section defines");
            }
        }
        Ok(())
    }

    /// Adds an equation to `group`, or skips the statement of a type.
    fn definition(&mut self, group: &mut Group) -> Read<()> {
        let start = self.tokens.peek();
        let mut left = self.separated(",", Self::expression)?;
        if self.tokens.accept("::") {
            return self.expression().map(drop);
        } else if matches!(&self.script.nodes[left[0]].form, Form::Name(name) if name.contains("::"))
        {
            // `N::Int`, without blanks.
            return Ok(());
        } else if left.len() > 1 || !self.tokens.accept("=") {
            return Err(self.tokens.expected("`=`"));
        }
        let (pattern, body, place) = (left.remove(0), self.expression()?, self.place(start));
        let (mut head, mut groups) = (&self.script.nodes[pattern], Vec::new());
        while head.form == Form::Apply {
            groups.insert(0, head.operands[1..].to_vec());
            head = &self.script.nodes[head.operands[0]];
        }
        let Form::Name(name) = head.form.clone() else {
            group.members.push(self.define("", place, Body::Pattern(pattern, body)));
            return Ok(());
        };
        let shape = |groups: &[Vec<Id>]| Vec::from_iter(groups.iter().map(Vec::len));
        let whole = self.script.qualify(place, &name);
        let earlier = group.functions.get(&whole).filter(|_| !groups.is_empty());
        match earlier.map(|&known| &mut self.script.definitions[known].body) {
            Some(Body::Clauses(clauses)) if shape(&clauses[0].groups) == shape(&groups) => {
                clauses.push(Clause { groups, body })
            }
            Some(_) => {
                return Err(self
                    .tokens
                    .error(start, format!("`{name}` has been defined with other parameters")));
            }
            None => {
                let definition =
                    self.define(&name, place, Body::Clauses(vec![Clause { groups, body }]));
                group.members.push(definition);
                group.functions.insert(whole, definition);
            }
        }
        Ok(())
    }

    fn assertion(&mut self) -> Read<()> {
        let (start, place) = (self.tokens.position, self.place(self.tokens.peek()));
        let is_negated = self.tokens.accept("not");
        let (mut subject, mut claim, mut slow) = (self.expression()?, Claim::Truth, None);
        let relation =
            self.tokens.peek().text.strip_prefix('[').and_then(|rest| rest.strip_suffix('='));
        if let Some((observation, sees_divergence)) = relation.and_then(model) {
            self.tokens.take();
            claim = Claim::Behaves {
                specification: Some(subject),
                demand: Demand::Refines(observation),
                sees_divergence,
            };
            subject = self.expression()?;
        }
        while self.tokens.accept(":[") {
            let (words, letters) = self.option()?;
            let argument = self.tokens.accept(":").then(|| self.expression()).transpose()?;
            let behaves = |demand| match letters {
                None | Some("F" | "FD") => Claim::Behaves {
                    specification: None,
                    demand,
                    sees_divergence: letters != Some("F"),
                },
                Some(other) => Claim::Unsupported(format!(
                    "quod does not check `{words}` in the model {other}"
                )),
            };
            claim = match (words.as_str(), &claim) {
                ("deadlock free", Claim::Truth) => behaves(Demand::DeadlockFree),
                ("deterministic", Claim::Truth) => behaves(Demand::Deterministic),
                ("divergence free" | "livelock free", Claim::Truth) if letters != Some("F") => {
                    behaves(Demand::Nothing)
                }
                ("tau priority" | "tau priority over", Claim::Behaves { .. })
                    if argument.is_some() =>
                {
                    slow = argument;
                    claim
                }
                (
                    "partial order reduce" | "partial order reduce precise",
                    Claim::Behaves { .. },
                ) => claim,
                _ => Claim::Unsupported(format!("quod does not check `{words}`")),
            };
        }
        let text = self.tokens.text_since(start, LABEL_LENGTH);
        self.script.assertions.push(Assertion { text, place, subject, claim, is_negated, slow });
        Ok(())
    }

    /// What follows `:[`: some words, and the letters of a model.
    fn option(&mut self) -> Read<(String, Option<&'a str>)> {
        let mut words = Vec::new();
        while self.tokens.peek().kind == TokenKind::Word {
            words.push(self.tokens.take().text);
            self.tokens.accept("-");
        }
        let letters = self.tokens.accept("[").then(|| self.name()).transpose()?;
        if letters.is_none() || !self.tokens.accept("]]") {
            (0..=usize::from(letters.is_some()))
                .try_for_each(|_| self.tokens.expect("]").map(drop))?;
        }
        Ok((words.join(" "), letters.map(|letters| letters.text)))
    }
}

/// What the model with these letters observes, and whether divergence is part of that.
fn model(letters: &str) -> Option<(Observation, bool)> {
    let observation = match letters.trim_end_matches('D') {
        "T" => Observation::Traces,
        "F" => Observation::Failures,
        "V" => Observation::Revivals,
        "R" => Observation::RefusalTests,
        _ => return None,
    };
    Some((observation, letters.ends_with('D')))
}
