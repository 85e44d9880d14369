//! The parser. Indentation is syntax, so each rule is told the column at which its lines start.

mod expression;
mod process;
mod specification;

use crate::read::{At, Kind, Refusal, Token};
use crate::syntax::{ClaimSyntax, Declaration, Declared, Modality, Name, Role, Scoped, Unit};
use quod_base::Map;
use std::sync::Arc;

const MAX_NESTING: usize = 256;
/// How far each level is indented.
const STEP: u32 = 2;
/// Routines that the compiler itself provides. They are the first declarations.
pub(crate) const INTRINSICS: [&str; 3] = ["ASSERT", "SQRT", "DSQRT"];
/// Words that later dialects reserve, and what a program that uses one is told.
const OCCAM_PI: [&str; 14] = [
    "MOBILE",
    "SHARED",
    "CLAIM",
    "FORK",
    "FORKING",
    "BARRIER",
    "SYNC",
    "ENROLL",
    "CLONE",
    "REC",
    "RECURSIVE",
    "EXTENDS",
    "ASM",
    "GUY",
];

type Parsed<T> = Result<T, Refusal>;

struct Parser<'a> {
    tokens: &'a [Token],
    position: usize,
    depth: usize,
    unit: Unit,
    /// For each name, its declarations that are in scope, the innermost last.
    visible: Map<Arc<str>, Vec<Declared>>,
    scope: Vec<Declared>,
}

pub(crate) fn unit(tokens: &[Token]) -> Parsed<Unit> {
    let mut parser = Parser::new(tokens);
    for name in INTRINSICS {
        let name = Name { text: name.into(), declared: None, at: At::default() };
        parser.declare(&name, Role::Routine);
    }
    let specifications = parser.specifications(0)?;
    let has_process = parser.peek().kind != Kind::End;
    let process = has_process.then(|| parser.process(0)).transpose()?;
    if parser.peek().kind != Kind::End {
        parser.line(0)?;
        return Err(parser.at().refuse("the program's process has ended; nothing may follow it"));
    }
    Ok(Unit { specifications, process, ..parser.unit })
}

/// A claim from the command line. It sees every name that the program declares just once, where
/// parameters give way to what they may stand for.
pub(crate) fn claim(
    tokens: &[Token],
    unit: &Unit,
    is_own: impl Fn(At) -> bool,
) -> Parsed<ClaimSyntax> {
    let mut parser = Parser::new(tokens);
    for (position, token) in tokens.iter().enumerate() {
        let Kind::Name(name) = &token.kind else { continue };
        let named = |parameters: bool| -> Vec<Declared> {
            let fits = |own: &Declaration| {
                own.name == *name && is_own(own.at) && (own.role == Role::Parameter) == parameters
            };
            (0..unit.declarations.len()).filter(|&own| fits(&unit.declarations[own])).collect()
        };
        let found = Some(named(false)).filter(|found| !found.is_empty());
        let found = found.unwrap_or_else(|| named(true));
        let is_label = position > 0 && tokens[position - 1].is("@");
        if let ([first, second, ..], false) = (&found[..], is_label) {
            let [first, second] = [first, second].map(|&own| unit.declarations[own].at.line);
            return Err(token.at.refuse(format!(
                "`{name}` is declared at lines {first} and {second}; \
                 write the claim with `--#CLAIM` where the one that you mean is in scope"
            )));
        }
        parser.visible.insert(name.clone(), found);
    }
    parser.unit.declarations = unit.declarations.clone();
    let (claim, mut names) = (parser.claim()?, Vec::new());
    for token in
        tokens.windows(2).filter(|pair| !pair[0].is("@")).map(|pair| &pair[1]).chain(&tokens[..1])
    {
        if let Kind::Name(name) = &token.kind {
            names.extend(parser.lookup(name));
        }
    }
    parser.end_of_line().map(|()| ClaimSyntax { names, ..claim })
}

impl<'a> Parser<'a> {
    fn new(tokens: &'a [Token]) -> Self {
        let (visible, scope) = Default::default();
        Self { tokens, position: 0, depth: 0, unit: Unit::default(), visible, scope }
    }

