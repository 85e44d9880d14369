//! Conditions on a marking.

use super::{Arcs, Tokens};

/// The tokens of some places, each times a factor, added up. The factors are below 2^32, so that
/// the value always fits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Sum(pub Arcs);

impl Sum {
    /// Its value.
    pub fn value(&self, marking: &[Tokens]) -> i128 {
        self.0.iter().map(|&(place, factor)| i128::from(factor) * i128::from(marking[place])).sum()
    }

    /// Its negative.
    #[must_use]
    pub fn negated(&self) -> Self {
        Self(self.0.iter().map(|&(place, factor)| (place, -factor)).collect())
    }
}

/// A condition without negation. The constructors keep it flat and free of constants.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Condition {
    /// The sum is at most this.
    AtMost(Sum, i128),
    /// All hold; true if there are none.
    All(Vec<Condition>),
    /// One holds; false if there are none.
    Any(Vec<Condition>),
}

impl From<bool> for Condition {
    fn from(truth: bool) -> Self {
        if truth { Self::All(Vec::new()) } else { Self::Any(Vec::new()) }
    }
}

impl Condition {
    /// `sum` is at most `bound`.
    pub fn at_most(sum: Sum, bound: i128) -> Self {
        let sign = if bound < 0 { 1 } else { -1 };
        if sum.0.iter().all(|&(_, factor)| factor * sign >= 0) {
            return (bound >= 0).into();
        }
        Self::AtMost(sum, bound)
    }

    /// `place` has at least so many tokens.
    pub fn at_least(place: usize, tokens: Tokens) -> Self {
        Self::at_most(Sum(vec![(place, -1)]), -i128::from(tokens))
    }

    /// Conjunction.
    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::junction(true, parts)
    }

    /// Disjunction.
    pub fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::junction(false, parts)
    }

    fn junction(is_all: bool, parts: impl IntoIterator<Item = Self>) -> Self {
        let mut flat = Vec::new();
        for part in parts {
            match (part, is_all) {
                (Self::All(inner), true) | (Self::Any(inner), false) => flat.extend(inner),
                (part, _) if part.constant().is_some() => return part,
                (part, _) => flat.push(part),
            }
        }
        flat.sort_unstable();
        flat.dedup();
        match flat.len() {
            1 => flat.remove(0),
            _ if is_all => Self::All(flat),
            _ => Self::Any(flat),
        }
    }

    /// Its truth, if that is the same in all markings for all to see.
    pub fn constant(&self) -> Option<bool> {
        match self {
            Self::All(parts) if parts.is_empty() => Some(true),
            Self::Any(parts) if parts.is_empty() => Some(false),
            _ => None,
        }
    }

    /// The operands of a conjunction or disjunction.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::AtMost(..) => &[],
            Self::All(parts) | Self::Any(parts) => parts,
        }
    }

    /// Its opposite.
    #[must_use]
    pub fn negated(&self) -> Self {
        match self {
            Self::AtMost(sum, bound) => Self::AtMost(sum.negated(), -bound - 1),
            Self::All(parts) => Self::any(parts.iter().map(Self::negated)),
            Self::Any(parts) => Self::all(parts.iter().map(Self::negated)),
        }
    }

    /// Itself if `positive`, else its opposite.
    #[must_use]
    pub fn signed(&self, positive: bool) -> Self {
        if positive { self.clone() } else { self.negated() }
    }

    /// Whether `marking` meets it.
    pub fn holds(&self, marking: &[Tokens]) -> bool {
        match self {
            Self::AtMost(sum, bound) => sum.value(marking) <= *bound,
            Self::All(parts) => parts.iter().all(|part| part.holds(marking)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(marking)),
        }
    }

    /// Shows `visit` each comparison.
    pub fn comparisons<'a>(&'a self, visit: &mut impl FnMut(&'a Sum, i128)) {
        match self {
            Self::AtMost(sum, bound) => visit(sum, *bound),
            _ => self.parts().iter().for_each(|part| part.comparisons(visit)),
        }
    }

    /// Itself with each outermost part for which `image` has one replaced.
    #[must_use]
    pub fn replaced(&self, image: &mut impl FnMut(&Self) -> Option<Self>) -> Self {
        image(self).unwrap_or_else(|| match self {
            Self::AtMost(..) => self.clone(),
            Self::All(parts) => Self::all(parts.iter().map(|part| part.replaced(image))),
            Self::Any(parts) => Self::any(parts.iter().map(|part| part.replaced(image))),
        })
    }
}
