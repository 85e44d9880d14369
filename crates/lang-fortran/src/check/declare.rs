//! Variables, constants and procedures, made from their declarations.

use super::names::Symbol;
use super::{Checked, Checker, Interface, unmodelled};
use crate::script::Span;
use crate::syntax::{Attribute, Base, Declared, Phrase, Role, Term, TypeName, Unit};
use crate::tree::{
    Action, Bound, Entity, Expression, Form, Holding, Procedure, ProcedureId, Statement, Storage,
    Type, Usage, Variable, VariableId, Whole,
};

use quod_mpi::interface::SPECIAL_POINTERS;

/// Fortran's own limit.
const MOST_DIMENSIONS: usize = 15;

impl<'a> Checker<'a> {
    /// The procedure that `unit` defines or describes.
    pub(super) fn procedure(
        &mut self,
        unit: &'a Unit,
        host: Option<usize>,
    ) -> Checked<ProcedureId> {
        if let Some(known) = self.procedures.get(&unit.span.start) {
            return known.clone();
        }
        let id = ProcedureId(self.program.procedures.len());
        self.program.procedures.push(Procedure {
            name: unit.name.clone(),
            span: unit.span,
            end: unit.end,
            host: host.and_then(|host| self.scopes[host].procedure),
            is_main: unit.role == Role::Program,
            is_elemental: unit.is_elemental,
            is_hidden: self.is_library(unit),
            ..Procedure::default()
        });
        self.units.push(unit);
        self.procedures.insert(unit.span.start, Ok(id));
        let scope = self.add_scope(unit, host, Some(id));
        let mut variable = |name: &String| match self.resolve(scope, name)? {
            Symbol::Variable(variable) => Ok(variable),
            _ => self.refuse(unit.span, format!("`{name}` must be a variable")),
        };
        let signature = (unit.dummies.iter().map(&mut variable).collect::<Checked<_>>())
            .and_then(|dummies| Ok((dummies, unit.result.as_ref().map(variable).transpose()?)));
        let checked = signature.map(|signature| {
            let own = &mut self.program.procedures[id.0];
            (own.dummies, own.result) = signature;
            own.result.iter().for_each(|result| self.program.variables[result.0].usage.reads += 1);
            self.owed.extend((!unit.is_interface).then_some(scope));
            id
        });
        self.procedures.insert(unit.span.start, checked.clone());
        checked
    }

