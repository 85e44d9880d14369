//! Exact values from Z3's models.

use super::api::Handle;
use super::context::{Context, call};
use super::translate::Translator;
use quod_base::Stopped;
use quod_term::{ArraySort, ArrayValue, FloatSort, FloatValue, RBig, Sort, Value};
use std::ptr::null_mut;
use std::rc::Rc;

/// An array that Z3 gives as a function is read element by element, up to this many.
const MAX_ENUMERATED: u64 = 1 << 12;

pub struct Model {
    context: Rc<Context>,
    handle: Handle,
}

fn inexact(what: &str) -> Stopped {
    Stopped::Declined(format!("Z3 found a model with {what}, which quod cannot represent"))
}

impl Model {
    /// The model of the check that `solver` has just made.
    pub fn new(context: &Rc<Context>, solver: Handle) -> Result<Self, Stopped> {
        let handle = context.checked(call!(context, solver_get_model, solver))?;
        call!(context, model_inc_ref, handle);
        Ok(Self { context: context.clone(), handle })
    }

    pub fn value(&self, expression: Handle, sort: Sort) -> Result<Value, Stopped> {
        let (context, mut result) = (&self.context, null_mut());
        call!(context, model_eval, self.handle, expression, true, &mut result);
        call!(context, inc_ref, context.checked(result)?);
        let value = self.read(result, sort);
        call!(context, dec_ref, result);
        value
    }

    fn read(&self, expression: Handle, sort: Sort) -> Result<Value, Stopped> {
        Ok(match sort {
            Sort::Bool => match call!(self.context, get_bool_value, expression) {
                0 => return Err(inexact("an open truth value")),
                truth => Value::Bool(truth > 0),
            },
            Sort::Int => Value::Int(self.number(expression)?.floor()),
            Sort::Real => Value::real(self.number(expression)?),
            Sort::Bits(width) => Value::bits(width, self.number(expression)?.floor()),
            Sort::Float(format) => Value::Float(self.float(expression, format)?),
            Sort::Array(array) => self.array(expression, array)?.into(),
        })
    }

    fn number(&self, expression: Handle) -> Result<RBig, Stopped> {
        let (context, mut small) = (&self.context, 0);
        if call!(context, is_algebraic_number, expression) {
            return Err(inexact("an irrational number"));
        }
        if !call!(context, is_numeral_ast, expression) {
            return Err(inexact("an open number"));
        }
        if call!(context, get_numeral_int64, expression, &mut small) {
            return Ok(small.into());
        }
        let text = context.text(call!(context, get_numeral_string, expression));
        text.parse().map_err(|_| inexact(&format!("the number `{text}`")))
    }

    fn float(&self, expression: Handle, format: FloatSort) -> Result<FloatValue, Stopped> {
        let (api, mut translator) = (self.context.api, Translator::new(self.context.clone()));
        if self.value(translator.unary(api.mk_fpa_is_nan, expression)?, Sort::Bool)?.is_true() {
            return Ok(FloatValue::nan(format));
        }
        let encoding = translator.unary(api.mk_fpa_to_ieee_bv, expression)?;
        let encoding = self.value(encoding, Sort::Bits(format.width()))?;
        Ok(FloatValue::from_bits(format, encoding.as_bits().unsigned()))
    }

    fn operator(&self, expression: Handle) -> String {
        let context = &self.context;
        if !call!(context, is_app, expression) {
            return String::new();
        }
        let declaration = call!(context, get_app_decl, expression);
        let name = call!(context, get_decl_name, declaration);
        context.text(call!(context, get_symbol_string, name))
    }

    fn array(&self, mut expression: Handle, sort: ArraySort) -> Result<ArrayValue, Stopped> {
        let argument = |parent, position| call!(self.context, get_app_arg, parent, position);
        let mut entries = Vec::new();
        while self.operator(expression) == "store" {
            let index = self.read(argument(expression, 1), sort.index())?;
            entries.push((index, self.read(argument(expression, 2), sort.element())?));
            expression = argument(expression, 0);
        }
        let mut default = Value::zero(sort.element());
        if self.operator(expression) == "const" {
            default = self.read(argument(expression, 0), sort.element())?;
        } else if sort.index().value_count().is_some_and(|count| count <= MAX_ENUMERATED) {
            let mut translator = Translator::new(self.context.clone());
            for index in Value::all(sort.index()) {
                let arguments = [expression, translator.value(&index)?];
                let element = translator.binary(self.context.api.mk_select, &arguments)?;
                entries.push((index, self.value(element, sort.element())?));
            }
        } else {
            return Err(inexact("an array that is given by a formula"));
        }
        Ok(ArrayValue::new(sort, default, entries.into_iter().rev()))
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        call!(self.context, model_dec_ref, self.handle);
    }
}
