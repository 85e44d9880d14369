//! Floating-point operations in Z3.

use super::api::{Binary, Handle, Ternary, Unary};
use super::context::call;
use super::translate::Translator;
use quod_base::Stopped;
use quod_term::{FloatOp, Rounding, Sort, Term, Terms};

impl Translator {
    pub fn float(
        &mut self,
        terms: &Terms,
        term: Term,
        op: FloatOp,
        arguments: &[Handle],
    ) -> Result<Handle, Stopped> {
        let api = self.context.api;
        let make_mode = match op.rounding().unwrap_or(Rounding::NearestEven) {
            Rounding::NearestEven => api.mk_fpa_rne,
            Rounding::NearestAway => api.mk_fpa_rna,
            Rounding::Up => api.mk_fpa_rtp,
            Rounding::Down => api.mk_fpa_rtn,
            Rounding::TowardZero => api.mk_fpa_rtz,
        };
        let mode = self.hold(call!(@ make_mode, self.context.handle))?;
        let sort = self.sort(terms.sort(term))?;
        let (context, first, last) = (&self.context, arguments[0], arguments[arguments.len() - 1]);
        let unary = |function: Unary| call!(@ function, context.handle, first);
        let binary = |function: Binary, left, right| call!(@ function, context.handle, left, right);
        let rounded =
            |function: Ternary, last| call!(@ function, context.handle, mode, first, last);
        let result = match op {
            FloatOp::Negate => unary(api.mk_fpa_neg),
            FloatOp::Absolute => unary(api.mk_fpa_abs),
            FloatOp::Add(_) => rounded(api.mk_fpa_add, last),
            FloatOp::Subtract(_) => rounded(api.mk_fpa_sub, last),
            FloatOp::Multiply(_) => rounded(api.mk_fpa_mul, last),
            FloatOp::Divide(_) => rounded(api.mk_fpa_div, last),
            FloatOp::MultiplyAdd(_) => call!(context, mk_fpa_fma, mode, first, arguments[1], last),
            FloatOp::SquareRoot(_) => binary(api.mk_fpa_sqrt, mode, first),
            FloatOp::Remainder => binary(api.mk_fpa_rem, first, last),
            FloatOp::RoundToIntegral(_) => binary(api.mk_fpa_round_to_integral, mode, first),
            FloatOp::Equal => binary(api.mk_fpa_eq, first, last),
            FloatOp::Less => binary(api.mk_fpa_lt, first, last),
            FloatOp::LessEqual => binary(api.mk_fpa_leq, first, last),
            FloatOp::IsNan => unary(api.mk_fpa_is_nan),
            FloatOp::IsInfinite => unary(api.mk_fpa_is_infinite),
            FloatOp::IsZero => unary(api.mk_fpa_is_zero),
            FloatOp::IsNormal => unary(api.mk_fpa_is_normal),
            FloatOp::IsSubnormal => unary(api.mk_fpa_is_subnormal),
            FloatOp::IsNegative => unary(api.mk_fpa_is_negative),
            FloatOp::IsPositive => unary(api.mk_fpa_is_positive),
            FloatOp::FromBits(_) => binary(api.mk_fpa_to_fp_bv, first, sort),
            FloatOp::ToBits => unary(api.mk_fpa_to_ieee_bv),
            FloatOp::Convert(..) if terms.sort(terms.arguments(term)[0]) == Sort::Real => {
                rounded(api.mk_fpa_to_fp_real, sort)
            }
            FloatOp::Convert(..) => rounded(api.mk_fpa_to_fp_float, sort),
            FloatOp::FromSigned(..) => rounded(api.mk_fpa_to_fp_signed, sort),
            FloatOp::FromUnsigned(..) => rounded(api.mk_fpa_to_fp_unsigned, sort),
            FloatOp::ToSigned(width, _) => call!(context, mk_fpa_to_sbv, mode, first, width),
            FloatOp::ToUnsigned(width, _) => call!(context, mk_fpa_to_ubv, mode, first, width),
            FloatOp::ToReal => unary(api.mk_fpa_to_real),
        };
        self.hold(result)
    }
}
