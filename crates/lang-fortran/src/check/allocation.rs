//! `ALLOCATE`, `DEALLOCATE` and the assignment of pointers.

use super::statement::statements;
use super::{Checked, Checker, unmodelled};
use crate::script::Span;
use crate::syntax::{Argument, Phrase, Term, TypeName};
use crate::tree::{Action, Allocation, Bound, Expression, Form, Holding, Type, Whole};

/// What gfortran gives `STAT=` for an array that is allocated twice.
const ALREADY_ALLOCATED: i128 = 5014;

fn specifier<'p>(arguments: &'p [Argument], keyword: &str) -> Option<&'p Phrase> {
    arguments.iter().find(|own| own.keyword.as_deref() == Some(keyword)).map(|own| &own.value)
}

impl Checker<'_> {
    /// An allocatable or a pointer, and the bounds that follow its name.
    fn shaped(&mut self, phrase: &Phrase) -> Checked<(Expression, Vec<Bound>)> {
        let (whole, shape) = match &phrase.term {
            Term::Apply(whole, shape) => (&**whole, &shape[..]),
            _ => (phrase, &[][..]),
        };
        let target = self.designator(whole)?;
        self.changes(&target);
        self.forget(&target);
        let rank = self
            .program
            .entity(&target)
            .filter(|own| own.is_indirect())
            .map(|own| own.bounds.len());
        if target.of_type != Type::Procedure && rank != Some(target.rank) {
            return self.refuse(whole.span, "this is neither allocatable nor a pointer");
        } else if !shape.is_empty() && shape.len() != target.rank {
            return self.refuse(phrase.span, format!("this array has {} dimensions", target.rank));
        }
        Ok((target, shape.iter().map(|own| self.bound(&own.value)).collect::<Checked<_>>()?))
    }

    /// Does each action. With `STAT=`, one whose target exists when it `must_not`, or the other way
    /// round, sets that instead.
    fn guarded(
        &mut self,
        arguments: &[Argument],
        steps: Vec<(Expression, Action)>,
        must_not: bool,
        span: Span,
    ) -> Checked<Vec<Action>> {
        let Some(status) = specifier(arguments, "stat") else {
            return Ok(steps.into_iter().map(|step| step.1).collect());
        };
        let status = self.target(status)?;
        let set = |code| {
            self.intrinsic_assignment(status.clone(), Expression::number(code, Type::INTEGER, span))
        };
        let mut actions = vec![set(0)?];
        for (target, action) in steps {
            let is_pointer = self.program.holding(&target) == Some(Holding::Pointer);
            let exists = super::intrinsic::inquiry(Whole::Exists, target, Type::LOGICAL);
            let exists = Expression { span: Span { end: span.start, ..span }, ..exists };
            let [fails, works] = [set(if must_not { ALREADY_ALLOCATED } else { 1 })?, action]
                .map(|own| statements([own], span));
            actions.push(match must_not {
                true if is_pointer => Action::Block(Vec::new(), works),
                true => Action::If(exists, fails, works),
                false => Action::If(exists, works, fails),
            });
        }
        Ok(actions)
    }

    pub(super) fn allocate(
        &mut self,
        named: Option<&TypeName>,
        arguments: &[Argument],
        span: Span,
    ) -> Checked<Vec<Action>> {
        let (source, mut steps) = (specifier(arguments, "source"), Vec::new());
        for Argument { value, .. } in arguments.iter().filter(|own| own.keyword.is_none()) {
            let (target, bounds) = self.shaped(value)?;
            let model = source.or(specifier(arguments, "mold")).map(|own| self.expression(own));
            let model = model.map(|own| self.convert(own?, target.of_type)).transpose()?;
            let length = named.map(|own| self.length_of_type(own, span)).transpose()?.flatten();
            let rank = model.as_ref().map_or(0, |own| own.rank);
            if named
                .map(|own| self.type_of(own, span))
                .transpose()?
                .is_some_and(|own| own != target.of_type)
            {
                return unmodelled("an object whose type is not its declared one");
            } else if bounds.iter().any(|own| own.upper.is_none())
                || rank != target.rank && (bounds.is_empty() || rank > 0)
            {
                return self.refuse(value.span, "the bounds are missing or do not fit");
            } else if source.is_some() {
                self.sets(&target);
            }
            let copies_model = source.is_some();
            let own = Allocation { target: target.clone(), bounds, length, model, copies_model };
            steps.push((target, Action::Allocate(own.into())));
        }
        self.guarded(arguments, steps, true, span)
    }

    pub(super) fn deallocate(
        &mut self,
        arguments: &[Argument],
        span: Span,
    ) -> Checked<Vec<Action>> {
        let mut steps = Vec::new();
        for Argument { value, .. } in arguments.iter().filter(|own| own.keyword.is_none()) {
            let (target, _) = self.shaped(value)?;
            steps.push((target.clone(), Action::Deallocate(target)));
        }
        self.guarded(arguments, steps, false, span)
    }

    pub(super) fn pointer_assignment(
        &mut self,
        pointer: &Phrase,
        target: &Phrase,
    ) -> Checked<Action> {
        let target = self.expression(target)?;
        self.point(pointer, target)
    }

    pub(super) fn point(&mut self, pointer: &Phrase, target: Expression) -> Checked<Action> {
        let (pointer, bounds) = self.shaped(pointer)?;
        let target = self.convert(target, pointer.of_type)?;
        let is_remapped = !bounds.is_empty() && bounds.iter().all(|own| own.upper.is_some());
        let is_fit = match target.form {
            Form::Null | Form::Procedure(_) => true,
            _ => {
                (target.root().is_some() || matches!(target.form, Form::Call(..)))
                    && !target.is_scattered()
                    && (target.rank == pointer.rank || is_remapped && target.rank > 0)
            }
        };
        match pointer.of_type {
            _ if !is_fit => self.refuse(target.span, "the pointer cannot point to this"),
            Type::Procedure => Ok(Action::Assign(pointer, target)),
            _ => {
                // Even without TARGET, it needs an address.
                let root = target.root().filter(|_| !self.program.is_aliased(&target));
                root.into_iter()
                    .for_each(|own| self.program.variables[own.0].usage.is_aliased = true);
                Ok(Action::Point(pointer, target, bounds))
            }
        }
    }
}
