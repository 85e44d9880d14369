//! Literals, shared by graphs and clauses.

use std::fmt;
use std::ops::{BitXor, Not};

/// A variable or its negation, numbered as in AIGER: twice the variable, plus one if negated.
/// Variable 0 is the constant false.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Lit(u32);

impl Lit {
    /// The constant false.
    pub const FALSE: Self = Self(0);
    /// The constant true.
    pub const TRUE: Self = Self(1);

    /// The positive literal of `variable`.
    #[inline]
    pub fn of(variable: usize) -> Self {
        Self((variable as u32) << 1)
    }

    /// The inverse of [`Self::code`].
    #[inline]
    pub const fn from_code(code: u32) -> Self {
        Self(code)
    }

    /// The AIGER number, which also indexes tables of literals.
    #[inline]
    pub fn code(self) -> usize {
        self.0 as usize
    }

    /// The variable.
    #[inline]
    pub fn variable(self) -> usize {
        (self.0 >> 1) as usize
    }

    /// Whether the literal is a negation.
    #[inline]
    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    /// Whether the literal is false or true.
    #[inline]
    pub fn is_constant(self) -> bool {
        self.0 < 2
    }

    /// The literal without its sign.
    #[inline]
    #[must_use]
    pub fn positive(self) -> Self {
        Self(self.0 & !1)
    }

    /// The literal's image under a table that gives each variable's.
    #[inline]
    #[must_use]
    pub fn through(self, table: &[Self]) -> Self {
        table[self.variable()] ^ self.is_negated()
    }
}

impl From<bool> for Lit {
    fn from(truth: bool) -> Self {
        Self(truth.into())
    }
}

impl Not for Lit {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// Negates the literal if the flag is set.
impl BitXor<bool> for Lit {
    type Output = Self;

    #[inline]
    fn bitxor(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }
}

impl fmt::Debug for Lit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", if self.is_negated() { "!" } else { "" }, self.variable())
    }
}
