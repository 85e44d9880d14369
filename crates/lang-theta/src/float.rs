//! The floats of CFA: their types, literals and operators.

use crate::operator::{Arithmetic, Binary, Unary};
use crate::reader::{Read, Reader};
use quod_base::Token;
use quod_term::{BitsOp, FloatOp, FloatSort, Rounding, Term};

const ROUNDINGS: [Rounding; 5] = [
    Rounding::NearestEven,
    Rounding::NearestAway,
    Rounding::Up,
    Rounding::Down,
    Rounding::TowardZero,
];

impl Reader<'_> {
    /// `[exponent,significand]`.
    pub fn float_format(&mut self) -> Read<FloatSort> {
        let token = self.tokens.expect("[")?;
        let exponent = self.size(1)?;
        self.tokens.expect(",")?;
        let significand = self.size(1)?;
        self.tokens.expect("]")?;
        self.format(token, exponent, significand)
    }

    fn format(&self, token: Token<'_>, exponent: u32, significand: u32) -> Read<FloatSort> {
        let refusal = || {
            self.tokens
                .error(token, format!("`fp[{exponent},{significand}]` is not a supported format"))
        };
        FloatSort::new(exponent, significand).ok_or_else(refusal)
    }

    /// The positive float with these two vectors as its fields.
    pub fn float(&mut self, token: Token<'_>, fields: [Term; 2]) -> Read<Term> {
        let [exponent, fraction] =
            fields.map(|field| self.terms.value(field).expect("a literal").as_bits().width());
        let format = self.format(token, exponent, fraction + 1)?;
        let magnitude = self.terms.apply(BitsOp::Concat, &fields);
        let encoding = self.terms.apply(BitsOp::ZeroExtend(1), &[magnitude]);
        Ok(self.terms.apply(FloatOp::FromBits(format), &[encoding]))
    }

    /// `[RTZ]` or the like, if that comes next.
    fn rounding(&mut self) -> Rounding {
        let found = ROUNDINGS.into_iter().find(|rounding| {
            [0, 1, 2].map(|distance| self.tokens.ahead(distance).text)
                == ["[", rounding.name(), "]"]
        });
        self.tokens.position += if found.is_some() { 3 } else { 0 };
        found.unwrap_or(Rounding::NearestEven)
    }

    /// `s]` or `u]`.
    fn is_signed(&mut self) -> Read<bool> {
        let signed = self.tokens.accept("s");
        if !signed && !self.tokens.accept("u") {
            return Err(self.tokens.expected("`s` or `u`"));
        }
        self.tokens.expect("]").and(Ok(signed))
    }

    /// Takes a prefix operator on floats with its parameters, if one comes next.
    pub fn unary_on_floats(&mut self) -> Read<Option<Unary>> {
        let op = match self.tokens.take().text {
            "fpabs" => FloatOp::Absolute,
            "fpisnan" => FloatOp::IsNan,
            "fproundtoint" => FloatOp::RoundToIntegral(self.rounding()),
            "fpsqrt" => FloatOp::SquareRoot(self.rounding()),
            "fptofp" => FloatOp::Convert(self.float_format()?, self.rounding()),
            sign @ ("fppos" | "fpneg") => {
                self.rounding();
                return Ok(Some(if sign == "fppos" {
                    Unary::Plus
                } else {
                    Unary::Float(FloatOp::Negate)
                }));
            }
            "fpfrombv" => {
                let format = self.float_format()?;
                self.tokens.expect("[")?;
                let convert =
                    if self.is_signed()? { FloatOp::FromSigned } else { FloatOp::FromUnsigned };
                convert(format, self.rounding())
            }
            "fptobv" => {
                self.tokens.expect("[")?;
                let width = self.size(1)?;
                self.tokens.expect("'")?;
                let convert =
                    if self.is_signed()? { FloatOp::ToSigned } else { FloatOp::ToUnsigned };
                convert(width, self.rounding())
            }
            _ => {
                self.tokens.position -= 1;
                return Ok(None);
            }
        };
        Ok(Some(Unary::Float(op)))
    }

    /// Takes an infix operator on floats with its rounding, if one comes next, and gives its level.
    pub fn binary_on_floats(&mut self) -> Option<(Binary, u8)> {
        Some(match self.tokens.take().text {
            "fpadd" => (Binary::Float(FloatOp::Add(self.rounding())), 16),
            "fpsub" => (Binary::Float(FloatOp::Subtract(self.rounding())), 16),
            "fpmul" => (Binary::Float(FloatOp::Multiply(self.rounding())), 17),
            "fpdiv" => (Binary::Float(FloatOp::Divide(self.rounding())), 17),
            "fprem" => (Binary::Float(FloatOp::Remainder), 17),
            name @ ("fpmax" | "fpmin") => (Binary::Greatest(name == "fpmax"), 3),
            _ => {
                self.tokens.position -= 1;
                return None;
            }
        })
    }
}

impl Arithmetic {
    pub fn on_floats(self) -> Option<FloatOp> {
        let op = match self {
            Self::Add => FloatOp::Add,
            Self::Subtract => FloatOp::Subtract,
            Self::Multiply => FloatOp::Multiply,
            Self::Divide => FloatOp::Divide,
            Self::Modulo | Self::Remainder => return None,
        };
        Some(op(Rounding::NearestEven))
    }
}