    /// What the current scope says that `name` is.
    pub(super) fn declare(&mut self, name: &str) -> Checked<Symbol> {
        let (scope, unit) = (self.scope, self.scopes[self.scope].unit);
        let is_dummy = unit.dummies.iter().any(|own| own == name);
        let described = unit.procedures.get(name).map(|inner| self.procedure(inner, Some(scope)));
        let (described, declared) = match (described.transpose()?, unit.names.get(name)) {
            _ if name == "*" => return unmodelled("an alternate return"),
            (Some(procedure), own)
                if !is_dummy && !own.is_some_and(|own| own.is(Attribute::Pointer)) =>
            {
                return Ok(Symbol::Procedure(procedure));
            }
            (described, Some(declared)) if !declared.is(Attribute::Intrinsic) => {
                (described, declared)
            }
            (_, None)
                if name.starts_with(char::is_alphabetic)
                    && !(unit.generics.contains_key(name)
                        || unit.types.contains_key(name)
                        || unit.namelists.contains(name)) =>
            {
                return self.imply(name, unit.span).map(Symbol::Variable);
            }
            _ => return Ok(Symbol::Unknown),
        };
        let base = declared.of_type.as_ref().map(|own| &own.base);
        if described.is_some()
            || matches!(base, Some(Base::Procedure(_)))
            || declared.is(Attribute::External)
            || is_dummy && declared.shape.is_empty() && unit.applied.contains(name)
        {
            return self.declare_procedure(name, declared, described, is_dummy);
        }
        let mut entity = self.entity(name, declared)?;
        let initial = declared.initial.as_ref().map(|own| self.expression(own)).transpose()?;
        if let Some(value) = initial.as_ref().filter(|_| declared.is(Attribute::Parameter)) {
            self.complete(&mut entity, value)?;
            if let Some(constant) = self.named_constant(&entity, value)? {
                return Ok(Symbol::Value(constant));
            }
        }
        let is_result = unit.result.as_deref() == Some(name);
        let is_fixed = self.program.size(&entity).is_some();
        let storage = match self.scopes[scope].procedure {
            _ if is_dummy => Storage::Dummy,
            None if let Some(special) =
                SPECIAL_POINTERS.iter().find(|own| own.0.eq_ignore_ascii_case(name))
                && self.is_library(unit) =>
            {
                Storage::Absolute(special.1 as u64)
            }
            None => Storage::Static,
            _ if declared.is(Attribute::Save) || initial.is_some() => Storage::Static,
            _ if unit.saves_all && is_fixed && !is_result => Storage::Static,
            _ => Storage::Local,
        };
        if storage == Storage::Static && !is_fixed {
            return unmodelled(format!("`{name}`, whose size quod cannot compute"));
        } else if !is_dummy && !entity.is_indirect() {
            if entity.of_type == Type::Character && entity.length.is_none() {
                return unmodelled(format!("`{name}`, whose length is assumed"));
            } else if entity.bounds.iter().any(|bound| bound.upper.is_none()) {
                return unmodelled(format!("`{name}`, whose bounds are missing"));
            }
        }
        let variable = self.add_variable(entity, storage, declared);
        let whole = self.whole_variable(variable, declared.span);
        match initial {
            Some(Expression { form: Form::Null, .. }) => {}
            Some(value) => {
                if declared.is(Attribute::Parameter) {
                    self.program.variables[variable.0].elements = self.elements(&whole, &value);
                }
                let action = match declared.is(Attribute::Pointer) {
                    true => Action::Point(whole, value, Vec::new()),
                    false => self.intrinsic_assignment(whole, value)?,
                };
                self.initially(action, declared.span);
            }
            None if storage == Storage::Static => {
                self.initially(Action::Initialize(variable), declared.span)
            }
            None => {}
        }
        Ok(Symbol::Variable(variable))
    }

    pub(super) fn initially(&mut self, action: Action, span: Span) {
        // The first target of a pointer exists from the start, even in a main program.
        if let Action::Point(_, target, _) = &action
            && let Some(root) =
                target.root().filter(|&own| self.program.variable(own).storage == Storage::Local)
        {
            self.program.variables[root.0].storage = Storage::Static;
            self.initially(Action::Initialize(root), span);
        }
        self.program.initializers.push(Statement { action, span });
    }

    fn declare_procedure(
        &mut self,
        name: &str,
        declared: &Declared,
        described: Option<ProcedureId>,
        is_dummy: bool,
    ) -> Checked<Symbol> {
        let (model, result) = match &declared.of_type {
            Some(TypeName { base: Base::Procedure(Some(model)), .. }) => {
                match self.lookup(model)? {
                    Symbol::Procedure(model) => (Some(model), None),
                    _ => return unmodelled(format!("`{name}`, whose interface is `{model}`")),
                }
            }
            None | Some(TypeName { base: Base::Procedure(None), .. }) => (described, None),
            Some(of_type) => (None, Some(self.type_of(of_type, declared.span)?)),
        };
        let is_pointer = declared.is(Attribute::Pointer);
        let has_target = |own: &Phrase| !matches!(own.term, Term::Apply(..));
        let storage = match self.scopes[self.scope].procedure {
            _ if is_pointer && (is_dummy || declared.initial.as_ref().is_some_and(has_target)) => {
                return unmodelled(format!("the pointer to a procedure `{name}`"));
            }
            _ if is_dummy => Storage::Dummy,
            _ if !is_pointer => return Ok(Symbol::External(result)),
            Some(_) if !declared.is(Attribute::Save) && declared.initial.is_none() => {
                Storage::Local
            }
            _ => Storage::Static,
        };
        let entity = scalar(name, Type::Procedure, declared.span);
        let variable = self.add_variable(entity, storage, declared);
        self.interfaces.insert(variable, Interface { model, result });
        Ok(Symbol::Variable(variable))
    }

