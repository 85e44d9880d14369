//! What a name stands for: scopes, hosts and modules.

use super::{Checked, Checker, Problem, unmodelled};
use crate::script::Span;
use crate::syntax::{Base, Role, TypeName, Unit};
use crate::tree::{Expression, ProcedureId, Type, VariableId};
use quod_base::Map;

/// What the names of some of quod's own modules start with.
const PREFIXES: [(&str, &str); 3] = [("mpi", "mpi_"), ("mpi_f08", "mpi_"), ("iso_c_binding", "c_")];

#[derive(Clone)]
pub(super) enum Symbol {
    Variable(VariableId),
    /// A constant, or what a construct has bound the name to.
    Value(Expression),
    Procedure(ProcedureId),
    /// A procedure without an interface, with the type of its result.
    External(Option<Type>),
    /// It may come from this module, which no file has.
    Missing(String),
    Unknown,
}

/// Where a name is defined.
#[derive(Clone, PartialEq)]
pub(super) enum Owner {
    /// With the name that it has there.
    Scope(usize, String),
    Missing(String),
}

pub(super) struct Scope<'a> {
    pub unit: &'a Unit,
    pub host: Option<usize>,
    pub procedure: Option<ProcedureId>,
    /// The names of the constructs that are being checked, innermost last.
    pub bindings: Vec<(String, Expression)>,
    pub symbols: Map<String, Checked<Symbol>>,
    pub records: Map<String, Checked<usize>>,
    /// What came of laying out its shared and initialised variables.
    pub opened: Option<Checked<()>>,
    owners: Map<String, Vec<Owner>>,
}

impl<'a> Checker<'a> {
    pub(super) fn add_scope(
        &mut self,
        unit: &'a Unit,
        host: Option<usize>,
        procedure: Option<ProcedureId>,
    ) -> usize {
        self.scopes.push(Scope {
            unit,
            host,
            procedure,
            bindings: Vec::new(),
            symbols: Map::default(),
            records: Map::default(),
            opened: None,
            owners: Map::default(),
        });
        self.scopes.len() - 1
    }

    /// Works in the declarations of `scope`.
    pub(super) fn within<T>(&mut self, scope: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let bindings = std::mem::take(&mut self.scopes[scope].bindings);
        let result = work(self);
        (self.scopes[scope].bindings, self.scope) = (bindings, outer);
        result
    }

    /// Works with names that stand for expressions.
    pub(super) fn binding<T>(
        &mut self,
        bindings: Vec<(String, Expression)>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let kept = self.scopes[self.scope].bindings.len();
        self.scopes[self.scope].bindings.extend(bindings);
        let result = work(self);
        self.scopes[self.scope].bindings.truncate(kept);
        result
    }

    /// The current scope and its hosts.
    fn chain(&self) -> Vec<usize> {
        std::iter::successors(Some(self.scope), |&scope| self.scopes[scope].host).collect()
    }

    /// The definitions of `name` in `scope` and in the modules that it uses.
    fn owners(&mut self, scope: usize, name: &str) -> Vec<Owner> {
        if let Some(known) = self.scopes[scope].owners.get(name) {
            return known.clone();
        }
        // Modules that use each other meet this.
        self.scopes[scope].owners.insert(name.into(), Vec::new());
        let unit = self.scopes[scope].unit;
        let is_own = unit.names.contains_key(name)
            || unit.procedures.contains_key(name)
            || unit.generics.contains_key(name)
            || unit.types.contains_key(name)
            || unit.namelists.contains(name);
        let mut found = Vec::from_iter(is_own.then(|| Owner::Scope(scope, name.into())));
        for used in &unit.uses {
            let same = unit.uses.iter().filter(|other| other.module == used.module);
            let is_renamed = same.flat_map(|other| &other.names).any(|pair| pair.1 == name);
            let listed = used.names.iter().filter(|pair| pair.0 == name).map(|pair| &*pair.1);
            for there in listed.chain((!used.is_limited && !is_renamed).then_some(name)) {
                let more = match self.modules.get(&*used.module) {
                    None => vec![Owner::Missing(used.module.clone())],
                    Some(&module) => {
                        let own = self.scopes[module].unit;
                        let is_public = own.access.get(there).copied().unwrap_or(!own.is_private);
                        if is_public { self.owners(module, there) } else { Vec::new() }
                    }
                };
                for owner in more {
                    if !found.contains(&owner) {
                        found.push(owner);
                    }
                }
            }
        }
        // A variable of a module may be declared by no more than `PUBLIC` or `DATA`.
        if found.is_empty()
            && unit.role == Role::Module
            && !unit.forbids_implicit
            && (unit.access.contains_key(name)
                || unit
                    .data
                    .iter()
                    .flat_map(|own| &own.targets)
                    .any(|own| self.script.slice(own.span) == name.as_bytes()))
        {
            found.push(Owner::Scope(scope, name.into()));
        }
        // quod's modules have only the names that it has a model of.
        let family = PREFIXES.iter().find(|own| own.0 == unit.name && name.starts_with(own.1));
        if let Some(family) = family.filter(|_| found.is_empty() && self.is_library(unit)) {
            found.push(Owner::Missing(family.0.into()));
        }
        self.scopes[scope].owners.insert(name.into(), found.clone());
        found
    }

