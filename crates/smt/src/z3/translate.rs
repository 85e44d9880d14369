//! From terms to Z3's expressions.

use super::api::{Binary, Handle, Unary, Variadic};
use super::context::{Context, call};
use quod_base::{Map, Stopped};
use quod_term::{BitsOp, NumberOp, Op, Sort, Term, Terms, Value};
use std::ffi::CString;
use std::rc::Rc;

/// Translates each term once, and keeps every expression alive until it is dropped.
pub struct Translator {
    pub context: Rc<Context>,
    known: Map<Term, Handle>,
    sorts: Map<Sort, Handle>,
    held: Vec<Handle>,
}

fn c_string(text: String) -> CString {
    CString::new(text).expect("digits and letters")
}

impl Translator {
    pub fn new(context: Rc<Context>) -> Self {
        Self { context, known: Map::default(), sorts: Map::default(), held: Vec::new() }
    }

    /// The expression of `term`, if it has been translated.
    pub fn known(&self, term: Term) -> Option<Handle> {
        self.known.get(&term).copied()
    }

    pub fn term(&mut self, terms: &Terms, term: Term) -> Result<Handle, Stopped> {
        if let Some(known) = self.known(term) {
            return Ok(known);
        }
        let mut arguments = Vec::new();
        for below in terms.subterms_until([term], |below| self.known.contains_key(&below)) {
            arguments.clear();
            arguments.extend(terms.arguments(below).iter().map(|argument| self.known[argument]));
            let expression = self.node(terms, below, &arguments)?;
            self.known.insert(below, expression);
        }
        Ok(self.known[&term])
    }

    /// Keeps the expression that the last call made.
    pub fn hold(&mut self, result: Handle) -> Result<Handle, Stopped> {
        self.held.push(self.context.checked(result)?);
        call!(self.context, inc_ref, result);
        Ok(result)
    }

    pub fn unary(&mut self, function: Unary, argument: Handle) -> Result<Handle, Stopped> {
        self.hold(call!(@ function, self.context.handle, argument))
    }

    pub fn binary(&mut self, function: Binary, arguments: &[Handle]) -> Result<Handle, Stopped> {
        self.hold(call!(@ function, self.context.handle, arguments[0], arguments[1]))
    }

    fn variadic(&mut self, function: Variadic, arguments: &[Handle]) -> Result<Handle, Stopped> {
        if let [only] = arguments {
            return Ok(*only);
        }
        let count = arguments.len() as u32;
        self.hold(call!(@ function, self.context.handle, count, arguments.as_ptr()))
    }

    pub fn ite(&mut self, arguments: &[Handle]) -> Result<Handle, Stopped> {
        self.hold(call!(self.context, mk_ite, arguments[0], arguments[1], arguments[2]))
    }

    fn store(&mut self, arguments: &[Handle]) -> Result<Handle, Stopped> {
        self.hold(call!(self.context, mk_store, arguments[0], arguments[1], arguments[2]))
    }

    pub fn sort(&mut self, sort: Sort) -> Result<Handle, Stopped> {
        if let Some(&known) = self.sorts.get(&sort) {
            return Ok(known);
        }
        let result = match sort {
            Sort::Bool => call!(self.context, mk_bool_sort),
            Sort::Int => call!(self.context, mk_int_sort),
            Sort::Real => call!(self.context, mk_real_sort),
            Sort::Bits(width) => call!(self.context, mk_bv_sort, width),
            Sort::Float(format) => {
                call!(self.context, mk_fpa_sort, format.exponent(), format.significand())
            }
            Sort::Array(array) => {
                let (index, element) = (self.sort(array.index())?, self.sort(array.element())?);
                call!(self.context, mk_array_sort, index, element)
            }
        };
        let held = self.hold(result)?;
        self.sorts.insert(sort, held);
        Ok(held)
    }

    pub fn value(&mut self, value: &Value) -> Result<Handle, Stopped> {
        let numeral = match value {
            Value::Bool(true) => return self.hold(call!(self.context, mk_true)),
            Value::Bool(false) => return self.hold(call!(self.context, mk_false)),
            Value::Int(number) => number.to_string(),
            Value::Real(number) => format!("{}/{}", number.numerator(), number.denominator()),
            Value::Bits(vector) => vector.unsigned().to_string(),
            Value::Float(float) => {
                let arguments =
                    [self.value(&Value::Bits(float.to_bits()))?, self.sort(value.sort())?];
                return self.binary(self.context.api.mk_fpa_to_fp_bv, &arguments);
            }
            Value::Array(array) => {
                let arguments = [self.sort(array.sort().index())?, self.value(array.default())?];
                let mut result = self.binary(self.context.api.mk_const_array, &arguments)?;
                for (index, element) in array.entries() {
                    let arguments = [result, self.value(index)?, self.value(element)?];
                    result = self.store(&arguments)?;
                }
                return Ok(result);
            }
        };
        let (numeral, sort) = (c_string(numeral), self.sort(value.sort())?);
        self.hold(call!(self.context, mk_numeral, numeral.as_ptr(), sort))
    }

