//! Names, and the parts that subscripts and components select.

use super::names::{Symbol, missing};
use super::{Checked, Checker, unmodelled};
use crate::script::Span;
use crate::syntax::{Argument, Phrase, Term};
use crate::tree::{Expression, Form, Function, Holding, Storage, Subscript, Type, VariableId};

fn is_substring(arguments: &[Argument]) -> bool {
    matches!(arguments, [Argument { value: Phrase { term: Term::Range(_), .. }, .. }])
}

impl Checker<'_> {
    pub(super) fn whole_variable(&self, variable: VariableId, span: Span) -> Expression {
        let entity = &self.program.variable(variable).entity;
        let (of_type, rank) = (entity.of_type, entity.bounds.len());
        Expression { form: Form::Variable(variable), of_type, rank, span }
    }

    /// What the name of `symbol` stands for in an expression.
    pub(super) fn named(&mut self, name: &str, symbol: Symbol, span: Span) -> Checked<Expression> {
        let variable = match symbol {
            Symbol::Variable(variable) => variable,
            Symbol::Value(value) => return Ok(Expression { span, ..value }),
            Symbol::Missing(module) => return missing(name, &module),
            Symbol::Unknown => self.imply(name, span)?,
            Symbol::Procedure(_) | Symbol::External(_) => {
                let Some(procedure) = self.definition(name, &symbol)? else {
                    return unmodelled(format!("the procedure `{name}`, which no file defines"));
                };
                self.program.procedures[procedure.0].is_passed = true;
                return Ok(Expression::scalar(Form::Procedure(procedure), Type::Procedure, span));
            }
        };
        let own = &mut self.program.variables[variable.0];
        own.usage.is_captured |= own.owner != self.scopes[self.scope].procedure;
        own.usage.reads += 1;
        Ok(self.whole_variable(variable, span))
    }

    /// Takes back that `value` reads its variables: it is only set or shown.
    pub(super) fn forget(&mut self, value: &Expression) {
        match &value.form {
            Form::Elemental(Function::Concatenate, parts) => {
                parts.iter().for_each(|part| self.forget(part))
            }
            Form::Call(crate::tree::Callee::Direct(callee), arguments)
                if self.program.procedures[callee.0].is_hidden
                    && value.of_type == Type::Character =>
            {
                arguments.iter().take(1).flatten().for_each(|own| self.forget(own))
            }
            _ => value.root().into_iter().for_each(|root| {
                let reads = &mut self.program.variables[root.0].usage.reads;
                *reads = reads.saturating_sub(1);
            }),
        }
    }

    pub(super) fn designator(&mut self, phrase: &Phrase) -> Checked<Expression> {
        let value = self.expression(phrase)?;
        match value.root() {
            Some(_) => Ok(value),
            None if matches!(value.form, Form::Call(..)) => {
                unmodelled("a call in place of a variable")
            }
            None => self.refuse(phrase.span, "expected a variable"),
        }
    }

    /// Notes that the current procedure changes `target`.
    pub(super) fn changes(&mut self, target: &Expression) {
        let own = self.program.variable(target.root().expect("a variable"));
        let is_pointed =
            target.wholes().any(|own| self.program.holding(own) == Some(Holding::Pointer));
        let is_private = own.owner == self.scopes[self.scope].procedure
            && (matches!(own.storage, Storage::Local | Storage::Counter) || own.usage.is_copy);
        self.current().into_iter().for_each(|own| own.has_effects |= is_pointed || !is_private);
    }

    /// Notes that the current procedure gives `target` a value that it computes.
    pub(super) fn sets(&mut self, target: &Expression) {
        self.changes(target);
        self.program.variables[target.root().expect("a variable").0].usage.is_assigned = true;
    }

    /// A designator that a statement sets.
    pub(super) fn target(&mut self, phrase: &Phrase) -> Checked<Expression> {
        if let Term::Name(name) = &phrase.term {
            self.imply_unless_known(name, phrase.span)?;
        }
        let target = self.designator(phrase)?;
        self.sets(&target);
        Ok(target)
    }

    /// `base(arguments)`, whatever that is.
    pub(super) fn apply(
        &mut self,
        base: &Phrase,
        arguments: &[Argument],
        span: Span,
    ) -> Checked<Expression> {
        let selects =
            |of_type, rank| rank > 0 || of_type == Type::Character && is_substring(arguments);
        let whole = match &base.term {
            Term::Name(name) => {
                let symbol = match self.specifics(name).is_empty() {
                    true => self.lookup(name)?,
                    false => Symbol::Unknown,
                };
                let is_data = match &symbol {
                    Symbol::Value(value) => selects(value.of_type, value.rank),
                    Symbol::Variable(variable) => {
                        let entity = &self.program.variable(*variable).entity;
                        selects(entity.of_type, entity.bounds.len())
                    }
                    Symbol::Unknown => is_substring(arguments) && !super::intrinsic::exists(name),
                    _ => false,
                };
                if !is_data {
                    return self.function(name, arguments, span);
                }
                self.named(name, symbol, base.span)?
            }
            Term::Member(object, name) => {
                let object = self.expression(object)?;
                if let Some(call) = self.bound_call(&object, name, arguments, span)? {
                    return Ok(call);
                }
                self.component(object, name, base.span)?
            }
            _ => self.expression(base)?,
        };
        match self.program.entity(&whole).map_or(0, |entity| entity.bounds.len()) {
            0 if whole.of_type == Type::Procedure => unmodelled("a component that is a procedure"),
            0 => self.substring(whole, arguments, span),
            rank if rank == arguments.len() => self.section(whole, arguments, span),
            rank => self.refuse(span, format!("this array has {rank} dimensions")),
        }
    }

    fn range(&mut self, parts: &[Option<Phrase>; 3]) -> Checked<[Option<Expression>; 3]> {
        let [first, last, step] =
            parts.each_ref().map(|part| part.as_ref().map(|own| self.index(own)).transpose());
        Ok([first?, last?, step?])
    }

    fn substring(
        &mut self,
        whole: Expression,
        arguments: &[Argument],
        span: Span,
    ) -> Checked<Expression> {
        let ([Argument { value: Phrase { term: Term::Range(parts), .. }, .. }], Type::Character) =
            (arguments, whole.of_type)
        else {
            return self.refuse(whole.span, "this is no array");
        };
        let ([first, last, _], rank) = (self.range(parts)?, whole.rank);
        let form = Form::Substring(whole.into(), [first, last].into());
        Ok(Expression { form, of_type: Type::Character, rank, span })
    }

    fn section(
        &mut self,
        whole: Expression,
        arguments: &[Argument],
        span: Span,
    ) -> Checked<Expression> {
        let (mut subscripts, mut rank) = (Vec::new(), whole.rank - arguments.len());
        for Argument { value, .. } in arguments {
            let subscript = match &value.term {
                Term::Range(parts) => Subscript::Range(self.range(parts)?.into()),
                _ => {
                    let index = self.expression(value)?;
                    if index.rank > 1 {
                        return self.refuse(index.span, "a subscript has at most one dimension");
                    }
                    Subscript::At(self.convert(index, Type::INDEX)?)
                }
            };
            rank += if let Subscript::At(index) = &subscript { index.rank } else { 1 };
            subscripts.push(subscript);
        }
        if let Some(element) = self.element(&whole, &subscripts) {
            return Ok(Expression { span, ..element });
        }
        let of_type = whole.of_type;
        Ok(Expression { form: Form::Index(whole.into(), subscripts), of_type, rank, span })
    }
}