    /// Each definition of `name` that the current scope can see, the nearest first.
    fn visible(&mut self, name: &str) -> Vec<Owner> {
        self.chain().into_iter().flat_map(|scope| self.owners(scope, name)).collect()
    }

    pub(super) fn lookup(&mut self, name: &str) -> Checked<Symbol> {
        let mut fallback = Symbol::Unknown;
        for scope in self.chain() {
            if let Some(bound) = self.scopes[scope].bindings.iter().rfind(|own| own.0 == name) {
                return Ok(Symbol::Value(bound.1.clone()));
            } else if let Some(known) = self.scopes[scope].symbols.get(name) {
                return known.clone();
            }
            let mut is_hidden = false;
            for owner in self.owners(scope, name) {
                match owner {
                    Owner::Missing(module) => fallback = Symbol::Missing(module),
                    Owner::Scope(owner, there) => match self.resolve(owner, &there)? {
                        Symbol::Unknown => is_hidden = true,
                        symbol => return Ok(symbol),
                    },
                }
            }
            if is_hidden {
                return Ok(Symbol::Unknown);
            }
        }
        Ok(fallback)
    }

    /// What `scope` declares `name` to be.
    pub(super) fn resolve(&mut self, scope: usize, name: &str) -> Checked<Symbol> {
        self.open(scope)?;
        if let Some(known) = self.scopes[scope].symbols.get(name) {
            return known.clone();
        }
        let unit = self.scopes[scope].unit;
        let span = unit.names.get(name).map_or(unit.span, |own| own.span);
        let circular = Problem::Fails(
            quod_code::Fault::Unmodelled,
            format!("`{name}`, whose declaration needs itself"),
        );
        self.scopes[scope].symbols.insert(name.into(), Err(circular));
        let symbol = self.within(scope, |this| this.nested(span, |this| this.declare(name)));
        self.scopes[scope].symbols.insert(name.into(), symbol.clone());
        symbol
    }

    /// Whether `name` is that of a group for input and output.
    pub(super) fn is_namelist(&mut self, name: &str) -> bool {
        matches!(self.visible(name).first(), Some(Owner::Scope(scope, there))
            if self.scopes[*scope].unit.namelists.contains(there))
    }

    /// The specific procedures of the generic `name`, each with the scope that names it.
    pub(super) fn specifics(&mut self, name: &str) -> Vec<(usize, &'a str)> {
        let mut found = Vec::new();
        for owner in self.visible(name) {
            let Owner::Scope(scope, there) = owner else { continue };
            let unit = self.scopes[scope].unit;
            match unit.generics.get(&there) {
                Some(all) => found.extend(all.iter().map(|specific| (scope, &**specific))),
                None if unit.types.contains_key(&there) => {}
                None => break,
            }
        }
        found
    }

    /// The record that the type of this name is, if there is one.
    pub(super) fn find_record(&mut self, name: &str) -> Checked<Option<usize>> {
        for owner in self.visible(name) {
            if let Owner::Scope(scope, there) = owner
                && self.scopes[scope].unit.types.contains_key(&there)
            {
                return self.record(scope, &there).map(Some);
            }
        }
        Ok(None)
    }

    /// The refusal of `name`, unless a module that no file has may define it.
    pub(super) fn undefined<T>(&mut self, name: &str, span: Span, what: &str) -> Checked<T> {
        match self.visible(name).pop() {
            Some(Owner::Missing(module)) => missing(name, &module),
            _ => self.refuse(span, format!("`{name}` is not declared as {what}")),
        }
    }

    /// The type that the first letter of `name` gives it.
    pub(super) fn implied_type(&self, name: &str) -> Option<TypeName> {
        let letter = name.as_bytes()[0];
        for scope in self.chain() {
            let unit = self.scopes[scope].unit;
            if let Some(found) = unit.implicit.get(&letter) {
                return Some(found.clone());
            } else if unit.forbids_implicit {
                return None;
            } else if unit.is_interface {
                break;
            }
        }
        let base = if (b'i'..=b'n').contains(&letter) { Base::Integer } else { Base::Real };
        Some(TypeName { base, kind: None, length: None })
    }

    /// A procedure of one of quod's own modules.
    pub(super) fn library_procedure(
        &mut self,
        module: &str,
        name: &str,
    ) -> Checked<Option<ProcedureId>> {
        let Some(&module) = self.modules.get(module) else { return Ok(None) };
        let unit = self.scopes[module].unit.procedures.get(name);
        unit.map(|unit| self.procedure(unit, Some(module))).transpose()
    }
}

pub(super) fn missing<T>(name: &str, module: &str) -> Checked<T> {
    if PREFIXES.iter().any(|own| own.0 == module) {
        return unmodelled(format!("`{name}` of the module `{module}`"));
    }
    unmodelled(format!("`{name}`, which may come from the module `{module}` that no file defines"))
}