    /// Gives a named constant the length and size that it takes from its value.
    fn complete(&mut self, entity: &mut Entity, value: &Expression) -> Checked<()> {
        let ask = |whole| self.folded(super::intrinsic::inquiry(whole, value.clone(), Type::INDEX));
        if entity.of_type == Type::Character && entity.length.is_none() {
            entity.length = Some(ask(Whole::Length));
        }
        if let [Bound { lower: None, upper: upper @ None }] = &mut entity.bounds[..] {
            *upper = Some(ask(Whole::Size));
        }
        Ok(())
    }

    pub(super) fn add_variable(
        &mut self,
        entity: Entity,
        storage: Storage,
        declared: &Declared,
    ) -> VariableId {
        let usage = Usage {
            is_optional: declared.is(Attribute::Optional),
            is_copy: declared.is(Attribute::Value),
            only_in: declared.is(Attribute::In) || declared.is(Attribute::Value),
            only_out: declared.is(Attribute::Out),
            is_aliased: declared.is(Attribute::Target) || storage == Storage::Alias,
            is_assigned: declared.initial.is_some(),
            ..Usage::default()
        };
        let (id, owner) =
            (VariableId(self.program.variables.len()), self.scopes[self.scope].procedure);
        self.program.variables.push(Variable { entity, storage, owner, usage, elements: None });
        let is_inner = self.scopes[self.scope].unit.role == Role::Construct;
        if !is_inner && matches!(storage, Storage::Local | Storage::Dummy) {
            self.current().into_iter().for_each(|own| own.variables.push(id));
        }
        id
    }

    /// A variable that no declaration makes.
    pub(super) fn helper_variable(&mut self, entity: Entity, storage: Storage) -> Expression {
        let span = entity.span;
        let variable = self.add_variable(entity, storage, &Declared::default());
        self.whole_variable(variable, span)
    }

    /// The variable that the first use of `name` declares.
    pub(super) fn imply(&mut self, name: &str, span: Span) -> Checked<VariableId> {
        let mut scope = self.scope;
        while self.scopes[scope].unit.role == Role::Construct {
            scope = self.scopes[scope].host.expect("a host");
        }
        let declared = Declared { span, ..Declared::default() };
        let is_saved = self.scopes[scope].procedure.is_none() || self.scopes[scope].unit.saves_all;
        let storage = if is_saved { Storage::Static } else { Storage::Local };
        let entity = self.entity(name, &declared)?;
        let variable = self.within(scope, |this| this.add_variable(entity, storage, &declared));
        self.scopes[scope].symbols.insert(name.into(), Ok(Symbol::Variable(variable)));
        Ok(variable)
    }

    pub(super) fn entity(&mut self, name: &str, declared: &Declared) -> Checked<Entity> {
        let span = declared.span;
        let Some(named) = declared.of_type.clone().or_else(|| self.implied_type(name)) else {
            return self.refuse(span, format!("`{name}` has no type"));
        };
        if declared.is(Attribute::Coarray) {
            return unmodelled("a coarray");
        } else if declared.shape.len() > MOST_DIMENSIONS {
            return self.refuse(span, format!("an array has at most {MOST_DIMENSIONS} dimensions"));
        }
        let is_open = |own: &Phrase| matches!(&own.term, Term::Range(parts) if parts[1].is_none());
        // The length of an allocatable or a pointer is computed at each use.
        let length = self.length_of_type(&named, span)?;
        let may_change = |own: &Expression| matches!(own.form, Form::Variable(id) if !self.program.variable(id).usage.only_in);
        let is_unsteady = matches!(named.length, Some(Phrase { term: Term::Star, .. }))
            || length.as_ref().is_some_and(|own| own.any(&may_change));
        if is_unsteady && (declared.is(Attribute::Allocatable) || declared.is(Attribute::Pointer)) {
            return unmodelled(format!("`{name}`, whose length is neither fixed nor deferred"));
        }
        Ok(Entity {
            length,
            bounds: declared.shape.iter().map(|own| self.bound(own)).collect::<Checked<_>>()?,
            holding: match () {
                _ if declared.is(Attribute::Allocatable) => Holding::Allocatable,
                _ if declared.is(Attribute::Pointer) => Holding::Pointer,
                _ if declared.shape.iter().any(is_open) => Holding::AssumedShape,
                _ => Holding::Direct,
            },
            ..scalar(name, self.type_of(&named, span)?, span)
        })
    }

