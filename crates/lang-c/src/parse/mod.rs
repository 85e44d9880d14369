//! Parsing, name resolution and type checking, in one pass: C's grammar needs the names.

mod atomic;
mod builtin;
mod constant;
mod declaration;
mod declarator;
mod expression;
mod initializer;
mod literal;
mod record;
mod specifier;
mod statement;
mod typing;

pub(crate) use builtin::ARGUMENT_SLOT;

use crate::DataModel;
use crate::lexer::{Class, Token, Tokens};
use crate::syntax::{
    Expression, Form, FunctionId, LabelId, Scope, ScopeId, Unit, Variable, VariableId,
};
use crate::types::{Type, Types};
use quod_base::{Diagnostic, Map};
use quod_lower::Nesting;

type Parsed<T> = Result<T, Diagnostic>;

/// What an ordinary identifier stands for.
#[derive(Clone, Copy)]
enum Meaning {
    Variable(VariableId),
    /// With the type that this file gives it.
    Function(FunctionId, Type),
    /// With the alignment that an attribute asks for.
    Typedef(Type, u64),
    Enumerator(u128, Type),
}

#[derive(Default)]
struct Names<'a> {
    ordinary: Map<&'a str, Meaning>,
    tags: Map<&'a str, Type>,
    /// Those that `__label__` declares.
    labels: Map<&'a str, LabelId>,
}

/// The state of parsing one function's body.
#[derive(Default)]
struct Inside<'a> {
    function: Option<FunctionId>,
    result: Option<Type>,
    scope: Option<ScopeId>,
    /// Each with the token that first names it.
    labels: Map<&'a str, (LabelId, u32)>,
    break_to: Option<LabelId>,
    continue_to: Option<LabelId>,
    switches: Vec<statement::Cases>,
    has_jumped: bool,
    resumptions: Vec<(LabelId, VariableId, VariableId)>,
}

struct Parser<'a> {
    tokens: &'a Tokens<'a>,
    position: u32,
    depth: usize,
    unit: Unit,
    names: Vec<Names<'a>>,
    /// The names with external linkage.
    linked: Map<&'a str, Meaning>,
    in_library: bool,
    inside: Inside<'a>,
    /// Assignments of array lengths that a declarator has left to be executed.
    lengths: Vec<Expression>,
}

/// Parses the library, which comes first, and the user's files.
pub(crate) fn parse<'a>(tokens: &'a Tokens<'a>, model: DataModel) -> Parsed<Unit> {
    let unit = Unit {
        types: Types::new(model),
        variables: Vec::new(),
        functions: Vec::new(),
        scopes: Vec::new(),
        labels: Vec::new(),
        joins_without_result: 0,
    };
    let mut parser = Parser {
        tokens,
        position: 0,
        depth: 0,
        unit,
        names: Vec::new(),
        linked: Map::default(),
        in_library: true,
        inside: Inside::default(),
        lengths: Vec::new(),
    };
    while (parser.position as usize) < tokens.list.len() {
        parser.names = vec![Names::default()];
        while parser.peek().class != Class::End {
            parser.external_declaration()?;
        }
        (parser.position, parser.in_library) = (parser.position + 1, false);
    }
    Ok(parser.unit)
}

impl Nesting for Parser<'_> {
    /// An `else if` or an operator in a chain counts as one level.
    const DEEPEST: usize = 20_000;

    fn depth(&mut self) -> &mut usize {
        &mut self.depth
    }

    fn refusal(&self, message: String) -> Diagnostic {
        self.tokens.error(self.position, message)
    }
}

impl<'a> Parser<'a> {
    fn peek(&self) -> &'a Token<'a> {
        &self.tokens.list[self.position as usize]
    }

    /// The text of the token after the next.
    fn second(&self) -> &'a str {
        self.tokens.list.get(self.position as usize + 1).map_or("", |token| token.text)
    }

    fn advance(&mut self) -> &'a Token<'a> {
        let token = self.peek();
        self.position += u32::from(token.class != Class::End);
        token
    }

    fn sees(&self, text: &str) -> bool {
        self.peek().text == text
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.sees(text);
        self.position += u32::from(found);
        found
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    fn expected<T>(&self, what: &str) -> Parsed<T> {
        match self.peek().class {
            Class::End => {
                self.fail(self.position, format!("expected {what} before the end of the file"))
            }
            _ => self.fail(self.position, format!("expected {what}, found `{}`", self.peek().text)),
        }
    }

    fn fail<T>(&self, at: u32, message: impl Into<String>) -> Parsed<T> {
        Err(self.tokens.error(at, message))
    }

    fn word(&mut self) -> Parsed<&'a str> {
        if self.peek().class == Class::Word {
            Ok(self.advance().text)
        } else {
            self.expected("a name")
        }
    }

    /// Skips a group in parentheses.
    fn skip_group(&mut self) -> Parsed<()> {
        self.expect("(")?;
        let mut open = 1usize;
        while open > 0 {
            match self.advance().text {
                "(" => open += 1,
                ")" => open -= 1,
                "" => return self.expected("`)`"),
                _ => {}
            }
        }
        Ok(())
    }

    /// Parses in a new block scope.
    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<(ScopeId, T)> {
        let (outer, scope) = (self.inside.scope, ScopeId(self.unit.scopes.len()));
        self.unit.scopes.push(Scope { parent: outer, variables: Vec::new() });
        self.names.push(Names::default());
        self.inside.scope = Some(scope);
        let parsed = parse(self)?;
        self.names.pop();
        self.inside.scope = outer;
        Ok((scope, parsed))
    }

    fn meaning(&self, name: &str) -> Option<Meaning> {
        self.names.iter().rev().find_map(|names| names.ordinary.get(name).copied())
    }

    fn innermost(&mut self) -> &mut Names<'a> {
        self.names.last_mut().expect("the file's scope")
    }

    fn bind(&mut self, name: &'a str, meaning: Meaning) {
        self.innermost().ordinary.insert(name, meaning);
    }

    fn types(&self) -> &Types {
        &self.unit.types
    }

    /// A variable that belongs to no scope yet.
    fn new_variable(&mut self, name: &str, of_type: Type, at: u32, is_static: bool) -> VariableId {
        self.unit.variables.push(Variable {
            name: name.into(),
            of_type,
            at,
            is_static,
            is_thread_local: false,
            is_defined: true,
            is_used: false,
            has_address: false,
            is_skippable: self.inside.has_jumped,
            initializer: None,
        });
        VariableId(self.unit.variables.len() - 1)
    }

    /// A variable of the current scope; outside functions it is static.
    fn automatic(&mut self, name: &str, of_type: Type, at: u32) -> VariableId {
        let variable = self.new_variable(name, of_type, at, self.inside.scope.is_none());
        self.inside
            .scope
            .into_iter()
            .for_each(|scope| self.unit.scopes[scope.0].variables.push(variable));
        variable
    }

    fn new_label(&mut self) -> LabelId {
        self.unit.labels.push(None);
        LabelId(self.unit.labels.len() - 1)
    }

    /// An expression that ends at the last token read.
    fn make(&self, form: Form, of_type: Type, at: u32) -> Expression {
        Expression { form, of_type, at, span: (at, self.position.max(at)) }
    }

    fn use_variable(&mut self, variable: VariableId, at: u32) -> Expression {
        self.unit.variables[variable.0].is_used = true;
        self.make(Form::Variable(variable), self.unit.variables[variable.0].of_type, at)
    }
}
