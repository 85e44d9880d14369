//! Z3, embedded in the binary and loaded on first use.
//!
//! This uses Z3's incremental core directly. Its usual front end tries tactics first, which costs
//! far more than the small queries of a model checker do.

mod alarm;
mod api;
mod context;
mod float;
mod library;
mod model;
mod translate;

use crate::backend::Backend;
use alarm::Alarm;
use api::Handle;
use context::{Context, call};
use model::Model;
use quod_base::{Budget, Set, Stopped};
use quod_term::{Term, Terms, Value};
use std::rc::Rc;
use translate::Translator;

pub(crate) struct Z3 {
    context: Rc<Context>,
    alarm: Rc<Alarm>,
    solver: Handle,
    translator: Translator,
    model: Option<Model>,
    assumed: Vec<(Term, Handle)>,
}

impl Z3 {
    /// Loads the library and makes this thread's context, if that has not been done.
    pub fn load() -> Result<(), Stopped> {
        Context::get().map(drop)
    }

    /// A solver with Z3's numeric `parameters` changed from their defaults.
    pub fn new(parameters: &[(&std::ffi::CStr, u32)]) -> Result<Self, Stopped> {
        let (context, alarm) = (Context::get()?, Alarm::get()?);
        let solver = context.checked(call!(context, mk_simple_solver))?;
        call!(context, solver_inc_ref, solver);
        let set = context.checked(call!(context, mk_params))?;
        call!(context, params_inc_ref, set);
        for &(name, value) in parameters {
            let name = call!(context, mk_string_symbol, name.as_ptr());
            call!(context, params_set_uint, set, name, value);
        }
        call!(context, solver_set_params, solver, set);
        call!(context, params_dec_ref, set);
        let translator = Translator::new(context.clone());
        Ok(Self { context, alarm, solver, translator, model: None, assumed: Vec::new() })
    }
}

impl Backend for Z3 {
    fn assert(&mut self, terms: &mut Terms, formula: Term) -> Result<(), Stopped> {
        let expression = self.translator.term(terms, formula)?;
        call!(self.context, solver_assert, self.solver, expression);
        self.context.status()
    }

    fn check(
        &mut self,
        terms: &mut Terms,
        literals: &[Term],
        budget: &Budget,
    ) -> Result<bool, Stopped> {
        self.model = None;
        let translate = |&literal: &Term| self.translator.term(terms, literal);
        let handles = literals.iter().map(translate).collect::<Result<Vec<_>, _>>()?;
        let (context, solver, count) = (&self.context, self.solver, handles.len() as u32);
        let answer = self.alarm.watch(context, solver, budget, || {
            call!(context, solver_check_assumptions, solver, count, handles.as_ptr())
        });
        self.assumed = literals.iter().copied().zip(handles).collect();
        // An interrupted solver is not believed, whatever it says.
        budget.poll()?;
        context.status()?;
        if answer == 0 {
            let reason = context.text(call!(context, solver_get_reason_unknown, solver));
            return Err(Stopped::Declined(format!("Z3 cannot decide a query: {reason}")));
        }
        Ok(answer > 0)
    }

    fn values(&mut self, terms: &mut Terms, variables: &[Term]) -> Result<Vec<Value>, Stopped> {
        let model = match &mut self.model {
            Some(model) => model,
            none => none.insert(Model::new(&self.context, self.solver)?),
        };
        let value = |&variable: &Term| match self.translator.known(variable) {
            Some(expression) => model.value(expression, terms.sort(variable)),
            None => Ok(Value::zero(terms.sort(variable))),
        };
        variables.iter().map(value).collect()
    }

    fn core(&mut self) -> Result<Set<Term>, Stopped> {
        let context = &self.context;
        let vector = context.checked(call!(context, solver_get_unsat_core, self.solver))?;
        call!(context, ast_vector_inc_ref, vector);
        let core: Set<Handle> = (0..call!(context, ast_vector_size, vector))
            .map(|position| call!(context, ast_vector_get, vector, position))
            .collect();
        call!(context, ast_vector_dec_ref, vector);
        let needed = self.assumed.iter().filter(|(_, handle)| core.contains(handle));
        Ok(needed.map(|&(literal, _)| literal).collect())
    }

    fn push(&mut self) -> Result<(), Stopped> {
        call!(self.context, solver_push, self.solver);
        self.context.status()
    }

    fn pop(&mut self) -> Result<(), Stopped> {
        call!(self.context, solver_pop, self.solver, 1);
        self.context.status()
    }
}

impl Drop for Z3 {
    fn drop(&mut self) {
        call!(self.context, solver_dec_ref, self.solver);
    }
}
