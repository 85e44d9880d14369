//! References to procedures.

use super::names::{Symbol, missing};
use super::{Checked, Checker, Edge, Problem, unmodelled};
use crate::script::Span;
use crate::syntax::{Argument, Phrase, Term};
use crate::tree::{Action, Callee, Expression, Form, ProcedureId, Range, Supply, Type};
use quod_code::Fault;

#[derive(Clone)]
pub(super) struct Actual {
    pub keyword: Option<String>,
    pub value: Expression,
}

impl From<Expression> for Actual {
    fn from(value: Expression) -> Self {
        Self { keyword: None, value }
    }
}

/// The position of each argument among dummy arguments of these names.
pub(super) fn positions(names: &[impl AsRef<str>], actuals: &[Actual]) -> Option<Vec<usize>> {
    let one = |(position, own): (usize, &Actual)| match &own.keyword {
        Some(keyword) => names.iter().position(|name| name.as_ref() == keyword),
        None => (position < names.len()).then_some(position),
    };
    actuals.iter().enumerate().map(one).collect()
}

/// The arguments in the order of `names`.
pub(super) fn arrange(
    names: &[impl AsRef<str>],
    actuals: Vec<Actual>,
) -> Option<Vec<Option<Expression>>> {
    let mut arranged = vec![None; names.len()];
    for (position, actual) in positions(names, &actuals)?.into_iter().zip(actuals) {
        arranged[position].replace(actual.value).is_none().then_some(())?;
    }
    Some(arranged)
}

fn undefined<T>(why: String) -> Checked<T> {
    Err(Problem::Fails(Fault::Undefined, why))
}

