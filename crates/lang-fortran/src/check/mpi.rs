//! The Fortran bindings of MPI: `mpif.h` and the modules `mpi` and `mpi_f08`. A call becomes that of
//! the C form, whose meaning [`quod_mpi`] has.

use super::call::{Actual, arrange};
use super::names::Symbol;
use super::{Checked, Checker, Problem, unmodelled};
use crate::script::Span;
use crate::syntax::{Argument, Term};
use crate::tree::{Action, Expression, Form, Passed, Type, Whole};
use quod_code::Fault;
use quod_mpi::interface::{Function, Parameter, Sort, function};

impl Checker<'_> {
    /// Declares the names that MPI's modules seem to lack, and that a call sets.
    pub(super) fn imply_results(&mut self, name: &str, arguments: &[Argument]) -> Checked<()> {
        let Some(function) = function(name) else { return Ok(()) };
        for (position, Argument { value, .. }) in arguments.iter().enumerate() {
            let is_result = function
                .parameters
                .get(position)
                .is_none_or(|own| own.is_reference && own.sort != Sort::Buffer);
            if let (Term::Name(name), true) = (&value.term, is_result) {
                self.imply_unless_known(name, value.span)?;
            }
        }
        Ok(())
    }

    /// What is set is none of the constants of MPI that have no model.
    pub(super) fn imply_unless_known(&mut self, name: &str, span: Span) -> Checked<()> {
        if matches!(self.lookup(name)?, Symbol::Missing(module) if module == "mpi") {
            self.imply(name, span)?;
        }
        Ok(())
    }

    fn passed(
        &mut self,
        function: &Function,
        parameter: &Parameter,
        mut value: Expression,
    ) -> Checked<Passed> {
        let (span, name) = (value.span, function.name.to_lowercase());
        if parameter.is_reference && value.of_type != Type::Procedure {
            let is_sent =
                parameter.name == "sendbuf" || parameter.name == "buf" && !name.contains("recv");
            if !is_sent && value.root().is_some() {
                self.sets(&value);
            }
            let lasts = function.parameters.last().is_some_and(|last| last.sort == Sort::Request)
                || matches!(&*name, "mpi_get_address" | "mpi_buffer_attach");
            self.note_call(None, &[Some(value.clone())]);
            return Ok(Passed::Address {
                value,
                lasts: lasts && parameter.sort == Sort::Buffer,
                is_set: !is_sent,
            });
        }
        if let (Type::Record(_), Some(_)) = (value.of_type, parameter.sort.handle()) {
            value = self.component(value, "mpi_val", span)?;
        }
        let wanted = if parameter.sort == Sort::Address { Type::INDEX } else { Type::INTEGER };
        Ok(Passed::Value(match (value.of_type, value.rank) {
            (Type::Procedure, _) => return unmodelled("an operation of the user's in a reduction"),
            (Type::Integer(_) | Type::Logical(_), 0) => self.convert(value, wanted)?,
            // Without an interface, MPI reads the first bytes of whatever it is given.
            _ => {
                let arguments = vec![Some(value), Some(Expression::number(0, wanted, span)), None];
                Expression::scalar(Form::Whole(Whole::Transfer, arguments), wanted, span)
            }
        }))
    }

    /// The value of `MPI_WTIME` or its kin.
    pub(super) fn mpi_function(&mut self, name: &str, span: Span) -> Option<Expression> {
        let function = function(name).filter(|function| function.gives_time)?;
        Some(Expression::scalar(Form::External(function, Vec::new()), Type::Real(8), span))
    }

    /// What the subroutine `name` does, if it is one of MPI's that has a model.
    pub(super) fn mpi_subroutine(
        &mut self,
        name: &str,
        actuals: &[Actual],
        span: Span,
    ) -> Checked<Option<Vec<Action>>> {
        if let Some(old) = self.library_procedure("quod_mpi", name)? {
            return Ok(Some(vec![Action::Evaluate(self.call_through(
                old,
                actuals.to_vec(),
                span,
            )?)]));
        }
        let Some(function) = function(name).filter(|function| !function.gives_time) else {
            return Ok(None);
        };
        let names: Vec<&str> =
            function.parameters.iter().map(|own| own.name).chain(["ierror"]).collect();
        let wrong = |why: &str| {
            Problem::Fails(Fault::Undefined, format!("`{}` is called {why}", function.name))
        };
        let mut arguments = arrange(&names, actuals.to_vec())
            .ok_or_else(|| wrong("with arguments that it does not have"))?;
        let error = arguments.pop().flatten();
        let arguments: Vec<Expression> = arguments
            .into_iter()
            .collect::<Option<_>>()
            .ok_or_else(|| wrong("with too few arguments"))?;
        let mut passed = Vec::new();
        for (parameter, value) in function.parameters.iter().zip(&arguments) {
            passed.push(self.passed(function, parameter, value.clone())?);
        }
        let mut actions = vec![Action::Evaluate(Expression::scalar(
            Form::External(function, passed),
            Type::None,
            span,
        ))];
        if name == "mpi_get_processor_name" {
            let pad = self.library_procedure("quod_mpi", "pad")?.expect("in the library");
            let actuals = arguments.into_iter().map(Actual::from).collect();
            actions.push(Action::Evaluate(self.call_through(pad, actuals, span)?));
        }
        match error {
            Some(error) if error.root().is_some() => {
                self.sets(&error);
                actions.push(
                    self.intrinsic_assignment(error, Expression::number(0, Type::INTEGER, span))?,
                );
            }
            None if !self
                .scopes
                .iter()
                .flat_map(|scope| &scope.unit.uses)
                .any(|own| own.module == "mpi_f08") =>
            {
                actions.extend(
                    self.recover(Err(wrong("without its last argument, `ierror`")), span)?
                        .pop()
                        .map(|own| own.action),
                )
            }
            _ => {}
        }
        Ok(Some(actions))
    }
}
