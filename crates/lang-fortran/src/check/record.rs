//! Derived types. An object of `CLASS(T)` is taken to be a `T`, and what would give it another type
//! is not modelled.

use super::call::Actual;
use super::declare::scalar;
use super::names::Symbol;
use super::{Checked, Checker, unmodelled};
use crate::script::Span;
use crate::syntax::{Attribute, Base, Binding, Definition};
use crate::tree::{Component, Expression, Form, Holding, ProcedureId, Record, Type};

impl<'a> Checker<'a> {
    /// The record for the type that `scope` defines as `name`.
    pub(super) fn record(&mut self, scope: usize, name: &str) -> Checked<usize> {
        if let Some(known) = self.scopes[scope].records.get(name) {
            return known.clone();
        }
        let (id, unit) = (self.program.records.len(), self.scopes[scope].unit);
        self.program.records.push(Record { name: name.into(), ..Record::default() });
        self.definitions.push((&unit.types[name], scope));
        self.scopes[scope].records.insert(name.into(), Ok(id));
        let laid_out = self.within(scope, |this| {
            this.nested(unit.span, |this| this.lay_out(&unit.types[name], unit.span))
        });
        let checked = laid_out.map(|own| {
            self.program.records[id] = Record { name: name.into(), ..own };
            id
        });
        self.scopes[scope].records.insert(name.into(), checked.clone());
        checked
    }

    fn lay_out(&mut self, definition: &Definition, span: Span) -> Checked<Record> {
        let (mut record, mut parts) = (Record { alignment: 1, ..Record::default() }, Vec::new());
        if let Some(what) = definition.unmodelled {
            return unmodelled(what);
        } else if let Some(name) = &definition.parent {
            let Some(parent) = self.find_record(name)? else {
                return self.undefined(name, span, "a type");
            };
            parts.push((scalar(name, Type::Record(parent), span), None));
        }
        for (name, declared) in &definition.components {
            let entity = match declared.of_type.as_ref().map(|own| &own.base) {
                Some(Base::Procedure(_)) => scalar(name, Type::Procedure, declared.span),
                _ if declared.is(Attribute::External) => {
                    scalar(name, Type::Procedure, declared.span)
                }
                _ => self.entity(name, declared)?,
            };
            let initial = declared.initial.as_ref().map(|own| self.expression(own)).transpose()?;
            let initial = initial.map(|value| self.convert(value, entity.of_type)).transpose()?;
            initial.iter().try_for_each(|value| self.demand_rank(value, entity.bounds.len()))?;
            parts.push((entity, initial));
        }
        for (entity, initial) in parts {
            let alignment = self.program.alignment(&entity);
            if alignment == 0 {
                return self.refuse(entity.span, "a type cannot hold itself");
            }
            let (offset, size) =
                (record.size.next_multiple_of(alignment), self.program.size(&entity));
            let Some(size) = size else {
                return unmodelled(format!("`{}`, whose size quod cannot compute", entity.name));
            };
            if let (Type::Record(inner), Holding::Direct) = (entity.of_type, entity.holding) {
                record.owns_memory |= self.program.records[inner].owns_memory;
                record.has_defaults |= self.program.records[inner].has_defaults;
            }
            record.owns_memory |= entity.holding == Holding::Allocatable;
            record.has_defaults |= record.owns_memory || initial.is_some();
            (record.size, record.alignment) = (offset + size, record.alignment.max(alignment));
            record.components.push(Component { entity, offset, initial });
        }
        Ok(Record { size: record.size.next_multiple_of(record.alignment), ..record })
    }

    fn parent(&self, record: usize) -> Option<usize> {
        self.definitions[record].0.parent.as_ref()?;
        match self.program.records[record].components.first()?.entity.of_type {
            Type::Record(parent) => Some(parent),
            _ => None,
        }
    }

    /// A record and its ancestors.
    fn lineage(&self, record: usize) -> Vec<usize> {
        std::iter::successors(Some(record), |&record| self.parent(record)).collect()
    }

    pub(super) fn component(
        &mut self,
        mut whole: Expression,
        name: &str,
        span: Span,
    ) -> Checked<Expression> {
        let lineage = match (whole.of_type, name) {
            (Type::Record(record), _) => self.lineage(record),
            (Type::Complex(kind), "re" | "im") => {
                let rank = whole.rank;
                let form = Form::Part(whole.into(), usize::from(name == "im"));
                return Ok(Expression { form, of_type: Type::Real(kind), rank, span });
            }
            _ => Vec::new(),
        };
        for record in lineage {
            let components = &self.program.records[record].components;
            let found = components.iter().position(|own| own.entity.name == name);
            let Some(own) = components.get(found.unwrap_or(0)) else { break };
            let (of_type, rank) = (own.entity.of_type, whole.rank + own.entity.bounds.len());
            if let Type::Record(inner) = of_type
                && self.program.records[inner].alignment == 0
            {
                return unmodelled(format!("the type of `{name}`"));
            }
            let form = Form::Component(whole.into(), found.unwrap_or(0));
            whole = Expression { form, of_type, rank, span };
            if found.is_some() {
                return Ok(whole);
            }
        }
        self.refuse(span, format!("there is no component `{name}`"))
    }

    /// The specific procedures that are bound to `of_type` as `name`.
    pub(super) fn bound_procedures(
        &mut self,
        of_type: Type,
        name: &str,
    ) -> Checked<Vec<(ProcedureId, &'a Binding)>> {
        let Type::Record(record) = of_type else { return Ok(Vec::new()) };
        let definitions: Vec<_> =
            self.lineage(record).into_iter().map(|own| self.definitions[own]).collect();
        let generics = definitions.iter().flat_map(|own| own.0.generics.get(name)).flatten();
        let mut found = Vec::new();
        for name in generics.map(String::as_str).chain([name]) {
            let nearest =
                definitions.iter().find_map(|own| Some((own.0.bindings.get(name)?, own.1)));
            let Some((binding, scope)) = nearest else { continue };
            match self.within(scope, |this| this.lookup(&binding.procedure))? {
                Symbol::Procedure(procedure) => found.push((procedure, binding)),
                _ => return unmodelled(format!("the binding `{name}`")),
            }
        }
        Ok(found)
    }

    /// The value that a structure constructor makes.
    pub(super) fn structure(
        &mut self,
        record: usize,
        given: &mut Vec<Actual>,
        span: Span,
    ) -> Checked<Expression> {
        let mut values = Vec::new();
        for position in 0..self.program.records[record].components.len() {
            let entity = &self.program.records[record].components[position].entity;
            let (of_type, parent) = (entity.of_type, self.parent(record).filter(|_| position == 0));
            let is_meant = |own: &Actual| match &own.keyword {
                Some(keyword) => *keyword == entity.name,
                None => parent.is_none() || own.value.of_type == of_type,
            };
            values.push(match (given.iter().position(is_meant), parent) {
                (Some(found), _) => {
                    self.demand_rank(&given[found].value, entity.bounds.len())?;
                    Some(self.convert(given.remove(found).value, of_type)?)
                }
                (None, Some(parent)) => Some(self.structure(parent, given, span)?),
                (None, None) => None,
            });
        }
        Ok(Expression::scalar(Form::Structure(values), Type::Record(record), span))
    }
}