    fn node(&mut self, terms: &Terms, term: Term, arguments: &[Handle]) -> Result<Handle, Stopped> {
        let api = self.context.api;
        match terms.op(term) {
            Op::Variable(_) => {
                let name = c_string(format!("v{}", term.index()));
                let symbol = call!(self.context, mk_string_symbol, name.as_ptr());
                let sort = self.sort(terms.sort(term))?;
                self.binary(api.mk_const, &[symbol, sort])
            }
            Op::Constant(_) => self.value(terms.value(term).expect("a constant")),
            Op::Not => self.unary(api.mk_not, arguments[0]),
            Op::And => self.variadic(api.mk_and, arguments),
            Op::Or => self.variadic(api.mk_or, arguments),
            Op::Equal => self.binary(api.mk_eq, arguments),
            Op::Ite => self.ite(arguments),
            Op::Number(op) => self.number(terms, term, op, arguments),
            Op::Bits(op) => self.bits(op, arguments),
            Op::Float(op) => self.float(terms, term, op, arguments),
            Op::Select => self.binary(api.mk_select, arguments),
            Op::Store => self.store(arguments),
            Op::Fill => {
                let Sort::Array(array) = terms.sort(term) else {
                    unreachable!("sorts are checked")
                };
                let index = self.sort(array.index())?;
                self.binary(api.mk_const_array, &[index, arguments[1]])
            }
        }
    }

    fn number(
        &mut self,
        terms: &Terms,
        term: Term,
        op: NumberOp,
        arguments: &[Handle],
    ) -> Result<Handle, Stopped> {
        let api = self.context.api;
        match op {
            NumberOp::Add => self.variadic(api.mk_add, arguments),
            NumberOp::Multiply => self.variadic(api.mk_mul, arguments),
            NumberOp::Less => self.binary(api.mk_lt, arguments),
            NumberOp::LessEqual => self.binary(api.mk_le, arguments),
            NumberOp::ToReal => self.unary(api.mk_int2real, arguments[0]),
            NumberOp::Floor => self.unary(api.mk_real2int, arguments[0]),
            // Z3 leaves a zero divisor open, and quod does not.
            NumberOp::Divide | NumberOp::Modulo => {
                let (function, by_zero) = match op {
                    NumberOp::Divide => (api.mk_div, arguments[1]),
                    _ => (api.mk_mod, arguments[0]),
                };
                let zero = Value::zero(terms.sort(term));
                match terms.value(terms.arguments(term)[1]) {
                    Some(divisor) if *divisor == zero => Ok(by_zero),
                    Some(_) => self.binary(function, arguments),
                    None => {
                        let zero = self.value(&zero)?;
                        let is_zero = self.binary(api.mk_eq, &[arguments[1], zero])?;
                        let result = self.binary(function, arguments)?;
                        self.ite(&[is_zero, by_zero, result])
                    }
                }
            }
        }
    }

    fn bits(&mut self, op: BitsOp, arguments: &[Handle]) -> Result<Handle, Stopped> {
        let (context, first) = (&self.context, arguments[0]);
        let binary = |function: Binary| call!(@ function, context.handle, first, arguments[1]);
        let result = match op {
            BitsOp::Not => call!(context, mk_bvnot, first),
            BitsOp::Negate => call!(context, mk_bvneg, first),
            BitsOp::Extract { high, low } => call!(context, mk_extract, high, low, first),
            BitsOp::ZeroExtend(more) => call!(context, mk_zero_ext, more, first),
            BitsOp::SignExtend(more) => call!(context, mk_sign_ext, more, first),
            BitsOp::ToInt => call!(context, mk_bv2int, first, false),
            BitsOp::FromInt(width) => call!(context, mk_int2bv, width, first),
            BitsOp::And => binary(context.api.mk_bvand),
            BitsOp::Or => binary(context.api.mk_bvor),
            BitsOp::Xor => binary(context.api.mk_bvxor),
            BitsOp::Add => binary(context.api.mk_bvadd),
            BitsOp::Subtract => binary(context.api.mk_bvsub),
            BitsOp::Multiply => binary(context.api.mk_bvmul),
            BitsOp::UnsignedDivide => binary(context.api.mk_bvudiv),
            BitsOp::UnsignedRemainder => binary(context.api.mk_bvurem),
            BitsOp::SignedDivide => binary(context.api.mk_bvsdiv),
            BitsOp::SignedRemainder => binary(context.api.mk_bvsrem),
            BitsOp::SignedModulo => binary(context.api.mk_bvsmod),
            BitsOp::ShiftLeft => binary(context.api.mk_bvshl),
            BitsOp::ShiftRight => binary(context.api.mk_bvlshr),
            BitsOp::SignedShiftRight => binary(context.api.mk_bvashr),
            BitsOp::UnsignedLess => binary(context.api.mk_bvult),
            BitsOp::SignedLess => binary(context.api.mk_bvslt),
            BitsOp::Concat => binary(context.api.mk_concat),
        };
        self.hold(result)
    }
}

impl Drop for Translator {
    fn drop(&mut self) {
        self.held.iter().rev().for_each(|&held| call!(self.context, dec_ref, held));
    }
}
