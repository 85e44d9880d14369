//! Declarations and definitions, and the linking of their names.

use super::declarator::Declarator;
use super::specifier::{Specifiers, Storage};
use super::{Inside, Meaning, Parsed, Parser};
use crate::lexer::Class;
use crate::syntax::{Body, Form, Function, FunctionId, Statement, VariableId};
use crate::types::{Part, Type};

impl<'a> Parser<'a> {
    pub(super) fn external_declaration(&mut self) -> Parsed<()> {
        if self.eat("__asm__") || self.eat("asm") {
            self.skip_group()?;
        }
        if self.eat(";") {
            return Ok(());
        }
        if self.peek().class != Class::Word && !self.sees("*") && !self.sees("(") {
            return self.expected("a declaration");
        }
        self.declaration(&mut Vec::new())
    }

    /// Reads a `_Static_assert`, if one comes next.
    pub(super) fn static_assertion(&mut self) -> Parsed<bool> {
        let at = self.position;
        if !self.eat("_Static_assert") {
            return Ok(false);
        }
        self.expect("(")?;
        if self.integer_constant()? == 0 {
            return self.fail(at, "this static assertion is false");
        }
        if self.eat(",") {
            self.assignment()?;
        }
        self.expect(")")?;
        self.expect(";").map(|()| true)
    }

    /// Adds what a declaration does at run time to `statements`.
    pub(super) fn declaration(&mut self, statements: &mut Vec<Statement>) -> Parsed<()> {
        if self.static_assertion()? {
            return Ok(());
        }
        if !self.starts_type(self.position)
            && self.tokens.list[self.position as usize + 1].class == Class::Word
            && self.peek().class == Class::Word
        {
            return self.fail(self.position, format!("`{}` names no type", self.peek().text));
        }
        let specifiers = self.specifiers()?;
        while !self.eat(";") {
            let declarator = self.declarator(&specifiers)?;
            let Some(name) = declarator.name else { return self.expected("a name") };
            if self.inside.scope.is_none() && !self.lengths.is_empty() {
                return self
                    .fail(declarator.at, "outside functions, an array needs a constant length");
            }
            statements.extend(self.lengths.drain(..).map(Statement::Expression));
            if specifiers.storage == Storage::Typedef {
                self.bind(
                    name,
                    Meaning::Typedef(declarator.of_type, declarator.attributes.alignment),
                );
            } else if self.types().signature(declarator.of_type).is_some() {
                let function = self.declare_function(
                    name,
                    declarator.of_type,
                    specifiers.storage == Storage::Static,
                );
                self.unit.functions[function.0].is_constructor |= declarator.attributes.constructor;
                self.unit.functions[function.0].is_destructor |= declarator.attributes.destructor;
                if self.sees("{") || self.starts_type(self.position) && self.inside.scope.is_none()
                {
                    return self.definition(function, declarator, &specifiers);
                }
            } else {
                self.variable(name, &declarator, &specifiers, statements)?;
            }
            if !self.sees(";") && !self.eat(",") {
                return self.expected("`;`");
            }
        }
        Ok(())
    }

    /// What `name` already stands for, if it has linkage.
    fn earlier(&self, name: &str, is_internal: bool) -> Option<Meaning> {
        self.names[0]
            .ordinary
            .get(name)
            .or_else(|| self.linked.get(name).filter(|_| !is_internal))
            .copied()
    }

    pub(super) fn declare_function(
        &mut self,
        name: &'a str,
        of_type: Type,
        is_internal: bool,
    ) -> FunctionId {
        let (function, known_type) = match self.earlier(name, is_internal) {
            Some(Meaning::Function(function, known_type)) => (function, known_type),
            _ => {
                let function = Function {
                    name: name.into(),
                    of_type,
                    body: None,
                    is_mentioned: false,
                    is_foreign: !self.in_library,
                    uses: 0,
                    is_constructor: false,
                    is_destructor: false,
                };
                self.unit.functions.push(function);
                let function = FunctionId(self.unit.functions.len() - 1);
                self.linked
                    .extend((!is_internal).then_some((name, Meaning::Function(function, of_type))));
                (function, of_type)
            }
        };
        self.unit.functions[function.0].is_mentioned |= !self.in_library;
        let says_less =
            self.types().signature(of_type).is_some_and(|signature| signature.parameters.is_none());
        let keeps = says_less && self.names[0].ordinary.contains_key(name);
        self.bind(name, Meaning::Function(function, if keeps { known_type } else { of_type }));
        function
    }

