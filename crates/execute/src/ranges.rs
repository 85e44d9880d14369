//! Sets of machine integers, and the literals that say no more than that a term lies in one.

use quod_term::{BitsOp, Op, Sort, Term, Terms};
use smallvec::{SmallVec, smallvec};

/// Sorted intervals of unsigned numbers with gaps between them, both ends included.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Ranges(SmallVec<[(u64, u64); 2]>);

/// The greatest value of a truth value or a bit-vector of at most 64 bits.
pub(crate) fn greatest(sort: Sort) -> Option<u64> {
    match sort {
        Sort::Bool => Some(1),
        Sort::Bits(width @ ..=64) => Some(u64::MAX >> (64 - width)),
        _ => None,
    }
}

impl Ranges {
    pub fn between(least: u64, greatest: u64) -> Self {
        Self(if least <= greatest { smallvec![(least, greatest)] } else { SmallVec::new() })
    }

    fn of(mut intervals: SmallVec<[(u64, u64); 2]>) -> Self {
        intervals.sort_unstable();
        intervals.dedup_by(|next, kept| {
            let touches = next.0 <= kept.1.saturating_add(1);
            kept.1 = if touches { kept.1.max(next.1) } else { kept.1 };
            touches
        });
        Self(intervals)
    }

    pub fn intervals(&self) -> &[(u64, u64)] {
        &self.0
    }

    pub fn count(&self) -> u64 {
        self.0.iter().fold(0, |count: u64, (least, greatest)| {
            count.saturating_add(greatest - least).saturating_add(1)
        })
    }

    pub fn single(&self) -> Option<u64> {
        matches!(self.0[..], [(least, greatest)] if least == greatest).then(|| self.0[0].0)
    }

    pub fn union(&self, other: &Self) -> Self {
        Self::of(self.0.iter().chain(&other.0).copied().collect())
    }

    pub fn intersection(&self, other: &Self) -> Self {
        let pairs = self
            .0
            .iter()
            .flat_map(|one| other.0.iter().map(|other| (one.0.max(other.0), one.1.min(other.1))));
        Self(pairs.filter(|(least, greatest)| least <= greatest).collect())
    }

    fn complement(&self, top: u64) -> Self {
        let starts =
            [Some(0)].into_iter().chain(self.0.iter().map(|interval| interval.1.checked_add(1)));
        let ends = self.0.iter().map(|interval| interval.0.checked_sub(1)).chain([Some(top)]);
        Self(
            starts
                .zip(ends)
                .filter_map(|(start, end)| start.zip(end))
                .filter(|(start, end)| start <= end)
                .collect(),
        )
    }

    /// Each member plus `distance`, wrapping after `top`.
    pub fn moved(&self, distance: u64, top: u64) -> Self {
        let pieces = self.0.iter().flat_map(|&(least, greatest)| {
            let (least, greatest) =
                (least.wrapping_add(distance) & top, greatest.wrapping_add(distance) & top);
            if least <= greatest { [(least, greatest); 2] } else { [(least, top), (0, greatest)] }
        });
        Self::of(pieces.collect())
    }

    /// A term and the values of it for which `literal` is true. At worst that term is the literal's atom.
    pub fn of_literal(terms: &Terms, literal: Term) -> (Term, Self) {
        let number = |term: Term| u64::try_from(terms.value(term)?.as_bits().unsigned()).ok();
        let (positive, atom) = if terms.op(literal) == Op::Not {
            (false, terms.arguments(literal)[0])
        } else {
            (true, literal)
        };
        let compared = || {
            let &[left, right] = terms.arguments(atom) else { return None };
            let top = greatest(terms.sort(left)).filter(|_| terms.sort(left) != Sort::Bool)?;
            let (other, bound) = number(right)
                .map(|bound| (left, bound))
                .or_else(|| Some((right, number(left)?)))?;
            let bias = match terms.op(atom) {
                Op::Equal => return Some((other, Self::between(bound, bound), top)),
                Op::Bits(BitsOp::UnsignedLess) => 0,
                Op::Bits(BitsOp::SignedLess) => top / 2 + 1,
                _ => return None,
            };
            let beyond = if other == left {
                Self::between(bound ^ bias, top)
            } else {
                Self::between(0, bound ^ bias)
            };
            Some((other, beyond.complement(top).moved(bias, top), top))
        };
        let (mut term, mut set, mut top) = compared().unwrap_or((atom, Self::between(1, 1), 1));
        if !positive {
            set = set.complement(top);
        }
        while let Some((&inner, inner_top)) = terms
            .arguments(term)
            .first()
            .and_then(|inner| Some((inner, greatest(terms.sort(*inner))?)))
        {
            let half = inner_top / 2 + 1;
            set = match (terms.op(term), terms.arguments(term)) {
                (Op::Bits(BitsOp::Add), &[_, added]) if let Some(added) = number(added) => {
                    set.moved(added.wrapping_neg(), top)
                }
                (Op::Bits(BitsOp::ZeroExtend(_)), _) => {
                    set.intersection(&Self::between(0, inner_top))
                }
                (Op::Bits(BitsOp::SignExtend(_)), _) => set
                    .moved(half, top)
                    .intersection(&Self::between(0, inner_top))
                    .moved(half, inner_top),
                _ => break,
            };
            (term, top) = (inner, inner_top);
        }
        (term, set)
    }

    /// The formula that `term` is a member.
    pub fn formula(&self, terms: &mut Terms, term: Term) -> Term {
        let Sort::Bits(width) = terms.sort(term) else {
            return self.single().map_or(Term::TRUE, |truth| terms.signed(term, truth == 1));
        };
        let within = |&(least, greatest): &(u64, u64)| {
            let (least, greatest) = (terms.bits(width, least), terms.bits(width, greatest));
            if least == greatest {
                return terms.equal(term, least);
            }
            let outside = [
                terms.apply(BitsOp::UnsignedLess, &[term, least]),
                terms.apply(BitsOp::UnsignedLess, &[greatest, term]),
            ];
            let outside = terms.or(outside);
            terms.not(outside)
        };
        let parts: Vec<Term> = self.0.iter().map(within).collect();
        terms.or(parts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use quod_term::Value;

    #[test]
    fn the_set_of_a_literal_is_exact() {
        let (terms, mut random) = (&mut Terms::new(), fastrand::Rng::with_seed(2));
        let x = terms.variable("x", Sort::Bits(4));
        for _ in 0..2000 {
            let extension = [BitsOp::ZeroExtend(2), BitsOp::SignExtend(2)][random.usize(..2)];
            let [inner, outer, bound] = [4, 6, 6].map(|width| terms.bits(width, random.u8(..)));
            let sum = terms.apply(BitsOp::Add, &[x, inner]);
            let wide = terms.apply(extension, &[sum]);
            let mut sides = [terms.apply(BitsOp::Add, &[wide, outer]), bound];
            random.shuffle(&mut sides);
            let atom = terms.apply(
                [Op::Equal, BitsOp::SignedLess.into(), BitsOp::UnsignedLess.into()]
                    [random.usize(..3)],
                &sides,
            );
            let literal = terms.signed(atom, random.bool());
            let (term, set) = Ranges::of_literal(terms, literal);
            let formula = set.formula(terms, term);
            assert_eq!(term, x);
            for value in Value::all(Sort::Bits(4)) {
                assert_eq!(
                    terms.evaluate(formula, |_| value.clone()),
                    terms.evaluate(literal, |_| value.clone())
                );
            }
        }
    }
}