    fn ahead(&self, distance: usize) -> &'a Token {
        &self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> &'a Token {
        self.ahead(0)
    }

    fn at(&self) -> At {
        self.peek().at
    }

    /// The next token if it is a keyword or a symbol, or else nothing.
    fn mark(&self) -> &'static str {
        if let Kind::Mark(mark) = self.peek().kind { mark } else { "" }
    }

    fn eat(&mut self, mark: &str) -> bool {
        // A closing bracket may stand on a line of its own.
        let skipped = usize::from(matches!(mark, ")" | "]") && self.peek().kind == Kind::Line);
        let found = self.ahead(skipped).is(mark);
        self.position += if found { skipped + 1 } else { 0 };
        found
    }

    fn expect(&mut self, mark: &str) -> Parsed<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.unexpected(&format!("`{mark}`"))) }
    }

    fn unexpected(&self, wanted: &str) -> Refusal {
        let start = self.tokens[..self.position].iter().rposition(|token| token.kind == Kind::Line);
        let line = self.tokens[start.map_or(0, |start| start + 1)..].iter();
        for token in line.take_while(|token| token.kind != Kind::Line) {
            if let Kind::Name(name) = &token.kind
                && OCCAM_PI.contains(&&**name)
            {
                return token.at.refuse(format!("`{name}` is not part of occam 2.5"));
            }
        }
        let found = &self.peek().kind;
        let is_past = matches!(found, Kind::Line | Kind::End) && self.position > 0;
        let at = self.tokens[self.position - usize::from(is_past)].at;
        at.refuse(format!("expected {wanted}, found {found}"))
    }

    fn is_at_end_of_line(&self) -> bool {
        matches!(self.peek().kind, Kind::Line | Kind::End)
    }

    fn end_of_line(&self) -> Parsed<()> {
        if self.is_at_end_of_line() { Ok(()) } else { Err(self.unexpected("the end of the line")) }
    }

    /// Whether a line that is indented at least as far as `column` comes next.
    fn has_line(&self, column: u32) -> bool {
        self.peek().kind == Kind::Line && self.peek().column >= column && !self.ahead(1).is(")")
    }

    /// Enters the next line, which must start at `column`.
    fn line(&mut self, column: u32) -> Parsed<()> {
        self.end_of_line()?;
        let next = self.peek();
        if next.kind == Kind::End {
            return Err(self.unexpected(&format!("a line that is indented by {column}")));
        }
        if next.column != column {
            let found = next.column;
            let message = format!("bad indentation: expected {column} spaces, found {found}");
            return Err(next.at.refuse(message));
        }
        self.position += 1;
        Ok(())
    }

    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.deepen()?;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(self.at().refuse(format!("nested more than {MAX_NESTING} deep")));
        }
        Ok(())
    }

    fn list<T>(
        &mut self,
        separator: &str,
        mut rule: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = vec![rule(self)?];
        while self.eat(separator) {
            items.push(rule(self)?);
        }
        Ok(items)
    }

    fn name(&mut self) -> Parsed<Name> {
        let Token { kind: Kind::Name(text), at, .. } = self.peek() else {
            return Err(self.unexpected("a name"));
        };
        self.position += 1;
        Ok(Name { text: text.clone(), declared: self.lookup(text), at: *at })
    }

    fn lookup(&self, name: &str) -> Option<Declared> {
        self.visible.get(name)?.last().copied()
    }

    /// What the token at `distance` names.
    fn role(&self, distance: usize) -> Option<Role> {
        let Kind::Name(name) = &self.ahead(distance).kind else { return None };
        Some(self.unit.declarations[self.lookup(name)?].role)
    }

    fn declare(&mut self, name: &Name, role: Role) -> Declared {
        let declared = self.unit.declarations.len();
        self.unit.declarations.push(Declaration { name: name.text.clone(), at: name.at, role });
        self.visible.entry(name.text.clone()).or_default().push(declared);
        self.scope.push(declared);
        declared
    }

    /// Applies `rule`, and then forgets the names that it declared.
    fn in_scope<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let start = self.scope.len();
        let result = self.nested(rule);
        for declared in self.scope.drain(start..) {
            self.visible.get_mut(&self.unit.declarations[declared].name).and_then(Vec::pop);
        }
        result
    }

    /// Specifications at `column`, and then a line there that `rule` reads.
    fn scoped<T>(
        &mut self,
        column: u32,
        rule: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Scoped<T>> {
        self.in_scope(|parser| {
            let specifications = parser.specifications(column)?;
            parser.line(column)?;
            let at = parser.at();
            let item = rule(parser)?;
            parser.end_of_line().map(|()| Scoped { specifications, at, item })
        })
    }

    /// As many items as there are at `column`.
    fn block<T>(
        &mut self,
        column: u32,
        mut rule: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.end_of_line()?;
        let mut items = Vec::new();
        while self.has_line(column - 1) {
            items.push(rule(self)?);
        }
        Ok(items)
    }

    fn claim(&mut self) -> Parsed<ClaimSyntax> {
        let modality = if self.eat("always") {
            if self.eat("can-reach") { Modality::AlwaysCanReach } else { Modality::Always }
        } else if self.eat("eventually") {
            Modality::Eventually
        } else if self.eat("can-reach") {
            Modality::CanReach
        } else {
            Modality::LeadsTo
        };
        let mut conditions = vec![self.expression()?];
        if modality == Modality::LeadsTo {
            self.expect("leads-to")?;
            conditions.push(self.expression()?);
        }
        Ok(ClaimSyntax { modality, conditions, names: Vec::new() })
    }
}