    fn definition(
        &mut self,
        function: FunctionId,
        declarator: Declarator<'a>,
        specifiers: &Specifiers,
    ) -> Parsed<()> {
        let Some(parameters) = declarator.parameters.filter(|_| self.inside.scope.is_none()) else {
            return self.fail(declarator.at, "a function cannot be defined here");
        };
        let result = self.types().signature(declarator.of_type).map(|signature| signature.result);
        self.inside = Inside { function: Some(function), result, ..Inside::default() };
        let (scope, statements) = self.scoped(|parser| {
            *parser.innermost() = parameters.names;
            while !parser.eat("{") {
                parser.old_style_parameters()?;
            }
            let mut statements: Vec<Statement> =
                parameters.lengths.into_iter().map(Statement::Expression).collect();
            parser.block_items(&mut statements)?;
            Ok(statements)
        })?;
        let inside = std::mem::take(&mut self.inside);
        let missing =
            inside.labels.iter().filter(|(_, (label, _))| self.unit.labels[label.0].is_none());
        if let Some((name, &(_, at))) = missing.min_by_key(|(_, (_, at))| at) {
            return self.fail(at, format!("there is no label `{name}`"));
        }
        self.unit.scopes[scope.0].variables.splice(..0, parameters.variables.iter().copied());
        let own = &mut self.unit.functions[function.0];
        let yields = specifiers.inline || declarator.attributes.weak;
        let body = Body {
            parameters: parameters.variables,
            scope,
            statements,
            end: self.position - 1,
            resumptions: inside.resumptions,
            in_library: self.in_library,
            yields: yields || self.in_library,
        };
        match &own.body {
            Some(_) if yields => {}
            Some(earlier) if !earlier.yields => {
                let message = format!("`{}` is already defined", own.name);
                return self.fail(declarator.at, message);
            }
            _ => (own.body, own.of_type) = (Some(body), declarator.of_type),
        }
        Ok(())
    }

    /// One declaration between the names of the parameters and the body.
    fn old_style_parameters(&mut self) -> Parsed<()> {
        if !self.starts_type(self.position) {
            return self.expected("`{`");
        }
        let specifiers = self.specifiers()?;
        loop {
            let declarator = self.declarator(&specifiers)?;
            let Some(&Meaning::Variable(variable)) =
                self.innermost().ordinary.get(declarator.name.unwrap_or(""))
            else {
                return self
                    .fail(declarator.at, "expected `;` before this, or the name of a parameter");
            };
            self.unit.variables[variable.0].of_type = self.adjusted(declarator.of_type);
            if !self.eat(",") {
                return self.expect(";");
            }
        }
    }

    fn variable(
        &mut self,
        name: &'a str,
        declarator: &Declarator<'a>,
        specifiers: &Specifiers,
        statements: &mut Vec<Statement>,
    ) -> Parsed<()> {
        let (at, mut of_type) = (declarator.at, declarator.of_type);
        let inferred = if specifiers.inferred {
            self.expect("=")?;
            let value = self.assignment()?;
            let value = self.value(value);
            of_type = value.of_type;
            Some(vec![(Part { of_type, offset: 0, bits: None }, value)])
        } else {
            None
        };
        let variable = match specifiers.storage {
            storage if storage == Storage::Extern || self.inside.scope.is_none() => {
                self.linked_variable(name, of_type, at, storage)
            }
            Storage::Static => self.new_variable(name, of_type, at, true),
            _ if self.innermost().ordinary.contains_key(name) => {
                return self.fail(at, format!("`{name}` is already declared in this scope"));
            }
            _ => self.automatic(name, of_type, at),
        };
        self.bind(name, Meaning::Variable(variable));
        let initializer = if self.eat("=") { Some(self.initialize(variable)?) } else { inferred };
        let own = &mut self.unit.variables[variable.0];
        if own.is_static {
            own.is_thread_local |= specifiers.is_thread_local;
            own.is_defined |= initializer.is_some();
            if initializer.is_some()
                && std::mem::replace(&mut own.initializer, initializer).is_some()
            {
                return self.fail(at, format!("`{name}` is already defined"));
            }
            return Ok(());
        }
        let of_type = own.of_type;
        let size = self.extent(of_type, at)?;
        statements.push(Statement::Declare(
            variable,
            self.types().is_variable(of_type).then_some(size),
            initializer,
        ));
        if declarator.attributes.cleanup {
            statements.push(Statement::Expression(self.make(
                Form::Unmodelled("the attribute `cleanup`".into()),
                Type::VOID,
                at,
            )));
        }
        Ok(())
    }

    fn linked_variable(
        &mut self,
        name: &'a str,
        of_type: Type,
        at: u32,
        storage: Storage,
    ) -> VariableId {
        let Some(Meaning::Variable(variable)) = self.earlier(name, storage == Storage::Static)
        else {
            let variable = self.new_variable(name, of_type, at, true);
            self.unit.variables[variable.0].is_defined = storage != Storage::Extern;
            self.linked.extend(
                (storage != Storage::Static).then_some((name, Meaning::Variable(variable))),
            );
            return variable;
        };
        let own = &mut self.unit.variables[variable.0];
        own.is_defined |= storage != Storage::Extern;
        if self.unit.types.size(of_type).is_some() {
            own.of_type = of_type;
        }
        variable
    }
}