impl Checker<'_> {
    pub(super) fn actuals(&mut self, arguments: &[Argument]) -> Checked<Vec<Actual>> {
        let one = |own: &Argument| {
            if let Term::Name(name) = &own.value.term
                && super::intrinsic::exists(name)
                && self.scopes[self.scope].unit.names.contains_key(name)
                && matches!(self.lookup(name)?, Symbol::Unknown)
            {
                return unmodelled(format!("the intrinsic `{name}` as an argument"));
            }
            Ok(Actual { keyword: own.keyword.clone(), value: self.expression(&own.value)? })
        };
        arguments.iter().map(one).collect()
    }

    /// The procedure with a body that `symbol` stands for.
    pub(super) fn definition(
        &mut self,
        name: &str,
        symbol: &Symbol,
    ) -> Checked<Option<ProcedureId>> {
        let described = match *symbol {
            Symbol::Procedure(own) if !self.units[own.0].is_interface => return Ok(Some(own)),
            Symbol::Procedure(own) => Some(self.units[own.0]),
            _ => None,
        };
        let found = match described {
            Some(own) if own.foreign_name.is_some() => {
                self.externals.values().find(|other| other.foreign_name == own.foreign_name)
            }
            _ => self.externals.get(described.map_or(name, |own| &own.name)),
        };
        found.copied().map(|unit| self.procedure(unit, None)).transpose()
    }

    /// The specific procedures of the generic `name`.
    pub(super) fn candidates(&mut self, name: &str) -> Checked<Vec<ProcedureId>> {
        let specifics = self.specifics(name);
        let one = |(scope, specific): (usize, &str)| match self
            .within(scope, |this| this.lookup(specific))?
        {
            Symbol::Procedure(procedure) => Ok(procedure),
            _ => unmodelled(format!("the procedure `{specific}`, which has no interface")),
        };
        specifics.into_iter().map(one).collect()
    }

    /// Whether a generic reference with these arguments can mean `procedure`.
    pub(super) fn accepts(&self, procedure: ProcedureId, actuals: &[Actual]) -> bool {
        let own = &self.program.procedures[procedure.0];
        let Some(positions) = positions(&self.units[procedure.0].dummies, actuals) else {
            return false;
        };
        own.dummies.iter().enumerate().all(|(position, &dummy)| {
            let dummy = self.program.variable(dummy);
            let Some(given) = positions.iter().position(|&own| own == position) else {
                return dummy.usage.is_optional;
            };
            let value = &actuals[given].value;
            matches!(value.form, Form::Null)
                || value.of_type == dummy.entity.of_type
                    && (own.is_elemental || value.rank == dummy.entity.bounds.len())
        })
    }

    /// The candidate that takes the arguments. An elemental one comes last.
    pub(super) fn choose(
        &self,
        candidates: &[ProcedureId],
        actuals: &[Actual],
    ) -> Option<ProcedureId> {
        let fitting = candidates.iter().copied().filter(|&own| self.accepts(own, actuals));
        fitting.min_by_key(|own| self.program.procedures[own.0].is_elemental)
    }

    /// The call of what the generic `name` means, if any of its procedures takes the arguments.
    fn generic(
        &mut self,
        name: &str,
        actuals: &[Actual],
        span: Span,
    ) -> Checked<Option<Expression>> {
        let candidates = self.candidates(name)?;
        self.choose(&candidates, actuals)
            .map(|found| self.call_through(found, actuals.to_vec(), span))
            .transpose()
    }

    fn arranged(
        &self,
        procedure: ProcedureId,
        actuals: Vec<Actual>,
    ) -> Checked<Vec<Option<Expression>>> {
        let unit = self.units[procedure.0];
        arrange(&unit.dummies, actuals).map_or_else(
            || undefined(format!("`{}` is called with arguments that it does not have", unit.name)),
            Ok,
        )
    }

    /// The call of a procedure that `described` defines or describes.
    pub(super) fn call_through(
        &mut self,
        described: ProcedureId,
        actuals: Vec<Actual>,
        span: Span,
    ) -> Checked<Expression> {
        let (unit, result) = (self.units[described.0], self.result(described).0);
        let defined = self.definition(&unit.name, &Symbol::Procedure(described))?;
        let arguments = self.arranged(described, actuals)?;
        match defined {
            Some(defined) => self.direct(defined, arguments, Some(result), span),
            None => hook(unit.foreign_name.as_ref().unwrap_or(&unit.name), result, span),
        }
    }

    fn result(&self, procedure: ProcedureId) -> (Type, usize) {
        self.program.procedures[procedure.0].result.map_or((Type::None, 0), |result| {
            let entity = &self.program.variable(result).entity;
            (entity.of_type, entity.bounds.len())
        })
    }

    pub(super) fn library_call(
        &mut self,
        name: &str,
        arguments: Vec<Option<Expression>>,
        span: Span,
    ) -> Checked<Expression> {
        let procedure = self.library_procedure("quod_library", name)?.expect("in the library");
        self.direct(procedure, arguments, None, span)
    }

    /// `expected` is the type that the caller takes the result to have.
    fn direct(
        &mut self,
        procedure: ProcedureId,
        arguments: Vec<Option<Expression>>,
        expected: Option<Type>,
        span: Span,
    ) -> Checked<Expression> {
        let (own, (of_type, mut rank)) =
            (&self.program.procedures[procedure.0], self.result(procedure));
        if expected.is_some_and(|expected| expected != of_type) {
            return undefined(format!("`{}` is called as a procedure of another type", own.name));
        } else if own.is_elemental {
            rank = self.common_rank(arguments.iter().flatten())?;
        }
        self.note_call(Some(procedure), &arguments);
        Ok(Expression {
            form: Form::Call(Callee::Direct(procedure), arguments),
            of_type,
            rank,
            span,
        })
    }

    pub(super) fn note_call(
        &mut self,
        callee: Option<ProcedureId>,
        arguments: &[Option<Expression>],
    ) {
        for (position, argument) in arguments.iter().enumerate() {
            let dummy = callee.and_then(|own| self.program.procedures[own.0].dummies.get(position));
            let only_reads = dummy.is_some_and(|&own| self.program.variable(own).usage.only_in);
            if let Some(root) = argument.as_ref().and_then(Expression::root) {
                self.program.variables[root.0].usage.is_assigned |= !only_reads;
            }
        }
        let whole = |own: &Option<Expression>| match own.as_ref()?.form {
            Form::Variable(variable) => Some(variable),
            _ => None,
        };
        let (caller, variables) = (self.scopes[self.scope].procedure, arguments.iter().map(whole));
        self.edges.push(Edge { caller, callee, variables: variables.collect() });
    }

    /// The call of the procedure that is bound to `object` as `name`, if there is one.
    pub(super) fn bound_call(
        &mut self,
        object: &Expression,
        name: &str,
        arguments: &[Argument],
        span: Span,
    ) -> Checked<Option<Expression>> {
        let mut candidates = self.bound_procedures(object.of_type, name)?;
        candidates.sort_by_key(|own| self.program.procedures[own.0.0].is_elemental);
        if candidates.is_empty() {
            return Ok(None);
        }
        let given = self.actuals(arguments)?;
        for &(procedure, binding) in &candidates {
            let (mut actuals, dummies) = (given.clone(), &self.units[procedure.0].dummies);
            let is_receiver = |own: &String| Some(own) == binding.receiver.as_ref();
            let position = dummies.iter().position(is_receiver).unwrap_or(0);
            if binding.passes {
                let keyword = dummies.get(position).cloned();
                actuals
                    .insert(position.min(given.len()), Actual { keyword, value: object.clone() });
            }
            if candidates.len() == 1 || self.accepts(procedure, &actuals) {
                return self.call_through(procedure, actuals, span).map(Some);
            }
        }
        unmodelled(format!("the binding `{name}` with these arguments"))
    }

    /// The call of a procedure of the user's. `implied` is the type of its result, unless that is declared.
    fn user_call(
        &mut self,
        name: &str,
        symbol: Symbol,
        actuals: Vec<Actual>,
        implied: Type,
        span: Span,
    ) -> Checked<Expression> {
        let declared = match symbol {
            Symbol::Procedure(procedure) => return self.call_through(procedure, actuals, span),
            Symbol::Missing(module) if !self.externals.contains_key(name) => {
                return missing(name, &module);
            }
            Symbol::Variable(variable) if let Some(&own) = self.interfaces.get(&variable) => {
                let callee = Callee::Indirect(self.named(name, symbol, span)?.into());
                let (arguments, (of_type, rank)) = match own.model {
                    Some(model) => (self.arranged(model, actuals)?, self.result(model)),
                    None => (
                        actuals.into_iter().map(|own| Some(own.value)).collect(),
                        (own.result.unwrap_or(implied), 0),
                    ),
                };
                self.note_call(None, &arguments);
                return Ok(Expression { form: Form::Call(callee, arguments), of_type, rank, span });
            }
            Symbol::Variable(variable) => self.program.variable(variable).entity.of_type,
            Symbol::External(result) => result.unwrap_or(implied),
            Symbol::Value(_) => return self.refuse(span, format!("`{name}` is no procedure")),
            Symbol::Missing(_) | Symbol::Unknown => implied,
        };
        let Some(defined) = self.definition(name, &symbol)? else {
            return hook(name, declared, span);
        };
        let arguments = self.arranged(defined, actuals)?;
        self.direct(defined, arguments, Some(declared), span)
    }

    pub(super) fn function(
        &mut self,
        name: &str,
        arguments: &[Argument],
        span: Span,
    ) -> Checked<Expression> {
        let (mut actuals, is_generic) =
            (self.actuals(arguments)?, !self.specifics(name).is_empty());
        if let Some(call) = self.generic(name, &actuals, span)? {
            return Ok(call);
        }
        let symbol = self.lookup(name)?;
        let is_open = match symbol {
            Symbol::Variable(variable) => !self.interfaces.contains_key(&variable),
            _ => matches!(symbol, Symbol::Unknown | Symbol::Missing(_)),
        };
        if is_open && let Some(record) = self.find_record(name)? {
            let value = self.structure(record, &mut actuals, span)?;
            return match actuals.first() {
                Some(extra) => self.refuse(extra.value.span, "the type has no such component"),
                None => Ok(value),
            };
        } else if is_open && super::intrinsic::exists(name) {
            return self.intrinsic(name, actuals, span);
        } else if is_open && is_generic {
            return unmodelled(format!("the generic `{name}` with these arguments"));
        }
        if !matches!(symbol, Symbol::Procedure(_))
            && !self.externals.contains_key(name)
            && let Some(time) = self.mpi_function(name, span)
        {
            return Ok(time);
        }
        let implied = self.implied_type(name).map(|own| self.type_of(&own, span)).transpose()?;
        let call = self.user_call(name, symbol, actuals, implied.unwrap_or(Type::None), span)?;
        if call.of_type == Type::None {
            return self.refuse(span, format!("`{name}` is no function"));
        }
        Ok(call)
    }

    pub(super) fn subroutine(&mut self, whole: &Phrase) -> Checked<Vec<Action>> {
        let (span, (callee, arguments)) = match &whole.term {
            Term::Apply(callee, arguments) => (whole.span, (&**callee, &arguments[..])),
            _ => (whole.span, (whole, &[][..])),
        };
        let name = match &callee.term {
            Term::Name(name) => name,
            Term::Member(object, name) => {
                let object = self.expression(object)?;
                return match self.bound_call(&object, name, arguments, span)? {
                    Some(call) => Ok(vec![Action::Evaluate(call)]),
                    None => unmodelled("a component that is a procedure"),
                };
            }
            _ => return self.refuse(span, "expected the name of a subroutine"),
        };
        self.imply_results(name, arguments)?;
        let actuals = self.actuals(arguments)?;
        if let Some(call) = self.generic(name, &actuals, span)? {
            return Ok(vec![Action::Evaluate(call)]);
        }
        let symbol = self.lookup(name)?;
        let is_open =
            !matches!(symbol, Symbol::Variable(_)) && self.definition(name, &symbol)?.is_none();
        if is_open && let Some(actions) = self.intrinsic_subroutine(name, &actuals, span)? {
            return Ok(actions);
        } else if is_open
            && name.starts_with("mpi_")
            && let Some(actions) = self.mpi_subroutine(name, &actuals, span)?
        {
            return Ok(actions);
        }
        Ok(vec![Action::Evaluate(self.user_call(name, symbol, actuals, Type::None, span)?)])
    }
}

/// The call of a procedure that no file defines.
fn hook(name: &str, result: Type, span: Span) -> Checked<Expression> {
    let gives_input = name.starts_with("nondet_") || name.starts_with("__VERIFIER_nondet_");
    if !gives_input || result.kind().is_none() {
        return unmodelled(format!("the procedure `{name}`, which no file defines"));
    }
    let supply = Supply { name: name.into(), range: Range::Any };
    Ok(Expression::scalar(Form::Input(supply), result, span))
}