    /// An integer that a declaration gives; `*` and `:` give none.
    fn specified(&mut self, phrase: Option<&Phrase>) -> Checked<Option<Expression>> {
        let given = phrase.filter(|own| !matches!(own.term, Term::Star | Term::Range(_)));
        given.map(|own| self.index(own).map(|value| self.folded(value))).transpose()
    }

    pub(super) fn bound(&mut self, phrase: &Phrase) -> Checked<Bound> {
        let (lower, upper) = match &phrase.term {
            Term::Range(parts) => (parts[0].as_ref(), parts[1].as_ref()),
            _ => (None, Some(phrase)),
        };
        Ok(Bound { lower: self.specified(lower)?, upper: self.specified(upper)? })
    }

    pub(super) fn length_of_type(
        &mut self,
        named: &TypeName,
        span: Span,
    ) -> Checked<Option<Expression>> {
        match (&named.base, &named.length) {
            (Base::Character, None) => Ok(Some(Expression::number(1, Type::INDEX, span))),
            (_, length) => self.specified(length.as_ref()),
        }
    }

    pub(super) fn type_of(&mut self, named: &TypeName, span: Span) -> Checked<Type> {
        let default = match &named.base {
            Base::Integer => Type::INTEGER,
            Base::Real => Type::Real(4),
            Base::Complex => Type::Complex(4),
            Base::Logical => Type::LOGICAL,
            Base::Character => Type::Character,
            Base::Procedure(_) => Type::Procedure,
            Base::Unmodelled(what) => return unmodelled(*what),
            Base::Record(name) => match self.find_record(name)? {
                Some(record) => Type::Record(record),
                None => return self.undefined(name, span, "a type"),
            },
        };
        let kind = named.kind.as_ref().map(|kind| self.expression(kind)).transpose()?;
        self.with_kind(default, kind)
    }

    /// A type like `default`, of another kind if one is given.
    pub(super) fn with_kind(&self, default: Type, kind: Option<Expression>) -> Checked<Type> {
        let Some(kind) = kind else { return Ok(default) };
        let span = kind.span;
        Ok(match (default, self.known_integer(kind)?) {
            (Type::Integer(_), kind @ (1 | 2 | 4 | 8 | 16)) => Type::Integer(kind as u8),
            (Type::Logical(_), kind @ (1 | 2 | 4 | 8 | 16)) => Type::Logical(kind as u8),
            (Type::Real(_), kind @ (4 | 8 | 16)) => Type::Real(kind as u8),
            (Type::Complex(_), kind @ (4 | 8 | 16)) => Type::Complex(kind as u8),
            (Type::Character, 1) => Type::Character,
            (Type::Real(_) | Type::Complex(_), 10) => return unmodelled("a real of kind 10"),
            (Type::Character, 4) => return unmodelled("a character of kind 4"),
            (_, kind) => return self.refuse(span, format!("this type has no kind {kind}")),
        })
    }
}

pub(super) fn scalar(name: &str, of_type: Type, span: Span) -> Entity {
    let (bounds, holding) = (Vec::new(), Holding::Direct);
    Entity { name: name.into(), span, of_type, length: None, bounds, holding }
}
